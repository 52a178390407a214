/* Reductions: which axes they fold, and in which dtype. */
#include "frontend/check/checker.h"

enum { ARRAY, AXIS, KEEP_DIMENSIONS, DTYPE };

static uint32_t folded_axes(ew_checker *checker, ew_term axis, int rank) {
    if (axis.kind == EW_TERM_NONE)
        return (1U << rank) - 1;
    int axes[EW_MAX_RANK];
    uint32_t bits = 0;
    for (int i = ew_as_axes(checker, axis, rank, axes); i--;)
        bits |= 1U << axes[i];
    return bits;
}

static ew_dtype accumulator(ew_dtype dtype) {
    return ew_is_half(dtype) ? EW_F32 : dtype;
}

static void require_extreme(ew_checker *checker, const ew_node *node, uint32_t axes) {
    ew_unit *unit = checker->unit;
    const ew_step *step = checker->step;
    if (ew_dtype_kind(node->dtype) == 'c')
        ew_fail_hint(unit, EW_ERROR_TYPE, step->mark, "take abs, real or imag first",
                     "'%s' is not defined for %s", step->expr->name, ew_dtype_name(node->dtype));
    for (int i = 0; i < node->rank; i++)
        if (axes >> i & 1 &&
            !ew_assume(unit, ew_lt(unit, checker->zero, node->shape[i]), step->span))
            ew_fail(unit, EW_ERROR_VALUE, step->span, "the %s of no elements has no value",
                    step->expr->name);
}

static const ew_node *fold(ew_checker *checker, const ew_node *node, uint32_t axes, bool position) {
    ew_op op = checker->step->op;
    if (op == EW_OP_MINIMUM || op == EW_OP_MAXIMUM)
        require_extreme(checker, node, axes);
    ew_shape shape = {0};
    for (int i = 0; i < node->rank; i++)
        if (!(axes >> i & 1))
            ew_add_axis(checker, &shape, node->shape[i]);
    if (!axes && position)
        return ew_fill(checker, ew_as_array(checker, ew_weak_term(checker, checker->zero)), &shape,
                       checker->step->span);
    /* A sum starts from +0, which shows when the one element is -0. */
    if (!axes && op == EW_OP_ADD && ew_has_kind(node->dtype, "fc"))
        return EW_APPLY(checker, op, ew_array_term(checker, node),
                        ew_weak_term(checker, checker->zero))
            .node;
    if (!axes)
        return node;
    if (node->dtype == EW_BOOL && !position)
        op = op == EW_OP_ADD || op == EW_OP_MAXIMUM || op == EW_OP_LOGICAL_OR ? EW_OP_LOGICAL_OR
                                                                              : EW_OP_LOGICAL_AND;
    ew_node folded = {EW_NODE_REDUCE,     .dtype = position ? EW_I64 : node->dtype,
                      .operand_count = 1, &node,
                      .op = op,           .position = position,
                      .axes = axes};
    return ew_add_node(checker, folded, &shape);
}

/* Puts the folded axes back with extent 1, if the call asks for that. */
static ew_term finish(ew_checker *checker, const ew_term *operands, const ew_node *folded,
                      uint32_t axes) {
    ew_term keep = operands[KEEP_DIMENSIONS];
    if (keep.kind == EW_TERM_NONE || !ew_as_known(checker, keep))
        return ew_array_term(checker, folded);
    ew_shape shape = {0};
    ew_axis_map map[EW_MAX_RANK];
    for (int kept = 0; kept < folded->rank || axes >> shape.rank;) {
        bool gone = axes >> shape.rank & 1;
        if (!gone)
            map[kept] = ew_follow(checker, shape.rank);
        ew_add_axis(checker, &shape, gone ? checker->one : folded->shape[kept++]);
    }
    return ew_array_term(checker, ew_view_node(checker, folded, &shape, map));
}

ew_term ew_check_reduction(ew_checker *checker, const ew_term *operands) {
    const ew_node *node = ew_as_array(checker, operands[ARRAY]);
    uint32_t axes = folded_axes(checker, operands[AXIS], node->rank);
    ew_op op = checker->step->op;
    ew_dtype dtype = op == EW_OP_LOGICAL_OR || op == EW_OP_LOGICAL_AND ? EW_BOOL : node->dtype;
    ew_dtype working = dtype;
    if (op == EW_OP_ADD || op == EW_OP_MULTIPLY) {
        if (ew_dtype_weak_kind(dtype) <= EW_WEAK_INT)
            dtype = ew_dtype_kind(dtype) == 'u' ? EW_U64 : EW_I64;
        dtype = ew_dtype_or(checker, operands[DTYPE], dtype);
        working = accumulator(dtype);
    }
    node = ew_cast_node(checker, ew_cast_node(checker, node, dtype), working);
    return finish(checker, operands, ew_cast_node(checker, fold(checker, node, axes, false), dtype),
                  axes);
}

ew_term ew_check_mean(ew_checker *checker, const ew_term *operands) {
    const ew_node *node = ew_as_array(checker, operands[ARRAY]);
    uint32_t axes = folded_axes(checker, operands[AXIS], node->rank);
    bool whole = ew_dtype_weak_kind(node->dtype) <= EW_WEAK_INT;
    ew_dtype dtype = ew_dtype_or(checker, operands[DTYPE], whole ? EW_F64 : node->dtype);
    const ew_sym *count = checker->one;
    for (int i = 0; i < node->rank; i++)
        if (axes >> i & 1)
            count = ew_mul(checker->unit, count, node->shape[i]);
    node = ew_cast_node(checker, ew_cast_node(checker, node, dtype), accumulator(dtype));
    ew_term sum = ew_array_term(checker, fold(checker, node, axes, false));
    ew_term mean = EW_APPLY(checker, EW_OP_DIVIDE, sum, ew_weak_term(checker, count));
    return finish(checker, operands, ew_as_dtype(checker, mean, dtype), axes);
}

ew_term ew_check_position(ew_checker *checker, const ew_term *operands) {
    const ew_node *node = ew_as_array(checker, operands[ARRAY]);
    uint32_t axes = folded_axes(checker, operands[AXIS], node->rank);
    return finish(checker, operands, fold(checker, node, axes, true), axes);
}
