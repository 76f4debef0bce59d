"""Solves a comparison for one entry of a variable.

The answers only steer the search, since every point is checked against the assumptions themselves.
"""

import itertools
import math
from collections.abc import Callable, Container
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from lemmacheck.search.atoms import Dependence, at, folded
from lemmacheck.terms import graph
from lemmacheck.terms.graph import ONE, ZERO, Node, apply, relation

ABOVE, EQUAL, BELOW = 1, 0, -1
_MOST_DEGREE, _MOST_TERMS, _MOST_STEPS = 16, 5, 200
_INVERSES: dict[str, Callable[[Node], Node]] = {
    "exp": lambda y: apply("log", y),
    "log": lambda y: apply("exp", y),
    "sqrt": lambda y: _only_if(relation(y, ">=", 0), y * y),
    "atan": lambda y: _only_if(relation(apply("abs", y), "<", graph.PI / 2), apply("tan", y)),
    "tanh": lambda y: apply("log", (1 + y) / (1 - y)) / 2,
    "sinh": lambda y: apply("log", y + apply("sqrt", y * y + 1)),
}
_ANGLES: dict[str, Callable[[Node], list[Node]]] = {
    "sin": lambda y: [apply("asin", y), graph.PI - apply("asin", y)],
    "cos": lambda y: [apply("acos", y), -apply("acos", y)],
    "tan": lambda y: [apply("atan", y), apply("atan", y) + graph.PI],
}

# Coefficients, from the constant term up.
Polynomial: TypeAlias = list[Node]


class Limit(NamedTuple):
    """The entry lies on this side of the node. It says nothing where the node is undefined.

    The limits that one equation gives are alternatives.
    """

    side: int
    node: Node
    strict: bool = False


class _Unsolved(Exception):
    pass


def _only_if(condition: Node, node: Node) -> Node:
    return apply("where", condition, node, graph.undefined())


