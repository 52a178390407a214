/* What the tests of the C API share. */
#ifndef EW_TEST_CALLS_H
#define EW_TEST_CALLS_H

#include "runtime/device/sim.h"

#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka does not tell the static analyzer that a failure never returns. */
static inline _Noreturn void fail_with_error(const char *file, int line) {
    print_error("%s\n", ew_error());
    _fail(file, line);
    abort();
}

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if (call)                                                                                  \
            fail_with_error(__FILE__, __LINE__);                                                   \
    } while (0)

#define assert_refused(call, status, words)                                                        \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        if (!strstr(ew_error(), words))                                                            \
            fail_msg("no \"%s\" in: %s", words, ew_error());                                       \
    } while (0)

/* Registers a test whose state is a queue, for each device that has memory or for all. */
#define ON(device, test)                                                                           \
    {                                                                                              \
#test " on " #device, test, NULL, NULL, &(ew_queue) {                                      \
            device, false, 0, NULL                                                                 \
        }                                                                                          \
    }
#define ON_GPUS(test) ON(EW_SIM, test), ON(EW_GPU, test)
#define ON_ALL(test) ON(EW_CPU, test), ON_GPUS(test)

static inline void skip_without_gpu(void) {
    int count;
    if (!ew_gpu_count(&count))
        return;
    const char *required = getenv("EWISE_REQUIRE_GPU");
    if (required && strcmp(required, "1") == 0)
        fail_msg("%s", ew_error());
    skip();
}

static inline const ew_queue *queue_of(void **state) {
    const ew_queue *queue = *state;
    if (queue->device == EW_GPU)
        skip_without_gpu();
    return queue;
}

static inline ew_program *compiled(const char *text, const ew_options *options) {
    ew_program *program;
    assert_ok(ew_compile(text, options, &program));
    return program;
}

static inline ew_value floats(const float *data, int64_t length) {
    return ew_vector(EW_HOST, data, EW_F32, length);
}

static inline size_t bytes_of(ew_value array) {
    return (size_t)ew_element_count(&array) * ew_dtype_size(array.dtype);
}

/* A copy of a dense host array on the device. */
static inline ew_value uploaded(const ew_queue *queue, ew_value array) {
    ew_value copy = array;
    copy.place = EW_DEVICE;
    assert_ok(ew_device_allocate(queue, bytes_of(array), &copy.data));
    assert_ok(ew_copy(queue, copy.data, EW_DEVICE, array.data, EW_HOST, bytes_of(array)));
    return copy;
}

static inline void download(const ew_queue *queue, void *to, ew_value array) {
    assert_ok(ew_copy(queue, to, EW_HOST, array.data, EW_DEVICE, bytes_of(array)));
}

#endif
