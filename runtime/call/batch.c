/* Spells stages as kernels, works out their launches once, and launches them. */
#include "frontend/diagnostic.h"
#include "runtime/call/call.h"
#include "runtime/device/steps.h"

#include <assert.h>

static void add_pointer(ew_unit *unit, ew_batch *batch, const ew_parameter *parameter,
                        ew_buffers buffers, void **argument) {
    int buffer = 0;
    while (buffer < buffers.count && buffers.items[buffer] != parameter->buffer)
        buffer++;
    assert(buffer < buffers.count);
    int64_t offset = parameter->offset ? ew_value_of(unit, parameter->offset) : 0;
    EW_PUSH(unit, batch->pointers,
            {argument, buffer, offset * (int64_t)ew_dtype_size(parameter->buffer->dtype)});
}

static unsigned launch_extent(ew_unit *unit, const ew_call *call, const ew_sym *extent) {
    int64_t value = ew_value_of(unit, extent);
    if (value > INT32_MAX)
        ew_fail(unit, EW_ERROR_VALUE, call->plan->graph->span,
                "the arrays are too large for one launch");
    return (unsigned)value;
}

static ew_launch make_launch(ew_call *call, ew_batch *batch, const ew_kernel *kernel,
                             ew_buffers buffers) {
    ew_unit *unit = &call->unit;
    int count = kernel->parameters.count;
    ew_launch launch = {.kernel = kernel, .arguments = EW_NEW(unit, void *, count)};
    for (int i = 0; i < 2; i++) {
        launch.grid[i] = launch_extent(unit, call, kernel->grid[i]);
        launch.block[i] = launch_extent(unit, call, kernel->block[i]);
    }
    for (int i = 0; i < count; i++) {
        const ew_parameter *parameter = &kernel->parameters.items[i];
        void *argument = launch.arguments[i] = ew_allocate(unit, ew_dtype_size(EW_C128));
        if (parameter->buffer)
            add_pointer(unit, batch, parameter, buffers, argument);
        else
            ew_keep_stored(unit, &call->numbers, parameter->number, parameter->dtype, argument,
                           parameter->span);
    }
    return launch;
}

ew_batch *ew_add_batch(ew_call *call, ew_stage *const *stages, int count, ew_buffers buffers,
                       ew_schedule schedule) {
    ew_unit *unit = &call->unit;
    ew_listing *listing =
        ew_listing_create(unit, call->signature.context->backend->dialect, call->options);
    listing->schedule = schedule;
    const char *name = call->plan->graph->name;
    ew_kernels kernels = ew_emit(listing, name ? name : "kernel", stages, count);

    ew_batch *batch = EW_NEW(unit, ew_batch, 1);
    EW_PUSH(unit, call->batches, batch);
    batch->source = ew_listing_source(listing);
    batch->kernels = kernels;
    batch->launches = EW_NEW(unit, ew_launch, kernels.count);
    for (int i = 0; i < kernels.count; i++)
        if (ew_value_of(unit, kernels.items[i].when))
            batch->launches[i] = make_launch(call, batch, &kernels.items[i], buffers);
    return batch;
}

ew_status ew_load_call(const ew_scope *scope, ew_call *call) {
    ew_status status = EW_OK;
    for (int i = 0; !status && i < call->batches.count; i++) {
        ew_batch *batch = call->batches.items[i];
        if (!batch->loaded && batch->kernels.count)
            status = ew_hold_module(scope, batch->source, batch->kernels, batch->launches,
                                    &batch->loaded);
    }
    return status;
}

ew_status ew_launch_batch(const ew_scope *scope, ew_batch *batch, void *const *addresses) {
    /* An empty array may have no address, and NULL takes no offset. */
    EW_EACH (pointer, batch->pointers)
        *pointer->argument = (void *)((uintptr_t)addresses[pointer->buffer] + pointer->offset);
    ew_status status = EW_OK;
    for (int i = 0; !status && i < batch->kernels.count; i++)
        if (batch->launches[i].kernel)
            status = ew_step_launch(scope, &batch->launches[i]);
    return status;
}
