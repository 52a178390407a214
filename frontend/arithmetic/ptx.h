/* What a GPU does in an instruction or two. Each body goes in front of the portable one. */

//: ew_f32_from_f16 sm_50
static inline float ew_f32_from_f16(ew_f16 a) {
    float result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(a));
    return result;
}

//: ew_HALF_from_f32 f16 sm_50
//: ew_HALF_from_f32 bf16 sm_80
static inline ew_HALF ew_HALF_from_f32(float a) {
    ew_HALF result;
    asm("cvt.rn.HALF.f32 %0, %1;" : "=h"(result) : "f"(a));
    return result;
}

//: ew_HALF_from_f64 f16 sm_50
//: ew_HALF_from_f64 bf16 sm_90
static inline ew_HALF ew_HALF_from_f64(double a) {
    ew_HALF result;
    asm("cvt.rn.HALF.f64 %0, %1;" : "=h"(result) : "d"(a));
    return result;
}

//: ew_add_HALF f16 sm_53
//: ew_add_HALF bf16 sm_90
static inline ew_HALF ew_add_HALF(ew_HALF a, ew_HALF b) {
    ew_HALF result;
    asm("add.rn.HALF %0, %1, %2;" : "=h"(result) : "h"(a), "h"(b));
    return result;
}

//: ew_subtract_HALF f16 sm_53
//: ew_subtract_HALF bf16 sm_90
static inline ew_HALF ew_subtract_HALF(ew_HALF a, ew_HALF b) {
    ew_HALF result;
    asm("sub.rn.HALF %0, %1, %2;" : "=h"(result) : "h"(a), "h"(b));
    return result;
}

//: ew_multiply_HALF f16 sm_53
//: ew_multiply_HALF bf16 sm_90
static inline ew_HALF ew_multiply_HALF(ew_HALF a, ew_HALF b) {
    ew_HALF result;
    asm("mul.rn.HALF %0, %1, %2;" : "=h"(result) : "h"(a), "h"(b));
    return result;
}

//: ew_INT_from_f32 i8 i16 i32 u8 u16 u32 sm_50
static inline INT ew_INT_from_f32(float a) {
    int result;
    asm("cvt.rzi.sat.INT.f32 %0, %1;" : "=r"(result) : "f"(a));
    return (INT)result;
}

//: ew_minimum_f32 sm_80
static inline float ew_minimum_f32(float a, float b) {
    float result;
    asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
}

//: ew_maximum_f32 sm_80
static inline float ew_maximum_f32(float a, float b) {
    float result;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
}

//: ew_rsqrt_REAL sm_50
static inline REAL ew_rsqrt_REAL(REAL a) {
    return rsqrt(a);
}

//: ew_turn_COMPLEX sm_50
static inline ew_COMPLEX ew_turn_COMPLEX(REAL angle) {
    ew_COMPLEX result;
    sincos(angle, &result.im, &result.re);
    return result;
}
