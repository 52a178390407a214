"""Fixtures shared by all tests: the build folder, the command and the devices."""

import functools
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = (ROOT / os.environ.get("EWISE_BUILD", "build")).resolve()

# Tests and the processes that they start import the package that was just built.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")]))
# JAX would otherwise take most of the GPU's memory in each worker.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_collection_modifyitems(items):
    """Marks what needs a GPU, so that `-m gpu` selects it."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "gpu" in item.fixturenames or str(parameters.get("device")) == "gpu":
            item.add_marker(pytest.mark.gpu)


def pytest_terminal_summary(terminalreporter):
    """Gives each reason for skipping one line."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count} skipped: {reason}")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the tests out of the user's kernel cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EWISE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def cli():
    """Runs the command and checks its exit status, unless that is given as None."""

    def run(*arguments, status=0, **options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        command = [BUILD / "ewise", *map(str, arguments)]
        done = subprocess.run(command, check=False, **(defaults | {"timeout": 300} | options))
        assert status in (None, done.returncode), f"status {done.returncode}:\n{done.stderr}"
        return done

    return run


@functools.cache
def why_no_gpu():
    """Asks the driver itself, so that a fault in ewise cannot turn into a skip."""
    probe = (
        "import ctypes, sys; sys.exit(ctypes.CDLL('libcuda.so.1').cuInit(0) and 'cuInit failed')"
    )
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    return done.returncode and f"no GPU ({done.stderr.strip().splitlines()[-1]})"


def require_gpu():
    if reason := why_no_gpu():
        (pytest.fail if os.getenv("EWISE_REQUIRE_GPU") == "1" else pytest.skip)(reason)
    return "gpu"


@pytest.fixture(scope="session")
def gpu():
    return require_gpu()


@pytest.fixture(scope="session", params=["cpu", "sim", "gpu"])
def device(request):
    return require_gpu() if request.param == "gpu" else request.param
