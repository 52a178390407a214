/* The slots of pinned memory, and the workers that pass tasks through them. */
#include "runtime/transfer/pipeline.h"

#include "runtime/base/pool.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_SLOTS = 64,
    MOST_WORKERS = 10 /* fill the bus; more only crowd the driver and the cache */
};

static _Atomic(ew_slot *) slots; /* of all contexts; the list only grows */

/* Leaves `*slot` NULL if the context has all its slots and they are busy. */
static ew_status claim_slot(const ew_context *context, size_t bytes, ew_slot **slot) {
    for (;;) {
        ew_slot *head = atomic_load(&slots);
        int count = 0;
        for (*slot = head; *slot; *slot = (*slot)->next)
            if ((*slot)->context == context && (*slot)->bytes == bytes &&
                (count++, !atomic_exchange(&(*slot)->busy, true)))
                return EW_OK;
        if (count == MOST_SLOTS)
            return EW_OK;
        if (!(*slot = malloc(sizeof **slot)))
            return ew_set_error(EW_ERROR_MEMORY, "out of memory");
        **slot = (ew_slot){.bytes = bytes, .context = context, .busy = true, .next = head};
        if (atomic_compare_exchange_strong(&slots, &head, *slot))
            return EW_OK;
        free(*slot);
    }
}

static ew_status equip_slot(const ew_scope *scope, ew_slot *slot) {
    if (!slot->staging) {
        void *memory;
        ew_status status = ew_step_allocate_pinned(scope, slot->bytes + sizeof(int), &memory);
        if (status)
            return status;
        slot->staging = memory;
        slot->fault = (int *)(slot->staging + slot->bytes);
    }
    *slot->fault = 0;
    return EW_OK;
}

static ew_status take_slot(const ew_scope *scope, size_t bytes, bool wait, ew_slot **slot) {
    bytes = bytes <= EW_SMALL_SLOT ? EW_SMALL_SLOT : EW_LARGE_SLOT;
    ew_status status;
    while (!(status = claim_slot(scope->context, bytes, slot)) && !*slot && wait)
        usleep(50);
    if (!status && *slot && (status = equip_slot(scope, *slot))) {
        ew_return_slot(*slot);
        *slot = NULL;
    }
    return status;
}

ew_status ew_take_slot(const ew_scope *scope, size_t bytes, ew_slot **slot) {
    return take_slot(scope, bytes, true, slot);
}

void ew_return_slot(ew_slot *slot) {
    if (slot)
        atomic_store(&slot->busy, false);
}

typedef struct {
    const ew_scope *scope;
    const ew_pipeline *pipeline;
    int workers;
    pthread_mutex_t lock; /* of what follows */
    int64_t begun, done;
    ew_status status;
    char message[4096]; /* a worker's ew_error() is its own */
} crew;

static void note_failure(crew *all, ew_status status) {
    if (!status)
        return;
    pthread_mutex_lock(&all->lock);
    if (!all->status) {
        all->status = status;
        snprintf(all->message, sizeof all->message, "%s", ew_error());
    }
    pthread_mutex_unlock(&all->lock);
}

/* -1 if there is none. */
static int64_t next_task(crew *all) {
    pthread_mutex_lock(&all->lock);
    int64_t index = all->status || all->begun == all->pipeline->tasks ? -1 : all->begun++;
    pthread_mutex_unlock(&all->lock);
    return index;
}

/* Reports under the lock, so that the fractions only rise; the last one is the caller's. */
static void note_done(crew *all) {
    const ew_pipeline *pipeline = all->pipeline;
    pthread_mutex_lock(&all->lock);
    double share = (double)++all->done / (double)pipeline->tasks;
    if (all->done < pipeline->tasks)
        ew_progress(all->scope->options,
                    pipeline->progress_from +
                        share * (pipeline->progress_to - pipeline->progress_from));
    pthread_mutex_unlock(&all->lock);
}

static void finish_task(crew *all, ew_task *task) {
    if (task->index < 0)
        return;
    ew_status status = task->scope.context->backend->wait(&task->scope);
    if (!status && all->pipeline->finish)
        status = all->pipeline->finish(all->pipeline->job, task);
    note_failure(all, status);
    if (!status)
        note_done(all);
    task->index = -1;
}

/* After a failure it waits, since copies from the slot may have been queued. */
static void start_task(crew *all, ew_task *task) {
    const ew_backend *backend = task->scope.context->backend;
    ew_status status = EW_OK;
    if (!task->slot->stream)
        status = backend->create_stream(&task->scope, &task->slot->stream);
    task->scope.stream = task->slot->stream;
    if (!status)
        status = all->pipeline->start(all->pipeline->job, task);
    note_failure(all, status);
    if (status) {
        backend->wait(&task->scope);
        task->index = -1;
    }
}

/* Only a worker with no slot waits for one, so workers never wait for each other in a ring. */
static void take_turns(crew *all, ew_task tasks[2]) {
    bool may_have_two = tasks[1].seat < all->pipeline->seats;
    for (int turn = 0;; turn = may_have_two && !turn) {
        finish_task(all, &tasks[turn]);
        int64_t index = next_task(all);
        if (index >= 0 && !tasks[turn].slot) {
            note_failure(all, take_slot(&tasks[turn].scope, all->pipeline->slot_bytes, turn == 0,
                                        &tasks[turn].slot));
            if (!tasks[turn].slot)
                finish_task(all, &tasks[turn = 0]);
        }
        if (index < 0 || !tasks[turn].slot) {
            finish_task(all, &tasks[!turn]);
            return;
        }
        tasks[turn].index = index;
        start_task(all, &tasks[turn]);
    }
}

/* Workers have no options, so the trace has a line for the pipeline and none for each task. */
static void work(void *argument, int worker) {
    crew *all = argument;
    ew_scope scope = {.context = all->scope->context};
    ew_status status = scope.context->backend->enter(&scope);
    note_failure(all, status);
    if (status)
        return;
    bool warm = all->pipeline->tasks > 2 * all->pipeline->seats;
    ew_task tasks[2] = {{-1, worker, NULL, scope, warm},
                        {-1, all->workers + worker, NULL, scope, warm}};
    take_turns(all, tasks);
    ew_return_slot(tasks[0].slot);
    ew_return_slot(tasks[1].slot);
    scope.context->backend->leave(&scope);
}

static int most_workers(const ew_options *options) {
    int threads = ew_pool_threads(options);
    return threads < MOST_WORKERS ? threads : MOST_WORKERS;
}

int ew_useful_seats(const ew_options *options, int64_t tasks) {
    int seats = 2 * most_workers(options);
    return tasks < seats ? (int)tasks : seats;
}

ew_status ew_run_pipeline(const ew_scope *scope, const ew_pipeline *pipeline) {
    ew_status status = scope->context->backend->wait(scope);
    if (status)
        return status;
    int workers = most_workers(scope->options);
    crew all = {scope, pipeline, workers < pipeline->seats ? workers : pipeline->seats,
                .lock = PTHREAD_MUTEX_INITIALIZER};
    ew_pool_run(all.workers, work, &all);
    pthread_mutex_destroy(&all.lock);
    return all.status ? ew_set_error(all.status, "%s", all.message) : EW_OK;
}
