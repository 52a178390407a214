/* Runs a sliced call: each slice is one task of the pipeline, from its upload to its download. */
#include "runtime/transfer/sliced.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ew_call *call;
    const ew_sliced_stage *stage;
    char *seats;          /* device memory: a slice's worth for each */
    char *large_staging;  /* if a slice cannot be cut down to a slot */
    pthread_mutex_t lock; /* of the launches' arguments, which all slices share */
} stream;

/* Finds the task's place along each axis, and so its shape. */
static ew_slice_shape *locate(const stream *job, const ew_task *task, int64_t *slice,
                              ew_shipment *shipment) {
    const ew_sliced_stage *stage = job->stage;
    uint32_t last_axes = 0;
    int64_t index = task->index;
    for (int axis = stage->rank - 1; axis >= 0; index /= stage->slices[axis--]) {
        slice[axis] = index % stage->slices[axis];
        last_axes |= (uint32_t)(slice[axis] == stage->slices[axis] - 1) << axis;
    }
    ew_slice_shape *shape = stage->shapes.items;
    while (shape->short_axes != (last_axes & stage->ragged_axes))
        shape++;
    *shipment = (ew_shipment){shape->windows,
                              job->call->addresses,
                              job->call->sliced->pinned,
                              slice,
                              job->large_staging ? job->large_staging : task->slot->staging,
                              job->seats + (size_t)task->seat * stage->slice_bytes,
                              task->warm};
    return shape;
}

static ew_status launch_slice(stream *job, const ew_task *task, ew_slice_shape *shape,
                              const ew_shipment *shipment) {
    ew_call *call = job->call;
    pthread_mutex_lock(&job->lock);
    void **address = shape->addresses;
    EW_EACH (window, shape->windows)
        *address++ = window->upload || window->download
                         ? shipment->device + window->place
                         : (void *)((uintptr_t)call->sliced->resident[window->buffer] +
                                    window->box.start + ew_moved(&window->motion, shipment->slice));
    *address = task->slot->fault;
    EW_EACH (offset, shape->offsets)
        ew_number_of(&call->numbers, offset->sym)->integer =
            offset->first + ew_moved(&offset->motion, shipment->slice);
    ew_status status = !shape->offsets.count || ew_recompute(&call->numbers)
                           ? ew_launch_batch(&task->scope, shape->batch, shape->addresses)
                           : ew_set_error(EW_ERROR_OVERFLOW, "a slice's position is too large");
    pthread_mutex_unlock(&job->lock);
    return status;
}

static ew_status start_slice(void *job, const ew_task *task) {
    int64_t slice[EW_MOST_AXES];
    ew_shipment shipment;
    ew_slice_shape *shape = locate(job, task, slice, &shipment);
    ew_status status = ew_queue_uploads(&task->scope, &shipment);
    if (!status)
        status = launch_slice(job, task, shape, &shipment);
    return status ? status : ew_queue_downloads(&task->scope, &shipment);
}

static ew_status finish_slice(void *argument, const ew_task *task) {
    const stream *job = argument;
    if (*task->slot->fault)
        return ew_report_fault(job->call);
    int64_t slice[EW_MOST_AXES];
    ew_shipment shipment;
    locate(job, task, slice, &shipment);
    ew_unpack_downloads(&shipment);
    return EW_OK;
}

/* At least one, even if that passes the bound. */
static int seats_for(const ew_scope *scope, const ew_sliced_stage *stage, size_t bound) {
    size_t room = bound > stage->table_bytes ? bound - stage->table_bytes : 0;
    size_t fitting = stage->slice_bytes ? room / stage->slice_bytes : 1;
    size_t useful = (size_t)ew_useful_seats(scope->options, stage->count);
    if (stage->slice_bytes > EW_LARGE_SLOT || !fitting)
        return 1;
    return (int)(fitting < useful ? fitting : useful);
}

