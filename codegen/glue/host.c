/* Prints host expressions as C. Sizes keep C's own operators; all other arithmetic comes from the
 * speller, as the kernels' does. */
#include "codegen/glue/forms.h"
#include "frontend/diagnostic.h"

#include <assert.h>
#include <string.h>

typedef enum { PRIMARY, UNARY, PRODUCT, SUM, ORDER, EQUALITY, BOTH, EITHER, CHOICE } looseness;

/* The C type of a whole number. A size_t that is not natural holds it modulo 2^64. */
typedef enum { LITERAL, SIZE, SIGNED, NARROW } storage;

typedef struct {
    const char *text;
    looseness looseness;
    storage storage;
    bool natural; /* never negative */
} term;

typedef struct {
    term term;
    const ew_argument *argument;
} entry;

/* A longer expression gets a local even if it is used once. */
enum { LONGEST_TEXT = 60 };

static term print(ew_body *body, const ew_sym *sym);
static term keep(ew_body *body, const ew_sym *sym, const char *wish, term value);

static entry *entry_of(ew_body *body, const ew_sym *sym) {
    void **slot = ew_map_slot(body->unit, &body->terms, &sym->id, sizeof sym->id);
    if (!*slot)
        *slot = EW_NEW(body->unit, entry, 1);
    return *slot;
}

void ew_move_array(ew_body *body, const ew_buffer *array, const char *pointer) {
    if (!array->address->known)
        entry_of(body, array->address)->term =
            (term){ew_format(body->unit, "(uintptr_t)%s", pointer), UNARY, SIZE, true};
}

ew_body *ew_body_create(const ew_routine *routine) {
    ew_unit *unit = routine->glue->unit;
    ew_body *body = EW_NEW(unit, ew_body, 1);
    *body = (ew_body){routine, unit, .text = {.unit = unit, .depth = 1}};
    EW_EACH (argument, routine->arguments)
        if (argument->kind == EW_ARGUMENT_ARRAY)
            ew_move_array(body, argument->buffer, argument->name);
        else
            entry_of(body, argument->sym)->argument = argument;
    return body;
}

static const char *within(ew_body *body, term value, looseness loosest) {
    return value.looseness <= loosest ? value.text : ew_format(body->unit, "(%s)", value.text);
}

static term converted(ew_body *body, const char *type, term value) {
    return (term){ew_format(body->unit, "(%s)%s", type, within(body, value, UNARY)), UNARY, SIGNED,
                  value.natural};
}

static term as_signed(ew_body *body, term value) {
    return value.storage == SIZE || value.storage == NARROW ? converted(body, "long long", value)
                                                            : value;
}

static term exact(ew_body *body, term value) {
    return value.storage == SIZE && !value.natural ? as_signed(body, value) : value;
}

const char *ew_rename_for_host(const ew_glue *glue, const char *text) {
    if (glue->mode != EW_MODE_NVCC)
        return text;
    ew_writer writer = {.unit = glue->unit};
    size_t length = 0;
    for (const char *word; (word = ew_next_word(text, &length)); text = word + length) {
        ew_put_bytes(&writer, text, (size_t)(word - text));
        bool ours = !strncmp(word, "ew_", 3);
        ew_print(&writer, "%s%.*s", ours ? "ew_host" : "", (int)length - 2 * ours, word + 2 * ours);
    }
    ew_put(&writer, text);
    return ew_text(&writer);
}

static term from_speller(ew_body *body, ew_expression spelled) {
    body->routine->glue->has_host_arithmetic = true;
    return (term){ew_rename_for_host(body->routine->glue, spelled.text),
                  spelled.looseness ? CHOICE : PRIMARY, SIGNED, false};
}

