How the driver adapter starts in nvrtc mode. common.inc describes the format.
//: ew_open_driver

static int ew_open_driver(void) {
    return cuInit(0);
}
//: ew_load

/* The newest architecture that NVRTC knows and that every GPU here can run, or else 0. */
static int ew_choose_architecture(void) {
    int known[128], known_count = 0, gpu_count = 0, oldest = INT32_MAX, chosen = 0;
    if (nvrtcGetNumSupportedArchs(&known_count) || known_count > 128 ||
        nvrtcGetSupportedArchs(known) || cuDeviceGetCount(&gpu_count))
        return 0;
    for (int i = 0; i < gpu_count; i++) {
        CUdevice gpu = 0;
        int major = 0, minor = 0;
        if (cuDeviceGet(&gpu, i) ||
            cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu) ||
            cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu))
            return 0;
        const int architecture = 10 * major + minor;
        if (architecture >= known[0] && architecture < oldest) oldest = architecture;
    }
    for (int i = 0; i < known_count && known[i] <= oldest; i++)
        chosen = known[i];
    return chosen;
}

/* NVRTC compiles the source to PTX, and the driver compiles that for each GPU that runs it. */
static int ew_load(CUlibrary *library) {
    char target[48];
    snprintf(target, sizeof target, "--gpu-architecture=compute_%d", ew_choose_architecture());
    const char *const options[] = {target, ew_arithmetic_option};
    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, ew_source, "kernels.cu", 0, NULL, NULL))
        return STATUS_NO_KERNELS;

    int status = 0;
    size_t size = 0;
    char *ptx = NULL;
    if (nvrtcCompileProgram(program, 2, options) || nvrtcGetPTXSize(program, &size))
        status = STATUS_NO_KERNELS;
    if (!status && !(ptx = malloc(size))) status = STATUS_NO_MEMORY;
    if (!status && nvrtcGetPTX(program, ptx)) status = STATUS_NO_KERNELS;
    if (!status) status = cuLibraryLoadData(library, ptx, NULL, NULL, 0, NULL, NULL, 0);
    free(ptx);
    nvrtcDestroyProgram(&program);
    return status;
}
