/* Algebra on unknown sizes: enough to see that x[2:] and x[:-2] have one length, and that the rows
 * of a dense array follow each other. */
#include "frontend/polynomial.h"

#include <stdlib.h>
#include <string.h>

/* An expression past these bounds is left as it was written. */
enum { MAX_TERMS = 16, MAX_FACTORS = EW_MAX_RANK, MAX_DEPTH = 24, MAX_VISITS = 400 };
static const int64_t MAX_COEFFICIENT = INT64_C(1) << 48;

typedef struct {
    int64_t coefficient;
    int degree;
    const ew_sym *factors[MAX_FACTORS]; /* by id */
} term;

typedef struct {
    int count;
    term terms[MAX_TERMS]; /* in the order of compare_terms, none of them zero */
} polynomial;

static int compare_terms(const term *a, const term *b) {
    if (a->degree != b->degree)
        return b->degree - a->degree;
    for (int i = 0; i < a->degree; i++)
        if (a->factors[i] != b->factors[i])
            return a->factors[i]->id - b->factors[i]->id;
    return 0;
}

static bool add_term(polynomial *sum, term added) {
    int at = 0;
    while (at < sum->count && compare_terms(&sum->terms[at], &added) < 0)
        at++;
    term *place = &sum->terms[at];
    if (at < sum->count && !compare_terms(place, &added)) {
        added.coefficient += place->coefficient;
        memmove(place, place + 1, (size_t)(--sum->count - at) * sizeof *place);
    }
    if (!added.coefficient)
        return true;
    if (sum->count == MAX_TERMS || llabs(added.coefficient) > MAX_COEFFICIENT)
        return false;
    memmove(place + 1, place, (size_t)(sum->count++ - at) * sizeof *place);
    *place = added;
    return true;
}

static bool add_factor(term *product, const ew_sym *factor) {
    if (factor->kind == EW_SYM_CONSTANT)
        return !__builtin_mul_overflow(product->coefficient, factor->value.integer,
                                       &product->coefficient) &&
               product->coefficient <= MAX_COEFFICIENT && product->coefficient >= -MAX_COEFFICIENT;
    if (product->degree == MAX_FACTORS)
        return false;
    int at = product->degree++;
    for (; at && product->factors[at - 1]->id > factor->id; at--)
        product->factors[at] = product->factors[at - 1];
    product->factors[at] = factor;
    return true;
}

/* Expressions that are still to be multiplied in. */
typedef struct pending {
    const ew_sym *sym;
    const struct pending *rest;
} pending;

typedef struct {
    polynomial sum;
    int visits;
} expansion;

static bool is_integer_op(const ew_sym *sym, ew_op op) {
    return sym->kind == EW_SYM_OP && sym->op == op && sym->operands[0]->type == EW_WEAK_INT &&
           sym->operands[1]->type == EW_WEAK_INT;
}

/* Adds `product` times all of `factors` to the sum. */
static bool expand(expansion *into, term product, const pending *factors, int depth) {
    if (!factors)
        return add_term(&into->sum, product);
    if (depth > MAX_DEPTH || ++into->visits > MAX_VISITS)
        return false;
    const ew_sym *sym = factors->sym;
    pending left = {sym->operands[0], factors->rest}, right = {sym->operands[1], factors->rest};
    if (is_integer_op(sym, EW_OP_MULTIPLY)) {
        left.rest = &right;
        return expand(into, product, &left, depth + 1);
    }
    if (!is_integer_op(sym, EW_OP_ADD) && !is_integer_op(sym, EW_OP_SUBTRACT))
        return add_factor(&product, sym) && expand(into, product, factors->rest, depth);
    if (!expand(into, product, &left, depth + 1))
        return false;
    product.coefficient *= sym->op == EW_OP_ADD ? 1 : -1;
    return expand(into, product, &right, depth + 1);
}

static bool add_multiple(expansion *into, int64_t times, const ew_sym *a, const ew_sym *b) {
    pending second = {b, NULL}, first = {a, b ? &second : NULL};
    return expand(into, (term){.coefficient = times}, &first, 0);
}

static const ew_sym *plain(ew_unit *unit, ew_op op, const ew_sym *a, const ew_sym *b) {
    return ew_sym_plain_op(unit, op, (const ew_sym *[]){a, b, NULL}, (ew_span){0});
}

static const ew_sym *build_term(ew_unit *unit, const term *product, int64_t coefficient) {
    const ew_sym *sym = coefficient != 1 || !product->degree ? ew_sym_int(unit, coefficient) : NULL;
    for (int i = 0; i < product->degree; i++)
        sym = sym ? plain(unit, EW_OP_MULTIPLY, sym, product->factors[i]) : product->factors[i];
    return sym;
}

