"""Encloses scalar graphs over boxes, with rational ends that may be open or infinite.

An enclosure holds at every point of the box at which the node is defined, and `total` says that it is defined at all
of them. Arb is asked only for values at single points, since its wide balls are poor.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

from lemmacheck.functions import EVEN, PRIMITIVE, RISING
from lemmacheck.terms import formulas, graph
from lemmacheck.terms.graph import Node

# Longer rationals are rounded outwards, and sizes beyond 2^_RANGE count as infinite or as next to zero.
_BITS, _RANGE, _LONGEST = 96, 4096, 400
_ZERO, _ONE, _HALF = fmpq(0), fmpq(1), fmpq(1, 2)
_HUGE, _TINY = fmpq(2) ** _RANGE, fmpq(2) ** -_RANGE


@functools.total_ordering
class Infinity:
    """Compares with rationals, and absorbs them in sums."""

    def __init__(self, sign: int) -> None:
        self.sign = sign

    def __lt__(self, other: Any) -> bool:
        return self.sign < 0 and other is not self

    def __neg__(self) -> "Infinity":
        return BELOW if self is ABOVE else ABOVE

    def __add__(self, other: Any) -> "Infinity":
        return self

    __radd__ = __add__

    def __repr__(self) -> str:
        return "inf" if self is ABOVE else "-inf"


BELOW, ABOVE = Infinity(-1), Infinity(1)


class Interval(NamedTuple):
    """An end that is open is not attained. Conditions are intervals within [0, 1]."""

    low: Any = BELOW
    high: Any = ABOVE
    low_open: bool = True
    high_open: bool = True
    total: bool = True

    def is_positive(self, strictly: bool = True) -> bool:
        return self.low > 0 or (self.low == 0 and (self.low_open or not strictly))

    def is_negative(self, strictly: bool = True) -> bool:
        return self.high < 0 or (self.high == 0 and (self.high_open or not strictly))

    @property
    def is_bounded(self) -> bool:
        return self.low is not BELOW and self.high is not ABOVE

    @property
    def is_empty(self) -> bool:
        return self.low > self.high or (self.low == self.high and (self.low_open or self.high_open))

    def meet(self, other: "Interval") -> "Interval":
        low, low_open = max((self.low, self.low_open), (other.low, other.low_open))
        high, high_closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        return Interval(low, high, low_open, not high_closed)


def closed(low: Any, high: Any) -> Interval:
    return Interval(low, high, low is BELOW, high is ABOVE)


REALS, _ANYTHING = Interval(), Interval(total=False)
_POSITIVE, _NONNEGATIVE, _UNIT = Interval(_ZERO), closed(_ZERO, ABOVE), closed(-_ONE, _ONE)
_FALSE, _TRUE, _EITHER = closed(_ZERO, _ZERO), closed(_ONE, _ONE), closed(_ZERO, _ONE)


def enclose(node: Node, box: Mapping[Node, Interval], known: dict[Node, Interval] | None = None) -> Interval:
    """A variable that the box leaves out is any real. `known` keeps enclosures between calls on the same box."""
    return enclose_in_order(graph.order([node], known or ()), box, {} if known is None else known)[node]


def enclose_in_order(
    nodes: Iterable[Node], box: Mapping[Node, Interval], known: dict[Node, Interval]
) -> dict[Node, Interval]:
    with ctx.workprec(_BITS):
        for node in nodes:
            known[node] = box.get(node, REALS) if node.op == "var" else _node(node, [known[a] for a in node.args])
    return known


def _node(node: Node, args: list[Interval]) -> Interval:
    if node.shape or (node.op not in _RULES and node.op not in _LAZY and node.op != "const"):
        return _ANYTHING
    if node.op == "const":
        value = fmpq(node.data.numerator, node.data.denominator)
        return Interval(value, value, False, False)
    if node.op in _LAZY:
        return _LAZY[node.op](*args)
    is_square = node.op == "mul" and node.args[0] is node.args[1]
    result = _integer_power(args[0], 2) if is_square else _RULES[node.op](*args)
    return result if not node.partial or all([arg.total for arg in args]) else result._replace(total=False)


def of_ball(ball: Any) -> Interval:
    return closed(-_above(-ball), _above(ball))


def _above(ball: Any) -> Any:
    """A rational or infinity that is at least every point of the ball."""
    if not ball.is_finite():
        return ABOVE
    mantissa, exponent = ball.upper().man_exp()
    size = exponent + mantissa.bit_length()
    if size > _RANGE:
        return ABOVE if mantissa > 0 else -_HUGE
    if size < -_RANGE:
        return _TINY if mantissa > 0 else _ZERO
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def _rounded(low: Any, high: Any, low_open: bool, high_open: bool) -> Interval:
    if type(low) is fmpq and low.height_bits() > _LONGEST:
        low = -_above(-arb(low))
    if type(high) is fmpq and high.height_bits() > _LONGEST:
        high = _above(arb(high))
    return Interval(low, high, low_open or low is BELOW, high_open or high is ABOVE)


def _neg(a: Interval) -> Interval:
    return Interval(-a.high, -a.low, a.high_open, a.low_open, a.total)


def _add(a: Interval, b: Interval) -> Interval:
    return _rounded(a.low + b.low, a.high + b.high, a.low_open or b.low_open, a.high_open or b.high_open)


def _sub(a: Interval, b: Interval) -> Interval:
    return _add(a, _neg(b))


def _corner(x: Any, x_open: bool, y: Any, y_open: bool) -> tuple[Any, bool]:
    if x == 0 or y == 0:
        return _ZERO, (x != 0 or x_open) and (y != 0 or y_open)
    if type(x) is fmpq and type(y) is fmpq:
        return x * y, x_open or y_open
    return (ABOVE if (x > 0) == (y > 0) else BELOW), True


def _mul(a: Interval, b: Interval) -> Interval:
    low, high = _corner(a.low, a.low_open, b.low, b.low_open), _corner(a.high, a.high_open, b.high, b.high_open)
    if a.low >= 0 and b.low >= 0:
        return _rounded(low[0], high[0], low[1], high[1])
    corners = [low, high, _corner(a.low, a.low_open, b.high, b.high_open)]
    corners.append(_corner(a.high, a.high_open, b.low, b.low_open))
    low, high = min(corners), max([(value, not is_open) for value, is_open in corners])
    return _rounded(low[0], high[0], low[1], not high[1])


def _reciprocal(a: Interval) -> Interval:
    if a.low < 0:
        return _neg(_reciprocal(_neg(a))) if a.high <= 0 else _ANYTHING
    if a.high == 0:
        return _ANYTHING
    low, high = _ZERO if a.high is ABOVE else 1 / a.high, ABOVE if a.low == 0 else 1 / a.low
    return Interval(low, high, a.high_open, a.low_open or a.low == 0, a.is_positive())


def _div(a: Interval, b: Interval) -> Interval:
    inverse = _reciprocal(b)
    return _mul(a, inverse) if inverse.total else _mul(a, inverse)._replace(total=False)


def _hull(a: Interval, b: Interval) -> Interval:
    low, low_open = min((a.low, a.low_open), (b.low, b.low_open))
    high, high_closed = max((a.high, not a.high_open), (b.high, not b.high_open))
    return Interval(low, high, low_open, not high_closed, a.total and b.total)


def _max(a: Interval, b: Interval) -> Interval:
    low, low_open = max((a.low, a.low_open), (b.low, b.low_open))
    return _hull(a, b)._replace(low=low, low_open=low_open)


def _abs(a: Interval) -> Interval:
    return _max(a, _neg(a)).meet(_NONNEGATIVE)


def _increasing(function: Callable[[Any], Any], values: Interval, domain: Interval, a: Interval) -> Interval:
    """The image under a strictly increasing function that maps `domain` into `values`."""
    part = a if domain == REALS else a.meet(domain)
    if part.is_empty:
        return _ANYTHING
    low = BELOW if part.low is BELOW else -_above(-function(arb(part.low)))
    high = ABOVE if part.high is ABOVE else _above(function(arb(part.high)))
    image = Interval(low, high, part.low_open or low is BELOW, part.high_open or high is ABOVE).meet(values)
    return image if part[:4] == a[:4] else image._replace(total=False)


@functools.cache
def interval_of(text: str, inwards: bool = False) -> Interval:
    """An interval of the table of functions, with irrational ends rounded outwards or inwards."""
    (low, low_open), (high, high_open) = formulas.ends(text)
    first, last = enclose(low, {})[inwards] if low else BELOW, enclose(high, {})[not inwards] if high else ABOVE
    return Interval(first, last, low_open, high_open)


def _monotone(op: str, a: Interval) -> Interval:
    function = PRIMITIVE[op]
    if function.poles and enclose(formulas.formula(function.poles), {formulas.X: a._replace(total=True)}).high:
        return _ANYTHING
    a, values, domain = _abs(a) if function.parity == EVEN else a, *map(interval_of, (function.values, function.domain))
    at = getattr(arb, op)
    if function.trend == RISING:
        image = _increasing(at, values, domain, a)
    else:
        image = _neg(_increasing(lambda x: -at(x), _neg(values), domain, a))
    inner = interval_of(function.domain, inwards=True)
    return image if inner == domain or a.meet(inner)[:4] == a[:4] else image._replace(total=False)


def _integer_power(a: Interval, n: int) -> Interval:
    if n <= 0:
        return _reciprocal(_integer_power(a, -n)) if n else _TRUE
    a = a if n % 2 else _abs(a)

    def power(x: Any) -> Interval:
        if type(x) is Infinity:
            return REALS
        return Interval(x**n, x**n) if x.height_bits() * n < _RANGE else of_ball(arb(x) ** n)

    return _rounded(power(a.low).low, power(a.high).high, a.low_open, a.high_open)


def _pow(a: Interval, b: Interval) -> Interval:
    if b.low == b.high and b.low.q == 1:
        return _integer_power(a, int(b.low.p))
    if b.low == b.high:
        size = abs(b.low)
        power = _sqrt(a) if size == _HALF else _increasing(lambda x: x ** arb(size), _NONNEGATIVE, _NONNEGATIVE, a)
        return power if b.low > 0 else _reciprocal(power)._replace(total=a.is_positive())
    if not a.is_positive(strictly=False):
        return _ANYTHING
    power = _exp(_mul(b, _log(a)))
    if a.is_positive():
        return power
    at_zero = _FALSE if b.is_positive() else _EITHER
    return _hull(power, at_zero).meet(_NONNEGATIVE)._replace(total=b.is_positive(strictly=False))


def _wave(name: str, peak: Any, a: Interval) -> Interval:
    """sin or cos, which is 1 at `peak` turns and -1 half a turn later."""
    if not a.is_bounded:
        return _UNIT
    ends = [of_ball(getattr(arb(x), name)()) for x in (a.low, a.high)]
    first, last = (of_ball(arb(x) / (2 * arb.pi())) for x in (a.low, a.high))
    if not (first.is_bounded and last.is_bounded):
        return _UNIT
    result = _hull(*ends)
    for turn, extreme in ((peak, _TRUE), (peak + _HALF, _neg(_TRUE))):
        if (first.low - turn).ceil() <= last.high - turn:
            result = _hull(result, extreme)
    return result.meet(_UNIT)


def _gamma(a: Interval) -> Interval:
    if not a.is_positive():
        image = of_ball(arb(a.low).union(arb(a.high)).gamma()) if a.is_bounded else REALS
        return image if image.is_bounded else _ANYTHING
    # It falls to its least value, above 0.8856, between 1.46 and 1.47, and rises from there.
    ends = [REALS if x is ABOVE else of_ball(arb(x).gamma()) for x in (a.low, a.high)]
    low = ends[1].low if a.high <= fmpq(146, 100) else ends[0].low if a.low >= fmpq(147, 100) else BELOW
    return closed(max(low, fmpq(8856, 10000)), max(ends[0].high, ends[1].high))


def _floor(a: Interval) -> Interval:
    high = ABOVE if a.high is ABOVE else fmpq(a.high.ceil() - 1 if a.high_open else a.high.floor())
    return closed(BELOW if a.low is BELOW else fmpq(a.low.floor()), high)


def _sign(a: Interval) -> Interval:
    def least(x: Interval) -> Any:
        return _ONE if x.is_positive() else _ZERO if x.is_positive(strictly=False) else -_ONE

    return closed(least(a), -least(_neg(a)))


def _less(strictly: bool, a: Interval, b: Interval) -> Interval:
    gap = _sub(b, a)
    return _TRUE if gap.is_positive(strictly) else _FALSE if gap.is_negative(not strictly) else _EITHER


def _every(*conditions: Interval) -> Interval:
    truth = closed(min([c.low for c in conditions]), min([c.high for c in conditions]))
    return truth.meet(_EITHER)


def _not(a: Interval) -> Interval:
    return _sub(_TRUE, a)._replace(total=a.total)


def _and(*conditions: Interval) -> Interval:
    last = next((i for i, condition in enumerate(conditions) if condition.high == 0), len(conditions))
    read = conditions[: last + 1]
    return _every(*read)._replace(total=all([condition.total for condition in read]))


def _where(test: Interval, a: Interval, b: Interval) -> Interval:
    taken = a if test.low == 1 else b if test.high == 0 else _hull(a, b)
    return taken._replace(total=taken.total and test.total)


with ctx.workprec(_BITS):
    _PI = of_ball(arb.pi())._replace(low_open=True, high_open=True)
_exp, _log, _sqrt = (functools.partial(_monotone, op) for op in ("exp", "log", "sqrt"))

_RULES: dict[str, Callable[..., Interval]] = {
    **{"add": _add, "sub": _sub, "mul": _mul, "div": _div, "neg": _neg, "pow": _pow, "abs": _abs, "max": _max},
    **{op: functools.partial(_monotone, op) for op, function in PRIMITIVE.items() if function.trend},
    **{"gamma": _gamma, "floor": _floor, "sign": _sign},
    "pi": lambda: _PI,
    "min": lambda a, b: _neg(_max(_neg(a), _neg(b))),
    "sin": functools.partial(_wave, "sin", fmpq(1, 4)),
    "cos": functools.partial(_wave, "cos", _ZERO),
    "binomial": lambda a, b: _NONNEGATIVE._replace(total=False),
    "lt": functools.partial(_less, True),
    "le": functools.partial(_less, False),
    "eq": lambda a, b: _every(_less(False, a, b), _less(False, b, a)),
    "not": _not,
    "every": _every,
    "whole": lambda first, *others: first,
}
_LAZY: dict[str, Callable[..., Interval]] = {
    "and": _and,
    "or": lambda *conditions: _not(_and(*map(_not, conditions))),
    "where": _where,
}
