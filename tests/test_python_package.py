"""The wheel, outside the checkout, and the examples."""

import math
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_has_the_package_and_the_command(build, tmp_path):
    pytest.importorskip("hatchling")
    environment = os.environ | {"EWISE_BUILD": str(build)}
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    run(*command, cwd=ROOT, env=environment)
    (wheel,) = tmp_path.glob("ewise-*-cp311-abi3-*.whl")
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
    pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"]
    run(*pip, "install", "--no-index", "--no-deps", wheel, **outside)

    assert "[2 4]" in run(tmp_path / "env/bin/ewise", "run", "x * 2", "x=[1, 2]", **outside)
    script = f"""
import pathlib, sys; sys.path.append({str(Path(np.__file__).parent.parent)!r})
import ewise
folder = pathlib.Path(ewise.__file__).parent
assert folder.is_relative_to(sys.prefix) and (folder / "_core.pyi").exists()
print(ewise.evaluate("x * 2", x=[1, 2]))
"""
    assert run(python, "-c", script, **outside) == "[2 4]\n"


def test_the_dask_example():
    pytest.importorskip("distributed")
    printed = run(sys.executable, ROOT / "examples/dask/haversine.py")
    spherical_cap = 100 * (1 - math.cos(5000 / 6371)) / 2
    assert float(re.match(r"[\d.]+", printed)[0]) == pytest.approx(spherical_cap, abs=0.2)


def test_the_manuals_example():
    manual = (ROOT / "docs/python.md").read_text()
    example = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    printed = run(sys.executable, "-c", f"{example}print(y)")
    assert "__global__" in printed
    assert printed.endswith("[1. 3. 5. 7.]\n")
