"""Finding NVRTC, nvcc and the driver; the disk cache of CUDA code; a host's locale."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GENERATE = ("gen", "x * 1.5", "x=f32[n]", "--name", "scale", "--mode", "ptx")
ONE_AND_A_HALF = "0f3FC00000"


def environment(**changes):
    return os.environ | {name: str(value) for name, value in changes.items()}


def nvrtc_12():
    """The package nvidia-cuda-nvrtc-cu12, if this Python has it."""
    found = [Path(folder, "nvidia/cuda_nvrtc/lib/libnvrtc.so.12") for folder in sys.path]
    return next((path for path in found if path.exists()), None)


@pytest.fixture(params=["default", "12"])
def nvrtc(request):
    if request.param == "default":
        return ""
    return nvrtc_12() or pytest.skip("nvidia-cuda-nvrtc-cu12 is not installed")


def test_a_hit_does_not_load_nvrtc_and_each_option_misses(cli, tmp_path):
    def loads_nvrtc(*options):
        env = environment(EWISE_CACHE_DIR=tmp_path / "cache", LD_DEBUG="files")
        return "libnvrtc" in cli(*GENERATE, "-o", tmp_path, *options, env=env).stderr

    assert loads_nvrtc()
    compiled = (tmp_path / "scale.c").read_text()
    assert not loads_nvrtc()
    assert (tmp_path / "scale.c").read_text() == compiled
    for options in (["--fast-math"], ["--arch", "sm_80"], ["--no-cache"]):
        assert loads_nvrtc(*options)

    for entry in (tmp_path / "cache").iterdir():
        assert entry.stat().st_mode & 0o077 == 0
        entry.write_bytes(entry.read_bytes()[:-1])
    assert loads_nvrtc()
    assert (tmp_path / "scale.c").read_text() == compiled


def test_nvrtc_does_not_contract(cli, nvrtc):
    env = environment(EWISE_NVRTC=nvrtc)
    strict = cli("explain", "a*x + y", "--stage", "ptx", env=env).stdout
    assert "mul.rn.f32" in strict
    assert "fma" not in strict
    assert ("release 12." in strict) or not nvrtc
    assert "fma" in cli("explain", "a*x + y", "--stage", "ptx", "--fast-math", env=env).stdout


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
def test_nvcc(cli, tmp_path):
    cli(*GENERATE, "-o", tmp_path, "--compiler", "nvcc", env=environment(EWISE_NVRTC="/nowhere"))
    assert ONE_AND_A_HALF in (tmp_path / "scale.c").read_text()


IN_A_COMMA_LOCALE = f"""
import locale, sys, numpy, ewise
locale.setlocale(locale.LC_NUMERIC, "comma")
program = ewise.compile("x * 1.5", device=sys.argv[1], cache=False)
assert program(numpy.float32([3])).item() == 4.5
assert "0.13 operations" in program.explain(stage="plan")
assert "{ONE_AND_A_HALF}" in program.explain(stage="ptx")
assert locale.format_string("%.1f", 0.5) == "0,5"
assert locale.setlocale(locale.LC_NUMERIC) == "comma"
"""


def test_a_decimal_comma_stays_and_does_no_harm(device, nvrtc, tmp_path):
    if not Path("/usr/share/i18n/charmaps").exists():
        pytest.skip("the locales package is not installed")
    definition = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    command = ["localedef", "-c", tmp_path / "comma"]  # it complains of the other categories
    subprocess.run(command, input=definition, text=True, capture_output=True, check=False)
    command = [sys.executable, "-c", IN_A_COMMA_LOCALE, device]
    subprocess.run(command, env=environment(LOCPATH=tmp_path, EWISE_NVRTC=nvrtc), check=True)


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({"EWISE_NVRTC": "/nowhere/libnvrtc.so"}, [], "cannot load NVRTC"),
        ({"EWISE_NVRTC": "libm.so.6"}, [], "libm.so.6 is not NVRTC"),
        ({}, ["--arch", "sm_35"], "does not know sm_35"),
    ],
)
def test_an_unusable_cuda_compiler(cli, changes, arguments, message):
    done = cli(
        "explain", "x + 1", "--stage", "ptx", *arguments, env=environment(**changes), status=1
    )
    assert message in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("device", ["cpu", "sim"])
def test_no_c_compiler(cli, device):
    env = environment(CC="no-such-cc")
    done = cli("run", "x + 1", "x=[1]", "--device", device, env=env, status=1)
    assert "`no-such-cc` was not found" in done.stderr


def test_the_toolkits_stub_is_no_gpu(cli, tmp_path):
    stub = Path("/usr/local/cuda/lib64/stubs/libcuda.so")
    if not stub.exists():
        pytest.skip("no CUDA toolkit")
    (tmp_path / "libcuda.so.1").symlink_to(stub)
    env = environment(LD_LIBRARY_PATH=f"{tmp_path}:{os.getenv('LD_LIBRARY_PATH', '')}")
    assert "stub" in cli("run", "x + 1", "x=[1]", "--device", "gpu", env=env, status=1).stderr


@pytest.mark.parametrize(
    "options", [["--compiler", "nvcc"], ["--compiler", "driver"], ["--arch", "sm_75"]]
)
def test_each_way_to_the_gpu(cli, gpu, options):
    done = cli("run", "2 * x", "x=f32([1, 2])", "--device", gpu, "--trace", *options)
    assert done.stdout.endswith("[2. 4.]\n")
    assert ("which the driver compiles" in done.stderr) == ("nvcc" not in options)
