"""One script that tunes a stencil kernel, under stenciltune and under Kernel Tuner.

Each gets the same call in a process of its own, with empty caches: random search for the same time,
with every output checked. The clock covers that call. Kernel Tuner then times both winners, in
turns. It needs a GPU, and `pip install kernel_tuner cuda-bindings`.
"""

import argparse
import importlib
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

KERNELS = Path(__file__).resolve().parent.parent / "examples" / "kernels"
SPACE = {
    "block_size_x": list(range(16, 257, 16)),
    "block_size_y": [1, 2, 3, 4, 6, 8, 12, 16],
    "tile_size_x": [1, 2, 3, 4],
    "tile_size_y": list(range(1, 9)),
    "use_shmem": [0, 1],
}
TARGET_RATIO, TOLERANCE = 10, 1.02


def tune(tuner: str, lang: str, space: Mapping[str, Sequence[int]], **options: Any) -> Any:
    """Returns the count of right candidates, the seconds taken, and the best result."""
    tune_kernel = importlib.import_module(tuner).tune_kernel  # All that differs.

    width, height, rate = 4096, 4096, np.float32(0.2)
    now = np.random.default_rng(0).random((height, width), dtype=np.float32)
    edged = np.pad(now, 1, mode="edge")
    around = edged[:-2, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:] + edged[2:, 1:-1]
    answer = now + rate * (around - 4 * now)
    tile = "(block_size_x * tile_size_x + 2) * (block_size_y * tile_size_y + 2)"
    start = time.perf_counter()
    results, env = tune_kernel(
        "heat",
        (KERNELS / "heat.cu").read_text(),
        (width, height),
        [np.zeros_like(now), now, np.int32(width), np.int32(height), rate],
        space,
        grid_div_x=["block_size_x", "tile_size_x"],
        grid_div_y=["block_size_y", "tile_size_y"],
        restrictions=["64 <= block_size_x * block_size_y <= 1024", f"use_shmem * {tile} <= 12288"],
        answer=[answer, None, None, None, None],
        compiler_options=[f"-I{KERNELS}", "--std=c++17"],
        metrics={"GB/s": lambda p: 2 * now.nbytes / p["time"] / 1e6},
        lang=lang,
        quiet=True,
        **options,
    )
    right = sum(isinstance(each.get("time"), float | np.floating) for each in results if each)
    return right, time.perf_counter() - start, dict(env["best_config"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="the time limit of each search")
    parser.add_argument("--lang", default="nvcuda", help="Kernel Tuner's back end")
    given = parser.parse_args()
    limits = {"fraction": 1.0, "time_limit": given.seconds}
    rates, winners = {}, {}
    with tempfile.TemporaryDirectory() as empty:
        os.environ.update(STENCILTUNE_DB=f"{empty}/results.db", XDG_CACHE_HOME=empty)
        os.environ.update(CUPY_CACHE_DIR=empty, CUDA_CACHE_PATH=empty)
        for tuner in ("stenciltune", "kernel_tuner"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                search = {"strategy": "random_sample", "strategy_options": limits}
                count, seconds, best = pool.submit(
                    tune, tuner, given.lang, SPACE, **search
                ).result()
            rates[tuner], winners[tuner] = count / seconds, {name: [best[name]] for name in SPACE}
            print(f"{tuner}: {count} validated in {seconds:.1f} s, {rates[tuner]:.1f} a second")
    times: dict[str, list[float]] = {tuner: [] for tuner in winners}
    for tuner in [*winners] * 3:
        best = tune("kernel_tuner", given.lang, winners[tuner], iterations=200)[2]
        times[tuner].append(statistics.median(best["times"]))
    ours, theirs = map(statistics.median, times.values())
    for tuner, time_ms in zip(winners, (ours, theirs), strict=True):
        print(f"{tuner}'s winner takes {time_ms * 1e3:.1f} us: {winners[tuner]}")
    ratio = rates["stenciltune"] / rates["kernel_tuner"]
    print(f"{ratio:.1f}x the candidates, and a winner of {ours / theirs:.3f}x the time")
    return 0 if ratio >= TARGET_RATIO and ours <= TOLERANCE * theirs else 1


if __name__ == "__main__":
    sys.exit(main())
