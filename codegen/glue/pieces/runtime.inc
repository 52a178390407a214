The adapter for the CUDA runtime API, where a plain call will not do. common.inc describes the
format.
//: ew_copy_rows

static int ew_copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t row_bytes, size_t rows, cudaMemcpyKind direction) {
    if (!row_bytes || !rows) return 0;
    return cudaMemcpy2D(to, to_pitch, from, from_pitch, row_bytes, rows, direction);
}
//: ew_borrow

/* Memory for the work that is queued on the stream from now until ew_give_back. */
template <typename Element> static int ew_borrow(Element **memory, size_t bytes, void *stream) {
    return bytes ? cudaMallocAsync(memory, bytes, (cudaStream_t)stream) : cudaSuccess;
}
//: ew_give_back

static void ew_give_back(void *memory, void *stream) {
    if (memory) cudaFreeAsync(memory, (cudaStream_t)stream);
}
//: ew_new_flag

/* A flag that a kernel raises when it meets an index out of range. */
static int ew_new_flag(int **flag, void *stream) {
    int status = ew_borrow(flag, sizeof(int), stream);
    if (!status) status = cudaMemsetAsync(*flag, 0, sizeof(int), (cudaStream_t)stream);
    return status;
}
//: ew_read_flag

static int ew_read_flag(const int *flag, void *stream) {
    const cudaStream_t queue = (cudaStream_t)stream;
    int raised = 0;
    int status = cudaMemcpyAsync(&raised, flag, sizeof raised, cudaMemcpyDeviceToHost, queue);
    if (!status) status = cudaStreamSynchronize(queue);
    return !status && raised ? STATUS_BAD_INDEX : status;
}
//: ew_launch

/* Like <<<grid, block>>>, but returns this launch's own status and leaves the caller's alone. */
template <typename Kernel, typename... Arguments>
static int ew_launch(Kernel kernel, long long grid_x, unsigned grid_y, unsigned block_x,
                     unsigned block_y, void *stream, Arguments... arguments) {
    if (grid_x > INT32_MAX) return STATUS_BAD_SIZE;
    cudaLaunchConfig_t launch = {};
    launch.gridDim = dim3((unsigned)grid_x, grid_y);
    launch.blockDim = dim3(block_x, block_y);
    launch.stream = (cudaStream_t)stream;
    return cudaLaunchKernelEx(&launch, kernel, arguments...);
}
