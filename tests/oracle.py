"""NumPy's answer for each step of a program, with a bound on how far a right answer can be from it.

Only the documented differences from NumPy are written out here.
"""

import math
from dataclasses import dataclass, replace

import ml_dtypes
import numpy as np

BF16 = np.dtype(ml_dtypes.bfloat16)
DTYPES = {"bool": np.dtype(bool), "bf16": BF16} | {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}")
    for kind, widths in {
        "i": (8, 16, 32, 64),
        "u": (8, 16, 32, 64),
        "f": (16, 32, 64),
        "c": (64, 128),
    }.items()
    for bits in widths
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}


class Unsuitable(Exception):
    """NumPy refuses this step, or it has no one right answer."""


@dataclass
class Term:
    text: str
    value: object  # an array, or a weak Python number
    error: object = None  # None if exact; else absolute, and infinite where anything goes
    is_view: bool = False

    @property
    def weak(self):
        return not isinstance(self.value, np.ndarray)

    @property
    def shape(self):
        return np.shape(self.value)

    @property
    def kind(self):
        return kind_of(np.asarray(self.value).dtype)

    @property
    def slack(self):
        return np.zeros(self.shape) if self.error is None else self.error


def require(condition):
    if not condition:
        raise Unsuitable


def kind_of(dtype):
    return "f" if dtype == BF16 else dtype.kind


def widen(value):
    value = np.asarray(value)
    return value.astype(complex if value.dtype.kind == "c" else float)


def rounded(text, precise, dtype, ulps, inherited=0.0):
    """The term for a value known in double precision. Overflow and NaN are other tests' matter."""
    limits = ml_dtypes.finfo(dtype)
    ulps = min(ulps, 2) if dtype.itemsize == 2 else ulps
    size = np.abs(precise)
    error = inherited + (ulps + 1) * (float(limits.eps) * size + float(limits.smallest_subnormal))
    error = np.where(size + error < float(limits.max) / 2, error, np.inf)
    return Term(text, np.asarray(precise).astype(dtype), error)


def call_numpy(function, values):
    """Adds the rules of bf16, which NumPy lacks."""
    dtypes = [value.dtype for value in values if isinstance(value, np.ndarray)]
    if BF16 not in dtypes:
        return np.asarray(function(*values))
    stays = all(dtype == BF16 or dtype.itemsize == 1 for dtype in dtypes)
    if stays and complex not in map(type, values):
        result = np.asarray(function(*(np.asarray(v).astype(BF16).astype("f4") for v in values)))
        return result.astype(BF16) if result.dtype == "f4" else result
    widened = (v.astype("f4") if np.asarray(v).dtype == BF16 else v for v in values)
    return np.asarray(function(*widened))


def order_zeros(function, any_or_all):
    """minimum and maximum take -0 as less than +0."""

    def ordered(a, b):
        result = np.asarray(function(a, b))
        if result.dtype.kind != "f":
            return result
        a, b = np.broadcast_arrays(np.asarray(a, result.dtype), np.asarray(b, result.dtype))
        negative = any_or_all([np.signbit(a), np.signbit(b)], axis=0)
        zero = np.where(negative, -0.0, 0.0).astype(result.dtype)
        return np.where((a == 0) & (b == 0), zero, result)

    return ordered


def exact(text, function, operands):
    require(all(term.error is None for term in operands))
    return Term(text, call_numpy(function, [term.value for term in operands]))


def smooth(text, function, operands, ulps):
    """A function with a ULP bound, or of inexact operands: their errors pass through its slope."""
    dtype = call_numpy(function, [term.value for term in operands]).dtype
    require(kind_of(dtype) in "fc")
    # An operand first takes the precision of the result.
    points = [
        widen(np.asarray(term.value).astype(dtype) if term.kind != "c" else term.value)
        for term in operands
    ]
    if dtype == "c8":
        points = [widen(point.astype(dtype)) for point in points]
    precise = function(*points)
    inherited = np.zeros(np.shape(precise))
    for index, (term, point) in enumerate(zip(operands, points, strict=True)):
        step = term.slack
        trusted = np.isfinite(point)
        if term.error is not None and function not in (np.add, np.subtract, np.multiply):
            trusted &= (step < 0.05 * np.abs(point)) & (step < 0.05)
        directions = (1, -1, 1j, -1j) if term.kind == "c" else (1, -1)
        moved = [
            function(*points[:index], point + step * direction, *points[index + 1 :]) - precise
            for direction in directions
        ]
        inherited = inherited + np.where(trusted, 2 * np.abs(moved).max(axis=0), np.inf)
    return rounded(text, precise, dtype, ulps, inherited)


