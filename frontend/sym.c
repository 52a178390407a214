/* Makes host expressions, each once, and answers questions about them. */
#include "frontend/diagnostic.h"
#include "frontend/polynomial.h"

#include <string.h>

struct ew_sym_pool {
    ew_map numbers, symbols, operations, visited, pinned, required;
    int count;
    ew_syms per_call;
    ew_requirements requirements;
};

static struct ew_sym_pool *pool_of(ew_unit *unit) {
    if (!unit->syms)
        unit->syms = EW_NEW(unit, struct ew_sym_pool, 1);
    return unit->syms;
}

static const ew_sym *keep(ew_unit *unit, void **slot, ew_sym sym) {
    if (!*slot) {
        sym.id = unit->syms->count++;
        *slot = ew_duplicate(unit, &sym, sizeof sym);
        if (sym.per_call)
            EW_PUSH(unit, unit->syms->per_call, *slot);
    }
    return *slot;
}

const ew_sym *ew_sym_number(ew_unit *unit, ew_number number) {
    bool whole = number.kind <= EW_WEAK_INT;
    uint64_t key[3] = {number.kind};
    memcpy(key + 1, whole ? (const void *)&number.integer : &number.real, whole ? 16 : 8);
    if (number.kind == EW_WEAK_COMPLEX)
        memcpy(key + 2, &number.imag, 8);
    return keep(
        unit, ew_map_slot(unit, &pool_of(unit)->numbers, key, sizeof key),
        (ew_sym){EW_SYM_CONSTANT, number.kind, .known = true, .value = number, .input = -1});
}

const ew_sym *ew_sym_int(ew_unit *unit, int64_t number) {
    return ew_sym_number(unit, (ew_number){EW_WEAK_INT, .integer = number});
}

const ew_sym *ew_sym_bool(ew_unit *unit, bool truth) {
    return ew_sym_number(unit, (ew_number){EW_WEAK_BOOL, .integer = truth});
}

static const ew_sym *symbol(ew_unit *unit, const char *name, int input, ew_weak_kind type,
                            const ew_number *value) {
    ew_sym sym = {EW_SYM_SYMBOL, type, .known = value, .per_call = input >= 0, .input = input};
    sym.name = ew_duplicate(unit, name, strlen(name) + 1);
    if (value)
        sym.value = *value;
    void *fresh = NULL;
    ew_map *symbols = &pool_of(unit)->symbols;
    return keep(unit, value ? &fresh : ew_map_slot(unit, symbols, name, strlen(name)), sym);
}

const ew_sym *ew_sym_size(ew_unit *unit, const char *name, const int64_t *value) {
    ew_number number = {EW_WEAK_INT, .integer = value ? *value : 0};
    return symbol(unit, name, -1, EW_WEAK_INT, value ? &number : NULL);
}

const ew_sym *ew_sym_passed(ew_unit *unit, const char *name, int input, ew_weak_kind type,
                            const ew_number *value) {
    return symbol(unit, name, input, type, value);
}

const ew_sym *ew_sym_plain_op(ew_unit *unit, ew_op op, const ew_sym *const *operands,
                              ew_span span) {
    ew_sym sym = {EW_SYM_OP, .known = true, .input = -1, .op = op, .span = span};
    uintptr_t key[1 + EW_MAX_ARITY] = {op};
    ew_number values[EW_MAX_ARITY];
    ew_weak_kind types[EW_MAX_ARITY];
    bool constant = true;
    for (int i = 0; i < EW_MAX_ARITY && operands[i]; i++) {
        sym.operands[i] = operands[i];
        key[1 + i] = (uintptr_t)operands[i];
        values[i] = operands[i]->value;
        types[i] = operands[i]->type;
        sym.known &= operands[i]->known;
        sym.per_call |= operands[i]->per_call;
        constant &= operands[i]->kind == EW_SYM_CONSTANT;
    }
    if (sym.known) {
        ew_number_fault fault = ew_number_apply(op, values, &sym.value);
        if (fault.status)
            ew_fail(unit, fault.status, span, "%s", fault.cause);
    }
    if (constant)
        return ew_sym_number(unit, sym.value);
    sym.type = sym.known ? sym.value.kind : ew_number_result_kind(op, types);
    return keep(unit, ew_map_slot(unit, &pool_of(unit)->operations, key, sizeof key), sym);
}

static bool is_constant(const ew_sym *sym, int value) {
    return sym->kind == EW_SYM_CONSTANT && sym->type <= EW_WEAK_INT && sym->value.integer == value;
}

/* Identities that hold whatever the symbols' values, or NULL. */
static const ew_sym *simplify(ew_unit *unit, ew_op op, const ew_sym *const *operands) {
    if (op == EW_OP_WHERE && operands[1]->type == operands[2]->type) {
        if (is_constant(operands[0], 1) || operands[1] == operands[2])
            return operands[1];
        return is_constant(operands[0], 0) ? operands[2] : NULL;
    }
    if (!operands[1] || operands[2] || operands[0]->type != operands[1]->type)
        return NULL;
    const ew_sym *a = operands[0], *b = operands[1];
    if (op == EW_OP_LOGICAL_AND && a->type == EW_WEAK_BOOL) {
        if (is_constant(a, 1) || is_constant(b, 0) || a == b)
            return b;
        return is_constant(b, 1) || is_constant(a, 0) ? a : NULL;
    }
    if (a->type != EW_WEAK_INT)
        return NULL;
    bool additive = op == EW_OP_ADD || op == EW_OP_SUBTRACT, product = op == EW_OP_MULTIPLY;
    if ((additive && is_constant(b, 0)) || (product && is_constant(a, 0)) ||
        ((product || op == EW_OP_FLOOR_DIVIDE) && is_constant(b, 1)))
        return a;
    if ((op == EW_OP_ADD && is_constant(a, 0)) ||
        (product && (is_constant(a, 1) || is_constant(b, 0))))
        return b;
    return a->known && b->known ? NULL : ew_normal_form(unit, op, a, b);
}

