"""Times the whole ewise process beside NumPy and CuPy scripts that do the same job.

Each figure is the median wall time of a few runs, with the files and the kernel caches warm.
"""

import argparse
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

EWISE = str(Path(__file__).resolve().parent.parent / os.getenv("EWISE_BUILD", "build") / "ewise")
PROGRAM = "2*x + sin(x)"
SCRIPT = "import {} as xp; x = xp.load('x.npy'); xp.save('out.npy', 2*x + xp.sin(x))"
LOADTXT = (
    "import time, numpy; start = time.perf_counter();"
    "numpy.loadtxt('m.csv', delimiter=','); print(time.perf_counter() - start)"
)
# A child starts with its parent's peak memory, so a small process launches and measures it.
MEASURE = (
    "import os, sys, time; start = time.perf_counter();"
    "_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
    "print(time.perf_counter() - start, usage.ru_maxrss / 1000); sys.exit(status != 0)"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def output_words(command: Sequence[str]) -> list[str]:
    return subprocess.check_output(command, text=True).split()


def measure(command: Sequence[str], runs: int) -> Cost:
    costs = []
    for _ in range(runs + 1):
        Path("out.npy").unlink(missing_ok=True)
        words = output_words([sys.executable, "-S", "-c", MEASURE, *command])
        costs.append(Cost(*map(float, words[-2:])))
    return Cost(*map(statistics.median, zip(*costs[1:], strict=True)))


def report(job: str, name: str, cost: Cost, remark: str = "") -> None:
    print(f"| {job} | {name} | {cost.seconds:.3f} | {cost.megabytes:.0f} | {remark} |", flush=True)


def growth(small: Cost, large: Cost) -> str:
    time_ratio, memory_ratio = large.seconds / small.seconds, large.megabytes / small.megabytes
    return f"{time_ratio:.1f}x the time and {memory_ratio:.1f}x the memory of a tenth"


def time_npy(megabytes: int, peers: dict[str, str], runs: int) -> dict[str, Cost]:
    """Times each device, and the script of the module that `peers` gives it."""
    x = np.tile(np.random.default_rng(0).standard_normal(250_000, np.float32), megabytes)
    np.save("x.npy", x)
    sample = x[::1009]
    costs = {}
    for device, peer in peers.items():
        commands = {device: [EWISE, "run", PROGRAM, "x=x.npy", "-o", "out.npy", "--device", device]}
        if peer:
            commands[peer] = [sys.executable, "-c", SCRIPT.format(peer)]
        for name, command in commands.items():
            costs[name] = measure(command, runs)
            result = np.load("out.npy", mmap_mode="r")[::1009]
            np.testing.assert_allclose(result, 2 * sample + np.sin(sample), rtol=1e-5)
        job = f"{megabytes} MB .npy"
        report(job, f"ewise, {device}", costs[device])
        if peer:
            ratio = costs[peer].seconds / costs[device].seconds
            report(job, peer, costs[peer], f"ewise is {ratio:.1f}x as fast")
    return costs


def time_csv(megabytes: int) -> Cost:
    rows = np.random.default_rng(0).standard_normal((6370, 8))  # 1 MB of text
    text = "".join(",".join(map(repr, row)) + "\n" for row in rows.tolist())
    Path("m.csv").write_text(text * megabytes)
    cost = measure([EWISE, "run", "max(m)", "m=m.csv", "-o", "out.npy", "--device", "cpu"], 3)
    assert np.load("out.npy") == rows.max()
    report(f"{megabytes} MB .csv", "ewise, cpu", cost)
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=2000, help="MB of the large .npy")
    parser.add_argument("--folder", help="where the files go (default: the temporary folder)")
    arguments = parser.parse_args()
    peers = {"cpu": "numpy"}
    if "gpu:0:" in output_words([EWISE, "devices"]):
        peers["gpu"] = "cupy" if importlib.util.find_spec("cupy") else ""

    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        os.chdir(folder)
        print("| File | Process | Seconds | Peak MB | |\n|---|---|---|---|---|")
        time_npy(4, peers, runs=5)
        tenth = time_npy(arguments.large // 10, dict.fromkeys(peers, ""), runs=3)
        whole = time_npy(arguments.large, peers, runs=2)
        small_csv, large_csv = time_csv(10), time_csv(100)
        loadtxt = min(float(output_words([sys.executable, "-c", LOADTXT])[0]) for _ in range(2))
        os.chdir(os.sep)

    ratio = loadtxt / large_csv.seconds
    print(f"\nnumpy.loadtxt alone, 100 MB: {loadtxt:.3f} s; all of ewise is {ratio:.1f}x as fast")
    for device in peers:
        print(f"{arguments.large} MB .npy, {device}: {growth(tenth[device], whole[device])}")
    print(f"100 MB .csv: {growth(small_csv, large_csv)}")


if __name__ == "__main__":
    main()
