/* Integer arithmetic. It wraps, and is defined for every operand. */

//: ew_add_INT i32 i64
static inline INT ew_add_INT(INT a, INT b) {
    return (INT)((WIDE)a + (WIDE)b);
}

//: ew_subtract_INT i32 i64
static inline INT ew_subtract_INT(INT a, INT b) {
    return (INT)((WIDE)a - (WIDE)b);
}

//: ew_multiply_INT i32 i64 u16
static inline INT ew_multiply_INT(INT a, INT b) {
    return (INT)((WIDE)a * (WIDE)b);
}

//: ew_negative_INT i32 i64
static inline INT ew_negative_INT(INT a) {
    return (INT)(0 - (WIDE)a);
}

//: ew_square_INT
static inline INT ew_square_INT(INT a) {
    return (INT)((WIDE)a * (WIDE)a);
}

//: ew_abs_SIGNED
static inline SIGNED ew_abs_SIGNED(SIGNED a) {
    return (SIGNED)(a < 0 ? 0 - (WIDE)a : (WIDE)a);
}

//: ew_sign_SIGNED
static inline SIGNED ew_sign_SIGNED(SIGNED a) {
    return (SIGNED)((a > 0) - (a < 0));
}

//: ew_sign_UNSIGNED
static inline UNSIGNED ew_sign_UNSIGNED(UNSIGNED a) {
    return a != 0;
}

//: ew_reciprocal_SIGNED
static inline SIGNED ew_reciprocal_SIGNED(SIGNED a) {
    return a == 1 || a == -1 ? a : 0;
}

//: ew_reciprocal_UNSIGNED
static inline UNSIGNED ew_reciprocal_UNSIGNED(UNSIGNED a) {
    return a == 1;
}

//: ew_floor_divide_UNSIGNED
static inline UNSIGNED ew_floor_divide_UNSIGNED(UNSIGNED a, UNSIGNED b) {
    return b ? a / b : 0;
}

//: ew_floor_divide_SIGNED
/* Rounds down with one unsigned division: for n < 0 < d, n // d is ~(~n / d). */
static inline SIGNED ew_floor_divide_SIGNED(SIGNED a, SIGNED b) {
    UNSIGNED dividend = (UNSIGNED)(b < 0 ? 0 - (WIDE)a : (WIDE)a);
    UNSIGNED divisor = (UNSIGNED)(b < 0 ? 0 - (WIDE)b : (WIDE)b);
    UNSIGNED flip = (UNSIGNED) - (((b < 0) & (a > 0)) | ((b > 0) & (a < 0)));
    return (SIGNED)(ew_floor_divide_UNSIGNED(dividend ^ flip, divisor) ^ flip);
}

//: ew_remainder_INT
static inline INT ew_remainder_INT(INT a, INT b) {
    return (INT)((WIDE)(b ? a : 0) - (WIDE)ew_floor_divide_INT(a, b) * (WIDE)b);
}

//: ew_fmod_SIGNED
static inline SIGNED ew_fmod_SIGNED(SIGNED a, SIGNED b) {
    return b == 0 || b == -1 ? 0 : a % b;
}

//: ew_pow_UNSIGNED
static inline UNSIGNED ew_pow_UNSIGNED(UNSIGNED a, UNSIGNED b) {
    WIDE power = 1;
    for (WIDE square = a; b; b >>= 1, square *= square)
        power *= b & 1 ? square : 1;
    return (UNSIGNED)power;
}

//: ew_pow_SIGNED
static inline SIGNED ew_pow_SIGNED(SIGNED a, SIGNED b) {
    if (b < 0 && a != 1 && a != -1)
        return 0;
    return (SIGNED)ew_pow_UNSIGNED((UNSIGNED)a, (UNSIGNED)(b < 0 ? b & 1 : b));
}

//: ew_bitwise_left_shift_INT
static inline INT ew_bitwise_left_shift_INT(INT a, INT b) {
    return (UNSIGNED)b < BITS ? (INT)((WIDE)a << b) : 0;
}

//: ew_bitwise_right_shift_SIGNED
static inline SIGNED ew_bitwise_right_shift_SIGNED(SIGNED a, SIGNED b) {
    return (SIGNED)(a >> ((UNSIGNED)b < BITS ? b : BITS - 1));
}

//: ew_bitwise_right_shift_UNSIGNED
static inline UNSIGNED ew_bitwise_right_shift_UNSIGNED(UNSIGNED a, UNSIGNED b) {
    return b < BITS ? (UNSIGNED)(a >> b) : 0;
}

//: ew_minimum_INT
static inline INT ew_minimum_INT(INT a, INT b) {
    return a < b ? a : b;
}

//: ew_maximum_INT
static inline INT ew_maximum_INT(INT a, INT b) {
    return a > b ? a : b;
}

//: ew_equal_INT
static inline int ew_equal_INT(INT a, INT b) {
    return a == b;
}

//: ew_not_equal_INT
static inline int ew_not_equal_INT(INT a, INT b) {
    return a != b;
}

//: ew_less_INT
static inline int ew_less_INT(INT a, INT b) {
    return a < b;
}

//: ew_less_equal_INT
static inline int ew_less_equal_INT(INT a, INT b) {
    return a <= b;
}

//: ew_greater_INT
static inline int ew_greater_INT(INT a, INT b) {
    return a > b;
}

//: ew_greater_equal_INT
static inline int ew_greater_equal_INT(INT a, INT b) {
    return a >= b;
}

//: ew_order_i64_u64
/* -1, 0 or 1 as a is less than, equal to or greater than b. */
static inline int ew_order_i64_u64(long long a, unsigned long long b) {
    return a < 0 || (unsigned long long)a < b ? -1 : (unsigned long long)a > b;
}

//: ew_order_u64_i64
static inline int ew_order_u64_i64(unsigned long long a, long long b) {
    return -ew_order_i64_u64(b, a);
}

//: ew_INT_from_REAL
/* Saturates, and NaN gives 0. */
static inline INT ew_INT_from_REAL(REAL a) {
    return a >= (REAL)HIGHEST ? HIGHEST : a > (REAL)LOWEST ? (INT)a : a < 0 ? LOWEST : 0;
}

//: ew_ignore_ANY
/* For a result that is the same whatever the operand. */
static inline int ew_ignore_ANY(ANY a, int result) {
    (void)a;
    return result;
}
