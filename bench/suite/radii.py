#!/usr/bin/env python3
"""Times four filters against their radius, untuned and beside CuPy's, and writes that as JSON.

bench/draw_radii.py draws it. Times are microseconds for a 3840x2160 image.
"""

import argparse
import itertools
import json
import multiprocessing
import sys
import tempfile
from pathlib import Path
from typing import Any

import cupy as cp
from measurement import random_image
from timing import copies_for, time_us
from wide_filters import BAND_ROWS, WideFilter

import stenciltune

SIZE = (3840, 2160)
RADII = (1, 2, 3, 4, 6, 8, 12, 16, 25, 50, 127)
WIDEST_MEDIAN = 25  # Past it, CuPy takes minutes.


def opened(wide: WideFilter, folder: str) -> stenciltune.Stencil:
    return stenciltune.Library(Path(folder) / "empty.db").stencil(wide.config(wide.kind))


def fill_caches(wide: WideFilter, folder: str) -> None:
    """Both libraries compile at a first call, and keep the kernels on the disk."""
    stencil = opened(wide, folder)
    image = cp.zeros(SIZE[::-1], wide.element)
    stencil(image)
    stencil(image[:BAND_ROWS])
    wide.with_cupy(image[:2, :BAND_ROWS].copy(), cp.empty((2, BAND_ROWS), wide.element))
    cp.cuda.get_current_stream().synchronize()


def measure(wide: WideFilter, stencil: stenciltune.Stencil) -> dict[str, Any]:
    source = random_image(SIZE[::-1], wide.element, 0)
    pairs = [(source.copy(), cp.empty_like(source)) for _ in range(copies_for(2 * source.nbytes))]
    scratch = cp.empty(max(1, stencil.scratch_bytes(SIZE)), cp.uint8)
    if wide.kind == "median" and wide.radius > 2:
        del pairs[1:]  # Where its image comes from does not matter.
    try:
        cupy_us = wide.peer_time_us("cupy", stencil, source)
    except RuntimeError as error:
        print(f"CuPy fails on {wide}: {error}", file=sys.stderr)
        cupy_us = None
    return {
        "kind": wide.kind,
        "element": wide.element,
        "radius": wide.radius,
        "time_us": time_us(
            lambda i: stencil(pairs[i][0], out=pairs[i][1], scratch=scratch), len(pairs)
        ),
        "cupy_us": cupy_us,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    filters = [
        WideFilter(kind, radius, element)
        for kind, element, radius in itertools.product(
            ("mean", "gaussian", "dilation", "median"), ("uint8", "uint16", "float32"), RADII
        )
        if kind != "median" or radius <= WIDEST_MEDIAN
    ]
    points = []
    with tempfile.TemporaryDirectory() as folder, cp.cuda.Stream(non_blocking=True):
        with multiprocessing.get_context("spawn").Pool() as pool:
            pool.starmap(fill_caches, [(wide, folder) for wide in filters], chunksize=1)
        for wide in filters:
            points.append(measure(wide, opened(wide, folder)))
            output.write_text(json.dumps(points, indent=1) + "\n")


if __name__ == "__main__":
    main()
