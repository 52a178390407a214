"""Reductions against NumPy, on every device and with both schedules.

Programs return many results at once, since each one costs a compilation.
"""

import math

import ewise
import numpy as np
import pytest

NAMES = ["sum", "prod", "min", "max", "mean", "any", "all", "argmin", "argmax"]
CASTS = {"f16": np.float16, "f32": np.float32, "f64": np.float64, "i32": np.int32}
TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "complex64": 1e-5, "float64": 1e-13}


@pytest.fixture(params=["tuned", "simple"])
def options(request, device):
    return {"device": device, "schedule": request.param}


def uniform(low, high, shape, dtype):
    return np.random.default_rng(7).uniform(low, high, shape).astype(dtype)


def agree(options, expressions, **inputs):
    """Runs the expressions as one program, and each on its own in NumPy."""
    results = ewise.evaluate(f"return {', '.join(expressions)}", inputs, **options)
    results = results if isinstance(results, tuple) else (results,)
    for text, result in zip(expressions, results, strict=True):
        with np.errstate(all="ignore"):
            expected = np.asarray(eval(text, vars(np) | CASTS | inputs))
        tolerance = TOLERANCES.get(expected.dtype.name)
        if tolerance:
            np.testing.assert_allclose(result, expected, tolerance, err_msg=text, strict=True)
        else:
            np.testing.assert_array_equal(result, expected, err_msg=text, strict=True)
    return results


def launches(options, text, **inputs):
    lines = []
    result = ewise.evaluate(text, inputs, trace=lines.append, **options)
    return result, sum(line.split()[0] == "launch" for line in lines)


def test_every_reduction_with_nans_infinities_and_ties(options):
    a = uniform(0.9, 1.1, (7, 150), np.float32)
    a[1, [40, 97]] = np.nan
    a[2, [3, 149]], a[2, [64, 65]] = 2, 0
    a[3], a[4], a[5] = np.inf, -np.inf, 0
    a[6, -1] = np.nan
    agree(options, [f"{name}(a, axis=1)" for name in NAMES], a=a)


def test_each_kind_of_dtype(options):
    shape = (3, 70)
    inputs = {
        "b": uniform(0, 1, shape, float) < [[0], [0.5], [1]],
        "i": uniform(-128, 128, shape, np.int8),
        "u": uniform(0, 256, shape, np.uint8),
        "w": uniform(2**63, 2**64 - 2**12, shape, np.uint64),
        "h": uniform(900, 1100, shape, np.float16),
        "z": np.exp(1j * uniform(0, 1, shape, np.float32)),
    }
    wanted = {
        "b": "sum max all argmax",
        "i": "sum prod min mean argmin",
        "u": "sum max",
        "w": "sum min argmax",
        "h": "mean max argmin",
        "z": "sum prod mean",
    }
    expressions = [f"{x}.{name}(axis=-1)" for x, names in wanted.items() for name in names.split()]
    agree(options, expressions, **inputs)


def test_axes_and_keepdims(options):
    a = uniform(0, 9, (5, 37, 3), np.int32)
    expressions = [
        "argmax(a)",
        "argmin(a.T, axis=1, keepdims=True)",
        "sum(a, axis=(0, -1), keepdims=True)",
        "max(a[::-1, 1::2], axis=0)",
        "a - a.min(axis=2, keepdims=True)",
    ]
    agree(options, expressions, a=a)


def test_empty_and_single_elements(options):
    a = np.float64([[1, 2, 3]])
    expressions = [f"{name}(a[:0], axis=0)" for name in ["sum", "prod", "any", "all"]]
    expressions += ["max(a[:0], axis=1)", "argmax(a, axis=0)", "sum(a[0, 1])"]
    agree(options, expressions, a=a)


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
def test_an_extreme_of_nothing_is_an_error(name):
    with pytest.raises(ewise.Error):
        ewise.evaluate(f"{name}(a[:0], axis=0)", a=np.float64([[1, 2, 3]]), device="cpu")


