"""Collects a filter's passes, in terms of the array's axes, and writes them as one config."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._frame import Frame
from ._values import BOUNDS, EXACT, FLOATS, LONG, Bounds, Value, truncated, truncated_number

Cells = NDArray[np.intp]
"""A window: a row of offsets along the array's axes for each cell, in row-major order."""

_MOST_ARGUMENTS = 2048


class Border(NamedTuple):
    """A mode for each axis that a window spans."""

    modes: Mapping[int, str]
    value: float = 0.0

    @property
    def is_constant(self) -> bool:
        return "constant" in self.modes.values()


@dataclass
class Image:
    """An input, or with an expression a stage. `kind` is the type that SciPy would give it."""

    name: str
    kind: str
    bounds: Bounds | None
    expression: str | None = None
    border: Border = field(default_factory=lambda: Border({}))

    @property
    def held_as(self) -> str:
        if self.kind == "bool" and self.expression:
            return "uint8"
        return "float64" if self.kind in LONG else self.kind

    @property
    def is_whole(self) -> bool:
        return self.kind not in FLOATS


class Recipe:
    def __init__(self, rank: int, inputs: Sequence[str], kind: str) -> None:
        self.rank, self.kind = rank, kind
        self.inputs = [
            Image(f"in{i}", each, (0, 1) if each == "bool" else BOUNDS.get(each))
            for i, each in enumerate(inputs)
        ]
        self.source = self.inputs[0]
        self.arguments: dict[str, list[float]] = {}
        self.spanned: set[int] = set()
        self.needs_doubles = False
        self.has_steps = False
        self.exact_below = EXACT
        """The magnitude of 64-bit integers from which the result could be off."""
        self._stages: list[Image] = []
        self._lets: list[str] = []
        # Reads are spelt only once all passes are known, since the frame depends on them.
        self._reads: list[Callable[[Frame], str]] = []

    def later(self, spell: Callable[[Frame], str], cells: Cells | None = None) -> str:
        if cells is not None:
            self.spanned.update(np.flatnonzero(cells.any(axis=0)).tolist())
        self._reads.append(spell)
        return f"{{{len(self._reads) - 1}}}"

    def cell(self, image: Image, cell: Cells | None = None) -> Value:
        at = np.zeros((1, self.rank), np.intp) if cell is None else cell[None]
        text = self.later(lambda frame: f"{image.name}{tuple(frame.offsets(at[0]))}", at)
        return Value(text, image.bounds)

    def window(self, image: Image, cells: Cells, suffix: str = "") -> str:
        """The list of those cells, each followed by `suffix`."""

        def spell(frame: Frame) -> str:
            numbered = enumerate(map(frame.offsets, cells.tolist()))
            runs = itertools.groupby(numbered, lambda item: (item[1][0] - item[0], item[1][1:]))
            rows = [[offsets for _, offsets in run] for _, run in runs]
            ends = [[row[0][0], row[-1][0] + 1, *row[0][1:]] for row in rows]
            read = f"{image.name}(i, r[2]{', r[3]' * (len(frame.axes) == 3)})"
            return f"[{read}{suffix} for r in {ends} for i in range(r[0], r[1])]"

        return self.later(spell, cells)

    def numbers(self, values: Sequence[float], kind: str) -> list[str]:
        """Names for them, which are given at launch for as long as there is room."""
        if sum(map(len, self.arguments.values())) + len(values) > _MOST_ARGUMENTS:
            return [repr(value) for value in values]
        given = self.arguments.setdefault(f"w_{kind}", [])
        given += values
        return [f"w_{kind}[{i}]" for i in range(len(given) - len(values), len(given))]

    def let(self, value: Value) -> Value:
        self._lets.append(value.text)
        return value._replace(text=f"v{len(self._lets) - 1}")

    def stage(self, value: Value, kind: str) -> Image:
        """Of a value that fits the type."""
        bounds = value.bounds if kind in BOUNDS else None
        self._stages.append(Image(f"s{len(self._stages)}", kind, bounds, value.text))
        return self._stages[-1]

    def stored(self, value: Value, kind: str) -> Image:
        """Of a pass's result, as SciPy keeps it for the next."""
        self.needs_doubles |= value.bounds is None and kind not in FLOATS
        return self.stage(truncated(self.let(value), kind), kind)

    def bordered(self, image: Image, border: Border) -> Image:
        """That image, or a copy if it has another border or cannot hold the border's value."""
        if image.kind == "uint64" and image.expression:
            cell = self.cell(image).text  # A negative one stands for one just under 2**64.
            image = self.stage(Value(f"{cell} if {cell} >= 0 else nan"), "float64")
        own, value = image.border, border.value
        if border.is_constant and not self.holds(image, value):
            image = self.stage(self.cell(image), "float64")
        elif any(own.modes.get(axis, mode) != mode for axis, mode in border.modes.items()) or (
            own.is_constant and border.is_constant and repr(own.value) != repr(value)
        ):
            image = self.stage(self.cell(image), image.kind)
        value = value if border.is_constant else image.border.value
        image.border = Border({**image.border.modes, **border.modes}, value)
        if image.bounds and border.is_constant:
            image.bounds = min(image.bounds[0], int(value)), max(image.bounds[1], int(value))
        return image

    def holds(self, image: Image, value: float) -> bool:
        if image.held_as == "float64" or (image.kind == self.kind and not image.is_whole):
            return True
        if image.held_as == "bool":
            return value in (0, 1)
        return truncated_number(value, image.kind) == value

    def config(self, name: str, result: Image, frame: Frame) -> dict[str, Any]:
        """`result` is the last stage."""
        reads = [spell(frame) for spell in self._reads]

        def described(image: Image) -> dict[str, Any]:
            modes, value = image.border
            keys: dict[str, Any] = {"Name": image.name, "Type": image.held_as}
            if image.expression:
                keys["Expression"] = image.expression.format(*reads)
            if modes:  # One mode for all axes is the simplest for a kernel.
                other = next(iter(modes.values()))
                keys["Border"] = [other if a is None else modes.get(a, other) for a in frame.axes]
            if image.border.is_constant:
                keys["BorderValue"] = value if math.isfinite(value) else repr(value)
            return keys

        kinds = {image.kind for image in self.inputs + self._stages}
        needs_doubles = self.needs_doubles or kinds & {"int32", "uint32", "float64", *LONG}
        output = described(result) | ({"Type": "bool"} if result.kind == "bool" else {})
        stencil = {
            "Channels": frame.channels,
            "ComputeType": "double" if needs_doubles else "float",
            "Inputs": [described(image) for image in self.inputs],
            # Their values stay out of the text, which is the key to the compiled stencil.
            "Arguments": [
                {"Name": each, "Type": each.removeprefix("w_"), "Value": [1] * len(values)}
                for each, values in self.arguments.items()
            ],
            "Let": [
                {"Name": f"v{i}", "Expression": text.format(*reads)}
                for i, text in enumerate(self._lets)
            ],
            "Stages": [described(image) for image in self._stages if image is not result],
            "Outputs": [output | ({"Feeds": self.source.name} if self.has_steps else {})],
        }
        return {"General": {"BenchmarkName": name}, "Stencil": stencil}
