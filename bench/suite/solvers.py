"""The suite's jobs of many steps: solvers in 3D, and a grid so small that launches set its time."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from programs import CATALOGUE
from rows import CUBE, Row, weighted


def star(radius: int) -> Any:
    """Weights that all differ, and add up to 1."""
    side = 2 * radius + 1
    is_on_axis = (np.indices((side,) * 3) == radius).sum(axis=0) >= 2
    weights = is_on_axis * (1 + np.random.default_rng(0).random(is_on_axis.shape))
    return weights / weights.sum()


def variant(name: str, original: str, size: tuple[int, ...], **changes: Any) -> Row:
    config = json.loads((CATALOGUE / f"{original}.json").read_text(encoding="utf-8"))
    config["General"]["BenchmarkName"] = name
    config["Stencil"].update(changes)
    return Row(name, None, size=size, config=config)


def star_solver(name: str, original: str, radius: int) -> Row:
    weights = star(radius)
    row = variant(name, original, CUBE, Constants={"w": weights.tolist()})
    return replace(
        row, formula=lambda _, read: weighted(weights, read), radius=radius, margin=radius
    )


SOLVERS = [
    Row("j3d7pt", None, size=CUBE),
    Row("j3d7pt", None, size=(500, 301, 257)),
    Row("j3d7pt_float", None, size=CUBE),
    star_solver("j3d13pt", "j3d7pt", 2),
    Row("j3d27pt", None, size=CUBE),
    star_solver("star49_float", "j3d7pt_float", 8),
    Row("acoustic8", None, size=CUBE, least_real=0.5),
    Row("fdtd3d", None, size=(384, 384, 384)),
    Row("lbm_d3q19", None, size=(256, 256, 256), least_real=0.5),
    Row("jacobi1000", None, size=(256, 256)),
]
