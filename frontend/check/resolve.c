/* Name resolution: finds each entry's inputs and results, and inlines its helpers into steps. */
#include "frontend/check/step.h"

#include <string.h>

/* Names and numbers are not operations, but inlining them takes time too. */
enum { MOST_INLINED = 10 * EW_MAX_OPERATIONS };

typedef struct {
    ew_step *step;
    int input; /* while the name still means that input itself, else -1 */
    bool assigned, updated;
} variable;

typedef struct {
    ew_unit *unit;
    const ew_syntax *syntax;
    ew_map helpers;
    int operations, inlined, depth;

    ew_entry *entry;
    ew_definition *definition;
    ew_map variables;
    ew_map arguments; /* of the helper being inlined */
    EW_LIST(int) updated;
} resolver;

static void **slot_of(resolver *self, ew_map *map, const char *name) {
    return ew_map_slot(self->unit, map, name, strlen(name));
}

static void *lookup(const ew_map *map, const char *name) {
    return ew_map_get(map, name, strlen(name));
}

static void count_operation(resolver *self, ew_span span) {
    if (++self->operations > EW_MAX_OPERATIONS)
        ew_fail_too_long(self->unit, span);
}

static ew_step *add_step(resolver *self, ew_step step) {
    step.id = self->definition->steps.count;
    ew_step *added = ew_duplicate(self->unit, &step, sizeof step);
    EW_PUSH(self->unit, self->definition->steps, added);
    return added;
}

static ew_use use_of(const ew_expr *expr) {
    return expr ? (ew_use){expr->step, expr->span} : (ew_use){0};
}

static variable *define(resolver *self, const char *name, variable meaning) {
    void **slot = slot_of(self, &self->variables, name);
    return *slot = ew_duplicate(self->unit, &meaning, sizeof meaning);
}

static ew_step *add_named(resolver *self, ew_rule *rule, ew_name name, int input) {
    return add_step(self, (ew_step){rule, .span = name.span, .mark = name.span, .name = name.name,
                                    .input = input});
}

static variable *add_input(resolver *self, ew_name name) {
    int input = self->entry->inputs.count;
    if (input == EW_MAX_INPUTS)
        ew_fail_inputs(self->unit, name.span);
    EW_PUSH(self->unit, self->entry->inputs, name);
    return define(self, name.name,
                  (variable){add_named(self, ew_check_input, name, input), .input = input});
}

static void declare(resolver *self, const ew_routine *kernel) {
    EW_EACH (parameter, kernel->parameters) {
        variable *declared = add_input(self, parameter->name);
        EW_PUSH(self->unit, self->entry->types, ew_type_text(self->unit, parameter->type));
        if (!parameter->type->is_array)
            declared->input = -1; /* passed by value, so += only rebinds it */
    }
    EW_EACH (parameter, kernel->parameters)
        EW_EACH (dimension, parameter->type->dimensions) {
            if (!dimension->name)
                continue;
            ew_name name = {dimension->name, dimension->span};
            const variable *other = lookup(&self->variables, name.name);
            if (!other)
                define(self, name.name,
                       (variable){add_named(self, ew_check_dimension, name, -1), .input = -1});
            else if (other->step->input >= 0 &&
                     !kernel->parameters.items[other->step->input].type->is_size)
                ew_fail_hint(self->unit, EW_ERROR_NAME, name.span,
                             "a dimension needs no declaration, and can be used as a number",
                             "'%s' is both a parameter and a dimension", name.name);
        }
}

static _Noreturn void fail_undeclared(resolver *self, const ew_expr *name) {
    ew_guess guess = {.word = name->name};
    EW_EACH (step, self->definition->steps)
        if ((*step)->name)
            ew_consider(&guess, (*step)->name);
    ew_fail_hint(self->unit, EW_ERROR_NAME, name->span, ew_guess_hint(&guess),
                 "'%s' is not declared in kernel %s", name->name, self->entry->name.name);
}

