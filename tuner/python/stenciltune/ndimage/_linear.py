"""Correlations, means and small derivatives."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import BadInputError
from ._arithmetic import added
from ._complex import apply_linear
from ._libraries import on_host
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
)
from ._recipe import Image, Recipe
from ._sums import NEGLIGIBLE, line_mean, line_sum, window_sum


def correlate(
    input: Array,
    weights: Array,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The weighted sum of each cell's window."""
    options = (mode, origin, axes, False)
    return apply_linear(_correlate, input, output, cval, *options, weights=_conjugate(weights))


def convolve(
    input: Array,
    weights: Array,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """`correlate`, with the window flipped about its anchor."""
    options = (mode, origin, axes, True)
    return apply_linear(_correlate, input, output, cval, *options, weights=on_host(weights))


def correlate1d(
    input: Array,
    weights: Array,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """`correlate` along one axis."""
    options = (mode, origin, axis, False)
    return apply_linear(_correlate1d, input, output, cval, *options, weights=_conjugate(weights))


def convolve1d(
    input: Array,
    weights: Array,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """`convolve` along one axis."""
    options = (mode, origin, axis, True)
    return apply_linear(_correlate1d, input, output, cval, *options, weights=on_host(weights))


def uniform_filter(
    input: Array,
    size: Ints = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The mean of a box, taken an axis at a time."""
    return apply_linear(_uniform, input, output, cval, size, mode, origin, axes)


def uniform_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The mean of `size` cells along one axis."""
    return apply_linear(_uniform1d, input, output, cval, size, mode, origin, axis)


def sobel(
    input: Array, axis: int = -1, output: Output = None, mode: Modes = "reflect", cval: float = 0.0
) -> Array:
    """The central difference along `axis`, smoothed by [1, 2, 1] along each other one."""
    return apply_linear(_slope, input, output, cval, axis, mode, 2)


def prewitt(
    input: Array, axis: int = -1, output: Output = None, mode: Modes = "reflect", cval: float = 0.0
) -> Array:
    """The central difference along `axis`, smoothed by [1, 1, 1] along each other one."""
    return apply_linear(_slope, input, output, cval, axis, mode, 1)


def laplace(
    input: Array,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    *,
    axes: Axes = None,
) -> Array:
    """The sum of the second differences along each axis."""
    return apply_linear(_laplace, input, output, cval, mode, axes)


def _conjugate(weights: Array) -> NDArray[Any]:
    array = on_host(weights)
    return array.conj() if array.dtype.kind == "c" else array


def _correlate(
    recipe: Recipe, cval: float, mode: str, origin: Ints, axes: Axes, flips: bool, given: Array
) -> Image:
    weights = np.asarray(given, np.float64)
    weights, origins = spread("weights", weights, origin, to_axes(axes, recipe.rank), recipe.rank)
    counts = np.asarray(abs(weights) > NEGLIGIBLE)
    cells, weights = cells_of(counts, origins), weights[counts]
    if flips:
        cells, weights = -cells[::-1], weights[::-1]
    return window_sum(recipe, cells, weights, mode, cval)


def _correlate1d(
    recipe: Recipe, cval: float, mode: str, origin: int, axis: int, flips: bool, given: Array
) -> Image:
    weights = np.asarray(given, np.float64)
    if weights.ndim != 1 or weights.size == 0:
        raise BadInputError(f"weights has shape {weights.shape}; expected one axis, not empty")
    if flips:
        weights, origin = weights[::-1], len(weights) % 2 - 1 - origin
    return line_sum(recipe, recipe.source, weights, to_axis(axis, recipe.rank), mode, cval, origin)


def _uniform(
    recipe: Recipe, cval: float, size: Ints, mode: Modes, origin: Ints, axes: Axes
) -> Image:
    image, filtered = recipe.source, to_axes(axes, recipe.rank)
    sizes, origins = per_axis("size", size, filtered), per_axis("origin", origin, filtered)
    passes = zip(filtered, sizes, origins, per_axis("mode", mode, filtered), strict=True)
    for axis, count, shift, own_mode in passes:
        if count > 1:
            cells = line(recipe.rank, axis, int(count), shift)
            image = line_mean(recipe, image, cells, own_mode, cval)
    return image


def _uniform1d(recipe: Recipe, cval: float, size: int, mode: str, origin: int, axis: int) -> Image:
    cells = line(recipe.rank, to_axis(axis, recipe.rank), size, origin)
    return line_mean(recipe, recipe.source, cells, mode, cval)


def _three_taps(
    recipe: Recipe, image: Image, taps: Sequence[int], axis: int, mode: str, cval: float
) -> Image:
    return line_sum(recipe, image, np.array(taps, np.float64), axis, mode, cval, are_fixed=True)


def _slope(recipe: Recipe, cval: float, axis: int, mode: Modes, middle: int) -> Image:
    axis, every = to_axis(axis, recipe.rank), range(recipe.rank)
    modes = per_axis("mode", mode, every)
    image = _three_taps(recipe, recipe.source, [-1, 0, 1], axis, modes[axis], cval)
    for other in every:
        if other != axis:
            image = _three_taps(recipe, image, [1, middle, 1], other, modes[other], cval)
    return image


def _laplace(recipe: Recipe, cval: float, mode: Modes, axes: Axes) -> Image:
    filtered = to_axes(axes, recipe.rank)
    parts = [
        _three_taps(recipe, recipe.source, [1, -2, 1], axis, own_mode, cval)
        for axis, own_mode in zip(filtered, per_axis("mode", mode, filtered), strict=True)
    ]
    return functools.reduce(functools.partial(added, recipe), parts or [recipe.source])
