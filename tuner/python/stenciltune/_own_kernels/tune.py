import operator
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .. import _native
from .._errors import BadInputError, Error
from .._library import File
from .cache import Cache
from .results import OWN_KEYS, PHASES, Metrics, Result, has_failed, is_higher_better, line_of
from .search import Search, search_sections
from .t1 import Kernel, opened, refuse_lacking


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Iterable[Any]],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: None = None,
    compiler: None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: None = None,
    iterations: int = 7,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: File | None = None,
    metrics: Metrics | None = None,
    simulation_mode: None = None,
    parallel: None = None,
    observers: None = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    objectives: None = None,
    seed: int | None = None,
    *,
    save: File | None = None,
) -> tuple[list[Result], dict[str, Any]]:
    """Tunes a CUDA kernel, as Kernel Tuner's function does, and returns results and environment.

    Trials also go into the database. `save` names a T1 file to write, for the command line.
    """
    start = time.perf_counter()
    refuse_lacking(
        lang,
        **{"verify": verify, "platform": platform, "texmem_args": texmem_args, "log": log},
        **{"compiler": compiler, "simulation_mode": simulation_mode, "parallel": parallel},
        **{"observers": observers, "objectives": objectives},
    )
    space = _space_of(tune_params)
    metrics, objective = metrics or {}, objective or "time"
    pick = max if is_higher_better(objective, objective_higher_is_better, metrics) else min
    kernel = Kernel(
        *(kernel_name, kernel_source, problem_size, arguments, space),
        (grid_div_x, grid_div_y, grid_div_z),
        *(smem_args, cmem_args, compiler_options, defines, block_size_names),
    )
    sections = search_sections(strategy, strategy_options or {})
    shown = [*space, "time", *metrics]

    def show(result: Result) -> None:
        if not quiet and (verbose or not has_failed(result)):
            print(line_of(result, shown))

    with opened(kernel, restrictions, answer, atol, sections, save) as native:
        gpu, architecture, driver_version = _native.describe_device(device)
        file = Cache(cache, kernel, gpu, objective) if cache else None
        search = Search(space, metrics, file.results.values() if file else ())
        try:
            search.run(native, seed or 0, device, show)
        finally:
            if file:
                file.add(search.results.values())
    results = list(search.results.values())
    best = pick(_right_ones(results, search.warnings), key=operator.itemgetter(objective))
    if objective == "time" and pick is min and search.winner:
        best = search.winner  # The run-off has timed it longer than the rest.
    if not quiet:
        print(f"The best on {gpu}:\n{line_of(best, shown)}")
    return results, {
        "device_name": gpu,
        "compute_capability": str(architecture),
        "cuda_version": driver_version,
        "iterations": iterations,
        "compiler_options": list(compiler_options or ()),
        "best_config": best,
        **{f"total_{phase}": 0 for phase in PHASES},
        "overhead_time": (time.perf_counter() - start) * 1e3,
    }


def _space_of(tune_params: Mapping[str, Any]) -> dict[str, list[Any]]:
    space = {}
    for name, values in tune_params.items():
        is_list = isinstance(values, Iterable) and not isinstance(values, str)
        space[name] = list(values) if is_list else []
        if not space[name]:
            raise BadInputError(f"tune_params[{name!r}] must be a list of one or more values")
        if name in OWN_KEYS or not name.isidentifier():
            raise BadInputError(f"a parameter cannot be named {name!r}")
    return space


def _right_ones(results: list[Result], doubts: list[str]) -> list[Result]:
    right = [each for each in results if not has_failed(each)]
    reasons = [each["__reason__"] for each in results if "__reason__" in each]
    if not right:
        raise Error(f"none of {len(results)} candidates was right; {''.join(reasons[:1])}")
    if wrong := [each for each in reasons if each.startswith("wrong")]:
        doubts = [*doubts, f"{len(wrong)} candidates were left out; the first was {wrong[0]}"]
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=3)
    return right
