"""Encloses a function of one variable on an interval by its Taylor polynomial and Lagrange's remainder, in balls."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flint import arb, arb_series, ctx

from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.analytic import terms
from lemmacheck.terms.exact import rational
from lemmacheck.terms.formulas import at as at_argument
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import ABOVE, BELOW, interval_of

_ORDER, _BITS, _LONGEST_SERIES = 8, 256, 24
_RING: dict[str, Any] = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg}
# Arb has no series for these. That of tanh is written out below, since its identity would overflow.
_BY_IDENTITY = [op for op, f in PRIMITIVE.items() if f.identity and not hasattr(arb_series, op) and op != "tanh"]


class _NotSmooth(Exception):
    pass


@contextmanager
def series_precision() -> Iterator[None]:
    before, ctx.cap = ctx.cap, _LONGEST_SERIES
    try:
        with ctx.workprec(_BITS):
            yield
    finally:
        ctx.cap = before


def coefficient(series: Any, index: int) -> Any:
    """NaN beyond the series' precision, where indexing would give 0."""
    return series[index] if index < series.prec else arb("nan")


def taylor_bound(node: Node, low: Any, high: Any) -> tuple[Any, Any]:
    """Balls: the value in the middle, and a lower bound on the interval. NaN where the node may not be analytic."""
    middle, radius = arb((low + high) / 2), arb((high - low) / 2)
    series = series_of(node, middle, _ORDER)
    least = value = coefficient(series, 0)
    if not value > 0:
        return value, value
    rows = [coefficient(series, k) for k in range(1, _ORDER)]
    rows.append(coefficient(series_of(node, middle + arb(0, 1) * radius, _ORDER + 1), _ORDER))
    if rows[1] > 0 and abs(rows[0]) < 2 * rows[1] * radius:
        least, rows[0] = least - rows[0] * rows[0] / (4 * rows[1]), arb(0)
    for k, row in enumerate(rows, start=1):
        if k % 2 or not row > 0:
            least -= (row.abs_upper() if k % 2 else (-row).upper().max(arb(0))) * radius**k
    return value, least if all([row.is_finite() for row in rows]) else arb("nan")


def series_of(root: Node, at: Any, length: int) -> Any:
    """The Taylor series about every point of the ball. It is finite only if the node is analytic there."""
    known: dict[Node, Any] = {}

    def of(node: Node) -> Any:
        if node not in known:
            known[node] = build(node)
            if not coefficient(known[node], 0).is_finite():
                raise _NotSmooth
        return known[node]

    def build(node: Node) -> Any:
        if not node.args:
            if node.op not in ("var", "pi", "const"):
                raise _NotSmooth
            start = [at, 1] if node.op == "var" else [arb.pi() if node.op == "pi" else arb(rational(node.data))]
            return arb_series(start, prec=length)
        if node.op == "where":
            return of(node.args[1 if truth(node.args[0]) else 2])
        args = [of(arg) for arg in node.args]
        if node.op in _RING:
            return _RING[node.op](*args)
        if node.op in _BY_IDENTITY:
            return of(at_argument(PRIMITIVE[node.op].identity, node.args[0]))
        if node.op == "pow":
            return _power(args[0], args[1], node.args[1].value)
        return _function(node.op, args[0], args[-1], bool(terms.variables(node)))

    def truth(condition: Node) -> bool:
        if condition.op in ("lt", "le", "eq"):
            return _sign(of(condition.args[1]) - of(condition.args[0])) > 0 and condition.op != "eq"
        if condition.op == "not":
            return not truth(condition.args[0])
        if condition.op not in ("and", "every", "or"):
            raise _NotSmooth
        return (any if condition.op == "or" else all)(map(truth, condition.args))

    try:
        return of(root)
    except _NotSmooth:
        return arb_series([arb("nan")] * length, prec=length)


def _sign(series: Any) -> int:
    if series[0] > 0 or series[0] < 0:
        return 1 if series[0] > 0 else -1
    raise _NotSmooth


def _power(base: Any, exponent: Any, known: Any) -> Any:
    if known is None or known.denominator != 1:
        return (exponent * _function("log", base, base, True)).exp()
    result = base * 0 + 1
    for digit in bin(abs(known.numerator))[2:]:
        result = result * result * base if digit == "1" else result * result
    return result if known >= 0 else _function("div", base * 0 + 1, result, True)


def _function(op: str, a: Any, b: Any, varies: bool) -> Any:
    match op:
        case "div" if _sign(b):
            return a / b
        case "abs":
            return a * _sign(a)
        case "sign":
            return a * 0 + _sign(a)
        case "min" | "max":
            return a if (_sign(a - b) > 0) == (op == "max") else b
        case "floor" if (level := a[0].floor()).is_exact() and (a[0] > level or not varies):
            return a * 0 + level
        case "tanh":
            side = 1 if a[0].mid() > 0 else -1
            return (_function("div", a * 0 + 2, 1 + (a * (-2 * side)).exp(), varies) - 1) * side
        case _ if op in PRIMITIVE and hasattr(arb_series, op):
            low, high = interval_of(PRIMITIVE[op].domain, inwards=True)[:2]
            is_inside = (low is BELOW or a[0] > low) and (high is ABOVE or a[0] < high)
            if is_inside or (not varies and op in ("asin", "acos")):
                return getattr(a, op)()
    raise _NotSmooth
