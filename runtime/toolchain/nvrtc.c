/* NVRTC, the run-time CUDA compiler: a library that is opened when first needed. */
#include "runtime/toolchain/cuda.h"
#include "runtime/toolchain/tools.h"

#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each returns 0 on success. */
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(Version, int *, int *)                                                                       \
    X(GetNumSupportedArchs, int *)                                                                 \
    X(GetSupportedArchs, int *)                                                                    \
    X(CreateProgram, void **, const char *, const char *, int, const char *const *,                \
      const char *const *)                                                                         \
    X(CompileProgram, void *, int, const char *const *)                                            \
    X(DestroyProgram, void **)                                                                     \
    X(GetProgramLogSize, void *, size_t *)                                                         \
    X(GetProgramLog, void *, char *)                                                               \
    X(GetPTXSize, void *, size_t *)                                                                \
    X(GetPTX, void *, char *)                                                                      \
    X(GetCUBINSize, void *, size_t *)                                                              \
    X(GetCUBIN, void *, char *)

enum { MAX_ARCHS = 64, OLDEST_ARCH_OF_13 = 75, KEPT_HEAP_BYTES = 32 << 20 };

typedef struct {
    const char *file_name;
    ew_path path; /* empty until it is found */
    int version;  /* 0 until it is loaded */
    int archs[MAX_ARCHS], arch_count;
#define X(name, ...) int (*name)(__VA_ARGS__);
    NVRTC_FUNCTIONS(X)
#undef X
} library;

static library nvrtc13 = {.file_name = "libnvrtc.so.13"}, nvrtc12 = {.file_name = "libnvrtc.so.12"};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int driver_version;

void ew_compile_for_driver(int version) {
    driver_version = version;
}

static bool locate(library *nvrtc) {
    ew_path path;
    if (*nvrtc->path)
        return true;
    const char *chosen = ew_environment("EWISE_NVRTC");
    if (chosen)
        return ew_make_path(nvrtc->path, "%s", chosen);
    if (ew_find_cuda_library(nvrtc->file_name, path))
        return ew_make_path(nvrtc->path, "%s", path);
    Dl_info about;
    void *handle = dlopen(nvrtc->file_name, RTLD_LAZY);
    return handle && dladdr(dlsym(handle, "nvrtcVersion"), &about) &&
           ew_make_path(nvrtc->path, "%s", about.dli_fname);
}

/* The newer one, unless the driver or the GPU is too old for its code. */
static library *choose(int arch) {
    bool old = (driver_version && driver_version < 13000) || (arch && arch < OLDEST_ARCH_OF_13);
    library *first = old ? &nvrtc12 : &nvrtc13, *second = old ? &nvrtc13 : &nvrtc12;
    pthread_mutex_lock(&lock);
    library *found = locate(first) ? first : locate(second) ? second : NULL;
    pthread_mutex_unlock(&lock);
    if (!found)
        ew_set_error(EW_ERROR_COMPILER,
                     "NVRTC 12 or 13 was not found: install the CUDA toolkit or run `pip install "
                     "nvidia-cuda-nvrtc`, or set EWISE_NVRTC to the path of libnvrtc.so");
    return found;
}

/* NVRTC opens this companion by its bare name, which old versions do not seek beside themselves. */
static void load_builtins(const library *nvrtc, int major, int minor) {
    const char *slash = strrchr(nvrtc->path, '/');
    ew_path path;
    if (slash && ew_make_path(path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - nvrtc->path),
                              nvrtc->path, major, minor))
        dlopen(path, RTLD_LAZY);
}

/* A compile takes megabytes of heap in small blocks. glibc would hand them back to the kernel after
 * each and fault them in for the next, unless it has seen a block this large freed: mallopt(3). */
static void keep_heap_between_compiles(void) {
    void *volatile block = malloc(KEPT_HEAP_BYTES / 2);
    free(block);
}

static ew_status load(library *nvrtc) {
    void *handle = dlopen(nvrtc->path, RTLD_LAZY);
    if (!handle)
        return ew_set_error(EW_ERROR_COMPILER, "cannot load NVRTC: %s", dlerror());
    int missing = 0, major = 0, minor = 0;
#define X(name, ...) missing += !(nvrtc->name = (int (*)(__VA_ARGS__))dlsym(handle, "nvrtc" #name));
    NVRTC_FUNCTIONS(X)
#undef X
    if (missing || nvrtc->Version(&major, &minor) || major < 12 ||
        nvrtc->GetNumSupportedArchs(&nvrtc->arch_count) || nvrtc->arch_count > MAX_ARCHS ||
        nvrtc->GetSupportedArchs(nvrtc->archs))
        return ew_set_error(EW_ERROR_COMPILER, "%s is not NVRTC 12 or later", nvrtc->path);
    load_builtins(nvrtc, major, minor);
    keep_heap_between_compiles();
    nvrtc->version = 1000 * major + 10 * minor;
    return EW_OK;
}

