/* When a load runs across the direction of the stores, a block reads a square tile along the load's
 * own rows into shared memory, and then computes along the stores' rows. */
#include "codegen/cuda/lanes.h"

enum { MIN_SIDE = 16, NEAR = 8, MAX_SHARED_BYTES = 40 * 1024, MAX_LOADS = 24, BANK_BYTES = 4 };

typedef struct {
    ew_emitter *emitter;
    int across, along; /* the axes on which the turned loads and the stores are dense */
    int side;
    ew_scalars turned, direct;
    ew_lanes reading, writing;          /* along those two axes */
    const char *index[2 * EW_MAX_RANK]; /* of the tile's corner */
} tiling;

static bool is_long(ew_emitter *emitter, int axis) {
    return !ew_within(emitter->unit, emitter->stage->extent[axis], 0, MIN_SIDE - 1);
}

/* The axis along which this load is dense, if that is not the stores' one; else -1. */
static int dense_axis(ew_emitter *emitter, const ew_scalar *load) {
    int along = emitter->stage->rank - 1, best = -1;
    int64_t least = NEAR + 1;
    if (load->kind != EW_SCALAR_LOAD || !(load->axes >> along & 1))
        return -1;
    for (int axis = along; axis >= 0; axis--) {
        int64_t distance = ew_stride_distance(emitter->unit, load->access->stride[axis]);
        if (distance < least && is_long(emitter, axis)) {
            least = distance;
            best = axis;
        }
    }
    return best == along ? -1 : best;
}

static bool plan_tiling(tiling *tile, ew_scalars leaves) {
    ew_emitter *emitter = tile->emitter;
    size_t shared = 0, held = 0;
    EW_EACH (leaf, leaves) {
        int axis = dense_axis(emitter, *leaf);
        size_t size = ew_dtype_size((*leaf)->dtype);
        tile->across = tile->across < 0 ? axis : tile->across;
        if (axis >= 0 && axis == tile->across && (shared + size) * 32 * 36 <= MAX_SHARED_BYTES) {
            EW_PUSH(emitter->unit, tile->turned, *leaf);
            shared += size;
        } else {
            EW_PUSH(emitter->unit, tile->direct, *leaf);
            held += size;
        }
    }
    const ew_sym *const *extent = emitter->stage->extent;
    if (!tile->turned.count)
        return false;
    /* A small tile has enough bytes in flight if an element has many. */
    bool large = shared + held <= 8 && emitter->stage->scalars.count <= 64 &&
                 !ew_within(emitter->unit, extent[tile->across], 0, 96) &&
                 !ew_within(emitter->unit, extent[tile->along], 0, 96);
    tile->side = large ? 64 : 32;
    return true;
}

/* The widest lanes, up to `width`, with which a sweep along the axis moves only whole vectors. */
static ew_lanes choose_sweep(const tiling *tile, int axis, int width, ew_trust trust) {
    ew_lanes lanes = ew_new_lanes(tile->emitter, axis, axis + 1, width, trust);
    lanes.depth = tile->side * tile->side / EW_DEFAULT_BLOCK / width;
    ew_window_loads(&lanes, axis == tile->along ? tile->direct : tile->turned);
    if (axis == tile->along)
        ew_window_stores(&lanes);
    return width == 1 || (!lanes.scattered && ew_whole_rows(&lanes))
               ? lanes
               : choose_sweep(tile, axis, width / 2, trust);
}

/* One narrow element at a time would take more instructions than there is time for. */
static void choose_sweeps(tiling *tile, ew_trust trust) {
    size_t widest = 1;
    EW_EACH (load, tile->turned)
        widest = ew_dtype_size((*load)->dtype) > widest ? ew_dtype_size((*load)->dtype) : widest;
    int width = widest > 2 ? 1 : tile->side == 64 ? 8 / (int)widest : 2;
    int natural = ew_natural_width(tile->emitter, tile->along);
    tile->reading = choose_sweep(tile, tile->across, width, trust);
    tile->writing = choose_sweep(tile, tile->along, width < natural ? width : natural, trust);
}

static void write_corner(tiling *tile) {
    ew_emitter *emitter = tile->emitter;
    ew_unit *unit = emitter->unit;
    const char *rest = ew_format(unit, "(%s)blockIdx.x", emitter->index_type);
    for (int axis = tile->along; axis >= 0; axis--) {
        int side = axis == tile->along || axis == tile->across ? tile->side : 1;
        const ew_sym *tiles =
            ew_ceil_div(unit, emitter->stage->extent[axis], ew_constant_size(emitter, side));
        const char *count = ew_size(emitter, tiles, ew_format(unit, "tiles%d", axis));
        tile->index[axis] = ew_fresh_name(emitter, ew_format(unit, "i%d", axis));
        ew_line(&emitter->body, "const %s %s = %s%s%s%s;", emitter->index_type, tile->index[axis],
                rest, axis ? " % " : "", axis ? count : "",
                side > 1 ? ew_format(unit, " * %d", side) : "");
        rest = ew_format(unit, "%s / %s", rest, count);
        emitter->kernel.grid[0] = ew_mul(unit, emitter->kernel.grid[0], tiles);
    }
}

/* Opens a loop over the thread's batches of the tile, and fills in where the current one is. If
 * `clamped`, batches past the edge repeat the last one. */