def test_answers_that_others_have_got_wrong(options):
    results = ewise.evaluate(
        "return max(n), mean(h + 0*k), sum(u), argmin(i), min(z), max(-z)",
        n=np.float32([1, np.nan, 3]),
        h=np.float16([1000]),
        k=np.arange(200, dtype=np.float16),
        u=np.uint8([200, 200]),
        i=np.int32([4, 1, 1]),
        z=np.float32([0, -0.0, 0]),
        **options,
    )
    expected = [np.float32("nan"), np.float16(1000), np.uint64(400), np.int64(1)]
    for result, right in zip(results, expected, strict=False):
        np.testing.assert_array_equal(result, right, strict=True)
    assert [np.signbit(zero) for zero in results[4:]] == [True, False]


@pytest.mark.parametrize("shape", [(300_007,), (100_003, 3)], ids=["vector", "columns"])
def test_long_sums_are_accurate_and_repeatable(options, shape):
    """Added in a row, these terms are out by thousands of roundings."""
    a = uniform(0.1, 0.1001, shape, np.float32)
    program = ewise.compile("sum(a, axis=0)", **options)
    total = program(a)
    exact = a.astype(np.float64).sum(axis=0)
    np.testing.assert_allclose(total, exact, rtol=2**-24 * math.log2(len(a)))

    a = uniform(-1, 1, shape, np.float32)
    shifted = np.empty(a.size + 1, np.float32)[1:].reshape(shape)
    shifted[...] = a
    first = program(a).tobytes()
    assert program(a).tobytes() == first
    assert program(shifted).tobytes() == first


def test_the_thread_count_changes_no_bit():
    a = uniform(-1, 1, 3_000_017, np.float32)
    one, every = (ewise.evaluate("sum(a)", a=a, device="cpu", threads=n) for n in (1, 0))
    assert one.tobytes() == every.tobytes()


def test_the_first_extreme_wins_across_parts(options):
    a = np.zeros(300_007, np.float32)
    a[[123_456, 200_000, -1]] = 5
    agree(options, ["argmax(a)", "argmin(a)"], a=a)
    a[[222_222, 290_000]] = np.nan
    agree(options, ["argmax(a)", "argmin(a)"], a=a)


@pytest.mark.parametrize(
    "text",
    [
        "e = exp(a - max(a, axis=1, keepdims=True)); r = e / sum(e, axis=1, keepdims=True)",
        "r = a / sqrt(mean(a*a, axis=1, keepdims=True) + 1e-5) * g",
        "d = a - mean(a, axis=1, keepdims=True)\n"
        "r = d / sqrt(mean(d*d, axis=1, keepdims=True) + 1e-5) * g",
    ],
    ids=["softmax", "rms norm", "layer norm"],
)
def test_a_normalisation_is_one_launch(device, text):
    inputs = {"a": uniform(-3, 3, (9, 333), np.float32), "g": uniform(1, 2, 333, np.float32)}
    scope = vars(np) | inputs
    exec(text, scope)
    result, count = launches({"device": device}, text, **inputs)
    np.testing.assert_allclose(result, scope["r"], rtol=1e-5, atol=1e-6, strict=True)
    assert count == 1


def test_reductions_in_turn_and_in_place(options):
    a = uniform(0, 100, (40, 70), np.int64)
    expected = a - (a - a.max(axis=0)).sum(axis=0)
    ewise.evaluate("a -= sum(a - max(a, axis=0), axis=0)", a=a, **options)
    np.testing.assert_array_equal(a, expected)


@pytest.mark.parametrize("schedule", ["tuned", "simple"])
def test_more_than_2_to_the_32_terms(gpu, schedule):
    a, b = np.zeros((65537, 1), np.int8), np.zeros((1, 65537), np.int8)
    assert ewise.evaluate("sum(a == b)", a=a, b=b, device=gpu, schedule=schedule) == 4295098369
