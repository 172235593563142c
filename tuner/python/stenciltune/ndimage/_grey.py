"""Grey morphology."""

from typing import Any

from ._apply import apply
from ._arithmetic import added, differing, subtracted
from ._extremes import Element, extreme
from ._libraries import is_array
from ._options import Array, Axes, Ints, Modes, Output, warn_if_both
from ._recipe import Image, Recipe


def grey_erosion(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least of each window, less the heights in `structure`."""
    warn_if_both(size, footprint)
    return apply(_erosion, input, output, size, footprint, structure, mode, cval, origin, axes)


def grey_dilation(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest of each flipped window, plus the heights in `structure`."""
    warn_if_both(size, footprint)
    return apply(_dilation, input, output, size, footprint, structure, mode, cval, origin, axes)


def grey_opening(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The dilation of the erosion."""
    warn_if_both(size, footprint)
    return apply(_opening, input, output, size, footprint, structure, mode, cval, origin, axes)


def grey_closing(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The erosion of the dilation."""
    warn_if_both(size, footprint)
    return apply(_closing, input, output, size, footprint, structure, mode, cval, origin, axes)


def morphological_gradient(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The dilation less the erosion. As in SciPy, a type as `output` has no effect."""
    warn_if_both(size, footprint)
    target = output if is_array(output) else None
    return apply(_gradient, input, target, size, footprint, structure, mode, cval, origin, axes)


def morphological_laplace(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The dilation plus the erosion, less twice the input. A type as `output` has no effect."""
    warn_if_both(size, footprint)
    target = output if is_array(output) else None
    return apply(
        _morphological_laplace, input, target, size, footprint, structure, mode, cval, origin, axes
    )


def white_tophat(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The input less its opening."""
    warn_if_both(size, footprint)
    return apply(_white_tophat, input, output, size, footprint, structure, mode, cval, origin, axes)


def black_tophat(
    input: Array,
    size: Ints | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The input's closing, less the input."""
    warn_if_both(size, footprint)
    return apply(_black_tophat, input, output, size, footprint, structure, mode, cval, origin, axes)


def _eroded(recipe: Recipe, image: Image, options: Any, kind: str) -> Image:
    return extreme(recipe, "min", image, Element(*options), kind)


def _dilated(recipe: Recipe, image: Image, options: Any, kind: str) -> Image:
    return extreme(recipe, "max", image, Element(*options).flipped(recipe.rank), kind)


def _erosion(recipe: Recipe, *options: Any) -> Image:
    return _eroded(recipe, recipe.source, options, recipe.kind)


def _dilation(recipe: Recipe, *options: Any) -> Image:
    return _dilated(recipe, recipe.source, options, recipe.kind)


def _opening(recipe: Recipe, *options: Any) -> Image:
    eroded = _eroded(recipe, recipe.source, options, recipe.source.kind)
    return _dilated(recipe, eroded, options, recipe.kind)


def _closing(recipe: Recipe, *options: Any) -> Image:
    dilated = _dilated(recipe, recipe.source, options, recipe.source.kind)
    return _eroded(recipe, dilated, options, recipe.kind)


def _gradient(recipe: Recipe, *options: Any) -> Image:
    dilated = _dilated(recipe, recipe.source, options, recipe.source.kind)
    return subtracted(recipe, dilated, _erosion(recipe, *options))


def _morphological_laplace(recipe: Recipe, *options: Any) -> Image:
    source = recipe.source
    dilated = _dilated(recipe, source, options, source.kind)
    total = added(recipe, dilated, _erosion(recipe, *options))
    return subtracted(recipe, subtracted(recipe, total, source), source)


def _white_tophat(recipe: Recipe, *options: Any) -> Image:
    return _difference(recipe, recipe.source, _opening(recipe, *options))


def _black_tophat(recipe: Recipe, *options: Any) -> Image:
    return _difference(recipe, _closing(recipe, *options), recipe.source)


def _difference(recipe: Recipe, a: Image, b: Image) -> Image:
    return (differing if a.kind == b.kind == "bool" else subtracted)(recipe, a, b)
