"""What the library answers with, as plain Python values."""

import html
from dataclasses import dataclass
from typing import Any, Literal

from ._values import TYPES

Value = int | float | bool | str
MatchKind = Literal["exact", "nearest-size", "similar-gpu", "default", "fallback"]


@dataclass(frozen=True)
class Match:
    """The best known configuration. Its times are those of `tuned_size` on `tuned_gpu`."""

    configuration: dict[str, Value]
    kind: MatchKind
    block: tuple[int, int, int]
    grid: tuple[int, int, int]
    shared_bytes: int
    time_ms: float | None
    floor_ms: float | None
    tuned_gpu: str | None
    tuned_size: tuple[int, int, int] | None
    is_stale: bool
    is_unvalidated: bool
    fallback_reason: str | None = None

    def _repr_html_(self) -> str:
        """For a notebook."""
        size = "x".join(map(str, self.tuned_size or ()))
        rows = {
            "match": self.kind + (", stale" if self.is_stale else ""),
            "because": self.fallback_reason,
            "tuned for": self.tuned_gpu and f"{size} on {self.tuned_gpu}",
            "time": self.time_ms and f"{self.time_ms:.4g} ms",
            "floor": self.floor_ms and f"{self.floor_ms:.4g} ms",
            "configuration": " ".join(f"{k}={v}" for k, v in self.configuration.items()),
        }
        cells = (
            f"<tr><th>{k}</th><td>{html.escape(str(v))}</td></tr>" for k, v in rows.items() if v
        )
        return f"<table>{''.join(cells)}</table>"


@dataclass(frozen=True)
class Progress:
    evaluated: int
    seconds: float
    best_ms: float | None
    floor_ms: float | None


@dataclass(frozen=True)
class Description:
    """Images map to their types, and arguments to their shapes."""

    name: str
    inputs: dict[str, str]
    outputs: dict[str, str]
    arguments: dict[str, tuple[int, ...]]
    dimensions: int
    channels: int | None
    steps: int
    leaves_margin: bool


def to_match(fields: tuple[Any, ...]) -> Match:
    values, kind, block, grid, shared, time, floor, gpu, size, stale, unvalidated, reason = fields
    tuned_size = tuple(size) if gpu else None
    return Match(
        *(values, kind, tuple(block), tuple(grid), shared, time, floor),
        *(gpu or None, tuned_size, stale, unvalidated, reason or None),
    )


def to_description(fields: tuple[Any, ...]) -> Description:
    name, inputs, outputs, arguments, dimensions, channels, steps, leaves_margin = fields
    return Description(
        name,
        {image: TYPES[number] for image, number in inputs.items()},
        {image: TYPES[number] for image, number in outputs.items()},
        {argument: tuple(shape) for argument, shape in arguments.items()},
        dimensions,
        channels or None,
        steps,
        leaves_margin,
    )
