"""Extremes over the reals that pass a filter: at exact critical points, or by interval branch and bound."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from flint import arb, ctx

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.derivatives import derivative, derivative_formula
from lemmacheck.terms.exact.algebra import factors_of
from lemmacheck.terms.exact.constants import (
    INFINITE,
    Constants,
    End,
    Undefined,
    known,
    substituted,
    within,
)
from lemmacheck.terms.exact.eventually import GROWING, eventual_sign
from lemmacheck.terms.exact.limits import limit
from lemmacheck.terms.exact.numbers import UNDEFINED, Real, ball, is_number
from lemmacheck.terms.exact.pieces import Piece, crossings, decided, pieces, saturated, sign_on
from lemmacheck.terms.exact.quadrature import MOST_BITS, STARTS, Heights, tolerance
from lemmacheck.terms.exact.series import Frame, TooEarly, times
from lemmacheck.terms.graph import ONE, ZERO, Node, apply

_LEFT_OUT = graph.variable("#left out")
_MOST_BOXES = 2500
_NO_VALUE = "an extreme of what has no value on part of its range"


class _Candidate(NamedTuple):
    """The greatest value is one of these. `at` is None for a limit. A plateau is attained at many points."""

    value: End
    at: Node | None = None
    is_plateau: bool = False
    # Near a jump, a ball does not tell whether the value is attained.
    is_sure: bool = True


def extreme(head: str, body: Node, kept: Node, x: Node, constants: Constants) -> End:
    """`head` is sup, max, argmax or one of their opposites. If x is GROWING, it is 0, 1, 2, ..."""
    is_upwards = head in ("sup", "max", "argmax")
    best = _best(body if is_upwards else -body, kept, x, constants)
    if not best:
        raise Undefined("an extreme of nothing")
    if head not in ("sup", "inf") and not _is_attained(best, constants):
        raise Undefined("an extreme that is not attained")
    if head.startswith("arg"):
        return _argument([candidate for candidate in best if candidate.at], constants)
    value = _greatest(best, constants)
    return value if is_upwards else -value


def fails_somewhere(condition: Node, kept: Node, x: Node, constants: Constants) -> Node:
    """1 or 0."""
    if condition.op == "not" and (inner := condition.args[0]).op in ("lt", "le"):
        condition = apply("lt" if inner.op == "le" else "le", *inner.args[::-1])
    if condition.op in ("and", "every") and not condition.partial:
        return graph.const(int(any(fails_somewhere(part, kept, x, constants) is ONE for part in condition.args)))
    indicator = apply("where", condition, ZERO, ONE)
    is_plain = all(p.body.op in ("const", "var") for p in pieces(_filtered(indicator, kept), x, None, None, constants))
    if is_plain or condition.op not in ("lt", "le"):
        return graph.const(int(any(constants.compare(c.value, ZERO) for c in _best(indicator, kept, x, constants))))
    best = _best(condition.args[0] - condition.args[1], kept, x, constants)
    side = constants.compare(_greatest(best, constants), ZERO) if best else -1
    return graph.const(int(side > 0 or (side == 0 and condition.op == "lt" and _is_attained(best, constants))))


def _filtered(body: Node, kept: Node) -> Node:
    return apply("where", kept, body, _LEFT_OUT)


def _best(body: Node, kept: Node, x: Node, constants: Constants) -> list[_Candidate]:
    """The candidates that are not certainly beaten."""

    def beats(a: _Candidate, b: _Candidate) -> bool:
        if isinstance(a.value, Node) and isinstance(b.value, Node):
            return a.value is not b.value and constants.sign(a.value - b.value) == 1
        return constants.compare(a.value, b.value) > 0

    best: list[_Candidate] = []
    for candidate in _candidates(_filtered(body, kept), x, constants):
        if not any(beats(other, candidate) for other in best):
            best = [*(other for other in best if not beats(candidate, other)), candidate]
    return best


def _greatest(best: list[_Candidate], constants: Constants) -> End:
    values = list(dict.fromkeys(candidate.value for candidate in best))
    first = values[0]
    if not isinstance(first, Node) or all(
        constants.is_zero(apply("sub", first, v)) for v in values if isinstance(v, Node)
    ):
        return first
    return functools.reduce(functools.partial(apply, "max"), values)


def _is_attained(best: list[_Candidate], constants: Constants) -> bool:
    attained = [c.value for c in best if c.at and c.is_sure]
    if all(c.at is None for c in best):
        return False
    if all(c.is_sure and (c.at or any(constants.compare(c.value, value) == 0 for value in attained)) for c in best):
        return True
    raise Unsupported("the extreme may not be attained")


def _argument(best: list[_Candidate], constants: Constants) -> Node:
    """Several are left to the caller to refuse, unless one small ball holds them all."""
    points = list(dict.fromkeys(candidate.at for candidate in best if candidate.at))
    if not any(candidate.is_plateau for candidate in best):
        if len(points) == 1:
            return points[0]
        hull = functools.reduce(arb.union, map(constants.ball, points))
        if hull.rad() < tolerance().root(4) * (1 + abs(hull)):
            return constants.enclosed(hull)
    raise Unsupported("there may be several arguments")


def _candidates(term: Node, x: Node, constants: Constants) -> Iterator[_Candidate]:
    if x is GROWING:
        yield from _of_sequence(term, constants)
        return
    for piece in pieces(term, x, None, None, constants):
        if piece.low and (there := decided(substituted(term, x, piece.low), constants)) is not _LEFT_OUT:
            yield _Candidate(_value(Piece(there, None, None), x, constants), piece.low)
        leaves = graph.variables_in(piece.body)
        if piece.body is _LEFT_OUT:
            continue
        if _LEFT_OUT in leaves:
            raise Unsupported("the ends of the range have no formula")
        if x not in leaves or INFINITE in leaves:
            yield _Candidate(_value(piece, x, constants), piece.inner_point, is_plateau=True)
            continue
        constants.require_value(substituted(piece.body, x, piece.inner_point), _NO_VALUE)
        try:
            yield from list(_critical(piece, x, constants))
        except Unsupported as reason:
            if constants.is_symbolic or ctx.prec > MOST_BITS:
                raise Unsupported(*reason.args) from None
            yield from (found for side in (-1, 1) for found in _searched(piece, side, x, constants))


def _of_sequence(term: Node, constants: Constants) -> Iterator[_Candidate]:
    """Its first terms, up to where it is monotone, and its limit."""
    start, tail = 0, None
    if GROWING in graph.variables_in(term):
        if constants.is_symbolic:
            raise Unsupported("a sequence that moves")
        *_, last = pieces(term, GROWING, ZERO, None, constants)
        starts = [n for n in (16, 64, 512, 4096) if constants.ball(last.low or ZERO) < n]
        start, trend = _monotone_from(last.body, constants, starts)
        tail = _Candidate(limit(last.body, constants)) if trend > 0 else None
    for n in range(start + 1):
        if (there := decided(substituted(term, GROWING, graph.const(n)), constants)) is not _LEFT_OUT:
            yield _Candidate(_value(Piece(there, None, None), GROWING, constants), graph.const(n))
    yield from [tail] if tail else []


def _monotone_from(term: Node, constants: Constants, starts: Sequence[int]) -> tuple[int, int]:
    """The first of the starts from which the term's slope has one sign, and that sign."""
    slope = ZERO if term is _LEFT_OUT else derivative(term, GROWING)
    for start in starts:
        try:
            return start, eventual_sign(slope, Frame(constants, start))
        except TooEarly:
            continue
        except Undefined:
            break
    raise Unsupported("the term may not be monotone near an end")


