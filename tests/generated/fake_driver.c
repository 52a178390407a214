/* A libcuda.so.1 that runs nothing, fails a chosen call and counts what is not given back. It is
 * compiled against cuda.h, so its symbols and signatures are the real ones. */
#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int calls_until_failure, held;
static CUcontext current;

/* A call that can fail, and otherwise does `effect`. */
#define FALLIBLE(name, parameters, effect)                                                         \
    CUresult name parameters {                                                                     \
        if (--calls_until_failure == 0)                                                            \
            return CUDA_ERROR_OUT_OF_MEMORY;                                                       \
        effect;                                                                                    \
        return CUDA_SUCCESS;                                                                       \
    }

static CUdeviceptr take(size_t bytes) {
    held++;
    return (uintptr_t)calloc(1, bytes);
}

static void *at(CUdeviceptr address) {
    return (void *)(uintptr_t)address;
}

static CUresult give(void *memory) {
    held--;
    free(memory);
    return CUDA_SUCCESS;
}

FALLIBLE(cuInit, (unsigned flags), )
FALLIBLE(cuDeviceGet, (CUdevice * device, int ordinal), *device = ordinal)
FALLIBLE(cuDevicePrimaryCtxRetain, (CUcontext * made, CUdevice device), *made = (CUcontext)&held)
FALLIBLE(cuCtxGetCurrent, (CUcontext * context), *context = current)
FALLIBLE(cuCtxSetCurrent, (CUcontext context), current = context)
FALLIBLE(cuLibraryLoadData,
         (CUlibrary * library, const void *code, CUjit_option *jit, void **jit_values,
          unsigned jit_count, CUlibraryOption *options, void **values, unsigned count),
         *library = (CUlibrary)strcpy(at(take(strlen(code) + 1)), code))
FALLIBLE(cuMemAlloc, (CUdeviceptr * memory, size_t bytes), *memory = take(bytes))
FALLIBLE(cuMemAllocAsync, (CUdeviceptr * memory, size_t bytes, CUstream on), *memory = take(bytes))
FALLIBLE(cuMemcpyHtoD, (CUdeviceptr to, const void *from, size_t n), memcpy(at(to), from, n))
FALLIBLE(cuMemcpyDtoH, (void *to, CUdeviceptr from, size_t n), memcpy(to, at(from), n))
FALLIBLE(cuMemcpyDtoHAsync, (void *to, CUdeviceptr from, size_t n, CUstream on),
         memcpy(to, at(from), n))
FALLIBLE(cuMemcpy2DUnaligned, (const CUDA_MEMCPY2D *copy), )
FALLIBLE(cuMemsetD32Async, (CUdeviceptr to, unsigned value, size_t count, CUstream on), )
FALLIBLE(cuStreamSynchronize, (CUstream stream), )
FALLIBLE(cuLaunchKernel,
         (CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
          unsigned block_y, unsigned block_z, unsigned shared, CUstream on, void **arguments,
          void **extra),
         if (!kernel || !grid_x || !grid_y || !block_x || !block_y) abort())
FALLIBLE(cuLibraryGetKernel, (CUkernel * kernel, CUlibrary library, const char *name),
         *kernel = (CUkernel)strstr((char *)library, name))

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
