"""Runs a filter. A call that is like an earlier one finds its plan, and reads no option again."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._errors import BadInputError
from ._libraries import as_array, converted, is_array, kind_of, library_of, on_host
from ._plan import Plan
from ._recipe import Image, Recipe
from ._values import KINDS

Build = Callable[..., Image]
"""Of a recipe and the call's options, it adds the passes and returns the last."""

_PLAIN = {int, float, str, bool, type(None)}


class _FrozenArray(NamedTuple):
    data: bytes
    dtype: Any
    shape: tuple[int, ...]


def apply(
    build: Build,
    input: Any,
    output: Any,
    *options: Any,
    masks: Sequence[Any] = (),
    steps: int | None = None,
) -> Any:
    array = as_array(input)
    target = checked_target(output, array) if output is not None and is_array(output) else None
    wanted = array.dtype if output is None else output if target is None else target.dtype
    frozen = [option if type(option) in _PLAIN else _frozen(option) for option in options]
    is_jax = library_of(array) == "jax"
    plan = _plan_for(build, is_jax, array.shape, array.dtype, wanted, len(masks), *frozen)
    result = plan((array, *masks), target, steps) if plan else converted(array, kind_of(wanted))
    return result if target is None else written(target, result)


def checked_target(output: Any, array: Any) -> Any:
    if library_of(output) == "jax":
        raise BadInputError("a JAX array cannot be written; give a type as the output")
    if library_of(output) != library_of(array):
        raise BadInputError("the output must be an array of the input's library")
    if output.shape != array.shape:
        raise BadInputError(
            f"the output has shape {tuple(output.shape)}, but the input {tuple(array.shape)}"
        )
    return output


def written(target: Any, result: Any) -> Any:
    if result is not target:
        target[...] = result
    return target


def _frozen(option: Any, is_item: bool = False) -> Any:
    """By value, since an array may have changed since the last call."""
    if type(option) in _PLAIN or isinstance(option, np.generic):
        return option
    if is_array(option):
        array = on_host(option)
        if is_item or array.dtype.hasobject:
            return _frozen(array.tolist())
        return _FrozenArray(array.tobytes(), array.dtype, array.shape)
    if isinstance(option, Iterable):
        return tuple([item if type(item) in _PLAIN else _frozen(item, True) for item in option])
    return option


def _thawed(option: Any) -> Any:
    if isinstance(option, _FrozenArray):
        return np.frombuffer(option.data, option.dtype).reshape(option.shape)[()]
    return option


@functools.lru_cache(512, typed=True)
def _plan_for(
    build: Build,
    is_jax: bool,
    shape: Sequence[int],
    given: Any,
    wanted: Any,
    mask_count: int,
    *options: Any,
) -> Plan | None:
    """None where the result is only a copy."""
    source, kind = kind_of(given), kind_of(wanted)
    for each in (source, kind):
        if each not in KINDS:
            raise NotImplementedError(f"this filter does not take or give {each}")
    recipe = Recipe(len(shape), [source, *["bool"] * mask_count], kind)
    result = build(recipe, *map(_thawed, options))
    if result is recipe.source or 0 in shape:
        return None
    return Plan(f"ndimage{build.__name__}", recipe, result, tuple(shape), is_jax)
