/* The elementary functions of a complex number, with C99's branch cuts and special values. */

//: ew_sqrt_COMPLEX
static inline ew_COMPLEX ew_sqrt_COMPLEX(ew_COMPLEX a) {
    if (ew_isinf_REAL(a.im))
        return ew_complex_REAL(INFINITY, a.im);
    REAL scale = ew_safe_scale_REAL(ew_larger_part_COMPLEX(a));
    ew_COMPLEX scaled = ew_scale_COMPLEX(a, scale);
    REAL larger = sqrt((fabs(scaled.re) + hypot(scaled.re, scaled.im)) / 2) / sqrt(scale);
    REAL smaller = larger == 0 ? 0 : fabs(a.im) / (2 * larger);
    return ew_complex_REAL(a.re < 0 ? smaller : larger,
                           copysign(a.re < 0 ? larger : smaller, a.im));
}

//: ew_turn_COMPLEX
static inline ew_COMPLEX ew_turn_COMPLEX(REAL angle) {
    return ew_complex_REAL(cos(angle), sin(angle));
}

//: ew_stretch_REAL
/* A product in which a zero prevails over an infinity or a NaN. */
static inline REAL ew_stretch_REAL(REAL length, REAL wave) {
    return length == 0 || wave == 0 ? copysign(0.0, length) * copysign(1.0, wave) : length * wave;
}

//: ew_exp_COMPLEX
static inline ew_COMPLEX ew_exp_COMPLEX(ew_COMPLEX a) {
    /* exp(a.re) may overflow though the result does not: then apply its square root twice. */
    int twice = a.re > LOG_LARGEST;
    REAL length = exp(twice ? a.re / 2 : a.re), again = twice ? length : 1;
    ew_COMPLEX turn = ew_turn_COMPLEX(a.im);
    int aimless = !ew_isfinite_REAL(a.im) && ew_isinf_REAL(a.re);
    REAL re = aimless ? length : length * turn.re * again;
    REAL im = a.im == 0 ? a.im : aimless && a.re < 0 ? 0 : length * turn.im * again;
    return ew_complex_REAL(re, im);
}

//: ew_exp2_COMPLEX
static inline ew_COMPLEX ew_exp2_COMPLEX(ew_COMPLEX a) {
    return ew_exp_COMPLEX(ew_scale_COMPLEX(a, 0.6931471805599453));
}

//: ew_expm1_COMPLEX
static inline ew_COMPLEX ew_expm1_COMPLEX(ew_COMPLEX a) {
    ew_COMPLEX power = ew_exp_COMPLEX(a);
    if (!(fabs(a.re) < 1))
        return ew_complex_REAL(power.re - 1, power.im);
    REAL half_sine = sin(a.im / 2);
    return ew_complex_REAL(expm1(a.re) * cos(a.im) - 2 * half_sine * half_sine, power.im);
}

//: ew_log_COMPLEX
static inline ew_COMPLEX ew_log_COMPLEX(ew_COMPLEX a) {
    REAL larger = ew_larger_part_COMPLEX(a), angle = atan2(a.im, a.re);
    if (larger > 0.5 && larger < 2 && a.re == a.re) {
        REAL smaller = fabs(a.re) > fabs(a.im) ? a.im : a.re;
        return ew_complex_REAL(log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2, angle);
    }
    REAL scale = ew_safe_scale_REAL(larger);
    return ew_complex_REAL(log(hypot(a.re * scale, a.im * scale)) - log(scale), angle);
}

//: ew_log2_COMPLEX
static inline ew_COMPLEX ew_log2_COMPLEX(ew_COMPLEX a) {
    return ew_scale_COMPLEX(ew_log_COMPLEX(a), 1.4426950408889634);
}

//: ew_log10_COMPLEX
static inline ew_COMPLEX ew_log10_COMPLEX(ew_COMPLEX a) {
    return ew_scale_COMPLEX(ew_log_COMPLEX(a), 0.4342944819032518);
}

//: ew_log1p_COMPLEX
static inline ew_COMPLEX ew_log1p_COMPLEX(ew_COMPLEX a) {
    if (fabs(a.re) < 0.5 && fabs(a.im) < 0.5)
        return ew_complex_REAL(log1p(a.re * (2 + a.re) + a.im * a.im) / 2, atan2(a.im, 1 + a.re));
    return ew_log_COMPLEX(ew_complex_REAL(1 + a.re, a.im));
}

