"""What differs between array libraries in a call that runs at once."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _native
from ._errors import BadInputError
from ._plan import Memory
from ._values import type_name

_CUDA, _CUDA_MANAGED = 2, 13
_TYPE_CODES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_LEGACY_DEFAULT_STREAM = 1  # DLPack's name for CUDA's stream 0.


class Held(NamedTuple):
    """An array's memory, which is valid on one stream while this exists."""

    address: int
    memory: Memory
    owner: Any


class Arrays:
    """Those on one array's device, of any library with DLPack. It shows no stream, so a launch
    for it has to be waited for."""

    is_on_host = may_use_gpu = shows_stream = False

    def __init__(self, array: Any) -> None:
        self.like = array

    @property
    def space(self) -> Any:
        if not hasattr(self.like, "__array_namespace__"):
            raise BadInputError(f"cannot make a new {type(self.like).__name__}; pass out=")
        return self.like.__array_namespace__()

    def on_device(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def stream(self) -> int:
        return 0

    def maker(self, shape: tuple[int, ...], kind: str, zeroed: bool) -> Callable[[], Any]:
        dtype = getattr(self.space, kind)
        return functools.partial(self.space.zeros, shape, dtype=dtype, device=self.like.device)

    def dense(self, array: Any, name: str) -> Any:
        raise BadInputError(
            f"{name} is flipped, transposed, broadcast or strided along its rows; "
            "make a contiguous copy"
        )

    def note_writing(self, array: Any) -> None:
        if is_a(array, "jax", "Array"):
            raise BadInputError("a JAX array cannot be written; leave out `out` and `scratch`")

    def hold(self, array: Any, name: str, stream: int) -> Held:
        if not hasattr(array, "__dlpack_device__"):
            raise BadInputError(f"{name} is a {type(array).__name__}, not a GPU array with DLPack")
        if array.__dlpack_device__()[0] not in (_CUDA, _CUDA_MANAGED):
            raise BadInputError(f"{name} is not on a CUDA GPU; copy it there first")
        borrowed = _native.Borrowed(array.__dlpack__(stream=stream or _LEGACY_DEFAULT_STREAM))
        address, shape, strides, code, bits = borrowed.describe()
        kind = f"{_TYPE_CODES.get(code, 'other')}{bits}".replace("bool8", "bool")
        memory = Memory(tuple(shape), tuple(stride * bits // 8 for stride in strides), kind)
        return Held(address, memory, borrowed)


class NumPy(Arrays):
    is_on_host = may_use_gpu = True

    @property
    def space(self) -> Any:
        return sys.modules["numpy"]

    def maker(self, shape: tuple[int, ...], kind: str, zeroed: bool) -> Callable[[], Any]:
        if kind == "bfloat16" and "ml_dtypes" not in sys.modules:
            raise BadInputError("NumPy and CuPy have bfloat16 only after `import ml_dtypes`")
        return functools.partial(self.space.zeros if zeroed else self.space.empty, shape, kind)

    def dense(self, array: Any, name: str) -> Any:
        return self.space.array(array, array.dtype.newbyteorder("="), order="C")

    def note_writing(self, array: Any) -> None:
        if not array.flags.writeable:
            raise BadInputError("an array in `out` is read-only")

    def hold(self, array: Any, name: str, stream: int) -> Held:
        is_readable = array.dtype.isnative and array.flags.aligned
        memory = Memory(array.shape, array.strides if is_readable else (), type_name(array))
        return Held(array.ctypes.data, memory, array)


class CuPy(NumPy):
    is_on_host, shows_stream = False, True

    @property
    def space(self) -> Any:
        return sys.modules["cupy"]

    def on_device(self) -> Any:
        return self.like.device

    def stream(self) -> int:
        return int(self.space.cuda.get_current_stream().ptr)

    def dense(self, array: Any, name: str) -> Any:
        return array.copy()

    def note_writing(self, array: Any) -> None:
        pass

    def hold(self, array: Any, name: str, stream: int) -> Held:
        if stream != self.stream():
            return Arrays.hold(self, array, name, stream)  # That makes one wait for the other.
        return Held(array.data.ptr, Memory(array.shape, array.strides, type_name(array)), array)


class PyTorch(Arrays):
    def __init__(self, array: Any) -> None:
        super().__init__(array)
        self.is_on_host, self.shows_stream = array.is_cpu, array.is_cuda

    @property
    def space(self) -> Any:
        return sys.modules["torch"]

    def on_device(self) -> Any:
        return (
            self.space.cuda.device(self.like.device) if self.shows_stream else super().on_device()
        )

    def stream(self) -> int:
        return int(self.space.cuda.current_stream().cuda_stream) if self.shows_stream else 0

    def maker(self, shape: tuple[int, ...], kind: str, zeroed: bool) -> Callable[[], Any]:
        make = self.space.zeros if zeroed else self.space.empty
        return functools.partial(
            make, shape, dtype=getattr(self.space, kind), device=self.like.device
        )

    def dense(self, array: Any, name: str) -> Any:
        return array.clone(memory_format=self.space.contiguous_format)

    def note_writing(self, array: Any) -> None:
        self.space.autograd.graph.increment_version(array)

    def hold(self, array: Any, name: str, stream: int) -> Held:
        if not self.is_on_host and (not self.shows_stream or stream != self.stream()):
            return super().hold(array.detach(), name, stream)
        strides = () if array.is_neg() else tuple(s * array.element_size() for s in array.stride())
        return Held(array.data_ptr(), Memory(tuple(array.shape), strides, type_name(array)), array)


def is_a(array: Any, module: str, name: str) -> bool:
    """It imports nothing: whoever has such an array has done so."""
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def arrays_like(array: Any) -> Arrays:
    if is_a(array, "torch", "Tensor"):
        return PyTorch(array)
    if is_a(array, "cupy", "ndarray"):
        return CuPy(array)
    return NumPy(array) if is_a(array, "numpy", "ndarray") else Arrays(array)
