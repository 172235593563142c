"""Kernel Tuner's cache file, which either tuner can go on from."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .._errors import BadInputError
from .._library import File
from .results import Result
from .t1 import Kernel, plain


class Cache:
    def __init__(self, file: File, kernel: Kernel, gpu: str, objective: str) -> None:
        name = os.fspath(file)
        self._path = Path(name if name.endswith(".json") else f"{name}.json")
        self._names = list(kernel.space)
        self._labels = {
            "device_name": gpu,
            "kernel_name": kernel.name,
            "problem_size": "callable" if callable(kernel.problem_size) else kernel.problem_size,
            "tune_params_keys": self._names,
            "tune_params": kernel.space,
            "objective": objective,
        }
        self.results: dict[str, Result] = self._read() if self._path.exists() else {}
        self.add([])  # So that a place that cannot be written shows before the search.

    def add(self, results: Iterable[Result]) -> None:
        self.results |= {",".join(str(each[n]) for n in self._names): each for each in results}
        entries = ",\n".join(_text({key: each})[1:-1] for key, each in self.results.items())
        # Kernel Tuner adds to a cache by cutting off its last three characters.
        text = f'{_text(self._labels)[:-1]},\n"cache": {{\n{entries}}}\n}}'
        draft = self._path.with_name(f".{self._path.name}.{os.getpid()}")
        draft.write_text(text)
        draft.replace(self._path)

    def _read(self) -> dict[str, Result]:
        text = self._path.read_text(errors="replace").rstrip()
        # An interrupted run leaves it open.
        whole = text.removesuffix(",") + "}}" if text.endswith((",", "{")) else text
        try:
            document = json.loads(whole)
            results = {key: dict(each) for key, each in document["cache"].items()}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise BadInputError(f"{self._path}: is not a Kernel Tuner cache ({error})") from None
        for key in ("device_name", "kernel_name", "problem_size", "tune_params_keys"):
            own = json.loads(_text(self._labels[key]))
            theirs = document.get(key, own)
            if own not in (theirs, [theirs]) and [own] != theirs:
                raise BadInputError(f"{self._path}: its {key} is {theirs!r}, and not {own!r}")
        return results


def _text(value: Any) -> str:
    return json.dumps(value, default=lambda x: x.tolist() if hasattr(x, "tolist") else plain(x))
