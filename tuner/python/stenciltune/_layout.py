"""The job that a call's shapes show, and the shapes of its results."""

import itertools
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from ._errors import BadInputError
from ._program import Call
from ._shapes import Axes, Shape, read_axes
from ._values import Extents

_NO_TERMS = {"min": (2**63 - 1, math.inf), "max": (-(2**63), -math.inf)}


class Layout:
    """`volumes` are the axes before a 3D stencil's z. While there are any, only `by_volume` and
    the results' extents are of use."""

    def __init__(
        self, call: Call, inputs: Sequence[Sequence[int]], out: Sequence[Sequence[int]] = ()
    ) -> None:
        self._program = program = call.program
        described = program.description
        self._dimensions, count = described.dimensions, len(described.inputs)
        self.names = [f"the input '{name}'" for name in described.inputs]
        self.names += [f"the output '{name}'" for name in described.outputs]
        self.steps = call.steps or described.steps

        said = call.channels or described.channels
        self.inputs = self._read(0, inputs[:count], program.shapes(), said)
        following = (axes.channels for axes in self.inputs if not axes.image.has_own_channels)
        self.channels = next(following, 0)
        shapes = program.shapes(self.channels)
        self._model = next((axes for axes in self.inputs if axes.is_whole), None)
        self.volumes = self._model.cells[:-3] if self._model and self._dimensions == 3 else ()
        given = [] if self.volumes else self._read(count, out, shapes, self.channels or said)
        self._check_batches([*self.inputs, *given])
        self.size = call.size or self._size_from([*self.inputs, *given])
        self.outputs = given or [self._result(image) for image in shapes[count:]]
        self.is_empty = any(extent == 0 for extent in (*self.size, *self.volumes))

    def _read(
        self, first: int, arrays: Sequence[Sequence[int]], shapes: list[Shape], channels: int | None
    ) -> list[Axes]:
        images = zip(self.names[first:], arrays, shapes[first:], strict=False)
        return [
            read_axes(name, tuple(extents), image, self._dimensions, channels)
            for name, extents, image in images
        ]

    def _check_batches(self, arrays: list[Axes]) -> None:
        """The library sees only the product of these axes."""
        batches = [
            (name, axes.cells[: -self._dimensions])
            for name, axes in zip(self.names, arrays, strict=False)
            if axes.is_whole and (len(axes.cells) > 3 or self._dimensions == 3)
        ]
        for name, batch in batches:
            if batch != batches[0][1]:
                first_name, first = batches[0]
                raise BadInputError(f"{name} is a batch of {batch}, but {first_name} of {first}")

    def _size_from(self, arrays: list[Axes]) -> Extents:
        found: dict[str, int] = {}
        for axes in arrays:
            stored = (1, 1, *axes.cells)[::-1] if self.volumes else axes.size
            for axis, extent in zip(axes.image.axes, stored, strict=False):
                scale = 1 if axis == "z" and self._dimensions == 2 else axes.image.scale
                if scale >= 1:
                    found.setdefault(axis, _scaled(extent, 1 / scale))
        if self._dimensions == 2:
            found.setdefault("z", 1)
        if len(found) < 3:
            raise BadInputError("no input has a scale of 1 and all axes; give size= or out=")
        return found["x"], found["y"], found["z"]

    def cells_of(self, image: Shape) -> Extents:
        """Along z, y and x."""
        width, height, depth = (_scaled(extent, image.scale) for extent in self.size)
        return depth if self._dimensions == 3 else self.size[2], height, width

    def _result(self, image: Shape) -> Axes:
        """With the axes of the first input that has them all."""
        if image.kind != "image":
            return Axes(image, (*self.volumes, self.steps), None)
        model = self._model
        rank = len(model.cells) if model else self._dimensions
        keeps_channel = model and model.channel_axis and model.channels == 1
        has_channels = image.channels > 1 or bool(keeps_channel and not image.is_planar)
        cells: tuple[int, ...] = self.cells_of(image)
        if model and rank > 3:
            cells = model.cells[: -self._dimensions] + cells[-self._dimensions :]
        while len(cells) > max(rank, 2 if has_channels else 1) and cells[0] == 1:
            cells = cells[1:]
        axis = len(cells)
        if image.is_planar:
            is_inside = rank > 3 or any(axes.has_channels_inside for axes in self.inputs)
            axis = len(cells) - self._dimensions if is_inside else 0
        if not has_channels:
            return Axes(image, cells, None)
        return Axes(image, (*cells[:axis], image.channels, *cells[axis:]), axis)

    def warn_if_ambiguous(self) -> None:
        for name, axes in zip(self.names, self.inputs, strict=False):
            could_be_batch = self._dimensions == 2 and len(axes.extents) == 4
            is_planar = axes.image.is_planar and axes.image.has_own_channels
            if could_be_batch and is_planar and axes.extents[0] == axes.extents[1] > 1:
                warnings.warn(
                    f"{name} has shape {axes.extents}, and is read as (channel, image, y, x); "
                    "if the batch comes first, add another axis of 1 in front",
                    stacklevel=2,
                )

    def empty_results(self, full: Callable[[tuple[int, ...], str, float], Any]) -> list[Any]:
        """Of a job with no cells, where `full(extents, type, value)` makes an array."""
        program = self._program
        kinds = zip(program.description.outputs.values(), program.reductions, strict=True)
        return [
            full(axes.extents, kind, _NO_TERMS.get(reduction, (0, 0))[kind == "float64"])
            for axes, (kind, reduction) in zip(self.outputs, kinds, strict=True)
        ]

    def by_volume(
        self,
        space: Any,
        call: Call,
        operands: Sequence[Any],
        out: list[Any] | None,
        run: Callable[[Call, list[Any], list[Any] | None], Sequence[Any]],
    ) -> list[Any]:
        """Runs the call for each volume, and stacks the results unless there is `out`."""
        for name, array, axes in zip(self.names[len(self.inputs) :], out or (), self.outputs):  # noqa: B905
            if tuple(array.shape) != axes.extents:
                raise BadInputError(f"{name} has shape {array.shape}; expected {axes.extents}")
        call = call._replace(channels=self.channels)
        results = []
        for index in itertools.product(*map(range, self.volumes)):
            pairs = itertools.zip_longest(operands, self.inputs)
            own = [array[index] if axes and axes.is_whole else array for array, axes in pairs]
            results.append(run(call, own, out and [array[index] for array in out]))
        return out or [
            space.stack(arrays).reshape(axes.extents)
            for arrays, axes in zip(zip(*results, strict=True), self.outputs, strict=True)
        ]


def layout_for(call: Call, operands: Sequence[Any]) -> Layout:
    """It is kept, since making one takes longer than a launch."""
    shapes = [array.shape for array in operands]
    key = (Layout, call.steps, call.channels, call.size, *shapes)
    try:
        layout: Layout | None = call.program.shortcuts.get(key)
    except TypeError:  # PyTorch's symbols have no hash.
        return Layout(call, shapes)
    if layout is None:
        layout = Layout(call, shapes)
        call.program.remember(key, layout)
    return layout


def _scaled(extent: int, scale: float) -> int:
    if scale >= 1:
        return extent * int(scale)
    return (extent + int(1 / scale) - 1) // int(1 / scale)
