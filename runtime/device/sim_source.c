/* Builds CUDA C for the simulator: the host's compiler gets CUDA's keywords as macros, the source,
 * and for each kernel an entry that unpacks its arguments. */
#include "runtime/base/trace.h"
#include "runtime/device/sim_parts.h"
#include "runtime/toolchain/toolchain.h"

#include <stdlib.h>
#include <string.h>

EW_EMBED(ew_sim_module_text, "runtime/device/sim_module.h");
EW_EMBED(ew_sim_cuda_text, "runtime/device/sim_cuda.inc");

/* It is there only in a process that runs under AddressSanitizer. */
void ew_address_sanitizer(void) __asm__("__asan_init") __attribute__((weak));

typedef struct {
    const char *source;
    ew_kernels kernels;
    const ew_options *options;
    ew_binary *binary;
} request;

/* C has no `extern "C"`, and no macro can take it away. */
static void put_as_c(ew_writer *writer, const char *source) {
    static const char linkage[] = "extern \"C\"";
    for (const char *at; (at = strstr(source, linkage)); source = at + strlen(linkage))
        ew_put_bytes(writer, source, (size_t)(at - source));
    ew_put(writer, source);
}

static unsigned launch_bound(const char *source, const char *kernel) {
    static const char keyword[] = "__launch_bounds__(";
    for (const char *at = source; (at = strstr(at, keyword));) {
        at += strlen(keyword);
        const char *end = at + strcspn(at, "("), *name = end;
        while (name > at && !strchr(" \n)", name[-1]))
            name--;
        if ((size_t)(end - name) == strlen(kernel) && !strncmp(name, kernel, strlen(kernel)))
            return (unsigned)strtoul(at, NULL, 10);
    }
    return EW_SIM_MOST_THREADS;
}

static void write_entry(ew_writer *writer, const request *job, const ew_kernel *kernel) {
    const char *name = kernel->name;
    ew_strings arguments = {0};
    ew_open(writer, "struct ew_sim_parameters_%s", name);
    for (int i = 0; i < kernel->parameters.count; i++) {
        const char *type = kernel->parameters.items[i].type;
        ew_line(writer, "%s ew_%d;", type, i);
        EW_PUSH(writer->unit, arguments, ew_format(writer->unit, "*(%s *)ew_values[%d]", type, i));
    }
    ew_close(writer);
    ew_line(writer, ";\nstatic void ew_sim_run_%s(void **ew_values) { %s(%s); }", name, name,
            ew_join(writer->unit, arguments, ", "));
    ew_line(
        writer,
        "__attribute__((visibility(\"default\"))) const ew_sim_entry " EW_SIM_ENTRY_PREFIX
        "%s = {\"%s\", ew_sim_run_%s, &ew_sim, sizeof(struct ew_sim_parameters_%s), %u, %d, %d};",
        name, name, name, name, launch_bound(job->source, name),
        strstr(job->source, "__sync") || strstr(job->source, "__shfl"), ew_tracing(job->options));
}

static void build(ew_unit *unit, void *argument) {
    const request *job = argument;
    ew_writer writer = {.unit = unit};
    if (ew_tracing(job->options))
        ew_line(&writer, "#define EW_SIM_WATCHED");
    ew_put(&writer, ew_sim_module_text);
    ew_put(&writer, ew_sim_cuda_text);
    ew_line(&writer, "#line 1 \"kernel.cu\"");
    put_as_c(&writer, job->source);
    ew_put(&writer, "\n");
    EW_EACH (kernel, job->kernels)
        write_entry(&writer, job, kernel);

    const char *checks = ew_tracing(job->options) ? "-fsanitize=alignment,thread"
                         : ew_address_sanitizer   ? "-fsanitize=alignment,address"
                                                  : "-fsanitize=alignment";
    /* -nostdlib keeps the sanitizers' own libraries out, and shortens the link. */
    const char *flags[] = {"-std=c11",
                           "-O0",
                           "-ffp-contract=off",
                           "-fno-strict-aliasing",
                           "-fgnu89-inline",
                           "-fvisibility=hidden",
                           "-fno-asynchronous-unwind-tables",
                           "-Werror=implicit-function-declaration",
                           checks,
                           "-nostdlib",
                           "-lm",
                           "-lgcc",
                           NULL};
    ew_status status = ew_compile_c(ew_text(&writer), flags, job->options, job->binary);
    if (status)
        ew_escape(unit, status);
}

ew_status ew_sim_compile(const char *source, ew_kernels kernels, int arch,
                         const ew_options *options, ew_binary *binary) {
    (void)arch;
    ew_unit unit = {0};
    ew_status status = ew_try(&unit, build, &(request){source, kernels, options, binary});
    ew_unit_free(&unit);
    return status;
}
