"""The contenders. Each turns a workload and its PyTorch tensors into a call with no arguments."""

import ctypes
import dataclasses
import functools
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from workloads import DTYPES, MAIN, Array, Workload, as_function

Inputs = dict[str, Any]
FUNCTIONS = "abs arcsin cos exp log maximum sin sqrt tanh where"
REDUCTIONS = "argmax max mean sum"


@dataclasses.dataclass
class Contender:
    call: Callable[[], Any]
    # For a library with a stream of its own: waits for a call's results.
    wait: Callable[[Any], Any] | None = None


def torch_dtype(name: str) -> Any:
    return getattr(torch, DTYPES[name])


def numpy_like_names(library: Any, erf: Any) -> dict[str, Any]:
    def cast(dtype: str) -> Callable[[Any], Any]:
        return lambda x: x.astype(dtype)

    words = f"{FUNCTIONS} {REDUCTIONS} stack transpose".split()
    return (
        {word: getattr(library, word) for word in words}
        | {short: cast(dtype) for short, dtype in DTYPES.items()}
        | {"erf": erf, "take": lambda table, index: table[index]}
    )


def torch_function(workload: Workload) -> Callable[..., Any]:
    def cast(dtype: Any) -> Callable[[Any], Any]:
        return lambda x: x.to(dtype)

    def reduction(function: Any) -> Callable[..., Any]:
        def reduce(x: Any, axis: int | None = None, keepdims: bool = False) -> Any:
            return function(x) if axis is None else function(x, dim=axis, keepdim=keepdims)

        return reduce

    names = (
        {word: getattr(torch, word) for word in f"{FUNCTIONS} erf".split()}
        | {word: reduction(getattr(torch, word)) for word in REDUCTIONS.split()}
        | {short: cast(torch_dtype(short)) for short in DTYPES}
        | {
            "max": reduction(torch.amax),
            "stack": lambda arrays, axis: torch.stack(arrays, dim=axis),
            "take": lambda table, index: table[index.to(torch.int32)],
            "transpose": torch.permute,
        }
    )
    return as_function(workload.text, list(workload.inputs), names)


def with_ewise(workload: Workload, inputs: Inputs, outputs: tuple[Any, ...]) -> Contender:
    import ewise

    program = ewise.compile(workload.text, device="gpu" if outputs[0].is_cuda else "cpu")
    values = [inputs[name] for name in program.inputs]
    out = outputs if len(outputs) > 1 else outputs[0]
    return Contender(lambda: program(*values, out=out))


def with_torch(workload: Workload, inputs: Inputs, outputs: tuple[Any, ...]) -> Contender:
    return Contender(functools.partial(torch_function(workload), *inputs.values()))


def with_inductor(workload: Workload, inputs: Inputs, outputs: tuple[Any, ...]) -> Contender:
    torch.compiler.reset()
    function = torch.compile(torch_function(workload), dynamic=False, fullgraph=True)
    return Contender(functools.partial(function, *inputs.values()))


def with_cupy(
    workload: Workload, inputs: Inputs, outputs: tuple[Any, ...], fuse: bool = False
) -> Contender:
    import cupy
    import cupyx.scipy.special

    cupy.get_default_memory_pool().free_all_blocks()
    arrays = {name: cupy.from_dlpack(x) for name, x in inputs.items() if torch.is_tensor(x)}
    names = numpy_like_names(cupy, cupyx.scipy.special.erf)
    names |= {name: number for name, number in inputs.items() if name not in arrays}
    function = as_function(workload.text, list(arrays), names)
    return Contender(functools.partial(cupy.fuse(function) if fuse else function, *arrays.values()))


def with_jax(workload: Workload, inputs: Inputs, outputs: tuple[Any, ...]) -> Contender:
    import jax
    import jax.scipy.special

    values = [
        jax.dlpack.from_dlpack(x) if torch.is_tensor(x) else jax.numpy.asarray(x)
        for x in inputs.values()
    ]
    names = numpy_like_names(jax.numpy, jax.scipy.special.erf)
    function = jax.jit(as_function(workload.text, list(inputs), names))
    return Contender(functools.partial(function, *values), jax.block_until_ready)


C_TYPES = {
    "u8": "unsigned char",
    "i64": "long long",
    "f16": "__half",
    "f32": "float",
    "f64": "double",
}


def cub_source(workload: Workload) -> str:
    """A C function that maps the inputs to a result of the first array's type."""
    arrays = {k: C_TYPES[v.dtype] for k, v in workload.inputs.items() if isinstance(v, Array)}
    numbers = [f"long long {name}, " for name in workload.inputs if name not in arrays]
    result = next(iter(arrays.values()))
    pointers = "".join(f"const {kind} *{name}_array, " for name, kind in arrays.items())
    elements = ", ".join(f"{kind} {name}" for name, kind in arrays.items())
    return f"""
extern "C" int map_{workload.name}({"".join(numbers)}{pointers}{result} *out, long long count) {{
    auto inputs = cuda::std::make_tuple({", ".join(f"{name}_array" for name in arrays)});
    auto element = [=] __host__ __device__({elements}) {{ return ({result})({workload.cub}); }};
    return cub::DeviceTransform::Transform(inputs, out, count, element);
}}"""


@functools.cache
def cub_library(arch: str) -> ctypes.CDLL:
    source = "#include <cub/device/device_transform.cuh>\n#include <cuda_fp16.h>\n"
    source += "".join(cub_source(workload) for workload in MAIN if workload.cub)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "maps.cu").write_text(source)
        nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
        flags = f"-O3 -std=c++17 -arch={arch} --extended-lambda -shared -Xcompiler -fPIC".split()
        subprocess.run([nvcc, *flags, "maps.cu", "-o", "maps.so"], cwd=folder, check=True)
        return ctypes.CDLL(f"{folder}/maps.so")


def with_cub(workload: Workload, inputs: Inputs, outputs: tuple[Any, ...]) -> Contender:
    major, minor = torch.cuda.get_device_capability()
    function = cub_library(f"sm_{major}{minor}")[f"map_{workload.name}"]
    arrays = [x for x in (*inputs.values(), *outputs) if torch.is_tensor(x)]
    arguments = [
        *(ctypes.c_longlong(x) for x in inputs.values() if not torch.is_tensor(x)),
        *(ctypes.c_void_p(array.data_ptr()) for array in arrays),
        ctypes.c_longlong(outputs[0].numel()),
    ]

    def call() -> Any:
        if status := function(*arguments):
            raise RuntimeError(f"CUDA error {status}")
        return outputs

    return Contender(call)


# `outputs` are poisoned tensors of the results' types, for those who take a destination.
PEERS: dict[str, Callable[[Workload, Inputs, tuple[Any, ...]], Contender]] = {
    "ewise": with_ewise,
    "cupy": with_cupy,
    "cupy.fuse": functools.partial(with_cupy, fuse=True),
    "torch": with_torch,
    "torch.compile": with_inductor,
    "jax": with_jax,
    "cub": with_cub,
}
