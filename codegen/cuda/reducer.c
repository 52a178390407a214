/* Shapes a reduction: how many elements a thread takes at once, and how many threads a row. */
#include "codegen/cuda/reducer.h"

enum {
    MAX_TEAM = 1024,
    BYTES_IN_FLIGHT = 64,
    MIN_BYTES_IN_FLIGHT = 32,
    MAX_HELD_BYTES = 128, /* a team of 1,024 has 64 registers a thread */
    MAX_TOTAL_BYTES = 32,
    MAX_UNROLLED = 1024,
    MIN_RAGGED_BATCHES = 64, /* in a row, for one partial batch to be a small share */
    MAX_PLAIN_WIDTH = 4,     /* elements wide enough that odd rows are faster with no vectors */
    MIN_NARROW_TEAM = 8,
    MIN_THREAD_ELEMENTS = 8,
    MIN_TEAM_ELEMENTS = 12, /* that a team loads at once */
    MIN_BLOCK_COLUMNS = 4,
    FEW_BLOCKS = 128,
    FEW_ROUNDS = 4,
    MANY_WAVES_OF_THREADS = 1 << 21,
    MANY_ROWS = 16384 /* enough to fill the device with a warp for each */
};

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
    while (lanes->width > 1 && (lanes->width * stage->scalars.count > MAX_UNROLLED / 4 ||
                                (work->columns && (size_t)lanes->width * totals > MAX_TOTAL_BYTES)))
        lanes->width /= 2;
    if (lanes->width > 1 && !work->columns && !ew_stores_every_element(stage))
        work->ragged =
            stage->rank == 1 || (lanes->width > MAX_PLAIN_WIDTH && !ew_whole_rows(lanes) &&
                                 !ew_within(emitter->unit, ew_reduced_count(emitter->unit, stage),
                                            0, (int64_t)MIN_RAGGED_BATCHES * lanes->width));
    while (!work->ragged && !ew_whole_rows(lanes))
        lanes->width /= 2;
    lanes->margins = lanes->crossing = work->ragged;
    lanes->whole_rows = !work->ragged;
}

/* In a short row, a thread of many bytes would have too few neighbours to fill a sector with. */
static bool has_room_to_deepen(const ew_reducer *work, int bytes) {
    const ew_lanes *lanes = &work->lanes;
    ew_emitter *emitter = work->emitter;
    return work->columns || lanes->depth == 1 ||
           lanes->depth * lanes->width < MIN_THREAD_ELEMENTS ||
           2 * lanes->depth * bytes <= MIN_BYTES_IN_FLIGHT ||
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
           has_room_to_deepen(work, bytes))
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

/* A power of two, and no more than a tree has shared memory for. */
static int block_threads(const ew_reducer *work) {
    int threads = work->simple ? 1 : EW_WARP;
    int pooled = work->team.shuffles ? 0 : work->team.results * ew_tree_bytes(work->emitter->stage);
    while (2 * threads <= ew_block_threads(work->emitter) &&
           2 * threads * pooled <= EW_BLOCK_SHARED_BYTES)
        threads *= 2;
    return threads;
}

static int largest_team(const ew_reducer *work) {
    return revisits(work->emitter->stage) && !work->emitter->listing->block ? MAX_TEAM
                                                                            : block_threads(work);
}

/* `shares` is how many threads would take a result's elements in one round. */
static void choose_column_block(ew_reducer *work, const ew_sym *groups, const ew_sym *shares) {
    ew_unit *unit = work->emitter->unit;
    const ew_sym **block = work->emitter->kernel.block;
    const ew_sym *threads = ew_sym_int(unit, block_threads(work));
    const ew_sym *worthwhile = ew_div(unit, shares, ew_sym_int(unit, FEW_ROUNDS));
    /* With no parts to fill the device, narrower blocks are more blocks. */
    const ew_sym *narrowed = ew_max(unit, ew_div(unit, groups, ew_sym_int(unit, FEW_BLOCKS)),
                                    ew_sym_int(unit, MIN_BLOCK_COLUMNS));
    const ew_sym *one = ew_sym_int(unit, 1);
    const ew_sym *run = ew_max(unit,
                               ew_div(unit, ew_column_run(unit, work->emitter->stage),
                                      ew_sym_int(unit, work->team.results)),
                               one);
    const ew_sym *wide = work->emitter->stage->parts ? run : ew_min(unit, run, narrowed);
    block[1] = ew_min(unit, ew_div(unit, threads, power_of_two(unit, wide, EW_WARP)),
                      power_of_two(unit, worthwhile, block_threads(work)));
    block[0] = ew_div(unit, threads, block[1]);
    /* A block takes whole runs, or an even share of one, so that no thread is idle. */
    const ew_sym *pieces = ew_ceil_div(unit, run, block[0]);
    if (ew_is(unit, pieces, 1))
        block[0] = ew_sub(unit, block[0], ew_mod(unit, block[0], run));
    else if (ew_within(unit, pieces, 2, 3) && ew_same(unit, run, groups))
        block[0] = ew_ceil_div(unit, run, pieces);
}

