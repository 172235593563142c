"""As much of CuPy as the package uses, over the mock driver's memory."""

import contextlib
from types import SimpleNamespace

import numpy as np
from conftest import MockArray


class ndarray(MockArray):
    device = contextlib.nullcontext()

    def __init__(self, host):
        super().__init__(host)
        self.shape, self.strides = host.shape, host.strides
        self.data = SimpleNamespace(ptr=host.ctypes.data, device_id=0)

    def __getitem__(self, index):
        return ndarray(self.host[index])

    def __setitem__(self, index, value):
        self.host[index] = value.host

    def __add__(self, number):
        return asarray(self.host + number)

    def copy(self):
        return asarray(self.host)

    def get(self):
        return self.host.copy()

    def reshape(self, shape):
        return ndarray(self.host.reshape(shape))


def asarray(array):
    return ndarray(MockArray.of(array).host if array.size else array)


def asnumpy(array):
    return array.host.copy()


def zeros(shape, dtype):
    return asarray(np.zeros(shape, dtype))


def empty(shape, dtype):
    return asarray(np.full(shape, 77, dtype))


def moveaxis(array, source, destination):
    return ndarray(np.moveaxis(array.host, source, destination))


def broadcast_to(array, shape):
    return ndarray(np.broadcast_to(array.host, shape))


def stack(arrays):
    return asarray(np.stack([array.host for array in arrays]))


cuda = SimpleNamespace(
    runtime=SimpleNamespace(getDevice=lambda: 0),
    get_current_stream=lambda device=0: SimpleNamespace(ptr=0),
)
