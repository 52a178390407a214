/* Expressions that the host evaluates: extents, strides, launch geometry and weak arithmetic.
 *
 * In a call every symbol has a value, so every question has an answer. When code is generated the
 * symbols have none, and the expressions are printed as C. Within a unit, equal expressions are
 * one pointer; sums and products of unknown integers are kept in a normal form, so that
 * (n - 1) - 1 is n - 2. */
#ifndef EW_SYM_H
#define EW_SYM_H

#include "frontend/number.h"

typedef enum { EW_SYM_CONSTANT, EW_SYM_SYMBOL, EW_SYM_OP } ew_sym_kind;

typedef struct ew_sym {
    ew_sym_kind kind;
    ew_weak_kind type;
    int id;        /* operands have lower ones */
    bool known;    /* `value` holds; to act on it, ask through ew_known */
    bool per_call; /* it depends on a passed number */
    ew_number value;
    const char *name; /* of a symbol */
    int input;        /* of a symbol: the input that passes it as a number, or -1 */
    ew_op op;
    const struct ew_sym *operands[EW_MAX_ARITY];
    ew_span span; /* blamed if evaluating it fails */
} ew_sym;

const ew_sym *ew_sym_number(ew_unit *unit, ew_number number);
const ew_sym *ew_sym_int(ew_unit *unit, int64_t number);
const ew_sym *ew_sym_bool(ew_unit *unit, bool truth);
/* An integer that is part of a layout: an extent, a stride, an address. `value` is NULL if it is
 * unknown, and then it is not negative and its name is its identity. */
const ew_sym *ew_sym_size(ew_unit *unit, const char *name, const int64_t *value);
/* The number that an input passes by value. `value` is NULL if it is unknown. */
const ew_sym *ew_sym_passed(ew_unit *unit, const char *name, int input, ew_weak_kind type,
                            const ew_number *value);
/* Python's arithmetic, on EW_MAX_ARITY operands of which the unused are NULL. Fails at `span` if
 * they are known and it does. */
const ew_sym *ew_sym_op(ew_unit *unit, ew_op op, const ew_sym *const *operands, ew_span span);

/* Shorthands for layout arithmetic. ew_div and ew_mod round down. */
const ew_sym *ew_add(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_sub(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_mul(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_div(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_ceil_div(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_mod(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_min(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_max(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_eq(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_lt(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_le(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_and(ew_unit *unit, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_not(ew_unit *unit, const ew_sym *a);
const ew_sym *ew_where(ew_unit *unit, const ew_sym *condition, const ew_sym *a, const ew_sym *b);
const ew_sym *ew_product(ew_unit *unit, const ew_sym *const *factors, int count);

/* Questions. An answer pins the passed numbers behind it: whatever the unit makes afterwards is
 * good for their present values only. A value beyond 64 bits is clamped. */
bool ew_known(ew_unit *unit, const ew_sym *sym, int64_t *value);
/* Whether it is known to be true. */
bool ew_holds(ew_unit *unit, const ew_sym *condition);
bool ew_is(ew_unit *unit, const ew_sym *sym, int64_t value);
bool ew_within(ew_unit *unit, const ew_sym *sym, int64_t low, int64_t high);
bool ew_same(ew_unit *unit, const ew_sym *a, const ew_sym *b);
bool ew_is_pinned(const ew_unit *unit, int input);

/* What generated code must check on entry. */
typedef struct {
    const ew_sym *condition;
    ew_span span;
} ew_requirement;
typedef EW_LIST(ew_requirement) ew_requirements;

/* The condition's value if that is known. Otherwise true, and it becomes a requirement. */
bool ew_assume(ew_unit *unit, const ew_sym *condition, ew_span span);
ew_requirements ew_unit_requirements(const ew_unit *unit);

/* The unit's expressions that depend on a passed number, operands first: what a call with other
 * numbers evaluates again. */
typedef EW_LIST(const ew_sym *) ew_syms;
ew_syms ew_per_call_syms(const ew_unit *unit);

/* As the language would write it: "h - 2". */
const char *ew_sym_text(ew_unit *unit, const ew_sym *sym);

#endif
