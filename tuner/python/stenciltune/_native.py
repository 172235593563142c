"""stenciltune.h, as ctypes declarations."""

import ctypes
import operator
import os
from collections.abc import Sequence
from ctypes import (
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

from ._errors import BadInputError, Error, UnavailableError

TYPES: tuple[str, ...] = (
    "uint8",
    "int8",
    "uint16",
    "int16",
    "int32",
    "float16",
    "float32",
    "float64",
)
TYPES += ("int64", "bool", "uint32", "bfloat16")
INTEGER, REAL, BOOLEAN, TEXT = range(4)


def _all(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class LibraryOptions(Structure):
    _fields_ = (*_all(c_char_p, "database kernel_cache worker"), ("warm_cache", c_int))


class Size(Structure):
    _fields_ = _all(c_int64, "width height depth")


class Job(Structure):
    _fields_ = (("size", Size), ("gpu", c_char_p), *_all(c_int, "channels steps alignment"))


class View(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("size", Size),
        *_all(c_int64, "row_pitch plane_pitch"),
        ("channels", c_int),
    )


class Argument(Structure):
    _fields_ = (("name", c_char_p), ("values", POINTER(c_double)), ("count", c_size_t))


class LaunchOptions(Structure):
    _fields_ = (
        ("arguments", POINTER(Argument)),
        ("argument_count", c_size_t),
        ("steps", c_int),
        ("scratch", c_void_p),
        ("scratch_bytes", c_size_t),
        ("wait", c_int),
    )


class LaunchExtras(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("first_step", c_int),
        ("size", Size),
        ("channel_pitches", POINTER(c_int64)),
    )


class Shape(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        *_all(c_int, "kind channels has_own_channels is_planar"),
        ("scale", c_double),
        ("axes", c_int * 3),
        ("size", Size),
    )


class Progress(Structure):
    _fields_ = (("evaluated", c_uint64), *_all(c_double, "seconds best_ms floor_ms"))


OnProgress = ctypes.CFUNCTYPE(c_int, POINTER(Progress), c_void_p)


class TuneOptions(Structure):
    _fields_ = (
        *_all(c_char_p, "budget strategy"),
        ("seed", c_uint64),
        ("device", POINTER(c_int)),
        ("on_progress", OnProgress),
        ("user_data", c_void_p),
    )


class Parameter(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int),
        ("integer", c_int64),
        ("real", c_double),
        ("text", c_char_p),
    )


class Match(Structure):
    _fields_ = (
        ("parameters", POINTER(Parameter)),
        ("parameter_count", c_size_t),
        ("kind", c_int),
        *_all(c_uint32 * 3, "block grid"),
        ("shared_bytes", c_uint32),
        *_all(c_double, "time_ms floor_ms"),
        ("tuned_gpu", c_char_p),
        ("tuned_size", Size),
        *_all(c_int, "is_stale is_unvalidated"),
    )


class ImageDescription(Structure):
    _fields_ = (("name", c_char_p), ("type", c_int))


class ArgumentDescription(Structure):
    _fields_ = (("name", c_char_p), ("shape", POINTER(c_int)), ("rank", c_size_t))


class Description(Structure):
    _fields_ = (
        ("name", c_char_p),
        *_all(POINTER(ImageDescription), "inputs outputs"),
        ("arguments", POINTER(ArgumentDescription)),
        *_all(c_size_t, "input_count output_count argument_count"),
        *_all(c_int, "dimensions channels steps leaves_margin"),
    )


def _load() -> ctypes.CDLL:
    bundled = next(Path(__file__).parent.glob("lib*/libstenciltune.so*"), None)
    try:
        library = ctypes.CDLL(str(bundled or "libstenciltune.so.0"))
    except OSError as error:
        raise ImportError(f"stenciltune's shared library cannot be loaded: {error}") from error
    for name in ("version", "last_error", "catalogue", "match_fallback_reason"):
        getattr(library, f"stenciltune_{name}").restype = c_char_p
    for name in ("library_close", "stencil_close", "match_free"):
        getattr(library, f"stenciltune_{name}").restype = None
    return library


api = _load()


def check(status: int) -> None:
    if status != 0:
        kind = {2: BadInputError, 3: UnavailableError}.get(status, Error)
        raise kind(to_text(api.stenciltune_last_error()))


def to_text(text: bytes) -> str:
    return text.decode(errors="replace")


def to_bytes(text: str | os.PathLike[str] | None) -> bytes | None:
    encoded = None if text is None else os.fsencode(text)
    if encoded is not None and b"\0" in encoded:
        raise BadInputError("text cannot hold a NUL character")
    return encoded


def to_count(value: int | None, name: str, bits: int = 32) -> int:
    """A positive integer, or 0 for None. ctypes would cut one that is too large in silence."""
    if value is None:
        return 0
    if not 0 < operator.index(value) < 1 << (bits - 1):
        raise BadInputError(f"{name} cannot be {value}")
    return int(value)


def to_array(kind: Any, items: Sequence[Any]) -> Any:
    return (kind * len(items))(*items)
