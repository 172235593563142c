"""Checks a caller's plain values, and puts them as the compiled module takes them."""

import operator
import os
from collections.abc import Sequence
from typing import Any

from ._errors import BadInputError

Size = str | Sequence[int]
"""`"1920x1080"`, or `(width, height[, depth])`: the reverse of an array's shape."""
Extents = tuple[int, int, int]
Job = tuple[Extents, str, int, int, int]

ITEM_BYTES = {
    **{"uint8": 1, "int8": 1, "uint16": 2, "int16": 2, "int32": 4, "float16": 2, "float32": 4},
    **{"float64": 8, "int64": 8, "bool": 1, "uint32": 4, "bfloat16": 2},
}
TYPES = tuple(ITEM_BYTES)  # In the order of the library's.


def is_float(type_name: str) -> bool:
    return "float" in type_name


def type_name(given: Any) -> str:
    """Of an array, a dtype or a name."""
    element = given if isinstance(given, type) else getattr(given, "dtype", given)
    name = getattr(element, "__name__", None) or getattr(element, "name", element)
    return str(name).removeprefix("torch.")


def to_bytes(text: str | os.PathLike[str] | None) -> bytes:
    encoded = b"" if text is None else os.fsencode(text)
    if b"\0" in encoded:
        raise BadInputError("text cannot hold a NUL character")
    return encoded


def to_count(value: int | None, name: str, bits: int = 32) -> int:
    """A positive integer, or 0 for None."""
    if value is None:
        return 0
    if not 0 < operator.index(value) < 1 << (bits - 1):
        raise BadInputError(f"{name} cannot be {value}")
    return int(value)


def to_extents(size: Size) -> Extents:
    try:
        extents = list(map(int, size.lower().split("x")) if isinstance(size, str) else size)
    except (TypeError, ValueError):
        extents = []
    if not 1 <= len(extents) <= 3:
        raise BadInputError(f"{size!r} is not a size; give '1920x1080' or (width, height[, depth])")
    width, height, depth = (to_count(extent, "an extent", 64) for extent in [*extents, 1, 1][:3])
    return width, height, depth


def to_job(
    size: Size, gpu: str | None, channels: int | None, steps: int | None, alignment: int | None
) -> Job:
    return (
        to_extents(size),
        gpu or "",
        to_count(channels, "channels"),
        to_count(steps, "steps"),
        to_count(alignment, "alignment"),
    )


def to_numbers(name: str, value: Any, shape: tuple[int, ...]) -> list[float]:
    """An argument's, in row-major order."""
    level = [value.tolist() if hasattr(value, "tolist") else value]
    try:
        for extent in shape:
            if any(len(items) != extent for items in level):
                raise TypeError
            level = [item for items in level for item in items]
        return [float(number) for number in level]
    except (TypeError, ValueError):
        raise wrong_argument(name, shape) from None


def wrong_argument(name: str, shape: tuple[int, ...]) -> BadInputError:
    wanted = f"numbers of shape {shape}" if shape else "one number"
    return BadInputError(f"argument '{name}' must be {wanted}")


def to_stream(stream: Any) -> int:
    """Of an integer, or of a stream of CuPy, PyTorch or any library with `__cuda_stream__`."""
    for attribute in ("cuda_stream", "ptr"):
        if hasattr(stream, attribute):
            return int(getattr(stream, attribute))
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if not isinstance(stream, int) or not 0 <= stream < 1 << 64:
        raise BadInputError(f"{stream!r} is not a CUDA stream")
    return stream
