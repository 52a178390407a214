/* Keeps the bus busy: each of several threads fills one pinned buffer while the device works on
 * its other one. */
#ifndef EW_PIPELINE_H
#define EW_PIPELINE_H

#include "runtime/device/steps.h"

#include <stdatomic.h>

enum { EW_SMALL_SLOT = 1 << 20, EW_LARGE_SLOT = 4 << 20 };

/* The pieces to move that many bytes in. Small ones give more threads a share, and large ones take
 * fewer calls to the driver. */
static inline size_t ew_piece_bytes(size_t all_bytes) {
    return all_bytes <= 64 * EW_SMALL_SLOT ? EW_SMALL_SLOT : EW_LARGE_SLOT;
}

/* Pinned memory and a stream. Pinning is slow, so a context keeps its slots, of which it has at
 * most 64 of each size. */
typedef struct ew_slot {
    char *staging;
    size_t bytes;
    int *fault; /* pinned too, and 0 when the slot is taken */
    void *stream;

    const ew_context *context;
    atomic_bool busy;
    struct ew_slot *next;
} ew_slot;

/* A small slot if it holds that many bytes, and else a large one. Waits if all are busy. */
ew_status ew_take_slot(const ew_scope *scope, size_t bytes, ew_slot **slot);
/* Its memory and its stream must be idle. */
void ew_return_slot(ew_slot *slot);

/* One task, in one slot. */
typedef struct {
    int64_t index;
    int seat; /* tasks that are in flight together have different ones */
    ew_slot *slot;
    ew_scope scope; /* on the slot's stream */
    bool warm;      /* the slot has so many tasks that its memory stays in the cache */
} ew_task;

typedef struct {
    int64_t tasks;
    int seats; /* how many tasks may be in flight */
    /* Queues a task's work; and, if not NULL, takes its results when that is done. */
    ew_status (*start)(void *job, const ew_task *task);
    ew_status (*finish)(void *job, const ew_task *task);
    void *job;
    double progress_from, progress_to;
    size_t slot_bytes;
} ew_pipeline;

/* How many seats are of use for that many tasks. */
int ew_useful_seats(const ew_options *options, int64_t tasks);
/* Waits for the scope's stream, then does the tasks in no fixed order. Stops at a failure. */
ew_status ew_run_pipeline(const ew_scope *scope, const ew_pipeline *pipeline);

#endif
