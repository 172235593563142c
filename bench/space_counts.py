#!/usr/bin/env python3
"""Counts and lists the spaces of the T1 files in a folder, and checks those that are well known."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Valid and total configurations of files that Kernel Tuner's, KTT's and BAT's authors publish.
KNOWN = {
    "convolution_milo.json": (4_362, 10_240),
    "hotspot_milo.json": (82_984, 4_440_000),
    "hotspot-CAFF.json": (349_853, 22_200_000),
    "dedispersion_milo.json": (11_130, 22_272),
    "convolution.json": (6_768, 16_896),
    "CoulombSum3dCudaScript.json": (210, 672),
    "FFT-CAFF.json": (806_215_680_000, 806_215_680_000),
}
MAX_LISTED = 1_000_000
MAX_SECONDS = 0.5
MAX_MEGABYTES = 100
RUNS = 5


def cost(command: list[str]) -> tuple[float, float]:
    """The wall time and the peak memory in MB of a command whose output is dropped."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def measure(program: str, file: Path) -> bool:
    """Prints the file's row, and tells whether it meets the targets."""
    command = [program, "space", str(file), "--json"]
    space = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    counts = space["valid"], space["total"]
    lists = space["valid"] <= MAX_LISTED
    runs = [cost(command + ["--list"] * lists) for _ in range(RUNS)]
    seconds = statistics.median(run[0] for run in runs)
    megabytes = max(run[1] for run in runs)
    passes = (
        counts == KNOWN.get(file.name, counts)
        and seconds < MAX_SECONDS
        and megabytes < MAX_MEGABYTES
    )
    print(
        f"{file.name:30}{counts[0]:>17,}{counts[1]:>17,}  {'listed' if lists else 'counted':8}"
        f"{seconds:7.3f} s{megabytes:5.0f} MB{'' if passes else '  MISSED'}"
    )
    return passes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--program", default=str(ROOT / "build" / "stenciltune"))
    options = parser.parse_args()
    files = sorted(options.folder.glob("*.json"))
    if not files:
        parser.error(f"{options.folder} has no .json files")
    print(f"{'file':30}{'valid':>17}{'total':>17}")
    results = [measure(options.program, file) for file in files]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