const ew_sym *ew_sym_op(ew_unit *unit, ew_op op, const ew_sym *const *operands, ew_span span) {
    const ew_sym *simpler = simplify(unit, op, operands);
    return simpler ? simpler : ew_sym_plain_op(unit, op, operands, span);
}

#define BINARY(name, op)                                                                           \
    const ew_sym *name(ew_unit *unit, const ew_sym *a, const ew_sym *b) {                          \
        return ew_sym_op(unit, op, (const ew_sym *[]){a, b, NULL}, (ew_span){0});                  \
    }
BINARY(ew_add, EW_OP_ADD)
BINARY(ew_sub, EW_OP_SUBTRACT)
BINARY(ew_mul, EW_OP_MULTIPLY)
BINARY(ew_div, EW_OP_FLOOR_DIVIDE)
BINARY(ew_mod, EW_OP_REMAINDER)
BINARY(ew_min, EW_OP_MINIMUM)
BINARY(ew_max, EW_OP_MAXIMUM)
BINARY(ew_eq, EW_OP_EQUAL)
BINARY(ew_lt, EW_OP_LESS)
BINARY(ew_le, EW_OP_LESS_EQUAL)
BINARY(ew_and, EW_OP_LOGICAL_AND)

const ew_sym *ew_ceil_div(ew_unit *unit, const ew_sym *a, const ew_sym *b) {
    return ew_div(unit, ew_add(unit, a, ew_sub(unit, b, ew_sym_int(unit, 1))), b);
}

const ew_sym *ew_not(ew_unit *unit, const ew_sym *a) {
    return ew_sym_op(unit, EW_OP_LOGICAL_NOT, (const ew_sym *[]){a, NULL, NULL}, (ew_span){0});
}

const ew_sym *ew_where(ew_unit *unit, const ew_sym *condition, const ew_sym *a, const ew_sym *b) {
    return ew_sym_op(unit, EW_OP_WHERE, (const ew_sym *[]){condition, a, b}, (ew_span){0});
}

const ew_sym *ew_product(ew_unit *unit, const ew_sym *const *factors, int count) {
    const ew_sym *product = ew_sym_int(unit, 1);
    for (int i = 0; i < count; i++)
        product = ew_mul(unit, product, factors[i]);
    return product;
}

static void pin(ew_unit *unit, const ew_sym *root) {
    struct ew_sym_pool *pool = pool_of(unit);
    ew_syms pending = {0};
    EW_PUSH(unit, pending, root);
    while (pending.count) {
        const ew_sym *sym = pending.items[--pending.count];
        void **visited = ew_map_slot(unit, &pool->visited, &sym, sizeof(void *));
        if (*visited)
            continue;
        *visited = pool;
        if (sym->kind == EW_SYM_SYMBOL)
            *ew_map_slot(unit, &pool->pinned, &sym->input, sizeof sym->input) = pool;
        for (int i = 0; i < EW_MAX_ARITY; i++)
            if (sym->operands[i] && sym->operands[i]->per_call)
                EW_PUSH(unit, pending, sym->operands[i]);
    }
}

bool ew_known(ew_unit *unit, const ew_sym *sym, int64_t *value) {
    if (!sym->known)
        return false;
    if (sym->per_call)
        pin(unit, sym);
    *value = sym->value.integer > INT64_MAX   ? INT64_MAX
             : sym->value.integer < INT64_MIN ? INT64_MIN
                                              : (int64_t)sym->value.integer;
    return true;
}

bool ew_holds(ew_unit *unit, const ew_sym *condition) {
    int64_t value;
    return ew_known(unit, condition, &value) && value;
}

bool ew_is(ew_unit *unit, const ew_sym *sym, int64_t value) {
    int64_t actual;
    return ew_known(unit, sym, &actual) && actual == value;
}

bool ew_within(ew_unit *unit, const ew_sym *sym, int64_t low, int64_t high) {
    int64_t value;
    return ew_known(unit, sym, &value) && low <= value && value <= high;
}

bool ew_same(ew_unit *unit, const ew_sym *a, const ew_sym *b) {
    int64_t value;
    return a == b || (b->known && ew_known(unit, a, &value) && ew_is(unit, b, value));
}

bool ew_is_pinned(const ew_unit *unit, int input) {
    return unit->syms && ew_map_get(&unit->syms->pinned, &input, sizeof input);
}

bool ew_assume(ew_unit *unit, const ew_sym *condition, ew_span span) {
    if (condition->known)
        return ew_holds(unit, condition);
    struct ew_sym_pool *pool = pool_of(unit);
    void **required = ew_map_slot(unit, &pool->required, &condition, sizeof(void *));
    if (!*required)
        EW_PUSH(unit, pool->requirements, {condition, span});
    *required = pool;
    return true;
}

ew_requirements ew_unit_requirements(const ew_unit *unit) {
    return unit->syms ? unit->syms->requirements : (ew_requirements){0};
}

ew_syms ew_per_call_syms(const ew_unit *unit) {
    return unit->syms ? unit->syms->per_call : (ew_syms){0};
}
