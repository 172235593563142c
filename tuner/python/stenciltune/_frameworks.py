"""What DLPack leaves to each array library: its current device and stream, and new arrays."""

import contextlib
import sys
from typing import Any

from ._errors import BadInputError


class Framework:
    """A library that shows no stream, such as JAX. A launch for it has to be waited for."""

    shows_stream = False

    def __init__(self, array: Any) -> None:
        self._array = array

    def on_device(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def current_stream(self) -> int:
        return 0

    def new(self, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        if not hasattr(self._array, "__array_namespace__"):
            raise BadInputError(f"cannot make a new {type(self._array).__name__}; pass out=")
        space = self._array.__array_namespace__()
        return space.zeros(shape, dtype=getattr(space, dtype), device=self._array.device)


class _CuPy(Framework):
    shows_stream = True

    def on_device(self) -> Any:
        return self._array.device

    def current_stream(self) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream().ptr)

    def new(self, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        cupy = sys.modules["cupy"]
        return (cupy.zeros if zeroed else cupy.empty)(shape, dtype)


class _PyTorch(Framework):
    shows_stream = True

    def on_device(self) -> Any:
        return sys.modules["torch"].cuda.device(self._array.device)

    def current_stream(self) -> int:
        return int(sys.modules["torch"].cuda.current_stream().cuda_stream)

    def new(self, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        make = self._array.new_zeros if zeroed else self._array.new_empty
        return make(shape, dtype=getattr(sys.modules["torch"], dtype))


def _is_a(array: Any, module: str, name: str) -> bool:
    """It imports nothing: whoever has such an array has done so."""
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def framework_of(array: Any) -> Framework:
    if _is_a(array, "cupy", "ndarray"):
        return _CuPy(array)
    return _PyTorch(array) if _is_a(array, "torch", "Tensor") else Framework(array)


def is_immutable(array: Any) -> bool:
    return _is_a(array, "jax", "Array")


def stream_handle(stream: Any) -> int:
    """Of an integer, or of a stream of CuPy, PyTorch or any library with `__cuda_stream__`."""
    for attribute in ("cuda_stream", "ptr"):
        if hasattr(stream, attribute):
            return int(getattr(stream, attribute))
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if not isinstance(stream, int) or stream < 0:
        raise BadInputError(f"{stream!r} is not a CUDA stream")
    return stream
