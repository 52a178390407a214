/* The values of one call: whether they are sound, and which of them share memory. */
#ifndef EW_ARGUMENTS_H
#define EW_ARGUMENTS_H

#include "runtime/call/program.h"

/* Arguments are numbered with the inputs first, and then the results. */
typedef struct {
    const ew_program *program;
    const ew_value *inputs, *results;
    int input_count, result_count;
} ew_arguments;

/* Which argument a result is written to: an update's is its input. */
static inline int ew_written_argument(const ew_arguments *arguments, int result) {
    int input = arguments->program->entry->results.items[result].input;
    return input >= 0 ? input : arguments->input_count + result;
}

/* NULL for the entry of an update, which is ignored. */
static inline const ew_value *ew_argument(const ew_arguments *arguments, int index) {
    int result = index - arguments->input_count;
    if (result < 0)
        return &arguments->inputs[index];
    return ew_written_argument(arguments, result) == index ? &arguments->results[result] : NULL;
}

bool ew_is_written(const ew_arguments *arguments, int index);
const char *ew_argument_name(const ew_arguments *arguments, int index);

/* Whether kernels get it through a pointer, as they do every array but a 0-d host input. */
static inline bool ew_is_buffer(const ew_arguments *arguments, int index) {
    const ew_value *value = ew_argument(arguments, index);
    if (!value || value->place < EW_HOST)
        return false;
    return value->rank || value->place == EW_DEVICE || ew_is_written(arguments, index);
}

/* Checks the choice of a kernel, and that there is a value for each input and result. */
ew_status ew_check_counts(const ew_arguments *arguments);
/* Checks that a value is of a kind that exists, and that its size is in range. */
ew_status ew_check_description(const ew_value *value, const char *name);
/* Checks each description, that there is data, and that each result can be written. */
ew_status ew_check_arguments(const ew_arguments *arguments);

/* Whether two sound arrays, neither of them empty, have a byte in common. They and the next may
 * also say yes for a layout too tangled to decide at once. */
bool ew_arrays_meet(const ew_value *a, const ew_value *b);
/* Whether two indexes of such an array lead to one element. */
bool ew_meets_itself(const ew_value *array);

#endif
