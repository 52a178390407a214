"""Shapes, addresses and argument lists at the edges of what a launch can take."""

import ewise
import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.fixture(params=["tuned", "simple"])
def evaluate(request, device):
    return lambda text, out=None, **inputs: ewise.evaluate(
        text, inputs, out=out, device=device, schedule=request.param
    )


def test_views_off_a_16_byte_boundary(evaluate):
    x, out = np.arange(2100, dtype="f4"), np.zeros(2100, "f4")
    evaluate("x[1:-2] + y", x=x[1:], y=x[3:-1], out=out[3:-1])
    assert_array_equal(out, np.pad(x[2:-2] + x[3:-1], (3, 1)))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0)])
def test_no_dimension_and_no_element(evaluate, shape):
    x = np.full(shape, 3, "f4")
    assert_array_equal(evaluate("2*x + 1", x=x), 2 * x + 1, strict=True)


@pytest.mark.parametrize("shape", [(600_000, 2), (2, 600_000)])
def test_more_rows_or_columns_than_a_grid_has(evaluate, shape):
    """Slices of host arrays are short, but one with a look-up goes whole."""
    rows, columns = (np.arange(extent, dtype="u1") for extent in shape)
    table = np.arange(256, dtype="u1")[::-1]
    result = evaluate("table[rows[:, None] + columns]", table=table, rows=rows, columns=columns)
    assert_array_equal(result, table[rows[:, None] + columns], strict=True)


def test_adding_a_transpose_in_place(evaluate):
    a = np.arange(512 * 512).reshape(512, 512)
    evaluate("a += a.T", a=a)
    assert_array_equal(a, a.T)
    assert a.sum() == 68719214592


def test_more_inputs_than_4_kb_of_parameters_hold(device):
    inputs = {f"x{i}": np.arange(5) * i for i in range(520)}
    result = ewise.evaluate(" + ".join(inputs), inputs, device=device, schedule="simple")
    assert_array_equal(result, sum(inputs.values()), strict=True)


def test_more_than_2_to_the_32_terms_on_the_cpu():
    a, b = np.zeros((65537, 1), "i1"), np.zeros((1, 65537), "i1")
    assert ewise.evaluate("sum(a == b)", a=a, b=b) == 4295098369


def test_more_than_2_to_the_32_results(gpu):
    cupy = pytest.importorskip("cupy")
    a = np.arange(65537).astype("u1")
    result = ewise.evaluate("a[:, None] + a", a=cupy.asarray(a))
    assert_array_equal(result[::4096].get(), a[::4096, None] + a, strict=True)
