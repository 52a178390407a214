/* Decides what is fused. Demands flow from the writes back to the inputs, each with an index map.
 * When a node's turn comes all its users have spoken, and it is either computed wherever it is
 * demanded or becomes a temporary. */
#include "codegen/plan/planner.h"

enum {
    MAX_OPERATIONS = 1000,      /* compile time grows fast beyond */
    MAX_PARAMETER_BYTES = 3200, /* of CUDA's 4,096; schedules add a few of their own */
    MAX_COPIES = 9,             /* of one node: a stencil of a stencil, but not a third */
    MAX_REPEATED_COST = 100,    /* about what a trip through memory costs */
    COSTLY = 20,
    MAX_SIBLINGS = 16 /* drafts to try before starting another */
};

static bool is_unit(ew_planner *planner, const ew_sym *extent) {
    return ew_is(planner->unit, extent, 1);
}

/* The identity, except that an axis of one element has the fixed index 0. */
static ew_axis_map *own_axes(ew_planner *planner, const ew_node *node) {
    ew_axis_map *map = (ew_axis_map *)ew_identity_map(planner->unit, node->rank);
    for (int axis = 0; axis < node->rank; axis++)
        if (is_unit(planner, node->shape[axis]))
            map[axis] = (ew_axis_map){-1, map[axis].start, NULL};
    return map;
}

static bool is_argument(const ew_node *node) {
    return node->kind != EW_NODE_NUMBER || node->number->kind != EW_SYM_CONSTANT;
}

static ew_demand *demand(ew_planner *planner, ew_draft *draft, const ew_node *node,
                         const ew_axis_map *map, bool inside) {
    ew_unit *unit = planner->unit;
    uintptr_t key[3 + 3 * EW_MAX_RANK] = {(uintptr_t)draft, (uintptr_t)node, !map};
    size_t count = 3;
    for (int axis = 0; map && axis < node->rank; axis++) {
        key[count++] = (uintptr_t)map[axis].axis;
        key[count++] = (uintptr_t)map[axis].start;
        key[count++] = (uintptr_t)map[axis].step;
    }
    void **slot = ew_map_slot(unit, &planner->demands, key, count * sizeof *key);
    if (!*slot) {
        *slot = ew_duplicate(unit, &(ew_demand){.draft = draft, .map = map}, sizeof(ew_demand));
        EW_PUSH(unit, planner->nodes[node->id].demands, *slot);
        draft->loads += is_argument(node);
    }
    ew_demand *found = *slot;
    found->inside |= inside;
    return found;
}

static ew_draft *new_draft(ew_planner *planner, const ew_node *like, int level) {
    ew_draft *draft = EW_NEW(planner->unit, ew_draft, 1);
    *draft = (ew_draft){.rank = like->rank, .stored_rank = like->rank, .level = level};
    for (int axis = 0; axis < like->rank; axis++)
        draft->extent[axis] = like->shape[axis];
    EW_PUSH(planner->unit, planner->drafts, draft);
    return draft;
}

static bool has_shape(ew_planner *planner, const ew_draft *draft, const ew_node *node) {
    bool same = draft->stored_rank == node->rank;
    for (int axis = 0; same && axis < node->rank; axis++)
        same = ew_same(planner->unit, draft->extent[axis], node->shape[axis]);
    return same;
}

/* A pending demand may end as a load: a pointer, an offset and a stride an axis. */
static bool has_room(const ew_draft *draft, int more_loads, int more_axes) {
    int accesses = draft->loads + draft->roots.count + more_loads;
    return draft->operations < MAX_OPERATIONS &&
           accesses * (2 + draft->rank + more_axes) * 8 <= MAX_PARAMETER_BYTES;
}

/* A root takes room for itself, and leaves some to compute in. */
static bool has_room_for_root(const ew_draft *draft) {
    return has_room(draft, draft->loads + draft->roots.count + 2, 0);
}

static ew_demand *add_root(ew_planner *planner, ew_draft *draft, const ew_node *node,
                           const ew_placement *whole, int whole_rank, const ew_axis_map *map) {
    ew_demand *root = demand(planner, draft, node, own_axes(planner, node), false);
    EW_PUSH(planner->unit, draft->roots, {root, whole, map, whole_rank});
    return root;
}

/* ---- Reductions ---- */

static uint32_t long_axes(ew_planner *planner, const ew_sym *const *extent, int rank) {
    uint32_t axes = 0;
    for (int axis = 0; axis < rank; axis++)
        axes |= (uint32_t)!is_unit(planner, extent[axis]) << axis;
    return axes;
}

static uint32_t folded_axes(ew_planner *planner, const ew_node *reduction) {
    const ew_node *operand = reduction->operands[0];
    return reduction->axes & long_axes(planner, operand->shape, operand->rank);
}

