/* For stencils and misaligned views: each warp takes a strip of 32 batches along a row, and the
 * same strip of the next few rows. A stencil then loads each of those rows once. */
#include "codegen/cuda/vector.h"

typedef struct {
    ew_vector_kernel *kernel;
    ew_emitter *emitter;
    int along, down; /* the axes of columns and of rows; `down` is -1 if there is one row */
    int start;       /* the first batch's column */
    const ew_sym *batches, *strips, *bands, *warps; /* in a row; in a row; in a plane; in all */
    const char *index[2 * EW_MAX_RANK];
} striping;

static void measure(striping *work) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    const ew_lanes *lanes = &work->kernel->lanes;
    const ew_sym *const *extent = emitter->stage->extent;
    work->start = ew_first_inside(lanes);
    const ew_sym *room =
        ew_sub(unit, extent[work->along], ew_sym_int(unit, work->start + lanes->after));
    work->batches =
        ew_div(unit, ew_max(unit, room, ew_sym_int(unit, 0)), ew_sym_int(unit, lanes->width));
    work->warps = work->strips = ew_ceil_div(unit, work->batches, ew_sym_int(unit, EW_WARP));
    if (work->down < 0)
        return;
    work->bands = ew_ceil_div(unit, extent[work->down], ew_sym_int(unit, lanes->depth));
    work->warps =
        ew_mul(unit, work->strips, ew_mul(unit, work->bands, ew_product(unit, extent, work->down)));
}

/* The columns that no batch covers, at both ends of each row. */
static void write_ends(striping *work, const ew_sym *blocks) {
    ew_emitter *emitter = work->emitter;
    ew_unit *unit = emitter->unit;
    const char *type = emitter->index_type, *end = "task", *index[2 * EW_MAX_RANK] = {0};
    const ew_sym *covered =
        ew_mul(unit, work->batches, ew_sym_int(unit, work->kernel->lanes.width));
    const ew_sym *in_row = ew_sub(unit, emitter->stage->extent[work->along], covered);
    const ew_sym *rows = ew_product(unit, emitter->stage->extent, work->along);
    emitter->kernel.grid[0] = blocks;
    if (in_row == ew_sym_int(unit, 0))
        return;
    const char *thread =
        ew_open_extra_blocks(emitter, blocks, ew_mul(unit, rows, in_row), "blocks");
    const char *ends = ew_size(emitter, in_row, "ends");
    const char *inside = ew_format(unit, "task < %s", ends);
    ew_line(&emitter->body, "const %s task = %s;", type, thread);
    if (work->down >= 0) {
        ew_line(&emitter->body, "const %s row = %s;", type,
                ew_divide_index(emitter, "task", in_row, "ends").quotient);
        ew_write_indexes(emitter, "row", 0, work->along, "k", index);
        end = ew_format(unit, "task - row * %s", ends);
        inside = ew_format(unit, "row < %s", ew_size(emitter, rows, "rows"));
    }
    const char *skipped = ew_format(unit, "%s * %d", ew_size(emitter, work->batches, "batches"),
                                    work->kernel->lanes.width);
    if (work->start)
        skipped = ew_format(unit, "(%s < %d ? 0 : %s)", end, work->start, skipped);
    ew_line(&emitter->body, "const %s column = %s + %s;", type, end, skipped);
    ew_close_extra_blocks(work->kernel, inside, (ew_spot){"column", index});
}

static const char *column_of(const striping *work, const char *batch) {
    ew_unit *unit = work->emitter->unit;
    const char *column = ew_format(unit, "%s * %d", batch, work->kernel->lanes.width);
    return work->start ? ew_format(unit, "%d + %s", work->start, column) : column;
}

