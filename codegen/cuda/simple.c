/* The textbook schedule: a thread for each element, on a 2-D grid if they form a matrix. */
#include "codegen/cuda/schedules.h"

enum { MAX_GRID_Y = 65535 };

static void write_matrix(ew_emitter *emitter, int threads) {
    ew_unit *unit = emitter->unit;
    ew_kernel *kernel = &emitter->kernel;
    const char *type = emitter->index_type;
    const char *rows = ew_size(emitter, emitter->stage->extent[0], "rows");
    const char *columns = ew_size(emitter, emitter->stage->extent[1], "columns");
    int width = threads % EW_WARP ? threads : EW_WARP;
    kernel->block[0] = ew_constant_size(emitter, width);
    kernel->block[1] = ew_constant_size(emitter, threads / width);
    kernel->grid[0] = ew_ceil_div(unit, emitter->stage->extent[1], kernel->block[0]);
    kernel->grid[1] = ew_ceil_div(unit, emitter->stage->extent[0], kernel->block[1]);
    kernel->reason = "a thread for each element, on a 2-D grid.";

    ew_line(&emitter->body, "const %s column = %s * blockDim.x + threadIdx.x;", type,
            ew_as_index(emitter, "blockIdx.x"));
    ew_line(&emitter->body, "%s row = blockIdx.y * blockDim.y + threadIdx.y;", type);
    if (ew_within(unit, kernel->grid[1], 0, MAX_GRID_Y)) {
        ew_open(&emitter->body, "if (row < %s && column < %s)", rows, columns);
    } else {
        kernel->grid[1] = ew_min(unit, kernel->grid[1], ew_constant_size(emitter, MAX_GRID_Y));
        ew_put_comment(&emitter->body, "A grid is at most 65,535 blocks high.");
        ew_open(&emitter->body, "for (; row < %s && column < %s; row += gridDim.y * blockDim.y)",
                rows, columns);
    }
    ew_write_element(emitter, (const char *[]){"row", "column"}, NULL);
    ew_close(&emitter->body);
}

static void write_flat(ew_emitter *emitter, int threads) {
    const ew_sym *count = ew_kept_count(emitter->unit, emitter->stage);
    const char *index[2 * EW_MAX_RANK] = {0};
    emitter->kernel.block[0] = ew_constant_size(emitter, threads);
    emitter->kernel.grid[0] = ew_ceil_div(emitter->unit, count, emitter->kernel.block[0]);
    emitter->kernel.reason = "a thread for each element.";
    ew_line(&emitter->body, "const %s i = %s * blockDim.x + threadIdx.x;", emitter->index_type,
            ew_as_index(emitter, "blockIdx.x"));
    ew_open(&emitter->body, "if (i < %s)", ew_size(emitter, count, "n"));
    ew_write_indexes(emitter, "i", 0, emitter->stage->rank, "i", index);
    ew_write_element(emitter, index, NULL);
    ew_close(&emitter->body);
}

const ew_sym *ew_schedule_simple(ew_emitter *emitter) {
    int threads = ew_block_threads(emitter);
    emitter->kernel.schedule = "Simple";
    emitter->max_threads = threads > EW_DEFAULT_BLOCK ? threads : 0;
    if (emitter->stage->rank == 2 && emitter->listing->schedule == EW_SIMPLE)
        write_matrix(emitter, threads);
    else
        write_flat(emitter, threads);
    return ew_sym_bool(emitter->unit, true);
}
