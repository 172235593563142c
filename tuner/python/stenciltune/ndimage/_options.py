"""Reads the options that SciPy's filters share."""

import operator
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import BadInputError
from ._recipe import Border, Cells

Array = Any
"""Of CuPy, PyTorch, JAX or NumPy, or what NumPy can make one of."""
Output = Any
"""An array to write, the type of a new one, or None for the input's type."""
Axes = int | Sequence[int] | None
Ints = int | Sequence[int]
Modes = str | Sequence[str]

_FURTHEST = 1024
_MODES = {mode: mode for mode in ("reflect", "constant", "nearest", "mirror", "wrap")} | {
    "grid-mirror": "reflect",
    "grid-constant": "constant",
    "grid-wrap": "wrap",
}


def to_axis(axis: int, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise BadInputError(f"axis {axis} is out of range for an array with {rank} axes")
    return int(axis) % rank


def to_axes(axes: Axes, rank: int) -> list[int]:
    if axes is None:
        return list(range(rank))
    given: Any = axes
    found = [to_axis(axis, rank) for axis in (given if np.iterable(axes) else [given])]
    if len(set(found)) < len(found):
        raise BadInputError(f"the filtered axes must be unique, but they are {found}")
    return found


def per_axis(name: str, value: Any, axes: Sequence[int]) -> list[Any]:
    if isinstance(value, str) or not np.iterable(value):
        return [value] * len(axes)
    items = list(value)
    if len(items) != len(axes):
        raise BadInputError(f"{name} has {len(items)} items; give one, or {len(axes)}: one an axis")
    return items


def to_border(cells: Cells, mode: Modes, cval: float) -> Border:
    """For the axes that those cells span."""
    if not isinstance(mode, str):
        raise BadInputError("mode must be one name, since this filter is not an axis at a time")
    if mode not in _MODES:
        raise BadInputError(f"unknown mode {mode!r}; expected one of {', '.join(_MODES)}")
    spanned = np.flatnonzero(cells.any(axis=0)).tolist()
    return Border(dict.fromkeys(spanned, _MODES[mode]), float(cval))


def line(rank: int, axis: int, size: int, origin: int) -> Cells:
    """A window along one axis."""
    if operator.index(size) < 1:
        raise BadInputError(f"a window's size must be at least 1, not {size}")
    first = _first_offset(size, origin)
    cells = np.zeros((size, rank), np.intp)
    cells[:, axis] = np.arange(first, first + size)
    return cells


def spread(
    name: str, window: NDArray[Any], origin: Ints, axes: Sequence[int], rank: int
) -> tuple[NDArray[Any], list[int]]:
    """A window and its origin with all of the array's axes. As in SciPy, the order of `axes`
    never turns the window."""
    if window.ndim != len(axes) or window.size == 0:
        raise BadInputError(
            f"{name} has shape {window.shape}; expected {len(axes)} axes, none empty"
        )
    origins = per_axis("origin", origin, axes)
    if len(axes) < rank:
        origins = [dict(zip(axes, origins, strict=True)).get(axis, 0) for axis in range(rank)]
    return np.expand_dims(window, [axis for axis in range(rank) if axis not in axes]), origins


def cells_of(footprint: NDArray[np.bool_], origins: Sequence[int]) -> Cells:
    first = [_first_offset(*pair) for pair in zip(footprint.shape, origins, strict=True)]
    return np.argwhere(footprint) + np.array(first, np.intp)


def flipped_origins(sizes: Sequence[int], origins: Sequence[int]) -> list[int]:
    """Those that keep the same cell at the anchor once the window is flipped."""
    return [size % 2 - 1 - origin for size, origin in zip(sizes, origins, strict=False)]


def warn_if_both(size: object, footprint: object) -> None:
    if size is not None and footprint is not None:
        warnings.warn("size has no effect where there is a footprint", stacklevel=3)


def _first_offset(size: int, origin: int) -> int:
    before = size // 2 + operator.index(origin)
    if not 0 <= before < size:
        raise BadInputError(f"the origin lies outside a window of {size} cells")
    if max(before, size - 1 - before) > _FURTHEST:
        raise NotImplementedError(f"a window of {size} cells reaches past the limit of {_FURTHEST}")
    return -before
