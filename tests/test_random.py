"""Random programs against NumPy, on each device and with both schedules.

EWISE_PROGRAMS sets how many, and EWISE_SEED picks another set. To run some seeds again:
python tests/test_random.py DEVICE SEED...
"""

import os
import sys
from types import SimpleNamespace

import conftest  # noqa: F401 - lets this file find ewise when it runs alone
import ewise
import hypothesis
import numpy as np
import oracle
import pytest
from ewise import _libraries
from random_programs import MOST_STEPS, Array, make_case

PROGRAMS = int(os.environ.get("EWISE_PROGRAMS", "16"))
BATCHES = min(max(PROGRAMS // 20, 4), PROGRAMS)
FIRST_BATCH = int(os.environ.get("EWISE_SEED", "0")) * 100_000


def aligned_copy(buffer):
    room = np.empty(buffer.size + 256, "u1")
    copy = room[-room.ctypes.data % 256 :][: buffer.size]
    copy[:] = buffer
    return copy


class Resident:
    """An array that reaches the kernel as it lies, where a host array is first copied over."""

    class Adapter(_libraries.Adapter):
        route = _libraries.Route.POINTER

    __ewise_adapter__ = Adapter()

    def __init__(self, array, memory, ordinal):
        size = array.dtype.itemsize
        address = memory.ctypes.data if isinstance(memory, np.ndarray) else memory.data.ptr
        self.dtype, self.shape = array.dtype, array.shape
        self.strides = tuple(stride * size for stride in array.strides)
        start = address + array.start * size
        self.data = SimpleNamespace(owner=memory, ptr=start, device_id=ordinal)


def run(case, device, schedule, resident):
    """Returns each result by name, and the buffers as the call left them."""
    memory = [aligned_copy(buffer) for buffer in case.buffers]
    on_gpu = resident and device == "gpu"
    if on_gpu:
        memory = [pytest.importorskip("cupy").asarray(buffer) for buffer in memory]

    def place(array):
        if not isinstance(array, Array):
            return array
        if resident:
            return Resident(array, memory[array.buffer], 0 if on_gpu else _libraries.SIMULATOR)
        return array.within(memory[array.buffer])

    program = ewise.compile(case.text, device=device, schedule=schedule, cache=False)
    inputs = {name: place(case.inputs[name]) for name in program.inputs}
    results = program(inputs, out={name: place(array) for name, array in case.out.items()})
    results = results if isinstance(results, tuple) else (results,)
    results = dict(zip(program.results, results, strict=True))
    return results, [buffer.get() for buffer in memory] if on_gpu else memory


def compare(case, results, memory):
    assert results.keys() == case.expected.keys(), f"the results are {list(results)}"
    for name, term in case.expected.items():
        array = case.out.get(name) or case.inputs.get(name)
        actual = array.within(memory[array.buffer]) if array else results[name]
        wanted = (term.value.dtype, term.shape)
        assert (actual.dtype, actual.shape) == wanted, f"{name} should be {wanted}"
        wrong = np.argwhere(oracle.differences(actual, term))
        at = tuple(wrong[0].tolist()) if len(wrong) else None
        assert at is None, (
            f"{name} is wrong in {len(wrong)} of {actual.size} places: at {at} it is "
            f"{actual[at]!r}, not {term.value[at]!r} within {term.slack[at]}"
        )
        if array:
            actual[...] = array.within(case.buffers[array.buffer])
    for index, (after, before) in enumerate(zip(memory, case.buffers, strict=True)):
        assert np.array_equal(after, before), f"buffer {index} changed outside the results"


def find_fault(seed, device, schedule, most_steps=MOST_STEPS):
    resident = device != "cpu" and seed % 2 == 1
    case = make_case(seed, most_steps, all_out=resident)
    try:
        with np.errstate(all="ignore"):
            compare(case, *run(case, device, schedule, resident))
    except (AssertionError, ewise.Error) as fault:
        arrays = [f"{name} = {value!r}" for name, value in case.inputs.items()]
        arrays += [f"out {name} = {array!r}" for name, array in case.out.items()]
        heading = f"seed {seed}: {schedule} on {device}, {'device' if resident else 'host'} arrays"
        return "\n    ".join([heading, case.text, *arrays, str(fault).partition("\nassert")[0]])
    return None


def shortest_fault(seed, device):
    for schedule in ("simple", "tuned"):
        if fault := find_fault(seed, device, schedule):
            shorter = (find_fault(seed, device, schedule, n) for n in range(1, MOST_STEPS))
            return next(filter(None, shorter), fault)
    return None


@pytest.mark.parametrize("batch", range(FIRST_BATCH, FIRST_BATCH + BATCHES))
def test_random_programs(device, batch):
    faults = []

    @hypothesis.seed(batch)
    @hypothesis.settings(
        max_examples=-(-PROGRAMS // BATCHES),
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hypothesis.strategies.integers(0, 9_999))
    def check(number):
        if fault := shortest_fault(batch * 10_001 + number, device):
            faults.append(fault)

    check()
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


if __name__ == "__main__":
    for word in sys.argv[2:]:
        if report := shortest_fault(int(word), sys.argv[1]):
            print(report, flush=True)
