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
    "stencil",
    "tuning",
]

if TYPE_CHECKING:
    from . import ndimage
else:

    def __getattr__(name: str) -> Any:
        """These need NumPy, which is imported only for those who use it."""
        if name == "ndimage":
            return importlib.import_module(".ndimage", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
