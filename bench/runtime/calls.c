/* The cost of a repeated call on device arrays, beside a bare cuLaunchKernel. */
#include "bench/runtime/bench.h"

#include <stdio.h>

enum { LENGTH = 1024, CALLS = 500, ROUNDS = 41 };

typedef struct {
    void *kernel;
    ew_program *program;
    ew_value inputs[3], result;
    ew_queue queue;
} setting;

static void launch_bare(setting *with) {
    int count = LENGTH;
    void *arguments[] = {&with->inputs[1].data, &with->inputs[2].data, &with->result.data, &count};
    for (int i = 0; i < CALLS; i++)
        launch_textbook(with->kernel, arguments, count, with->queue.stream);
}

static void call_ewise(setting *with) {
    int count = ew_input_count(with->program);
    for (int i = 0; i < CALLS; i++) {
        with->inputs[0].number.real = i;
        check(
            ew_run(with->program, with->inputs + 3 - count, count, &with->result, 1, &with->queue));
    }
}

static double time_round(void (*calls)(setting *), setting *with) {
    double start = now();
    calls(with);
    check(ew_wait(&with->queue));
    return (now() - start) / CALLS;
}

/* The two take turns, so that a change of clock speed touches both. */
static void compare(const char *text, const char *where, setting with) {
    double bare[ROUNDS], ours[ROUNDS];
    with.program = compiled(text, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        bare[round] = time_round(launch_bare, &with);
        ours[round] = time_round(call_ewise, &with);
    }
    double base = median(bare, ROUNDS), time = median(ours, ROUNDS);
    printf("  %-8s %-15s %.3f us, bare launch %.3f us: %.3fx\n", text, where, time * 1e6,
           base * 1e6, time / base);
    ew_program_destroy(with.program);
}

void measure_calls(void) {
    printf("\nA repeated call on %d f32 on the device (target: at most 1.15x)\n", LENGTH);
    setting with = {.kernel = textbook_kernel(),
                    .inputs = {ew_float(2),
                               ew_vector(EW_DEVICE, device_floats(LENGTH, 1), EW_F32, LENGTH),
                               ew_vector(EW_DEVICE, device_floats(LENGTH, 2), EW_F32, LENGTH)},
                    .result = ew_vector(EW_DEVICE, device_floats(LENGTH, 3), EW_F32, LENGTH),
                    .queue = gpu};
    compare("2*a + b", "default stream", with);
    compare("k*a + b", "default stream", with);
    check(EW_CU(StreamCreate, &with.queue.stream, EW_CU_STREAM_NON_BLOCKING));
    compare("2*a + b", "own stream", with);
    compare("k*a + b", "own stream", with);
}