/* The speller sees `@0`, `@1`, ... for the operands, so that only its own names are changed. */
static term spell(ew_body *body, ew_op op, const ew_op_types *types, const term *operands) {
    const ew_expression holes[EW_MAX_ARITY] = {{"@0", 0}, {"@1", 0}, {"@2", 0}};
    term value =
        from_speller(body, ew_spell_op(body->routine->glue->host_prelude, op, types, holes));
    ew_writer writer = {.unit = body->unit};
    const char *text = value.text;
    for (const char *at; (at = strchr(text, '@')); text = at + 2) {
        bool alone = at > value.text && (at[-1] == '(' || (at[-1] == ' ' && at[-2] == ',')) &&
                     (at[2] == ')' || at[2] == ',');
        term operand = operands[at[1] - '0'];
        assert(operand.text);
        bool is_cast = *operand.text == '(' && at[2] != '.';
        ew_print(&writer, "%.*s%s", (int)(at - text), text,
                 within(body, operand,
                        alone     ? CHOICE
                        : is_cast ? UNARY
                                  : PRIMARY));
    }
    ew_put(&writer, text);
    value.text = ew_text(&writer);
    return value;
}

static term cast(ew_body *body, term value, ew_dtype from, ew_dtype to) {
    if (from == to)
        return value;
    if (from == EW_I64 && (to == EW_F32 || to == EW_F64))
        return converted(body, ew_host_type(to), exact(body, value));
    value = from == EW_I64 ? as_signed(body, value) : value;
    return spell(body, EW_OP_CAST, &(ew_op_types){{from}, to}, &value);
}

static term element(ew_body *body, const ew_sym *sym, ew_dtype dtype) {
    double stored[2];
    ew_number_fault fault = ew_number_store(sym->value, dtype, stored);
    if (fault.status)
        ew_fail(body->unit, fault.status, body->routine->plan->graph->span,
                "generated code cannot hold %s as %s", ew_number_text(body->unit, sym->value),
                ew_dtype_name(dtype));
    return from_speller(body,
                        ew_spell_element(body->routine->glue->host_prelude, dtype, stored, false));
}

static term literal(ew_body *body, const ew_sym *sym) {
    if (sym->type > EW_WEAK_INT || sym->value.integer <= INT64_MIN ||
        sym->value.integer > INT64_MAX)
        return element(body, sym, ew_weak_dtype(sym->type));
    long long value = (long long)sym->value.integer;
    const char *text = value == INT64_MAX ? "INT64_MAX" : ew_format(body->unit, "%lld", value);
    return (term){text, value < 0 ? UNARY : PRIMARY, LITERAL, value >= 0};
}

/* A declared scalar in its own dtype. */
static term scalar(ew_body *body, const ew_argument *argument) {
    term value = {argument->name, PRIMARY, NARROW, false};
    if (ew_is_half(argument->dtype))
        return cast(body, value, EW_F32, argument->dtype);
    if (ew_dtype_kind(argument->dtype) != 'c')
        return value;
    const term parts[] = {{.text = ew_format(body->unit, "%s[0]", value.text)},
                          {.text = ew_format(body->unit, "%s[1]", value.text)}};
    ew_dtype part = argument->dtype == EW_C64 ? EW_F32 : EW_F64;
    return spell(body, EW_OP_COMPLEX, &(ew_op_types){{part, part}, argument->dtype}, parts);
}

static term symbol(ew_body *body, const ew_argument *argument) {
    if (argument->kind != EW_ARGUMENT_NUMBER)
        return (term){argument->name, PRIMARY, SIZE, true};
    term value = scalar(body, argument);
    ew_weak_kind type = argument->sym->type;
    return type <= EW_WEAK_INT ? value : cast(body, value, argument->dtype, ew_weak_dtype(type));
}

/* Gives two whole numbers one type that holds both. */
static storage unite(ew_body *body, term *a, term *b) {
    if (a->natural && b->natural && a->storage <= SIZE && b->storage <= SIZE)
        return a->storage > b->storage ? a->storage : b->storage;
    *a = as_signed(body, *a);
    *b = as_signed(body, *b);
    return SIGNED;
}

static term infix(ew_body *body, term a, const char *sign, term b, looseness level) {
    /* Compilers ask for parentheses around && within ||, and around a compared comparison. */
    looseness left = level == EITHER || level == EQUALITY ? level - 2 : level;
    looseness right = level == BOTH ? BOTH : left < level ? left : level - 1;
    return (term){
        ew_format(body->unit, "%s %s %s", within(body, a, left), sign, within(body, b, right)),
        level, NARROW, true};
}

