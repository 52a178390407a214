"""The text that operations are spelled in, and the reference page that their table gives."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path

import ewise
import numpy as np
import pytest
from accuracy import FULL, OPERATIONS, numpy_answer
from oracle import DTYPES

ROOT = Path(__file__).resolve().parent.parent
# Between them, these have each family of the arithmetic.
COMPILED = DTYPES if FULL else ["bool", "i32", "u8", "bf16", "f32", "c64"]


def test_reference_page_is_current_and_within_bounds():
    script = runpy.run_path(str(ROOT / "scripts/function_reference.py"))
    figures = json.loads(script["FIGURES"].read_text())
    assert script["PAGE"].read_text() == script["page"](figures)
    for measured in figures.values():
        for dtype, errors in measured["ulp"].items():
            for name, error in (pair.split("=") for pair in errors.split()):
                assert float(error) <= OPERATIONS[name].bound(DTYPES[dtype]), (name, dtype)


def every_operation(name):
    """A program, and its inputs' types."""
    empty = [np.empty(0, DTYPES[name])] * 3
    calls = [op.call() for op in OPERATIONS.values() if numpy_answer(op, empty) is not None]
    casts = [f"{target}(a)" for target in DTYPES if name[0] != "c" or target[0] == "c"]
    return "return " + ", ".join(calls + casts), [f"{key}={name}[n]" for key in "abc"]


@pytest.mark.parametrize("name", COMPILED)
def test_every_operation_compiles_under_nvrtc(cli, name):
    text, types = every_operation(name)
    options = ["--stage", "ptx", "--arch", "sm_90", "--schedule", "simple"]
    done = cli("explain", text, *types, *options, status=None)
    if done.returncode and "libnvrtc" in done.stderr:
        pytest.skip(done.stderr)
    assert ".entry" in done.stdout, done.stderr
    assert not done.stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_operation_is_clean_c(cli, tmp_path, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    for name in COMPILED:
        text, types = every_operation(name)
        options = ["--mode", "cpu", "--schedule", "simple", "--name", f"all_{name}"]
        cli("gen", text, *types, *options, "-o", tmp_path)
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    subprocess.run([compiler, *flags, *sorted(tmp_path.glob("*.c"))], check=True)


def test_a_kernel_carries_only_what_it_uses():
    def source(text, dtype):
        return ewise.explain(text, stage="cuda", schedule="simple", a=dtype, x=dtype, y=dtype)

    assert "ew_" not in source("a * x + y", "f32[n]")
    product = source("a * x + y", "c64[n]")
    assert "ew_multiply_c64" in product
    assert "ew_divide" not in product
    assert "c128" not in product
    assert "#include" not in product


def test_inputs_may_have_names_that_c_owns(device):
    names = ["float", "class", "threadIdx", "sinf", "NAN", "M_PI", "size_t", "ew_add_i32", "y1"]
    inputs = {name: np.arange(3, dtype="f4") + index for index, name in enumerate(names)}
    result = ewise.evaluate(f"sin(0 * y1) + {' + '.join(names)}", inputs, device=device)
    np.testing.assert_array_equal(result, sum(inputs.values()))