//: ew_pow_by_logarithm_COMPLEX
static inline ew_COMPLEX ew_pow_by_logarithm_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    return ew_exp_COMPLEX(ew_multiply_COMPLEX(b, ew_log_COMPLEX(a)));
}

//: ew_pow_COMPLEX
static inline ew_COMPLEX ew_pow_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    ew_COMPLEX one = ew_complex_REAL(1, 0);
    if (b.re == 0 && b.im == 0)
        return one;
    if (a.re == 0 && a.im == 0)
        return b.re > 0 ? ew_complex_REAL(0, 0) : ew_complex_REAL(NAN, NAN);
    if (b.im != 0 || b.re != rint(b.re) || fabs(b.re) >= 100)
        return ew_pow_by_logarithm_COMPLEX(a, b);
    /* Small whole powers are products, which keeps 1j ** 2 exact. */
    int count = (int)fabs(b.re);
    for (; count % 2 == 0; count /= 2)
        a = ew_square_COMPLEX(a);
    ew_COMPLEX power = a;
    while ((count /= 2) != 0) {
        a = ew_square_COMPLEX(a);
        if (count % 2)
            power = ew_multiply_COMPLEX(power, a);
    }
    return b.re < 0 ? ew_divide_COMPLEX(one, power) : power;
}

//: ew_pow_scalar_COMPLEX
static inline ew_COMPLEX ew_pow_scalar_COMPLEX(ew_COMPLEX a, ew_COMPLEX b) {
    if (b.im == 0 && b.re == 2)
        return ew_square_COMPLEX(a);
    if (b.im == 0 && b.re == 0.5)
        return ew_sqrt_COMPLEX(a);
    return b.im == 0 && b.re == -1 ? ew_reciprocal_COMPLEX(a) : ew_pow_COMPLEX(a, b);
}

//: ew_hyperbolic_COMPLEX
/* sinh if `odd`, else cosh. */
static inline ew_COMPLEX ew_hyperbolic_COMPLEX(ew_COMPLEX a, int odd) {
    ew_COMPLEX turn = ew_turn_COMPLEX(a.im);
    int twice = fabs(a.re) > LOG_LARGEST;
    REAL again = twice ? exp(fabs(a.re) / 2) : 1;
    REAL sine = twice ? copysign(again / 2, a.re) : sinh(a.re),
         cosine = twice ? again / 2 : cosh(a.re);
    if (ew_isinf_REAL(a.re) && !ew_isfinite_REAL(a.im))
        return ew_complex_REAL(INFINITY, NAN);
    REAL re = ew_stretch_REAL(odd ? sine : cosine, turn.re),
         im = ew_stretch_REAL(odd ? cosine : sine, turn.im);
    return ew_complex_REAL(re * again, ew_stretch_REAL(im, again));
}

//: ew_sinh_COMPLEX
static inline ew_COMPLEX ew_sinh_COMPLEX(ew_COMPLEX a) {
    return ew_hyperbolic_COMPLEX(a, 1);
}

//: ew_cosh_COMPLEX
static inline ew_COMPLEX ew_cosh_COMPLEX(ew_COMPLEX a) {
    return ew_hyperbolic_COMPLEX(a, 0);
}

//: ew_tanh_COMPLEX
static inline ew_COMPLEX ew_tanh_COMPLEX(ew_COMPLEX a) {
    if (!ew_isfinite_REAL(a.im))
        return ew_isinf_REAL(a.re) ? ew_complex_REAL(copysign(1.0, a.re), 0)
                                   : ew_complex_REAL(a.re == 0 ? a.re : NAN, NAN);
    ew_COMPLEX turn = ew_turn_COMPLEX(a.im);
    if (fabs(a.re) > 22)
        return ew_complex_REAL(copysign(1.0, a.re), 4 * turn.re * turn.im * exp(-2 * fabs(a.re)));
    REAL sine = sinh(a.re), divisor = sine * sine + turn.re * turn.re;
    return ew_complex_REAL(sine * cosh(a.re) / divisor,
                           a.im == 0 ? a.im : turn.re * turn.im / divisor);
}

