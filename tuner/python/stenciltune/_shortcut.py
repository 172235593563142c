"""Repeats a call on a GPU with no more work than its addresses need."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._arrays import arrays_like
from ._eager import dense_bytes, makers
from ._layout import Layout
from ._plan import dense_view, launched, operand_axes, operand_names, plan, scratch_bytes, view_of
from ._program import Call

Numbers = Mapping[str, Sequence[float]]
Shortcut = Callable[[Sequence[Any], Sequence[Any], Numbers, int], Sequence[Any]]
"""Of the operands, the outputs if any and then any scratch, the arguments and the stream."""


def shortcut_for(
    call: Call,
    operands: Sequence[Any],
    out: Sequence[Any],
    scratch: Any,
    address_of: Callable[[Any], int],
) -> Shortcut | None:
    """For arrays just like these, which are of one library and on the current device, and with
    which the call has just succeeded. None where it needs more than copies of its inputs."""
    arrays = arrays_like(operands[0])
    memories = [arrays.hold(array, "", arrays.stream()).memory for array in [*operands, *out]]
    shapes = [memory.shape for memory in memories]
    layout = Layout(call, shapes[: len(operands)], shapes[len(operands) :])
    axes = operand_axes(call, layout, shapes[: len(operands)]) + layout.outputs
    if layout.is_empty or layout.volumes or any(each.has_channels_inside for each in axes):
        return None
    names = operand_names(call, layout)
    found = [view_of(*each) for each in zip(names, axes, memories, strict=False)]
    copied = [index for index, view in enumerate(found) if view is None]
    if any(index >= len(operands) for index in copied):
        return None
    kinds = [memory.type for memory in memories]
    kinds += [] if out else call.program.description.outputs.values()
    dense_views = itertools.starmap(dense_view, zip(names, axes, kinds, strict=True))
    views = [view or dense for view, dense in itertools.zip_longest(found, dense_views)]

    twin = launched(call, layout, views)
    new = [] if out else makers(arrays, call, layout)
    count = len(layout.outputs)
    if scratch is not None:
        spare = dense_bytes(arrays.hold(scratch, "", arrays.stream()))
        more = []
    else:
        spare = scratch_bytes(twin, layout)
        more = [arrays.maker((spare,), "uint8", False)] if spare else []
    launch = plan(twin, layout, views, spare).on_gpu
    own, theirs = call.program.description.arguments, twin.program.description.arguments
    renamed = None if list(own) == list(theirs) else dict(zip(own, theirs, strict=True))
    dense = type(arrays).dense
    arrays.like = None  # Only the library is needed from here on.

    def one_new(inputs: Sequence[Any], _: Sequence[Any], numbers: Numbers, stream: int) -> Any:
        result = make()
        launch([*map(address_of, inputs), address_of(result)], stream, numbers, False)
        return (result,)

    def any_other(
        inputs: Sequence[Any], given: Sequence[Any], numbers: Numbers, stream: int
    ) -> Any:
        used = list(inputs)
        for index in copied:
            used[index] = dense(arrays, used[index], "")
        if renamed:
            numbers = {renamed[name]: values for name, values in numbers.items()}
        written = [*[each() for each in new], *given, *[each() for each in more]]
        launch([*map(address_of, used + written)], stream, numbers, False)
        return written[:count]

    if len(new) != 1 or copied or spare or renamed or scratch is not None:
        return any_other
    make = new[0]
    return one_new
