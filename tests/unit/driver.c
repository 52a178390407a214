/* The CUDA backend's choice of context, against a fake driver, and its constants against cuda.h. */
#include "runtime/device/driver.h"
#include "runtime/device/on_host.h"
#include "runtime/toolchain/toolchain.h"
#include "runtime/toolchain/tools.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

EW_EMBED(fake_source, "tests/unit/fake_driver.inc");

typedef struct {
    int device;
    unsigned long long id;
} fake_context;

static const ew_options uncached = {.no_cache = true};
static atomic_int *countdown;

/* Once a library of this name is loaded, the loader looks for no other. */
static int load_fake(void **state) {
    (void)state;
    ew_binary binary = {0};
    void *module = NULL;
    bool failed = ew_compile_c(fake_source, (const char *[]){"-Wl,-soname,libcuda.so.1", NULL},
                               &uncached, &binary) ||
                  ew_shared_load(NULL, &binary, &module) ||
                  ew_shared_find(NULL, module, "fake_countdown", (void **)&countdown);
    free(binary.bytes);
    return failed;
}

static fake_context *current(void) {
    void *handle = NULL;
    ew_driver.CtxGetCurrent(&handle);
    return handle;
}

/* Enters, allocates and leaves. Gives the context, or NULL on failure. */
static void *visit(void *queue) {
    ew_scope scope = {0};
    void *memory = NULL;
    if (ew_cuda_enter(queue, &scope))
        return NULL;
    const ew_backend *cuda = scope.context->backend;
    int device = -1;
    bool right = !cuda->allocate(&scope, 1, &memory) && !EW_CU(CtxGetDevice, &device) &&
                 device == scope.context->ordinal;
    cuda->leave(&scope);
    return right ? scope.context : NULL;
}

static void test_threads_share_the_primary_context(void **state) {
    (void)state;
    pthread_t threads[8];
    ew_warm_up(NULL);
    for (int i = 0; i < EW_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, visit, NULL);
    const ew_context *mine = visit(NULL);
    for (int i = 0; i < EW_COUNT(threads); i++) {
        void *theirs = NULL;
        pthread_join(threads[i], &theirs);
        assert_ptr_equal(theirs, mine);
    }
    assert_string_equal(mine->name, "Fake 0");
    assert_int_equal(mine->arch, 90);
    assert_null(current());
}

static void test_the_callers_context_and_stream_decide(void **state) {
    (void)state;
    static fake_context own = {1, 1000}, other = {0, 1001}, *stream = &other;
    void *popped = NULL;
    ew_context *primary = visit(NULL);
    ew_driver.CtxPushCurrent(&own);
    ew_context *first = visit(NULL), *second = visit(&(ew_queue){.stream = (void *)&stream});
    assert_int_equal(first->ordinal, 1);
    assert_int_equal(second->ordinal, 0);
    assert_ptr_not_equal(second, primary);
    assert_ptr_equal(visit(&(ew_queue){.has_ordinal = true, .ordinal = 1}), first);
    assert_ptr_equal(visit(&(ew_queue){.has_ordinal = true}), primary);
    assert_null(visit(&(ew_queue){.has_ordinal = true, .ordinal = 1, .stream = (void *)&stream}));
    assert_string_equal(ew_error(), "the stream is not one of GPU 1");
    assert_ptr_equal(current(), &own);

    own.id = 1002; /* a new context at the old address */
    ew_context *successor = visit(NULL);
    assert_true(successor && successor != first);
    assert_int_equal(first->backend->enter(&(ew_scope){.context = first}), EW_ERROR_DEVICE);
    ew_driver.CtxPopCurrent(&popped);
}

static void test_a_reset_gives_a_new_context(void **state) {
    (void)state;
    void *before = visit(NULL), *handle = NULL;
    ew_driver.DevicePrimaryCtxRetain(&handle, 0);
    ((fake_context *)handle)->id = 0;
    void *after = visit(NULL);
    assert_true(after && after != before);
}

static void test_each_call_may_fail(void **state) {
    (void)state;
    static fake_context own = {1, 2000}, *stream = &own;
    ew_queue queue = {.stream = (void *)&stream};
    int failures = 0;
    for (;; failures++, own.id++) {
        *countdown = failures + 1;
        bool worked = visit(&queue);
        if (atomic_exchange(countdown, 0) > 0)
            break;
        assert_false(worked);
        assert_non_null(strstr(ew_error(), "999"));
        assert_null(current());
        assert_non_null(visit(&queue));
    }
    assert_true(failures > 15);
}

static void test_no_such_gpu_and_no_gpu_after_fork(void **state) {
    (void)state;
    assert_null(visit(&(ew_queue){.has_ordinal = true, .ordinal = 2}));
    assert_non_null(strstr(ew_error(), "no GPU 2"));
    int ending = 0;
    if (!fork())
        _exit(visit(NULL) || !strstr(ew_error(), "fork"));
    wait(&ending);
    assert_int_equal(ending, 0);
    assert_non_null(visit(NULL));
}

static void test_declarations_match_the_toolkit(void **state) {
    (void)state;
    _Static_assert(sizeof(ew_pool_properties) == 88, "as below");
#define CONSTANT(name, value) "_Static_assert(" #name " == " #value ", \"\");"
#define FUNCTION(name, ...) "extern __typeof__(cu" #name ") has" #name ";"
    static const char check[] = "#include <cuda.h>\n"
                                "_Static_assert(sizeof(CUmemPoolProps) == 88, \"\");" //
        EW_DRIVER_CONSTANTS(CONSTANT) EW_DRIVER_FUNCTIONS(FUNCTION);
    ew_path nvcc, include;
    if (!ew_find_cuda_program("nvcc", nvcc))
        skip();
    ew_make_path(include, "-I%.*s/../include", (int)(strrchr(nvcc, '/') - nvcc), nvcc);
    ew_binary binary;
    if (ew_compile_c(check, (const char *[]){include, NULL}, &uncached, &binary))
        fail_msg("%s", ew_error());
    free(binary.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_threads_share_the_primary_context),
        cmocka_unit_test(test_the_callers_context_and_stream_decide),
        cmocka_unit_test(test_a_reset_gives_a_new_context),
        cmocka_unit_test(test_each_call_may_fail),
        cmocka_unit_test(test_no_such_gpu_and_no_gpu_after_fork),
        cmocka_unit_test(test_declarations_match_the_toolkit),
    };
    return cmocka_run_group_tests(tests, load_fake, NULL);
}
