"""Types the commands of each ```console block in the manual and the README, in an empty folder.

The lines that a block shows must be in the output, in order; `...` stands for any text. A command
must fail if they include an error, and else succeed. A ```console gpu block needs a GPU.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def sessions(kind):
    return [
        pytest.param(session, id=f"{page.stem}: {session.splitlines()[0][2:]}")
        for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
        for session in re.findall(rf"(?ms)^```{kind}\n(.*?)^```", page.read_text("utf-8"))
    ]


def plain(line):
    """Without what differs from run to run."""
    return " ".join(re.sub(r"\d+\.\d{3} ms|0x[0-9a-f]{8,}", "_", line).split())


def follow(session, build, folder):
    (folder / "build").symlink_to(build)
    (folder / "examples").symlink_to(ROOT / "examples")
    env = os.environ | {
        "PATH": f"{build}:{os.environ['PATH']}",
        "EWISE_CACHE_DIR": str(folder / "cache"),
        "VIRTUAL_ENV": sys.prefix,
    }
    exchanges = re.findall(r"(?m)^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", session)
    assert exchanges
    for typed, shown in exchanges:
        script = "exec 2>&1\n" + typed.replace("\n> ", "\n")
        done = subprocess.run(
            script, shell=True, cwd=folder, env=env, capture_output=True, encoding="utf-8"
        )
        if "needs nvdisasm" in done.stdout:
            pytest.skip("no nvdisasm")
        assert (done.returncode != 0) == ("error:" in shown), done.stdout
        output = map(plain, done.stdout.splitlines())
        for line in filter(None, shown.splitlines()):
            pattern = ".*".join(map(re.escape, plain(line).split("...")))
            assert any(re.fullmatch(pattern, each) for each in output), f"{line}\n{done.stdout}"


@pytest.mark.parametrize("session", sessions("console"))
def test_example(session, build, tmp_path):
    follow(session, build, tmp_path)


@pytest.mark.parametrize("session", sessions("console gpu"))
def test_example_on_a_gpu(session, gpu, build, tmp_path):
    follow(session, build, tmp_path)
