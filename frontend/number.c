/* Python's arithmetic on weak numbers. Floats and complex numbers use the kernels' definitions. */
#include "frontend/number.h"

#include <float.h>
#include <math.h>

typedef double REAL;
#define EPSILON DBL_EPSILON
#define SMALLEST DBL_MIN
#define LARGEST DBL_MAX
#define LOG_LARGEST 709
#include "frontend/arithmetic/real.h"

#include "frontend/arithmetic/complex.h"
#include "frontend/arithmetic/elementary.h"

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

static const ew_number_fault fine = {EW_OK, NULL};
static const ew_number_fault by_zero = {EW_ERROR_VALUE, "division by zero"};
static const ew_number_fault too_long = {EW_ERROR_OVERFLOW, "the integer does not fit in 128 bits"};
static const ew_number_fault too_large = {EW_ERROR_OVERFLOW, "the power is too large for a float"};
static const ew_number_fault negative_shift = {EW_ERROR_VALUE, "negative shift count"};
static const ew_number_fault undefined = {EW_ERROR_TYPE,
                                          "the operation is not defined for such numbers"};

static ew_number_fault give_integer(ew_number *result, ew_weak_kind kind, wide value) {
    *result = (ew_number){.kind = kind, .integer = value};
    return fine;
}

static ew_number_fault give_bool(ew_number *result, bool value) {
    return give_integer(result, EW_WEAK_BOOL, value);
}

static ew_number_fault give_real(ew_number *result, double value) {
    *result = (ew_number){.kind = EW_WEAK_FLOAT, .real = value};
    return fine;
}

static ew_number_fault give_complex(ew_number *result, ew_COMPLEX value) {
    *result = (ew_number){.kind = EW_WEAK_COMPLEX, .real = value.re, .imag = value.im};
    return fine;
}

static ew_COMPLEX as_complex(ew_number number) {
    if (number.kind <= EW_WEAK_INT)
        return ew_complex_REAL((double)number.integer, 0);
    return ew_complex_REAL(number.real, number.kind == EW_WEAK_COMPLEX ? number.imag : 0);
}

static bool is_true(ew_number number) {
    if (number.kind <= EW_WEAK_INT)
        return number.integer != 0;
    return ew_not_equal_COMPLEX(as_complex(number), ew_complex_REAL(0, 0));
}

ew_dtype ew_weak_dtype(ew_weak_kind kind) {
    static const ew_dtype dtypes[] = {EW_BOOL, EW_I64, EW_F64, EW_C128};
    return dtypes[kind];
}

/* Types the operation as for arrays, but a bool is an integer except in logic and selection. */
static bool resolve(ew_op op, const ew_weak_kind *kinds, ew_op_types *types) {
    bool counts = op == EW_OP_ADD || op == EW_OP_SUBTRACT || op == EW_OP_MULTIPLY ||
                  op == EW_OP_NEGATIVE || op == EW_OP_POSITIVE || op == EW_OP_ABS ||
                  op == EW_OP_SIGN || op == EW_OP_ROUND;
    ew_operand_type operands[EW_MAX_ARITY] = {0};
    for (int i = 0; i < ew_op_arity(op); i++)
        operands[i].dtype = counts && kinds[i] == EW_WEAK_BOOL ? EW_I64 : ew_weak_dtype(kinds[i]);
    return ew_resolve_op(op, operands, types);
}

ew_weak_kind ew_dtype_weak_kind(ew_dtype dtype) {
    char kind = ew_dtype_kind(dtype);
    return kind == 'b'   ? EW_WEAK_BOOL
           : kind == 'c' ? EW_WEAK_COMPLEX
           : kind == 'f' ? EW_WEAK_FLOAT
                         : EW_WEAK_INT;
}

ew_weak_kind ew_number_result_kind(ew_op op, const ew_weak_kind *operands) {
    ew_op_types types;
    resolve(op, operands, &types);
    return ew_dtype_weak_kind(types.result);
}

/* ---- Integers ---- */

static ew_number_fault integer_power(wide base, wide exponent, wide *power) {
    for (*power = 1; exponent; exponent >>= 1) {
        if (exponent & 1 && __builtin_mul_overflow(*power, base, power))
            return too_long;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            return too_long;
    }
    return fine;
}

