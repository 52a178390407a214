/* Refuses the arguments that a kernel could not be given safely. */
#include "runtime/call/arguments.h"

bool ew_is_written(const ew_arguments *arguments, int index) {
    for (int result = 0; result < arguments->result_count; result++)
        if (ew_written_argument(arguments, result) == index)
            return true;
    return false;
}

const char *ew_argument_name(const ew_arguments *arguments, int index) {
    int result = index - arguments->input_count;
    return result < 0 ? ew_input_name(arguments->program, index)
                      : ew_result_name(arguments->program, result);
}

static ew_status refuse_count(const char *what, int wanted, int given) {
    return ew_set_error(EW_ERROR_VALUE, "the program has %d %s%s, and the call gives %d", wanted,
                        what, wanted == 1 ? "" : "s", given);
}

ew_status ew_check_counts(const ew_arguments *arguments) {
    if (!arguments->program)
        return ew_set_error(EW_ERROR_VALUE, "the program is NULL");
    ew_status status = ew_check_choice(arguments->program);
    if (status)
        return status;
    const ew_entry *entry = arguments->program->entry;
    int inputs = arguments->inputs ? arguments->input_count : 0;
    int results = arguments->results ? arguments->result_count : 0;
    if (inputs != entry->inputs.count || inputs != arguments->input_count)
        return refuse_count("input", entry->inputs.count, inputs);
    if (results != entry->results.count)
        return refuse_count("result", entry->results.count, results);
    return EW_OK;
}

/* Leaves room for sums of a few sizes. */
static const int64_t most_bytes = INT64_MAX / 8;

static bool is_too_large(const ew_value *array) {
    __extension__ __int128 size = ew_dtype_size(array->dtype), bytes = size, span = size;
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t extent = array->shape[axis] ? array->shape[axis] : 1;
        __extension__ __int128 stride = array->strides[axis];
        bytes *= extent;
        if (bytes > most_bytes)
            return true;
        span += (stride < 0 ? -stride : stride) * (extent - 1) * size;
        if (span > most_bytes)
            return true;
    }
    return false;
}

ew_status ew_check_description(const ew_value *value, const char *name) {
    if ((unsigned)value->place > EW_DEVICE)
        return ew_set_error(EW_ERROR_VALUE, "%s has no valid place", name);
    if (value->place == EW_NUMBER && (unsigned)value->number.kind > EW_WEAK_COMPLEX)
        return ew_set_error(EW_ERROR_VALUE, "%s is no valid kind of number", name);
    if (value->place < EW_HOST)
        return EW_OK;
    if (!ew_dtype_size(value->dtype))
        return ew_set_error(EW_ERROR_VALUE, "%s has no valid dtype", name);
    if (value->rank < 0 || value->rank > EW_MAX_RANK)
        return ew_set_error(EW_ERROR_VALUE, "%s has %d dimensions, and the limit is %d", name,
                            value->rank, EW_MAX_RANK);
    for (int axis = 0; axis < value->rank; axis++)
        if (value->shape[axis] < 0)
            return ew_set_error(EW_ERROR_VALUE, "%s has the negative extent %lld on axis %d", name,
                                (long long)value->shape[axis], axis);
    if (is_too_large(value))
        return ew_set_error(EW_ERROR_VALUE, "%s is too large: its size in bytes overflows", name);
    return EW_OK;
}

static ew_status check_data(const ew_value *array, const char *name) {
    if (array->place < EW_HOST || !ew_element_count(array))
        return EW_OK;
    if (!array->data)
        return ew_set_error(EW_ERROR_VALUE, "%s has elements, but its data is NULL", name);
    size_t alignment = ew_dtype_size(ew_part_dtype(array->dtype));
    if ((uintptr_t)array->data % alignment)
        return ew_set_error(EW_ERROR_VALUE, "the data of %s is not aligned to %zu bytes", name,
                            alignment);
    return EW_OK;
}

static ew_status check_writable(const ew_arguments *arguments, int index) {
    const ew_value *array = ew_argument(arguments, index);
    const char *name = ew_argument_name(arguments, index);
    if (array->place < EW_HOST) /* the checker has more to say about an update */
        return index < arguments->input_count
                   ? EW_OK
                   : ew_set_error(EW_ERROR_VALUE, "the result %s needs an array to go to", name);
    if (array->read_only)
        return ew_set_error(EW_ERROR_VALUE, "%s is written to, but is read-only", name);
    if (ew_element_count(array) && ew_meets_itself(array))
        return ew_set_error(EW_ERROR_VALUE, "%s is written to, but its elements overlap", name);
    return EW_OK;
}

ew_status ew_check_arguments(const ew_arguments *arguments) {
    ew_status status = EW_OK;
    for (int i = 0; !status && i < arguments->input_count + arguments->result_count; i++) {
        const ew_value *value = ew_argument(arguments, i);
        if (value)
            status = ew_check_description(value, ew_argument_name(arguments, i));
        if (value && !status)
            status = check_data(value, ew_argument_name(arguments, i));
    }
    for (int result = 0; !status && result < arguments->result_count; result++)
        status = check_writable(arguments, ew_written_argument(arguments, result));
    return status;
}
