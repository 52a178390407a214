/* A CUDA context as ewise knows it: the caller's own, or a GPU's primary one. */
#ifndef EW_CONTEXT_H
#define EW_CONTEXT_H

#include "runtime/device/driver.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct ew_cuda_context {
    ew_context base;
    ew_gpu_info gpu;
    void *handle;
    /* The driver reuses handles but never ids. Until this is set, there is no handle. */
    _Atomic unsigned long long id;
    atomic_bool is_primary; /* ewise retains it, and has not seen it reset */
    bool has_pools;
    /* A pool outlives contexts, so all those of a GPU use the first one's. */
    struct ew_cuda_context *first_on_gpu;
    void *_Atomic pool;   /* made by the first allocation */
    pthread_mutex_t lock; /* held while the handle or the pool is made */
    struct ew_cuda_context *next;
} ew_cuda_context;

extern const ew_backend ew_cuda_backend;

/* The backend's enter and leave. */
ew_status ew_cuda_push(ew_scope *scope);
void ew_cuda_pop(ew_scope *scope);

#endif