class Isolation:
    """`positive` holds entries that are known not to be negative. With `rng`, it picks one of several cases."""

    def __init__(
        self, cell: Node, dependence: Dependence, positive: Container[Node], rng: np.random.Generator | None
    ) -> None:
        self.cell, self.dependence, self.positive, self.rng = cell, dependence, positive, rng
        self.bit, self.steps = dependence.of(cell), 0
        # What the other entries must satisfy if there is to be a solution.
        self.needs: list[Node] = []
        self.quotients: dict[Node, tuple[Polynomial, Polynomial]] = {}

    def solve(self, atom: Node) -> list[Limit] | None:
        left, right = atom.args
        side = EQUAL if atom.op == "eq" else BELOW
        try:
            if self.has(left) and self.has(right):
                limits = self.by_formula(left - right, side)
            else:
                limits = self.peel(left, side, right) if self.has(left) else self.peel(right, -side, left)
        except _Unsolved:
            return None
        return [Limit(limit.side, limit.node, atom.op == "lt") for limit in limits]

    def count_step(self) -> None:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise _Unsolved

    def has(self, node: Node) -> bool:
        return bool(self.dependence.of(node) & self.bit)

    def opened(self, node: Node) -> Node:
        """The same scalar, with an entrywise operation on top if possible."""
        node = at(node)
        if node is self.cell or not (line := folded(node)):
            return node
        op, tensor, positions = line
        masks = np.asarray(self.dependence.of(tensor), object).ravel()
        terms = [at(tensor, i) for i in positions if masks[i] & self.bit]
        if not terms:
            # An entry of a matrix product is taken to depend on all entries, and may not.
            return node
        if rest := [i for i in positions if not masks[i] & self.bit]:
            reduction = {"add": "sum", "mul": "prod", "min": "amin", "max": "amax"}[op]
            terms.append(graph.reduce(reduction, graph.gather(tensor, rest)))
        total = terms[0]
        for term in terms[1:]:
            total = apply(op, total, term)
        return total if len(terms) > 1 or rest else self.opened(total)

    def sign(self, node: Node, depth: int = 8) -> int:
        """1 or -1 if the node's form shows that it keeps to one side of zero, and otherwise 0."""
        if node.value is not None:
            return 1 if node.value >= 0 else -1
        even = node.op == "pow" and node.args[1].value is not None and node.args[1].value % 2 != 1
        if even or node in self.positive or node.op in ("pi", "exp", "sqrt", "abs", "cosh"):
            return 1
        if not depth or node.op not in ("add", "sub", "mul", "div", "neg", "pow"):
            return 0
        a, b = (self.sign(arg, depth - 1) for arg in (node.args[0], node.args[-1]))
        if node.op in ("add", "sub"):
            return a if a == (b if node.op == "add" else -b) else 0
        return -a if node.op == "neg" else max(a, 0) if node.op == "pow" else a * b

    def case(self) -> int:
        if self.rng is None:
            raise _Unsolved
        return 1 if self.rng.integers(2) else -1

    def peel(self, node: Node, side: int, other: Node) -> list[Limit]:
        """Undoes the operations around the entry, outermost first."""
        self.count_step()
        node = self.opened(node)
        if node is self.cell:
            return [Limit(side, other)]
        inside = [arg for arg in node.args if not arg.shape and self.has(arg)]
        if len(inside) != 1:
            return self.by_formula(node - other, side)
        inner, first = inside[0], inside[0] is node.args[0]
        rest = node.args[-1 if first else 0]
        match node.op:
            case "add":
                return self.peel(inner, side, other - rest)
            case "sub":
                return self.peel(inner, side, other + rest) if first else self.peel(inner, -side, rest - other)
            case "neg":
                return self.peel(inner, -side, -other)
            case "mul":
                return self.peel_factor(inner, side, other / rest, rest)
            case "div" if first:
                return self.peel_factor(inner, side, other * rest, rest)
            case "div" if not side:
                return self.peel(inner, side, rest / other)
            case "div" if self.sign(inner) == self.sign(rest) == 1:
                return self.peel(inner, -side, _only_if(relation(other, ">", 0), rest / other))
            case "pow" if first:
                return self.peel_power(inner, side, other, rest)
            case "pow":
                return self.peel(inner * apply("log", rest), side, apply("log", other))
            case "abs":
                return self.peel_size(inner, side, other, other)
            case "min" | "max":
                easy = side in (EQUAL, ABOVE if node.op == "min" else BELOW)
                needed = graph.TRUE if easy else relation(rest, "<" if side == ABOVE else ">", other)
                return self.peel(inner, side, _only_if(needed, other))
            case op if op in _INVERSES:
                self.needs += [relation(other, ">" if op == "exp" else ">=", 0)] * (op in ("exp", "sqrt") and side < 1)
                return self.peel(inner, side, _INVERSES[op](other))
            case op if op in _ANGLES and not side:
                return [limit for angle in _ANGLES[op](other) for limit in self.peel(inner, side, angle)]
        return self.by_formula(node - other, side)

    def peel_factor(self, inner: Node, side: int, other: Node, factor: Node) -> list[Limit]:
        if not side or self.sign(factor):
            return self.peel(inner, side * self.sign(factor), other)
        upright, flipped = (_only_if(relation(factor, symbol, 0), other) for symbol in "><")
        return self.peel(inner, side, upright) + self.peel(inner, -side, flipped)

    def peel_power(self, base: Node, side: int, other: Node, exponent: Node) -> list[Limit]:
        power = exponent.value
        if power is None or power.denominator > 1 or self.sign(base) == 1:
            self.needs += [relation(other, ">=", 0)] * (side != ABOVE)
            return self.peel_factor(base, side, _only_if(relation(other, ">=", 0), other ** (1 / exponent)), exponent)
        if power <= 0:
            return self.by_formula(base**exponent - other, side)
        if power % 2:
            return self.peel(base, side, apply("sign", other) * apply("abs", other) ** (1 / power))
        return self.peel_size(base, side, apply("sqrt", other) if power == 2 else other ** (1 / power), other)

    def peel_size(self, inner: Node, side: int, size: Node, radicand: Node) -> list[Limit]:
        """abs(inner) against `size`, which has the sign of `radicand`."""
        if side == ABOVE:
            sign = self.sign(inner) or self.case()
            return self.peel(inner, sign, size if sign > 0 else -size)
        self.needs.append(relation(radicand, ">=", 0))
        return self.peel(inner, side, size) + self.peel(inner, -side, -size)

    def by_formula(self, node: Node, side: int) -> list[Limit]:
        """The node against zero, where it is a quotient whose numerator is of low degree in a power of the entry."""
        top, bottom = self.quotient(node)
        if side:
            signs = {self.sign(c) for c in bottom if c is not ZERO}
            known = len(signs) == 1 and (len(bottom) == 1 or self.cell in self.positive)
            side *= (signs.pop() if known else 0) or self.case()
        while len(top) > 2 and top[0] is ZERO and self.cell in self.positive:
            top = top[1:]
        step = math.gcd(*[power for power, c in enumerate(top) if c is not ZERO]) or 1
        unknown, top = self.cell**step if step > 1 else self.cell, top[::step]
        if len(top) == 2:
            return self.peel_factor(unknown, side, -top[0] / top[1], top[1])
        if len(top) == 4 and not side:
            return self.peel(unknown, side, _cardano(top))
        if len(top) != 3:
            raise _Unsolved
        return [limit for end in self.quadratic(top, side) for limit in self.peel(unknown, end.side, end.node)]

    def quadratic(self, coefficients: Polynomial, side: int) -> list[Limit]:
        c, b, a = coefficients
        discriminant = b * b - 4 * a * c
        middle, spread = -b / (2 * a), apply("sqrt", discriminant) / apply("abs", 2 * a)
        if side * self.sign(a) == ABOVE:
            return [Limit(ABOVE, middle + spread) if self.case() > 0 else Limit(BELOW, middle - spread)]
        if not side or self.sign(a):
            self.needs.append(relation(discriminant, ">=", 0))
        else:
            spread = _only_if(relation(a * side, "<", 0), spread)
        return [Limit(abs(side), middle - spread), Limit(-abs(side), middle + spread)]

    def quotient(self, node: Node) -> tuple[Polynomial, Polynomial]:
        if not self.has(node):
            return [node], [ONE]
        if node not in self.quotients:
            self.count_step()
            self.quotients[node] = self._quotient(self.opened(node))
        return self.quotients[node]

    def _quotient(self, node: Node) -> tuple[Polynomial, Polynomial]:
        if node is self.cell:
            return [ZERO, ONE], [ONE]
        if node.op == "neg":
            return self.quotient(ZERO - node.args[0])
        power = node.args[1].value if node.op == "pow" else None
        if isinstance(power, Fraction) and power.denominator == 1 and abs(power) <= _MOST_DEGREE:
            top, bottom = [ONE], [ONE]
            for p, q in [self.quotient(node.args[0])] * abs(int(power)):
                top, bottom = _times(top, p), _times(bottom, q)
            return (top, bottom) if power > 0 else (bottom, top)
        if node.op not in ("add", "sub", "mul", "div"):
            raise _Unsolved
        (p, q), (r, s) = map(self.quotient, node.args)
        if node.op in ("mul", "div"):
            return (_times(p, r), _times(q, s)) if node.op == "mul" else (_times(p, s), _times(q, r))
        r = r if node.op == "add" else _times(r, [graph.const(-1)])
        return (_plus(p, r), q) if q == s else (_plus(_times(p, s), _times(r, q)), _times(q, s))


