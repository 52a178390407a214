/* The constructors that the grammar's actions call. */
#include "frontend/parse/syntax.h"

#include <string.h>

void ew_fail_too_long(ew_unit *unit, ew_span span) {
    ew_fail(unit, EW_ERROR_SYNTAX, span,
            "the program has more than the limit of 20,000 operations after inlining");
}

void ew_fail_inputs(ew_unit *unit, ew_span span) {
    ew_fail(unit, EW_ERROR_SYNTAX, span, "there are more than the limit of 1,024 inputs");
}

void ew_fail_rank(ew_unit *unit, ew_span span) {
    ew_fail(unit, EW_ERROR_VALUE, span, "this has more than the limit of %d dimensions",
            EW_MAX_RANK);
}

static ew_expr *finish(ew_parser *parser, ew_expr *expr, ew_expr_kind kind, ew_span span) {
    if (!expr)
        expr = EW_NEW(parser->unit, ew_expr, 1);
    expr->kind = kind;
    expr->span = expr->mark = span;
    EW_PUSH(parser->unit, parser->exprs, expr);
    return expr;
}

ew_expr *ew_append(ew_parser *parser, ew_expr *items, ew_expr *item) {
    if (!items)
        items = EW_NEW(parser->unit, ew_expr, 1);
    EW_PUSH(parser->unit, items->operands, item);
    return items;
}

ew_expr *ew_sequence(ew_parser *parser, ew_expr_kind kind, ew_expr *items, ew_span span) {
    return finish(parser, items, kind, span);
}

ew_expr *ew_leaf(ew_parser *parser, ew_expr_kind kind, const char *name, ew_span span) {
    ew_expr *expr = finish(parser, NULL, kind, span);
    expr->name = name;
    return expr;
}

ew_expr *ew_number_leaf(ew_parser *parser, const ew_number *number, ew_span span) {
    ew_expr *expr = finish(parser, NULL, EW_EXPR_NUMBER, span);
    expr->number = number;
    return expr;
}

ew_expr *ew_operator(ew_parser *parser, ew_op op, ew_expr *left, ew_expr *right, ew_span mark,
                     ew_span span) {
    /* The signs in a long table of numbers are not operations. */
    if (op == EW_OP_NEGATIVE && left->kind == EW_EXPR_NUMBER) {
        ew_number *negated = EW_NEW(parser->unit, ew_number, 1);
        ew_number_apply(op, left->number, negated);
        left->number = negated;
        left->span = left->mark = span;
        return left;
    }
    if (++parser->operations > EW_MAX_OPERATIONS)
        ew_fail_too_long(parser->unit, mark);
    ew_expr *expr = finish(parser, ew_append(parser, NULL, left), EW_EXPR_OPERATOR, span);
    if (right)
        ew_append(parser, expr, right);
    expr->op = op;
    expr->mark = mark;
    return expr;
}

static bool is_bare_bitwise(const ew_expr *expr) {
    return expr->kind == EW_EXPR_OPERATOR && !expr->parenthesized &&
           (expr->op == EW_OP_BITWISE_AND || expr->op == EW_OP_BITWISE_OR ||
            expr->op == EW_OP_BITWISE_XOR);
}

static const char *trimmed(ew_unit *unit, uint32_t start, uint32_t end) {
    const char *text = unit->source.text;
    while (text[start] == ' ')
        start++;
    while (text[end - 1] == ' ')
        end--;
    return ew_span_text(unit, (ew_span){start, end});
}

ew_expr *ew_chain(ew_parser *parser, ew_op op, ew_expr *left, ew_expr *right, ew_span mark,
                  ew_span span) {
    ew_unit *unit = parser->unit;
    const ew_expr *middle = left->operands.items[1];
    if (is_bare_bitwise(middle)) {
        const char *sign = ew_span_text(unit, middle->mark);
        const char *hint =
            ew_format(unit, "write (%s) %s (%s)", trimmed(unit, span.start, middle->mark.start),
                      sign, trimmed(unit, middle->mark.end, span.end));
        ew_fail_hint(unit, EW_ERROR_SYNTAX, middle->mark, hint,
                     "'%s' binds more tightly than the comparisons around it", sign);
    }
    ew_expr *expr = ew_operator(parser, op, left, right, mark, span);
    expr->kind = EW_EXPR_CHAIN;
    return expr;
}

