"""Fits db/cost_model.json to the trials in this folder. It needs JAX, Optax and a build, no GPU.

Each of the model's networks learns the factors that correct the formulas' guesses.
"""

import argparse
import gzip
import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "db" / "cost_model.json"
UNITS = {"registers": 64, "compile_seconds": 32, "time": 96, "wide_time": 64}
Array = NDArray[Any]
Network = dict[str, Any]


@dataclass
class Trials:
    features: Array
    parts: Array
    measured: Array
    stencils: Array
    jobs: Array  # Trials with the same number do the same work.

    def where(self, chosen: Array) -> "Trials":
        return Trials(*(column[chosen] for column in vars(self).values()))

    def over_best(self) -> Array:
        best = np.full(self.jobs.max() + 1, np.inf)
        np.minimum.at(best, self.jobs, self.measured)
        return np.asarray(self.measured / best[self.jobs])

    def batches(self, shape: tuple[int, int, int]) -> Array:
        """Random trials' places. Those along the last axis are of one job."""
        dice, order = np.random.default_rng(0), np.argsort(self.jobs, kind="stable")
        counts = np.bincount(self.jobs)
        jobs = dice.choice(self.jobs, (*shape[:2], 1))
        firsts = (np.cumsum(counts) - counts)[jobs]
        return np.asarray(order[firsts + dice.integers(counts[jobs], size=shape)])


def described(program: Path, model: dict[str, Network], quantity: str) -> Trials:
    files = sorted(Path(__file__).parent.glob("*.jsonl.gz"))
    recorded = b"".join(gzip.decompress(file.read_bytes()) for file in files)
    command = [str(program), "describe", *([json.dumps(model["registers"])] if model else [])]
    lines = subprocess.check_output(command, input=recorded).splitlines()
    jobs: dict[Any, int] = defaultdict(lambda: len(jobs))
    rows = [
        (t["features"], t["parts"], t["measured"], i, jobs[i, t.get("job")])
        for i, line in enumerate(lines)
        for kernel in json.loads(line)
        for t in kernel.get(quantity, [])
        if t["measured"] > 0
    ]
    return Trials(*(np.array(column) for column in zip(*rows, strict=True)))


def misses(network: Network, features: Any, parts: Any, measured: Any) -> Any:
    """The logarithms of what `CostNetwork::corrected` gives over what was measured."""
    hidden, output = jnp.asarray(network["hidden"]), jnp.asarray(network["output"])
    logarithms = jax.nn.silu(features @ hidden[:-1] + hidden[-1]) @ output[:-1] + output[-1]
    return jnp.log(jnp.linalg.norm(parts * jnp.exp(logarithms.clip(-2, 2)), axis=-1) / measured)


def fit(trials: Trials, quantity: str) -> Network:
    """Times only rank: fast trials count for more, and an error that a job's share for less."""
    rounds, ranks = 9000, quantity.endswith("time")
    centre, spread = trials.features.mean(axis=0), np.maximum(trials.features.std(axis=0), 0.3)
    columns = [(trials.features - centre) / spread, trials.parts, trials.measured]
    columns = list(map(jnp.asarray, [*columns, trials.over_best() ** (-0.7 * ranks)]))
    optimiser = optax.adamw(optax.linear_schedule(0.01, 0, rounds), b2=0.98, weight_decay=0.6)

    def loss(network: Network, batch: Any) -> Any:
        *given, counts = (column[batch] for column in columns)
        errors = misses(network, *given)
        errors -= 0.7 * ranks * jnp.average(errors, axis=1, weights=counts, keepdims=True)
        return (counts * optax.huber_loss(errors, delta=0.1)).mean()

    def learn(state: Any, batch: Any) -> tuple[Any, None]:
        network, moments = state
        changes, moments = optimiser.update(jax.grad(loss)(network, batch), moments, network)
        return (optax.apply_updates(network, changes), moments), None

    dice = np.random.default_rng(0)
    widths = pairwise([len(centre), UNITS[quantity], trials.parts.shape[1]])
    network = {
        name: jnp.asarray(dice.normal(0, 0.05, (inputs + 1, outputs)))
        for name, (inputs, outputs) in zip(("hidden", "output"), widths, strict=True)
    }
    batches = trials.batches((rounds, 96, 16))
    (network, _), _ = jax.lax.scan(learn, (network, optimiser.init(network)), batches)
    hidden, output = (np.array(layer, float) for layer in network.values())
    hidden[:-1] = (hidden[:-1] / spread[:, None]).round(4)
    hidden[-1] -= centre @ hidden[:-1]
    return {"hidden": hidden.round(4).tolist(), "output": output.round(4).tolist()}


def judge(quantity: str, trials: Trials) -> None:
    """On each quarter of the stencils, with a network that is fitted to the others."""
    errors = np.zeros(len(trials.measured))
    for quarter in range(4):
        is_held = trials.stencils % 4 == quarter
        network, held = fit(trials.where(~is_held), quantity), trials.where(is_held)
        errors[is_held] = misses(network, held.features, held.parts, held.measured)
    print(f"{quantity}: {len(errors)} trials, median error {np.median(np.abs(errors)):.1%}")
    if quantity.endswith("time"):
        order = np.lexsort((np.log(trials.measured) + errors, trials.jobs))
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
    model: dict[str, Network] = {}
    for quantity in UNITS:  # The time's features depend on the network for registers.
        trials = described(options.program, model, quantity)
        if options.judge:
            judge(quantity, trials)
        model[quantity] = fit(trials, quantity)
    text = json.dumps(model, separators=(",", ":")).replace("],", "],\n")
    MODEL.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