static term arithmetic(ew_body *body, term a, const char *sign, term b, looseness level) {
    bool sized = a.storage == SIZE || b.storage == SIZE;
    if (!sized && a.storage != SIGNED && b.storage != SIGNED)
        a = converted(body, "long long", a);
    return (term){infix(body, a, sign, b, level).text, level, sized ? SIZE : SIGNED,
                  a.natural && b.natural && *sign != '-'};
}

static const struct comparison {
    ew_op op;
    int opposite;
    const char *sign, *mirrored;
} COMPARISONS[] = {{EW_OP_EQUAL, 1, "==", "=="},      {EW_OP_NOT_EQUAL, 0, "!=", "!="},
                   {EW_OP_LESS, 3, "<", ">"},         {EW_OP_GREATER_EQUAL, 2, ">=", "<="},
                   {EW_OP_LESS_EQUAL, 5, "<=", ">="}, {EW_OP_GREATER, 4, ">", "<"}};

static bool is_whole_operation(const ew_sym *sym) {
    bool whole = sym->kind == EW_SYM_OP && sym->type <= EW_WEAK_INT;
    for (int i = 0; whole && i < ew_op_arity(sym->op); i++)
        whole = sym->operands[i]->type <= EW_WEAK_INT;
    return whole;
}

static const struct comparison *comparison_of(const ew_sym *sym) {
    for (int i = 0; i < EW_COUNT(COMPARISONS) && is_whole_operation(sym); i++)
        if (COMPARISONS[i].op == sym->op)
            return &COMPARISONS[i];
    return NULL;
}

/* A limit beyond 64 bits is as good as the nearest one within. */
static term compared(ew_body *body, const ew_sym *sym) {
    int64_t limit = 0;
    if (ew_is_literal(sym) && ew_known(body->unit, sym, &limit))
        sym = ew_sym_int(body->unit, limit);
    return print(body, sym);
}

static term compare(ew_body *body, const ew_sym *sym, const struct comparison *how) {
    term a = compared(body, sym->operands[0]), b = compared(body, sym->operands[1]);
    unite(body, &a, &b);
    looseness level = how < COMPARISONS + 2 ? EQUALITY : ORDER;
    return a.storage == LITERAL ? infix(body, b, how->mirrored, a, level)
                                : infix(body, a, how->sign, b, level);
}

static term negate(ew_body *body, const ew_sym *sym) {
    const struct comparison *how = comparison_of(sym);
    if (how && ew_form_of(body, sym)->uses < 2)
        return compare(body, sym, &COMPARISONS[how->opposite]);
    if (sym->kind == EW_SYM_OP && sym->op == EW_OP_LOGICAL_NOT &&
        sym->operands[0]->type == EW_WEAK_BOOL)
        return print(body, sym->operands[0]);
    return (term){ew_format(body->unit, "!%s", within(body, print(body, sym), UNARY)), UNARY,
                  NARROW, true};
}

static term call(ew_body *body, const char *function, term a, term b) {
    return (term){ew_format(body->unit, "%s(%s, %s)", function, a.text, b.text), PRIMARY, SIGNED,
                  false};
}

static term choose(ew_body *body, term condition, term a, term b) {
    storage type = a.storage == LITERAL && b.storage == LITERAL ? NARROW : unite(body, &a, &b);
    return (term){ew_format(body->unit, "%s ? %s : %s", within(body, condition, EITHER),
                            within(body, a, EITHER), b.text),
                  CHOICE, type, a.natural && b.natural};
}

/* By a positive number. C rounds toward zero, which is down only if `a` is natural. */
static term divide(ew_body *body, ew_op op, term a, term b) {
    if (a.natural)
        return arithmetic(body, a, op == EW_OP_REMAINDER ? "%" : "/", b, PRODUCT);
    return call(body, op == EW_OP_REMAINDER ? "ew_modulo" : "ew_divide_down", a, b);
}

