"""Validated candidates a second, of stenciltune and of Kernel Tuner, on examples/kernels/heat.json.

Both draw at random from the same space for the same time, with empty caches, and check every
candidate's output. stenciltune's clock covers its whole process; Kernel Tuner's covers only its
`tune_kernel` call. It needs a GPU, and `pip install kernel_tuner cupy-cuda13x cuda-bindings`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CONFIG = Path(__file__).resolve().parent.parent / "examples" / "kernels" / "heat.json"
TARGET_RATIO = 10


@dataclass
class Outcome:
    tuner: str
    validated: int
    seconds: float
    best_ms: float

    @property
    def rate(self) -> float:
        return self.validated / self.seconds


def run_json(program: str, *arguments: str) -> str:
    command = [program, *arguments, str(CONFIG), "--json"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_stenciltune(program: str, seconds: float, scratch: str) -> Outcome:
    start = time.perf_counter()
    search = [f"--budget={seconds}s", "--strategy=random", f"--db={scratch}/results.db"]
    result = json.loads(run_json(program, "tune", *search))["results"][0]
    elapsed = time.perf_counter() - start
    validated = result["evaluated"] - sum(result["failures"].values())
    return Outcome(
        f"stenciltune, on {result['gpu']}", validated, elapsed, result["best"]["time_ms"]
    )


def time_kernel_tuner(program: str, seconds: float, backend: str) -> Outcome:
    """Its own T1 reader validates nothing, so this passes the file's contents to `tune_kernel`."""
    import kernel_tuner
    import numpy as np

    document = json.loads(CONFIG.read_text())
    specification = document["KernelSpecification"]
    width, height = specification["ProblemSize"]
    rate = np.float32(specification["Arguments"][-1]["FillValue"])
    now = np.random.default_rng(0).random((height, width), dtype=np.float32)
    edged = np.pad(now, 1, mode="edge")
    around = edged[:-2, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:] + edged[2:, 1:-1]
    answer = now + rate * (around - 4 * now)
    values = json.loads(run_json(program, "space"))["parameters"]

    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        specification["KernelName"],
        (CONFIG.parent / specification["KernelFile"]).read_text(),
        (width, height),
        [np.zeros_like(now), now, np.int32(width), np.int32(height), rate],
        values,
        restrictions=[each["Expression"] for each in document["ConfigurationSpace"]["Conditions"]],
        grid_div_x=specification["GridDivX"],
        grid_div_y=specification["GridDivY"],
        answer=[answer, None, None, None, None],
        compiler_options=[f"-I{CONFIG.parent}", "--std=c++17"],
        lang=backend,
        strategy="random_sample",
        strategy_options={"fraction": 1.0, "time_limit": seconds},
        quiet=True,
    )
    elapsed = time.perf_counter() - start
    times = [each["time"] for each in results if isinstance(each.get("time"), (float, np.floating))]
    name = f"Kernel Tuner {kernel_tuner.__version__}, {backend}"
    return Outcome(name, len(times), elapsed, float(min(times)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/stenciltune")
    parser.add_argument("--seconds", type=float, default=15, help="the budget of each run")
    parser.add_argument("--backends", nargs="+", default=["cupy", "nvcuda"], help="Kernel Tuner's")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_CACHE_HOME=scratch, CUPY_CACHE_DIR=scratch, CUDA_CACHE_PATH=scratch)
        ours = time_stenciltune(options.program, options.seconds, scratch)
        theirs = [time_kernel_tuner(options.program, options.seconds, b) for b in options.backends]
    for outcome in [ours, *theirs]:
        print(
            f"{outcome.tuner}: {outcome.validated} validated in {outcome.seconds:.1f} s, "
            f"{outcome.rate:.1f} a second; best {outcome.best_ms * 1e3:.1f} us"
        )
    ratio = ours.rate / max(outcome.rate for outcome in theirs)
    print(f"{ratio:.1f}x Kernel Tuner's faster back end, on {len(os.sched_getaffinity(0))} cores")
    return 0 if ratio >= TARGET_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
