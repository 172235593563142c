"""NumPy's arrays and scalars as a T1 file's arguments."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._errors import BadInputError

Keep = Callable[[str, bytes | memoryview], str]
"""Writes a file whose name ends in that text, and returns the name."""

_TYPES = {"float16": "half", "complex64": "float2", "complex128": "double2"}
_RELATIVE_TOLERANCE = 1e-5  # That of numpy.allclose.


def described(
    arguments: Sequence[Any], constants: Mapping[str, Any], keep: Keep
) -> list[dict[str, Any]]:
    """The kernel's, and then those for constant memory."""
    found = []
    for index, value in enumerate(arguments):
        if not isinstance(value, np.ndarray | np.generic):
            raise BadInputError(
                f"argument {index} is a {type(value).__name__}; give a NumPy array, or a scalar "
                "with its type, such as numpy.int32(5)"
            )
        memory = "Vector" if isinstance(value, np.ndarray) else "Scalar"
        found.append(_entry(f"argument{index}", memory, value, keep))
    return found + [_entry(name, "Symbol", value, keep) for name, value in constants.items()]


def references(
    arguments: Sequence[Any], answer: Sequence[Any], atol: float, keep: Keep
) -> list[dict[str, Any]]:
    if len(answer) != len(arguments):
        raise BadInputError(f"answer has {len(answer)} items, and arguments {len(arguments)}")
    found = []
    for index, (given, right) in enumerate(zip(arguments, answer, strict=True)):
        if right is None:
            continue
        if not isinstance(given, np.ndarray) or np.size(right) != given.size:
            raise BadInputError(
                f"answer {index} must be None, or as large as an array in that place of arguments"
            )
        values = np.asarray(right).astype(given.dtype)
        is_float = given.dtype.kind in "fc"
        if not is_float and not np.array_equal(values, right):
            raise BadInputError(f"answer {index} has values that {given.dtype} cannot hold")
        found.append(
            {
                "TargetName": f"argument{index}",
                **_contents(f"answer{index}", values, keep),
                "AbsoluteTolerance": float(atol) if given.dtype.kind != "V" else 0,
                "RelativeTolerance": _RELATIVE_TOLERANCE if is_float else 0,
            }
        )
    return found


def _entry(name: str, memory: str, value: Any, keep: Keep) -> dict[str, Any]:
    array = np.asarray(value)
    kind = array.dtype
    if not name.isidentifier() or kind.hasobject or not kind.isnative or array.size == 0:
        raise BadInputError(
            f"{name!r} must name plain data in this machine's byte order, not empty"
        )
    entry = {"Name": name, "MemoryType": memory, "Type": _TYPES.get(kind.name, kind.name)}
    sizes = {} if memory == "Scalar" else {"Size": array.size}
    if kind.kind not in "biufc":
        entry["Type"], sizes["TypeSize"] = "custom", kind.itemsize
    elif memory == "Scalar" and kind.kind != "c" and 0 < abs(array.item()) < 2**53:
        return {**entry, "FillValue": array.item()}
    return {**entry, **sizes, **_contents(name, array, keep)}


def _contents(name: str, array: Any, keep: Keep) -> dict[str, Any]:
    flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if not flat.any():
        return {"FillType": "Constant", "FillValue": 0}
    return {"FillType": "BinaryRaw", "DataSource": keep(f"{name}.bin", flat.data)}
