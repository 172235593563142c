"""The rows of the suite, each with its result written again as an array formula.

Run alone, it prints those that are in the catalogue as NAME@SIZE, for scripts/tune-catalogue.
"""

import functools
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

Array = Any
Read = Callable[..., Array]
"""`read(dx, dy, dz=0, image=0, extra=(0, 0))` is an input, shifted, with that many more columns
and rows on each side, in a type wide enough to compute in."""
Formula = Callable[[Any, Read], Array]
"""It gets a module with `minimum` and `maximum`, and the reads. Several outputs are a tuple."""
Filter = Callable[[Any, Any, int], Callable[[Array], Array]]
"""From modules like NumPy and SciPy's `ndimage`, it makes a call for images of that many axes."""


@dataclass(frozen=True)
class Row:
    name: str
    formula: Formula | None  # Of one step. With none, the plain kernel is the only check.
    radius: int = 1
    size: tuple[int, ...] = (8192, 8192)
    config: dict[str, Any] | None = None  # For a stencil that is not in the catalogue.
    arguments: dict[str, Any] = field(default_factory=dict)
    operations: int = 0  # Floating-point instructions a cell and step, where they set the floor.
    margin: int = 0  # Cells along each edge where the formula, on padded input, does not hold.
    least_real: float = 0  # Random reals lie between this and 1 more.
    ndimage: Filter | None = None  # The same result, but for rounding, from a library's filter.
    # In place of a formula, where the images differ in shape: the outputs for whole inputs.
    whole: Callable[..., list[Array]] | None = None

    @property
    def size_text(self) -> str:
        return "x".join(map(str, self.size))


def total(terms: Iterable[Array]) -> Array:
    return functools.reduce(operator.add, terms)


