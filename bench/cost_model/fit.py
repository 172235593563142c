"""Fits db/cost_model.json to the trials in this folder. It needs NumPy and a build, no GPU.

Each of the model's networks learns the logarithm of a measurement over a formula's guess.
"""

import argparse
import gzip
import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "db" / "cost_model.json"
Array = NDArray[Any]
Network = dict[str, Any]


@dataclass
class Trials:
    features: Array
    errors: Array  # The logarithm of measured over rough.
    measured: Array
    stencils: Array
    jobs: Array  # Trials with the same number do the same work.

    def where(self, chosen: Array) -> "Trials":
        return Trials(*(column[chosen] for column in vars(self).values()))

    def over_best(self) -> Array:
        best = np.full(self.jobs.max() + 1, np.inf)
        np.minimum.at(best, self.jobs, self.measured)
        return np.asarray(self.measured / best[self.jobs])


def described(program: Path, model: dict[str, Network], quantity: str) -> Trials:
    files = sorted(Path(__file__).parent.glob("*.jsonl.gz"))
    recorded = b"".join(gzip.decompress(file.read_bytes()) for file in files)
    command = [str(program), "describe", json.dumps(model["registers"])]
    lines = subprocess.check_output(command, input=recorded).splitlines()
    jobs: dict[Any, int] = defaultdict(lambda: len(jobs))
    rows = [
        (t["features"], np.log(t["measured"] / t["rough"]), t["measured"], i, jobs[i, t.get("job")])
        for i, line in enumerate(lines)
        for kernel in json.loads(line)
        for t in kernel.get(quantity, [])
        if t["measured"] > 0
    ]
    return Trials(*(np.array(column) for column in zip(*rows, strict=True)))


def train(trials: Trials, inputs: Array, ranks: bool, seed: int) -> list[Array]:
    """Adam on all trials at once. To rank, an error that a job's trials share counts for less."""
    units, rounds, decay = 32 if ranks else 16, 600, 20 / len(inputs)
    dice = np.random.default_rng(seed)
    counts = trials.over_best() ** -0.7 if ranks else np.ones(len(inputs))
    counts /= counts.sum()
    in_job = np.bincount(trials.jobs, counts)[trials.jobs]
    weights = [dice.normal(0, 0.1, (inputs.shape[1], units)), np.zeros(units), np.zeros(1)]
    means, squares = ([np.zeros_like(w) for w in weights] for _ in range(2))

    def without_shared(values: Array, weighted: Array) -> Array:
        shared = np.bincount(trials.jobs, weighted)[trials.jobs] / in_job
        return np.asarray(values - (0.7 if ranks else 0) * shared)

    for turn in range(rounds):
        sums = inputs @ weights[0].astype(np.float32)
        scale = 1 / (1 + np.abs(sums))
        hidden = sums * scale
        misses = hidden @ weights[1].astype(np.float32) + weights[2] - trials.errors
        pulls = np.clip(without_shared(misses, counts * misses) / 0.25, -1, 1)  # Huber's loss.
        pulls = (counts * without_shared(pulls, counts * pulls)).astype(np.float32)
        slopes = [
            inputs.T @ (scale * scale * pulls[:, None]) * weights[1] + decay * weights[0],
            hidden.T @ pulls + decay * weights[1],
            pulls.sum(keepdims=True),
        ]
        for weight, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.02 * (slope**2 - square)
            weight -= 0.02 * (1 - turn / rounds) * mean / (np.sqrt(square) + 1e-9)
    return weights


def fit(trials: Trials, ranks: bool) -> Network:
    """The mean of a few small networks, which is one wider network."""
    centre, spread = trials.features.mean(axis=0), np.maximum(trials.features.std(axis=0), 0.3)
    inputs = np.column_stack([(trials.features - centre) / spread, np.ones(len(trials.errors))])
    parts = [train(trials, inputs.astype(np.float32), ranks, seed) for seed in range(2 + 2 * ranks)]
    hidden = np.hstack([part[0] for part in parts])
    hidden[:-1] /= spread[:, None]
    hidden[:-1] = hidden[:-1].round(4)
    hidden[-1] -= centre @ hidden[:-1]
    return {
        "hidden": hidden.round(4).tolist(),
        "output": (np.concatenate([part[1] for part in parts]) / len(parts)).round(4).tolist(),
        "bias": round(float(np.mean([part[2] for part in parts])), 4),
    }


def corrections(network: Network, trials: Trials) -> Array:
    hidden = np.array(network["hidden"])
    sums = trials.features @ hidden[:-1] + hidden[-1]
    return np.asarray(sums / (1 + np.abs(sums)) @ network["output"] + network["bias"])


def judge(quantity: str, trials: Trials) -> None:
    """On each quarter of the stencils, with a network that is fitted to the others."""
    misses = -trials.errors
    for quarter in range(4):
        is_held = trials.stencils % 4 == quarter
        network = fit(trials.where(~is_held), quantity.endswith("time"))
        misses[is_held] += corrections(network, trials.where(is_held))
    print(f"{quantity}: {len(misses)} trials, median error {np.median(np.abs(misses)):.1%}")
    if quantity.endswith("time"):
        order = np.lexsort((np.log(trials.measured) + misses, trials.jobs))
        _, firsts, sizes = np.unique(trials.jobs[order], return_index=True, return_counts=True)
        losses = trials.over_best()[order[firsts[sizes >= 6]]]
        print(
            f"The pick over the best trial, in {len(losses)} jobs: {losses.max():.2f} at worst, "
            f"{np.exp(np.log(losses).mean()):.3f} in the geometric mean"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "bench_cost_trials")
    parser.add_argument("--judge", action="store_true", help="also cross-validate each network")
    options = parser.parse_args()
    unfitted = {"hidden": [], "output": [], "bias": 0}
    quantities = ["registers", "compile_seconds", "time", "wide_time"]
    model: dict[str, Network] = dict.fromkeys(quantities, unfitted)
    for quantity in model:  # The time's features depend on the network for registers.
        trials = described(options.program, model, quantity)
        if options.judge:
            judge(quantity, trials)
        model[quantity] = fit(trials, quantity.endswith("time"))
    text = json.dumps(model, separators=(",", ":")).replace("],", "],\n")
    MODEL.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
