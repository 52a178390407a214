/* ew_generate: plans each kernel for unknown sizes, and has the glue spelled around it. */
#include "codegen/glue/glue.h"
#include "runtime/call/program.h"
#include "runtime/toolchain/toolchain.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ew_program *program;
    const ew_binding *bindings;
    const ew_generate_options *target;
    ew_binary ptx;
    const char *header, *source;
} generation;

/* A function that takes the name of one of these would replace it for the whole process. */
static bool is_in_c_library(const char *name) {
    static const char *const libraries[] = {"libc.so.6", "libm.so.6"};
    bool found = false;
    for (int i = 0; i < EW_COUNT(libraries) && !found; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY);
        if (!library)
            continue;
        found = dlsym(library, name) != NULL;
        dlclose(library);
    }
    return found;
}

static void generate(ew_unit *unit, void *argument) {
    generation *job = argument;
    const ew_program *program = job->program;
    const ew_options *options = &program->options;
    ew_glue *glue = ew_glue_create(unit, options, job->target, is_in_c_library);
    EW_EACH (entry, program->module->entries) {
        /* Each kernel has dimensions and requirements of its own. */
        unit->syms = NULL;
        ew_problem problem = {
            .entry = entry,
            .foreign_results = true,
            .bindings = entry == program->entry ? job->bindings : NULL,
            .request = {.cpu = job->target->mode == EW_MODE_CPU, .schedule = options->schedule}};
        ew_glue_add(glue, ew_plan_problem(unit, &problem));
    }
    if (job->target->mode == EW_MODE_PTX) {
        ew_status status =
            ew_compile_cuda(ew_glue_kernels(glue), options->arch, EW_PTX, options, &job->ptx);
        if (status)
            ew_escape(unit, status);
    }
    job->header = ew_glue_header(glue);
    job->source = ew_glue_source(glue, job->ptx.bytes);
}

ew_status ew_generate(const ew_program *program, const ew_binding *bindings,
                      const ew_generate_options *options, char **header, char **source) {
    if (!program || !options || !header || !source || (unsigned)options->mode > EW_MODE_CPU)
        return ew_set_error(EW_ERROR_VALUE, "ew_generate got a null pointer or an unknown mode");
    ew_unit unit = {.source = program->unit.source};
    generation job = {.program = program, .bindings = bindings, .target = options};
    ew_status status = ew_try(&unit, generate, &job);
    *header = status ? NULL : strdup(job.header);
    *source = *header ? strdup(job.source) : NULL;
    if (!status && !*source) {
        free(*header);
        *header = NULL;
        status = ew_set_error(EW_ERROR_MEMORY, "out of memory");
    }
    free(job.ptx.bytes);
    ew_unit_free(&unit);
    return status;
}
