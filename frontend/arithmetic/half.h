/* Arithmetic in f16 and bf16. What is not here is computed in f32 and rounded. */

//: ew_HALF_from_f64
static inline ew_HALF ew_HALF_from_f64(double a) {
    return ew_HALF_from_f32(ew_round_to_odd(a));
}

//: ew_add_HALF
static inline ew_HALF ew_add_HALF(ew_HALF a, ew_HALF b) {
    return ew_HALF_from_f32(ew_f32_from_HALF(a) + ew_f32_from_HALF(b));
}

//: ew_subtract_HALF
static inline ew_HALF ew_subtract_HALF(ew_HALF a, ew_HALF b) {
    return ew_HALF_from_f32(ew_f32_from_HALF(a) - ew_f32_from_HALF(b));
}

//: ew_multiply_HALF
static inline ew_HALF ew_multiply_HALF(ew_HALF a, ew_HALF b) {
    return ew_HALF_from_f32(ew_f32_from_HALF(a) * ew_f32_from_HALF(b));
}

//: ew_negative_HALF
static inline ew_HALF ew_negative_HALF(ew_HALF a) {
    return a ^ 0x8000;
}

//: ew_abs_HALF
static inline ew_HALF ew_abs_HALF(ew_HALF a) {
    return a & 0x7fff;
}

//: ew_signbit_HALF
static inline int ew_signbit_HALF(ew_HALF a) {
    return a >> 15;
}

//: ew_copysign_HALF
static inline ew_HALF ew_copysign_HALF(ew_HALF a, ew_HALF b) {
    return (a & 0x7fff) | (b & 0x8000);
}

//: ew_nextafter_HALF
static inline ew_HALF ew_nextafter_HALF(ew_HALF a, ew_HALF b) {
    float from = ew_f32_from_HALF(a), to = ew_f32_from_HALF(b);
    if (from != from)
        return a;
    if (to != to || from == to)
        return b;
    if (from == 0)
        return (b & 0x8000) | 1;
    return (ew_HALF)((from < to) == (from > 0) ? a + 1 : a - 1);
}

//: ew_fma_HALF
static inline ew_HALF ew_fma_HALF(ew_HALF a, ew_HALF b, ew_HALF c) {
    double product = (double)ew_f32_from_HALF(a) * ew_f32_from_HALF(b);
    double addend = ew_f32_from_HALF(c), sum = product + addend;
    /* A term too small to change the sum must still break a tie in the last rounding. */
    double lost = fabs(product) > fabs(addend) ? product - sum + addend : addend - sum + product;
    return ew_HALF_from_f64(fabs(lost) > 0 ? sum + copysign(sum * 1e-14, lost) : sum);
}
