/* CUDA C's additions to C, for a kernel that the host's compiler builds. */
#include <math.h>
#include <stdbool.h>

static ew_sim_machine ew_sim;

#define __global__
#define __device__
#define __host__
#define __constant__
#define __noinline__
#define asm __asm__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
/* Only one block runs at a time. */
#define __shared__ static

/* The comma keeps a kernel from assigning to them. */
#define threadIdx ((void)0, ew_sim.thread)
#define blockIdx ((void)0, ew_sim.block)
#define blockDim ((void)0, ew_sim.block_size)
#define gridDim ((void)0, ew_sim.grid_size)
#define warpSize 32

typedef struct __align__(8) { unsigned x, y; } uint2;
typedef struct __align__(16) { unsigned x, y, z, w; } uint4;
typedef struct __align__(8) { float x, y; } float2;
typedef struct __align__(16) { float x, y, z, w; } float4;
typedef struct __align__(16) { double x, y; } double2;
#define make_uint2(...) ((uint2){__VA_ARGS__})
#define make_uint4(...) ((uint4){__VA_ARGS__})

#define __syncthreads() ew_sim.barrier()
#define __syncwarp() ((void)ew_sim.shuffle(~0u, 0, EW_SIM_LANE))

/* A lane whose source lies outside the warp keeps its own value. */
#define EW_SIM_LANE ((ew_sim.thread.y * ew_sim.block_size.x + ew_sim.thread.x) % 32)
#define EW_SIM_SHUFFLE(mask, value, source) ({ \
    union { unsigned long long bits; __typeof__((value) + 0) number; } ew_sim_held = {0}; \
    _Static_assert(sizeof ew_sim_held == 8, "a shuffle moves at most 64 bits"); \
    ew_sim_held.number = (value); \
    unsigned ew_sim_source = (source); \
    ew_sim_held.bits = ew_sim.shuffle(mask, ew_sim_held.bits, \
                                      ew_sim_source < 32 ? ew_sim_source : EW_SIM_LANE); \
    ew_sim_held.number; })
#define __shfl_sync(mask, value, lane) EW_SIM_SHUFFLE(mask, value, (lane) & 31)
#define __shfl_xor_sync(mask, value, bits) EW_SIM_SHUFFLE(mask, value, EW_SIM_LANE ^ (bits))
#define __shfl_down_sync(mask, value, by) EW_SIM_SHUFFLE(mask, value, EW_SIM_LANE + (by))
#define __shfl_up_sync(mask, value, by) EW_SIM_SHUFFLE(mask, value, EW_SIM_LANE - (by))

#define EW_SIM_INLINE static inline __attribute__((always_inline))

EW_SIM_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((unsigned long long)high << 32 | low) >> (shift & 31));
}

EW_SIM_INLINE unsigned __umulhi(unsigned a, unsigned b) {
    return (unsigned)((unsigned long long)a * b >> 32);
}

EW_SIM_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned long long)((__uint128_t)a * b >> 64);
}

static inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

#define __umulhi(a, b) ((unsigned)((unsigned long long)(unsigned)(a) * (unsigned)(b) >> 32))
#define __ldg(pointer) (*(pointer))
#define __fmul_rn(a, b) ((float)(a) * (float)(b))
#define __fdiv_rn(a, b) ((float)(a) / (float)(b))
#define __dmul_rn(a, b) ((double)(a) * (double)(b))
#define __ddiv_rn(a, b) ((double)(a) / (double)(b))

/* The compiler's sanitizers put a call before each access. These take the calls. */
#define EW_SIM_HOOK __attribute__((visibility("hidden"), no_sanitize("thread", "alignment"))) void

EW_SIM_HOOK __ubsan_handle_type_mismatch_v1(void *check, void *pointer) {
    ew_sim.fault("misaligned address");
}

#ifdef EW_SIM_WATCHED
#define EW_SIM_ACCESS(size) \
    EW_SIM_HOOK __tsan_read##size(void *address) {} \
    EW_SIM_HOOK __tsan_unaligned_read##size(void *address) {} \
    EW_SIM_HOOK __tsan_write##size(void *address) { ew_sim.store(address, size); } \
    EW_SIM_HOOK __tsan_unaligned_write##size(void *address) { ew_sim.store(address, size); }
EW_SIM_ACCESS(1) EW_SIM_ACCESS(2) EW_SIM_ACCESS(4) EW_SIM_ACCESS(8) EW_SIM_ACCESS(16)
EW_SIM_HOOK __tsan_init(void) {}
EW_SIM_HOOK __tsan_func_entry(void *caller) {}
EW_SIM_HOOK __tsan_func_exit(void *unused) {}
EW_SIM_HOOK __tsan_read_range(void *address, long size) {}
EW_SIM_HOOK __tsan_write_range(void *address, long size) { ew_sim.store(address, size); }

/* Clang reports the assignment of a struct as a copy, under either name. */
EW_SIM_HOOK *__tsan_memcpy(void *to, const void *from, unsigned long size) {
    ew_sim.store(to, size);
    for (unsigned long i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}
EW_SIM_HOOK *memcpy(void *, const void *, unsigned long) __attribute__((alias("__tsan_memcpy")));
EW_SIM_HOOK *__tsan_memset(void *to, int byte, unsigned long size) {
    for (unsigned long i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}
#endif
