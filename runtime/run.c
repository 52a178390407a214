/* ew_infer and ew_run: find the prepared call for the arguments, and take the way that suits where
 * their arrays are. */
#include "runtime/device/queue.h"
#include "runtime/lanes.h"
#include "runtime/transfer/transfer.h"

#include <stdlib.h>

ew_status ew_infer(ew_program *program, const ew_value *inputs, int input_count, ew_value *results,
                   int result_count) {
    ew_arguments arguments = {program, inputs, results, input_count, result_count};
    ew_lane *lane;
    ew_status status = ew_take_lane(&arguments, &lane);
    if (status)
        return status;
    ew_call *call;
    if (!(status = ew_sign_types(lane->signature, &arguments)) &&
        !(status = ew_find_call(lane, &arguments, &call)))
        for (int i = 0; i < result_count; i++) {
            int written = ew_written_argument(&arguments, i);
            results[i] = written < input_count ? inputs[written] : call->described[i];
        }
    ew_leave_lane(lane);
    return status;
}

static ew_status run_on_cpu(const ew_scope *scope, ew_call *call) {
    size_t bytes = call->whole->bytes;
    char *memory = bytes ? aligned_alloc(EW_ALIGNMENT, bytes) : NULL;
    if (bytes && !memory)
        return ew_set_error(EW_ERROR_MEMORY, "out of memory for %s of temporaries",
                            ew_bytes_text(bytes).text);
    int fault = 0;
    ew_status status = ew_launch_whole(scope, call, memory, &fault);
    free(memory);
    return !status && fault ? ew_report_fault(call) : status;
}

static ew_status keep_if_captured(const ew_scope *scope, ew_batch *batch) {
    if (!scope->stream || batch->captured)
        return EW_OK;
    ew_status status = scope->context->backend->is_capturing(scope, &batch->captured);
    if (batch->captured)
        ew_keep_module(batch->loaded);
    return status;
}

static ew_status queue_on_device(const ew_scope *scope, ew_call *call) {
    void *fault = NULL, *memory = NULL;
    ew_status status = keep_if_captured(scope, call->whole->batch);
    if (!status && call->plan->fault)
        status = ew_stream_fault(scope, &fault);
    if (!status && call->whole->bytes)
        status = ew_step_allocate(scope, call->whole->bytes, &memory);
    if (!status)
        status = ew_launch_whole(scope, call, memory, fault);
    return memory ? ew_release_after(scope, memory, status) : status;
}

/* Compiles before it enters, since the context may still be in the making. */
static ew_status perform(ew_scope *scope, ew_call *call, const ew_arguments *arguments,
                         ew_memory_bound *bound) {
    const ew_backend *backend = scope->context->backend;
    ew_status status = ew_load_call(scope, call);
    if (status || (status = backend->enter(scope)))
        return status;
    for (int i = 0; i < arguments->input_count + arguments->result_count; i++)
        if (call->buffers.items[i])
            call->addresses[i] = ew_argument(arguments, i)->data;
    bool queued = false;
    if (!scope->context->backend->allocate)
        status = run_on_cpu(scope, call);
    else if (call->sliced)
        status = ew_run_sliced(scope, call, bound);
    else if ((queued = !call->whole->windows.count))
        status = queue_on_device(scope, call);
    else
        status = ew_run_whole(scope, call, bound);
    backend->leave(scope);
    if (!status && !queued)
        ew_progress(scope->options, 1);
    return status;
}

/* Host arrays go in slices if they do not fit, or if that lets copies run both ways at once. */
static ew_status run_within(ew_scope *scope, ew_lane *lane, const ew_arguments *arguments,
                            ew_memory_bound *bound) {
    ew_call *call, *sliced;
    lane->signature->slice_bytes = 0;
    ew_status status = ew_find_call(lane, arguments, &call);
    if (status)
        return status;
    bool fits = !call->whole->windows.count || call->whole->bytes <= bound->bytes;
    if (!fits || call->whole->gains_from_slices) {
        lane->signature->slice_bytes = ew_slice_bytes(call->whole, bound->bytes);
        if ((status = ew_find_call(lane, arguments, &sliced)))
            return status;
        if (!fits || !sliced->plan->temporaries.count)
            call = sliced;
    }
    return perform(scope, call, arguments, bound);
}

/* Asking how much memory is free is slow, so only a call that was refused some does. */
static ew_status run(ew_scope *scope, ew_lane *lane, const ew_arguments *arguments) {
    size_t limit = scope->options->memory_limit;
    ew_memory_bound bound = {.bytes = limit ? limit : SIZE_MAX};
    lane->signature->context = scope->context;
    ew_status status = run_within(scope, lane, arguments, &bound);
    return status && bound.lowered ? run_within(scope, lane, arguments, &bound) : status;
}

ew_status ew_run(ew_program *program, const ew_value *inputs, int input_count,
                 const ew_value *results, int result_count, const ew_queue *queue) {
    ew_arguments arguments = {program, inputs, results, input_count, result_count};
    ew_lane *lane;
    ew_status status = ew_take_lane(&arguments, &lane);
    if (status)
        return status;
    ew_scope scope = {.options = &program->options};
    if (!(status = ew_sign_layouts(lane->signature, &arguments)) &&
        !(status = ew_choose_device(queue, lane->signature->on_device, &scope)))
        status = run(&scope, lane, &arguments);
    ew_leave_lane(lane);
    return status;
}
