import functools
import weakref
from collections.abc import Callable, Mapping, Sequence
from ctypes import POINTER, byref, c_double, c_int, c_int64, c_size_t, c_void_p, pointer, sizeof
from typing import Any

from . import _native
from ._dlpack import Borrowed, check_on_gpu
from ._errors import BadInputError
from ._frameworks import framework_of, is_immutable, stream_handle
from ._native import api, check, to_array, to_bytes, to_count
from ._results import Match, Progress, Value, take_match, to_description
from ._shapes import Shape, array_shape, job_size, to_shape
from ._tuning import run_tuning

Size = str | Sequence[int]
"""`"1920x1080"`, or `(width, height[, depth])`: the reverse of an array's shape."""


class Stencil:
    """A stencil from `Library.stencil`. Any number of threads may use one at once."""

    def __init__(self, handle: c_void_p, reopen: Callable[[], "Stencil"]) -> None:
        self._handle, self._reopen = handle, reopen
        weakref.finalize(self, api.stenciltune_stencil_close, handle).atexit = False
        description = POINTER(_native.Description)()
        check(api.stenciltune_describe(handle, byref(description)))
        self.description = to_description(description.contents)
        names = [*self.description.inputs, *self.description.outputs]
        self._shapes = [self.shape(name, (1, 1)) for name in names]

    def __repr__(self) -> str:
        return f"<stenciltune.Stencil {self.description.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reopen, ()

    def __deepcopy__(self, _: object) -> "Stencil":
        return self  # It never changes.

    def __call__(
        self,
        *inputs: Any,
        out: Any = None,
        arguments: Mapping[str, Any] | None = None,
        steps: int | None = None,
        channels: int | None = None,
        stream: Any = None,
        scratch: Any = None,
        first_step: int = 0,
        size: Size | None = None,
    ) -> Any:
        """Applies it to GPU arrays with no copy, and returns the output, or a tuple of them.

        Tables follow the inputs, and reductions the outputs.
        It runs on `stream`, or else on the current stream of the first input's library.
        """
        described = self.description
        if not described.inputs:
            raise BadInputError(f"{described.name} is your own kernel; launch what best() gives")
        sources = _named("input", described.inputs, inputs)
        for name, array in sources.items():
            check_on_gpu(array, name)
        options = _native.LaunchOptions(steps=to_count(steps, "steps"))
        options.arguments = to_array(_native.Argument, self._arguments(arguments or {}))
        options.argument_count = len(arguments or {})

        framework = framework_of(inputs[0])
        with framework.on_device():
            handle = framework.current_stream() if stream is None else stream_handle(stream)
            borrowed = [Borrowed(array, name, handle) for name, array in sources.items()]
            count = to_count(channels, "channels") or described.channels
            views = self._views(borrowed, 0, count)
            if out is None:
                shapes = self._output_shapes(borrowed, views, size, steps)
                types, zeroed = described.outputs.values(), described.leaves_margin
                outputs = [framework.new(*new, zeroed) for new in zip(shapes, types, strict=True)]
            else:
                outputs = list(out) if isinstance(out, tuple | list) else [out]
            if is_immutable(scratch) or (out is not None and any(map(is_immutable, outputs))):
                raise BadInputError("a JAX array cannot be written; leave out `out` and `scratch`")
            targets = _named("output", described.outputs, outputs)
            borrowed += [Borrowed(array, name, handle) for name, array in targets.items()]
            if scratch is not None:
                spare = Borrowed(scratch, "scratch", handle)
                if not spare.is_dense_from(0):
                    raise BadInputError("scratch must be contiguous")
                options.scratch, options.scratch_bytes = spare.address, spare.bytes
            # A library that does not follow this stream could read or free an array too early.
            arrays = [*inputs, *outputs, *([] if scratch is None else [scratch])]
            options.wait = not all(
                owner.shows_stream and owner.current_stream() == handle
                for owner in map(framework_of, arrays)
            )
            views += self._views(borrowed, len(inputs), self._channels_in(views) or count)
            extras = _native.LaunchExtras(sizeof(_native.LaunchExtras))
            extras.first_step = to_count(first_step or None, "first_step")
            extras.channel_pitches = to_array(c_int64, [array.channel_pitch for array in borrowed])
            if size is not None:
                extras.size = _size(size)
            self._launch(views[: len(inputs)], views[len(inputs) :], handle, options, extras)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def shape(
        self, name: str, size: Size, *, channels: int | None = None, steps: int | None = None
    ) -> Shape:
        """Of an input, table, output or reduction, in a job of this size."""
        found = _native.Shape(sizeof(_native.Shape))
        job = _job(size, None, channels, steps, None)
        check(api.stenciltune_shape_of(self._handle, to_bytes(name), byref(job), byref(found)))
        return to_shape(found)

    def best(
        self,
        size: Size,
        *,
        gpu: str | None = None,
        channels: int | None = None,
        steps: int | None = None,
        alignment: int | None = None,
    ) -> Match:
        """The best known configuration. With `gpu`, a name or part of one, it needs no GPU."""
        match = POINTER(_native.Match)()
        job = _job(size, gpu, channels, steps, alignment)
        check(api.stenciltune_best(self._handle, byref(job), byref(match)))
        return take_match(match)

    def prepare(
        self,
        size: Size,
        *,
        gpu: str | None = None,
        channels: int | None = None,
        steps: int | None = None,
        alignment: int | None = None,
    ) -> None:
        """Compiles ahead, so that no call at this size has to."""
        job = _job(size, gpu, channels, steps, alignment)
        check(api.stenciltune_prepare(self._handle, byref(job)))

    def tune(
        self,
        size: Size,
        *,
        budget: str | int | None = None,
        strategy: str | None = None,
        seed: int = 0,
        device: int = 0,
        on_progress: Callable[[Progress], object] | None = None,
        channels: int | None = None,
        steps: int | None = None,
        alignment: int | None = None,
    ) -> Match:
        """Searches and stores. `budget` is a time such as "30s", or a count of candidates.

        Ctrl-C, or an exception from `on_progress`, stops it and keeps the trials so far.
        """
        options = _native.TuneOptions(
            to_bytes(None if budget is None else str(budget)),
            to_bytes(strategy),
            seed,
            pointer(c_int(device)),
        )
        job = _job(size, None, channels, steps, alignment)
        return run_tuning(self._handle, job, options, on_progress)

    def scratch_bytes(
        self, size: Size, *, channels: int | None = None, steps: int | None = None
    ) -> int:
        """What a call's `scratch` must hold. 0 for one step with no stages or reductions."""
        count = c_size_t()
        job = _job(size, None, channels, steps, None)
        check(api.stenciltune_scratch_bytes(self._handle, byref(job), byref(count)))
        return count.value

    def with_settings(self, **settings: Value) -> "Stencil":
        """The same stencil with these parameters fixed, and the rest adapted to them."""
        given = to_array(_native.Parameter, [_parameter(*setting) for setting in settings.items()])
        handle = c_void_p()
        count = c_size_t(len(given))
        check(api.stenciltune_stencil_with_settings(self._handle, given, count, byref(handle)))
        return Stencil(handle, functools.partial(Stencil.with_settings, self, **settings))

    def _views(
        self, arrays: list[Borrowed], first: int, channels: int | None
    ) -> list[_native.View]:
        pairs = zip(arrays[first:], self._shapes[first:], strict=False)
        return [array.view(shape, self.description.dimensions, channels) for array, shape in pairs]

    def _channels_in(self, views: list[_native.View]) -> int | None:
        """The stencil's, as the first of the views that has those shows."""
        pairs = zip(views, self._shapes, strict=False)
        return next((view.channels for view, shape in pairs if not shape.has_own_channels), None)

    def _output_shapes(
        self,
        arrays: list[Borrowed],
        views: list[_native.View],
        size: Size | None,
        steps: int | None,
    ) -> list[tuple[int, ...]]:
        """With the axes of the first input that has them all."""
        described = self.description
        inputs = list(zip(self._shapes, arrays, views, strict=False))
        size = size or job_size(
            ((shape, view.size) for shape, _, view in inputs), described.dimensions
        )
        rank, keeps_channel = described.dimensions, False
        for _, array, view in [found for found in inputs if found[0].axes == "xyz"][:1]:
            rank = len(array.shape) - (array.channel_axis is not None)
            keeps_channel = bool(array.channel_axis) and view.channels == 1
        channels = self._channels_in(views)
        shapes = (
            self.shape(name, size, channels=channels, steps=steps) for name in described.outputs
        )
        return [array_shape(shape, rank, has_channel_axis=keeps_channel) for shape in shapes]

    def _arguments(self, given: Mapping[str, Any]) -> list[_native.Argument]:
        known = self.description.arguments
        result = []
        for name, value in given.items():
            # The library refuses an unknown name, with a suggestion.
            numbers = _flatten(name, value, known[name]) if name in known else []
            result.append(
                _native.Argument(to_bytes(name), to_array(c_double, numbers), len(numbers))
            )
        return result

    def _launch(
        self,
        inputs: list[_native.View],
        outputs: list[_native.View],
        stream: int,
        options: _native.LaunchOptions,
        extras: _native.LaunchExtras,
    ) -> None:
        status = api.stenciltune_launch_with(
            self._handle,
            to_array(_native.View, inputs),
            c_size_t(len(inputs)),
            to_array(_native.View, outputs),
            c_size_t(len(outputs)),
            c_void_p(stream),
            byref(options),
            byref(extras),
        )
        check(status)