def _value(piece: Piece, x: Node, constants: Constants) -> End:
    if _LEFT_OUT in (leaves := graph.variables_in(piece.body)):
        raise Unsupported("a point may or may not be in the range")
    return saturated(piece, x, constants) if INFINITE in leaves else constants.require_value(piece.body, _NO_VALUE)


def _towards(piece: Piece, side: int) -> Node:
    """A path from the inner point to an end, as GROWING goes from 1 to infinity."""
    middle, end = piece.inner_point, piece.high if side > 0 else piece.low
    return end + (middle - end) / GROWING if end else middle + side * (GROWING - 1)


def _end_limit(piece: Piece, side: int, x: Node, constants: Constants) -> _Candidate:
    end = piece.high if side > 0 else piece.low
    return _Candidate(limit(substituted(piece.body, x, end - side / GROWING if end else side * GROWING), constants))


def _critical(piece: Piece, x: Node, constants: Constants) -> Iterator[_Candidate]:
    if not piece.is_smooth:
        raise Unsupported("there may be a kink or a pole")
    slope = derivative_formula(piece.body, x)
    factors = [factor for factor in factors_of(slope) if factor.op != "exp" and x in graph.variables_in(factor)]
    ends = [piece.low, *crossings(functools.reduce(times, factors, ONE), piece, x, constants), piece.high]
    stretches = [Piece(piece.body, *pair) for pair in itertools.pairwise(ends)]
    trends = [known(sign_on(slope, stretch, x, constants)) for stretch in stretches]
    for stretch, before, trend in zip(stretches, [None, *trends], trends, strict=False):
        if not trend:
            yield _Candidate(substituted(piece.body, x, stretch.inner_point), stretch.inner_point, is_plateau=True)
        elif before == 1 and trend < 0 and stretch.low:
            yield _Candidate(substituted(piece.body, x, stretch.low), stretch.low)
    yield from (_end_limit(piece, side, x, constants) for side in (-1, 1) if trends[-(side > 0)] == side)


