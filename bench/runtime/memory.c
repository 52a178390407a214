/* A million mixed calls from eight threads, which must leave host and device memory flat. */
#include "bench/runtime/bench.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 8, CALLS = 1000000, WARM_UP_CALLS = 160000, SMALL = 1024, LARGE = 1 << 20 };

static ew_program *axpy, *total, *lookup;

typedef struct {
    pthread_t thread;
    int calls;
    ew_queue queue;
    float *device[3], *host[3];
} caller;

/* A sum of this length has temporaries, and a look-up a fault flag. */
static void reduce_or_look_up(const caller *me, bool reduce) {
    ew_value input = ew_vector(EW_DEVICE, me->device[0], EW_F32, reduce ? LARGE / 8 : SMALL);
    ew_value result = ew_vector(EW_DEVICE, me->device[2], EW_F32, reduce ? 1 : SMALL);
    check(ew_run(reduce ? total : lookup, &input, 1, &result, 1, &me->queue));
    if (!reduce)
        check(ew_wait(&me->queue));
}

static void make_call(const caller *me, int turn) {
    float *const *on = me->device;
    if (turn % 5000 == 1) {
        run_two(axpy, EW_HOST, me->host[0], me->host[1], me->host[2], LARGE, &me->queue);
    } else if (turn % 500 == 2) {
        ew_program *program = compiled("2*a + b", NULL);
        run_two(program, EW_DEVICE, on[0], on[1], on[2], SMALL, &me->queue);
        ew_program_destroy(program);
    } else if (turn % 500 == 3) {
        ew_value wrong[] = {ew_vector(EW_DEVICE, on[0], EW_F32, 2),
                            ew_vector(EW_DEVICE, on[1], EW_F32, 3)};
        ew_value result = ew_vector(EW_DEVICE, on[2], EW_F32, 3);
        require(ew_run(axpy, wrong, 2, &result, 1, &me->queue), "a wrong call went through");
    } else if (turn % 50 == 4) {
        run_two(axpy, EW_DEVICE, on[0], on[1], on[2], SMALL + (size_t)turn % 50000, &me->queue);
    } else if (turn % 50 == 5) {
        run_two(axpy, EW_HOST, me->host[0], me->host[1], me->host[2], SMALL, &me->queue);
    } else if (turn % 50 == 6 || turn % 50 == 7) {
        reduce_or_look_up(me, turn % 2);
    } else {
        run_two(axpy, EW_DEVICE, on[0], on[1], on[2], SMALL, &me->queue);
    }
}

static void *make_calls(void *argument) {
    const caller *me = argument;
    for (int turn = 0; turn < me->calls; turn++)
        make_call(me, turn);
    check(ew_wait(&me->queue));
    return NULL;
}

static void run_and_report(caller *callers, int calls, const char *label) {
    double start = now();
    for (caller *each = callers; each < callers + THREADS; each++) {
        each->calls = calls / THREADS;
        require(!pthread_create(&each->thread, NULL, make_calls, each), "cannot start a thread");
    }
    for (caller *each = callers; each < callers + THREADS; each++)
        pthread_join(each->thread, NULL);
    double time = now() - start;

    char line[128];
    FILE *statm = fopen("/proc/self/statm", "r");
    require(statm && fgets(line, sizeof line, statm), "cannot read the process's size");
    fclose(statm);
    char *rest;
    strtol(line, &rest, 10);
    double resident = (double)strtol(rest, NULL, 10) * (double)sysconf(_SC_PAGESIZE);
    size_t free_bytes, all_bytes;
    check(EW_CU(MemGetInfo, &free_bytes, &all_bytes));
    struct mallinfo2 heap = mallinfo2();
    printf("  %-22s %5.2f s; resident %7.1f MiB, heap %7.1f MiB, device %7.1f MiB\n", label, time,
           resident / 0x1p20, (double)(heap.uordblks + heap.hblkhd) / 0x1p20,
           (double)(all_bytes - free_bytes) / 0x1p20);
}

void measure_memory(void) {
    printf("\nMixed calls from %d threads (target: memory stays flat)\n", THREADS);
    axpy = compiled("2*a + b", NULL);
    total = compiled("sum(x * x)", NULL);
    lookup = compiled("x[i32(x)]", NULL);
    static caller callers[THREADS];
    for (caller *each = callers; each < callers + THREADS; each++) {
        each->queue = gpu;
        check(EW_CU(StreamCreate, &each->queue.stream, EW_CU_STREAM_NON_BLOCKING));
        for (unsigned i = 0; i < 3; i++) {
            each->device[i] = device_floats(LARGE, i);
            each->host[i] = host_floats(LARGE, i);
        }
    }
    run_and_report(callers, WARM_UP_CALLS, "after a warm-up");
    run_and_report(callers, CALLS / 2, "after half a million");
    run_and_report(callers, CALLS / 2, "after a million");
}
