/* Finds the forms in which host expressions read best: their ranges, factors and shared parts. */
#include "codegen/glue/forms.h"

#include <math.h>

bool ew_is_literal(const ew_sym *sym) {
    return sym->known && !sym->per_call;
}

static bool is_op(const ew_sym *sym, ew_op op) {
    return sym->kind == EW_SYM_OP && sym->op == op;
}

static bool is_sum(const ew_sym *sym) {
    return sym->type == EW_WEAK_INT && (is_op(sym, EW_OP_ADD) || is_op(sym, EW_OP_SUBTRACT));
}

bool ew_is_plain(const ew_sym *sym) {
    if (!is_sum(sym) && !is_op(sym, EW_OP_MULTIPLY))
        return sym->kind == EW_SYM_SYMBOL;
    const ew_sym *a = sym->operands[0], *b = sym->operands[1];
    return ew_is_literal(a) ? ew_is_plain(b) : ew_is_literal(b) && ew_is_plain(a);
}

ew_form *ew_form_of(ew_body *body, const ew_sym *sym) {
    void **slot = ew_map_slot(body->unit, &body->forms, &sym->id, sizeof sym->id);
    if (!*slot)
        *slot = EW_NEW(body->unit, ew_form, 1);
    return *slot;
}

typedef struct {
    double low, high;
} range;

static range range_of(ew_body *body, const ew_sym *sym);

static range operation_range(ew_body *body, const ew_sym *sym) {
    const range any = {-INFINITY, INFINITY};
    ew_op op = sym->op;
    int arity = ew_op_arity(op);
    if (arity < 2)
        return any;
    range a = range_of(body, sym->operands[arity - 2]),
          b = range_of(body, sym->operands[arity - 1]);
    if (op == EW_OP_ADD)
        return (range){a.low + b.low, a.high + b.high};
    if (op == EW_OP_SUBTRACT)
        return (range){a.low - b.high, a.high - b.low};
    if (op == EW_OP_MULTIPLY && a.low >= 0 && b.low >= 0)
        return (range){a.low * b.low, a.high > 0 && b.high > 0 ? a.high * b.high : 0};
    if (op == EW_OP_FLOOR_DIVIDE && a.low >= 0 && b.low > 0)
        return (range){floor(a.low / b.high), floor(a.high / b.low)};
    if (op == EW_OP_REMAINDER && b.low > 0)
        return (range){0, b.high - 1};
    if (op == EW_OP_MINIMUM)
        return (range){fmin(a.low, b.low), fmin(a.high, b.high)};
    if (op == EW_OP_MAXIMUM)
        return (range){fmax(a.low, b.low), fmax(a.high, b.high)};
    return op == EW_OP_WHERE ? (range){fmin(a.low, b.low), fmax(a.high, b.high)} : any;
}

static range range_of(ew_body *body, const ew_sym *sym) {
    const double exact = 0x1p52; /* beyond it, doubles round */
    ew_form *form = ew_form_of(body, sym);
    if (!form->has_range) {
        range found = {sym->type == EW_WEAK_INT && !sym->per_call ? 0 : -INFINITY, INFINITY};
        if (sym->type == EW_WEAK_BOOL)
            found = (range){0, 1};
        else if (sym->type == EW_WEAK_INT && ew_is_literal(sym))
            found = (range){(double)sym->value.integer, (double)sym->value.integer};
        else if (sym->type == EW_WEAK_INT && sym->kind == EW_SYM_OP)
            found = operation_range(body, sym);
        form->low = found.low < -exact ? -INFINITY : fmin(found.low, exact);
        form->high = found.high > exact ? INFINITY : fmax(found.high, -exact);
        form->has_range = true;
    }
    return (range){form->is_size ? fmax(form->low, 0) : form->low, form->high};
}

double ew_lowest(ew_body *body, const ew_sym *sym) {
    return range_of(body, sym).low;
}

void ew_note_size(ew_body *body, const ew_sym *size) {
    ew_form_of(body, size)->is_size = true;
}

void ew_note_shape(ew_body *body, const ew_sym *const *shape, int rank) {
    ew_syms factors = {0};
    for (int axis = 0; axis < rank; axis++) {
        ew_note_size(body, shape[axis]);
        if (!ew_is(body->unit, shape[axis], 1))
            EW_PUSH(body->unit, factors, shape[axis]);
    }
    const ew_sym *count = ew_product(body->unit, shape, rank);
    ew_form *form = ew_form_of(body, count);
    form->is_size = true;
    if (factors.count > 1 && is_sum(count) && !form->factors.count) {
        form->factors = factors;
        EW_PUSH(body->unit, body->products, count);
    }
}

static int term_count(const ew_sym *sym) {
    return is_sum(sym) ? term_count(sym->operands[0]) + 1 : 1;
}

const ew_sym *ew_regroup(ew_body *body, const ew_sym *sum) {
    ew_unit *unit = body->unit;
    for (int i = 0; is_sum(sum) && i < body->products.count; i++) {
        const ew_sym *product = body->products.items[i], *rest = ew_sub(unit, sum, product);
        if (sum == product || term_count(rest) + 1 >= term_count(sum))
            continue;
        const ew_sym *opposite = ew_sub(unit, product, sum);
        bool minus = ew_sym_text(unit, rest)[0] == '-';
        ew_sym *grouped = ew_duplicate(unit, sum, sizeof *sum);
        grouped->op = minus ? EW_OP_SUBTRACT : EW_OP_ADD;
        grouped->operands[0] = product;
        grouped->operands[1] = minus ? opposite : rest;
        return grouped;
    }
    return sum;
}

const ew_sym *ew_rounded_up(ew_unit *unit, const ew_sym *sym, int64_t *most) {
    const ew_sym *number = NULL;
    for (*most = 1; is_op(sym, EW_OP_WHERE); sym = sym->operands[2], *most *= 2) {
        const ew_sym *test = sym->operands[0], *power = ew_sym_int(unit, *most);
        if (!is_op(test, EW_OP_LESS_EQUAL) || test->operands[1] != power ||
            sym->operands[1] != power || (number && test->operands[0] != number))
            return NULL;
        number = test->operands[0];
    }
    return number && number->type == EW_WEAK_INT && sym == ew_sym_int(unit, *most) ? number : NULL;
}

void ew_expect(ew_body *body, const ew_sym *sym, const char *wish) {
    ew_form *form = ew_form_of(body, sym);
    form->wish = form->wish ? form->wish : wish;
    if (form->uses++ || sym->kind != EW_SYM_OP)
        return;
    int64_t most = 0;
    const ew_sym *rounded = ew_rounded_up(body->unit, sym, &most);
    if (rounded)
        ew_expect(body, rounded, NULL);
    EW_EACH (factor, form->factors)
        ew_expect(body, *factor, NULL);
    sym = ew_regroup(body, sym);
    for (int i = 0; i < ew_op_arity(sym->op) && !rounded && !form->factors.count; i++)
        ew_expect(body, sym->operands[i], NULL);
}
