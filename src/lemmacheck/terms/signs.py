"""The signs that a term can take, read off its shape and the facts. They hold wherever the term has a value.

This is the rule of signs, as an abstract interpretation (Cousot and Cousot 1977). Provers that also expand polynomials
take the rule for each function from `signs_under`.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import TypeAlias

from flint import fmpq

from lemmacheck.functions import PRIMITIVE
from lemmacheck.terms import graph
from lemmacheck.terms.formulas import X
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import Interval, closed, enclose

Possible: TypeAlias = frozenset[int]
ANY, POSITIVE, NEGATIVE = frozenset({-1, 0, 1}), frozenset({1}), frozenset({-1})
ZERO, NONNEGATIVE, NONPOSITIVE = frozenset({0}), frozenset({0, 1}), frozenset({-1, 0})
_HALF_LINES = {-1: Interval(high=fmpq(0)), 0: closed(fmpq(0), fmpq(0)), 1: Interval(low=fmpq(0))}
# What the provers pass around is a strength: 2 for positive, 1 for not negative, 0 for unknown, and their opposites.
BY_STRENGTH = {2: POSITIVE, 1: NONNEGATIVE, 0: ANY, -1: NONPOSITIVE, -2: NEGATIVE}
_MOST_PASSES = 8


def _opposite(a: Possible) -> Possible:
    return frozenset(-s for s in a)


def _sum(a: Possible, b: Possible) -> Possible:
    pairs = list(itertools.product(a, b))
    return ANY if any(s * t < 0 for s, t in pairs) else frozenset(s or t for s, t in pairs)


def strength(possible: Possible) -> int:
    return next(found for found in (2, -2, 1, -1, 0) if possible <= BY_STRENGTH[found])


def has_sign(node: Node, strength: int) -> Node:
    """The condition that a strength stands for."""
    return graph.relation(node, {2: ">", 1: ">=", -1: "<=", -2: "<"}[strength], 0) if strength else graph.TRUE


def signs_in(interval: Interval) -> Possible:
    return frozenset(sign for sign, part in _HALF_LINES.items() if not interval.meet(part).is_empty)


@functools.cache
def signs_under(op: str, *args: Possible) -> Possible:
    """The signs of an operation's value, where it has one, from those of its operands."""
    match op:
        case "add":
            return _sum(*args)
        case "abs" | "sqrt":
            return frozenset(map(abs, args[0]))
        case "mul" | "div":
            return frozenset(s * t for s in args[0] for t in args[1] if t or op == "mul")
        case "min" | "max":
            return frozenset(map(min if op == "min" else max, itertools.product(*args)))
        case "where":
            return args[1] | args[2]
        case "whole":
            return args[0]
        case "pi" | "binomial":
            return POSITIVE if op == "pi" else NONNEGATIVE
    if op not in (*PRIMITIVE, "neg", "sign", "floor"):
        return ANY
    return frozenset().union(*(signs_in(enclose(graph.apply(op, X), {X: _HALF_LINES[s]})) for s in args[0]))


class Signs:
    """`signs(term)` holds the term's sign at every point where it has a value and the facts are true."""

    def __init__(self, facts: Sequence[Node]) -> None:
        self.stated: dict[Node, Possible] = {}
        self.found: dict[Node, Possible] = {}
        self.differences: dict[tuple[Node, ...], Possible] = {}
        for fact in facts:
            comparison, possible = as_difference(fact)
            if comparison:
                low, high = comparison.args
                self.differences[high, low] = self.differences.get((high, low), ANY) & possible
                self.differences[low, high] = _opposite(self.differences[high, low])
        for _ in range(_MOST_PASSES):
            before, self.found = dict(self.stated), {}
            for (a, b), possible in self.differences.items():
                self.stated[a] = self.stated.get(a, ANY) & _sum(self(b), possible)
            if self.stated == before:
                break
        self.found = {}

    def __call__(self, term: Node) -> Possible:
        for node in graph.order([term], self.found):
            self.found[node] = self.by_shape(node) & self.stated.get(node, ANY)
        return self.found[term]

    def difference(self, a: Node, b: Node) -> Possible:
        if a is b:
            return ZERO
        return _sum(self(a), _opposite(self(b))) & self.differences.get((a, b), ANY)

    def show(self, condition: Node) -> bool:
        """Whether the signs alone make the condition true, wherever it has a value."""
        if condition.op in ("and", "every", "or"):
            return (any if condition.op == "or" else all)(map(self.show, condition.args))
        comparison, possible = as_difference(condition)
        return self.difference(*comparison.args[::-1]) <= possible if comparison else condition is graph.TRUE

    def by_shape(self, node: Node) -> Possible:
        if node.condition:
            return ANY
        args = [self.found[arg] for arg in node.args]
        match node.op:
            case "const":
                return frozenset({(node.data > 0) - (node.data < 0)})
            case "sub":
                return self.difference(*node.args)
            case "mul" if node.args[0] is node.args[1]:
                return signs_under("abs", args[0])
            case "pow":
                return _power(args[0], node.args[1])
            case "log":
                return self.difference(node.args[0], graph.ONE) & self.above_one(node.args[0])
        return signs_under(node.op, *args)

    def above_one(self, x: Node) -> Possible:
        """The signs of x - 1, where x is a constant plus something."""
        if x.value is not None:
            return self(x - 1)
        for constant, rest in (x.args, x.args[::-1]) if x.op == "add" else ():
            if constant.value is not None:
                return _sum(self(constant - 1), self(rest))
        return ANY


def _power(base: Possible, exponent: Node) -> Possible:
    if (power := exponent.value) is None:
        return base if base <= POSITIVE else NONNEGATIVE if base <= NONNEGATIVE else ANY
    if power == 0:
        return POSITIVE
    is_odd = power.denominator == 1 and power % 2 == 1
    return frozenset(s if is_odd else abs(s) for s in base if s or power > 0)


def as_difference(condition: Node) -> tuple[Node | None, Possible]:
    """The comparison in the condition, and the signs that it allows its right side minus its left."""
    is_negated = condition.op == "not"
    comparison = condition.args[0] if is_negated else condition
    possible = {"lt": POSITIVE, "le": NONNEGATIVE, "eq": ZERO}.get(comparison.op)
    if possible is None or comparison.args[0].condition:
        return None, ANY
    return comparison, ANY - possible if is_negated else possible
