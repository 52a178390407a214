/* What can be done with a queue and no program: choosing its device, waiting, memory and copies. */
#include "runtime/device/queue.h"

#include "runtime/base/pool.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_SHARED_BYTES = 1 << 20 };

ew_status ew_choose_device(const ew_queue *queue, bool device_memory, ew_scope *scope) {
    static const ew_queue default_queue;
    if (!queue)
        queue = &default_queue;
    switch (queue->device) {
    case EW_AUTO: {
        ew_status status = ew_cuda_choose(queue, scope);
        bool needs_gpu = device_memory || queue->has_ordinal || queue->stream;
        if (status != EW_ERROR_NO_DEVICE || needs_gpu)
            return status;
        return ew_cpu_enter(queue, scope);
    }
    case EW_GPU:
        return ew_cuda_choose(queue, scope);
    case EW_CPU:
        if (device_memory)
            return ew_set_error(EW_ERROR_VALUE, "the CPU has no device memory: it takes only "
                                                "arrays that are on the host");
        return ew_cpu_enter(queue, scope);
    case EW_SIM:
        return ew_sim_enter(queue, scope);
    }
    return ew_set_error(EW_ERROR_VALUE, "%d is no ew_device", (int)queue->device);
}

static ew_status enter(const ew_queue *queue, bool device_memory, ew_scope *scope) {
    *scope = (ew_scope){0};
    ew_status status = ew_choose_device(queue, device_memory, scope);
    if (status)
        return status;
    assert(scope->context);
    return scope->context->backend->enter(scope);
}

static ew_status leave(ew_scope *scope, ew_status status) {
    scope->context->backend->leave(scope);
    return status;
}

/* A captured graph keeps a flag's address, so the list only grows; hence it needs no lock. */
typedef struct stream_fault {
    const ew_context *context;
    const void *stream;
    void *flag; /* pinned, so that the host reads it with no copy */
    struct stream_fault *next;
} stream_fault;

static _Atomic(stream_fault *) faults;

/* The default stream has two names: NULL and CU_STREAM_LEGACY. */
static const void *stream_of(const ew_scope *scope) {
    return (uintptr_t)scope->stream == 1 ? NULL : scope->stream;
}

/* Threads that race add an entry each, so all the entries for a stream count. */
static stream_fault *next_fault(stream_fault *fault, const ew_scope *scope) {
    while (fault && (fault->context != scope->context || fault->stream != stream_of(scope)))
        fault = fault->next;
    return fault;
}

ew_status ew_stream_fault(const ew_scope *scope, void **flag) {
    stream_fault *fault = next_fault(atomic_load(&faults), scope);
    if (!fault) {
        if (!(fault = malloc(sizeof *fault)))
            return ew_set_error(EW_ERROR_MEMORY, "out of memory");
        *fault = (stream_fault){scope->context, stream_of(scope), NULL, atomic_load(&faults)};
        ew_status status = ew_step_allocate_pinned(scope, sizeof(atomic_int), &fault->flag);
        if (status) {
            free(fault);
            return status;
        }
        atomic_init((atomic_int *)fault->flag, 0);
        while (!atomic_compare_exchange_weak(&faults, &fault->next, fault)) {
        }
    }
    *flag = fault->flag;
    return EW_OK;
}

static ew_status wait_and_report(const ew_scope *scope) {
    ew_status status = scope->context->backend->wait(scope);
    bool faulted = false;
    for (stream_fault *fault = atomic_load(&faults); !status && (fault = next_fault(fault, scope));
         fault = fault->next)
        faulted |= atomic_exchange((atomic_int *)fault->flag, 0) != 0;
    if (faulted)
        return ew_set_error(EW_ERROR_INDEX, "an index was out of range in work on this stream");
    return status;
}

ew_status ew_wait(const ew_queue *queue) {
    ew_scope scope;
    ew_status status = enter(queue, false, &scope);
    if (status)
        return status;
    return leave(&scope, scope.context->backend->wait ? wait_and_report(&scope) : EW_OK);
}

ew_status ew_device_allocate(const ew_queue *queue, size_t bytes, void **memory) {
    if (!memory)
        return ew_set_error(EW_ERROR_VALUE, "ew_device_allocate needs a place for the address");
    *memory = NULL;
    ew_scope scope;
    ew_status status = enter(queue, true, &scope);
    if (status)
        return status;
    return leave(&scope, scope.context->backend->allocate(&scope, bytes, memory));
}

ew_status ew_device_free(const ew_queue *queue, void *memory) {
    if (!memory)
        return EW_OK;
    ew_scope scope;
    ew_status status = enter(queue, true, &scope);
    return status ? status : leave(&scope, scope.context->backend->release(&scope, memory));
}

typedef struct {
    char *to;
    const char *from;
    size_t bytes, threads;
} host_copy;

static void copy_share(void *argument, int worker) {
    const host_copy *copy = argument;
    size_t share = copy->bytes / copy->threads, first = share * (size_t)worker;
    size_t bytes = (size_t)worker + 1 < copy->threads ? share : copy->bytes - first;
    if (bytes)
        memmove(copy->to + first, copy->from + first, bytes);
}

/* One core cannot keep the memory busy. */
static void copy_on_host(host_copy copy) {
    uintptr_t to = (uintptr_t)copy.to, from = (uintptr_t)copy.from;
    if (copy.bytes >= LEAST_SHARED_BYTES && (to < from ? from - to : to - from) >= copy.bytes)
        copy.threads = (size_t)ew_pool_threads(NULL);
    ew_pool_run((int)copy.threads, copy_share, &copy);
}

static bool is_memory(ew_place place) {
    return place == EW_HOST || place == EW_DEVICE;
}

ew_status ew_copy(const ew_queue *queue, void *to, ew_place to_place, const void *from,
                  ew_place from_place, size_t bytes) {
    if (!is_memory(to_place) || !is_memory(from_place))
        return ew_set_error(EW_ERROR_VALUE, "a copy's places are EW_HOST or EW_DEVICE");
    if (bytes && (!to || !from))
        return ew_set_error(EW_ERROR_VALUE, "a copy's addresses cannot be NULL");
    if (to_place == EW_HOST && from_place == EW_HOST) {
        copy_on_host((host_copy){to, from, bytes, 1});
        return EW_OK;
    }
    ew_scope scope;
    ew_status status = enter(queue, true, &scope);
    if (status)
        return status;
    ew_direction direction = to_place == EW_HOST     ? EW_TO_HOST
                             : from_place == EW_HOST ? EW_TO_DEVICE
                                                     : EW_WITHIN_DEVICE;
    if (bytes)
        status = scope.context->backend->copy(&scope, to, from, bytes, direction);
    return leave(&scope, status ? status : wait_and_report(&scope));
}
