/* Shapes the sweeps of a tile: their lanes, where the threads stand, and the shared memory. */
#include "codegen/cuda/sweeps.h"
#include "codegen/cuda/team.h"

#include <sys/param.h>

enum {
    MAX_SHARED_BYTES = 36 * 1024,
    /* A tile larger than this keeps to the next three limits, so that more blocks fit. */
    SMALL_VOLUME = 1024,
    SHARED_BYTES = 20 * 1024,
    MAX_DEPTH = 24,
    MAX_REGISTERS = 48,
    NARROW_VECTOR_BYTES = 8,
    BANKS = 32,
    BANK_BYTES = 4
};

static int size_of(const ew_scalar *load) {
    return (int)ew_dtype_size(load->dtype);
}

/* Threads take the fastest axes, and step through the rest. */
static void place_threads(const ew_sweeps *work, ew_sweep *sweep, int threads) {
    sweep->busy = 1;
    for (int i = 0; i < work->emitter->stage->rank; i++) {
        int axis = sweep->order[i], places = work->tile->side[axis] / (i ? 1 : sweep->lanes.width);
        sweep->steps[axis] = howmany(places, threads / sweep->busy);
        sweep->threads[axis] = howmany(places, sweep->steps[axis]);
        sweep->busy *= sweep->threads[axis];
        sweep->lanes.depth *= sweep->steps[axis];
    }
}

/* Takes the widest lanes, up to `width`, with which the sweep moves only whole vectors. */
static void choose_lanes(const ew_sweeps *work, ew_sweep *sweep, int width, ew_trust trust) {
    for (int axis = sweep->order[0];; width /= 2) {
        sweep->lanes = ew_new_lanes(work->emitter, axis, axis + 1, width, trust);
        ew_window_loads(&sweep->lanes, sweep->loads);
        if (sweep == work->computing && !work->emitter->stage->phases)
            ew_window_stores(&sweep->lanes);
        if (width == 1 || (work->tile->side[axis] % width == 0 && !sweep->lanes.scattered &&
                           ew_whole_rows(&sweep->lanes)))
            return;
    }
}

/* One narrow element at a time would take more instructions than there is time for. */
static int wanted_width(const ew_sweeps *work) {
    int widest = 1;
    EW_EACH (reading, work->readings)
        EW_EACH (load, reading->loads)
            widest = MAX(widest, size_of(*load));
    int width = widest > 2 ? 1 : NARROW_VECTOR_BYTES / widest;
    while (width > 2 && width * EW_TILE_THREADS > work->tile->volume)
        width /= 2;
    return width;
}

static void shape_computing(ew_sweeps *work, int width, ew_trust trust) {
    const ew_stage *stage = work->emitter->stage;
    int natural = stage->phases ? 1 : ew_natural_width(work->emitter, stage->rank - 1);
    int kept = work->tile->kept_volume;
    choose_lanes(work, work->computing, MIN(width, natural), trust);
    for (work->team = 1; 2 * work->team * kept <= EW_TILE_THREADS;)
        work->team *= 2;
    place_threads(work, work->computing, stage->phases ? work->team * kept : EW_TILE_THREADS);
}

/* A row is the reading's fastest axes, until they span the banks or meet the computing's own. */
static void shape_rows(const ew_sweeps *work, ew_sweep *reading) {
    int computed = ew_first_tiled(work->tile, work->tile->orders.items);
    reading->row_axes = 0;
    reading->row_length = 1;
    for (int i = 0; i < work->emitter->stage->rank && reading->row_length < BANKS; i++) {
        if (i && reading->order[i] == computed)
            break;
        reading->row_axes |= 1U << reading->order[i];
        reading->row_length *= work->tile->side[reading->order[i]];
    }
    reading->rows = work->tile->volume / reading->row_length;
}

/* An odd number of banks puts a column's elements in different ones. */
int ew_row_pitch(const ew_sweep *reading, const ew_scalar *load) {
    int in_bank = howmany(BANK_BYTES, size_of(load));
    return (howmany(reading->row_length, in_bank) | 1) * in_bank;
}

int ew_shared_bytes(const ew_sweep *reading, const ew_scalar *load) {
    return reading->rows * ew_row_pitch(reading, load) * size_of(load);
}

static void deal_loads(ew_sweeps *work, ew_scalars leaves) {
    ew_unit *unit = work->emitter->unit;
    ew_sweep *all = EW_NEW(unit, ew_sweep, work->tile->orders.count);
    EW_EACH (leaf, leaves) {
        ew_sweep *sweep = &all[ew_order_of(work->tile, *leaf)];
        EW_PUSH(unit, sweep->loads, *leaf);
    }
    work->computing = all;
    work->readings.count = 0;
    for (int i = 0; i < work->tile->orders.count; i++) {
        all[i].order = work->tile->orders.items[i].axes;
        if (i && all[i].loads.count)
            EW_PUSH(unit, work->readings, all[i]);
    }
}

static int shared_bytes(const ew_sweeps *work) {
    int bytes = 0;
    EW_EACH (reading, work->readings)
        EW_EACH (load, reading->loads)
            bytes += ew_shared_bytes(reading, *load);
    return bytes;
}

/* That a thread needs to hold a sweep's loads. */
static int registers(const ew_sweep *sweep) {
    int count = 0;
    EW_EACH (window, sweep->lanes.loads)
        if (__builtin_popcount(
                ew_access_axes((*window)->corner, sweep->lanes.emitter->stage->rank)) > 1)
            count += howmany(ew_window_bytes(*window), BANK_BYTES);
    return count * sweep->lanes.depth;
}

/* Returns whether the tile suits a block. A reduction's tile sets the order of a sum, so there the
 * answer must not depend on addresses, as the lanes do. */
static bool try_tile(ew_sweeps *work, ew_scalars leaves, ew_trust trust) {
    deal_loads(work, leaves);
    int width = wanted_width(work);
    shape_computing(work, width, trust);
    int held = registers(work->computing), depth = work->computing->lanes.depth;
    EW_EACH (reading, work->readings) {
        choose_lanes(work, reading, width, trust);
        place_threads(work, reading, EW_TILE_THREADS);
        shape_rows(work, reading);
        held += registers(reading);
        depth = MAX(depth, reading->lanes.depth);
    }
    int shared = shared_bytes(work);
    int pooled = work->team > 1 ? ew_tree_bytes(work->emitter->stage) : 0;
    if (shared + pooled * EW_TILE_THREADS > EW_BLOCK_SHARED_BYTES)
        return false;
    if (work->tile->volume <= SMALL_VOLUME)
        return shared <= MAX_SHARED_BYTES;
    return shared <= SHARED_BYTES &&
           (work->emitter->stage->phases || (depth <= MAX_DEPTH && held <= MAX_REGISTERS));
}

bool ew_shape_sweeps(ew_sweeps *work, ew_emitter *emitter, ew_trust trust) {
    *work = (ew_sweeps){emitter, .tile = ew_find_crossing(emitter->unit, emitter->stage)};
    if (!work->tile || ew_block_threads(emitter) != EW_TILE_THREADS)
        return false;
    ew_scalars leaves = ew_leaves(
        emitter, emitter->stage->phases ? ew_folded_values(emitter, ew_reductions(emitter, 1))
                                        : ew_stored_values(emitter));
    while (!try_tile(work, leaves, trust))
        ew_shrink_tile(emitter->unit, work->tile);
    return true;
}