static ew_number_fault integer_divide(ew_op op, wide a, wide b, wide *value) {
    if (b == 0)
        return by_zero;
    if (b == -1) {
        *value = 0;
        return op == EW_OP_FLOOR_DIVIDE && __builtin_sub_overflow(0, a, value) ? too_long : fine;
    }
    wide quotient = a / b, rest = a - quotient * b;
    bool rounded_up = op != EW_OP_FMOD && rest != 0 && (rest < 0) != (b < 0);
    *value = op == EW_OP_FLOOR_DIVIDE ? quotient - rounded_up : rest + (rounded_up ? b : 0);
    return fine;
}

static ew_number_fault integer_shift(bool left, wide a, wide count, wide *value) {
    if (count < 0)
        return negative_shift;
    int bits = count < 127 ? (int)count : 127;
    *value = left ? (wide)((unsigned_wide)a << bits) : a >> bits;
    return left && a != 0 && (count > bits || *value >> bits != a) ? too_long : fine;
}

static ew_number_fault apply_integer(ew_op op, wide a, wide b, wide *value) {
    switch (op) {
    case EW_OP_ADD:
        return __builtin_add_overflow(a, b, value) ? too_long : fine;
    case EW_OP_SUBTRACT:
        return __builtin_sub_overflow(a, b, value) ? too_long : fine;
    case EW_OP_MULTIPLY:
        return __builtin_mul_overflow(a, b, value) ? too_long : fine;
    case EW_OP_NEGATIVE:
        return __builtin_sub_overflow(0, a, value) ? too_long : fine;
    case EW_OP_ABS:
        return __builtin_mul_overflow(a, a < 0 ? -1 : 1, value) ? too_long : fine;
    case EW_OP_SQUARE:
        return integer_power(a, 2, value);
    case EW_OP_POW:
        return integer_power(a, b, value);
    case EW_OP_FLOOR_DIVIDE:
    case EW_OP_REMAINDER:
    case EW_OP_FMOD:
        return integer_divide(op, a, b, value);
    case EW_OP_BITWISE_LEFT_SHIFT:
    case EW_OP_BITWISE_RIGHT_SHIFT:
        return integer_shift(op == EW_OP_BITWISE_LEFT_SHIFT, a, b, value);
    case EW_OP_RECIPROCAL:
        *value = a == 1 || a == -1 ? a : 0;
        return a ? fine : by_zero;
    case EW_OP_SIGN:
        *value = (a > 0) - (a < 0);
        return fine;
    case EW_OP_MINIMUM:
    case EW_OP_FMIN:
        *value = a < b ? a : b;
        return fine;
    case EW_OP_MAXIMUM:
    case EW_OP_FMAX:
        *value = a > b ? a : b;
        return fine;
    case EW_OP_BITWISE_AND:
        *value = a & b;
        return fine;
    case EW_OP_BITWISE_OR:
        *value = a | b;
        return fine;
    case EW_OP_BITWISE_XOR:
        *value = a ^ b;
        return fine;
    case EW_OP_BITWISE_INVERT:
        *value = ~a;
        return fine;
    default: /* as in a kernel, "=" and a libm function leave an integer as it is */
        *value = a;
        return *ew_op_spelling(op) ? fine : undefined;
    }
}

/* Rounds once, which dividing two rounded operands would not. */
static double integer_ratio(wide a, wide b) {
    unsigned_wide rest = a < 0 ? -(unsigned_wide)a : (unsigned_wide)a;
    unsigned_wide divisor = b < 0 ? -(unsigned_wide)b : (unsigned_wide)b;
    unsigned_wide quotient = rest / divisor;
    int exponent = 0;
    for (rest %= divisor; rest && quotient >> DBL_MANT_DIG < 4; exponent--) {
        quotient = 2 * quotient + (2 * rest >= divisor);
        rest = 2 * rest % divisor;
    }
    double ratio = ldexp((double)(quotient | (rest != 0)), exponent);
    return (a < 0) != (b < 0) ? -ratio : ratio;
}

/* ---- Floats and complex numbers ---- */

/* An operation's definitions, each in the field that its signature fits. */
typedef struct {
    double (*unary)(double), (*binary)(double, double), (*ternary)(double, double, double);
    int (*test)(double), (*complex_test)(ew_COMPLEX);
    double (*complex_part)(ew_COMPLEX);
    ew_COMPLEX (*complex_unary)(ew_COMPLEX), (*complex_binary)(ew_COMPLEX, ew_COMPLEX);
} definitions;

