"""The passes that take the least or the greatest of a window."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._errors import BadInputError
from ._options import (
    Array,
    Axes,
    Ints,
    Modes,
    cells_of,
    flipped_origins,
    line,
    per_axis,
    spread,
    to_axes,
    to_border,
)
from ._recipe import Border, Cells, Image, Recipe
from ._values import BOUNDS, LONG, Value, truncated_number, wrapped

_MOST_CELLS_AT_ONCE = 125


class Element(NamedTuple):
    """A structuring element with its border, as the caller gave them."""

    size: Ints | None
    footprint: Array
    structure: Array
    mode: Modes
    cval: float
    origin: Ints
    axes: Axes

    def flipped(self, rank: int) -> "Element":
        footprint, structure = (None if x is None else np.flip(x) for x in self[1:3])
        window, axes = structure if footprint is None else footprint, to_axes(self.axes, rank)
        sizes: Any = per_axis("size", self.size or 1, axes) if window is None else window.shape
        origin = flipped_origins(sizes, per_axis("origin", self.origin, axes))
        return self._replace(footprint=footprint, structure=structure, origin=origin)


def extreme(recipe: Recipe, function: str, image: Image, element: Element, kind: str) -> Image:
    """`function` is min or max."""
    size, footprint, structure, mode, cval, origin, _ = element
    axes = to_axes(element.axes, recipe.rank)
    if footprint is None and structure is None:
        if size is None:
            raise BadInputError("give a size or a footprint")
        return _of_box(recipe, function, image, per_axis("size", size, axes), element, kind)
    footprint = (
        np.ones(np.shape(structure), bool) if footprint is None else np.asarray(footprint, bool)
    )
    if not footprint.any():
        raise BadInputError("the footprint has no cells")
    if structure is None and footprint.all():
        sizes = per_axis("the footprint's shape", footprint.shape, axes)
        return _of_box(recipe, function, image, sizes, element, kind)
    cells = cells_of(*spread("footprint", footprint, origin, axes, recipe.rank))
    bordered = with_own_border(recipe, image, cells, mode, cval)
    if structure is not None and np.shape(structure) != footprint.shape:
        raise BadInputError(f"structure has shape {np.shape(structure)}, not {footprint.shape}")
    if structure is None or not np.any(structure):
        return of_cells(recipe, function, bordered, cells, kind)
    heights = np.asarray(structure, np.float64)[footprint] * (1 if function == "max" else -1)
    terms = _raised(recipe, bordered, image.kind, cells, heights.tolist())
    ends = [end for term in terms for end in term.bounds or ()]
    bounds = (min(ends), max(ends)) if len(ends) == 2 * len(terms) else None
    return recipe.stored(Value(f"{function}([{', '.join(t.text for t in terms)}])", bounds), kind)


def with_own_border(recipe: Recipe, image: Image, cells: Cells, mode: Modes, cval: float) -> Image:
    """Where SciPy does not go an axis at a time, `cval` first gets the image's type."""
    border = to_border(cells, mode, cval)
    if border.is_constant:
        border = border._replace(value=float(truncated_number(border.value, image.kind)))
    return recipe.bordered(image, border)


def of_cells(recipe: Recipe, function: str, image: Image, cells: Cells, kind: str) -> Image:
    return recipe.stored(Value(f"{function}({recipe.window(image, cells)})", image.bounds), kind)


def _of_box(
    recipe: Recipe, function: str, image: Image, sizes: list[int], element: Element, kind: str
) -> Image:
    axes = to_axes(element.axes, recipe.rank)
    origins, modes = per_axis("origin", element.origin, axes), per_axis("mode", element.mode, axes)
    passes = []
    for axis, size, origin, mode in zip(axes, sizes, origins, modes, strict=True):
        if size > 1:
            cells = line(recipe.rank, axis, int(size), origin)
            passes.append((cells, to_border(cells, mode, element.cval)))
    has_constant = any(border.is_constant for _, border in passes)
    if has_constant and image.kind == "uint64" and element.cval < 0:
        raise NotImplementedError("a negative cval would wrap around as uint64")
    rounds = kind != image.kind or (has_constant and not recipe.holds(image, float(element.cval)))
    count = math.prod(len(cells) for cells, _ in passes)
    if passes and not rounds and count <= _MOST_CELLS_AT_ONCE:
        passes = [_as_one(passes)]
    for cells, border in passes:
        image = of_cells(recipe, function, recipe.bordered(image, border), cells, kind)
    return image if passes or image.kind == kind else _converted(recipe, image, kind)


def _as_one(passes: list[tuple[Cells, Border]]) -> tuple[Cells, Border]:
    box, border = passes[0]
    for cells, other in passes[1:]:
        box = (box[:, None] + cells).reshape(-1, cells.shape[1])
        border = border._replace(modes={**border.modes, **other.modes})
    return np.unique(box, axis=0), border


def _converted(recipe: Recipe, image: Image, kind: str) -> Image:
    """As an assignment in NumPy does it."""
    value = recipe.cell(image)
    if kind == "bool":
        return recipe.stage(Value(f"{value.text} != 0", (0, 1)), kind)
    return (
        recipe.stage(wrapped(value, kind), kind) if image.is_whole else recipe.stored(value, kind)
    )


def _raised(
    recipe: Recipe, image: Image, kind: str, cells: Cells, heights: list[float]
) -> list[Value]:
    """SciPy adds the first height as a double, and each other in the image's type."""
    if kind == "uint64":
        raise NotImplementedError("a structure with heights is not supported for uint64")
    reads = [recipe.cell(image, cell) for cell in cells]
    first, others = heights[0], [truncated_number(height, kind) for height in heights[1:]]
    if kind not in BOUNDS:
        names = recipe.numbers([first, *map(float, others)], "double")
        sums = [Value(f"{read.text} + {name}") for read, name in zip(reads, names, strict=True)]
        if kind == recipe.kind or kind in (*LONG, "float64"):
            return sums
        recipe.needs_doubles = True
        return [sums[0], *(recipe.cell(recipe.stage(each, kind)) for each in sums[1:])]
    low, high = BOUNDS[kind]
    names = recipe.numbers(others, "uint8" if kind == "bool" else kind) if others else []
    terms = [
        wrapped(Value(f"{read.text} + {name}", (2 * low, 2 * high)), kind)
        for read, name in zip(reads[1:], names, strict=True)
    ]
    is_small = first.is_integer() and abs(first) < 2**7
    (name,) = (
        recipe.numbers([int(first)], "int8") if is_small else recipe.numbers([first], "double")
    )
    recipe.needs_doubles |= not is_small
    bounds = (low - 2**7, high + 2**7) if is_small else None
    return [Value(f"{reads[0].text} + {name}", bounds), *terms]
