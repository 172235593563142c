#!/usr/bin/env python3
"""Draws docs/performance.png from the suite's table in docs/performance.md. It needs Matplotlib."""

import itertools
import math
from pathlib import Path

from matplotlib.figure import Figure

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
SERIES = (
    ("plain kernel", ("Plain",), "x", "#888888"),
    ("fastest peer", ("NPP", "CuPy", "torch.compile", "JAX"), "D", "#d95f02"),
    ("stenciltune", ("Time",), "o", "#1f63b5"),
)


def read_table() -> list[dict[str, str]]:
    lines = PAGE.read_text(encoding="utf-8").splitlines()
    rest = itertools.dropwhile(lambda line: not line.startswith("| Stencil | Size |"), lines)
    headings, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in itertools.takewhile(bool, rest)
    )
    return [dict(zip(headings, row, strict=True)) for row in rows]


def least(row: dict[str, str], columns: tuple[str, ...]) -> float:
    times = (float(row[column].replace(",", "")) for column in columns if row.get(column))
    return min(times, default=math.nan)


def main() -> None:
    rows = read_table()
    names = [f"{row['Stencil']} {row['Size']}".removesuffix(" 8192x8192") for row in rows]
    figure = Figure(figsize=(8, 1.2 + 0.25 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for label, columns, marker, colour in SERIES:
        ratios = [least(row, columns) / least(row, ("Floor",)) for row in rows]
        axes.plot(ratios, names, marker, color=colour, label=label, markersize=5)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Time over the floor (lower is better)")
    axes.invert_yaxis()
    axes.grid(color="#eeeeee")
    figure.legend(loc="outside upper center", ncols=len(SERIES), frameon=False, reverse=True)
    figure.savefig(PAGE.with_suffix(".png"), dpi=110)


if __name__ == "__main__":
    main()
