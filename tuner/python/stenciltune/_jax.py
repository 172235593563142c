"""Calls on JAX's arrays, through XLA's foreign function interface."""

import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from . import _native
from ._eager import call_any
from ._errors import BadInputError
from ._layout import Layout
from ._plan import dense_view, launched, operand_axes, operand_names, plan, scratch_bytes
from ._program import Call, Options, Program, to_result
from ._transforms import Gradient, run_batched, run_traced, to_traced_call
from ._values import to_extents, type_name

_TARGET = "stenciltune"
for _handler, _platform in zip(_native.xla_handlers(), ("cpu", "CUDA"), strict=True):
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)


def call(
    program: Program,
    inputs: Sequence[Any],
    options: Options,
    arguments: Mapping[str, Any] | None,
    out: Any,
    stream: Any,
    scratch: Any,
) -> Any:
    is_native = all(isinstance(array, jax.Array | np.ndarray) for array in inputs)
    is_traced = any(isinstance(array, jax.core.Tracer) for array in inputs)
    if not is_native or out is not None or stream is not None or scratch is not None:
        if is_traced:
            raise BadInputError(
                "JAX traces a call on its own arrays, with no out, stream or scratch"
            )
        return call_any(program, inputs, options, arguments, out, stream, scratch)
    numbers, arrays = _sorted(program, arguments, is_traced) if arguments else ({}, {})
    steps, first_step, channels, size = options
    if isinstance(steps, jax.core.Tracer) or isinstance(first_step, jax.core.Tracer):
        raise BadInputError("steps and first_step cannot be traced; give a count as an argument")
    options = (steps, first_step, channels, None if size is None else to_extents(size))
    key = (options, repr(numbers), jax)
    function = program.shortcuts.get(key)
    if function is None:
        function = jax.jit(functools.partial(_traced, program, options, numbers))
        program.remember(key, function)
    return function(arrays, *inputs)


