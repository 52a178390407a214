/* Writes in place: x[i] = e and x += e. */
#include "frontend/check/checker.h"

enum { TARGET, INDEX, VALUE };

int ew_result_of_input(const ew_entry *entry, int input) {
    for (int i = 0; i < entry->results.count; i++)
        if (entry->results.items[i].input == input)
            return i;
    return -1;
}

void ew_add_write(ew_checker *checker, int result, const ew_axis_map *map, const ew_node *value) {
    ew_graph *graph = checker->graph;
    int input = checker->entry->results.items[result].input;
    int rank = input < 0 ? value->rank : graph->inputs.items[input].rank;
    ew_axis_map *kept = EW_NEW(checker->unit, ew_axis_map, rank);
    for (int i = 0; i < rank; i++)
        kept[i] = map ? map[i] : ew_follow(checker, i);
    if (!map)
        checker->last_whole_write[result] = graph->writes.count;
    EW_PUSH(checker->unit, graph->writes, {result, kept, value});
}

void ew_drop_hidden_writes(ew_checker *checker) {
    ew_write *writes = checker->graph->writes.items;
    int kept = 0;
    for (int i = 0; i < checker->graph->writes.count; i++)
        if (i >= checker->last_whole_write[writes[i].result])
            writes[kept++] = writes[i];
    checker->graph->writes.count = kept;
}

static ew_selection select_target(ew_checker *checker, const ew_term *operands) {
    ew_term target = operands[TARGET];
    if (target.kind == EW_TERM_WEAK ||
        (target.kind == EW_TERM_ARRAY && !target.node->rank && checker->step->input < 0))
        ew_fail_hint(checker->unit, EW_ERROR_TYPE, target.span, "'=' gives the name a new value",
                     "a number cannot be updated in place");
    if (target.kind != EW_TERM_ARRAY)
        ew_fail_term(checker, target, "an array");
    if (checker->step->input < 0 && target.storage->input)
        ew_fail_hint(checker->unit, EW_ERROR_VALUE, target.span,
                     "update the input by its own name, or take copy(...) first",
                     "this shares its memory with the input '%s'", target.storage->input);
    bool indexed = checker->step->operands.items[INDEX].step;
    ew_term everything = {.kind = EW_TERM_ELLIPSIS};
    return ew_select(checker, target.node, indexed ? operands[INDEX] : everything, true);
}

static ew_term write_to(ew_checker *checker, ew_term target, const ew_selection *part,
                        ew_term value) {
    int input = checker->step->input;
    const ew_node *node =
        ew_fill(checker, ew_as_dtype(checker, value, target.node->dtype), &part->shape, value.span);
    bool whole = ew_is_identity(checker, target.node, &part->shape, part->map);
    if (input >= 0)
        ew_add_write(checker, ew_result_of_input(checker->entry, input), whole ? NULL : part->map,
                     node);
    else if (!whole)
        ew_fail_hint(checker->unit, EW_ERROR_VALUE, target.span,
                     "choose between values with where, or join them with stack",
                     "only an input can be written in part");
    if (whole)
        target.node = node;
    target.storage->patched = !whole;
    target.version = ++target.storage->version;
    return target;
}

ew_term ew_check_store(ew_checker *checker, const ew_term *operands) {
    ew_selection part = select_target(checker, operands);
    return write_to(checker, operands[TARGET], &part, operands[VALUE]);
}

ew_term ew_check_augment(ew_checker *checker, const ew_term *operands) {
    const ew_step *step = checker->step;
    ew_term target = operands[TARGET];
    /* Python's numbers and NumPy's scalars never change: the name is bound anew. */
    if (step->input < 0 && !step->operands.items[INDEX].step &&
        (target.kind != EW_TERM_ARRAY || !target.node->rank))
        return EW_APPLY(checker, step->op, target, operands[VALUE]);
    ew_selection part = select_target(checker, operands);
    const ew_node *old = ew_view_node(checker, ew_as_array(checker, target), &part.shape, part.map);
    ew_term value = EW_APPLY(checker, step->op, ew_array_term(checker, old), operands[VALUE]);
    if (!ew_can_cast(value.node->dtype, old->dtype, EW_CAST_SAME_KIND))
        ew_fail_hint(checker->unit, EW_ERROR_TYPE, step->mark, "x[...] = value casts to any dtype",
                     "the result is %s, which '%s' cannot store in %s",
                     ew_dtype_name(value.node->dtype), ew_span_text(checker->unit, step->mark),
                     ew_dtype_name(old->dtype));
    return write_to(checker, target, &part, value);
}
