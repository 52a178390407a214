/* Numbers as text, with the fewest digits that read back as the same value. */
#ifndef EW_DIGITS_H
#define EW_DIGITS_H

#include "ewise.h"

/* From here up, Python writes a float with an exponent. */
#define EW_PYTHON_LARGE 1e16

typedef struct {
    char text[96];
} ew_numeral;

/* The finite number d.ddd x 10^exponent. Only zero's digits end in 0. */
typedef struct {
    bool negative;
    char digits[32];
    int count, exponent;
} ew_decimal;

/* The value of a floating dtype that is nearest to `number`, were there no largest one. */
double ew_rounded_to(ew_dtype dtype, double number);
/* The double nearest to digits x 10^exponent, unless that takes strtod to find. */
bool ew_convert_quickly(uint64_t digits, int64_t exponent, double *result);
ew_decimal ew_shortest_decimal(double number, ew_dtype dtype);
/* Rounded to at most `count` digits. */
ew_decimal ew_rounded_decimal(double number, int count);

/* "12.5", or "12." for a whole number. */
ew_numeral ew_positional(const ew_decimal *decimal);
/* "1.250e+01", with at least so many digits after the point and in the exponent. */
ew_numeral ew_scientific(const ew_decimal *decimal, int fraction_digits, int exponent_digits);

/* As Python spells a number in any locale, less the parentheses around a complex one. A float, or a
 * complex number's part, is of the dtype `real`, and takes an exponent from `large` up. */
ew_numeral ew_numeral_of(ew_number number, ew_dtype real, double large);
/* Whether that text has two parts, which Python puts in parentheses. */
bool ew_is_written_as_sum(ew_number number);

#endif
