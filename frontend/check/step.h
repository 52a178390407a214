/* A program with its names resolved and its helpers inlined: a flat list of steps, each with the
 * rule that checks it. The list is made once, and checked for each new set of input types. */
#ifndef EW_STEP_H
#define EW_STEP_H

#include "frontend/parse/syntax.h"

typedef struct ew_checker ew_checker;
typedef struct ew_term ew_term;

/* Makes the current step's term from those of its operands. */
typedef ew_term ew_rule(ew_checker *checker, const ew_term *operands);

typedef struct {
    struct ew_step *step; /* NULL for an argument that was left out */
    ew_span span;
} ew_use;

typedef struct ew_step {
    ew_rule *rule;
    int id; /* its place in the list */
    EW_LIST(ew_use) operands;
    const ew_expr *expr; /* NULL for an input, a dimension or an update */
    ew_span span, mark;
    const char *name; /* that the user first gave its value */
    ew_op op;
    ew_dtype dtype;
    const ew_number *number;
    int input; /* that it reads or updates; -1 for the update of another name */
} ew_step;

typedef struct ew_definition {
    const ew_routine *routine;
    EW_LIST(ew_step *) steps;
    EW_LIST(ew_use) results; /* with no step for an update */
} ew_definition;

/* A function that the language provides. */
typedef struct {
    const char *name;
    ew_rule *rule;
    ew_op op;
    int required, positional;  /* how many arguments it must have, and may have unnamed */
    const char *parameters[5]; /* those that can be named; the rule gets a term for each */
} ew_builtin;

/* Sets the step's rule, operation and dtype, and returns the function's description. */
ew_builtin ew_find_builtin(ew_unit *unit, const ew_syntax *syntax, const ew_expr *call,
                           ew_step *step);
void ew_find_attribute(ew_unit *unit, const ew_expr *attribute, ew_step *step);
/* NULL if the name is no constant. */
const ew_number *ew_find_constant(const ew_expr *name);
/* Appends the call's arguments to the step's operands, in the order of the parameters. */
void ew_bind_arguments(ew_unit *unit, const ew_expr *call, const ew_builtin *function,
                       ew_step *step);

ew_rule ew_check_input, ew_check_dimension;
ew_rule ew_check_number, ew_check_dtype, ew_check_none, ew_check_ellipsis, ew_check_slice;
ew_rule ew_check_operation, ew_check_clip, ew_check_cast, ew_check_astype;
ew_rule ew_check_index, ew_check_transpose;
ew_rule ew_check_shape, ew_check_size, ew_check_ndim, ew_check_dtype_of;
ew_rule ew_check_reduction, ew_check_mean, ew_check_position;
ew_rule ew_check_sequence, ew_check_stack, ew_check_arange, ew_check_linspace;
/* Operands: the target, its index if it has one, and the value. */
ew_rule ew_check_store, ew_check_augment;

#endif
