"""Arrays' strides as the library's pitches, and the launch that a call comes to."""

from collections.abc import Sequence
from typing import NamedTuple

from . import _native
from ._errors import BadInputError
from ._layout import Layout
from ._program import Call
from ._shapes import Axes, Shape
from ._values import ITEM_BYTES, TYPES, Extents

View = tuple[int, Extents, int, int, int, int]
_TABLE = Shape("table", 1, True, False, 1, "", (1, 1, 1))


class Memory(NamedTuple):
    """How an array lies in memory. Its strides count bytes, and are none if only a copy will do."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    type: str


def dense_view(name: str, axes: Axes, type_name: str) -> View:
    if type_name not in TYPES or (type_name == "int64" and axes.image.kind != "reduction"):
        raise BadInputError(f"{name} is {type_name}, which no stencil takes")
    return TYPES.index(type_name), axes.size, axes.channels, 0, 0, 0


def view_of(name: str, axes: Axes, memory: Memory, allows_gaps: bool = True) -> View | None:
    """None if a kernel cannot use it as it is."""
    kind, size, channels, *_ = dense_view(name, axes, memory.type)
    if len(memory.strides) != len(memory.shape):
        return None
    cells = list(zip(memory.shape, memory.strides, strict=True))
    channel = [] if axes.channel_axis is None else [cells.pop(axes.channel_axis)]
    is_planar = axes.image.is_planar
    row = cells[-1:] + ([] if is_planar else channel)
    span = item = ITEM_BYTES[memory.type]
    pitches = []
    # Within each of these, the axes must follow each other with no gap.
    for level, group in enumerate([row, cells[-2:-1], cells[:-2], channel if is_planar else []]):
        group = [(extent, stride) for extent, stride in group if extent > 1]
        pitch = expected = group[-1][1] if group else 0
        if (
            group
            and pitch != span
            and (pitch < span or pitch % item or not (level and allows_gaps))
        ):
            return None
        for extent, stride in reversed(group):
            if stride != expected:
                return None
            span += (extent - 1) * stride
            expected *= extent
        pitches.append(pitch)
    return kind, size, channels, pitches[1], pitches[2], pitches[3]


def operand_axes(call: Call, layout: Layout, shapes: Sequence[Sequence[int]]) -> list[Axes]:
    tables = shapes[len(layout.inputs) :]
    return layout.inputs + [Axes(_TABLE, tuple(shape), None) for shape in tables]


def operand_names(call: Call, layout: Layout) -> list[str]:
    """And then those of the outputs."""
    count = len(layout.inputs)
    arrays = [f"argument '{name}'" for name in call.arrays]
    return layout.names[:count] + arrays + layout.names[count:]


def launched(call: Call, layout: Layout, views: Sequence[View]) -> Call:
    """The call of the program that reads its arrays of arguments as tables."""
    types = (TYPES[view[0]] for view in views[len(layout.inputs) :])
    program = call.program.reading(dict(zip(call.arrays, types, strict=False)), layout.channels)
    return call.on(program)._replace(arrays=(), channels=0 if call.arrays else layout.channels)


def scratch_bytes(call: Call, layout: Layout) -> int:
    return call.program.native.scratch_bytes((layout.size, "", call.channels, call.steps, 0))


def plan(call: Call, layout: Layout, views: Sequence[View], scratch: int) -> _native.Launch:
    return call.program.native.plan(views, layout.size, call.steps, call.first_step, scratch)
