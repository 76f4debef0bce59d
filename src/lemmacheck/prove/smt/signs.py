"""The signs that a term can take, read off its shape and the facts. They hold wherever the term has a value."""

import itertools
from collections.abc import Sequence
from typing import TypeAlias

from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node

Possible: TypeAlias = frozenset[int]
ANY, POSITIVE, NEGATIVE = frozenset({-1, 0, 1}), frozenset({1}), frozenset({-1})
ZERO, NONNEGATIVE, NONPOSITIVE = frozenset({0}), frozenset({0, 1}), frozenset({-1, 0})
_FIXED = dict.fromkeys(["pi", "exp", "cosh", "erfc"], POSITIVE) | dict.fromkeys(["acos", "binomial"], NONNEGATIVE)
_SIGN_PRESERVING = ("whole", "sign", "sinh", "tanh", "atan", "asin", "erf")
_MOST_PASSES = 8


def _opposite(a: Possible) -> Possible:
    return frozenset(-s for s in a)


def _sum(a: Possible, b: Possible) -> Possible:
    pairs = list(itertools.product(a, b))
    return ANY if any(s * t < 0 for s, t in pairs) else frozenset(s or t for s, t in pairs)


class Signs:
    """`signs(term)` holds the term's sign at every point where it has a value and the facts are true."""

    def __init__(self, facts: Sequence[Node]) -> None:
        self.stated: dict[Node, Possible] = {}
        self.found: dict[Node, Possible] = {}
        self.differences: dict[tuple[Node, ...], Possible] = {}
        for fact in facts:
            comparison, possible = _as_difference(fact)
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
        comparison, possible = _as_difference(condition)
        return self.difference(*comparison.args[::-1]) <= possible if comparison else condition is graph.TRUE

    def by_shape(self, node: Node) -> Possible:
        if node.condition:
            return ANY
        args = [self.found[arg] for arg in node.args]
        match node.op:
            case "const":
                return frozenset({(node.data > 0) - (node.data < 0)})
            case "add":
                return _sum(*args)
            case "sub":
                return self.difference(*node.args)
            case "neg":
                return _opposite(args[0])
            case "abs" | "sqrt":
                return frozenset(map(abs, args[0]))
            case "mul" if node.args[0] is node.args[1]:
                return frozenset(map(abs, args[0]))
            case "mul" | "div":
                return frozenset(s * t for s in args[0] for t in args[1] if t or node.op == "mul")
            case "min" | "max":
                return frozenset(map(min if node.op == "min" else max, itertools.product(*args)))
            case "where":
                return args[1] | args[2]
            case "pow":
                return _power(args[0], node.args[1])
            case "log":
                return self.difference(node.args[0], graph.ONE) & self.above_one(node.args[0])
            case "gamma" if args[0] <= POSITIVE:
                return POSITIVE
        return args[0] if node.op in _SIGN_PRESERVING else _FIXED.get(node.op, ANY)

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


def _as_difference(condition: Node) -> tuple[Node | None, Possible]:
    """The comparison in the condition, and the signs that it allows its right side minus its left."""
    is_negated = condition.op == "not"
    comparison = condition.args[0] if is_negated else condition
    possible = {"lt": POSITIVE, "le": NONNEGATIVE, "eq": ZERO}.get(comparison.op)
    if possible is None or comparison.args[0].condition:
        return None, ANY
    return comparison, ANY - possible if is_negated else possible
