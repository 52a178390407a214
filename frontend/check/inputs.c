/* Inputs: what a value, a type or a declaration says of each, and whether they agree. */
#include "frontend/check/checker.h"

#include <string.h>

/* The extent that a dimension's name stands for: `first`, if it is new and that is not NULL. */
static const ew_sym *dimension(ew_checker *checker, const char *name, const ew_sym *first) {
    void **slot = ew_map_slot(checker->unit, &checker->dimensions, name, strlen(name));
    if (!*slot) {
        *slot = (void *)(first ? first : ew_sym_size(checker->unit, name, NULL));
        EW_PUSH(checker->unit, checker->graph->dimensions, *slot);
    }
    return *slot;
}

static ew_shape type_shape(ew_checker *checker, const ew_type *type) {
    ew_shape shape = {0};
    EW_EACH (axis, type->dimensions)
        shape.extent[shape.rank++] = axis->name ? dimension(checker, axis->name, NULL)
                                                : ew_sym_int(checker->unit, axis->extent);
    return shape;
}

/* `declared`, which may be NULL, lends its names. */
static ew_shape measure(ew_checker *checker, ew_name name, const ew_value *value,
                        const ew_type *declared) {
    ew_unit *unit = checker->unit;
    if (value->rank > EW_MAX_RANK)
        ew_fail_rank(unit, name.span);
    bool valid = value->rank >= 0 && (unsigned)value->dtype <= EW_C128;
    ew_shape shape = {.rank = value->rank};
    for (int i = 0; i < value->rank; i++) {
        const char *label =
            declared && i < declared->dimensions.count ? declared->dimensions.items[i].name : NULL;
        valid &= value->shape[i] >= 0;
        shape.extent[i] = ew_sym_size(unit, label ? label : ew_format(unit, "%s_n%d", name.name, i),
                                      &value->shape[i]);
    }
    if (!valid)
        ew_fail(unit, EW_ERROR_VALUE, name.span, "'%s' has no valid dtype and shape", name.name);
    return shape;
}

ew_shape ew_value_shape(ew_checker *checker, ew_name name, const ew_value *value) {
    return measure(checker, name, value, NULL);
}

static void set_shape(ew_checker *checker, ew_input *input, ew_shape shape) {
    input->rank = shape.rank;
    input->shape = ew_duplicate(checker->unit, shape.extent, (size_t)shape.rank * sizeof(void *));
}

static int count_pitched(const ew_type *type) {
    int last_named = 0;
    for (int i = 0; type->pitched && i < type->dimensions.count; i++)
        if (type->dimensions.items[i].name)
            last_named = i;
    return last_named;
}

static ew_input from_type(ew_checker *checker, int index, const ew_type *type, bool updated) {
    const char *name = checker->entry->inputs.items[index].name;
    ew_input input = {name, EW_INPUT_ARRAY, type->dtype, .pitched_axes = count_pitched(type)};
    set_shape(checker, &input, type_shape(checker, type));
    if (type->is_size) {
        input.kind = EW_INPUT_SIZE;
        input.number = dimension(checker, name, NULL);
    } else if (!type->is_array && !updated) {
        input.kind = EW_INPUT_SCALAR;
        input.number =
            ew_sym_passed(checker->unit, name, index, ew_dtype_weak_kind(type->dtype), NULL);
    }
    return input;
}

static ew_input from_value(ew_checker *checker, int index, const ew_value *value,
                           const ew_type *declared, bool updated) {
    ew_unit *unit = checker->unit;
    ew_name name = checker->entry->inputs.items[index];
    ew_input input = {.name = name.name, EW_INPUT_ARRAY, value->dtype};
    if (value->place == EW_NUMBER) {
        if ((unsigned)value->number.kind > EW_WEAK_COMPLEX)
            ew_fail(unit, EW_ERROR_VALUE, name.span, "'%s' is no valid number", name.name);
        set_shape(checker, &input, (ew_shape){0});
        input.kind = EW_INPUT_WEAK;
        input.dtype = ew_weak_dtype(value->number.kind);
        input.number = ew_sym_passed(unit, name.name, index, value->number.kind, &value->number);
        return input;
    }
    set_shape(checker, &input, measure(checker, name, value, declared));
    if (value->place == EW_HOST && !value->rank && !updated) {
        ew_number number = value->data ? ew_number_load(value->dtype, value->data) : (ew_number){0};
        input.kind = EW_INPUT_SCALAR;
        input.number = ew_sym_passed(unit, name.name, index, ew_dtype_weak_kind(value->dtype),
                                     value->data ? &number : NULL);
    }
    return input;
}

static _Noreturn void fail_declared(ew_checker *checker, ew_status status, const ew_input *input,
                                    const ew_type *declared, const char *hint) {
    ew_unit *unit = checker->unit;
    const char *given = ew_dtype_name(input->dtype);
    if (input->number && input->number->known)
        given = ew_number_text(unit, input->number->value);
    else if (!input->number)
        given = ew_format(unit, "%s%s", given, ew_shape_text(unit, input->rank, input->shape));
    ew_fail_hint(unit, status, checker->step->span, hint, "'%s' is declared as %s, but is %s",
                 input->name, ew_type_text(unit, declared), given);
}

static const ew_sym *meet_dimension(ew_checker *checker, const ew_input *input,
                                    const ew_type *declared, const char *name,
                                    const ew_sym *given) {
    const ew_sym *extent = dimension(checker, name, given);
    if (!ew_agree(checker, extent, given))
        fail_declared(checker, EW_ERROR_VALUE, input, declared,
                      ew_format(checker->unit, "an earlier input has made %s %s", name,
                                ew_extent_text(checker->unit, extent)));
    return extent;
}

