from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .t1 import Kernel, opened, refuse_lacking


def run_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: None = None,
    compiler: None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: None = None,
) -> list[Any]:
    """Launches a CUDA kernel once, and returns new copies of its arguments as it left them."""
    refuse_lacking(lang, platform=platform, texmem_args=texmem_args, compiler=compiler, log=log)
    # A result of tune_kernel serves too, whose other keys are no parameters.
    space = {name: [value] for name, value in params.items() if _is_parameter(name, params)}
    kernel = Kernel(
        *(kernel_name, kernel_source, problem_size, arguments, space),
        (grid_div_x, grid_div_y, grid_div_z),
        *(smem_args, cmem_args, compiler_options, defines, block_size_names),
    )
    with opened(kernel) as native:
        arrays = iter(native.run_kernel(device))
    return [
        np.ndarray(given.shape, given.dtype, bytearray(next(arrays)))
        if isinstance(given, np.ndarray)
        else given
        for given in arguments
    ]


def _is_parameter(name: str, params: Mapping[str, Any]) -> bool:
    names = list(params)
    return not {"time", "times"} <= params.keys() or names.index(name) < names.index("time")
