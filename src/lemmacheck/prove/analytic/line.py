"""Branch and bound in one variable: expansions beside zeros, singular points and infinity, and Taylor forms between."""

import contextlib
from collections.abc import Generator, Iterator
from typing import Any

from flint import fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.expansions import Expansion
from lemmacheck.prove.analytic.germs import TooShort, TooWide
from lemmacheck.prove.analytic.goals import IsFalse
from lemmacheck.prove.analytic.recognition import closed_forms
from lemmacheck.prove.analytic.regions import Region
from lemmacheck.prove.analytic.sampling import as_float
from lemmacheck.prove.analytic.scales import Scales
from lemmacheck.prove.analytic.taylor import series_of, series_precision, taylor_bound
from lemmacheck.prove.analytic.terms import Inequality
from lemmacheck.terms import exact, graph
from lemmacheck.terms.exact import UNDEFINED, Arithmetic
from lemmacheck.terms.exact.numbers import fraction
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import ABOVE, BELOW, Interval, closed, enclose

_DEPTHS, _FAR_DEPTHS, _LENGTHS = (3, 6, 14, 40), (150, 600, 3000), (4, 8, 14)
# Relative widths at which a cell that is still open is searched for a zero with a closed form, and then given up.
_STALLS, _MOST_CELLS = (20, 44, 72), 30_000


class _Stuck(Exception):
    pass


