/* The simulator does what a GPU does, and refuses what a GPU refuses. */
#include "runtime/device/sim.h"
#include "runtime/base/trace.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define KERNEL(name) "extern \"C\" __global__ void " name "(unsigned *out) {\n"

/* clang-format off */
static const char source[] =
    KERNEL("place")
    "unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;"
    "out[y * gridDim.x * blockDim.x + x] = 100 * y + x; }\n"
    KERNEL("__launch_bounds__(96) total")
    "__shared__ __align__(16) double parts[3]; double v = threadIdx.x + 0.5;\n"
    "#pragma unroll\n"
    "for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);"
    "if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = v;"
    "__syncthreads(); out[threadIdx.x] = parts[0] + parts[1] + parts[2]; }\n"
    KERNEL("lanes")
    "unsigned t = threadIdx.x;"
    "out[t] = __shfl_down_sync(~0u, t, 2) << 8 | __shfl_up_sync(~0u, (long long)t << 32, 3) >> 32;"
    "out[64] = __byte_perm(0x33221100, 0x77665544, 0x4701);"
    "out[65] = __funnelshift_r(0x33221100, 0x77665544, 40); }\n"
    KERNEL("race") "*out = threadIdx.x; }\n"
    KERNEL("wide") "uint4 v = {1, 2, 3, 4}; *(uint4 *)out = v; ((uint4 *)out)->x++; }\n"
    KERNEL("stuck") "if (threadIdx.x) __syncthreads(); else *out = __shfl_xor_sync(~0u, 1, 1); }\n";
/* clang-format on */

static const char *const names[] = {"place", "total", "lanes", "race", "wide", "stuck"};
static ew_parameter parameter = {.name = "out", .type = "unsigned *"};
static ew_kernel kernels[EW_COUNT(names)];
static ew_scope scope;
static const ew_backend *sim;
static void *module;

static int load_module(void **state) {
    (void)state;
    for (int i = 0; i < EW_COUNT(names); i++)
        kernels[i] = (ew_kernel){.name = names[i], .parameters = {&parameter, 1, 1}};
    ew_binary binary;
    ew_sim_enter(NULL, &scope);
    sim = scope.context->backend;
    if (sim->compile(source, (ew_kernels){kernels, EW_COUNT(names), 0}, 0,
                     &(ew_options){.no_cache = true}, &binary))
        fail_msg("%s", ew_error());
    ew_status status = sim->load(&scope, &binary, &module);
    free(binary.bytes);
    return (int)status;
}

static ew_status run(const char *name, ew_launch launch, unsigned *out) {
    launch.arguments = (void *[]){(void *)&out};
    ew_status status = sim->find(&scope, module, name, &launch.function);
    return status ? status : sim->launch(&scope, &launch);
}

#define SHAPE(...) ((ew_launch){NULL, __VA_ARGS__, NULL, NULL})

static void test_each_thread_knows_its_place(void **state) {
    (void)state;
    unsigned out[6 * 12];
    assert_int_equal(run("place", SHAPE({3, 2}, {4, 3}), out), EW_OK);
    for (int i = 0; i < EW_COUNT(out); i++)
        assert_int_equal(out[i], 100 * (i / 12) + i % 12);
}

static void *sums_right(void *result) {
    unsigned out[96] = {0};
    bool right = true;
    for (int round = 0; round < 20; round++)
        right &= !run("total", SHAPE({2, 1}, {96, 1}), out) && out[0] == 4608 && out[95] == 4608;
    return right ? result : NULL;
}

static void test_barriers_hold_on_many_host_threads(void **state) {
    pthread_t threads[4];
    for (int i = 0; i < EW_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, sums_right, (void *)state);
    for (int i = 0; i < EW_COUNT(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static void test_intrinsics(void **state) {
    (void)state;
    unsigned out[66];
    assert_int_equal(run("lanes", SHAPE({1, 1}, {64, 1}), out), EW_OK);
    for (unsigned t = 0; t < 64; t++)
        assert_int_equal(out[t], (t % 32 < 30 ? t + 2 : t) << 8 | (t % 32 < 3 ? t : t - 3));
    assert_int_equal(out[64], 0x44770011);
    assert_int_equal(out[65], 0x44332211);
}

static void test_order_reverses(void **state) {
    (void)state;
    for (int reverse = 1; reverse >= 0; reverse--) {
        unsigned last = 7;
        ew_sim_reverse(reverse);
        assert_int_equal(run("race", SHAPE({1, 1}, {40, 1}), &last), EW_OK);
        assert_int_equal(last, reverse ? 0 : 39);
    }
}

static void assert_refused(ew_status status, const char *cause) {
    assert_int_equal(status, EW_ERROR_DEVICE);
    assert_non_null(strstr(ew_error(), cause));
}

static void test_faults(void **state) {
    (void)state;
    _Alignas(16) unsigned out[8];
    assert_refused(run("race", SHAPE({1, 65536}, {1, 1}), out), "grid");
    assert_refused(run("race", SHAPE({0, 1}, {1, 1}), out), "grid");
    assert_refused(run("race", SHAPE({1, 1}, {33, 32}), out), "1024 threads");
    assert_refused(run("total", SHAPE({1, 1}, {128, 1}), out), "96 threads");
    assert_refused(run("stuck", SHAPE({1, 1}, {2, 1}), out), "barrier");
    assert_refused(run("wide", SHAPE({1, 1}, {1, 1}), out + 2), "misaligned");
    assert_int_equal(run("wide", SHAPE({1, 1}, {1, 1}), out + 4), EW_OK);
    assert_int_equal(out[7], 4);
}

static void test_memory(void **state) {
    (void)state;
    char host[101] = "";
    void *memory = NULL, *more = NULL;
    ew_sim_limit_memory(150);
    assert_int_equal(sim->allocate(&scope, 100, &memory), EW_OK);
    assert_int_equal((uintptr_t)memory % 256, 0);
    assert_int_equal(sim->allocate(&scope, 51, &more), EW_ERROR_MEMORY);
    assert_refused(sim->copy(&scope, memory, host, 101, EW_TO_DEVICE), "past the end");
    ew_sim_fail_call(2);
    assert_int_equal(sim->copy(&scope, memory, host, 100, EW_TO_DEVICE), EW_OK);
    assert_refused(sim->wait(&scope), "a test asked");
    assert_false(ew_sim_fail_call(0));
    assert_int_equal(ew_sim_held().device_bytes, 100);
    assert_int_equal(sim->release(&scope, memory), EW_OK);
    assert_refused(sim->release(&scope, memory), "not allocated");
    assert_int_equal(ew_sim_held().allocations, 0);
}

static void test_sizes_read_well(void **state) {
    (void)state;
    assert_string_equal(ew_bytes_text(1023).text, "1023 B");
    assert_string_equal(ew_bytes_text(3 << 19).text, "1.5 MiB");
    assert_string_equal(ew_bytes_text(UINT64_MAX).text, "16.0 EiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_thread_knows_its_place),
        cmocka_unit_test(test_barriers_hold_on_many_host_threads),
        cmocka_unit_test(test_intrinsics),
        cmocka_unit_test(test_order_reverses),
        cmocka_unit_test(test_faults),
        cmocka_unit_test(test_memory),
        cmocka_unit_test(test_sizes_read_well),
    };
    return cmocka_run_group_tests(tests, load_module, NULL);
}
