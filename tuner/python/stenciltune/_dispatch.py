"""Finds the code for an array's library, which is imported only once such an array is seen."""

import importlib
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ._arrays import is_a
from ._eager import call_any

_LIBRARIES = {"cupy": "ndarray", "torch": "Tensor", "jax": "Array"}
_by_type: dict[type, Callable[..., Any]] = {}


def caller_for(inputs: Sequence[Any], arguments: Any) -> Callable[..., Any]:
    if not inputs:
        return call_any
    kind = type(inputs[0])
    if kind not in _by_type:
        name = next((n for n, array in _LIBRARIES.items() if is_a(inputs[0], n, array)), None)
        _by_type[kind] = (
            importlib.import_module(f"._{name}", __package__).call if name else call_any
        )
    caller = _by_type[kind]
    # To JAX, a NumPy array beside its own is a constant.
    if caller is call_any and is_a(inputs[0], "numpy", "ndarray"):
        traced = [
            x for x in (*inputs, *(arguments or {}).values()) if is_a(x, "jax.core", "Tracer")
        ]
        return caller_for(traced, None)
    return caller


def is_compiled_by_pytorch(inputs: Sequence[Any]) -> bool:
    compiler = sys.modules.get("torch.compiler")
    return bool(
        compiler is not None
        and compiler.is_dynamo_compiling()
        and isinstance(inputs[0], sys.modules["torch"].Tensor)
    )
