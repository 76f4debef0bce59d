"""Rigorous quadrature with Arb. An integrand that cannot be shown defined and bounded on the range gives UNKNOWN."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from flint import acb, arb, ctx

from lemmacheck.terms import graph
from lemmacheck.terms.exact.arithmetic import Arithmetic
from lemmacheck.terms.exact.numbers import UNKNOWN, Real, ball, gap_in, is_number, real
from lemmacheck.terms.graph import Integrand, Node
from lemmacheck.terms.polynomials import coefficients_in

# (c0, c1, c2), for a bound exp(c0 + c1 x + c2 x^2) that holds for all x >= 1.
Growth: TypeAlias = tuple[Any, Any, Any]

_MOST_BITS, _MOST_EVALUATIONS = 512, 6000
_NAN = acb(arb.nan(), arb.nan())
_FIELD: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
}
_MEROMORPHIC = ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma")
_BOUNDED = ("sin", "cos", "atan", "tanh", "erf", "erfc", "sign")


def integrate(integrand: Integrand, args: Sequence[Any], evaluate: Callable[..., dict[Node, Any]]) -> Any:
    if gap_in(args) is not None or ctx.prec > _MOST_BITS:
        return gap_in(args[:2]) if gap_in(args[:2]) is not None else UNKNOWN
    quadrature = _Quadrature(integrand, dict(zip(integrand.parameters, args[2:], strict=True)), evaluate)
    if not integrand.infinite:
        return real(quadrature.between(args[0], args[1]))
    if (tail := quadrature.tail(ball(args[0]))) is None:
        return UNKNOWN
    return real(quadrature.between(args[0], Real(tail[0])) + arb(0, tail[1].upper()))


class _Quadrature:
    def __init__(self, integrand: Integrand, parameters: dict[str, Any], evaluate: Callable[..., dict[Node, Any]]):
        self.body, self.x, self.evaluate = integrand.body, graph.variable(integrand.over), evaluate
        self.parameters, self.arithmetic = parameters, Arithmetic(settle_ties=False)
        self.moving: dict[Node, None] = {}
        nodes = graph.order([self.body])
        for node in nodes:
            if node is self.x or any(arg in self.moving for arg in node.args):
                self.moving[node] = None
        self.fixed = evaluate([node for node in nodes if node not in self.moving], parameters, self.arithmetic)

    def between(self, low: Any, high: Any) -> Any:
        """Over x = low + width t^2, which is certainly not below `low`, and makes a root there smooth."""
        width = self.arithmetic("sub", high, low)

        def height(t: Any, analytic: bool) -> Any:
            if analytic or not t.imag.is_zero():
                return self.continued(ball(low) + ball(width) * t * t) * 2 * ball(width) * t
            along = Real(t.real)
            x = self.arithmetic("add", low, self.arithmetic("mul", width, self.arithmetic("mul", along, along)))
            value = self.evaluate([self.body], {self.x.data: x}, self.arithmetic, dict(self.fixed))[self.body]
            return acb(ball(value) * 2 * ball(width) * t.real) if is_number(value) else _NAN

        tolerance = arb(2) ** -(ctx.prec // 3)
        return acb.integral(height, 0, 1, rel_tol=tolerance, abs_tol=tolerance**2, eval_limit=_MOST_EVALUATIONS).real

    def continued(self, z: Any) -> Any:
        """The analytic continuation on a complex box, or NaN if a kink, a pole or a branch cut may be inside."""
        values = {
            node: acb(ball(v)) if is_number(v) else v if isinstance(v, bool) else None for node, v in self.fixed.items()
        }
        for node in self.moving:
            value = z if node is self.x else _continued(node, [values[arg] for arg in node.args])
            values[node] = value if value is None or isinstance(value, bool) or value.is_finite() else None
        return _NAN if values[self.body] is None else values[self.body]

    def tail(self, low: Any) -> tuple[Any, Any] | None:
        """A cut beyond `low`, and a bound on the integral of |body| from there on."""
        growths: dict[Node, Growth | None] = {
            n: _level(ball(v)) if is_number(v) else None for n, v in self.fixed.items()
        }
        for node in self.moving:
            growths[node] = self.growth(node, growths)
        if (growth := growths[self.body]) is None:
            return None
        constant, linear, square = growth
        cut = low.max(1).upper().ceil()
        for _ in range(40):
            # A concave exponent lies below its tangent at the cut.
            slope = linear + 2 * square * cut
            if square <= 0 and slope < 0:
                bound = (constant + linear * cut + square * cut * cut).exp() / -slope
                if bound < arb(2) ** -(ctx.prec // 2):
                    return cut, bound
            cut = (cut * 1.5).upper().ceil()
        return None

    def growth(self, node: Node, growths: dict[Node, Growth | None]) -> Growth | None:
        """Only operations that are defined everywhere get a bound, so a bound also shows the tail defined."""
        if node is self.x:
            return arb(32).log(), arb(1) / 64, arb(0)
        if node.op in ("exp", "cosh", "sinh") and (exponent := self.quadratic(node.args[0])):
            return tuple(c.upper() if node.op == "exp" else c.abs_upper() for c in exponent)
        args = [growth for arg in node.args if (growth := growths[arg] or self.as_condition(arg)) is not None]
        if len(args) < len(node.args):
            return None
        if node.condition or node.op in _BOUNDED:
            return _level(arb(2))
        match node.op:
            case "neg" | "abs":
                return args[0]
            case "add" | "sub" | "min" | "max" | "where":
                a, b = args[-2:]
                return a[0].max(b[0]) + 1, a[1].max(b[1]), a[2].max(b[2])
            case "mul":
                return args[0][0] + args[1][0], args[0][1] + args[1][1], args[0][2] + args[1][2]
            case "div" if (least := self.least_size(node.args[1])) is not None:
                return args[0][0] - least.log(), args[0][1], args[0][2]
            case "log" if (least := self.floor_of(node.args[0])) is not None:
                # Where y >= least, |log y| <= y + 1/least.
                return args[0][0].max(-least.log()) + 1, args[0][1].max(0), args[0][2].max(0)
            case "sqrt" if _is_plainly_nonnegative(node.args[0]) or self.floor_of(node.args[0]) is not None:
                return args[0][0] / 2, args[0][1] / 2, args[0][2] / 2
            case "pow" if node.args[1].value in range(200):
                times = int(node.args[1].value)
                return args[0][0] * times, args[0][1] * times, args[0][2] * times
        return None

    def as_condition(self, node: Node) -> Growth | None:
        return _level(arb(1)) if isinstance(self.fixed.get(node), bool) else None

    def least_size(self, node: Node) -> Any:
        if node in self.fixed:
            return abs(ball(self.fixed[node])) if abs(ball(self.fixed[node])) > 0 else None
        return self.floor_of(node)

    def floor_of(self, node: Node) -> Any:
        """A positive lower bound on cosh, or on a constant plus an exponential or a square."""
        if node.op == "cosh":
            return arb(1)
        for first, second in (node.args, node.args[::-1]) if node.op == "add" else ():
            if first in self.fixed and ball(self.fixed[first]) > 0 and _is_plainly_nonnegative(second):
                return ball(self.fixed[first])
        return None

    def quadratic(self, node: Node) -> list[Any] | None:
        if (found := coefficients_in(node, self.x, 2)) is None:
            return None
        values = self.evaluate(found, self.parameters, self.arithmetic)
        if not all(is_number(values[c]) for c in found):
            return None
        return [ball(values[c]) for c in found] + [arb(0)] * (3 - len(found))


def _is_plainly_nonnegative(node: Node) -> bool:
    return node.op in ("exp", "abs") or (node.op == "pow" and node.args[1].value == 2)


def _level(size: Any) -> Growth:
    return size.abs_upper().max(arb(2) ** -1000).log(), arb(0), arb(0)


def _continued(node: Node, args: list[Any]) -> Any:
    """None stands for anything that is not known to be analytic."""
    op = node.op
    if op == "where":
        return None if args[0] is None else args[1 if args[0] else 2]
    if any(arg is None for arg in args):
        return None
    if op in _FIELD:
        return _FIELD[op](*args)
    if op in _MEROMORPHIC:
        return getattr(args[0], op)()
    if node.condition and op not in ("lt", "le", "eq"):
        return not args[0] if op == "not" else any(args) if op == "or" else args[0] if op == "whole" else all(args)
    if op == "pow" and isinstance(power := node.args[1].value, Fraction) and power.denominator == 1:
        return args[0] ** int(power)
    side = args[0].real - args[1].real if op in ("lt", "le", "eq", "min", "max") else args[0].real
    sign = 1 if side > 0 else -1 if side < 0 else 0
    match op:
        case "whole":
            return args[0]
        case "lt" | "le" | "eq" if sign:
            return op != "eq" and sign < 0
        case "min" | "max" if sign:
            return args[(sign > 0) == (op == "min")]
        case "abs" | "sign" if sign:
            return args[0] * sign if op == "abs" else acb(sign)
        case "sqrt" | "log" | "pow" if sign > 0:
            return args[0] ** args[1] if op == "pow" else getattr(args[0], op)()
        case "atan" if sign or abs(args[0].imag) < 1:
            return args[0].atan()
        case "asin" | "acos" if abs(side) < 1:
            return getattr(args[0], op)()
        case "floor" if not side.contains_integer():
            return acb(side.floor())
    return None
