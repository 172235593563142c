"""Minimum, maximum and rank filters."""

import operator

import numpy as np

from .._errors import BadInputError
from ._apply import apply
from ._extremes import Element, extreme, of_cells, with_own_border
from ._options import (
    Array,
    Axes,
    Ints,
    Modes,
    Output,
    cells_of,
    line,
    per_axis,
    spread,
    to_axes,
    to_axis,
    to_border,
    warn_if_both,
)
from ._recipe import Image, Recipe
from ._values import BOUNDS, Value, truncated_number


def minimum_filter(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least cell of each window."""
    warn_if_both(size, footprint)
    return apply(_extreme, input, output, "min", size, footprint, mode, cval, origin, axes)


def maximum_filter(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest cell of each window."""
    warn_if_both(size, footprint)
    return apply(_extreme, input, output, "max", size, footprint, mode, cval, origin, axes)


def minimum_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The least of `size` cells along one axis."""
    return apply(_extreme1d, input, output, "min", size, mode, cval, origin, axis)


def maximum_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The greatest of `size` cells along one axis."""
    return apply(_extreme1d, input, output, "max", size, mode, cval, origin, axis)


def median_filter(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The middle cell of each sorted window, or the upper of the middle two."""
    warn_if_both(size, footprint)
    return apply(_rank, input, output, 50, True, size, footprint, mode, cval, origin, axes)


def rank_filter(
    input: Array,
    rank: int,
    size: Ints | None = None,
    footprint: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Cell `rank` of each sorted window. A negative one counts from the end."""
    warn_if_both(size, footprint)
    return apply(
        _rank, input, output, operator.index(rank), False, size, footprint, mode, cval, origin, axes
    )


def percentile_filter(
    input: Array,
    percentile: float,
    size: Ints | None = None,
    footprint: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The cell that lies that far along each sorted window, with no interpolation."""
    warn_if_both(size, footprint)
    return apply(_rank, input, output, percentile, True, size, footprint, mode, cval, origin, axes)


def _extreme(
    recipe: Recipe,
    function: str,
    size: Ints | None,
    footprint: Array,
    mode: Modes,
    cval: float,
    origin: Ints,
    axes: Axes,
) -> Image:
    element = Element(size, footprint, None, mode, cval, origin, axes)
    return extreme(recipe, function, recipe.source, element, recipe.kind)


def _extreme1d(
    recipe: Recipe, function: str, size: int, mode: str, cval: float, origin: int, axis: int
) -> Image:
    cells = line(recipe.rank, to_axis(axis, recipe.rank), size, origin)
    image = recipe.bordered(recipe.source, to_border(cells, mode, cval))
    return of_cells(recipe, function, image, cells, recipe.kind)


def _place_among(count: int, wanted: float, is_percentage: bool) -> int:
    if is_percentage:
        if not -100 <= wanted <= 100:
            raise BadInputError(f"a percentile lies between -100 and 100, and {wanted} does not")
        return min(count - 1, int(count * (wanted + 100.0 if wanted < 0 else wanted) / 100.0))
    if not -count <= wanted < count:
        raise BadInputError(f"a window of {count} cells has no rank {wanted}")
    return int(wanted) % count


def _rank(
    recipe: Recipe,
    wanted: float,
    is_percentage: bool,
    size: Ints | None,
    footprint: Array,
    mode: Modes,
    cval: float,
    origin: Ints,
    axes: Axes,
) -> Image:
    filtered, source = to_axes(axes, recipe.rank), recipe.source
    if footprint is None:
        if size is None:
            raise BadInputError("give a size or a footprint")
        sizes = per_axis("size", size, filtered)
        footprint = np.broadcast_to(True, [len(line(1, 0, each, 0)) for each in sizes])
    footprint, origins = spread(
        "footprint", np.asarray(footprint, bool), origin, filtered, recipe.rank
    )
    cells = cells_of(footprint, origins)
    if len(cells) == 0:
        raise BadInputError("the footprint has no cells")
    place = _place_among(len(cells), wanted, is_percentage)
    if place in (0, len(cells) - 1):
        if not isinstance(mode, str):
            by_axis = dict(zip(filtered, per_axis("mode", mode, filtered), strict=True))
            mode = [by_axis.get(axis, "constant") for axis in range(recipe.rank)]
        function = "max" if place else "min"
        return _extreme(recipe, function, None, footprint, mode, cval, origins, None)
    image = with_own_border(recipe, source, cells, mode, cval)
    has_cval = recipe.rank == 1 and source.kind in BOUNDS and image.border.is_constant
    if has_cval and not abs(truncated_number(cval, source.kind) - cval) < 1:
        raise NotImplementedError(f"a rank along one axis needs a cval that fits {source.kind}")
    window = recipe.window(image, cells)
    text = f"median({window})" if place == len(cells) // 2 else f"sorted({window})[{place}]"
    return recipe.stored(Value(text, image.bounds), recipe.kind)