def _sorted(
    program: Program, arguments: Mapping[str, Any], is_traced: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Into those that are compiled in and those that are operands. Outside a trace, a new value
    must not mean a new compilation."""
    arrays = {
        name: jnp.asarray(value)
        for name, value in arguments.items()
        if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(value))
    }
    numbers = program.numbers({name: v for name, v in arguments.items() if name not in arrays})
    program.native.check_arguments(numbers)
    shapes = program.description.arguments
    shaped = {name: np.reshape(values, shapes[name]) for name, values in numbers.items()}
    kinds = program.argument_types
    # An operand has no more than 32 bits unless JAX is told otherwise.
    fits = {name for name in shaped if not is_traced and _has_type(kinds[name])}
    arrays |= {name: shaped[name].astype(jnp.dtype(kinds[name])) for name in fits}
    return {name: values.tolist() for name, values in shaped.items() if name not in fits}, arrays


def _traced(
    program: Program, options: Options, numbers: Any, arrays: Mapping[str, Any], *inputs: Any
) -> Any:
    traced = to_traced_call(_JAX, program, inputs, options, numbers, arrays)
    return to_result(run_traced(_JAX, *traced))


def _has_type(kind: str) -> bool:
    return bool(jax.dtypes.canonicalize_dtype(kind) == jnp.dtype(kind))


def _foreign_call(call: Call, operands: Sequence[Any]) -> list[Any]:
    shapes = [array.shape for array in operands]
    layout = Layout(call, shapes)
    if layout.is_empty:
        return layout.empty_results(_full)
    described = call.program.description
    names, axes = operand_names(call, layout), operand_axes(call, layout, shapes)
    kinds = [*map(type_name, operands), *described.outputs.values()]
    views = [dense_view(*each) for each in zip(names, axes + layout.outputs, kinds, strict=True)]
    twin = launched(call, layout, views)
    spare = scratch_bytes(twin, layout)
    key = hashlib.sha256(repr((twin.program.key, twin[1:], views)).encode()).hexdigest()
    plan(twin, layout, views, spare).keep_for_xla(key, dict(twin.numbers))

    results = []
    for output, (name, kind) in zip(layout.outputs, described.outputs.items(), strict=True):
        extents = output.channels_first().extents if output.has_channels_inside else output.extents
        if not _has_type(kind) and output.image.kind == "image":
            raise BadInputError(f"the output '{name}' is {kind}, which needs jax_enable_x64")
        results.append((extents, kind) if _has_type(kind) else ((*extents, 2), "uint32"))
    full = [each.in_full(jnp, array) for each, array in zip(axes, operands, strict=True)]
    zeros = [jnp.zeros(*result) for result in results] if described.leaves_margin else []
    # In rows, since an extent may have to fit 32 bits.
    results += [((-(-spare // 256), 256), "uint8")] if spare else []
    found = jax.ffi.ffi_call(
        _TARGET,
        [jax.ShapeDtypeStruct(extents, jnp.dtype(kind)) for extents, kind in results],
        input_output_aliases={len(full) + index: index for index in range(len(zeros))},
    )(*full, *zeros, launch=key)
    return [
        output.restored(jnp, array if _has_type(kind) else _narrowed(array, kind))
        for output, kind, array in zip(layout.outputs, kinds[len(full) :], found, strict=False)
    ]


def _full(extents: tuple[int, ...], kind: str, value: float) -> Any:
    narrow = jax.dtypes.canonicalize_dtype(kind)
    if kind == "int64":
        value = max(jnp.iinfo(narrow).min, min(value, jnp.iinfo(narrow).max))
    return jnp.full(extents, value, narrow)


def _narrowed(words: Any, kind: str) -> Any:
    """A reduction's 64 bits as the 32 that JAX has by default. An integer saturates."""
    low, high = words[..., 0], words[..., 1]
    is_negative = high >> 31 == 1
    if kind == "int64":
        fits = high.astype("int32") == low.astype("int32") >> 31
        return jnp.where(fits, low.astype("int32"), jnp.where(is_negative, -(2**31), 2**31 - 1))
    exponent = (high >> 20 & 0x7FF).astype("int32")
    fraction = (high & 0xFFFFF).astype("float32") * 2.0**-20 + low.astype("float32") * 2.0**-52
    finite = jnp.ldexp(1 + fraction, jnp.clip(exponent - 1023, -200, 200))
    size = jnp.where((exponent == 0x7FF) & (fraction > 0), jnp.nan, finite)
    return jnp.where(is_negative, -size, size)


def _operation(call: Call) -> Any:
    @jax.custom_batching.custom_vmap
    def batchable(*operands: Any) -> list[Any]:
        return _foreign_call(call, operands)

    @batchable.def_vmap
    def batched(_: int, is_batched: Sequence[bool], *operands: Any) -> Any:
        results = list(run_batched(_JAX, call, operands, is_batched))
        return results, [True] * len(results)

    @jax.custom_vjp
    def operation(*operands: Any) -> Any:
        return batchable(*operands)

    def forward(*primals: Any) -> Any:
        operands = [primal.value for primal in primals]
        results = operation(*operands)
        pairs = zip(results, call.program.reductions, strict=True)
        extremes = [result if kind in ("min", "max") else None for result, kind in pairs]
        # What is saved must be arrays, or the shape of the tree that holds them.
        wanted = [() if primal.perturbed else None for primal in primals]
        return results, (operands, extremes, wanted)

    def backward(saved: Any, seeds: Sequence[Any]) -> tuple[Any, ...]:
        operands, extremes, wanted = saved
        given = [None if isinstance(seed, SymbolicZero) else seed for seed in seeds]
        is_wanted = [
            wants is not None and jnp.issubdtype(array.dtype, jnp.floating)
            for wants, array in zip(wanted, operands, strict=True)
        ]
        return tuple(Gradient(_JAX, call, operands, extremes, given).by(is_wanted))

    operation.defvjp(forward, backward, symbolic_zeros=True)
    return operation


class _Jax:
    space: Any = jnp

    def run(self, call: Call, operands: Sequence[Any]) -> Sequence[Any]:
        return tuple(_operation(call)(*operands))

    def cast(self, array: Any, kind: str) -> Any:
        return array.astype(jax.dtypes.canonicalize_dtype(kind))

    def constant(self, array: Any) -> Any:
        return jax.lax.stop_gradient(array)

    def map(self, function: Callable[..., Sequence[Any]], arrays: Sequence[Any]) -> Sequence[Any]:
        return tuple(jax.lax.map(lambda items: function(*items), tuple(arrays)))


_JAX = _Jax()
