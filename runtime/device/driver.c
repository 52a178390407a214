/* Opens the CUDA driver, words its errors and asks it about the GPUs. */
#include "runtime/device/driver.h"

#include "runtime/toolchain/toolchain.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { API_VERSION = 12000 };

ew_driver_functions ew_driver;

static _Atomic enum { UNTRIED, STARTING, READY, ABSENT, FORKED } state;
static char why_absent[512];
static int gpu_count, driver_version;

static pthread_mutex_t background_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t background_done = PTHREAD_COND_INITIALIZER;
static int background_count;

static const char *advice(int result) {
    switch (result) {
    case EW_CUDA_ERROR_NOT_INITIALIZED:
        return "; CUDA does not work in a process forked from one that used it";
    case EW_CUDA_ERROR_INVALID_IMAGE:
    case EW_CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return "; the compiler may be newer than the driver: update the driver, or set "
               "EWISE_NVRTC to an older libnvrtc.so";
    case EW_CUDA_ERROR_ILLEGAL_ADDRESS:
    case EW_CUDA_ERROR_MISALIGNED_ADDRESS:
    case EW_CUDA_ERROR_LAUNCH_FAILED:
        return "; after this, the process cannot use the GPU again";
    default:
        return "";
    }
}

ew_status ew_driver_failure(const char *name, int result) {
    const char *code = NULL, *meaning = NULL;
    ew_driver.GetErrorName(result, &code);
    ew_driver.GetErrorString(result, &meaning);
    return ew_set_error(result == EW_CUDA_ERROR_OUT_OF_MEMORY ? EW_ERROR_MEMORY : EW_ERROR_DEVICE,
                        "%s failed: %s (%s, %d)%s", name, meaning ? meaning : "unknown error",
                        code ? code : "error", result, advice(result));
}

static void wait_for_background(void) {
    pthread_mutex_lock(&background_lock);
    while (background_count)
        pthread_cond_wait(&background_done, &background_lock);
    pthread_mutex_unlock(&background_lock);
}

static void before_fork(void) {
    pthread_mutex_lock(&background_lock);
}

static void in_parent(void) {
    pthread_mutex_unlock(&background_lock);
}

static void in_child(void) {
    background_count = 0;
    pthread_mutex_unlock(&background_lock);
    if (state == STARTING || state == READY)
        state = FORKED;
}

__attribute__((constructor)) static void watch_for_fork(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

/* Plain dlsym would give some functions' oldest forms, with 32-bit sizes. */
static ew_status bind_functions(void *library) {
    static const struct {
        const char *name;
        void **address;
    } functions[] = {
#define X(name, ...) {"cu" #name, (void **)&ew_driver.name},
        EW_DRIVER_FUNCTIONS(X)
#undef X
    };
    int (*look_up)(const char *, void **, int, uint64_t, int *) =
        (__typeof__(look_up))dlsym(library, "cuGetProcAddress_v2");
    if (!look_up)
        return ew_set_error(EW_ERROR_NO_DEVICE, "the NVIDIA driver is older than CUDA 12.0");
    for (int i = 0; i < EW_COUNT(functions); i++) {
        int found = 0;
        int result = look_up(functions[i].name, functions[i].address, API_VERSION,
                             EW_CU_GET_PROC_ADDRESS_LEGACY_STREAM, &found);
        if (result == EW_CUDA_ERROR_STUB_LIBRARY)
            return ew_set_error(EW_ERROR_NO_DEVICE,
                                "libcuda.so.1 is the toolkit's stub, not an NVIDIA driver");
        if (result || !*functions[i].address)
            return ew_set_error(EW_ERROR_NO_DEVICE, "the NVIDIA driver lacks %s (error %d)",
                                functions[i].name, result);
    }
    return EW_OK;
}

static ew_status open_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return ew_set_error(EW_ERROR_NO_DEVICE, "no NVIDIA driver (%s)", dlerror());
    /* The last exit handler runs first, and the driver adds its own in both of these steps. */
    atexit(wait_for_background);
    if (bind_functions(library) || EW_CU(Init, 0) || EW_CU(DriverGetVersion, &driver_version) ||
        EW_CU(DeviceGetCount, &gpu_count))
        return EW_ERROR_NO_DEVICE;
    atexit(wait_for_background);
    ew_compile_for_driver(driver_version);
    return gpu_count ? EW_OK : ew_set_error(EW_ERROR_NO_DEVICE, "the NVIDIA driver sees no GPU");
}

