"""One row's images on the GPU, and its checked times."""

import math
import time
from typing import Any

import cupy as cp
import numpy as np
from array_peers import ARRAY_PEERS, padded, with_cupy
from cupyx.scipy import ndimage
from npp_peer import Npp
from rows import Array, Row, fitted_blur
from timing import copies_for, copy_time_us, peak_rate, time_us

import stenciltune

PLAIN = {
    "use_registers": 0,
    "block_size_x": 32,
    "block_size_y": 8,
    "block_size_z": 1,
    "tile_size_x": 1,
    "tile_size_y": 1,
    "tile_size_z": 1,
    "start_early": 0,
    "max_registers": 0,
}
REGISTER_TILE = {
    "block_size_x": 64,
    "block_size_y": 2,
    "load_bytes": 16,
    "store_bytes": 16,
    "tile_size_y": 4,
    "strip_length": 0,
    "queued_tiles": 0,
    "prefetch": 0,
    "max_registers": 0,
}
PLAIN_STEPS = 24


def random_image(shape: tuple[int, ...], element: str, least_real: float) -> Array:
    if "int" in element:
        return cp.random.randint(0, np.iinfo(element).max + 1, shape, dtype=cp.int32).astype(
            element
        )
    return cp.random.random(shape, dtype=element) + least_real


def largest_difference(row: Row, a: Array, b: Array) -> float:
    inner = tuple(slice(row.margin, -row.margin or None) for _ in row.size)
    return float(cp.abs(a[inner].astype(cp.float32) - b[inner].astype(cp.float32)).max())


class Measurement:
    def __init__(self, row: Row, budget: str) -> None:
        self.row = row
        self.stencil = stenciltune.stencil(row.config or row.name)
        known = self.stencil.best(row.size)
        started = time.perf_counter()
        if known.kind != "exact" or known.is_stale:
            self.stencil.tune(row.size, budget=budget)
        self.tuning_s = time.perf_counter() - started
        described = self.stencil.description
        types = {**described.inputs, **described.outputs}
        arrays = [(self.stencil.shape(name, row.size).array_shape, t) for name, t in types.items()]
        self.traffic = sum(math.prod(shape) * cp.dtype(t).itemsize for shape, t in arrays)
        images = [
            [random_image(shape, t, row.least_real) for shape, t in arrays]
            for _ in range(copies_for(self.traffic * described.steps))
        ]
        self.inputs = [copy[: len(described.inputs)] for copy in images]
        self.outputs = [copy[len(described.inputs) :] for copy in images]
        self.steps = described.steps
        self.scratch = cp.empty(max(1, self.stencil.scratch_bytes(row.size)), cp.uint8)

    def launch(self, stencil: stenciltune.Stencil, steps: int, copy: int) -> None:
        stencil(
            *self.inputs[copy],
            out=self.outputs[copy],
            arguments=self.row.arguments,
            steps=steps,
            scratch=self.scratch,
        )

    def results(self, stencil: stenciltune.Stencil, steps: int) -> list[Array]:
        for output in self.outputs[0]:
            output.fill(77)
        self.launch(stencil, steps, 0)
        return [output.copy() for output in self.outputs[0]]

    def check(
        self, who: str, results: list[Array], expected: list[Array], integer_tolerance: int = 0
    ) -> None:
        for result, right in zip(results, expected, strict=True):
            tolerance = integer_tolerance if right.dtype.kind in "iu" else 1e-4
            difference = largest_difference(self.row, result, right)
            if not difference <= tolerance:
                raise RuntimeError(f"{who} is off by {difference}")

    def variant(self, most_steps: int = PLAIN_STEPS, /, **settings: int) -> float:
        """The time with some parameters fixed, which must not change a bit."""
        stencil, steps = self.stencil.with_settings(**settings), min(self.steps, most_steps)
        pairs = zip(self.results(stencil, steps), self.results(self.stencil, steps), strict=True)
        if not all(cp.array_equal(*pair) for pair in pairs):
            raise RuntimeError(f"the tuned kernel differs from that with {settings}")
        few = time_us(lambda i: self.launch(stencil, steps, i), len(self.inputs))
        return few * self.steps / steps

    def unfused(self) -> float:
        """A kernel a level: with the winner's other parameters, or with a usual register tile."""
        cut = {"fused_levels": 1, "inline_stages": 0}
        run = 16 // self.inputs[0][0].itemsize
        return min(self.variant(**cut), self.variant(**cut, **REGISTER_TILE, tile_size_x=run))

    def ours(self) -> dict[str, Any]:
        row, element = self.row, self.outputs[0][0].dtype
        if row.formula:
            inputs = [padded(row, image) for image in self.inputs[0]]
            expected = with_cupy(row, element.name)(*inputs)
            self.check("stenciltune", self.results(self.stencil, 1), expected)
        if row.whole:
            pairs = zip(self.results(self.stencil, 1), row.whole(*self.inputs[0]), strict=True)
            if not all(cp.allclose(ours, right, rtol=1e-6, atol=0) for ours, right in pairs):
                raise RuntimeError("stenciltune differs from the array formula")
        operations = row.operations * math.prod(row.size) * self.steps
        arithmetic = operations / peak_rate(element == cp.float64)
        return {
            "name": row.name,
            "size": row.size_text,
            "steps": self.steps,
            "tuning_s": self.tuning_s,
            "floor_us": max(copy_time_us(self.traffic), arithmetic * 1e6),
            "time_us": time_us(
                lambda i: self.launch(self.stencil, self.steps, i), len(self.inputs)
            ),
        }

    def cupy_filter(self, expected: list[Array]) -> float:
        """CuPy's ready filter, which is often faster than its formula."""
        if not self.row.ndimage:
            return math.inf
        run = self.row.ndimage(cp, ndimage, expected[0].ndim)
        self.check("CuPy's filter", [run(*self.inputs[0])], expected, 1)
        return time_us(lambda i: run(*self.inputs[i]), len(self.inputs), in_graph=False)

    def npp(self, expected: list[Array]) -> float | None:
        source, result = self.inputs[0][0], self.outputs[0][0]
        run = Npp().filter_for(self.row, source)
        if run is None:
            return None
        result.fill(77)
        taken = time_us(
            lambda i: run(*self.inputs[i], *self.outputs[i]), len(self.inputs), in_graph=False
        )
        if self.row.name.startswith("gaussian"):  # NPP's Gaussians are not binomial.
            blur = fitted_blur(self.row, source[:256, :256].get(), result[:256, :256].get())
            expected = with_cupy(blur, "uint8")(padded(blur, source))
        self.check("npp", [result], expected, 1)  # NPP rounds in its own way.
        return taken

    def peer(self, name: str) -> float | None:
        if not self.row.formula:
            return None
        expected = self.results(self.stencil, 1)
        if name == "npp":
            return self.npp(expected)
        inputs = [[padded(self.row, image) for image in images] for images in self.inputs]
        a_step, results = ARRAY_PEERS[name](self.row, inputs, expected[0].dtype.name)
        self.check(name, results, expected)
        if name == "cupy":
            a_step = min(a_step, self.cupy_filter(expected))
        return a_step * self.steps
