"""Binary morphology. Any cell that is not zero counts as set."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import BadInputError
from ._apply import apply, checked_target, written
from ._libraries import as_array, beside, check_readable, is_array, kind_of, on_host
from ._options import (
    Array,
    Axes,
    Ints,
    Output,
    cells_of,
    flipped_origins,
    per_axis,
    spread,
    to_axes,
    to_border,
)
from ._recipe import Image, Recipe
from ._values import LONG, Value

_STEPS_BETWEEN_LOOKS = 32


def generate_binary_structure(rank: int, connectivity: int) -> NDArray[np.bool_]:
    """3 cells an axis, of which those are set that leave the middle on up to `connectivity` axes.

    It is a NumPy array, which serves arrays of any library.
    """
    off_middle = np.indices([3] * max(rank, 0)) != 1
    return np.asarray(off_middle.sum(axis=0) <= max(connectivity, 1))


def binary_erosion(
    input: Array,
    structure: Array = None,
    iterations: int = 1,
    mask: Array = None,
    output: Output = None,
    border_value: int = 0,
    origin: Ints = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Sets the cells whose whole window is set. Only those in `mask` change.

    With `iterations` under 1, it repeats until nothing changes. `brute_force` has no effect.
    """
    options = (structure, border_value, origin, axes)
    return _repeated(("min",), input, iterations, mask, output, options)


def binary_dilation(
    input: Array,
    structure: Array = None,
    iterations: int = 1,
    mask: Array = None,
    output: Output = None,
    border_value: int = 0,
    origin: Ints = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """As `binary_erosion`, but sets the cells in whose flipped window any is set."""
    options = (structure, border_value, origin, axes)
    return _repeated(("max",), input, iterations, mask, output, options)


def binary_opening(
    input: Array,
    structure: Array = None,
    iterations: int = 1,
    output: Output = None,
    origin: Ints = 0,
    mask: Array = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """`iterations` erosions, and then as many dilations."""
    options = (structure, border_value, origin, axes)
    return _repeated(("min", "max"), input, iterations, mask, output, options)


def binary_closing(
    input: Array,
    structure: Array = None,
    iterations: int = 1,
    output: Output = None,
    origin: Ints = 0,
    mask: Array = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """`iterations` dilations, and then as many erosions."""
    options = (structure, border_value, origin, axes)
    return _repeated(("max", "min"), input, iterations, mask, output, options)


def _repeated(
    functions: tuple[str, ...],
    input: Array,
    iterations: int,
    mask: Array,
    output: Output,
    options: tuple[Any, ...],
) -> Array:
    array, count = as_array(input), operator.index(iterations)
    target = checked_target(output, array) if is_array(output) else None
    masks = [] if mask is None else [_as_bools(beside(array, mask))]
    if masks and masks[0].shape != array.shape:
        raise BadInputError(
            f"the mask has shape {tuple(masks[0].shape)}, but the input {tuple(array.shape)}"
        )
    if count != 1 or kind_of(array.dtype) in LONG:
        array = _as_bools(array)
    if count == 1:
        wanted = "bool" if target is None else target
        return apply(_binary, array, wanted, functions, False, *options, masks=masks)

    def after(steps: int, function: str, start: Array) -> Array:
        return apply(_binary, start, None, (function,), True, *options, masks=masks, steps=steps)

    for function in functions:
        if count > 1:
            array = after(count, function, array)
            continue
        check_readable(array, "the changes of each iteration")
        while ((later := after(_STEPS_BETWEEN_LOOKS, function, array)) != array).any():
            array = later
        array = later
    return array if target is None else written(target, array)


def _as_bools(array: Array) -> Array:
    if "complex" in kind_of(array.dtype):
        raise NotImplementedError("binary morphology does not take complex numbers")
    return array if kind_of(array.dtype) == "bool" else as_array(array != 0)


def _binary(
    recipe: Recipe,
    functions: tuple[str, ...],
    has_steps: bool,
    structure: Array,
    border_value: int,
    origin: Ints,
    axes: Axes,
) -> Image:
    recipe.has_steps = has_steps
    image, filtered = recipe.source, to_axes(axes, recipe.rank)
    given = generate_binary_structure(len(filtered), 1) if structure is None else structure
    for index, function in enumerate(functions):
        window, origins = on_host(given) != 0, per_axis("origin", origin, filtered)
        if function == "max":
            window, origins = np.flip(window), flipped_origins(window.shape, origins)
        cells = cells_of(*spread("structure", np.asarray(window), origins, filtered, recipe.rank))
        image = recipe.bordered(image, to_border(cells, "constant", bool(border_value)))
        is_set = "" if image.kind == "bool" else " != 0"
        text = f"{function}({recipe.window(image, cells, is_set)})"
        if len(cells) == 0:
            text = "1" if function == "min" else "0"
        for mask in recipe.inputs[1:]:
            text = f"{text} if {recipe.cell(mask).text} else {recipe.cell(image).text}{is_set}"
        is_last = index == len(functions) - 1
        image = recipe.stored(Value(text, (0, 1)), recipe.kind if is_last else "bool")
    return image