static void conform_number(ew_checker *checker, ew_input *input, const ew_type *declared) {
    ew_unit *unit = checker->unit;
    if (input->number->type > ew_dtype_weak_kind(declared->dtype) || declared->dimensions.count ||
        (declared->is_size && input->number->type != EW_WEAK_INT))
        fail_declared(checker, EW_ERROR_TYPE, input, declared, NULL);
    if (input->number->known)
        ew_store_number(unit, input->number, declared->dtype, (double[2]){0}, checker->step->span);
    if (declared->is_size) {
        if (!ew_assume(unit, ew_le(unit, checker->zero, input->number), checker->step->span))
            fail_declared(checker, EW_ERROR_VALUE, input, declared, NULL);
        meet_dimension(checker, input, declared, input->name, input->number);
    }
    input->kind = declared->is_size ? EW_INPUT_SIZE : EW_INPUT_SCALAR;
    input->dtype = declared->dtype;
}

static void conform_array(ew_checker *checker, ew_input *input, const ew_type *declared) {
    if (input->dtype != declared->dtype || declared->is_size)
        fail_declared(checker, EW_ERROR_TYPE, input, declared, NULL);
    if (input->rank != declared->dimensions.count)
        fail_declared(checker, EW_ERROR_VALUE, input, declared, NULL);
    for (int i = 0; i < input->rank; i++) {
        const ew_dimension *axis = &declared->dimensions.items[i];
        const ew_sym *extent =
            axis->name ? meet_dimension(checker, input, declared, axis->name, input->shape[i])
                       : ew_sym_int(checker->unit, axis->extent);
        if (!ew_agree(checker, extent, input->shape[i]))
            fail_declared(checker, EW_ERROR_VALUE, input, declared, NULL);
        input->shape[i] = extent;
    }
    input->pitched_axes = count_pitched(declared);
}

static bool is_bound(const ew_binding *bindings, int index) {
    return bindings && (bindings[index].type || bindings[index].value.place != EW_UNBOUND);
}

static _Noreturn void fail_unbound(ew_checker *checker, const ew_binding *bindings, ew_name name) {
    ew_guess guess = {.word = name.name};
    EW_EACH (step, checker->entry->definition->steps)
        if ((*step)->name &&
            ((*step)->rule != ew_check_input || is_bound(bindings, (*step)->input)))
            ew_consider(&guess, (*step)->name);
    for (const char *const *word =
             (const char *const[]){"pi", "inf", "nan", "True", "False", "None", NULL};
         *word; word++)
        ew_consider(&guess, *word);
    const char *hint = ew_guess_hint(&guess);
    if (!hint && !strcmp(name.name, "e"))
        hint = "Euler's number is np.e";
    else if (!hint && ew_find_op(name.name, &(ew_op){0}))
        hint = "a function is called with parentheses";
    ew_fail_hint(checker->unit, EW_ERROR_NAME, name.span, hint, "the input '%s' is not given",
                 name.name);
}

static ew_input check_input(ew_checker *checker, const ew_binding *bindings, int index) {
    const ew_routine *routine = checker->entry->definition->routine;
    const ew_type *declared = routine->name.name ? routine->parameters.items[index].type : NULL;
    ew_name name = checker->entry->inputs.items[index];
    bool updated = ew_result_of_input(checker->entry, index) >= 0;
    if (!is_bound(bindings, index)) {
        if (!declared)
            fail_unbound(checker, bindings, name);
        return from_type(checker, index, declared, updated);
    }
    const ew_binding *binding = &bindings[index];
    ew_input input = binding->type ? from_type(checker, index,
                                               ew_parse_type(checker->unit, binding->type), updated)
                                   : from_value(checker, index, &binding->value, declared, updated);
    if (updated && input.number)
        ew_fail_hint(checker->unit, EW_ERROR_TYPE, name.span, "'=' gives the name a new value",
                     "'%s' is a number, so it cannot be updated in place", name.name);
    if (declared)
        (input.number ? conform_number : conform_array)(checker, &input, declared);
    return input;
}

void ew_check_inputs(ew_checker *checker, const ew_binding *bindings) {
    EW_EACH (step, checker->entry->definition->steps)
        if ((*step)->rule == ew_check_input) {
            checker->step = *step;
            EW_PUSH(checker->unit, checker->graph->inputs,
                    check_input(checker, bindings, (*step)->input));
        }
}

ew_term ew_check_input(ew_checker *checker, const ew_term *operands) {
    (void)operands;
    const ew_step *step = checker->step;
    const ew_input *input = &checker->graph->inputs.items[step->input];
    if (input->kind == EW_INPUT_WEAK || input->kind == EW_INPUT_SIZE)
        return ew_weak_term(checker, input->number);
    if (input->kind == EW_INPUT_SCALAR)
        return ew_array_term(checker,
                             ew_number_node(checker, input->number, input->dtype, step->span));
    ew_node node = {EW_NODE_INPUT, .dtype = input->dtype, .rank = input->rank, input->shape,
                    .input = step->input};
    ew_shape shape = ew_shape_of(&node);
    ew_term term = ew_array_term(checker, ew_add_node(checker, node, &shape));
    term.storage = EW_NEW(checker->unit, ew_storage, 1);
    term.storage->input = input->name;
    return term;
}

ew_term ew_check_dimension(ew_checker *checker, const ew_term *operands) {
    (void)operands;
    return ew_weak_term(checker, dimension(checker, checker->step->name, NULL));
}
