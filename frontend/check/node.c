/* Makes nodes. Equal ones are one node, so a shared subexpression is computed once. */
#include "frontend/check/checker.h"

#include <string.h>

ew_shape ew_shape_of(const ew_node *node) {
    ew_shape shape = {.rank = node->rank};
    memcpy(shape.extent, node->shape, (size_t)node->rank * sizeof(void *));
    return shape;
}

void ew_add_axis(ew_checker *checker, ew_shape *shape, const ew_sym *extent) {
    if (shape->rank == EW_MAX_RANK)
        ew_fail_rank(checker->unit, checker->step->mark);
    shape->extent[shape->rank++] = extent;
}

const char *ew_extent_text(ew_unit *unit, const ew_sym *extent) {
    return extent->known ? ew_number_text(unit, extent->value) : ew_sym_text(unit, extent);
}

const char *ew_shape_text(ew_unit *unit, int rank, const ew_sym *const *extents) {
    ew_strings texts = {0};
    for (int i = 0; i < rank; i++)
        EW_PUSH(unit, texts, ew_extent_text(unit, extents[i]));
    return ew_format(unit, "[%s]", ew_join(unit, texts, ", "));
}

static int map_length(const ew_node *node) {
    return node->map ? node->operands[0]->rank : 0;
}

static void **slot_of(ew_checker *checker, const ew_node *node, const ew_shape *shape) {
    checker->key.count = 0;
#define KEY(field) EW_PUSH(checker->unit, checker->key, (uintptr_t)(field))
    KEY(node->kind | node->dtype << 4 | node->position << 8 | node->axis << 9 | shape->rank << 14 |
        node->op << 19);
    KEY(node->axes | (uint32_t)node->input << EW_MAX_RANK);
    KEY(node->number ? (const void *)node->number : node->elements);
    for (int i = 0; i < shape->rank; i++)
        KEY(shape->extent[i]);
    for (int i = 0; i < node->operand_count; i++)
        KEY(node->operands[i]);
    for (int i = 0; i < map_length(node); i++) {
        KEY(node->map[i].axis);
        KEY(node->map[i].start);
        KEY(node->map[i].step);
    }
#undef KEY
    return ew_map_slot(checker->unit, &checker->nodes, checker->key.items,
                       (size_t)checker->key.count * sizeof(uintptr_t));
}

static void require_countable(ew_checker *checker, const ew_shape *shape) {
    double count = 1;
    for (int i = 0; i < shape->rank; i++)
        if (shape->extent[i]->known && shape->extent[i]->value.integer)
            count *= (double)shape->extent[i]->value.integer;
    if (count > (double)EW_MAX_ELEMENTS)
        ew_fail(checker->unit, EW_ERROR_VALUE, checker->step->mark,
                "an array of shape %s has too many elements",
                ew_shape_text(checker->unit, shape->rank, shape->extent));
}

const ew_node *ew_add_node(ew_checker *checker, ew_node node, const ew_shape *shape) {
    ew_unit *unit = checker->unit;
    void **slot = slot_of(checker, &node, shape);
    if (*slot)
        return *slot;
    require_countable(checker, shape);
    node.id = checker->graph->nodes.count;
    node.rank = shape->rank;
    node.shape = ew_duplicate(unit, shape->extent, (size_t)shape->rank * sizeof(void *));
    if (node.map)
        node.map = ew_duplicate(unit, node.map, (size_t)map_length(&node) * sizeof *node.map);
    node.operands = ew_duplicate(unit, node.operands, (size_t)node.operand_count * sizeof(void *));
    if (!node.span.end)
        node.span = checker->step->span;
    *slot = ew_duplicate(unit, &node, sizeof node);
    EW_PUSH(unit, checker->graph->nodes, *slot);
    return *slot;
}

const ew_node *ew_number_node(ew_checker *checker, const ew_sym *number, ew_dtype dtype,
                              ew_span span) {
    return ew_add_node(checker,
                       (ew_node){EW_NODE_NUMBER, .dtype = dtype, .number = number, .span = span},
                       &(ew_shape){0});
}

