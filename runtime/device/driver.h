/* The part of the CUDA driver's API that ewise uses, declared here so that it builds and loads
 * without CUDA. Handles are plain pointers, and a device is its ordinal. */
#ifndef EW_DRIVER_H
#define EW_DRIVER_H

#include "runtime/device/device.h"

/* A name without its "cu", then the parameters as of CUDA 12.0. Each returns 0 on success. */
#define EW_DRIVER_FUNCTIONS(X)                                                                     \
    X(GetErrorName, int, const char **)                                                            \
    X(GetErrorString, int, const char **)                                                          \
    X(Init, unsigned)                                                                              \
    X(DriverGetVersion, int *)                                                                     \
    X(DeviceGetCount, int *)                                                                       \
    X(DeviceGetName, char *, int, int)                                                             \
    X(DeviceGetAttribute, int *, int, int)                                                         \
    X(DeviceTotalMem, size_t *, int)                                                               \
    X(DevicePrimaryCtxGetState, int, unsigned *, int *)                                            \
    X(DevicePrimaryCtxRetain, void **, int)                                                        \
    X(CtxGetCurrent, void **)                                                                      \
    X(CtxGetId, void *, unsigned long long *)                                                      \
    X(CtxGetDevice, int *)                                                                         \
    X(CtxPushCurrent, void *)                                                                      \
    X(CtxPopCurrent, void **)                                                                      \
    X(StreamGetCtx, void *, void **)                                                               \
    X(StreamCreate, void **, unsigned)                                                             \
    X(StreamDestroy, void *)                                                                       \
    X(StreamSynchronize, void *)                                                                   \
    X(StreamIsCapturing, void *, int *)                                                            \
    X(ThreadExchangeStreamCaptureMode, int *)                                                      \
    X(ModuleLoadData, void **, const void *)                                                       \
    X(ModuleUnload, void *)                                                                        \
    X(ModuleGetFunction, void **, void *, const char *)                                            \
    X(LaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
      void *, void **, void **)                                                                    \
    X(MemPoolCreate, void **, const ew_pool_properties *)                                          \
    X(MemPoolSetAttribute, void *, int, void *)                                                    \
    X(MemPoolGetAttribute, void *, int, void *)                                                    \
    X(MemAllocFromPoolAsync, void **, size_t, void *, void *)                                      \
    X(MemFreeAsync, void *, void *)                                                                \
    X(MemAlloc, void **, size_t)                                                                   \
    X(MemFree, void *)                                                                             \
    X(MemGetInfo, size_t *, size_t *)                                                              \
    X(MemHostAlloc, void **, size_t, unsigned)                                                     \
    X(MemFreeHost, void *)                                                                         \
    X(PointerGetAttributes, unsigned, int *, void **, const void *)                                \
    X(MemcpyHtoDAsync, void *, const void *, size_t, void *)                                       \
    X(MemcpyDtoHAsync, void *, const void *, size_t, void *)                                       \
    X(MemcpyDtoDAsync, void *, const void *, size_t, void *)

/* Each is EW_ and its name in cuda.h. A test compares the two. */
#define EW_DRIVER_CONSTANTS(X)                                                                     \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                                                               \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                 \
    X(CUDA_ERROR_INVALID_IMAGE, 200)                                                               \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                     \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                             \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                                          \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)                                                               \
    X(CU_GET_PROC_ADDRESS_LEGACY_STREAM, 1)                                                        \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                                       \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                                                       \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                                                       \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)                                          \
    X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                                           \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                       \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)                                      \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                                             \
    X(CU_STREAM_NON_BLOCKING, 1)                                                                   \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                                           \
    X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                                            \
    X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                                                              \
    X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                                                        \
    X(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, 5)                                                     \
    X(CU_MEMPOOL_ATTR_USED_MEM_CURRENT, 7)                                                         \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                                                                 \
    X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                                                                \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                         \
    X(CU_MEMORYTYPE_HOST, 1)

enum {
#define X(name, value) EW_##name = (value),
    EW_DRIVER_CONSTANTS(X)
#undef X
};

/* CUmemPoolProps. */
typedef struct {
    int allocation_type, handle_types, location_type, location;
    void *unused[9];
} ew_pool_properties;

typedef struct {
#define X(name, ...) int (*name)(__VA_ARGS__);
    EW_DRIVER_FUNCTIONS(X)
#undef X
} ew_driver_functions;

/* Good once ew_driver_start has succeeded. */
extern ew_driver_functions ew_driver;

/* Opens and initialises the driver, the first time. Fails with EW_ERROR_NO_DEVICE. */
ew_status ew_driver_start(void);
/* Runs work that uses the driver on a thread of its own, if there can be one. The process's exit
 * waits for it. */
void ew_driver_in_background(void (*work)(void *), void *argument);

/* Sets the message, and never returns EW_OK. */
ew_status ew_driver_failure(const char *name, int result);

static inline ew_status ew_driver_check(const char *name, int result) {
    return result ? ew_driver_failure(name, result) : EW_OK;
}

/* Calls the driver and gives an ew_status. */
#define EW_CU(name, ...) ew_driver_check("cu" #name, ew_driver.name(__VA_ARGS__))

#endif
