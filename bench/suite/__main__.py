"""Times the suite through the library's Python call, beside the floor, the plain kernel and peers.

Run it as `python3 bench/suite`, with stenciltune and CuPy installed. A row that has no current
result for this GPU is tuned first. Every kernel that is timed is checked, over up to 24 steps. It
prints a Markdown table, in microseconds.
"""

import argparse
import json
import math
import os
import sys
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np
from array_peers import ARRAY_PEERS, padded, with_cupy
from cupyx.scipy import ndimage
from npp_peer import Npp
from rows import ROWS, Array, Row, fitted_blur
from table import print_line
from timing import copies_for, copy_time_us, peak_rate, time_us

import stenciltune

NUMPY_TYPES = {"float": "float32", "double": "float64"}
PEER_NAMES = {"npp": "NPP", "cupy": "CuPy", "torch": "torch.compile", "jax": "JAX"}
PLAIN_STEPS = 24


def random_image(shape: tuple[int, ...], element: str) -> Array:
    if "int" in element:
        return cp.random.randint(0, np.iinfo(element).max + 1, shape, dtype=cp.int32).astype(
            element
        )
    return cp.random.random(shape, dtype=element)


def largest_difference(row: Row, a: Array, b: Array) -> float:
    inner = tuple(slice(1, -1) if row.is_interior else slice(None) for _ in row.size)
    return float(cp.abs(a[inner].astype(cp.float32) - b[inner].astype(cp.float32)).max())


class Measurement:
    def __init__(self, row: Row, budget: str) -> None:
        self.row = row
        self.stencil = stenciltune.stencil(row.config or row.name)
        known = self.stencil.best(row.size)
        if known.kind != "exact" or known.is_stale:
            self.stencil.tune(row.size, budget=budget)
        described = self.stencil.description
        shape = (*row.size[::-1], *([described.channels] if described.channels else []))
        types = [
            NUMPY_TYPES.get(t, t) for t in (*described.inputs.values(), *described.outputs.values())
        ]
        self.traffic = math.prod(shape) * sum(cp.dtype(t).itemsize for t in types)
        self.images = [
            [random_image(shape, t) for t in types] for _ in range(copies_for(self.traffic))
        ]
        self.steps = described.steps
        self.scratch = cp.empty(max(1, self.stencil.scratch_bytes(row.size)), cp.uint8)

    def launch(self, stencil: stenciltune.Stencil, steps: int, copy: int) -> Array:
        *inputs, output = self.images[copy]
        return stencil(
            *inputs, out=output, arguments=self.row.arguments, steps=steps, scratch=self.scratch
        )

    def check(self, who: str, result: Array, expected: Array, integer_tolerance: int = 0) -> None:
        tolerance = integer_tolerance if expected.dtype.kind in "iu" else 1e-4
        difference = largest_difference(self.row, result, expected)
        if not difference <= tolerance:
            raise RuntimeError(f"{who} is off by {difference}")

    def ours(self) -> dict[str, Any]:
        row, copies = self.row, len(self.images)
        plain = self.stencil.with_settings(
            use_registers=0,
            block_size_x=32,
            block_size_y=8,
            block_size_z=1,
            tile_size_x=1,
            tile_size_y=1,
            tile_size_z=1,
        )
        few_steps = min(self.steps, PLAIN_STEPS)
        expected = self.launch(plain, few_steps, 0).copy()
        self.images[0][-1].fill(77)
        if not cp.array_equal(self.launch(self.stencil, few_steps, 0), expected):
            raise RuntimeError("the tuned kernel differs from the plain one")
        if row.formula:
            inputs = [padded(row, image) for image in self.images[0][:-1]]
            self.check("stenciltune", expected, with_cupy(row, expected.dtype.name)(*inputs))
        arithmetic = (
            row.operations
            * math.prod(row.size)
            * self.steps
            / peak_rate(expected.dtype == cp.float64)
        )
        return {
            "name": row.name,
            "size": row.size_text,
            "steps": self.steps,
            "floor_us": max(copy_time_us(self.traffic), arithmetic * 1e6),
            "time_us": time_us(lambda i: self.launch(self.stencil, self.steps, i), copies),
            "plain_us": time_us(lambda i: self.launch(plain, few_steps, i), copies)
            * self.steps
            / few_steps,
        }

    def cupy_filter(self, expected: Array) -> float:
        """CuPy's ready filter, which is often faster than its formula."""
        if not self.row.ndimage:
            return math.inf
        run = self.row.ndimage(cp, ndimage, expected.ndim)
        self.check("CuPy's filter", run(self.images[0][0]), expected, 1)
        return time_us(lambda i: run(self.images[i][0]), len(self.images), in_graph=False)

    def peer(self, name: str) -> float | None:
        if not self.row.formula:
            return None
        expected = self.launch(self.stencil, 1, 0).copy()
        if name != "npp":
            inputs = [[padded(self.row, image) for image in images[:-1]] for images in self.images]
            time, result = ARRAY_PEERS[name](self.row, inputs, expected.dtype.name)
            self.check(name, result, expected)
            return min(time, self.cupy_filter(expected)) if name == "cupy" else time
        run = Npp().filter_for(self.row, self.images[0][0])
        if run is None:
            return None
        self.images[0][-1].fill(77)
        time = time_us(lambda i: run(*self.images[i]), len(self.images), in_graph=False)
        source, result = self.images[0]
        if self.row.name.startswith("gaussian"):  # NPP's Gaussians are not binomial.
            blur = fitted_blur(self.row, source[:256, :256].get(), result[:256, :256].get())
            expected = with_cupy(blur, "uint8")(padded(blur, source))
        self.check(name, result, expected, 1)  # NPP rounds in its own way.
        return time


