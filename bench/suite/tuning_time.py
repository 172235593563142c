"""Times the tuning of the suite with the default budget, and what ten times that budget adds.

The rows that are named get no help from shipped winners, and are then tuned for nine budgets more.
It prints Markdown tables.
"""

import argparse
import json
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from rows import CATALOGUE_JOBS
from table import print_line

NINE_BUDGETS = "135s"


def tune(options: argparse.Namespace, size: str, *words: str) -> list[dict[str, Any]]:
    command = [options.program, "tune", *words, "--size", size, "--db", options.database, "--json"]
    return list(json.loads(subprocess.check_output(command))["results"])


def microseconds(result: dict[str, Any]) -> float:
    return float(result["best"]["time_ms"]) * 1e3


def tune_suite(options: argparse.Namespace) -> list[dict[str, Any]]:
    commands: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for name, size in CATALOGUE_JOBS:
        commands[size, name in options.names].append(name)
    print_line("Stencil", "Size", "Seconds", "Candidates", "µs")
    print_line("---", "---", "--:", "--:", "--:")
    results = []
    start = time.monotonic()
    for (size, is_named), names in commands.items():
        for result in tune(options, size, *names, *(["--no-borrow"] if is_named else [])):
            seconds, time_us = f"{result['seconds']:.1f}", f"{microseconds(result):,.1f}"
            print_line(result["name"], size, seconds, result["evaluated"], time_us)
            results.append(result)
    print(f"\n{len(results)} jobs took {time.monotonic() - start:.0f} s.\n")
    return results


def tune_further(options: argparse.Namespace, firsts: list[dict[str, Any]]) -> None:
    print_line("Stencil", "Candidates", "µs", "Candidates in ten budgets", "µs", "Ratio")
    print_line("---", *["--:"] * 5)
    for first in firsts:
        words = (first["name"], "--no-borrow", "--budget", NINE_BUDGETS, "--seed", "1")
        (last,) = tune(options, first["size"], *words)
        print_line(
            first["name"],
            first["evaluated"],
            f"{microseconds(first):,.1f}",
            first["evaluated"] + last["evaluated"],
            f"{microseconds(last):,.1f}",
            f"{microseconds(first) / microseconds(last):.3f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="a new file, which keeps the results")
    parser.add_argument("names", nargs="*", help="rows to tune for ten budgets")
    parser.add_argument("--program", default="stenciltune", help="the command to tune with")
    options = parser.parse_args()
    if options.database.exists():
        parser.error(f"{options.database} exists, and its winners would flatter the result")
    if unknown := set(options.names) - {name for name, _ in CATALOGUE_JOBS}:
        parser.error(f"not in the suite: {', '.join(sorted(unknown))}")
    results = tune_suite(options)
    tune_further(options, [result for result in results if result["name"] in options.names])


if __name__ == "__main__":
    main()
