/* The arguments of a generated function: their order, types and names, the same in every mode. */
#include "codegen/glue/internal.h"

#include <string.h>

const char *ew_host_type(ew_dtype dtype) {
    static const char *const types[] = {
        [EW_BOOL] = "bool",    [EW_I8] = "int8_t",    [EW_I16] = "int16_t",   [EW_I32] = "int32_t",
        [EW_I64] = "int64_t",  [EW_U8] = "uint8_t",   [EW_U16] = "uint16_t",  [EW_U32] = "uint32_t",
        [EW_U64] = "uint64_t", [EW_F16] = "uint16_t", [EW_BF16] = "uint16_t", [EW_F32] = "float",
        [EW_F64] = "double",   [EW_C64] = "float",    [EW_C128] = "double"};
    return types[dtype];
}

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

/* Whether a variable of this name could hide something that the glue refers to. */
static bool hides(const ew_routine *routine, const char *name) {
    if (starts_with(name, routine->name)) {
        const char *rest = name + strlen(routine->name);
        if (!strcmp(rest, "_check") || !strcmp(rest, "_device") || starts_with(rest, "_kernel"))
            return true;
    }
    return ew_has_word("status stream", name) || starts_with(name, routine->glue->status) ||
           ew_is_reserved(name);
}

const char *ew_local_name(const ew_routine *routine, ew_map *taken, const char *wish) {
    ew_unit *unit = routine->glue->unit;
    const char *name = hides(routine, wish) ? ew_format(unit, "%s_", wish) : wish;
    if (name[strspn(name, EW_WORD_CHARACTERS)] || hides(routine, name))
        name = "value";
    wish = name;
    /* Numbering goes on from the last such wish, under a key that is no identifier. */
    void **last = ew_map_slot(unit, taken, wish, strlen(wish) + 1);
    int *uses = *last ? *last : (*last = EW_NEW(unit, int, 1));
    while (ew_map_get(taken, name, strlen(name)) ||
           ew_map_get(&routine->names, name, strlen(name)) || hides(routine, name))
        name = ew_format(unit, "%s%d", hides(routine, name) ? "value" : wish, ++*uses + 1);
    *ew_map_slot(unit, taken, name, strlen(name)) = taken;
    return name;
}

static void add(ew_routine *routine, ew_argument argument) {
    argument.name = ew_local_name(routine, &routine->names, argument.name);
    EW_PUSH(routine->glue->unit, routine->arguments, argument);
}

static void add_array(ew_routine *routine, const ew_buffer *buffer, int input, int result) {
    const ew_graph *graph = routine->plan->graph;
    add(routine, (ew_argument){EW_ARGUMENT_ARRAY,
                               input < 0 ? graph->results.items[result].name
                                         : graph->inputs.items[input].name,
                               buffer->dtype, buffer->address, buffer,
                               input < 0 ? 0 : graph->inputs.items[input].pitched_axes, input,
                               result, NULL});
}

static int result_that_updates(const ew_graph *graph, int input) {
    for (int i = 0; i < graph->results.count; i++)
        if (graph->results.items[i].input == input)
            return i;
    return -1;
}

static void add_input(ew_routine *routine, int index) {
    const ew_graph *graph = routine->plan->graph;
    const ew_input *input = &graph->inputs.items[index];
    if (input->kind == EW_INPUT_ARRAY)
        add_array(routine, routine->plan->inputs[index], index, result_that_updates(graph, index));
    else if (input->kind != EW_INPUT_SIZE && !ew_is_pinned(routine->glue->unit, index))
        add(routine, (ew_argument){EW_ARGUMENT_NUMBER, input->name,
                                   input->kind == EW_INPUT_WEAK ? ew_weak_dtype(input->number->type)
                                                                : input->dtype,
                                   input->number, .input = index, .result = -1});
}

static void add_pitches(ew_routine *routine, ew_argument array) {
    ew_unit *unit = routine->glue->unit;
    for (int axis = 0; axis < array.axis; axis++)
        add(routine,
            (ew_argument){EW_ARGUMENT_PITCH,
                          array.axis == 1 ? ew_format(unit, "%s_pitch", array.name)
                                          : ew_format(unit, "%s_pitch%d", array.name, axis),
                          EW_U64, array.buffer->strides[axis], array.buffer, axis, -1, -1, NULL});
}