static ew_step *resolve_name(resolver *self, const ew_expr *name, ew_step step) {
    if (!name->prefixed) {
        ew_step *argument = lookup(&self->arguments, name->name);
        const variable *known = lookup(&self->variables, name->name);
        if (argument || known)
            return argument ? argument : known->step;
    }
    if ((step.number = ew_find_constant(name))) {
        step.rule = ew_check_number;
        if (!name->prefixed)
            EW_PUSH(self->unit, self->entry->constants, {name->name, name->span});
    } else if (!name->prefixed) {
        if (self->entry->name.name)
            fail_undeclared(self, name);
        return add_input(self, (ew_name){name->name, name->span})->step;
    } else if (ew_find_dtype(name->name, &step.dtype)) {
        step.rule = ew_check_dtype;
    } else if (!strcmp(name->name, "newaxis")) {
        step.rule = ew_check_none;
    } else {
        ew_fail(self->unit, EW_ERROR_NAME, name->span, "unknown constant '%s'", name->name);
    }
    return add_step(self, step);
}

static void resolve_exprs(resolver *self, const ew_statement *statement);

static ew_step *inline_helper(resolver *self, ew_routine *helper, const ew_expr *call) {
    ew_unit *unit = self->unit;
    if (helper->inlining)
        ew_fail(unit, EW_ERROR_SYNTAX, call->mark, "'%s' calls itself, and there is no recursion",
                call->name);
    if (self->depth == EW_MAX_NESTING)
        ew_fail(unit, EW_ERROR_SYNTAX, call->mark, "helpers nest deeper than the limit of %d",
                EW_MAX_NESTING);
    int count = helper->parameters.count;
    ew_step bound = {0};
    ew_bind_arguments(unit, call, &(ew_builtin){call->name, .required = count, .positional = count},
                      &bound);
    ew_map outer = self->arguments;
    self->arguments = (ew_map){0};
    for (int i = 0; i < count; i++)
        *slot_of(self, &self->arguments, helper->parameters.items[i].name.name) =
            bound.operands.items[i].step;

    helper->inlining = true;
    self->depth++;
    resolve_exprs(self, helper->statements.items);
    self->depth--;
    helper->inlining = false;
    self->arguments = outer;
    return helper->statements.items->value->step;
}

static ew_step *resolve_call(resolver *self, const ew_expr *call, ew_step step) {
    ew_routine *helper = lookup(&self->helpers, call->name);
    if (helper && call->kind == EW_EXPR_CALL && !call->prefixed)
        return inline_helper(self, helper, call);
    count_operation(self, call->mark);
    ew_builtin function = ew_find_builtin(self->unit, self->syntax, call, &step);
    ew_bind_arguments(self->unit, call, &function, &step);
    return add_step(self, step);
}

static ew_step *add_operation(resolver *self, ew_step step, ew_op op, const ew_use *operands) {
    count_operation(self, step.mark);
    step.rule = ew_check_operation;
    step.op = op;
    for (int i = 0; i < ew_op_arity(op); i++)
        EW_PUSH(self->unit, step.operands, operands[i]);
    return add_step(self, step);
}

static ew_step *resolve_operator(resolver *self, const ew_expr *expr, ew_step step) {
    ew_use uses[EW_MAX_ARITY] = {0};
    for (int i = 0; i < expr->operands.count; i++)
        uses[i] = use_of(expr->operands.items[i]);
    if (expr->kind == EW_EXPR_OPERATOR)
        return add_operation(self, step, expr->op, uses);
    if (expr->kind == EW_EXPR_CONDITIONAL)
        return add_operation(self, step, EW_OP_WHERE, (ew_use[]){uses[1], uses[0], uses[2]});
    ew_use middle = use_of(expr->operands.items[0]->operands.items[1]);
    uses[1].step = add_operation(self, step, expr->op, (ew_use[]){middle, uses[1], {0}});
    return add_operation(self, step, EW_OP_LOGICAL_AND, uses);
}

static ew_step *resolve_expr(resolver *self, const ew_expr *expr) {
    ew_step step = {.expr = expr, .span = expr->span, .mark = expr->mark, .number = expr->number};
    switch (expr->kind) {
    case EW_EXPR_NAME:
        return resolve_name(self, expr, step);
    case EW_EXPR_CALL:
    case EW_EXPR_METHOD:
        return resolve_call(self, expr, step);
    case EW_EXPR_OPERATOR:
    case EW_EXPR_CHAIN:
    case EW_EXPR_CONDITIONAL:
        return resolve_operator(self, expr, step);
    case EW_EXPR_KEYWORD:
        return NULL;
    case EW_EXPR_NUMBER:
        step.rule = ew_check_number;
        break;
    case EW_EXPR_DTYPE:
        step.rule = ew_check_dtype;
        ew_find_dtype(expr->name, &step.dtype);
        break;
    case EW_EXPR_NONE:
        step.rule = ew_check_none;
        break;
    case EW_EXPR_ELLIPSIS:
        step.rule = ew_check_ellipsis;
        break;
    case EW_EXPR_SLICE:
        step.rule = ew_check_slice;
        break;
    case EW_EXPR_TUPLE:
    case EW_EXPR_LIST:
        step.rule = ew_check_sequence;
        break;
    case EW_EXPR_ATTRIBUTE:
        count_operation(self, expr->mark);
        ew_find_attribute(self->unit, expr, &step);
        break;
    case EW_EXPR_INDEX:
        count_operation(self, expr->mark);
        step.rule = ew_check_index;
        break;
    }
    EW_EACH (operand, expr->operands)
        EW_PUSH(self->unit, step.operands, use_of(*operand));
    return add_step(self, step);
}

