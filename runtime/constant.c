/* ew_constant. A number or a literal is read off the graph; anything else is run on the CPU. */
#include "frontend/check/checker.h"
#include "runtime/call/program.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ew_program *program;
    ew_value value;
    bool computed;
} constant;

static void read_graph(ew_unit *unit, void *argument) {
    constant *job = argument;
    const ew_entry *entry = job->program->entry;
    const ew_graph *graph =
        ew_check(unit, entry, EW_NEW(unit, ew_binding, entry->inputs.count), NULL);
    if (graph->inputs.count || graph->results.count != 1)
        ew_escape(unit, ew_set_error(EW_ERROR_VALUE, "a constant has one result and no inputs"));
    const ew_result *result = graph->results.items;
    if (result->weak) {
        job->value = (ew_value){.place = EW_NUMBER, .number = result->weak->value};
        job->computed = true;
        return;
    }
    int64_t shape[EW_MAX_RANK];
    for (int axis = 0; axis < result->rank; axis++)
        ew_known(unit, result->shape[axis], &shape[axis]);
    job->value = ew_array(EW_HOST, NULL, result->dtype, result->rank, shape);
    size_t bytes = (size_t)ew_element_count(&job->value) * ew_dtype_size(result->dtype);
    if (!(job->value.data = malloc(bytes ? bytes : 1)))
        ew_escape(unit, ew_set_error(EW_ERROR_MEMORY, "out of memory for %zu bytes", bytes));

    const ew_node *node = graph->writes.count == 1 ? graph->writes.items[0].value : NULL;
    if (node && node->kind == EW_NODE_NUMBER)
        ew_store_number(unit, node->number, node->dtype, job->value.data, node->span);
    else if (node && node->kind == EW_NODE_LITERAL)
        memcpy(job->value.data, node->elements, bytes);
    else if (bytes)
        return;
    job->computed = true;
}

ew_status ew_constant(const char *text, ew_value *value) {
    if (!value)
        return ew_set_error(EW_ERROR_VALUE, "ew_constant needs a place for the value");
    ew_program *program;
    ew_status status = ew_compile(text, NULL, &program);
    if (status)
        return status;
    constant job = {.program = program};
    ew_unit unit = {.source = program->unit.source};
    if (!(status = ew_check_choice(program)))
        status = ew_try(&unit, read_graph, &job);
    ew_unit_free(&unit);
    if (!status && !job.computed)
        status = ew_run(program, NULL, 0, &job.value, 1, &(ew_queue){.device = EW_CPU});
    ew_program_destroy(program);
    if (status)
        free(job.value.data);
    else
        *value = job.value;
    return status;
}