static void start_once(void) {
    state = STARTING;
    ew_status status = open_driver();
    if (status)
        snprintf(why_absent, sizeof why_absent, "%s", ew_error());
    state = status ? ABSENT : READY;
}

ew_status ew_driver_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (state == READY)
        return EW_OK;
    if (state == FORKED)
        return ew_set_error(EW_ERROR_NO_DEVICE,
                            "CUDA does not work after fork: use the cpu device, or start the "
                            "process with exec (in Python, the spawn method)");
    pthread_once(&once, start_once);
    return state == READY ? EW_OK : ew_set_error(EW_ERROR_NO_DEVICE, "%s", why_absent);
}

typedef struct {
    void (*work)(void *);
    void *argument;
} background_job;

static void count_background(int change) {
    pthread_mutex_lock(&background_lock);
    background_count += change;
    pthread_cond_broadcast(&background_done);
    pthread_mutex_unlock(&background_lock);
}

static void *run_background(void *given) {
    background_job job = *(background_job *)given;
    free(given);
    job.work(job.argument);
    count_background(-1);
    return NULL;
}

void ew_driver_in_background(void (*work)(void *), void *argument) {
    background_job *job = state == ABSENT || state == FORKED ? NULL : malloc(sizeof *job);
    if (!job)
        return;
    *job = (background_job){work, argument};
    if (state == UNTRIED)
        atexit(wait_for_background);
    count_background(1);
    /* The host's signals are for its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_background, job)) {
        free(job);
        count_background(-1);
    } else {
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

ew_status ew_gpu_count(int *count) {
    ew_status status = ew_driver_start();
    *count = status ? 0 : gpu_count;
    return status;
}

ew_status ew_driver_version(int *version) {
    ew_status status = ew_driver_start();
    *version = status ? 0 : driver_version;
    return status;
}

ew_status ew_gpu_describe(int ordinal, ew_gpu_info *info) {
    ew_status status = ew_driver_start();
    if (status)
        return status;
    if (ordinal < 0 || ordinal >= gpu_count)
        return ew_set_error(EW_ERROR_NO_DEVICE, "there is no GPU %d: the driver sees %d, from 0",
                            ordinal, gpu_count);
    int major = 0, minor = 0, l2_cache = 0, shared_memory = 0;
    const struct {
        int attribute, *value;
    } questions[] = {
        {EW_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {EW_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {EW_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &info->multiprocessors},
        {EW_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &l2_cache},
        {EW_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &shared_memory},
        {EW_CU_DEVICE_ATTRIBUTE_WARP_SIZE, &info->warp_size},
        {EW_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &info->max_threads_per_block},
        {EW_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
         &info->max_threads_per_multiprocessor},
        {EW_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &info->max_grid[0]},
        {EW_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &info->max_grid[1]},
        {EW_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &info->max_grid[2]},
    };
    status = EW_CU(DeviceGetName, info->name, sizeof info->name, ordinal);
    for (int i = 0; !status && i < EW_COUNT(questions); i++)
        status = EW_CU(DeviceGetAttribute, questions[i].value, questions[i].attribute, ordinal);
    info->arch = 10 * major + minor;
    info->l2_cache = (size_t)l2_cache;
    info->shared_memory_per_block = (size_t)shared_memory;
    return status ? status : EW_CU(DeviceTotalMem, &info->memory, ordinal);
}
