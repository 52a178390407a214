/* Compiles CUDA C: chooses the compiler and its flags, and asks the disk cache first. */
#include "runtime/toolchain/cuda.h"

#include "runtime/base/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ew_cuda_flags ew_flags_for(const ew_cuda_job *job) {
    ew_cuda_flags flags = {0};
    flags.items[flags.count++] = job->fast_math ? "--use_fast_math" : "--fmad=false";
    if (job->lines)
        flags.items[flags.count++] = "--generate-line-info";
    if (job->inspect)
        flags.items[flags.count++] = "--ptxas-options=-v";
    return flags;
}

static const ew_cuda_compiler *compiler_of(const ew_options *options) {
    return options && options->compiler == EW_NVCC ? &ew_nvcc : &ew_nvrtc;
}

static ew_cuda_job job_for(const char *source, int arch, ew_cuda_product product,
                           const ew_options *options) {
    if (product == EW_LOADABLE && options && options->compiler == EW_DRIVER_JIT)
        product = EW_PTX;
    return (ew_cuda_job){.source = source,
                         .arch = arch,
                         .product = product,
                         .fast_math = options && options->fast_math};
}

static ew_key key_of(const ew_cuda_job *job) {
    ew_key key = {0};
    int settings[] = {job->arch, (int)job->product};
    ew_key_add_text(&key, EW_VERSION);
    ew_key_add_text(&key, job->source);
    ew_key_add(&key, settings, sizeof settings);
    ew_cuda_flags flags = ew_flags_for(job);
    for (int i = 0; i < flags.count; i++)
        ew_key_add_text(&key, flags.items[i]);
    return key;
}

ew_status ew_compile_cuda(const char *source, int arch, ew_cuda_product product,
                          const ew_options *options, ew_binary *binary) {
    const ew_cuda_compiler *compiler = compiler_of(options);
    ew_cuda_job job = job_for(source, arch, product, options);
    ew_key key = key_of(&job);
    ew_status status = compiler->identify(&job, &key);
    if (status || ew_cache_read(key, options, binary))
        return status;

    int64_t start = ew_trace_start(options);
    ew_cuda_build build = {0};
    status = compiler->compile(&job, &build);
    if (!status) {
        ew_binary *made = build.cubin.bytes ? &build.cubin : &build.ptx;
        char target[32];
        snprintf(target, sizeof target, "sm_%d", arch);
        ew_trace(options, start, "compile", "%s: %s of CUDA C to %s of %s for %s", compiler->name,
                 ew_bytes_text(strlen(source)).text, ew_bytes_text(made->size).text,
                 made == &build.ptx ? "PTX" : "cubin", arch ? target : "any GPU");
        *binary = *made;
        *made = (ew_binary){0};
        ew_cache_write(key, options, binary);
    }
    ew_cuda_build_free(&build);
    return status;
}

ew_status ew_inspect_cuda(const char *source, int arch, bool lines, const ew_options *options,
                          ew_cuda_build *build) {
    ew_cuda_job job = job_for(source, arch, EW_CUBIN, options);
    job.inspect = true;
    job.lines = lines;
    *build = (ew_cuda_build){0};
    ew_status status = compiler_of(options)->compile(&job, build);
    if (status)
        ew_cuda_build_free(build);
    return status;
}

void ew_cuda_build_free(ew_cuda_build *build) {
    free(build->ptx.bytes);
    free(build->cubin.bytes);
    free(build->log.bytes);
    *build = (ew_cuda_build){0};
}
