"""`ewise gen`: the files that it writes, built and called as another project would."""

import functools
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from cases import check_cases, check_overlaps, check_refusals
from harness import CC, CUDA, NVCC, WARNINGS, Driver, Library, compile_library, run

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
EXAMPLES = sorted(path.parent for path in ROOT.glob("examples/*/Makefile"))
CUDA_MODES = ["nvcc", "nvrtc", "ptx"]
CUDA_BUILDS = [(mode, "tuned") for mode in CUDA_MODES] + [("nvcc", "simple")]
needs_toolkit = pytest.mark.skipif(not NVCC, reason="no nvcc, so no CUDA toolkit")


@pytest.fixture(scope="module")
def generated(cli, tmp_path_factory):
    """The folder with the cases' and the examples' kernels, in one file, in a mode."""

    @functools.cache
    def generate(mode, schedule="tuned"):
        if mode != "cpu" and not NVCC:
            pytest.skip("no nvcc, so no CUDA toolkit")
        folder = tmp_path_factory.mktemp(mode)
        programs = [HERE / "cases.ew", *sorted(ROOT.glob("examples/*/*.ew"))]
        (folder / "all.ew").write_text("".join(path.read_text() for path in programs))
        cli("gen", folder / "all.ew", "-o", folder, "--mode", mode, "--schedule", schedule)
        return folder

    return generate


@pytest.fixture(scope="module")
def built(generated):
    @functools.cache
    def build(mode, schedule="tuned"):
        flags = {"nvcc": ["-arch=native"], "cpu": ["-O2", "-march=native"]}.get(mode, ["-O1"])
        return Library(compile_library(generated(mode, schedule), "all", mode, flags))

    return build


def make_example(example, build, mode, folder, *goals):
    options = [f"EWISE={build}/ewise", f"MODE={mode}", f"OUT={folder}", f"CUDA_HOME={CUDA}"]
    return run("make", "-s", "-C", example, *options, "CFLAGS=-Wall -Wextra -Werror", *goals)


def test_cpu_mode_gives_numpys_answers(built):
    check_cases(built("cpu"), [0, 1, 37, 70001], shifts=[(0,), (1, 0)])


def test_cpu_mode_takes_overlaps_and_refuses_bad_arguments(built):
    library = built("cpu")
    check_overlaps(library)
    check_refusals(library)
    assert library.call("total_device", None, None, 0, None) == library.status("NO_GPU")


def test_a_computed_shape_has_a_function(built):
    library, shape = built("cpu"), np.zeros(2, np.uintp)
    assert library.call("laplace_shape", 5, 9, shape) == 0
    assert list(shape) == [3, 7]
    assert library.call("skip_shape", 4, 9, shape) == 0
    assert shape[0] == 5
    assert "axpy_shape" not in library.header


def test_only_declared_names_are_exported(built):
    library = built("cpu")
    exported = set(re.findall(r" [A-TV-Z] (\w+)", run("nm", "-D", "--defined-only", library.path)))
    assert exported == set(re.findall(r"^(?:int |const char \*)(\w+)\(", library.header, re.M))


def test_the_header_is_c99_and_cpp_and_the_same_in_every_mode(generated):
    header = generated("cpu") / "all.h"
    for language in ["-xc", "-std=c99"], ["-xc++"]:
        run(CC, *language, "-pedantic", *WARNINGS, "-fsyntax-only", header)
    text = header.read_text()
    assert "int axpy(float a, const float *x, const float *y, float *out, size_t n);" in text
    assert {(generated(mode) / "all.h").read_text() for mode in CUDA_MODES} == {text}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("mode", ["cpu", "nvrtc", "ptx"])
