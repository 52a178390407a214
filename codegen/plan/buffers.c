/* The memory that a plan reads and writes. */
#include "codegen/plan/planner.h"

#include <stdlib.h>

ew_placement *ew_dense_placement(ew_unit *unit, int rank, const ew_sym *const *shape) {
    ew_placement *placement = EW_NEW(unit, ew_placement, 1);
    placement->offset = ew_sym_int(unit, 0);
    for (int axis = rank - 1; axis >= 0; axis--)
        placement->stride[axis] = axis == rank - 1
                                      ? ew_sym_int(unit, 1)
                                      : ew_mul(unit, placement->stride[axis + 1], shape[axis + 1]);
    return placement;
}

ew_placement *ew_buffer_placement(ew_unit *unit, const ew_buffer *buffer) {
    ew_placement *placement = EW_NEW(unit, ew_placement, 1);
    *placement = (ew_placement){buffer, ew_sym_int(unit, 0), {0}};
    for (int axis = 0; axis < buffer->rank; axis++)
        placement->stride[axis] = buffer->strides[axis];
    return placement;
}

static const ew_buffer *new_buffer(ew_unit *unit, ew_buffer buffer, const ew_layout *layout) {
    buffer.count = ew_product(unit, buffer.shape, buffer.rank);
    buffer.strides = layout && layout->strides
                         ? layout->strides
                         : ew_dense_placement(unit, buffer.rank, buffer.shape)->stride;
    buffer.address = layout && layout->address ? layout->address : ew_sym_int(unit, 0);
    return ew_duplicate(unit, &buffer, sizeof buffer);
}

void ew_place_arguments(ew_planner *planner) {
    ew_unit *unit = planner->unit;
    ew_plan *plan = planner->plan;
    const ew_plan_request *request = planner->request;
    plan->inputs = EW_NEW(unit, const ew_buffer *, plan->graph->inputs.count);
    plan->results = EW_NEW(unit, const ew_buffer *, plan->graph->results.count);
    for (int i = 0; i < plan->graph->inputs.count; i++) {
        const ew_input *input = &plan->graph->inputs.items[i];
        ew_buffer buffer = {EW_BUFFER_INPUT, i,           input->name,
                            input->dtype,    input->rank, .shape = input->shape};
        if (input->kind == EW_INPUT_ARRAY)
            plan->inputs[i] =
                new_buffer(unit, buffer, request->inputs ? &request->inputs[i] : NULL);
    }
    for (int i = 0; i < plan->graph->results.count; i++) {
        const ew_result *result = &plan->graph->results.items[i];
        ew_buffer buffer = {EW_BUFFER_RESULT,      i, result->name, result->dtype, result->rank,
                            .shape = result->shape};
        plan->results[i] =
            result->input >= 0
                ? plan->inputs[result->input]
                : new_buffer(unit, buffer, request->results ? &request->results[i] : NULL);
    }
}

const ew_buffer *ew_add_temporary(ew_unit *unit, ew_plan *plan, const char *name, ew_dtype dtype,
                                  const ew_sym *count) {
    ew_buffer buffer = {EW_BUFFER_TEMPORARY,
                        plan->temporaries.count,
                        name,
                        dtype,
                        1,
                        .shape = ew_duplicate(unit, &count, sizeof(void *))};
    EW_PUSH(unit, plan->temporaries, new_buffer(unit, buffer, NULL));
    return plan->temporaries.items[buffer.index];
}

const ew_buffer *ew_add_literal(ew_unit *unit, ew_plan *plan, const ew_node *node) {
    ew_buffer buffer = {
        EW_BUFFER_LITERAL, plan->literals.count, node->name ? node->name : "table", node->dtype,
        node->rank,        .shape = node->shape, .elements = node->elements};
    EW_PUSH(unit, plan->literals, new_buffer(unit, buffer, NULL));
    return plan->literals.items[buffer.index];
}

const ew_buffer *ew_fault_buffer(ew_unit *unit, ew_plan *plan) {
    if (!plan->fault)
        plan->fault =
            new_buffer(unit, (ew_buffer){EW_BUFFER_FAULT, .name = "fault", .dtype = EW_I32}, NULL);
    return plan->fault;
}

typedef struct {
    const ew_node *node;
    ew_node_plan *plan;
} lifetime;

static int by_birth(const void *left, const void *right) {
    const lifetime *a = left, *b = right;
    int earlier = b->plan->first_level - a->plan->first_level;
    return earlier ? earlier : a->node->id - b->node->id;
}

/* A temporary takes over the buffer of one whose last reader has run. */
void ew_place_temporaries(ew_planner *planner) {
    ew_unit *unit = planner->unit;
    int count = planner->temporaries.count;
    lifetime *lives = EW_NEW(unit, lifetime, count);
    int *busy_until = EW_NEW(unit, int, count);
    for (int i = 0; i < count; i++) {
        const ew_node *node = planner->temporaries.items[i];
        lives[i] = (lifetime){node, &planner->nodes[node->id]};
    }
    qsort(lives, (size_t)count, sizeof *lives, by_birth);
    for (const lifetime *life = lives; life < lives + count; life++) {
        const ew_node *node = life->node;
        const ew_sym *size = ew_product(unit, node->shape, node->rank);
        const ew_buffer *buffer = NULL;
        EW_EACH (old, planner->plan->temporaries)
            if (!buffer && busy_until[(*old)->index] > life->plan->first_level &&
                (*old)->dtype == node->dtype && ew_holds(unit, ew_le(unit, size, (*old)->count)))
                buffer = *old;
        if (!buffer)
            buffer = ew_add_temporary(unit, planner->plan, node->name ? node->name : "temporary",
                                      node->dtype, size);
        busy_until[buffer->index] = life->plan->last_level;
        life->plan->placement->buffer = buffer;
    }
}
