/* A call's signature: all that its plan depends on but the passed numbers, as words to compare. */
#ifndef EW_SIGNATURE_H
#define EW_SIGNATURE_H

#include "runtime/call/arguments.h"
#include "runtime/device/device.h"

/* Made once for a program, and filled in by each call. */
typedef struct {
    const ew_context *context; /* NULL to describe the results and run nothing */
    size_t slice_bytes;        /* how much of the host arrays goes to the device at a time, or 0 */
    bool on_device;            /* some array is */

    uint64_t *words;
    int count, overlaps_at;
    struct ew_bounds *bounds;
} ew_signature;

/* The caller frees it with free(). NULL if there is no memory. */
ew_signature *ew_signature_create(const ew_arguments *arguments);
/* For ew_infer, to which strides, addresses and results mean nothing. */
ew_status ew_sign_types(ew_signature *signature, const ew_arguments *arguments);
/* For ew_run. Refuses results that overlap; the other checks can wait for a miss. */
ew_status ew_sign_layouts(ew_signature *signature, const ew_arguments *arguments);

/* As ew_plan_request wants them. With `copied`, host arrays are apart from all others. */
const ew_overlap *ew_signature_overlaps(ew_unit *unit, const ew_signature *signature,
                                        const ew_arguments *arguments, bool copied);

#endif
