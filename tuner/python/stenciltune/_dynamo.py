"""A call under `torch.compile`, which records it without reading the package's code."""

from typing import Any

import torch

from . import _torch
from ._program import by_key


def call(key: str, inputs: Any, options: Any, arguments: Any, out: Any, stream: Any) -> Any:
    program = by_key[key].program_for(inputs)
    return _torch.call(program, inputs, options, arguments, out, stream, None)


def call_with_keywords(
    key: str,
    inputs: Any,
    *,
    out: Any = None,
    arguments: Any = None,
    steps: int | None = None,
    channels: int | None = None,
    stream: Any = None,
    scratch: Any = None,
    first_step: int = 0,
    size: Any = None,
) -> Any:
    return call(key, inputs, (steps, first_step, channels, size), arguments, out, stream)


torch.compiler.allow_in_graph(call)
