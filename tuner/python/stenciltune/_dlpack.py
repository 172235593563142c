"""Borrows other libraries' GPU arrays through DLPack."""

import ctypes
from ctypes import POINTER, Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

from . import _native
from ._errors import BadInputError
from ._shapes import Shape, channel_axis

_CUDA, _CUDA_MANAGED = 2, 13
_TYPE_CODES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_LEGACY_DEFAULT_STREAM = 1  # DLPack's name for CUDA's stream 0.


class _Tensor(Structure):
    """DLTensor, which a DLManagedTensor starts with."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_tensor_in = ctypes.PYFUNCTYPE(POINTER(_Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def check_on_gpu(array: Any, name: str) -> None:
    if not hasattr(array, "__dlpack_device__"):
        raise BadInputError(f"{name} is a {type(array).__name__}, not a GPU array with DLPack")
    if array.__dlpack_device__()[0] not in (_CUDA, _CUDA_MANAGED):
        raise BadInputError(f"{name} is not on a CUDA GPU; copy it there first")


class Borrowed:
    """An array's memory, valid on `stream` while this exists.

    The capsule is never marked as used, so its own destructor hands the array back.
    """

    def __init__(self, array: Any, name: str, stream: int) -> None:
        check_on_gpu(array, name)
        self._capsule = array.__dlpack__(stream=stream or _LEGACY_DEFAULT_STREAM)
        tensor = _tensor_in(self._capsule, b"dltensor").contents
        self.name = name
        self.address: int = (tensor.data or 0) + tensor.byte_offset
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.ndim])
        self._type = f"{_TYPE_CODES.get(tensor.code, 'other')}{tensor.bits * tensor.lanes}"
        self._type = self._type.replace("bool8", "bool")
        self._item_bytes: int = tensor.bits * tensor.lanes // 8
        dense = [1]
        for extent in reversed(self.shape):
            dense.insert(0, dense[0] * extent)
        self._dense_strides = dense[1:]
        self._strides = tensor.strides[: tensor.ndim] if tensor.strides else dense[1:]
        self.bytes = dense[0] * self._item_bytes
        self.channel_axis: int | None = None
        self.channel_pitch = 0

    def is_dense_from(self, first_axis: int) -> bool:
        axes = list(zip(self.shape, self._strides, self._dense_strides, strict=True))
        return all(extent == 1 or stride == dense for extent, stride, dense in axes[first_axis:])

    def view(self, shape: Shape, dimensions: int, channels: int | None) -> _native.View:
        """As that image. It also finds `channel_axis`, and a planar image's `channel_pitch`."""
        if self._type not in _native.TYPES or (self._type == "int64" and shape.kind != "reduction"):
            raise BadInputError(f"{self.name} is {self._type}, which no stencil takes")
        channels = shape.channels if shape.has_own_channels else channels
        axis = self.channel_axis = channel_axis(self.name, self.shape, shape, dimensions, channels)
        x_axis = len(self.shape) - (2 if axis else 1)
        outer = list(zip(self.shape[:x_axis], self._strides[:x_axis], strict=True))
        if not self.is_dense_from(x_axis) or any(n > 1 and step <= 0 for n, step in outer):
            raise BadInputError(
                f"{self.name} is flipped, transposed, broadcast or strided along its rows; "
                "make a contiguous copy"
            )
        if axis == 0:
            self.channel_pitch = outer.pop(0)[1] * self._item_bytes
        (depth, plane), (height, row) = ([(1, 0), (1, 0), *outer])[-2:]
        return _native.View(
            self.address,
            _native.TYPES.index(self._type),
            _native.Size(self.shape[x_axis], height, depth),
            row * self._item_bytes,
            plane * self._item_bytes,
            1 if axis is None else self.shape[axis],
        )
