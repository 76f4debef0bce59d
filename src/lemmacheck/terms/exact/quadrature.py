"""The certified quadrature: Arb's Gauss-Legendre rule, and an expansion at each improper end."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import acb, arb, ctx, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.arithmetic import Arithmetic
from lemmacheck.terms.exact.constants import Constants, moving_parts, substituted, within
from lemmacheck.terms.exact.evaluate import evaluate
from lemmacheck.terms.exact.eventually import GROWING, expansion
from lemmacheck.terms.exact.numbers import Real, ball, is_number
from lemmacheck.terms.exact.pieces import Piece
from lemmacheck.terms.exact.series import Frame, Scale, Series, TooEarly
from lemmacheck.terms.graph import ONE, ZERO, Node

MOST_BITS = 512
_MOST_EVALUATIONS = 3000
# Where an expansion may take over from the quadrature.
STARTS = tuple(1 << bits for bits in (4, 6, 8, 12, 20, 32, 64, 256, 1024))
_NAN = acb(arb.nan(), arb.nan())
_FIELD: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
}
_MEROMORPHIC = ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma", "digamma")


def tolerance() -> Any:
    """The relative error that is aimed at."""
    return arb(2) ** -(16 + ctx.prec // 6)


class Heights:
    """A term as a function of one variable, on real and on complex balls."""

    def __init__(self, body: Node, x: Node, constants: Constants) -> None:
        self.body, self.x, self.constants = body, x, constants
        self.moving, self.arithmetic = moving_parts(body, x), Arithmetic(settle_ties=False)
        parts = [arg for node in self.moving for arg in node.args] + [body]
        self.fixed = {node: constants.value(node) for node in parts if node not in self.moving}
        self.complex = {
            node: acb(ball(v)) if is_number(v) else v if isinstance(v, bool) else None for node, v in self.fixed.items()
        }

    def __call__(self, x: Any) -> Any:
        """At an fmpq or a Real. It may be a gap."""
        return evaluate([self.body], {self.x.data: x}, self.arithmetic, dict(self.fixed))[self.body]

    def continued(self, z: Any) -> Any:
        """The analytic continuation on a complex box, or NaN if a kink, a pole or a branch cut may be inside."""
        values = dict(self.complex)
        for node in self.moving:
            value = z if node is self.x else _continued(node, [values[arg] for arg in node.args])
            values[node] = value if value is None or isinstance(value, bool) or value.is_finite() else None
        return _NAN if values[self.body] is None else values[self.body]

    def is_regular(self, x: Node) -> bool:
        return bool(self.continued(acb(self.constants.ball(x) + within(tolerance() ** 2))).is_finite())

    def between(self, low: Any, high: Any, floor: Any = 0) -> Any:
        """The integral between two balls. An error far below `floor` does not matter."""

        def height(z: Any, analytic: bool) -> Any:
            if (value := self.continued(z)).is_finite() or analytic or not z.imag.is_zero():
                return value
            return acb(ball(value)) if is_number(value := self(Real(z.real))) else _NAN

        samples = [height(acb(low + (high - low) * fmpq(k, 9)), False) for k in range(1, 9)]
        size = sum((abs(y).mid() for y in samples if y.is_finite()), arb(0)) * abs(high - low) / 8
        error = (tolerance() * (size + abs(floor))).upper()
        return acb.integral(height, low, high, rel_tol=tolerance(), abs_tol=error, eval_limit=_MOST_EVALUATIONS).real


def halves(piece: Piece, x: Node, constants: Constants) -> list[Any]:
    """Balls and infinities that add up to the integral over a range with no singular point inside."""
    if ctx.prec > MOST_BITS or constants.is_symbolic:
        raise Unsupported("quadrature gives no formula, and is too slow at high precision")
    heights, low, high = Heights(piece.body, x, constants), piece.low, piece.high
    if low and high and heights.is_regular(low) and heights.is_regular(high):
        return [heights.between(constants.ball(low), constants.ball(high))]
    return [_half(heights, piece.inner_point, end, side) for end, side in ((low, -1), (high, 1))]


def _half(heights: Heights, middle: Node, end: Node | None, side: int) -> Any:
    """A substitution sends the end to infinity."""
    body, x, constants = heights.body, heights.x, heights.constants
    if end is None:
        return _to_infinity(substituted(body, x, middle + side * (GROWING - 1)), constants)
    if not heights.is_regular(end):
        try:
            near = substituted(body, x, end + (middle - end) / GROWING)
            return _to_infinity(near * (side * (end - middle)) / GROWING**2, constants)
        except Unsupported:
            # It may be bounded all the same.
            pass
    return side * heights.between(constants.ball(middle), constants.ball(end))


def _to_infinity(body: Node, constants: Constants) -> Any:
    """From t = 1. The quadrature runs in log(t), in which a power falls exponentially."""
    t = graph.apply("exp", GROWING)
    heights = Heights(substituted(body, GROWING, t) * t, GROWING, constants)
    area, reached, best = arb(0), arb(0), arb.nan()
    for start in STARTS:
        try:
            series = expansion(body, Frame(constants, start))
            tail: Any = series.sign * math.inf if series.diverges else _tail(series)
        except TooEarly:
            continue
        area += heights.between(reached, reached := arb(start).log(), area)
        if not area.is_finite():
            break
        if series.diverges:
            return tail
        if not best.rad() < (area + tail).rad():
            best = area + tail
        if tail.rad() <= 16 * (area.rad() + tolerance() * abs(best)).upper():
            break
    if not best.is_finite():
        raise Unsupported("an end of the integral cannot be bounded")
    return best


def _tail(series: Series) -> Any:
    if not series.is_summable:
        raise Unsupported("the integral may not converge absolutely")
    frame = series.frame
    total = sum((frame.ball(k) * tail_area(scale, frame) for scale, k in series.terms), arb(0))
    return total + within(series.slack * tail_area(series.remainder, frame)) if series.remainder else total


def tail_area(scale: Scale, frame: Frame) -> Any:
    """Encloses the integral of a summable scale, from the start on."""
    start = arb(frame.start)
    if scale.exponent:
        return arb(0).union(frame.peak(scale, Scale(-2 * ONE)) / start)
    if scale.c is not ZERO:
        # A little of the power of log(t) pays for any power of log(log(t)).
        larger = Scale(scale.a, (scale.b - 1) / 2 if frame.sign(scale.a + 1) == 0 else scale.b + 1)
        return arb(0).union(frame.peak(scale, larger) * tail_area(larger, frame))
    rate, power = -frame.ball(scale.a + 1), frame.ball(scale.b + 1)
    if frame.sign(scale.a + 1) == 0:
        return -(start.log() ** power) / power
    return (rate * start.log()).gamma_upper(power) / rate**power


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
        case "atan" | "asinh" if sign or abs(args[0].imag) < 1:
            return getattr(args[0], op)()
        case "lambertw" if side > -0.36:
            return args[0].lambertw()
        case "asin" | "acos" if abs(side) < 1:
            return getattr(args[0], op)()
        case "floor" if not side.contains_integer():
            return acb(side.floor())
    return None
