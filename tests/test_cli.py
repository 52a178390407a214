"""The command line: arguments, help, printing and the small subcommands."""

import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
COMMANDS = ["run", "gen", "explain", "bench", "devices", "cache"]
AXPY = ["a*x + y", "a=f32", "x=f32[n]", "y=f32[n]"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("length", [0, 1, 1023])
def test_axpy_gives_numpys_bits(cli, device, length):
    x, y = np.random.default_rng(length).standard_normal((2, length), np.float32)
    np.save("x.npy", x)
    np.save("y.npy", y)
    done = cli("run", "a*x + y", "a=2", "x=x.npy", "y=y.npy", "-o", "o.npy", "--device", device)
    np.testing.assert_array_equal(np.load("o.npy"), 2 * x + y, strict=True)
    assert done.stdout == done.stderr == ""


def test_program_is_the_first_positional_word(cli):
    Path("p.ew").write_text("-x + 5\n")
    for words in [["p.ew"], ["-x + 5"], ["--device=cpu", "-x+5"], ["--", "-x+5"], ["out=-x+5"]]:
        assert cli("run", *words, "x=[1, 2]").stdout == "out: i64[2]\n[4 3]\n"
    assert cli("run", "-", "x=[1, 2]", input="-x + 5").stdout == "out: i64[2]\n[4 3]\n"


def test_kernel_is_picked_by_name(cli):
    Path("k.ew").write_text(
        "kernel up(x: i64[n]) { return x + 1 }\nkernel dn(x: i64[n]) { x -= 1 }"
    )
    assert cli("run", "k.ew", "--kernel", "dn", "x=[5]").stdout == "x: i64[1]\n[4]\n"
    assert "up, dn" in cli("run", "k.ew", "-o", "x=x.npy", status=1).stderr


def test_auto_says_when_it_falls_back_and_gpu_never_does(cli):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = cli("run", "-x + 5", "x=[1, 2]", env=hidden)
    assert done.stderr.count("\n") == 1 and "CPU" in done.stderr
    assert cli("run", "x + 1", "x=[1]", "--device", "gpu", env=hidden, status=1).stdout == ""
    assert cli("devices", env=hidden).stdout.startswith("gpu: none (")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "a command is needed"),
        ("explian x", 2, "did you mean 'explain'?"),
        ("run", 2, "needs a program"),
        ("run x --devcie cpu", 2, "did you mean '--device'?"),
        ("run x -device cpu", 2, "did you mean '--device'?"),
        ("run x --device cpuu", 2, "did you mean 'cpu'?"),
        ("run x --device gpu:-1", 2, "whole number"),
        ("run x --device", 2, "needs a value"),
        ("run x --trace=1", 2, "takes no value"),
        ("run x --stage ptx", 2, "'ewise run' has no option --stage"),
        ("run x --block 2000", 2, "from 1 to 1024"),
        ("run x --arch hopper", 2, "sm_90"),
        ("run x --memory-limit 2X", 2, "512M"),
        ("run x + 1", 2, "needs quotes"),
        ("run x x=1 x=2", 2, "bound twice"),
        ("run x x=1 -o out.txt", 2, ".npy"),
        ("run x x=1 -o y=y.npy", 2, "no result 'y'"),
        ("run 'return x, -x' x=1 -o o.npy", 2, "holds one array"),
        ("run x -i x.npy", 2, "NAME=x.npy"),
        ("gen x", 2, "--name"),
        ("cache empty", 2, "'clear'"),
        ("devices all", 2, "no use for 'all'"),
        ("run 'x +' x=1", 1, "^"),
        ("run width+1", 1, "width"),
        ("run x x=1 unused=2", 1, "unused"),
        ("run x x=f32[n]", 1, "is a type"),
        ("explain x x=f33[n]", 1, "unknown dtype 'f33'"),
        ("run x x=1 -o -", 2, "-o -.csv"),
        ("run x x=[1,", 1, "in the value of 'x'"),
        ("run x x=gone.npy", 1, "cannot read gone.npy: No such file"),
        ("run x x=data/x.npi", 1, "known extensions"),
        ("run gone.ew", 1, "cannot read gone.ew"),
        ("run x x=1 -o gone/o.npy", 1, "cannot write gone/o.npy"),
        ("run x+y x=[1,2] y=[1,2,3] -o o.npy", 1, "broadcast"),
    ],
)
def test_mistakes_get_one_message(cli, line, status, message):
    done = cli(*shlex.split(line), status=status)
    assert message in done.stderr and done.stderr.count("error:") == 1
    assert done.stdout == "" and os.listdir() == []


def printable_arrays():
    random = np.random.default_rng(0)
    specials = [np.nan, -np.inf, 0.0, -0.0, 1.5]
    arrays = [np.zeros((0, 3)), np.zeros(3), np.array([np.nan, np.inf]), np.array([1e-100, 1, 2])]
    arrays += [np.array(v) for v in [1e16, 1e15, 1e-5, -0.0, 2j, 1 - 2.5j, np.nan, True, -(2**63)]]
    arrays += [np.array([2**64 - 1], "u8"), np.array([True, True]), np.arange(-700, 700)]
    arrays += [np.float32(v) for v in [0.1, 1e6, 999999, 1e-4]] + [np.float16(1000)]
    for shape in [(), (7,), (3, 30), (2, 2, 3), (1001,), (8, 9, 20)]:
        for scale in [1, 300, 1e-5, 1e7]:
            values = np.asarray(random.uniform(-9, 9, shape) * scale)
            arrays += [values, values.astype("f4"), np.round(values, 2)]
        arrays += [values.astype("i4"), values > 0, (values * 1e-7).astype("f2")]
        arrays += [values * 1e-7 + 1j * np.round(values * 1e-6), (values + 1j).astype("c8")]
        arrays += [random.choice(specials, shape), np.vectorize(complex)(values * 1e-7, np.nan)]
    return [np.asarray(array) for array in arrays]


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.3.0", reason="prints differently")
def test_printing_is_numpys(cli):
    for array in printable_arrays():
        np.save("x.npy", array)
        header, text = cli("run", "x", "x=x.npy", "--device=cpu").stdout.split("\n", 1)
        assert text == f"{array!s}\n"
        assert header.endswith(str(list(array.shape))) == (array.ndim > 0)