def measure(row: Row, peers: list[str], budget: str) -> dict[str, Any]:
    measurement = Measurement(row, budget)
    result = measurement.ours()
    for peer in peers:
        try:
            result[f"{peer}_us"] = measurement.peer(peer)
        except Exception as error:  # A peer's failure, of whatever kind, costs only its own cell.
            print(f"{row.name}: no time for {peer}: {error}", file=sys.stderr)
    return result


def cells_of(result: dict[str, Any], peers: list[str]) -> list[str]:
    floor, time = result["floor_us"], result["time_us"]
    others = (result.get(f"{other}_us") for other in ("plain", *peers))
    ours = [result["name"], result["size"], f"{floor:,.1f}", f"{time:,.1f}", f"{time / floor:.2f}"]
    return ours + [f"{other:,.0f}" if other else "" for other in others]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="rows to run (default: all)")
    parser.add_argument("--peers", default="npp", help="any of npp,cupy,torch,jax (default: npp)")
    parser.add_argument("--budget", default="15s", help="for a row that has to be tuned")
    parser.add_argument("--output", type=Path, help="also write the results here, as JSON")
    options = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    gpu = cp.cuda.runtime.getDeviceProperties(cp.cuda.Device().id)["name"].decode()
    stream = cp.cuda.Stream(non_blocking=True)
    peers = list(filter(None, options.peers.split(",")))
    headings = ["Stencil", "Size", "Floor", "Time", "Over floor", "Plain"]
    print_line(*headings, *(PEER_NAMES[peer] for peer in peers))
    print_line("---", "---", *["--:"] * (len(headings) + len(peers) - 2))
    results = []
    for row in (row for row in ROWS if not options.names or row.name in options.names):
        with stream:  # Not `use`, which CuPy forgets after its own `with`.
            results.append(measure(row, peers, options.budget))
        print_line(*cells_of(results[-1], peers))
        if options.output:
            options.output.write_text(json.dumps({"gpu": gpu, "rows": results}, indent=1) + "\n")
        cp.get_default_memory_pool().free_all_blocks()


if __name__ == "__main__":
    main()
