"""Runs the library's search, and gathers its trials as results."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .. import _native
from .._errors import BadInputError
from .._tuning import run_tuning
from .expressions import Space
from .results import Metrics, Result, has_failed, result_of, with_metrics
from .t1 import plain

_LIMITS = {
    "max_fevals": "ConfigurationCount",
    "time_limit": "TuningDuration",
    "fraction": "ConfigurationFraction",
}
_RENAMED = {"HybridVNDX": "hybrid_vndx", "AdaptiveTabuGreyWolf": "adaptive_tabu_greywolf"}
_RETRIED_LEADERS = 6


def search_sections(strategy: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """A T1 file's `Search` and `Budget`."""
    name = strategy or "brute_force"
    if not isinstance(name, str):
        raise NotImplementedError("strategy must be a name")
    if lacking := [key for key in options if key not in _LIMITS]:
        raise NotImplementedError(f"strategy_options does not have {', '.join(lacking)}")
    limits = {key: plain(value) for key, value in options.items() if value is not None}
    if name == "random_sample":
        fraction = limits.pop("fraction", 0.1)
        limits |= {} if "max_fevals" in limits else {"fraction": fraction}
    elif not limits:
        limits = {"max_fevals": 2**53 if name in ("brute_force", "exhaustive") else 100}
    budget = [{"Type": _LIMITS[key], "BudgetValue": value} for key, value in limits.items()]
    return {"Search": {"Name": _RENAMED.get(name, name)}, "Budget": budget}


class Search:
    """`results` are in the order in which they came, and hold those so far if it is stopped."""

    def __init__(self, space: Space, metrics: Metrics, cached: Iterable[Result]) -> None:
        self._values = {k: {plain(value): value for value in v} for k, v in space.items()}
        self._metrics = metrics
        self.results: dict[tuple[Any, ...], Result] = {}
        self.winner: Result | None = None
        self.warnings: list[str] = []
        try:
            known = sorted(
                cached, key=lambda each: (has_failed(each), has_failed(each) or each["time"])
            )
            # The fastest run again, since only what has been validated here can win.
            retried = sum(not has_failed(each) for each in known[:_RETRIED_LEADERS])
            self._cached = {self._key(each): each for each in known[retried:]}
        except KeyError as error:
            raise BadInputError(f"an entry of the cache has no {error}") from None

    def run(
        self, kernel: _native.Stencil, seed: int, device: int, show: Callable[[Result], None]
    ) -> None:
        heard: list[tuple[Any, ...]] = []
        hearsay = [
            (dict(zip(self._values, key, strict=True)), *_verdict(each))
            for key, each in self._cached.items()
        ]

        def catch_up(_: object = None) -> None:
            while heard:
                self._take(show, *heard.pop(0))

        def note(*trial: Any) -> None:  # On the search's thread, where no metric may run.
            heard.append(trial)

        tune = functools.partial(kernel.tune_kernel, seed % 2**64, device, hearsay, note)
        winner, self.warnings = run_tuning(tune, [catch_up])
        catch_up()
        self.winner = None if winner is None else self.results[self._key(winner)]

    def _key(self, values: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(plain(values[name]) for name in self._values)

    def _take(
        self,
        show: Callable[[Result], None],
        configuration: Mapping[str, Any],
        status: str,
        reason: str,
        time_ms: float,
    ) -> None:
        key = self._key(configuration)
        values = {name: own[configuration[name]] for name, own in self._values.items()}
        cached = self._cached.get(key)
        if cached and _verdict(cached) == (status, reason, time_ms):
            result = values | {"time": str(cached.get("__error__"))} | cached | values
        else:
            result = result_of(values, status, reason, time_ms)
        is_new = key not in self.results
        self.results[key] = with_metrics(result, self._metrics)
        if is_new:
            show(self.results[key])


def _verdict(cached: Result) -> tuple[str, str, float]:
    return ("launch-refused", "", 0) if has_failed(cached) else ("correct", "", cached["time"])
