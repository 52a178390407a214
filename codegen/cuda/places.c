/* Writes where a block's tile is in the arrays, and where a thread is in the tile. */
#include "codegen/cuda/sweeps.h"

enum { FEW_TILES = 8 };

static const char *axis_name(ew_emitter *emitter, const char *stem, int axis) {
    return ew_fresh_name(emitter, ew_format(emitter->unit, "%s%d", stem, axis));
}

static bool is_used(const ew_stage *stage, int axis) {
    bool used = axis < stage->kept;
    EW_EACH (scalar, stage->scalars)
        used |= (*scalar)->axes >> axis & 1;
    return used;
}

/* Takes the axis as the next digit of `*rest`, a tile's number. */
static void take_digit(ew_sweeps *work, int axis, const char **rest) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    int side = work->tile->side[axis];
    work->room[axis] = ew_extent(emitter, axis);
    work->place[axis] = side > 1 ? axis_name(emitter, "at", axis) : NULL;
    if (ew_within(unit, emitter->stage->extent[axis], 1, side))
        return;
    ew_division split =
        ew_divide_index(emitter, *rest, ew_count_tiles(unit, work->tile, axis, axis + 1),
                        ew_format(unit, "tiles%d", axis));
    work->corner[axis] = axis_name(emitter, "corner", axis);
    if (side > 1 || is_used(emitter->stage, axis))
        ew_line(&emitter->body, "const %s %s = %s;", emitter->index_type, work->corner[axis],
                ew_times(unit, split.remainder, side));
    *rest = split.quotient;
    if (side == 1)
        return;
    const char *left = ew_format(unit, "%s - %s", work->room[axis], work->corner[axis]);
    work->room[axis] = axis_name(emitter, "room", axis);
    ew_line(&emitter->body, "const int %s = (int)%s;", work->room[axis],
            ew_clamp_index(emitter, left, ew_format(unit, "%d", side), 0));
}

/* Tiles that continue a run share the cache lines at its ends, so they get close numbers. */
void ew_write_corner(ew_sweeps *work, const char *number, int first, int last) {
    ew_unit *unit = work->emitter->unit;
    int across = work->tile->orders.items[1].axes[0];
    if (first <= across && across < last &&
        ew_within(unit, ew_count_tiles(unit, work->tile, across, across + 1), 0, FEW_TILES))
        take_digit(work, across, &number);
    EW_EACH (order, work->tile->orders) {
        const char *before = number;
        for (int i = 0; i < work->emitter->stage->rank && number == before; i++)
            if (first <= order->axes[i] && order->axes[i] < last && !work->room[order->axes[i]])
                take_digit(work, order->axes[i], &number);
    }
    for (int axis = last - 1; axis >= first; axis--)
        if (!work->room[axis])
            take_digit(work, axis, &number);
}

/* The digit of `number` that counts `below`s up to `count`, in a number below `all`. */
static const char *digit(ew_unit *unit, const char *number, int below, int count, int all) {
    const char *text = below > 1 ? ew_format(unit, "%s / %d", number, below) : number;
    return below * count < all ? ew_format(unit, "%s %% %d", text, count) : text;
}

static int width_along(const ew_sweep *sweep, int axis) {
    return axis == sweep->order[0] ? sweep->lanes.width : 1;
}

void ew_write_places(const ew_sweeps *work, const ew_sweep *sweep, uint32_t axes) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    for (int i = 0, threads = 1, steps = 1; i < emitter->stage->rank; i++) {
        int axis = sweep->order[i], width = width_along(sweep, axis), beside = sweep->threads[axis];
        const char *thread = digit(unit, "threadIdx.x", threads, beside, EW_TILE_THREADS);
        const char *step = digit(unit, "batch", steps, sweep->steps[axis], sweep->lanes.depth);
        ew_strings terms = {0};
        if (sweep->steps[axis] > 1)
            EW_PUSH(unit, terms, ew_times(unit, step, beside * width));
        if (beside > 1)
            EW_PUSH(unit, terms, ew_times(unit, thread, width));
        if (work->place[axis] && axes >> axis & 1)
            ew_line(&emitter->body, "const int %s = %s;", work->place[axis],
                    terms.count ? ew_join(unit, terms, " + ") : "0");
        threads *= beside;
        steps *= sweep->steps[axis];
    }
}

void ew_open_sweep(const ew_sweeps *work, const ew_sweep *sweep, uint32_t axes) {
    if (sweep->lanes.depth == 1)
        ew_open(&work->emitter->body, "%s", "");
    ew_open_unrolled(work->emitter, "batch", sweep->lanes.depth);
    ew_write_places(work, sweep, axes);
}

uint32_t ew_overshot_axes(const ew_sweeps *work, const ew_sweep *sweep) {
    uint32_t axes = 0;
    for (int axis = 0; axis < work->emitter->stage->rank; axis++)
        if (sweep->threads[axis] * sweep->steps[axis] * width_along(sweep, axis) >
            work->tile->side[axis])
            axes |= 1U << axis;
    return axes;
}

uint32_t ew_one_way_axes(const ew_sweeps *work, const ew_sweep *sweep) {
    uint32_t axes = 0;
    for (int i = 0, steps = 1; i < work->emitter->stage->rank; i++) {
        int axis = sweep->order[i];
        steps *= sweep->steps[axis];
        if (sweep->steps[axis] == 1 || steps == sweep->lanes.depth)
            axes |= 1U << axis;
    }
    return axes;
}

static bool may_leave(const ew_sweeps *work, const ew_sweep *sweep, int axis) {
    const ew_sym *side = ew_constant_size(work->emitter, work->tile->side[axis]);
    return work->place[axis] && (work->emitter->stage->extent[axis] != side ||
                                 ew_overshot_axes(work, sweep) >> axis & 1);
}

ew_spot ew_locate_batch(const ew_sweeps *work, const ew_sweep *sweep, bool clamped,
                        const char **index) {
    ew_emitter *emitter = work->emitter;
    for (int axis = 0; axis < emitter->stage->rank; axis++) {
        const char *place = work->place[axis], *corner = work->corner[axis];
        if (clamped && may_leave(work, sweep, axis))
            place = ew_clamp_index(emitter, place, work->room[axis], width_along(sweep, axis));
        index[axis] = place && corner ? ew_format(emitter->unit, "%s + %s", corner, place)
                      : place         ? place
                      : corner        ? corner
                                      : "0";
    }
    return (ew_spot){index[sweep->order[0]], index};
}

const char *ew_is_inside(const ew_sweeps *work, const ew_sweep *sweep, int threads, uint32_t axes) {
    ew_unit *unit = work->emitter->unit;
    ew_strings tests = {0};
    if (threads < EW_TILE_THREADS)
        EW_PUSH(unit, tests, ew_format(unit, "threadIdx.x < %d", threads));
    for (int axis = 0; axis < work->emitter->stage->rank; axis++)
        if (axes >> axis & 1 && may_leave(work, sweep, axis))
            EW_PUSH(unit, tests, ew_format(unit, "%s < %s", work->place[axis], work->room[axis]));
    return tests.count ? ew_join(unit, tests, " && ") : NULL;
}
