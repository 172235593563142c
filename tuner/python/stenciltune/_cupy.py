"""Calls on CuPy's arrays."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import cupy

from ._eager import call_any
from ._program import Options, Program, to_call, to_outputs
from ._shortcut import shortcut_for
from ._values import to_stream

_signature = operator.attrgetter("shape", "strides", "dtype", "data.device_id")
_address = operator.attrgetter("data.ptr")
_current_device, _current_stream = cupy.cuda.runtime.getDevice, cupy.cuda.get_current_stream


def call(
    program: Program,
    inputs: Sequence[Any],
    options: Options,
    arguments: Mapping[str, Any] | None,
    out: Any,
    stream: Any,
    scratch: Any,
) -> Any:
    outputs = () if out is None else to_outputs(program, out)
    given = outputs if scratch is None else [*outputs, scratch]
    device = _current_device()
    current = _current_stream(device).ptr
    try:
        key = (options, device, len(inputs), out is None, *map(_signature, (*inputs, *given)))
        shortcut = program.shortcuts.get(key)
    except (AttributeError, TypeError):  # Another library's array, or a list as the size.
        return call_any(program, inputs, options, arguments, out, stream, scratch)
    if shortcut and (stream is None or to_stream(stream) == current):
        results = shortcut(inputs, given, program.numbers(arguments) if arguments else {}, current)
        return results[0] if len(results) == 1 else tuple(results)
    result = call_any(program, inputs, options, arguments, out, stream, scratch)
    if key not in program.shortcuts and inputs[0].data.device_id == device:
        plain = to_call(program, inputs, options, {})
        program.remember(key, shortcut_for(plain, inputs, outputs, scratch, _address))
    return result