static const ew_sym *count_along(ew_planner *planner, const ew_draft *draft, uint32_t axes) {
    const ew_sym *count = ew_sym_int(planner->unit, 1);
    for (int axis = 0; axis < draft->rank; axis++)
        if (axes >> axis & 1)
            count = ew_mul(planner->unit, count, draft->extent[axis]);
    return count;
}

/* Going over a row again means that one block has all of it, so there must be enough rows to fill
 * the device, or little to do. */
static bool can_revisit(ew_planner *planner, const ew_draft *draft, uint32_t reduced) {
    ew_unit *unit = planner->unit;
    uint32_t kept = long_axes(planner, draft->extent, draft->rank) & ~reduced;
    bool rows = kept < (reduced & -reduced);
    const ew_sym *length = count_along(planner, draft, reduced);
    const ew_sym *count = count_along(planner, draft, kept);
    if (!length->known || !count->known)
        return rows ? kept || ew_within(unit, length, 0, 32768) : ew_within(unit, length, 0, 256);
    return ew_within(unit, length, 0, rows ? 32768 : 256) ||
           ew_within(unit, count, rows ? 256 : 65536, INT64_MAX);
}

static bool extents_match(ew_planner *planner, const ew_draft *draft, uint32_t draft_axes,
                          const ew_node *reduction) {
    uint32_t axes = folded_axes(planner, reduction);
    for (; axes && draft_axes; axes &= axes - 1, draft_axes &= draft_axes - 1)
        if (!ew_same(planner->unit, reduction->operands[0]->shape[__builtin_ctz(axes)],
                     draft->extent[__builtin_ctz(draft_axes)]))
            return false;
    return !axes && !draft_axes;
}

/* A draft can compute a reduction if its results are the draft's kept elements, one for one. Any
 * axes along which the draft repeats them become the reduced ones. */
static bool can_fuse(ew_planner *planner, const ew_node *node, const ew_demand *wanted,
                     uint32_t *repeated) {
    const ew_draft *draft = wanted->draft;
    *repeated = long_axes(planner, draft->extent, draft->rank);
    for (int axis = 0; axis < node->rank; axis++) {
        const ew_axis_map *entry = &wanted->map[axis];
        if (is_unit(planner, node->shape[axis]))
            continue;
        if (entry->axis < 0 || !ew_is(planner->unit, entry->step, 1) ||
            !ew_same(planner->unit, draft->extent[entry->axis], node->shape[axis]))
            return false;
        *repeated &= ~(1U << entry->axis);
    }
    if (!*repeated && !draft->reduced)
        return has_room(draft, 2, __builtin_popcount(folded_axes(planner, node)));
    if ((draft->reduced && draft->reduced != *repeated) || !has_room(draft, 2, 0) ||
        !extents_match(planner, draft, *repeated, node))
        return false;
    if (wanted->inside || draft->rank == draft->stored_rank)
        return can_revisit(planner, draft, *repeated);
    return draft->reduction->axes == node->axes;
}

/* The operand's axes over the draft's, which gains the reduced axes if it has none. */
static const ew_axis_map *fuse(ew_planner *planner, const ew_node *node, const ew_demand *wanted) {
    ew_draft *draft = wanted->draft;
    const ew_node *operand = node->operands[0];
    uint32_t folded = folded_axes(planner, node);
    if (folded && !draft->reduced) {
        can_fuse(planner, node, wanted, &draft->reduced);
        draft->reduction = node;
        for (uint32_t axes = draft->reduced ? 0 : folded; axes; axes &= axes - 1) {
            draft->reduced |= 1U << draft->rank;
            draft->extent[draft->rank++] = operand->shape[__builtin_ctz(axes)];
        }
    }
    ew_axis_map *map = own_axes(planner, operand);
    uint32_t unused = draft->reduced;
    for (int axis = 0, kept = 0; axis < operand->rank; axis++) {
        if (!(node->axes >> axis & 1)) {
            map[axis] = wanted->map[kept++];
        } else if (folded >> axis & 1) {
            map[axis].axis = __builtin_ctz(unused);
            unused &= unused - 1;
        }
    }
    return map;
}

static bool is_reduction(ew_planner *planner, const ew_node *node) {
    return node->kind == EW_NODE_REDUCE && folded_axes(planner, node);
}

/* ---- Passing demands on ---- */

static const ew_node *beneath_views(const ew_node *node) {
    while (node->kind == EW_NODE_VIEW)
        node = node->operands[0];
    return node;
}

static const ew_axis_map *operand_map(ew_planner *planner, const ew_node *node,
                                      const ew_demand *wanted) {
    if (node->kind == EW_NODE_VIEW)
        return ew_compose(planner->unit, node->map, node->operands[0]->rank, wanted->map);
    if (node->kind == EW_NODE_REDUCE)
        return fuse(planner, node, wanted);
    if (node->kind != EW_NODE_STACK)
        return wanted->map;
    ew_axis_map *map = EW_NEW(planner->unit, ew_axis_map, node->rank);
    for (int axis = 0; axis < node->rank - 1; axis++)
        map[axis] = wanted->map[axis + (axis >= node->axis)];
    return map;
}

