"""The Python package on host arrays: arguments, destinations, errors, threads and pickling."""

import array
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import ewise
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

X = np.arange(12, dtype=np.float32)
Y = np.linspace(-1, 1, 12, dtype=np.float32)
AXPY = ewise.compile("a*x + y")


def same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


def test_every_way_to_pass_inputs():
    expected = 2 * X + Y
    assert (AXPY.inputs, AXPY.results) == (("a", "x", "y"), ("out",))
    same(AXPY(2, X, Y), expected)
    same(AXPY(2, y=Y, x=X), expected)
    same(AXPY({"a": 2, "x": X}, y=Y), expected)
    same(ewise.evaluate("a*x + y", a=2, x=X, y=Y), expected)
    same(ewise.evaluate("a*x + y", {"a": 5, "x": X, "y": Y, "unused": None}, a=2), expected)


def test_the_callers_variables():
    a, Y = 2, X[::-1].copy()  # hides the global
    same(ewise.evaluate("a*X + Y"), a * X + Y)
    with pytest.raises(ewise.UnknownNameError, match="Y"):
        ewise.evaluate("a*X + Y", a=a, X=X)


def test_inputs_named_like_options():
    same(ewise.evaluate("block*out + device", {"block": 2, "out": X, "device": Y}), 2 * X + Y)


def test_a_variable_that_hides_a_constant():
    same(ewise.evaluate("pi*x", {"pi": np.pi, "x": X}), np.pi * X)
    with pytest.raises(ewise.ArgumentError, match="pi"):
        ewise.evaluate("pi*x", {"pi": Y, "x": X})


@pytest.mark.parametrize("a", [True, -3, 0.1, 2j, np.float64(0.1), np.array(2, "i1"), [3]])
def test_numbers_are_weak_and_numpy_scalars_are_not(a):
    same(AXPY(a, X, 0), a * X + 0)


def test_big_integers():
    program = ewise.compile("x + (a >> 70) + (a & 255)")
    for a in (2**64 - 1, 2**100 + 77, -(2**100) - 77, -(2**127)):
        same(program(np.arange(3), a), np.arange(3) + (a >> 70) + (a & 255))
    with pytest.raises(OverflowError, match="128 bits"):
        program(np.arange(3), 2**127)


def test_bf16():
    x = X.astype(ml_dtypes.bfloat16)
    same(ewise.evaluate("x * x", x=x[::-1]), x[::-1] * x[::-1])


def odd_layouts():
    swapped = X.astype(">f4")
    unaligned = np.zeros(X.nbytes + 1, "u1")[1:].view("f4")
    field = np.zeros(12, "u1,f4")["f1"]
    half_steps = np.zeros(12, "f4,c8")["f1"]
    for odd in (unaligned, field, half_steps):
        odd[...] = X
    return [swapped, unaligned, field, half_steps]


@pytest.mark.parametrize("index", range(4))
def test_swapped_and_unaligned_arrays(index):
    odd = odd_layouts()[index]
    assert_array_equal(AXPY(2, odd, Y), 2 * X + Y)
    assert AXPY(2, X, Y, out=odd) is odd
    assert_array_equal(odd, 2 * X + Y)
    assert ewise.evaluate("x += x", x=odd) is odd
    assert_array_equal(odd, 2 * (2 * X + Y))
    odd.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        AXPY(2, X, Y, out=odd)


def test_buffers():
    out = array.array("f", bytes(48))
    assert AXPY(2, array.array("f", X), memoryview(Y), out=out) is out
    same(np.asarray(out), 2 * X + Y)


def test_several_results_and_destinations():
    program = ewise.compile("s = x + y; d = x - y; return s, d")
    grid = np.zeros((12, 3), "f4")
    s, d = program(X, Y, out={"d": grid[:, 1]})
    same(s, X + Y)
    same(grid, np.stack([0 * X, X - Y, 0 * X], axis=1))
    assert d.base is grid
    x, y = X.copy(), Y.copy()
    program(x, y, out=(y[::-1], x))
    same(y[::-1], X + Y)
    same(x, X - Y)


def test_casting():
    narrow = np.zeros(12, "f2")
    same(AXPY(2, X, Y, out=narrow), (2 * X + Y).astype("f2"))
    with pytest.raises(TypeError, match="from f32 to f16 with casting='safe'"):
        AXPY(2, X, Y, out=narrow, casting="safe")
    integers = np.zeros(12, "i4")
    with pytest.raises(TypeError, match="same_kind"):
        AXPY(2, X, Y, out=integers)
    same(AXPY(2, X, Y, out=integers, casting="unsafe"), (2 * X + Y).astype("i4"))


def test_read_only_arrays_are_never_written():
    frozen = np.frombuffer(X.tobytes(), "f4")
    with pytest.raises(ValueError, match="read-only"):
        ewise.evaluate("x += x", x=frozen)
    same(frozen, X)


