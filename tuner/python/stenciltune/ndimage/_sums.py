"""The passes of linear filters: weighted sums and means."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frame import Frame
from ._options import Modes, line, to_border
from ._recipe import Cells, Image, Recipe
from ._values import BOUNDS, EXACT, FLOATS, Bounds, Value

Weights = NDArray[np.float64]
NEGLIGIBLE = sys.float_info.epsilon
"""SciPy takes a weight, or a difference between two, of up to this for zero."""
_MOST_WRITTEN_OUT = 225


def line_sum(
    recipe: Recipe,
    image: Image,
    weights: Weights,
    axis: int,
    mode: Modes,
    cval: float,
    origin: int = 0,
    are_fixed: bool = False,
) -> Image:
    cells = line(recipe.rank, axis, len(weights), origin)
    image = recipe.bordered(image, to_border(cells, mode, cval))
    total = _in_any_order(recipe, image, cells, weights, are_fixed)
    return recipe.stored(total or _along_line(recipe, image, cells, weights), recipe.kind)


def window_sum(recipe: Recipe, cells: Cells, weights: Weights, mode: Modes, cval: float) -> Image:
    image = recipe.bordered(recipe.source, to_border(cells, mode, cval))
    total = _in_any_order(recipe, image, cells, weights) if len(cells) else Value("0", (0, 0))
    if total is None:
        total = _in_order(recipe, weights, [recipe.cell(image, cell).text for cell in cells])
    return recipe.stored(total, recipe.kind)


def line_mean(recipe: Recipe, image: Image, cells: Cells, mode: Modes, cval: float) -> Image:
    border, count = to_border(cells, mode, cval), len(cells)
    has_fractions = border.is_constant and not (border.value * 2**10).is_integer()
    if recipe.kind not in FLOATS:
        if has_fractions or not image.is_whole:
            raise NotImplementedError(
                "SciPy's integer mean of fractions depends on the rounding of all earlier cells "
                "in the line; ask for a float output"
            )
        recipe.exact_below = min(recipe.exact_below, EXACT // 2**11 // count)
    image = recipe.bordered(image, border)
    total = recipe.let(Value(f"sum({recipe.window(image, cells)})")).text
    if image.bounds is None or recipe.kind in FLOATS:
        return recipe.stored(Value(f"{total} / {count}"), recipe.kind)
    if image.bounds[0] < 0:  # It rounds towards zero.
        total = f"({total} + ({count - 1} if {total} < 0 else 0))"
    return recipe.stored(Value(f"{total} // {count}", image.bounds), recipe.kind)


def _in_any_order(
    recipe: Recipe, image: Image, cells: Cells, weights: Weights, are_fixed: bool = False
) -> Value | None:
    """None where the last bit of a float decides an integer, so that SciPy's order matters."""
    reach = np.abs(weights).max()
    if image.bounds and reach < 2**15 and (weights == np.trunc(weights)).all():
        kind = "int8" if reach < 2**7 else "int16"
        whole = weights.astype(int).tolist()
        ranges = [(w, w) for w in whole] if are_fixed else [BOUNDS[kind]] * len(whole)
        bounds = _sum_of_products(ranges, image.bounds)
        if max(map(abs, bounds)) < EXACT:
            return Value(_correlation(recipe, image, cells, whole, kind, are_fixed), bounds)
    if recipe.kind in FLOATS:
        return Value(_correlation(recipe, image, cells, weights.tolist(), "double", False))
    return None


def _sum_of_products(factors: Sequence[Bounds], other: Bounds) -> Bounds:
    products = [[a * b for a in factor for b in other] for factor in factors]
    return sum(map(min, products)), sum(map(max, products))


def _correlation(
    recipe: Recipe, image: Image, cells: Cells, weights: list[Any], kind: str, are_fixed: bool
) -> str:
    """`correlate` has its anchor in the middle, so any other window is padded with zeros."""
    before = np.maximum(-cells.min(axis=0), cells.max(axis=0))
    extents = before + np.maximum(before, cells.max(axis=0) + 1)
    # Only a whole box of arguments stays a wide window.
    are_fixed |= _MOST_WRITTEN_OUT < len(cells) < extents.prod()
    names = list(map(repr, weights)) if are_fixed else recipe.numbers(weights, kind)

    def spell(frame: Frame) -> str:
        grid = np.full([extents[a] if a is not None else 1 for a in frame.axes[::-1]], "0", object)
        for cell, name in zip((cells + before).tolist(), names, strict=True):
            grid[tuple(frame.offsets(cell)[::-1])] = name
        return f"correlate({image.name}, {grid.tolist()})".replace("'", "")

    return recipe.later(spell, cells)


def _along_line(recipe: Recipe, image: Image, cells: Cells, weights: Weights) -> Value:
    """SciPy starts from the middle and pairs the ends if it can, and otherwise from the last."""
    reads = [f"float({recipe.cell(image, cell).text})" for cell in cells]
    middle = len(weights) // 2
    for sign, mirrored in (("+", weights[::-1]), ("-", -weights[::-1])):
        if len(weights) % 2 and not (abs(weights - mirrored)[:middle] > NEGLIGIBLE).any():
            pairs = [f"({reads[i]} {sign} {reads[-1 - i]})" for i in range(middle)]
            return _in_order(recipe, np.roll(weights[: middle + 1], 1), [reads[middle], *pairs])
    return _in_order(recipe, np.roll(weights, 1), [reads[-1], *reads[:-1]])


def _in_order(recipe: Recipe, weights: Weights, terms: Sequence[str]) -> Value:
    """It rounds each product, which `correlate` does not."""
    names = recipe.numbers(weights.tolist(), "double")
    products = (f"{term} * {name}" for term, name in zip(terms, names, strict=True))
    return Value(f"sum([{', '.join(products)}])")
