"""Adapters: the cheapest way to each array library's memory, stream and allocator.

The extension asks `adapter_for` once for each type. It then calls `read` for an input, `write` for
a destination, `empty` for a new result and `stream` for a GPU's current stream. An adapter refuses
an array with a TypeError. No library but NumPy is imported here: an array's own already is.
"""

import enum
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import ArgumentError

# In the order of ew_dtype; an index into this is a dtype's code.
DTYPE_NAMES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
Shape = tuple[int, ...]
# In place of a GPU: host memory, and memory that the simulator takes as its device's.
HOST, SIMULATOR = -1, -2


class Route(enum.IntEnum):
    """What `read` and `write` return, in the order of ew_py_route."""

    BUFFER = 0  # (buffer, code, the array to copy it to after a write or None)
    FIELDS = 1  # (owner, code, address, GPU or HOST or SIMULATOR, shape, strides in bytes)
    CAPSULE = 2  # a DLPack capsule
    EXCHANGE = 3  # an object for its type's __dlpack_c_exchange_api__


class Codes(dict[Any, int]):
    """Remembers the code of each NumPy or PyTorch dtype met."""

    def __missing__(self, dtype: Any) -> int:
        name = str(dtype).removeprefix("torch.")
        if name not in DTYPE_NAMES:
            raise TypeError(f"ewise has no dtype {dtype}")
        return self.setdefault(dtype, DTYPE_NAMES.index(name))


class Dtypes(dict[int, np.dtype[Any]]):
    """Remembers the NumPy dtype of each code. Only bf16 needs ml_dtypes."""

    def __missing__(self, code: int) -> np.dtype[Any]:
        if DTYPE_NAMES[code] == "bfloat16":
            __import__("ml_dtypes")
        return self.setdefault(code, np.dtype(DTYPE_NAMES[code]))


CODES, DTYPES = Codes(), Dtypes()


class NumPy:
    route = Route.BUFFER
    stream: Callable[[int], int] | None = None

    def read(self, array: Any) -> Any:
        dtype = array.dtype
        # NumPy calls a complex array aligned even when it steps by half an element.
        half_steps = dtype.kind == "c" and any(step % dtype.itemsize for step in array.strides)
        if dtype.isnative and array.flags.aligned and not half_steps:
            return array, CODES[dtype], None
        copy = np.array(array, dtype.newbyteorder("="))
        copy.flags.writeable = array.flags.writeable
        return copy, CODES[copy.dtype], array

    def write(self, array: Any) -> Any:
        return self.read(array)

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        return np.empty(shape, DTYPES[code])


class ArrayLike(NumPy):
    """NumPy scalars, lists, buffers and whatever else numpy.asarray takes."""

    def read(self, array: Any) -> Any:
        converted = np.asarray(array)
        if converted.dtype.kind in "OSU":
            raise TypeError(f"a {type(array).__name__} like this is not a number or an array")
        return super().read(converted)

    def write(self, array: Any) -> Any:
        try:
            return super().read(np.asarray(memoryview(array)))
        except TypeError:
            raise TypeError(f"a {type(array).__name__} cannot be written in place") from None


class CuPy(NumPy):
    """Its attributes cost less than its __dlpack__, which asks the driver about the pointer."""

    route = Route.FIELDS

    def __init__(self, cupy: Any) -> None:
        self.cupy = cupy
        current = cupy.cuda.get_current_stream
        self.stream = lambda ordinal: current(ordinal).ptr

    def read(self, array: Any) -> Any:
        data = array.data
        return array, CODES[array.dtype], data.ptr, data.device_id, array.shape, array.strides

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        if self.cupy.cuda.runtime.getDevice() == like.data.device_id:
            return self.cupy.ndarray(shape, DTYPES[code])
        with like.device:
            return self.cupy.ndarray(shape, DTYPES[code])


class Torch(NumPy):
    route = Route.EXCHANGE

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.mark_changed = torch.autograd.graph.increment_version

    def read(self, array: Any) -> Any:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise TypeError("ewise computes no gradients: use .detach() or torch.no_grad()")
        if array.is_conj() or array.is_neg():
            return array.resolve_conj().resolve_neg()
        return array

    def write(self, array: Any) -> Any:
        if Torch.read(self, array) is not array:
            raise ArgumentError("a conjugated or negated view cannot be written")
        self.mark_changed(array)  # so that autograd notices when a saved tensor is overwritten
        return array

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        return like.new_empty(shape, dtype=getattr(self.torch, DTYPE_NAMES[code]))


class OlderTorch(Torch):
    """PyTorch before it had the C exchange interface."""

    route = Route.FIELDS

    def __init__(self, torch: Any) -> None:
        super().__init__(torch)
        self.stream = lambda ordinal: torch.cuda.current_stream(ordinal).cuda_stream

    def read(self, array: Any) -> Any:
        return self.fields(super().read(array))

    def write(self, array: Any) -> Any:
        return self.fields(super().write(array))

    def fields(self, array: Any) -> Any:
        if not (array.is_cpu or array.is_cuda):
            raise TypeError(f"ewise cannot reach the device {array.device}")
        steps = tuple(step * array.element_size() for step in array.stride())
        return array, CODES[array.dtype], array.data_ptr(), array.get_device(), array.shape, steps


class DLPack(NumPy):
    """Any other library. Asked for no stream, it makes the array ready on the default one."""

    route = Route.CAPSULE

    def read(self, array: Any) -> Any:
        try:
            return array.__dlpack__(max_version=(1, 0))
        except TypeError:
            return array.__dlpack__()

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        if not hasattr(like, "__array_namespace__"):
            return super().empty(like, shape, code)
        space = like.__array_namespace__()
        return space.empty(shape, dtype=getattr(space, DTYPE_NAMES[code]), device=like.device)


class Jax(DLPack):
    def __init__(self, jax: Any) -> None:
        self.jax = jax

    def write(self, array: Any) -> Any:
        raise ArgumentError("a JAX array is read-only")

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        dtype = self.jax.dtypes.canonicalize_dtype(DTYPES[code])
        array = self.jax.numpy.empty(shape, dtype, device=like.device)
        return array if shape else array.copy()  # a scalar may share its memory with a constant


def adapter_for(kind: type) -> NumPy:
    def derives(module: str, name: str) -> bool:
        return issubclass(kind, getattr(sys.modules.get(module), name, ()))

    if isinstance(own := getattr(kind, "__ewise_adapter__", None), NumPy):
        return own
    if derives("numpy.ma", "MaskedArray"):
        raise TypeError("ewise would lose the mask of a masked array: use .filled()")
    if derives("jax.core", "Tracer"):
        raise TypeError("ewise cannot be traced by jax.jit, jax.grad or jax.vmap")
    if derives("numpy", "ndarray"):
        return NumPy()
    if derives("cupy", "ndarray"):
        return CuPy(sys.modules["cupy"])
    if derives("torch", "Tensor"):
        adapter = Torch if hasattr(kind, "__dlpack_c_exchange_api__") else OlderTorch
        return adapter(sys.modules["torch"])
    if derives("jax", "Array"):
        return Jax(sys.modules["jax"])
    return DLPack() if hasattr(kind, "__dlpack__") else ArrayLike()
