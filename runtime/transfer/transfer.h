/* The two ways to run a plan: with every array whole on the device, or with host arrays passing
 * through it in slices. */
#ifndef EW_TRANSFER_H
#define EW_TRANSFER_H

#include "runtime/call/call.h"
#include "runtime/transfer/window.h"

enum { EW_ALIGNMENT = 256 };

static inline size_t ew_round_up(size_t bytes, size_t multiple) {
    return (bytes + multiple - 1) / multiple * multiple;
}

/* How much device memory a call may hold for its host arrays. */
typedef struct {
    size_t bytes;
    bool lowered; /* because the device had less: the call did nothing, and can be tried again */
} ew_memory_bound;

/* Allocates for a call with host arrays, which must not be captured, or else lowers the bound. */
ew_status ew_allocate_within(const ew_scope *scope, size_t bytes, ew_memory_bound *bound,
                             void **memory);
/* Releases the memory, and returns the first failure, with its message. */
ew_status ew_release_after(const ew_scope *scope, void *memory, ew_status status);

/* Where a buffer's element 0 is in a block of memory. */
typedef struct {
    int buffer;
    size_t place;
} ew_spot;

typedef EW_LIST(ew_spot) ew_spots;

/* Places the call's temporaries from `*bytes` on, and moves that past them. */
void ew_lay_out_temporaries(ew_call *call, ew_spots *spots, size_t *bytes);

/* One block of memory has the copies of the host arrays, and then the temporaries. */
struct ew_whole {
    ew_batch *batch;
    ew_windows windows; /* none on the CPU */
    void **arrays;      /* by buffer: the host arrays of the present call */
    bool *pinned;       /* by buffer */
    ew_spots spots;
    size_t copied_bytes, bytes;
    bool gains_from_slices;
};

/* Lays out the copies, and changes each host array among `values` to describe its own. */
void ew_place_host_arrays(ew_call *call, const ew_arguments *arguments, ew_value *values);
void ew_prepare_whole(ew_call *call);
/* The call has the addresses of the arguments that are not copied. */
ew_status ew_launch_whole(const ew_scope *scope, ew_call *call, char *memory, void *fault);
/* Copies in, launches, copies back and waits. */
ew_status ew_run_whole(const ew_scope *scope, ew_call *call, ew_memory_bound *bound);

/* The size of a slice. Sums depend on it, so for them nothing but the bound goes into it. */
size_t ew_slice_bytes(const struct ew_whole *whole, size_t bound);
void ew_prepare_sliced(ew_call *call, const ew_arguments *arguments);
ew_status ew_run_sliced(const ew_scope *scope, ew_call *call, ew_memory_bound *bound);

#endif