static void compute(ew_planner *planner, const ew_node *node, ew_demand *wanted) {
    if (!node->operand_count)
        return;
    ew_draft *draft = wanted->draft;
    const ew_axis_map *map = operand_map(planner, node, wanted);
    bool inside = wanted->inside || is_reduction(planner, node);
    wanted->operands = EW_NEW(planner->unit, ew_demand *, node->operand_count);
    for (int i = 0; i < node->operand_count; i++) {
        bool table = node->kind == EW_NODE_GATHER && i == 0;
        const ew_node *operand = table ? beneath_views(node->operands[i]) : node->operands[i];
        wanted->operands[i] = demand(planner, draft, operand, table ? NULL : map, inside);
    }
    draft->operations += node->kind != EW_NODE_VIEW;
    /* A look-up, a choice and a place take arguments of their own. */
    draft->loads += node->kind == EW_NODE_GATHER                    ? node->operand_count
                    : node->kind == EW_NODE_STACK || node->position ? 0
                                                                    : -1;
}

static bool is_free(const ew_node *node) {
    if (node->kind == EW_NODE_OP && node->op == EW_OP_CAST)
        return !beneath_views(node->operands[0])->operand_count;
    return !node->operand_count || node->kind == EW_NODE_VIEW;
}

/* Whether a large draft would repeat a costly node along a broadcast. */
static bool is_broadcast_waste(ew_planner *planner, const ew_node *node, const ew_draft *draft) {
    ew_unit *unit = planner->unit;
    int64_t all;
    return !planner->nodes[node->id].after_reduction &&
           ew_known(unit, ew_product(unit, draft->extent, draft->rank), &all) && all >= 1 << 22 &&
           ew_within(unit, ew_product(unit, node->shape, node->rank), 0, all / 32);
}

static bool needs_memory(ew_planner *planner, const ew_node *node) {
    const ew_node_plan *plan = &planner->nodes[node->id];
    int copies = plan->demands.count;
    int cost = node->kind == EW_NODE_OP ? ew_op_cost(node->op, node->operands[0]->dtype) : 1;
    uint32_t repeated;
    EW_EACH (each, plan->demands) {
        const ew_demand *wanted = *each;
        if (!wanted->map)
            return true;
        if (!is_free(node) &&
            (!has_room(wanted->draft, 2 * node->operand_count, 0) ||
             (cost >= COSTLY && is_broadcast_waste(planner, node, wanted->draft))))
            return true;
    }
    if (is_reduction(planner, node))
        return copies > 1 || !can_fuse(planner, node, plan->demands.items[0], &repeated);
    if (node->kind == EW_NODE_STACK && node->operand_count > EW_SMALL)
        return true;
    return !is_free(node) && (copies > MAX_COPIES || (copies - 1) * cost > MAX_REPEATED_COST);
}

/* ---- Temporaries ---- */

static bool is_own(ew_planner *planner, const ew_node *node, const ew_demand *wanted) {
    const ew_axis_map *own = own_axes(planner, node);
    bool same = wanted->map;
    for (int axis = 0; same && axis < node->rank; axis++)
        same = wanted->map[axis].axis == own[axis].axis &&
               wanted->map[axis].start == own[axis].start &&
               wanted->map[axis].step == own[axis].step;
    return same;
}

/* Whether `draft` can store `value` before the drafts that load `temporary`. */
static bool can_produce(ew_planner *planner, ew_draft *draft, const ew_node *value,
                        const ew_node *temporary) {
    if (!draft->level || !has_shape(planner, draft, value) || !has_room_for_root(draft) ||
        !has_room(draft, 2 * value->operand_count + 1, 0))
        return false;
    EW_EACH (each, planner->nodes[temporary->id].demands)
        if ((*each)->draft->level >= draft->level &&
            !((*each)->draft == draft && value == temporary && is_own(planner, value, *each) &&
              !is_reduction(planner, value)))
            return false;
    if (!is_reduction(planner, value))
        return !draft->reduced;
    uint32_t repeated;
    ew_demand trial = {.draft = draft, .map = own_axes(planner, value)};
    return can_fuse(planner, value, &trial, &repeated);
}

