"""Trials as Kernel Tuner's results, and the best of them."""

import datetime
import re
from collections.abc import Mapping
from typing import Any

from .._errors import BadInputError

Result = dict[str, Any]
Metrics = Mapping[str, Any]

ERRORS = {"compile-failed": "CompilationFailedConfig", "launch-refused": "RuntimeFailedConfig"}
"""By status. Any other failure is one at run time too."""
PHASES = [f"{phase}_time" for phase in ("compile", "verification", "benchmark", "strategy")]
PHASES += ["framework_time"]
OWN_KEYS = {"time", "times", "timestamp", *PHASES}


def result_of(values: Mapping[str, Any], status: str, reason: str, time_ms: float) -> Result:
    """Candidates overlap in time, so none has a share of any phase."""
    result = {**values, "time": time_ms, "times": [time_ms]}
    if status != "correct":
        error = ERRORS.get(status, ERRORS["launch-refused"])
        result = {**values, "time": error, "__error__": error, "__reason__": f"{status}: {reason}"}
    now = datetime.datetime.now(datetime.timezone.utc)
    return result | dict.fromkeys(PHASES, 0) | {"timestamp": str(now)}


def has_failed(result: Result) -> bool:
    return "__error__" in result or not isinstance(result.get("time"), int | float)


def with_metrics(result: Result, metrics: Metrics) -> Result:
    """Each sees those before it. Text is the caller's own Python."""
    result = dict(result)
    for name, metric in {} if has_failed(result) else metrics.items():
        result[name] = metric(result) if callable(metric) else eval(metric, {}, dict(result))
    return result


def is_higher_better(objective: Any, stated: bool | None, metrics: Metrics) -> bool:
    if not isinstance(objective, str):
        raise NotImplementedError("objective must be one name")
    if objective != "time" and objective not in metrics:
        raise BadInputError(f"the objective {objective!r} is neither 'time' nor among the metrics")
    if stated is not None:
        return stated
    if objective in ("time", "energy", "cost", "loss"):
        return False
    if objective == "fitness" or re.search(r"/[sWJ]$", objective):
        return True
    raise BadInputError(f"give objective_higher_is_better for {objective!r}")


def line_of(result: Result, names: list[str]) -> str:
    def shown(name: str) -> str:
        value = result[name]
        if name == "time" and has_failed(result):
            return str(result.get("__reason__", value))
        text = f"{value:.4g}" if isinstance(value, float) else str(value)
        return f"{name}={text}{'ms' * (name == 'time')}"

    return ", ".join(shown(name) for name in names if name in result)
