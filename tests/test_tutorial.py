"""Types the tutorial's commands. The lines that it shows must be in the output, in order."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text()


def sessions(kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)


def plain(line):
    """Without what differs from run to run."""
    return " ".join(re.sub(r"\d+\.\d{3} ms|0x[0-9a-f]{8,}", "_", line).split())


def follow(session, build, folder):
    env = os.environ | {
        "PATH": f"{build}:{os.environ['PATH']}",
        "EWISE_CACHE_DIR": str(folder / "cache"),
        "VIRTUAL_ENV": sys.prefix,
    }
    for exchange in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, *shown = exchange.splitlines()
        done = subprocess.run(
            f"{command} 2>&1", shell=True, cwd=folder, env=env, capture_output=True, text=True
        )
        if "needs nvdisasm" in done.stdout:
            pytest.skip("no nvdisasm")
        assert done.returncode == 0, done.stdout
        output = map(plain, done.stdout.splitlines())
        for line in shown:
            pattern = ".*".join(map(re.escape, plain(line).split("...")))
            assert any(re.fullmatch(pattern, each) for each in output), f"{line}\n{done.stdout}"


@pytest.mark.parametrize("session", sessions("console"), ids=lambda text: text.split("\n")[0][2:])
def test_tutorial(session, build, tmp_path):
    follow(session, build, tmp_path)


def test_tutorial_on_a_gpu(gpu, build, tmp_path):
    (session,) = sessions("console gpu")
    follow(session, build, tmp_path)
