/* Passes each step on to the context's backend, and traces it. */
#include "runtime/device/steps.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Makes the call, traces it if it succeeds, and returns its status. */
#define TRACED(call, ...)                                                                          \
    int64_t start = ew_tracing(scope->options) ? ew_trace_start(scope->options) : 0;               \
    ew_status status = call;                                                                       \
    if (start && !status)                                                                          \
        ew_trace(scope->options, start, __VA_ARGS__);                                              \
    return status

static const ew_backend *backend_of(const ew_scope *scope) {
    return scope->context->backend;
}

/* Under a trace, waits for the work just queued, where that is possible. */
static ew_status finished(const ew_scope *scope, ew_status queued) {
    const ew_backend *backend = backend_of(scope);
    bool capturing = false;
    if (queued || !ew_tracing(scope->options) || !backend->wait)
        return queued;
    ew_status status = backend->is_capturing(scope, &capturing);
    return status || capturing ? status : backend->wait(scope);
}

ew_status ew_step_load(const ew_scope *scope, const ew_binary *binary, void **module) {
    bool is_ptx = strncmp(binary->bytes, ELFMAG, SELFMAG) != 0;
    TRACED(backend_of(scope)->load(scope, binary, module), "load", "%s of %s",
           ew_bytes_text(binary->size).text,
           is_ptx ? "PTX, which the driver compiles to machine code" : "machine code");
}

static ew_short_text dimensions(const unsigned size[2]) {
    ew_short_text result;
    snprintf(result.text, sizeof result.text, size[1] > 1 ? "(%u, %u)" : "%u", size[0], size[1]);
    return result;
}

ew_status ew_step_launch(const ew_scope *scope, const ew_launch *launch) {
    const unsigned *grid = launch->grid, *block = launch->block;
    if (backend_of(scope)->dialect != EW_DIALECT_CUDA) {
        TRACED(finished(scope, backend_of(scope)->launch(scope, launch)), "launch",
               "%s, in %u task%s", launch->kernel->name, grid[0], grid[0] == 1 ? "" : "s");
    }
    uint64_t threads = (uint64_t)grid[0] * grid[1] * block[0] * block[1];
    TRACED(finished(scope, backend_of(scope)->launch(scope, launch)), "launch",
           "%s<<<%s, %s>>>: %" PRIu64 " thread%s", launch->kernel->name, dimensions(grid).text,
           dimensions(block).text, threads, threads == 1 ? "" : "s");
}

ew_status ew_step_allocate(const ew_scope *scope, size_t bytes, void **memory) {
    TRACED(backend_of(scope)->allocate(scope, bytes, memory), "allocate", "%s on the device at %p",
           ew_bytes_text(bytes).text, *memory);
}

ew_status ew_step_allocate_pinned(const ew_scope *scope, size_t bytes, void **memory) {
    TRACED(backend_of(scope)->allocate_pinned(scope, bytes, memory), "allocate",
           "%s of pinned host memory, kept for later calls", ew_bytes_text(bytes).text);
}

ew_status ew_step_release(const ew_scope *scope, void *memory) {
    TRACED(backend_of(scope)->release(scope, memory), "free", "device memory at %p", memory);
}

ew_status ew_step_copy(const ew_scope *scope, void *to, const void *from, size_t bytes,
                       ew_direction direction) {
    static const char *const ways[] = {[EW_TO_DEVICE] = "host to device at",
                                       [EW_TO_HOST] = "device to host from",
                                       [EW_WITHIN_DEVICE] = "device to device at"};
    TRACED(finished(scope, backend_of(scope)->copy(scope, to, from, bytes, direction)), "copy",
           "%s %s %p", ew_bytes_text(bytes).text, ways[direction],
           direction == EW_TO_HOST ? from : to);
}
