"""A call's gradient and its batched form, in calls of the same kind, for PyTorch and JAX."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from ._layout import Layout, layout_for
from ._program import Call, Options, Program, to_call
from ._values import is_float, wrong_argument


class Framework(Protocol):
    space: Any
    """Its module of functions like NumPy's."""

    def run(self, call: Call, operands: Sequence[Any]) -> Sequence[Any]:
        """As an operation that it can transform again."""

    def cast(self, array: Any, kind: str) -> Any: ...
    def constant(self, array: Any) -> Any:
        """With no gradient."""

    def map(self, function: Callable[..., Sequence[Any]], arrays: Sequence[Any]) -> Sequence[Any]:
        """Over their first axis."""


def to_traced_call(
    framework: Framework,
    program: Program,
    inputs: Sequence[Any],
    options: Options,
    numbers: Mapping[str, Any],
    arrays: Mapping[str, Any],
) -> tuple[Call, list[Any]]:
    """And its operands. The arguments in `arrays` stay where the images are."""
    shapes = program.description.arguments
    call = to_call(program, inputs, options, {**dict.fromkeys(arrays.keys() - shapes), **numbers})
    names = tuple(name for name in shapes if name in arrays)
    for name in names:
        if tuple(arrays[name].shape) != shapes[name]:
            raise wrong_argument(name, shapes[name])
    flat = [framework.cast(arrays[n], program.argument_types[n]).reshape(-1) for n in names]
    return call._replace(arrays=names), [*inputs, *flat]


def run_traced(framework: Framework, call: Call, operands: Sequence[Any]) -> Sequence[Any]:
    layout = layout_for(call, operands)
    layout.warn_if_ambiguous()
    if layout.is_empty or not layout.volumes:
        return framework.run(call, operands)
    return layout.by_volume(
        framework.space, call, operands, None, lambda one, own, _: framework.run(one, own)
    )


def run_batched(
    framework: Framework, call: Call, operands: Sequence[Any], is_batched: Sequence[bool]
) -> Sequence[Any]:
    """Those that are batched have the batch as their first axis, as all results do."""
    space, pairs = framework.space, list(zip(operands, is_batched, strict=True))
    count = next(array.shape[0] for array, has_batch in pairs if has_batch)
    layout = Layout(
        call, [array.shape[1:] if has_batch else array.shape for array, has_batch in pairs]
    )
    whole = {index for index, axes in enumerate(layout.inputs) if axes.is_whole}
    batched = [index for index, has_batch in enumerate(is_batched) if has_batch]

    def run_one(*items: Any) -> Sequence[Any]:
        own = dict(zip(batched, items, strict=True))
        return framework.run(call, [own.get(index, array) for index, array in enumerate(operands)])

    if not call.program.keeps_images_apart or not whole.issuperset(batched):
        return framework.map(run_one, [operands[index] for index in batched])
    folded = list(operands)
    for index in whole:
        axes = layout.inputs[index].stacked(count)
        folded[index] = axes.in_full(space, space.broadcast_to(operands[index], axes.extents))
    width, height, depth = layout.size
    taller = call._replace(channels=layout.channels, size=(width, height, count * depth))
    results = zip(layout.outputs, framework.run(taller, folded), strict=True)
    return [axes.stacked(count).restored(space, result) for axes, result in results]