/* What is added stands before what is taken away. */
static const ew_sym *build(ew_unit *unit, const polynomial *sum) {
    const ew_sym *sym = NULL;
    for (int sign = 1; sign >= -1; sign -= 2)
        for (const term *next = sum->terms; next < sum->terms + sum->count; next++) {
            if (next->coefficient * sign < 0)
                continue;
            const ew_sym *part = build_term(unit, next, next->coefficient * (sym ? sign : 1));
            sym = sym ? plain(unit, sign > 0 ? EW_OP_ADD : EW_OP_SUBTRACT, sym, part) : part;
        }
    return sym ? sym : ew_sym_int(unit, 0);
}

/* Whether sign * sum is at least `least`, whatever the sizes. */
static bool always(const polynomial *sum, int sign, int least) {
    int64_t constant = 0;
    for (const term *next = sum->terms; next < sum->terms + sum->count; next++) {
        if (!next->degree)
            constant = sign * next->coefficient;
        for (int i = 0; i < next->degree; i++)
            if (sign * next->coefficient < 0 || next->factors[i]->kind != EW_SYM_SYMBOL ||
                next->factors[i]->per_call)
                return false;
    }
    return constant >= least;
}

static const ew_sym *compare(ew_unit *unit, ew_op op, const ew_sym *a, const ew_sym *b,
                             const polynomial *difference) {
    bool less = always(difference, -1, 1), at_most = always(difference, -1, 0);
    bool greater = always(difference, 1, 1), at_least = always(difference, 1, 0);
    if (op == EW_OP_MINIMUM || op == EW_OP_MAXIMUM)
        return !at_most && !at_least ? NULL : at_most == (op == EW_OP_MINIMUM) ? a : b;
    bool yes = op == EW_OP_LESS ? less : op == EW_OP_LESS_EQUAL ? at_most : at_most && at_least;
    bool no = op == EW_OP_LESS ? at_least : op == EW_OP_LESS_EQUAL ? greater : less || greater;
    return yes || no ? ew_sym_bool(unit, yes) : NULL;
}

/* Division by a constant that divides every term but perhaps the constant one. */
static const ew_sym *divide(ew_unit *unit, ew_op op, polynomial *sum, const ew_sym *by) {
    if (by->kind != EW_SYM_CONSTANT || by->value.integer < 1 || by->value.integer > MAX_COEFFICIENT)
        return NULL;
    int64_t divisor = (int64_t)by->value.integer, remainder = 0;
    polynomial quotient = {0};
    for (term *next = sum->terms; next < sum->terms + sum->count; next++) {
        remainder = (next->coefficient % divisor + divisor) % divisor;
        if (remainder && next->degree)
            return NULL;
        next->coefficient = (next->coefficient - remainder) / divisor;
        add_term(&quotient, *next);
    }
    return op == EW_OP_REMAINDER ? ew_sym_int(unit, remainder) : build(unit, &quotient);
}

const ew_sym *ew_normal_form(ew_unit *unit, ew_op op, const ew_sym *a, const ew_sym *b) {
    if (op == EW_OP_GREATER || op == EW_OP_GREATER_EQUAL)
        return ew_normal_form(unit, op == EW_OP_GREATER ? EW_OP_LESS : EW_OP_LESS_EQUAL, b, a);
    if (op == EW_OP_NOT_EQUAL) {
        const ew_sym *equal = ew_normal_form(unit, EW_OP_EQUAL, a, b);
        return equal ? ew_not(unit, equal) : NULL;
    }
    expansion found = {0};
    if (op == EW_OP_MULTIPLY)
        return add_multiple(&found, 1, a, b) ? build(unit, &found.sum) : NULL;
    if (op == EW_OP_FLOOR_DIVIDE || op == EW_OP_REMAINDER)
        return add_multiple(&found, 1, a, NULL) ? divide(unit, op, &found.sum, b) : NULL;
    bool additive = op == EW_OP_ADD || op == EW_OP_SUBTRACT;
    bool ordering = op == EW_OP_LESS || op == EW_OP_LESS_EQUAL || op == EW_OP_EQUAL ||
                    op == EW_OP_MINIMUM || op == EW_OP_MAXIMUM;
    if (!(additive || ordering) || !add_multiple(&found, 1, a, NULL) ||
        !add_multiple(&found, op == EW_OP_ADD ? 1 : -1, b, NULL))
        return NULL;
    return additive ? build(unit, &found.sum) : compare(unit, op, a, b, &found.sum);
}
