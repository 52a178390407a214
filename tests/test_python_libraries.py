"""CuPy, PyTorch and JAX arrays: in place, of the same kind, and in order on their streams."""

import ewise
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

X = np.arange(60 * 70, dtype=np.float32).reshape(60, 70)
AXPY = ewise.compile("a*x + y")
BUSY = 100_000_000  # GPU cycles: work that is out of order runs long before this ends


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def place(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def test_numpy_arrays_on_the_gpu(gpu):
    result = ewise.evaluate("a*x + y", a=2, x=X, y=X[0], device="gpu:0")
    assert_array_equal(result, 2 * X + X[0], strict=True)


def test_cupy(cupy):
    x = cupy.asarray(X)
    result = AXPY(np.float32(2), x[::-1, 1:].T, x[:, 0])
    assert type(result) is cupy.ndarray
    assert_array_equal(result.get(), 2 * X[::-1, 1:].T + X[:, 0], strict=True)
    assert AXPY(2, x[:0], 1).shape == (0, 70)
    assert ewise.evaluate("max(x)", x=x).item() == X.max()
    assert_array_equal(AXPY(2, x, X[0]).get(), 2 * X + X[0])  # a host array beside it
    assert AXPY(2, x, x[::-1], out=x) is x
    assert_array_equal(x.get(), 2 * X + X[::-1])
    with pytest.raises(ewise.ArgumentError, match="'x' is on gpu:0"):
        ewise.evaluate("-x", x=x, device="cpu")


def test_cupy_stream(cupy):
    source = """extern "C" __global__ void late(float *x, long long cycles) {
        for (long long start = clock64(); clock64() - start < cycles;) {}
        x[threadIdx.x] = 3;
    }"""
    late = cupy.RawKernel(source, "late")
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.zeros(256, "f4")
        out = AXPY(2, x, 1)
        late((1,), (256,), (x, np.int64(BUSY)))
        AXPY(2, x, 1, out=out)
        assert_array_equal(out.get(), 7)


def test_an_index_out_of_range_is_reported_by_wait(cupy):
    table = cupy.arange(4)
    with pytest.raises(ewise.BoundsError):
        ewise.wait(ewise.evaluate("table[i]", table=table, i=table + 1))
    ewise.wait(table)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16", "uint8", "complex64"])
def test_torch(torch, place, dtype):
    x = torch.tensor(X % 50).to(place, getattr(torch, dtype))
    result = AXPY(2, x[:, 1:].T, x[:, 0])
    assert (type(result), result.dtype, result.device) == (torch.Tensor, x.dtype, x.device)
    assert_array_equal(result.to(torch.complex64).cpu(), 2 * (X % 50)[:, 1:].T + X[:, 0] % 50)


def test_torch_views_and_destinations(torch, place):
    z = torch.tensor(X * (1 + 2j), device=place)
    assert_array_equal(AXPY(1, z.conj(), z.conj().imag).cpu(), X * (1 - 2j) - 2 * X)
    with pytest.raises(ValueError, match="conjugated"):
        AXPY(1, z, 0, out=z.conj())
    x = torch.tensor(X, device=place)
    assert AXPY(2, x[:0], 1).shape == (0, 70)
    assert ewise.evaluate("any(x > 5)", x=x).item() is True
    AXPY(2, x[:, 1:], 1, out=x[:, :-1])
    assert_array_equal(x.cpu()[:, :-1], 2 * X[:, 1:] + 1)
    with pytest.raises(ewise.DtypeError, match="device meta"):
        AXPY(2, x.to("meta"), 1)
    with pytest.raises(ewise.DtypeError, match="sparse"):
        AXPY(2, x.to_sparse(), 1)


def test_torch_gradients(torch, place):
    weights = torch.nn.Parameter(torch.tensor(X, device=place))
    with pytest.raises(TypeError, match=r"'x'.*gradient"):
        AXPY(2, weights, 1)
    loss = (weights * weights).sum()
    with torch.no_grad():
        ewise.evaluate("p -= 0.5 * p", p=weights)
    assert_array_equal(weights.detach().cpu(), X / 2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        fresh = torch.ones(3, device=place)
        assert AXPY(2, fresh, 1, out=fresh).tolist() == [3, 3, 3]


def test_torch_stream(gpu, torch):
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(256, device="cuda")
        out = AXPY(2, x, 1)
        x.fill_(1)
        torch.cuda._sleep(BUSY)
        x.fill_(3)
        AXPY(2, x, 1, out=out)
        assert_array_equal(out.cpu(), 7)


@pytest.mark.parametrize("warm", [True, False])
def test_torch_graph(gpu, torch, warm):
    program = ewise.compile("d = 2*x + 1; return d, max(d)")
    x, graph = torch.zeros(1 << 20, device="cuda"), torch.cuda.CUDAGraph()
    if warm:
        program(x)
    with torch.cuda.graph(graph):
        doubled, greatest = program(x)
    for step in (1, 2):
        values = np.arange(1 << 20, dtype="f4") * step
        x.copy_(torch.from_numpy(values))
        graph.replay()
        assert_array_equal(doubled.cpu(), 2 * values + 1)
        assert greatest.item() == 2 * values[-1] + 1


def test_two_libraries_on_two_streams(cupy, torch):
    x, y = cupy.ones(256, "f4"), torch.zeros(256, device="cuda")
    AXPY(2, x, y.fill_(1))
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(BUSY)
        assert_array_equal(AXPY(2, x, y.fill_(3)).get(), 5)


def test_jax(jax, place):
    where = jax.devices(place)[0]
    x = jax.device_put(X, where)
    result = AXPY(2, x + 1, x[0])
    assert isinstance(result, jax.Array) and result.device == where
    assert_array_equal(np.asarray(result + 0), 2 * (X + 1) + X[0], strict=True)
    assert AXPY(2, x.astype("bfloat16"), 1).dtype == ml_dtypes.bfloat16
    assert AXPY(2, x[:0], 1).shape == (0, 70)
    counts = [ewise.evaluate("sum(x < limit)", x=x, limit=limit) for limit in (3, 5)]
    assert [(count.item(), count.dtype) for count in counts] == [(3, "i8"), (5, "i8")]
    large = jax.device_put(np.full(3, 2**30, "i4"), where)
    assert ewise.evaluate("sum(x)", x=large).item() == 3 * 2**30
    singles = [AXPY(a, x[0, 1:2], 0) for a in (2, 3)]
    assert [single.tolist() for single in singles] == [[2], [3]]
    with pytest.raises(ValueError, match="read-only"):
        AXPY(2, x, 1, out=x)
    with pytest.raises(TypeError, match="traced"):
        jax.jit(lambda x: AXPY(2, x, 1))(x)
