/* Prints the typed graph: each live value with its dtype and shape, then the writes. */
#include "frontend/check/checker.h"

enum { SHOWN_ELEMENTS = 8 };

typedef struct {
    ew_unit *unit;
    const ew_graph *graph;
    int *numbers; /* for each node, its number among the live ones from 1, or 0 */
} printer;

static const char *value_text(const printer *self, const ew_node *node) {
    return ew_format(self->unit, "%%%d", self->numbers[node->id]);
}

static const char *type_text(ew_unit *unit, ew_dtype dtype, int rank, const ew_sym **shape) {
    return ew_format(unit, "%s%s", ew_dtype_name(dtype),
                     rank ? ew_shape_text(unit, rank, shape) : "");
}

/* The value's own axes are i0, i1 and so on. */
static const char *axis_text(ew_unit *unit, ew_axis_map map) {
    const char *start = ew_extent_text(unit, map.start), *step = ew_extent_text(unit, map.step);
    if (map.axis < 0)
        return start;
    const char *moving = map.step->known && map.step->value.integer == 1
                             ? ew_format(unit, "i%d", map.axis)
                             : ew_format(unit, "i%d * %s", map.axis, step);
    return map.start->known && !map.start->value.integer
               ? moving
               : ew_format(unit, "%s + %s", start, moving);
}

static const char *indexed_text(const printer *self, const ew_node *node) {
    ew_strings axes = {0};
    for (int i = 0, next = 1; i < node->operands[0]->rank; i++)
        EW_PUSH(self->unit, axes,
                node->axes >> i & 1 ? value_text(self, node->operands[next++])
                                    : axis_text(self->unit, node->map[i]));
    return ew_format(self->unit, "%s %s[%s]", node->axes ? "gather" : "view",
                     value_text(self, node->operands[0]), ew_join(self->unit, axes, ", "));
}

static const char *literal_text(ew_unit *unit, const ew_node *node) {
    int count = (int)ew_product(unit, node->shape, node->rank)->value.integer;
    ew_strings items = {0};
    for (int i = 0; i < count && i < SHOWN_ELEMENTS; i++) {
        const char *element = (const char *)node->elements + (size_t)i * ew_dtype_size(node->dtype);
        EW_PUSH(unit, items, ew_number_text(unit, ew_number_load(node->dtype, element)));
    }
    return ew_format(unit, "literal [%s%s]", ew_join(unit, items, ", "),
                     count > SHOWN_ELEMENTS ? ", ..." : "");
}

static const char *axes_text(ew_unit *unit, uint32_t axes) {
    ew_strings items = {0};
    for (int i = 0; axes >> i; i++)
        if (axes >> i & 1)
            EW_PUSH(unit, items, ew_format(unit, "%d", i));
    return ew_format(unit, "%s %s", items.count > 1 ? "axes" : "axis", ew_join(unit, items, ", "));
}

static const char *node_text(const printer *self, const ew_node *node) {
    ew_unit *unit = self->unit;
    ew_strings values = {0};
    for (int i = 0; i < node->operand_count; i++)
        EW_PUSH(unit, values, value_text(self, node->operands[i]));
    const char *operands = ew_join(unit, values, ", ");
    switch (node->kind) {
    case EW_NODE_INPUT:
        return ew_format(unit, "input %s", self->graph->inputs.items[node->input].name);
    case EW_NODE_NUMBER:
        return ew_format(unit, "number %s", ew_sym_text(unit, node->number));
    case EW_NODE_LITERAL:
        return literal_text(unit, node);
    case EW_NODE_IOTA:
        return "iota";
    case EW_NODE_VIEW:
    case EW_NODE_GATHER:
        return indexed_text(self, node);
    case EW_NODE_REDUCE:
        return ew_format(unit, "%s %s %s over %s", node->position ? "locate" : "reduce",
                         ew_op_name(node->op), operands, axes_text(unit, node->axes));
    case EW_NODE_STACK:
        return ew_format(unit, "stack %s along axis %d", operands, node->axis);
    case EW_NODE_OP:
        break;
    }
    return ew_format(unit, "%s %s", ew_op_name(node->op), operands);
}

static bool is_double(ew_dtype dtype) {
    return dtype == EW_F64 || dtype == EW_C128;
}

static void print_node(ew_writer *writer, const printer *self, const ew_node *node) {
    ew_unit *unit = self->unit;
    ew_strings notes = {0};
    bool named_already = node->kind == EW_NODE_INPUT || node->kind == EW_NODE_NUMBER;
    if (node->name && !named_already)
        EW_PUSH(unit, notes, node->name);
    if (node->kind == EW_NODE_OP && node->op == EW_OP_CAST && node->rank &&
        is_double(node->dtype) && !is_double(node->operands[0]->dtype))
        EW_PUSH(unit, notes,
                ew_format(unit, "promoted to %s: slower, and wider in memory",
                          ew_dtype_name(node->dtype)));
    ew_line(writer, "%s: %s = %s%s%s", value_text(self, node),
            type_text(unit, node->dtype, node->rank, node->shape), node_text(self, node),
            notes.count ? "  # " : "", ew_join(unit, notes, "; "));
}

static void print_write(ew_writer *writer, const printer *self, const ew_write *write) {
    const ew_result *result = &self->graph->results.items[write->result];
    ew_strings axes = {0};
    for (int i = 0; i < result->rank; i++)
        EW_PUSH(self->unit, axes, axis_text(self->unit, write->map[i]));
    ew_line(writer, "%s %s[%s] = %s", result->input < 0 ? "store" : "update", result->name,
            ew_join(self->unit, axes, ", "), value_text(self, write->value));
}

void ew_print_graph(ew_writer *writer, const ew_graph *graph) {
    printer self = {writer->unit, graph, EW_NEW(writer->unit, int, graph->nodes.count)};
    EW_EACH (write, graph->writes)
        self.numbers[write->value->id] = 1;
    for (int id = graph->nodes.count; id--;)
        for (int i = 0; self.numbers[id] && i < graph->nodes.items[id]->operand_count; i++)
            self.numbers[graph->nodes.items[id]->operands[i]->id] = 1;
    int live = 0;
    EW_EACH (node, graph->nodes)
        if (self.numbers[(*node)->id]) {
            self.numbers[(*node)->id] = ++live;
            print_node(writer, &self, *node);
        }
    EW_EACH (write, graph->writes)
        print_write(writer, &self, write);
    EW_EACH (requirement, ew_unit_requirements(self.unit))
        ew_line(writer, "require %s", ew_sym_text(self.unit, requirement->condition));
}