static ew_demand *produce(ew_planner *planner, const ew_node *value, const ew_node *temporary,
                          const ew_axis_map *map) {
    ew_node_plan *plan = &planner->nodes[temporary->id];
    ew_draft *draft = NULL;
    int count = planner->drafts.count, level = 0;
    for (int i = count - 1; !draft && i >= 0 && i >= count - MAX_SIBLINGS; i--)
        if (can_produce(planner, planner->drafts.items[i], value, temporary))
            draft = planner->drafts.items[i];
    EW_EACH (each, plan->demands)
        level = (*each)->draft->level > level ? (*each)->draft->level : level;
    if (!draft)
        draft = new_draft(planner, value, level + 1);
    if (draft->level > plan->first_level)
        plan->first_level = draft->level;
    return add_root(planner, draft, value, plan->placement, temporary->rank, map);
}

/* Each operand of a stack in memory is written to its own slice. */
static void produce_slices(ew_planner *planner, const ew_node *stack) {
    for (int i = 0; i < stack->operand_count; i++) {
        ew_axis_map *map = (ew_axis_map *)ew_identity_map(planner->unit, stack->rank);
        for (int axis = stack->axis + 1; axis < stack->rank; axis++)
            map[axis].axis--;
        map[stack->axis] = (ew_axis_map){-1, ew_sym_int(planner->unit, i), NULL};
        produce(planner, stack->operands[i], stack, map);
    }
}

static void make_temporary(ew_planner *planner, const ew_node *node) {
    ew_node_plan *plan = &planner->nodes[node->id];
    plan->placement = ew_dense_placement(planner->unit, node->rank, node->shape);
    plan->last_level = INT32_MAX;
    EW_EACH (each, plan->demands) {
        (*each)->loaded = true;
        if ((*each)->draft->level < plan->last_level)
            plan->last_level = (*each)->draft->level;
    }
    EW_PUSH(planner->unit, planner->temporaries, node);
    if (node->kind == EW_NODE_STACK) {
        produce_slices(planner, node);
        return;
    }
    ew_demand *root = produce(planner, node, node, ew_identity_map(planner->unit, node->rank));
    root->loaded = false;
    compute(planner, node, root);
}

static void assign_node(ew_planner *planner, const ew_node *node) {
    ew_unit *unit = planner->unit;
    ew_node_plan *plan = &planner->nodes[node->id];
    if (node->kind == EW_NODE_INPUT || node->kind == EW_NODE_LITERAL) {
        plan->placement = ew_buffer_placement(
            unit, node->kind == EW_NODE_INPUT ? planner->plan->inputs[node->input]
                                              : ew_add_literal(unit, planner->plan, node));
        EW_EACH (each, plan->demands)
            (*each)->loaded = true;
    } else if (needs_memory(planner, node)) {
        make_temporary(planner, node);
    } else {
        EW_EACH (each, plan->demands)
            compute(planner, node, *each);
    }
}

/* Writes of one shape share a draft, unless that would reorder two writes to one result. */
static void assign_writes(ew_planner *planner) {
    const ew_graph *graph = planner->plan->graph;
    int *earliest = EW_NEW(planner->unit, int, graph->results.count);
    EW_EACH (write, graph->writes) {
        int at = planner->drafts.count - 1;
        while (at >= earliest[write->result] &&
               !(has_shape(planner, planner->drafts.items[at], write->value) &&
                 has_room_for_root(planner->drafts.items[at])))
            at--;
        if (at < earliest[write->result]) {
            at = planner->drafts.count;
            new_draft(planner, write->value, 0);
        }
        earliest[write->result] = at + 1;
        const ew_buffer *buffer = planner->plan->results[write->result];
        add_root(planner, planner->drafts.items[at], write->value,
                 ew_buffer_placement(planner->unit, buffer), buffer->rank,
                 write->map ? write->map : ew_identity_map(planner->unit, buffer->rank));
    }
}

static void sort_by_level(ew_planner *planner) {
    ew_draft **drafts = planner->drafts.items;
    int count = planner->drafts.count;
    int *starts = EW_NEW(planner->unit, int, count + 2);
    planner->drafts.items = EW_NEW(planner->unit, ew_draft *, planner->drafts.capacity);
    for (int i = 0; i < count; i++)
        starts[count - drafts[i]->level + 1]++;
    for (int i = 0; i < count; i++)
        starts[i + 1] += starts[i];
    for (int i = 0; i < count; i++)
        planner->drafts.items[starts[count - drafts[i]->level]++] = drafts[i];
}

void ew_assign(ew_planner *planner) {
    const ew_graph *graph = planner->plan->graph;
    EW_EACH (node, graph->nodes) {
        bool *after = &planner->nodes[(*node)->id].after_reduction;
        *after = (*node)->kind == EW_NODE_REDUCE;
        for (int i = 0; i < (*node)->operand_count; i++)
            *after |= planner->nodes[(*node)->operands[i]->id].after_reduction;
    }
    assign_writes(planner);
    for (int id = graph->nodes.count - 1; id >= 0; id--)
        if (planner->nodes[id].demands.count)
            assign_node(planner, graph->nodes.items[id]);
    sort_by_level(planner);
}
