/* Numbers as text, with the fewest digits that read back as the same value. */
#include "cli/digits.h"

#include "cli/array.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Reads the output of printf's %e. */
static Decimal split(const char *text) {
    Decimal decimal = {.negative = *text == '-'};
    for (text += decimal.negative; *text != 'e'; text++)
        if (*text != '.')
            decimal.digits[decimal.count++] = *text;
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.digits[--decimal.count] = '\0';
    decimal.exponent = (int)strtol(text + 1, NULL, 10);
    return decimal;
}

static Spelling with_digits(double number, int count) {
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%.*e", count - 1, number);
    return spelling;
}

Decimal rounded_decimal(double number, int count) {
    return split(with_digits(number, count).text);
}

/* Any decimal of up to so many digits survives a trip through the dtype, so a shorter spelling
 * shows as trailing zeros. */
static int safe_digits(double number, ew_dtype dtype) {
    if (dtype == EW_F64 && fabs(number) >= DBL_MIN)
        return DBL_DIG;
    return dtype == EW_F32 && fabs(number) >= FLT_MIN ? FLT_DIG : 1;
}

Decimal shortest_decimal(double number, ew_dtype dtype) {
    for (int count = safe_digits(number, dtype);; count++) {
        Spelling trial = with_digits(number, count);
        if (count == DBL_DECIMAL_DIG || rounded_to(dtype, strtod(trial.text, NULL)) == number)
            return split(trial.text);
    }
}

static char digit_at(const Decimal *decimal, int index) {
    return (char)(index >= 0 && index < decimal->count ? decimal->digits[index] : '0');
}

Spelling positional(const Decimal *decimal) {
    Spelling spelling = {""};
    char *end = stpcpy(spelling.text, decimal->negative ? "-" : "");
    for (int i = MIN(decimal->exponent, 0); i < MAX(decimal->count, decimal->exponent + 1); i++) {
        *end++ = digit_at(decimal, i);
        if (i == decimal->exponent)
            *end++ = '.';
    }
    return spelling;
}

Spelling scientific(const Decimal *decimal, int fraction_digits, int exponent_digits) {
    Spelling spelling = {""};
    char *end = stpcpy(spelling.text, decimal->negative ? "-" : "");
    for (int i = 0; i < MAX(decimal->count, fraction_digits + 1); i++) {
        *end++ = digit_at(decimal, i);
        if (i == 0)
            *end++ = '.';
    }
    sprintf(end, "e%+0*d", exponent_digits + 1, decimal->exponent);
    return spelling;
}

/* A whole number ends in ".0" if `marked`, and else has no point. */
static char *append_float(char *end, double number, ew_dtype dtype, double large, bool marked) {
    if (!isfinite(number))
        return stpcpy(end, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
    Decimal decimal = shortest_decimal(number, dtype);
    bool plain = number == 0 || (fabs(number) >= 1e-4 && fabs(number) < large);
    Spelling spelling = plain ? positional(&decimal) : scientific(&decimal, 0, 2);
    char *point = strchr(spelling.text, '.');
    if (!point[1] && marked)
        point[1] = '0';
    else if (!point[1] || point[1] == 'e')
        memmove(point, point + 1, strlen(point));
    return stpcpy(end, spelling.text);
}

static void append_complex(char *end, ew_number number, ew_dtype part, double large) {
    if (number.real != 0 || signbit(number.real)) {
        end = append_float(end, number.real, part, large, false);
        if (!signbit(number.imag) || isnan(number.imag))
            *end++ = '+';
    }
    *append_float(end, number.imag, part, large, false) = 'j';
}

Spelling spell_number(ew_number number, ew_dtype dtype, double large) {
    Spelling spelling = {""};
    switch (number.kind) {
    case EW_WEAK_BOOL:
        sprintf(spelling.text, "%s", number.integer ? "True" : "False");
        break;
    case EW_WEAK_INT:
        sprintf(spelling.text, "%s%ju", number.integer < 0 ? "-" : "",
                (uintmax_t)(number.integer < 0 ? -number.integer : number.integer));
        break;
    case EW_WEAK_FLOAT:
        append_float(spelling.text, number.real, dtype, large, true);
        break;
    case EW_WEAK_COMPLEX:
        append_complex(spelling.text, number, real_dtype(dtype), large);
        break;
    }
    return spelling;
}
