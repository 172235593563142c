"""Tuned GPU stencils for CuPy, PyTorch, JAX and NumPy arrays."""

import importlib
from typing import TYPE_CHECKING, Any

from ._autotuning import tuning
from ._define import Defined, define
from ._errors import BadInputError, Error, UnavailableError
from ._library import Library, catalogue, stencil, version
from ._results import Description, Match, Progress
from ._shapes import Shape
from ._stencil import Stencil

__version__ = version()
__all__ = [
    "BadInputError",
    "Defined",
    "Description",
    "Error",
    "Library",
    "Match",
    "Progress",
    "Shape",
    "Stencil",
    "UnavailableError",
    "catalogue",
    "define",
    "ndimage",
    "run_kernel",
    "stencil",
    "tune_kernel",
    "tuning",
]

if TYPE_CHECKING:
    from . import ndimage
    from ._own_kernels import run_kernel, tune_kernel
else:

    def __getattr__(name: str) -> Any:
        """These need NumPy, which is imported only for those who use it."""
        if name == "ndimage":
            return importlib.import_module(".ndimage", __name__)
        if name in ("run_kernel", "tune_kernel"):
            return getattr(importlib.import_module("._own_kernels", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
