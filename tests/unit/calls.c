/* Calls through the C API: repeated ones, device and pinned arrays, faults and forks. */
#include "tests/unit/calls.h"

#include "runtime/device/queue.h"

#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 4096 };

static float ramp[LENGTH]; /* 0, 1, 2, ... */

/* Whether out[i] = a * x[i] + x[i] comes right, for a part of the ramp. */
static bool axpy_works(ew_program *axpy, const ew_queue *queue, float a, int length) {
    float out[LENGTH + 1] = {0};
    out[length] = -1;
    ew_value inputs[] = {ew_float(a), floats(ramp, length), floats(ramp, length)};
    ew_value result = floats(out, length);
    bool right = ew_run(axpy, inputs, 3, &result, 1, queue) == EW_OK && out[length] == -1;
    for (int i = 0; right && i < length; i++)
        right = out[i] == (a + 1) * ramp[i];
    return right;
}

static void count_preparations(void *count, const char *line) {
    *(int *)count += strncmp(line, "load", 4) == 0 || strncmp(line, "reuse", 5) == 0;
}

static void test_a_new_number_prepares_nothing(void **state) {
    const ew_queue *queue = queue_of(state);
    int prepared = 0;
    ew_program *axpy =
        compiled("a*x + y", &(ew_options){.trace = count_preparations, .user = &prepared});
    for (int a = 0; a < 5; a++)
        assert_true(axpy_works(axpy, queue, (float)a, 1000));
    assert_int_equal(prepared, 1);
    /* The cache is bounded, so this many other lengths push the first one out. */
    for (int length = 1004; length < 1404; length += 4)
        assert_true(axpy_works(axpy, queue, 2, length));
    assert_true(axpy_works(axpy, queue, 2, 1000) && axpy_works(axpy, queue, 2, 1400));
    assert_int_equal(prepared, 102);
    assert_true(axpy_works(axpy, queue, 2, 0));
    ew_program_destroy(axpy);
}

static void test_a_repeated_call_checks_its_numbers(void **state) {
    const ew_queue *queue = queue_of(state);
    ew_program *program = compiled("x[k:k + 2] + 200 // d", NULL);
    uint8_t x[] = {1, 2, 3, 4, 5}, out[2] = {0};
    ew_value inputs[] = {ew_vector(EW_HOST, x, EW_U8, 5), ew_int(1), ew_int(100)};
    ew_value result = ew_vector(EW_HOST, out, EW_U8, 2);
    assert_ok(ew_run(program, inputs, 3, &result, 1, queue));
    assert_true(out[0] == 4 && out[1] == 5);
    inputs[2] = ew_int(0);
    assert_int_not_equal(ew_run(program, inputs, 3, &result, 1, queue), EW_OK);
    assert_true(strstr(ew_error(), "zero") && strchr(ew_error(), '^'));
    inputs[2] = ew_int(-1);
    assert_refused(ew_run(program, inputs, 3, &result, 1, queue), EW_ERROR_OVERFLOW, "-200");
    inputs[1] = ew_int(3);
    inputs[2] = ew_int(2);
    assert_ok(ew_run(program, inputs, 3, &result, 1, queue));
    assert_true(out[0] == 104 && out[1] == 105);
    ew_program_destroy(program);
}

/* The arrays have one layout throughout, so only their overlap tells the calls apart. */
static void test_overlap_is_part_of_the_signature(void **state) {
    const ew_queue *queue = queue_of(state);
    ew_program *axpy = compiled("a*x + y", NULL);
    enum { COUNT = LENGTH / 2 };
    static const int shifts[] = {COUNT, 0, 4};
    for (int i = 0; i < EW_COUNT(shifts); i++) {
        ew_value all = uploaded(queue, floats(ramp, LENGTH));
        ew_value x = ew_vector(EW_DEVICE, all.data, EW_F32, COUNT);
        ew_value result = ew_vector(EW_DEVICE, (float *)all.data + shifts[i], EW_F32, COUNT);
        assert_ok(ew_run(axpy, (ew_value[]){ew_float(2), x, x}, 3, &result, 1, queue));
        float out[COUNT];
        download(queue, out, result);
        for (int k = 0; k < COUNT; k++)
            assert_true(out[k] == 3 * ramp[k]);
        assert_ok(ew_device_free(queue, all.data));
    }
    ew_program_destroy(axpy);
}

static void test_a_fault_waits_for_its_own_stream(void **state) {
    const ew_queue *queue = queue_of(state);
    ew_queue other = *queue;
    ew_scope scope = {0};
    assert_ok(ew_choose_device(queue, true, &scope));
    const ew_backend *backend = scope.context->backend;
    assert_ok(backend->enter(&scope) || backend->create_stream(&scope, &other.stream));

    ew_program *lookup = compiled("table[i]", NULL);
    float out[2] = {7, 7};
    ew_value host[] = {floats(ramp, 8), ew_vector(EW_HOST, (int32_t[]){1, 8}, EW_I32, 2),
                       floats(out, 2)};
    assert_refused(ew_run(lookup, host, 2, &host[2], 1, queue), EW_ERROR_INDEX, "^");
    assert_true(out[0] == 7 && out[1] == 7);
    ew_value device[] = {uploaded(queue, host[0]), uploaded(queue, host[1]),
                         uploaded(queue, host[2])};
    assert_ok(ew_run(lookup, device, 2, &device[2], 1, &other));
    assert_ok(ew_wait(queue));
    assert_refused(ew_wait(&other), EW_ERROR_INDEX, "out of range");
    assert_ok(ew_wait(&other));

    for (int i = 0; i < EW_COUNT(device); i++)
        assert_ok(ew_device_free(queue, device[i].data));
    backend->leave(&scope);
    ew_program_destroy(lookup);
}

