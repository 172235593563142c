#!/usr/bin/env python3
"""Tunes stencils, then times each winner again in new processes, and compares the times."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MAX_DIFFERENCE = 0.02


def ask(program: str, *words: str | Path) -> Any:
    command = [program, *map(str, words), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def pinned(config: Path, configuration: dict[str, int]) -> str:
    """The config, with a space of this one configuration."""
    parameters = [{"Name": name, "Values": [value]} for name, value in configuration.items()]
    space = {"ConfigurationSpace": {"TuningParameters": parameters}}
    return json.dumps(json.loads(config.read_text()) | space)


def remeasure(name: str, options: argparse.Namespace, folder: Path) -> tuple[float, list[float]]:
    """The stored time, and the new ones. Each new run has an empty database, so reuses nothing."""
    config = ROOT / "configs" / f"{name}.json"
    job = ("--size", options.size, "--db")
    ask(options.program, "tune", config, "--budget", options.budget, *job, folder / "tuned.db")
    stored = ask(options.program, "query", config, *job, folder / "tuned.db")
    alone = folder / "winner.json"
    alone.write_text(pinned(config, stored["configuration"]))
    runs = [
        ask(options.program, "tune", alone, *job, folder / f"{run}.db")
        for run in range(options.runs)
    ]
    return stored["time_ms"], [run["results"][0]["best"]["time_ms"] for run in runs]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["gaussian3", "conv5", "jacobi"])
    parser.add_argument("--program", default=str(ROOT / "build" / "stenciltune"))
    parser.add_argument("--size", default="8192x8192")
    parser.add_argument("--budget", default="15s")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    worst = 0.0
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            stored, times = remeasure(name, options, Path(folder))
        worst = max(worst, *(abs(time / stored - 1) for time in times))
        again = ", ".join(f"{time * 1e3:.2f} us ({time / stored - 1:+.2%})" for time in times)
        print(f"{name} {options.size}: stored {stored * 1e3:.2f} us; again {again}", flush=True)
    return 0 if worst <= MAX_DIFFERENCE else 1


if __name__ == "__main__":
    sys.exit(main())
