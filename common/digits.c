/* Numbers as text, with the fewest digits that read back as the same value. */
#include "common/digits.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                     1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                     1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                     1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

/* Whether a long double holds this power of ten exactly, and any 64-bit integer. */
static bool is_exact(int64_t exponent) {
    return LDBL_MANT_DIG >= 64 && llabs(exponent) < (int64_t)(sizeof powers / sizeof *powers);
}

static long double scaled(long double number, int64_t exponent) {
    return exponent < 0 ? number / powers[-exponent] : number * powers[exponent];
}

/* One operation on exact operands rounds once. Rounding that to a double is right unless it lies
 * next to a tie. */
bool ew_convert_quickly(uint64_t digits, int64_t exponent, double *result) {
    if (!is_exact(exponent))
        return false;
    if (FLT_EVAL_METHOD == 0 && digits >> DBL_MANT_DIG == 0 && llabs(exponent) <= 22) {
        /* Both are exact in a double too. */
        double value = (double)(int64_t)digits, power = (double)powers[llabs(exponent)];
        *result = exponent < 0 ? value / power : value * power;
        return true;
    }
    long double wide = scaled(digits, exponent);
    *result = (double)(wide * (1 + LDBL_EPSILON));
    return *result == (double)(wide * (1 - LDBL_EPSILON));
}

double ew_rounded_to(ew_dtype dtype, double number) {
    if (dtype == EW_F64 || number == 0 || !isfinite(number))
        return number;
    int fraction_bits = dtype == EW_F32 ? 23 : dtype == EW_F16 ? 10 : 7;
    int last_place = MAX(ilogb(number), dtype == EW_F16 ? -14 : -126) - fraction_bits;
    return ldexp(nearbyint(ldexp(number, -last_place)), last_place);
}

/* Reads the output of printf's %e, whose decimal point is the locale's. */
static ew_decimal split(const char *text) {
    ew_decimal decimal = {.negative = *text == '-'};
    for (text += decimal.negative; *text != 'e'; text++)
        if (*text >= '0' && *text <= '9')
            decimal.digits[decimal.count++] = *text;
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.digits[--decimal.count] = '\0';
    decimal.exponent = (int)strtol(text + 1, NULL, 10);
    return decimal;
}

static ew_numeral with_digits(double number, int count) {
    ew_numeral numeral;
    snprintf(numeral.text, sizeof numeral.text, "%.*e", count - 1, number);
    return numeral;
}

ew_decimal ew_rounded_decimal(double number, int count) {
    return split(with_digits(number, count).text);
}

/* Any decimal of up to so many digits survives a trip through the dtype, so a shorter spelling
 * shows as trailing zeros. */
static int safe_digits(double number, ew_dtype dtype) {
    if (dtype == EW_F64 && fabs(number) >= DBL_MIN)
        return DBL_DIG;
    return dtype == EW_F32 && fabs(number) >= FLT_MIN ? FLT_DIG : 1;
}

/* As ew_rounded_decimal, and gives the double that it reads back as. Gives up next to a tie. */
static bool round_quickly(double number, int count, ew_decimal *decimal, double *read_back) {
    int exponent = number == 0 ? 0 : (int)floor(log10(fabs(number))), shift = count - 1 - exponent;
    long double whole = is_exact(shift) ? scaled(fabs(number), shift) : 0;
    if (whole < powers[count - 1] || whole >= powers[count] - 1)
        return false;
    int64_t digits = llrintl(whole);
    if (fabsl(whole - digits) > 0.49L || !ew_convert_quickly((uint64_t)digits, -shift, read_back))
        return false;
    *read_back = copysign(*read_back, number);
    for (; digits % 10 == 0; digits /= 10)
        count--;
    *decimal = (ew_decimal){.negative = number < 0, .count = count, .exponent = exponent};
    for (; count; digits /= 10)
        decimal->digits[--count] = (char)('0' + digits % 10);
    return true;
}

static ew_numeral away_from_zero(double number, int count) {
    int mode = fegetround();
    fesetround(number < 0 ? FE_DOWNWARD : FE_UPWARD);
    ew_numeral numeral = with_digits(number, count);
    fesetround(mode);
    return numeral;
}

/* A decimal that reads as the double midway between two floats may itself be nearer to either. */
static bool reads_as_other_float(double number, int count, double read_back) {
    bool is_tie = (float)(read_back * (1 + DBL_EPSILON)) != (float)(read_back * (1 - DBL_EPSILON));
    return is_tie && strtof(with_digits(number, count).text, NULL) != number;
}

