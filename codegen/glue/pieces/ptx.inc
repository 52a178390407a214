How the driver adapter starts in ptx mode, with no toolkit. common.inc describes the format.
//:

/* What this file uses of the CUDA driver API, so that building it takes no toolkit. */
typedef int CUresult, CUdevice;
typedef unsigned long long CUdeviceptr;
typedef void *CUcontext, *CUlibrary, *CUkernel, *CUfunction;
//: CUDA_MEMCPY2D
typedef enum { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE = 2 } CUmemorytype;
typedef struct {
    size_t srcXInBytes, srcY;
    CUmemorytype srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    void *srcArray;
    size_t srcPitch, dstXInBytes, dstY;
    CUmemorytype dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    void *dstArray;
    size_t dstPitch, WidthInBytes, Height;
} CUDA_MEMCPY2D;
//:

static CUresult (*cuInit)(unsigned flags);
static CUresult (*cuGetErrorString)(CUresult error, const char **text);
static CUresult (*cuDeviceGet)(CUdevice *device, int ordinal);
static CUresult (*cuDevicePrimaryCtxRetain)(CUcontext *context, CUdevice device);
static CUresult (*cuCtxGetCurrent)(CUcontext *context);
static CUresult (*cuCtxSetCurrent)(CUcontext context);
static CUresult (*cuLibraryLoadData)(CUlibrary *library, const void *code, int *jit_options,
                                     void **jit_values, unsigned jit_count, int *options,
                                     void **values, unsigned count);
static CUresult (*cuLibraryGetKernel)(CUkernel *kernel, CUlibrary library, const char *name);
static CUresult (*cuLibraryUnload)(CUlibrary library);
//: cuMemAlloc
static CUresult (*cuMemAlloc)(CUdeviceptr *memory, size_t bytes);
//: cuMemFree
static CUresult (*cuMemFree)(CUdeviceptr memory);
//: cuMemcpyHtoD
static CUresult (*cuMemcpyHtoD)(CUdeviceptr to, const void *from, size_t bytes);
//: cuMemcpyDtoH
static CUresult (*cuMemcpyDtoH)(void *to, CUdeviceptr from, size_t bytes);
//: cuMemcpy2DUnaligned
static CUresult (*cuMemcpy2DUnaligned)(const CUDA_MEMCPY2D *copy);
//: cuMemAllocAsync
static CUresult (*cuMemAllocAsync)(CUdeviceptr *memory, size_t bytes, void *stream);
//: cuMemFreeAsync
static CUresult (*cuMemFreeAsync)(CUdeviceptr memory, void *stream);
//: cuMemsetD32Async
static CUresult (*cuMemsetD32Async)(CUdeviceptr to, unsigned value, size_t count, void *stream);
//: cuMemcpyDtoHAsync
static CUresult (*cuMemcpyDtoHAsync)(void *to, CUdeviceptr from, size_t bytes, void *stream);
//: cuStreamSynchronize
static CUresult (*cuStreamSynchronize)(void *stream);
//: cuLaunchKernel
static CUresult (*cuLaunchKernel)(CUfunction kernel, unsigned grid_x, unsigned grid_y,
                                  unsigned grid_z, unsigned block_x, unsigned block_y,
                                  unsigned block_z, unsigned shared_bytes, void *stream,
                                  void **arguments, void **extra);
//:

static const struct {
    void *pointer;
    const char *symbol;
} ew_driver_functions[] = {
    {&cuInit, "cuInit"},
    {&cuGetErrorString, "cuGetErrorString"},
    {&cuDeviceGet, "cuDeviceGet"},
    {&cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain"},
    {&cuCtxGetCurrent, "cuCtxGetCurrent"},
    {&cuCtxSetCurrent, "cuCtxSetCurrent"},
    {&cuLibraryLoadData, "cuLibraryLoadData"},
    {&cuLibraryGetKernel, "cuLibraryGetKernel"},
    {&cuLibraryUnload, "cuLibraryUnload"},
//: cuMemAlloc
    {&cuMemAlloc, "cuMemAlloc_v2"},
//: cuMemFree
    {&cuMemFree, "cuMemFree_v2"},
//: cuMemcpyHtoD
    {&cuMemcpyHtoD, "cuMemcpyHtoD_v2"},
//: cuMemcpyDtoH
    {&cuMemcpyDtoH, "cuMemcpyDtoH_v2"},
//: cuMemcpy2DUnaligned
    {&cuMemcpy2DUnaligned, "cuMemcpy2DUnaligned_v2"},
//: cuMemAllocAsync
    {&cuMemAllocAsync, "cuMemAllocAsync"},
//: cuMemFreeAsync
    {&cuMemFreeAsync, "cuMemFreeAsync"},
//: cuMemsetD32Async
    {&cuMemsetD32Async, "cuMemsetD32Async"},
//: cuMemcpyDtoHAsync
    {&cuMemcpyDtoHAsync, "cuMemcpyDtoHAsync_v2"},
//: cuStreamSynchronize
    {&cuStreamSynchronize, "cuStreamSynchronize"},
//: cuLaunchKernel
    {&cuLaunchKernel, "cuLaunchKernel"},
//:
    {NULL, NULL},
};

static int ew_open_driver(void) {
    static void *driver; /* stays open */
    if (!driver) driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) return STATUS_NO_GPU;
    for (int i = 0; ew_driver_functions[i].symbol; i++) {
        void *function = dlsym(driver, ew_driver_functions[i].symbol);
        if (!function) return STATUS_NO_GPU;
        memcpy(ew_driver_functions[i].pointer, &function, sizeof function);
    }
    return cuInit(0);
}

/* The driver compiles the PTX for each GPU that runs it. */
static int ew_load(CUlibrary *library) {
    return cuLibraryLoadData(library, ew_ptx, NULL, NULL, 0, NULL, NULL, 0);
}
