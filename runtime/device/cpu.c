/* The CPU device: kernels are C functions, and a launch deals their tasks out to the pool. */
#include "runtime/base/pool.h"
#include "runtime/base/trace.h"
#include "runtime/device/on_host.h"
#include "runtime/toolchain/toolchain.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WORK_PER_THREAD = 1 << 18, /* in simple operations; less is not worth waking a thread for */
    TURNS_PER_THREAD = 8       /* so that a slow thread leaves its share to the others */
};

#define ENTRY_PREFIX "ew_entry_"

typedef void entry_point(void **arguments, long long first, long long last);

/* ---- Compiling ---- */

typedef struct {
    const char *source;
    ew_kernels kernels;
} translation;

/* Gives each kernel an entry point, which unpacks its arguments. */
static void add_entry_points(ew_unit *unit, void *argument) {
    translation *file = argument;
    ew_writer out = {.unit = unit};
    /* Sinking moves work into branches, where it cannot be vectorised. Only gcc has the option. */
    ew_put(&out, "#ifndef __clang__\n#pragma GCC optimize(\"no-tree-sink\")\n#endif\n");
    ew_put(&out, file->source);
    EW_EACH (kernel, file->kernels) {
        ew_strings arguments = {0};
        for (int i = 0; i < kernel->parameters.count; i++)
            EW_PUSH(unit, arguments,
                    ew_format(unit, "*(%s *)ew_values[%d]", kernel->parameters.items[i].type, i));
        EW_PUSH(unit, arguments, "ew_first, ew_last");
        ew_open(&out,
                "\nvoid " ENTRY_PREFIX
                "%s(void **ew_values, long long ew_first, long long ew_last)",
                kernel->name);
        ew_put_call(&out, kernel->name, arguments, ";\n");
        ew_close(&out);
    }
    file->source = ew_text(&out);
}

static ew_status compile_source(const char *source, const ew_options *options, ew_binary *binary) {
    const char *flags[16] = {"-O3", "-march=native", "-fno-math-errno", "-fno-trapping-math",
                             "-lm"};
    const char **next = flags;
    while (*next)
        next++;
#ifdef __x86_64__
    *next++ = "-mprefer-vector-width=512";
#endif
    /* Plain loops have no padded tail: with vector math, a result would depend on its place. */
    if (options && options->schedule == EW_SIMPLE)
        *next++ = "-fno-tree-vectorize";
    if (options && options->fast_math) {
        *next++ = "-ffp-contract=fast";
        *next++ = "-fassociative-math";
        *next++ = "-freciprocal-math";
        *next++ = "-fno-signed-zeros";
    } else {
        *next++ = "-ffp-contract=off";
    }
    return ew_compile_c(source, flags, options, binary);
}

static ew_status compile(const char *source, ew_kernels kernels, int arch,
                         const ew_options *options, ew_binary *binary) {
    (void)arch;
    ew_unit unit = {0};
    translation file = {source, kernels};
    ew_status status = ew_try(&unit, add_entry_points, &file);
    if (status == EW_OK)
        status = compile_source(file.source, options, binary);
    ew_unit_free(&unit);
    return status;
}

static ew_status find(const ew_scope *scope, void *module, const char *name, void **function) {
    char *entry;
    if (asprintf(&entry, ENTRY_PREFIX "%s", name) < 0)
        return ew_set_error(EW_ERROR_MEMORY, "out of memory");
    ew_status status = ew_shared_find(scope, module, entry, function);
    free(entry);
    return status;
}

/* ---- Launching ---- */

typedef struct {
    const ew_launch *launch;
    long long tasks, turn; /* a thread takes `turn` tasks at a time */
    atomic_llong taken;
} deal;

static void take_turns(void *argument, int worker) {
    (void)worker;
    deal *shared = argument;
    entry_point *entry = (entry_point *)shared->launch->function;
    long long first, turn = shared->turn, tasks = shared->tasks;
    while ((first = atomic_fetch_add(&shared->taken, turn)) < tasks)
        entry(shared->launch->arguments, first, first + turn < tasks ? first + turn : tasks);
}

/* A rough count of simple operations. */
static double estimate_work(const ew_stage *stage) {
    double work = stage->stores.count + ew_body_cost(stage);
    for (int axis = 0; axis < stage->rank; axis++)
        work *= (double)stage->extent[axis]->value.integer;
    return work;
}

static int choose_threads(const ew_scope *scope, const ew_launch *launch) {
    if (launch->grid[0] < 2)
        return 1;
    double useful = estimate_work(launch->kernel->stage) / WORK_PER_THREAD;
    if (useful < 2)
        return 1;
    int threads = ew_pool_threads(scope->options);
    threads = useful < threads ? (int)useful : threads;
    return launch->grid[0] < (unsigned)threads ? (int)launch->grid[0] : threads;
}

static ew_status launch_tasks(const ew_scope *scope, const ew_launch *launch) {
    int threads = choose_threads(scope, launch);
    long long tasks = launch->grid[0], turns = threads > 1 ? threads * TURNS_PER_THREAD : 1;
    deal shared = {.launch = launch, .tasks = tasks, .turn = (tasks + turns - 1) / turns};
    ew_pool_run(threads, take_turns, &shared);
    return EW_OK;
}

/* ---- The device ---- */

static const ew_backend backend = {.dialect = EW_DIALECT_C_VECTOR,
                                   .compile = compile,
                                   .enter = ew_host_enter,
                                   .leave = ew_host_leave,
                                   .load = ew_shared_load,
                                   .unload = ew_shared_unload,
                                   .find = find,
                                   .launch = launch_tasks};

ew_status ew_cpu_enter(const ew_queue *queue, ew_scope *scope) {
    static ew_context context = {.backend = &backend, .name = "cpu"};
    (void)queue;
    *scope = (ew_scope){.context = &context, .options = scope->options};
    if (ew_tracing(scope->options))
        ew_trace(scope->options, 0, "device", "cpu: up to %d threads",
                 ew_pool_threads(scope->options));
    return EW_OK;
}
