/* ewise bench: times a program on data that stay on the device, beside a plain copy. */
#include "cli/array.h"
#include "cli/commands.h"
#include "cli/devices.h"
#include "cli/memory.h"
#include "cli/program.h"
#include "cli/samples.h"
#include "cli/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 5, MOST_CALLS_IN_BATCH = 2000 };
static const double batch_seconds = 0.03;
/* Kernels that only move data reach more than this share of a copy. */
static const double memory_bound_share = 0.7;
/* With less data than this, the cost of a call hides that of its work. */
static const size_t least_telling_bytes = 1 << 20;

typedef struct {
    ew_program *program;
    const ew_queue *queue;
    ew_value *inputs, *results;
} Call;

typedef struct {
    const ew_queue *queue;
    ew_place place;
    void *to, *from;
    size_t bytes;
} Copy;

/* Where the device keeps arrays. */
static ew_place place_of(const ew_queue *queue) {
    return uses_gpu(queue) || queue->device == EW_SIM ? EW_DEVICE : EW_HOST;
}

static void do_call(const void *argument) {
    const Call *call = argument;
    check(ew_run(call->program, call->inputs, ew_input_count(call->program), call->results,
                 ew_result_count(call->program), call->queue));
}

static void do_copy(const void *argument) {
    const Copy *copy = argument;
    check(ew_copy(copy->queue, copy->to, copy->place, copy->from, copy->place, copy->bytes));
}

static double time_batch(void (*work)(const void *), const void *argument, const ew_queue *queue,
                         int calls) {
    double start = seconds_now();
    for (int i = 0; i < calls; i++)
        work(argument);
    check(ew_wait(queue));
    return (seconds_now() - start) / calls;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median over several batches, after a call to warm up and one to size them. */
static double typical_time(void (*work)(const void *), const void *argument,
                           const ew_queue *queue) {
    time_batch(work, argument, queue, 1);
    double once = time_batch(work, argument, queue, 1), times[BATCHES];
    int calls = (int)fmin(ceil(batch_seconds / once), MOST_CALLS_IN_BATCH);
    for (int i = 0; i < BATCHES; i++)
        times[i] = time_batch(work, argument, queue, calls);
    qsort(times, BATCHES, sizeof *times, compare_times);
    return times[BATCHES / 2];
}

static void *device_memory(const ew_queue *queue, size_t bytes) {
    if (place_of(queue) == EW_HOST)
        return allocate(bytes);
    void *memory;
    check(ew_device_allocate(queue, bytes ? bytes : 1, &memory));
    return memory;
}

/* Inputs are dense in some order of their axes, so their strides carry over. */
static ew_value upload(const ew_queue *queue, ew_value array) {
    void *memory = device_memory(queue, array_bytes(&array));
    check(ew_copy(queue, memory, place_of(queue), array.data, EW_HOST, array_bytes(&array)));
    array.place = place_of(queue);
    array.data = memory;
    return array;
}

static Call host_call(const Arguments *arguments) {
    ew_options options = arguments->options;
    options.no_cache = true; /* so that the compile time is real */
    Call call = {.program = load_program(arguments, &options), .queue = &arguments->queue};
    call.inputs = sample_inputs(arguments, call.program);
    call.results = infer_results(call.program, call.inputs);
    for (int result = 0; result < ew_result_count(call.program); result++)
        place_result(call.program, call.inputs, call.results, result,
                     allocate(array_bytes(&call.results[result])));
    return call;
}

/* Adds to `bytes` what the call must move: each input once, and each result once. */
static Call device_call(const Call *host, size_t *bytes) {
    Call call = *host;
    call.inputs = NEW(ew_value, ew_input_count(call.program));
    call.results = NEW(ew_value, ew_result_count(call.program));
    for (int i = 0; i < ew_input_count(call.program); i++) {
        bool is_array = host->inputs[i].place == EW_HOST && host->inputs[i].rank > 0;
        call.inputs[i] = is_array ? upload(call.queue, host->inputs[i]) : host->inputs[i];
        *bytes += is_array ? array_bytes(&host->inputs[i]) : 0;
    }
    for (int i = 0; i < ew_result_count(call.program); i++) {
        int input = ew_result_input(call.program, i);
        call.results[i] = input < 0 ? upload(call.queue, host->results[i]) : call.inputs[input];
        *bytes += array_bytes(&host->results[i]);
    }
    return call;
}

/* A copy that reads and writes as many bytes in all as the kernel does. */
static double time_copy(const ew_queue *queue, size_t bytes) {
    size_t half = (bytes + 1) / 2;
    Copy copy = {queue, place_of(queue), device_memory(queue, half), device_memory(queue, half),
                 half};
    check(ew_copy(queue, copy.from, copy.place, random_bytes(half), EW_HOST, half));
    return typical_time(do_copy, &copy, queue);
}

static void print_row(const char *label, const char *text) {
    printf("%s %s\n", coloured(stdout, "1", format_text("%-15s", label)), text);
}

static const char *time_text(double seconds) {
    if (seconds < 1e-3)
        return format_text("%.1f us", seconds * 1e6);
    return seconds < 1 ? format_text("%.2f ms", seconds * 1e3) : format_text("%.2f s", seconds);
}

static const char *speed_text(double seconds, size_t bytes) {
    return format_text("%s, %.1f GB/s", time_text(seconds), (double)bytes / seconds * 1e-9);
}

static const char *device_name(const ew_queue *queue) {
    ew_gpu_info gpu;
    if (!uses_gpu(queue))
        return queue->device == EW_SIM ? "sim (its times say nothing about a GPU)" : "cpu";
    check(ew_gpu_describe(queue->ordinal, &gpu));
    return format_text("gpu:%d, %s", queue->ordinal, gpu.name);
}

static void print_arrays(const Call *call) {
    for (int i = 0; i < ew_input_count(call->program); i++)
        print_row(i ? "" : "inputs",
                  format_text("%s: %s", ew_input_name(call->program, i),
                              call->inputs[i].place == EW_NUMBER ? "a number"
                                                                 : type_text(&call->inputs[i])));
    for (int i = 0; i < ew_result_count(call->program); i++)
        print_row(i ? "" : "results", format_text("%s: %s", ew_result_name(call->program, i),
                                                  type_text(&call->results[i])));
}

static const char *bound_text(size_t bytes, double share) {
    if (bytes < least_telling_bytes)
        return "the cost of a call: the arrays are too small to show more";
    if (share >= memory_bound_share)
        return "memory: only moving fewer bytes would make it much faster";
    return "arithmetic or scattered access, not bandwidth ('ewise explain --stage plan' shows "
           "both)";
}

void bench_command(const Arguments *arguments) {
    const ew_queue *queue = &arguments->queue;
    ew_warm_up(queue);
    size_t bytes = 0;
    Call host = host_call(arguments), device = device_call(&host, &bytes);
    double first = time_batch(do_call, &device, queue, 1);
    double kernel = typical_time(do_call, &device, queue), copy = time_copy(queue, bytes);

    print_row("device", device_name(queue));
    print_arrays(&host);
    print_row("data moved", size_text(bytes));
    print_row("compile", time_text(fmax(first - kernel, 0)));
    print_row("kernel", speed_text(kernel, bytes));
    print_row("copy", speed_text(copy, bytes));
    print_row("share of copy", format_text("%.0f%%", 100 * copy / kernel));
    if (place_of(queue) == EW_DEVICE)
        print_row("with transfers", speed_text(typical_time(do_call, &host, queue), bytes));
    print_row("bound by", bound_text(bytes, copy / kernel));
    note_fallback(queue);
}
