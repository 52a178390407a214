"""Every operation on every dtype, against NumPy. EWISE_FULL=1 also runs every pair of dtypes, and
each dtype under both schedules."""

import itertools
import re

import ewise
import numpy as np
import pytest
from accuracy import (
    FULL,
    OPERATIONS,
    edge_values,
    extended,
    numpy_answer,
    operands,
    random_values,
    round_once,
    run_all,
    same_bits,
)
from oracle import BF16, DTYPES, Term, cast, kind_of

BINARY = [op for op in OPERATIONS.values() if op.arity > 1]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Casting complex")


def schedules(device):
    if FULL:
        return ["tuned", "simple"]
    return ["tuned" if device == "cpu" else "simple"]


def check_all(operations, inputs, device):
    failures = []
    for schedule in schedules(device):
        for op, actual, wanted, errors, bound in run_all(
            operations, inputs, device=device, schedule=schedule
        ):
            if errors.max() > bound:
                at = errors.argmax()
                given = ", ".join(str(value[at]) for value in list(inputs.values())[: op.arity])
                failures.append(
                    f"{schedule}: {op.name}({given}) is {actual[at]}, not {wanted[at]}: "
                    f"{errors[at]:.3g} ULP, and {np.sum(errors > bound)} are wrong"
                )
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("name", DTYPES)
def test_every_operation(device, name):
    check_all(OPERATIONS.values(), operands(DTYPES[name], DTYPES[name], 1200), device)


@pytest.mark.parametrize("name", ["f32", "f64"])
def test_vector_math_library(name):
    """One scalar function, such as lgamma, keeps the whole loop of the test above scalar."""
    chosen = [op for op in OPERATIONS.values() if op.real_bound and op.name != "lgamma"]
    check_all(chosen, operands(DTYPES[name], DTYPES[name], 3000), "cpu")


@pytest.mark.parametrize(
    "pair",
    list(itertools.permutations(DTYPES, 2))
    if FULL
    else [("i64", "u64"), ("u64", "i8"), ("f16", "i64")],
    ids="-".join,
)
def test_mixed_operands(device, pair):
    chosen = [op for op in BINARY if FULL or op.rule in ("COMPARE", "SCALE")]
    check_all(chosen, operands(*(DTYPES[name] for name in pair), 300), device)


def result_dtype(program, **inputs):
    try:
        return program(inputs).dtype
    except ewise.DtypeError:
        return None


def test_dtype_of_every_operation_on_every_pair():
    """Empty arrays need no kernel."""
    wrong = []
    for op in OPERATIONS.values():
        program = ewise.compile(op.call("abb" if op.name != "where" else "bab"), device="cpu")
        for names in itertools.product(DTYPES, repeat=min(op.arity, 2)):
            inputs = {
                key: np.empty(0, DTYPES[name]) for key, name in zip("ab", names, strict=False)
            }
            order = "bab" if op.name == "where" else "abb"
            wanted = numpy_answer(op, [inputs[key] for key in order[: op.arity]])
            actual = result_dtype(program, **inputs)
            if str(actual) != str(getattr(wanted, "dtype", None)):
                wrong.append((op.name, *names, actual))
    assert not wrong


@pytest.mark.parametrize("number", [True, 3, 2.5, 2j])
def test_weak_numbers_promote_as_in_numpy(number):
    for name in ("add", "subtract", "divide", "pow", "hypot", "less", "bitwise_and", "maximum"):
        program = ewise.compile(f"{name}(a, {number})", device="cpu")
        for dtype in DTYPES.values():
            a = np.empty(0, "f2" if dtype == BF16 else dtype)
            try:
                wanted = getattr(np, name)(a, number).dtype
            except TypeError:
                wanted = None
            wanted = BF16 if dtype == BF16 and wanted == "f2" else wanted
            assert str(result_dtype(program, a=a.astype(dtype))) == str(wanted), (name, dtype)


def test_table_has_the_array_api_and_numpy_names():
    standard = (
        "abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_left_shift "
        "bitwise_invert bitwise_or bitwise_right_shift bitwise_xor ceil clip conj copysign cos "
        "cosh divide equal exp expm1 floor floor_divide greater greater_equal hypot imag isfinite "
        "isinf isnan less less_equal log log1p log2 log10 logaddexp logical_and logical_not "
        "logical_or logical_xor maximum minimum multiply negative nextafter not_equal positive pow "
        "real reciprocal remainder round sign signbit sin sinh square sqrt subtract tan tanh trunc"
    )
    assert len(set(standard.split()) & OPERATIONS.keys()) == 67
    a = np.empty(0, "i2")
    for op in OPERATIONS.values():
        if op.alias:
            wanted = getattr(np, op.alias)(*[a] * op.arity).dtype
            text = op.call("aaa").replace(op.name, op.alias, 1)
            assert ewise.evaluate(text, a=a, device="cpu").dtype == wanted


