"""Integrals in closed form, which provers can work with and which may be improper.

They cover polynomials, and sums of multiples of a power, exp, sin or cos of k*x + m, for a rational k other than 0.
"""

from fractions import Fraction

from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.polynomials import coefficients_in

_MOST_DEGREE, _MOST_PARTS = 30, 200


def closed_form(body: Node, x: Node, low: Node, high: Node | None) -> Node | None:
    """The integral of a scalar graph from `low` to `high`, where None is infinity. None if there is no formula."""
    if high and (coefficients := coefficients_in(body, x, _MOST_DEGREE)) is not None:
        terms = [c * (high ** (k + 1) - low ** (k + 1)) / (k + 1) for k, c in enumerate(coefficients)]
        return sum(terms[1:], terms[0])
    return _Area(x, low, high).of(body)


class _Area:
    def __init__(self, x: Node, low: Node, high: Node | None) -> None:
        self.x, self.low, self.high = x, low, high
        self.parts = 0

    def of(self, node: Node) -> Node | None:
        self.parts += 1
        if self.parts > _MOST_PARTS:
            return None
        moving = [self.x in graph.variables_in(arg) for arg in node.args]
        if node is not self.x and not any(moving):
            return self.high and node * (self.high - self.low)
        match node.op, moving:
            case "add" | "sub" | "neg", _:
                areas = [area for arg in node.args if (area := self.of(arg))]
                return apply(node.op, *areas) if len(areas) == len(node.args) else None
            case ("mul" | "div", [True, False]) | ("mul", [False, True]):
                area = self.of(node.args[moving.index(True)])
                return area and apply(node.op, area, node.args[moving.index(False)])
            case "div", [False, True]:
                base, exponent = _as_power(node.args[1])
                area = self.of_power(base, -exponent) if exponent > 0 else None
                return area and node.args[0] * area
            case "exp" | "sin" | "cos", _:
                return self.of_wave(node.op, node.args[0])
        return self.of_power(*_as_power(node))

    def ends(self, line: Node) -> tuple[Fraction, Node, Node | None] | None:
        """For k*x + m: k, and its values at the two ends."""
        coefficients = coefficients_in(line, self.x, 1) or []
        if len(coefficients) != 2 or not (slope := coefficients[1].value):
            return None
        first, last = (graph.replace([line], {self.x: end})[0] for end in (self.low, self.high or self.low))
        return slope, first, self.high and last

    def of_wave(self, op: str, line: Node) -> Node | None:
        if not (ends := self.ends(line)):
            return None
        slope, first, last = ends
        if not last:
            return apply("exp", first) / -slope if op == "exp" and slope < 0 else None
        primitive = {"exp": "exp", "sin": "cos", "cos": "sin"}[op]
        return _over(apply(primitive, last) - apply(primitive, first), -slope if op == "sin" else slope)

    def of_power(self, line: Node, exponent: Fraction) -> Node | None:
        """A fractional power has no value below 0, and nor has its primitive, which also tells if it diverges at 0."""
        if not (ends := self.ends(line)):
            return None
        (slope, first, last), raised = ends, exponent + 1
        if not last:
            if slope < 0 or raised >= 0:
                return None
            return apply("where", relation(first, ">", 0), first**raised / (-raised * slope), graph.undefined())
        starts_above_zero = (first.value or 0) > 0
        if raised == 0:
            return _over(apply("log", last if first is graph.ONE else last / first), slope)
        area = _over(last**raised - first**raised, raised * slope)
        if raised > 0 or exponent.denominator > 1:
            return area
        return apply("where", relation(last if starts_above_zero else first * last, ">", 0), area, graph.undefined())


def _as_power(node: Node) -> tuple[Node, Fraction]:
    if node.op == "sqrt":
        return node.args[0], Fraction(1, 2)
    if node.op == "pow" and node.args[1].value:
        return node.args[0], node.args[1].value
    return node, Fraction(1)


def _over(node: Node, divisor: Fraction) -> Node:
    return node if divisor == 1 else node / divisor
