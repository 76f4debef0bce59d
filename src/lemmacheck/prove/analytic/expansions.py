"""Expands a scalar graph of one variable into a germ, with a rule for each function."""

import math
from collections.abc import Callable
from typing import Any

from flint import arb, arb_series, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.germs import Germ, GermArithmetic, TooShort, TooWide
from lemmacheck.prove.analytic.scales import LOG_LOG
from lemmacheck.prove.analytic.taylor import coefficient
from lemmacheck.terms import exact, graph
from lemmacheck.terms.exact import Real, ball
from lemmacheck.terms.formulas import at
from lemmacheck.terms.graph import Node

_HALF, _ONE = fmpq(1, 2), fmpq(1)
_UNARY = ("exp", "log", "sin", "cos", "atan", "erfc", "gamma", "neg")


class Expansion(GermArithmetic):
    def beside(self, x: Node, point: Node | None, side: int) -> None:
        """Puts x = point + side * t, or without a point x = side / t."""
        self.germs: dict[Node, Germ] = {}
        self.constants: dict[Node, Any] = {}
        step = Germ([(self.scales.t if point else self.scales.over(self.scales.one, self.scales.t), fmpq(side))], [])
        self.germs[x] = self.add(self.of(point), step) if point else step

    def value(self, node: Node) -> Any:
        return exact.evaluate([node], {}, self.arithmetic, self.constants)[node]

    def of(self, node: Node) -> Germ:
        if node not in self.germs:
            self.germs[node] = self.build(node)
        return self.germs[node]

    def build(self, node: Node) -> Germ:
        if not terms.variables(node):
            return self.constant(self.exact("add", self.value(node), fmpq(0)))
        if node.op == "where":
            return self.of(node.args[1 if self.truth(node.args[0]) else 2])
        if node.op == "var":
            raise Unsupported("a second variable")
        args = [self.of(arg) for arg in node.args]
        a, b, one = args[0], args[-1], self.constant(1)
        match node.op:
            case "add" | "sub" | "mul":
                return getattr(self, node.op)(a, b)
            case op if op in _UNARY:
                return getattr(self, op)(a)
            case "div":
                return self.div(a, b)
            case "sqrt":
                return self.power(a, _HALF)
            case "pow" if not terms.variables(node.args[1]):
                return self.power(a, self.value(node.args[1]))
            case "pow":
                return self.exp(self.mul(b, self.log(a)))
            case "abs":
                return a if self.sign(a) > 0 else self.neg(a)
            case "sign":
                return self.constant(self.sign(a))
            case "min" | "max":
                return a if (self.sign(self.sub(a, b)) > 0) == (node.op == "max") else b
            case "floor":
                return self.floor(a)
            case "asin":
                return self.atan(self.mul(a, self.power(self.sub(one, self.mul(a, a)), -_HALF)))
            case op if op in PRIMITIVE and PRIMITIVE[op].identity:
                return self.of(at(PRIMITIVE[op].identity, node.args[0]))
        raise Unsupported(f"`{node.op}` has no expansion")

    def truth(self, condition: Node) -> bool:
        match condition.op:
            case "lt" | "le" | "eq":
                sign = self.sign(self.sub(self.of(condition.args[1]), self.of(condition.args[0])))
                return sign > 0 if condition.op == "lt" else sign >= 0 if condition.op == "le" else sign == 0
            case "not":
                return not self.truth(condition.args[0])
            case "and" | "every" | "or":
                return (any if condition.op == "or" else all)(map(self.truth, condition.args))
        raise Unsupported("the condition has no expansion")

    def quarter_turn(self, sign: int) -> Germ:
        return self.constant(self.exact("mul", self.value(graph.PI), sign * _HALF))

    def div(self, a: Germ, b: Germ) -> Germ:
        return self.mul(a, self.power(b, -_ONE))

    def taylor(self, function: Callable[[Any], Any], a: Germ, exactly: Callable[[Any], list[Any]]) -> Germ:
        """A function of a bounded germ, from its exact Taylor coefficients at the limit and Lagrange's remainder."""
        centre, small = self.split(a)
        if small.is_zero:
            return self.constant(exactly(centre)[0])
        values, wobbles = self.enclosure(a, self.scales.one), small.lead is self.scales.one
        around = arb_series([values if wobbles else values.union(ball(centre)), 1], prec=self.length + 1)
        try:
            last = coefficient(function(around), 0 if wobbles else self.length)
        except ValueError:
            raise TooWide from None
        return self.power_series(small, [] if wobbles else exactly(centre), last)

    def cyclic(self, *derivatives: Any) -> list[Any]:
        period = len(derivatives)
        return [self.exact("div", derivatives[k % period], fmpq(math.factorial(k))) for k in range(self.length)]

    def normalised(self, a: Germ) -> Germ:
        """a divided by its leading term, after checking that it keeps that term's sign."""
        if not self.sign(a):
            raise Unsupported("the germ is zero")
        size = a.terms[0][1] if a.terms else fmpq(self.sign(a))
        unit = self.scaled(a, self.exact("div", _ONE, size), self.scales.over(self.scales.one, a.lead))
        return Germ([(self.scales.one, _ONE), *unit.terms[1:]], unit.rests) if a.terms else unit

    def power(self, a: Germ, exponent: Any) -> Germ:
        if type(exponent) is fmpq and exponent.q == 1 and 0 <= exponent <= 8:
            if exponent <= 1:
                return a if exponent else self.constant(1)
            half = self.power(a, fmpq(exponent.p // 2))
            return self.mul(self.mul(half, half), a) if exponent.p % 2 else self.mul(half, half)
        if a.is_zero and self.arithmetic.sign(exponent) == 1:
            return a

        def binomials(centre: Any) -> list[Any]:
            found = [_ONE]
            for k in range(self.length - 1):
                step = self.exact("div", self.exact("sub", exponent, fmpq(k)), fmpq(k + 1))
                found.append(self.exact("mul", found[-1], step))
            return found

        series = self.taylor(lambda s: (s.log() * ball(exponent)).exp(), self.normalised(a), binomials)
        size = self.exact("pow", a.terms[0][1] if a.terms else fmpq(self.sign(a)), exponent)
        return self.scaled(series, size, self.scales.power(a.lead, exponent))

    def log(self, a: Germ) -> Germ:
        alternating = [fmpq(0), *(fmpq((-1) ** (k + 1), k) for k in range(1, self.length))]
        series = self.taylor(arb_series.log, self.normalised(a), lambda _: alternating)
        size = self.exact("log", a.terms[0][1] if a.terms else fmpq(self.sign(a)))
        growth = [(self.scales.of_rate(rate), c) for rate, c in a.lead.multiples.items() if rate != LOG_LOG]
        # log L has no scale of its own, and lies between 0 and the root of L.
        slow = [
            (self.scales.scale({LOG_LOG: _HALF}), arb(0).union(ball(c)))
            for r, c in a.lead.multiples.items()
            if r == LOG_LOG
        ]
        return self.add(series, self.collect([*growth, (self.scales.one, size)], slow))

    def exp(self, a: Germ) -> Germ:
        large = [(scale, c) for scale, c in a.terms if scale.rank > self.scales.one.rank]
        bounded = Germ(a.terms[len(large) :], a.rests)
        rates = {rate: c for scale, c in large if (rate := self.scales.as_rate(scale))}
        if len(rates) < len(large) or self.is_large(bounded):
            if self.sign(a) > 0:
                raise TooShort
            # exp(-u) lies between 0 and k!/u^k.
            tiny = self.power(self.neg(a), fmpq(-self.length))
            return self.mul(tiny, self.within(arb(0).union(math.factorial(self.length))))
        series = self.taylor(arb_series.exp, bounded, lambda centre: self.cyclic(self.exact("exp", centre)))
        return self.scaled(series, _ONE, self.scales.scale(rates))

    def sin(self, a: Germ, quarters: int = 0) -> Germ:
        def derivatives(centre: Any) -> list[Any]:
            cycle = [self.exact("sin", centre), self.exact("cos", centre)]
            cycle += [self.exact("neg", value) for value in cycle]
            return self.cyclic(*cycle[quarters:], *cycle[:quarters])

        if self.is_large(a):
            return self.within(arb(0, 1))
        return self.taylor(arb_series.cos if quarters else arb_series.sin, a, derivatives)

    def cos(self, a: Germ) -> Germ:
        return self.sin(a, quarters=1)

    def atan(self, a: Germ) -> Germ:
        if self.is_large(a):
            return self.sub(self.quarter_turn(self.sign(a)), self.atan(self.power(a, -_ONE)))
        centre, small = self.split(a)
        if self.arithmetic.sign(centre) == 0:
            odd = [fmpq((-1) ** (k // 2), k) if k % 2 else fmpq(0) for k in range(self.length)]
            return self.taylor(arb_series.atan, a, lambda _: odd)
        below = self.add(self.constant(1), self.scaled(a, centre))
        if self.sign(below) <= 0:
            raise TooWide
        return self.add(self.constant(self.exact("atan", centre)), self.atan(self.div(small, below)))

    def erfc(self, a: Germ) -> Germ:
        root_pi = self.exact("sqrt", self.value(graph.PI))
        if self.is_large(a) and self.sign(a) < 0:
            return self.sub(self.constant(2), self.erfc(self.neg(a)))
        if self.is_large(a):
            # The asymptotic series alternates, and its error lies between 0 and the first term left out.
            odd = [fmpq((-1) ** k * math.prod(range(1, 2 * k, 2)), 2**k) for k in range(self.length + 1)]
            square = self.mul(a, a)
            series = self.power_series(self.power(square, -_ONE), odd[:-1], arb(0).union(arb(odd[-1])))
            return self.mul(self.exp(self.neg(square)), self.div(series, self.scaled(a, root_pi)))

        def derivatives(centre: Any) -> list[Any]:
            bell = self.exact("exp", self.exact("neg", self.exact("mul", centre, centre)))
            found = [self.exact("erfc", centre), self.exact("div", self.exact("mul", fmpq(-2), bell), root_pi)]
            for k in range(self.length - 2):
                # From f'' = -2 x f'.
                pull = self.exact(
                    "add", self.exact("mul", centre, found[-1]), self.exact("mul", fmpq(k), found[-2]) if k else fmpq(0)
                )
                found.append(self.exact("mul", fmpq(-2), pull))
            return self.cyclic(*found)

        return self.taylor(arb_series.erfc, a, derivatives)

    def gamma(self, a: Germ) -> Germ:
        if self.is_large(a):
            # Stirling's series for the logarithm, whose error lies between 0 and the first term left out.
            stirling = [fmpq(0), fmpq(1, 12), fmpq(0), fmpq(-1, 360), fmpq(0), fmpq(1, 1260), fmpq(0)]
            series = self.power_series(self.power(a, -_ONE), stirling, arb(0).union(arb(fmpq(-1, 1680))))
            leading = self.sub(self.mul(self.sub(a, self.constant(_HALF)), self.log(a)), a)
            root = self.exact("sqrt", self.exact("mul", fmpq(2), self.value(graph.PI)))
            return self.scaled(self.exp(self.add(leading, series)), root)
        if -8 < ball(self.split(a)[0]) < _HALF:
            return self.div(self.gamma(self.add(a, self.constant(1))), a)

        def derivatives(centre: Any) -> list[Any]:
            series = arb_series([ball(centre), 1], prec=self.length).gamma()
            return [self.exact("gamma", centre), *(Real(coefficient(series, k)) for k in range(1, self.length))]

        return self.taylor(arb_series.gamma, a, derivatives)

    def floor(self, a: Germ) -> Germ:
        if self.is_large(a):
            return self.sub(a, self.within(arb(0).union(1)))
        level = self.exact("floor", self.split(a)[0])
        if self.sign(self.sub(a, self.constant(level))) < 0:
            level = self.exact("sub", level, _ONE)
        rise = self.sub(a, self.constant(level))
        if type(level) is not fmpq or self.sign(rise) < 0 or self.sign(self.sub(rise, self.constant(1))) >= 0:
            raise TooWide
        return self.constant(level)
