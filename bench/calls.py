"""Times a small call from Python, and a new expression's first result, beside the GPU libraries.

Run on a GPU: PYTHONPATH=build/python python3 bench/calls.py
"""

import functools
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

LENGTH, CALLS, BATCHES, FIRST_CALLS = 1024, 5_000, 7, 7
A, B = np.random.default_rng(0).integers(0, 100, (2, LENGTH)).astype(np.float32)
Call = Callable[[], Any]
Calls = dict[str, Call]
FirstCalls = dict[str, Callable[[int], Any]]


def with_cupy(ewise: Any, calls: Calls, first_calls: FirstCalls) -> None:
    import cupy

    def kernel(k: int) -> Any:
        return cupy.ElementwiseKernel("T a, T b", "T c", f"c = {k}*a + b", f"scale{k}")

    a, b, out = cupy.asarray(A), cupy.asarray(B), cupy.empty(LENGTH, "f4")
    ours, theirs = ewise.compile("2*a + b"), kernel(2)
    calls["ewise, CuPy arrays, out="] = lambda: ours(a, b, out=out)
    calls["cupy.ElementwiseKernel, out="] = lambda: theirs(a, b, out)
    calls["ewise, CuPy arrays"] = lambda: ours(a, b)
    calls["cupy.ElementwiseKernel"] = lambda: theirs(a, b)
    calls["ewise.evaluate, CuPy arrays"] = lambda: ewise.evaluate("2*a + b", a=a, b=b)
    first_calls["ewise"] = lambda k: ewise.compile(f"{k}*a + b")(a, b)
    first_calls["ewise, from the disk cache"] = first_calls["ewise"]
    first_calls["cupy.ElementwiseKernel"] = lambda k: kernel(k)(a, b)


def with_torch(ewise: Any, calls: Calls, first_calls: FirstCalls) -> None:
    import torch

    def jiterated(k: int) -> Any:
        source = f"template <typename T> T scale{k}(T a, T b) {{ return {k}*a + b; }}"
        return torch.cuda.jiterator._create_jit_fn(source)

    a, b, out = (torch.tensor(array, device="cuda") for array in (A, B, A))
    ours, theirs = ewise.compile("2*a + b"), jiterated(2)
    calls["ewise, PyTorch tensors, out="] = lambda: ours(a, b, out=out)
    calls["torch.add, out="] = lambda: torch.add(b, a, alpha=2, out=out)
    calls["ewise, PyTorch tensors"] = lambda: ours(a, b)
    calls["torch.add"] = lambda: torch.add(b, a, alpha=2)
    calls["PyTorch jiterator"] = lambda: theirs(a, b)
    first_calls["PyTorch jiterator"] = lambda k: jiterated(k)(a, b)


def with_jax(ewise: Any, calls: Calls, first_calls: FirstCalls) -> None:
    import jax

    def jitted(k: int) -> Any:
        return jax.jit(lambda a, b: k * a + b)

    a, b = jax.device_put((A, B), jax.devices("cuda")[0])
    theirs = jitted(2)
    calls["jax.jit"] = lambda: theirs(a, b)
    first_calls["jax.jit"] = lambda k: jitted(k)(a, b)


def seconds(call: Call, count: int, k: int) -> float:
    """The time of one of `count` calls, up to the last result on the host, which is checked."""
    start = time.perf_counter()
    for _ in range(count):
        result = call()
    values = result.tolist()
    elapsed = time.perf_counter() - start
    np.testing.assert_array_equal(values, k * A + B)
    return elapsed / count


def print_table(heading: str, times: dict[str, list[float]], scale: float) -> None:
    print(f"\n| {heading} | median | least |\n|---|---:|---:|")
    for name, (_warm_up, *kept) in times.items():
        print(f"| {name} | {statistics.median(kept) * scale:.2f} | {min(kept) * scale:.2f} |")


def main() -> None:
    import ewise

    calls: Calls = {}
    first_calls: FirstCalls = {}
    for add in (with_cupy, with_torch, with_jax):
        try:
            add(ewise, calls, first_calls)
        except ImportError as error:
            print(f"skipped: {error}")

    # The contenders take turns, so that a drift in the clocks meets them all.
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(BATCHES + 1):
        for name, call in calls.items():
            times[name].append(seconds(call, CALLS, 2))
    print_table(f"`2*a + b` on {LENGTH} f32, us a call", times, 1e6)

    times = {name: [] for name in first_calls}
    for k in range(101, 101 + 2 * (FIRST_CALLS + 1), 2):
        for name, first_call in first_calls.items():
            times[name].append(seconds(functools.partial(first_call, k), 1, k))
    print_table("A new `k*a + b`, ms to its result", times, 1e3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        for variable in ("EWISE_CACHE_DIR", "CUPY_CACHE_DIR", "PYTORCH_KERNEL_CACHE_PATH"):
            os.environ[variable] = cache
        os.environ |= {"CUDA_CACHE_DISABLE": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        main()