/* Many rows fill the device with small teams, which pool less and idle less. But if rows are long,
 * larger teams make for more waves of blocks, and so for a shorter last one. */
static const ew_sym *enough_members(const ew_reducer *work, const ew_sym *rows,
                                    const ew_sym *shares) {
    ew_unit *unit = work->emitter->unit;
    int most = block_threads(work);
    rows = ew_max(unit, rows, ew_sym_int(unit, 1));
    const ew_sym *to_fill = ew_mul(unit, ew_ceil_div(unit, ew_sym_int(unit, MANY_ROWS), rows),
                                   ew_sym_int(unit, EW_WARP));
    const ew_sym *for_waves = ew_ceil_div(unit, ew_sym_int(unit, MANY_WAVES_OF_THREADS), rows);
    if (work->lanes.width > MAX_PLAIN_WIDTH)
        return ew_min(
            unit, to_fill,
            power_of_two(unit, ew_max(unit, for_waves, ew_sym_int(unit, MIN_NARROW_TEAM)), most));
    const ew_sym *worthwhile = ew_div(unit, shares, ew_sym_int(unit, FEW_ROUNDS));
    return ew_max(unit, to_fill, power_of_two(unit, ew_min(unit, for_waves, worthwhile), most));
}

static void choose_row_block(ew_reducer *work, const ew_sym *rows, const ew_sym *shares) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    const ew_sym **block = emitter->kernel.block, *warp = ew_sym_int(unit, EW_WARP);
    const ew_sym *most = ew_sym_int(unit, largest_team(work));
    if (!revisits(emitter->stage) && !emitter->stage->parts)
        most = ew_min(unit, most, enough_members(work, rows, shares));
    block[0] = ew_min(unit, most,
                      ew_where(unit, ew_le(unit, shares, warp), power_of_two(unit, shares, EW_WARP),
                               ew_mul(unit, ew_ceil_div(unit, shares, warp), warp)));
    block[1] = ew_max(unit, ew_div(unit, ew_sym_int(unit, block_threads(work)), block[0]),
                      ew_sym_int(unit, 1));
    if (!ew_within(unit, block[0], 0, emitter->max_threads))
        emitter->max_threads = largest_team(work);
}

/* How many times `size` elements go into each part of a row. */
static const ew_sym *count_in_part(const ew_reducer *work, const ew_sym *size) {
    ew_unit *unit = work->emitter->unit;
    return ew_ceil_div(unit, ew_reduced_count(unit, work->emitter->stage),
                       ew_mul(unit, work->emitter->kernel.grid[1], size));
}

static void choose_geometry(ew_reducer *work) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    ew_kernel *kernel = &emitter->kernel;
    if (emitter->stage->parts)
        kernel->grid[1] = emitter->stage->parts;
    const ew_sym *groups =
        ew_div(unit, ew_kept_count(unit, emitter->stage), ew_sym_int(unit, work->team.results));
    const ew_sym *shares =
        count_in_part(work, ew_sym_int(unit, (int64_t)work->along * work->lanes.depth));
    emitter->max_threads = block_threads(work);
    if (work->simple)
        kernel->block[0] = ew_sym_int(unit, block_threads(work));
    else
        (work->columns ? choose_column_block : choose_row_block)(work, groups, shares);
    kernel->grid[0] = ew_ceil_div(unit, groups, kernel->block[!work->columns]);
}

/* A row of a few rounds would leave much of the last one idle, so they share its batches evenly. */
static void fit_depth(ew_reducer *work) {
    ew_unit *unit = work->emitter->unit;
    const ew_sym *team = work->emitter->kernel.block[work->columns];
    const ew_sym *batches = count_in_part(work, ew_mul(unit, team, ew_sym_int(unit, work->along)));
    int depth = work->lanes.depth;
    if (work->emitter->stage->parts || !ew_within(unit, batches, 1, (int64_t)FEW_ROUNDS * depth))
        return;
    int count = (int)batches->value.integer, rounds = (count + depth - 1) / depth;
    work->lanes.depth = (count + rounds - 1) / rounds;
}

bool ew_shape_reducer(ew_reducer *work, ew_emitter *emitter, ew_trust trust, bool in_registers) {
    ew_unit *unit = emitter->unit;
    const ew_stage *stage = emitter->stage;
    bool simple = emitter->listing->schedule == EW_SIMPLE;
    bool columns = !simple && ew_reduces_columns(unit, stage);
    *work = (ew_reducer){emitter,
                         {emitter, .shuffles = !simple && !columns},
                         ew_new_lanes(emitter, columns ? 0 : stage->kept,
                                      columns ? stage->kept : stage->rank, 1, trust),
                         .simple = simple,
                         .columns = columns,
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
    fit_depth(work);
    return true;
}
