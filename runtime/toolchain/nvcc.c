/* nvcc, the ahead-of-time CUDA compiler, run as another process. */
#include "runtime/toolchain/cuda.h"
#include "runtime/toolchain/tools.h"

#include <stdio.h>
#include <string.h>

static ew_status find_nvcc(ew_path path) {
    if (ew_find_cuda_program("nvcc", path))
        return EW_OK;
    return ew_set_error(EW_ERROR_COMPILER, "nvcc was not found: put the CUDA toolkit's bin folder "
                                           "on PATH, or set CUDA_HOME to the toolkit");
}

static ew_status identify(const ew_cuda_job *job, ew_key *key) {
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    (void)job;
    ew_path path;
    ew_status status = find_nvcc(path);
    if (status)
        return status;
    ew_key_add_file(key, path);
    for (int i = 0; i < EW_COUNT(variables); i++) {
        const char *flags = ew_environment(variables[i]);
        ew_key_add_text(key, flags ? flags : "");
    }
    return EW_OK;
}

static ew_status run_nvcc(const ew_cuda_job *job, const char *phase, ew_binary *output,
                          ew_binary *log) {
    ew_path path;
    ew_status status = find_nvcc(path);
    if (status)
        return status;
    ew_cuda_flags flags = ew_flags_for(job);
    char target[32];
    snprintf(target, sizeof target, "-arch=sm_%d", job->arch);
    if (job->arch)
        flags.items[flags.count++] = target;
    enum { FIXED = 5 };
    const char *arguments[FIXED + EW_COUNT(flags.items)] = {path, phase, "kernel.cu", "-o", "out"};
    memcpy((void *)(arguments + FIXED), (const void *)flags.items, sizeof flags.items);
    ew_tool_run run = {arguments, "kernel.cu", job->source, strlen(job->source), "out"};
    return ew_run_tool(&run, output, log);
}

static ew_status compile(const ew_cuda_job *job, ew_cuda_build *build) {
    ew_status status = EW_OK;
    if (job->product == EW_PTX || job->inspect)
        status = run_nvcc(job, "-ptx", &build->ptx, NULL);
    if (!status && job->product != EW_PTX)
        status = run_nvcc(job, "-cubin", &build->cubin, &build->log);
    return status;
}

const ew_cuda_compiler ew_nvcc = {"nvcc", identify, compile};
