"""How a stencil's images correspond to arrays."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from . import _native
from ._errors import BadInputError

Kind = Literal["image", "table", "reduction"]
_KINDS: tuple[Kind, ...] = get_args(Kind)
_MAX_CHANNELS = 64
_MAX_COLOURS = 4


@dataclass(frozen=True)
class Shape:
    """An input or output in one job. `size` has its `axes` alone, with x first."""

    kind: Kind
    channels: int
    has_own_channels: bool
    is_planar: bool
    scale: float
    axes: str
    size: tuple[int, int, int]

    @property
    def array_shape(self) -> tuple[int, ...]:
        """With no axis for one channel, nor for a depth of 1."""
        return array_shape(self, 2, has_channel_axis=False)


def to_shape(given: _native.Shape) -> Shape:
    return Shape(
        _KINDS[given.kind],
        given.channels,
        bool(given.has_own_channels),
        bool(given.is_planar),
        given.scale,
        "".join(axis for axis, has in zip("xyz", given.axes, strict=True) if has),
        (given.size.width, given.size.height, given.size.depth),
    )


def array_shape(shape: Shape, rank: int, *, has_channel_axis: bool) -> tuple[int, ...]:
    """It keeps leading axes of length 1 up to `rank`, and with `has_channel_axis` that one too."""
    has_channel_axis = shape.channels > 1 or (has_channel_axis and shape.kind == "image")
    count = max(1, len(shape.axes))
    least = max(rank, 2 if has_channel_axis else 1) if count == 3 else count
    cells = shape.size[:count][::-1]
    while len(cells) > least and cells[0] == 1:
        cells = cells[1:]
    if not has_channel_axis:
        return cells
    return (shape.channels, *cells) if shape.is_planar else (*cells, shape.channels)


def channel_axis(
    name: str, extents: tuple[int, ...], shape: Shape, dimensions: int, channels: int | None
) -> int | None:
    """Of an array for that image. `channels` is what the config or the caller has said."""
    rank, axes = len(extents), max(1, len(shape.axes))
    described = f"{name} has shape {extents}"
    if (channels or 1) > 1 or (rank > axes and shape.kind == "image"):
        axis: int | None = 0 if shape.is_planar else rank - 1
    elif shape.is_planar:
        axis = 0 if channels is None and rank > dimensions else None
    elif rank == 3 and dimensions == 2 and channels is None and 1 < extents[-1] <= _MAX_COLOURS:
        raise BadInputError(
            f"{described}, which could be one image of {extents[-1]} channels or a batch "
            f"{extents[-1]} wide; say which with channels={extents[-1]} or channels=1"
        )
    else:
        axis = 2 if rank == 3 and dimensions == 2 and extents[-1] == 1 else None
    cell_rank = rank - (axis is not None)
    fits = (2 if axis is not None and axes == 3 else 1) <= cell_rank <= axes and 0 not in extents
    if not fits or (
        axis is not None and extents[axis] != (channels or min(extents[axis], _MAX_CHANNELS))
    ):
        raise BadInputError(
            f"{described}; expected {_axes_text(shape, channels)}, none of them empty"
        )
    return axis


def _axes_text(shape: Shape, channels: int | None) -> str:
    if shape.kind != "image":
        return "one axis"
    cells = "[z,] y, x" if shape.axes == "xyz" else ", ".join(reversed(shape.axes))
    if channels == 1:
        return f"{cells}, with 1 channel"
    count = f"{channels or f'at most {_MAX_CHANNELS}'} channel(s)"
    return (
        f"channel, {cells}, with {count}" if shape.is_planar else f"{cells}, channel, with {count}"
    )


def job_size(images: Iterable[tuple[Shape, _native.Size]], dimensions: int) -> tuple[int, ...]:
    """That which images of these stored sizes show."""
    found: dict[str, int] = {}
    for shape, size in images:
        for axis, extent in zip(shape.axes, (size.width, size.height, size.depth), strict=False):
            scale = 1 if axis == "z" and dimensions == 2 else shape.scale
            if scale >= 1:
                found.setdefault(axis, math.ceil(extent / scale))
    if dimensions == 2:
        found.setdefault("z", 1)
    if len(found) < 3:
        raise BadInputError("no input has a scale of 1 and all axes; give size= or out=")
    return found["x"], found["y"], found["z"]
