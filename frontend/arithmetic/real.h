/* Arithmetic in f32 and f64 that C has no operator or function for. */

//: ew_product_REAL
static inline REAL ew_product_REAL(REAL a, REAL b) {
    return a * b;
}

//: ew_square_REAL
static inline REAL ew_square_REAL(REAL a) {
    return ew_product_REAL(a, a);
}

//: ew_reciprocal_REAL
static inline REAL ew_reciprocal_REAL(REAL a) {
    return 1 / a;
}

//: ew_rsqrt_REAL
static inline REAL ew_rsqrt_REAL(REAL a) {
    return 1 / sqrt(a);
}

//: ew_sign_REAL
static inline REAL ew_sign_REAL(REAL a) {
    return a == 0 ? 0 : a != a ? a : copysign(1.0, a);
}

//: ew_signbit_REAL
static inline int ew_signbit_REAL(REAL a) {
    return copysign(1.0, a) < 0;
}

//: ew_isnan_REAL
static inline int ew_isnan_REAL(REAL a) {
    return a != a;
}

//: ew_isinf_REAL
static inline int ew_isinf_REAL(REAL a) {
    return fabs(a) == INFINITY;
}

//: ew_isfinite_REAL
static inline int ew_isfinite_REAL(REAL a) {
    return fabs(a) < INFINITY;
}

//: ew_minimum_REAL
/* NaN if either is, and -0 is less than +0. */
static inline REAL ew_minimum_REAL(REAL a, REAL b) {
    REAL lesser = a < b ? a : b;
    lesser = (a == b) & ew_signbit_REAL(a) ? a : lesser;
    return a != a ? a : lesser;
}

//: ew_maximum_REAL
/* NaN if either is, and +0 is greater than -0. */
static inline REAL ew_maximum_REAL(REAL a, REAL b) {
    REAL greater = a > b ? a : b;
    greater = (a == b) & ew_signbit_REAL(b) ? a : greater;
    return a != a ? a : greater;
}

//: ew_fmin_REAL
static inline REAL ew_fmin_REAL(REAL a, REAL b) {
    return a != a ? b : b != b ? a : ew_minimum_REAL(a, b);
}

//: ew_fmax_REAL
static inline REAL ew_fmax_REAL(REAL a, REAL b) {
    return a != a ? b : b != b ? a : ew_maximum_REAL(a, b);
}

//: ew_remainder_REAL
/* Has the sign of b. */
static inline REAL ew_remainder_REAL(REAL a, REAL b) {
    REAL rest = fmod(a, b);
    return rest == 0 ? copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

//: ew_floor_divide_REAL
/* Agrees with the exact remainder, which floor(a / b) does not: 1 // 0.1 is 9. */
static inline REAL ew_floor_divide_REAL(REAL a, REAL b) {
    REAL rest = fmod(a, b);
    REAL whole = (a - rest) / b - (REAL)(rest != 0 && (rest < 0) != (b < 0));
    if (b == 0)
        return a / b;
    if (whole == 0)
        return copysign(0.0, a / b);
    return floor(whole) + (REAL)(whole - floor(whole) > 0.5);
}

//: ew_pow_scalar_REAL
static inline REAL ew_pow_scalar_REAL(REAL a, REAL b) {
    if (b == 2)
        return ew_square_REAL(a);
    return b == 0.5 ? sqrt(a) : b == 1 ? a : b == -1 ? 1 / a : pow(a, b);
}

//: ew_logaddexp_REAL
static inline REAL ew_logaddexp_REAL(REAL a, REAL b) {
    return (a > b ? a : b) + log1p(exp(a == b ? 0 : -fabs(a - b)));
}

//: ew_ldexp_REAL
static inline REAL ew_ldexp_REAL(REAL a, long long b) {
    return ldexp(a, b < -4096 ? -4096 : b > 4096 ? 4096 : (int)b);
}
