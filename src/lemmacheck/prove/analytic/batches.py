"""Intervals of floats, for many boxes at once.

Arithmetic and roots are rounded outwards, which IEEE 754 makes rigorous. Every other function is evaluated by Arb at
the ends. An enclosure holds where the node is defined, and NaN means that nothing is known.
This is the natural interval extension of Moore (1966).
"""

import functools
import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from flint import arb

from lemmacheck.functions import EVEN, FALLING, PRIMITIVE
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.sampling import as_float
from lemmacheck.terms.exact import rational
from lemmacheck.terms.formulas import X, formula
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import Interval, enclose, interval_of

Span: TypeAlias = tuple[Any, Any]


def outwards(low: Any, high: Any) -> Span:
    return np.nextafter(low, -np.inf), np.nextafter(high, np.inf)


def float_span(span: Interval) -> Span:
    """The nearest floats outside the ends."""
    ends = np.float64(as_float(span.low)), np.float64(as_float(span.high))
    is_exact = [np.isfinite(end) and rational(Fraction(end)) == at for end, at in zip(ends, span, strict=False)]
    wider = outwards(*ends)
    return ends[0] if is_exact[0] else wider[0], ends[1] if is_exact[1] else wider[1]


@terms.remembered
def constant_span(node: Node) -> Span:
    return float_span(enclose(node, {}))


def enclose_batch(nodes: Iterable[Node], known: dict[Node, Span]) -> dict[Node, Span]:
    """The nodes come after their operands, and `known` holds the variables. Call it with NumPy's warnings off."""
    for node in nodes:
        if node not in known:
            known[node] = operate(node, [known[a] for a in node.args]) if terms.variables(node) else constant_span(node)
    return known


def operate(node: Node, args: list[Span]) -> Span:
    a, b = args[0], args[-1]
    match node.op:
        case "add":
            return outwards(a[0] + b[0], a[1] + b[1])
        case "sub":
            return outwards(a[0] - b[1], a[1] - b[0])
        case "neg":
            return -a[1], -a[0]
        case "mul":
            return _integer_power(a, 2) if node.args[0] is node.args[1] else _mul(a, b)
        case "div":
            return _mul(a, _reciprocal(b))
        case "sqrt":
            return _at_least_zero(outwards(*map(np.sqrt, _at_least_zero(a))))
        case "abs":
            return _abs(a)
        case "min" | "max":
            pick = np.minimum if node.op == "min" else np.maximum
            return pick(a[0], b[0]), pick(a[1], b[1])
        case "floor" | "sign":
            return getattr(np, node.op)(a[0]), getattr(np, node.op)(a[1])
        case "pow" if (exponent := node.args[1].value) is not None and exponent.denominator == 1:
            return _integer_power(a, int(exponent))
        case "pow":
            # A negative base has a power only with a whole exponent, which a constant fraction rules out.
            low, high = _monotone("exp", _mul(b, _monotone("log", a)))
            is_plain = (a[0] > 0) | (node.args[1].value is not None) | ((a[0] >= 0) & (b[0] > 0))
            return np.where(is_plain, low, np.nan), np.where(is_plain, high, np.nan)
        case "sin" | "cos":
            return _wave(node.op, a)
        case op if op in PRIMITIVE and PRIMITIVE[op].trend:
            return _monotone(op, _abs(a) if PRIMITIVE[op].parity == EVEN else a)
        case "where":
            low = np.where(a[0] == 1, args[1][0], np.where(a[1] == 0, b[0], np.minimum(args[1][0], b[0])))
            return low, np.where(a[0] == 1, args[1][1], np.where(a[1] == 0, b[1], np.maximum(args[1][1], b[1])))
        case "lt" | "le" | "eq":
            return 1.0 * ((a[1] < b[0]) & (node.op != "eq")), 1.0 - (
                (a[0] > b[1]) | ((a[1] < b[0]) & (node.op == "eq"))
            )
        case "not":
            return 1 - a[1], 1 - a[0]
        case "and" | "every" | "or":
            pick = np.maximum if node.op == "or" else np.minimum
            return reduce(pick, [arg[0] for arg in args]), reduce(pick, [arg[1] for arg in args])
        case "gamma":
            return _gamma(a)
    return (np.float64(0), np.float64(1)) if node.condition else (np.float64(np.nan), np.float64(np.nan))


