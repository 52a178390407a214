/* Tells which block and thread stored which element of a small launch, and which stood idle. It
 * goes by the stores that the kernel really made. */
#include "runtime/base/trace.h"
#include "runtime/device/sim_parts.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_STORES = 256, MOST_THREADS = 16384 };

typedef struct {
    unsigned thread; /* counted through the whole grid */
    const ew_buffer *buffer;
    int64_t element;
} store;

static struct {
    const ew_launch *launch; /* NULL if it is not watched, or has turned out too large */
    unsigned block_size;
    store stores[MOST_STORES];
    int count;
} watch;

void ew_sim_watch_begin(const ew_launch *launch) {
    const ew_sim_entry *entry = launch->function;
    watch.block_size = launch->block[0] * launch->block[1];
    watch.count = 0;
    bool small = (uint64_t)launch->grid[0] * launch->grid[1] * watch.block_size <= MOST_THREADS;
    watch.launch = entry->watched && launch->kernel && small ? launch : NULL;
}

static int64_t value_of(const ew_sym *sym) {
    return sym && sym->known ? (int64_t)sym->value.integer : 0;
}

/* The element of the parameter's buffer at this address, or -1. */
static int64_t element_at(const ew_parameter *parameter, uintptr_t pointer, uintptr_t address) {
    const ew_buffer *buffer = parameter->buffer;
    int64_t size = (int64_t)ew_dtype_size(buffer->dtype), extent = value_of(buffer->count);
    for (int axis = 0; axis < buffer->rank; axis++) {
        int64_t reach = value_of(buffer->shape[axis]) * value_of(buffer->strides[axis]);
        extent = reach > extent ? reach : extent;
    }
    int64_t distance = (int64_t)(address - pointer) + value_of(parameter->offset) * size;
    return distance >= 0 && distance / size < extent ? distance / size : -1;
}

static void record(const ew_buffer *buffer, int64_t element) {
    const ew_sim_machine *at = ((const ew_sim_entry *)watch.launch->function)->machine;
    unsigned thread = (at->block.y * at->grid_size.x + at->block.x) * watch.block_size +
                      at->thread.y * at->block_size.x + at->thread.x;
    for (const store *old = watch.stores; old < watch.stores + watch.count; old++)
        if (old->thread == thread && old->buffer == buffer && old->element == element)
            return;
    if (watch.count < MOST_STORES)
        watch.stores[watch.count++] = (store){thread, buffer, element};
    else
        watch.launch = NULL;
}

void ew_sim_watch_store(const void *address, unsigned long size) {
    for (int i = 0; watch.launch && i < watch.launch->kernel->parameters.count; i++) {
        const ew_parameter *parameter = &watch.launch->kernel->parameters.items[i];
        if (!parameter->buffer || !parameter->written)
            continue;
        uintptr_t pointer = (uintptr_t) * (void **)watch.launch->arguments[i];
        for (size_t at = 0; watch.launch && at < size;
             at += ew_dtype_size(parameter->buffer->dtype)) {
            int64_t element = element_at(parameter, pointer, (uintptr_t)address + at);
            if (element >= 0)
                record(parameter->buffer, element);
        }
    }
}

static int by_thread(const void *first, const void *second) {
    const store *a = first, *b = second;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->buffer->kind != b->buffer->kind)
        return (int)a->buffer->kind - (int)b->buffer->kind;
    if (a->buffer != b->buffer)
        return a->buffer->index - b->buffer->index;
    return (a->element > b->element) - (a->element < b->element);
}

static const char *position(ew_unit *unit, unsigned number, const unsigned size[2]) {
    return size[1] > 1 ? ew_format(unit, "(%u, %u)", number % size[0], number / size[0])
                       : ew_format(unit, "%u", number);
}

/* One thread's stores from `*next` on, with neighbours run together: "out[4:8]". */
static const char *stores_text(ew_unit *unit, int *next) {
    ew_strings runs = {0};
    unsigned thread = watch.stores[*next].thread;
    const store *end = watch.stores + watch.count, *first = watch.stores + *next;
    while (first < end && first->thread == thread) {
        const store *after = first + 1;
        while (after < end && after->thread == thread && after->buffer == first->buffer &&
               after->element == after[-1].element + 1)
            after++;
        const char *stop =
            after - first > 1 ? ew_format(unit, ":%" PRId64, after[-1].element + 1) : "";
        EW_PUSH(unit, runs,
                ew_format(unit, "%s[%" PRId64 "%s]", first->buffer->name, first->element, stop));
        first = after;
    }
    *next = (int)(first - watch.stores);
    return ew_join(unit, runs, ", ");
}

static void report(ew_unit *unit, void *given) {
    const ew_options *options = *(const ew_options **)given;
    const unsigned *grid = watch.launch->grid, *block = watch.launch->block;
    const ew_stage *stage = watch.launch->kernel->stage;
    bool cooperates = (stage && stage->phases) || watch.launch->kernel->shared_bytes;
    unsigned size = watch.block_size, total = grid[0] * grid[1] * size;
    int next = 0;
    for (unsigned thread = 0; thread < total; thread++) {
        const char *where = position(unit, thread / size, grid);
        const char *who = position(unit, thread % size, block);
        unsigned busy = next < watch.count ? watch.stores[next].thread : total;
        if (thread == busy) {
            ew_trace(options, 0, "thread", "block %s, thread %s: stores %s", where, who,
                     stores_text(unit, &next));
            continue;
        }
        unsigned block_end = (thread / size + 1) * size;
        unsigned last = (busy < block_end ? busy : block_end) - 1;
        if (last > thread)
            who = ew_format(unit, "%s to %s", who, position(unit, last % size, block));
        ew_trace(options, 0, "thread", "block %s, thread%s %s: %s", where, last > thread ? "s" : "",
                 who, cooperates ? "no store" : "idle");
        thread = last;
    }
}

void ew_sim_watch_report(const ew_options *options) {
    if (!watch.launch || !watch.count)
        return;
    ew_unit unit = {0};
    qsort(watch.stores, (size_t)watch.count, sizeof *watch.stores, by_thread);
    ew_try(&unit, report, (void *)&options);
    ew_unit_free(&unit);
}
