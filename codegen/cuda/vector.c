/* The tuned elementwise schedule: each thread takes a few batches of neighbouring elements. What
 * does not make a whole batch is left to extra blocks, a thread for each element, so that neither
 * kind of thread has a loop or waits for the other. */
#include "codegen/cuda/lanes.h"

enum {
    BYTES_IN_FLIGHT = 32,   /* for each thread: enough to hide the latency of memory */
    MAX_HELD_BYTES = 320,   /* registers */
    MAX_UNROLLED = 1024,    /* operations: compile time */
    LONG_ROW_BATCHES = 256, /* beyond which a row's ends are a small share of it */
    STENCIL_ROW_BATCHES = 16,
    PATCH_ROWS = EW_DEFAULT_BLOCK / EW_WARP
};

typedef struct {
    ew_lanes lanes;
    ew_tables tables;
    ew_scalars loads;
    const ew_function *function;
    const ew_sym *count;
} vector_kernel;

static ew_lanes try_lanes(ew_emitter *emitter, ew_scalars loads, int width, ew_trust trust,
                          bool margins) {
    const ew_stage *stage = emitter->stage;
    ew_lanes lanes = {emitter, 0,     stage->rank, width,
                      1,       trust, margins,     .guard = ew_sym_bool(emitter->unit, true)};
    bool flat_stores = true;
    EW_EACH (store, stage->stores)
        flat_stores &= ew_is_flat(&lanes, store->access);
    if (margins && flat_stores && trust == EW_TRUST_ROWS)
        lanes.trust = EW_TRUST_ADDRESSES;
    lanes.whole_rows = stage->rank == 1 || ew_whole_rows(&lanes);
    lanes.crossing = !lanes.whole_rows;
    ew_window_stores(&lanes);
    lanes.crossing &= !margins;
    ew_window_loads(&lanes, loads);
    return lanes;
}

static bool stores_vectors(const ew_lanes *lanes) {
    bool all = true;
    EW_EACH (window, lanes->stores)
        all &= (*window)->kind == EW_WINDOW_ALIGNED;
    return all;
}

/* Margins let misaligned loads be wide, at the price of doing each row's ends one by one. */
static bool wants_margins(const ew_lanes *lanes) {
    const ew_stage *stage = lanes->emitter->stage;
    const ew_sym *row = stage->extent[stage->rank - 1];
    int batches = lanes->stencil ? STENCIL_ROW_BATCHES : LONG_ROW_BATCHES;
    if (!lanes->scattered || lanes->width == 1)
        return false;
    return stage->rank == 1 || (lanes->stencil && !row->known) ||
           ew_within(lanes->emitter->unit, row, (int64_t)batches * lanes->width, INT64_MAX);
}

static ew_lanes choose_lanes(ew_emitter *emitter, ew_scalars loads, ew_trust trust) {
    int operations = emitter->stage->scalars.count;
    for (int width = ew_natural_width(emitter, emitter->stage->rank - 1);; width /= 2) {
        ew_lanes lanes = try_lanes(emitter, loads, width, trust, false);
        if (wants_margins(&lanes))
            lanes = try_lanes(emitter, loads, width, trust, true);
        /* Narrow stores from lanes would scatter; neighbouring threads' stores do not. */
        if (!stores_vectors(&lanes) && width > 1)
            width = 2;
        else if (width == 1 ||
                 (lanes.held_bytes <= MAX_HELD_BYTES && operations * width <= MAX_UNROLLED))
            return lanes;
    }
}

static int choose_depth(const ew_lanes *lanes, bool has_tables) {
    int operations = lanes->emitter->stage->scalars.count * lanes->width;
    int wanted = BYTES_IN_FLIGHT * (has_tables ? 2 : 1), most = lanes->width > 1 ? 4 : 8, depth = 1;
    while (!lanes->margins && depth < most && depth * lanes->fresh_bytes < wanted &&
           2 * depth * lanes->held_bytes <= MAX_HELD_BYTES / 2 &&
           2 * depth * operations <= MAX_UNROLLED / 2)
        depth *= 2;
    return depth;
}

static void write_single(vector_kernel *kernel, const char *flat) {
    const ew_lanes *lanes = &kernel->lanes;
    ew_emitter *emitter = lanes->emitter;
    const ew_stage *stage = emitter->stage;
    const char **targets = EW_NEW(emitter->unit, const char *, stage->stores.count);
    EW_EACH (load, kernel->loads)
        if (!emitter->opaque[(*load)->id])
            emitter->provided[(*load)->id] = ew_element_at(lanes, (*load)->access, flat, NULL);
    ew_provide_tables(emitter, kernel->tables);
    for (int i = 0; i < stage->stores.count; i++)
        targets[i] = ew_element_at(lanes, stage->stores.items[i].access, flat, NULL);
    ew_write_call(emitter, kernel->function, targets);
}

