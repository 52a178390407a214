/* Shapes a reduction: how many elements a thread takes at once, and how many threads a row. */
#include "codegen/cuda/reducer.h"

enum {
    MAX_TEAM = 1024,
    BYTES_IN_FLIGHT = 64,
    MAX_HELD_BYTES = 128, /* a team of 1,024 has 64 registers a thread */
    MAX_TOTAL_BYTES = 32,
    MAX_UNROLLED = 1024,
    MIN_RAGGED_BATCHES = 64, /* in a row, for one partial batch to be a small share */
    MIN_TEAM_ELEMENTS = 12,  /* that a team loads at once */
    MIN_BLOCK_COLUMNS = 4,
    FEW_BLOCKS = 128,
    MANY_ROWS = 16384 /* enough to fill the device with a warp for each */
};

bool ew_stores_every_element(const ew_stage *stage) {
    return stage->stores.items[0].every_element;
}

static bool revisits(const ew_stage *stage) {
    return stage->phases > 1 || ew_stores_every_element(stage);
}

static void choose_width(ew_reducer *work) {
    ew_emitter *emitter = work->emitter;
    const ew_stage *stage = emitter->stage;
    ew_lanes *lanes = &work->lanes;
    size_t totals = 0;
    EW_EACH (scalar, stage->scalars)
        if ((*scalar)->kind == EW_SCALAR_REDUCE)
            totals += ew_dtype_size((*scalar)->dtype) + ((*scalar)->operands[1] ? 8 : 0);
    lanes->width = ew_natural_width(emitter, lanes->last - 1);
    while (lanes->width > 1 &&
           (lanes->width * stage->scalars.count > MAX_UNROLLED / 4 ||
            (work->team.columns && (size_t)lanes->width * totals > MAX_TOTAL_BYTES)))
        lanes->width /= 2;
    if (lanes->width > 1 && !work->team.columns && !ew_stores_every_element(stage))
        work->ragged =
            stage->rank == 1 || (!ew_whole_rows(lanes) &&
                                 !ew_within(emitter->unit, ew_reduced_count(emitter->unit, stage),
                                            0, (int64_t)MIN_RAGGED_BATCHES * lanes->width));
    while (!work->ragged && !ew_whole_rows(lanes))
        lanes->width /= 2;
    lanes->margins = lanes->crossing = work->ragged;
    lanes->whole_rows = !work->ragged;
}

/* In a short row, a thread of many bytes would have too few neighbours to fill a sector with. */
static bool has_room_to_deepen(const ew_reducer *work) {
    const ew_lanes *lanes = &work->lanes;
    ew_emitter *emitter = work->emitter;
    return work->team.columns || lanes->depth == 1 ||
           2 * lanes->depth * lanes->width <= ew_natural_width(emitter, lanes->last - 1) ||
           !ew_within(emitter->unit, ew_reduced_count(emitter->unit, emitter->stage), 0,
                      2L * lanes->depth * MIN_TEAM_ELEMENTS - 1);
}

static void choose_depth(ew_reducer *work) {
    const ew_stage *stage = work->emitter->stage;
    ew_lanes *lanes = &work->lanes;
    int bytes = 0;
    EW_EACH (load, stage->scalars)
        if ((*load)->kind == EW_SCALAR_LOAD && __builtin_popcount((*load)->axes) == stage->rank)
            bytes += lanes->width * (int)ew_dtype_size((*load)->dtype);
    int wanted = work->in_registers ? MAX_HELD_BYTES : BYTES_IN_FLIGHT;
    int most = lanes->width > 2 ? 4 : 16 / lanes->width;
    while (lanes->depth < most && 2 * lanes->depth * bytes <= wanted &&
           2 * lanes->depth * lanes->width * ew_body_cost(stage) <= MAX_UNROLLED &&
           has_room_to_deepen(work))
        lanes->depth *= 2;
}

/* The least power of two that is at least `wanted`, up to `most`. */
static const ew_sym *power_of_two(ew_unit *unit, const ew_sym *wanted, int most) {
    const ew_sym *power = ew_sym_int(unit, most);
    for (int lower = most / 2; lower; lower /= 2)
        power = ew_where(unit, ew_le(unit, wanted, ew_sym_int(unit, lower)),
                         ew_sym_int(unit, lower), power);
    return power;
}

static int block_threads(const ew_reducer *work) {
    int threads = work->simple ? 1 : EW_WARP;
    while (2 * threads <= ew_block_threads(work->emitter))
        threads *= 2;
    return threads;
}