static bool is_computed(const ew_buffer *array) {
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis]->kind == EW_SYM_OP && !ew_is_literal(array->shape[axis]))
            return true;
    return false;
}

void ew_list_arguments(ew_routine *routine) {
    ew_unit *unit = routine->glue->unit;
    const ew_graph *graph = routine->plan->graph;
    for (int i = 0; i < graph->inputs.count; i++)
        add_input(routine, i);
    for (int i = 0; i < graph->results.count; i++)
        if (graph->results.items[i].input < 0)
            add_array(routine, routine->plan->results[i], -1, i);
    int array_end = routine->arguments.count;
    EW_EACH (dimension, graph->dimensions)
        if ((*dimension)->kind == EW_SYM_SYMBOL && !(*dimension)->known)
            add(routine, (ew_argument){EW_ARGUMENT_DIMENSION, (*dimension)->name, EW_U64,
                                       *dimension, .input = -1, .result = -1});
    for (int i = 0; i < array_end; i++)
        add_pitches(routine, routine->arguments.items[i]);
    EW_EACH (array, routine->arguments)
        if (array->kind == EW_ARGUMENT_ARRAY && array->input < 0 && is_computed(array->buffer))
            array->shape_name =
                ew_local_name(routine, &routine->names, ew_format(unit, "%s_shape", array->name));
}

const char *ew_declare(ew_unit *unit, const ew_argument *argument) {
    const char *type = ew_host_type(argument->dtype), *name = argument->name;
    switch (argument->kind) {
    case EW_ARGUMENT_NUMBER:
        if (ew_dtype_kind(argument->dtype) == 'c')
            return ew_format(unit, "const %s %s[2]", type, name);
        return ew_format(unit, "%s %s", ew_is_half(argument->dtype) ? "float" : type, name);
    case EW_ARGUMENT_ARRAY:
        return ew_format(unit, "%s%s *%s", argument->result < 0 ? "const " : "", type, name);
    case EW_ARGUMENT_DIMENSION:
    case EW_ARGUMENT_PITCH:
        break;
    }
    return ew_format(unit, "size_t %s", name);
}

ew_strings ew_declare_all(const ew_routine *routine, bool with_stream) {
    ew_unit *unit = routine->glue->unit;
    ew_strings list = {0};
    EW_EACH (argument, routine->arguments)
        EW_PUSH(unit, list, ew_declare(unit, argument));
    if (with_stream)
        EW_PUSH(unit, list, "void *stream");
    return list;
}

static bool depends(ew_unit *unit, ew_map *seen, const ew_sym *sym, const ew_sym *number) {
    void **slot = ew_map_slot(unit, seen, &sym->id, sizeof sym->id);
    if (sym == number || !sym->per_call || *slot)
        return sym == number;
    *slot = seen;
    for (int i = 0; i < EW_MAX_ARITY && sym->operands[i]; i++)
        if (depends(unit, seen, sym->operands[i], number))
            return true;
    return false;
}

bool ew_sets_shapes(const ew_routine *routine, const ew_argument *argument) {
    if (argument->kind != EW_ARGUMENT_NUMBER)
        return argument->kind == EW_ARGUMENT_DIMENSION;
    ew_unit *unit = routine->glue->unit;
    ew_map seen = {0};
    bool found = false;
    EW_EACH (requirement, routine->requirements)
        found |= depends(unit, &seen, *requirement, argument->sym);
    EW_EACH (node, routine->plan->graph->nodes)
        for (int axis = 0; axis < (*node)->rank; axis++)
            found |= depends(unit, &seen, (*node)->shape[axis], argument->sym);
    return found;
}

ew_strings ew_declare_shape(const ew_routine *routine) {
    ew_unit *unit = routine->glue->unit;
    ew_strings list = {0};
    EW_EACH (argument, routine->arguments)
        if (ew_sets_shapes(routine, argument))
            EW_PUSH(unit, list, ew_declare(unit, argument));
    int dimensions = list.count;
    EW_EACH (array, routine->arguments)
        if (array->shape_name)
            EW_PUSH(unit, list,
                    ew_format(unit, "size_t %s[%d]", array->shape_name, array->buffer->rank));
    return list.count > dimensions ? list : (ew_strings){0};
}
