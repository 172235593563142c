import functools
from collections.abc import Callable, Mapping
from typing import Any

from ._dispatch import caller_for, is_compiled_by_pytorch
from ._program import Program
from ._results import Match, Progress, Value, to_match
from ._shapes import Shape, to_shape
from ._tuning import progress_bar, run_tuning
from ._values import Size, is_float, to_count, to_extents, to_job


class Stencil:
    """A stencil from `Library.stencil`. Any number of threads may use one at once."""

    def __init__(self, program: Program, reopen: Callable[[], "Stencil"]) -> None:
        self._program, self._native, self._reopen = program, program.native, reopen
        self.description = program.description
        self.config = program.config
        """Its JSON, for the command line."""
        self.key = program.key
        """Its name to `torch.ops.stenciltune.apply`."""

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
        """Applies it to arrays, and returns the output, or a tuple of them.

        Tables follow the inputs, and reductions the outputs.
        It runs on `stream`, or else on the current stream of the first input's library.
        """
        options = (steps, first_step, channels, size)
        if is_compiled_by_pytorch(inputs):
            from . import _dynamo

            return _dynamo.call(self.key, inputs, options, arguments, out, stream)
        call = caller_for(inputs, arguments)
        return call(self._program, inputs, options, arguments, out, stream, scratch)

    def adjoints(self, size: Size, *wanted: str, channels: int | None = None) -> list["Stencil"]:
        """The stencils that its gradient by these inputs and arguments runs, to tune or prepare.

        With no names, it is that by all float images. All float outputs count as used.
        """
        program, described = self._program, self.description
        pairs = zip(described.inputs.items(), program.shapes(), strict=False)
        floats = [name for (name, kind), shape in pairs if is_float(kind) and shape.kind == "image"]
        seeded = [name for name, kind in described.outputs.items() if is_float(kind)]
        count = to_count(channels, "channels")
        programs, ties = program.adjoint(count, to_extents(size), wanted or floats, seeded)
        in_arrays = [name in wanted for name in described.arguments]
        found: list[Stencil] = []
        for each in [*programs, *([ties] if ties else [])]:
            arguments = enumerate(each.argument_types.items())
            arrays = dict(item for i, item in arguments if i >= len(in_arrays) or in_arrays[i])
            reopen = functools.partial(_adjoint_at, self, size, wanted, channels, len(found))
            found.append(Stencil(each.reading(arrays, 0), reopen))
        return found

    def shape(
        self, name: str, size: Size, *, channels: int | None = None, steps: int | None = None
    ) -> Shape:
        """Of an input, table, output or reduction, in a job of this size."""
        return to_shape(self._native.shape(name, to_job(size, None, channels, steps, None)))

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
        return to_match(self._native.best(to_job(size, gpu, channels, steps, alignment)))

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
        self._native.prepare(to_job(size, gpu, channels, steps, alignment))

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
        progress: bool | None = None,
    ) -> Match:
        """Searches and stores. `budget` is a time such as "30s", or a count of candidates.

        Ctrl-C, or an exception from `on_progress`, stops it and keeps the trials so far.
        A terminal or a notebook shows a bar, unless there is `on_progress` or `progress` says.
        """
        job = to_job(size, None, channels, steps, alignment)
        limit = "" if budget is None else str(budget)
        tune = functools.partial(
            self._native.tune, job, limit, strategy or "", seed % 2**64, device
        )
        is_shown = False if progress is None and on_progress else progress
        with progress_bar(self.description.name, *self._native.limits(limit), is_shown) as show:
            return to_match(run_tuning(tune, [show, on_progress] if on_progress else [show]))

    def scratch_bytes(
        self, size: Size, *, channels: int | None = None, steps: int | None = None
    ) -> int:
        """What a call's `scratch` must hold. 0 for one step with no stages or reductions."""
        return self._native.scratch_bytes(to_job(size, None, channels, steps, None))

    def with_settings(self, **settings: Value) -> "Stencil":
        """The same stencil with these parameters fixed, and the rest adapted to them."""
        program = self._program.with_settings({k: _plain(v) for k, v in settings.items()})
        return Stencil(program, functools.partial(Stencil.with_settings, self, **settings))


def _plain(value: Value) -> Value:
    """Such as of a NumPy integer."""
    if isinstance(value, str | bool | float):
        return value
    return int(value) if abs(value) < 1 << 63 else float(value)


def _adjoint_at(
    stencil: Stencil, size: Size, wanted: tuple[str, ...], channels: int | None, index: int
) -> Stencil:
    return stencil.adjoints(size, *wanted, channels=channels)[index]
