"""Host arrays on their way through a device: whole, in pinned chunks, and in slices under a cap."""

import ewise
import numpy as np
import pytest

CAP = 16384
RANDOM = np.random.default_rng(6)
X, Y = RANDOM.integers(-99, 99, (2, 150, 150)).astype("f4")
WIDE = RANDOM.integers(-99, 99, (3, 9001)).astype("f4")
INPUTS = {
    "x": X,
    "y": Y,
    "wide": WIDE,
    "long": np.tile(X, 2),
    "flipped": Y[::-1, ::-1],
    "table": np.arange(100.0)[::-1],
}
LAPLACE = "x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]"


@pytest.fixture(params=["sim", pytest.param("gpu", marks=pytest.mark.gpu)])
def remote(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else request.param


def run_capped(text, device, inputs, **arguments):
    """Checks that the arrays did go in slices."""
    lines = []
    program = ewise.compile(text, device=device, memory_limit=CAP, trace=lines.append)
    result = program({name: inputs[name] for name in program.inputs}, **arguments)
    assert any(line.startswith("stream") and "1 slice " not in line for line in lines), lines
    return result


@pytest.mark.parametrize(
    "text",
    [
        "x + y.T * flipped - x[0]",
        LAPLACE,
        "wide[:, ::3] * arange(3001) + arange(3)[::-1, None]",
        "table[abs(x).astype(np.int32)]",
        "sum(x * y)",
        "sum(wide, axis=0)",
        "argmax(wide, axis=1)",
        "x - max(x, axis=1, keepdims=True)",
        "x - min(x, axis=0)",
        "long - max(long)",
    ],
)
def test_slices_give_numpys_answer(remote, text):
    expected = eval(text, vars(np) | {"np": np}, INPUTS)
    np.testing.assert_array_equal(run_capped(text, remote, INPUTS), expected, strict=True)


def test_a_stencil_in_place_reads_first(remote):
    x, expected = X.copy(), X.copy()
    expected[1:-1, 1:-1] = eval(LAPLACE, INPUTS.copy())
    run_capped(f"x[1:-1, 1:-1] = {LAPLACE}", remote, {"x": x})
    np.testing.assert_array_equal(x, expected)


def test_a_sum_has_the_same_bits_with_any_threads(remote):
    x = np.random.default_rng(1).standard_normal(150 * 150).astype("f4")
    programs = [
        ewise.compile("sum(x * y)", device=remote, memory_limit=CAP, threads=threads)
        for threads in (1, 0, 0, 0)
    ]
    sums = {program(x=x, y=x[:]).item() for program in programs}
    assert len(sums) == 1
    assert sums.pop() == pytest.approx(np.sum(x.astype(float) ** 2), rel=1e-6)


@pytest.mark.parametrize("cap", [0, CAP])
def test_interleaved_results_leave_the_gaps_alone(remote, cap):
    memory = np.full((150, 150, 3), 7, "f4")
    program = ewise.compile("return x + 1, x - 1", device=remote, memory_limit=cap)
    program(x=X, out=(memory[..., 0], memory[::-1, ::-1, 2]))
    expected = np.stack([X + 1, np.full_like(X, 7), (X - 1)[::-1, ::-1]], axis=-1)
    np.testing.assert_array_equal(memory, expected)


def test_a_fault_in_a_late_slice_is_reported(remote):
    x = abs(X)
    x[-1, -1] = 100
    with pytest.raises(IndexError):
        run_capped("table[abs(x).astype(np.int32)]", remote, INPUTS | {"x": x})


def test_a_table_past_the_cap_is_refused(remote):
    with pytest.raises(MemoryError, match="even in slices"):
        run_capped("table[abs(x).astype(np.int32)]", remote, INPUTS | {"table": np.zeros(CAP)})


def test_large_arrays_go_through_the_pipeline(remote):
    x = np.arange(1 << 20, dtype="f8").reshape(1024, 1024)[:, 3:]
    lines = []
    options = {"device": remote, "trace": lines.append}
    np.testing.assert_array_equal(ewise.compile("x + 1", **options)(x=x), x + 1)
    assert any("slices" in line for line in lines)
    scaled, total = ewise.compile("return x + 1, sum(x[0])", **options)(x=x)
    assert sum("pinned chunks" in line for line in lines) == 2
    np.testing.assert_array_equal(scaled, x + 1)
    assert total == x[0].sum()


@pytest.mark.parametrize("length", [70_001, 17_000_003])
def test_long_runs_at_any_alignment(remote, length):
    """The longer one goes in large slots, each of which has many tasks."""
    x = np.arange(length + 1, dtype="u4")[1:]
    memory = np.zeros(length + 4, "u8")
    ewise.evaluate("u64(x) + 1", x=x, out=memory[3:-1], device=remote, threads=2)
    np.testing.assert_array_equal(memory, np.pad(x + 1, (3, 1)))