class Gradient:
    """`seeds` are the derivatives of a loss by the results, or None. Of `results`, only the
    extremes are read."""

    def __init__(
        self,
        framework: Framework,
        call: Call,
        operands: Sequence[Any],
        results: Sequence[Any],
        seeds: Sequence[Any],
    ) -> None:
        self._framework, self._space, self._program = framework, framework.space, call.program
        self._layout = layout = layout_for(call, operands)
        self._call = call._replace(channels=layout.channels, size=layout.size)
        self._operands, self._results = operands, results
        kinds = call.program.description.outputs.values()
        self._seeds = [s if is_float(kind) else None for s, kind in zip(seeds, kinds, strict=True)]
        self._names = [*call.program.description.inputs, *call.arrays]
        self._totals: dict[int, Any] = {}

    def by(self, is_wanted: Sequence[bool]) -> list[Any]:
        """For each operand the derivative by it, or None."""
        layout, program, space = self._layout, self._program, self._space
        wanted = {index for index, wants in enumerate(is_wanted) if wants}
        if not layout.is_empty:
            kinds = list(program.description.inputs.values())
            carried = {fed for fed in program.feeds if fed >= 0 and is_float(kinds[fed])}
            self._wanted = sorted(wanted | carried if layout.steps > 1 else wanted)
            count = len(layout.inputs)
            state = [
                a.in_full(space, x) for a, x in zip(layout.inputs, self._operands, strict=False)
            ]
            seeds = [
                None if seed is None else axes.in_full(space, seed)
                for axes, seed in zip(layout.outputs, self._seeds, strict=True)
            ]
            self._back([*state, *self._operands[count:]], 0, layout.steps, seeds)
        gradients: list[Any] = [None] * len(is_wanted)
        for index in wanted:
            total = self._totals.get(index)
            if total is None:
                total = space.zeros_like(self._operands[index])
            elif index < len(layout.inputs):
                total = layout.inputs[index].restored(space, total)
            gradients[index] = total
        return gradients

    def _back(self, state: list[Any], first: int, count: int, seeds: list[Any]) -> list[Any]:
        """Returns the seeds of the step before. By halves, so that only the states at log2(steps)
        times are held, and the others computed again."""
        if count > 1:
            half = count // 2
            seeds = self._back(
                self._advanced(state, first, half), first + half, count - half, seeds
            )
            return self._back(state, first, half, seeds)
        found = self._one_step(state, first, seeds)
        earlier = [
            seed if reduction else found.pop(fed, None) if first > 0 else None
            for seed, fed, reduction in zip(
                seeds, self._program.feeds, self._program.reductions, strict=True
            )
        ]
        for index, gradient in found.items():
            total = self._totals.get(index)
            self._totals[index] = gradient if total is None else total + gradient
        return earlier

    def _advanced(self, state: list[Any], first: int, count: int) -> list[Any]:
        call = self._call._replace(steps=count, first_step=self._call.first_step + first)
        later = list(state)
        for fed, result in zip(self._program.feeds, self._framework.run(call, state), strict=True):
            if fed >= 0:
                later[fed] = result.reshape(state[fed].shape)
        return later

    def _one_step(self, state: list[Any], step: int, seeds: list[Any]) -> dict[int, Any]:
        framework, layout, program = self._framework, self._layout, self._program
        seeded = [index for index, seed in enumerate(seeds) if seed is not None]
        if not seeded:
            return {}
        outputs = list(program.description.outputs)
        wanted = [self._names[index] for index in self._wanted]
        programs, ties = program.adjoint(
            layout.channels, layout.size, wanted, [outputs[index] for index in seeded]
        )
        images = sum(axes.image.kind == "image" for axes in layout.inputs)
        operands = state[:images] + [seeds[i] for i in seeded if not program.reductions[i]]
        operands += state[images:]
        extremes = []  # Where in `totals` their seeds are.
        totals: list[Any] = []
        for index in (index for index in seeded if program.reductions[index]):
            totals.append(seeds[index][step : step + 1])
            if program.reductions[index] != "sum":
                extremes.append(len(totals) - 1)
                totals.append(framework.constant(self._results[index][step : step + 1]))
        if ties:
            counts = self._run(ties, step, map(framework.constant, operands), totals)
            for place, count in zip(extremes, counts, strict=True):
                totals[place] = totals[place] / framework.constant(count)
        found = [result for each in programs for result in self._run(each, step, operands, totals)]
        return {index: self._taken(found, index, state[index]) for index in self._wanted}

    def _run(self, adjoint: Program, step: int, operands: Any, totals: list[Any]) -> Sequence[Any]:
        call = self._call.on(adjoint)
        more = list(adjoint.argument_types.items())[len(self._program.argument_types) :]
        call = call._replace(
            steps=0,
            first_step=call.first_step + step,
            channels=0,
            arrays=(*call.arrays, *(name for name, _ in more)),
        )
        cast = (self._framework.cast(x, kind) for x, (_, kind) in zip(totals, more, strict=True))
        return self._framework.run(call, [*operands, *cast])

    def _taken(self, found: list[Any], index: int, operand: Any) -> Any:
        """The derivative by an operand, from the front of the adjoint's results."""
        if index >= len(self._layout.inputs):
            sums = [found.pop(0) for _ in range(operand.shape[0])]
            kind = self._program.argument_types[self._names[index]]
            return self._framework.cast(self._space.concatenate(sums), kind)
        gradient, axes = found.pop(0), self._layout.inputs[index]
        if not axes.is_whole:
            image, cells = axes.image, self._layout.cells_of(axes.image)
            gradient = gradient.reshape((-1, *cells) if image.is_planar else (*cells, -1))
            lacking = [
                i + image.is_planar for i, axis in enumerate("zyx") if axis not in image.axes
            ]
            gradient = gradient.sum(tuple(lacking))
        return gradient.reshape(operand.shape)
