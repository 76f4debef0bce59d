"""Sorts: what kind of value a part of a statement has, its axes, and what it varies with."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal, NamedTuple

from lemmacheck.syntax.building import ONE, literal, minus, plus
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Expr, is_call, is_infinity
from lemmacheck.syntax.types import ARRAYS, LAWS, SQUARES, Type


class Axis(NamedTuple):
    """`first` is the first index, or None where it could be read in two ways. `length` is None where it varies."""

    first: int | None = 0
    length: Expr | None = None


@dataclass(frozen=True)
class Sort:
    """`zero` is the literal 0, which also stands for a zero array. `unknown` is a recursive call being typed."""

    kind: Literal["number", "condition", "point", "zero", "unknown"] = "number"
    axes: tuple[Axis, ...] = ()
    # For a point.
    space: str = ""
    # A vector under `.T`, which a paper's reader takes for a row and NumPy does not.
    is_row: bool = False
    # Along its last axis it is a probability vector, by its type.
    is_simplex: bool = False
    # The random variables that it depends on, outside any expectation.
    chance: frozenset[str] = frozenset()
    # The unknown functions, and the variables of derivatives, that it depends on.
    uses: frozenset[str] = frozenset()

    @property
    def rank(self) -> int:
        return len(self.axes)

    def varying_with(self, others: Iterable["Sort"]) -> "Sort":
        chance, uses = self.chance, self.uses
        for other in others:
            chance, uses = chance | other.chance, uses | other.uses
        return self if (chance, uses) == (self.chance, self.uses) else replace(self, chance=chance, uses=uses)

    def __str__(self) -> str:
        lengths = [show(axis.length) if axis.length else "?" for axis in self.axes]
        if self.rank == 1:
            return "a vector" if "?" in lengths else f"a vector of length {lengths[0]}"
        if self.rank:
            size = "" if "?" in lengths else f" of shape {' x '.join(lengths)}"
            return ("a matrix" if self.rank == 2 else "an array") + size
        return f"a point of {self.space}" if self.space else "a number"


NUMBER, CONDITION, UNKNOWN = Sort(), Sort("condition"), Sort("unknown")


def array(*axes: Axis) -> Sort:
    return Sort("number", axes)


def span_axis(first: Expr, last: Expr) -> Axis:
    if is_infinity(last):
        return Axis(literal(first))
    return Axis(literal(first), plus(minus(last, first), ONE))


def size_axis(size: Expr) -> Axis:
    return span_axis(*size.args) if is_call(size, "..") else Axis(0, size)


def axes_of(kind: Type) -> tuple[Axis, ...]:
    """Of one value: a random variable's outcomes are no axis."""
    own = [size_axis(size) for size in kind.own_sizes if kind.kind in (*ARRAYS, "iid", "sequence")]
    inner = axes_of(kind.element) if kind.element else ()
    return (*(span_axis(*span) for span in kind.spans), *own * (2 if kind.kind in SQUARES else 1), *inner)


def innermost(kind: Type) -> Type:
    return innermost(kind.element) if kind.element else kind


def sort_of_variable(name: str, kind: Type) -> Sort:
    if kind.kind == "point":
        return Sort("point", axes_of(kind), space=show(kind.args[0]))
    chance = frozenset([name] if kind.kind in LAWS else [])
    return Sort("number", axes_of(kind), is_simplex=innermost(kind).kind == "simplex", chance=chance)


def common_axes(sorts: Iterable[Sort]) -> tuple[Axis, ...]:
    """The axes of values that are combined entry by entry. Where their first indices differ, there is none."""
    found = []
    for column in zip_longest(*(sort.axes for sort in sorts)):
        axes = [axis for axis in column if axis]
        firsts, lengths = {axis.first for axis in axes}, [axis.length for axis in axes if axis.length]
        found.append(Axis(firsts.pop() if len(firsts) == 1 else None, lengths[0] if lengths else None))
    return tuple(found)


def either(sorts: Iterable[Sort]) -> Sort:
    """The sort of a value that has one of these."""
    options = list(sorts)
    definite = [sort for sort in options if sort.kind not in ("zero", "unknown")]
    if not definite:
        return next((sort for sort in options if sort.kind == "zero"), UNKNOWN).varying_with(options)
    axes = tuple(
        axis if all(sort.axes[i].length == axis.length for sort in definite if sort.rank > i) else Axis(axis.first)
        for i, axis in enumerate(common_axes(definite))
    )
    kinds = {"number" if sort.kind == "zero" else sort.kind for sort in options if sort.kind != "unknown"}
    kind = definite[0].kind if len(kinds) == 1 else "number"
    is_row = any(sort.is_row for sort in definite)
    is_simplex = all(sort.is_simplex for sort in options)
    return Sort(kind, axes, definite[0].space if kind == "point" else "", is_row, is_simplex).varying_with(options)
