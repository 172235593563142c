"""Measures what a user meets before and during tuning, on stencils that the project has not seen.

For each, it prints the first call with an empty cache, the untuned and the tuned kernel's times on
ordinary data, the time that `stenciltune tune` takes, and that command's own figure for its winner.
"""

import argparse
import json
import math
import multiprocessing
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cupy as cp
from rows import Array
from table import print_line
from timing import copies_for, time_us
from unseen_stencils import UNSEEN

import stenciltune

Result = dict[str, Any]


def size_of(name: str) -> tuple[int, ...]:
    return tuple(map(int, UNSEEN[name]["Stencil"]["Sizes"][0].split("x")))


def opened(name: str, folder: Path, database: str) -> stenciltune.Stencil:
    return stenciltune.Library(folder / database, kernel_cache=folder / name).stencil(UNSEEN[name])


def blank_images(stencil: stenciltune.Stencil, name: str, types: Any) -> list[Array]:
    return [cp.zeros(stencil.shape(i, size_of(name)).array_shape, t) for i, t in types.items()]


def first_call_seconds(name: str, folder: Path) -> float:
    """From the config to the result, in a process that has only opened the GPU."""
    cp.zeros(1)
    start = time.perf_counter()
    stencil = opened(name, folder, "empty.db")
    stencil(*blank_images(stencil, name, stencil.description.inputs))
    cp.cuda.Device().synchronize()
    return time.perf_counter() - start


def tune(name: str, folder: Path, options: argparse.Namespace) -> Result:
    config = folder / f"{name}.json"
    config.write_text(json.dumps(UNSEEN[name]), encoding="utf-8")
    words: list[str | Path] = [
        "tune",
        config,
        "--budget",
        f"{options.budget}s",
        "--db",
        folder / "tuned.db",
        "--json",
    ]
    start = time.perf_counter()
    (tuned,) = json.loads(subprocess.check_output([options.program, *words]))["results"]
    return {
        "tuning_s": time.perf_counter() - start,
        "candidates": tuned["evaluated"],
        "reported_us": 1e3 * tuned["best"]["time_ms"],
        "winner": tuned["best"]["configuration"],
    }


def time_both(name: str, untuned: stenciltune.Stencil, tuned: stenciltune.Stencil) -> Result:
    """They must give the same bits."""
    described = tuned.description

    def images() -> tuple[list[Array], list[Array]]:
        inputs = blank_images(tuned, name, described.inputs)
        for image in inputs:
            unit = cp.random.random(image.shape, dtype=cp.float32)
            image[...] = unit + 0.5 if image.dtype.kind == "f" else unit * cp.iinfo(image.dtype).max
        return inputs, blank_images(tuned, name, described.outputs)

    copies = [images()]
    traffic = sum(image.nbytes for part in copies[0] for image in part)
    copies += [images() for _ in range(1, copies_for(traffic * described.steps))]
    scratch = cp.empty(
        max(1, *(s.scratch_bytes(size_of(name)) for s in (untuned, tuned))), cp.uint8
    )

    def timed(stencil: stenciltune.Stencil) -> tuple[float, list[Array]]:
        taken = time_us(
            lambda i: stencil(*copies[i][0], out=copies[i][1], scratch=scratch), len(copies)
        )
        return taken, [output.view(cp.uint8).copy() for output in copies[0][1]]

    (untuned_us, before), (tuned_us, after) = timed(untuned), timed(tuned)
    if not all(cp.array_equal(*pair) for pair in zip(before, after, strict=True)):
        raise RuntimeError(f"{name}: tuning has changed the result")
    return {"untuned_us": untuned_us, "tuned_us": tuned_us}


def print_table(results: dict[str, Result]) -> None:
    headings = ["First call, s", "Untuned, µs", "Tuned", "Ratio", "Tuning, s", "The tuner's µs"]
    print_line("Stencil", *headings)
    print_line("---", *["--:"] * len(headings))
    for name, row in results.items():
        row["ratio"] = row["untuned_us"] / row["tuned_us"]
        keys = ("first_call_s", "untuned_us", "tuned_us", "ratio", "tuning_s", "reported_us")
        print_line(name, *(f"{row[key]:,.{1 if key.endswith('_us') else 2}f}" for key in keys))
    ratios, firsts, tunings = (
        [row[key] for row in results.values()] for key in ("ratio", "first_call_s", "tuning_s")
    )
    errors = [abs(row["reported_us"] / row["tuned_us"] - 1) for row in results.values()]
    print(
        f"\nUntuned over tuned: {statistics.geometric_mean(ratios):.2f} in the geometric mean, "
        f"{max(ratios):.2f} at worst.\nFirst call: {sum(s <= 1 for s in firsts)} of {len(firsts)} "
        f"within 1 s, {max(firsts):.1f} s at worst.\nTuning: {max(tunings):.1f} s at worst.\n"
        f"The tuner's figure: {sum(e <= 0.05 for e in errors)} within 5%, "
        f"{max(errors):.1%} at worst."
    )


def measure(names: list[str], folder: Path, options: argparse.Namespace) -> dict[str, Result]:
    results: dict[str, Result] = {name: {} for name in names}

    def note(name: str, figures: Result) -> None:
        results[name] |= figures
        if options.output:
            options.output.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")

    side_by_side = math.ceil(multiprocessing.cpu_count() / 2)
    with multiprocessing.get_context("spawn").Pool(side_by_side, maxtasksperchild=1) as pool:
        # On a fresh machine, NVRTC itself has yet to come from the disk.
        pool.apply(first_call_seconds, (names[0], Path(tempfile.mkdtemp(dir=folder))))
        firsts = pool.starmap(first_call_seconds, [(name, folder) for name in names], chunksize=1)
    for name, seconds in zip(names, firsts, strict=True):
        note(name, {"first_call_s": seconds})
    stream = cp.cuda.Stream(non_blocking=True)
    # A few at a time, so that a run that is cut short has whole results.
    for first in range(0, len(names), side_by_side):
        some = names[first : first + side_by_side]
        for name in some:
            note(name, tune(name, folder, options))
        tuned = [opened(name, folder, "tuned.db") for name in some]
        with ThreadPoolExecutor(side_by_side) as threads:
            list(threads.map(stenciltune.Stencil.prepare, tuned, map(size_of, some)))
        for name, stencil in zip(some, tuned, strict=True):
            with stream:
                note(name, time_both(name, opened(name, folder, "empty.db"), stencil))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="stencils to measure (default: all)")
    parser.add_argument("--budget", type=float, default=8, help="seconds for each (default: 8)")
    parser.add_argument("--program", default="stenciltune", help="the command to tune with")
    parser.add_argument("--output", type=Path, help="also write the results here, as JSON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(measure(options.names or list(UNSEEN), Path(folder), options))


if __name__ == "__main__":
    main()