static ew_spot open_sweep(const tiling *tile, const ew_lanes *lanes, bool clamped,
                          const char **index) {
    ew_emitter *emitter = tile->emitter;
    int threads = tile->side / lanes->width;
    ew_open_unrolled(emitter, "batch", lanes->depth);
    ew_line(&emitter->body,
            "const int row = batch * %d + threadIdx.x / %d, column = threadIdx.x %% %d%s;",
            EW_DEFAULT_BLOCK / threads, threads, threads,
            lanes->width > 1 ? ew_format(emitter->unit, " * %d", lanes->width) : "");
    for (int axis = 0; axis <= tile->along; axis++) {
        bool fast = axis == lanes->first;
        index[axis] = tile->index[axis];
        if (axis != tile->across && axis != tile->along)
            continue;
        index[axis] = ew_format(emitter->unit, "%s + %s", index[axis], fast ? "column" : "row");
        if (clamped)
            index[axis] = ew_clamp_index(emitter, index[axis], ew_extent(emitter, axis),
                                         fast ? lanes->width : 1);
    }
    return (ew_spot){index[lanes->first], index};
}

static void write_loads(const tiling *tile, ew_lanes *lanes, ew_scalars loads) {
    const char *index[2 * EW_MAX_RANK];
    ew_windows windows = ew_declare_windows(lanes, loads);
    ew_load_windows(lanes, windows, open_sweep(tile, lanes, true, index));
    ew_close_unrolled(tile->emitter, lanes->depth);
    ew_provide_lanes(lanes);
}

static const char *lane_column(const ew_lanes *lanes) {
    return lanes->width > 1 ? "column + lane" : "column";
}

/* Puts the turned loads into shared memory by rows, and provides them by columns. */
static void write_turn(const tiling *tile) {
    ew_emitter *emitter = tile->emitter;
    ew_unit *unit = emitter->unit;
    const char *index[2 * EW_MAX_RANK], **names = EW_NEW(unit, const char *, tile->turned.count);
    for (int i = 0; i < tile->turned.count; i++) {
        const ew_scalar *load = tile->turned.items[i];
        /* The padding puts a column's elements in different banks. */
        int size = (int)ew_dtype_size(load->dtype);
        int pitch = tile->side + (size < BANK_BYTES ? BANK_BYTES / size : 1);
        names[i] = ew_fresh_name(emitter, ew_format(unit, "%s_tile", ew_scalar_stem(load)));
        ew_line(&emitter->body, "__shared__ %s%s %s[%d][%d];",
                size < BANK_BYTES ? "__align__(4) " : "", ew_type(emitter, load->dtype), names[i],
                tile->side, pitch);
        emitter->kernel.shared_bytes += tile->side * pitch * size;
    }
    open_sweep(tile, &tile->reading, false, index);
    ew_open_unrolled(emitter, "lane", tile->reading.width);
    for (int i = 0; i < tile->turned.count; i++) {
        const char **value = &emitter->provided[tile->turned.items[i]->id];
        ew_line(&emitter->body, "%s[row][%s] = %s;", names[i], lane_column(&tile->reading), *value);
        *value = ew_format(unit, "%s[%s][row]", names[i], lane_column(&tile->writing));
    }
    ew_close_unrolled(emitter, tile->reading.width);
    ew_close_unrolled(emitter, tile->reading.depth);
    ew_line(&emitter->body, "__syncthreads();");
}

static void write_stores(tiling *tile, const ew_function *function) {
    ew_emitter *emitter = tile->emitter;
    const char *index[2 * EW_MAX_RANK];
    ew_spot at = open_sweep(tile, &tile->writing, false, index);
    ew_open(&emitter->body, "if (%s < %s && %s < %s)", index[tile->across],
            ew_extent(emitter, tile->across), index[tile->along], ew_extent(emitter, tile->along));
    ew_store_lanes(&tile->writing, function, at);
    ew_close(&emitter->body);
    ew_close_unrolled(emitter, tile->writing.depth);
}

const ew_sym *ew_schedule_transposed(ew_emitter *emitter, ew_trust trust) {
    ew_scalars stored = ew_stored_values(emitter), leaves = ew_leaves(emitter, stored);
    tiling tile = {emitter, .across = -1, .along = emitter->stage->rank - 1};
    if (tile.along < 1 || !is_long(emitter, tile.along) || leaves.count > MAX_LOADS ||
        ew_block_threads(emitter) != EW_DEFAULT_BLOCK || !plan_tiling(&tile, leaves))
        return NULL;
    const ew_function *function = ew_define_function(emitter, "element", stored);
    choose_sweeps(&tile, trust);
    write_corner(&tile);
    if (tile.direct.count)
        write_loads(&tile, &tile.writing, tile.direct);
    write_loads(&tile, &tile.reading, tile.turned);
    write_turn(&tile);
    write_stores(&tile, function);
    emitter->max_threads = EW_DEFAULT_BLOCK;
    emitter->kernel.block[0] = ew_constant_size(emitter, EW_DEFAULT_BLOCK);
    emitter->kernel.schedule = "Transposed";
    emitter->kernel.reason = ew_format(
        emitter->unit,
        "an input runs across the result, so a block turns a %d x %d tile in shared memory.",
        tile.side, tile.side);
    return ew_and(emitter->unit, tile.reading.guard, tile.writing.guard);
}