def cast(term, dtype):
    if dtype == BF16 and term.value.dtype not in (BF16, "f4"):
        term = cast(term, DTYPES["f32"])  # ml_dtypes would round twice
    text = f"{NAMES[dtype]}({term.text})"
    require(term.kind != "c" or dtype.kind == "c")
    if term.error is not None:
        require(kind_of(dtype) in "fc")
        return replace(rounded(text, widen(term.value), dtype, 1, term.error), is_view=True)
    value = term.value.astype("f4") if term.value.dtype == BF16 else term.value
    if term.kind == "f" and dtype.kind in "iu":
        limits, value = np.iinfo(dtype), np.nan_to_num(widen(value))
        high, low = value >= float(limits.max), value <= float(limits.min)
        inside = np.where(high | low, 0, value).astype(dtype)
        value = np.select([high, low], np.array([limits.max, limits.min], dtype), inside)
    return Term(text, np.asarray(value).astype(dtype), is_view=True)


def move(text, function, terms, is_view=False):
    """A view, a choice, a stack or a look-up: each element keeps its error."""
    value = call_numpy(function, [term.value for term in terms])
    if all(term.error is None for term in terms):
        return Term(text, value, None, is_view)
    return Term(text, value, np.asarray(function(*(term.slack for term in terms))), is_view)


def reduce(text, name, term, **axes):
    function = getattr(np, name)
    result = call_numpy(lambda value: function(value, **axes), [term.value])
    require(term.kind != "c" or name in ("sum", "mean", "prod"))
    if name in ("min", "max") and term.kind == "f":
        zeros = (term.value == 0) & (np.signbit(term.value) == (name == "min"))
        negative = np.any(zeros, **axes) == (name == "min")
        result = np.where(result == 0, np.where(negative, -0.0, 0.0).astype(result.dtype), result)
        return Term(text, result, None if term.error is None else np.max(term.error, **axes))
    if kind_of(result.dtype) not in "fc":
        require(term.error is None)
        return Term(text, result)

    wide = widen(term.value)
    count = max(wide.size // max(result.size, 1), 1)
    precise = function(wide.astype(np.result_type(wide, np.longdouble)), **axes).astype(wide.dtype)
    if name == "prod":
        require(term.error is None and count <= 16)
        reach = np.prod(np.maximum(np.abs(wide), 1 / np.abs(wide)), **axes)
        in_range = reach < float(ml_dtypes.finfo(result.dtype).max) / 8
        eps = float(ml_dtypes.finfo(result.dtype).eps)
        inherited = np.where(in_range, 4 * count * eps * np.abs(precise), np.inf)
        return rounded(text, precise, result.dtype, 1, inherited)
    # Pairwise summation, in blocks as NumPy's is; halves add in f32.
    adder = np.finfo("f4" if result.dtype.itemsize == 2 else result.dtype)
    growth = (math.log2(count) + 16) * float(adder.eps)
    inherited = function(growth * np.abs(wide) + term.slack, **axes)
    in_range = np.sum(np.abs(wide), **axes) < float(adder.max) / 2
    return rounded(text, precise, result.dtype, 2, np.where(in_range, inherited, np.inf))


def differences(actual, term):
    """Where `actual` is wrong: in any bit but those of a NaN, or else beyond the bound."""
    if term.error is not None:
        close = np.abs(widen(actual) - widen(term.value)) <= term.error
        return ~close & np.isfinite(term.error) & np.isfinite(widen(term.value))
    if term.kind not in "fc":
        return actual != term.value
    wrong = np.zeros(term.shape, bool)
    for part in (np.real, np.imag):
        a, b = part(widen(actual)), part(widen(term.value))
        wrong |= ((a != b) | (np.signbit(a) != np.signbit(b))) & ~(np.isnan(a) & np.isnan(b))
    return wrong
