/* Keeps the expressions that depend on passed numbers, and evaluates them for each call. */
#include "runtime/call/numbers.h"

#include "frontend/check/checker.h"

#include <assert.h>
#include <string.h>

int64_t ew_value_of(ew_unit *unit, const ew_sym *sym) {
    int64_t value = 0;
    bool known = ew_known(unit, sym, &value);
    assert(known);
    (void)known;
    return value;
}

void ew_keep_stored(ew_unit *unit, ew_numbers *numbers, const ew_sym *sym, ew_dtype dtype,
                    void *element, ew_span span) {
    ew_store_number(unit, sym, dtype, element, span);
    if (sym->per_call)
        EW_PUSH(unit, numbers->conversions, {sym, NULL, dtype, element});
}

static inline ew_number passed_number(const ew_value *input) {
    return input->place == EW_NUMBER ? input->number : ew_number_load(input->dtype, input->data);
}

ew_number *ew_number_of(const ew_numbers *numbers, const ew_sym *sym) {
    return sym->per_call ? numbers->values[sym->id] : NULL;
}

/* An expression of pinned numbers alone needs no step. */
static void add_step(ew_unit *unit, ew_numbers *numbers, const ew_sym *sym) {
    ew_evaluation step = {.sym = sym, .value = sym->value};
    bool varies = sym->kind == EW_SYM_SYMBOL &&
                  (sym->input >= numbers->input_count || !ew_is_pinned(unit, sym->input));
    for (int i = 0; i < EW_MAX_ARITY && sym->operands[i]; i++) {
        const ew_number *varying = ew_number_of(numbers, sym->operands[i]);
        step.operands[i] = varying ? varying : &sym->operands[i]->value;
        varies |= varying != NULL;
    }
    if (varies && sym->known) {
        numbers->steps[numbers->step_count] = step;
        numbers->values[sym->id] = &numbers->steps[numbers->step_count++].value;
    }
}

void ew_finish_numbers(ew_unit *unit, ew_numbers *numbers, const ew_value *inputs) {
    for (int input = 0; input < numbers->input_count; input++)
        if (ew_is_pinned(unit, input))
            EW_PUSH(unit, numbers->pins, {input, passed_number(&inputs[input])});
    ew_syms syms = ew_per_call_syms(unit);
    if (!syms.count)
        return;
    numbers->steps = EW_NEW(unit, ew_evaluation, syms.count);
    numbers->values = EW_NEW(unit, ew_number *, syms.items[syms.count - 1]->id + 1);
    EW_EACH (sym, syms)
        add_step(unit, numbers, *sym);
    int varying = 0;
    EW_EACH (conversion, numbers->conversions) {
        conversion->value = ew_number_of(numbers, conversion->sym);
        if (conversion->value)
            numbers->conversions.items[varying++] = *conversion;
    }
    numbers->conversions.count = varying;
}

static bool same_bits(double a, double b) {
    uint64_t bits[2];
    memcpy(bits, (double[]){a, b}, sizeof bits);
    return bits[0] == bits[1];
}

/* The signature has settled that their kinds agree. */
static bool same_number(ew_number a, ew_number b) {
    if (a.kind <= EW_WEAK_INT)
        return a.integer == b.integer;
    return same_bits(a.real, b.real) && (a.kind == EW_WEAK_FLOAT || same_bits(a.imag, b.imag));
}

bool ew_recompute(ew_numbers *numbers) {
    for (int i = 0; i < numbers->step_count; i++) {
        ew_evaluation *step = &numbers->steps[i];
        if (step->sym->kind != EW_SYM_OP)
            continue;
        ew_number operands[EW_MAX_ARITY];
        for (int k = 0; k < EW_MAX_ARITY && step->operands[k]; k++)
            operands[k] = *step->operands[k];
        if (ew_number_apply(step->sym->op, operands, &step->value).status ||
            step->value.kind != step->sym->type)
            return false;
    }
    EW_EACH (conversion, numbers->conversions)
        if (ew_number_store(*conversion->value, conversion->dtype, conversion->element).status)
            return false;
    return true;
}

bool ew_pass_numbers(ew_numbers *numbers, const ew_value *inputs) {
    EW_EACH (pin, numbers->pins)
        if (!same_number(pin->value, passed_number(&inputs[pin->input])))
            return false;
    for (int i = 0; i < numbers->step_count; i++) {
        const ew_sym *sym = numbers->steps[i].sym;
        if (sym->kind == EW_SYM_SYMBOL && sym->input < numbers->input_count)
            numbers->steps[i].value = passed_number(&inputs[sym->input]);
    }
    return ew_recompute(numbers);
}
