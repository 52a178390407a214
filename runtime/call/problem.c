/* Turns what is known of a program's arguments into layouts, and so into a plan. */
#include "runtime/call/program.h"

/* An unknown symbol's name is its identity, so it is one that no dimension can have. */
static const ew_sym *stride_symbol(ew_unit *unit, const char *array, int axis,
                                   const int64_t *value) {
    return ew_sym_size(unit, ew_format(unit, value ? "%s_s%d" : "%s.stride%d", array, axis), value);
}

static const ew_sym *address_symbol(ew_unit *unit, const char *array, const int64_t *value) {
    return ew_sym_size(unit, ew_format(unit, "%s.address", array), value);
}

static ew_layout known_layout(ew_unit *unit, const char *name, const ew_value *array) {
    int64_t address = (int64_t)((uintptr_t)array->data % 16);
    ew_layout layout = {EW_NEW(unit, const ew_sym *, array->rank),
                        address_symbol(unit, name, &address)};
    for (int axis = 0; axis < array->rank; axis++)
        layout.strides[axis] = stride_symbol(unit, name, axis, &array->strides[axis]);
    return layout;
}

static ew_layout declared_layout(ew_unit *unit, const ew_input *input) {
    ew_layout layout = {NULL, address_symbol(unit, input->name, NULL)};
    if (!input->pitched_axes)
        return layout;
    layout.strides = EW_NEW(unit, const ew_sym *, input->rank);
    const ew_sym *dense = ew_sym_int(unit, 1);
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        bool pitched = axis < input->pitched_axes;
        layout.strides[axis] = pitched ? stride_symbol(unit, input->name, axis, NULL) : dense;
        dense = ew_mul(unit, dense, input->shape[axis]);
    }
    return layout;
}

ew_plan *ew_plan_problem(ew_unit *unit, const ew_problem *problem) {
    const ew_graph *graph =
        ew_check(unit, problem->entry, problem->bindings, problem->destinations);
    ew_layout *inputs = EW_NEW(unit, ew_layout, graph->inputs.count);
    ew_layout *results = EW_NEW(unit, ew_layout, graph->results.count);
    const int64_t aligned = 0, *result_address = problem->foreign_results ? NULL : &aligned;
    for (int i = 0; i < graph->inputs.count; i++) {
        const ew_input *input = &graph->inputs.items[i];
        const ew_binding *binding = problem->bindings ? &problem->bindings[i] : NULL;
        if (input->kind != EW_INPUT_ARRAY)
            continue;
        if (binding && !binding->type && binding->value.place >= EW_HOST) {
            inputs[i] = known_layout(unit, input->name, &binding->value);
        } else {
            inputs[i] = declared_layout(unit, input);
            result_address = NULL;
        }
    }
    for (int i = 0; i < graph->results.count; i++) {
        const ew_result *result = &graph->results.items[i];
        if (result->input >= 0)
            continue;
        if (problem->destinations)
            results[i] = known_layout(unit, result->name, &problem->destinations[i]);
        else
            results[i].address = ew_sym_size(
                unit, ew_format(unit, "%s.result_address", result->name), result_address);
    }
    ew_plan_request request = problem->request;
    request.inputs = inputs;
    request.results = results;
    return ew_make_plan(unit, graph, &request);
}
