/* Chooses the CUDA context for a call: the stream's, the thread's, or else a GPU's primary one.
 * For a context that has been seen before, this takes no lock and allocates nothing. */
#include "runtime/device/context.h"

#include "runtime/base/trace.h"

#include <stdlib.h>

/* NULL, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD stand for streams of the current context. */
enum { LAST_IMPLICIT_STREAM = 2 };

/* Newest first. It only grows, under the lock. */
static ew_cuda_context *_Atomic contexts;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* 0 for none, or for one that has been destroyed. */
static unsigned long long id_of(void *handle) {
    unsigned long long id = 0;
    return handle && !ew_driver.CtxGetId(handle, &id) ? id + 1 : 0;
}

static ew_cuda_context *with_id(unsigned long long id) {
    ew_cuda_context *context = contexts;
    while (context && context->id != id)
        context = context->next;
    return context;
}

static ew_cuda_context *primary_of(int ordinal) {
    for (ew_cuda_context *context = contexts; context; context = context->next) {
        if (!context->is_primary || context->base.ordinal != ordinal)
            continue;
        unsigned long long id = context->id;
        if (!id || id == id_of(context->handle))
            return context;
        context->is_primary = false;
    }
    return NULL;
}

/* Needs the lock. `handle` is NULL for a primary context that is yet to be created. */
static ew_status add(int ordinal, void *handle, ew_cuda_context **added) {
    ew_gpu_info gpu;
    int has_pools = 0;
    ew_status status = ew_gpu_describe(ordinal, &gpu);
    if (!status)
        status = EW_CU(DeviceGetAttribute, &has_pools,
                       EW_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, ordinal);
    if (status)
        return status;
    ew_cuda_context *context = malloc(sizeof *context);
    if (!context) {
        ew_set_error(EW_ERROR_MEMORY, "out of memory");
        return EW_ERROR_MEMORY;
    }
    *context = (ew_cuda_context){.base = {&ew_cuda_backend, ordinal, gpu.arch, context->gpu.name},
                                 .gpu = gpu,
                                 .handle = handle,
                                 .id = id_of(handle),
                                 .is_primary = !handle,
                                 .has_pools = has_pools,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .next = contexts};
    for (ew_cuda_context *each = context; each; each = each->next)
        if (each->base.ordinal == ordinal)
            context->first_on_gpu = each;
    contexts = *added = context;
    return EW_OK;
}

static ew_status device_of(void *handle, int *ordinal) {
    ew_status status = EW_CU(CtxPushCurrent, handle);
    if (status)
        return status;
    status = EW_CU(CtxGetDevice, ordinal);
    ew_status popped = EW_CU(CtxPopCurrent, &handle);
    return status ? status : popped;
}

/* Gives NULL if there is no such context. */
static ew_status adopt(void *handle, ew_cuda_context **context) {
    unsigned long long id = id_of(handle);
    *context = id ? with_id(id) : NULL;
    if (!id || *context)
        return EW_OK;
    int ordinal = 0;
    ew_status status = device_of(handle, &ordinal);
    pthread_mutex_lock(&lock);
    if (!status && !(*context = with_id(id)))
        status = add(ordinal, handle, context);
    pthread_mutex_unlock(&lock);
    return status;
}

/* Creating a context takes a tenth of a second or more. It is never released, since the last
 * release would destroy it. */
static ew_status create(ew_cuda_context *context) {
    ew_status status = EW_OK;
    pthread_mutex_lock(&context->lock);
    if (!context->id) {
        status = EW_CU(DevicePrimaryCtxRetain, &context->handle, context->base.ordinal);
        context->id = status ? 0 : id_of(context->handle);
    }
    pthread_mutex_unlock(&context->lock);
    return status;
}

/* A failure here comes up again when the context is entered. */
static void try_to_create(void *context) {
    create(context);
}

/* Someone else made it, so ewise may know it already. */
static ew_status share_primary(int ordinal, ew_cuda_context **context) {
    void *handle = NULL;
    ew_status status = EW_CU(DevicePrimaryCtxRetain, &handle, ordinal);
    if (!status)
        status = adopt(handle, context);
    if (status)
        return status;
    if (!*context) {
        ew_set_error(EW_ERROR_DEVICE, "the context of GPU %d is not usable", ordinal);
        return EW_ERROR_DEVICE;
    }
    (*context)->is_primary = true;
    return EW_OK;
}

