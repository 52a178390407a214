/* Complex arithmetic, order and parts. */

//: ew_COMPLEX
typedef struct {
    REAL re, im;
} ew_COMPLEX;

//: ew_complex_REAL
static inline ew_COMPLEX ew_complex_REAL(REAL re, REAL im) {
    ew_COMPLEX result = {re, im};
    return result;
}

//: ew_add_COMPLEX
static inline ew_COMPLEX ew_add_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_complex_REAL(a.re + b.re, a.im + b.im);
}

//: ew_subtract_COMPLEX
static inline ew_COMPLEX ew_subtract_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_complex_REAL(a.re - b.re, a.im - b.im);
}

//: ew_negative_COMPLEX
static inline ew_COMPLEX ew_negative_COMPLEX(ew_COMPLEX a) {
    return ew_complex_REAL(-a.re, -a.im);
}

//: ew_conj_COMPLEX
static inline ew_COMPLEX ew_conj_COMPLEX(ew_COMPLEX a) {
    return ew_complex_REAL(a.re, -a.im);
}

//: ew_multiply_COMPLEX
static inline ew_COMPLEX ew_multiply_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_complex_REAL(ew_product_REAL(a.re, b.re) - ew_product_REAL(a.im, b.im),
                           ew_product_REAL(a.re, b.im) + ew_product_REAL(a.im, b.re));
}

//: ew_square_COMPLEX
static inline ew_COMPLEX ew_square_COMPLEX(ew_COMPLEX a) {
    return ew_multiply_COMPLEX(a, a);
}

//: ew_scale_COMPLEX
static inline ew_COMPLEX ew_scale_COMPLEX(ew_COMPLEX a, REAL factor) {
    return ew_complex_REAL(ew_product_REAL(a.re, factor), ew_product_REAL(a.im, factor));
}

//: ew_larger_part_COMPLEX
static inline REAL ew_larger_part_COMPLEX(ew_COMPLEX a) {
    return fabs(a.re) > fabs(a.im) ? fabs(a.re) : fabs(a.im);
}

//: ew_safe_scale_REAL
/* A power of 4 that moves numbers of this size away from overflow and underflow. */
static inline REAL ew_safe_scale_REAL(REAL size) {
    return size > LARGEST / 4 ? 0.25 : size < SMALLEST / EPSILON ? 1 / (EPSILON * EPSILON) : 1;
}

//: ew_divide_COMPLEX
static inline ew_COMPLEX ew_divide_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    REAL top = ew_larger_part_COMPLEX(a), bottom = ew_larger_part_COMPLEX(b);
    REAL scale = ew_safe_scale_REAL(top > bottom ? top : bottom);
    /* Dividing by the larger part of b first keeps every term in range. */
    int upright = fabs(b.re) < fabs(b.im);
    ew_COMPLEX n = ew_scale_COMPLEX(upright ? ew_complex_REAL(a.im, -a.re) : a, scale);
    ew_COMPLEX d = ew_scale_COMPLEX(upright ? ew_complex_REAL(b.im, -b.re) : b, scale);
    REAL ratio = d.im / d.re, length = d.re + ew_product_REAL(d.im, ratio);
    REAL re = n.re + ew_product_REAL(n.im, ratio), im = n.im - ew_product_REAL(n.re, ratio);
    int by_zero = d.re == 0 && d.im == 0;
    return ew_complex_REAL((by_zero ? a.re : re) / (by_zero ? 0 : length),
                           (by_zero ? a.im : im) / (by_zero ? 0 : length));
}

//: ew_reciprocal_COMPLEX
static inline ew_COMPLEX ew_reciprocal_COMPLEX(ew_COMPLEX a) {
    REAL scale = ew_larger_part_COMPLEX(a) > LARGEST / 4 ? 0.25 : 1;
    REAL re = a.re * scale, im = a.im * scale;
    int upright = fabs(re) < fabs(im);
    REAL ratio = upright ? re / im : im / re;
    REAL length = upright ? ew_product_REAL(re, ratio) + im : re + ew_product_REAL(im, ratio);
    return ew_complex_REAL((upright ? ratio : 1) * scale / length,
                           (upright ? -1 : -ratio) * scale / length);
}

//: ew_abs_COMPLEX
static inline REAL ew_abs_COMPLEX(ew_COMPLEX a) {
    return hypot(a.re, a.im);
}

//: ew_sign_COMPLEX
static inline ew_COMPLEX ew_sign_COMPLEX(ew_COMPLEX a) {
    if (ew_isinf_REAL(a.re) != ew_isinf_REAL(a.im))
        return ew_isinf_REAL(a.re) ? ew_complex_REAL(copysign(1.0, a.re), 0)
                                   : ew_complex_REAL(0, copysign(1.0, a.im));
    a = ew_scale_COMPLEX(a, ew_safe_scale_REAL(ew_larger_part_COMPLEX(a)));
    REAL length = hypot(a.re, a.im);
    return length == 0 ? ew_complex_REAL(0, 0) : ew_complex_REAL(a.re / length, a.im / length);
}

//: ew_round_COMPLEX
static inline ew_COMPLEX ew_round_COMPLEX(ew_COMPLEX a) {
    return ew_complex_REAL(rint(a.re), rint(a.im));
}

//: ew_isnan_COMPLEX
static inline int ew_isnan_COMPLEX(ew_COMPLEX a) {
    return a.re != a.re || a.im != a.im;
}

//: ew_isinf_COMPLEX
static inline int ew_isinf_COMPLEX(ew_COMPLEX a) {
    return ew_isinf_REAL(a.re) || ew_isinf_REAL(a.im);
}

//: ew_isfinite_COMPLEX
static inline int ew_isfinite_COMPLEX(ew_COMPLEX a) {
    return ew_isfinite_REAL(a.re) && ew_isfinite_REAL(a.im);
}

//: ew_equal_COMPLEX
static inline int ew_equal_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return a.re == b.re && a.im == b.im;
}

//: ew_not_equal_COMPLEX
static inline int ew_not_equal_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return a.re != b.re || a.im != b.im;
}

//: ew_less_COMPLEX
/* By real part, then by imaginary part. */
static inline int ew_less_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return a.re == b.re ? a.im < b.im : a.re < b.re && a.im == a.im && b.im == b.im;
}

//: ew_less_equal_COMPLEX
static inline int ew_less_equal_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_less_COMPLEX(a, b) || ew_equal_COMPLEX(a, b);
}

//: ew_greater_COMPLEX
static inline int ew_greater_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_less_COMPLEX(b, a);
}

//: ew_greater_equal_COMPLEX
static inline int ew_greater_equal_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_less_equal_COMPLEX(b, a);
}

//: ew_minimum_COMPLEX
static inline ew_COMPLEX ew_minimum_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_isnan_COMPLEX(a) || ew_less_equal_COMPLEX(a, b) ? a : b;
}

//: ew_maximum_COMPLEX
static inline ew_COMPLEX ew_maximum_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_isnan_COMPLEX(a) || ew_less_equal_COMPLEX(b, a) ? a : b;
}

//: ew_fmin_COMPLEX
static inline ew_COMPLEX ew_fmin_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_isnan_COMPLEX(b) || ew_less_equal_COMPLEX(a, b) ? a : b;
}

//: ew_fmax_COMPLEX
static inline ew_COMPLEX ew_fmax_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_isnan_COMPLEX(b) || ew_less_equal_COMPLEX(b, a) ? a : b;
}
