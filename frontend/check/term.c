/* Terms: the simple ones, and the reading of a term as an array, a number, an axis or a dtype. */
#include "frontend/check/checker.h"

#include <limits.h>

/* The most operations on integer scalars that are followed to find a size. */
enum { HOST_OPERATIONS = 64, F16_OVERFLOW = 65520 };

ew_term ew_weak_term(const ew_checker *checker, const ew_sym *number) {
    return (ew_term){EW_TERM_WEAK, .span = checker->step->span, .weak = number};
}

ew_term ew_array_term(const ew_checker *checker, const ew_node *node) {
    return (ew_term){EW_TERM_ARRAY, .span = checker->step->span, .node = node};
}

ew_term ew_check_number(ew_checker *checker, const ew_term *operands) {
    (void)operands;
    return ew_weak_term(checker, ew_sym_number(checker->unit, *checker->step->number));
}

ew_term ew_check_dtype(ew_checker *checker, const ew_term *operands) {
    (void)operands;
    return (ew_term){EW_TERM_DTYPE, .dtype = checker->step->dtype};
}

ew_term ew_check_none(ew_checker *checker, const ew_term *operands) {
    (void)checker, (void)operands;
    return (ew_term){.kind = EW_TERM_NONE};
}

ew_term ew_check_ellipsis(ew_checker *checker, const ew_term *operands) {
    (void)checker, (void)operands;
    return (ew_term){.kind = EW_TERM_ELLIPSIS};
}

static const char *describe(ew_unit *unit, ew_term term) {
    static const char *const weak_names[] = {[EW_WEAK_BOOL] = "a bool",
                                             [EW_WEAK_INT] = "an integer",
                                             [EW_WEAK_FLOAT] = "a float",
                                             [EW_WEAK_COMPLEX] = "a complex number"};
    switch (term.kind) {
    case EW_TERM_WEAK:
        return weak_names[term.weak->type];
    case EW_TERM_ARRAY:
        return ew_format(unit, "%s of %s", term.node->rank ? "an array" : "a scalar",
                         ew_dtype_name(term.node->dtype));
    case EW_TERM_SEQUENCE:
        return term.sequence->is_tuple ? "a tuple" : "a list";
    case EW_TERM_SLICE:
        return "a slice";
    case EW_TERM_ELLIPSIS:
        return "'...'";
    case EW_TERM_DTYPE:
        return "a dtype";
    case EW_TERM_NONE:
        break;
    }
    return "None";
}

void ew_fail_term(ew_checker *checker, ew_term term, const char *expected) {
    ew_fail(checker->unit, EW_ERROR_TYPE, term.span, "expected %s, but this is %s", expected,
            describe(checker->unit, term));
}

static const ew_node *read_array(ew_checker *checker, ew_term term) {
    if (term.storage && term.storage->version != term.version)
        ew_fail_hint(checker->unit, EW_ERROR_VALUE, term.span,
                     "to keep the old values, take copy(...) before the update",
                     "this shares its memory with an array that has been updated since");
    if (term.storage && term.storage->patched)
        ew_fail_hint(checker->unit, EW_ERROR_VALUE, term.span,
                     "compute what needs it before the write",
                     "'%s' cannot be read after a write to part of it", term.storage->input);
    return term.node;
}

ew_dtype ew_default_dtype(const ew_sym *number) {
    if (number->kind == EW_SYM_CONSTANT && number->type == EW_WEAK_INT) {
        if (number->value.integer < INT64_MIN || number->value.integer > UINT64_MAX)
            return EW_F64;
        if (number->value.integer > INT64_MAX)
            return EW_U64;
    }
    return ew_weak_dtype(number->type);
}

const ew_node *ew_as_array(ew_checker *checker, ew_term term) {
    if (term.kind == EW_TERM_ARRAY)
        return read_array(checker, term);
    if (term.kind == EW_TERM_WEAK)
        return ew_as_dtype(checker, term, ew_default_dtype(term.weak));
    if (term.kind != EW_TERM_SEQUENCE)
        ew_fail_term(checker, term, "an array or a number");
    return ew_sequence_node(checker, term, NULL);
}