ew_expr *ew_triple(ew_parser *parser, ew_expr_kind kind, ew_expr *first, ew_expr *second,
                   ew_expr *third, ew_span span) {
    ew_expr *items = ew_append(parser, ew_append(parser, NULL, first), second);
    return finish(parser, ew_append(parser, items, third), kind, span);
}

ew_expr *ew_attribute(ew_parser *parser, ew_expr *object, ew_name name, ew_span span) {
    if (object->kind == EW_EXPR_NAME && !strcmp(object->name, "math") &&
        !strcmp(name.name, "remainder"))
        ew_fail_hint(parser->unit, EW_ERROR_NAME, span, "write a - b * round(a / b), or a % b",
                     "math.remainder is not NumPy's remainder, and ewise lacks it");
    /* An input may be called xp too, and then xp.T is its transpose. */
    ew_expr *expr = object;
    if (object->kind == EW_EXPR_NAME && !object->prefixed && !object->parenthesized &&
        ew_has_word("np cp xp math", object->name) &&
        !ew_has_word("T shape size ndim dtype", name.name))
        expr->prefixed = true;
    else
        expr = finish(parser, ew_append(parser, NULL, object), EW_EXPR_ATTRIBUTE, span);
    expr->name = name.name;
    expr->span = span;
    expr->mark = name.span;
    return expr;
}

static void expect_dtype(ew_expr *expr) {
    static const char *const python_types[][2] = {
        {"int", "i64"}, {"float", "f64"}, {"complex", "c128"}};
    if (expr->kind != EW_EXPR_NAME)
        return;
    for (int i = 0; i < EW_COUNT(python_types); i++)
        if (!strcmp(expr->name, python_types[i][0]))
            expr->name = python_types[i][1];
    if (ew_find_dtype(expr->name, &(ew_dtype){0}))
        expr->kind = EW_EXPR_DTYPE;
}

ew_expr *ew_keyword(ew_parser *parser, ew_name name, ew_expr *value, ew_span span) {
    ew_expr *expr = finish(parser, ew_append(parser, NULL, value), EW_EXPR_KEYWORD, span);
    expr->name = name.name;
    expr->mark = name.span;
    if (!strcmp(name.name, "dtype"))
        expect_dtype(value);
    return expr;
}

ew_expr *ew_subscript(ew_parser *parser, ew_expr *array, ew_expr *index, ew_span span) {
    /* An index can drop each axis, add as many, and have an ellipsis. */
    if (index->kind == EW_EXPR_TUPLE && index->operands.count > 2 * EW_MAX_RANK + 1)
        ew_fail_rank(parser->unit, index->span);
    return finish(parser, ew_append(parser, ew_append(parser, NULL, array), index), EW_EXPR_INDEX,
                  span);
}

ew_expr *ew_parenthesize(ew_expr *inner) {
    inner->parenthesized = true;
    return inner;
}

ew_expr *ew_call(ew_parser *parser, ew_expr *callee, ew_expr *items, ew_span span) {
    bool method = callee->kind == EW_EXPR_ATTRIBUTE;
    if (!method && callee->kind != EW_EXPR_NAME)
        ew_fail_hint(parser->unit, EW_ERROR_SYNTAX, callee->span,
                     "to multiply, write '*' before the parenthesis", "this is not a function");
    ew_expr *call = finish(parser, NULL, method ? EW_EXPR_METHOD : EW_EXPR_CALL, span);
    callee->inert = true;
    call->name = callee->name;
    call->mark = callee->mark;
    call->prefixed = callee->prefixed;
    if (method)
        ew_append(parser, call, callee->operands.items[0]);
    for (int i = 0; items && i < items->operands.count; i++)
        ew_append(parser, call, items->operands.items[i]);
    if (!strcmp(call->name, "astype") && call->operands.count > 1)
        expect_dtype(call->operands.items[1]);
    return call;
}

