"""Cell by cell, the arithmetic that SciPy leaves to NumPy when it combines filters' results."""

import functools
from collections.abc import Sequence

import numpy as np

from ._recipe import Image, Recipe
from ._values import BOUNDS, Value, wrapped


def added(recipe: Recipe, a: Image, b: Image) -> Image:
    return _combined(recipe, a, "+", b)


def subtracted(recipe: Recipe, a: Image, b: Image) -> Image:
    if a.kind == b.kind == "bool":
        raise TypeError("bools cannot be subtracted; give the input or the output an integer type")
    return _combined(recipe, a, "-", b)


def differing(recipe: Recipe, a: Image, b: Image) -> Image:
    """Of two images of bools."""
    return recipe.stage(Value(f"{_of(recipe, a).text} != {_of(recipe, b).text}", (0, 1)), "bool")


def magnitude(recipe: Recipe, parts: Sequence[Image]) -> Image:
    squares = [_squared(recipe, part) for part in parts]
    total = functools.reduce(functools.partial(added, recipe), squares)
    return recipe.stored(Value(f"sqrt({recipe.cell(total).text})"), recipe.kind)


def _squared(recipe: Recipe, image: Image) -> Image:
    value = _of(recipe, image)
    if image.kind == "uint32":  # The low bits are the same, and the square then fits 64.
        value = wrapped(value, "int32")
    value = recipe.let(value)
    bounds = value.bounds and (0, max(map(abs, value.bounds)) ** 2)
    return _fitted(recipe, Value(f"{value.text} * {value.text}", bounds))


def _combined(recipe: Recipe, a: Image, sign: str, b: Image) -> Image:
    if not np.can_cast(np.result_type(a.kind, b.kind), recipe.kind, "same_kind"):
        raise TypeError(f"an output of {recipe.kind} cannot hold {a.kind} {sign} {b.kind}")
    left, right = _of(recipe, a), _of(recipe, b)
    bounds = None
    if left.bounds and right.bounds:
        low, high = right.bounds if sign == "+" else (-right.bounds[1], -right.bounds[0])
        bounds = left.bounds[0] + low, left.bounds[1] + high
    return _fitted(recipe, Value(f"{left.text} {sign} {right.text}", bounds))


def _of(recipe: Recipe, image: Image) -> Value:
    value = recipe.cell(image)
    is_byte = image.kind == "bool" and not value.is_within((0, 1))
    return Value(f"({value.text} != 0)", (0, 1)) if is_byte else value


def _fitted(recipe: Recipe, value: Value) -> Image:
    value = recipe.let(value)
    if recipe.kind == "bool":
        return recipe.stage(Value(f"{value.text} != 0", (0, 1)), "bool")
    recipe.needs_doubles |= value.bounds is None and recipe.kind in BOUNDS
    return recipe.stage(wrapped(value, recipe.kind), recipe.kind)
