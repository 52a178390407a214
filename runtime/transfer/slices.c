/* Prepares a sliced call: cuts each stage, and makes a stage of each shape of slice. */
#include "runtime/transfer/sliced.h"
#include "runtime/transfer/tile.h"

#include <assert.h>

enum { PART_ELEMENTS = 1024, MOST_PARTS = 64 }; /* in one slice */

size_t ew_slice_bytes(const struct ew_whole *whole, size_t bound) {
    size_t bytes = whole->gains_from_slices ? ew_piece_bytes(whole->copied_bytes) : EW_LARGE_SLOT;
    while (bytes > 1 && bytes > bound / 4)
        bytes /= 2;
    return bytes;
}

/* One shape of slice in the making. */
typedef struct {
    ew_unit *unit;
    ew_call *call;
    const ew_arguments *arguments;
    ew_tiling *tiling;
    ew_sliced_stage *sliced;
    ew_slice_shape shape;
    int64_t extents[EW_MOST_AXES];
    int axes[EW_MOST_AXES]; /* the stage's for each of the slice's, which drops those of 1 */
    ew_stage *slice;
    ew_buffers buffers; /* one for each window */
    int *window_of;     /* by use */
    size_t bytes;
    bool keeps_alignment;
} slicer;

static ew_box whole_span(ew_unit *unit, const ew_buffer *buffer) {
    ew_grid grid = {.rank = buffer->rank};
    for (int axis = 0; axis < buffer->rank; axis++) {
        grid.extent[axis] = ew_value_of(unit, buffer->shape[axis]);
        grid.stride[axis] = ew_value_of(unit, buffer->strides[axis]);
    }
    ew_reach reach = ew_reach_of(&grid);
    return ew_span_box(reach.low, reach.high, ew_dtype_size(buffer->dtype));
}

/* Keeps the expression if the value is its own, so that a slice has the whole stage's source. */
static const ew_sym *resized(ew_unit *unit, const ew_sym *old, const char *name, int64_t value) {
    if (ew_is(unit, old, value))
        return old;
    return value == 0 || value == 1 ? ew_sym_int(unit, value) : ew_sym_size(unit, name, &value);
}

static ew_motion motion_of(const slicer *work, const ew_access *access, int64_t scale) {
    const ew_tiling *tiling = work->tiling;
    ew_motion motion = {.rank = tiling->stage->rank};
    for (int axis = 0; axis < motion.rank; axis++)
        if (ew_slices_along(tiling, axis) > 1)
            motion.step[axis] =
                ew_value_of(work->unit, access->stride[axis]) * tiling->tile[axis] * scale;
    return motion;
}

/* Each slice of the reduced axes has the next few of the stage's parts. */
static void move_through_parts(const slicer *work, const ew_use *use, ew_motion *motion) {
    const ew_tiling *tiling = work->tiling;
    int64_t step = tiling->parts * use->grid.stride[tiling->stage->rank] *
                   (int64_t)ew_dtype_size(use->access->buffer->dtype);
    for (int axis = tiling->stage->rank - 1; axis >= tiling->stage->kept; axis--) {
        motion->step[axis] = step;
        step *= ew_slices_along(tiling, axis);
    }
}

/* Adds a window, and the buffer that kernels know it as. */
static void add_window(slicer *work, const ew_use *use, ew_box box) {
    ew_unit *unit = work->unit;
    ew_buffer *buffer = ew_duplicate(unit, use->access->buffer, sizeof *buffer);
    int64_t size = (int64_t)ew_dtype_size(buffer->dtype), address = 0;
    ew_window window = {ew_buffer_number(work->arguments, buffer),
                        box,
                        motion_of(work, use->access, size),
                        use->on_host && !use->store,
                        use->on_host && use->store,
                        work->bytes};
    if (use->store && work->tiling->parts)
        move_through_parts(work, use, &window.motion);
    if (use->on_host) {
        work->bytes += ew_round_up(box.bytes, EW_WINDOW_ALIGNMENT);
    } else {
        address = (ew_value_of(unit, buffer->address) + box.start) & 15;
        for (int axis = 0; axis < window.motion.rank; axis++)
            work->keeps_alignment &= window.motion.step[axis] % 16 == 0;
    }
    const ew_sym *one = ew_sym_int(unit, 1);
    buffer->address = resized(unit, buffer->address, "address", address);
    buffer->count = resized(unit, buffer->count, "count", (int64_t)box.bytes / size);
    buffer->rank = 1;
    buffer->shape = &buffer->count;
    buffer->strides = ew_duplicate(unit, &one, sizeof(void *));
    EW_PUSH(unit, work->shape.windows, window);
    EW_PUSH(unit, work->buffers, buffer);
}

static ew_access *keep_axes(const slicer *work, const ew_access *access) {
    ew_access *copy = ew_duplicate(work->unit, access, sizeof *access);
    for (int axis = 0; axis < EW_COUNT(copy->stride); axis++)
        copy->stride[axis] =
            axis < work->slice->rank ? access->stride[work->axes[axis]] : ew_sym_int(work->unit, 0);
    return copy;
}