typedef struct {
    double last;
    int count, falls;
} progress;

static void note_progress(void *user, double fraction) {
    progress *seen = user;
    seen->falls += fraction < seen->last;
    seen->last = fraction;
    seen->count++;
}

/* One array is pinned, one on the device and one ordinary; each takes each role, under each cap. */
static void test_places_mix(void **state) {
    const ew_queue *queue = queue_of(state);
    enum { COUNT = 1 << 15 };
    ew_scope scope = {0};
    assert_ok(ew_choose_device(queue, true, &scope));
    const ew_backend *backend = scope.context->backend;
    void *pinned = NULL;
    assert_ok(backend->enter(&scope) || backend->allocate_pinned(&scope, COUNT * 4, &pinned));
    static float plain[COUNT], out[COUNT];
    ew_value places[] = {floats(pinned, COUNT), uploaded(queue, floats(plain, COUNT)),
                         floats(plain, COUNT)};
    for (int round = 0; round < 6; round++) {
        progress seen = {0};
        size_t cap = round < 3 ? 0 : 1 << 15;
        ew_program *axpy =
            compiled("a*x + y",
                     &(ew_options){.memory_limit = cap, .progress = note_progress, .user = &seen});
        ew_value inputs[] = {ew_float(2), places[round % 3], places[(round + 1) % 3]};
        ew_value result = places[(round + 2) % 3];
        for (int i = 0; i < COUNT; i++)
            out[i] = (float)(i + round);
        for (int i = 1; i < 3; i++)
            assert_ok(ew_copy(queue, inputs[i].data, inputs[i].place, out, EW_HOST, sizeof out));
        assert_ok(ew_run(axpy, inputs, 3, &result, 1, queue));
        assert_ok(ew_copy(queue, out, EW_HOST, result.data, result.place, sizeof out));
        for (int i = 0; i < COUNT; i++)
            assert_true(out[i] == 3 * (float)(i + round));
        assert_true(seen.last == 1 && !seen.falls && (seen.count > 1) == (cap > 0));
        ew_program_destroy(axpy);
    }
    assert_ok(ew_device_free(queue, places[1].data));
    backend->leave(&scope);
}

static void test_streaming_keeps_within_the_memory(void **state) {
    const ew_queue *queue = queue_of(state);
    size_t before = ew_sim_held().device_bytes;
    ew_program *capped = compiled("a*x + y", &(ew_options){.memory_limit = 8192});
    ew_sim_limit_memory(0);
    assert_true(axpy_works(capped, queue, 2, LENGTH));
    assert_in_range(ew_sim_held().most_device_bytes - before, 1, 8192);

    ew_program *plain = compiled("a*x + y", NULL);
    ew_sim_limit_memory(before + 16384);
    assert_true(axpy_works(plain, queue, 2, LENGTH));
    ew_sim_limit_memory(before + 8);
    assert_false(axpy_works(plain, queue, 2, LENGTH));
    assert_non_null(strstr(ew_error(), "out of memory"));
    ew_sim_limit_memory(0);
    ew_program_destroy(capped);
    ew_program_destroy(plain);
}

static void test_a_forked_child_has_all_but_the_gpu(void **state) {
    const ew_queue *queue = queue_of(state);
    ew_program *axpy = compiled("a*x + y", NULL);
    assert_true(axpy_works(axpy, queue, 2, 1000));
    pid_t child = fork();
    if (child == 0) {
        bool right = queue->device == EW_GPU
                         ? !axpy_works(axpy, queue, 3, 1000) && strstr(ew_error(), "fork")
                         : axpy_works(axpy, queue, 3, 1000);
        _exit(!right || !axpy_works(axpy, &(ew_queue){.device = EW_CPU}, 4, 1004));
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_true(axpy_works(axpy, queue, 5, 1000));
    ew_program_destroy(axpy);
}

int main(void) {
    for (int i = 0; i < LENGTH; i++)
        ramp[i] = (float)i;
    const struct CMUnitTest tests[] = {
        ON_ALL(test_a_new_number_prepares_nothing),
        ON_ALL(test_a_repeated_call_checks_its_numbers),
        ON_GPUS(test_overlap_is_part_of_the_signature),
        ON_GPUS(test_a_fault_waits_for_its_own_stream),
        ON_GPUS(test_places_mix),
        ON(EW_SIM, test_streaming_keeps_within_the_memory),
        ON_ALL(test_a_forked_child_has_all_but_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
