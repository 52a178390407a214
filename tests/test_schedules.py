"""The tuned GPU schedules on arrays large enough to reach them, against NumPy bit for bit.

EWISE_LAYOUTS sets how many random layouts of each family are tried.
"""

import os
import random
import re

import ewise
import numpy as np
import pytest

SEEDS = range(int(os.environ.get("EWISE_LAYOUTS", "6")))
DTYPES = {"u8": "u1", "i16": "i2", "f32": "f4", "f64": "f8", "i64": "i8", "c64": "c8"}
NAMES = vars(np) | {name: np.dtype(code).type for name, code in DTYPES.items()}


def numbers(dtype, *shape):
    """Small integers, whose sums are exact in any order."""
    return np.random.default_rng(shape).integers(0, 256, shape).astype(DTYPES[dtype])


def long_row(draw, dtype, batches):
    return batches * 16 // np.dtype(DTYPES[dtype]).itemsize + draw.choice([0, 1, 2, 7, 16, 45])


def window(shape, steps, starts):
    return ", ".join(
        f"{start}:{start + n * step}:{step}" if step > 0 else f"{start + n}:{start}:-1"
        for n, step, start in zip(shape, steps, starts, strict=True)
    )


def stencil(draw):
    dtype = draw.choice(list(DTYPES))
    shape = [draw.choice([2, 3, 9]), draw.choice([2, 5, 11]), long_row(draw, dtype, 40)]
    shape = shape[-draw.choice([1, 2, 2, 3]) :]
    steps = [1] * (len(shape) - 1) + [draw.choice([1, 1, 1, 2, -1])]
    steps[0] = draw.choice([steps[0], steps[0], -1])
    reach = draw.choice([2, 3, 5])
    taps = [[draw.randrange(reach) for _ in shape] for _ in range(draw.randint(2, 6))]
    whole = [n * abs(step) + reach - (step > 0) for n, step in zip(shape, steps, strict=True)]
    total = " + ".join(f"{k + 1} * a[{window(shape, steps, tap)}]" for k, tap in enumerate(taps))
    return total, {"a": numbers(dtype, *whole)}


def misaligned_update(draw):
    ours, theirs = draw.choice(["u8", "i16", "f32", "f64"]), draw.choice(["u8", "i16", "f32"])
    shape = [draw.choice([3, 6]), long_row(draw, ours, 260)][-draw.choice([1, 2]) :]
    views = [window(shape, [1] * len(shape), [draw.randrange(4) for _ in shape]) for _ in "ab"]
    whole = [n + 3 for n in shape]
    inputs = {"a": numbers(ours, *whole), "b": numbers(theirs, *whole)}
    return f"a[{views[0]}] += {ours}(b[{views[1]}])", inputs


def channels(draw):
    source, target = draw.choice(["u8", "i16", "f32"]), draw.choice(["u8", "i16", "f32"])
    count, shift = draw.choice([2, 3, 4]), draw.choice([0, 0, 1])
    inputs = {"a": numbers(source, long_row(draw, "u8", 1100))}
    if source == "u8" and draw.random() < 0.5:
        return f"lut[a[{shift}:]]", inputs | {"lut": numbers(target, 256, count)}
    parts = ", ".join(f"{target}(a[{shift}:] // {k + 1})" for k in range(count))
    return f"stack([{parts}], axis=-1)", inputs


def transposed(draw):
    ours, theirs = draw.choice(["u8", "u8", "i16", "f32"]), draw.choice(["u8", "i16", "f64"])
    rows, columns = (draw.choice([5, 20, 104, 130, 136, 201]) for _ in range(2))
    inputs = {"a": numbers(theirs, 2, rows, columns), "b": numbers(ours, 2, columns, rows)}
    return "a + transpose(b, (0, 2, 1))", inputs


def permuted(draw):
    shape = [draw.choice([2, 3, 5, 7, 17, 24]) for _ in range(draw.randint(1, 3))]
    shape += [draw.choice([16, 37, 70, 136]) for _ in range(1 if len(shape) > 2 else 2)]
    draw.shuffle(shape)
    terms, inputs = [], {}
    for name in "abc"[: draw.randint(1, 3)]:
        axes = draw.sample(range(len(shape)), len(shape))
        seen = [1 if draw.random() < 0.1 else n for n in shape]
        stored = [seen[axes.index(k)] for k in range(len(axes))]
        inputs[name] = numbers(draw.choice(["u8", "u8", "i16", "f32", "c64"]), *stored)
        terms.append(f"{len(terms) + 1} * transpose({name}, {tuple(axes)})")
    return " + ".join([*terms, "d"]), inputs | {"d": numbers("u8", *shape)}


def permuted_reduction(draw):
    text, inputs = permuted(draw)
    axes = draw.sample(range(inputs["d"].ndim), draw.randint(1, inputs["d"].ndim))
    name = draw.choice(["sum", "sum", "max", "argmin"])
    axis = tuple(axes) if name != "argmin" else axes[0] if len(axes) == 1 else None
    return f"{name}(f64(({text}).real), axis={axis})", inputs


def strided(draw):
    dtype, step = draw.choice(["u8", "i16", "f32"]), draw.choice([2, 2, 3, -2])
    inputs = {"a": numbers(dtype, 40, abs(step) * 128 - draw.choice([0, 0, 1]))}
    view = f"i64(a[:, ::{step}])" if dtype == "f32" else f"a[:, ::{step}]"
    return draw.choice([f"{view} + 1", f"max({view}, axis=1)", f"sum({view}, axis=0)"]), inputs