def cast_operand(dtype):
    """Edge values, the limits of each integer dtype, and the ties of each half."""
    values = [edge_values(dtype), random_values(dtype, 300, np.random.default_rng(2))]
    if kind_of(dtype) in "fc":
        limits = [
            2.0**bits + near for bits in (7, 8, 15, 16, 31, 32, 63, 64) for near in (-1, -0.5, 0)
        ]
        ties = [
            1 + 2.0**-11,
            1 + 3 * 2.0**-11,
            1 + 2.0**-8,
            65520,
            2.0**-25,
            3 * 2.0**-25,
            2.0**-134,
        ]
        sizes = np.outer(limits + ties, [1, 1 + 2.0**-40, 1 - 2.0**-40, 1 - 2.0**-24]).ravel()
        values.append(np.concatenate([sizes, -sizes]).astype(dtype))
    return np.resize(np.concatenate(values), 900)


def numpy_cast(value, dtype):
    if value.dtype.kind == "c" and kind_of(dtype) not in "bc":
        value = value.real
    if kind_of(value.dtype) == "f" and kind_of(dtype) == "f":
        return round_once(extended(value), dtype)
    return value != 0 if dtype.kind == "b" else cast(Term("", value), dtype).value


def test_every_cast(device):
    inputs = {f"x_{name}": cast_operand(dtype) for name, dtype in DTYPES.items()}
    pairs = [
        (source, target)
        for source, target in itertools.product(inputs, DTYPES)
        if inputs[source].dtype.kind != "c" or DTYPES[target].kind in "bc"
    ]
    if device == "cpu" and not FULL:
        pairs = [pair for pair in pairs if pair[0] in ("x_f16", "x_f32", "x_f64")]
    program = "return " + ", ".join(f"{target}({source})" for source, target in pairs)
    for schedule in schedules(device):
        results = ewise.evaluate(program, inputs, device=device, schedule=schedule)
        for (source, target), actual in zip(pairs, results, strict=True):
            wanted = numpy_cast(inputs[source], DTYPES[target])
            right = same_bits(actual, wanted)
            assert actual.dtype == wanted.dtype
            assert right.all(), (source, target, inputs[source][~right], actual[~right])


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_every_half_survives_a_round_trip(device, name):
    a = np.arange(2**16, dtype="u2").view(DTYPES[name])
    wide, back = ewise.evaluate(f"return f32(a), {name}(f64(a) * k)", a=a, k=1.0, device=device)
    assert same_bits(wide, a.astype("f4")).all()
    assert same_bits(back, a).all()


def test_scalar_exponents_are_exact(device):
    a = operands(DTYPES["f32"], DTYPES["f32"], 200)["a"]
    wanted = {2: a * a, 0.5: np.sqrt(a), 1: a, -1: 1 / a}
    written = ewise.evaluate("return a**2, a**0.5, a**1, a**-1", a=a, device=device)
    for (exponent, answer), literal in zip(wanted.items(), written, strict=True):
        passed = ewise.evaluate("a**p", a=a, p=np.float32(exponent), device=device)
        assert same_bits(literal, answer).all()
        assert same_bits(passed, answer).all()


@pytest.mark.parametrize("name", ["f32", "f64"])
def test_lengths_near_the_largest_number(device, name):
    largest = np.finfo(DTYPES[name]).max
    angles = np.linspace(0, np.pi, 200, dtype=DTYPES[name])
    a = np.concatenate([0.999 * largest * np.cos(angles), [largest, -largest, largest]])
    b = np.concatenate([0.999 * largest * np.sin(angles), [-0.1, 1e20, largest / 2]])
    a, b = a.astype(DTYPES[name]), b.astype(DTYPES[name])
    for actual in ewise.evaluate("return hypot(a, b), abs(complex(b, a))", a=a, b=b, device=device):
        np.testing.assert_array_max_ulp(actual, np.hypot(a, b), OPERATIONS["hypot"].real_bound)
        np.testing.assert_array_equal(actual[-3:], [largest, largest, np.inf])


def test_interleaved_products_are_not_fused(device):
    p = np.random.default_rng(3).normal(size=(1000, 2)).astype("f4")
    text = "x = p[:, 0]; y = p[:, 1]; stack([0.6 * x - 0.8 * y, 0.8 * x + 0.6 * y], axis=-1)"
    x, y = p.T
    wanted = np.stack([0.6 * x - 0.8 * y, 0.8 * x + 0.6 * y], axis=-1)
    assert same_bits(ewise.evaluate(text, p=p, device=device), wanted).all()


def test_arithmetic_on_widened_bytes(device):
    """These skip the guards against overflow and negative operands only where they can."""
    inputs = operands(DTYPES["u8"], DTYPES["u16"], 200)
    texts = [
        "(i32(a) * 3 + i32(b)) // 9",
        "i32(b) * i32(b) // 7",
        "(i32(a) - 9) % 7",
        "i64(b) % i64(a)",
        "(i32(b) * 32768 + i32(b)) // 3",
        "i32(i8(a)) // 2",
    ]
    results = ewise.evaluate("return " + ", ".join(texts), inputs, device=device)
    for text, actual in zip(texts, results, strict=True):
        wanted = eval(text, {"i8": np.int8, "i32": np.int32, "i64": np.int64} | inputs)
        np.testing.assert_array_equal(actual, wanted, strict=True, err_msg=text)


