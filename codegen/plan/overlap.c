/* Results may overlap inputs, and must come out as if the inputs were read first. */
#include "codegen/plan/planner.h"

static bool same_elements(ew_unit *unit, const ew_stage *stage, const ew_access *a,
                          const ew_access *b) {
    bool same = a->buffer->dtype == b->buffer->dtype && ew_same(unit, a->offset, b->offset);
    for (int axis = 0; same && axis < stage->rank; axis++)
        same =
            ew_is(unit, stage->extent[axis], 1) || ew_same(unit, a->stride[axis], b->stride[axis]);
    return same;
}

/* Whether `input` is read after `result` is first written. An element that is overwritten just
 * where it was read does no harm, if the two have the same start. */
static bool spoils(ew_unit *unit, const ew_plan *plan, const ew_buffer *result,
                   const ew_buffer *input, ew_overlap overlap) {
    bool written_before = false;
    EW_EACH (each, plan->lowered) {
        const ew_stage *stage = *each;
        const ew_access *write = NULL;
        /* A reduction's idle threads read elements again, which must not raise an index fault. */
        bool read_once = !stage->phases || !plan->fault;
        EW_EACH (store, stage->stores)
            write = store->access->buffer == result ? store->access : write;
        for (int id = 0; (write || written_before) && id < stage->scalars.count; id++) {
            const ew_scalar *read = stage->scalars.items[id];
            if (read->access && read->access->buffer == input &&
                (written_before || !read_once || overlap != EW_SAME_START ||
                 read->kind != EW_SCALAR_LOAD || !same_elements(unit, stage, read->access, write)))
                return true;
        }
        written_before |= write != NULL;
    }
    return false;
}

bool ew_works_in_place(ew_unit *unit, const ew_plan *plan, int result, int input) {
    return !plan->inputs[input] ||
           !spoils(unit, plan, plan->results[result], plan->inputs[input], EW_SAME_START);
}

static bool spoils_any(ew_planner *planner, int result) {
    const ew_plan *plan = planner->plan;
    const ew_overlap *overlaps = planner->request->overlaps;
    int count = plan->graph->inputs.count;
    for (int input = 0; input < count; input++) {
        ew_overlap overlap = plan->inputs[input] == plan->results[result] ? EW_SAME_START
                             : overlaps ? overlaps[result * count + input]
                                        : EW_APART;
        if (overlap != EW_APART && plan->inputs[input] &&
            spoils(planner->unit, plan, plan->results[result], plan->inputs[input], overlap))
            return true;
    }
    return false;
}

/* Sends the store to a temporary, and appends a stage that copies it home. */
static void defer(ew_unit *unit, ew_plan *plan, ew_stage *stage, ew_store *store) {
    int rank = store->every_element ? stage->rank : stage->kept;
    const ew_axis_map *same = ew_identity_map(unit, rank);
    ew_placement *held = ew_dense_placement(unit, rank, stage->extent);
    held->buffer = ew_add_temporary(unit, plan, "held", store->value->dtype,
                                    ew_product(unit, stage->extent, rank));
    ew_stage *copy = ew_new_stage(unit, rank, rank, stage->extent);
    ew_scalar load = {EW_SCALAR_LOAD, .dtype = store->value->dtype, .span = store->value->span,
                      .access = ew_map_access(unit, copy, held, rank, same)};
    EW_PUSH(unit, copy->stores,
            {.access = ew_map_access(unit, copy, store->access, rank, same),
             .value = ew_add_scalar(unit, copy, load)});
    store->access = ew_map_access(unit, stage, held, rank, same);
    EW_PUSH(unit, plan->lowered, copy);
}

void ew_defer_overlapping_writes(ew_planner *planner) {
    ew_plan *plan = planner->plan;
    int count = plan->lowered.count;
    for (int result = 0; result < plan->graph->results.count; result++) {
        if (!spoils_any(planner, result))
            continue;
        for (int i = 0; i < count; i++) {
            ew_stage *stage = plan->lowered.items[i];
            EW_EACH (store, stage->stores)
                if (store->access->buffer == plan->results[result])
                    defer(planner->unit, plan, stage, store);
        }
    }
}
