"""Stencils that are written as Python functions."""

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

from ._dispatch import is_compiled_by_pytorch
from ._errors import BadInputError
from ._library import Library, config_text, default_library
from ._program import Program, register
from ._stencil import Stencil
from ._translate import Translation
from ._values import type_name

Function = Callable[..., Any]


class ConfigText(str):
    """A function's JSON. Called with the inputs' types, it gives the JSON for those."""

    write: Callable[..., str]

    def __call__(self, *types: Any) -> str:
        return self.write(*types)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class Defined:
    """A function from `define`. It is one stencil for each combination of its arrays' types."""

    def __init__(
        self,
        function: Function,
        keys: Mapping[str, Any],
        images: Mapping[str, Mapping[str, Any]],
        library: Library | None,
    ) -> None:
        functools.update_wrapper(self, function)
        self._function, self._keys, self._images, self._library = function, keys, images, library
        self._translation = Translation(function)
        self._stencils: dict[tuple[str, ...], Stencil] = {}
        self._by_dtypes: dict[tuple[Any, ...], tuple[Stencil, tuple[str, ...]]] = {}
        sections = self._translation.sections
        names = [item["Name"] for item in sections["Stages"] + sections["Outputs"]]
        for name in images.keys() - {*self._translation.inputs, *names}:
            known = ", ".join(self._translation.inputs + names)
            raise BadInputError(f"{function.__name__} has no image '{name}', only {known}")
        self._latest_types: tuple[str, ...] = ("float32",) * len(self._translation.inputs)
        self._own_keywords = tuple(self._defaults())
        self._key = register(self, library and library._number, self._config_for())

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        """As a `Stencil` is called. The function's own keywords set its arguments."""
        if options:
            own = {name: options.pop(name) for name in self._own_keywords if name in options}
            options["arguments"] = {**(options.get("arguments") or {}), **own}
        if is_compiled_by_pytorch(inputs):
            from . import _dynamo

            return _dynamo.call_with_keywords(self._key, inputs, **options)
        return self._stencil_for(inputs)(*inputs, **options)

    def __reduce__(self) -> str:
        return self._function.__qualname__  # By its name, as a function is.

    @property
    def config(self) -> ConfigText:
        """Its JSON, for the types of the latest call, or before any for `float32`.

        `config(*types)` is that for others. Each is a name, a dtype or an array.
        """
        text = ConfigText(self._config_for())
        text.write = self._config_for
        return text

    def _config_for(self, *types: Any) -> str:
        types = types or self._latest_types
        function, translation = self._function, self._translation
        if len(types) != len(translation.inputs):
            wanted = ", ".join(translation.inputs)
            raise BadInputError(f"expected inputs for {wanted}, but got {len(types)}")
        names = list(map(type_name, types))
        inputs = [{"Name": n, "Type": t} for n, t in zip(translation.inputs, names, strict=True)]
        outputs = [
            {**item, "Type": (names or ["float"])[0]} for item in translation.sections["Outputs"]
        ]
        images = {"Inputs": inputs, "Stages": translation.sections["Stages"], "Outputs": outputs}
        stencil = {
            **{
                key: [{**item, **self._images.get(item["Name"], {})} for item in items]
                for key, items in images.items()
            },
            "Let": translation.sections["Let"],
            "Constants": translation.constants,
            "Arguments": [
                {"Name": name, "Type": _argument_type(value, names), "Value": value}
                for name, value in self._defaults().items()
            ],
        }
        used = {key: value for key, value in stencil.items() if value}
        config = {
            "General": {"BenchmarkName": function.__name__},
            "Stencil": {**used, **self._keys},
        }
        return json.dumps(json.loads(config_text(config)), indent=2)

    def stencil(self, *types: Any) -> Stencil:
        """For those types, as `config` takes them: to tune, query or prepare."""
        key = tuple(map(type_name, types)) or self._latest_types
        if key not in self._stencils:
            text = self._config_for(*key)
            try:
                self._stencils[key] = (self._library or default_library()).stencil(text)
            except BadInputError as error:
                raise self._translation.located(error) from None
        return self._stencils[key]

    def program_for(self, inputs: Sequence[Any]) -> Program:
        return self._stencil_for(inputs)._program

    def _stencil_for(self, inputs: Sequence[Any]) -> Stencil:
        """By dtypes, whose names take longer to find than a call does."""
        dtypes = tuple([getattr(array, "dtype", None) for array in inputs])
        if dtypes not in self._by_dtypes:
            if not inputs or any(dtype is None for dtype in dtypes):
                wanted = ", ".join(self._translation.inputs)
                raise BadInputError(f"expected an array for each of {wanted}")
            self._by_dtypes[dtypes] = self.stencil(*dtypes), tuple(map(type_name, dtypes))
        stencil, self._latest_types = self._by_dtypes[dtypes]
        return stencil

    def _defaults(self) -> dict[str, Any]:
        return self._function.__kwdefaults__ or {}


def _argument_type(value: Any, input_types: Sequence[str]) -> str:
    if isinstance(value, int):
        return "int32"
    return "double" if {"double", "float64"} & set(input_types) else "float"


@overload
def define(function: Function, /) -> Defined: ...
@overload
def define(
    *,
    images: Mapping[str, Mapping[str, Any]] | None = None,
    library: Library | None = None,
    **keys: Any,
) -> Callable[[Function], Defined]: ...
def define(
    function: Function | None = None,
    /,
    *,
    images: Mapping[str, Mapping[str, Any]] | None = None,
    library: Library | None = None,
    **keys: Any,
) -> Defined | Callable[[Function], Defined]:
    """Turns a function of images into a stencil. The function itself never runs.

    `keys` go into the config's `Stencil` section, and `images` has further keys for an input, a
    stage or an output.
    """

    def decorate(given: Function) -> Defined:
        return Defined(given, keys, images or {}, library)

    return decorate if function is None else decorate(function)
