/* Prepares a call: checks its arguments, and takes the program through the compiler for them. */
#include "runtime/prepare.h"

#include "runtime/transfer/transfer.h"

#include <stdlib.h>

typedef struct {
    ew_call *call;
    const ew_signature *signature;
    const ew_arguments *arguments;
} preparation;

/* A declared size is a dimension, and so the plan's own whether or not anything asked for it. */
static void pin_sizes(ew_unit *unit, const ew_graph *graph) {
    for (int i = 0; i < graph->inputs.count; i++)
        if (graph->inputs.items[i].kind == EW_INPUT_SIZE)
            ew_value_of(unit, graph->inputs.items[i].number);
}

static ew_binding *bind_inputs(ew_unit *unit, const ew_value *inputs, int count) {
    ew_binding *bindings = EW_NEW(unit, ew_binding, count);
    for (int i = 0; i < count; i++)
        bindings[i].value = inputs[i];
    return bindings;
}

static ew_value describe_result(ew_unit *unit, const ew_result *result) {
    int64_t shape[EW_MAX_RANK];
    for (int axis = 0; axis < result->rank; axis++)
        if (!ew_known(unit, result->shape[axis], &shape[axis]))
            ew_escape(unit, ew_set_error(EW_ERROR_VALUE,
                                         "the shape of %s depends on a scalar that has no data",
                                         result->name));
    ew_value array = ew_array(EW_HOST, NULL, result->dtype, result->rank, shape);
    ew_status status = ew_check_description(&array, result->name);
    if (status)
        ew_escape(unit, status);
    return array;
}

static void describe_results(ew_call *call, const ew_arguments *arguments) {
    ew_unit *unit = &call->unit;
    const ew_graph *graph =
        ew_check(unit, arguments->program->entry,
                 bind_inputs(unit, arguments->inputs, arguments->input_count), NULL);
    pin_sizes(unit, graph);
    call->described = EW_NEW(unit, ew_value, graph->results.count);
    for (int i = 0; i < graph->results.count; i++)
        if (graph->results.items[i].input < 0)
            call->described[i] = describe_result(unit, &graph->results.items[i]);
}

/* `values` has each argument as the kernels will find it. */
static void make_plan(ew_call *call, const ew_arguments *arguments, const ew_value *values,
                      ew_plan_request request) {
    ew_unit *unit = &call->unit;
    ew_value *destinations = EW_NEW(unit, ew_value, arguments->result_count);
    for (int result = 0; result < arguments->result_count; result++)
        destinations[result] = values[ew_written_argument(arguments, result)];
    ew_problem problem = {arguments->program->entry,
                          bind_inputs(unit, values, arguments->input_count), destinations,
                          .request = request};
    call->plan = ew_plan_problem(unit, &problem);
    pin_sizes(unit, call->plan->graph);
}

static void plan_launches(ew_call *call, const ew_signature *signature,
                          const ew_arguments *arguments) {
    ew_unit *unit = &call->unit;
    int count = arguments->input_count + arguments->result_count;
    ew_value *values = EW_NEW(unit, ew_value, count);
    for (int i = 0; i < count; i++)
        if (ew_argument(arguments, i))
            values[i] = *ew_argument(arguments, i);

    bool cpu = !signature->context->backend->allocate, sliced = signature->slice_bytes;
    bool copied = !cpu && !sliced;
    if (!sliced)
        call->whole = EW_NEW(unit, struct ew_whole, 1);
    if (copied)
        ew_place_host_arrays(call, arguments, values);
    make_plan(call, arguments, values,
              (ew_plan_request){
                  .cpu = cpu,
                  .schedule = call->options->schedule,
                  .unsplit = sliced,
                  .overlaps = ew_signature_overlaps(unit, signature, arguments, copied),
              });
    if (sliced)
        ew_prepare_sliced(call, arguments);
    else
        ew_prepare_whole(call);
}

static void prepare(ew_unit *unit, void *argument) {
    const preparation *job = argument;
    ew_call *call = job->call;
    call->signature = *job->signature;
    call->signature.words =
        ew_duplicate(unit, job->signature->words, sizeof(uint64_t) * (size_t)job->signature->count);
    call->options = &job->arguments->program->options;
    call->numbers.input_count = job->arguments->input_count;
    if (job->signature->context)
        plan_launches(call, job->signature, job->arguments);
    else
        describe_results(call, job->arguments);
    ew_finish_numbers(unit, &call->numbers, job->arguments->inputs);
}

static ew_status check_inputs(const ew_arguments *arguments) {
    ew_status status = EW_OK;
    for (int i = 0; !status && i < arguments->input_count; i++)
        status = ew_check_description(&arguments->inputs[i], ew_argument_name(arguments, i));
    return status;
}

ew_status ew_prepare(const ew_signature *signature, const ew_arguments *arguments, ew_call **call) {
    ew_status status = signature->context ? ew_check_arguments(arguments) : check_inputs(arguments);
    if (status)
        return status;
    preparation job = {calloc(1, sizeof(ew_call)), signature, arguments};
    if (!job.call)
        return ew_set_error(EW_ERROR_MEMORY, "out of memory");
    job.call->unit.source = arguments->program->unit.source;
    if ((status = ew_try(&job.call->unit, prepare, &job)))
        ew_call_destroy(job.call);
    else
        *call = job.call;
    return status;
}
