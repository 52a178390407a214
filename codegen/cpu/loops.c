/* Chooses a CPU schedule, and writes the loops and elements that both are made of. */
#include "codegen/cpu/loops.h"

#include <string.h>

const char *ew_loop_variable(ew_loops *loops, const char *wish) {
    void **slot = ew_map_slot(loops->unit, &loops->variables, wish, strlen(wish));
    if (!*slot)
        *slot = (void *)ew_fresh_name(loops->emitter, wish);
    return *slot;
}

const char *ew_axis_variable(ew_loops *loops, const char *prefix, int axis) {
    if (loops->stage->rank == 1 && strcmp(prefix, "i") == 0)
        return prefix;
    return ew_loop_variable(loops, ew_format(loops->unit, "%s%d", prefix, axis));
}

void ew_open_loop(ew_loops *loops, const char *variable, const char *first, const char *last) {
    ew_open(loops->out, "for (long long %s = %s; %s < %s; %s++)", variable, first, variable, last,
            variable);
}

const char *ew_declare_size(ew_loops *loops, const char *name, const char *value) {
    ew_line(loops->out, "const long long %s = %s;", name, value);
    return name;
}

const char *ew_smaller(ew_loops *loops, const char *a, const char *b) {
    return ew_format(loops->unit, "%s < %s ? %s : %s", a, b, a, b);
}

void ew_write_part_range(ew_loops *loops, const ew_sym *count, const char **first,
                         const char **last) {
    ew_unit *unit = loops->unit;
    const char *all = ew_size(loops->emitter, count, "total");
    const char *share =
        ew_size(loops->emitter, ew_ceil_div(unit, count, loops->stage->parts), "share");
    *first = ew_declare_size(loops, ew_loop_variable(loops, "part_first"),
                             ew_format(unit, "%s * %s", loops->part, share));
    *last = ew_declare_size(loops, ew_loop_variable(loops, "part_last"),
                            ew_smaller(loops, ew_format(unit, "%s + %s", *first, share), all));
}

ew_stores ew_select_stores(ew_loops *loops, bool every_element) {
    const ew_stage *stage = loops->stage;
    ew_stores stores = {0};
    EW_EACH (store, stage->stores)
        if ((store->every_element && stage->rank > stage->kept) == every_element)
            EW_PUSH(loops->unit, stores, *store);
    return stores;
}

ew_scalars ew_values_of(ew_loops *loops, ew_stores stores) {
    ew_scalars values = {0};
    EW_EACH (store, stores)
        EW_PUSH(loops->unit, values, store->value);
    return values;
}

const char *ew_stored_element(ew_loops *loops, const ew_store *store, const char *const *index) {
    ew_emitter *emitter = loops->emitter;
    if (!loops->part)
        return ew_element(emitter, store->access, index);
    const char *position = ew_position(emitter, store->access, index), *part = loops->part;
    if (!ew_is(loops->unit, store->part_stride, 1))
        part = ew_format(loops->unit, "%s * %s", part,
                         ew_size(emitter, store->part_stride, "part_stride"));
    if (strcmp(position, "0") != 0)
        part = ew_format(loops->unit, "%s + %s", position, part);
    return ew_format(loops->unit, "%s[%s]", ew_pointer(emitter, store->access->buffer), part);
}

const char *ew_leaf_value(ew_loops *loops, const ew_scalar *leaf, const char *const *index,
                          const char *subscript) {
    if (leaf->kind != EW_SCALAR_REDUCE && leaf->kind != EW_SCALAR_POSITION)
        return ew_element(loops->emitter, leaf->access, index);
    const char *name = leaf->kind == EW_SCALAR_REDUCE ? loops->totals[leaf->id].value
                                                      : loops->totals[leaf->operands[0]->id].place;
    return ew_format(loops->unit, "%s%s", name, subscript);
}

void ew_write_stores(ew_loops *loops, ew_stores stores, const char *subscript) {
    ew_emitter *emitter = loops->emitter;
    ew_scalars leaves = ew_leaves(emitter, ew_values_of(loops, stores));
    EW_EACH (leaf, leaves)
        emitter->provided[(*leaf)->id] = ew_leaf_value(loops, *leaf, loops->index, subscript);
    ew_stage *narrowed = ew_duplicate(loops->unit, loops->stage, sizeof *narrowed);
    narrowed->stores.items = stores.items;
    narrowed->stores.count = stores.count;
    emitter->stage = narrowed;
    ew_write_element(emitter, loops->index, loops->part);
    emitter->stage = loops->stage;
}

void ew_emit_cpu(ew_listing *listing, const char *name, const ew_stage *stage, ew_kernels *out) {
    ew_emitter *emitter = ew_begin_kernel(listing, name, stage);
    ew_loops loops = {.emitter = emitter,
                      .unit = emitter->unit,
                      .stage = stage,
                      .out = &emitter->body,
                      .totals = EW_NEW(emitter->unit, ew_total, stage->scalars.count)};
    /* Code that people will read and build for themselves is plain. */
    if (listing->schedule == EW_SIMPLE || listing->dialect == EW_DIALECT_C || stage->rank == 0)
        ew_write_simple_loops(&loops);
    else
        ew_write_tiled_loops(&loops);
    EW_PUSH(loops.unit, *out, ew_end_kernel(emitter));
}
