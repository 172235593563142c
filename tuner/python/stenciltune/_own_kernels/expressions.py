"""Writes a Python function of the parameters as a T1 file's expression.

The function is called with symbols, once for each way through its branches. If it needs more of
a parameter than a symbol can give, it is called with each value that it asks for, and the
expression is a table of its results.
"""

import contextlib
import itertools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._errors import BadInputError

Space = Mapping[str, Sequence[Any]]
Function = Callable[[Mapping[str, Any]], Any]
_Answers = Mapping[str, bool]

_MOST_BRANCHES, _MOST_SYMBOLIC_CALLS, _MOST_CALLS = 40, 5_000, 500_000
_LONGEST_CONDITION = 6_000


class _Branch(NamedTuple):
    question: str
    yes: "_Tree"
    no: "_Tree"


_Tree = _Branch | str


class _Unanswered(BaseException):
    """It is no `Exception`, so that the function's own handlers let it by."""


def expression_of(function: Function, space: Space) -> str:
    return _text(_tree_of(function, space))


def conditions_of(function: Function, space: Space) -> list[str]:
    """They all hold where its result is true."""
    return list(_conditions(_tree_of(lambda values: bool(function(values)), space)))


def literal(value: Any) -> str:
    if isinstance(value, _Symbol):
        return value.text
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int | float):
        return f"({value})" if value < 0 else str(value)
    quotes = [quote for quote in "'\"" if isinstance(value, str) and quote not in value]
    if not quotes:
        raise BadInputError(f"{value!r} is no number, nor text with one kind of quotes at most")
    return quotes[0] + str(value) + quotes[0]


def _tree_of(function: Function, space: Space) -> _Tree:
    def symbols(answers: _Answers) -> Mapping[str, Any]:
        if len(answers) > _MOST_BRANCHES:
            raise RecursionError
        return {k: _Symbol(k, answers) if len(v) > 1 else v[0] for k, v in space.items()}

    with contextlib.suppress(Exception):
        tree = _explored(function, symbols, _MOST_SYMBOLIC_CALLS)
        if _agrees(_text(tree), function, space):
            return tree
    return _explored(function, lambda answers: _Values(space, answers), _MOST_CALLS)


def _explored(function: Function, view: Callable[[_Answers], Any], most_calls: int) -> _Tree:
    calls = itertools.count()

    def below(answers: _Answers) -> _Tree:
        if next(calls) > most_calls:
            raise BadInputError("a function of the parameters has too many cases; give it as text")
        try:
            return literal(function(view(answers)))
        except _Unanswered as unanswered:
            (question,) = unanswered.args
        yes, no = (below({**answers, question: answer}) for answer in (True, False))
        return yes if yes == no else _Branch(question, yes, no)

    return below({})


def _agrees(text: str, function: Function, space: Space) -> bool:
    """A function that looks at a parameter's type is misled by a symbol."""
    dice, code = random.Random(0), compile(text, "", "eval")
    samples = ({name: dice.choice(each) for name, each in space.items()} for _ in range(200))
    return all(eval(code, {}, dict(sample)) == function(sample) for sample in samples)


def _text(tree: _Tree) -> str:
    if isinstance(tree, str):
        return tree
    question, yes, no = tree.question, _text(tree.yes), _text(tree.no)
    if no == "False":
        return question if yes == "True" else f"({question} and {yes})"
    if yes == "False":
        return f"(not {question})" if no == "True" else f"(not {question} and {no})"
    return f"({yes} if {question} else {no})"


def _conditions(tree: _Tree) -> Iterator[str]:
    text = _text(tree)
    if isinstance(tree, _Branch) and len(text) > _LONGEST_CONDITION:
        yield from (f"not {tree.question} or {each}" for each in _conditions(tree.yes))
        yield from (f"{tree.question} or {each}" for each in _conditions(tree.no))
    elif text != "True":
        yield text


def _answer(question: str, answers: _Answers) -> bool:
    if question not in answers:
        raise _Unanswered(question)
    return answers[question]


class _Values(Mapping[str, Any]):
    """It finds a parameter's value by halving, so that the table is not nested deeply."""

    def __init__(self, space: Space, answers: _Answers) -> None:
        self._space, self._answers = space, answers

    def __getitem__(self, name: str) -> Any:
        values = self._space[name]
        while half := len(values) // 2:
            question = f"({name} in [{', '.join(map(literal, values[:half]))}])"
            values = values[:half] if _answer(question, self._answers) else values[half:]
        return values[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._space)

    def __len__(self) -> int:
        return len(self._space)

    def copy(self) -> dict[str, Any]:
        return dict(self)


class _Symbol:
    def __init__(self, text: str, answers: _Answers) -> None:
        self.text, self._answers = text, answers

    def __bool__(self) -> bool:
        return _answer(self.text, self._answers)

    def __neg__(self) -> "_Symbol":
        return _Symbol(f"(-{self.text})", self._answers)

    def __repr__(self) -> NoReturn:
        raise TypeError("a symbol has no value")

    def __hash__(self) -> NoReturn:
        raise TypeError("a symbol has no value")


def _operator(form: str) -> Callable[[_Symbol, Any], _Symbol]:
    return lambda own, other: _Symbol(form.format(own.text, literal(other)), own._answers)


_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
_ARITHMETIC |= {"pow": "**", "lshift": "<<", "rshift": ">>", "and": "&", "or": "|", "xor": "^"}
for _name, _sign in (_COMPARISONS | _ARITHMETIC).items():
    setattr(_Symbol, f"__{_name}__", _operator(f"({{0}} {_sign} {{1}})"))
for _name, _sign in _ARITHMETIC.items():
    setattr(_Symbol, f"__r{_name}__", _operator(f"({{1}} {_sign} {{0}})"))