def _at_least_zero(a: Span) -> Span:
    return np.fmax(a[0], 0), np.maximum(a[1], 0)


def _abs(a: Span) -> Span:
    return np.fmax(np.maximum(a[0], -a[1]), 0), np.maximum(-a[0], a[1])


def _mul(a: Span, b: Span) -> Span:
    p, q, r, s = a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]
    low, high = outwards(np.minimum(np.minimum(p, q), np.minimum(r, s)), np.maximum(np.maximum(p, q), np.maximum(r, s)))
    # Rounding below 0, or 0 times infinity, must not lose the sign of a product of what is not negative.
    return np.where((a[0] >= 0) & (b[0] >= 0), np.fmax(np.nextafter(p, -np.inf), 0), low), high


def _reciprocal(a: Span) -> Span:
    low, high = outwards(1 / a[1], 1 / a[0])
    above, below = (a[0] >= 0) & (a[1] > 0), (a[1] <= 0) & (a[0] < 0)
    low = np.where(above, np.maximum(low, 0), np.where(a[1] < 0, low, -np.inf))
    return low, np.where(below, np.minimum(high, 0), np.where(a[0] > 0, high, np.inf))


def _integer_power(a: Span, n: int) -> Span:
    if n <= 1:
        return a if n == 1 else _reciprocal(_integer_power(a, -n)) if n else (np.float64(1), np.float64(1))
    if n % 2:
        return _mul(a, _integer_power(a, n - 1))
    low, high = _abs(_integer_power(a, n // 2))
    return _at_least_zero(outwards(low * low, high * high))


def _by_arb(function: Callable[[Any], Any], points: Any) -> Span:
    # Arb gives a finite asin and acos for a NaN float, so it is never asked.
    balls = [arb("nan") if math.isnan(point) else function(arb(point)) for point in np.ravel(points).tolist()]
    middle, radius = np.array([[float(ball.mid()), float(ball.rad())] for ball in balls]).T
    slack = 2 * radius + abs(middle) * 2.0**-50 + 1e-300
    return (middle - slack).reshape(np.shape(points)), (middle + slack).reshape(np.shape(points))


@functools.cache
def _limits(interval: str) -> Span:
    return float_span(interval_of(interval))


def _monotone(op: str, a: Span) -> Span:
    function = PRIMITIVE[op]
    start, end = (np.clip(x, *_limits(function.domain)) for x in a)
    at_start = _by_arb(getattr(arb, op), start)
    at_end = at_start if a[0] is a[1] else _by_arb(getattr(arb, op), end)
    if function.trend == FALLING:
        at_start, at_end = at_end, at_start
    least, greatest = _limits(function.values)
    low, high = np.fmax(at_start[0], least), np.fmin(at_end[1], greatest)
    if not function.poles:
        return low, high
    is_regular = enclose_batch(terms.parts(poles := formula(function.poles)), {X: a})[poles][1] == 0
    return np.where(is_regular, low, np.nan), np.where(is_regular, high, np.nan)


def _wave(op: str, a: Span) -> Span:
    ends = [_by_arb(getattr(arb, op), x) for x in a]
    # In turns, sin peaks at 1/4 and cos at 0. The margin is far above the rounding of this count.
    first, last = (x / (2 * np.pi) - (0.25 if op == "sin" else 0) for x in a)
    first, last = first - 1e-12 * (1 + abs(first)), last + 1e-12 * (1 + abs(last))
    low = np.where(np.ceil(first - 0.5) > last - 0.5, np.minimum(ends[0][0], ends[1][0]), -1)
    return low, np.where(np.ceil(first) > last, np.maximum(ends[0][1], ends[1][1]), 1)


def _gamma(a: Span) -> Span:
    """For positive numbers, where it falls to its least value, above 0.8856, between 1.46 and 1.47, and then rises."""
    start, end = (_by_arb(arb.gamma, x) for x in a)
    low = np.where(a[1] < 1.46, end[0], np.where(a[0] > 1.47, start[0], 0.8856))
    return np.where(a[0] > 0, low, np.nan), np.where(a[0] > 0, np.maximum(start[1], end[1]), np.nan)