def row_reduction(draw):
    dtype, length = draw.choice(["u8", "i16", "f32"]), draw.choice([10, 50, 52, 301, 1030, 5003])
    inputs = {"a": numbers(dtype, 7, length + 1), "b": numbers(dtype, 7, draw.choice([1, length]))}
    view = draw.choice(["1:", ":-1", ":0:-1"])
    name, axis = draw.choice(["sum", "max", "argmin"]), draw.choice(["", ", axis=1"])
    other = draw.choice(["b", "a[:, :-1]"])
    return f"{name}(i64(a[:, {view}]) - 2 * i64({other}) + i64(b){axis})", inputs


def column_reduction(draw):
    dtype, columns = draw.choice(["u8", "i16", "f32"]), draw.choice([64, 70, 333, 1200])
    inputs = {"a": numbers(dtype, 3, draw.choice([2, 7, 12, 90]), columns + draw.randrange(2))}
    name, result = draw.choice(["sum", "max", "argmin"]), draw.choice(["i16", "f32", "i64"])
    return f"{result}({name}(a[..., :{columns}], axis=1) + a[:, 0, :{columns}])", inputs


FAMILIES = [stencil, misaligned_update, channels, transposed, permuted]
FAMILIES += [strided, permuted_reduction, row_reduction, column_reduction]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make", FAMILIES)
def test_layouts(device, make, seed):
    text, inputs = make(random.Random(seed))
    scope = NAMES | {name: array.copy() for name, array in inputs.items()}
    exec(text if "+=" in text else f"a = {text}", scope)
    result = ewise.evaluate(text, inputs, device=device, cache=False)
    np.testing.assert_array_equal(result, scope["a"], text, strict=True)


@pytest.mark.parametrize("dtype", ["u8", "f32"])
def test_inexact_functions_have_the_simple_schedules_bits(device, dtype):
    if device == "cpu":
        pytest.skip("the CPU's tuned schedule has vector functions of its own")
    text = "x = f32(a) / 99; y = tanh(x ** 2.2); return y, y[1:, 1:] - y[:-1, :-1], sin(x.T)"
    tuned, simple = (
        ewise.evaluate(text, a=numbers(dtype, 40, 700), device=device, schedule=schedule)
        for schedule in ("tuned", "simple")
    )
    assert [each.tobytes() for each in tuned] == [each.tobytes() for each in simple]


def test_any_byte_but_zero_is_true(device):
    x, i = np.array([0, 2, 255, 1] * 5000, "u1").view(bool), np.array([2, 1, 0])
    results = ewise.evaluate(
        "return i32(x), sum(x), x == True, ~x, x[i] + 1", x=x, i=i, device=device
    )
    expected = x.astype("i4"), x.sum(), np.equal(x, True), ~x, x[i] + 1
    for result, right in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, right, strict=True)


@pytest.mark.parametrize("length", [6, 519, 5003])
def test_a_stencil_in_a_rows_last_partial_batch(device, length):
    a = numbers("f32", length)
    result = ewise.evaluate("sum(a[2:] - 2 * a[:-2])", a=a, device=device)
    assert result == np.sum(a[2:] - 2 * a[:-2])


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("shape", [(3001, 5), (70, 1100), (40, 0)])
def test_crossing_arrays_over_many_tiles_or_none(device, shape, axis):
    a, b = numbers("f64", *shape), numbers("f64", *shape[::-1])
    result = ewise.evaluate(f"sum(a * b.T, axis={axis})", a=a, b=b, device=device)
    np.testing.assert_array_equal(result, np.sum(a * b.T, axis=axis), strict=True)


@pytest.mark.parametrize("shape", [(1021, 1031, 1019), (3, 2, 2**27 + 1), (2053, 2039, 2063)])
def test_indexes_divide_exactly_near_and_past_32_bits(gpu, shape):
    a, b, c = (numbers("u8", n) for n in shape)
    text = "sum(i64(a[:, None, None]) * b[:, None] * c)"
    assert ewise.evaluate(text, a=a, b=b, c=c, device=gpu) == a.sum() * b.sum() * c.sum()


@pytest.mark.parametrize(
    ("text", "a", "b"),
    [
        ("a + transpose(b, (2, 4, 0, 1, 3))", "f32[22, 128, 110, 5, 2]", "f32[110, 5, 22, 2, 128]"),
        ("a + transpose(b, (1, 0, 2))", "f32[300, 400, 3]", "f32[400, 300, 3]"),
        ("sum(a * b.T, axis=0)", "u8[900, 700]", "u8[700, 900]"),
    ],
)
def test_permuted_arrays_are_read_in_their_own_order(text, a, b):
    plan = ewise.explain(text, a=a, b=b, stage="plan")
    assert re.search(r"reads +b, .* by way of a tile", plan)


@pytest.mark.parametrize(
    ("terms", "options"),
    [
        ("a + b.T + c.T + d.T + e.T", {}),
        ("a + b + c + d + e", {"block": 1024}),
        ("a + b + c + d + e", {"block": 1024, "schedule": "simple"}),
    ],
)
@pytest.mark.parametrize("axis", [None, 0])
def test_totals_of_many_dtypes_fit_in_shared_memory(device, terms, options, axis):
    casts = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
    starts = [f"max(x.astype({name})" for name in casts.split()]
    starts += ["sum(x.astype(complex64)", "sum(x.astype(complex128)", "argmax(x"]
    text = f"x = {terms}; result = {', '.join(f'{start}, axis={axis})' for start in starts)}"
    inputs = {name: numbers("f64", 256, 256) % (k + 9) for k, name in enumerate("abcde")}
    exec(text, scope := NAMES | inputs)
    text = text.replace("result =", "return")
    np.testing.assert_equal(ewise.evaluate(text, inputs, device=device, **options), scope["result"])
    plan = ewise.explain(text, inputs, stage="plan", **options)
    assert max(map(float, re.findall(r"shared +([\d.]+) KiB", plan))) <= 48