const ew_node *ew_cast_node(ew_checker *checker, const ew_node *node, ew_dtype dtype) {
    if (node->dtype == dtype)
        return node;
    ew_shape shape = ew_shape_of(node);
    ew_node cast = {EW_NODE_OP, .dtype = dtype, .operand_count = 1, &node, .op = EW_OP_CAST};
    return ew_add_node(checker, cast, &shape);
}

ew_axis_map ew_follow(const ew_checker *checker, int axis) {
    return (ew_axis_map){axis, checker->zero, axis < 0 ? checker->zero : checker->one};
}

bool ew_is_identity(ew_checker *checker, const ew_node *node, const ew_shape *shape,
                    const ew_axis_map *map) {
    bool same = node->rank == shape->rank;
    for (int i = 0; same && i < node->rank; i++)
        same = map[i].axis == i && map[i].start == checker->zero && map[i].step == checker->one &&
               ew_same(checker->unit, node->shape[i], shape->extent[i]);
    return same;
}

const ew_node *ew_view_node(ew_checker *checker, const ew_node *node, const ew_shape *shape,
                            const ew_axis_map *map) {
    if (ew_is_identity(checker, node, shape, map))
        return node;
    ew_node view = {EW_NODE_VIEW, .dtype = node->dtype, .operand_count = 1, &node, .map = map};
    return ew_add_node(checker, view, shape);
}

bool ew_agree(ew_checker *checker, const ew_sym *a, const ew_sym *b) {
    ew_unit *unit = checker->unit;
    if (a == b || (a->known && b->known))
        return ew_same(unit, a, b);
    return ew_assume(unit, ew_eq(unit, a, b), checker->step->span);
}

void ew_broadcast_with(ew_checker *checker, ew_shape *shape, const ew_node *node) {
    ew_unit *unit = checker->unit;
    ew_shape wide = node->rank > shape->rank ? ew_shape_of(node) : *shape;
    for (int back = 1; back <= node->rank && back <= shape->rank; back++) {
        const ew_sym *a = shape->extent[shape->rank - back], *b = node->shape[node->rank - back];
        bool a_gives_way = ew_is(unit, a, 1);
        if (!a_gives_way && !ew_is(unit, b, 1)) {
            if (!ew_agree(checker, a, b))
                ew_fail(unit, EW_ERROR_VALUE, checker->step->mark,
                        "shapes %s and %s do not broadcast",
                        ew_shape_text(unit, shape->rank, shape->extent),
                        ew_shape_text(unit, node->rank, node->shape));
            a_gives_way = b->kind == EW_SYM_CONSTANT;
        }
        wide.extent[wide.rank - back] = a_gives_way ? b : a;
    }
    *shape = wide;
}

const ew_node *ew_broadcast_node(ew_checker *checker, const ew_node *node, const ew_shape *shape,
                                 int end) {
    ew_axis_map map[EW_MAX_RANK];
    bool stretched = node->rank != shape->rank;
    for (int i = 0; i < node->rank; i++) {
        int axis = end - node->rank + i;
        if (axis < 0 || (ew_is(checker->unit, node->shape[i], 1) &&
                         !ew_is(checker->unit, shape->extent[axis], 1)))
            axis = -1;
        map[i] = ew_follow(checker, axis);
        stretched |= axis < 0;
    }
    return stretched ? ew_view_node(checker, node, shape, map) : node;
}

const ew_node *ew_fill(ew_checker *checker, const ew_node *node, const ew_shape *shape,
                       ew_span span) {
    ew_unit *unit = checker->unit;
    for (int i = 0; i < node->rank; i++) {
        int axis = shape->rank - node->rank + i;
        if (!ew_is(unit, node->shape[i], 1) &&
            (axis < 0 || !ew_agree(checker, node->shape[i], shape->extent[axis])))
            ew_fail(unit, EW_ERROR_VALUE, span, "a value of shape %s cannot be stored in shape %s",
                    ew_shape_text(unit, node->rank, node->shape),
                    ew_shape_text(unit, shape->rank, shape->extent));
    }
    return ew_broadcast_node(checker, node, shape, shape->rank);
}
