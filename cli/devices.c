/* What this machine has, and the commands that show it: ewise devices and ewise cache. */
#include "cli/devices.h"

#include "cli/commands.h"
#include "cli/text.h"

#include <sched.h>
#include <string.h>

int core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool uses_gpu(const ew_queue *queue) {
    int count;
    return queue->device == EW_GPU || (queue->device == EW_AUTO && ew_gpu_count(&count) == EW_OK);
}

void note_fallback(const ew_queue *queue) {
    if (queue->device == EW_AUTO && !uses_gpu(queue))
        note("no GPU, so this ran on the CPU ('ewise devices' says why)");
}

static void print_field(const char *label, const char *value) {
    printf("  %-26s %s\n", label, value);
}

static void print_entry(const char *name, const char *description) {
    printf("%s: %s\n", coloured(stdout, "1", name), description);
}

static void print_gpu(int ordinal) {
    ew_gpu_info gpu;
    check(ew_gpu_describe(ordinal, &gpu));
    print_entry(format_text("gpu:%d", ordinal), gpu.name);
    print_field("compute capability",
                format_text("%d.%d (sm_%d)", gpu.arch / 10, gpu.arch % 10, gpu.arch));
    print_field("multiprocessors (SMs)", format_text("%d", gpu.multiprocessors));
    print_field("memory", size_text(gpu.memory));
    print_field("L2 cache", size_text(gpu.l2_cache));
    print_field("shared memory per block", size_text(gpu.shared_memory_per_block));
    print_field("threads per warp", format_text("%d", gpu.warp_size));
    print_field("most threads per block", format_text("%d", gpu.max_threads_per_block));
    print_field("most threads per SM", format_text("%d", gpu.max_threads_per_multiprocessor));
    print_field("largest grid",
                format_text("%d x %d x %d", gpu.max_grid[0], gpu.max_grid[1], gpu.max_grid[2]));
}

static const char *absence(void) {
    return format_text("none (%s)", ew_error());
}

static const char *version_text(ew_status (*ask)(int *)) {
    int version;
    if (ask(&version) != EW_OK)
        return absence();
    return format_text("CUDA %d.%d", version / 1000, version % 1000 / 10);
}

void devices_command(const Arguments *arguments) {
    (void)arguments;
    int count;
    if (ew_gpu_count(&count) != EW_OK) {
        print_entry("gpu", absence());
        count = 0;
    }
    for (int ordinal = 0; ordinal < count; ordinal++)
        print_gpu(ordinal);
    print_entry("cpu", format_text("%d cores", core_count()));
    print_entry("sim", "runs CUDA kernels on the host, thread by thread");
    print_entry("driver", version_text(ew_driver_version));
    print_entry("NVRTC", version_text(ew_nvrtc_version));
}

void cache_command(const Arguments *arguments) {
    if (arguments->subject && strcmp(arguments->subject, "clear") != 0)
        fail_usage("'ewise cache' takes 'clear' or nothing, not '%s'", arguments->subject);
    if (arguments->subject)
        check(ew_cache_clear());
    ew_cache_info cache;
    check(ew_cache_describe(&cache));
    print_entry("directory", cache.directory);
    print_entry("entries", format_text("%zu", cache.entries));
    print_entry("size",
                format_text("%s of at most %s", size_text(cache.bytes), size_text(cache.limit)));
}
