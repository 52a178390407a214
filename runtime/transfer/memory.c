/* The block of memory that a call holds while it runs. */
#include "runtime/transfer/transfer.h"

#include <stdio.h>

ew_status ew_allocate_within(const ew_scope *scope, size_t bytes, ew_memory_bound *bound,
                             void **memory) {
    const ew_backend *backend = scope->context->backend;
    bool capturing = false;
    ew_status status = scope->stream ? backend->is_capturing(scope, &capturing) : EW_OK;
    if (status)
        return status;
    if (capturing)
        return ew_set_error(EW_ERROR_VALUE, "a call with host arrays waits for its results, so it "
                                            "cannot be captured into a graph");
    status = ew_step_allocate(scope, bytes, memory);
    size_t available;
    if (status == EW_ERROR_MEMORY && !backend->available(scope, &available))
        *bound = (ew_memory_bound){(available < bytes ? available : bytes) / 2, true};
    return status;
}

ew_status ew_release_after(const ew_scope *scope, void *memory, ew_status status) {
    if (!status)
        return ew_step_release(scope, memory);
    char message[4096];
    snprintf(message, sizeof message, "%s", ew_error());
    ew_step_release(scope, memory);
    return ew_set_error(status, "%s", message);
}

void ew_lay_out_temporaries(ew_call *call, ew_spots *spots, size_t *bytes) {
    ew_unit *unit = &call->unit;
    for (int i = 0; i < call->buffers.count; i++) {
        const ew_buffer *buffer = call->buffers.items[i];
        if (!buffer || buffer->kind != EW_BUFFER_TEMPORARY)
            continue;
        size_t count = (size_t)ew_value_of(unit, buffer->count),
               size = ew_dtype_size(buffer->dtype);
        if (count > (INT64_MAX - *bytes) / size)
            ew_escape(unit, ew_set_error(EW_ERROR_MEMORY, "a temporary array is too large"));
        EW_PUSH(unit, *spots, {i, *bytes});
        *bytes += ew_round_up(count * size, EW_ALIGNMENT);
    }
}
