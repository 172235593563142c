import contextlib
import functools
import itertools
import json
import os
from collections.abc import Mapping
from typing import Any

from . import _native
from ._program import Program
from ._stencil import Stencil
from ._values import to_bytes

File = str | os.PathLike[str]
Config = File | Mapping[str, Any]
_numbers = itertools.count()


class Library:
    """The results in the user's database, and then those that ship with stenciltune."""

    def __init__(
        self,
        database: File | None = None,
        *,
        kernel_cache: File | None = None,
        worker: File | None = None,
        warm_cache: bool = False,
    ) -> None:
        _load_installed_nvrtc()
        self._options = (database, kernel_cache, worker, warm_cache)
        files = to_bytes(database), to_bytes(kernel_cache), to_bytes(worker)
        self._native = _native.Library(*files, bool(warm_cache))
        self._number = next(_numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, self._options

    def stencil(self, config: Config) -> Stencil:
        """`config` is a name from the catalogue, a file, JSON text, or a dict of that JSON."""
        if isinstance(config, Mapping):
            config = config_text(config)
        load = self._native.stencil
        program = Program(load(to_bytes(config)), load, self._number, {})
        source = os.path.abspath(config) if os.path.isfile(config) else config
        return Stencil(program, functools.partial(Library.stencil, self, source))

    def reload(self) -> None:
        """Makes its stencils read the database again, to see what another process has tuned."""
        self._native.reload()


@functools.cache
def _load_installed_nvrtc() -> None:
    """The library's own search then meets it, wherever its wheel has been installed."""
    with contextlib.suppress(ImportError, RuntimeError):  # There is no extra, or no NVRTC.
        from cuda.pathfinder import load_nvidia_dynamic_lib

        if "STENCILTUNE_NVRTC" not in os.environ:
            load_nvidia_dynamic_lib("nvrtc")


def _reopened(
    database: File | None, kernel_cache: File | None, worker: File | None, warm_cache: bool
) -> Library:
    return Library(database, kernel_cache=kernel_cache, worker=worker, warm_cache=warm_cache)


def config_text(config: Mapping[str, Any]) -> str:
    return json.dumps(dict(config), default=_as_list)


def _as_list(array: Any) -> Any:
    if not hasattr(array, "tolist"):
        raise TypeError(f"a config cannot hold a {type(array).__name__}")
    return array.tolist()


@functools.cache
def default_library() -> Library:
    return Library()


def stencil(config: Config) -> Stencil:
    """`Library.stencil`, with the default database."""
    return default_library().stencil(config)


def catalogue() -> list[str]:
    """The names of the built-in stencils."""
    return _native.catalogue()


def version() -> str:
    return _native.version()
