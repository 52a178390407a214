/* Moves windows between host arrays and the device. */
#include "runtime/transfer/window.h"

/* Below this, staging costs less than asking the driver about the memory. */
enum { LEAST_DIRECT_BYTES = 64 << 10 };

int64_t ew_moved(const ew_motion *motion, const int64_t *slice) {
    int64_t distance = 0;
    for (int axis = 0; axis < motion->rank; axis++)
        distance += motion->step[axis] * slice[axis];
    return distance;
}

bool ew_box_is_pinned(const ew_scope *scope, const ew_box *box, const char *array) {
    const ew_backend *backend = scope->context->backend;
    return box->bytes >= LEAST_DIRECT_BYTES && !box->runs.rank &&
           backend->is_pinned(scope, array + box->start) &&
           backend->is_pinned(scope, array + box->start + box->bytes - 1);
}

static bool travels(const ew_window *window, ew_direction direction) {
    return window->box.bytes && (direction == EW_TO_DEVICE ? window->upload : window->download);
}

static bool is_direct(const ew_shipment *shipment, const ew_window *window) {
    return shipment->pinned[window->buffer] && !window->box.runs.rank;
}

static char *array_of(const ew_shipment *shipment, const ew_window *window) {
    return (char *)shipment->arrays[window->buffer] + ew_moved(&window->motion, shipment->slice);
}

static ew_status queue_copy(const ew_scope *scope, char *host, char *device, size_t bytes,
                            ew_direction direction) {
    if (!bytes)
        return EW_OK;
    return direction == EW_TO_DEVICE ? ew_step_copy(scope, device, host, bytes, direction)
                                     : ew_step_copy(scope, host, device, bytes, direction);
}

/* Neighbours in the staging share one copy, gaps and all. */
static ew_status queue_copies(const ew_scope *scope, const ew_shipment *shipment,
                              ew_direction direction) {
    ew_status status = EW_OK;
    size_t from = 0, to = 0;
    for (int i = 0; !status && i <= shipment->windows.count; i++) {
        const ew_window *window = i < shipment->windows.count ? &shipment->windows.items[i] : NULL;
        if (window && !travels(window, direction))
            continue;
        if (window && !is_direct(shipment, window)) {
            from = from < to ? from : window->place;
            to = window->place + window->box.bytes;
            continue;
        }
        status = queue_copy(scope, shipment->staging + from, shipment->device + from, to - from,
                            direction);
        from = to;
        if (!status && window)
            status = queue_copy(scope, array_of(shipment, window) + window->box.start,
                                shipment->device + window->place, window->box.bytes, direction);
    }
    return status;
}

ew_status ew_queue_uploads(const ew_scope *scope, const ew_shipment *shipment) {
    EW_EACH (window, shipment->windows)
        if (travels(window, EW_TO_DEVICE) && !is_direct(shipment, window))
            ew_pack(&window->box, array_of(shipment, window), shipment->staging + window->place, 0,
                    window->box.bytes, shipment->warm);
    return queue_copies(scope, shipment, EW_TO_DEVICE);
}

ew_status ew_queue_downloads(const ew_scope *scope, const ew_shipment *shipment) {
    return queue_copies(scope, shipment, EW_TO_HOST);
}

void ew_unpack_downloads(const ew_shipment *shipment) {
    EW_EACH (window, shipment->windows)
        if (travels(window, EW_TO_HOST) && !is_direct(shipment, window))
            ew_unpack(&window->box, array_of(shipment, window), shipment->staging + window->place,
                      0, window->box.bytes);
}

typedef struct {
    const ew_shipment *shipment;
    ew_direction direction;
    size_t chunk_bytes;
} chunked;

typedef struct {
    const ew_window *window;
    size_t first, bytes;
} chunk;

static size_t staged_bytes(const chunked *job, const ew_window *window) {
    bool staged = travels(window, job->direction) && !is_direct(job->shipment, window);
    return staged ? window->box.bytes : 0;
}

static int64_t chunk_count(const chunked *job, const ew_window *window) {
    return (int64_t)((staged_bytes(job, window) + job->chunk_bytes - 1) / job->chunk_bytes);
}

static chunk find_chunk(const chunked *job, int64_t index) {
    const ew_window *window = job->shipment->windows.items;
    while (index >= chunk_count(job, window))
        index -= chunk_count(job, window++);
    size_t first = (size_t)index * job->chunk_bytes, left = window->box.bytes - first;
    return (chunk){window, first, left < job->chunk_bytes ? left : job->chunk_bytes};
}

static ew_status start_chunk(void *argument, const ew_task *task) {
    const chunked *job = argument;
    chunk part = find_chunk(job, task->index);
    if (job->direction == EW_TO_DEVICE)
        ew_pack(&part.window->box, array_of(job->shipment, part.window), task->slot->staging,
                part.first, part.bytes, task->warm);
    return queue_copy(&task->scope, task->slot->staging,
                      job->shipment->device + part.window->place + part.first, part.bytes,
                      job->direction);
}

static ew_status unpack_chunk(void *argument, const ew_task *task) {
    const chunked *job = argument;
    chunk part = find_chunk(job, task->index);
    ew_unpack(&part.window->box, array_of(job->shipment, part.window), task->slot->staging,
              part.first, part.bytes);
    return EW_OK;
}

ew_status ew_ship_in_chunks(const ew_scope *scope, const ew_shipment *shipment,
                            ew_direction direction, double progress_from, double progress_to) {
    chunked job = {.shipment = shipment, .direction = direction};
    size_t bytes = 0;
    EW_EACH (window, shipment->windows)
        bytes += staged_bytes(&job, window);
    job.chunk_bytes = ew_piece_bytes(bytes);
    int64_t tasks = 0;
    ew_status status = EW_OK;
    EW_EACH (window, shipment->windows) {
        tasks += chunk_count(&job, window);
        if (!status && travels(window, direction) && is_direct(shipment, window))
            status = queue_copy(scope, array_of(shipment, window) + window->box.start,
                                shipment->device + window->place, window->box.bytes, direction);
    }
    if (status)
        return status;
    int64_t start = ew_trace_start(scope->options);
    ew_pipeline pipeline = {.tasks = tasks,
                            .seats = ew_useful_seats(scope->options, tasks),
                            .start = start_chunk,
                            .finish = direction == EW_TO_HOST ? unpack_chunk : NULL,
                            .job = &job,
                            .progress_from = progress_from,
                            .progress_to = progress_to,
                            .slot_bytes = job.chunk_bytes};
    status = ew_run_pipeline(scope, &pipeline);
    if (!status && tasks)
        ew_trace(scope->options, start, "copy", "%s to the %s, in %lld pinned chunks",
                 ew_bytes_text(bytes).text, direction == EW_TO_HOST ? "host" : "device",
                 (long long)tasks);
    return status;
}
