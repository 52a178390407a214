/* The names that the language provides, and how a call's arguments meet its parameters. */
#include "frontend/check/step.h"

#include <math.h>
#include <string.h>

/* The functions beyond the elementwise operations of ops.def and the casts. */
static const ew_builtin functions[] = {
    {"sum", ew_check_reduction, EW_OP_ADD, 1, 2, {"a", "axis", "keepdims", "dtype"}},
    {"prod", ew_check_reduction, EW_OP_MULTIPLY, 1, 2, {"a", "axis", "keepdims", "dtype"}},
    {"mean", ew_check_mean, EW_OP_ADD, 1, 2, {"a", "axis", "keepdims", "dtype"}},
    {"min", ew_check_reduction, EW_OP_MINIMUM, 1, 2, {"a", "axis", "keepdims"}},
    {"max", ew_check_reduction, EW_OP_MAXIMUM, 1, 2, {"a", "axis", "keepdims"}},
    {"any", ew_check_reduction, EW_OP_LOGICAL_OR, 1, 2, {"a", "axis", "keepdims"}},
    {"all", ew_check_reduction, EW_OP_LOGICAL_AND, 1, 2, {"a", "axis", "keepdims"}},
    {"argmin", ew_check_position, EW_OP_MINIMUM, 1, 2, {"a", "axis", "keepdims"}},
    {"argmax", ew_check_position, EW_OP_MAXIMUM, 1, 2, {"a", "axis", "keepdims"}},
    {"clip", ew_check_clip, EW_OP_CLIP, 1, 3, {"a", "min", "max"}},
    {"astype", ew_check_astype, EW_OP_CAST, 2, 2, {"x", "dtype"}},
    {"transpose", ew_check_transpose, EW_OP_COPY, 1, 2, {"a", "axes"}},
    {"stack", ew_check_stack, EW_OP_COPY, 1, 2, {"arrays", "axis"}},
    {"arange", ew_check_arange, EW_OP_COPY, 1, 4, {"start", "stop", "step", "dtype"}},
    {"linspace",
     ew_check_linspace,
     EW_OP_COPY,
     2,
     4,
     {"start", "stop", "num", "endpoint", "dtype"}},
};

static const ew_builtin attributes[] = {
    {.name = "T", ew_check_transpose},
    {.name = "shape", ew_check_shape},
    {.name = "size", ew_check_size},
    {.name = "ndim", ew_check_ndim},
    {.name = "dtype", ew_check_dtype_of},
    {.name = "real", ew_check_operation, EW_OP_REAL},
    {.name = "imag", ew_check_operation, EW_OP_IMAG},
};

const ew_number *ew_find_constant(const ew_expr *name) {
    static const struct {
        const char *name;
        bool needs_prefix;
        ew_number number;
    } constants[] = {
        {"pi", false, {EW_WEAK_FLOAT, .real = M_PI}},
        {"inf", false, {EW_WEAK_FLOAT, .real = INFINITY}},
        {"nan", false, {EW_WEAK_FLOAT, .real = NAN}},
        {"e", true, {EW_WEAK_FLOAT, .real = M_E}},
    };
    for (int i = 0; i < EW_COUNT(constants); i++)
        if (!strcmp(constants[i].name, name->name) && name->prefixed >= constants[i].needs_prefix)
            return &constants[i].number;
    return NULL;
}

static const ew_builtin *find(const ew_builtin *table, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (!strcmp(table[i].name, name))
            return &table[i];
    return NULL;
}

static _Noreturn void fail_function(ew_unit *unit, const ew_syntax *syntax, const ew_expr *call) {
    static const char *const habits[][2] = {
        {"array asarray", "a list is an array already, and a cast gives it a dtype: f32([1, 2])"},
        {"int float", "a cast names its width, as in i32(x) or f64(x)"},
        {"ln", "the natural logarithm is log"},
        {"len", "write x.shape[0]"},
        {"amin amax", "the reductions are min and max"},
        {"angle", "write atan2(z.imag, z.real)"},
    };
    ew_guess guess = {.word = call->name};
    EW_EACH (helper, syntax->helpers)
        ew_consider(&guess, (*helper)->name.name);
    for (int i = 0; ew_function_name(i); i++)
        ew_consider(&guess, ew_function_name(i));
    for (int i = 0; i < EW_COUNT(functions); i++)
        ew_consider(&guess, functions[i].name);
    for (ew_dtype dtype = EW_BOOL; dtype <= EW_C128; dtype++)
        ew_consider(&guess, ew_dtype_name(dtype));
    const char *hint = ew_guess_hint(&guess);
    for (int i = 0; i < EW_COUNT(habits); i++)
        if (ew_has_word(habits[i][0], call->name))
            hint = habits[i][1];
    ew_fail_hint(unit, EW_ERROR_NAME, call->mark, hint, "unknown function '%s'", call->name);
}

