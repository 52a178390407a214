/* One interface to the three devices: a CUDA GPU, its simulator and the host's cores. */
#ifndef EW_DEVICE_H
#define EW_DEVICE_H

#include "codegen/code.h"
#include "runtime/base/files.h"

typedef struct {
    void *function;
    unsigned grid[2], block[2];
    void **arguments; /* a pointer to each parameter's value */
    const ew_kernel *kernel;
} ew_launch;

typedef enum { EW_TO_DEVICE, EW_TO_HOST, EW_WITHIN_DEVICE } ew_direction;

/* One device in one context. It lives as long as the process, so its address identifies it. */
typedef struct ew_context {
    const struct ew_backend *backend;
    int ordinal, arch;
    const char *name;
} ew_context;

/* A context that is current on this thread from ew_enter until `leave`, and a stream in it. */
typedef struct {
    ew_context *context;
    void *stream;
    bool pushed;
    const ew_options *options; /* of the running program, for tracing and threads; may be NULL */
} ew_scope;

/* Whatever takes a scope is ordered on its stream. The CPU has no memory of its own: it leaves all
 * below `launch` NULL. */
typedef struct ew_backend {
    ew_dialect dialect;
    /* Needs no context, and takes the disk cache's word where it has one. */
    ew_status (*compile)(const char *source, ew_kernels kernels, int arch,
                         const ew_options *options, ew_binary *binary);
    /* Makes scope->context current, on a thread that did not choose it. */
    ew_status (*enter)(ew_scope *scope);
    void (*leave)(ew_scope *scope);
    ew_status (*load)(const ew_scope *scope, const ew_binary *binary, void **module);
    /* Waits for launches that still use it. */
    void (*unload)(const ew_scope *scope, void *module);
    ew_status (*find)(const ew_scope *scope, void *module, const char *name, void **function);
    ew_status (*launch)(const ew_scope *scope, const ew_launch *launch);

    ew_status (*allocate)(const ew_scope *scope, size_t bytes, void **memory);
    ew_status (*release)(const ew_scope *scope, void *memory);
    ew_status (*available)(const ew_scope *scope, size_t *bytes);
    ew_status (*copy)(const ew_scope *scope, void *to, const void *from, size_t bytes,
                      ew_direction direction);
    ew_status (*wait)(const ew_scope *scope);
    ew_status (*is_capturing)(const ew_scope *scope, bool *capturing);
    /* Page-locked host memory, which kernels can reach at the same address. It and streams last as
     * long as the context. */
    ew_status (*allocate_pinned)(const ew_scope *scope, size_t bytes, void **memory);
    bool (*is_pinned)(const ew_scope *scope, const void *memory);
    ew_status (*create_stream)(const ew_scope *scope, void **stream);
} ew_backend;

/* Chooses the queue's context, starting the driver if need be, and makes it current. They fill in
 * all of the scope but `options`, which the caller sets first. The last two need no `leave`. */
ew_status ew_cuda_enter(const ew_queue *queue, ew_scope *scope);
ew_status ew_sim_enter(const ew_queue *queue, ew_scope *scope);
ew_status ew_cpu_enter(const ew_queue *queue, ew_scope *scope);

/* The first half of ew_cuda_enter; the backend's `enter` is the second. A context that does not
 * exist yet is created in the background meanwhile, so a compile between the two costs no time. */
ew_status ew_cuda_choose(const ew_queue *queue, ew_scope *scope);

#endif
