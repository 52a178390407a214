/* A libcuda.so.1 that runs kernels on the simulator, fails a chosen call and counts what is not
 * given back. It is compiled against cuda.h, so its symbols and signatures are the real ones. The
 * simulator cannot run PTX: `simulate` gives it the same kernels as CUDA C. */
#include "runtime/device/device.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int calls_until_failure, held;
static CUcontext current;
static ew_scope scope;
static void *module;

static void must(ew_status status) {
    if (status) {
        fprintf(stderr, "%s\n", ew_error());
        abort();
    }
}

/* `signatures` has each kernel's name, the types of its parameters and NULL; then another NULL. */
void simulate(const char *source, const char *const *signatures) {
    static ew_unit unit;
    ew_kernels kernels = {0};
    for (; *signatures; signatures++) {
        ew_kernel kernel = {.name = *signatures};
        while (*++signatures)
            EW_PUSH(&unit, kernel.parameters, {.type = *signatures});
        EW_PUSH(&unit, kernels, kernel);
    }
    ew_binary binary;
    must(ew_sim_enter(&(ew_queue){EW_SIM}, &scope));
    must(scope.context->backend->compile(source, kernels, 0, &(ew_options){0}, &binary));
    must(scope.context->backend->load(&scope, &binary, &module));
}

static CUdeviceptr take(size_t bytes) {
    void *memory = NULL;
    must(bytes ? scope.context->backend->allocate(&scope, bytes, &memory) : EW_ERROR_VALUE);
    held++;
    return (uintptr_t)memory;
}

static void *at(CUdeviceptr address) {
    return (void *)(uintptr_t)address;
}

static CUresult give(void *memory) {
    must(scope.context->backend->release(&scope, memory));
    held--;
    return CUDA_SUCCESS;
}

static void copy_rows(const CUDA_MEMCPY2D *copy) {
    char *to = copy->dstMemoryType == CU_MEMORYTYPE_HOST ? copy->dstHost : at(copy->dstDevice);
    const char *from =
        copy->srcMemoryType == CU_MEMORYTYPE_HOST ? copy->srcHost : at(copy->srcDevice);
    for (size_t row = 0; row < copy->Height; row++)
        memcpy(to + row * copy->dstPitch, from + row * copy->srcPitch, copy->WidthInBytes);
}

static void launch(void *function, const unsigned sizes[4], void **arguments) {
    const ew_launch work = {
        function, {sizes[0], sizes[1]}, {sizes[2], sizes[3]}, arguments, &(ew_kernel){.name = ""}};
    must(scope.context->backend->launch(&scope, &work));
}

/* A call that can fail, and otherwise has an effect. */
#define FALLIBLE(name, parameters, ...)                                                            \
    CUresult name parameters {                                                                     \
        if (--calls_until_failure == 0)                                                            \
            return CUDA_ERROR_OUT_OF_MEMORY;                                                       \
        __VA_ARGS__;                                                                               \
        return CUDA_SUCCESS;                                                                       \
    }

FALLIBLE(cuInit, (unsigned flags), )
FALLIBLE(cuDeviceGet, (CUdevice * device, int ordinal), *device = ordinal)
FALLIBLE(cuDevicePrimaryCtxRetain, (CUcontext * made, CUdevice device), *made = (CUcontext)&held)
FALLIBLE(cuCtxGetCurrent, (CUcontext * context), *context = current)
FALLIBLE(cuCtxSetCurrent, (CUcontext context), current = context)
FALLIBLE(cuLibraryLoadData,
         (CUlibrary * library, const void *code, CUjit_option *jit, void **jit_values,
          unsigned jit_count, CUlibraryOption *options, void **values, unsigned count),
         *library = at(take(1)))
FALLIBLE(cuLibraryGetKernel, (CUkernel * kernel, CUlibrary library, const char *name),
         must(scope.context->backend->find(&scope, module, name, (void **)kernel)))
FALLIBLE(cuMemAlloc, (CUdeviceptr * memory, size_t bytes), *memory = take(bytes))
FALLIBLE(cuMemAllocAsync, (CUdeviceptr * memory, size_t bytes, CUstream on), *memory = take(bytes))
FALLIBLE(cuMemcpyHtoD, (CUdeviceptr to, const void *from, size_t n), memcpy(at(to), from, n))
FALLIBLE(cuMemcpyDtoH, (void *to, CUdeviceptr from, size_t n), memcpy(to, at(from), n))
FALLIBLE(cuMemcpyHtoDAsync, (CUdeviceptr to, const void *from, size_t n, CUstream on),
         memcpy(at(to), from, n))
FALLIBLE(cuMemcpyDtoHAsync, (void *to, CUdeviceptr from, size_t n, CUstream on),
         memcpy(to, at(from), n))
FALLIBLE(cuMemcpy2DUnaligned, (const CUDA_MEMCPY2D *copy), copy_rows(copy))
FALLIBLE(cuMemsetD32Async, (CUdeviceptr to, unsigned value, size_t count, CUstream on),
         memset(at(to), (int)value, 4 * count))
FALLIBLE(cuStreamCreate, (CUstream * stream, unsigned flags), *stream = NULL)
FALLIBLE(cuStreamDestroy, (CUstream stream), )
FALLIBLE(cuStreamSynchronize, (CUstream stream), )
FALLIBLE(cuLaunchKernel,
         (CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
          unsigned block_y, unsigned block_z, unsigned shared, CUstream on, void **arguments,
          void **extra),
         launch(kernel, (unsigned[]){grid_x, grid_y, block_x, block_y}, arguments))

CUresult cuLibraryUnload(CUlibrary library) {
    return give(library);
}

CUresult cuMemFree(CUdeviceptr memory) {
    return give(at(memory));
}

CUresult cuMemFreeAsync(CUdeviceptr memory, CUstream on) {
    return give(at(memory));
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    *text = "the fake driver failed";
    return CUDA_SUCCESS;
}