/* Declares the thread's place, and returns the column that it loads from. */
static const char *write_place(striping *work) {
    ew_emitter *emitter = work->emitter;
    ew_writer *body = &emitter->body;
    ew_lanes *lanes = &work->kernel->lanes;
    const char *type = emitter->index_type, *strip = "task";
    const char *batches = ew_size(emitter, work->batches, "batches");
    ew_line(body, "const %s task = %s * %d + threadIdx.x / 32;", type,
            ew_as_index(emitter, "blockIdx.x"), ew_block_threads(emitter) / EW_WARP);
    ew_line(body, "if (task >= %s)\n    return;", ew_size(emitter, work->warps, "warps"));
    if (work->down >= 0) {
        ew_division in_band = ew_divide_index(emitter, "task", work->strips, "strips");
        const char *band = in_band.quotient;
        strip = in_band.remainder;
        if (work->down) {
            ew_division in_plane = ew_divide_index(emitter, band, work->bands, "bands");
            ew_write_indexes(emitter, in_plane.quotient, 0, work->down, "i", work->index);
            band = in_plane.remainder;
        }
        ew_line(body, "const %s row = %s * %d;", type, band, lanes->depth);
    }
    ew_line(body, "const %s first = %s * 32, i = first + threadIdx.x %% 32;", type, strip);
    ew_line(body, "const %s column = %s;", type, column_of(work, "i"));
    if (!lanes->staged) {
        ew_line(body, "if (i >= %s)\n    return;", batches);
        return "column";
    }
    const char *source = ew_fresh_name(emitter, "source");
    lanes->neighbours = ew_fresh_name(emitter, "threads");
    ew_put_comment(body, "Threads past the row's last batch repeat it, and only help to store.");
    ew_line(body, "const int %s = %s - first < 32 ? (int)(%s - first) : 32;", lanes->neighbours,
            batches, batches);
    uint32_t axes = 0;
    EW_EACH (load, work->kernel->loads)
        axes |= (*load)->axes;
    if (axes >> work->along & 1)
        ew_line(body, "const %s %s = %s;", type, source,
                column_of(work, ew_clamp_index(emitter, "i", batches, 1)));
    return source;
}

/* Rows past the last one repeat it. */
static void write_loads(striping *work, ew_windows windows, int height, const char *column) {
    ew_emitter *emitter = work->emitter;
    ew_lanes *lanes = &work->kernel->lanes;
    ew_windows chosen = {0};
    EW_EACH (window, windows)
        if ((*window)->height == height)
            EW_PUSH(emitter->unit, chosen, *window);
    if (!chosen.count)
        return;
    if (work->down >= 0)
        work->index[work->down] = lanes->depth == 1
                                      ? "row"
                                      : ew_clamp_index(emitter, "row + batch",
                                                       ew_extent(emitter, work->down), 2 - height);
    ew_open_unrolled(emitter, "batch", lanes->depth + height - 1);
    ew_load_windows(lanes, chosen, (ew_spot){column, work->index});
    ew_close_unrolled(emitter, lanes->depth + height - 1);
}

static void write_stores(striping *work) {
    ew_emitter *emitter = work->emitter;
    ew_lanes *lanes = &work->kernel->lanes;
    ew_provide_lanes(lanes);
    ew_provide_tables(emitter, work->kernel->tables);
    ew_open_unrolled(emitter, "batch", lanes->depth);
    if (work->down >= 0)
        work->index[work->down] = lanes->depth > 1 ? "row + batch" : "row";
    if (lanes->depth > 1)
        ew_line(&emitter->body, "if (row + batch >= %s)\n    return;",
                ew_extent(emitter, work->down));
    ew_store_lanes(lanes, work->kernel->function, (ew_spot){"column", work->index});
    ew_close_unrolled(emitter, lanes->depth);
}

void ew_write_strips(ew_vector_kernel *kernel) {
    ew_lanes *lanes = &kernel->lanes;
    ew_emitter *emitter = lanes->emitter;
    ew_unit *unit = emitter->unit;
    striping work = {kernel, emitter, .along = lanes->first, .down = lanes->first - 1};
    measure(&work);
    write_ends(&work, ew_ceil_div(unit, work.warps,
                                  ew_sym_int(unit, ew_block_threads(emitter) / EW_WARP)));
    const char *column = write_place(&work);
    ew_windows windows = ew_declare_windows(lanes, kernel->loads);
    for (int height = EW_MAX_HEIGHT; height; height--)
        write_loads(&work, windows, height, column);
    ew_issue_loads(emitter);
    write_stores(&work);
    emitter->kernel.schedule = "Strips";
    emitter->kernel.reason = ew_format(
        unit,
        "a thread takes %d neighbouring elements%s, and shifts what is misaligned into place. The "
        "last blocks take the ends of the rows, an element a thread.",
        lanes->width, lanes->depth > 1 ? ew_format(unit, " in each of %d rows", lanes->depth) : "");
}
