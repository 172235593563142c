"""A mean, a Gaussian, a dilation and a median of any radius, as a config and from peers."""

from dataclasses import dataclass
from typing import Any

import cupy as cp
import numpy as np
from cupyx.scipy import ndimage
from npp_peer import Npp, Run
from rows import Array
from timing import time_us

BAND_ROWS = 64
SLOW_US = 30_000


@dataclass(frozen=True)
class WideFilter:
    kind: str
    radius: int
    element: str
    dimensions: int = 2

    @property
    def side(self) -> int:
        return 2 * self.radius + 1

    @property
    def weights(self) -> Array:
        """Of one axis."""
        if self.kind == "mean":
            return np.full(self.side, 1 / self.side)
        bell = np.exp(-8 * (np.arange(-self.radius, self.radius + 1) / self.radius) ** 2)
        return bell / bell.sum()

    def config(self, name: str) -> dict[str, Any]:
        window = f"window(src{f', {self.side}' * self.dimensions})"
        cells = self.side**self.dimensions
        expression = {"dilation": f"max({window})", "median": f"median({window})"}.get(
            self.kind, f"separable(src{', w' * self.dimensions})"
        )
        if self.kind == "mean" and "int" in self.element:
            expression = f"(sum({window}) + {cells // 2}) // {cells}"
        return {
            "General": {"BenchmarkName": name},
            "Stencil": {
                "Inputs": [{"Name": "src", "Type": self.element}],
                "Constants": {"w": self.weights.tolist()},
                "Outputs": [{"Name": "dst", "Type": self.element, "Expression": expression}],
            },
        }

    def with_cupy(self, source: Array, target: Array) -> None:
        if self.kind == "gaussian":
            ndimage.gaussian_filter(source, self.radius / 4, output=target, mode="nearest")
            return
        function = {
            "mean": ndimage.uniform_filter,
            "dilation": ndimage.maximum_filter,
            "median": ndimage.median_filter,
        }[self.kind]
        function(source, self.side, output=target, mode="nearest")

    def with_npp(self, like: Array) -> Run | None:
        if self.dimensions == 3:
            return None
        if self.kind == "gaussian":
            return Npp().separable(self.weights, self.weights, like)
        if self.kind == "median":
            return Npp().median_of_padded(self.side, like)
        return (Npp().box if self.kind == "mean" else Npp().dilation)(self.side)

    def peer_time_us(self, peer: str, stencil: Any, source: Array) -> float | None:
        """A slow peer is timed on a band of the image, and that time is scaled up."""
        for image in (source[:BAND_ROWS], source):
            run = self.with_npp(image) if peer == "npp" else self.with_cupy
            if run is None:
                return None
            taken = self._checked_time_us(run, stencil(image), image) * len(source) / len(image)
            if taken > SLOW_US:
                break
        return taken

    def _checked_time_us(self, run: Run, expected: Array, image: Array) -> float:
        result = cp.empty_like(image)
        taken = time_us(lambda _: run(image, result), 1, in_graph=False)
        # The peers truncate, and some do so after each axis.
        tolerance = 1e-4 if image.dtype.kind == "f" else 2.5
        if self.kind in ("dilation", "median"):
            tolerance = 0
        difference = float(cp.abs(result.astype(cp.float64) - expected).max())
        if not difference <= tolerance:
            raise RuntimeError(f"it is off by {difference}")
        return taken
