"""Checks and times one contender on one workload. PyTorch makes the data and the reference."""

import statistics
import time
from typing import Any

import torch
from peers import PEERS, Contender, Inputs, torch_dtype, torch_function
from workloads import Array, Workload

BATCHES, BATCH_SECONDS, MOST_CALLS = 5, 0.01, 200
# Peers contract, reorder and keep halves in f32, so they differ by more than a rounding.
TOLERANCES = {torch.float16: 1e-2, torch.float32: 5e-4, torch.complex64: 5e-4, torch.float64: 1e-9}


def random_input(value: Array | float, device: str) -> Any:
    if not isinstance(value, Array):
        return value
    tensor = torch.empty(value.shape, dtype=torch_dtype(value.dtype), device=device)
    if tensor.is_floating_point() or tensor.is_complex():
        return tensor.uniform_(value.low, value.high)
    return tensor.random_(int(value.low), int(value.high))


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def poisoned(expected: Any) -> Any:
    """A tensor in PyTorch's choice of layout, in which no element passes for the expected one."""
    return expected * torch.nan if expected.dtype in TOLERANCES else expected ^ 64


def check(result: Any, expected: Any, slack: int) -> None:
    result = result if torch.is_tensor(result) else torch.from_dlpack(result)
    if (result.dtype, result.shape) != (expected.dtype, expected.shape):
        raise ValueError(f"wrong type: {result.dtype} {list(result.shape)}")
    if expected.dtype in TOLERANCES:
        wide = torch.promote_types(expected.dtype, torch.float32)
        size = expected.to(wide).abs()
        close = (result.to(wide) - expected).abs() <= TOLERANCES[expected.dtype] * (
            size + size.mean()
        )
    elif slack:
        close = torch.maximum(result, expected) - torch.minimum(result, expected) <= slack
    else:
        close = result == expected
    if not close.all():
        raise ValueError(f"wrong result: {int((~close).sum())} of {close.numel()} elements")


def synchronize(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()


def time_batch(contender: Contender, calls: int, device: str) -> float:
    if device == "cpu" or contender.wait:
        began = time.perf_counter()
        for _ in range(calls):
            results = contender.call()
        if contender.wait:
            contender.wait(results)
        return (time.perf_counter() - began) / calls
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    contender.call()  # keeps the GPU busy until the first timed launch arrives
    start.record()
    for _ in range(calls):
        contender.call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / calls


def time_calls(contender: Contender, device: str) -> dict[str, float]:
    once = max(time_batch(contender, 1, device), 1e-6)
    calls = min(max(round(BATCH_SECONDS / once), 1), MOST_CALLS)
    times = [time_batch(contender, calls, device) for _ in range(BATCHES)]
    median = statistics.median(times)
    return {"seconds": median, "spread": (max(times) - min(times)) / median}


def measure_copy(size: int, device: str) -> dict[str, Any]:
    source = random_input(Array("f32", (size // 4,)), device)
    target = torch.empty_like(source)
    timing = time_calls(Contender(lambda: target.copy_(source)), device)
    name = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    return {"device": name, "copy_rate": 2 * size / timing["seconds"] / 1e9}


_prepared: dict[str, tuple[Inputs, tuple[Any, ...]]] = {}


def prepare(workload: Workload, device: str) -> tuple[Inputs, tuple[Any, ...]]:
    """The inputs and the expected results, kept until the next workload comes."""
    if repr(workload) not in _prepared:
        _prepared.clear()
        torch.cuda.empty_cache()
        torch.manual_seed(0)
        inputs = {name: random_input(value, device) for name, value in workload.inputs.items()}
        _prepared[repr(workload)] = inputs, as_tuple(torch_function(workload)(*inputs.values()))
    return _prepared[repr(workload)]


def check_and_time(peer: str, workload: Workload, device: str) -> dict[str, Any]:
    inputs, expected = prepare(workload, device)
    outputs = tuple(map(poisoned, expected))
    synchronize(device)
    began = time.perf_counter()
    contender = PEERS[peer](workload, inputs, outputs)
    results = contender.call()
    if contender.wait:
        contender.wait(results)
    synchronize(device)
    first_call = time.perf_counter() - began
    for result, right in zip(as_tuple(results), expected, strict=True):
        check(result, right, workload.slack)
    moved = sum(x.nbytes for x in (*inputs.values(), *expected) if torch.is_tensor(x))
    timing = time_calls(contender, device)
    return timing | {"first_call": first_call, "rate": moved / timing["seconds"] / 1e9}


def measure(peer: str, workload: Workload, device: str) -> dict[str, Any]:
    """Seconds a call and GB/s; or an error, and whether it spoilt this process's GPU context."""
    try:
        return check_and_time(peer, workload, device)
    except Exception as error:
        failure = {"error": f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"}
    try:
        synchronize(device)
    except RuntimeError:
        return failure | {"fatal": True}
    return failure