/* An operation on whole numbers that C's operators do as Python's, or else no text. */
static term plain_operation(ew_body *body, const ew_sym *sym, const term *operands) {
    term a = operands[0], b = operands[1];
    ew_op op = sym->op;
    if (op == EW_OP_ADD || op == EW_OP_SUBTRACT)
        return arithmetic(body, a, op == EW_OP_ADD ? "+" : "-", b, SUM);
    if (op == EW_OP_MULTIPLY)
        return arithmetic(body, a, "*", b, PRODUCT);
    /* A divisor is 0 only for a launch that is skipped: NAME_check refuses any other. */
    if ((op == EW_OP_FLOOR_DIVIDE || op == EW_OP_REMAINDER) && b.natural)
        return divide(body, op, a,
                      ew_lowest(body, sym->operands[1]) > 0
                          ? b
                          : call(body, "ew_larger", b, (term){.text = "1"}));
    if (op == EW_OP_LOGICAL_AND)
        return infix(body, a, "&&", b, BOTH);
    if (op == EW_OP_LOGICAL_OR)
        return infix(body, a, "||", b, EITHER);
    if (op == EW_OP_MINIMUM || op == EW_OP_MAXIMUM)
        return call(body, op == EW_OP_MINIMUM ? "ew_smaller" : "ew_larger", a, b);
    return op == EW_OP_WHERE ? choose(body, a, b, operands[2]) : (term){0};
}

/* `at_least` is the narrowest kind that a number is computed in. */
static term spelled_operation(ew_body *body, const ew_sym *sym, ew_op op, ew_weak_kind at_least) {
    ew_operand_type given[EW_MAX_ARITY] = {0};
    for (int i = 0; i < ew_op_arity(op); i++) {
        ew_weak_kind type = sym->operands[i]->type;
        bool is_count = op == EW_OP_LDEXP && i == 1;
        given[i].dtype = ew_weak_dtype(type > at_least || is_count ? type : at_least);
    }
    ew_op_types types;
    if (!ew_resolve_op(op, given, &types))
        ew_fail(body->unit, EW_ERROR_TYPE, sym->span, "generated code cannot compute this");
    term operands[EW_MAX_ARITY] = {0};
    for (int i = 0; i < ew_op_arity(op); i++) {
        const ew_sym *operand = sym->operands[i];
        term value = print(body, operand);
        if (ew_is_literal(operand) && ew_dtype_kind(types.operands[i]) != 'b')
            operands[i] = element(body, operand, types.operands[i]);
        else if (types.operands[i] == EW_I64)
            operands[i] = as_signed(body, value);
        else
            operands[i] = cast(body, value, ew_weak_dtype(operand->type), types.operands[i]);
    }
    ew_weak_kind result = sym->type > at_least ? sym->type : at_least;
    return cast(body, spell(body, op, &types, operands), types.result, ew_weak_dtype(result));
}

static term operation(ew_body *body, const ew_sym *sym) {
    int64_t most = 0;
    const ew_sym *rounded = ew_rounded_up(body->unit, sym, &most);
    if (rounded)
        return call(body, "ew_power_of_two", print(body, rounded),
                    print(body, ew_sym_int(body->unit, most)));
    ew_syms factors = ew_form_of(body, sym)->factors;
    if (factors.count) {
        term product = print(body, factors.items[0]);
        for (int i = 1; i < factors.count; i++)
            product = arithmetic(body, product, "*", print(body, factors.items[i]), PRODUCT);
        return product;
    }
    sym = ew_regroup(body, sym);
    const struct comparison *how = comparison_of(sym);
    if (how)
        return compare(body, sym, how);
    if (is_whole_operation(sym)) {
        if (sym->op == EW_OP_LOGICAL_NOT)
            return negate(body, sym->operands[0]);
        term operands[EW_MAX_ARITY] = {0};
        for (int i = 0; i < ew_op_arity(sym->op); i++)
            operands[i] = print(body, sym->operands[i]);
        if (sym->op == EW_OP_WHERE && operands[0].looseness == BOTH)
            operands[0] = keep(body, sym->operands[0], NULL, operands[0]);
        term value = plain_operation(body, sym, operands);
        if (value.text)
            return value;
    }
    return spelled_operation(body, sym, sym->op, sym->type ? EW_WEAK_INT : EW_WEAK_BOOL);
}

