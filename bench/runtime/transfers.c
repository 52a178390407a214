/* Host arrays: beside the textbook's allocate, copy, launch, copy and free; and under a cap. */
#include "bench/runtime/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE = 1 << 27, COLUMNS = 1 << 13, CAP = 64 << 20 };

typedef struct {
    float *a, *b, *out;
    size_t count;
    void *kernel;
    ew_program *program;
} sum_of_two;

static void textbook_glue(void *argument) {
    const sum_of_two *job = argument;
    size_t bytes = job->count * sizeof(float);
    int count = (int)job->count;
    void *memory[3];
    for (int i = 0; i < 3; i++)
        check(EW_CU(MemAlloc, &memory[i], bytes));
    check(EW_CU(MemcpyHtoDAsync, memory[0], job->a, bytes, NULL));
    check(EW_CU(MemcpyHtoDAsync, memory[1], job->b, bytes, NULL));
    launch_textbook(job->kernel, (void *[]){&memory[0], &memory[1], &memory[2], &count}, count,
                    NULL);
    check(EW_CU(MemcpyDtoHAsync, job->out, memory[2], bytes, NULL));
    check(EW_CU(StreamSynchronize, NULL));
    for (int i = 0; i < 3; i++)
        check(EW_CU(MemFree, memory[i]));
}

static void call_ewise(void *argument) {
    const sum_of_two *job = argument;
    run_two(job->program, EW_HOST, job->a, job->b, job->out, job->count, &gpu);
}

static int repeats_for(size_t count) {
    return count <= 1 << 20 ? 31 : 5;
}

static void compare(sum_of_two job, const char *label, double textbook) {
    job.program = compiled("2*a + b", NULL);
    memset(job.out, 0, job.count * sizeof(float));
    double time = time_of(call_ewise, &job, repeats_for(job.count));
    size_t wrong = 0;
    for (size_t i = 0; i < job.count; i++)
        wrong += job.out[i] != 2 * job.a[i] + job.b[i];
    printf("  2^%-2d %-10s %8.3f ms, textbook %8.3f ms: %5.2fx faster%s\n", ilogb(job.count), label,
           time * 1e3, textbook * 1e3, textbook / time, wrong ? ", but WRONG" : "");
    ew_program_destroy(job.program);
}

static float *pinned_copy(const float *floats) {
    void *memory;
    check(EW_CU(MemHostAlloc, &memory, LARGE * sizeof(float), 0));
    return memcpy(memory, floats, LARGE * sizeof(float));
}

void measure_host_arrays(void) {
    printf("\n2*a + b on host arrays of f32 (targets: 5x at 2^27, and never slower)\n");
    sum_of_two job = {host_floats(LARGE, 1), host_floats(LARGE, 2), host_floats(LARGE, 3),
                      .kernel = textbook_kernel()};
    static const int powers[] = {4, 10, 16, 18, 19, 20, 22, 24, 27};
    double textbook = 0;
    for (int i = 0; i < EW_COUNT(powers); i++) {
        job.count = (size_t)1 << powers[i];
        textbook = time_of(textbook_glue, &job, repeats_for(job.count));
        compare(job, "", textbook);
    }
    sum_of_two pinned = {pinned_copy(job.a), pinned_copy(job.b), pinned_copy(job.out),
                         .count = LARGE};
    compare(pinned, "pinned", textbook);
    float *arrays[][2] = {{job.a, pinned.a}, {job.b, pinned.b}, {job.out, pinned.out}};
    for (int i = 0; i < EW_COUNT(arrays); i++) {
        free(arrays[i][0]);
        check(EW_CU(MemFreeHost, arrays[i][1]));
    }
}

typedef struct {
    ew_program *program;
    ew_value input, result;
} one_input;

static void call_on_one(void *argument) {
    one_input *job = argument;
    check(ew_run(job->program, &job->input, 1, &job->result, 1, &gpu));
}

static double time_under(const char *text, size_t cap, one_input *job, float *out) {
    job->program = compiled(text, &(ew_options){.memory_limit = cap});
    check(ew_infer(job->program, &job->input, 1, &job->result, 1));
    job->result.data = out;
    double time = time_of(call_on_one, job, 3);
    ew_program_destroy(job->program);
    return time;
}

void measure_streaming(void) {
    printf("\nA 512 MiB host matrix of f32 through %d MiB of the device, and with no cap\n",
           CAP >> 20);
    static const char *const texts[] = {
        "sqrt(x) + 1",
        "x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4*x[1:-1, 1:-1]",
        "sum(x)",
        "sum(x, axis=0)",
        "sum(x, axis=1)",
        "x / sum(x, axis=1, keepdims=True)"};
    float *x = host_floats(LARGE, 1), *capped = host_floats(LARGE, 2);
    float *uncapped = host_floats(LARGE, 3);
    one_input job = {.input =
                         ew_array(EW_HOST, x, EW_F32, 2, (int64_t[]){LARGE / COLUMNS, COLUMNS})};
    for (int i = 0; i < EW_COUNT(texts); i++) {
        double time = time_under(texts[i], CAP, &job, capped);
        double base = time_under(texts[i], 0, &job, uncapped);
        int64_t count = ew_element_count(&job.result), differing = 0;
        for (int64_t k = 0; k < count; k++)
            differing += !(fabsf(capped[k] - uncapped[k]) <= 1e-5F * fabsf(uncapped[k]));
        printf("  %-34.34s %7.2f ms, %5.1f GB/s; no cap %7.2f ms: %.2fx%s\n", texts[i], time * 1e3,
               (double)(LARGE + count) * sizeof(float) / time / 1e9, base * 1e3, time / base,
               differing ? ", but they DIFFER" : "");
    }
    free(x);
    free(capped);
    free(uncapped);
}
