/* Chooses between tiles and strips, and how many elements each thread takes. */
#include "codegen/cuda/vector.h"

enum {
    BYTES_IN_FLIGHT = 32,   /* for each thread: enough to hide the latency of memory */
    ENOUGH_STORED = 48,     /* bytes for each thread, past which going deeper is slower */
    MAX_HELD_BYTES = 320,   /* registers */
    MAX_UNROLLED = 1024,    /* operations: compile time */
    LONG_ROW_BATCHES = 256, /* beyond which a row's ends are a small share of it */
    STENCIL_ROW_BATCHES = 16,
    STENCIL_DEPTH = 4,
    CRAMPED_BYTES = 64,
    ROOMY_BYTES = 176,
    SECTOR_BYTES = 32 /* the least that the cache fetches */
};

static ew_lanes try_lanes(ew_emitter *emitter, ew_scalars loads, int width, ew_trust trust,
                          bool strips) {
    int rank = emitter->stage->rank;
    ew_lanes lanes = ew_new_lanes(emitter, strips ? rank - 1 : 0, rank, width, trust);
    lanes.margins = strips;
    lanes.stacked = strips && rank > 1;
    lanes.neighbours = "32";
    lanes.whole_rows = lanes.first == rank - 1 || ew_whole_rows(&lanes);
    lanes.crossing = !lanes.whole_rows;
    ew_window_stores(&lanes);
    ew_window_loads(&lanes, loads);
    return lanes;
}

static bool stores_vectors(const ew_lanes *lanes) {
    bool all = true;
    EW_EACH (window, lanes->stores)
        all &= (*window)->kind != EW_WINDOW_EACH;
    return all;
}

/* Strips keep misaligned accesses wide, at the price of doing each row's ends one by one. Two lanes
 * are too few to pay for that. */
static ew_lanes tiles_or_strips(ew_emitter *emitter, ew_scalars loads, int width, ew_trust trust) {
    ew_lanes tiles = try_lanes(emitter, loads, width, trust, false);
    if (!tiles.scattered || width <= 2 || ew_block_threads(emitter) % EW_WARP)
        return tiles;
    ew_lanes strips = try_lanes(emitter, loads, width, trust, true);
    const ew_sym *row = emitter->stage->extent[strips.first];
    int64_t least = (int64_t)width * (strips.stencil ? STENCIL_ROW_BATCHES : LONG_ROW_BATCHES);
    bool long_rows = !strips.stacked || (strips.stencil && !row->known) ||
                     ew_within(emitter->unit, row, least, INT64_MAX);
    return long_rows && stores_vectors(&strips) ? strips : tiles;
}

static int held_bytes(const ew_lanes *lanes, int depth) {
    return depth * lanes->held_bytes + lanes->halo_bytes;
}

static ew_lanes choose_lanes(ew_emitter *emitter, ew_scalars loads, ew_trust trust) {
    int operations = emitter->stage->scalars.count;
    for (int width = ew_natural_width(emitter, emitter->stage->rank - 1);; width /= 2) {
        ew_lanes lanes = tiles_or_strips(emitter, loads, width, trust);
        /* Narrow stores from lanes would scatter; neighbouring threads' stores do not. */
        if (!stores_vectors(&lanes) && width > 1)
            width = 2;
        else if (width == 1 ||
                 (held_bytes(&lanes, 1) <= MAX_HELD_BYTES && lanes.scattered <= SECTOR_BYTES &&
                  operations * width <= MAX_UNROLLED))
            return lanes;
    }
}

static int choose_depth(const ew_lanes *lanes, bool has_tables) {
    const ew_stage *stage = lanes->emitter->stage;
    /* The rows of a stencil share their loads, and so pay for going deeper. */
    if (lanes->halo_bytes)
        return held_bytes(lanes, STENCIL_DEPTH) <= MAX_HELD_BYTES &&
                       STENCIL_DEPTH * lanes->width * stage->scalars.count <= 2 * MAX_UNROLLED
                   ? STENCIL_DEPTH
                   : 2;
    int cost = lanes->width * (has_tables ? stage->scalars.count : ew_body_cost(stage));
    /* A table is worth spreading over more elements; counting across rows is not. */
    int wanted = BYTES_IN_FLIGHT * (has_tables ? 2 : 1) / (lanes->crossing ? 2 : 1);
    int stored = 0, depth = 1;
    EW_EACH (store, stage->stores)
        stored += lanes->width * (int)ew_dtype_size(store->value->dtype);
    int most = lanes->margins && !lanes->stacked ? 1 : lanes->width > 1 ? 4 : 8;
    while (depth < most && depth * lanes->fresh_bytes < wanted && depth * stored < ENOUGH_STORED &&
           held_bytes(lanes, 2 * depth) <= MAX_HELD_BYTES / 2 && 2 * depth * cost <= MAX_UNROLLED)
        depth *= 2;
    return depth;
}