static const library *open_library(int arch) {
    library *nvrtc = choose(arch);
    pthread_mutex_lock(&lock);
    bool loaded = nvrtc && (nvrtc->version || !load(nvrtc));
    pthread_mutex_unlock(&lock);
    return loaded ? nvrtc : NULL;
}

ew_status ew_nvrtc_version(int *version) {
    const library *nvrtc = open_library(0);
    *version = nvrtc ? nvrtc->version : 0;
    return nvrtc ? EW_OK : EW_ERROR_COMPILER;
}

static ew_status identify(const ew_cuda_job *job, ew_key *key) {
    const library *nvrtc = choose(job->arch);
    if (!nvrtc)
        return EW_ERROR_COMPILER;
    ew_key_add_file(key, nvrtc->path);
    return EW_OK;
}

/* The newest architecture that NVRTC knows and `arch` can run, or 0. They come oldest first. */
static int nearest_arch(const library *nvrtc, int arch) {
    int nearest = arch ? 0 : nvrtc->archs[0];
    for (int i = 0; i < nvrtc->arch_count; i++)
        if (nvrtc->archs[i] <= arch)
            nearest = nvrtc->archs[i];
    return nearest;
}

static ew_cuda_flags flags_for(const library *nvrtc, const ew_cuda_job *job, const char *target) {
    ew_cuda_flags flags = ew_flags_for(job);
    flags.items[flags.count++] = target;
    flags.items[flags.count++] = "--modify-stack-limit=false"; /* the limit is the process's */
    if (nvrtc->version >= 12040)
        flags.items[flags.count++] = "--minimal";
    if (nvrtc->version >= 12090) /* else it opens the driver for a cache of its own */
        flags.items[flags.count++] = "--no-cache";
    return flags;
}

/* NVRTC reads numbers in the thread's locale and changes it. Before 12.4 it changes the process's
 * too, so those versions take turns. Returns nonzero on failure. */
static int compile_in_c_locale(const library *nvrtc, void *program, const ew_cuda_flags *flags) {
    bool meddles = nvrtc->version < 12040;
    char numeric[256] = "C";
    if (meddles) {
        pthread_mutex_lock(&lock);
        snprintf(numeric, sizeof numeric, "%s", setlocale(LC_NUMERIC, NULL));
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
    int result = nvrtc->CompileProgram(program, flags->count, flags->items);
    uselocale(before);
    if (plain)
        freelocale(plain);
    if (meddles) {
        setlocale(LC_NUMERIC, numeric);
        pthread_mutex_unlock(&lock);
    }
    return result;
}

static ew_status fetch(void *program, int (*measure)(void *, size_t *), int (*get)(void *, char *),
                       bool is_text, ew_binary *binary) {
    size_t size = 0;
    bool measured = !measure(program, &size);
    ew_status status = ew_binary_create(size, binary);
    if (status)
        return status;
    if (!measured || get(program, binary->bytes))
        return ew_set_error(EW_ERROR_COMPILER, "NVRTC did not hand over its output");
    if (is_text)
        binary->size = strlen(binary->bytes);
    return EW_OK;
}

static ew_status compile(const ew_cuda_job *job, ew_cuda_build *build) {
    const library *nvrtc = open_library(job->arch);
    if (!nvrtc)
        return EW_ERROR_COMPILER;
    int arch = nearest_arch(nvrtc, job->arch);
    bool exact = !job->arch || arch == job->arch;
    if (!arch || (!exact && job->product != EW_LOADABLE))
        return ew_set_error(EW_ERROR_COMPILER,
                            "NVRTC %d.%d does not know sm_%d; its oldest is sm_%d and newest sm_%d",
                            nvrtc->version / 1000, nvrtc->version % 1000 / 10, job->arch,
                            nvrtc->archs[0], nvrtc->archs[nvrtc->arch_count - 1]);
    bool cubin = exact && job->product != EW_PTX;
    char target[32];
    snprintf(target, sizeof target, "-arch=%s_%d", cubin ? "sm" : "compute", arch);
    ew_cuda_flags flags = flags_for(nvrtc, job, target);

    void *program = NULL;
    if (nvrtc->CreateProgram(&program, job->source, "kernel.cu", 0, NULL, NULL))
        return ew_set_error(EW_ERROR_MEMORY, "out of memory");
    int failure = compile_in_c_locale(nvrtc, program, &flags);
    ew_status status =
        fetch(program, nvrtc->GetProgramLogSize, nvrtc->GetProgramLog, true, &build->log);
    if (!status && failure)
        status = ew_set_error(EW_ERROR_COMPILER, "NVRTC failed with error %d:\n%s", failure,
                              (const char *)build->log.bytes);
    if (!status && (!cubin || job->inspect))
        status = fetch(program, nvrtc->GetPTXSize, nvrtc->GetPTX, true, &build->ptx);
    if (!status && cubin)
        status = fetch(program, nvrtc->GetCUBINSize, nvrtc->GetCUBIN, false, &build->cubin);
    nvrtc->DestroyProgram(&program);
    return status;
}

const ew_cuda_compiler ew_nvrtc = {"NVRTC", identify, compile};
