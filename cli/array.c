/* Host arrays, as the readers, writers and printers see them. */
#include "cli/array.h"

#include "cli/text.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

size_t array_bytes(const ew_value *array) {
    int64_t bytes = (int64_t)ew_dtype_size(array->dtype);
    bool empty = false;
    for (int axis = 0; axis < array->rank; axis++) {
        empty |= array->shape[axis] == 0;
        if (__builtin_mul_overflow(bytes, MAX(array->shape[axis], 1), &bytes))
            fail("an array of type %s is too large", type_text(array));
    }
    return empty ? 0 : (size_t)bytes;
}

ew_value dense_like(const ew_value *model, void *data) {
    return ew_array(EW_HOST, data, model->dtype, model->rank, model->shape);
}

/* Returns where the next element goes. */
static char *copy_axis(const ew_value *array, int axis, const char *from, char *to) {
    int64_t size = (int64_t)ew_dtype_size(array->dtype);
    if (axis == array->rank)
        return mempcpy(to, from, (size_t)size);
    if (axis == array->rank - 1 && array->strides[axis] == 1)
        return mempcpy(to, from, (size_t)(size * array->shape[axis]));
    for (int64_t i = 0; i < array->shape[axis]; i++)
        to = copy_axis(array, axis + 1, from + i * array->strides[axis] * size, to);
    return to;
}

ew_value copy_array(const ew_value *array, void *data) {
    if (array_bytes(array))
        copy_axis(array, 0, array->data, data);
    return dense_like(array, data);
}

static double from_f16(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = ldexp(exponent ? fraction + 1024 : 2 * fraction, exponent - 25);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static double from_bf16(uint16_t bits) {
    union {
        uint32_t bits;
        float value;
    } wide = {(uint32_t)bits << 16};
    return wide.value;
}

static ew_number real_number(double real) {
    return (ew_number){.kind = EW_WEAK_FLOAT, .real = real};
}

ew_number element_at(const ew_value *array, int64_t offset) {
#define AT(type, index) (((const type *)array->data)[index])
#define WHOLE(type) ((ew_number){.kind = EW_WEAK_INT, .integer = AT(type, offset)})
#define COMPLEX(type)                                                                              \
    ((ew_number){EW_WEAK_COMPLEX, 0, AT(type, 2 * offset), AT(type, 2 * offset + 1)})
    // clang-format off
    switch (array->dtype) {
    case EW_BOOL: return (ew_number){.kind = EW_WEAK_BOOL, .integer = AT(uint8_t, offset) != 0};
    case EW_I8: return WHOLE(int8_t);
    case EW_I16: return WHOLE(int16_t);
    case EW_I32: return WHOLE(int32_t);
    case EW_I64: return WHOLE(int64_t);
    case EW_U8: return WHOLE(uint8_t);
    case EW_U16: return WHOLE(uint16_t);
    case EW_U32: return WHOLE(uint32_t);
    case EW_U64: return WHOLE(uint64_t);
    case EW_F16: return real_number(from_f16(AT(uint16_t, offset)));
    case EW_BF16: return real_number(from_bf16(AT(uint16_t, offset)));
    case EW_F32: return real_number(AT(float, offset));
    case EW_F64: return real_number(AT(double, offset));
    case EW_C64: return COMPLEX(float);
    case EW_C128: return COMPLEX(double);
    }
    // clang-format on
    __builtin_unreachable();
}

double rounded_to(ew_dtype dtype, double number) {
    if (dtype == EW_F64 || number == 0 || !isfinite(number))
        return number;
    int fraction_bits = dtype == EW_F32 ? 23 : dtype == EW_F16 ? 10 : 7;
    int last_place = MAX(ilogb(number), dtype == EW_F16 ? -14 : -126) - fraction_bits;
    return ldexp(nearbyint(ldexp(number, -last_place)), last_place);
}

ew_dtype real_dtype(ew_dtype dtype) {
    return dtype == EW_C64 ? EW_F32 : dtype == EW_C128 ? EW_F64 : dtype;
}

const char *shape_text(const ew_value *array) {
    const char *text = "";
    for (int axis = 0; axis < array->rank; axis++)
        text = format_text("%s%s%jd", text, axis ? ", " : "", (intmax_t)array->shape[axis]);
    return text;
}

const char *type_text(const ew_value *array) {
    const char *dtype = ew_dtype_name(array->dtype);
    return array->rank ? format_text("%s[%s]", dtype, shape_text(array)) : dtype;
}
