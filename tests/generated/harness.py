"""Builds generated files as their users do, and calls them through ctypes."""

import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

NVCC = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
CUDA = Path(NVCC or "/usr/local/cuda/bin/nvcc").resolve().parent.parent
CC = os.environ.get("CC", "cc")
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
SCALARS = {
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "int16_t": ctypes.c_int16,
    "int32_t": ctypes.c_int32,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
}


def run(*command, **options):
    """Runs a command that must succeed, and returns all that it printed."""
    done = subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def compile_library(folder, name, mode, flags=()):
    """Builds NAME.so from the generated source. Any warning is an error."""
    library = folder / f"{name}.so"
    if mode == "nvcc":
        host = ["-Xcompiler", "-fPIC,-Wall,-Wextra,-Werror", "-Werror", "all-warnings"]
        command = [NVCC, *host, folder / f"{name}.cu"]
    else:
        command = [CC, "-fPIC", *WARNINGS, folder / f"{name}.c", "-lm", "-pthread", "-ldl"]
    if mode == "nvrtc":
        command += ["-isystem", CUDA / "include", f"-L{CUDA}/lib64", f"-L{CUDA}/lib64/stubs"]
        command += [f"-Wl,-rpath,{CUDA}/lib64", "-lnvrtc", "-lcuda"]
    run(*command, *flags, "-shared", "-o", library)
    return library


def as_argument(value):
    return value.ctypes.data if isinstance(value, np.ndarray) else value


class Library:
    """The functions and statuses that a generated header declares."""

    def __init__(self, path):
        self.path = Path(path)
        self.header = self.path.with_suffix(".h").read_text()
        self.symbols = ctypes.CDLL(str(path))

    def status(self, name):
        return int(re.search(rf"_{name} = (-\d+)", self.header)[1])

    def message(self, status):
        function = self.symbols[f"{self.path.stem}_strerror"]
        function.restype = ctypes.c_char_p
        return function(status).decode()

    def function(self, name):
        parameters = re.search(rf"^int {name}\((.*?)\);", self.header, re.M | re.S)[1].split(",")
        function = self.symbols[name]
        function.argtypes = [
            ctypes.c_void_p if re.search(r"[*[]", text) else SCALARS[text.split()[0]]
            for text in parameters
        ]
        return function

    def call(self, name, *arguments):
        return self.function(name)(*map(as_argument, arguments))


class Driver:
    """The little of the CUDA driver that the tests use, in the calling thread's context."""

    def __init__(self):
        self.symbols = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", 0)

    def call(self, name, *arguments):
        # Every integer travels in a 64-bit register, whatever its declared width.
        words = [ctypes.c_uint64(a) if isinstance(a, int) else a for a in arguments]
        status = self.symbols[name](*words)
        assert status == 0, f"{name} returned {status}"

    def create(self, name, *arguments):
        handle = ctypes.c_uint64()
        self.call(name, ctypes.byref(handle), *arguments)
        return handle.value

    def enter_primary_context(self):
        self.call("cuCtxSetCurrent", self.create("cuDevicePrimaryCtxRetain", 0))
