/* From text to the first result: for a new expression, a cached one and a new length. */
#include "bench/runtime/bench.h"
#include "runtime/toolchain/toolchain.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 1024, EXPRESSIONS = 11 };

/* The median over expressions that differ in a constant, each compiled and run once. */
static double first_results(int first_constant, size_t length) {
    float *a = device_floats(LENGTH, 1), *b = device_floats(LENGTH, 2);
    float *out = device_floats(LENGTH, 3);
    double samples[EXPRESSIONS];
    for (int i = 0; i < EXPRESSIONS; i++) {
        char text[32];
        snprintf(text, sizeof text, "%d*a + b", first_constant + i);
        double start = now();
        ew_program *program = compiled(text, NULL);
        run_two(program, EW_DEVICE, a, b, out, length, &gpu);
        check(ew_wait(&gpu));
        samples[i] = now() - start;
        ew_program_destroy(program);
    }
    return median(samples, EXPRESSIONS);
}

static bool nvrtc_is_loaded(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps, "cannot read the process's memory map");
    bool found = false;
    for (char line[4096]; !found && fgets(line, sizeof line, maps);)
        found = strstr(line, "libnvrtc") != NULL;
    fclose(maps);
    return found;
}

void measure_fresh_process(void) {
    float *a = host_floats(LENGTH, 1), *out = host_floats(LENGTH, 2);
    double start = now();
    run_two(compiled("100*a + b", NULL), EW_HOST, a, a, out, LENGTH, &gpu);
    double first = now() - start, later = first_results(101, LENGTH);
    printf("first result %.0f ms with the driver's start, then %.3f ms each; NVRTC %s\n",
           first * 1e3, later * 1e3, nvrtc_is_loaded() ? "loaded" : "not loaded");
    free(a);
    free(out);
}

static void run_fresh_process(const char *label) {
    printf("  %s: ", label);
    fflush(stdout);
    pid_t child;
    int status = 1;
    char *arguments[] = {"runtime-bench", "--fresh", NULL};
    if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) == 0)
        waitpid(child, &status, 0);
    require(status == 0, "the fresh process failed");
}

static void compile_empty_kernel(void *gpu_info) {
    ew_binary binary;
    check(ew_compile_cuda("__global__ void empty() {}", ((ew_gpu_info *)gpu_info)->arch,
                          EW_LOADABLE, &(ew_options){.no_cache = true}, &binary));
    free(binary.bytes);
}

void measure_compiles(void) {
    printf("\nText to first result (targets: about 25 ms new, under 2 ms from the disk cache)\n");
    char cache[] = "/tmp/ewise-bench-XXXXXX";
    require(mkdtemp(cache) && setenv("EWISE_CACHE_DIR", cache, 1) == 0, "cannot make a cache");
    run_fresh_process("new process, empty disk cache");
    run_fresh_process("new process, warm disk cache ");
    printf("  a new expression             %.3f ms\n", first_results(200, LENGTH) * 1e3);
    printf("  a loaded one, a new length   %.3f ms\n", first_results(200, LENGTH - 64) * 1e3);
    ew_gpu_info info;
    check(ew_gpu_describe(0, &info));
    printf("  NVRTC on an empty kernel     %.3f ms\n",
           time_of(compile_empty_kernel, &info, EXPRESSIONS) * 1e3);
    check(ew_cache_clear());
    unsetenv("EWISE_CACHE_DIR");
    rmdir(cache);
}