static void resolve_exprs(resolver *self, const ew_statement *statement) {
    if (self->depth && (self->inlined += statement->exprs.count) > MOST_INLINED)
        ew_fail_too_long(self->unit, statement->span);
    EW_EACH (expr, statement->exprs)
        if (!(*expr)->inert)
            (*expr)->step = resolve_expr(self, *expr);
}

static void assign(resolver *self, const ew_expr *target, ew_step *value) {
    if (!value->name)
        value->name = target->name;
    define(self, target->name, (variable){value, -1, .assigned = true});
}

/* Returns the name that the statement gives a new value. */
static const ew_expr *resolve_assignment(resolver *self, const ew_statement *statement) {
    const ew_expr *name = statement->target, *index = NULL;
    if (name->kind == EW_EXPR_INDEX) {
        index = name->operands.items[1];
        name = name->operands.items[0];
    } else if (statement->kind == EW_STATEMENT_ASSIGN) {
        assign(self, name, statement->value->step);
        return name;
    }
    count_operation(self, statement->mark);
    variable *target = lookup(&self->variables, name->name);
    ew_step step = {statement->kind == EW_STATEMENT_ASSIGN ? ew_check_store : ew_check_augment,
                    .span = statement->span,
                    .mark = statement->mark,
                    .name = name->name,
                    .op = statement->op,
                    .input = target ? target->input : -1};
    EW_PUSH(self->unit, step.operands, use_of(name));
    EW_PUSH(self->unit, step.operands, use_of(index));
    EW_PUSH(self->unit, step.operands, use_of(statement->value));
    if (!target || target->input < 0) {
        assign(self, name, add_step(self, step));
        return name;
    }
    if (!target->updated)
        EW_PUSH(self->unit, self->updated, target->input);
    target->updated = true;
    target->step = add_step(self, step);
    return name;
}

static void add_result(resolver *self, const char *name, int input, ew_use value) {
    if (self->entry->results.count == EW_MAX_INPUTS)
        ew_fail(self->unit, EW_ERROR_SYNTAX, value.span,
                "there are more than the limit of 1,024 results");
    EW_PUSH(self->unit, self->entry->results, {name, input});
    EW_PUSH(self->unit, self->definition->results, value);
}

static bool is_result(const resolver *self, const char *name) {
    EW_EACH (result, self->entry->results)
        if (result->name && !strcmp(result->name, name))
            return true;
    return false;
}

static bool is_updated(const resolver *self, const char *name) {
    EW_EACH (input, self->updated)
        if (!strcmp(self->entry->inputs.items[*input].name, name))
            return true;
    return false;
}

static const variable *variable_of(const resolver *self, const ew_expr *expr) {
    bool plain = expr->kind == EW_EXPR_NAME && !expr->prefixed;
    return plain ? lookup(&self->variables, expr->name) : NULL;
}

static void give_back(resolver *self, const ew_expr *value) {
    const variable *named = variable_of(self, value);
    ew_use use = {named ? named->step : value->step, value->span};
    if (!named || is_result(self, value->name))
        add_result(self, NULL, -1, use);
    else if (named->updated)
        add_result(self, value->name, named->input, (ew_use){NULL, value->span});
    else
        add_result(self, named->assigned && !is_updated(self, value->name) ? value->name : NULL, -1,
                   use);
}