# Mistakes that other array compilers have made: the program, its inputs and NumPy's answer.
CASES = [
    ("a % b", "i32([-7, 7, 5, -5]), i32([3, -3, 0, 0])", "i32([2, -2, 0, 0])"),
    (
        "a // b",
        "i32([-7, 7, 5, -5, -2**31]), i32([3, -3, 0, 0, -1])",
        "i32([-3, -3, 0, 0, -2**31])",
    ),
    ("a % b", "i64([-2**63]), i64([-1])", "i64([0])"),
    ("a ** b", "i64([3, 7]), i64([39, 1])", "i64([4052555153018976267, 7])"),
    ("a << b", "i32([5, 5, 5]), i32([32, 33, -1])", "i32([0, 0, 0])"),
    ("a >> b", "i64([5, -5]), i64([64, 64])", "i64([0, -1])"),
    ("i32((a > 0) + (a > 1))", "i32([2, 1, 0]),", "i32([1, 1, 0])"),
    ("a == 18446744073709551615", "u64([1, 2**64 - 1]),", "bool([False, True])"),
    ("a > b", "u64([2**63]), i64([2**63 - 1])", "bool([True])"),
    ("a < 300", "u8([255]),", "bool([True])"),
    ("clip(a, -1, 300)", "u8([0, 255]),", "u8([0, 255])"),
    ("a / 300", "u8([150]),", "f64([0.5])"),
    ("a // 0.1", "f32([1, -2.2]),", "f32([9, -23])"),
    ("exp(a*b - a*b)", "f32([1e12]), f32([0.3])", "f32([1])"),
    ("a*b - c", "f32([1e12]), f32([0.3]), f32([3e11])", "f32([32768])"),
    ("a * a / a", "f16([400]),", "f16([inf])"),
    ("f16(a)", "f64([1 + 2**-11 + 2**-30]),", "f16([1.001])"),
    ("a * 0", "f32([inf, nan, -2]),", "f32([nan, nan, -0.0])"),
    ("-a", "f32([0]),", "f32([-0.0])"),
    ("a * (2.0 * 0.1)", "f32([3]),", "f32([0.6])"),
    ("a ** 0.5", "f32([-0.0, -inf]),", "f32([-0.0, nan])"),
    ("maximum(a, 0)", "f32([nan, -1]),", "f32([nan, 0])"),
    ("round(a)", "f64([0.5, 1.5, 2.5]),", "f64([0, 2, 2])"),
    ("where(a > 0, 1, 2)", "f32([1, -1]),", "i64([1, 2])"),
    ("a / b", "c64([1e-30, 1e30 + 1e30j]), c64([1e-30, 1e30 + 1e30j])", "c64([1, 1])"),
    ("a * 2j", "f32([1.5]),", "c64([3j])"),
]


def test_known_mistakes(device):
    """In one program, where each case has inputs of its own."""
    scope = {name: dtype.type for name, dtype in DTYPES.items()} | {"inf": np.inf, "nan": np.nan}
    texts, inputs, answers = [], {}, []
    for index, (text, given, answer) in enumerate(CASES):
        texts.append(re.sub(r"\b[abc]\b", rf"\g<0>{index}_", text))
        for name, value in zip("abc", eval(given, scope), strict=False):
            inputs[f"{name}{index}_"] = np.resize(value, 60)
        answers.append(np.resize(eval(answer, scope), 60))
    texts.append("double * 2 + int")
    inputs |= {"double": np.full(60, 1, "f4"), "int": np.full(60, 3, "f4")}
    answers.append(np.full(60, 5, "f4"))
    for schedule in schedules(device):
        results = ewise.evaluate(
            "return " + ", ".join(texts), inputs, device=device, schedule=schedule
        )
        for text, actual, wanted in zip(texts, results, answers, strict=True):
            assert actual.dtype == wanted.dtype, text
            assert same_bits(actual, wanted).all(), (text, actual[:5])


@pytest.mark.parametrize(
    ("text", "dtype"), [("a ** -1", "i4"), ("a % 256", "u1"), ("a / 1e5", "f2")]
)
def test_numbers_that_do_not_suit_the_array(text, dtype):
    with pytest.raises(ewise.Error):
        ewise.evaluate(text, a=np.array([2], dtype), device="cpu")


@pytest.mark.parametrize(
    "numbers", [(0.75, -2.5, 3.0), (0.0, 0.5, 1.5), (0.3 - 2j, 1 + 1j, 2j), (5, 3, 4)]
)
def test_every_operation_on_weak_numbers(numbers):
    for op in OPERATIONS.values():
        given = (numbers[0], 3) if op.name == "ldexp" else numbers[: op.arity]
        wanted = numpy_answer(op, map(np.atleast_1d, given))
        if wanted is None or (op.rule == "COMPARE" and isinstance(given[0], complex)):
            continue
        actual = ewise.evaluate(op.call(list(map(repr, given))), device="cpu")
        np.testing.assert_allclose(actual, wanted[0], rtol=1e-14, err_msg=op.name, strict=True)
