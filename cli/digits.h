/* Numbers as text, with the fewest digits that read back as the same value. */
#ifndef CLI_DIGITS_H
#define CLI_DIGITS_H

#include "ewise.h"

typedef struct {
    char text[96];
} Spelling;

/* The finite number d.ddd x 10^exponent. Only zero's digits end in 0. */
typedef struct {
    bool negative;
    char digits[32];
    int count, exponent;
} Decimal;

/* The double nearest to digits x 10^exponent, unless that takes strtod to find. */
bool convert_quickly(uint64_t digits, int64_t exponent, double *result);
Decimal shortest_decimal(double number, ew_dtype dtype);
/* Rounded to at most `count` digits. */
Decimal rounded_decimal(double number, int count);

/* "12.5", or "12." for a whole number. */
Spelling positional(const Decimal *decimal);
/* "1.250e+01", with at least so many digits after the point and in the exponent. */
Spelling scientific(const Decimal *decimal, int fraction_digits, int exponent_digits);

/* As Python spells a number, less the parentheses around a complex one. Floats from `large` up
 * take an exponent. */
Spelling spell_number(ew_number number, ew_dtype dtype, double large);

#endif
