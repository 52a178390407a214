/* Indexing and transposing, which make views and gathers, and the attributes that tell a shape. */
#include "frontend/check/checker.h"

ew_term ew_check_slice(ew_checker *checker, const ew_term *operands) {
    ew_items *parts = EW_NEW(checker->unit, ew_items, 1);
    parts->items = ew_duplicate(checker->unit, operands, 3 * sizeof *operands);
    return (ew_term){EW_TERM_SLICE, .sequence = parts};
}

/* Such a position lies outside every array, even one whose size is not known. */
static bool is_remote(ew_unit *unit, const ew_sym *position) {
    return position->kind == EW_SYM_CONSTANT &&
           !ew_within(unit, position, -EW_MAX_ELEMENTS, EW_MAX_ELEMENTS);
}

/* A negative position counts from the end. */
static const ew_sym *from_start(ew_checker *checker, const ew_sym *position, const ew_sym *extent) {
    ew_unit *unit = checker->unit;
    const ew_sym *negative = ew_lt(unit, position, checker->zero);
    if (negative->known)
        return ew_holds(unit, negative) ? ew_add(unit, position, extent) : position;
    return ew_where(unit, negative, ew_add(unit, position, extent), position);
}

/* `lowest` is 0, or -1 going backwards; a bound lies no more than `extent` above it. */
static const ew_sym *slice_bound(ew_checker *checker, ew_term bound, const ew_sym *extent,
                                 const ew_sym *lowest, bool defaults_low) {
    ew_unit *unit = checker->unit;
    const ew_sym *highest = ew_add(unit, extent, lowest);
    if (bound.kind == EW_TERM_NONE)
        return defaults_low ? lowest : highest;
    const ew_sym *given = ew_as_integer(checker, bound);
    if (is_remote(unit, given))
        return given->value.integer < 0 ? lowest : highest;
    const ew_sym *position = from_start(checker, given, extent);
    if (!ew_assume(unit, ew_le(unit, lowest, position), checker->step->span))
        return lowest;
    return ew_assume(unit, ew_le(unit, position, highest), checker->step->span) ? position
                                                                                : highest;
}

static ew_axis_map slice(ew_checker *checker, const ew_term *parts, const ew_sym *extent,
                         ew_shape *shape) {
    ew_unit *unit = checker->unit;
    const ew_sym *step =
        parts[2].kind == EW_TERM_NONE ? checker->one : ew_as_integer(checker, parts[2]);
    bool backwards = !ew_assume(unit, ew_lt(unit, checker->zero, step), parts[2].span);
    if (ew_is(unit, step, 0))
        ew_fail(unit, EW_ERROR_VALUE, parts[2].span, "the step of a slice cannot be zero");
    const ew_sym *lowest = ew_sym_int(unit, -backwards);
    const ew_sym *start = slice_bound(checker, parts[0], extent, lowest, !backwards);
    const ew_sym *stop = slice_bound(checker, parts[1], extent, lowest, backwards);
    const ew_sym *distance = backwards ? ew_sub(unit, start, stop) : ew_sub(unit, stop, start);
    bool may_cross = parts[0].kind != EW_TERM_NONE && parts[1].kind != EW_TERM_NONE;
    if (may_cross && !ew_assume(unit, ew_le(unit, checker->zero, distance), checker->step->span))
        distance = checker->zero;
    const ew_sym *length =
        ew_ceil_div(unit, distance, backwards ? ew_sub(unit, checker->zero, step) : step);
    ew_add_axis(checker, shape, length);
    /* What is never used might not fit an offset. */
    return (ew_axis_map){shape->rank - 1, ew_is(unit, length, 0) ? checker->zero : start,
                         ew_within(unit, length, 0, 1) ? checker->one : step};
}

static const ew_sym *pick(ew_checker *checker, ew_term index, const ew_sym *extent) {
    ew_unit *unit = checker->unit;
    const ew_sym *given = ew_as_integer(checker, index);
    const ew_sym *position = from_start(checker, given, extent);
    if (is_remote(unit, given) ||
        !ew_assume(unit, ew_le(unit, checker->zero, position), checker->step->span) ||
        !ew_assume(unit, ew_lt(unit, position, extent), checker->step->span))
        ew_fail(unit, EW_ERROR_INDEX, index.span, "index %s is out of range for a length of %s",
                ew_extent_text(unit, given), ew_extent_text(unit, extent));
    return position;
}

