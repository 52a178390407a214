/* Constructors of the numbers and arrays that a call takes. */
#include "ewise.h"

ew_value ew_int(int64_t number) {
    return (ew_value){.place = EW_NUMBER, .number = {.kind = EW_WEAK_INT, .integer = number}};
}

ew_value ew_float(double number) {
    return (ew_value){.place = EW_NUMBER, .number = {.kind = EW_WEAK_FLOAT, .real = number}};
}

/* A wrong rank or too large a shape is kept, for the call to refuse. */
ew_value ew_array(ew_place place, const void *data, ew_dtype dtype, int rank,
                  const int64_t *shape) {
    ew_value array = {.place = place, .dtype = dtype, .rank = rank, .data = (void *)data};
    uint64_t stride = 1;
    for (int axis = rank; axis > 0 && axis <= EW_MAX_RANK; axis--) {
        array.shape[axis - 1] = shape[axis - 1];
        array.strides[axis - 1] = (int64_t)stride;
        stride *= shape[axis - 1] > 0 ? (uint64_t)shape[axis - 1] : 1;
    }
    return array;
}

ew_value ew_vector(ew_place place, const void *data, ew_dtype dtype, int64_t length) {
    return ew_array(place, data, dtype, 1, &length);
}

int64_t ew_element_count(const ew_value *array) {
    uint64_t count = 1;
    for (int axis = 0; axis < array->rank && axis < EW_MAX_RANK; axis++)
        count *= (uint64_t)array->shape[axis];
    return (int64_t)count;
}
