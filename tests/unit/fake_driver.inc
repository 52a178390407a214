/* A stand-in for libcuda.so.1 with two GPUs. It keeps contexts as the driver documents them, and
 * can fail its nth call. Functions that it lacks do nothing and succeed. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    int device;
    _Atomic unsigned long long id; /* 0 if it is not active */
} context;

static context primary[2] = {{0}, {1}};
static atomic_int last_id;
static _Thread_local context *stack[8];
static _Thread_local int depth;
atomic_int fake_countdown;

#define CALL(name, parameters, ...) \
    int name parameters { if (--fake_countdown == 0) return 999; __VA_ARGS__; return 0; }

CALL(cuNothing, (void))
CALL(cuDeviceGetCount, (int *count), *count = 2)
CALL(cuDriverGetVersion, (int *version), *version = 13000)
CALL(cuDeviceGetName, (char *name, int size, int device), snprintf(name, size, "Fake %d", device))
CALL(cuDeviceGetAttribute, (int *value, int which), *value = which == 75 ? 9 : which != 76)
CALL(cuDeviceTotalMem, (size_t *bytes), *bytes = 1 << 30)
CALL(cuDevicePrimaryCtxGetState, (unsigned device, unsigned *flags, int *active),
     if (device > 1) return 101; *active = primary[device].id != 0)
CALL(cuDevicePrimaryCtxRetain, (context **made, int device),
     *made = &primary[device]; if (!primary[device].id) primary[device].id = ++last_id)
CALL(cuCtxGetCurrent, (context **current), *current = stack[depth])
CALL(cuCtxGetDevice, (int *device), *device = stack[depth]->device)
CALL(cuCtxPushCurrent, (context *pushed), stack[++depth] = pushed)
/* A stream is a pointer to its context's handle. */
CALL(cuStreamGetCtx, (context **stream, context **owner), *owner = *stream)
CALL(cuMemPoolCreate, (void **pool), *pool = primary)
CALL(cuMemAllocFromPoolAsync, (void **memory, size_t bytes, void *pool),
     if (!depth || !pool) return 201; if (bytes > 1 << 30) return 2; *memory = pool)

int cuCtxGetId(context *given, unsigned long long *id) { return (*id = given->id) ? 0 : 709; }
int cuCtxPopCurrent(context **popped) { *popped = stack[depth--]; return 0; }
int cuThreadExchangeStreamCaptureMode(int *mode) { return 0; }

int cuGetProcAddress_v2(const char *name, void **function, int version) {
#define OFFER(known) if (!strcmp(name, #known)) *function = known;
    *function = cuNothing;
    OFFER(cuDeviceGetCount) OFFER(cuDriverGetVersion) OFFER(cuDeviceGetName)
    OFFER(cuDeviceGetAttribute) OFFER(cuDeviceTotalMem) OFFER(cuDevicePrimaryCtxGetState)
    OFFER(cuDevicePrimaryCtxRetain) OFFER(cuCtxGetCurrent) OFFER(cuCtxGetDevice)
    OFFER(cuCtxPushCurrent) OFFER(cuStreamGetCtx) OFFER(cuMemPoolCreate)
    OFFER(cuMemAllocFromPoolAsync) OFFER(cuCtxGetId) OFFER(cuCtxPopCurrent)
    OFFER(cuThreadExchangeStreamCaptureMode)
    return version != 12000;
}
