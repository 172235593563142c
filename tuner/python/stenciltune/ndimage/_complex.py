"""A linear filter of complex numbers, as real filters of their parts."""

import warnings
from typing import Any

import numpy as np

from .._errors import BadInputError
from ._apply import Build, apply, checked_target, written
from ._libraries import as_array, is_array, joined, kind_of


def apply_linear(
    build: Build, input: Any, output: Any, cval: complex, *options: Any, weights: Any = None
) -> Any:
    """`build` gets `cval`, the options, and last any `weights`, which are a NumPy array."""
    array = as_array(input)
    has_complex_input = "complex" in kind_of(array.dtype)
    has_complex_weights = weights is not None and weights.dtype.kind == "c"
    if not has_complex_input and not has_complex_weights:
        if weights is None:
            return apply(build, array, output, cval, *options)
        return apply(build, array, output, cval, *options, weights)
    if np.iscomplexobj(cval) and not has_complex_input:
        raise BadInputError("cval can be complex only if the input is")
    kind = _complex_kind(array, output)
    part_kind = np.finfo(kind).dtype.name

    def of_parts(factors: Any) -> list[Any]:
        last = [] if factors is None else [factors]
        parts = [array.real, array.imag] if has_complex_input else [array]
        return [
            apply(build, part, part_kind, value, *options, *last)
            for part, value in zip(parts, (cval.real, cval.imag), strict=False)
        ]

    if not has_complex_weights:
        real, imaginary = of_parts(weights)
    elif has_complex_input:
        by_real, by_imaginary = of_parts(weights.real), of_parts(weights.imag)
        real, imaginary = by_real[0] - by_imaginary[1], by_real[1] + by_imaginary[0]
    else:
        (real,), (imaginary,) = of_parts(weights.real), of_parts(weights.imag)
    result = joined(real, imaginary, kind)
    return written(output, result) if is_array(output) else result


def _complex_kind(array: Any, output: Any) -> str:
    if is_array(output):
        kind = kind_of(checked_target(output, array).dtype)
    else:
        kind = kind_of(array.dtype if output is None else output)
    if output is not None and "complex" not in kind:
        if is_array(output) or isinstance(output, str):
            raise BadInputError(f"the result is complex, so the output cannot be {kind}")
        warnings.warn(f"the result is complex, and not {kind} as asked", stacklevel=4)
    return np.promote_types(kind, np.complex64).name
