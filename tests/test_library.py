"""The installed C library, inside another program."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def run(*command, **environment):
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_example_builds_against_an_installed_library(build, tmp_path):
    if not shutil.which("make") or not shutil.which("pkg-config"):
        pytest.skip("it needs make and pkg-config")
    if "san.so" in run("readelf", "-d", build / "libewise.so"):
        pytest.skip("a sanitized library needs a sanitized program")
    as_built = [f"--old-file={build}/libewise.{kind}" for kind in ("a", "so")]
    settings = [f"BUILD={build}", f"DESTDIR={tmp_path}", "PREFIX=/opt/ewise"]
    run("make", "-C", ROOT, *as_built, *settings, "install-library")
    lib = tmp_path / "opt/ewise/lib"
    search = {"PKG_CONFIG_PATH": str(lib / "pkgconfig"), "PKG_CONFIG_SYSROOT_DIR": str(tmp_path)}
    flags = run("pkg-config", "--cflags", "--libs", "ewise", **search).split()
    example, program = ROOT / "examples/library/axpy.c", tmp_path / "axpy"
    run("cc", "-Wall", "-Wextra", "-Werror", example, *flags, "-o", program)
    (lib / "libewise.so").unlink()  # a program needs only the versioned name
    assert (
        run(program, LD_LIBRARY_PATH=f"{lib}:{os.getenv('LD_LIBRARY_PATH', lib)}") == "12 24 36\n"
    )


def test_the_manual_shows_that_example():
    shown = (ROOT / "docs/c-api.md").read_text().split("```c\n")[1].split("```")[0]
    assert " ".join(shown.split()) in " ".join(
        (ROOT / "examples/library/axpy.c").read_text().split()
    )
