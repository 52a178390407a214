/* The worker pool runs each worker once: from many threads, from inside itself, after a fork. */
#include "runtime/base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { WORKERS = 7, CALLERS = 4, ROUNDS = 50 };

static void count_visit(void *visits, int worker) {
    ((int *)visits)[worker]++;
}

static bool visits_each_once(void) {
    for (int round = 0; round < ROUNDS; round++) {
        int visits[WORKERS] = {0}, count = round % (WORKERS + 1);
        ew_pool_run(count, count_visit, visits);
        for (int worker = 0; worker < WORKERS; worker++)
            if (visits[worker] != (worker < count))
                return false;
    }
    return true;
}

static void *call_from_thread(void *passed) {
    *(bool *)passed = visits_each_once();
    return NULL;
}

static void many_callers(void **state) {
    (void)state;
    pthread_t threads[CALLERS];
    bool passed[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call_from_thread, &passed[i]), 0);
    for (int i = 0; i < CALLERS; i++) {
        pthread_join(threads[i], NULL);
        assert_true(passed[i]);
    }
}

static void call_from_worker(void *passed, int worker) {
    ((bool *)passed)[worker] = visits_each_once();
}

static void nested_calls(void **state) {
    (void)state;
    bool passed[CALLERS] = {false};
    ew_pool_run(CALLERS, call_from_worker, passed);
    for (int i = 0; i < CALLERS; i++)
        assert_true(passed[i]);
}

static void after_fork(void **state) {
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* it allows no new thread in the child of a threaded process */
#endif
    assert_true(visits_each_once());
    pid_t child = fork();
    if (child == 0)
        _exit(!visits_each_once());
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void thread_limits(void **state) {
    (void)state;
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_int_equal(ew_pool_threads(NULL), CPU_COUNT(&all));
    assert_int_equal(ew_pool_threads(&(ew_options){.threads = 1}), 1);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(ew_pool_threads(&(ew_options){.threads = 8}), 1);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(many_callers),
                                       cmocka_unit_test(nested_calls), cmocka_unit_test(after_fork),
                                       cmocka_unit_test(thread_limits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