/* NumPy reads max(x, 0) as a reduction and Python as a choice; either reading misleads someone. */
static void refuse_two_extremes(ew_unit *unit, const ew_expr *call, const ew_builtin *function) {
    if (function->rule != ew_check_reduction || call->kind != EW_EXPR_CALL ||
        (function->op != EW_OP_MINIMUM && function->op != EW_OP_MAXIMUM) ||
        call->operands.count < 2 || call->operands.items[1]->kind == EW_EXPR_KEYWORD)
        return;
    const char *first = ew_span_text(unit, call->operands.items[0]->span);
    const char *second = ew_span_text(unit, call->operands.items[1]->span);
    const char *hint =
        ew_format(unit, "write %s(%s, %s) to compare, or %s(%s, axis=%s) to reduce",
                  ew_op_name(function->op), first, second, call->name, first, second);
    ew_fail_hint(unit, EW_ERROR_TYPE, call->span, hint,
                 "the second argument of %s would be an axis", call->name);
}

ew_builtin ew_find_builtin(ew_unit *unit, const ew_syntax *syntax, const ew_expr *call,
                           ew_step *step) {
    const ew_builtin *listed = find(functions, EW_COUNT(functions), call->name);
    ew_builtin function = {.name = call->name, ew_check_cast, EW_OP_CAST, 1, 1};
    if (listed) {
        function = *listed;
        refuse_two_extremes(unit, call, listed);
    } else if (ew_find_op(call->name, &function.op)) {
        function.rule = ew_check_operation;
        function.required = function.positional = ew_op_arity(function.op);
    } else if (!ew_find_dtype(call->name, &step->dtype)) {
        fail_function(unit, syntax, call);
    }
    step->rule = function.rule;
    step->op = function.op;
    return function;
}

void ew_find_attribute(ew_unit *unit, const ew_expr *attribute, ew_step *step) {
    const ew_builtin *found = find(attributes, EW_COUNT(attributes), attribute->name);
    if (!found) {
        ew_guess guess = {.word = attribute->name};
        for (int i = 0; i < EW_COUNT(attributes); i++)
            ew_consider(&guess, attributes[i].name);
        bool callable = find(functions, EW_COUNT(functions), attribute->name);
        ew_fail_hint(unit, EW_ERROR_NAME, attribute->mark,
                     callable ? "a method is called with parentheses" : ew_guess_hint(&guess),
                     "unknown attribute '%s'", attribute->name);
    }
    step->rule = found->rule;
    step->op = found->op;
}

static int named_slot(ew_unit *unit, const ew_builtin *function, const ew_expr *keyword) {
    ew_guess guess = {.word = keyword->name};
    for (int i = 0; i < EW_COUNT(function->parameters) && function->parameters[i]; i++) {
        if (!strcmp(function->parameters[i], keyword->name))
            return i;
        ew_consider(&guess, function->parameters[i]);
    }
    ew_fail_hint(unit, EW_ERROR_TYPE, keyword->mark, ew_guess_hint(&guess),
                 "%s takes no argument by the name '%s'", function->name, keyword->name);
}

static _Noreturn void fail_count(ew_unit *unit, const ew_expr *call, const ew_builtin *function,
                                 int given) {
    bool few = given < function->required;
    int wanted = few ? function->required : function->positional;
    const char *bound = few ? "at least " : "at most ";
    ew_fail(unit, EW_ERROR_TYPE, call->span, "%s takes %s%d argument%s, but got %d", function->name,
            function->required == function->positional ? "" : bound, wanted, wanted == 1 ? "" : "s",
            given);
}

void ew_bind_arguments(ew_unit *unit, const ew_expr *call, const ew_builtin *function,
                       ew_step *step) {
    for (int i = 0; i < function->positional ||
                    (i < EW_COUNT(function->parameters) && function->parameters[i]);
         i++)
        EW_PUSH(unit, step->operands, {NULL, call->span});
    int unnamed = 0;
    while (unnamed < call->operands.count && call->operands.items[unnamed]->kind != EW_EXPR_KEYWORD)
        unnamed++;
    if (unnamed > function->positional)
        fail_count(unit, call, function, unnamed);
    for (int i = 0; i < call->operands.count; i++) {
        const ew_expr *argument = call->operands.items[i];
        int slot = i;
        if (i >= unnamed) {
            if (argument->kind != EW_EXPR_KEYWORD)
                ew_fail(unit, EW_ERROR_SYNTAX, argument->span,
                        "an unnamed argument cannot follow a named one");
            slot = named_slot(unit, function, argument);
            if (step->operands.items[slot].step)
                ew_fail(unit, EW_ERROR_TYPE, argument->mark, "'%s' is given twice", argument->name);
            argument = argument->operands.items[0];
        }
        step->operands.items[slot] = (ew_use){argument->step, argument->span};
    }
    for (int i = 0; i < function->required; i++)
        if (!step->operands.items[i].step)
            fail_count(unit, call, function, i);
}
