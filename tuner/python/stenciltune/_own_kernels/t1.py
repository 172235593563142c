"""Writes a kernel, as Kernel Tuner's calls describe it, as a T1 file."""

import contextlib
import functools
import inspect
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native
from .._errors import BadInputError
from .._library import File, stencil
from . import arguments
from .expressions import Function, Space, conditions_of, expression_of

_BLOCK_NAMES = ("block_size_x", "block_size_y", "block_size_z")
_UNTUNED_BLOCK = (256, 1, 1)


@dataclass
class Kernel:
    """The options that tuning and running share."""

    name: str
    source: Any
    problem_size: Any
    arguments: Sequence[Any]
    space: Space
    grid_divisors: Sequence[Any]
    smem_args: Mapping[str, Any] | None
    cmem_args: Mapping[str, Any] | None
    compiler_options: Sequence[str] | None
    defines: Mapping[str, Any] | None
    block_size_names: Sequence[str] | None


def refuse_lacking(lang: str | None, **options: Any) -> None:
    if lang is not None and lang.lower() not in ("cuda", "cupy", "nvcuda", "pycuda"):
        raise NotImplementedError(f"lang={lang!r} is not supported; kernels must be CUDA")
    if given := [name for name, value in options.items() if value]:
        raise NotImplementedError(f"stenciltune does not have the option {', '.join(given)}")


def plain(value: Any) -> int | float | str:
    """A parameter's value as a config has it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | str) else str(value)


@contextlib.contextmanager
def opened(
    kernel: Kernel,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 0,
    sections: Mapping[str, Any] | None = None,
    save: File | None = None,
) -> Iterator[_native.Stencil]:
    """Its arrays and source lie beside the file, which is temporary unless there is `save`."""
    with tempfile.TemporaryDirectory(prefix="stenciltune-") as folder:
        path = Path(save or Path(folder) / "tune_kernel.json").absolute()
        files = path.with_name(f"{path.stem}_files")

        def keep(name: str, data: bytes | memoryview) -> str:
            files.mkdir(parents=True, exist_ok=True)
            (files / name).write_bytes(data)
            return f"{files.name}/{name}"

        references = arguments.references(kernel.arguments, answer, atol, keep) if answer else []
        parameters = [{"Name": k, "Values": list(map(plain, v))} for k, v in kernel.space.items()]
        conditions = [{"Expression": text} for text in _conditions(restrictions, kernel.space)]
        document = {
            "General": {"BenchmarkName": kernel.name},
            "ConfigurationSpace": {"TuningParameters": parameters, "Conditions": conditions},
            **(sections or {}),
            "KernelSpecification": {
                "Language": "CUDA",
                "KernelName": kernel.name,
                "KernelFile": _source_file(kernel, keep),
                "CompilerOptions": list(kernel.compiler_options or ()),
                **_launch(kernel),
                **({} if kernel.defines is None else {"Macros": _macros(kernel)}),
                "Arguments": arguments.described(kernel.arguments, kernel.cmem_args or {}, keep),
                **({"ReferenceArguments": references} if references else {"Validate": False}),
            },
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document, indent=2) + "\n")
        yield stencil(path)._native


def _source_file(kernel: Kernel, keep: arguments.Keep) -> str:
    source = kernel.source
    source = source[0] if isinstance(source, list) and len(source) == 1 else source
    if not isinstance(source, str | os.PathLike):
        raise NotImplementedError("kernel_source must be CUDA source or one file's name")
    if isinstance(source, str) and re.search(r"[\n{#]", source) and not os.path.isfile(source):
        return keep(re.sub(r"\W+", "_", kernel.name, flags=re.ASCII) + ".cu", source.encode())
    if not os.path.isfile(source):
        raise BadInputError(f"kernel_source: there is no file {source}")
    return os.path.abspath(source)


def _conditions(restrictions: Any, space: Space) -> list[str]:
    if isinstance(restrictions, str) or callable(restrictions):
        restrictions = [restrictions]
    found = []
    for each in restrictions or ():
        if not isinstance(each, str) and (not callable(each) or hasattr(each, "preProcess")):
            raise NotImplementedError(f"a restriction must be text or a function, not {each!r}")
        found += [each] if isinstance(each, str) else conditions_of(_of_dict(each, space), space)
    return found


def _of_dict(restriction: Callable[..., Any], space: Space) -> Function:
    """It may take a dict, some parameters by their names, or all of them in order."""
    declared = inspect.signature(restriction).parameters.values()
    names = [each.name for each in declared if each.default is each.empty]
    if any(each.kind is each.VAR_KEYWORD for each in declared):
        return lambda values: restriction(**values)
    if all(name in space for name in names):
        return lambda values: restriction(*(values[name] for name in names))
    if len(names) == 1 and all(each.kind is not each.VAR_POSITIONAL for each in declared):
        return restriction
    return lambda values: restriction(*values.values())


def _formula(given: Any, space: Space) -> Any:
    return expression_of(given, space) if callable(given) else plain(given)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | np.ndarray) else [given]


def _launch(kernel: Kernel) -> dict[str, Any]:
    space, extents = kernel.space, _listed(kernel.problem_size)
    if callable(kernel.problem_size):

        def extent(axis: int, values: Mapping[str, Any]) -> Any:
            return _listed(kernel.problem_size(values))[axis]

        count = len(_listed(kernel.problem_size({name: each[0] for name, each in space.items()})))
        extents = [functools.partial(extent, axis) for axis in range(count)]
    in_any_case = {name.lower(): name for name in sorted(space)}
    names = list(kernel.block_size_names or ())
    names += [in_any_case.get(name, name) for name in _BLOCK_NAMES[len(names) :]]
    if len(names) > 3 or isinstance(kernel.block_size_names, str):
        raise BadInputError("block_size_names must be a list of up to three names")
    launch: dict[str, Any] = {"ProblemSize": [_formula(each, space) for each in extents]}
    launch["LocalSize"] = {}
    axes = zip("XYZ", names, _UNTUNED_BLOCK, kernel.grid_divisors, strict=True)
    for axis, name, untuned, divisors in axes:
        launch["LocalSize"][axis] = name if name in space else untuned
        if divisors is None:
            divisors = [name] if name in space else []
        launch[f"GridDiv{axis}"] = [_formula(each, space) for each in _listed(divisors)] or [1]
    for key, value in (kernel.smem_args or {}).items():
        if key != "size":
            raise NotImplementedError(f"smem_args can have only 'size', not {key!r}")
        launch["SharedMemory"] = _formula(value, space)
    return launch


def _macros(kernel: Kernel) -> dict[str, str]:
    def text(given: Any, values: Mapping[str, Any]) -> Any:
        def replaced(word: re.Match[str]) -> str:
            return str(values[word[0]]) if word[0] in kernel.space else word[0]

        if callable(given):
            given = given(values)
        elif isinstance(given, str):
            given = values[given] if given in kernel.space else re.sub(r"\w+", replaced, given)
        return given.replace("\n", " ") if isinstance(given, str) else given

    return {
        name: expression_of(functools.partial(text, given), kernel.space)
        for name, given in (kernel.defines or {}).items()
    }
