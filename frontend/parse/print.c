/* Prints the syntax tree, one node a line. */
#include "frontend/parse/syntax.h"

/* Deeper lines stay in this column, or a long sum would print as a triangle of spaces. */
enum { DEEPEST = 40 };

typedef struct {
    const ew_expr *expr;
    int depth;
} pending_expr;

static const char *label(ew_unit *unit, const ew_expr *expr) {
    if (!expr)
        return "default";
    switch (expr->kind) {
    case EW_EXPR_NUMBER:
        return ew_format(unit, "number %s", ew_number_text(unit, *expr->number));
    case EW_EXPR_NAME:
        return ew_format(unit, "name %s", ew_span_text(unit, expr->span));
    case EW_EXPR_DTYPE:
        return ew_format(unit, "dtype %s", expr->name);
    case EW_EXPR_NONE:
        return "None";
    case EW_EXPR_ELLIPSIS:
        return "...";
    case EW_EXPR_OPERATOR:
        return ew_op_name(expr->op);
    case EW_EXPR_CHAIN:
        return ew_format(unit, "chained %s", ew_op_name(expr->op));
    case EW_EXPR_CONDITIONAL:
        return "if-else";
    case EW_EXPR_ATTRIBUTE:
        return ew_format(unit, "attribute %s", expr->name);
    case EW_EXPR_CALL:
        return ew_format(unit, "call %s", expr->name);
    case EW_EXPR_METHOD:
        return ew_format(unit, "method %s", expr->name);
    case EW_EXPR_KEYWORD:
        return ew_format(unit, "argument %s", expr->name);
    case EW_EXPR_INDEX:
        return "index";
    case EW_EXPR_SLICE:
        return "slice";
    case EW_EXPR_TUPLE:
        return "tuple";
    case EW_EXPR_LIST:
        break;
    }
    return "list";
}

static void print_expr(ew_writer *writer, const ew_expr *root, int depth) {
    EW_LIST(pending_expr) pending = {0};
    EW_PUSH(writer->unit, pending, {root, depth});
    while (pending.count) {
        pending_expr next = pending.items[--pending.count];
        ew_line(writer, "%*s%s", 2 * next.depth, "", label(writer->unit, next.expr));
        for (int i = next.expr ? next.expr->operands.count : 0; i--;)
            EW_PUSH(writer->unit, pending,
                    {next.expr->operands.items[i], next.depth + (next.depth < DEEPEST)});
    }
}

static void print_statements(ew_writer *writer, const ew_routine *routine, int depth) {
    EW_EACH (statement, routine->statements) {
        ew_print(writer, "%*s", 2 * depth, "");
        if (statement->kind == EW_STATEMENT_AUGMENT)
            ew_line(writer, "update with %s", ew_op_name(statement->op));
        else
            ew_line(writer, "%s", statement->target ? "assign" : "return");
        if (statement->target)
            print_expr(writer, statement->target, depth + 1);
        print_expr(writer, statement->value, depth + 1);
    }
}

static void print_routine(ew_writer *writer, const char *keyword, const ew_routine *routine) {
    ew_line(writer, "%s %s", keyword, routine->name.name);
    EW_EACH (parameter, routine->parameters)
        ew_line(writer, "  parameter %s%s%s", parameter->name.name, parameter->type ? ": " : "",
                parameter->type ? ew_type_text(writer->unit, parameter->type) : "");
    print_statements(writer, routine, 1);
}

const char *ew_type_text(ew_unit *unit, const ew_type *type) {
    const char *dtype = type->is_size ? "size" : ew_dtype_name(type->dtype);
    if (!type->is_array)
        return dtype;
    ew_strings axes = {0};
    EW_EACH (axis, type->dimensions)
        EW_PUSH(unit, axes,
                axis->name ? axis->name : ew_format(unit, "%lld", (long long)axis->extent));
    return ew_format(unit, "%s[%s]%s", dtype, ew_join(unit, axes, ", "),
                     type->pitched ? " pitched" : "");
}

void ew_print_syntax(ew_writer *writer, const ew_module *module) {
    EW_EACH (helper, module->syntax->helpers)
        print_routine(writer, "fn", *helper);
    EW_EACH (kernel, module->syntax->kernels)
        print_routine(writer, "kernel", *kernel);
    print_statements(writer, &module->syntax->main, 0);
}
