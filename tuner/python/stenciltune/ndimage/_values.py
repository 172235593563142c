"""Expressions with the range of their values, and how SciPy fits a value into a type."""

import math
from typing import NamedTuple

import numpy as np

Bounds = tuple[int, int]

BOUNDS: dict[str, Bounds] = {
    kind: (int(np.iinfo(kind).min), int(np.iinfo(kind).max))
    for kind in ("uint8", "int8", "uint16", "int16", "uint32", "int32")
} | {"bool": (0, 255)}  # Between its passes, SciPy keeps a whole byte in a bool.
LONG = ("int64", "uint64")
"""No image has these types, so doubles stand in. NaN marks a value that they cannot hold."""
FLOATS = ("float16", "float32", "float64")
KINDS = (*BOUNDS, *LONG, *FLOATS)
EXACT = 2**53


class Value(NamedTuple):
    """`bounds` is None where the stencil computes it as a float."""

    text: str
    bounds: Bounds | None = None

    def is_within(self, bounds: Bounds) -> bool:
        return bool(self.bounds and bounds[0] <= self.bounds[0] and self.bounds[1] <= bounds[1])


def wrapped(value: Value, kind: str) -> Value:
    """A whole number as NumPy's arithmetic leaves it."""
    if kind in LONG:
        return Value(f"(float({value.text}) if abs({value.text}) < {EXACT} else nan)")
    if kind in FLOATS or value.is_within(BOUNDS[kind]):
        return value
    low, high = BOUNDS[kind]
    count = high - low + 1
    if value.bounds is None:
        return Value(f"(({value.text} - {low}) % {count} + {low})", (low, high))
    # Two values share a register only while they are not negative.
    shift = -low + max(0, math.ceil((low - value.bounds[0]) / count)) * count
    bits = f"(({value.text} + {shift}) & {count - 1})"
    return Value(f"({bits} + {low})" if low else bits, (low, high))


def truncated(value: Value, kind: str) -> Value:
    """A result as SciPy's filters store it. C does not say what becomes of one that is out of
    range, so this follows x86-64, which goes through an integer of 32 or 64 bits."""
    text = value.text
    if kind in FLOATS:
        return value
    if kind in LONG:
        return Value(f"(trunc(float({text})) if abs({text}) < {2.0**63} else nan)")
    if kind == "uint32" and value.bounds is None:
        return wrapped(Value(f"(trunc({text}) if abs({text}) < {2.0**63} else 0)"), kind)
    if kind != "uint32" and not value.is_within(BOUNDS["int32"]):
        whole = f"int({text})" if value.bounds is None else f"max({text}, {-(2**31)})"
        value = Value(f"({whole} if {text} < {2**31} else {-(2**31)})", BOUNDS["int32"])
    return wrapped(value, kind)


def truncated_number(number: float, kind: str) -> float:
    """As `truncated`, for a number that is known already."""
    if kind in FLOATS:
        with np.errstate(over="ignore"):
            return float(np.dtype(kind).type(number))
    if kind in LONG:
        if not (-EXACT if kind == "int64" else -1) < number < EXACT:
            raise NotImplementedError(f"{number} would wrap around, or pass 2**53, as {kind}")
        return math.trunc(number)
    limit = 2**63 if kind == "uint32" else 2**31
    low, high = BOUNDS[kind]
    return ((math.trunc(number) if abs(number) < limit else -limit) - low) % (high - low + 1) + low
