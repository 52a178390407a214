/* Chooses how a stage is cut into slices. */
#include "runtime/transfer/tile.h"

#include <string.h>

enum {
    TILE_MULTIPLE = 64, /* keeps each slice of a dense array aligned */
    COLUMN_DEPTH = 256  /* so the partial results of column sums are that much smaller */
};

int ew_buffer_number(const ew_arguments *arguments, const ew_buffer *buffer) {
    if (buffer->kind == EW_BUFFER_INPUT)
        return buffer->index;
    int before = buffer->kind == EW_BUFFER_RESULT ? 0 : arguments->result_count;
    return arguments->input_count + before + buffer->index;
}

bool ew_is_on_host(const ew_arguments *arguments, const ew_buffer *buffer) {
    return buffer->kind == EW_BUFFER_TEMPORARY ||
           ew_argument(arguments, ew_buffer_number(arguments, buffer))->place == EW_HOST;
}

/* Each store has one more axis, for its parts. An empty buffer's use has that one empty. */
static void add_use(ew_unit *unit, const ew_arguments *arguments, ew_tiling *tiling,
                    const ew_access *access, const ew_store *store) {
    int rank = tiling->stage->rank;
    ew_use use = {access, store, ew_is_on_host(arguments, access->buffer),
                  ew_value_of(unit, access->offset), .grid.rank = rank + 1};
    for (int axis = 0; axis < rank; axis++)
        use.grid.stride[axis] = ew_value_of(unit, access->stride[axis]);
    use.grid.extent[rank] = ew_value_of(unit, access->buffer->count) > 0;
    if (store && tiling->stage->parts)
        use.grid.stride[rank] = ew_value_of(unit, store->part_stride);
    EW_PUSH(unit, tiling->uses, use);
}

ew_tiling ew_begin_tiling(ew_unit *unit, const ew_arguments *arguments, const ew_stage *stage) {
    ew_tiling tiling = {.stage = stage};
    for (int axis = 0; axis < stage->rank; axis++)
        tiling.extent[axis] = tiling.tile[axis] = ew_value_of(unit, stage->extent[axis]);
    EW_EACH (scalar, stage->scalars)
        if ((*scalar)->kind == EW_SCALAR_LOAD &&
            (*scalar)->access->buffer->kind != EW_BUFFER_LITERAL)
            add_use(unit, arguments, &tiling, (*scalar)->access, NULL);
    EW_EACH (store, stage->stores)
        add_use(unit, arguments, &tiling, store->access, store);
    return tiling;
}

static bool can_follow(const ew_use *leader, const ew_use *use) {
    return leader->leader == leader && !use->store &&
           leader->access->buffer == use->access->buffer &&
           leader->reach.low <= use->reach.high + 1 && use->reach.low <= leader->reach.high + 1 &&
           !memcmp(leader->grid.stride, use->grid.stride, sizeof use->grid.stride);
}

static void place_use(ew_tiling *tiling, ew_use *use, const int64_t *extents) {
    int rank = tiling->stage->rank;
    for (int axis = 0; axis < rank; axis++)
        use->grid.extent[axis] = use->grid.stride[axis] ? extents[axis] : 1;
    if (use->store && tiling->parts)
        use->grid.extent[rank] = tiling->parts;
    use->reach = ew_reach_of(&use->grid);
    use->reach.low += use->offset;
    use->reach.high += use->offset;
    use->leader = tiling->uses.items;
    while (use->leader < use && !can_follow(use->leader, use))
        use->leader++;
    if (use->leader == use)
        return;
    ew_reach *all = &use->leader->reach;
    all->count += use->reach.count;
    all->low = use->reach.low < all->low ? use->reach.low : all->low;
    all->high = use->reach.high > all->high ? use->reach.high : all->high;
}

/* A span is one memcpy, which is worth some gaps. A store's gaps are not ours to write. */
size_t ew_measure_slice(ew_tiling *tiling, const int64_t *extents) {
    EW_EACH (use, tiling->uses)
        place_use(tiling, use, extents);
    double bytes = 0;
    EW_EACH (use, tiling->uses) {
        int64_t span = use->reach.high - use->reach.low + 1;
        use->spanned = !use->on_host || (!use->store && span / 2 <= use->reach.count);
        int64_t count = use->leader != use ? 0 : use->spanned ? span : use->reach.count;
        if (use->on_host)
            bytes += (double)count * (double)ew_dtype_size(use->access->buffer->dtype) +
                     EW_WINDOW_ALIGNMENT;
    }
    return bytes < 0x1p62 ? (size_t)bytes : SIZE_MAX;
}

static bool fits(ew_tiling *tiling, size_t budget) {
    return ew_measure_slice(tiling, tiling->tile) <= budget;
}

/* The longest tile that fits, or 1; then shortened so that the last slice is no sliver. */
static void fit_axis(ew_tiling *tiling, int axis, size_t budget) {
    int64_t *tile = &tiling->tile[axis], fitting = 1, too_long = *tile;
    while (too_long - fitting > 1) {
        *tile = fitting + (too_long - fitting) / 2;
        *(fits(tiling, budget) ? &fitting : &too_long) = *tile;
    }
    int64_t multiple = fitting >= 2 * TILE_MULTIPLE ? TILE_MULTIPLE : 1;
    *tile = fitting - fitting % multiple;
    int64_t slices = ew_slices_along(tiling, axis);
    *tile = (int64_t)ew_round_up((size_t)((tiling->extent[axis] + slices - 1) / slices),
                                 (size_t)multiple);
}

/* The outer axes give way first, which keeps a slice of a dense array in one piece. */
static void fit_axes(ew_tiling *tiling, int first, int last, size_t budget) {
    for (int axis = first; axis < last; axis++)
        tiling->tile[axis] = tiling->extent[axis];
    for (int axis = first; axis < last && !fits(tiling, budget); axis++)
        if (tiling->extent[axis] > 1)
            fit_axis(tiling, axis, budget);
}

static void cap_axes(ew_tiling *tiling, int first, int last, int64_t elements) {
    for (int axis = last - 1; axis >= first; axis--) {
        tiling->tile[axis] = tiling->extent[axis] < elements ? tiling->extent[axis] : elements;
        elements /= tiling->tile[axis];
    }
}

static bool can_split(ew_unit *unit, const ew_stage *stage) {
    bool every_element = false;
    EW_EACH (store, stage->stores)
        every_element |= store->every_element;
    return stage->phases == 1 && !every_element &&
           ew_value_of(unit, ew_reduced_count(unit, stage)) > 1;
}

void ew_choose_transfer_tile(ew_unit *unit, ew_tiling *tiling, size_t budget) {
    int kept = tiling->stage->kept, rank = tiling->stage->rank;
    if (can_split(unit, tiling->stage)) {
        budget /= 2; /* leaves room for partial results, which may be wider than the final ones */
        if (ew_reduces_columns(unit, tiling->stage)) {
            cap_axes(tiling, kept, rank, COLUMN_DEPTH);
            fit_axes(tiling, 0, kept, budget);
        } else {
            cap_axes(tiling, 0, kept, 1);
        }
        fit_axes(tiling, kept, rank, budget);
        /* A slice of one element would leave as many partial results as there were elements. */
        if (tiling->tile[rank - 1] == 1 && tiling->extent[rank - 1] > 1)
            tiling->tile[rank - 1] = 2;
    }
    fit_axes(tiling, 0, kept, budget);
}
