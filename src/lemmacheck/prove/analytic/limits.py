"""Limits in one variable, with the others as parameters, from the leading term of each part."""

from fractions import Fraction
from typing import NamedTuple

from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.regions import Region
from lemmacheck.prove.analytic.terms import POSITIVE
from lemmacheck.terms import graph
from lemmacheck.terms.graph import ONE, PI, ZERO, Node, apply
from lemmacheck.terms.intervals import Interval, closed

Order = tuple[Fraction, Fraction, Fraction]
_BOUNDED: Order = (Fraction(0), Fraction(0), Fraction(0))


class _Lead(NamedTuple):
    """(coefficient + o(1)) E^a t^-b log(1/t)^c for the order (a, b, c). E grows faster than every power of 1/t."""

    coefficient: Node
    order: Order = _BOUNDED


def limit(node: Node, x: Node, anchor: Node | None, side: int, others: Region) -> Node:
    """The limit as x comes to the anchor, or to infinity, from one side, along which the smooth node is defined.

    It has a value for each such point of `others`, and 1 stands for plus infinity. Raises Unsupported.
    """
    moved = terms.substitute(node, x, anchor + side * x if anchor else -side / x)
    zero = others.enclose(ZERO).low
    near = others.regions.region({**others.box, x: closed(zero, zero + 1).meet(Interval(zero))}, others.facts)
    asymptotics = _Asymptotics(x, others)
    coefficient, order = asymptotics.lead(near.normal(moved))
    if order > _BOUNDED:
        return graph.const(asymptotics.sign(coefficient))
    return coefficient if order == _BOUNDED else ZERO


class _Asymptotics:
    def __init__(self, t: Node, others: Region) -> None:
        self.t, self.others = t, others
        self.known: dict[Node, _Lead] = {t: _Lead(ONE, (Fraction(0), Fraction(-1), Fraction(0)))}
        # The logarithm of E.
        self.exponent: Node | None = None

    def sign(self, coefficient: Node) -> int:
        if abs(sign := self.others.sign(coefficient)) != POSITIVE:
            raise Unsupported("the leading term may vanish")
        return sign // POSITIVE

    def lead(self, node: Node) -> _Lead:
        if node not in self.known:
            self.others.charge(0.03)
            self.known[node] = self.build(node) if self.t in terms.variables(node) else _Lead(node)
        return self.known[node]

    def build(self, node: Node) -> _Lead:
        a, b = self.lead(node.args[0]), self.lead(node.args[-1])
        match node.op:
            case "add" | "sub":
                order = max(a.order, b.order)
                return _Lead(apply(node.op, *(c if own == order else ZERO for c, own in (a, b))), order)
            case "neg":
                return _Lead(-a.coefficient, a.order)
            case "mul":
                return _product(a, b)
            case "div":
                return _product(a, self.power(b, Fraction(-1)))
            case "sqrt":
                return self.power(a, Fraction(1, 2))
            case "pow" if node.args[1].value is not None:
                return self.power(a, node.args[1].value)
            case "log":
                return self.log(a)
            case "exp" if a.order > _BOUNDED:
                return self.exp(node.args[0], a)
            case "sin" | "atan" | "asin" if a.order < _BOUNDED:
                return a
            case "atan" | "erfc" if a.order > _BOUNDED:
                return _Lead(self.sign(a.coefficient) * PI / 2 if node.op == "atan" else ONE - self.sign(a.coefficient))
            case "exp" | "sin" | "cos" | "atan" | "asin" | "erfc" if a.order <= _BOUNDED:
                return _Lead(apply(node.op, a.coefficient if a.order == _BOUNDED else ZERO))
        raise Unsupported("no limit is known")

    def power(self, a: _Lead, exponent: Fraction) -> _Lead:
        if exponent < 0:
            self.sign(a.coefficient)
        return _Lead(a.coefficient**exponent, (a.order[0] * exponent, a.order[1] * exponent, a.order[2] * exponent))

    def log(self, a: _Lead) -> _Lead:
        self.sign(a.coefficient)
        if a.order[0] and self.exponent:
            return _product(_Lead(graph.const(a.order[0])), self.lead(self.exponent))
        if a.order[1]:
            return _Lead(graph.const(a.order[1]), (Fraction(0), Fraction(0), Fraction(1)))
        if a.order[2]:
            raise Unsupported("no limit is known")
        return _Lead(apply("log", a.coefficient))

    def exp(self, argument: Node, a: _Lead) -> _Lead:
        sign = self.sign(a.coefficient)
        if a.order[:2] <= _BOUNDED[:2]:
            if sign > 0:
                raise Unsupported("no limit is known")
            return _Lead(ZERO)
        self.exponent = self.exponent or terms.signed(sign, argument)
        if (scale := self.others.regions.everywhere.normal(argument / self.exponent).value) is None:
            raise Unsupported("two exponentials cannot be compared")
        return _Lead(ONE, (scale, Fraction(0), Fraction(0)))


def _product(a: _Lead, b: _Lead) -> _Lead:
    order = (a.order[0] + b.order[0], a.order[1] + b.order[1], a.order[2] + b.order[2])
    return _Lead(a.coefficient * b.coefficient, order)