const ew_sym *ew_schedule_vector(ew_emitter *emitter, ew_trust trust) {
    ew_unit *unit = emitter->unit;
    ew_scalars stored = ew_stored_values(emitter);
    if (!emitter->stage->rank)
        return NULL;
    ew_vector_kernel kernel = {.lanes = choose_lanes(emitter, ew_leaves(emitter, stored), trust)};
    ew_lanes *lanes = &kernel.lanes;
    if (lanes->width == 1 && choose_depth(lanes, false) == 1 && !stores_vectors(lanes))
        return NULL;
    kernel.tables = ew_write_tables(emitter);
    kernel.loads = ew_leaves(emitter, stored);
    EW_EACH (table, kernel.tables)
        EW_PUSH(unit, kernel.loads, table->key);
    kernel.function = ew_define_function(emitter, "element", stored);
    lanes->depth = choose_depth(lanes, kernel.tables.count);
    emitter->kernel.block[0] = ew_constant_size(emitter, ew_block_threads(emitter));
    emitter->max_threads = ew_block_threads(emitter);
    /* To fit more blocks, ptxas would hold back the loads that outgrow 32 registers. */
    int held = held_bytes(lanes, lanes->depth);
    if (held > CRAMPED_BYTES && held <= ROOMY_BYTES && emitter->max_threads == EW_DEFAULT_BLOCK)
        emitter->min_blocks = EW_ROOMY_BLOCKS;
    if (lanes->margins) {
        ew_write_strips(&kernel);
        return lanes->guard;
    }
    /* With no tiles the extra blocks do everything, so the last variant needs no other. */
    bool last = trust < EW_TRUST_ROWS || emitter->stage->rank == 1;
    ew_write_tiles(&kernel, last ? lanes->guard : ew_sym_bool(unit, true));
    return last ? ew_sym_bool(unit, true) : lanes->guard;
}

const char *ew_open_extra_blocks(ew_emitter *emitter, const ew_sym *blocks, const ew_sym *elements,
                                 const char *wish) {
    ew_unit *unit = emitter->unit;
    const char *name = ew_size(emitter, blocks, wish);
    emitter->kernel.grid[0] =
        ew_add(unit, blocks, ew_ceil_div(unit, elements, emitter->kernel.block[0]));
    ew_open(&emitter->body, "if ((%s)blockIdx.x >= %s)", emitter->index_type, name);
    return ew_format(unit, "(%s - %s) * %d + threadIdx.x", ew_as_index(emitter, "blockIdx.x"), name,
                     ew_block_threads(emitter));
}

void ew_close_extra_blocks(ew_vector_kernel *kernel, const char *condition, ew_spot at) {
    ew_emitter *emitter = kernel->lanes.emitter;
    EW_LIST(const ew_access *) accesses = {0};
    EW_EACH (store, emitter->stage->stores)
        EW_PUSH(emitter->unit, accesses, store->access);
    EW_EACH (load, kernel->loads)
        if (!emitter->opaque[(*load)->id])
            EW_PUSH(emitter->unit, accesses, (*load)->access);
    ew_open(&emitter->body, "if (%s)", condition);
    const char **targets = ew_write_elements(&kernel->lanes, accesses.items, accesses.count, at);
    const char **sources = targets + emitter->stage->stores.count;
    EW_EACH (load, kernel->loads)
        if (!emitter->opaque[(*load)->id])
            emitter->provided[(*load)->id] = *sources++;
    ew_provide_tables(emitter, kernel->tables);
    ew_write_call(emitter, kernel->function, targets);
    ew_close(&emitter->body);
    ew_line(&emitter->body, "return;");
    ew_close(&emitter->body);
}
