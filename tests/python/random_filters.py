"""Random calls of `ndimage`, and whether a result is SciPy's."""

import warnings
from typing import NamedTuple

import numpy as np
import scipy.ndimage
from conftest import arrays_of

from stenciltune import ndimage

KINDS = ["bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
KINDS += ["uint8", "float32", "float32", "float64"]
MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
MODES += ["constant", "grid-mirror", "grid-constant", "grid-wrap"]
NAMES = [name for name in ndimage.__all__ if name != "generate_binary_structure"]
LINEAR = ("corr", "conv", "gaussian", "uniform", "sobel", "prewitt", "laplace")
RANKS = ("median", "rank", "percentile")


class Call(NamedTuple):
    name: str
    image: np.ndarray
    options: dict

    def __str__(self):
        return f"{self.name}({self.image.dtype}{self.image.shape}, {self.options})"


class Dice:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, share):
        return self.random.random() < share

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def one_or_each(self, draw, count):
        return draw() if self.chance(0.6) else [draw() for _ in range(count)]

    def image(self, shape, kind):
        """With a flat part, where a weighted sum lands within a bit of a whole number."""
        if kind == "bool":
            return self.random.random(shape) < self.pick(0.2, 0.5, 0.9)
        if "float" in kind:
            image = (self.random.standard_normal(shape) * 40).astype(kind)
        else:
            limits, reach = np.iinfo(kind), self.pick(3, 200, 2**20, 2**32)
            image = self.random.integers(max(limits.min, -reach), min(limits.max, reach) + 1, shape)
        image[tuple(slice(extent // 2) for extent in shape)] = image.flat[0]
        return image.astype(kind)

    def footprint(self, shape):
        cells = self.random.random(shape) < self.pick(0.4, 0.8, 1)
        cells.flat[self.between(0, cells.size - 1)] = True
        return cells

    def weights(self, shape):
        weights = self.pick(
            self.random.standard_normal(shape),
            self.random.integers(-4, 5, shape),
            self.random.integers(-300, 300, shape),
            np.full(shape, 1 / np.prod(shape)),
        )
        return self.pick(weights, weights, weights + np.flip(weights), weights - np.flip(weights))


def random_call(seed, longest=14):
    """`longest` is about the greatest extent of a 3D array."""
    dice = Dice(seed)
    name, rank = NAMES[seed % len(NAMES)], dice.pick(1, 2, 2, 2, 3, 3, 4, 5)
    options = {}
    axes = list(range(rank))
    if name.endswith("1d"):
        axes = [dice.between(-rank, rank - 1)]
        options["axis"] = axes[0]
    elif name in ("sobel", "prewitt", "gaussian_gradient_magnitude"):
        axes = axes[: (rank := min(rank, 3))]
    elif rank > 3 or dice.chance(0.3):
        axes = dice.random.permutation(rank)[: dice.between(1, 3)].tolist()
        # Out of order, they would give a footprint's axes each other's origins.
        options["axes"] = axes if name.startswith(LINEAR[2:]) else sorted(axes)
    most = (40, 19, 5)[len(axes) - 1] if dice.chance(0.15) else (7, 5, 3)[len(axes) - 1]
    sizes = [dice.between(1, most) for _ in axes]
    greatest = int(longest ** (3 / max(rank, 2)))
    shape = [dice.pick(1, 3, dice.between(2, greatest), greatest) for _ in range(rank)]
    # SciPy's own reflection is wrong for a window of several times the array's extent.
    shape = [max(extent, max(sizes) // 2) if extent > 1 else 1 for extent in shape]
    shape = shape if rank > 1 else [max(*shape, *sizes)]
    image = dice.image(shape, dice.pick(*KINDS))
    options |= _window_options(dice, name, image, sizes)
    # Along one axis, SciPy's rank filters write the input's type whatever the output's is.
    if dice.chance(0.3) and not (rank == 1 and name.startswith(RANKS)):
        options["output"] = dice.pick(*KINDS[1:])
    return Call(name, image, options)


def _window_options(dice, name, image, sizes):
    count, is_line = len(sizes), name.endswith("1d")
    origin = [dice.pick(0, 0, dice.between(-(size // 2), (size - 1) // 2)) for size in sizes]
    options = {"origin": origin[0] if is_line else origin}
    if name.startswith("binary"):
        structure = dice.footprint(sizes)
        options = options | {"structure": structure} if dice.chance(0.7) else {}
        # An element that shrinks or grows is sure to end.
        options["iterations"] = dice.pick(1, 1, 2, 5, 1 if options else 0)
        mask = dice.pick(None, None, dice.image(image.shape, dice.pick("bool", "uint8")))
        return options | {"border_value": dice.pick(0, 1), "mask": mask, "brute_force": True}
    by_axis = not is_line and name.startswith(LINEAR[2:])
    mode = dice.one_or_each(lambda: dice.pick(*MODES), count) if by_axis else dice.pick(*MODES)
    border = {"mode": mode, "cval": dice.pick(0.0, 0, 1, 7, -3, 2.5, 300)}
    if name.startswith(("corr", "conv")):
        return options | border | {"weights": dice.weights(sizes)}
    if name.startswith("gaussian"):
        draw = (lambda each: each()) if is_line else (lambda each: dice.one_or_each(each, count))
        border["sigma"] = draw(lambda: dice.random.uniform(0.1, max(sizes) / 4 + 0.2))
        if name.startswith("gaussian_filter"):
            border["order"] = draw(lambda: dice.pick(0, 0, 0, 1, 2, 3))
        return border | dice.pick({}, {"truncate": 2.5}, {"radius": dice.between(0, 4)})
    if name in ("sobel", "prewitt"):
        return border | {"axis": dice.between(-count, count - 1)}
    if name == "laplace":
        return border
    options |= border
    if is_line or name == "uniform_filter":
        return options | {"size": sizes[0] if is_line else sizes}
    is_rank = name.startswith(RANKS)
    # Along one axis, SciPy's rank filters pass over a footprint's holes.
    is_box = dice.chance(0.4) or (is_rank and image.ndim == 1)
    options |= {"size": sizes} if is_box else {"footprint": dice.footprint(sizes)}
    cells = np.prod(sizes) if is_box else options["footprint"].sum()
    if name == "rank_filter":
        options["rank"] = dice.between(-cells, cells - 1)
    elif name == "percentile_filter":
        options["percentile"] = dice.random.uniform(-100, 100)
    elif not name.endswith("filter") and np.prod(sizes) < 50 and dice.chance(0.3):
        options["structure"] = dice.random.integers(-9, 10, sizes) / dice.pick(1, 1, 4)
        options.pop("size", None)
    return options


def agrees_with_scipy(call, arrays):
    """False if the call is refused, as SciPy refuses it or as unsupported. Else it asserts."""
    name, image, options = call
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # The root of a sum that has wrapped.
        try:
            expected = getattr(scipy.ndimage, name)(image, **options)
        except (TypeError, ValueError, RuntimeError):
            return False
    try:
        result = arrays.download(getattr(ndimage, name)(arrays.upload(image), **options))
    except NotImplementedError:
        return False
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape), str(call)
    if expected.dtype.kind != "f" or not name.startswith(LINEAR):
        expected = expected != 0 if expected.dtype == bool else expected
        np.testing.assert_array_equal(result, expected, str(call))
        return True
    largest = max(np.abs(image.astype(float)).max(), abs(options["cval"]))
    gain = np.abs(options["weights"]).sum() if "weights" in options else 32
    scale = max(largest * gain, np.abs(expected).max())
    tolerance = 16 * np.finfo(expected.dtype).eps * scale
    np.testing.assert_allclose(result, expected, 0, tolerance, err_msg=str(call))
    return True


def count_agreeing(library, seeds, longest=14):
    arrays = arrays_of(library)
    return sum(agrees_with_scipy(random_call(seed, longest), arrays) for seed in seeds)
