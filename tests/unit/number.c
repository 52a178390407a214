/* Weak numbers. The answers are Python's. */
#include "frontend/number.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

#define INT(value)                                                                                 \
    { EW_WEAK_INT, .integer = (value) }
#define BOOL(value)                                                                                \
    { EW_WEAK_BOOL, .integer = (value) }
#define FLOAT(value)                                                                               \
    { EW_WEAK_FLOAT, .real = (value) }
#define COMPLEX(re, im)                                                                            \
    { EW_WEAK_COMPLEX, .real = (re), .imag = (im) }
#define TWO_TO(power) ((__int128)1 << (power))
#define LOWEST (-TWO_TO(126) * 2)

static void follows_python(void **state) {
    (void)state;
    static const struct { /* NOLINT(clang-analyzer-optin.performance.Padding) */
        ew_op op;
        ew_number operands[EW_MAX_ARITY];
        const char *answer; /* NULL for an error */
    } cases[] = {
        {EW_OP_ADD, {BOOL(1), BOOL(1)}, "2"},
        {EW_OP_ADD, {INT(TWO_TO(126)), INT(TWO_TO(126))}, NULL},
        {EW_OP_ADD, {FLOAT(0.1), FLOAT(0.2)}, "0.30000000000000004"},
        {EW_OP_MULTIPLY,
         {INT(TWO_TO(64)), INT(-TWO_TO(63))},
         "-170141183460469231731687303715884105728"},
        {EW_OP_MULTIPLY, {FLOAT(1e308), INT(10)}, "inf"},
        {EW_OP_MULTIPLY, {COMPLEX(1, 2), COMPLEX(3, -4)}, "(11+2j)"},
        {EW_OP_DIVIDE, {INT(1), INT(100000)}, "1e-05"},
        {EW_OP_DIVIDE, {INT(TWO_TO(53) + 1), INT(3)}, "3002399751580331.0"},
        {EW_OP_DIVIDE, {INT(0), INT(-3)}, "-0.0"},
        {EW_OP_DIVIDE, {FLOAT(1), FLOAT(0)}, NULL},
        {EW_OP_DIVIDE, {INT(1), COMPLEX(0, 2)}, "-0.5j"},
        {EW_OP_FLOOR_DIVIDE, {INT(-7), INT(2)}, "-4"},
        {EW_OP_FLOOR_DIVIDE, {INT(1), INT(0)}, NULL},
        {EW_OP_FLOOR_DIVIDE, {INT(LOWEST), INT(-1)}, NULL},
        {EW_OP_FLOOR_DIVIDE, {INT(1), FLOAT(0.1)}, "9.0"},
        {EW_OP_REMAINDER, {INT(7), INT(-3)}, "-2"},
        {EW_OP_REMAINDER, {INT(LOWEST), INT(-1)}, "0"},
        {EW_OP_REMAINDER, {COMPLEX(1, 1), INT(2)}, NULL},
        {EW_OP_FMOD, {INT(7), INT(-3)}, "1"},
        {EW_OP_POW, {INT(2), INT(-1)}, "0.5"},
        {EW_OP_POW, {INT(2), INT(126)}, "85070591730234615865843651857942052864"},
        {EW_OP_POW, {INT(2), INT(127)}, NULL},
        {EW_OP_POW, {INT(-1), INT(TWO_TO(100) + 1)}, "-1"},
        {EW_OP_POW, {INT(0), INT(-1)}, NULL},
        {EW_OP_POW, {FLOAT(10), INT(400)}, NULL},
        {EW_OP_POW, {INT(-1), FLOAT(0.5)}, "(6.123233995736766e-17+1j)"},
        {EW_OP_POW, {COMPLEX(0, 1), INT(2)}, "(-1+0j)"},
        {EW_OP_NEGATIVE, {BOOL(1)}, "-1"},
        {EW_OP_NEGATIVE, {FLOAT(0)}, "-0.0"},
        {EW_OP_ABS, {INT(LOWEST)}, NULL},
        {EW_OP_ABS, {COMPLEX(3, -4)}, "5.0"},
        {EW_OP_BITWISE_INVERT, {BOOL(1)}, "False"},
        {EW_OP_BITWISE_INVERT, {INT(5)}, "-6"},
        {EW_OP_BITWISE_AND, {BOOL(1), BOOL(1)}, "True"},
        {EW_OP_BITWISE_OR, {FLOAT(1), INT(1)}, NULL},
        {EW_OP_BITWISE_LEFT_SHIFT, {INT(1), INT(127)}, NULL},
        {EW_OP_BITWISE_LEFT_SHIFT, {INT(0), INT(500)}, "0"},
        {EW_OP_BITWISE_LEFT_SHIFT, {INT(1), INT(-1)}, NULL},
        {EW_OP_BITWISE_RIGHT_SHIFT, {INT(-5), INT(500)}, "-1"},
        {EW_OP_EQUAL, {INT(TWO_TO(53) + 1), FLOAT(0x1p53)}, "False"},
        {EW_OP_LESS, {FLOAT(0x1p53), INT(TWO_TO(53) + 1)}, "True"},
        {EW_OP_EQUAL, {FLOAT(INFINITY), FLOAT(INFINITY)}, "True"},
        {EW_OP_NOT_EQUAL, {FLOAT(NAN), FLOAT(NAN)}, "True"},
        {EW_OP_LESS, {COMPLEX(0, 1), INT(2)}, NULL},
        {EW_OP_WHERE, {FLOAT(0.5), INT(1), FLOAT(2)}, "1.0"},
        {EW_OP_CLIP, {INT(9), INT(0), INT(5)}, "5"},
        {EW_OP_SQRT, {FLOAT(1e32)}, "1e+16"},
        {EW_OP_SQRT, {COMPLEX(-4, -0.0)}, "-2j"},
    };
    ew_unit unit = {0};
    for (int i = 0; i < EW_COUNT(cases); i++) {
        ew_number result;
        bool failed = ew_number_apply(cases[i].op, cases[i].operands, &result).status != EW_OK;
        assert_string_equal(
            ew_format(&unit, "%d: %s", i, failed ? "error" : ew_number_text(&unit, result)),
            ew_format(&unit, "%d: %s", i, cases[i].answer ? cases[i].answer : "error"));
    }
    ew_unit_free(&unit);
}

