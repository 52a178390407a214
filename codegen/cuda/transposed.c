/* The schedule for arrays that cross: a block reads a tile of each in that array's own order, and
 * turns it in shared memory. */
#include "codegen/cuda/sweeps.h"
#include "codegen/cuda/totals.h"

enum { LIGHT_COST = 4 };

/* Returning takes fewer instructions than skipping each batch. But it may make ptxas hold back
 * loads, so a kernel that has instructions to spare does not. */
static bool returns_early(const ew_sweeps *work) {
    int axes = 0;
    for (int axis = 0; axis < work->emitter->stage->rank; axis++)
        axes += work->tile->side[axis] > 1;
    return axes > 2 || ew_body_cost(work->emitter->stage) > LIGHT_COST;
}

/* Returns the condition that a batch must still meet. */
static const char *write_return(const ew_sweeps *work) {
    const ew_sweep *sweep = work->computing;
    uint32_t one_way = ew_one_way_axes(work, sweep);
    const char *goes_on = ew_is_inside(work, sweep, sweep->busy, one_way);
    if (goes_on)
        ew_line(&work->emitter->body, "if (!(%s))\n    return;", goes_on);
    return ew_is_inside(work, sweep, EW_TILE_THREADS, ~one_way);
}

static void write_elementwise(ew_sweeps *work) {
    ew_emitter *emitter = work->emitter;
    ew_sweep *sweep = work->computing;
    const char *index[2 * EW_MAX_RANK];
    const ew_function *function = ew_define_function(emitter, "element", ew_stored_values(emitter));
    ew_write_turn(work);
    ew_open_sweep(work, sweep, UINT32_MAX);
    const char *inside = returns_early(work) ? write_return(work)
                                             : ew_is_inside(work, sweep, sweep->busy, UINT32_MAX);
    ew_open_if(emitter, inside);
    ew_store_lanes(&sweep->lanes, function, ew_locate_batch(work, sweep, false, index));
    ew_close_if(emitter, inside);
    ew_close(&emitter->body);
}

/* Parts take turns through the tiles along the reduced axes. */
static void write_pass(ew_sweeps *work, ew_totals *totals) {
    ew_emitter *emitter = work->emitter;
    const ew_stage *stage = emitter->stage;
    const ew_sym *tiles = ew_count_tiles(emitter->unit, work->tile, stage->kept, stage->rank);
    if (stage->parts || !ew_is(emitter->unit, tiles, 1))
        ew_open(&emitter->body, "for (%s task = blockIdx.y; task < %s; task += gridDim.y)",
                emitter->index_type, ew_size(emitter, tiles, "tasks"));
    else
        ew_open(&emitter->body, "%s", "");
    ew_write_corner(work, "task", stage->kept, stage->rank);
    ew_write_turn(work);
    ew_begin_round(totals);
    ew_open_sweep(work, work->computing, UINT32_MAX);
    const char *inside =
        ew_is_inside(work, work->computing, work->computing->busy, UINT32_MAX << stage->kept);
    ew_open_if(emitter, inside);
    ew_fold_terms(totals, NULL);
    ew_close_if(emitter, inside);
    ew_close(&emitter->body);
    ew_end_round(totals);
    ew_line(&emitter->body, "__syncthreads();");
    ew_close(&emitter->body);
}

/* Neighbouring threads have neighbouring results. */
static ew_team form_team(const ew_sweeps *work) {
    ew_emitter *emitter = work->emitter;
    int results = work->tile->kept_volume;
    ew_team team = {emitter, .results = 1};
    if (work->team == 1)
        return team;
    team.member = ew_fresh_name(emitter, "member");
    team.size = ew_format(emitter->unit, "%d", work->team);
    team.column = "column";
    team.columns = ew_format(emitter->unit, "%d", results);
    ew_line(&emitter->body, "const int %s = threadIdx.x / %d, column = threadIdx.x %% %d;",
            team.member, results, results);
    return team;
}

static void write_reduction(ew_sweeps *work) {
    ew_emitter *emitter = work->emitter;
    const char *index[2 * EW_MAX_RANK];
    uint32_t kept = ~(UINT32_MAX << emitter->stage->kept);
    ew_team team = form_team(work);
    ew_totals totals = ew_declare_totals(&team, 1, true);
    /* To fit more blocks, ptxas would hold back loads to make room for their 64-bit indexes. */
    if (emitter->index_dtype == EW_I64 && ew_body_cost(emitter->stage) <= LIGHT_COST)
        emitter->min_blocks = EW_ROOMY_BLOCKS;
    write_pass(work, &totals);
    ew_pool_totals(&totals);
    const char *inside = ew_is_inside(work, work->computing, work->tile->kept_volume, kept);
    ew_write_places(work, work->computing, kept);
    ew_locate_batch(work, work->computing, false, index);
    ew_open_if(emitter, inside);
    ew_write_element(emitter, index, ew_as_index(emitter, "blockIdx.y"));
    ew_close_if(emitter, inside);
}

static void describe(const ew_sweeps *work) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    ew_strings sides = {0};
    for (int axis = 0; axis < emitter->stage->rank; axis++)
        if (work->place[axis])
            EW_PUSH(unit, sides, ew_format(unit, "%d", work->tile->side[axis]));
    emitter->kernel.schedule = "Transposed";
    emitter->kernel.reason =
        ew_format(unit, "an input runs across %s, so a block turns a %s tile in shared memory.",
                  emitter->stage->phases ? "another" : "the result", ew_join(unit, sides, " x "));
}

const ew_sym *ew_schedule_transposed(ew_emitter *emitter, ew_trust trust) {
    const ew_stage *stage = emitter->stage;
    ew_sweeps work;
    if (!ew_shape_sweeps(&work, emitter, trust))
        return NULL;
    emitter->max_threads = EW_TILE_THREADS;
    emitter->kernel.block[0] = ew_constant_size(emitter, EW_TILE_THREADS);
    emitter->kernel.grid[0] = ew_count_tiles(emitter->unit, work.tile, 0, stage->kept);
    if (stage->parts)
        emitter->kernel.grid[1] = stage->parts;
    ew_write_corner(&work, ew_format(emitter->unit, "(%s)blockIdx.x", emitter->index_type), 0,
                    stage->kept);
    (stage->phases ? write_reduction : write_elementwise)(&work);
    describe(&work);
    const ew_sym *guard = work.computing->lanes.guard;
    EW_EACH (reading, work.readings)
        guard = ew_and(emitter->unit, guard, reading->lanes.guard);
    return guard;
}