static ew_status upload_tables(const ew_scope *scope, const stream *job, char *memory,
                               double progress) {
    const struct ew_sliced *sliced = job->call->sliced;
    ew_shipment shipment = {job->stage->tables, job->call->addresses, sliced->pinned,
                            .device = memory};
    EW_EACH (table, shipment.windows)
        sliced->resident[table->buffer] = memory + table->place - table->box.start;
    return shipment.windows.count
               ? ew_ship_in_chunks(scope, &shipment, EW_TO_DEVICE, progress, progress)
               : EW_OK;
}

/* The pipeline has its seats and its share of the progress. */
static ew_status run_stage(const ew_scope *scope, ew_call *call, const ew_sliced_stage *stage,
                           char *memory, ew_pipeline pipeline) {
    int64_t start = ew_trace_start(scope->options);
    stream job = {call, stage, memory + stage->table_bytes, NULL, PTHREAD_MUTEX_INITIALIZER};
    if (stage->slice_bytes > EW_LARGE_SLOT && !(job.large_staging = malloc(stage->slice_bytes)))
        return ew_set_error(EW_ERROR_MEMORY, "out of memory");
    pipeline.tasks = stage->count;
    pipeline.start = start_slice;
    pipeline.finish = finish_slice;
    pipeline.job = &job;
    pipeline.slot_bytes = stage->slice_bytes;
    ew_status status = upload_tables(scope, &job, memory, pipeline.progress_from);
    if (!status)
        status = ew_run_pipeline(scope, &pipeline);
    free(job.large_staging);
    pthread_mutex_destroy(&job.lock);
    if (!status)
        ew_trace(scope->options, start, "stream",
                 "copy in, launch and copy out: %lld slice%s of %s, %d at a time",
                 (long long)stage->count, stage->count == 1 ? "" : "s",
                 ew_bytes_text(stage->slice_bytes).text, pipeline.seats);
    return status;
}

static ew_status run_stages(const ew_scope *scope, ew_call *call, char *memory, size_t bytes) {
    const struct ew_sliced *sliced = call->sliced;
    memcpy(sliced->resident, call->addresses, sizeof(void *) * (size_t)call->buffers.count);
    EW_EACH (array, sliced->arrays)
        sliced->pinned[array->buffer] =
            ew_box_is_pinned(scope, &array->box, call->addresses[array->buffer]);
    double slices = 0, done = 0;
    EW_EACH (stage, sliced->stages)
        slices += (double)stage->count;
    ew_status status = EW_OK;
    for (int i = 0; !status && i < sliced->stages.count; i++) {
        const ew_sliced_stage *stage = &sliced->stages.items[i];
        ew_pipeline pipeline = {.seats = seats_for(scope, stage, bytes),
                                .progress_from = done / slices};
        done += (double)stage->count;
        pipeline.progress_to = done / slices;
        status = run_stage(scope, call, stage, memory, pipeline);
    }
    return status;
}

ew_status ew_run_sliced(const ew_scope *scope, ew_call *call, ew_memory_bound *bound) {
    const struct ew_sliced *sliced = call->sliced;
    size_t bytes = 0;
    EW_EACH (stage, sliced->stages) {
        size_t needed =
            stage->table_bytes + stage->slice_bytes * (size_t)seats_for(scope, stage, bound->bytes);
        bytes = needed > bytes ? needed : bytes;
    }
    if (bytes > bound->bytes)
        return ew_set_error(EW_ERROR_MEMORY,
                            "out of memory: even in slices the call needs %s on the device, and "
                            "may use %s",
                            ew_bytes_text(bytes).text, ew_bytes_text(bound->bytes).text);
    char *temporaries = malloc(sliced->temporary_bytes + 1);
    if (!temporaries)
        return ew_set_error(EW_ERROR_MEMORY, "out of memory for %s of temporaries",
                            ew_bytes_text(sliced->temporary_bytes).text);
    EW_EACH (spot, sliced->temporaries)
        call->addresses[spot->buffer] = temporaries + spot->place;
    void *memory;
    ew_status status = ew_allocate_within(scope, bytes, bound, &memory);
    if (!status)
        status = ew_release_after(scope, memory, run_stages(scope, call, memory, bytes));
    free(temporaries);
    return status;
}
