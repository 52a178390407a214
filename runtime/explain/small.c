/* Runs a miniature of the program on the simulator, to see which thread stores which element. */
#include "runtime/explain/study.h"

#include <string.h>

enum { SMALL_BLOCK = 8, MOST_ELEMENTS = 1 << 16, TRACE_BYTES = 128 << 10 };

typedef struct {
    ew_study *study;
    ew_program *program;
    ew_small_run *run;
    char *trace; /* of fixed size, since a callback must not escape */
    size_t length;
} miniature;

static void keep_line(void *user, const char *line) {
    miniature *job = user;
    size_t length = strlen(line);
    bool wanted = !strncmp(line, "thread ", strlen("thread ")) ||
                  !strncmp(line, "launch ", strlen("launch "));
    if (!wanted || job->length + length + 2 > TRACE_BYTES)
        return;
    *stpcpy(job->trace + job->length, line) = '\n';
    job->length += length + 1;
}

static ew_value zeros(ew_unit *unit, ew_dtype dtype, int rank, const int64_t *shape) {
    ew_value array = ew_array(EW_HOST, NULL, dtype, rank, shape);
    int64_t count = ew_element_count(&array);
    if (count < 0 || count > MOST_ELEMENTS)
        ew_escape(unit, ew_set_error(EW_ERROR_VALUE, "the arrays are too large to draw"));
    array.data = ew_allocate(unit, (size_t)count * ew_dtype_size(dtype));
    return array;
}

/* Long extents all shrink to one length, so those that were equal still are. */
static ew_value shrunk(ew_unit *unit, const ew_input *input, const ew_binding *example,
                       int64_t longest) {
    ew_value value = example->value;
    if (input->kind == EW_INPUT_SIZE)
        return ew_int(value.number.integer < longest ? (int64_t)value.number.integer : longest);
    if (input->kind != EW_INPUT_ARRAY && !example->type && value.place != EW_UNBOUND)
        return value;
    for (int axis = 0; axis < input->rank; axis++) {
        const ew_sym *extent = input->shape[axis];
        bool stays = extent->known && extent->value.integer < longest;
        value.shape[axis] = stays ? (int64_t)extent->value.integer : longest;
    }
    return zeros(unit, input->dtype, input->rank, value.shape);
}

static void run_miniature(ew_unit *unit, void *argument) {
    static const int64_t longest_by_rank[] = {50, 50, 10, 5, 3};
    miniature *job = argument;
    const ew_graph *graph = ew_study_graph(job->study);
    int input_count = graph->inputs.count, result_count = graph->results.count, rank = 0;
    EW_EACH (input, graph->inputs)
        rank = input->rank > rank ? input->rank : rank;
    EW_EACH (result, graph->results)
        rank = result->rank > rank ? result->rank : rank;
    int64_t longest = rank < EW_COUNT(longest_by_rank) ? longest_by_rank[rank] : 2;

    ew_value *inputs = EW_NEW(unit, ew_value, input_count);
    ew_value *results = EW_NEW(unit, ew_value, result_count);
    for (int i = 0; i < input_count; i++)
        inputs[i] = shrunk(unit, &graph->inputs.items[i], &job->study->example[i], longest);
    ew_status status = ew_infer(job->program, inputs, input_count, results, result_count);
    for (int i = 0; !status && i < result_count; i++)
        results[i] = zeros(unit, results[i].dtype, results[i].rank, results[i].shape);
    if (!status)
        status = ew_run(job->program, inputs, input_count, results, result_count,
                        &(ew_queue){.device = EW_SIM});
    if (status)
        ew_escape(unit, status);
    *job->run = (ew_small_run){job->trace, results};
}

ew_status ew_run_small(ew_study *study, ew_schedule schedule, ew_small_run *run) {
    miniature job = {study, .run = run, .trace = ew_allocate(study->unit, TRACE_BYTES)};
    ew_options options = {.kernel = study->options.kernel,
                          .schedule = schedule,
                          .block = study->options.block ? study->options.block : SMALL_BLOCK,
                          .no_cache = study->options.no_cache,
                          .trace = keep_line,
                          .user = &job};
    ew_status status = ew_compile(study->unit->source.text, &options, &job.program);
    if (status)
        return status;
    status = ew_try(study->unit, run_miniature, &job);
    ew_program_destroy(job.program);
    return status;
}
