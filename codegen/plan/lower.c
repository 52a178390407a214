/* Turns each demand into a scalar of its stage. Index maps end here, as strides. */
#include "codegen/plan/planner.h"

static void start_stage(ew_unit *unit, ew_draft *draft) {
    int kept = draft->rank - __builtin_popcount(draft->reduced);
    const ew_sym *extent[2 * EW_MAX_RANK];
    for (int axis = 0, next_kept = 0, next_reduced = kept; axis < draft->rank; axis++) {
        draft->order[axis] = draft->reduced >> axis & 1 ? next_reduced++ : next_kept++;
        extent[draft->order[axis]] = draft->extent[axis];
    }
    draft->stage = ew_new_stage(unit, draft->rank, kept, extent);
}

static const ew_access *access_at(ew_unit *unit, const ew_draft *draft, const ew_placement *from,
                                  int rank, const ew_axis_map *map) {
    ew_axis_map ordered[EW_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        ordered[axis] = map[axis];
        if (map[axis].axis >= 0)
            ordered[axis].axis = draft->order[map[axis].axis];
    }
    return ew_map_access(unit, draft->stage, from, rank, ordered);
}

/* Where `node` would be at these indexes if it were in memory at `from`. */
static const ew_scalar *coordinate(ew_unit *unit, const ew_draft *draft, const ew_node *node,
                                   ew_placement from, int rank, const ew_axis_map *map) {
    from.buffer = NULL;
    return ew_add_scalar(unit, draft->stage,
                         (ew_scalar){EW_SCALAR_COORDINATE, .dtype = EW_I64, .span = node->span,
                                     .access = access_at(unit, draft, &from, rank, map)});
}

static const ew_scalar *index_along(ew_unit *unit, const ew_node *node, const ew_demand *wanted,
                                    int axis) {
    ew_placement line = {NULL, ew_sym_int(unit, 0), {ew_sym_int(unit, 1)}};
    return coordinate(unit, wanted->draft, node, line, 1, &wanted->map[axis]);
}

/* NumPy takes any byte but 0 as true, and masks of 255 are common. */
static const ew_scalar *add_read(ew_unit *unit, ew_stage *stage, ew_scalar read) {
    if (read.dtype != EW_BOOL || read.access->buffer->kind != EW_BUFFER_INPUT)
        return ew_add_scalar(unit, stage, read);
    read.dtype = EW_U8;
    return ew_add_op(unit, stage, EW_OP_CAST, EW_BOOL, ew_add_scalar(unit, stage, read), NULL,
                     NULL);
}

static const ew_scalar *lower_stack(ew_unit *unit, const ew_node *node, const ew_demand *wanted) {
    ew_stage *stage = wanted->draft->stage;
    const ew_scalar *index = index_along(unit, node, wanted, node->axis);
    const ew_scalar *value = wanted->operands[node->operand_count - 1]->scalar;
    for (int i = node->operand_count - 2; i >= 0; i--) {
        const ew_scalar *number = ew_add_number(unit, stage, ew_sym_int(unit, i));
        const ew_scalar *chosen = ew_add_op(unit, stage, EW_OP_EQUAL, EW_BOOL, index, number, NULL);
        value = ew_add_op(unit, stage, EW_OP_WHERE, node->dtype, chosen,
                          wanted->operands[i]->scalar, value);
    }
    return value;
}

static const ew_scalar *lower_reduction(ew_unit *unit, const ew_node *node, const ew_demand *wanted,
                                        ew_scalar scalar) {
    const ew_node *operand = node->operands[0];
    ew_stage *stage = wanted->draft->stage;
    const ew_sym *shape[EW_MAX_RANK];
    ew_axis_map map[EW_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < operand->rank; axis++)
        if (node->axes >> axis & 1 && !ew_is(unit, operand->shape[axis], 1)) {
            shape[rank] = operand->shape[axis];
            map[rank++] = wanted->operands[0]->map[axis];
        }
    const ew_scalar *value = wanted->operands[0]->scalar;
    if (!rank)
        return node->position ? ew_add_number(unit, stage, ew_sym_int(unit, 0)) : value;
    ew_scalar reduction = scalar;
    reduction.kind = EW_SCALAR_REDUCE;
    reduction.dtype = operand->dtype;
    reduction.op = node->op;
    reduction.operands[reduction.operand_count++] = value;
    if (!node->position)
        return ew_add_scalar(unit, stage, reduction);
    reduction.name = NULL;
    reduction.operands[reduction.operand_count++] =
        coordinate(unit, wanted->draft, node, *ew_dense_placement(unit, rank, shape), rank, map);
    scalar.kind = EW_SCALAR_POSITION;
    scalar.operands[scalar.operand_count++] = ew_add_scalar(unit, stage, reduction);
    return ew_add_scalar(unit, stage, scalar);
}

static ew_placement placement_of(ew_planner *planner, const ew_node *node) {
    ew_unit *unit = planner->unit;
    EW_LIST(const ew_node *) views = {0};
    for (; node->kind == EW_NODE_VIEW; node = node->operands[0])
        EW_PUSH(unit, views, node);
    ew_placement placement = *planner->nodes[node->id].placement;
    while (views.count) {
        const ew_node *view = views.items[--views.count];
        ew_stage *axes = ew_new_stage(unit, view->rank, view->rank, view->shape);
        placement = *ew_map_access(unit, axes, &placement, view->operands[0]->rank, view->map);
    }
    return placement;
}

