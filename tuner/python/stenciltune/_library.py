import functools
import itertools
import json
import os
import weakref
from collections.abc import Mapping
from ctypes import byref, c_size_t, c_void_p
from typing import Any

from . import _native
from ._native import api, check, to_bytes, to_text
from ._stencil import Stencil

File = str | os.PathLike[str]
Config = File | Mapping[str, Any]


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
        options = _native.LibraryOptions(
            to_bytes(database), to_bytes(kernel_cache), to_bytes(worker), warm_cache
        )
        self._options = (database, kernel_cache, worker, warm_cache)
        self._handle = c_void_p()
        check(api.stenciltune_library_open(byref(options), byref(self._handle)))
        weakref.finalize(self, api.stenciltune_library_close, self._handle).atexit = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, self._options

    def stencil(self, config: Config) -> Stencil:
        """`config` is a name from the catalogue, a file, JSON text, or a dict of that JSON."""
        if isinstance(config, Mapping):
            config = config_text(config)
        handle = c_void_p()
        check(api.stenciltune_stencil_open(self._handle, to_bytes(config), byref(handle)))
        source = os.path.abspath(config) if os.path.isfile(config) else config
        return Stencil(handle, functools.partial(Library.stencil, self, source))

    def reload(self) -> None:
        """Makes its stencils read the database again, to see what another process has tuned."""
        check(api.stenciltune_library_reload(self._handle))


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
    names = (api.stenciltune_catalogue(c_size_t(index)) for index in itertools.count())
    return [to_text(name) for name in itertools.takewhile(bool, names)]


def version() -> str:
    return to_text(api.stenciltune_version())