/* Changes the use's grid to what it is in the window. */
static const ew_access *slice_use(slicer *work, ew_use *use) {
    ew_unit *unit = work->unit;
    const ew_use *leader = use->leader, *uses = work->tiling->uses.items;
    const ew_buffer *buffer = use->access->buffer;
    size_t size = ew_dtype_size(buffer->dtype);
    int64_t offset = leader->spanned ? use->offset - leader->reach.low : use->offset;
    work->window_of[use - uses] = work->buffers.count;
    if (!leader->spanned)
        add_window(work, use, ew_packed_box(&use->grid, &offset, size));
    else if (leader == use)
        add_window(work, use, ew_span_box(use->reach.low, use->reach.high, size));
    else
        work->window_of[use - uses] = work->window_of[leader - uses];

    ew_access *access = keep_axes(work, use->access);
    assert(work->buffers.items); /* a leader comes before its followers */
    access->buffer = work->buffers.items[work->window_of[use - uses]];
    access->offset = resized(unit, access->offset, "offset", offset);
    for (int axis = 0; axis < work->slice->rank; axis++)
        access->stride[axis] =
            resized(unit, access->stride[axis], "stride", use->grid.stride[work->axes[axis]]);
    return access;
}

/* The symbol has the offset's farthest value, since the width of an index is chosen by it. */
static const ew_access *slice_position(slicer *work, const ew_access *old) {
    ew_access *access = keep_axes(work, old);
    ew_moving_offset moving = {NULL, ew_value_of(work->unit, old->offset), motion_of(work, old, 1)};
    int64_t low = moving.first, high = moving.first;
    for (int axis = 0; axis < moving.motion.rank; axis++) {
        int64_t distance = moving.motion.step[axis] * (work->sliced->slices[axis] - 1);
        *(distance < 0 ? &low : &high) += distance;
    }
    if (low == high)
        return access;
    ew_number farthest = {EW_WEAK_INT, .integer = -low > high ? low : high};
    access->offset = moving.sym =
        ew_sym_passed(work->unit, "first", work->arguments->input_count, EW_WEAK_INT, &farthest);
    EW_PUSH(work->unit, work->shape.offsets, moving);
    return access;
}

static bool has_window(ew_windows windows, int buffer) {
    EW_EACH (window, windows)
        if (window->buffer == buffer)
            return true;
    return false;
}

static void add_table(slicer *work, const ew_buffer *buffer) {
    ew_sliced_stage *sliced = work->sliced;
    ew_window window = {.buffer = ew_buffer_number(work->arguments, buffer)};
    EW_PUSH(work->unit, work->shape.windows, window);
    EW_PUSH(work->unit, work->buffers, buffer);
    if (!ew_is_on_host(work->arguments, buffer) || has_window(sliced->tables, window.buffer))
        return;
    window.box = whole_span(work->unit, buffer);
    window.upload = true;
    window.place = sliced->table_bytes;
    sliced->table_bytes += ew_round_up(window.box.bytes, EW_ALIGNMENT);
    EW_PUSH(work->unit, sliced->tables, window);
}

/* `*use` is the stage's next load. */
static void slice_scalar(slicer *work, const ew_scalar *old, ew_use **use) {
    ew_scalar *scalar = ew_duplicate(work->unit, old, sizeof *old);
    for (int i = 0; i < old->operand_count; i++)
        scalar->operands[i] = work->slice->scalars.items[old->operands[i]->id];
    scalar->axes = 0;
    for (int axis = 0; axis < work->slice->rank; axis++)
        scalar->axes |= (old->axes >> work->axes[axis] & 1) << axis;
    const ew_buffer *buffer = old->access ? old->access->buffer : NULL;
    bool in_memory = buffer && buffer->kind != EW_BUFFER_LITERAL;
    if (old->kind == EW_SCALAR_LOAD && in_memory)
        scalar->access = slice_use(work, (*use)++);
    else if (old->kind == EW_SCALAR_LOAD || old->kind == EW_SCALAR_COORDINATE)
        scalar->access = slice_position(work, old->access);
    else if (old->kind == EW_SCALAR_GATHER && in_memory)
        add_table(work, buffer);
    EW_PUSH(work->unit, work->slice->scalars, scalar);
}

static void begin_slice(slicer *work) {
    const ew_tiling *tiling = work->tiling;
    const ew_stage *stage = tiling->stage;
    ew_stage *slice = work->slice = EW_NEW(work->unit, ew_stage, 1);
    slice->phases = stage->phases;
    slice->when = stage->when;
    if (stage->parts)
        slice->parts = ew_sym_size(work->unit, "parts", &tiling->parts);
    for (int axis = 0; axis < stage->rank; axis++) {
        bool is_short = work->shape.short_axes >> axis & 1;
        work->extents[axis] =
            is_short ? tiling->extent[axis] % tiling->tile[axis] : tiling->tile[axis];
        bool only_reduced = stage->phases && axis == stage->rank - 1 && slice->rank == slice->kept;
        if (work->extents[axis] == 1 && !only_reduced)
            continue;
        slice->kept += axis < stage->kept;
        slice->extent[slice->rank] =
            resized(work->unit, stage->extent[axis], "n", work->extents[axis]);
        work->axes[slice->rank++] = axis;
    }
}