class Exporter:
    """An array of an unknown library, which has only DLPack."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__

    __dlpack__ = None


def test_dlpack():
    out = np.zeros(12, "f4")
    AXPY(2, Exporter(X), Exporter(Y), out=Exporter(out[::-1]))
    same(out[::-1], 2 * X + Y)
    with pytest.raises(ValueError, match="read-only"):
        AXPY(2, X, Y, out=Exporter(np.broadcast_to(out, 12)))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ewise.compile("x +* y"), SyntaxError, r"x \+\* y\n.*\^"),
        (lambda: AXPY(2, X), NameError, "y"),
        (lambda: AXPY(2, X, Y, fastmath=True), NameError, "fastmath"),
        (lambda: AXPY(2, X, Y, X), TypeError, "4 values"),
        (lambda: AXPY(2, X, Y, x=X), TypeError, "'x' has two values"),
        (lambda: AXPY(2, X, Y[:5]), ValueError, r"12.*5"),
        (lambda: AXPY(300, X.astype("u1"), 0), OverflowError, "300"),
        (lambda: AXPY(2, X, None), TypeError, "'y': a NoneType"),
        (lambda: AXPY(2, X, "text"), TypeError, "'y': a str"),
        (lambda: AXPY(2, X, Y.astype(np.longdouble)), TypeError, "'y': ewise has no dtype"),
        (lambda: AXPY(2, X, np.ma.masked_less(Y, 0)), TypeError, "'y'.*mask"),
        (lambda: AXPY(2, X, np.zeros((1,) * 17)), ValueError, "17 dimensions"),
        (lambda: AXPY(2, X, Y, out=[0] * 12), TypeError, "list cannot be written"),
        (lambda: AXPY(2, X, Y, out=0), TypeError, "a number"),
        (lambda: AXPY(2, X, Y, out=X[:5].copy()), ValueError, "5"),
        (lambda: AXPY(2, X, Y, out={"z": X}), NameError, "'z'"),
        (lambda: AXPY(2, X, Y, out=(X, Y)), ValueError, "each of"),
        (lambda: AXPY(2, X, Y, casting="any"), ValueError, "'any'"),
        (lambda: ewise.evaluate("x[i]", x=X, i=np.array([12])), IndexError, "range"),
        (lambda: ewise.evaluate("-x", x=X, device="gpu:4096"), RuntimeError, "GPU|driver"),
        (lambda: ewise.compile("x", device="tpu"), ValueError, "'tpu'"),
        (lambda: ewise.compile("x", arch="90"), ValueError, "sm_90"),
        (lambda: ewise.compile("x", threads=-1), ValueError, "threads is -1"),
        (lambda: ewise.compile("x", block="32"), ValueError, "whole number"),
        (lambda: ewise.compile("x", trace=True), ValueError, "function"),
        (lambda: ewise.compile("x", fastmath=True), ValueError, "fast_math"),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=words) as caught:
        call()
    assert isinstance(caught.value, ewise.Error)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_calls_keep_no_references():
    x, out = X.copy(), X.astype(">f4")
    before = sys.getrefcount(x), sys.getrefcount(out)
    result = weakref.ref(AXPY(2, x, Y))
    AXPY(2, Exporter(x), Y, out=out)
    with pytest.raises(ValueError):
        AXPY(2, x, Y[:5], out=out)
    assert (sys.getrefcount(x), sys.getrefcount(out)) == before
    assert result() is None


def test_options_reach_the_library(device):
    lines = []
    options = {"device": device, "schedule": "simple", "block": 96, "trace": lines.append}
    same(ewise.evaluate("a*x + y", a=2, x=X, y=Y, **options), 2 * X + Y)
    assert any(("launch" if device == "cpu" else "96") in line for line in lines), lines


def test_explain():
    assert "__global__" in ewise.explain("a*x + y", stage="cuda", a=2, x="f32[n]", y=Y)
    assert ".target sm_80" in ewise.explain("-x", {"x": "f64[n]"}, stage="ptx", arch="sm_80")


def test_other_threads_run_during_a_call():
    """With switching off, the main thread wakes before the call ends only if it frees the GIL."""
    program, started, done = ewise.compile("x - y", cache=False), threading.Event(), []
    program(X[:0], Y[:0].astype("i1"))

    def work():
        started.set()
        done.append(program(X, Y))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        started.wait()
        overlapped = not done
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert overlapped
    same(done[0], X - Y)


def test_threads_share_a_program():
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda a: AXPY(a, X, Y), range(200)))
    same(np.stack(results), np.arange(200, dtype="f4")[:, None] * X + Y)


def test_pickling():
    program = ewise.compile("a*x + y", device="cpu", threads=1)
    copy = pickle.loads(pickle.dumps(program))
    assert repr(copy) == "ewise.compile('a*x + y', device='cpu', threads=1)"
    same(copy(2, X, Y), 2 * X + Y)


def test_stands_in_for_numexpr():
    numexpr = pytest.importorskip("numexpr")
    scopes = {"local_dict": {"a": X.astype("f8")}, "global_dict": {"a": None, "b": Y}}
    text = "where((a > 3) & (b < 0.5), sqrt(a) + b, a**2)"
    theirs = numexpr.evaluate(text, **scopes, out=np.empty(12, "f4"), casting="unsafe")
    same(ewise.evaluate(text, **scopes, out=np.empty(12, "f4"), casting="unsafe"), theirs)
