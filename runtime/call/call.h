/* A prepared call: what all calls with one signature share, down to the kernels' arguments. It
 * belongs to one thread at a time, so a call fills in what differs where it stands. */
#ifndef EW_CALL_H
#define EW_CALL_H

#include "runtime/call/numbers.h"
#include "runtime/call/signature.h"
#include "runtime/device/modules.h"

typedef EW_LIST(const ew_buffer *) ew_buffers;

/* A kernel argument that points `offset` bytes past element 0 of a buffer. */
typedef struct {
    void **argument;
    int buffer;
    int64_t offset;
} ew_pointer_argument;

/* The kernels of one source, ready to launch in order. */
typedef struct {
    const char *source;
    ew_kernels kernels;
    ew_launch *launches;
    EW_LIST(ew_pointer_argument) pointers;
    ew_loaded *loaded; /* NULL until it is first needed */
    bool captured;     /* a CUDA graph may refer to it, so it is never unloaded */
} ew_batch;

typedef struct ew_call {
    ew_unit unit; /* owns all the rest */
    struct ew_call *next;
    ew_signature signature;
    ew_numbers numbers;

    ew_value *described; /* the results, if the signature has no context; else what follows */

    const ew_options *options;
    ew_plan *plan;
    /* Each argument's buffer or NULL, then the temporaries, and last the fault or NULL. */
    ew_buffers buffers;
    void **addresses; /* of each of those in the present call */
    EW_LIST(ew_batch *) batches;
    struct ew_whole *whole;   /* if the signature has no slices */
    struct ew_sliced *sliced; /* if it has */
} ew_call;

void ew_call_destroy(ew_call *call);

/* Lists the plan's buffers in the call, once the plan has all its temporaries. */
void ew_list_buffers(ew_call *call);
/* Adds a batch to the call. Its pointers are numbered by their place in `buffers`. */
ew_batch *ew_add_batch(ew_call *call, ew_stage *const *stages, int count, ew_buffers buffers,
                       ew_schedule schedule);
/* Gives each of the call's batches its module. The scope need not have been entered. */
ew_status ew_load_call(const ew_scope *scope, ew_call *call);
ew_status ew_launch_batch(const ew_scope *scope, ew_batch *batch, void *const *addresses);
/* Reports that a kernel has set the fault. */
ew_status ew_report_fault(const ew_call *call);

#endif
