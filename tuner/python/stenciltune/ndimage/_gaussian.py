"""Gaussians and their derivatives."""

import functools
import numbers
from collections.abc import Sequence

import numpy as np

from .._errors import BadInputError
from ._apply import apply
from ._arithmetic import added, magnitude
from ._complex import apply_linear
from ._options import Array, Axes, Ints, Modes, Output, line, per_axis, to_axes, to_axis
from ._recipe import Image, Recipe
from ._sums import Weights, line_sum

Sigmas = float | Sequence[float]
Radii = int | Sequence[int | None] | None
_LEAST_SIGMA = 1e-15


def gaussian_filter(
    input: Array,
    sigma: Sigmas,
    order: Ints = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: Radii = None,
    axes: Axes = None,
) -> Array:
    """A Gaussian blur, or its derivative of `order`, cut off at `radius` or `truncate` sigmas."""
    return apply_linear(_gaussian, input, output, cval, sigma, order, mode, truncate, radius, axes)


def gaussian_filter1d(
    input: Array,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """`gaussian_filter` along one axis."""
    options = (sigma, order, mode, truncate, radius, axis)
    return apply_linear(_gaussian1d, input, output, cval, *options)


def gaussian_laplace(
    input: Array,
    sigma: Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Radii = None,
) -> Array:
    """The sum of a Gaussian's second derivatives along each axis."""
    return apply_linear(_gaussian_laplace, input, output, cval, sigma, mode, truncate, radius, axes)


def gaussian_gradient_magnitude(
    input: Array,
    sigma: Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Radii = None,
) -> Array:
    """The length of the vector of a Gaussian's first derivatives along `axes`."""
    return apply(_gradient_magnitude, input, output, cval, sigma, mode, truncate, radius, axes)


def _weights(sigma: float, order: int, truncate: float, radius: int | None) -> Weights:
    """Their last bits decide integer results, so they are rounded where SciPy's are."""
    if radius is None:
        radius = int(truncate * float(sigma) + 0.5)
    if not isinstance(radius, numbers.Integral) or radius < 0 or order < 0 or sigma == 0:
        raise BadInputError(
            f"radius and order must be whole and not negative, and sigma not 0, "
            f"but they are {radius}, {order} and {sigma}"
        )
    places = -line(1, 0, 2 * radius + 1, 0)[:, 0]
    variance = sigma * sigma
    bell = np.exp(places * places * (-0.5 / variance))
    weights: Weights = bell / bell.sum()
    if order == 0:
        return weights
    # A derivative is the bell times a polynomial p, and the next has p' - p * x / variance.
    powers = np.arange(order + 1)
    step = np.eye(order + 1, k=1) * powers - np.eye(order + 1, k=-1) / variance
    polynomial = functools.reduce(lambda p, _: step @ p, range(order), np.eye(order + 1)[0])
    weights *= np.vander(places, order + 1, increasing=True) @ polynomial
    return weights


def _gaussian(
    recipe: Recipe,
    cval: float,
    sigma: Sigmas,
    order: Ints,
    mode: Modes,
    truncate: float,
    radius: Radii,
    axes: Axes,
) -> Image:
    image, filtered = recipe.source, to_axes(axes, recipe.rank)
    sigmas, orders = per_axis("sigma", sigma, filtered), per_axis("order", order, filtered)
    modes, radii = per_axis("mode", mode, filtered), per_axis("radius", radius, filtered)
    for i, axis in enumerate(filtered):
        if sigmas[i] > _LEAST_SIGMA:
            weights = _weights(sigmas[i], orders[i], truncate, radii[i])
            image = line_sum(recipe, image, weights, axis, modes[i], cval)
    return image


def _gaussian1d(
    recipe: Recipe,
    cval: float,
    sigma: float,
    order: int,
    mode: str,
    truncate: float,
    radius: int | None,
    axis: int,
) -> Image:
    weights = _weights(sigma, order, truncate, radius)
    return line_sum(recipe, recipe.source, weights, to_axis(axis, recipe.rank), mode, cval)


def _derivatives(
    recipe: Recipe,
    order: int,
    cval: float,
    sigma: Sigmas,
    mode: Modes,
    truncate: float,
    radius: Radii,
    axes: Sequence[int],
) -> list[Image]:
    """One along each of `axes`, whose mode then holds for all of its passes."""
    parts = []
    for axis, own_mode in zip(axes, per_axis("mode", mode, axes), strict=True):
        orders = [order * (other == axis) for other in range(recipe.rank)]
        part = _gaussian(recipe, cval, sigma, orders, own_mode, truncate, radius, None)
        is_input = part is recipe.source
        parts.append(recipe.stored(recipe.cell(part), recipe.kind) if is_input else part)
    return parts


def _gaussian_laplace(
    recipe: Recipe,
    cval: float,
    sigma: Sigmas,
    mode: Modes,
    truncate: float,
    radius: Radii,
    axes: Axes,
) -> Image:
    filtered = to_axes(axes, recipe.rank)
    sigmas = per_axis("sigma", sigma, filtered)
    if len(filtered) < recipe.rank:
        by_axis = dict(zip(filtered, sigmas, strict=True))
        sigmas = [by_axis.get(axis, 0) for axis in range(recipe.rank)]
    parts = _derivatives(recipe, 2, cval, sigmas, mode, truncate, radius, filtered)
    return functools.reduce(functools.partial(added, recipe), parts or [recipe.source])


def _gradient_magnitude(
    recipe: Recipe,
    cval: float,
    sigma: Sigmas,
    mode: Modes,
    truncate: float,
    radius: Radii,
    axes: Axes,
) -> Image:
    """As in SciPy, `sigma` blurs along all of the array's axes, whatever `axes` is."""
    parts = _derivatives(recipe, 1, cval, sigma, mode, truncate, radius, to_axes(axes, recipe.rank))
    return magnitude(recipe, parts) if parts else recipe.source
