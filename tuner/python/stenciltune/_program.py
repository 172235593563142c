"""What the package knows of a stencil besides what it shows, and the stencils that it derives."""

import hashlib
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _native
from ._errors import BadInputError
from ._results import to_description
from ._shapes import Shape, to_shape
from ._values import TYPES, Extents, Size, to_count, to_extents, to_numbers

by_key: "weakref.WeakValueDictionary[str, Any]" = weakref.WeakValueDictionary()
"""A compiled graph can hold only text, so it names what it calls by a hash of what that is."""


def register(owner: Any, *parts: object) -> str:
    key = hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
    first = by_key.setdefault(key, owner)
    if first is not owner:
        owner._twin = first  # It answers to the key for as long as either is in use.
    return key


class Program:
    def __init__(
        self,
        native: _native.Stencil,
        load: Callable[[bytes], _native.Stencil],
        library_key: object,
        settings: Mapping[str, Any],
    ) -> None:
        self.native, self._load, self._library_key = native, load, library_key
        self.settings = settings
        self.description = to_description(native.describe())
        config, feeds, reductions, argument_types, keeps_images_apart, wide_extent = native.traits()
        self.config: str = config
        self.feeds: list[int] = feeds
        self.reductions: list[str] = reductions
        self.keeps_images_apart: bool = keeps_images_apart
        self._wide_extent: int = wide_extent
        self.argument_types = {
            name: TYPES[number]
            for name, number in zip(self.description.arguments, argument_types, strict=True)
        }
        self.key = register(self, library_key, config, sorted(settings.items()))
        self.shortcuts: dict[Any, Any] = {}
        self._shapes: dict[int, list[Shape]] = {}
        self._derived: dict[Any, Any] = {}

    def program_for(self, inputs: Sequence[Any]) -> "Program":
        return self

    def remember(self, key: Any, shortcut: Any) -> None:
        if len(self.shortcuts) >= 1024:  # So that ever new sizes take no more memory.
            self.shortcuts.clear()
        self.shortcuts[key] = shortcut

    def shapes(self, channels: int = 0) -> list[Shape]:
        """Of the inputs and then the outputs."""
        if channels not in self._shapes:
            names = [*self.description.inputs, *self.description.outputs]
            job = ((1, 1, 1), "", channels, 0, 0)
            self._shapes[channels] = [to_shape(self.native.shape(name, job)) for name in names]
        return self._shapes[channels]

    def numbers(self, arguments: Mapping[str, Any]) -> dict[str, list[float]]:
        known = self.description.arguments
        for name in arguments.keys() - known.keys():
            self.native.check_arguments({str(name): []})  # It refuses, with a suggestion.
        return {name: to_numbers(name, value, known[name]) for name, value in arguments.items()}

    def with_settings(self, settings: Mapping[str, Any]) -> "Program":
        native = self.native.with_settings(settings)
        return Program(native, self._load, self._library_key, {**self.settings, **settings})

    def reading(self, arrays: Mapping[str, str], channels: int) -> "Program":
        """With a further table for each of these arguments, of the type given, in its place."""
        key = (*arrays.items(), channels)
        if arrays and key not in self._derived:
            names = list(self.description.arguments)
            types = [(names.index(name), TYPES.index(kind)) for name, kind in arrays.items()]
            twin = self._opened(self.native.with_argument_tables(channels, types))
            self._derived[key] = twin.with_settings(self.settings) if self.settings else twin
        return self._derived[key] if arrays else self

    def adjoint(
        self, channels: int, size: Extents, wanted: Sequence[str], seeded: Sequence[str]
    ) -> "tuple[list[Program], Program | None]":
        """The programs that adjoint.hpp describes, and the one that counts ties."""
        wide = self._wide_extent
        width, height, depth = (wide if extent >= wide else int(extent) for extent in size)
        size = (width, height, depth if self.description.dimensions == 3 else 1)
        key = (channels, size, tuple(wanted), tuple(seeded))
        if key not in self._derived:
            try:
                configs, ties = self.native.adjoint(*key)
                programs = list(map(self._opened, configs))
                self._derived[key] = programs, self._opened(ties) if ties else None
            except BadInputError as error:
                raise BadInputError(f"the gradient of {self.description.name}: {error}") from None
        found: tuple[list[Program], Program | None] = self._derived[key]
        return found

    def _opened(self, config: str) -> "Program":
        return Program(self._load(config.encode()), self._load, self._library_key, {})


class Call(NamedTuple):
    """All of a call but its arrays. Those are the inputs, and then one for each of `arrays`."""

    program: Program
    steps: int = 0
    first_step: int = 0
    channels: int = 0
    size: Extents | None = None
    numbers: tuple[tuple[str, tuple[float, ...]], ...] = ()
    arrays: tuple[str, ...] = ()
    """The arguments whose values are in an array of one axis, where the images are."""

    def on(self, other: Program) -> "Call":
        """For a derived program, whose arguments start with the same, perhaps renamed."""
        own = self.program.description.arguments
        names = dict(zip(own, other.description.arguments, strict=False))
        return self._replace(
            program=other,
            numbers=tuple((names[name], values) for name, values in self.numbers),
            arrays=tuple(names[name] for name in self.arrays),
        )


Options = tuple[int | None, int, int | None, Size | None]
"""`steps`, `first_step`, `channels` and `size`, as the caller gave them."""


def to_call(
    program: Program, inputs: Sequence[Any], options: Options, arguments: Mapping[str, Any]
) -> Call:
    described = program.description
    if not described.inputs:
        raise BadInputError(f"{described.name} is your own kernel; launch what best() gives")
    check_count("input", described.inputs, inputs)
    steps, first_step, channels, size = options
    return Call(
        program,
        to_count(steps, "steps"),
        to_count(first_step or None, "first_step"),
        to_count(channels, "channels"),
        None if size is None else to_extents(size),
        tuple((name, tuple(values)) for name, values in program.numbers(arguments).items()),
    )


def check_count(role: str, names: Mapping[str, str], arrays: Sequence[Any]) -> None:
    if len(arrays) != len(names):
        raise BadInputError(f"expected {role}s for {', '.join(names)}, but got {len(arrays)}")


def to_outputs(program: Program, out: Any) -> list[Any]:
    outputs = list(out) if isinstance(out, tuple | list) else [out]
    check_count("output", program.description.outputs, outputs)
    return outputs


def to_result(outputs: Sequence[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
