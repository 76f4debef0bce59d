"""Exact integrals of sums of c*base^p*exp(k*x + q*x^2), at given constants. They settle the ties that balls cannot."""

import functools
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import Constants, known, moving_parts, substituted
from lemmacheck.terms.exact.pieces import Piece
from lemmacheck.terms.exact.series import plus, times
from lemmacheck.terms.graph import ONE, PI, ZERO, Node, apply
from lemmacheck.terms.polynomials import coefficients_in

_MOST_TERMS, _MOST_DEGREE = 400, 300
ROOT_OF_TWO_PI = apply("sqrt", 2 * PI)


class _Shape(NamedTuple):
    """The base is x, another affine term, or the sine or cosine of one."""

    base: Node
    power: Node = ZERO
    rate: Node = ZERO
    curvature: Node = ZERO


_Sum: TypeAlias = dict[_Shape, Node]


def exact_area(piece: Piece, x: Node, constants: Constants, is_gaussian: bool = False) -> Node:
    """Raises Unsupported unless it converges. With `is_gaussian`, it is against the standard normal density."""
    integral = _Integral(piece, x, constants, is_gaussian)
    terms = integral.terms(piece.body)
    if is_gaussian:
        terms = integral.product(terms, {_Shape(x, curvature=-ONE / 2): ONE})
    area = functools.reduce(plus, [times(k, integral.area(shape)) for shape, k in terms.items()], ZERO)
    return graph.whole(area, *integral.fixed)


def exponential_terms(piece: Piece, x: Node, constants: Constants) -> dict[tuple[Node, Node], Node]:
    """The coefficient of each x^power*exp(rate*x), by its power and rate."""
    integral = _Integral(piece, x, constants, is_gaussian=False)
    terms = integral.terms(piece.body)
    if any(shape.base is not x or shape.curvature is not ZERO for shape in terms):
        raise Unsupported("no closed form")
    for node in integral.fixed:
        constants.require_value(node, "a part that has no value")
    return {(shape.power, shape.rate): k for shape, k in terms.items()}