class Line:
    """Shows that at each point the goal holds or has no value, or else that a fact fails."""

    def __init__(self, goal: Inequality, region: Region, x: Node) -> None:
        self.x, self.region = x, region
        self.ways = [goal, *(fact.opposite for fact in region.facts if terms.variables(fact.node) == (x,))]
        self.span = region.span(x)
        self.covered: list[tuple[Any, Any]] = []
        self.special: list[Node] = []
        self.cells = 0

    def run(self) -> Generator[None, None, bool]:
        """Yields between pieces of work, which it charges to the region."""
        with contextlib.suppress(_Stuck):
            for side, end in ((1, self.span.high), (-1, self.span.low)):
                if type(end) is not fmpq:
                    reach = yield from self.beside(None, side)
                    self.covered.append((1 / reach, ABOVE) if side > 0 else (BELOW, -1 / reach))
            ends = [end.node for is_lower in (True, False) for end in self.region.ends(self.x, is_lower)]
            for point in dict.fromkeys([*ends, graph.ZERO, graph.ONE]):
                if not terms.variables(point) and self.is_delicate(point):
                    yield from self.around(point)
            yield from self.bisect()
            return True
        return False

    def is_delicate(self, point: Node) -> bool:
        """Whether the point is in the range, and bisection could never get past it."""
        at = enclose(point, {})
        if not at.is_bounded or at.high < self.span.low or at.low > self.span.high or point in self.special:
            return False
        self.region.charge(0.03 * len(terms.parts(self.ways[0].node)))
        with series_precision():
            value = exact.evaluate([point], {}, Arithmetic(settle_ties=False))[point]
            if not exact.is_number(value):
                return False
            return not any(series_of(way.node, exact.ball(value), 2)[0] > 0 for way in self.ways)

    def around(self, point: Node) -> Generator[None, None, None]:
        self.special.append(point)
        below, above = (
            1 if type(end) is not fmpq else exact.sign_of(side * (graph.const(fraction(end)) - point))
            for side, end in ((-1, self.span.low), (1, self.span.high))
        )
        is_outside = -1 in (below, above) or (below == 0 and self.span.low_open) or (above == 0 and self.span.high_open)
        if not is_outside and not any(self.holds_at(way, point) for way in self.ways):
            raise _Stuck
        left = fmpq(0) if below in (0, -1) else (yield from self.beside(point, -1))
        right = fmpq(0) if above in (0, -1) else (yield from self.beside(point, 1))
        at = enclose(point, {})
        self.covered.append((at.high - left if left else BELOW, at.low + right if right else ABOVE))

    def holds_at(self, way: Inequality, point: Node) -> bool:
        value = terms.substitute(way.node, self.x, point)
        self.region.charge(0.05 * len(terms.parts(value)))
        sign = exact.sign_of(value)
        return exact.constant(value) is UNDEFINED if sign is None else sign >= way.strict

    def beside(self, point: Node | None, side: int) -> Generator[None, None, Any]:
        """How far from the point, itself left out, one of the ways holds; towards infinity, the reciprocal."""
        depths = _DEPTHS + _FAR_DEPTHS if point is None or point is graph.ZERO else _DEPTHS
        with series_precision():
            scales = Scales(Arithmetic())
        lengths = {way: list(_LENGTHS) for way in self.ways}
        for depth in depths:
            reach = fmpq(1, 2**depth)
            cell = self.neighbourhood(point, side, reach)
            if any(self.holds_on(way, cell) for way in self.ways):
                return reach
            for way in reversed(self.ways):
                while lengths[way]:
                    expansion = Expansion(scales, depth, lengths[way][0])
                    try:
                        with series_precision():
                            expansion.beside(self.x, point, side)
                            if expansion.sign(expansion.of(way.node)) >= way.strict:
                                return reach
                        lengths[way].clear()
                        if not self.region.facts:
                            raise IsFalse
                    except Unsupported:
                        lengths[way].clear()
                    except TooShort:
                        lengths[way].pop(0)
                    except TooWide:
                        break
                    finally:
                        self.region.charge(0.2 + 0.003 * expansion.work)
                yield
        raise _Stuck

    def neighbourhood(self, point: Node | None, side: int, reach: Any) -> Interval:
        if point is None:
            return closed(1 / reach, ABOVE) if side > 0 else closed(BELOW, -1 / reach)
        at = enclose(point, {})
        return Interval(at.low, at.high + reach, True, False) if side > 0 else Interval(at.low - reach, at.high, False)

    def holds_on(self, way: Inequality, cell: Interval) -> bool:
        cell = cell.meet(self.span)
        self.region.charge(0.011 * len(terms.parts(way.node)))
        return cell.is_empty or enclose(way.node, {self.x: cell}).is_positive(way.strict)

    def bisect(self) -> Iterator[None]:
        pending = [(self.span.low, self.span.high, 0)]
        while pending:
            low, high, stalls = pending.pop()
            if overlap := next(((a, b) for a, b in self.covered if a < high and low < b), None):
                pieces = [(low, overlap[0], stalls), (overlap[1], high, stalls)]
                pending += [piece for piece in pieces if piece[0] < piece[1]]
                continue
            self.cells += 1
            if not self.closes(low, high):
                if (high - low) * 2 ** _STALLS[stalls] < max(abs(low), abs(high)):
                    stalls += 1
                    if stalls == len(_STALLS):
                        raise _Stuck
                    if point := self.find_delicate(low, high):
                        yield from self.around(point)
                cut = _cut(low, high)
                pending += [(cut, high, stalls), (low, cut, stalls)]
            if self.cells > _MOST_CELLS:
                raise _Stuck
            yield

    def closes(self, low: Any, high: Any) -> bool:
        is_broken = len(self.ways) == 1 + len(self.region.facts)
        for way in self.ways:
            self.region.charge(0.03 + 0.008 * len(terms.parts(way.node)))
            with series_precision():
                middle, least = taylor_bound(way.node, low, high)
                if least > 0 or (not middle < 0 and self.holds_on(way, closed(low, high))):
                    return True
                is_broken &= bool(middle < 0)
        if is_broken:
            raise IsFalse
        return False

    def find_delicate(self, low: Any, high: Any) -> Node | None:
        self.region.charge(3)
        guesses = closed_forms(as_float((low + high) / 2), 32 * as_float(high - low), [way.node for way in self.ways])
        return next(filter(self.is_delicate, guesses[:5]), None)


def _cut(low: Any, high: Any) -> Any:
    """The middle, on a logarithmic scale if the ends are far apart."""
    if low < 0 < high:
        return fmpq(0)
    if high <= 0:
        return -_cut(-high, -low)
    if low > 0 and high > 8 * low:
        return low * 2 ** ((high / low).floor().bit_length() // 2)
    return (low + high) / 2
