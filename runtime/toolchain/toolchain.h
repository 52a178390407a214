/* Source text to loadable code, through NVRTC, nvcc or the C compiler and the disk cache.
 *
 * `options` may be NULL everywhere. The caller frees a binary's bytes with free(). One zero byte
 * follows them, so PTX is a string. */
#ifndef EW_TOOLCHAIN_H
#define EW_TOOLCHAIN_H

#include "runtime/base/files.h"

typedef enum {
    EW_PTX,
    EW_CUBIN,
    /* For a GPU of that architecture to load: a cubin, or else PTX if the compiler does not know
     * the architecture or the options leave the last step to the driver. */
    EW_LOADABLE
} ew_cuda_product;

/* Heeds the options' compiler, fast_math, no_cache and trace. `arch` is 90 for sm_90; with 0, it
 * is the oldest that the compiler knows, whose PTX runs on every later GPU. */
ew_status ew_compile_cuda(const char *source, int arch, ew_cuda_product product,
                          const ew_options *options, ew_binary *binary);

/* From now on, prefers an NVRTC whose code a driver of this version can load. */
void ew_compile_for_driver(int version);

typedef struct {
    ew_binary ptx, cubin;
    ew_binary log; /* has ptxas's count of each kernel's registers and spills */
} ew_cuda_build;

/* All that the compiler can tell, never cached. With `lines`, the code names its source lines. */
ew_status ew_inspect_cuda(const char *source, int arch, bool lines, const ew_options *options,
                          ew_cuda_build *build);
void ew_cuda_build_free(ew_cuda_build *build);

/* Builds a shared object with `$CC -shared -fPIC SOURCE FLAGS...`; libraries can be among the
 * flags, which end in NULL. The cache's key has the processor in it. */
ew_status ew_compile_c(const char *source, const char *const *flags, const ew_options *options,
                       ew_binary *binary);

#endif
