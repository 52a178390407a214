/* ewise inside a CUDA program: the caller's contexts, streams and graphs. These need a GPU. */
#include "runtime/device/driver.h"
#include "tests/unit/calls.h"

#include <dlfcn.h>

enum { LENGTH = 1 << 20 };

/* What a host program calls and ewise does not. */
static struct {
    int (*create_context)(void **context, unsigned flags, int device);
    int (*destroy_context)(void *context);
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*instantiate)(void **executable, void *graph, unsigned long long flags);
    int (*launch_graph)(void *executable, void *stream);
    int (*destroy_executable)(void *executable);
    int (*destroy_graph)(void *graph);
} cuda;

static float ones[LENGTH];

static void open_driver(void) {
    skip_without_gpu();
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    assert_non_null(library);
#define FIND(field, name) assert_non_null(*(void **)&cuda.field = dlsym(library, name))
    FIND(create_context, "cuCtxCreate_v2");
    FIND(destroy_context, "cuCtxDestroy_v2");
    FIND(begin_capture, "cuStreamBeginCapture_v2");
    FIND(end_capture, "cuStreamEndCapture");
    FIND(instantiate, "cuGraphInstantiateWithFlags");
    FIND(launch_graph, "cuGraphLaunch");
    FIND(destroy_executable, "cuGraphExecDestroy");
    FIND(destroy_graph, "cuGraphDestroy");
}

static void *current_context(void) {
    void *context = NULL;
    assert_ok(EW_CU(CtxGetCurrent, &context));
    return context;
}

/* Leaves it current. */
static void *new_context(void) {
    void *context = NULL;
    assert_int_equal(cuda.create_context(&context, 0, 0), 0);
    return context;
}

/* In the current context. */
static ew_queue new_stream(void) {
    ew_queue queue = {.device = EW_GPU};
    assert_ok(EW_CU(StreamCreate, &queue.stream, EW_CU_STREAM_NON_BLOCKING));
    return queue;
}

/* Runs `sum(k * x)` on the caller's own device memory, and then on host arrays. */
static void check_sums(ew_program *program, const ew_queue *queue, void *memory, int k) {
    float total = 0;
    assert_ok(ew_copy(queue, memory, EW_DEVICE, ones, EW_HOST, sizeof ones));
    ew_value inputs[] = {ew_int(k), ew_vector(EW_DEVICE, memory, EW_F32, LENGTH)};
    ew_value result = ew_array(EW_DEVICE, (float *)memory + LENGTH, EW_F32, 0, NULL);
    assert_ok(ew_run(program, inputs, 2, &result, 1, queue));
    download(queue, &total, result);
    assert_true(total == (float)k * LENGTH);
    total = 0;
    inputs[1] = floats(ones, LENGTH);
    result = ew_array(EW_HOST, &total, EW_F32, 0, NULL);
    assert_ok(ew_run(program, inputs, 2, &result, 1, queue));
    assert_true(total == (float)k * LENGTH);
}

static void *own_memory(void) {
    void *memory = NULL;
    assert_ok(EW_CU(MemAlloc, &memory, sizeof ones + sizeof(float)));
    return memory;
}

static void test_a_thread_with_no_context_is_left_with_none(void **state) {
    (void)state;
    open_driver();
    ew_program *program = compiled("sum(k * x)", NULL);
    void *memory;
    assert_ok(ew_device_allocate(NULL, 2 * sizeof ones, &memory));
    check_sums(program, NULL, memory, 2);
    assert_ok(ew_device_free(NULL, memory));
    assert_null(current_context());
    ew_queue absent = {EW_GPU, .has_ordinal = true, .ordinal = 999};
    assert_int_equal(ew_wait(&absent), EW_ERROR_NO_DEVICE);
    ew_program_destroy(program);
}

/* The driver may give the second context the address of the first. */
static void test_a_program_outlives_the_callers_contexts(void **state) {
    (void)state;
    open_driver();
    ew_program *program = compiled("sum(k * x)", NULL);
    for (int k = 1; k < 3; k++) {
        void *context = new_context();
        check_sums(program, NULL, own_memory(), k);
        assert_ptr_equal(current_context(), context);
        assert_int_equal(cuda.destroy_context(context), 0);
    }
    ew_program_destroy(program);
}

static void test_a_stream_brings_its_own_context(void **state) {
    (void)state;
    open_driver();
    ew_program *program = compiled("sum(k * x)", NULL);
    void *contexts[2], *memory[2];
    ew_queue queues[2];
    for (int i = 0; i < 2; i++) {
        contexts[i] = new_context();
        queues[i] = new_stream();
        memory[i] = own_memory();
    }
    for (int k = 1; k < 5; k++)
        check_sums(program, &queues[k % 2], memory[k % 2], k);
    assert_ptr_equal(current_context(), contexts[1]);
    ew_program_destroy(program);
    for (int i = 1; i >= 0; i--)
        assert_int_equal(cuda.destroy_context(contexts[i]), 0);
}

/* The captured call is the program's first, and has temporaries and a fault flag. */
static void test_a_graph_replays_a_call_after_its_program_is_gone(void **state) {
    (void)state;
    open_driver();
    ew_scope scope = {0};
    assert_ok(ew_cuda_enter(NULL, &scope));
    ew_queue queue = new_stream();
    ew_program *program = compiled("total += sum(k * x[i32(x)])", NULL);
    float total = 0;
    ew_value host_total = ew_array(EW_HOST, &total, EW_F32, 0, NULL), ignored = {0};
    ew_value inputs[3];
    int at_total, at_k, at_x;
    assert_ok(ew_find_input(program, "total", &at_total) || ew_find_input(program, "k", &at_k) ||
              ew_find_input(program, "x", &at_x));
    inputs[at_total] = uploaded(&queue, host_total);
    inputs[at_k] = ew_int(2);
    inputs[at_x] = uploaded(&queue, floats(ones, LENGTH));

    void *graph = NULL, *executable = NULL;
    assert_int_equal(cuda.begin_capture(queue.stream, 0), 0);
    assert_ok(ew_run(program, inputs, 3, &ignored, 1, &queue));
    ew_value mixed[] = {inputs[0], inputs[1], inputs[2]};
    mixed[at_total] = host_total;
    assert_refused(ew_run(program, mixed, 3, &ignored, 1, &queue), EW_ERROR_VALUE, "captured");
    assert_int_equal(cuda.end_capture(queue.stream, &graph), 0);
    ew_program_destroy(program);

    assert_int_equal(cuda.instantiate(&executable, graph, 0), 0);
    for (int i = 0; i < 3; i++)
        assert_int_equal(cuda.launch_graph(executable, queue.stream), 0);
    download(&queue, &total, inputs[at_total]);
    assert_true(total == 3 * 2 * LENGTH);
    assert_int_equal(cuda.destroy_executable(executable) | cuda.destroy_graph(graph), 0);
    assert_ok(ew_device_free(&queue, inputs[at_total].data) ||
              ew_device_free(&queue, inputs[at_x].data) || ew_wait(&queue));
    assert_ok(EW_CU(StreamDestroy, queue.stream));
    scope.context->backend->leave(&scope);
}

int main(void) {
    for (int i = 0; i < LENGTH; i++)
        ones[i] = 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_thread_with_no_context_is_left_with_none),
        cmocka_unit_test(test_a_program_outlives_the_callers_contexts),
        cmocka_unit_test(test_a_stream_brings_its_own_context),
        cmocka_unit_test(test_a_graph_replays_a_call_after_its_program_is_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