static void add_shape(slicer work) {
    ew_unit *unit = work.unit;
    ew_tiling *tiling = work.tiling;
    ew_use *pristine = ew_duplicate(unit, tiling->uses.items, sizeof(ew_use) * tiling->uses.count);
    begin_slice(&work);
    ew_measure_slice(tiling, work.extents);
    ew_use *use = tiling->uses.items;
    EW_EACH (scalar, tiling->stage->scalars)
        slice_scalar(&work, *scalar, &use);
    for (; use < tiling->uses.items + tiling->uses.count; use++) {
        ew_store store = *use->store;
        store.access = slice_use(&work, use);
        if (tiling->parts)
            store.part_stride = resized(unit, store.part_stride, "part_stride",
                                        use->grid.stride[tiling->stage->rank]);
        EW_PUSH(unit, work.slice->stores, store);
    }
    tiling->uses.items = pristine;

    /* The tuned schedules count on an alignment, and the simple one on none. */
    EW_PUSH(unit, work.buffers, work.call->plan->fault);
    work.shape.batch =
        ew_add_batch(work.call, &work.slice, 1, work.buffers,
                     work.keeps_alignment ? work.call->options->schedule : EW_SIMPLE);
    work.shape.addresses = EW_NEW(unit, void *, work.buffers.count);
    EW_PUSH(unit, work.sliced->shapes, work.shape);
    if (work.bytes > work.sliced->slice_bytes)
        work.sliced->slice_bytes = work.bytes;
}

static void add_tiled_stage(ew_call *call, const ew_arguments *arguments, ew_tiling *tiling) {
    ew_sliced_stage sliced = {.rank = tiling->stage->rank, .count = 1};
    for (int axis = 0; axis < sliced.rank; axis++) {
        sliced.count *= sliced.slices[axis] = ew_slices_along(tiling, axis);
        if (sliced.slices[axis] * tiling->tile[axis] != tiling->extent[axis])
            sliced.ragged_axes |= 1U << axis;
    }
    uint32_t axes = 0; /* each subset of the ragged ones in turn */
    do {
        add_shape((slicer){&call->unit, call, arguments, tiling, &sliced, .shape.short_axes = axes,
                           .window_of = EW_NEW(&call->unit, int, tiling->uses.count),
                           .keeps_alignment = true});
    } while ((axes = (axes - sliced.ragged_axes) & sliced.ragged_axes));
    EW_PUSH(&call->unit, call->sliced->stages, sliced);
}

/* Slices along reduced axes leave partial results, each in a place of its own, so their sum does
 * not depend on which thread is first. The stage that folds those may need slices in turn. */
static void add_stage(ew_call *call, const ew_arguments *arguments, const ew_stage *stage) {
    ew_unit *unit = &call->unit;
    ew_tiling tiling = ew_begin_tiling(unit, arguments, stage);
    ew_choose_transfer_tile(unit, &tiling, call->signature.slice_bytes);
    int64_t slices = 1, elements = 1;
    for (int axis = stage->kept; axis < stage->rank; axis++) {
        slices *= ew_slices_along(&tiling, axis);
        elements *= tiling.tile[axis];
    }
    if (slices == 1) {
        add_tiled_stage(call, arguments, &tiling);
        return;
    }
    int64_t parts =
        elements / PART_ELEMENTS < MOST_PARTS ? elements / PART_ELEMENTS + 1 : MOST_PARTS;
    int64_t all_parts = slices * parts;
    ew_stage *partial, *finish;
    ew_split_stage(unit, call->plan, stage, ew_sym_size(unit, "parts", &all_parts), &partial,
                   &finish);
    ew_tiling split = ew_begin_tiling(unit, arguments, partial);
    split.parts = parts;
    for (int axis = 0; axis < stage->rank; axis++)
        split.tile[axis] = tiling.tile[axis];
    add_tiled_stage(call, arguments, &split);
    add_stage(call, arguments, finish);
}

void ew_prepare_sliced(ew_call *call, const ew_arguments *arguments) {
    ew_unit *unit = &call->unit;
    struct ew_sliced *sliced = call->sliced = EW_NEW(unit, struct ew_sliced, 1);
    EW_EACH (stage, call->plan->stages)
        if (ew_value_of(unit, (*stage)->when))
            add_stage(call, arguments, *stage);
    ew_list_buffers(call);
    ew_lay_out_temporaries(call, &sliced->temporaries, &sliced->temporary_bytes);
    for (int i = 0; i < arguments->input_count + arguments->result_count; i++)
        if (call->buffers.items[i] && ew_is_on_host(arguments, call->buffers.items[i]))
            EW_PUSH(unit, sliced->arrays,
                    {.buffer = i, .box = whole_span(unit, call->buffers.items[i])});
    sliced->pinned = EW_NEW(unit, bool, call->buffers.count);
    sliced->resident = EW_NEW(unit, void *, call->buffers.count);
}
