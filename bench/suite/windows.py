"""The suite's wide windows."""

from typing import Any

import cupy as cp
from measurement import Measurement
from rows import Row
from timing import time_us
from wide_filters import WideFilter

FILTERS = {
    "box51": WideFilter("mean", 25, "uint8"),
    "box101": WideFilter("mean", 50, "uint8"),
    "dilate31": WideFilter("dilation", 15, "uint8"),
    "dilate101": WideFilter("dilation", 50, "uint8"),
    "gaussian65": WideFilter("gaussian", 32, "float32"),
    "gaussian129": WideFilter("gaussian", 64, "float32"),
    "gaussian25_3d": WideFilter("gaussian", 12, "float32", dimensions=3),
    "median7_float": WideFilter("median", 3, "float32"),
    **{f"median{side}": WideFilter("median", side // 2, "uint8") for side in (9, 15, 31, 51)},
}

WINDOWS = [
    Row(
        name,
        None,
        size=(8192, 8192) if wide.dimensions == 2 else (512, 512, 512),
        config=wide.config(name),
        operations=wide.side * wide.dimensions if wide.kind == "gaussian" else 0,
    )
    for name, wide in FILTERS.items()
]


class WindowMeasurement(Measurement):
    def peer(self, name: str) -> float | None:
        if name not in ("npp", "cupy"):
            return None
        return FILTERS[self.row.name].peer_time_us(name, self.stencil, self.inputs[0][0])

    def ours(self) -> dict[str, Any]:
        result = super().ours()
        if FILTERS[self.row.name].kind == "median":
            result["smooth_us"] = self.on_smooth_image()
        return result

    def on_smooth_image(self) -> float:
        """Waves with a period of some hundred pixels, over the type's whole range."""
        source, target = self.inputs[0][0], self.outputs[0][0]
        y, x = (cp.arange(extent, dtype=cp.float32) for extent in source.shape)
        waves = 0.5 + 0.25 * cp.sin(x / 61)[None, :] + 0.25 * cp.sin(y / 47)[:, None]
        image = (waves * (1 if source.dtype.kind == "f" else 255)).astype(source.dtype)
        return time_us(lambda _: self.stencil(image, out=target, scratch=self.scratch), 1)