void ew_add_statement(ew_parser *parser, ew_statement statement) {
    ew_expr *target = statement.target;
    if (target) {
        const ew_expr *named = target->kind == EW_EXPR_INDEX ? target->operands.items[0] : target;
        if (named->kind != EW_EXPR_NAME || named->prefixed)
            ew_fail_hint(parser->unit, EW_ERROR_SYNTAX, target->span,
                         target->kind == EW_EXPR_TUPLE ? "assign one name in each statement" : NULL,
                         "only a name, or a name with one index, can be assigned to");
        target->inert = target != named || statement.kind == EW_STATEMENT_ASSIGN;
    }
    statement.exprs = parser->exprs;
    parser->exprs = (ew_exprs){0};
    EW_PUSH(parser->unit, parser->routine->statements, statement);
}

void ew_begin_routine(ew_parser *parser, ew_name name) {
    parser->routine = EW_NEW(parser->unit, ew_routine, 1);
    parser->routine->name = name;
}

void ew_add_parameter(ew_parser *parser, ew_name name, const ew_type *type) {
    if (parser->routine->parameters.count == EW_MAX_INPUTS)
        ew_fail_inputs(parser->unit, name.span);
    EW_EACH (other, parser->routine->parameters)
        if (!strcmp(other->name.name, name.name))
            ew_fail(parser->unit, EW_ERROR_NAME, name.span, "there are two parameters called '%s'",
                    name.name);
    EW_PUSH(parser->unit, parser->routine->parameters, {name, type});
}

void ew_end_routine(ew_parser *parser, bool is_kernel, ew_span span) {
    parser->routine->span = span;
    if (is_kernel)
        EW_PUSH(parser->unit, parser->syntax->kernels, parser->routine);
    else
        EW_PUSH(parser->unit, parser->syntax->helpers, parser->routine);
    parser->routine = &parser->syntax->main;
}

void ew_begin_type(ew_parser *parser, ew_name name) {
    ew_type *type = parser->type = EW_NEW(parser->unit, ew_type, 1);
    type->is_size = !strcmp(name.name, "size");
    type->dtype = EW_I64;
    if (!type->is_size && !ew_find_dtype(name.name, &type->dtype))
        ew_fail_hint(parser->unit, EW_ERROR_NAME, name.span,
                     "the dtypes are bool, i8 to i64, u8 to u64, f16, bf16, f32, f64, c64 and c128",
                     "unknown dtype '%s'", name.name);
}

void ew_add_dimension(ew_parser *parser, const char *name, const ew_number *number, ew_span span) {
    if (number && (number->kind != EW_WEAK_INT || number->integer > INT64_MAX))
        ew_fail(parser->unit, EW_ERROR_SYNTAX, span,
                "a dimension is a name, or an integer below 2**63");
    if (parser->type->dimensions.count == EW_MAX_RANK)
        ew_fail_rank(parser->unit, span);
    EW_PUSH(parser->unit, parser->type->dimensions,
            {name, number ? (int64_t)number->integer : 0, span});
}

void ew_end_array_type(ew_parser *parser, ew_name layout, ew_span span) {
    if (parser->type->is_size)
        ew_fail(parser->unit, EW_ERROR_SYNTAX, span, "a size has no dimensions");
    if (layout.name && strcmp(layout.name, "pitched") != 0)
        ew_fail(parser->unit, EW_ERROR_SYNTAX, layout.span,
                "only 'pitched' can follow the dimensions");
    parser->type->is_array = true;
    parser->type->pitched = layout.name != NULL;
}
