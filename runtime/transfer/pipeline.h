/* Keeps the bus busy: each of several threads fills one pinned buffer while the device works on
 * its other one. */
#ifndef EW_PIPELINE_H
#define EW_PIPELINE_H

#include "runtime/device/steps.h"

#include <stdatomic.h>

enum { EW_SLOT_BYTES = 4 << 20 };

/* Pinned memory and a stream. Pinning is slow, so a context keeps its slots, of which it has at
 * most 64. */
typedef struct ew_slot {
    char *staging; /* EW_SLOT_BYTES */
    int *fault;    /* pinned too, and 0 when the slot is taken */
    void *stream;

    const ew_context *context;
    atomic_bool busy;
    struct ew_slot *next;
} ew_slot;

/* Waits for one if all are busy. */
ew_status ew_take_slot(const ew_scope *scope, ew_slot **slot);
/* Its memory and its stream must be idle. */
void ew_return_slot(ew_slot *slot);

/* One task, in one slot. */
typedef struct {
    int64_t index;
    int seat; /* tasks that are in flight together have different ones */
    ew_slot *slot;
    ew_scope scope; /* on the slot's stream */
} ew_task;

typedef struct {
    int64_t tasks;
    int seats; /* how many tasks may be in flight */
    /* Queues a task's work; and, if not NULL, takes its results when that is done. */
    ew_status (*start)(void *job, const ew_task *task);
    ew_status (*finish)(void *job, const ew_task *task);
    void *job;
    double progress_from, progress_to;
} ew_pipeline;

/* How many seats are of use for that many tasks. */
int ew_useful_seats(const ew_options *options, int64_t tasks);
/* Waits for the scope's stream, then does the tasks in no fixed order. Stops at a failure. */
ew_status ew_run_pipeline(const ew_scope *scope, const ew_pipeline *pipeline);

#endif
