/* The trace's lines, and a backend that writes one for each call that it passes on. */
#include "runtime/trace.h"

#include <elf.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Recursive, since a callback may call the library. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void reset_lock(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void survive_fork(void) {
    pthread_atfork(NULL, NULL, reset_lock);
}

int64_t ew_trace_start(const ew_options *options) {
    struct timespec now = {0};
    if (ew_tracing(options))
        clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void ew_trace(const ew_options *options, int64_t start, const char *step, const char *format, ...) {
    if (!ew_tracing(options))
        return;
    char time[32] = "", line[1024];
    int64_t microseconds = (ew_trace_start(options) - start + 500) / 1000;
    if (start)
        snprintf(time, sizeof time, "%" PRId64 ".%03d ms", microseconds / 1000,
                 (int)(microseconds % 1000));
    size_t head = (size_t)snprintf(line, sizeof line, "%-8s %11s  ", step, time);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + head, sizeof line - head, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    options->trace(options->user, line);
    pthread_mutex_unlock(&lock);
}

void ew_progress(const ew_options *options, double fraction) {
    if (!options || !options->progress)
        return;
    pthread_mutex_lock(&lock);
    options->progress(options->user, fraction);
    pthread_mutex_unlock(&lock);
}

ew_short_text ew_bytes_text(uint64_t bytes) {
    ew_short_text result;
    int power = bytes < 1024 ? 0 : (63 - __builtin_clzll(bytes)) / 10;
    unsigned tenths = (unsigned)((double)bytes * 10 / (double)(1ULL << 10 * power) + 0.5);
    if (power)
        snprintf(result.text, sizeof result.text, "%u.%u %ciB", tenths / 10, tenths % 10,
                 " KMGTPE"[power]);
    else
        snprintf(result.text, sizeof result.text, "%u B", (unsigned)bytes);
    return result;
}

/* Runs the context's own function, and traces it if it succeeds. */
#define TRACED(call, ...)                                                                          \
    int64_t start = ew_trace_start(scope->options);                                                \
    ew_status status = call;                                                                       \
    if (!status)                                                                                   \
        ew_trace(scope->options, start, __VA_ARGS__);                                              \
    return status

static const ew_backend *inner(const ew_scope *scope) {
    return scope->context->backend;
}

/* Waits for the work just queued, where that is possible. */
static ew_status finished(const ew_scope *scope, ew_status queued) {
    bool capturing = false;
    if (queued || !inner(scope)->wait)
        return queued;
    ew_status status = inner(scope)->is_capturing(scope, &capturing);
    return status || capturing ? status : inner(scope)->wait(scope);
}

static ew_status load(const ew_scope *scope, const ew_binary *binary, void **module) {
    bool is_ptx = strncmp(binary->bytes, ELFMAG, SELFMAG) != 0;
    TRACED(inner(scope)->load(scope, binary, module), "load", "%s of %s",
           ew_bytes_text(binary->size).text,
           is_ptx ? "PTX, which the driver compiles to machine code" : "machine code");
}

static ew_short_text dimensions(const unsigned size[2]) {
    ew_short_text result;
    snprintf(result.text, sizeof result.text, size[1] > 1 ? "(%u, %u)" : "%u", size[0], size[1]);
    return result;
}

static ew_status launch(const ew_scope *scope, const ew_launch *work) {
    const char *name = work->kernel ? work->kernel->name : "kernel";
    if (!inner(scope)->wait) {
        TRACED(inner(scope)->launch(scope, work), "launch", "%s, in %u task%s", name, work->grid[0],
               work->grid[0] == 1 ? "" : "s");
    }
    uint64_t threads = (uint64_t)work->grid[0] * work->grid[1] * work->block[0] * work->block[1];
    TRACED(finished(scope, inner(scope)->launch(scope, work)), "launch",
           "%s<<<%s, %s>>>: %" PRIu64 " thread%s", name, dimensions(work->grid).text,
           dimensions(work->block).text, threads, threads == 1 ? "" : "s");
}

static ew_status allocate(const ew_scope *scope, size_t bytes, void **memory) {
    TRACED(inner(scope)->allocate(scope, bytes, memory), "allocate", "%s on the device at %p",
           ew_bytes_text(bytes).text, *memory);
}

static ew_status release(const ew_scope *scope, void *memory) {
    TRACED(inner(scope)->release(scope, memory), "free", "device memory at %p", memory);
}

static ew_status copy(const ew_scope *scope, void *to, const void *from, size_t bytes,
                      ew_direction direction) {
    static const char *const ways[] = {[EW_TO_DEVICE] = "host to device at",
                                       [EW_TO_HOST] = "device to host from",
                                       [EW_WITHIN_DEVICE] = "device to device at"};
    TRACED(finished(scope, inner(scope)->copy(scope, to, from, bytes, direction)), "copy",
           "%s %s %p", ew_bytes_text(bytes).text, ways[direction],
           direction == EW_TO_HOST ? from : to);
}

static ew_status allocate_pinned(const ew_scope *scope, size_t bytes, void **memory) {
    TRACED(inner(scope)->allocate_pinned(scope, bytes, memory), "allocate",
           "%s of pinned host memory at %p", ew_bytes_text(bytes).text, *memory);
}

static ew_status release_pinned(const ew_scope *scope, void *memory) {
    TRACED(inner(scope)->release_pinned(scope, memory), "free", "pinned host memory at %p", memory);
}

/* The rest is not worth a line. */

static ew_status enter(ew_scope *scope) {
    return inner(scope)->enter(scope);
}

static void leave(ew_scope *scope) {
    inner(scope)->leave(scope);
}

static void unload(const ew_scope *scope, void *module) {
    inner(scope)->unload(scope, module);
}

static ew_status find(const ew_scope *scope, void *module, const char *name, void **function) {
    return inner(scope)->find(scope, module, name, function);
}

static ew_status available(const ew_scope *scope, size_t *bytes) {
    return inner(scope)->available(scope, bytes);
}

static ew_status wait_for(const ew_scope *scope) {
    return inner(scope)->wait(scope);
}

static ew_status is_capturing(const ew_scope *scope, bool *capturing) {
    return inner(scope)->is_capturing(scope, capturing);
}

static bool is_pinned(const ew_scope *scope, const void *memory) {
    return inner(scope)->is_pinned(scope, memory);
}

static ew_status create_stream(const ew_scope *scope, void **stream) {
    return inner(scope)->create_stream(scope, stream);
}

static ew_status destroy_stream(const ew_scope *scope, void *stream) {
    return inner(scope)->destroy_stream(scope, stream);
}

const ew_backend ew_traced_backend = {
    .enter = enter,
    .leave = leave,
    .load = load,
    .unload = unload,
    .find = find,
    .launch = launch,
    .allocate = allocate,
    .release = release,
    .available = available,
    .copy = copy,
    .wait = wait_for,
    .is_capturing = is_capturing,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .is_pinned = is_pinned,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
};
