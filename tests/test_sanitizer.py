"""The command and each schedule under NVIDIA's compute-sanitizer."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def sanitized(gpu):
    path = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
    if not path:
        pytest.skip("no compute-sanitizer")

    def run(tool, *command):
        words = [path, "--tool", tool, "--error-exitcode", "1", *command]
        done = subprocess.run(words, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-1000:]
        assert "SUMMARY: 0 " in done.stdout

    return run


def test_the_command_on_a_long_odd_vector(sanitized, build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, y = np.random.default_rng(0).random((2, 2**27 + 3), np.float32)
    np.save("x.npy", x)
    np.save("y.npy", y)
    words = ["a*x + y", "a=2", "x=x.npy", "y=y.npy", "-o", "out.npy", "--device", "gpu"]
    sanitized("memcheck", build / "ewise", "run", *words)
    assert np.array_equal(np.load("out.npy"), 2 * x + y)


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck"])
@pytest.mark.parametrize("tests", ["test_reductions.py", "test_schedules.py"])
def test_schedules(sanitized, tool, tests):
    chosen = [Path(__file__).with_name(tests), "-m", "gpu", "-k", "not 2_to_the_32"]
    sanitized(tool, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *chosen)
