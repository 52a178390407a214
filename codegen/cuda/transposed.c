/* When a load runs across the direction of the stores, a block reads a square tile along the load's
 * own rows into shared memory, and then computes along the stores' rows. */
#include "codegen/cuda/schedules.h"

enum { MIN_SIDE = 16, NEAR = 8, MAX_SHARED_BYTES = 40 * 1024, MAX_LOADS = 24, BANK_BYTES = 4 };

typedef struct {
    ew_emitter *emitter;
    int across, along; /* the axes on which the turned loads and the stores are dense */
    int side, depth;   /* of the tile; elements a thread */
    ew_scalars turned, direct;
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
    bool large = shared <= 8 && held <= 12 && emitter->stage->scalars.count <= 64 &&
                 !ew_within(emitter->unit, extent[tile->across], 0, 96) &&
                 !ew_within(emitter->unit, extent[tile->along], 0, 96);
    tile->side = large ? 64 : 32;
    tile->depth = tile->side * tile->side / EW_DEFAULT_BLOCK;
    return true;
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

/* Opens a loop over the thread's elements of the tile, in which neighbouring threads have
 * neighbouring indexes along `fast`. Indexes past the edge repeat the last one. */
static void open_sweep(const tiling *tile, int fast, const char **index) {
    ew_emitter *emitter = tile->emitter;
    int slow = fast == tile->along ? tile->across : tile->along;
    ew_open_unrolled(emitter, "batch", tile->depth);
    ew_line(&emitter->body,
            "const int row = batch * %d + threadIdx.x / %d, column = threadIdx.x %% %d;",
            EW_DEFAULT_BLOCK / tile->side, tile->side, tile->side);
    for (int axis = 0; axis <= tile->along; axis++)
        index[axis] = axis != fast && axis != slow
                          ? tile->index[axis]
                          : ew_clamp_index(emitter,
                                           ew_format(emitter->unit, "%s + %s", tile->index[axis],
                                                     axis == fast ? "column" : "row"),
                                           ew_extent(emitter, axis), 1);
}

static void write_loads(const tiling *tile, ew_scalars loads, bool turned) {
    ew_emitter *emitter = tile->emitter;
    ew_unit *unit = emitter->unit;
    const char *index[2 * EW_MAX_RANK];
    const char **targets = EW_NEW(unit, const char *, loads.count);
    for (int i = 0; i < loads.count; i++) {
        const ew_scalar *load = loads.items[i];
        const char *type = ew_type(emitter, load->dtype);
        const char *name = ew_fresh_name(
            emitter, ew_format(unit, "%s_%s", ew_scalar_stem(load), turned ? "tile" : "values"));
        /* The padding puts a column's elements in different banks. */
        int size = (int)ew_dtype_size(load->dtype);
        int pitch = tile->side + (size < BANK_BYTES ? BANK_BYTES / size : 1);
        if (turned)
            ew_line(&emitter->body, "__shared__ %s %s[%d][%d];", type, name, tile->side, pitch);
        else
            ew_line(&emitter->body, "%s %s[%d];", type, name, tile->depth);
        emitter->kernel.shared_bytes += turned ? tile->side * pitch * size : 0;
        targets[i] = ew_format(unit, "%s%s", name, turned ? "[row][column]" : "[batch]");
        emitter->provided[load->id] =
            turned ? ew_format(unit, "%s[column][row]", name) : targets[i];
    }
    open_sweep(tile, turned ? tile->across : tile->along, index);
    for (int i = 0; i < loads.count; i++) {
        ew_note_origin(emitter, loads.items[i]);
        ew_line(&emitter->body, "%s = %s;", targets[i],
                ew_element(emitter, loads.items[i]->access, index));
    }
    ew_close_unrolled(emitter, tile->depth);
}

static void write_stores(const tiling *tile, const ew_function *function) {
    ew_emitter *emitter = tile->emitter;
    const ew_stage *stage = emitter->stage;
    const char *index[2 * EW_MAX_RANK];
    const char **targets = EW_NEW(emitter->unit, const char *, stage->stores.count);
    open_sweep(tile, tile->along, index);
    index[tile->across] = ew_format(emitter->unit, "%s + row", tile->index[tile->across]);
    index[tile->along] = ew_format(emitter->unit, "%s + column", tile->index[tile->along]);
    for (int i = 0; i < stage->stores.count; i++)
        targets[i] = ew_element(emitter, stage->stores.items[i].access, index);
    ew_open(&emitter->body, "if (%s < %s && %s < %s)", index[tile->across],
            ew_extent(emitter, tile->across), index[tile->along], ew_extent(emitter, tile->along));
    ew_write_call(emitter, function, targets);
    ew_close(&emitter->body);
    ew_close_unrolled(emitter, tile->depth);
}

const ew_sym *ew_schedule_transposed(ew_emitter *emitter) {
    ew_scalars stored = ew_stored_values(emitter), leaves = ew_leaves(emitter, stored);
    tiling tile = {emitter, .across = -1, .along = emitter->stage->rank - 1};
    if (tile.along < 1 || !is_long(emitter, tile.along) || leaves.count > MAX_LOADS ||
        ew_block_threads(emitter) != EW_DEFAULT_BLOCK || !plan_tiling(&tile, leaves))
        return NULL;
    const ew_function *function = ew_define_function(emitter, "element", stored);
    write_corner(&tile);
    if (tile.direct.count)
        write_loads(&tile, tile.direct, false);
    write_loads(&tile, tile.turned, true);
    ew_line(&emitter->body, "__syncthreads();");
    write_stores(&tile, function);
    emitter->max_threads = EW_DEFAULT_BLOCK;
    emitter->kernel.block[0] = ew_constant_size(emitter, EW_DEFAULT_BLOCK);
    emitter->kernel.schedule = "Transposed";
    emitter->kernel.reason = ew_format(
        emitter->unit,
        "an input runs across the result, so a block turns a %d x %d tile in shared memory.",
        tile.side, tile.side);
    return ew_sym_bool(emitter->unit, true);
}
