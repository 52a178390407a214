/* What the CPU schedules share: loops, single elements and running totals. */
#ifndef EW_LOOPS_H
#define EW_LOOPS_H

#include "codegen/emitter.h"

/* The names of a reduction's variables: its value so far and, if it keeps one, its place. */
typedef struct {
    const char *value, *place;
    const char *levels; /* of a float sum: at each level, the sum of 2^level earlier terms */
} ew_total;

typedef struct {
    ew_emitter *emitter;
    ew_unit *unit;
    const ew_stage *stage;
    ew_writer *out;
    const char *index[2 * EW_MAX_RANK]; /* where the loops stand; NULL is 0 */
    const char *part;                   /* in a stage with parts */
    ew_total *totals;                   /* by scalar id */
    ew_map variables;
} ew_loops;

typedef EW_LIST(ew_store) ew_stores;

/* An identifier that is the schedule's own, and the same one for the same wish. */
const char *ew_loop_variable(ew_loops *loops, const char *wish);
const char *ew_axis_variable(ew_loops *loops, const char *prefix, int axis);
void ew_open_loop(ew_loops *loops, const char *variable, const char *first, const char *last);
/* Declares a constant, and returns its name. */
const char *ew_declare_size(ew_loops *loops, const char *name, const char *value);
const char *ew_smaller(ew_loops *loops, const char *a, const char *b);
/* Declares which of `count` things the current part takes: [*first, *last). */
void ew_write_part_range(ew_loops *loops, const ew_sym *count, const char **first,
                         const char **last);

/* The stores that run along the reduced axes, or the others. */
ew_stores ew_select_stores(ew_loops *loops, bool every_element);
ew_scalars ew_values_of(ew_loops *loops, ew_stores stores);
/* The element that a store assigns, in the current part. */
const char *ew_stored_element(ew_loops *loops, const ew_store *store, const char *const *index);
/* A leaf's value at `index`. `subscript` picks one of a reduction's totals, or is "". */
const char *ew_leaf_value(ew_loops *loops, const ew_scalar *leaf, const char *const *index,
                          const char *subscript);
/* Computes and stores the element where the loops stand. */
void ew_write_stores(ew_loops *loops, ew_stores stores, const char *subscript);

/* Totals come singly, where `width` is NULL, or in arrays of `capacity` with `width` in use. */
void ew_declare_total(ew_loops *loops, const ew_scalar *reduction, bool levels, int capacity,
                      const char *width);
/* Folds one value, or each of `width`, into another. */
void ew_write_folds(ew_loops *loops, const ew_scalar *reduction, ew_total into, ew_total from,
                    const char *width);
/* Pairwise summation in one pass: terms are carried up the levels as in a binary counter.
 * `count` is the number of terms, this one included. The term is overwritten. */
void ew_write_carry(ew_loops *loops, const ew_scalar *reduction, const char *term,
                    const char *count, const char *width);
/* Adds what `count` terms left in the levels to the total. */
void ew_write_collect(ew_loops *loops, const ew_scalar *reduction, const char *count,
                      const char *width);

void ew_write_simple_loops(ew_loops *loops);
void ew_write_tiled_loops(ew_loops *loops);

#endif
