/* Spells a call's signature. Every call does, so the usual case takes one pass and no search. */
#include "runtime/call/signature.h"

#include <stdlib.h>

/* The bytes from an array's lowest to just past its highest; zeros if kernels reach none. */
struct ew_bounds {
    uintptr_t low, high;
};

ew_signature *ew_signature_create(const ew_arguments *arguments) {
    size_t count = (size_t)arguments->input_count + (size_t)arguments->result_count;
    size_t words = count * (1 + 2 * EW_MAX_RANK + (size_t)arguments->result_count);
    ew_signature *signature =
        malloc(sizeof *signature + count * sizeof(struct ew_bounds) + words * sizeof(uint64_t));
    if (signature) {
        signature->bounds = (struct ew_bounds *)(signature + 1);
        signature->words = (uint64_t *)(signature->bounds + count);
    }
    return signature;
}

/* Whether its fields can be trusted to stay within their bits and their arrays. */
static inline bool is_legible(const ew_value *value) {
    if ((unsigned)value->place < EW_HOST)
        return true;
    return (unsigned)value->place <= EW_DEVICE && (unsigned)value->dtype <= EW_C128 &&
           (unsigned)value->rank <= EW_MAX_RANK;
}

static inline uint64_t kind_word(const ew_value *value) {
    if (value->place < EW_HOST)
        return value->place == EW_NUMBER ? EW_NUMBER | (uint64_t)value->number.kind << 8 : 0;
    return value->place | value->dtype << 8 | (unsigned)value->rank << 16 | !value->data << 24;
}

ew_status ew_sign_types(ew_signature *signature, const ew_arguments *arguments) {
    uint64_t *word = signature->words;
    for (int i = 0; i < arguments->input_count; i++) {
        const ew_value *value = &arguments->inputs[i];
        if (!is_legible(value))
            return ew_check_description(value, ew_argument_name(arguments, i));
        *word++ = kind_word(value);
        for (int axis = 0; value->place >= EW_HOST && axis < value->rank; axis++)
            *word++ = (uint64_t)value->shape[axis];
    }
    signature->context = NULL;
    signature->slice_bytes = 0;
    signature->count = signature->overlaps_at = (int)(word - signature->words);
    return EW_OK;
}

/* Sums may wrap here, since a call whose sizes overflow is refused before they matter. */
static inline uint64_t *sign_array(uint64_t *word, const ew_value *array,
                                   struct ew_bounds *bounds) {
    uintptr_t address = (uintptr_t)array->data, below = 0, above = 1;
    bool empty = false;
    *word++ = kind_word(array) | (uint64_t)array->read_only << 25 | (uint64_t)(address % 16) << 32;
    for (int axis = 0; axis < array->rank; axis++) {
        uint64_t extent = (uint64_t)array->shape[axis], stride = (uint64_t)array->strides[axis];
        *word++ = extent;
        *word++ = stride;
        *(array->strides[axis] < 0 ? &below : &above) += (extent - 1) * stride;
        empty |= !extent;
    }
    size_t size = ew_dtype_size(array->dtype);
    if (!empty)
        *bounds = (struct ew_bounds){address + below * size, address + above * size};
    return word;
}

/* For two arguments whose bounds cross. */
static ew_status sign_overlap(ew_signature *signature, const ew_arguments *arguments, int result,
                              int other) {
    int written = ew_written_argument(arguments, result);
    const ew_value *a = ew_argument(arguments, written), *b = ew_argument(arguments, other);
    ew_overlap overlap = EW_SAME_START;
    if (a->data != b->data || ew_dtype_size(a->dtype) != ew_dtype_size(b->dtype)) {
        ew_status status = ew_check_arguments(arguments);
        if (status || !ew_arrays_meet(a, b))
            return status;
        overlap = EW_OVERLAPS;
    }
    if (ew_is_written(arguments, other))
        return ew_set_error(EW_ERROR_VALUE, "%s and %s are both written to, and overlap",
                            ew_argument_name(arguments, written),
                            ew_argument_name(arguments, other));
    uint64_t pair = (uint64_t)result * (uint64_t)arguments->input_count + (uint64_t)other;
    signature->words[signature->count++] = pair << 2 | overlap;
    return EW_OK;
}

ew_status ew_sign_layouts(ew_signature *signature, const ew_arguments *arguments) {
    int count = arguments->input_count + arguments->result_count;
    struct ew_bounds *bounds = signature->bounds;
    uint64_t *word = signature->words;
    signature->on_device = false;
    for (int i = 0; i < count; i++) {
        const ew_value *value = ew_argument(arguments, i);
        bounds[i] = (struct ew_bounds){0};
        if (!value)
            continue;
        if (!is_legible(value))
            return ew_check_description(value, ew_argument_name(arguments, i));
        if (value->place < EW_HOST)
            *word++ = kind_word(value);
        else
            word = sign_array(word, value, &bounds[i]);
        if (!ew_is_buffer(arguments, i))
            bounds[i] = (struct ew_bounds){0};
        signature->on_device |= value->place == EW_DEVICE;
    }
    signature->count = signature->overlaps_at = (int)(word - signature->words);

    for (int result = 0; result < arguments->result_count; result++) {
        int written = ew_written_argument(arguments, result);
        for (int other = 0; other < count; other++) {
            if (other == written || bounds[other].low >= bounds[written].high ||
                bounds[written].low >= bounds[other].high)
                continue;
            ew_status status = sign_overlap(signature, arguments, result, other);
            if (status)
                return status;
        }
    }
    return EW_OK;
}

const ew_overlap *ew_signature_overlaps(ew_unit *unit, const ew_signature *signature,
                                        const ew_arguments *arguments, bool copied) {
    if (signature->overlaps_at == signature->count)
        return NULL;
    int inputs = arguments->input_count;
    ew_overlap *overlaps = EW_NEW(unit, ew_overlap, arguments->result_count * inputs);
    for (int i = signature->overlaps_at; i < signature->count; i++) {
        int pair = (int)(signature->words[i] >> 2);
        int written = ew_written_argument(arguments, pair / inputs);
        if (!copied || (ew_argument(arguments, written)->place == EW_DEVICE &&
                        arguments->inputs[pair % inputs].place == EW_DEVICE))
            overlaps[pair] = (ew_overlap)(signature->words[i] & 3);
    }
    return overlaps;
}