//: ew_swap_COMPLEX
/* Swapping the parts before and after turns an odd function into its hyperbolic twin. */
static inline ew_COMPLEX ew_swap_COMPLEX(ew_COMPLEX a) {
    return ew_complex_REAL(a.im, a.re);
}

//: ew_sin_COMPLEX
static inline ew_COMPLEX ew_sin_COMPLEX(ew_COMPLEX a) {
    return ew_swap_COMPLEX(ew_sinh_COMPLEX(ew_swap_COMPLEX(a)));
}

//: ew_cos_COMPLEX
static inline ew_COMPLEX ew_cos_COMPLEX(ew_COMPLEX a) {
    return ew_cosh_COMPLEX(ew_complex_REAL(-a.im, a.re));
}

//: ew_tan_COMPLEX
static inline ew_COMPLEX ew_tan_COMPLEX(ew_COMPLEX a) {
    return ew_swap_COMPLEX(ew_tanh_COMPLEX(ew_swap_COMPLEX(a)));
}

//: ew_arc_COMPLEX
/* asin if `sine`, else acos, by Kahan's formulas: nothing cancels near the branch points. */
static inline ew_COMPLEX ew_arc_COMPLEX(ew_COMPLEX a, int sine) {
    REAL angle, height;
    if (fabs(a.re) > 1 / EPSILON || fabs(a.im) > 1 / EPSILON) {
        angle = sine ? atan2(a.re, fabs(a.im)) : atan2(fabs(a.im), a.re);
        height = ew_log_COMPLEX(a).re + 0.6931471805599453;
    } else {
        ew_COMPLEX below = ew_sqrt_COMPLEX(ew_complex_REAL(1 - a.re, -a.im));
        ew_COMPLEX above = ew_sqrt_COMPLEX(ew_complex_REAL(1 + a.re, a.im));
        angle = sine ? atan2(a.re, below.re * above.re - below.im * above.im)
                     : 2 * atan2(below.re, above.re);
        height = asinh(below.re * above.im - below.im * above.re);
    }
    if (a.re == 0)
        angle = sine ? a.re : 1.5707963267948966;
    return ew_complex_REAL(angle, copysign(height, sine ? a.im : -a.im));
}

//: ew_asin_COMPLEX
static inline ew_COMPLEX ew_asin_COMPLEX(ew_COMPLEX a) {
    return ew_arc_COMPLEX(a, 1);
}

//: ew_acos_COMPLEX
static inline ew_COMPLEX ew_acos_COMPLEX(ew_COMPLEX a) {
    return ew_arc_COMPLEX(a, 0);
}

//: ew_asinh_COMPLEX
static inline ew_COMPLEX ew_asinh_COMPLEX(ew_COMPLEX a) {
    return ew_swap_COMPLEX(ew_asin_COMPLEX(ew_swap_COMPLEX(a)));
}

//: ew_acosh_COMPLEX
static inline ew_COMPLEX ew_acosh_COMPLEX(ew_COMPLEX a) {
    ew_COMPLEX arc = ew_acos_COMPLEX(a);
    return ew_complex_REAL(fabs(arc.im), copysign(arc.re, a.im));
}

//: ew_atanh_COMPLEX
static inline ew_COMPLEX ew_atanh_COMPLEX(ew_COMPLEX a) {
    REAL x = fabs(a.re), y = fabs(a.im), re, im;
    if (x > 1 / EPSILON || y > 1 / EPSILON) {
        re = ew_isinf_COMPLEX(a) ? 0 : ew_reciprocal_COMPLEX(a).re;
        im = y != y || (x != x && y < INFINITY) ? NAN : 1.5707963267948966;
    } else {
        if (x == 1 && y < EPSILON)
            re = (0.6931471805599453 - log(y)) / 2;
        else
            re = x == 0 ? 0 : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
        im = atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
    }
    return ew_complex_REAL(copysign(re, a.re), copysign(im, a.im));
}

//: ew_atan_COMPLEX
static inline ew_COMPLEX ew_atan_COMPLEX(ew_COMPLEX a) {
    return ew_swap_COMPLEX(ew_atanh_COMPLEX(ew_swap_COMPLEX(a)));
}
