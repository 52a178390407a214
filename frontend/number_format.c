/* Weak numbers as elements of a dtype, and as text. */
#include "frontend/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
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

static const char *integer_text(ew_unit *unit, wide number) {
    char text[48], *start = text + sizeof text;
    *--start = '\0';
    for (wide rest = number; rest || !*start; rest /= 10)
        *--start = (char)('0' + abs((int)(rest % 10)));
    return ew_format(unit, "%s%s", number < 0 ? "-" : "", start);
}

/* Finds the shortest digits that read back as `value`, and returns the first one's power of ten.
 * printf and strtod agree on the locale's decimal point, which is then dropped. */
static int shortest_digits(double value, ew_dtype dtype, char *digits) {
    char text[48];
    for (int precision = 0; precision < DBL_DECIMAL_DIG; precision++) {
        (void)snprintf(text, sizeof text, "%.*e", precision, value);
        if ((dtype == EW_F32 ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            *digits++ = *at;
    *digits = '\0';
    return (int)strtol(at + 1, NULL, 10);
}

const char *ew_real_text(ew_unit *unit, double value, ew_dtype dtype) {
    static const char zeros[] = "0000000000000000";
    if (!isfinite(value))
        return isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
    const char *sign = signbit(value) ? "-" : "";
    char digits[DBL_DECIMAL_DIG + 1] = "";
    int power = shortest_digits(fabs(value), dtype, digits), count = (int)strlen(digits);
    if (power < -4 || power >= 16)
        return ew_format(unit, "%s%c%s%se%+03d", sign, digits[0], count > 1 ? "." : "", digits + 1,
                         power);
    if (power < 0)
        return ew_format(unit, "%s0.%.*s%s", sign, -power - 1, zeros, digits);
    if (count <= power + 1)
        return ew_format(unit, "%s%s%.*s.0", sign, digits, power + 1 - count, zeros);
    return ew_format(unit, "%s%.*s.%s", sign, power + 1, digits, digits + power + 1);
}

/* A complex number's parts have no ".0". */
static const char *part_text(ew_unit *unit, double value) {
    const char *text = ew_real_text(unit, value, EW_F64);
    int length = (int)strlen(text);
    return ew_format(unit, "%.*s", strcmp(text + length - 2, ".0") == 0 ? length - 2 : length,
                     text);
}

const char *ew_number_text(ew_unit *unit, ew_number number) {
    switch (number.kind) {
    case EW_WEAK_BOOL:
        return number.integer ? "True" : "False";
    case EW_WEAK_INT:
        return integer_text(unit, number.integer);
    case EW_WEAK_FLOAT:
        return ew_real_text(unit, number.real, EW_F64);
    case EW_WEAK_COMPLEX:
        break;
    }
    const char *imag = part_text(unit, number.imag);
    if (number.real == 0 && !signbit(number.real))
        return ew_format(unit, "%sj", imag);
    return ew_format(unit, "(%s%s%sj)", part_text(unit, number.real), *imag == '-' ? "" : "+",
                     imag);
}
