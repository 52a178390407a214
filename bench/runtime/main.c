/* Measures the runtime beside the bare driver: runtime-bench [PART]... runs those parts, or all. */
#include "bench/runtime/bench.h"
#include "runtime/toolchain/toolchain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const ew_queue gpu = {.device = EW_GPU};

void require(bool condition, const char *what) {
    if (condition)
        return;
    fprintf(stderr, "runtime-bench: %s\n", what);
    exit(1);
}

void check(ew_status status) {
    if (status)
        require(false, ew_error());
}

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *samples, int count) {
    qsort(samples, (size_t)count, sizeof *samples, by_value);
    return samples[count / 2];
}

double time_of(void (*work)(void *), void *argument, int repeats) {
    double samples[repeats];
    work(argument);
    for (int i = 0; i < repeats; i++) {
        double start = now();
        work(argument);
        samples[i] = now() - start;
    }
    return median(samples, repeats);
}

ew_program *compiled(const char *text, const ew_options *options) {
    ew_program *program;
    check(ew_compile(text, options, &program));
    return program;
}

float *host_floats(size_t count, unsigned seed) {
    float *floats = malloc(count * sizeof *floats);
    require(floats, "out of memory");
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)(((unsigned)i + seed) * 2654435761U >> 24);
    return floats;
}

float *device_floats(size_t count, unsigned seed) {
    float *floats = host_floats(count, seed);
    void *memory;
    check(ew_device_allocate(&gpu, count * sizeof *floats, &memory));
    check(ew_copy(&gpu, memory, EW_DEVICE, floats, EW_HOST, count * sizeof *floats));
    free(floats);
    return memory;
}

void run_two(ew_program *program, ew_place place, const float *a, const float *b, float *out,
             size_t count, const ew_queue *queue) {
    ew_value inputs[] = {ew_vector(place, a, EW_F32, (int64_t)count),
                         ew_vector(place, b, EW_F32, (int64_t)count)};
    ew_value result = ew_vector(place, out, EW_F32, (int64_t)count);
    check(ew_run(program, inputs, 2, &result, 1, queue));
}

void *textbook_kernel(void) {
    static const char source[] = "extern \"C\" __global__ void textbook(const float *a, const "
                                 "float *b, float *out, int n) {\n"
                                 "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                 "    if (i < n) out[i] = 2 * a[i] + b[i];\n"
                                 "}\n";
    ew_gpu_info info;
    ew_binary binary;
    void *module, *kernel;
    check(ew_gpu_describe(0, &info));
    check(ew_compile_cuda(source, info.arch, EW_LOADABLE, NULL, &binary));
    check(EW_CU(ModuleLoadData, &module, binary.bytes));
    check(EW_CU(ModuleGetFunction, &kernel, module, "textbook"));
    free(binary.bytes);
    return kernel;
}

void launch_textbook(void *kernel, void **arguments, int count, void *stream) {
    if (ew_driver.LaunchKernel(kernel, (unsigned)(count + 255) / 256, 1, 1, 256, 1, 1, 0, stream,
                               arguments, NULL))
        require(false, "the textbook kernel's launch failed");
}

static const struct {
    const char *name;
    void (*measure)(void);
} parts[] = {{"calls", measure_calls},
             {"compiles", measure_compiles},
             {"host", measure_host_arrays},
             {"streaming", measure_streaming},
             {"memory", measure_memory}};

static void measure(const char *name) {
    for (int i = 0; i < EW_COUNT(parts); i++) {
        if (strcmp(name, parts[i].name) == 0) {
            parts[i].measure();
            return;
        }
    }
    require(false, "the parts are calls, compiles, host, streaming and memory");
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc == 2 && strcmp(argv[1], "--fresh") == 0) {
        measure_fresh_process();
        return 0;
    }
    /* The context stays current, as in any CUDA program. */
    ew_scope scope = {0};
    check(ew_cuda_enter(&gpu, &scope));
    printf("%s\n", scope.context->name);
    for (int i = 0; i < (argc > 1 ? argc - 1 : EW_COUNT(parts)); i++)
        measure(argc > 1 ? argv[i + 1] : parts[i].name);
    return 0;
}
