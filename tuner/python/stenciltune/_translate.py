"""Turns the source of a Python function into the sections of a config."""

import ast
import copy
import inspect
import math
import re
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from ._errors import BadInputError

_READS_AN_IMAGE = {"correlate", "separable", "window"}
_PLACE_IN_CONFIG = re.compile(r"Stencil\.(\w+(?:\[\d+\]|\.\w+))[^:]*: (.*)", re.DOTALL)


class Translation:
    """Each assignment is a stage if it is read as an image, and else a `Let`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            lines, first_line = inspect.getsourcelines(function)
            tree = ast.parse(textwrap.dedent("".join(lines))).body[0]
        except (OSError, TypeError, SyntaxError):
            tree = None
        if not isinstance(tree, ast.FunctionDef):
            raise BadInputError(f"{function!r} is not a `def` whose source Python can find")
        ast.increment_lineno(tree, first_line - 1)
        self._file, self._first_line = function.__code__.co_filename, tree.lineno
        self._outside = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
        self._taken = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        self._lines: dict[str, int] = {}
        self._values: dict[str, ast.expr] = {}
        self.constants: dict[str, Any] = {}

        given = tree.args
        if given.vararg or given.kwarg or given.defaults or None in given.kw_defaults:
            self._refuse(tree, "images come first, then `*` and arguments that have defaults")
        self.inputs = [image.arg for image in [*given.posonlyargs, *given.args]]
        self._names = {name: name for name in [*self.inputs, *(a.arg for a in given.kwonlyargs)]}
        *assignments, last = tree.body[0 if ast.get_docstring(tree) is None else 1 :] or [tree]
        for statement in assignments:
            self._assign(statement)
        if not isinstance(last, ast.Return) or last.value is None:
            self._refuse(last, "a stencil ends by returning its outputs")
        results = last.value.elts if isinstance(last.value, ast.Tuple) else [last.value]
        self._sort([self._resolved(result) for result in results])

    def located(self, error: BadInputError) -> BadInputError:
        """An error in the config, as one at the line that its part came from."""
        found = _PLACE_IN_CONFIG.search(str(error))
        place, cause = found.groups() if found else ("", str(error))
        return BadInputError(f"{self._file}:{self._lines.get(place, self._first_line)}: {cause}")

    def _refuse(self, node: ast.stmt | ast.expr, cause: str) -> NoReturn:
        raise BadInputError(f"{self._file}:{node.lineno}: {cause}")

    def _assign(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=[ast.Name(name)], value=value):
                pairs = [(name, value)]
            case ast.AugAssign(target=ast.Name(name) as target, op=operator, value=value):
                pairs = [(name, ast.copy_location(ast.BinOp(target, operator, value), statement))]
            case ast.Assign(targets=[ast.Tuple(targets)], value=ast.Tuple(values)) if len(
                targets
            ) == len(values) and all(isinstance(target, ast.Name) for target in targets):
                pairs = list(zip(map(ast.unparse, targets), values, strict=True))
            case _:
                self._refuse(
                    statement,
                    "a stencil has only assignments to names and one `return`; "
                    "use `a if c else b` and comprehensions",
                )
        for name, value in [(name, self._resolved(value)) for name, value in pairs]:
            own = name
            if name in self._names or name in self.constants or name in self._used_so_far(value):
                while own in self._taken or own in self._names:
                    own += "_"
            self._taken.add(own)
            self._names[name], self._values[own] = own, value

    def _used_so_far(self, latest: ast.expr) -> set[str]:
        trees = [*self._values.values(), latest]
        return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}

    def _resolved(self, value: ast.expr) -> ast.expr:
        result: ast.expr = _Resolver(self._name_for, self._outside).visit(copy.deepcopy(value))
        for node in ast.walk(result):
            if isinstance(node, ast.Attribute):
                self._refuse(
                    node,
                    f"a stencil cannot use {ast.unparse(node)}; call the language's functions "
                    "by their bare names, and give outside data a name of its own",
                )
        return result

    def _name_for(self, node: ast.Name) -> str:
        """A name's latest assignment. One from outside the function becomes a constant."""
        if node.id in self._names:
            return self._names[node.id]
        value = self._outside.get(node.id)
        is_data = isinstance(value, int | float | list | tuple) or hasattr(value, "tolist")
        if is_data and not (isinstance(value, float) and node.id in ("inf", "nan", "pi")):
            self.constants[node.id] = copy.deepcopy(value)
            self._lines[f"Constants.{node.id}"] = node.lineno
        return node.id

    def _sort(self, results: list[ast.expr]) -> None:
        images: set[str] = set()
        for tree in [*self._values.values(), *results]:
            images.update(_images_in(tree))
            for node in ast.walk(tree):
                if isinstance(node, ast.ListComp | ast.GeneratorExp):
                    images.update(_names_of(_looped_images(node)))
        stages = images & self._values.keys()
        self.sections: dict[str, list[dict[str, str]]] = {"Let": [], "Stages": [], "Outputs": []}
        named = [("Stages" if n in stages else "Let", n, v) for n, v in self._values.items()]
        for index, result in enumerate(results):
            name = "out" if len(results) == 1 else f"out{index}"
            while name in self._taken or name in self._names:
                name += "_"
            named.append(("Outputs", name, result))
        for section, name, value in named:
            items = self.sections[section]
            self._lines[f"{section}[{len(items)}]"] = value.lineno
            expression = _AtOwnCell({*stages, *self.inputs}).visit(value)
            items.append({"Name": name, "Expression": ast.unparse(expression)})