def test_c_sources_compile_without_warnings(generated, mode, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    include = ["-isystem", CUDA / "include"] if mode == "nvrtc" else []
    output = ["-fsyntax-only"] if mode == "cpu" else ["-S", "-o", os.devnull]
    run(compiler, "-std=c99", *WARNINGS, *include, *output, generated(mode) / "all.c")


@pytest.mark.parametrize("schedule", ["tuned", "simple"])
def test_cuda_sources_compile_without_warnings(generated, schedule):
    # Up to the host compiler's C++: ptx mode already takes these kernels through the optimiser.
    folder = generated("nvcc", schedule)
    strict = ["-Werror", "all-warnings", "-Xcompiler", "-Wall,-Wextra,-Werror"]
    run(NVCC, *strict, "-Ofc=max", "-arch=compute_75", "-c", "all.cu", cwd=folder)


def test_driver_glue_on_the_simulator(generated, build, tmp_path):
    library = compile_library(generated("ptx"), "all", "ptx")
    fake = tmp_path / "libcuda.so.1"
    includes = ["-I", ROOT, "-I", ROOT / "include", "-isystem", CUDA / "include"]
    sources = [HERE / "fake_driver.c", build / "libewise.a", "-lm"]
    run(CC, "-shared", "-fPIC", f"-Wl,-soname,{fake.name}", *includes, *sources, "-o", fake)
    run(sys.executable, HERE / "simulated.py", fake, library, generated("nvrtc") / "all.c")


def test_the_simple_schedule_is_the_textbooks():
    source = (ROOT / "kernels_out/vector_add.cu").read_text()
    kernel = re.search(r"__global__.*?^}", source, re.M | re.S)[0]
    glue = re.search(r"^int vector_add\(.*?^}", source, re.M | re.S)[0]
    assert re.search("cudaMalloc.*cudaMemcpy.*<<<.*cudaMemcpy.*cudaFree", glue, re.S)
    assert kernel.count("\n") < 10
    assert glue.count("\n") < 30


@pytest.mark.parametrize("name", ["gamma", "write", "class", "main", "ew_launch"])
def test_a_name_that_c_owns_needs_a_prefix(cli, tmp_path, name):
    command = ["gen", f"kernel {name}(x: f32[n]) {{ return -x }}", "--name", "k", "-o", tmp_path]
    assert "--prefix" in cli(*command, status=1).stderr
    assert not list(tmp_path.iterdir())
    cli(*command, "--prefix", "my_")
    assert f"int my_{name}_device(" in (tmp_path / "k.h").read_text()


def test_two_one_liners_link_into_one_program(cli, tmp_path):
    for name, text in ("twice", "x // 3 * 2"), ("less", "x // 3 - 1"):
        cli("gen", text, "x=i32[n]", "--name", name, "--mode", "cpu", "-o", tmp_path)
    (tmp_path / "main.c").write_text(
        '#include "twice.h"\n#include "less.h"\n'
        "int main(void) { int32_t x = 60; return twice(&x, &x, 1) || less(&x, &x, 1) || x != 12; }"
    )
    run(CC, *WARNINGS, "main.c", "twice.c", "less.c", "-lm", cwd=tmp_path)
    run(tmp_path / "a.out")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_runs_on_the_cpu_and_its_committed_output_is_current(example, build, tmp_path):
    assert f"{example.name}: 0 " in make_example(example, build, "cpu", tmp_path, "run")
    make_example(example, build, "nvcc", ROOT / "kernels_out", "generate", "CHECK=--check")


@needs_toolkit
@pytest.mark.parametrize("mode", CUDA_MODES)
def test_the_examples_build_without_a_gpu(build, mode, tmp_path):
    for example in EXAMPLES:
        make_example(example, build, mode, tmp_path)
        assert os.access(tmp_path / example.name, os.X_OK)


@pytest.mark.skipif(not shutil.which("cmake"), reason="no cmake")
def test_the_installed_cmake_function(build, tmp_path):
    run("make", "-s", "-C", ROOT, "install-cmake", f"PREFIX={tmp_path}")
    (tmp_path / "bin").symlink_to(build)
    project, folder = ROOT / "examples/black_scholes", tmp_path / "project"
    run("cmake", "-S", project, "-B", folder, f"-DCMAKE_PREFIX_PATH={tmp_path}", "-DMODE=cpu")
    run("cmake", "--build", folder)
    run(folder / "black_scholes")


@pytest.fixture
def driver(gpu):
    driver = Driver()
    driver.enter_primary_context()
    return driver


@pytest.mark.parametrize(("mode", "schedule"), CUDA_BUILDS)
def test_cuda_modes_give_numpys_answers(driver, built, mode, schedule):
    library = built(mode, schedule)
    check_cases(library, [0, 1, 4099], shifts=[(0,)])
    check_cases(library, [0, 1, 37, 4096, 300007], driver)
    check_overlaps(library)
    check_refusals(library)


@pytest.mark.parametrize(("mode", "schedule"), CUDA_BUILDS)
def test_device_functions_work_in_place_or_refuse(driver, built, mode, schedule):
    library, x = built(mode, schedule), np.arange(1000, dtype="f4")
    expected, memory = 2 * x + x, driver.create("cuMemAlloc_v2", 2 * x.nbytes)
    driver.call("cuMemcpyHtoD_v2", memory, x.ctypes.data, x.nbytes)
    overlap = library.status("OVERLAP")
    assert library.call("axpy_device", 2, memory, memory, memory + 4, 1000, None) == overlap
    assert library.call("laplace_device", memory, memory, 10, 10, None) == overlap
    assert library.call("axpy", 2, 2**20, 2**50, 2**51, 2**38) == 2  # CUDA's "out of memory"
    assert library.call("axpy_device", 2, memory, memory, memory, 1000, None) == 0
    driver.call("cuMemcpyDtoH_v2", x.ctypes.data, memory, x.nbytes)
    driver.call("cuMemFree_v2", memory)
    assert np.array_equal(x, expected)


@pytest.mark.parametrize("mode", CUDA_MODES)
def test_threads_and_contexts_share_a_first_call(driver, built, mode, tmp_path):
    for suffix in "so", "h":
        shutil.copy(built(mode).path.with_suffix(f".{suffix}"), tmp_path)
    library = Library(tmp_path / "all.so")

    def work(thread):
        """Two threads make contexts of their own, and two start with none."""
        context = thread % 2 and driver.create("cuCtxCreate_v2", 0, 0)
        check_cases(library, [1000 + thread], shifts=[(0,)])
        check_cases(library, [2000 + thread], driver, shifts=[(0,)])
        if context:
            assert driver.create("cuCtxGetCurrent") == context
            driver.call("cuCtxDestroy_v2", context)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_compute_sanitizer_finds_no_fault_and_no_leak(gpu, built):
    tool = shutil.which("compute-sanitizer", path=f"{CUDA}/bin:{os.environ['PATH']}")
    if not tool:
        pytest.skip("no compute-sanitizer")
    script = [sys.executable, HERE / "cases.py", *(built(mode).path for mode in CUDA_MODES)]
    run(tool, "--leak-check", "full", "--error-exitcode", "1", *script)


@needs_toolkit
@pytest.mark.parametrize("mode", CUDA_MODES)
def test_the_examples_run_on_the_gpu(gpu, build, mode, tmp_path):
    with ThreadPoolExecutor() as pool:
        outputs = pool.map(lambda path: make_example(path, build, mode, tmp_path, "run"), EXAMPLES)
    for example, output in zip(EXAMPLES, outputs, strict=True):
        assert f"{example.name}: 0 " in output
