"""What the library answers with, as plain Python values."""

import html
import math
from dataclasses import dataclass
from typing import Any, Literal, get_args

from . import _native
from ._native import to_text

Value = int | float | bool | str
MatchKind = Literal["exact", "nearest-size", "similar-gpu", "default", "fallback"]
_MATCH_KINDS: tuple[MatchKind, ...] = get_args(MatchKind)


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


def _known(time_ms: float) -> float | None:
    return None if math.isnan(time_ms) else time_ms


def _value_of(parameter: _native.Parameter) -> Value:
    if parameter.kind == _native.TEXT:
        return to_text(parameter.text)
    if parameter.kind == _native.REAL:
        return float(parameter.real)
    return bool(parameter.integer) if parameter.kind == _native.BOOLEAN else int(parameter.integer)


def take_match(pointer: Any) -> Match:
    """Copies a match from the library, and frees it."""
    found = pointer.contents
    size = found.tuned_size
    match = Match(
        {to_text(p.name): _value_of(p) for p in found.parameters[: found.parameter_count]},
        _MATCH_KINDS[found.kind],
        tuple(found.block),
        tuple(found.grid),
        found.shared_bytes,
        _known(found.time_ms),
        _known(found.floor_ms),
        to_text(found.tuned_gpu) or None,
        (size.width, size.height, size.depth) if found.tuned_gpu else None,
        bool(found.is_stale),
        bool(found.is_unvalidated),
        to_text(_native.api.stenciltune_match_fallback_reason(pointer)) or None,
    )
    _native.api.stenciltune_match_free(pointer)
    return match


def to_progress(now: _native.Progress) -> Progress:
    return Progress(now.evaluated, now.seconds, _known(now.best_ms), _known(now.floor_ms))


def to_description(given: _native.Description) -> Description:
    def types(images: Any) -> dict[str, str]:
        return {to_text(image.name): _native.TYPES[image.type] for image in images}

    return Description(
        to_text(given.name),
        types(given.inputs[: given.input_count]),
        types(given.outputs[: given.output_count]),
        {
            to_text(a.name): tuple(a.shape[: a.rank])
            for a in given.arguments[: given.argument_count]
        },
        given.dimensions,
        given.channels or None,
        given.steps,
        bool(given.leaves_margin),
    )