static void gives_the_kind_that_it_foretells(void **state) {
    (void)state;
    static const ew_number samples[] = {BOOL(1), INT(3), FLOAT(0.75), COMPLEX(1, 2)};
    for (ew_op op = 0; op < EW_OP_CAST; op++) {
        for (int i = 0; i < 64; i++) {
            ew_weak_kind kinds[] = {i % 4, i / 4 % 4, i / 16};
            ew_number operands[] = {samples[kinds[0]], samples[kinds[1]], samples[kinds[2]]},
                      result;
            if (ew_number_apply(op, operands, &result).status == EW_OK)
                assert_int_equal(result.kind, ew_number_result_kind(op, kinds));
        }
    }
}

static void stores_only_what_fits(void **state) {
    (void)state;
    static const struct { /* NOLINT(clang-analyzer-optin.performance.Padding) */
        ew_dtype dtype;
        ew_number number;
        const char *stored; /* NULL for an error */
    } cases[] = {
        {EW_U8, INT(255), "255"},
        {EW_U8, INT(256), NULL},
        {EW_U64, INT(-1), NULL},
        {EW_U64, INT(TWO_TO(64) - 1), "18446744073709551615"},
        {EW_I64, INT(TWO_TO(63)), NULL},
        {EW_I8, FLOAT(-128.9), "-128"},
        {EW_I32, FLOAT(NAN), NULL},
        {EW_BOOL, COMPLEX(0, 1), "True"},
        {EW_F16, FLOAT(65519.9), "65504.0"},
        {EW_F16, INT(65520), NULL},
        {EW_F16, FLOAT(1 + 0x1p-11 + 0x1p-30), "1.0009765625"},
        {EW_BF16, FLOAT(1 + 0x1p-8 + 0x1p-40), "1.0078125"},
        {EW_F32, FLOAT(-INFINITY), "-inf"},
        {EW_F32, COMPLEX(1, 0), NULL},
        {EW_C64, COMPLEX(0, 1e39), NULL},
    };
    ew_unit unit = {0};
    for (int i = 0; i < EW_COUNT(cases); i++) {
        double element[2];
        bool failed = ew_number_store(cases[i].number, cases[i].dtype, element).status != EW_OK;
        assert_int_equal(failed, !cases[i].stored);
        if (!failed)
            assert_string_equal(ew_number_text(&unit, ew_number_load(cases[i].dtype, element)),
                                cases[i].stored);
    }
    ew_unit_free(&unit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_python),
        cmocka_unit_test(gives_the_kind_that_it_foretells),
        cmocka_unit_test(stores_only_what_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
