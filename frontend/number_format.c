/* Weak numbers as elements of a dtype, and as text. */
#include "frontend/number.h"

#include "common/digits.h"

#include <math.h>
#include <string.h>

#include "frontend/arithmetic/convert.h"

__extension__ typedef __int128 wide;

typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} any_real;

static double load_real(ew_dtype dtype, const void *element) {
    any_real value = {0};
    memcpy(&value, element, ew_dtype_size(dtype));
    if (ew_is_half(dtype))
        return dtype == EW_F16 ? ew_f32_from_f16(value.u16) : ew_f32_from_bf16(value.u16);
    return dtype == EW_F32 ? value.f32 : value.f64;
}

static wide load_integer(ew_dtype dtype, const void *element) {
    any_real value = {0};
    size_t size = ew_dtype_size(dtype);
    memcpy(&value, element, size);
    wide bits = size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
    wide span = (wide)1 << 8 * size;
    return ew_dtype_kind(dtype) == 'i' && bits >= span / 2 ? bits - span : bits;
}

ew_number ew_number_load(ew_dtype dtype, const void *element) {
    ew_dtype part = ew_part_dtype(dtype);
    if (dtype == EW_BOOL)
        return (ew_number){.kind = EW_WEAK_BOOL, .integer = load_integer(dtype, element) != 0};
    if (ew_has_kind(dtype, "iu"))
        return (ew_number){.kind = EW_WEAK_INT, .integer = load_integer(dtype, element)};
    if (part == dtype)
        return (ew_number){.kind = EW_WEAK_FLOAT, .real = load_real(dtype, element)};
    return (ew_number){.kind = EW_WEAK_COMPLEX,
                       .real = load_real(part, element),
                       .imag = load_real(part, (const char *)element + ew_dtype_size(part))};
}

/* These two return whether the number fits. */
static bool store_real(double number, ew_dtype dtype, void *element) {
    any_real value = {.f64 = number};
    if (dtype == EW_F32)
        value.f32 = (float)number;
    if (ew_is_half(dtype))
        value.u16 = (dtype == EW_F16 ? ew_f16_from_f32 : ew_bf16_from_f32)(ew_round_to_odd(number));
    memcpy(element, &value, ew_dtype_size(dtype));
    return !isfinite(number) || isfinite(load_real(dtype, element));
}

static bool store_integer(wide number, ew_dtype dtype, void *element) {
    size_t size = ew_dtype_size(dtype);
    any_real value = size == 1   ? (any_real){.u8 = (uint8_t)number}
                     : size == 2 ? (any_real){.u16 = (uint16_t)number}
                     : size == 4 ? (any_real){.u32 = (uint32_t)number}
                                 : (any_real){.u64 = (uint64_t)number};
    memcpy(element, &value, size);
    return load_integer(dtype, element) == number;
}

ew_number_fault ew_number_store(ew_number number, ew_dtype dtype, void *element) {
    bool whole = number.kind <= EW_WEAK_INT, fits;
    double real = whole ? (double)number.integer : number.real;
    double imag = number.kind == EW_WEAK_COMPLEX ? number.imag : 0;
    ew_dtype part = ew_part_dtype(dtype);
    if (dtype == EW_BOOL)
        fits = store_integer(real != 0 || imag != 0, dtype, element);
    else if (part != dtype)
        fits = store_real(real, part, element) &&
               store_real(imag, part, (char *)element + ew_dtype_size(part));
    else if (number.kind == EW_WEAK_COMPLEX)
        return (ew_number_fault){EW_ERROR_TYPE, "a complex number needs a complex dtype"};
    else if (ew_dtype_kind(dtype) == 'f')
        fits = store_real(real, dtype, element);
    else
        fits = fabs(real) < 0x1p65 &&
               store_integer(whole ? number.integer : (wide)real, dtype, element);
    if (!fits)
        return (ew_number_fault){EW_ERROR_OVERFLOW, "the number does not fit its dtype"};
    return (ew_number_fault){EW_OK, NULL};
}

const char *ew_real_text(ew_unit *unit, double value, ew_dtype dtype) {
    ew_number number = {EW_WEAK_FLOAT, .real = value};
    return ew_format(unit, "%s", ew_numeral_of(number, dtype, EW_PYTHON_LARGE).text);
}

const char *ew_number_text(ew_unit *unit, ew_number number) {
    return ew_format(unit, ew_is_written_as_sum(number) ? "(%s)" : "%s",
                     ew_numeral_of(number, EW_F64, EW_PYTHON_LARGE).text);
}
