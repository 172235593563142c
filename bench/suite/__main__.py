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
from measurement import PLAIN, Measurement
from programs import PROGRAMS
from rows import ROWS, Row
from shapes import SHAPES
from solvers import SOLVERS
from table import print_line
from windows import WINDOWS, WindowMeasurement

PEER_NAMES = {"npp": "NPP", "cupy": "CuPy", "torch": "torch.compile", "jax": "JAX"}


def measure(row: Row, peers: list[str], budget: str) -> dict[str, Any]:
    measurement = (WindowMeasurement if row in WINDOWS else Measurement)(row, budget)
    result = measurement.ours()
    if row in PROGRAMS:
        result["unfused_us"] = measurement.unfused()
    if row in SOLVERS:
        result["gigacells_per_second"] = (
            math.prod(row.size) * result["steps"] / result["time_us"] / 1e3
        )
        result["plain_us"] = measurement.variant(result["steps"], **PLAIN)
    else:
        result["plain_us"] = measurement.variant(**PLAIN)
    for peer in peers:
        try:
            result[f"{peer}_us"] = measurement.peer(peer)
        except Exception as error:  # A peer's failure, of whatever kind, costs only its own cell.
            print(f"{row.name}: no time for {peer}: {error}", file=sys.stderr)
    return result


def solver_cells_of(result: dict[str, Any]) -> list[str]:
    """Times are for one step, and so is the floor."""
    a_step = (result[key] / result["steps"] for key in ("time_us", "plain_us"))
    times = [
        f"{time:,.2f}" if time < 10 else f"{time:,.0f}" for time in (result["floor_us"], *a_step)
    ]
    return [result["name"], result["size"], *times, f"{result['gigacells_per_second']:.0f}"]


def cells_of(result: dict[str, Any], others: list[str]) -> list[str]:
    floor, time = result["floor_us"], result["time_us"]
    times = (result.get(f"{other}_us") for other in others)
    ours = [result["name"], result["size"], f"{floor:,.1f}", f"{time:,.1f}", f"{time / floor:.2f}"]
    return ours + [f"{other:,.0f}" if other else "" for other in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="rows to run (default: all)")
    parser.add_argument("--programs", action="store_true", help="the rows of several stages")
    parser.add_argument("--shapes", action="store_true", help="the rows of unlike images")
    parser.add_argument("--solvers", action="store_true", help="the rows of many steps")
    parser.add_argument("--windows", action="store_true", help="the rows of wide windows")
    parser.add_argument("--peers", default="npp", help="any of npp,cupy,torch,jax (default: npp)")
    parser.add_argument("--budget", default="15s", help="for a row that has to be tuned")
    parser.add_argument("--output", type=Path, help="also write the results here, as JSON")
    options = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    gpu = cp.cuda.runtime.getDeviceProperties(cp.cuda.Device().id)["name"].decode()
    stream = cp.cuda.Stream(non_blocking=True)
    peers = list(filter(None, options.peers.split(",")))
    others = ["plain", *(["unfused"] if options.programs else []), *peers]
    if options.windows:
        others.insert(0, "smooth")
    headings = ["Stencil", "Size", "Floor", "Time", "Over floor"]
    headings += [PEER_NAMES.get(other, other.title()) for other in others]
    if options.solvers:
        headings = ["Stencil", "Size", "One pass", "A step", "Plain", "Gcells/s"]
    print_line(*headings)
    print_line("---", "---", *["--:"] * (len(headings) - 2))
    tables = [(options.programs, PROGRAMS), (options.shapes, SHAPES), (options.solvers, SOLVERS)]
    tables.append((options.windows, WINDOWS))
    rows = next((table for is_chosen, table in tables if is_chosen), ROWS)
    results = []
    for row in (row for row in rows if not options.names or row.name in options.names):
        with stream:  # Not `use`, which CuPy forgets after its own `with`.
            results.append(measure(row, peers, options.budget))
        print_line(
            *(solver_cells_of(results[-1]) if options.solvers else cells_of(results[-1], others))
        )
        if options.output:
            options.output.write_text(json.dumps({"gpu": gpu, "rows": results}, indent=1) + "\n")
        cp.get_default_memory_pool().free_all_blocks()


if __name__ == "__main__":
    main()
