"""Tuned GPU stencils for CuPy, PyTorch, JAX and NumPy arrays."""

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
    "stencil",
]
