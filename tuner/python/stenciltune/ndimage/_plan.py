"""A filter for arrays of one shape and type: its stencil, and what has to happen around it."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

from .._autotuning import tune_if_asked
from .._errors import BadInputError
from .._library import config_text, stencil
from .._stencil import Stencil
from ._frame import Frame
from ._libraries import check_readable, converted, may_overlap, space_of
from ._recipe import Image, Recipe
from ._values import LONG


@functools.lru_cache(256)
def _opened(config: str) -> Stencil:
    try:
        return stencil(config)
    except BadInputError as error:
        raise NotImplementedError(f"this filter is past a stencil's limits: {error}") from None


class Plan:
    def __init__(
        self, name: str, recipe: Recipe, result: Image, shape: tuple[int, ...], is_for_jax: bool
    ) -> None:
        self._shape, self._kind = shape, result.kind
        self._frame = frame = Frame(shape, recipe.spanned)
        self.stencil = _opened(config_text(recipe.config(name, result, frame)))
        self._arguments = recipe.arguments
        self._exact_below = recipe.exact_below if recipe.source.kind in LONG else None
        self._is_direct = frame.shape == shape and frame.order is None
        self._is_direct &= not self._exact_below and result.kind not in LONG
        # Outside a trace, JAX would get another stencil, which reads the weights from tables.
        self._run = sys.modules["jax"].jit(self._framed, static_argnums=1) if is_for_jax else None

    def __call__(self, inputs: Sequence[Any], target: Any, steps: int | None) -> Any:
        """It writes `target` if it can, and otherwise returns a new array."""
        tune_if_asked(self.stencil, self._frame.size, steps, inputs[0])
        if self._is_direct and not self._run:
            if target is not None and any(may_overlap(target, each) for each in inputs):
                target = None
            return self.stencil(*inputs, arguments=self._arguments, out=target, steps=steps)
        if self._exact_below:
            inputs = [_checked(converted(inputs[0], "float64"), self._exact_below), *inputs[1:]]
        result = (self._run or self._framed)(inputs, steps)
        if self._kind in LONG:  # A negative double has no defined value as an unsigned integer.
            result = converted(_checked(result, 2**63), "int64")
        is_final = self._kind != "uint64" and self._frame.order is None
        return result if is_final else converted(result, self._kind)

    def _framed(self, inputs: Sequence[Any], steps: int | None) -> Any:
        order, space = self._frame.order, space_of(inputs[0])
        every = list(range(len(self._shape)))
        if order:
            inputs = [space.moveaxis(array, order, every) for array in inputs]
        framed = [array.reshape(self._frame.shape) for array in inputs]
        result = self.stencil(*framed, arguments=self._arguments, steps=steps)
        result = result.reshape(inputs[0].shape)
        return space.moveaxis(result, every, order) if order else result


def _checked(doubles: Any, limit: int) -> Any:
    check_readable(doubles, "64-bit integers")
    if not float(abs(doubles).max()) < limit:
        raise NotImplementedError(
            "64-bit integers are filtered as doubles, and these are too large for that, "
            "wrap around between passes, or come from NaN; use a float type"
        )
    return doubles
