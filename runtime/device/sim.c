/* The simulated GPU as a backend. All work is done by the time that its call returns, so streams
 * are only names. What a driver would refuse, or get wrong in silence, is an error. */
#include "runtime/device/sim.h"

#include "runtime/base/trace.h"
#include "runtime/device/on_host.h"
#include "runtime/device/sim_parts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, FRESH_BYTE = 0xcd, MOST_FRESH_BYTES = 1 << 20 };
static const size_t default_memory = (size_t)16 << 30;

typedef struct allocation {
    char *start;
    size_t size;
    bool pinned;
    struct allocation *next;
} allocation;

/* Recursive, since a trace's callback may call the library. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static allocation *allocations;
static ew_sim_holdings held;
static size_t memory_limit;
static atomic_long calls_until_failure;
static atomic_bool reversed;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void drop_lock(void) {
    pthread_mutex_unlock(&lock);
}

static void reset_lock(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void survive_fork(void) {
    pthread_atfork(take_lock, drop_lock, reset_lock);
}

bool ew_sim_fail_call(long nth) {
    return atomic_exchange(&calls_until_failure, nth) > 0;
}

void ew_sim_limit_memory(size_t bytes) {
    take_lock();
    memory_limit = bytes;
    held.most_device_bytes = held.device_bytes;
    drop_lock();
}

void ew_sim_reverse(bool reverse) {
    reversed = reverse;
}

ew_sim_holdings ew_sim_held(void) {
    take_lock();
    ew_sim_holdings copy = held;
    drop_lock();
    return copy;
}

static ew_status count_call(const char *name) {
    if (calls_until_failure > 0 && atomic_fetch_sub(&calls_until_failure, 1) == 1)
        return ew_set_error(EW_ERROR_DEVICE, "sim: %s failed, as a test asked", name);
    return EW_OK;
}

/* These two need the lock. */

static size_t free_bytes(void) {
    const char *chosen = ew_environment("EWISE_SIM_MEMORY");
    size_t limit = memory_limit ? memory_limit
                   : chosen     ? strtoull(chosen, NULL, 10)
                                : default_memory;
    return limit > held.device_bytes ? limit - held.device_bytes : 0;
}

/* The link to the allocation that holds the address, or the list's last link. */
static allocation **holder_of(const void *address) {
    allocation **link = &allocations;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->start >= (*link)->size)
        link = &(*link)->next;
    return link;
}

/* Has exactly the size asked for, so that AddressSanitizer sees an overrun. */
static ew_status acquire(size_t bytes, bool pinned, void **memory) {
    ew_status status = count_call("an allocation");
    if (status)
        return status;
    bytes = bytes ? bytes : 1;
    allocation *made = malloc(sizeof *made);
    take_lock();
    if (!made || (!pinned && bytes > free_bytes()) || posix_memalign(memory, ALIGNMENT, bytes)) {
        drop_lock();
        free(made);
        return ew_set_error(EW_ERROR_MEMORY, "out of memory: the simulator has no room for %s",
                            ew_bytes_text(bytes).text);
    }
    *made = (allocation){*memory, bytes, pinned, allocations};
    allocations = made;
    held.allocations++;
    held.device_bytes += pinned ? 0 : bytes;
    if (held.device_bytes > held.most_device_bytes)
        held.most_device_bytes = held.device_bytes;
    drop_lock();
    memset(*memory, FRESH_BYTE, bytes < MOST_FRESH_BYTES ? bytes : MOST_FRESH_BYTES);
    return EW_OK;
}

static ew_status release(const ew_scope *scope, void *memory) {
    (void)scope;
    take_lock();
    allocation **link = holder_of(memory), *found = *link;
    bool valid = found && found->start == memory && !found->pinned;
    if (valid) {
        *link = found->next;
        held.allocations--;
        held.device_bytes -= found->size;
        free(memory);
        free(found);
    }
    drop_lock();
    return valid || !memory
               ? EW_OK
               : ew_set_error(EW_ERROR_DEVICE, "sim: cannot free what was not allocated");
}