static const ew_node *index_array(ew_checker *checker, ew_term index, const ew_sym *extent) {
    ew_unit *unit = checker->unit;
    bool empty_list = index.kind == EW_TERM_SEQUENCE && !index.sequence->count;
    const ew_node *node =
        empty_list ? ew_as_dtype(checker, index, EW_I64) : ew_as_array(checker, index);
    if (node->dtype == EW_BOOL)
        ew_fail_hint(unit, EW_ERROR_TYPE, index.span,
                     "where(mask, a, b) chooses without changing the shape",
                     "a mask cannot be an index");
    if (ew_dtype_weak_kind(node->dtype) != EW_WEAK_INT)
        ew_fail_term(checker, index, "integers");
    if (!ew_assume(unit, ew_lt(unit, checker->zero, extent), checker->step->span) &&
        !ew_is(unit, ew_product(unit, node->shape, node->rank), 0))
        ew_fail(unit, EW_ERROR_INDEX, index.span, "every index is out of range for a length of 0");
    return node;
}

/* Returns how many of the array's axes '...' stands for. */
static int count_skipped(ew_checker *checker, const ew_node *array, const ew_term *items,
                         int count) {
    int used = 0, ellipses = 0;
    for (int i = 0; i < count; i++) {
        if (items[i].kind == EW_TERM_ELLIPSIS && ellipses++)
            ew_fail(checker->unit, EW_ERROR_INDEX, items[i].span, "an index has one '...' at most");
        used += items[i].kind != EW_TERM_ELLIPSIS && items[i].kind != EW_TERM_NONE;
        if (used > array->rank)
            ew_fail(checker->unit, EW_ERROR_INDEX, items[i].span,
                    "too many indexes for an array of shape %s",
                    ew_shape_text(checker->unit, array->rank, array->shape));
    }
    return array->rank - used;
}

static int keep_axes(ew_checker *checker, ew_selection *selection, int axis, int count) {
    for (; count--; axis++) {
        selection->map[axis] = ew_follow(checker, selection->shape.rank);
        ew_add_axis(checker, &selection->shape, selection->operands[0]->shape[axis]);
    }
    return axis;
}

/* Puts the axes that the index arrays broadcast to before axis `place` of the selection. */
static void insert_gathered(ew_checker *checker, ew_selection *selection, int place) {
    ew_shape common = {0}, rest = selection->shape, *shape = &selection->shape;
    for (int i = 1; i < selection->operand_count; i++)
        ew_broadcast_with(checker, &common, selection->operands[i]);
    shape->rank = place;
    for (int i = 0; i < common.rank; i++)
        ew_add_axis(checker, shape, common.extent[i]);
    for (int i = place; i < rest.rank; i++)
        ew_add_axis(checker, shape, rest.extent[i]);
    for (int i = 0; i < selection->operands[0]->rank; i++)
        if (selection->map[i].axis >= place)
            selection->map[i].axis += common.rank;
    for (int i = 1; i < selection->operand_count; i++)
        if (selection->operands[i]->rank)
            selection->operands[i] =
                ew_broadcast_node(checker, selection->operands[i], shape, place + common.rank);
}

static void index_axis(ew_checker *checker, ew_selection *selection, int axis, ew_term index,
                       bool is_target) {
    const ew_sym *extent = selection->operands[0]->shape[axis];
    selection->map[axis] = ew_follow(checker, -1);
    if (is_target &&
        (index.kind == EW_TERM_SEQUENCE || (index.kind == EW_TERM_ARRAY && index.node->rank)))
        ew_fail_hint(checker->unit, EW_ERROR_TYPE, index.span,
                     "for a mask, write x[...] = where(mask, value, x)",
                     "an array cannot index the target of a write");
    if (is_target || index.kind == EW_TERM_WEAK) {
        selection->map[axis].start = pick(checker, index, extent);
    } else {
        selection->gathered |= 1U << axis;
        selection->operands[selection->operand_count++] = index_array(checker, index, extent);
    }
}