static int largest_team(const ew_reducer *work) {
    return revisits(work->emitter->stage) && !work->emitter->listing->block ? MAX_TEAM
                                                                            : block_threads(work);
}

static void choose_geometry(ew_reducer *work) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    const ew_stage *stage = emitter->stage;
    ew_kernel *kernel = &emitter->kernel;
    const ew_sym *one = ew_sym_int(unit, 1), *warp = ew_sym_int(unit, EW_WARP);
    const ew_sym *threads = ew_sym_int(unit, block_threads(work));
    kernel->grid[1] = stage->parts ? stage->parts : one;
    const ew_sym *groups =
        ew_div(unit, ew_kept_count(unit, stage), ew_sym_int(unit, work->team.results));
    const ew_sym *shares = ew_ceil_div(
        unit, ew_reduced_count(unit, stage),
        ew_mul(unit, kernel->grid[1], ew_sym_int(unit, (int64_t)work->along * work->lanes.depth)));
    emitter->max_threads = block_threads(work);
    if (work->simple) {
        kernel->block[0] = threads;
    } else if (work->team.columns) {
        const ew_sym *worthwhile = ew_div(unit, shares, ew_sym_int(unit, 4));
        /* With no parts to fill the device, narrower blocks are more blocks. */
        const ew_sym *wide =
            stage->parts ? groups
                         : ew_min(unit, groups,
                                  ew_max(unit, ew_div(unit, groups, ew_sym_int(unit, FEW_BLOCKS)),
                                         ew_sym_int(unit, MIN_BLOCK_COLUMNS)));
        kernel->block[1] = ew_min(unit, ew_div(unit, threads, power_of_two(unit, wide, EW_WARP)),
                                  power_of_two(unit, worthwhile, block_threads(work)));
        kernel->block[0] = ew_div(unit, threads, kernel->block[1]);
    } else {
        const ew_sym *most = ew_sym_int(unit, largest_team(work));
        /* Many rows fill the device with small teams, which pool less and idle less. */
        const ew_sym *enough =
            ew_ceil_div(unit, ew_sym_int(unit, MANY_ROWS), ew_max(unit, groups, one));
        if (!revisits(stage) && !stage->parts)
            most = ew_min(unit, most, ew_mul(unit, enough, warp));
        const ew_sym *warps =
            ew_min(unit, ew_mul(unit, ew_ceil_div(unit, shares, warp), warp), most);
        kernel->block[0] =
            ew_where(unit, ew_le(unit, shares, warp), power_of_two(unit, shares, EW_WARP), warps);
        kernel->block[1] = ew_max(unit, ew_div(unit, threads, kernel->block[0]), one);
        if (!ew_within(unit, kernel->block[0], 0, emitter->max_threads))
            emitter->max_threads = largest_team(work);
    }
    kernel->grid[0] = ew_ceil_div(unit, groups, kernel->block[!work->team.columns]);
}

bool ew_shape_reducer(ew_reducer *work, ew_emitter *emitter, ew_trust trust, bool in_registers) {
    ew_unit *unit = emitter->unit;
    const ew_stage *stage = emitter->stage;
    bool simple = emitter->listing->schedule == EW_SIMPLE;
    bool columns = !simple && ew_reduces_columns(unit, stage);
    *work = (ew_reducer){emitter,
                         {emitter, columns, .shuffles = !simple && !columns},
                         ew_new_lanes(emitter, columns ? 0 : stage->kept,
                                      columns ? stage->kept : stage->rank, 1, trust),
                         .simple = simple,
                         .in_registers = in_registers};
    if (in_registers && (simple || columns || !revisits(stage)))
        return false;
    if (!simple) {
        choose_width(work);
        choose_depth(work);
    }
    work->along = columns ? 1 : work->lanes.width;
    work->team.results = columns ? work->lanes.width : 1;
    if (in_registers) {
        const ew_sym *length = ew_reduced_count(unit, stage);
        const ew_sym *room =
            ew_sym_int(unit, (int64_t)largest_team(work) * work->along * work->lanes.depth);
        const ew_sym *fits =
            ew_and(unit, ew_lt(unit, ew_sym_int(unit, 0), length), ew_le(unit, length, room));
        if (!ew_lanes_accept(&work->lanes, fits, EW_TRUST_ADDRESSES))
            return false;
    }
    if (!simple) {
        ew_window_loads(&work->lanes, (ew_scalars){stage->scalars.items, stage->scalars.count, 0});
        if (ew_stores_every_element(stage))
            ew_window_stores(&work->lanes);
    }
    choose_geometry(work);
    return true;
}
