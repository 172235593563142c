"""Each test of a call runs on every array library that is here, or else on the mock driver.

With no GPU and no mock, PyTorch, JAX and NumPy get the reference.
"""

import ctypes
import os
import sys
import tempfile
import weakref

import numpy as np
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# Before any test is collected, since a module may open a stencil as it is imported.
HOME = tempfile.TemporaryDirectory()
os.environ.update(STENCILTUNE_DB=f"{HOME.name}/results.db")
os.environ.update(STENCILTUNE_KERNEL_CACHE=f"{HOME.name}/kernels")
ON_MOCK = "mock_cuda" in os.environ.get("LD_LIBRARY_PATH", "")
HAS_GPU = not ON_MOCK and os.path.exists("/dev/nvidiactl")


class MockArray:
    """A NumPy array in the mock driver's memory, which says through DLPack that it is on a GPU."""

    device = 0
    streams = ()

    def __init__(self, host):
        self.host, self.dtype = host, host.dtype

    @staticmethod
    def of(array):
        driver, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64()
        assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(array.nbytes)) == 0
        memory = (ctypes.c_char * array.nbytes).from_address(address.value)
        weakref.finalize(memory, driver.cuMemFree_v2, address)
        host = np.frombuffer(memory, array.dtype).reshape(array.shape)
        host[...] = array
        return MockArray(host)

    def __getitem__(self, index):
        return MockArray(self.host[index])

    def __dlpack_device__(self):
        return (2, 0)

    def __dlpack__(self, stream):
        self.streams += (stream,)
        return self.host.__dlpack__()

    def __array_namespace__(self):
        return self

    uint8, int16, float32, float64 = np.uint8, np.int16, np.float32, np.float64
    int64, bool = np.int64, np.bool_

    def zeros(self, shape, dtype, device):
        return MockArray.of(np.zeros(shape, dtype))


class Arrays:
    def __init__(self, name, upload, download):
        self.name, self.upload, self.download = name, upload, download


def arrays_of(name):
    if name == "mock":
        return Arrays(name, MockArray.of, lambda array: array.host.copy())
    if name == "numpy":
        return Arrays(name, np.array, np.array)
    if name == "cupy" and ON_MOCK:
        import mock_cupy

        sys.modules["cupy"] = mock_cupy
    module = pytest.importorskip(name)
    if name == "cupy":
        return Arrays(name, module.asarray, module.asnumpy)
    if name == "torch":
        device = "cuda" if module.cuda.is_available() else "cpu"
        return Arrays(name, lambda a: module.tensor(a, device=device), lambda a: a.cpu().numpy())
    module.config.update("jax_enable_x64", True)
    return Arrays(name, module.device_put, np.asarray)


@pytest.fixture(params=["mock", "cupy", "numpy"] if ON_MOCK else ["cupy", "torch", "jax", "numpy"])
def gpu(request):
    return arrays_of(request.param)


@pytest.fixture(params=["mock", "cupy"] if ON_MOCK else ["cupy", "torch"])
def mutable_gpu(request):
    if request.param == "torch" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return arrays_of(request.param)


@pytest.fixture(params=["cupy", "numpy"])
def strided(request):
    """A library with every kind of view."""
    return arrays_of(request.param)


@pytest.fixture
def command():
    return [sys.executable, "-m", "stenciltune"]
