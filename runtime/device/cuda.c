/* The CUDA backend: modules, launches, memory and streams, each a call or two to the driver. */
#include "runtime/base/trace.h"
#include "runtime/device/context.h"
#include "runtime/toolchain/toolchain.h"

/* The pool keeps at most this fraction of the GPU's memory for reuse. */
enum { POOL_KEEPS_ONE_IN = 8 };

/* While any thread captures a graph, the driver refuses calls that are not stream-ordered, unless
 * the caller declares that they are no part of the graph. */
static int relax_capture(void) {
    int mode = EW_CU_STREAM_CAPTURE_MODE_RELAXED;
    ew_driver.ThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static void restore_capture(int *mode) {
    ew_driver.ThreadExchangeStreamCaptureMode(mode);
}

/* Holds for the rest of the block. */
#define OUTSIDE_CAPTURE __attribute__((cleanup(restore_capture), unused)) int mode = relax_capture()

static ew_cuda_context *pool_owner(const ew_scope *scope) {
    return ((ew_cuda_context *)scope->context)->first_on_gpu;
}

static ew_status compile(const char *source, ew_kernels kernels, int arch,
                         const ew_options *options, ew_binary *binary) {
    (void)kernels;
    int wanted = options && options->arch ? options->arch : arch;
    if (wanted > arch)
        return ew_set_error(EW_ERROR_VALUE, "code for sm_%d cannot run on this GPU, which is sm_%d",
                            wanted, arch);
    /* A cubin runs only on its own architecture, but PTX also on later ones. */
    return ew_compile_cuda(source, wanted, wanted == arch ? EW_LOADABLE : EW_PTX, options, binary);
}

static ew_status load(const ew_scope *scope, const ew_binary *binary, void **module) {
    (void)scope;
    OUTSIDE_CAPTURE;
    return EW_CU(ModuleLoadData, module, binary->bytes);
}

static ew_status is_capturing(const ew_scope *scope, bool *capturing) {
    int capture = 0;
    ew_status status = EW_CU(StreamIsCapturing, scope->stream, &capture);
    *capturing = capture != 0;
    return status;
}

/* The driver waits for the module's kernels itself. Synchronising the context here would spoil
 * any capture that is under way. */
static void unload(const ew_scope *scope, void *module) {
    (void)scope;
    OUTSIDE_CAPTURE;
    ew_driver.ModuleUnload(module);
}

static ew_status find(const ew_scope *scope, void *module, const char *name, void **function) {
    (void)scope;
    OUTSIDE_CAPTURE;
    return EW_CU(ModuleGetFunction, function, module, name);
}

static ew_status launch(const ew_scope *scope, const ew_launch *work) {
    return EW_CU(LaunchKernel, work->function, work->grid[0], work->grid[1], 1, work->block[0],
                 work->block[1], 1, 0, scope->stream, work->arguments, NULL);
}

/* The default pool gives its memory back at every wait, and belongs to the host program. */
static ew_status create_pool(ew_cuda_context *context) {
    ew_pool_properties properties = {.allocation_type = EW_CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location_type = EW_CU_MEM_LOCATION_TYPE_DEVICE,
                                     .location = context->base.ordinal};
    uint64_t kept = context->gpu.memory / POOL_KEEPS_ONE_IN;
    void *pool = NULL;
    ew_status status = EW_OK;
    pthread_mutex_lock(&context->lock);
    if (!context->pool && !(status = EW_CU(MemPoolCreate, &pool, &properties))) {
        status = EW_CU(MemPoolSetAttribute, pool, EW_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
        context->pool = pool;
    }
    pthread_mutex_unlock(&context->lock);
    return status;
}

static ew_status allocate(const ew_scope *scope, size_t bytes, void **memory) {
    ew_cuda_context *context = pool_owner(scope);
    OUTSIDE_CAPTURE;
    bytes = bytes ? bytes : 1;
    ew_status status = context->has_pools && !context->pool ? create_pool(context) : EW_OK;
    if (!status)
        status = context->has_pools
                     ? EW_CU(MemAllocFromPoolAsync, memory, bytes, context->pool, scope->stream)
                     : EW_CU(MemAlloc, memory, bytes);
    if (status == EW_ERROR_MEMORY)
        ew_set_error(status, "out of memory: GPU %d has no room for %s", context->base.ordinal,
                     ew_bytes_text(bytes).text);
    return status;
}

static ew_status release(const ew_scope *scope, void *memory) {
    if (!memory)
        return EW_OK;
    OUTSIDE_CAPTURE;
    return pool_owner(scope)->has_pools ? EW_CU(MemFreeAsync, memory, scope->stream)
                                        : EW_CU(MemFree, memory);
}

/* What the pool holds idle is as good as free. */
static ew_status available(const ew_scope *scope, size_t *bytes) {
    void *pool = pool_owner(scope)->pool;
    size_t total = 0;
    uint64_t reserved = 0, used = 0;
    OUTSIDE_CAPTURE;
    ew_status status = EW_CU(MemGetInfo, bytes, &total);
    if (!status && pool)
        status =
            EW_CU(MemPoolGetAttribute, pool, EW_CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved);
    if (!status && pool)
        status = EW_CU(MemPoolGetAttribute, pool, EW_CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used);
    if (!status && reserved > used)
        *bytes += reserved - used;
    return status;
}

static ew_status copy(const ew_scope *scope, void *to, const void *from, size_t bytes,
                      ew_direction direction) {
    if (!bytes)
        return EW_OK;
    switch (direction) {
    case EW_TO_DEVICE:
        return EW_CU(MemcpyHtoDAsync, to, from, bytes, scope->stream);
    case EW_TO_HOST:
        return EW_CU(MemcpyDtoHAsync, to, from, bytes, scope->stream);
    case EW_WITHIN_DEVICE:
        break;
    }
    return EW_CU(MemcpyDtoDAsync, to, from, bytes, scope->stream);
}

static ew_status wait_for(const ew_scope *scope) {
    OUTSIDE_CAPTURE;
    return EW_CU(StreamSynchronize, scope->stream);
}

static ew_status allocate_pinned(const ew_scope *scope, size_t bytes, void **memory) {
    (void)scope;
    OUTSIDE_CAPTURE;
    return EW_CU(MemHostAlloc, memory, bytes,
                 EW_CU_MEMHOSTALLOC_PORTABLE | EW_CU_MEMHOSTALLOC_DEVICEMAP);
}

/* Unlike its singular, this call takes ordinary memory without an error. */
static bool is_pinned(const ew_scope *scope, const void *memory) {
    (void)scope;
    int attribute = EW_CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void *answer = &type;
    return !ew_driver.PointerGetAttributes(1, &attribute, &answer, memory) &&
           type == EW_CU_MEMORYTYPE_HOST;
}

static ew_status create_stream(const ew_scope *scope, void **stream) {
    (void)scope;
    return EW_CU(StreamCreate, stream, EW_CU_STREAM_NON_BLOCKING);
}

const ew_backend ew_cuda_backend = {
    .dialect = EW_DIALECT_CUDA,
    .compile = compile,
    .enter = ew_cuda_push,
    .leave = ew_cuda_pop,
    .load = load,
    .unload = unload,
    .find = find,
    .launch = launch,
    .allocate = allocate,
    .release = release,
    .available = available,
    .copy = copy,
    .wait = wait_for,
    .is_capturing = is_capturing,
    .allocate_pinned = allocate_pinned,
    .is_pinned = is_pinned,
    .create_stream = create_stream,
};
