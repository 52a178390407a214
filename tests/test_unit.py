"""Runs each cmocka program of tests/unit."""

import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).parent


@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("unit/*.c")))
def test_unit(build, name):
    program = build / "tests" / "unit" / name
    done = subprocess.run([program], cwd=TESTS.parent, capture_output=True, timeout=300)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
