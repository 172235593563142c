"""How an array's axes correspond to those of an image. Extents may be symbols, as under
`torch.compile`, so they are only compared and computed with."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args

from ._errors import BadInputError
from ._values import Extents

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
        cells = self.size[: max(1, len(self.axes))][::-1]
        if self.axes == "xyz" and cells[0] == 1:
            cells = cells[1:]
        if self.channels == 1:
            return cells
        return (self.channels, *cells) if self.is_planar else (*cells, self.channels)


def to_shape(fields: tuple[Any, ...]) -> Shape:
    kind, channels, has_own_channels, is_planar, scale, has_axes, size = fields
    axes = "".join(axis for axis, has in zip("xyz", has_axes, strict=True) if has)
    return Shape(_KINDS[kind], channels, has_own_channels, is_planar, scale, axes, tuple(size))


@dataclass(frozen=True)
class Axes:
    """An array's shape, read as that of an image."""

    image: Shape
    extents: tuple[int, ...]
    channel_axis: int | None

    @property
    def is_whole(self) -> bool:
        return self.image.axes == "xyz"

    @cached_property
    def channels(self) -> int:
        return 1 if self.channel_axis is None else int(self.extents[self.channel_axis])

    @cached_property
    def cells(self) -> tuple[int, ...]:
        return tuple(n for axis, n in enumerate(self.extents) if axis != self.channel_axis)

    @cached_property
    def size(self) -> Extents:
        """With x first, and all axes before y as one."""
        *batch, height, width = (1, 1, *self.cells)
        return width, height, math.prod(batch)

    @property
    def has_channels_inside(self) -> bool:
        """Whether it is planar with a batch in front of its channels."""
        return self.image.is_planar and bool(self.channel_axis)

    def channels_first(self) -> "Axes":
        return replace(self, extents=(self.channels, *self.cells), channel_axis=0)

    def stacked(self, count: int) -> "Axes":
        axis = None if self.channel_axis is None else self.channel_axis + 1
        return replace(self, extents=(count, *self.extents), channel_axis=axis)

    def in_full(self, space: Any, array: Any) -> Any:
        """That array with each of the image's axes once, which can be read in only one way."""
        if self.image.kind != "image":
            return array
        if self.has_channels_inside:
            array = space.moveaxis(array, self.channel_axis, 0)
        cells = self.size[: len(self.image.axes)][::-1]
        planar = self.image.is_planar
        return array.reshape((self.channels, *cells) if planar else (*cells, self.channels))

    def restored(self, space: Any, array: Any) -> Any:
        """The reverse of `in_full`."""
        if not self.has_channels_inside:
            return array.reshape(self.extents)
        return space.moveaxis(array.reshape(self.channels_first().extents), 0, self.channel_axis)


def read_axes(
    name: str, extents: tuple[int, ...], image: Shape, dimensions: int, channels: int | None
) -> Axes:
    """`channels` is what the config or the caller has said of the stencil's."""
    channels = image.channels if image.has_own_channels else channels
    count, rank = max(1, len(image.axes)), len(extents)
    if image.axes != "xyz":
        has_axis = (channels or 1) > 1 or (rank > count and image.kind == "image")
        axis = (0 if image.is_planar else rank - 1) if has_axis else None
    elif image.is_planar:
        axis = _planar_axis(extents, dimensions, channels)
    else:
        axis = rank - 1 if _ends_in_channels(name, extents, dimensions, channels) else None
    cell_rank = rank - (axis is not None)
    fits = cell_rank >= (2 if axis is not None and count == 3 else 1)
    fits = fits and (count == 3 or cell_rank <= count)
    if fits and axis is not None:
        fits = extents[axis] == channels if channels else 0 < extents[axis] <= _MAX_CHANNELS
    if not fits:
        raise BadInputError(f"{name} has shape {extents}; expected {_axes_text(image, channels)}")
    return Axes(image, extents, axis)


def _ends_in_channels(
    name: str, extents: tuple[int, ...], dimensions: int, channels: int | None
) -> bool:
    rank = len(extents)
    if (channels or 1) > 1:
        return True
    if rank <= dimensions:
        return False
    last = extents[-1]
    is_colour = channels is None and 1 < last <= _MAX_COLOURS
    if is_colour and rank == 3:
        raise BadInputError(
            f"{name} has shape {extents}, which could be one image of {last} channels or a batch "
            f"{last} wide; say which with channels={last} or channels=1"
        )
    return bool(is_colour or last == 1)


def _planar_axis(extents: tuple[int, ...], dimensions: int, channels: int | None) -> int | None:
    """The first axis, as in a file, or else the one between a batch and the cells."""
    rank = len(extents)
    if channels == 1:
        return 0 if rank == 4 and extents[0] == 1 else None
    if channels is None and rank <= dimensions:
        return None
    if rank < 4:
        return 0
    is_first = extents[0] == channels if channels else extents[0] <= _MAX_CHANNELS
    return 0 if rank == 4 and is_first else rank - dimensions - 1


def _axes_text(image: Shape, channels: int | None) -> str:
    if image.kind != "image":
        return "one axis"
    cells = "[z,] y, x" if image.axes == "xyz" else ", ".join(reversed(image.axes))
    if channels == 1:
        return f"{cells}, with 1 channel"
    count = f"{channels or f'at most {_MAX_CHANNELS}'} channel(s)"
    return (
        f"channel, {cells}, with {count}" if image.is_planar else f"{cells}, channel, with {count}"
    )