static const definitions functions[] = {
#define IF_FITS(field, function)                                                                   \
    .field = _Generic(function, __typeof__(((definitions *)0)->field) : (function), default : NULL)
#define EW_DEFINITION(id, real, complex)                                                           \
    [EW_OP_##id] = {IF_FITS(unary, real),                                                          \
                    IF_FITS(binary, real),                                                         \
                    IF_FITS(ternary, real),                                                        \
                    IF_FITS(test, real),                                                           \
                    IF_FITS(complex_test, complex),                                                \
                    IF_FITS(complex_part, complex),                                                \
                    IF_FITS(complex_unary, complex),                                               \
                    IF_FITS(complex_binary, complex)},
#include "frontend/definitions.def"
};

static double apply_real(ew_op op, double a, double b, double c) {
    int sign;
    switch (op) {
    case EW_OP_ADD:
        return a + b;
    case EW_OP_SUBTRACT:
        return a - b;
    case EW_OP_MULTIPLY:
        return a * b;
    case EW_OP_DIVIDE:
        return a / b;
    case EW_OP_NEGATIVE:
        return -a;
    case EW_OP_LDEXP:
        return ew_ldexp_REAL(a, (long long)fmax(fmin(b, INT32_MAX), INT32_MIN));
    case EW_OP_LGAMMA:
        return lgamma_r(a, &sign);
    default:
        if (functions[op].ternary)
            return functions[op].ternary(a, b, c);
        if (functions[op].binary)
            return functions[op].binary(a, b);
        return functions[op].unary ? functions[op].unary(a) : a;
    }
}

static ew_number_fault apply_complex(ew_op op, ew_COMPLEX a, ew_COMPLEX b, ew_number *result) {
    op = op == EW_OP_RINT ? EW_OP_ROUND : op;
    if (op == EW_OP_REAL || functions[op].complex_part)
        return give_real(result, op == EW_OP_REAL ? a.re : functions[op].complex_part(a));
    if (functions[op].complex_binary)
        return give_complex(result, functions[op].complex_binary(a, b));
    return give_complex(result, functions[op].complex_unary ? functions[op].complex_unary(a) : a);
}

static ew_number_fault apply_inexact(ew_op op, bool is_complex, const ew_number *operands,
                                     ew_number *result) {
    ew_COMPLEX a = as_complex(operands[0]), b = as_complex(operands[1]);
    bool divides = op == EW_OP_DIVIDE || op == EW_OP_FLOOR_DIVIDE || op == EW_OP_REMAINDER;
    if (divides && !is_true(operands[1]))
        return by_zero;
    if (op == EW_OP_DIVIDE && operands[0].kind <= EW_WEAK_INT && operands[1].kind <= EW_WEAK_INT)
        return give_real(result, integer_ratio(operands[0].integer, operands[1].integer));
    bool finite_power = op == EW_OP_POW && ew_isfinite_COMPLEX(a) && ew_isfinite_COMPLEX(b);
    if (finite_power && !is_true(operands[0]) && (b.re < 0 || b.im != 0))
        return by_zero;
    if (is_complex || (finite_power && a.re < 0 && b.re != floor(b.re)))
        apply_complex(op, a, b, result);
    else
        give_real(result, apply_real(op, a.re, b.re, as_complex(operands[2]).re));
    return finite_power && ew_isinf_COMPLEX(as_complex(*result)) ? too_large : fine;
}

/* ---- Any kind ---- */

/* Has the sign of a - b, exactly; or is NaN. */
static double difference(ew_number a, ew_number b) {
    if (a.kind <= EW_WEAK_INT && b.kind <= EW_WEAK_INT)
        return (a.integer > b.integer) - (a.integer < b.integer);
    ew_COMPLEX x = as_complex(a), y = as_complex(b);
    if (x.re != y.re || x.im != y.im)
        return x.im == y.im ? x.re - y.re : NAN;
    if (a.kind > EW_WEAK_INT && b.kind > EW_WEAK_INT)
        return 0;
    /* The integer may have been rounded on its way to a float. */
    wide exact = a.kind <= EW_WEAK_INT ? a.integer : b.integer;
    double excess = x.re == 0x1p127 ? -1 : (double)(exact - (wide)x.re);
    return a.kind <= EW_WEAK_INT ? excess : -excess;
}

static bool compare(ew_op op, double sign) {
    return op == EW_OP_EQUAL        ? sign == 0
           : op == EW_OP_NOT_EQUAL  ? sign != 0
           : op == EW_OP_LESS       ? sign < 0
           : op == EW_OP_LESS_EQUAL ? sign <= 0
           : op == EW_OP_GREATER    ? sign > 0
                                    : sign >= 0;
}

