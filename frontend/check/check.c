/* The checker's passes: the inputs, each step in turn, the results. */
#include "frontend/check/checker.h"

static ew_term term_of(const ew_term *terms, ew_use use) {
    ew_term term = use.step ? terms[use.step->id] : (ew_term){.kind = EW_TERM_NONE};
    term.span = use.span;
    return term;
}

static ew_term check_step(ew_checker *checker, const ew_step *step, const ew_term *terms) {
    ew_term few[5] = {0};
    int count = step->operands.count;
    ew_term *operands = count > EW_COUNT(few) ? EW_NEW(checker->unit, ew_term, count) : few;
    for (int i = 0; i < count; i++)
        operands[i] = term_of(terms, step->operands.items[i]);
    checker->step = step;
    ew_term term = step->rule(checker, operands);
    if (term.kind != EW_TERM_ARRAY)
        return term;
    if (!term.storage)
        term.storage = EW_NEW(checker->unit, ew_storage, 1);
    if (!term.node->name)
        ((ew_node *)term.node)->name = step->name;
    return term;
}

static const ew_node *into_destination(ew_checker *checker, ew_name name, ew_term value,
                                       const ew_value *destination) {
    ew_shape shape = ew_value_shape(checker, name, destination);
    /* A cast takes any float to an integer, where a conversion of numbers may fail. */
    if (value.kind != EW_TERM_WEAK || value.weak->type > ew_dtype_weak_kind(destination->dtype))
        value = ew_array_term(checker, ew_as_array(checker, value));
    return ew_fill(checker, ew_as_dtype(checker, value, destination->dtype), &shape, name.span);
}

static ew_result check_result(ew_checker *checker, int index, ew_term value,
                              const ew_value *destination) {
    const ew_result_slot *slot = &checker->entry->results.items[index];
    if (slot->input >= 0) {
        const ew_input *input = &checker->graph->inputs.items[slot->input];
        return (ew_result){slot->name, slot->input, input->dtype, input->rank, input->shape, NULL};
    }
    const ew_sym *weak = value.kind == EW_TERM_WEAK ? value.weak : NULL;
    const ew_node *node =
        destination && destination->place != EW_UNBOUND
            ? into_destination(checker, (ew_name){slot->name, value.span}, value, destination)
            : ew_as_array(checker, value);
    ew_add_write(checker, index, NULL, node);
    return (ew_result){slot->name, -1, node->dtype, node->rank, node->shape, weak};
}

const ew_graph *ew_check(ew_unit *unit, const ew_entry *entry, const ew_binding *bindings,
                         const ew_value *destinations) {
    const ew_definition *definition = entry->definition;
    ew_graph *graph = EW_NEW(unit, ew_graph, 1);
    *graph = (ew_graph){.name = entry->name.name, .span = definition->routine->span};
    ew_checker checker = {unit,
                          entry,
                          graph,
                          .zero = ew_sym_int(unit, 0),
                          .one = ew_sym_int(unit, 1),
                          .last_whole_write = EW_NEW(unit, int, entry->results.count)};
    ew_check_inputs(&checker, bindings);

    ew_term *terms = EW_NEW(unit, ew_term, definition->steps.count);
    EW_EACH (step, definition->steps)
        terms[(*step)->id] = check_step(&checker, *step, terms);

    for (int i = 0; i < definition->results.count; i++) {
        ew_term value = term_of(terms, definition->results.items[i]);
        ew_step returning = {.span = value.span, .mark = value.span};
        checker.step = &returning;
        EW_PUSH(unit, graph->results,
                check_result(&checker, i, value, destinations ? &destinations[i] : NULL));
    }
    ew_drop_hidden_writes(&checker);
    return graph;
}
