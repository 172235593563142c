#!/usr/bin/env python3
"""Draws docs/radii.png from the file that bench/suite/radii.py writes. It needs Matplotlib."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "radii.png"
COLOURS = {"uint8": "#1f63b5", "uint16": "#1b9e77", "float32": "#d95f02"}
SERIES = (("time_us", "o-", "{}"), ("cupy_us", ":", "{}, CuPy"))


def main() -> None:
    points = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    kinds = list(dict.fromkeys(point["kind"] for point in points))
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    for kind, axes in zip(kinds, figure.subplots(1, len(kinds), squeeze=False)[0], strict=True):
        for element, colour in COLOURS.items():
            own = [p for p in points if (p["kind"], p["element"]) == (kind, element)]
            for key, style, label in SERIES:
                radii, times = ([point[name] for point in own] for name in ("radius", key))
                axes.plot(radii, times, style, color=colour, ms=3, label=label.format(element))
        axes.set(title=kind, xlabel="Radius", xscale="log", yscale="log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(color="#eeeeee")
    figure.axes[0].set_ylabel("µs for 3840x2160")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    figure.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main()