static bool overruns(const void *address, size_t bytes) {
    take_lock();
    const allocation *found = *holder_of(address);
    bool past = found && bytes > (size_t)(found->start + found->size - (const char *)address);
    drop_lock();
    return past;
}

static ew_status load(const ew_scope *scope, const ew_binary *binary, void **module) {
    ew_status status = count_call("loading a module");
    return status ? status : ew_shared_load(scope, binary, module);
}

static ew_status find(const ew_scope *scope, void *module, const char *name, void **function) {
    ew_path symbol;
    ew_make_path(symbol, EW_SIM_ENTRY_PREFIX "%s", name);
    ew_status status = count_call("finding a kernel");
    return status ? status : ew_shared_find(scope, module, symbol, function);
}

static ew_status launch(const ew_scope *scope, const ew_launch *work) {
    ew_status status = count_call("a launch");
    if (status)
        return status;
    const char *reverse = ew_environment("EWISE_SIM_REVERSE");
    take_lock();
    status = ew_sim_run(work, reversed || (reverse && *reverse != '0'), scope->options);
    drop_lock();
    return status;
}

static ew_status allocate(const ew_scope *scope, size_t bytes, void **memory) {
    (void)scope;
    return acquire(bytes, false, memory);
}

static ew_status available(const ew_scope *scope, size_t *bytes) {
    (void)scope;
    take_lock();
    *bytes = free_bytes();
    drop_lock();
    return count_call("measuring the memory");
}

static ew_status copy(const ew_scope *scope, void *to, const void *from, size_t bytes,
                      ew_direction direction) {
    (void)scope;
    (void)direction;
    ew_status status = count_call("a copy");
    if (status || !bytes)
        return status;
    if (overruns(to, bytes) || overruns(from, bytes))
        return ew_set_error(EW_ERROR_DEVICE, "sim: a copy runs past the end of an allocation");
    memmove(to, from, bytes);
    return EW_OK;
}

static ew_status wait_for(const ew_scope *scope) {
    (void)scope;
    return count_call("a wait");
}

static ew_status is_capturing(const ew_scope *scope, bool *capturing) {
    (void)scope;
    *capturing = false;
    return EW_OK;
}

static ew_status allocate_pinned(const ew_scope *scope, size_t bytes, void **memory) {
    (void)scope;
    return acquire(bytes, true, memory);
}

static bool is_pinned(const ew_scope *scope, const void *memory) {
    (void)scope;
    take_lock();
    const allocation *found = *holder_of(memory);
    bool pinned = found && found->pinned;
    drop_lock();
    return pinned;
}

static ew_status create_stream(const ew_scope *scope, void **stream) {
    (void)scope;
    ew_status status = count_call("creating a stream");
    if (status)
        return status;
    take_lock();
    *stream = (void *)(uintptr_t)(++held.streams * ALIGNMENT);
    drop_lock();
    return EW_OK;
}

static const ew_backend backend = {
    .dialect = EW_DIALECT_CUDA,
    .compile = ew_sim_compile,
    .enter = ew_host_enter,
    .leave = ew_host_leave,
    .load = load,
    .unload = ew_shared_unload,
    .find = find,
    .launch = launch,
    .allocate = allocate,
    .release = release,
    .available = available,
    .copy = copy,
    .wait = wait_for,
    .is_capturing = is_capturing,
    .allocate_pinned = allocate_pinned,
    .is_pinned = is_pinned,
    .create_stream = create_stream,
};

ew_status ew_sim_enter(const ew_queue *queue, ew_scope *scope) {
    static ew_context context = {.backend = &backend, .name = "sim"};
    *scope = (ew_scope){&context, queue ? queue->stream : NULL, false, scope->options};
    ew_trace(scope->options, 0, "device", "sim: the CUDA kernel, run on the host thread by thread");
    return EW_OK;
}