static ew_status choose_primary(int ordinal, ew_cuda_context **context) {
    *context = primary_of(ordinal);
    if (*context)
        return EW_OK;
    unsigned flags = 0;
    int active = 0;
    /* For a GPU that is not there this fails, and `add` says why. */
    if (!ew_driver.DevicePrimaryCtxGetState(ordinal, &flags, &active) && active)
        return share_primary(ordinal, context);
    ew_status status = EW_OK;
    pthread_mutex_lock(&lock);
    if (!(*context = primary_of(ordinal)) && !(status = add(ordinal, NULL, context)))
        ew_driver_in_background(try_to_create, *context);
    pthread_mutex_unlock(&lock);
    return status;
}

/* `is_current` says whether the thread is known to have the context already. */
static ew_status choose(const ew_queue *queue, ew_scope *scope, bool *is_current) {
    static const ew_queue anywhere;
    queue = queue ? queue : &anywhere;
    int64_t start = ew_trace_start(scope->options);
    bool own_stream = (uintptr_t)queue->stream > LAST_IMPLICIT_STREAM;
    void *current = NULL, *handle = NULL;
    ew_cuda_context *context = NULL;
    ew_status status = ew_driver_start();
    if (status || (status = EW_CU(CtxGetCurrent, &current)) ||
        (own_stream && (status = EW_CU(StreamGetCtx, queue->stream, &handle))) ||
        (status = adopt(own_stream ? handle : current, &context)))
        return status;
    bool fits = context && (!queue->has_ordinal || context->base.ordinal == queue->ordinal);
    if (!fits && own_stream)
        return ew_set_error(EW_ERROR_VALUE, "the stream is not one of GPU %d", queue->ordinal);
    if (!fits && (status = choose_primary(queue->has_ordinal ? queue->ordinal : 0, &context)))
        return status;
    *is_current = fits && context->handle == current;
    *scope = (ew_scope){&context->base, queue->stream, false, scope->options};
    if (start)
        ew_trace(scope->options, start, "device", "GPU %d: %s, sm_%d, %d multiprocessors, %s",
                 context->base.ordinal, context->gpu.name, context->gpu.arch,
                 context->gpu.multiprocessors, ew_bytes_text(context->gpu.memory).text);
    return EW_OK;
}

ew_status ew_cuda_choose(const ew_queue *queue, ew_scope *scope) {
    bool is_current = false;
    return choose(queue, scope, &is_current);
}

ew_status ew_cuda_push(ew_scope *scope) {
    ew_cuda_context *context = (ew_cuda_context *)scope->context;
    int64_t start = ew_trace_start(scope->options);
    bool is_new = !context->id;
    void *current = NULL;
    scope->pushed = false;
    ew_status status = ew_driver_start();
    if (status || (is_new && (status = create(context))) ||
        (status = EW_CU(CtxGetCurrent, &current)))
        return status;
    if (id_of(context->handle) != context->id)
        return ew_set_error(EW_ERROR_DEVICE, "the CUDA context has been destroyed");
    if (is_new)
        ew_trace(scope->options, start, "context", "waited for the GPU's primary context to start");
    if (current != context->handle) {
        status = EW_CU(CtxPushCurrent, context->handle);
        scope->pushed = !status;
    }
    return status;
}

void ew_cuda_pop(ew_scope *scope) {
    void *popped = NULL;
    /* It fails only if the caller has destroyed the context, and then nothing is left to undo. */
    if (scope->pushed)
        ew_driver.CtxPopCurrent(&popped);
    scope->pushed = false;
}

ew_status ew_cuda_enter(const ew_queue *queue, ew_scope *scope) {
    bool is_current = false;
    ew_status status = choose(queue, scope, &is_current);
    return status || is_current ? status : ew_cuda_push(scope);
}

static void warm_up(void *ordinal) {
    ew_cuda_context *context = NULL;
    if (!ew_driver_start())
        choose_primary((int)(intptr_t)ordinal, &context);
}

void ew_warm_up(const ew_queue *queue) {
    /* Whoever has a stream has started the driver already. */
    if (queue && (queue->device == EW_CPU || queue->device == EW_SIM || queue->stream))
        return;
    intptr_t ordinal = queue && queue->has_ordinal ? queue->ordinal : 0;
    ew_driver_in_background(warm_up, (void *)ordinal); // NOLINT(performance-no-int-to-ptr)
}