def _cardano(coefficients: Polynomial) -> Node:
    """The real root of a cubic, where it has only one."""
    d, c, b = (coefficient / coefficients[3] for coefficient in coefficients[:3])
    p, q = c / 3 - b * b / 9, b * c / 6 - b**3 / 27 - d / 2
    cube_root = (apply("abs", q) + apply("sqrt", q * q + p**3)) ** Fraction(1, 3)
    return apply("where", relation(q, "<", 0), p / cube_root - cube_root, cube_root - p / cube_root) - b / 3


def _plus(p: Polynomial, q: Polynomial) -> Polynomial:
    total = [b if a is ZERO else a if b is ZERO else a + b for a, b in itertools.zip_longest(p, q, fillvalue=ZERO)]
    while len(total) > 1 and total[-1] is ZERO:
        total.pop()
    return total


def _times(p: Polynomial, q: Polynomial) -> Polynomial:
    total = [ZERO]
    for shift, a in enumerate(p):
        row = [ZERO if ZERO in (a, b) else b if a is ONE else a if b is ONE else a * b for b in q]
        total = _plus(total, [ZERO] * shift + row)
    if len(total) > _MOST_DEGREE + 1 or sum(c is not ZERO for c in total) > _MOST_TERMS:
        raise _Unsolved
    return total
