/* Runs a plan with every array whole on the device. */
#include "runtime/transfer/transfer.h"

#include <string.h>

/* An input that repeats its elements, as a sliding window does, goes as the memory behind it. */
static void place_array(ew_call *call, int buffer, ew_value *array, bool upload, bool download) {
    struct ew_whole *whole = call->whole;
    size_t size = ew_dtype_size(array->dtype);
    ew_grid grid = {.rank = array->rank};
    memcpy(grid.extent, array->shape, sizeof array->shape);
    memcpy(grid.stride, array->strides, sizeof array->strides);
    ew_reach reach = ew_reach_of(&grid);
    bool repeats = reach.high - reach.low + 1 < reach.count;
    int64_t origin = repeats ? -reach.low : 0;
    ew_window window = {.buffer = buffer, .upload = upload, .download = download};
    window.box =
        repeats ? ew_span_box(reach.low, reach.high, size) : ew_packed_box(&grid, &origin, size);
    window.place = whole->bytes;
    if (window.box.bytes > INT64_MAX - whole->bytes)
        ew_escape(&call->unit, ew_set_error(EW_ERROR_MEMORY, "the arrays are too large"));
    whole->bytes += ew_round_up(window.box.bytes, EW_ALIGNMENT);

    size_t place = window.place + (size_t)origin * size;
    EW_PUSH(&call->unit, whole->windows, window);
    EW_PUSH(&call->unit, whole->spots, {buffer, place});
    memcpy(array->strides, grid.stride, sizeof array->strides);
    array->data = (void *)(EW_ALIGNMENT + place); /* the plan asks only for its alignment */
}

/* Inputs, then updates, then the other results: so one copy each way can take them all. */
void ew_place_host_arrays(ew_call *call, const ew_arguments *arguments, ew_value *values) {
    int count = arguments->input_count + arguments->result_count;
    for (int written = 0; written < 2; written++)
        for (int i = 0; i < count; i++)
            if (values[i].place == EW_HOST && ew_is_buffer(arguments, i) &&
                ew_is_written(arguments, i) == written)
                place_array(call, i, &values[i], i < arguments->input_count, written);
    call->whole->copied_bytes = call->whole->bytes;
    call->whole->arrays = EW_NEW(&call->unit, void *, count);
    call->whole->pinned = EW_NEW(&call->unit, bool, count);
}

/* Slices would change the order of a sum, and a look-up needs its table whole. */
static bool is_one_plain_pass(const ew_plan *plan) {
    return plan->stages.count == 1 && !plan->stages.items[0]->phases && !plan->fault;
}

void ew_prepare_whole(ew_call *call) {
    struct ew_whole *whole = call->whole;
    ew_plan *plan = call->plan;
    ew_list_buffers(call);
    ew_lay_out_temporaries(call, &whole->spots, &whole->bytes);
    whole->batch = ew_add_batch(call, plan->stages.items, plan->stages.count, call->buffers,
                                call->options->schedule);
    whole->gains_from_slices = whole->copied_bytes > EW_SMALL_SLOT && is_one_plain_pass(plan);
}

ew_status ew_launch_whole(const ew_scope *scope, ew_call *call, char *memory, void *fault) {
    EW_EACH (spot, call->whole->spots)
        call->addresses[spot->buffer] = (void *)((uintptr_t)memory + spot->place);
    call->addresses[call->buffers.count - 1] = fault;
    return ew_launch_batch(scope, call->whole->batch, call->addresses);
}

/* Waits even after a failure, since what has been queued uses the slot. */
static ew_status wait_for_slot(const ew_scope *scope, const ew_call *call, const ew_slot *slot,
                               ew_status status) {
    ew_status waited = scope->context->backend->wait(scope);
    if (status || waited)
        return waited ? waited : status;
    return *slot->fault ? ew_report_fault(call) : EW_OK;
}

/* All of it fits in one slot: a copy, the launches, a copy and a wait, on the caller's thread. */
static ew_status run_small(const ew_scope *scope, ew_call *call, ew_shipment *shipment) {
    ew_slot *slot;
    ew_status status = ew_take_slot(scope, call->whole->copied_bytes, &slot);
    if (status)
        return status;
    shipment->staging = slot->staging;
    if (!(status = ew_queue_uploads(scope, shipment)) &&
        !(status = ew_launch_whole(scope, call, shipment->device, slot->fault)))
        status = ew_queue_downloads(scope, shipment);
    if (!(status = wait_for_slot(scope, call, slot, status)))
        ew_unpack_downloads(shipment);
    ew_return_slot(slot);
    return status;
}

static ew_status run_large(const ew_scope *scope, ew_call *call, const ew_shipment *shipment) {
    size_t up = 0, down = 0;
    EW_EACH (window, shipment->windows) {
        up += window->upload ? window->box.bytes : 0;
        down += window->download ? window->box.bytes : 0;
    }
    double midway = (double)up / (double)(up + down);
    ew_slot *slot;
    ew_status status = ew_ship_in_chunks(scope, shipment, EW_TO_DEVICE, 0, midway);
    if (status || (status = ew_take_slot(scope, 0, &slot)))
        return status;
    status = ew_launch_whole(scope, call, shipment->device, slot->fault);
    status = wait_for_slot(scope, call, slot, status);
    ew_return_slot(slot);
    return status ? status : ew_ship_in_chunks(scope, shipment, EW_TO_HOST, midway, 1);
}

ew_status ew_run_whole(const ew_scope *scope, ew_call *call, ew_memory_bound *bound) {
    struct ew_whole *whole = call->whole;
    void *memory;
    ew_status status = ew_allocate_within(scope, whole->bytes, bound, &memory);
    if (status)
        return status;
    EW_EACH (window, whole->windows) {
        char *array = whole->arrays[window->buffer] = call->addresses[window->buffer];
        whole->pinned[window->buffer] = ew_box_is_pinned(scope, &window->box, array);
    }
    ew_shipment shipment = {whole->windows, whole->arrays, whole->pinned, .device = memory};
    status = whole->copied_bytes <= EW_LARGE_SLOT ? run_small(scope, call, &shipment)
                                                  : run_large(scope, call, &shipment);
    return ew_release_after(scope, memory, status);
}
