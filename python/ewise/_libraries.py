"""Adapters: the cheapest way to each array library's memory, stream and allocator.

The extension asks `adapter_for` once for each type. No library but NumPy is imported here: an
array's own already is.
"""

import contextlib
import enum
import operator
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._errors import ArgumentError

# In the order of ew_dtype; an index into this is a dtype's code.
DTYPE_NAMES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
Shape = tuple[int, ...]
Doubts = tuple[tuple[Callable[[Any], bool], ...], ...]
NO_DOUBTS: Doubts = ((),) * len(DTYPE_NAMES)
# In place of a GPU: memory that the simulator takes as its device's. Host memory is -1.
SIMULATOR = -2


class Route(enum.IntEnum):
    """What the extension can describe, in the order of ew_py_route."""

    BUFFER = 0  # a NumPy array
    POINTER = 1  # an object with CuPy's dtype, shape, strides, data.ptr and data.device_id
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


class Adapter:
    route = Route.BUFFER
    # For each dtype's code, the questions that send an array to `read` or `write` if one is
    # answered with yes. Other arrays take the route as they are. With None, all are sent.
    doubts: Doubts | None = None
    mark_changed: Callable[[Any], object] | None = None  # told of each destination
    stream: Callable[[int], int] | None = None  # gives a GPU's current stream

    def read(self, array: Any) -> Any:
        """What takes the route in place of an input. A TypeError refuses the array."""
        return array

    def write(self, array: Any) -> Any:
        """Likewise for a destination."""
        return self.read(array)

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        """A new result."""
        return np.empty(shape, DTYPES[code])


def is_plain(array: Any) -> bool:
    """NumPy calls a complex array aligned even when it steps by half an element."""
    size = array.dtype.itemsize
    whole_steps = array.dtype.kind != "c" or not any(step % size for step in array.strides)
    return bool(array.dtype.isnative and array.flags.aligned and whole_steps)


class NumPy(Adapter):
    """Only an array that cannot take the route comes here. A write to its copy is copied back."""

    doubts = NO_DOUBTS

    def read(self, array: Any) -> Any:
        if is_plain(array):
            return array
        copy = np.array(array, array.dtype.newbyteorder("="))
        copy.flags.writeable = array.flags.writeable
        return copy


class ArrayLike(Adapter):
    """NumPy scalars, lists, buffers and whatever else numpy.asarray takes."""

    def read(self, array: Any) -> Any:
        converted = np.asarray(array)
        if converted.dtype.kind in "OSU":
            raise TypeError(f"a {type(array).__name__} like this is not a number or an array")
        return NumPy().read(converted)

    def write(self, array: Any) -> Any:
        with contextlib.suppress(TypeError):
            if is_plain(view := np.asarray(memoryview(array))):
                return view
        raise TypeError(f"a {type(array).__name__} cannot be written in place")


class CuPy(Adapter):
    """Its attributes cost less than its __dlpack__, which asks the driver about the pointer."""

    route = Route.POINTER
    doubts = NO_DOUBTS

    def __init__(self, cupy: Any) -> None:
        self.cupy = cupy
        current = cupy.cuda.get_current_stream
        self.stream = lambda ordinal: current(ordinal).ptr

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        if self.cupy.cuda.runtime.getDevice() == like.data.device_id:
            return self.cupy.ndarray(shape, DTYPES[code])
        with like.device:
            return self.cupy.ndarray(shape, DTYPES[code])


class Torch(Adapter):
    route = Route.EXCHANGE

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.dtypes = [getattr(torch, name, None) for name in DTYPE_NAMES]
        # So that autograd notices when a saved tensor is overwritten.
        self.mark_changed = torch.autograd.graph.increment_version
        real = (operator.attrgetter("requires_grad"), torch.Tensor.is_neg)
        self.doubts = tuple(
            (*real, torch.Tensor.is_conj) if "complex" in name else real for name in DTYPE_NAMES
        )

    def read(self, array: Any) -> Any:
        if array.layout is not self.torch.strided or array.is_nested:
            raise TypeError("ewise takes no sparse or nested tensor")
        if not (array.is_cpu or array.is_cuda):
            raise TypeError(f"ewise cannot reach the device {array.device}")
        if array.requires_grad and self.torch.is_grad_enabled():
            raise TypeError("ewise computes no gradients: use .detach() or torch.no_grad()")
        if array.is_conj() or array.is_neg():
            return array.resolve_conj().resolve_neg()
        return array

    def write(self, array: Any) -> Any:
        if Torch.read(self, array) is not array:
            raise ArgumentError("a conjugated or negated view cannot be written")
        return array

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        return self.torch.empty(size=shape, dtype=self.dtypes[code], device=like.device)


class OlderTorch(Torch):
    """PyTorch before it had the C exchange interface."""

    route = Route.POINTER

    def __init__(self, torch: Any) -> None:
        super().__init__(torch)
        self.doubts = None
        self.stream = lambda ordinal: torch.cuda.current_stream(ordinal).cuda_stream

    def read(self, array: Any) -> Any:
        return self.fields(super().read(array))

    def write(self, array: Any) -> Any:
        return self.fields(super().write(array))

    def fields(self, array: Any) -> Any:
        steps = tuple(step * array.element_size() for step in array.stride())
        data = SimpleNamespace(owner=array, ptr=array.data_ptr(), device_id=array.get_device())
        return SimpleNamespace(dtype=array.dtype, shape=array.shape, strides=steps, data=data)


class DLPack(Adapter):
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
        self.enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64

    def write(self, array: Any) -> Any:
        raise ArgumentError("a JAX array is read-only")

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        with self.enable_x64(True):  # or a 64-bit result would lose its upper half
            array = self.jax.numpy.empty(shape, DTYPES[code], device=like.device)
            return array if shape else array.copy()  # a scalar may share a constant's memory


def adapter_for(kind: type) -> Adapter:
    def derives(module: str, name: str) -> bool:
        return issubclass(kind, getattr(sys.modules.get(module), name, ()))

    if isinstance(own := getattr(kind, "__ewise_adapter__", None), Adapter):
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
