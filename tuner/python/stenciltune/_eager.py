"""A call that runs at once, on arrays of any library and in any layout."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ._arrays import Arrays, Held, arrays_like
from ._errors import BadInputError
from ._layout import Layout
from ._plan import View, launched, operand_axes, operand_names, plan, scratch_bytes, view_of
from ._program import Call, Options, Program, to_call, to_outputs, to_result
from ._shapes import Axes
from ._values import ITEM_BYTES, to_stream


class Placed(NamedTuple):
    """An array where a kernel can use it. If that is a `copy`, it stands for `original`."""

    held: Held
    view: View
    original: Any = None
    copy: Any = None


def call_any(
    program: Program,
    inputs: Sequence[Any],
    options: Options,
    arguments: Mapping[str, Any] | None,
    out: Any,
    stream: Any,
    scratch: Any,
) -> Any:
    call = to_call(program, inputs, options, arguments or {})
    outputs = None if out is None else to_outputs(program, out)
    return to_result(run(call, inputs, outputs, stream, scratch, warns=True))


def run(
    call: Call,
    operands: Sequence[Any],
    out: list[Any] | None = None,
    stream: Any = None,
    scratch: Any = None,
    warns: bool = False,
    on_ranks: Callable[..., None] | None = None,
) -> list[Any]:
    """`on_ranks` takes the place of the launch, with the parameters of `_native.Grid.run`."""
    arrays = arrays_like(operands[0])
    described = call.program.description
    with arrays.on_device():
        handle = arrays.stream() if stream is None else to_stream(stream)
        names = [f"the input '{name}'" for name in (*described.inputs, *call.arrays)]
        held = [_hold(arrays, *pair, handle) for pair in zip(operands, names, strict=True)]
        given = zip(out or (), (f"the output '{name}'" for name in described.outputs), strict=False)
        targets = [_hold(arrays, *pair, handle) for pair in given]
        for array in [*(out or ()), *([] if scratch is None else [scratch])]:
            arrays_like(array).note_writing(array)
        shapes = [each.memory.shape for each in held]
        layout = Layout(call, shapes, [each.memory.shape for each in targets])
        if warns:
            layout.warn_if_ambiguous()
        if on_ranks and layout.volumes:
            raise BadInputError("a grid takes one volume, not a batch")
        if layout.is_empty:
            return _without_cells(arrays, layout, out)
        if layout.volumes:
            run_one = functools.partial(run, stream=stream, scratch=scratch)
            return layout.by_volume(arrays.space, call, operands, out, run_one)
        if out is None:
            out = [make() for make in makers(arrays, call, layout)]
            targets = [_hold(arrays, array, "a new output", handle) for array in out]
        axes = operand_axes(call, layout, shapes) + layout.outputs
        everything = zip(
            [*operands, *out], held + targets, axes, operand_names(call, layout), strict=True
        )
        placed = [_place(*each, handle) for each in everything]
        if on_ranks:
            planned = plan(call, layout, [each.view for each in placed], 0)
            addresses = [each.held.address for each in placed]
            may_use_gpu = arrays.may_use_gpu if arrays.is_on_host else None
            on_ranks(planned, addresses, handle, dict(call.numbers), may_use_gpu)
        else:
            _launch(arrays, call, layout, placed, [*operands, *out], handle, scratch)
        for result in placed[len(operands) :]:
            if result.copy is not None:
                result.original[...] = result.copy
    return out


def makers(arrays: Arrays, call: Call, layout: Layout) -> list[Any]:
    described = call.program.description
    results = zip(layout.outputs, described.outputs.values(), strict=True)
    return [arrays.maker(axes.extents, kind, described.leaves_margin) for axes, kind in results]


def _hold(first: Arrays, array: Any, name: str, stream: int) -> Held:
    owner = arrays_like(array)
    if owner.is_on_host and not first.is_on_host:
        raise BadInputError(f"{name} is not on a CUDA GPU; copy it there first")
    if first.is_on_host and not owner.is_on_host:
        kind = type(array).__name__
        raise BadInputError(f"{name} is a {kind}, not an array on the host as the first input is")
    return owner.hold(array, name, stream)


def _without_cells(arrays: Arrays, layout: Layout, out: list[Any] | None) -> list[Any]:
    def full(extents: tuple[int, ...], kind: str, value: float) -> Any:
        zeros = arrays.maker(extents, kind, True)()
        return zeros + value if value else zeros

    results = layout.empty_results(full)
    for target, result in zip(out or (), results, strict=False):
        target[...] = result
    return out or results


def _place(array: Any, held: Held, axes: Axes, name: str, stream: int) -> Placed:
    owner = arrays_like(array)
    view = view_of(name, axes, held.memory, allows_gaps=not owner.is_on_host)
    if view is not None:
        return Placed(held, view)
    if 0 in axes.extents:
        raise BadInputError(f"{name} is empty, with shape {axes.extents}, but the job is not")
    is_broadcast = any(n > 1 and step == 0 for n, step in zip(*held.memory[:2], strict=False))
    if is_broadcast and name.startswith("the output"):
        raise BadInputError(f"{name} is broadcast, so its cells share their memory")
    if axes.has_channels_inside:
        array, axes = owner.space.moveaxis(array, axes.channel_axis, 0), axes.channels_first()
    copy = owner.dense(array, name)
    return _place(copy, owner.hold(copy, name, stream), axes, name, stream)._replace(
        original=array, copy=copy
    )


def _launch(
    arrays: Arrays,
    call: Call,
    layout: Layout,
    placed: list[Placed],
    users_arrays: list[Any],
    stream: int,
    scratch: Any,
) -> None:
    views, addresses = [each.view for each in placed], [each.held.address for each in placed]
    call = launched(call, layout, views)
    if arrays.is_on_host:
        plan(call, layout, views, 0).on_host(addresses, dict(call.numbers), arrays.may_use_gpu)
        return
    # The library's own allocator would return the memory at each wait, and slowly get it again.
    if scratch is None and arrays.shows_stream and (needed := scratch_bytes(call, layout)):
        scratch = arrays.maker((needed,), "uint8", False)()
    spare_bytes = 0
    if scratch is not None:
        spare = _hold(arrays, scratch, "scratch", stream)
        spare_bytes = dense_bytes(spare)
        addresses.append(spare.address)
        users_arrays = [*users_arrays, scratch]
    # A library that does not follow this stream could read or free an array too early.
    owners = map(arrays_like, users_arrays)
    waits = not all(owner.shows_stream and owner.stream() == stream for owner in owners)
    plan(call, layout, views, spare_bytes).on_gpu(addresses, stream, dict(call.numbers), waits)


def dense_bytes(scratch: Held) -> int:
    shape, strides, kind = scratch.memory
    total = ITEM_BYTES.get(kind) or int(kind.lstrip("abcdefghijklmnopqrstuvwxyz")) // 8
    for extent, stride in zip(shape[::-1], strides[::-1], strict=False):
        if extent > 1 and stride != total:
            raise BadInputError("scratch must be contiguous")
        total *= extent
    return total
