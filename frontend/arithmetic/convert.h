/* Conversions between f32, its bits and the halves. They have no branch, so loops vectorise.
 * codegen/prelude.c describes the format of the files in this folder. */

//: ew_f16
typedef unsigned short ew_f16; /* the bits of an IEEE binary16 */

//: ew_bf16
typedef unsigned short ew_bf16; /* the upper half of a float's bits */

//: ew_float_bits
static inline unsigned ew_float_bits(float a) {
    union {
        float value;
        unsigned bits;
    } both = {a};
    return both.bits;
}

//: ew_float_with_bits
static inline float ew_float_with_bits(unsigned bits) {
    union {
        unsigned bits;
        float value;
    } both = {bits};
    return both.value;
}

//: ew_f32_from_f16
static inline float ew_f32_from_f16(ew_f16 a) {
    int magnitude = a & 0x7fff;
    unsigned rebiased = ((unsigned)magnitude << 13) + (magnitude < 0x7c00 ? 112U : 224U) * 0x800000;
    unsigned subnormal = ew_float_bits((float)magnitude / 16777216);
    return ew_float_with_bits((a & 0x8000U) << 16 | (magnitude < 0x400 ? subnormal : rebiased));
}

//: ew_f16_from_f32
static inline ew_f16 ew_f16_from_f32(float a) {
    unsigned bits = ew_float_bits(a), magnitude = bits & 0x7fffffff;
    unsigned normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
    /* Floats near 0.5 are as far apart as subnormal halves, so the addition does the rounding. */
    unsigned subnormal = ew_float_bits(ew_float_with_bits(magnitude) + 0.5f) - 0x3f000000;
    unsigned rounded = magnitude < 0x38800000 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
    return (ew_f16)((bits >> 16 & 0x8000) | (magnitude > 0x7f800000 ? 0x7e00 : rounded));
}

//: ew_f32_from_bf16
static inline float ew_f32_from_bf16(ew_bf16 a) {
    return ew_float_with_bits((unsigned)a << 16);
}

//: ew_bf16_from_f32
static inline ew_bf16 ew_bf16_from_f32(float a) {
    unsigned bits = ew_float_bits(a);
    return (ew_bf16)((a != a ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

//: ew_round_to_odd
/* Truncates, and sets the last bit if that lost anything: a second rounding then does no harm. */
static inline float ew_round_to_odd(double a) {
    double nearest = (float)a;
    unsigned truncated = ew_float_bits((float)a) - (fabs(nearest) > fabs(a));
    return ew_float_with_bits(truncated | (nearest != a));
}
