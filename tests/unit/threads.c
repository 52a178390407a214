/* Calls of every kind from many threads at once. CI also runs this under ThreadSanitizer. */
#include "tests/unit/calls.h"

#include <pthread.h>

enum { THREADS = 8, TURNS = 24, SHORT = 1000, SLICED = 4096, LONG = 1100000 };

static float ramp[LONG]; /* 0, 1, 2, ... */

typedef struct {
    const ew_queue *queue;
    ew_program *axpy, *capped, *lookup;
    int trace_lines; /* with no lock, since callbacks come one at a time */
} shared;

/* Whether a*x + y comes right on a part of the ramp, by way of `place`. */
static bool axpy_works(ew_program *axpy, const ew_queue *queue, ew_place place, int a, int length) {
    size_t bytes = sizeof(float) * (size_t)length;
    float *out = calloc(bytes, 1);
    void *memory = out;
    bool right = out && (place == EW_HOST || !ew_device_allocate(queue, bytes, &memory));
    ew_value x = ew_vector(place, memory, EW_F32, length);
    right = right && !ew_copy(queue, memory, place, ramp, EW_HOST, bytes) &&
            !ew_run(axpy, (ew_value[]){ew_int(a), x, x}, 3, &x, 1, queue) &&
            !ew_copy(queue, out, EW_HOST, memory, place, bytes);
    for (int i = 0; right && i < length; i++)
        right = out[i] == (float)a * ramp[i] + ramp[i];
    if (place == EW_DEVICE)
        right &= !ew_device_free(queue, memory);
    free(out);
    return right;
}

/* Only the call with the wrong index fails, and the message is its thread's own. */
static bool lookup_works(const shared *all, int32_t index) {
    float found = -1;
    ew_value inputs[] = {floats(ramp, SHORT), ew_vector(EW_HOST, &index, EW_I32, 1)};
    ew_value result = floats(&found, 1);
    ew_status status = ew_run(all->lookup, inputs, 2, &result, 1, all->queue);
    return index < SHORT ? !status && found == ramp[index]
                         : status == EW_ERROR_INDEX && strstr(ew_error(), "table[i]");
}

static void count_line(void *count, const char *line) {
    (void)line;
    ++*(int *)count;
}

static bool own_program_works(shared *all) {
    ew_program *own = NULL;
    char *text = NULL;
    ew_options options = {.trace = count_line, .user = &all->trace_lines};
    bool right = !ew_compile("a*x + y", &options, &own) &&
                 axpy_works(own, all->queue, EW_HOST, 3, SHORT) &&
                 !ew_explain(all->axpy, NULL, EW_STAGE_CUDA, &text) && strstr(text, "__global__");
    free(text);
    ew_program_destroy(own);
    return right;
}

static void *call_often(void *argument) {
    shared *all = argument;
    const ew_queue *queue = all->queue;
    ew_place resident = queue->device == EW_CPU ? EW_HOST : EW_DEVICE;
    bool right = true;
    for (int turn = 0; right && turn < TURNS; turn++)
        right = axpy_works(all->axpy, queue, EW_HOST, turn, SHORT + 4 * (turn % 7)) &&
                axpy_works(all->axpy, queue, resident, turn, SHORT) &&
                (turn % 8 || axpy_works(all->capped, queue, EW_HOST, turn, SLICED)) &&
                (turn != 1 || axpy_works(all->axpy, queue, EW_HOST, turn, LONG)) &&
                lookup_works(all, turn % 3 ? turn : SHORT) && own_program_works(all);
    return right ? argument : NULL;
}

/* The programs come from this thread, and the others race to build their kernels. */
static void test_threads_share_programs(void **state) {
    shared all = {queue_of(state), compiled("a*x + y", NULL),
                  compiled("a*x + y", &(ew_options){.memory_limit = 1 << 15}),
                  compiled("table[i]", NULL), 0};
    pthread_t threads[THREADS];
    int finished = 0;
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call_often, &all), 0);
    for (int i = 0; i < THREADS; i++) {
        void *right = NULL;
        pthread_join(threads[i], &right);
        finished += right != NULL;
    }
    assert_int_equal(finished, THREADS);
    assert_true(all.trace_lines > THREADS * TURNS);
    /* The kernels were built on threads that are gone. */
    assert_true(axpy_works(all.axpy, all.queue, EW_HOST, 2, SHORT));
    ew_program_destroy(all.axpy);
    ew_program_destroy(all.capped);
    ew_program_destroy(all.lookup);
}

int main(void) {
    for (int i = 0; i < LONG; i++)
        ramp[i] = (float)i;
    const struct CMUnitTest tests[] = {ON_ALL(test_threads_share_programs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