class _Integral:
    def __init__(self, piece: Piece, x: Node, constants: Constants, is_gaussian: bool) -> None:
        self.x, self.constants, self.low, self.high = x, constants, piece.low, piece.high
        self.is_gaussian, self.moving = is_gaussian, moving_parts(piece.body, x)
        self.known: dict[Node, _Sum] = {}
        # The integral has a value only where these have, although they may cancel.
        self.fixed: list[Node] = []

    def folded(self, node: Node) -> Node:
        return node if node.op == "const" else ZERO if self.constants.is_zero(node) else self.constants.folded(node)

    def collected(self, terms: Iterable[tuple[_Shape, Node]]) -> _Sum:
        total: _Sum = {}
        for shape, k in terms:
            power, rate, curvature = map(self.folded, shape[1:])
            shape = _Shape(self.x if power is ZERO else shape.base, power, rate, curvature)
            total[shape] = plus(total.get(shape, ZERO), k)
        return {shape: folded for shape, k in total.items() if (folded := self.folded(k)) is not ZERO}

    def product(self, left: _Sum, right: _Sum) -> _Sum:
        def joined(a: _Shape, b: _Shape) -> _Shape:
            if a.base is not b.base and ZERO not in (a.power, b.power):
                raise Unsupported("powers of two bases")
            return _Shape(b.base if a.power is ZERO else a.base, *map(plus, a[1:], b[1:]))

        if len(left) * len(right) > _MOST_TERMS:
            raise Unsupported("too many terms")
        return self.collected((joined(a, b), times(j, k)) for a, j in left.items() for b, k in right.items())

    def terms(self, node: Node) -> _Sum:
        if node not in self.known:
            self.known[node] = self.expanded(node)
        return self.known[node]

    def expanded(self, node: Node) -> _Sum:
        x, folded = self.x, self.constants.folded
        if node is x:
            return {_Shape(x, ONE): ONE}
        if node not in self.moving:
            self.fixed.append(node)
            return self.collected([(_Shape(x), node)])
        a, b = node.args[0], node.args[-1]
        match node.op:
            case "add" | "sub" | "neg":
                first = [] if node.op == "neg" else self.terms(a).items()
                return self.collected([*first, *((s, k if node.op == "add" else -k) for s, k in self.terms(b).items())])
            case "mul" | "div":
                return self.product(self.terms(a), self.terms(b) if node.op == "mul" else self.raised(b, -ONE))
            case "sqrt":
                return self.raised(a, ONE / 2)
            case "pow" if b not in self.moving:
                self.fixed.append(b)
                return self.raised(a, folded(b))
            case "pow" if a not in self.moving and self.constants.sign(a) == 1:
                return self.exponential(b, apply("log", a))
            case "exp":
                return self.exponential(a, ONE)
            case "sinh" | "cosh":
                mirrored = [(s, k / (2 if node.op == "cosh" else -2)) for s, k in self.exponential(a, -ONE).items()]
                return self.collected([*((s, k / 2) for s, k in self.exponential(a, ONE).items()), *mirrored])
            case "sin" | "cos" if self.slope(a):
                return {_Shape(node, ONE): ONE}
            case "where" if type(test := self.constants.value(a)) is bool:
                return self.terms(node.args[1 if test else 2])
            case "whole" if not any(arg in self.moving for arg in node.args[1:]):
                self.fixed += node.args[1:]
                return self.terms(a)
        raise Unsupported("no closed form")

    def exponential(self, exponent: Node, factor: Node) -> _Sum:
        terms = self.terms(exponent)
        shapes = [_Shape(self.x, graph.const(k)) for k in range(3)]
        if not set(terms) <= set(shapes):
            raise Unsupported("no quadratic exponent")
        level, rate, curvature = (times(factor, terms.get(shape, ZERO)) for shape in shapes)
        return self.collected([(_Shape(self.x, ZERO, rate, curvature), _exp(level))])

    def raised(self, base: Node, power: Node) -> _Sum:
        terms, is_whole = self.terms(base), power.value is not None and power.value.denominator == 1
        if is_whole and len(terms) == 1:
            ((shape, k),) = terms.items()
            self.fixed.append(k**power)
            return self.collected([(_Shape(shape.base, *(times(p, power) for p in shape[1:])), k**power)])
        if is_whole and 0 <= power.value <= 64:
            return functools.reduce(self.product, [terms] * int(power.value), {_Shape(self.x): ONE})
        if base.op == "pow" and is_whole and (base.args[1].value or 0) > 0 and base.args[1].value.denominator == 1:
            return self.raised(base.args[0], base.args[1] * power)
        self.slope(base)
        if not is_whole and min(self.signs(base)) < 0:
            raise Unsupported("a power may have no value")
        return self.collected([(_Shape(base, power), ONE)])

    def slope(self, line: Node) -> Node:
        coefficients = coefficients_in(line, self.x, 1) or []
        if len(coefficients) != 2 or not self.constants.sign(coefficients[1]):
            raise Unsupported("no affine term")
        return coefficients[1]

    def ends(self, line: Node) -> list[Node | None]:
        return [end and substituted(line, self.x, end) for end in (self.low, self.high)]

    def signs(self, line: Node) -> list[int]:
        slope, ends = self.slope(line), self.ends(line)
        return [known(self.constants.sign(end or side * slope)) for end, side in zip(ends, (-1, 1), strict=True)]

    def area(self, shape: _Shape) -> Node:
        base, power, rate, curvature = shape
        if self.constants.sign(curvature) == 0 == self.constants.sign(rate):
            rate = curvature = ZERO
        if rate is ZERO and curvature is ZERO:
            area = self.of_wave(base, power) if base.op in ("sin", "cos") else self.of_power(base, power)
        elif base is not self.x:
            raise Unsupported("no closed form")
        elif power.value is None or power.value.denominator > 1 or not 0 <= power.value <= _MOST_DEGREE:
            area = self.of_gamma(power, rate, curvature)
        else:
            return self.of_moment(int(power.value), rate, curvature)
        return self.normalised(area)

    def normalised(self, area: Node) -> Node:
        return area / ROOT_OF_TWO_PI if self.is_gaussian and area is not ZERO else area

    def of_wave(self, wave: Node, power: Node) -> Node:
        first, last = self.ends(wave.args[0])
        if not (first and last and power is ONE):
            raise Unsupported("no closed form")
        rise = (
            apply("sin", last) - apply("sin", first) if wave.op == "cos" else apply("cos", first) - apply("cos", last)
        )
        return rise / self.slope(wave.args[0])

    def of_power(self, line: Node, power: Node) -> Node:
        (first, last), side = self.ends(line), known(self.constants.sign(power + 1))
        if side <= 0 and abs(sum(self.signs(line))) < 2:
            raise Unsupported("a pole")
        if side >= 0 and not (first and last):
            raise Unsupported("it diverges")
        if first and last and not side:
            return apply("log", last / first) / self.slope(line)
        below, above = (end ** (power + 1) if end else ZERO for end in (first, last))
        return (above - below) / ((power + 1) * self.slope(line))

    def of_gamma(self, power: Node, rate: Node, curvature: Node) -> Node:
        sign, degree, decay = self.constants.sign, 1 if curvature is ZERO else 2, -plus(rate, curvature)
        is_half_line = self.low is not None and sign(self.low) == 0 and self.high is None
        if not (is_half_line and ZERO in (rate, curvature) and sign(decay) == sign(power + 1) == 1):
            raise Unsupported("no closed form")
        return apply("gamma", (power + 1) / degree) / decay ** ((power + 1) / degree) / degree

    def of_moment(self, degree: int, rate: Node, curvature: Node) -> Node:
        """Integration by parts gives the recurrences."""
        sign, ends = self.constants.sign, (self.low, self.high)

        def rise(n: int) -> Node:
            low, high = (times(end**n, _exp((rate + curvature * end) * end)) if end else ZERO for end in ends)
            return self.normalised(high - low)

        if curvature is ZERO:
            if any(not end and side * known(sign(rate)) >= 0 for end, side in zip(ends, (-1, 1), strict=True)):
                raise Unsupported("it diverges")
            return functools.reduce(lambda area, n: (rise(n) - n * area) / rate, range(degree + 1), ZERO)
        if sign(curvature) != -1:
            raise Unsupported("no closed form")
        variance = -1 / (2 * curvature)
        mean, deviation = times(rate, variance), apply("sqrt", variance)
        low, high = (end and apply("erfc", (mean - end) / deviation / apply("sqrt", 2)) / 2 for end in ends)
        mass = times(_exp(times(rate, mean / 2)), deviation * ((high or ONE) - (low or ZERO)))
        before, moment = ZERO, mass if self.is_gaussian else mass * ROOT_OF_TWO_PI
        for n in range(degree):
            before, moment = moment, plus(times(mean, moment), variance * (n * before - rise(n)))
        return moment


def _exp(x: Node) -> Node:
    return ONE if x is ZERO else apply("exp", x)
