"""The few operations on whole arrays that a filter leaves to the array's own library."""

import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import is_a

_ARRAYS = {"cupy": "ndarray", "torch": "Tensor", "jax": "Array"}
_libraries: dict[type, str] = {}


def library_of(array: Any) -> str:
    """NumPy takes whatever is of no other."""
    if type(array) not in _libraries:
        found = (module for module, name in _ARRAYS.items() if is_a(array, module, name))
        _libraries[type(array)] = next(found, "numpy")
    return _libraries[type(array)]


def as_array(given: Any) -> Any:
    return np.asarray(given) if library_of(given) == "numpy" else given


def space_of(array: Any) -> Any:
    return sys.modules[library_of(array).replace("jax", "jax.numpy")]


def is_array(output: Any) -> bool:
    """As against a type, or None."""
    return hasattr(output, "dtype") and not isinstance(output, type)


@functools.cache
def kind_of(dtype: Any) -> str:
    is_torch = is_a(dtype, "torch", "dtype")
    return str(dtype).removeprefix("torch.") if is_torch else np.dtype(dtype).name


def check_readable(array: Any, what: str) -> None:
    if is_a(array, "jax.core", "Tracer"):
        raise NotImplementedError(f"{what} must be read by the host, so JAX cannot trace them")


def on_host(given: Any) -> NDArray[Any]:
    """From a GPU, this waits for the array's stream."""
    if library_of(given) == "cupy":
        given = given.get()
    elif library_of(given) == "torch":
        if given.requires_grad and sys.modules["torch"].is_grad_enabled():
            raise NotImplementedError("only the input has a gradient; detach the weights")
        given = given.numpy(force=True)
    elif library_of(given) == "jax":
        check_readable(given, "weights, footprints and options")
    return np.asarray(given)


def beside(array: Any, other: Any) -> Any:
    """`other`, in the library and on the device of `array`."""
    space = space_of(array)
    if space_of(other) is space:
        return as_array(other)
    place = {"device": array.device} if library_of(array) == "torch" else {}
    return space.asarray(np.array(on_host(other)), **place)


def converted(array: Any, kind: str) -> Any:
    """A contiguous copy."""
    if library_of(array) == "torch":
        torch = sys.modules["torch"]
        return array.to(getattr(torch, kind), copy=True, memory_format=torch.contiguous_format)
    return array.astype(kind) if library_of(array) == "jax" else array.astype(kind, order="C")


def joined(real: Any, imaginary: Any, kind: str) -> Any:
    """As complex numbers. Multiplying by 1j would turn an infinity into NaN."""
    if library_of(real) == "jax":
        return sys.modules["jax"].lax.complex(real, imaginary)
    if library_of(real) == "torch":
        return sys.modules["torch"].complex(real, imaginary)
    result = converted(real, kind)
    result.imag = imaginary
    return result


def may_overlap(a: Any, b: Any) -> bool:
    if library_of(a) == "torch":
        return bool(a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr())
    return bool(space_of(a).may_share_memory(a, b))