ew_decimal ew_shortest_decimal(double number, ew_dtype dtype) {
    for (int count = safe_digits(number, dtype);; count++) {
        ew_decimal decimal;
        double read_back;
        if (!round_quickly(number, count, &decimal, &read_back)) {
            ew_numeral trial = with_digits(number, count);
            decimal = split(trial.text);
            read_back = strtod(trial.text, NULL);
        }
        if (count == DBL_DECIMAL_DIG ||
            (ew_rounded_to(dtype, read_back) == number &&
             !(dtype == EW_F32 && reads_as_other_float(number, count, read_back))))
            return decimal;
        /* The gap above a power of two is twice that below, so a farther decimal may do. */
        if (frexp(fabs(number), &(int){0}) == 0.5) {
            ew_numeral farther = away_from_zero(number, count);
            if (ew_rounded_to(dtype, strtod(farther.text, NULL)) == number)
                return split(farther.text);
        }
    }
}

static char digit_at(const ew_decimal *decimal, int index) {
    return (char)(index >= 0 && index < decimal->count ? decimal->digits[index] : '0');
}

ew_numeral ew_positional(const ew_decimal *decimal) {
    ew_numeral numeral = {""};
    char *end = stpcpy(numeral.text, decimal->negative ? "-" : "");
    for (int i = MIN(decimal->exponent, 0); i < MAX(decimal->count, decimal->exponent + 1); i++) {
        *end++ = digit_at(decimal, i);
        if (i == decimal->exponent)
            *end++ = '.';
    }
    return numeral;
}

ew_numeral ew_scientific(const ew_decimal *decimal, int fraction_digits, int exponent_digits) {
    ew_numeral numeral = {""};
    char *end = stpcpy(numeral.text, decimal->negative ? "-" : "");
    for (int i = 0; i < MAX(decimal->count, fraction_digits + 1); i++) {
        *end++ = digit_at(decimal, i);
        if (i == 0)
            *end++ = '.';
    }
    sprintf(end, "e%+0*d", exponent_digits + 1, decimal->exponent);
    return numeral;
}

/* A whole number ends in ".0" if `marked`, and else has no point. */
static char *append_float(char *end, double number, ew_dtype dtype, double large, bool marked) {
    if (!isfinite(number))
        return stpcpy(end, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
    ew_decimal decimal = ew_shortest_decimal(number, dtype);
    bool plain = number == 0 || (fabs(number) >= 1e-4 && fabs(number) < large);
    ew_numeral numeral = plain ? ew_positional(&decimal) : ew_scientific(&decimal, 0, 2);
    char *point = strchr(numeral.text, '.');
    if (!point[1] && marked)
        point[1] = '0';
    else if (!point[1] || point[1] == 'e')
        memmove(point, point + 1, strlen(point));
    return stpcpy(end, numeral.text);
}

bool ew_is_written_as_sum(ew_number number) {
    return number.kind == EW_WEAK_COMPLEX && (number.real != 0 || signbit(number.real));
}

static void append_complex(char *end, ew_number number, ew_dtype part, double large) {
    if (ew_is_written_as_sum(number)) {
        end = append_float(end, number.real, part, large, false);
        if (!signbit(number.imag) || isnan(number.imag))
            *end++ = '+';
    }
    *append_float(end, number.imag, part, large, false) = 'j';
}

/* printf has no format for 128 bits. */
static void append_integer(char *end, ew_number number) {
    char text[48], *start = text + sizeof text;
    *--start = '\0';
    for (__typeof__(number.integer) rest = number.integer; rest || !*start; rest /= 10)
        *--start = (char)('0' + abs((int)(rest % 10)));
    stpcpy(stpcpy(end, number.integer < 0 ? "-" : ""), start);
}

ew_numeral ew_numeral_of(ew_number number, ew_dtype real, double large) {
    ew_numeral numeral = {""};
    switch (number.kind) {
    case EW_WEAK_BOOL:
        stpcpy(numeral.text, number.integer ? "True" : "False");
        break;
    case EW_WEAK_INT:
        append_integer(numeral.text, number);
        break;
    case EW_WEAK_FLOAT:
        append_float(numeral.text, number.real, real, large, true);
        break;
    case EW_WEAK_COMPLEX:
        append_complex(numeral.text, number, real, large);
        break;
    }
    return numeral;
}