static const ew_scalar *checked_index(ew_planner *planner, ew_stage *stage, const ew_scalar *index,
                                      const ew_sym *extent) {
    ew_unit *unit = planner->unit;
    if ((index->dtype == EW_U8 && ew_within(unit, extent, 1 << 8, INT64_MAX)) ||
        (index->dtype == EW_U16 && ew_within(unit, extent, 1 << 16, INT64_MAX)))
        return ew_add_op(unit, stage, EW_OP_CAST, EW_I64, index, NULL, NULL);
    ew_placement *fault = ew_buffer_placement(unit, ew_fault_buffer(unit, planner->plan));
    return ew_add_scalar(unit, stage,
                         (ew_scalar){EW_SCALAR_INDEX, .dtype = EW_I64, .operand_count = 1,
                                     .operands = {index}, .number = extent, .span = index->span,
                                     .access = ew_map_access(unit, stage, fault, 0, NULL)});
}

static const ew_scalar *lower_gather(ew_planner *planner, const ew_node *node,
                                     const ew_demand *wanted, ew_scalar scalar) {
    ew_unit *unit = planner->unit;
    ew_stage *stage = wanted->draft->stage;
    const ew_node *table = node->operands[0];
    ew_placement whole = placement_of(planner, table);
    ew_axis_map plain[EW_MAX_RANK];
    for (int axis = 0; axis < table->rank; axis++)
        plain[axis] =
            node->axes >> axis & 1 ? (ew_axis_map){-1, ew_sym_int(unit, 0), NULL} : node->map[axis];
    const ew_scalar *position = coordinate(unit, wanted->draft, node, whole, table->rank,
                                           ew_compose(unit, plain, table->rank, wanted->map));
    if (position->kind == EW_SCALAR_NUMBER && ew_is(unit, position->number, 0))
        position = NULL;
    for (int axis = 0, next = 1; axis < table->rank; axis++) {
        if (!(node->axes >> axis & 1))
            continue;
        const ew_scalar *term =
            checked_index(planner, stage, wanted->operands[next++]->scalar, table->shape[axis]);
        if (!ew_is(unit, whole.stride[axis], 1))
            term = ew_add_op(unit, stage, EW_OP_MULTIPLY, EW_I64, term,
                             ew_add_number(unit, stage, whole.stride[axis]), NULL);
        position =
            position ? ew_add_op(unit, stage, EW_OP_ADD, EW_I64, term, position, NULL) : term;
    }
    scalar.kind = EW_SCALAR_GATHER;
    scalar.access = ew_map_access(unit, stage, ew_buffer_placement(unit, whole.buffer), 0, NULL);
    scalar.operands[scalar.operand_count++] = position;
    return add_read(unit, stage, scalar);
}

static const ew_scalar *lower(ew_planner *planner, const ew_node *node, const ew_demand *wanted) {
    ew_unit *unit = planner->unit;
    ew_scalar scalar = {.dtype = node->dtype, .name = node->name, .span = node->span};
    switch (wanted->loaded ? EW_NODE_INPUT : node->kind) {
    case EW_NODE_INPUT:
    case EW_NODE_LITERAL:
        scalar.kind = EW_SCALAR_LOAD;
        scalar.access = access_at(unit, wanted->draft, planner->nodes[node->id].placement,
                                  node->rank, wanted->map);
        return add_read(unit, wanted->draft->stage, scalar);
    case EW_NODE_NUMBER:
        scalar.kind = EW_SCALAR_NUMBER;
        scalar.number = node->number;
        break;
    case EW_NODE_OP:
        scalar.kind = EW_SCALAR_OP;
        scalar.op = node->op;
        scalar.operand_count = node->operand_count;
        for (int i = 0; i < node->operand_count; i++)
            scalar.operands[i] = wanted->operands[i]->scalar;
        break;
    case EW_NODE_IOTA:
        return index_along(unit, node, wanted, 0);
    case EW_NODE_VIEW:
        return wanted->operands[0]->scalar;
    case EW_NODE_REDUCE:
        return lower_reduction(unit, node, wanted, scalar);
    case EW_NODE_STACK:
        return lower_stack(unit, node, wanted);
    case EW_NODE_GATHER:
        return lower_gather(planner, node, wanted, scalar);
    }
    return ew_add_scalar(unit, wanted->draft->stage, scalar);
}

void ew_lower(ew_planner *planner) {
    ew_unit *unit = planner->unit;
    EW_EACH (draft, planner->drafts)
        start_stage(unit, *draft);
    /* Demands were made from the results back, so the last is the first in the text. */
    EW_EACH (node, planner->plan->graph->nodes)
        for (int i = planner->nodes[(*node)->id].demands.count; i--;) {
            ew_demand *wanted = planner->nodes[(*node)->id].demands.items[i];
            if (wanted->map)
                wanted->scalar = lower(planner, *node, wanted);
        }
    EW_EACH (each, planner->drafts) {
        const ew_draft *draft = *each;
        EW_EACH (root, draft->roots)
            EW_PUSH(unit, draft->stage->stores,
                    {access_at(unit, draft, root->whole, root->whole_rank, root->map),
                     root->demand->scalar, draft->reduced && draft->rank == draft->stored_rank,
                     NULL});
        ew_finish_stage(unit, draft->stage);
        EW_PUSH(unit, planner->plan->lowered, draft->stage);
    }
}
