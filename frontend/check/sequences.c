/* Lists and tuples, and the arrays made of them: literals and stacks. */
#include "frontend/check/checker.h"

/* Lists of named lists multiply, so the source's length does not bound their elements. */
enum { MOST_LISTED = EW_MAX_SOURCE };

ew_term ew_sequence_term(ew_checker *checker, const ew_term *items, int count, bool is_tuple) {
    ew_items *sequence = EW_NEW(checker->unit, ew_items, 1);
    *sequence = (ew_items){ew_duplicate(checker->unit, items, (size_t)count * sizeof *items), count,
                           .depth = 1, is_tuple, .constant = true};
    for (const ew_term *item = items; item < items + count; item++) {
        if (item->kind != EW_TERM_SEQUENCE) {
            sequence->constant &= item->kind == EW_TERM_WEAK && item->weak->kind == EW_SYM_CONSTANT;
            continue;
        }
        sequence->constant &= item->sequence->constant;
        if (item->sequence->depth >= sequence->depth)
            sequence->depth = item->sequence->depth + 1;
    }
    if (sequence->depth > EW_MAX_RANK)
        ew_fail_rank(checker->unit, checker->step->span);
    return (ew_term){EW_TERM_SEQUENCE, .sequence = sequence};
}

ew_term ew_check_sequence(ew_checker *checker, const ew_term *operands) {
    const ew_step *step = checker->step;
    return ew_sequence_term(checker, operands, step->operands.count,
                            step->expr->kind == EW_EXPR_TUPLE);
}

typedef EW_LIST(const ew_term *) term_list;

static void flatten(ew_checker *checker, const ew_term *term, const ew_shape *shape, int axis,
                    term_list *numbers) {
    if (++checker->listed > MOST_LISTED)
        ew_fail(checker->unit, EW_ERROR_SYNTAX, checker->step->mark,
                "the program's lists have more than the limit of 2**20 items");
    bool nested = term->kind == EW_TERM_SEQUENCE;
    if (nested != (axis < shape->rank) ||
        (nested && !ew_is(checker->unit, shape->extent[axis], term->sequence->count)))
        ew_fail(checker->unit, EW_ERROR_VALUE, term->span,
                "the items of a list must all have one shape");
    if (!nested)
        EW_PUSH(checker->unit, *numbers, term);
    for (int i = 0; nested && i < term->sequence->count; i++)
        flatten(checker, &term->sequence->items[i], shape, axis + 1, numbers);
}

static ew_dtype wider(ew_dtype a, ew_dtype b) {
    return ew_promote((ew_operand_type[]){{a, false}, {b, false}}, 2);
}

static const ew_node *literal(ew_checker *checker, ew_term sequence, const ew_dtype *wanted) {
    ew_unit *unit = checker->unit;
    ew_shape shape = {0};
    for (ew_term first = sequence; first.kind == EW_TERM_SEQUENCE; first = *first.sequence->items) {
        ew_add_axis(checker, &shape, ew_sym_int(unit, first.sequence->count));
        if (!first.sequence->count)
            break;
    }
    term_list numbers = {0};
    flatten(checker, &sequence, &shape, 0, &numbers);

    ew_dtype dtype = numbers.count ? EW_BOOL : EW_F64;
    if (wanted)
        dtype = *wanted;
    else
        EW_EACH (number, numbers)
            dtype = wider(dtype, ew_default_dtype((*number)->weak));
    size_t size = ew_dtype_size(dtype), bytes = size * (size_t)numbers.count;
    char *elements = ew_allocate(unit, bytes);
    for (int i = 0; i < numbers.count; i++)
        ew_store_number(unit, numbers.items[i]->weak, dtype, elements + size * (size_t)i,
                        numbers.items[i]->span);
    void **equal = ew_map_slot(unit, &checker->literals, elements, bytes);
    if (!*equal)
        *equal = elements;
    return ew_add_node(
        checker,
        (ew_node){EW_NODE_LITERAL, .dtype = dtype, .span = sequence.span, .elements = *equal},
        &shape);
}

static const ew_node *stack(ew_checker *checker, ew_term sequence, ew_term axis,
                            const ew_dtype *wanted) {
    ew_unit *unit = checker->unit;
    const ew_term *items = sequence.sequence->items;
    int count = sequence.sequence->count;
    if ((checker->stacked += count) > EW_MAX_OPERATIONS)
        ew_fail_too_long(unit, sequence.span);
    const ew_node **nodes = EW_NEW(unit, const ew_node *, count);
    ew_operand_type *types = EW_NEW(unit, ew_operand_type, count);
    for (int i = 0; i < count; i++) {
        nodes[i] =
            wanted ? ew_as_dtype(checker, items[i], *wanted) : ew_as_array(checker, items[i]);
        types[i].dtype = nodes[i]->dtype;
        bool alike = nodes[i]->rank == nodes[0]->rank;
        for (int j = 0; alike && j < nodes[0]->rank; j++)
            alike = ew_agree(checker, nodes[0]->shape[j], nodes[i]->shape[j]);
        if (!alike)
            ew_fail(unit, EW_ERROR_VALUE, items[i].span, "shapes %s and %s cannot be stacked",
                    ew_shape_text(unit, nodes[0]->rank, nodes[0]->shape),
                    ew_shape_text(unit, nodes[i]->rank, nodes[i]->shape));
    }
    ew_node node = {EW_NODE_STACK, .dtype = ew_promote(types, count), .operand_count = count,
                    nodes};
    for (int i = 0; i < count; i++)
        nodes[i] = ew_cast_node(checker, nodes[i], node.dtype);
    if (axis.kind != EW_TERM_NONE)
        node.axis = ew_as_axis(checker, axis, nodes[0]->rank + 1);
    ew_shape shape = {0};
    for (int i = 0; i <= nodes[0]->rank; i++)
        ew_add_axis(checker, &shape,
                    i == node.axis ? ew_sym_int(unit, count)
                                   : nodes[0]->shape[i - (i > node.axis)]);
    return ew_add_node(checker, node, &shape);
}

const ew_node *ew_sequence_node(ew_checker *checker, ew_term sequence, const ew_dtype *dtype) {
    ew_items *items = sequence.sequence;
    if (!items->constant)
        return stack(checker, sequence, (ew_term){.kind = EW_TERM_NONE}, dtype);
    if (dtype)
        return literal(checker, sequence, dtype);
    if (!items->array)
        items->array = literal(checker, sequence, NULL);
    return items->array;
}

ew_term ew_check_stack(ew_checker *checker, const ew_term *operands) {
    if (operands[0].kind != EW_TERM_SEQUENCE)
        ew_fail_term(checker, operands[0], "a list of arrays");
    if (!operands[0].sequence->count)
        ew_fail(checker->unit, EW_ERROR_VALUE, operands[0].span, "there is nothing to stack");
    return ew_array_term(checker, stack(checker, operands[0], operands[1], NULL));
}