def _named(role: str, names: Mapping[str, str], arrays: Sequence[Any]) -> dict[str, Any]:
    if len(arrays) != len(names):
        raise BadInputError(f"expected {role}s for {', '.join(names)}, but got {len(arrays)}")
    return {f"the {role} '{name}'": array for name, array in zip(names, arrays, strict=True)}


def _flatten(name: str, value: Any, shape: tuple[int, ...]) -> list[float]:
    level = [value.tolist() if hasattr(value, "tolist") else value]
    try:
        for extent in shape:
            if any(len(items) != extent for items in level):
                raise TypeError
            level = [item for items in level for item in items]
        return [float(number) for number in level]
    except (TypeError, ValueError):
        wanted = f"numbers of shape {shape}" if shape else "one number"
        raise BadInputError(f"argument '{name}' must be {wanted}") from None


def _parameter(name: str, value: Value) -> _native.Parameter:
    if isinstance(value, str):
        return _native.Parameter(to_bytes(name), _native.TEXT, text=to_bytes(value))
    if isinstance(value, float) or abs(value) >= 1 << 63:
        return _native.Parameter(to_bytes(name), _native.REAL, real=float(value))
    kind = _native.BOOLEAN if isinstance(value, bool) else _native.INTEGER
    return _native.Parameter(to_bytes(name), kind, int(value))


def _size(size: Size) -> _native.Size:
    try:
        extents = list(map(int, size.lower().split("x")) if isinstance(size, str) else size)
    except (TypeError, ValueError):
        extents = []
    if not 1 <= len(extents) <= 3:
        raise BadInputError(f"{size!r} is not a size; give '1920x1080' or (width, height[, depth])")
    return _native.Size(*(to_count(extent, "an extent", 64) for extent in [*extents, 1, 1][:3]))


def _job(
    size: Size, gpu: str | None, channels: int | None, steps: int | None, alignment: int | None
) -> _native.Job:
    return _native.Job(
        _size(size),
        to_bytes(gpu),
        to_count(channels, "channels"),
        to_count(steps, "steps"),
        to_count(alignment, "alignment"),
    )