def _image_of(call: ast.Call) -> ast.expr:
    """What a call would read as an image, less any choice of a channel."""
    reads = isinstance(call.func, ast.Name) and call.func.id in _READS_AN_IMAGE and call.args
    image = call.args[0] if reads else call.func
    return image.value if isinstance(image, ast.Subscript) else image


def _images_in(tree: ast.expr) -> list[str]:
    return _names_of(_image_of(node) for node in ast.walk(tree) if isinstance(node, ast.Call))


def _names_of(nodes: Iterable[ast.AST]) -> list[str]:
    return [node.id for node in nodes if isinstance(node, ast.Name)]


def _looped_images(node: ast.ListComp | ast.GeneratorExp) -> list[ast.expr]:
    """The items of its loops that it reads as images."""
    names = _images_in(node)
    return [
        image
        for loop in node.generators
        for item in getattr(loop.iter, "elts", [])
        for image in _bound_to(names, loop.target, item)
    ]


def _bound_to(names: list[str], target: ast.expr, item: ast.expr) -> list[ast.expr]:
    """The parts of a loop's `item` that its `target` gives one of those names."""
    if isinstance(target, ast.Name):
        return [item] if target.id in names else []
    pairs = zip(getattr(target, "elts", []), getattr(item, "elts", []), strict=False)
    return [part for pair in pairs for part in _bound_to(names, *pair)]


class _Resolver(ast.NodeTransformer):
    def __init__(self, name_for: Callable[[ast.Name], str], outside: dict[str, Any]) -> None:
        self._name_for, self._outside = name_for, outside
        self._loop_names: list[str] = []

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self._loop_names:
            node.id = self._name_for(node)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and self._outside.get(node.value.id) is math:
            return ast.copy_location(ast.Name(node.attr), node)
        return node

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.AST:
        outer = len(self._loop_names)
        for loop in node.generators:
            loop.iter = self.visit(loop.iter)
            self._loop_names += _names_of(ast.walk(loop.target))
            loop.ifs = [self.visit(condition) for condition in loop.ifs]
        node.elt = self.visit(node.elt)
        del self._loop_names[outer:]
        return node

    visit_GeneratorExp = visit_ListComp


class _AtOwnCell(_Resolver):
    """An image that is used as a plain value is read at the cell that is being computed."""

    def __init__(self, images: set[str]) -> None:
        super().__init__(lambda node: node.id, {})
        self._images = images
        self._loop_images: set[str] = set()
        self._read_in_full: list[ast.expr] = []

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self._read_in_full.append(_image_of(node))
        return self.generic_visit(node)

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.AST:
        self._read_in_full += _looped_images(node)
        outer = self._loop_images
        targets = {name for loop in node.generators for name in _names_of(ast.walk(loop.target))}
        self._loop_images = (outer - targets) | (targets & {*_images_in(node)})
        visited = super().visit_ListComp(node)
        self._loop_images = outer
        return visited

    visit_GeneratorExp = visit_ListComp

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if not self._is_plain(node.value):
            return self.generic_visit(node)
        return _at_own_cell(ast.Subscript(node.value, self.visit(node.slice)))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return _at_own_cell(node) if self._is_plain(node) else node

    def _is_plain(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Name) or node in self._read_in_full:
            return False
        return node.id in (self._loop_images if node.id in self._loop_names else self._images)


def _at_own_cell(image: ast.expr) -> ast.expr:
    return ast.Call(image, [ast.Constant(0), ast.Constant(0)], [])