const char *ew_write_local(ew_body *body, const char *type, const char *wish, const char *value) {
    const char *name = ew_local_name(body->routine, &body->names, wish);
    ew_write_wrapped(&body->text, ew_format(body->unit, "const %s %s = %s;", type, name, value));
    return name;
}

static const char *type_name(ew_body *body, ew_dtype dtype) {
    const ew_glue *glue = body->routine->glue;
    return ew_rename_for_host(glue, ew_spell_type(glue->host_prelude, dtype));
}

static term keep(ew_body *body, const ew_sym *sym, const char *wish, term value) {
    storage held = value.storage == SIZE && value.natural ? SIZE : SIGNED;
    const char *type = held == SIZE ? "size_t" : "long long", *name = "count";
    if (sym->type == EW_WEAK_BOOL) {
        held = NARROW;
        type = "bool";
        name =
            strstr(value.text, "uintptr_t") || strstr(value.text, "aligned") ? "aligned" : "fits";
    } else if (sym->type != EW_WEAK_INT) {
        type = type_name(body, ew_weak_dtype(sym->type));
        name = "number";
    }
    return (term){ew_write_local(body, type, wish ? wish : name, value.text), PRIMARY, held,
                  value.natural};
}

static term print(ew_body *body, const ew_sym *sym) {
    enum { SHORTEST_LOCAL = 16 };
    entry *known = entry_of(body, sym);
    if (known->term.text)
        return known->term;
    if (known->argument)
        return known->term = symbol(body, known->argument);
    if (sym->kind != EW_SYM_OP || ew_is_literal(sym))
        return literal(body, sym);
    term value = operation(body, sym);
    value.natural = ew_lowest(body, sym) >= 0;
    const ew_form *form = ew_form_of(body, sym);
    size_t length = strlen(value.text);
    bool is_shared =
        form->uses > 1 && !ew_is_plain(sym) && (form->wish || length >= SHORTEST_LOCAL);
    if (is_shared || (length > LONGEST_TEXT && sym->type != EW_WEAK_BOOL))
        value = keep(body, sym, form->wish, value);
    return known->term = value;
}

const char *ew_host_text(ew_body *body, const ew_sym *sym) {
    return print(body, sym).text;
}

const char *ew_host_operand(ew_body *body, const ew_sym *sym) {
    return within(body, print(body, sym), PRIMARY);
}

const char *ew_host_factor(ew_body *body, const ew_sym *sym) {
    return within(body, exact(body, print(body, sym)), PRODUCT);
}

const char *ew_host_conjunct(ew_body *body, const ew_sym *sym) {
    return within(body, print(body, sym), BOTH);
}

const char *ew_host_value(ew_body *body, const ew_sym *sym, ew_dtype dtype) {
    const ew_argument *argument = entry_of(body, sym)->argument;
    char kind = ew_dtype_kind(dtype);
    bool as_declared = argument && argument->kind == EW_ARGUMENT_NUMBER && argument->dtype == dtype;
    if (as_declared)
        return kind == 'c' ? ew_format(body->unit, "%s[0], %s[1]", argument->name, argument->name)
                           : scalar(body, argument).text;
    term value = print(body, sym);
    if (sym->type <= EW_WEAK_INT && (kind == 'i' || kind == 'u'))
        return value.text;
    value = cast(body, value, ew_weak_dtype(sym->type), dtype);
    if (kind != 'c')
        return value.text;
    const char *name = ew_write_local(body, type_name(body, dtype), "number", value.text);
    return ew_format(body->unit, "%s.re, %s.im", name, name);
}

const char *ew_host_estimate(ew_body *body, const ew_sym *sym) {
    ew_op op = sym->op == EW_OP_BITWISE_LEFT_SHIFT ? EW_OP_LDEXP : sym->op;
    return spelled_operation(body, sym, op, EW_WEAK_FLOAT).text;
}
