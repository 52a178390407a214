/* Fails each allocation and each driver call of a job in turn: an error comes back, nothing leaks,
 * and the next call works. The linker sends the library's allocations through this file. */
#include "tests/unit/calls.h"

#include <pthread.h>

/* ---- The allocator ---- */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks[4096]; /* the live ones */
static int block_count;
static long countdown, allocations;

void *__real_malloc(size_t), *__wrap_malloc(size_t);
void *__real_calloc(size_t, size_t), *__wrap_calloc(size_t, size_t);
void *__real_realloc(void *, size_t), *__wrap_realloc(void *, size_t);
void *__real_aligned_alloc(size_t, size_t), *__wrap_aligned_alloc(size_t, size_t);
void __real_free(void *), __wrap_free(void *);

static bool fails_now(void) {
    pthread_mutex_lock(&lock);
    allocations++;
    bool fails = countdown > 0 && --countdown == 0;
    pthread_mutex_unlock(&lock);
    return fails;
}

static void *remember(void *block) {
    pthread_mutex_lock(&lock);
    if (block && block_count < EW_COUNT(blocks))
        blocks[block_count++] = block;
    pthread_mutex_unlock(&lock);
    return block;
}

static void *forget(void *block) {
    pthread_mutex_lock(&lock);
    for (int i = 0; i < block_count; i++)
        if (blocks[i] == block)
            blocks[i] = blocks[--block_count];
    pthread_mutex_unlock(&lock);
    return block;
}

