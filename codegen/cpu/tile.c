/* Chooses a stage's tile, so that it has many lanes and reads memory in long runs. */
#include "codegen/cpu/tile.h"

#include <assert.h>

enum {
    TILE_BYTES = 32768, /* for all of a tile's arrays, to stay in the first-level cache */
    MIN_LANES = 2 * EW_VECTOR_LANES,
    MAX_LANES = 4096,
    WHOLE_COPIES = 4, /* a tile takes an axis whole if it fits this many times */
    SHORT_ROW = 32,   /* shorter rows are reduced side by side */
    COLUMN_DEPTH = 8, /* rows in a tile of columns */
    CROSSING = 32     /* a tile's extent along the second axis of a transpose */
};

const ew_sym *ew_fix_if_small(ew_unit *unit, const ew_sym *size) {
    int64_t value;
    bool small = ew_known(unit, size, &value) && -EW_SMALL_SIZE <= value && value <= EW_SMALL_SIZE;
    return small ? ew_sym_int(unit, value) : size;
}

static int lane_capacity(const ew_stage *stage) {
    size_t bytes = 0;
    EW_EACH (scalar, stage->scalars) {
        ew_scalar_kind kind = (*scalar)->kind;
        if (kind == EW_SCALAR_LOAD || kind == EW_SCALAR_COORDINATE || kind == EW_SCALAR_REDUCE)
            bytes += ew_dtype_size((*scalar)->dtype);
    }
    EW_EACH (store, stage->stores)
        bytes += ew_dtype_size(store->value->dtype);
    int lanes = MAX_LANES;
    while (lanes > MIN_LANES && (size_t)lanes * bytes > TILE_BYTES)
        lanes /= 2;
    return lanes;
}

/* Extends the tile along one axis by up to `room`, and returns how far. */
static const ew_sym *take(ew_unit *unit, const ew_stage *stage, ew_tile *tile, int axis,
                          const ew_sym *room, bool whole) {
    assert(axis >= 0);
    *(axis < stage->kept ? &tile->kept : &tile->reduced) |= 1U << axis;
    tile->whole |= (uint32_t)whole << axis;
    return tile->step[axis] = whole ? ew_fix_if_small(unit, stage->extent[axis]) : room;
}

static bool fits(ew_unit *unit, const ew_sym *extent, const ew_sym *room) {
    return ew_holds(unit, ew_lt(unit, ew_sym_int(unit, 0), extent)) &&
           ew_holds(unit, ew_le(unit, extent, room));
}

/* Takes short axes of [first, last) whole, from the innermost, and then a piece of the next.
 * Returns the lanes taken, at most `room`. If nothing will follow, the outermost axis is always a
 * piece, so that its length makes no difference to the code. */
static const ew_sym *fill(ew_unit *unit, const ew_stage *stage, ew_tile *tile, int first, int last,
                          const ew_sym *room, bool more_follows) {
    const ew_sym *lanes = ew_sym_int(unit, 1);
    for (int axis = last - 1; axis >= first; axis--) {
        const ew_sym *left = ew_div(unit, room, lanes);
        const ew_sym *limit =
            more_follows ? left : ew_div(unit, left, ew_sym_int(unit, WHOLE_COPIES));
        bool whole = (more_follows || axis > first) && fits(unit, stage->extent[axis], limit);
        lanes = ew_mul(unit, lanes, take(unit, stage, tile, axis, left, whole));
        if (!whole)
            break;
    }
    return lanes;
}

/* The axis before `inner` along which the access runs, if it does not run along `inner`; or -1. */
static int crossing_axis(ew_unit *unit, const ew_access *access, int inner) {
    if (ew_within(unit, access->stride[inner], -1, 1))
        return -1;
    for (int axis = inner - 1; axis >= 0; axis--)
        if (ew_is(unit, access->stride[axis], 1) || ew_is(unit, access->stride[axis], -1))
            return axis;
    return -1;
}

static int find_crossing(ew_unit *unit, const ew_stage *stage, int inner) {
    int axis = -1;
    EW_EACH (scalar, stage->scalars)
        if (axis < 0 && (*scalar)->kind == EW_SCALAR_LOAD)
            axis = crossing_axis(unit, (*scalar)->access, inner);
    EW_EACH (store, stage->stores)
        if (axis < 0)
            axis = crossing_axis(unit, store->access, inner);
    return axis;
}

static void tile_elements(ew_unit *unit, const ew_stage *stage, ew_tile *tile) {
    const ew_sym *room = ew_sym_int(unit, tile->capacity), *side = ew_sym_int(unit, CROSSING);
    ew_tile plain = *tile;
    fill(unit, stage, &plain, 0, stage->kept, room, false);
    int crossing = find_crossing(unit, stage, stage->kept - 1);
    if (crossing < 0 || ew_has_axis(plain.whole, crossing) ||
        (ew_has_axis(plain.kept, crossing) && fits(unit, side, plain.step[crossing]))) {
        *tile = plain;
        tile->reason = "lanes follow memory";
        return;
    }
    const ew_sym *across =
        take(unit, stage, tile, crossing, side, fits(unit, stage->extent[crossing], side));
    fill(unit, stage, tile, crossing + 1, stage->kept, ew_div(unit, room, across), false);
    tile->reason = "arrays run along two axes, and a tile has a piece of each";
}

static void tile_reduction(ew_unit *unit, const ew_stage *stage, ew_tile *tile) {
    const ew_sym *room = ew_sym_int(unit, tile->capacity);
    const ew_sym *width = ew_sym_int(unit, tile->capacity / COLUMN_DEPTH);
    const ew_sym *short_row = ew_sym_int(unit, SHORT_ROW);
    tile->kept_capacity = tile->capacity / COLUMN_DEPTH;
    if (stage->kept && ew_reduces_columns(unit, stage)) {
        const ew_sym *lanes = fill(unit, stage, tile, 0, stage->kept, width, true);
        fill(unit, stage, tile, stage->kept, stage->rank, ew_div(unit, room, lanes), false);
        tile->reason = "neighbouring columns are reduced side by side";
    } else if (stage->kept && fits(unit, ew_reduced_count(unit, stage), short_row)) {
        const ew_sym *lanes = fill(unit, stage, tile, stage->kept, stage->rank, short_row, true);
        fill(unit, stage, tile, 0, stage->kept, ew_min(unit, width, ew_div(unit, room, lanes)),
             false);
        tile->reason = "short rows are reduced side by side";
    } else {
        fill(unit, stage, tile, stage->kept, stage->rank, room, false);
        tile->kept_capacity = 1;
        tile->reason = "a row is reduced a tile at a time";
    }
}

ew_tile ew_choose_tile(ew_unit *unit, const ew_stage *stage) {
    ew_tile tile = {.capacity = lane_capacity(stage)};
    tile.kept_capacity = tile.capacity;
    assert(stage->kept >= 0 && stage->kept <= stage->rank && stage->rank <= 2 * EW_MAX_RANK);
    for (int axis = 0; axis < stage->rank; axis++)
        tile.step[axis] = ew_sym_int(unit, 1);
    (stage->rank == stage->kept ? tile_elements : tile_reduction)(unit, stage, &tile);
    return tile;
}