/* All of a thread's loads come first, so that they are in flight together. */
static void write_batches(vector_kernel *kernel, const char *flat) {
    ew_lanes *lanes = &kernel->lanes;
    ew_windows windows = ew_declare_windows(lanes, kernel->loads);
    if (windows.count) {
        ew_open_unrolled(lanes->emitter, "batch", lanes->depth);
        ew_load_windows(lanes, windows, flat, NULL);
        ew_close_unrolled(lanes->emitter, lanes->depth);
    }
    ew_provide_lanes(lanes);
    ew_provide_tables(lanes->emitter, kernel->tables);
    ew_open_unrolled(lanes->emitter, "batch", lanes->depth);
    ew_store_lanes(lanes, kernel->function, flat, NULL);
    ew_close_unrolled(lanes->emitter, lanes->depth);
}

/* Opens the branch of the blocks past `blocks`, and returns the number of a thread among them. */
static const char *open_extra_blocks(ew_emitter *emitter, const ew_sym *blocks,
                                     const ew_sym *elements, const char *wish) {
    ew_unit *unit = emitter->unit;
    const char *name = ew_size(emitter, blocks, wish);
    emitter->kernel.grid[0] =
        ew_add(unit, blocks, ew_ceil_div(unit, elements, emitter->kernel.block[0]));
    ew_open(&emitter->body, "if ((%s)blockIdx.x >= %s)", emitter->index_type, name);
    return ew_format(unit, "(%s - %s) * %d + threadIdx.x", ew_as_index(emitter, "blockIdx.x"), name,
                     ew_block_threads(emitter));
}

static void close_extra_blocks(vector_kernel *kernel, const char *condition) {
    ew_writer *body = &kernel->lanes.emitter->body;
    ew_open(body, "if (%s)", condition);
    write_single(kernel, "i");
    ew_close(body);
    ew_line(body, "return;");
    ew_close(body);
}

static void write_tiles(vector_kernel *kernel, const ew_sym *usable) {
    const ew_lanes *lanes = &kernel->lanes;
    ew_emitter *emitter = lanes->emitter;
    ew_unit *unit = emitter->unit;
    int stride = ew_block_threads(emitter) * lanes->width, tile = stride * lanes->depth;
    const ew_sym *size = ew_constant_size(emitter, tile);
    const ew_sym *tiles =
        ew_where(unit, usable, ew_div(unit, kernel->count, size), ew_constant_size(emitter, 0));
    const char *count = ew_size(emitter, kernel->count, "n");
    const char *thread = open_extra_blocks(
        emitter, tiles, ew_sub(unit, kernel->count, ew_mul(unit, tiles, size)), "tiles");
    ew_line(&emitter->body, "const %s i = %s * %d + %s;", emitter->index_type,
            ew_size(emitter, tiles, "tiles"), tile, thread);
    close_extra_blocks(kernel, ew_format(unit, "i < %s", count));
    ew_line(&emitter->body, "const %s i = %s * %d + threadIdx.x%s;", emitter->index_type,
            ew_as_index(emitter, "blockIdx.x"), tile,
            lanes->width > 1 ? ew_format(unit, " * %d", lanes->width) : "");
    write_batches(kernel, lanes->depth > 1 ? ew_format(unit, "i + batch * %d", stride) : "i");
    emitter->kernel.reason = ew_format(
        unit,
        "a block takes a tile of %d elements, and a thread %d x %d of them. Blocks past the "
        "last whole tile take the rest, an element a thread.",
        tile, lanes->depth, lanes->width);
}

/* Whether the batch that starts in `column` keeps its margins. */
static const char *is_inside(const ew_lanes *lanes, const char *column) {
    ew_emitter *emitter = lanes->emitter;
    return ew_format(emitter->unit, "%s >= %d && %s + %d <= %s", column, lanes->before, column,
                     lanes->width + lanes->after, ew_extent(emitter, lanes->last - 1));
}

/* Each row has a thread for every element that could be in a batch too near its ends. */
static void write_row_ends(vector_kernel *kernel, const ew_sym *blocks) {
    const ew_lanes *lanes = &kernel->lanes;
    ew_emitter *emitter = lanes->emitter;
    ew_unit *unit = emitter->unit;
    ew_writer *body = &emitter->body;
    int head = lanes->before + lanes->width, ends = head + lanes->width + lanes->after;
    const char *type = emitter->index_type, *length = ew_extent(emitter, lanes->last - 1);
    const ew_sym *rows = ew_product(unit, emitter->stage->extent, lanes->last - 1);
    const char *thread = open_extra_blocks(
        emitter, blocks, ew_mul(unit, rows, ew_constant_size(emitter, ends)), "blocks");
    ew_line(body, "const %s task = %s, row = task / %d;", type, thread, ends);
    ew_line(body, "const bool last = task %% %d >= %d;", ends, head);
    ew_line(body, "const %s column = task %% %d + (last ? %s - %d : 0);", type, ends, length, ends);
    ew_line(body, "const %s i = row * %s + column, first = column - i %% %d;", type, length,
            lanes->width);
    close_extra_blocks(
        kernel, ew_format(unit, "row < %s && (last ? column >= %d : column < %s) &&\n    !(%s)",
                          ew_size(emitter, rows, "rows"), head, length, is_inside(lanes, "first")));
}