static const ew_sym *integer_limit(ew_unit *unit, ew_dtype dtype, bool highest) {
    bool is_signed = ew_dtype_kind(dtype) == 'i';
    ew_number limit = {EW_WEAK_INT, .integer = 1};
    limit.integer <<= ew_dtype_size(dtype) * CHAR_BIT - is_signed;
    limit.integer = highest ? limit.integer - 1 : -limit.integer * is_signed;
    return ew_sym_number(unit, limit);
}

/* Generated code computes sizes in 64 bits, so they pass no limit that wide. */
static bool is_generated_size(const ew_sym *integer) {
    return !integer->known && !integer->per_call;
}

const ew_sym *ew_at_least_lowest(ew_unit *unit, const ew_sym *integer, ew_dtype dtype) {
    if (dtype == EW_I64 && is_generated_size(integer))
        return integer;
    return ew_max(unit, integer, integer_limit(unit, dtype, false));
}

const ew_sym *ew_at_most_highest(ew_unit *unit, const ew_sym *integer, ew_dtype dtype) {
    if (ew_dtype_size(dtype) == sizeof(int64_t) && is_generated_size(integer))
        return integer;
    return ew_min(unit, integer, integer_limit(unit, dtype, true));
}

const ew_sym *ew_fits(ew_unit *unit, const ew_sym *integer, ew_dtype dtype) {
    bool wide = !integer->known && ew_dtype_size(dtype) == sizeof(int64_t);
    if (wide && dtype == EW_I64)
        return ew_sym_bool(unit, true);
    const ew_sym *high_enough = ew_le(unit, integer_limit(unit, dtype, false), integer);
    return wide ? high_enough
                : ew_and(unit, high_enough, ew_le(unit, integer, integer_limit(unit, dtype, true)));
}

void ew_store_number(ew_unit *unit, const ew_sym *number, ew_dtype dtype, void *element,
                     ew_span span) {
    ew_number_fault fault = ew_number_store(number->value, dtype, element);
    if (fault.status)
        ew_fail_hint(unit, fault.status, span,
                     fault.status == EW_ERROR_OVERFLOW
                         ? "a number takes the dtype that it meets: cast to a wider one first"
                         : NULL,
                     "%s does not fit %s", ew_number_text(unit, number->value),
                     ew_dtype_name(dtype));
}

/* A passed number is left to the call, which converts each new value. */
static void require_fit(ew_unit *unit, const ew_sym *number, ew_dtype dtype, ew_span span) {
    if (number->known && !number->per_call) {
        ew_store_number(unit, number, dtype, (double[2]){0}, span);
    } else if (!number->known && number->type == EW_WEAK_INT) {
        if (ew_dtype_weak_kind(dtype) == EW_WEAK_INT)
            ew_assume(unit, ew_fits(unit, number, dtype), span);
        else if (dtype == EW_F16)
            ew_assume(unit,
                      ew_and(unit, ew_lt(unit, ew_sym_int(unit, -F16_OVERFLOW), number),
                             ew_lt(unit, number, ew_sym_int(unit, F16_OVERFLOW))),
                      span);
    }
}

const ew_node *ew_as_dtype(ew_checker *checker, ew_term term, ew_dtype dtype) {
    if (term.kind == EW_TERM_SEQUENCE)
        return ew_sequence_node(checker, term, &dtype);
    if (term.kind != EW_TERM_WEAK)
        return ew_cast_node(checker, ew_as_array(checker, term), dtype);
    if (term.weak->type == EW_WEAK_COMPLEX && dtype != EW_BOOL && ew_dtype_kind(dtype) != 'c')
        ew_fail_term(checker, term, "a real number");
    require_fit(checker->unit, term.weak, dtype, term.span);
    return ew_number_node(checker, term.weak, dtype, term.span);
}