ew_selection ew_select(ew_checker *checker, const ew_node *array, ew_term index, bool is_target) {
    bool several = index.kind == EW_TERM_SEQUENCE && index.sequence->is_tuple;
    const ew_term *items = several ? index.sequence->items : &index;
    int count = several ? index.sequence->count : 1;
    int skipped = count_skipped(checker, array, items, count);
    ew_selection selection = {.operand_count = 1, .operands = {array}};
    /* As in NumPy, gathered axes stand where the integer indexes did if those are adjacent, and
     * otherwise first. */
    int axis = 0, place = 0, last_integer = -1;
    for (int i = 0; i < count; i++) {
        if (items[i].kind == EW_TERM_NONE) {
            ew_add_axis(checker, &selection.shape, checker->one);
        } else if (items[i].kind == EW_TERM_ELLIPSIS) {
            axis = keep_axes(checker, &selection, axis, skipped);
        } else if (items[i].kind == EW_TERM_SLICE) {
            selection.map[axis] =
                slice(checker, items[i].sequence->items, array->shape[axis], &selection.shape);
            axis++;
        } else {
            if (last_integer < 0)
                place = selection.shape.rank;
            else if (last_integer != i - 1)
                place = 0;
            last_integer = i;
            index_axis(checker, &selection, axis++, items[i], is_target);
        }
    }
    keep_axes(checker, &selection, axis, array->rank - axis);
    if (selection.gathered)
        insert_gathered(checker, &selection, place);
    return selection;
}

ew_term ew_view_term(ew_checker *checker, ew_term array, const ew_node *view) {
    ew_term term = ew_array_term(checker, view);
    if (view->rank) {
        term.storage = array.storage;
        term.version = array.version;
    }
    return term;
}

ew_term ew_check_index(ew_checker *checker, const ew_term *operands) {
    ew_unit *unit = checker->unit;
    ew_term array = operands[0], index = operands[1];
    int64_t place;
    /* An item stays weak, as in Python. A list is a table to an index that may change. */
    if (array.kind == EW_TERM_SEQUENCE && index.kind == EW_TERM_WEAK &&
        (array.sequence->is_tuple || index.weak->kind == EW_SYM_CONSTANT) &&
        ew_known(unit, pick(checker, index, ew_sym_int(unit, array.sequence->count)), &place))
        return array.sequence->items[place];
    const ew_node *node = ew_as_array(checker, array);
    ew_selection chosen = ew_select(checker, node, index, false);
    if (!chosen.gathered)
        return ew_view_term(checker, array, ew_view_node(checker, node, &chosen.shape, chosen.map));
    ew_node gather = {EW_NODE_GATHER,  .dtype = node->dtype, .operand_count = chosen.operand_count,
                      chosen.operands, .map = chosen.map,    .axes = chosen.gathered};
    return ew_array_term(checker, ew_add_node(checker, gather, &chosen.shape));
}

ew_term ew_check_transpose(ew_checker *checker, const ew_term *operands) {
    const ew_node *node = ew_as_array(checker, operands[0]);
    int axes[EW_MAX_RANK];
    for (int i = 0; i < node->rank; i++)
        axes[i] = node->rank - 1 - i;
    if (checker->step->operands.count > 1 && operands[1].kind != EW_TERM_NONE &&
        ew_as_axes(checker, operands[1], node->rank, axes) != node->rank)
        ew_fail(checker->unit, EW_ERROR_VALUE, operands[1].span,
                "a transpose lists each of the %d axes once", node->rank);
    ew_shape shape = {.rank = node->rank};
    ew_axis_map map[EW_MAX_RANK];
    for (int i = 0; i < node->rank; i++) {
        shape.extent[i] = node->shape[axes[i]];
        map[axes[i]] = ew_follow(checker, i);
    }
    return ew_view_term(checker, operands[0], ew_view_node(checker, node, &shape, map));
}

/* An update changes neither shape nor dtype, so these may be asked at any time. */
static const ew_node *described(ew_checker *checker, ew_term term) {
    return term.kind == EW_TERM_ARRAY ? term.node : ew_as_array(checker, term);
}

ew_term ew_check_shape(ew_checker *checker, const ew_term *operands) {
    const ew_node *node = described(checker, operands[0]);
    ew_term extents[EW_MAX_RANK];
    for (int i = 0; i < node->rank; i++)
        extents[i] = ew_weak_term(checker, node->shape[i]);
    return ew_sequence_term(checker, extents, node->rank, true);
}

ew_term ew_check_size(ew_checker *checker, const ew_term *operands) {
    const ew_node *node = described(checker, operands[0]);
    return ew_weak_term(checker, ew_product(checker->unit, node->shape, node->rank));
}

ew_term ew_check_ndim(ew_checker *checker, const ew_term *operands) {
    return ew_weak_term(checker, ew_sym_int(checker->unit, described(checker, operands[0])->rank));
}

ew_term ew_check_dtype_of(ew_checker *checker, const ew_term *operands) {
    return (ew_term){EW_TERM_DTYPE, .dtype = described(checker, operands[0])->dtype};
}