def weighted(weights: Any, read: Read) -> Array:
    table = np.asarray(weights)
    return total(
        weight.item()
        * read(*(i - n // 2 for i, n in zip(at[::-1], table.shape[::-1], strict=True)))
        for at, weight in np.ndenumerate(table)
        if weight != 0
    )


def window(read: Read, radius: int) -> list[Array]:
    offsets = range(-radius, radius + 1)
    return [read(dx, dy) for dy in offsets for dx in offsets]


def median(xp: Any, cells: list[Array]) -> Array:
    """Keeps just over half of the cells, and drops their extremes as each further one joins."""
    kept, rest = cells[: len(cells) // 2 + 2], cells[len(cells) // 2 + 2 :]
    while len(kept) > 1:
        for a, b in [(0, i) for i in range(1, len(kept))] + [
            (i, -1) for i in range(1, len(kept) - 1)
        ]:
            kept[a], kept[b] = xp.minimum(kept[a], kept[b]), xp.maximum(kept[a], kept[b])
        kept, rest = kept[1:-1] + rest[:1], rest[1:]
    return kept[0]


def fitted_blur(row: Row, source: Array, result: Array) -> Row:
    """The row, with the weights by which a peer blurred a patch of `source` into `result`."""
    side, inner = 2 * row.radius + 1, slice(row.radius, -row.radius)
    windows = np.lib.stride_tricks.sliding_window_view(source, (side, side), axis=(0, 1))
    cells = windows.reshape(-1, side * side).astype(float)
    # The column of ones takes up the bias of the peer's rounding.
    terms = np.column_stack([cells, np.ones(len(cells))])
    weights = np.linalg.lstsq(terms, result[inner, inner].ravel(), rcond=None)[0][:-1]
    if weights.min() < 1e-3 or abs(weights.sum() - 1) > 1e-2:
        raise RuntimeError("its result is no blur of the whole window")
    return replace(row, formula=lambda _, read: weighted(weights.reshape(side, side), read))


def correlation(weights: Any, result_type: str | None = None) -> Filter:
    def bind(xp: Any, ndimage: Any, axes: int) -> Callable[[Array], Array]:
        table = xp.asarray(np.asarray(weights, np.float32))
        table = table.reshape(table.shape + (1,) * (axes - table.ndim))
        return lambda image: ndimage.correlate(image, table, output=result_type, mode="nearest")

    return bind


def rank_filter(name: str, side: int) -> Filter:
    return lambda _, ndimage, __: functools.partial(
        getattr(ndimage, name), size=side, mode="nearest"
    )


def random_weights(*shape: int) -> Any:
    weights = np.random.default_rng(0).random(shape)
    return (weights / weights.sum()).astype(np.float32)


def convolution(name: str, *shape: int, size: tuple[int, ...] = (8192, 8192)) -> Row:
    w = random_weights(*shape)
    return Row(
        name,
        lambda _, read: weighted(w, read),
        shape[0] // 2,
        size,
        arguments={"w": w},
        operations=w.size,
        ndimage=correlation(w),
    )


def constant_filter(name: str, weights: Any, shift: int) -> Row:
    return Row(
        name,
        lambda _, read: weighted(weights, read) >> shift if shift else weighted(weights, read),
        max(np.shape(weights)) // 2,
        ndimage=correlation(np.divide(weights, 1 << shift)),
    )


def own_filter(name: str, element: str, weights: Any, shift: int = 0) -> Row:
    expression = f"correlate(src, w) >> {shift}" if shift else "correlate(src, w)"
    stencil = {
        "Inputs": [{"Name": "src", "Type": element}],
        "Constants": {"w": weights},
        "Outputs": [{"Name": "dst", "Type": element, "Expression": expression}],
    }
    config = {"General": {"BenchmarkName": name}, "Stencil": stencil}
    return replace(constant_filter(name, weights, shift), config=config)


def gaussian(name: str, taps: list[int], size: tuple[int, ...] = (8192, 8192)) -> Row:
    w = np.outer(taps, taps)
    return replace(constant_filter(name, w, int(w.sum()).bit_length() - 1), size=size)


def separable(name: str, length: int) -> Row:
    """In two passes, as its users would write it."""
    taps, radius = random_weights(length), length // 2

    def formula(_: Any, read: Read) -> Array:
        rows = weighted([taps], functools.partial(read, extra=(0, radius)))
        height = len(rows) - 2 * radius
        return total(tap.item() * rows[y : y + height] for y, tap in enumerate(taps))

    def bind(xp: Any, ndimage: Any, _: int) -> Callable[[Array], Array]:
        along = functools.partial(ndimage.correlate1d, weights=xp.asarray(taps), mode="nearest")
        return lambda image: along(along(image, axis=1), axis=0)

    return Row(
        name,
        formula,
        radius,
        arguments={"wx": taps, "wy": taps},
        operations=2 * length,
        ndimage=bind,
    )


def median_filter(side: int) -> Row:
    return Row(
        f"median{side}",
        lambda xp, read: median(xp, window(read, side // 2)),
        side // 2,
        ndimage=rank_filter("median_filter", side),
    )


def jacobi(_: Any, read: Read) -> Array:
    return (read(0, -1) + read(-1, 0) + read(0, 1) + read(1, 0) - read(0, 0, image=1)) * 0.25


def heat3d(_: Any, read: Read) -> Array:
    around = total(read(*(sign * step)) for step in np.eye(3, dtype=int) for sign in (-1, 1))
    return read(0, 0, 0) + 0.1 * (around - 6 * read(0, 0, 0))


SOBEL = np.outer([1, 2, 1], [-1, 0, 1])
CUBE = (512, 512, 512)
STAR = [
    [0, 0, 0.05, 0, 0],
    [0, 0, 0.1, 0, 0],
    [0.05, 0.1, 0.4, 0.1, 0.05],
    [0, 0, 0.1, 0, 0],
    [0, 0, 0.05, 0, 0],
]

ROWS = [
    gaussian("gaussian3", [1, 2, 1]),
    gaussian("gaussian3", [1, 2, 1], (8191, 8191)),
    gaussian("gaussian3", [1, 2, 1], (3840, 2160)),
    gaussian("gaussian3", [1, 2, 1], (1280, 1024)),
    gaussian("gaussian3_rgb", [1, 2, 1]),
    gaussian("gaussian3_rgbx", [1, 2, 1]),
    gaussian("gaussian5", [1, 4, 6, 4, 1]),
    Row(
        "box5",
        lambda _, read: (total(window(read, 2)) + 12) // 25,
        2,
        ndimage=correlation(np.full((5, 5), 1 / 25)),
    ),
    Row("sobel_x", lambda _, read: weighted(SOBEL, read), ndimage=correlation(SOBEL, "int16")),
    Row(
        "dilate5",
        lambda xp, read: functools.reduce(xp.maximum, window(read, 2)),
        2,
        ndimage=rank_filter("maximum_filter", 5),
    ),
    median_filter(3),
    median_filter(5),
    *(convolution(f"conv{n}", n, n) for n in (3, 5, 7, 15)),
    separable("separable31", 31),
    Row("jacobi", jacobi, margin=1),
    Row("jacobi1000", None, operations=5),
    Row("heat3d", heat3d, size=CUBE),
    convolution("box27", 3, 3, 3, size=CUBE),
    Row("j2d5pt", None, size=(7656, 7656), operations=5),
    own_filter("own_3x3_uint8", "uint8", [[1, 3, 2], [5, 9, 4], [2, 3, 3]], 5),
    own_filter("own_5x3_uint16", "uint16", [[1, 2, 3, 2, 1], [1, 3, 6, 3, 1], [1, 2, 3, 2, 1]], 5),
    own_filter("own_star9_float", "float", STAR),
]
CATALOGUE_JOBS = [(row.name, row.size_text) for row in ROWS if not row.config]

if __name__ == "__main__":
    print(*(f"{name}@{size}" for name, size in CATALOGUE_JOBS))