/* Python's arithmetic gives what the dtype's does as long as nothing wraps around. */
static const ew_sym *host_integer(ew_checker *checker, const ew_node *node, int *budget) {
    ew_unit *unit = checker->unit;
    if (node->rank || ew_dtype_weak_kind(node->dtype) != EW_WEAK_INT || --*budget < 0)
        return NULL;
    if (node->kind == EW_NODE_NUMBER)
        return node->number->type == EW_WEAK_INT ? node->number : NULL;
    ew_op op = node->op;
    if (node->kind != EW_NODE_OP ||
        (op != EW_OP_CAST && op != EW_OP_ADD && op != EW_OP_SUBTRACT && op != EW_OP_MULTIPLY &&
         op != EW_OP_NEGATIVE && op != EW_OP_FLOOR_DIVIDE && op != EW_OP_REMAINDER &&
         op != EW_OP_MINIMUM && op != EW_OP_MAXIMUM))
        return NULL;
    const ew_sym *operands[EW_MAX_ARITY] = {0};
    for (int i = 0; i < node->operand_count; i++)
        if (!(operands[i] = host_integer(checker, node->operands[i], budget)))
            return NULL;
    const ew_sym *value =
        op == EW_OP_CAST ? operands[0] : ew_sym_op(unit, op, operands, node->span);
    if (!ew_assume(unit, ew_fits(unit, value, node->dtype), node->span))
        ew_fail(unit, EW_ERROR_OVERFLOW, node->span, "this is used as a size, but overflows %s",
                ew_dtype_name(node->dtype));
    return value;
}

const ew_sym *ew_host_number(ew_checker *checker, ew_term term) {
    if (term.kind == EW_TERM_WEAK)
        return term.weak;
    if (term.kind != EW_TERM_ARRAY)
        return NULL;
    return host_integer(checker, read_array(checker, term), &(int){HOST_OPERATIONS});
}

const ew_sym *ew_as_integer(ew_checker *checker, ew_term term) {
    if (term.kind == EW_TERM_WEAK && term.weak->type == EW_WEAK_INT)
        return term.weak;
    const ew_sym *number = term.kind == EW_TERM_ARRAY ? ew_host_number(checker, term) : NULL;
    if (!number)
        ew_fail_term(checker, term,
                     term.kind == EW_TERM_ARRAY ? "an integer that is known before the kernel runs"
                                                : "an integer");
    return number;
}

int64_t ew_as_known(ew_checker *checker, ew_term term) {
    bool truth = term.kind == EW_TERM_WEAK && term.weak->type == EW_WEAK_BOOL;
    int64_t value;
    if (!ew_known(checker->unit, truth ? term.weak : ew_as_integer(checker, term), &value))
        ew_fail(checker->unit, EW_ERROR_VALUE, term.span,
                "this must be known when the kernel is generated");
    return value;
}

int ew_as_axis(ew_checker *checker, ew_term term, int rank) {
    ew_as_integer(checker, term);
    int64_t axis = ew_as_known(checker, term);
    if (axis < -rank || axis >= rank)
        ew_fail(checker->unit, EW_ERROR_VALUE, term.span,
                "axis %lld is out of range for %d dimension%s", (long long)axis, rank,
                rank == 1 ? "" : "s");
    return (int)(axis < 0 ? axis + rank : axis);
}

int ew_as_axes(ew_checker *checker, ew_term term, int rank, int axes[EW_MAX_RANK]) {
    bool several = term.kind == EW_TERM_SEQUENCE;
    int count = several ? term.sequence->count : 1;
    uint32_t seen = 0;
    for (int i = 0; i < count; i++) {
        ew_term item = several ? term.sequence->items[i] : term;
        int axis = ew_as_axis(checker, item, rank);
        if (seen >> axis & 1)
            ew_fail(checker->unit, EW_ERROR_VALUE, item.span, "axis %d is repeated", axis);
        seen |= 1U << axis;
        axes[i] = axis;
    }
    return count;
}

ew_dtype ew_dtype_or(ew_checker *checker, ew_term term, ew_dtype otherwise) {
    if (term.kind != EW_TERM_NONE && term.kind != EW_TERM_DTYPE)
        ew_fail_term(checker, term, "a dtype");
    return term.kind == EW_TERM_DTYPE ? term.dtype : otherwise;
}
