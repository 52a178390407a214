"""Times the CPU target beside NumExpr, on the same threads, and NumPy, checking each result."""

import argparse
import functools
import json
import math
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ewise
import numpy as np
from tables import print_table
from workloads import DTYPES, GELU, HAVERSINE, Array, Workload, as_function

N, SIDE, BATCHES = 2**23, 2896, 7


def like(dtype: str, names: str, *shape: int) -> dict[str, Array]:
    return dict.fromkeys(names, Array(dtype, shape, 1, 1000 if dtype == "i64" else 2))


# NumExpr takes one expression with no slices, and widens f32 at a float literal.
WORKLOADS = [
    Workload("linear, f64", "2*a + 3*b", like("f64", "ab", N)),
    Workload("linear, f32", "2*a + b", like("f32", "ab", N)),
    Workload("linear, in cache", "2*a + 3*b", like("f64", "ab", 2**15)),
    Workload("polynomial", "((0.25*x + 0.75)*x - 1.5)*x - 2", like("f64", "x", N)),
    Workload("comparison", "a*b - 4.1*a > -2.5*b", like("f64", "ab", N)),
    Workload("selection", "where(a > b, a - b, sqrt(a*a + b*b))", like("f32", "ab", N)),
    Workload("integers", "(a*3 + b) % 7", like("i64", "ab", N)),
    Workload("sine and cosine", "sin(a)**2 + cos(b)**2", like("f64", "ab", N)),
    Workload("softplus", "log(1 + exp(a))", like("f32", "a", N)),
    Workload("GELU", GELU, like("f64", "x", N)),
    Workload("haversine", HAVERSINE, like("f64", "abcd", N)),
    Workload("rows of 3", "a*g + b", like("f32", "a", N // 3, 3) | like("f32", "gb", 3)),
    Workload("outer", "a * b", like("f64", "a", SIDE, 1) | like("f64", "b", SIDE)),
    Workload("distance", "sum((a - b)**2)", like("f64", "ab", N)),
    Workload("row sums", "sum(a*a, axis=1)", like("f64", "a", N // 100, 100)),
    Workload("column sums", "sum(a*a, axis=0)", like("f64", "a", N // 64, 64)),
]


def random_inputs(workload: Workload) -> dict[str, Any]:
    draw = np.random.default_rng(0)
    return {
        name: draw.uniform(array.low, array.high, array.shape).astype(DTYPES[array.dtype])
        for name, array in workload.inputs.items()
        if isinstance(array, Array)
    }


def median_seconds(call: Callable[[], Any], expected: Any) -> float:
    tolerance = 1e-4 if expected.dtype == np.float32 else 1e-9
    np.testing.assert_allclose(call(), expected, rtol=tolerance, atol=tolerance)
    calls, times = 1, []
    for _ in range(BATCHES + 1):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        times.append((time.perf_counter() - start) / calls)
        calls = math.ceil(0.005 / times[0])
    return statistics.median(times[1:])


def measure(workload: Workload, threads: int) -> dict[str, float]:
    """ewise and NumExpr write to a given array; NumPy allocates, as its operators do."""
    import numexpr

    inputs = random_inputs(workload)
    plain = functools.partial(as_function(workload.text, list(inputs), vars(np)), **inputs)
    expected = np.asarray(plain())
    program = ewise.compile(workload.text, device="cpu", threads=threads)
    ours, theirs = np.zeros_like(expected), np.zeros_like(expected)
    numexpr.set_num_threads(threads)
    out = None if workload.text.startswith("sum") else theirs
    calls: dict[str, Callable[[], Any]] = {
        "ewise": lambda: program(inputs, out=ours),
        "NumExpr": lambda: numexpr.evaluate(workload.text, inputs, out=out),
        "NumPy": plain,
    }
    return {name: median_seconds(call, expected) for name, call in calls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--json", type=Path, metavar="FILE")
    options = parser.parse_args()
    times = {workload.name: measure(workload, options.threads) for workload in WORKLOADS}
    leads = {name: row["NumExpr"] / row["ewise"] for name, row in times.items()}
    print_table(
        [f"ms on {options.threads} threads", "ewise", "NumExpr", "NumPy", "lead over NumExpr"],
        (
            [name, *(f"{seconds * 1e3:.3g}" for seconds in row.values()), f"{leads[name]:.2f}x"]
            for name, row in times.items()
        ),
    )
    mean, least = statistics.geometric_mean(leads.values()), min(leads.values())
    print(f"The lead is {mean:.2f}x in geometric mean, and at least {least:.2f}x.")
    if options.json:
        options.json.write_text(
            json.dumps({"threads": options.threads, "seconds": times}, indent=1)
        )


if __name__ == "__main__":
    main()