/* `value` is what the last statement gives, or NULL. */
static void collect_results(resolver *self, const ew_expr *value) {
    if (value && value->kind == EW_EXPR_TUPLE) {
        EW_EACH (item, value->operands)
            give_back(self, *item);
    } else if (value) {
        give_back(self, value);
    }
    int returned = self->entry->results.count;
    EW_EACH (input, self->updated) {
        ew_name name = self->entry->inputs.items[*input];
        if (!is_result(self, name.name))
            add_result(self, name.name, *input, (ew_use){NULL, name.span});
    }
    for (int i = 0; i < returned; i++) {
        if (self->entry->results.items[i].name)
            continue;
        const char *name = returned > 1 ? ew_format(self->unit, "out%d", i) : "out";
        while (is_result(self, name))
            name = ew_format(self->unit, "%s_", name);
        self->entry->results.items[i].name = name;
    }
}

static void resolve_body(resolver *self, const ew_routine *routine) {
    const ew_expr *result = NULL;
    EW_EACH (statement, routine->statements) {
        bool last = statement == routine->statements.items + routine->statements.count - 1;
        if (statement->kind == EW_STATEMENT_RETURN && !last)
            ew_fail(self->unit, EW_ERROR_SYNTAX, statement[1].span, "nothing can follow 'return'");
        if (statement->kind == EW_STATEMENT_BARE && !last)
            ew_fail_hint(self->unit, EW_ERROR_SYNTAX, statement->span,
                         "assign it to a name, or put brackets around an expression that "
                         "continues on the next line",
                         "the value of this expression is not used");
        resolve_exprs(self, statement);
        result = statement->target ? resolve_assignment(self, statement) : statement->value;
        if (statement->target && variable_of(self, result)->updated)
            result = NULL;
    }
    collect_results(self, result);
    if (!self->entry->results.count)
        ew_fail(self->unit, EW_ERROR_SYNTAX, routine->name.span, "the %s computes nothing",
                routine->name.name ? "kernel" : "program");
}

static void add_entry(resolver *self, ew_module *module, const ew_routine *routine) {
    self->definition = EW_NEW(self->unit, ew_definition, 1);
    self->definition->routine = routine;
    EW_PUSH(self->unit, module->entries, {.name = routine->name, .definition = self->definition});
    self->entry = &module->entries.items[module->entries.count - 1];
    self->variables = (ew_map){0};
    self->updated.count = 0;
    declare(self, routine);
    resolve_body(self, routine);
}

static void register_once(resolver *self, ew_map *map, ew_routine *routine) {
    void **slot = slot_of(self, map, routine->name.name);
    if (*slot)
        ew_fail(self->unit, EW_ERROR_NAME, routine->name.span, "'%s' is defined twice",
                routine->name.name);
    *slot = routine;
}

const ew_module *ew_parse(ew_unit *unit) {
    ew_syntax *syntax = ew_parse_syntax(unit);
    syntax->main.span.end = (uint32_t)strlen(unit->source.text);
    ew_module *module = EW_NEW(unit, ew_module, 1);
    module->syntax = syntax;
    resolver self = {.unit = unit, .syntax = syntax};
    EW_EACH (helper, syntax->helpers)
        register_once(&self, &self.helpers, *helper);
    if (!syntax->kernels.count)
        add_entry(&self, module, &syntax->main);
    else if (syntax->main.statements.count)
        ew_fail_hint(unit, EW_ERROR_SYNTAX, syntax->main.statements.items->span,
                     "move it into a kernel, or make it a helper: fn name() = expression",
                     "a program that declares kernels has no statements outside them");
    ew_map kernels = {0};
    EW_EACH (kernel, syntax->kernels) {
        register_once(&self, &kernels, *kernel);
        add_entry(&self, module, *kernel);
    }
    return module;
}

ew_status ew_entry_find_input(const ew_source *source, const ew_entry *entry, const char *name,
                              int *input) {
    for (int i = 0; i < entry->inputs.count; i++)
        if (!strcmp(entry->inputs.items[i].name, name)) {
            *input = i;
            return EW_OK;
        }
    EW_EACH (constant, entry->constants)
        if (!strcmp(constant->name, name)) {
            ew_set_error(EW_ERROR_VALUE, "'%s' is a constant, so it cannot be an input", name);
            return ew_report(source, EW_ERROR_VALUE, constant->span, ew_error(),
                             "give the input another name");
        }
    ew_guess guess = {.word = name};
    EW_EACH (candidate, entry->inputs)
        ew_consider(&guess, candidate->name);
    ew_set_error(EW_ERROR_NAME, "the program has no input called '%s'", name);
    return ew_report(source, EW_ERROR_NAME, (ew_span){0}, ew_error(), ew_guess_hint(&guess));
}
