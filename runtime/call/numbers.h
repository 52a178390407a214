/* The arithmetic that a repeated call does again: from its passed numbers to kernel arguments. */
#ifndef EW_NUMBERS_H
#define EW_NUMBERS_H

#include "frontend/sym.h"

typedef struct {
    int input;
    ew_number value;
} ew_pin;

typedef struct {
    const ew_sym *sym;
    const ew_number *operands[EW_MAX_ARITY];
    ew_number value;
} ew_evaluation;

typedef struct {
    const ew_sym *sym;
    const ew_number *value;
    ew_dtype dtype;
    void *element;
} ew_conversion;

/* All zeros but for the count of inputs is empty. */
typedef struct {
    int input_count; /* a symbol passed by a later input is set through ew_number_of */
    EW_LIST(ew_pin) pins;
    ew_evaluation *steps;
    int step_count;
    ew_number **values; /* by the id of a step's expression */
    EW_LIST(ew_conversion) conversions;
} ew_numbers;

/* Stores the expression's value at `element`, now and in each later call. */
void ew_keep_stored(ew_unit *unit, ew_numbers *numbers, const ew_sym *sym, ew_dtype dtype,
                    void *element, ew_span span);
/* Reads the unit's pins, so nothing may ask it a question afterwards. */
void ew_finish_numbers(ew_unit *unit, ew_numbers *numbers, const ew_value *inputs);

/* Takes the numbers of another call. False if what was prepared does not hold for them: a pinned
 * one differs, or a result has another kind or fails. Preparing afresh then finds the error. */
bool ew_pass_numbers(ew_numbers *numbers, const ew_value *inputs);
/* Where an expression that varies has its value. */
ew_number *ew_number_of(const ew_numbers *numbers, const ew_sym *sym);
/* The second half of ew_pass_numbers, for when a symbol has been set. */
bool ew_recompute(ew_numbers *numbers);

/* The value of an expression in a call, where all are known. It pins, as ew_known does. */
int64_t ew_value_of(ew_unit *unit, const ew_sym *sym);

#endif
