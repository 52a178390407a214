/* What the two tuned elementwise schedules share. Each thread takes a few batches of neighbouring
 * elements. What makes no whole batch is left to extra blocks, a thread for each element, so that
 * neither kind of thread has a loop or waits for the other. */
#ifndef EW_VECTOR_H
#define EW_VECTOR_H

#include "codegen/cuda/lanes.h"

typedef struct {
    ew_lanes lanes;
    ew_tables tables;
    ew_scalars loads;
    const ew_function *function;
} ew_vector_kernel;

/* Opens the branch of the blocks past `blocks`, of which there are enough for `elements`. Returns
 * the number of a thread among them. */
const char *ew_open_extra_blocks(ew_emitter *emitter, const ew_sym *blocks, const ew_sym *elements,
                                 const char *wish);
/* Closes it, once the element at `at` is done if `condition` holds. */
void ew_close_extra_blocks(ew_vector_kernel *kernel, const char *condition, ew_spot at);

/* Batches run through the flattened stage. Unless `usable` holds, extra blocks do all of it. */
void ew_write_tiles(ew_vector_kernel *kernel, const ew_sym *usable);
/* Batches stay within rows, and a thread's lie one under another. */
void ew_write_strips(ew_vector_kernel *kernel);

#endif
