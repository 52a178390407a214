The adapter for the CUDA driver API. It follows nvrtc.inc or ptx.inc, which define ew_open_driver
and ew_load. common.inc describes the format.
//: ew_start

static pthread_mutex_t ew_lock = PTHREAD_MUTEX_INITIALIZER;
static CUlibrary ew_library; /* belongs to no context, so it serves them all */
static CUkernel ew_kernels[sizeof ew_kernel_names / sizeof *ew_kernel_names];

static int ew_load_kernels(void) {
    CUlibrary library = NULL;
    int status = ew_load(&library);
    for (int i = 0; !status && ew_kernel_names[i]; i++)
        status = cuLibraryGetKernel(&ew_kernels[i], library, ew_kernel_names[i]);
    if (!status)
        ew_library = library;
    else if (library)
        cuLibraryUnload(library);
    return status;
}

/* Loads the kernels, once. As in the CUDA runtime, a thread with no context gets GPU 0's. */
static int ew_start(void) {
    pthread_mutex_lock(&ew_lock);
    int status = ew_library ? 0 : ew_open_driver();
    CUcontext context = NULL;
    if (!status) status = cuCtxGetCurrent(&context);
    if (!status && !context) {
        CUdevice device = 0;
        status = cuDeviceGet(&device, 0);
        if (!status) status = cuDevicePrimaryCtxRetain(&context, device);
        if (!status) status = cuCtxSetCurrent(context);
    }
    if (!status && !ew_library) status = ew_load_kernels();
    pthread_mutex_unlock(&ew_lock);
    return status;
}
//: ew_allocate

static int ew_allocate(void **memory, size_t bytes) {
    CUdeviceptr address = 0;
    int status = bytes ? cuMemAlloc(&address, bytes) : 0;
    *memory = (void *)(uintptr_t)address;
    return status;
}
//: ew_release

static void ew_release(void *memory) {
    if (memory) cuMemFree((uintptr_t)memory);
}
//: ew_copy_in

static int ew_copy_in(void *to, const void *from, size_t bytes) {
    return bytes ? cuMemcpyHtoD((uintptr_t)to, from, bytes) : 0;
}
//: ew_copy_out

static int ew_copy_out(void *to, const void *from, size_t bytes) {
    return bytes ? cuMemcpyDtoH(to, (uintptr_t)from, bytes) : 0;
}
//: ew_copy_rows

/* `source` is where `from` lies; `to` lies on the other side. */
static int ew_copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t row_bytes, size_t rows, CUmemorytype source) {
    const CUDA_MEMCPY2D copy = {
        .srcMemoryType = source,
        .srcHost = from,
        .srcDevice = (uintptr_t)from,
        .srcPitch = from_pitch,
        .dstMemoryType = source == CU_MEMORYTYPE_HOST ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .dstHost = to,
        .dstDevice = (uintptr_t)to,
        .dstPitch = to_pitch,
        .WidthInBytes = row_bytes,
        .Height = rows,
    };
    return row_bytes && rows ? cuMemcpy2DUnaligned(&copy) : 0;
}
//: ew_borrow

/* Memory for the work that is queued on the stream from now until ew_give_back. */
static int ew_borrow(void **memory, size_t bytes, void *stream) {
    CUdeviceptr address = 0;
    int status = bytes ? cuMemAllocAsync(&address, bytes, stream) : 0;
    *memory = (void *)(uintptr_t)address;
    return status;
}
//: ew_give_back

static void ew_give_back(void *memory, void *stream) {
    if (memory) cuMemFreeAsync((uintptr_t)memory, stream);
}
//: ew_new_flag

/* A flag that a kernel raises when it meets an index out of range. */
static int ew_new_flag(void **flag, void *stream) {
    int status = ew_borrow(flag, sizeof(int), stream);
    if (!status) status = cuMemsetD32Async((uintptr_t)*flag, 0, 1, stream);
    return status;
}
//: ew_read_flag

static int ew_read_flag(const int *flag, void *stream) {
    int raised = 0;
    int status = cuMemcpyDtoHAsync(&raised, (uintptr_t)flag, sizeof raised, stream);
    if (!status) status = cuStreamSynchronize(stream);
    return !status && raised ? STATUS_BAD_INDEX : status;
}
//: ew_launch

static int ew_launch(int kernel, long long grid_x, unsigned grid_y, unsigned block_x,
                     unsigned block_y, void *stream, void **arguments) {
    if (grid_x > INT32_MAX) return STATUS_BAD_SIZE;
    return cuLaunchKernel((CUfunction)ew_kernels[kernel], (unsigned)grid_x, grid_y, 1, block_x,
                          block_y, 1, 0, stream, arguments, NULL);
}
//: ew_describe

static const char *ew_describe(int status) {
    const char *text = NULL;
    pthread_mutex_lock(&ew_lock);
    if (ew_library || ew_open_driver() != STATUS_NO_GPU) cuGetErrorString((CUresult)status, &text);
    pthread_mutex_unlock(&ew_lock);
    return text ? text : "unknown error";
}
