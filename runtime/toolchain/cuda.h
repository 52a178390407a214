/* What the two CUDA compilers, NVRTC and nvcc, have in common. */
#ifndef EW_TOOLCHAIN_CUDA_H
#define EW_TOOLCHAIN_CUDA_H

#include "runtime/toolchain/cache.h"
#include "runtime/toolchain/toolchain.h"

typedef struct {
    const char *source;
    int arch;
    ew_cuda_product product;
    bool fast_math;
    bool inspect; /* make the PTX and the log as well as the cubin */
    bool lines;
} ew_cuda_job;

typedef struct {
    const char *name;
    /* Adds the compiler that would do the job to the key, as a rule without loading it. */
    ew_status (*identify)(const ew_cuda_job *job, ew_key *key);
    /* The caller frees the build, also on failure. */
    ew_status (*compile)(const ew_cuda_job *job, ew_cuda_build *build);
} ew_cuda_compiler;

extern const ew_cuda_compiler ew_nvrtc, ew_nvcc;

/* Both compilers take the same flags. These are the job's but for the architecture, then NULL. */
typedef struct {
    const char *items[16];
    int count;
} ew_cuda_flags;
ew_cuda_flags ew_flags_for(const ew_cuda_job *job);

#endif
