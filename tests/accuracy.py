"""Each row of the table of operations beside NumPy: operands, answers and errors in ULP."""

import ctypes
import math
import os
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import ewise
import ml_dtypes
import numpy as np
from oracle import BF16, call_numpy, kind_of, order_zeros

FULL = os.getenv("EWISE_FULL") == "1"
ROW = re.compile(
    r'^/\* (?P<heading>[A-Z][^\n]*) \*/$|^EW_OP\(\w+, *"(\w+)", *"(\w*)", *(\d), *(\w+), *"(\w+)",'
    r".*, (\d+), (\d+)\)$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Operation:
    heading: str
    name: str
    alias: str
    arity: int
    rule: str
    kinds: str
    real_bound: int
    complex_bound: int

    def bound(self, dtype):
        if kind_of(dtype) == "c":
            return self.complex_bound
        if kind_of(dtype) != "f":
            return 0
        return min(self.real_bound, 1) if dtype.itemsize == 2 else self.real_bound

    def call(self, names="abc"):
        return f"{self.name}({', '.join(names[: self.arity])})"


def read_table():
    table, heading = {}, ""
    for row in ROW.finditer((Path(__file__).parent.parent / "frontend/ops.def").read_text()):
        heading = row["heading"] or heading
        if not row["heading"] and heading != "Not callable by name":
            fields = (int(field) if field.isdigit() else field for field in row.groups()[1:])
            table[row[2]] = Operation(heading, row[2], *list(fields)[1:])
    return table


OPERATIONS = read_table()


def edge_values(dtype):
    if kind_of(dtype) == "b":
        return np.array([False, True])
    if kind_of(dtype) in "iu":
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
        values = [0, 1, 2, 3, 7, 39, bits - 1, bits, high // 2 + 1, high - 1, high]
        return np.array(values + [-1, -2, -7, low + 1, low] * (low < 0), dtype)
    limits = ml_dtypes.finfo(dtype)
    sizes = [0, 0.5, 1, 2.5, float(limits.smallest_subnormal), float(limits.max), math.inf]
    if kind_of(dtype) == "f":
        sizes += [0.1, 1 + float(limits.eps), 1.5, 2, 3, 127.5, 256, 6e4, float(limits.tiny)]
        return np.array([*sizes, *(-float(size) for size in sizes), math.nan]).astype(dtype)
    parts = [*sizes, *(-float(size) for size in sizes), math.nan]
    return np.array([complex(re, im) for re in parts for im in parts], dtype)


def random_values(dtype, count, random):
    """Floats are a mix of moderate ones, those near 1 and those of any size."""
    if kind_of(dtype) in "biu":
        bits = random.integers(0, 2**64, count, "u8") >> random.integers(0, 64, count, "u8")
        return (
            bits & 1 if dtype.kind == "b" else bits * random.choice([1, -1], count).astype("u8")
        ).astype(dtype)
    if kind_of(dtype) == "c":
        return random_values(np.finfo(dtype).dtype, 2 * count, random).view(dtype)
    limits = ml_dtypes.finfo(dtype)
    mixture = [
        random.uniform(0, 1, count),
        random.uniform(0, 10, count),
        random.uniform(0, 1.1 * math.log(float(limits.max)), count),
        1 + random.normal(size=count) * 2 ** random.uniform(-limits.nmant, 0, count),
        2 ** random.uniform(limits.minexp - limits.nmant, limits.maxexp - 0.1, count),
    ]
    sizes = np.choose(random.integers(0, len(mixture), count), mixture)
    return (sizes * random.choice([1, -1], count)).astype(dtype)


def operands(first, second, count):
    """Up to `count` pairs of edge values, and as many random ones; with a third like the first."""
    random = np.random.default_rng(1)
    a, b = (grid.ravel() for grid in np.meshgrid(edge_values(first), edge_values(second)))
    chosen = random.permutation(len(a))[:count]
    a = np.concatenate([a[chosen], random_values(first, count, random)])
    b = np.concatenate([b[chosen], random_values(second, count, random)])
    return {"a": a, "b": b, "c": random.permutation(a)}


def extended(value):
    value = np.asarray(value)
    value = value.astype("f4") if value.dtype == BF16 else value
    return value.astype(np.clongdouble if value.dtype.kind == "c" else np.longdouble)


def spacing(size, dtype):
    limits = ml_dtypes.finfo(dtype)
    exponent = np.frexp(np.clip(size, float(limits.tiny), float(limits.max)))[1]
    return np.ldexp(np.longdouble(1), exponent - 1 - limits.nmant)


def round_once(value, dtype):
    """NumPy and ml_dtypes may go by way of another precision."""
    step = spacing(np.abs(value), dtype)
    return (np.rint(value / step) * step).astype(float).astype(dtype)


class LongDouble(ctypes.c_longdouble):
    """ctypes would round its own class to a Python float."""


def from_libm(name):
    """A function that NumPy lacks, typed like sin."""
    function = getattr(ctypes.CDLL("libm.so.6"), f"{name}l")
    function.restype, function.argtypes = LongDouble, [ctypes.c_longdouble]

    def apply(a):
        results = b"".join(bytes(function(float(x))) for x in a)
        return np.frombuffer(results, np.longdouble).astype(np.sin(a).dtype)

    return apply


def fma(a, b, c):
    dtype = a.dtype if a.dtype == BF16 else np.result_type(a, b, c, np.float16)
    a, b, c = (extended(x.astype(dtype)) for x in (a, b, c))
    result = a * b + c
    for i in np.flatnonzero(np.isfinite(result) & (a * b != 0)):
        exact = Fraction(float(a[i])) * Fraction(float(b[i])) + Fraction(float(c[i]))
        rough = np.longdouble(exact.numerator >> (cut := max(exact.numerator.bit_length() - 62, 0)))
        rough = np.ldexp(rough, cut + 1 - exact.denominator.bit_length())
        step = spacing(abs(rough), dtype)
        result[i] = np.copysign(round(exact / Fraction(float(step))) * step, rough)
    return result.astype(float).astype(dtype)


def power(a, b):
    """An integer to a negative power is the real result, truncated."""
    if np.result_type(a, b).kind != "i":
        return np.power(a, b)
    whole = np.power(a, np.where(b < 0, b & 1, b).astype(b.dtype))
    return np.where((b < 0) & (a != 1) & (a != -1), 0, whole)


def reciprocal(a):
    return np.where(a == 0, 0, np.reciprocal(a)) if a.dtype.kind in "biu" else np.reciprocal(a)


def log1p(a):
    """NumPy's complex one adds 1 first, and loses a small operand."""
    if a.dtype.kind != "c":
        return np.log1p(a)
    series = -sum((-a) ** k / k for k in range(16, 0, -1))
    series.imag = np.copysign(series.imag, a.imag)
    return np.where((np.abs(a) < 0.05) & (a != 0), series, np.log1p(a))


def expm1(a):
    """NumPy's complex one lacks the standard's special values."""
    if a.dtype.kind != "c":
        return np.expm1(a)
    return np.where(np.abs(a.real) < 1, np.expm1(a), np.exp(a) - 1)


def nextafter(a, b):
    """Between zeros the standard has b, and so has NumPy, except in f16."""
    result = np.nextafter(a, b)
    return np.where(
        a.astype(result.dtype) == b.astype(result.dtype), b.astype(result.dtype), result
    )


def make_complex(a, b):
    if "c" in (a.dtype.kind, b.dtype.kind):
        raise TypeError
    result = a.astype(np.result_type(a, b, np.complex64))
    result.imag = b
    return result


minimum, maximum = order_zeros(np.minimum, np.any), order_zeros(np.maximum, np.all)
REFERENCES = {name: from_libm(name) for name in ("erf", "erfc", "lgamma")} | {
    "clip": lambda a, b, c: minimum(maximum(a.astype(np.result_type(a, b, c)), b), c),
    "complex": make_complex,
    "expm1": expm1,
    "fma": fma,
    "fmax": order_zeros(np.fmax, np.all),
    "fmin": order_zeros(np.fmin, np.any),
    "log1p": log1p,
    "maximum": maximum,
    "minimum": minimum,
    "nextafter": nextafter,
    "pow": power,
    "reciprocal": reciprocal,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "where": lambda a, b, c: np.where(a != 0, b, c),
}


def reference(name):
    return REFERENCES.get(name) or getattr(np, name)


def numpy_answer(operation, values):
    """None where the operation is not defined for these dtypes."""
    name, values = operation.name, list(values)[: operation.arity]
    if name in ("rsqrt", "fma", "erf", "erfc", "lgamma") and any(
        v.dtype.kind == "c" for v in values
    ):
        return None
    if name == "where":
        values[0] = values[0] != 0
    try:
        if name == "ldexp" and BF16 in (values[0].dtype, values[1].dtype):
            scaled = np.ldexp(
                values[0].astype(float), values[1].astype(np.result_type(values[1], "i1"))
            )
            return round_once(extended(scaled), BF16)
        answer = call_numpy(reference(name), values)
    except TypeError:
        return None
    if answer.dtype == BF16 and name in ("fma", "nextafter"):
        return reference(name)(*(value.astype(BF16) for value in values))
    return answer


def same_bits(actual, wanted):
    """But for the sign and payload of a NaN."""
    if kind_of(wanted.dtype) not in "fc":
        return actual == wanted
    if wanted.dtype.kind == "c":
        return same_bits(actual.real, wanted.real) & same_bits(actual.imag, wanted.imag)
    a, b = extended(actual), extended(wanted)
    return (a == b) & (np.signbit(a) == np.signbit(b)) | np.isnan(a) & np.isnan(b)


def real_error(name, actual, precise, points):
    size = np.abs(precise)
    # These two are differences, which may cancel.
    if name == "logaddexp":
        size = np.fmax(size, 1)
    if name == "lgamma":
        size = np.where(points[0] < 0, np.fmax(size, reference(name)(1 - points[0])), size)
    rounded = round_once(precise, actual.dtype)
    error = np.abs(extended(actual) - precise) / spacing(size, actual.dtype)
    special = ~np.isfinite(extended(rounded)) | (precise == 0)
    error = np.where(special, np.where(same_bits(actual, rounded), 0, np.inf), error)
    return np.nan_to_num(error, nan=np.inf, posinf=np.inf)


def complex_error(name, actual, precise, points):
    """In ULP of the modulus. Zeros, infinities and NaNs must be where C99 has them."""
    rounded = precise.astype(actual.dtype)
    finite_operands = np.isfinite(points).all(axis=0)
    size = np.abs(np.where(np.isfinite(rounded.real), precise.real, 0)) ** 2
    size = np.sqrt(size + np.abs(np.where(np.isfinite(rounded.imag), precise.imag, 0)) ** 2)
    step = spacing(size, actual.real.dtype)
    if name in ("pow", "exp2"):
        exponent = points[1] * np.log(points[0]) if name == "pow" else points[0]
        step = step * np.fmax(1, np.abs(exponent))
        finite_operands &= ~(np.abs(exponent) > 1e4)  # beyond that, little is left of the phase
    algebraic = name in ("multiply", "square", "divide", "reciprocal", "pow", "exp2")
    errors = []
    for part in (np.real, np.imag):
        got, wanted = part(actual), part(rounded)
        error = np.abs(extended(got) - part(precise)) / step
        # The standard leaves some signs open where an operand is not finite.
        signs = np.signbit(got) == np.signbit(wanted)
        signs |= np.isnan(points[0]) | np.isinf(points[0].real) & np.isinf(points[0].imag)
        signs |= np.isnan(rounded) & ~finite_operands
        special = (np.abs(got) == np.abs(wanted)) & signs | np.isnan(got) & np.isnan(wanted)
        error = np.where(np.isfinite(wanted), error, np.where(special, 0, np.inf))
        errors.append(np.where((part(precise) == 0) & ~signs & (not algebraic), np.inf, error))
    error = np.nan_to_num(np.hypot(*errors), nan=np.inf, posinf=np.inf)
    if algebraic:  # their infinities and NaNs depend on the formula, in NumPy too
        in_range = np.abs(precise) < float(np.finfo(actual.dtype).max) / 2
        error = np.where(finite_operands & in_range, error, 0)
    return error


def errors_in_ulp(operation, values, actual, wanted):
    """An exact operation's error is 0 or infinite."""
    values = list(values)[: operation.arity]
    working = values[0].dtype if operation.name == "abs" else wanted.dtype
    if not operation.bound(working):
        return np.where(same_bits(actual, wanted), 0, np.inf), 0
    points = [extended(value.astype(working)) for value in values]
    measure = complex_error if wanted.dtype.kind == "c" else real_error
    precise = reference(operation.name)(*points)
    errors = measure(operation.name, actual, precise, points)
    if operation.name == "pow":
        # A special value may be NumPy's in this dtype, as where z ** -2 overflows on the way.
        errors = np.where(np.isinf(errors) & same_bits(actual, wanted), 0, errors)
    return errors, operation.bound(working)


def run_all(operations, inputs, **options):
    """Runs in one program those that NumPy has for these inputs. Yields each one with its result,
    NumPy's result, the errors and their bound."""
    with np.errstate(all="ignore"):
        answers = {op: numpy_answer(op, inputs.values()) for op in operations}
        answers = {op: answer for op, answer in answers.items() if answer is not None}
        program = "return " + ", ".join(op.call() for op in answers)
        results = ewise.evaluate(program, inputs, **options)
        results = results if len(answers) > 1 else [results]
        for (op, wanted), actual in zip(answers.items(), results, strict=True):
            assert actual.dtype == wanted.dtype, op.name
            yield op, actual, wanted, *errors_in_ulp(op, inputs.values(), actual, wanted)
