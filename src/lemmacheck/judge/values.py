"""What the judge computes with: scalars, arrays that know where they start counting, and two ways to have no result."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from lemmacheck.terms.entries import boxed

# A rational, a Real, an infinity, a truth value, UNDECIDED, or a term in a variable of integration or differentiation.
Scalar: TypeAlias = Any
# A Scalar, an Array or a Point.
Value: TypeAlias = Any

ZERO, ONE, INFINITY = fmpq(0), fmpq(1), math.inf


class NoValue(Exception):
    """Mathematics gives the expression no value here. The argument is the cause."""


class CannotTell(Exception):
    """The expression may have a value, but it cannot be computed at this precision, or at all."""


class Outside(Exception):
    """A value of the witness is not of its type."""


@dataclass(frozen=True, eq=False)
class Array:
    entries: np.ndarray
    # The first index along each axis.
    firsts: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.entries.shape

    def member(self, position: int) -> Value:
        """Along the first axis, counting from 0."""
        return packed(self.entries[position], self.firsts[1:])

    def members(self) -> list[Value]:
        return [self.member(position) for position in range(len(self.entries))]


@dataclass(frozen=True)
class Point:
    """A point of an abstract space, by its number."""

    space: str
    number: int


def packed(entries: Any, firsts: tuple[int, ...]) -> Value:
    if not isinstance(entries, np.ndarray):
        return entries
    return Array(entries, firsts) if entries.shape else entries[()]


def flat(value: Value) -> list[Scalar]:
    return value.entries.ravel().tolist() if isinstance(value, Array) else [value]


def shape_of(value: Value) -> tuple[int, ...]:
    return value.shape if isinstance(value, Array) else ()


def filled(scalar: Scalar, shape: tuple[int, ...], firsts: tuple[int, ...] | None = None) -> Value:
    return packed(boxed([scalar] * math.prod(shape), shape), firsts or (0,) * len(shape))


def entrywise(function: Callable[..., Scalar], *args: Value) -> Value:
    """Only a number broadcasts."""
    arrays = [arg for arg in args if isinstance(arg, Array)]
    if not arrays:
        return function(*args)
    like = arrays[0]
    if any([other.shape != like.shape for other in arrays]):
        raise CannotTell
    columns = [flat(arg) if isinstance(arg, Array) else [arg] * like.entries.size for arg in args]
    return Array(boxed([function(*operands) for operands in zip(*columns, strict=True)], like.shape), like.firsts)


def stacked(members: list[Value]) -> Array:
    """A list, which counts from 0. Beside arrays, the number 0 is a zero array."""
    like = next((member for member in members if isinstance(member, Array)), None)
    if like is None:
        return Array(boxed(members, (len(members),)), (0,))
    rows = [flat(filled(member, like.shape) if member == ZERO else member) for member in members]
    if any([len(row) != like.entries.size for row in rows]):
        raise CannotTell
    return Array(boxed([x for row in rows for x in row], (len(rows), *like.shape)), (0, *like.firsts))
