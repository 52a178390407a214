/* A call whose host arrays pass through the device in slices, one stage after another.
 *
 * A slice is a small stage of its own, over windows instead of arrays. All slices of one shape
 * share their kernels and launches: only the windows move. */
#ifndef EW_SLICED_H
#define EW_SLICED_H

#include "runtime/transfer/transfer.h"

/* The offset of a coordinate or a literal, which has no pointer to move instead. */
typedef struct {
    const ew_sym *sym;
    int64_t first;
    ew_motion motion;
} ew_moving_offset;

/* The slices that are short along the same axes. */
typedef struct {
    uint32_t short_axes;
    ew_windows windows; /* one that travels neither way is a place in device memory */
    EW_LIST(ew_moving_offset) offsets;
    ew_batch *batch; /* its buffers are the windows, and then the fault */
    void **addresses;
} ew_slice_shape;

typedef struct {
    int rank;
    int64_t slices[EW_MOST_AXES], count; /* along each axis, and in all */
    uint32_t ragged_axes;                /* along which the last slice is short */
    EW_LIST(ew_slice_shape) shapes;
    ew_windows tables; /* host arrays that it looks up in, which stay on the device meanwhile */
    size_t table_bytes, slice_bytes;
} ew_sliced_stage;

struct ew_sliced {
    EW_LIST(ew_sliced_stage) stages;
    ew_spots temporaries; /* in host memory */
    size_t temporary_bytes;
    ew_windows arrays; /* all that each host array spans */
    bool *pinned;      /* by buffer */
    void **resident;   /* by buffer: the device's address of a device array or a table */
};

#endif
