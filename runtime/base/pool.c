/* The worker pool: a queue of jobs under one lock, and threads that stay awake for a moment after
 * each job, since waking a thread costs more than a small kernel. */
#include "runtime/base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { AWAKE_NANOSECONDS = 100000 };

/* It lives on the stack of the thread that called ew_pool_run. */
typedef struct job {
    void (*work)(void *argument, int worker);
    void *argument;
    int count, begun;
    atomic_int unfinished;
    struct job *next;
} job;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    job *queue;         /* the jobs with a worker that has not begun */
    atomic_int waiting; /* how many such workers there are; also read without the lock */
    int threads;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .finished = PTHREAD_COND_INITIALIZER};

int ew_pool_threads(const ew_options *options) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : (int)sysconf(_SC_NPROCESSORS_ONLN);
    int limit = options ? options->threads : 0;
    return limit > 0 && limit < cores ? limit : cores;
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Gives up after a moment. Yielding lets other threads have a core that they share with this. */
static void spin_until(atomic_int *counter, bool nonzero) {
    int64_t deadline = nanoseconds() + AWAKE_NANOSECONDS;
    while ((atomic_load(counter) != 0) != nonzero && nanoseconds() < deadline)
        sched_yield();
}

/* Takes the job's next worker and releases the lock, then runs it. */
static void unlock_and_work(job *taken) {
    int worker = taken->begun++;
    atomic_fetch_sub(&pool.waiting, 1);
    if (taken->begun == taken->count) {
        job **link = &pool.queue;
        while (*link != taken)
            link = &(*link)->next;
        *link = taken->next;
    }
    pthread_mutex_unlock(&pool.lock);
    taken->work(taken->argument, worker);
    /* After this the job may be gone. */
    if (atomic_fetch_sub(&taken->unfinished, 1) == 1) {
        pthread_mutex_lock(&pool.lock);
        pthread_cond_broadcast(&pool.finished);
        pthread_mutex_unlock(&pool.lock);
    }
}

static void *serve(void *unused) {
    (void)unused;
    pthread_setname_np(pthread_self(), "ewise");
    for (;;) {
        spin_until(&pool.waiting, true);
        pthread_mutex_lock(&pool.lock);
        while (!pool.queue)
            pthread_cond_wait(&pool.posted, &pool.lock);
        unlock_and_work(pool.queue);
    }
    return NULL;
}

/* Signals are the program's own, so these threads take none. If one cannot start, the others do
 * its share. */
static void start_threads(int wanted) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    while (pool.threads < wanted && pthread_create(&thread, NULL, serve, NULL) == 0) {
        pthread_detach(thread);
        pool.threads++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* A child has none of its parent's threads, and so none of their jobs. */
static void forget_parent(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.posted, NULL);
    pthread_cond_init(&pool.finished, NULL);
    pool.queue = NULL;
    pool.threads = 0;
    atomic_store(&pool.waiting, 0);
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

/* Returns with the lock held. */
static void lock_and_post(job *posted) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&pool.lock);
    if (pool.threads < posted->count - 1)
        start_threads(posted->count - 1);
    posted->next = pool.queue;
    pool.queue = posted;
    atomic_fetch_add(&pool.waiting, posted->count);
    if (posted->count > pool.threads)
        pthread_cond_broadcast(&pool.posted);
    else
        for (int worker = 1; worker < posted->count; worker++)
            pthread_cond_signal(&pool.posted);
}

void ew_pool_run(int count, void (*work)(void *argument, int worker), void *argument) {
    if (count <= 1) {
        if (count == 1)
            work(argument, 0);
        return;
    }
    job mine = {.work = work, .argument = argument, .count = count, .unfinished = count};
    lock_and_post(&mine);
    while (mine.begun < count) {
        unlock_and_work(&mine);
        pthread_mutex_lock(&pool.lock);
    }
    pthread_mutex_unlock(&pool.lock);

    spin_until(&mine.unfinished, false);
    pthread_mutex_lock(&pool.lock);
    while (atomic_load(&mine.unfinished) != 0)
        pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}