def test_bf16_prints_its_shortest_digits(cli):
    done = cli("run", "x", "x=bf16([0.1, 3.140625, -2])")
    assert done.stdout == "out: bf16[3]\n[ 0.1   3.14 -2.  ]\n"


def test_colour_is_for_terminals_that_want_it(cli):
    for no_color, coloured in [("", True), ("1", False)]:
        ours, theirs = pty.openpty()
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
        cli("run", "x +", stderr=theirs, env=environment, status=1)
        assert (b"\033[" in os.read(ours, 4096)) == coloured
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("output", [[], ["-o", "-.csv"]])
def test_closed_pipe_ends_quietly_and_full_one_does_not(cli, output):
    words = ["run", "-x + 5", "x=arange(9999)", "--device=cpu", *output]
    reader, writer = os.pipe()
    os.close(reader)
    for default_signals in (True, False):
        assert cli(*words, stdout=writer, status=None, restore_signals=default_signals).stderr == ""
    os.close(writer)
    with open("/dev/full", "w") as full:
        assert "No space left" in cli(*words, stdout=full, status=1).stderr


def test_manuals_cover_every_option(cli):
    man_page = (ROOT / "cli/ewise.1").read_text().replace("\\-", "-")
    manual = (ROOT / "docs/cli.md").read_text()
    for command in COMMANDS:
        text = cli(command, "--help").stdout
        assert f"ewise {command}" in text.split("Examples:")[1]
        for option in re.findall(r"--[a-z-]+", text):
            assert option in man_page and option in manual
    assert re.fullmatch(r"ewise \d+\.\d+\.\d+\n", cli("--version").stdout)


@pytest.mark.parametrize(
    ("words", "expected"),
    [("ex", "explain"), ("run x --de", "--device --decimal"), ("gen x --mode n", "nvcc nvrtc")],
)
def test_bash_completion(build, words, expected):
    script = (
        'source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); _ewise "$2";'
        'echo "${COMPREPLY[@]}"'
    )
    command = ["bash", "-c", script, "bash", ROOT / "cli/ewise.bash", build / "ewise"]
    assert subprocess.check_output(command + words.split(), text=True) == expected + "\n"


def test_gen_writes_checks_and_replaces_only_its_own_files(cli):
    words = ["gen", *AXPY, "--name", "axpy", "-o", "a/b"]
    cli(*words, "--check", status=1)
    assert os.listdir() == []
    cli(*words)
    header, source = Path("a/b/axpy.h"), Path("a/b/axpy.cu")
    assert "int axpy(float a, const float *x" in header.read_text()
    cli(*words, "--check")
    assert "stale" in cli(*words, "--check", "--prefix", "my_", status=1).stderr
    cli(*words, "--prefix", "my_")
    source.write_text("/* mine */\n")
    assert "not written by ewise" in cli(*words, status=1).stderr
    assert source.read_text() == "/* mine */\n" and "my_axpy" in header.read_text()


def test_explain_prints_a_stage_or_writes_a_page(cli):
    assert "__global__" in cli("explain", *AXPY, "--stage", "cuda").stdout
    assert ".target sm_80" in cli("explain", "x + 1", "--stage=ptx", "--arch=sm_80").stdout
    assert cli("explain", *AXPY, "--html", "page.html").stdout == ""
    assert "</html>" in Path("page.html").read_text()


def test_bench_counts_bytes_and_times_them(cli, device):
    done = cli("bench", "a*x + y", "a=2", "y=float32[n, 1]", "--size=64", "--device", device)
    rows = {line[:15].strip(): line[16:] for line in done.stdout.splitlines()}
    assert rows["results"] == "out: f32[64, 64]" and rows["data moved"] == "16.5 KiB"
    assert re.fullmatch(r"[\d.]+ [um]?s, [\d.]+ GB/s", rows["kernel"])
    assert ("with transfers" in rows) == (device != "cpu")


def test_bench_reads_types_as_the_language_does(cli):
    assert "x: f32[1000, 16]" in cli("bench", "-x", "x=f32[1_000, 0x10]", "--device=cpu").stdout


def test_bench_uses_declared_types(cli):
    program = "kernel k(a: f64, p: f64[n, 3]) { p *= a }"
    assert "p: f64[10, 3]" in cli("bench", program, "--size=10", "--device=cpu").stdout


def test_cache_fills_and_clears(cli, monkeypatch):
    monkeypatch.setenv("EWISE_CACHE_DIR", str(Path("cache").resolve()))
    cli("run", "x + 1", "x=[1]", "--device=cpu")
    assert "entries: 0" not in cli("cache").stdout
    assert "entries: 0" in cli("cache", "clear").stdout


def test_devices_describes_the_gpu(cli, gpu):
    assert re.search(r"gpu:0: .+\n  compute capability +\d+\.\d", cli("devices").stdout)
