"""Programs at each limit are taken, and those past it are refused by name."""

import concurrent.futures
import ctypes
import subprocess
import threading

import ewise
import numpy as np
import pytest


def chained_helpers(levels, body):
    helpers = [f"fn f{n + 1}(t) = {body.format(f'f{n}')}" for n in range(levels - 1)]
    return "\n".join(["fn f0(t) = t", *helpers, f"f{levels - 1}(x)"])


def total_of(count):
    return " + ".join(f"x{n}" for n in range(count))


def kernel_of(count):
    return "kernel k(" + ", ".join(f"x{n}: f32" for n in range(count)) + ") { x0 }"


LIMITS = {
    "source": (lambda n: "x" + " " * (n - 1), 2**20, "1 MiB"),
    "name": (lambda n: "a" * n + " = x", 255, "255 bytes"),
    "parentheses": (lambda n: "(" * n + "x" + ")" * n, 200, "limit of 200"),
    "calls": (lambda n: "sin(" * n + "x" + ")" * n, 200, "limit of 200"),
    "helpers": (lambda n: chained_helpers(n, "{}(t)"), 200, "limit of 200"),
    "sum": (lambda n: "x" + " + x" * n, 20_000, "20,000 operations"),
    "signs": (lambda n: "-" * n + "x", 20_000, "20,000 operations"),
    "powers": (lambda n: "x" + " ** x" * n, 20_000, "20,000 operations"),
    "choices": (lambda n: "x if x else " * n + "x", 20_000, "20,000 operations"),
    "views": (lambda n: "x" + "[::-1]" * n, 20_000, "20,000 operations"),
    "updates": (lambda n: "x += 1\n" * n, 20_000, "20,000 operations"),
    "stack": (lambda n: "[" + "x, " * n + "]", 20_000, "20,000 operations"),
    "new axes": (lambda n: "x[" + "None, " * (n - 1) + "]", 16, "16 dimensions"),
    "lists": (lambda n: "x * " + "[" * n + "1" + "]" * n, 16, "16 dimensions"),
    "declared": (lambda n: "kernel k(x: f32[n], y: u8[" + "1, " * n + "]) { x }", 16, "16 dim"),
}


def check(text, stage="ir"):
    return ewise.compile(text).explain(stage=stage, x="f32[n]")


@pytest.fixture(scope="module")
def small_stack():
    """Runs a function on a thread with the stack that some systems give one."""
    before = threading.stack_size(512 * 1024)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        threading.stack_size(before)
        yield lambda *call: pool.submit(*call).result()


@pytest.mark.parametrize("name", LIMITS)
def test_limit(name, small_stack):
    make, limit, words = LIMITS[name]
    assert "input x" in small_stack(check, make(limit))
    with pytest.raises(ewise.Error, match=words) as refusal:
        small_stack(check, make(limit + 1))
    assert len(str(refusal.value)) < 400


@pytest.mark.parametrize("make", [total_of, kernel_of])
def test_input_limit(make):
    assert len(ewise.compile(make(1024)).inputs) == 1024
    with pytest.raises(ewise.ParseError, match="1,024 inputs"):
        ewise.compile(make(1025))


def test_the_longest_sum_prints_as_a_tree(small_stack):
    assert small_stack(check, "x" + " + x" * 20_000, "ast").count("add") == 20_000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (chained_helpers(100, "{0}(t) + {0}(t)"), "20,000 operations"),
        (chained_helpers(100, "{0}({0}(t))"), "20,000 operations"),
        ("-" * 1_000_000 + "x", "20,000 operations"),
        ("t = 1\n" + "t = [t, t, t, t, t, t, t, t]\n" * 15 + "x + t", "2\\*\\*20 items"),
        ("t = x\n" + "t = [t, t, t, t, t, t, t, t]\n" * 15 + "t", "20,000 operations"),
        ("x[" + ":," * 500_000 + "]", "16 dimensions"),
        ("x + 9 ** 9 ** 9 ** 9", "128 bits"),
        ("x + (1 << 10**30)", "128 bits"),
        ("x + " + "9" * 500_000, "128 bits"),
    ],
    ids=lambda value: value[:12],
)
def test_what_would_never_end_is_refused(text, words):
    with pytest.raises(ewise.Error, match=words):
        check(text)


def test_a_long_table_holds_no_operations():
    table = np.arange(-30_000, 0)
    assert ewise.evaluate(f"i32({table.tolist()})[k]", k=-2, device="cpu") == table[-2]


def test_a_long_name_is_cut_short_in_an_error():
    with pytest.raises(ewise.ParseError, match="255 bytes") as refusal:
        ewise.compile("θ" * 100_000 + "(x)")
    assert len(str(refusal.value)) < 600


def test_an_endless_program_is_refused(cli):
    with subprocess.Popen(["yes", "x +"], stdout=subprocess.PIPE) as endless:
        assert "1 MiB" in cli("run", "-", stdin=endless.stdout, status=1).stderr


def test_generated_code_refuses_an_overlap_among_many_results(cli, tmp_path):
    count = 40
    text = ", ".join(f"x + {n}" for n in range(count))
    cli("gen", text, "x=u8[n]", "--mode=cpu", "--name=many", "-o", tmp_path)
    assert (tmp_path / "many.c").read_text().count("ew_overlap(") < 2 * count
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "many.c", "-o", "many.so"], cwd=tmp_path, check=True)
    many = ctypes.CDLL(tmp_path / "many.so").many
    x, results = np.arange(5, dtype="u1"), np.zeros((count, 5), "u1")
    pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in (x, *results)]
    assert many(*pointers[:-1], pointers[3], ctypes.c_size_t(5)) != 0 and not results.any()
    assert many(*pointers, ctypes.c_size_t(5)) == 0
    np.testing.assert_array_equal(results, x + np.arange(count)[:, None])