def _searched(piece: Piece, side: int, x: Node, constants: Constants) -> Iterator[_Candidate]:
    """One half of a piece. An expansion shows the term monotone near the end, and boxes cover the rest."""
    path = _towards(piece, side)
    start, trend = _monotone_from(substituted(piece.body, x, path), constants, STARTS)
    path = substituted(path, GROWING, apply("exp", GROWING))
    along, place = substituted(piece.body, x, path), Heights(path, GROWING, constants)
    if trend >= 0:
        value, reached = _end_limit(piece, side, x, constants).value, substituted(path, GROWING, apply("log", start))
        yield _Candidate(value) if trend else _Candidate(value, reached, is_plateau=True)
    for box, height, is_smooth in _peaks(along, arb(start).log(), constants):
        yield _Candidate(constants.enclosed(height), constants.enclosed(ball(place(Real(box)))), is_sure=is_smooth)


def _peaks(term: Node, reach: Any, constants: Constants) -> list[tuple[Any, Any, bool]]:
    """Small boxes between 0 and the reach, with the term's values there. They hold its highest critical points."""
    heights, slopes = (Heights(node, GROWING, constants) for node in (term, derivative(term, GROWING)))
    pending, floor = [(arb(0), reach.upper().ceil())], arb(-math.inf)
    found: list[tuple[Any, Any, bool]] = []
    for _ in range(_MOST_BOXES):
        if not pending:
            return [peak for peak in found if not peak[1] < floor]
        low, high = pending.pop(0)
        box, middle = low.union(high), ((low + high) / 2).mid()
        slope = slopes(Real(box))
        if is_number(slope) and not ball(slope).contains(0):
            continue
        if not is_number(centre := heights(Real(middle))):
            centre = None
        else:
            floor = floor.max(ball(centre).lower()) if floor.is_finite() else ball(centre).lower()
        height = (
            ball(centre) + within(ball(slope) * (box - middle)) if centre is not None and is_number(slope) else None
        )
        if height is None and (over_box := heights(Real(box))) is UNDEFINED:
            raise Undefined(_NO_VALUE)
        height = ball(over_box) if height is None and is_number(over_box) else height
        if height is not None and height < floor:
            continue
        if high - low > tolerance() and not (height is not None and height.rad() < tolerance() ** 1.5 * abs(height)):
            pending += [(low, middle), (middle, high)]
        elif height is None:
            break
        else:
            found.append((box, height, is_number(slope)))
    raise Unsupported("the search for an extreme did not end")