static ew_number_fault give_as(ew_number *result, ew_weak_kind kind, ew_number number) {
    if (kind <= EW_WEAK_INT)
        return give_integer(result, kind, number.integer);
    return kind == EW_WEAK_FLOAT ? give_real(result, as_complex(number).re)
                                 : give_complex(result, as_complex(number));
}

static ew_number_fault apply_typed(ew_op op, const ew_op_types *types, const ew_number *operands,
                                   ew_number *result) {
    ew_weak_kind kind = ew_dtype_weak_kind(types->result);
    ew_COMPLEX a = as_complex(operands[0]);
    ew_number one = {.kind = EW_WEAK_INT, .integer = 1};
    switch (op) {
    case EW_OP_LOGICAL_AND:
        return give_bool(result, is_true(operands[0]) && is_true(operands[1]));
    case EW_OP_LOGICAL_OR:
        return give_bool(result, is_true(operands[0]) || is_true(operands[1]));
    case EW_OP_LOGICAL_XOR:
        return give_bool(result, is_true(operands[0]) != is_true(operands[1]));
    case EW_OP_LOGICAL_NOT:
        return give_bool(result, !is_true(operands[0]));
    case EW_OP_WHERE:
        return give_as(result, kind, operands[is_true(operands[0]) ? 1 : 2]);
    case EW_OP_ONES_LIKE:
        return give_as(result, kind, one);
    case EW_OP_IMAG:
        return give_as(result, kind, (ew_number){.kind = EW_WEAK_FLOAT, .real = a.im});
    case EW_OP_COMPLEX:
        return give_complex(result, ew_complex_REAL(a.re, as_complex(operands[1]).re));
    default:
        break;
    }
    if (functions[op].test)
        return give_bool(result, operands[0].kind == EW_WEAK_COMPLEX ? functions[op].complex_test(a)
                                                                     : functions[op].test(a.re));
    if (kind > EW_WEAK_INT || (op == EW_OP_POW && operands[1].integer < 0))
        return apply_inexact(op, ew_has_kind(types->operands[0], "c"), operands, result);
    if (kind == EW_WEAK_BOOL && op == EW_OP_BITWISE_INVERT)
        return give_bool(result, !operands[0].integer);
    give_integer(result, kind, 0);
    return apply_integer(op, operands[0].integer, operands[1].integer, &result->integer);
}

static ew_number_fault apply_any(ew_op op, const ew_number *given, ew_number *result) {
    ew_number operands[EW_MAX_ARITY] = {0};
    ew_weak_kind kinds[EW_MAX_ARITY] = {0};
    for (int i = 0; i < ew_op_arity(op); i++) {
        operands[i] = given[i];
        kinds[i] = given[i].kind;
    }
    ew_op_types types;
    if (!resolve(op, kinds, &types))
        return undefined;
    if (op != EW_OP_CLIP)
        return apply_typed(op, &types, operands, result);
    ew_number raised[EW_MAX_ARITY] = {[1] = operands[2]};
    apply_typed(EW_OP_MAXIMUM, &types, operands, &raised[0]);
    return apply_typed(EW_OP_MINIMUM, &types, raised, result);
}

ew_number_fault ew_number_apply(ew_op op, const ew_number *operands, ew_number *result) {
    if (ew_is_comparison(op)) {
        bool is_complex =
            operands[0].kind == EW_WEAK_COMPLEX || operands[1].kind == EW_WEAK_COMPLEX;
        if (is_complex && op != EW_OP_EQUAL && op != EW_OP_NOT_EQUAL)
            return undefined;
        return give_bool(result, compare(op, difference(operands[0], operands[1])));
    }
    /* Planning is nearly all this kind of arithmetic, which needs no look at the type rules. */
    bool keeps_integers =
        (op <= EW_OP_FMOD && op != EW_OP_DIVIDE) || op == EW_OP_MINIMUM || op == EW_OP_MAXIMUM;
    if (keeps_integers && operands[0].kind == EW_WEAK_INT && operands[1].kind == EW_WEAK_INT) {
        wide a = operands[0].integer, b = operands[1].integer;
        give_integer(result, EW_WEAK_INT, 0);
        return apply_integer(op, a, b, &result->integer);
    }
    return apply_any(op == EW_OP_POW_SCALAR ? EW_OP_POW : op, operands, result);
}