void *__wrap_malloc(size_t bytes) {
    return fails_now() ? NULL : remember(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails_now() ? NULL : remember(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t bytes) {
    return fails_now() ? NULL : remember(__real_realloc(forget(block), bytes));
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return fails_now() ? NULL : remember(__real_aligned_alloc(alignment, bytes));
}

void __wrap_free(void *block) {
    __real_free(forget(block));
}

/* As ew_sim_fail_call. */
static bool fail_allocation(long nth) {
    bool pending = countdown > 0;
    countdown = nth;
    return pending;
}

/* ---- The jobs ---- */

enum { LENGTH = 600, LARGE = (4 << 20) / sizeof(float) };

typedef struct {
    ew_device device;
    ew_place place;
    size_t memory_limit;
    int64_t table_length;
} job;

static float table[LARGE + LENGTH];
static const char text[] = "x = table[i]; return a * x, max(x)";

static ew_status run_job(const job *what, ew_program *program) {
    const ew_queue queue = {.device = what->device};
    struct {
        int32_t indexes[LENGTH];
        float scaled[LENGTH], most;
    } host = {0}, *data = &host;
    for (int i = 0; i < LENGTH; i++)
        host.indexes[i] = i % 8;
    void *memory = NULL;
    ew_status status = EW_OK;
    if (what->place == EW_DEVICE && !(status = ew_device_allocate(&queue, sizeof host, &memory)))
        status = ew_copy(&queue, data = memory, EW_DEVICE, &host, EW_HOST, sizeof host);
    ew_value inputs[] = {floats(table, what->table_length),
                         ew_vector(what->place, data->indexes, EW_I32, LENGTH), ew_float(2)};
    ew_value results[2];
    if (!status)
        status = ew_infer(program, inputs, 3, results, 2);
    results[0] = ew_vector(what->place, data->scaled, EW_F32, LENGTH);
    results[1] = ew_array(what->place, &data->most, EW_F32, 0, NULL);
    if (!status)
        status = ew_run(program, inputs, 3, results, 2, &queue);
    if (!status && memory)
        status = ew_copy(&queue, &host, EW_HOST, memory, EW_DEVICE, sizeof host);
    assert_ok(ew_device_free(&queue, memory));
    for (int i = 0; !status && i < LENGTH; i++)
        assert_true(host.scaled[i] == 2 * table[i % 8] && host.most == table[7]);
    return status;
}

/* Returns whether the job came to its nth step. */
static bool fail_once(const job *what, bool (*fail_step)(long), long nth) {
    ew_program *program;
    ew_options options = {.threads = 1, .memory_limit = what->memory_limit};
    ew_set_error(EW_OK, "%s", "");
    fail_step(nth);
    ew_status status = ew_compile(text, &options, &program);
    if (!status)
        status = run_job(what, program);
    bool reached = !fail_step(0);
    /* A call that is refused device memory may get by with less. */
    if (status || fail_step == ew_sim_fail_call)
        assert_true(!status == !reached);
    if (status)
        assert_non_null(strstr(ew_error(), status == EW_ERROR_MEMORY ? "memory" : "a test asked"));
    if (program)
        assert_ok(run_job(what, program));
    ew_program_destroy(program);
    return reached;
}

static void fail_each(const job *what, bool (*fail_step)(long)) {
    for (long nth = 1; fail_once(what, fail_step, nth); nth++) {
    }
}

/* The first round also meets the steps that happen once, and leaves what the process keeps. */
static void test_each_step_may_fail(void **state) {
    const job *what = *state;
    fail_each(what, ew_sim_fail_call);
    fail_each(what, fail_allocation);
    int live = block_count;
    ew_sim_holdings before = ew_sim_held();
    fail_each(what, ew_sim_fail_call);
    fail_each(what, fail_allocation);
    assert_int_equal(block_count, live);
    assert_int_equal(ew_sim_held().allocations, before.allocations);
    assert_int_equal(ew_sim_held().streams, before.streams);
    assert_int_equal(ew_sim_held().device_bytes, 0);
}

static ew_status make_texts(void) {
    ew_program *program = NULL;
    ew_value constant = {0};
    char *texts[3] = {NULL};
    ew_binding types[] = {{.type = "f32[m]"}, {.type = "i32[n]"}, {.type = "f32"}};
    ew_generate_options target = {.mode = EW_MODE_PTX, .name = "look_up"};
    ew_status status = ew_compile(text, NULL, &program);
    if (!status)
        status = ew_explain(program, types, EW_STAGE_CUDA, &texts[0]);
    if (!status)
        status = ew_generate(program, types, &target, &texts[1], &texts[2]);
    if (!status)
        status = ew_constant("arange(3)", &constant);
    free(constant.data);
    for (int i = 0; i < EW_COUNT(texts); i++)
        free(texts[i]);
    ew_program_destroy(program);
    return status;
}

static void test_each_allocation_for_a_text_may_fail(void **state) {
    (void)state;
    assert_ok(make_texts());
    int live = block_count;
    for (long nth = 1, reached = true; reached; nth++) {
        fail_allocation(nth);
        ew_status status = make_texts();
        reached = !fail_allocation(0);
        /* One that fails in the disk cache costs only a compile. */
        assert_true(!status || (reached && status == EW_ERROR_MEMORY));
        assert_int_equal(block_count, live);
    }
}

static void test_a_repeated_call_allocates_nothing(void **state) {
    (void)state;
    const ew_queue cpu = {.device = EW_CPU};
    ew_program *program = compiled("a*x + y", NULL);
    float out[LENGTH];
    ew_value inputs[] = {ew_float(1), floats(table, LENGTH), floats(table, LENGTH)}, result;
    long before = 0;
    for (int a = 0; a < 3; a++) {
        before = allocations;
        inputs[0] = ew_float(a);
        assert_ok(ew_infer(program, inputs, 3, &result, 1));
        result.data = out;
        assert_ok(ew_run(program, inputs, 3, &result, 1, &cpu));
    }
    assert_int_equal(allocations, before);
    ew_program_destroy(program);
}

#define JOB(name, ...)                                                                             \
    {                                                                                              \
        "each step may fail: " name, test_each_step_may_fail, NULL, NULL, &(job) {                 \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

int main(void) {
    for (int i = 0; i < 8; i++)
        table[i] = (float)i;
    const struct CMUnitTest tests[] = {
        JOB("small host arrays", EW_SIM, EW_HOST, 0, 8),
        JOB("large host arrays", EW_SIM, EW_HOST, 0, LARGE + LENGTH),
        JOB("device arrays", EW_SIM, EW_DEVICE, 0, 8),
        JOB("slices", EW_SIM, EW_HOST, 4096, 8),
        JOB("the CPU", EW_CPU, EW_HOST, 0, 8),
        cmocka_unit_test(test_each_allocation_for_a_text_may_fail),
        cmocka_unit_test(test_a_repeated_call_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