static void write_rows(vector_kernel *kernel) {
    const ew_lanes *lanes = &kernel->lanes;
    ew_emitter *emitter = lanes->emitter;
    ew_unit *unit = emitter->unit;
    ew_writer *body = &emitter->body;
    const char *type = emitter->index_type, *block = ew_as_index(emitter, "blockIdx.x");
    const ew_sym *batches = ew_div(unit, kernel->count, ew_constant_size(emitter, lanes->width));
    if (lanes->stencil && lanes->last > 1 && ew_block_threads(emitter) == EW_DEFAULT_BLOCK) {
        /* A line of batches about a row long; an even number, to keep whole sectors together. */
        const ew_sym *line = ew_mul(unit, ew_constant_size(emitter, 2),
                                    ew_ceil_div(unit, emitter->stage->extent[lanes->last - 1],
                                                ew_constant_size(emitter, 2L * lanes->width)));
        line = ew_max(unit, line, ew_constant_size(emitter, 2));
        const ew_sym *across = ew_ceil_div(unit, line, ew_constant_size(emitter, EW_WARP));
        const ew_sym *down =
            ew_ceil_div(unit, batches, ew_mul(unit, line, ew_constant_size(emitter, PATCH_ROWS)));
        const char *patches = ew_size(emitter, across, "patches");
        write_row_ends(kernel, ew_mul(unit, across, down));
        ew_put_comment(body,
                       "A block takes a patch of several rows, which share loads in the cache.");
        ew_line(body, "const %s row = blockIdx.x / (unsigned)%s * %d + threadIdx.x / %d;", type,
                patches, PATCH_ROWS, EW_WARP);
        ew_line(body, "const %s column = blockIdx.x %% (unsigned)%s * %d + threadIdx.x %% %d;",
                type, patches, EW_WARP, EW_WARP);
        ew_line(body, "const %s i = (row * %s + column) * %d;", type,
                ew_size(emitter, line, "line"), lanes->width);
        ew_line(body, "if (column >= %s)\n    return;", ew_size(emitter, line, "line"));
    } else {
        write_row_ends(kernel, ew_ceil_div(unit, batches, emitter->kernel.block[0]));
        ew_line(body, "const %s i = (%s * %d + threadIdx.x) * %d;", type, block,
                ew_block_threads(emitter), lanes->width);
    }
    const char *index[2 * EW_MAX_RANK];
    ew_split_index(emitter, "i", 0, lanes->last, index);
    ew_line(body, "if (i >= %s || !(%s))\n    return;", ew_size(emitter, kernel->count, "n"),
            is_inside(lanes, index[lanes->last - 1]));
    write_batches(kernel, "i");
    emitter->kernel.reason = ew_format(
        unit,
        "a thread takes %d elements of a row, from aligned loads that it shifts into place. "
        "The last blocks take the ends of the rows, an element a thread.",
        lanes->width);
}

const ew_sym *ew_schedule_vector(ew_emitter *emitter, ew_trust trust) {
    ew_unit *unit = emitter->unit;
    ew_scalars stored = ew_stored_values(emitter);
    if (!emitter->stage->rank)
        return NULL;
    vector_kernel kernel = {choose_lanes(emitter, ew_leaves(emitter, stored), trust),
                            .count = ew_kept_count(unit, emitter->stage)};
    ew_lanes *lanes = &kernel.lanes;
    if (lanes->width == 1 && choose_depth(lanes, false) == 1 && !stores_vectors(lanes))
        return NULL;
    kernel.tables = ew_write_tables(emitter);
    kernel.loads = ew_leaves(emitter, stored);
    EW_EACH (table, kernel.tables)
        EW_PUSH(unit, kernel.loads, table->key);
    kernel.function = ew_define_function(emitter, "element", stored);
    lanes->depth = choose_depth(lanes, kernel.tables.count);
    emitter->kernel.schedule = lanes->margins     ? "Shifted vectors"
                               : lanes->width > 1 ? "Vectors"
                                                  : "Stripes";
    emitter->kernel.block[0] = ew_constant_size(emitter, ew_block_threads(emitter));
    emitter->max_threads = ew_block_threads(emitter);
    if (lanes->margins) {
        write_rows(&kernel);
        return lanes->guard;
    }
    /* With no tiles the extra blocks do everything, so the last variant needs no other. */
    bool last = trust < EW_TRUST_ROWS || emitter->stage->rank == 1;
    write_tiles(&kernel, last ? lanes->guard : ew_sym_bool(unit, true));
    return last ? ew_sym_bool(unit, true) : lanes->guard;
}
