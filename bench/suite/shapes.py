"""The suite's programs whose images differ in shape, each written again for whole arrays."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx.scipy import ndimage
from rows import SOBEL, Array, Row

BINOMIAL5 = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])
GREY = "(77 * rgb[0](0, 0) + 150 * rgb[1](0, 0) + 29 * rgb[2](0, 0) + 128) >> 8"


def filtered(image: Array, weights: Any, mode: str = "nearest") -> Array:
    table = cp.asarray(weights, cp.float64)
    return ndimage.correlate(image.astype(cp.float64), table, mode=mode).astype(cp.int32)


def own(name: str, whole: Any, size: tuple[int, ...] = (8192, 8192), **stencil: Any) -> Row:
    config = {"General": {"BenchmarkName": name}, "Stencil": stencil}
    return Row(name, None, size=size, config=config, whole=whole)


def grey_sobel(rgb: Array) -> list[Array]:
    red, green, blue = (rgb[..., channel].astype(cp.int32) for channel in range(3))
    grey = (77 * red + 150 * green + 29 * blue + 128) >> 8
    return [cp.stack([filtered(grey, SOBEL), filtered(grey, SOBEL.T)], axis=-1)]


def jacobi_residual(u: Array, f: Array) -> list[Array]:
    new = u.copy()
    new[1:-1, 1:-1] = (u[:-2, 1:-1] + u[1:-1, :-2] + u[2:, 1:-1] + u[1:-1, 2:] - f[1:-1, 1:-1]) / 4
    return [new, ((new - u) ** 2).sum(dtype=cp.float64)[None]]


def pyramid_up(source: Array) -> list[Array]:
    spread = cp.pad(cp.pad(source, (1, 0), "reflect"), (0, 1), "edge")
    sparse = cp.zeros([2 * extent for extent in spread.shape], cp.uint8)
    sparse[::2, ::2] = spread
    return [(filtered(sparse, BINOMIAL5)[2:-2, 2:-2] + 32) >> 6]


SHAPES = [
    own(
        "grey_sobel",
        grey_sobel,
        Inputs=[{"Name": "rgb", "Type": "uint8", "Channels": 3}],
        Stages=[{"Name": "grey", "Expression": GREY}],
        Constants={"d": [-1, 0, 1], "w": [1, 2, 1]},
        Outputs=[
            {
                "Name": "slope",
                "Type": "int16",
                "Expression": "[separable(grey, d, w), separable(grey, w, d)]",
            }
        ],
    ),
    own(
        "blur_curve",
        lambda source, curve: [curve[filtered(source, np.outer([1, 2, 1], [1, 2, 1])) >> 4]],
        Inputs=[{"Name": "src", "Type": "uint8"}],
        Tables=[{"Name": "curve", "Type": "uint8", "Length": 256}],
        Outputs=[
            {
                "Name": "dst",
                "Type": "uint8",
                "Expression": "curve[separable(src, [1, 2, 1], [1, 2, 1]) >> 4]",
            }
        ],
    ),
    Row(
        "pyramid_down",
        None,
        whole=lambda source: [(filtered(source, BINOMIAL5, "mirror")[::2, ::2] + 128) >> 8],
    ),
    Row("pyramid_up", None, size=(4096, 4096), whole=pyramid_up),
    own(
        "jacobi_residual",
        jacobi_residual,
        Inputs=[{"Name": "u", "Type": "float"}, {"Name": "f", "Type": "float"}],
        Let=[
            {
                "Name": "new",
                "Expression": "(u(0, -1) + u(-1, 0) + u(0, 1) + u(1, 0) - f(0, 0)) * 0.25",
            }
        ],
        Outputs=[{"Name": "next", "Type": "float", "Expression": "new", "Feeds": "u"}],
        Reductions=[{"Name": "change", "Op": "sum", "Expression": "(new - u(0, 0)) ** 2"}],
        Border="interior",
    ),
    Row("demosaic", None),
    Row("guided_bilateral", None, operations=100),
    Row("multigrid", None, size=(4097, 4097)),
]
