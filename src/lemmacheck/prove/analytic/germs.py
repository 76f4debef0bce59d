"""Asymptotic expansions with exact coefficients and a bounded remainder, valid for all 0 < t <= 2^-depth.

Since the coefficients are exact, leading terms cancel exactly. That tells the sign of a function next to a zero of any
order, next to a pole or a logarithmic singularity, and towards infinity.
"""

from typing import Any, NamedTuple

from flint import arb, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic.scales import Scale, Scales
from lemmacheck.terms.exact import Arithmetic, ball, is_number


class TooWide(Exception):
    """The bounds are too loose at this depth."""


class TooShort(Exception):
    """All the terms that were kept have cancelled."""


class Germ(NamedTuple):
    """The sum of the terms, largest first, and of each rest: some number in its ball, times its scale."""

    terms: list[tuple[Scale, Any]]
    rests: list[tuple[Scale, Any]]

    @property
    def lead(self) -> Scale:
        return (self.terms or self.rests)[0][0]

    @property
    def is_zero(self) -> bool:
        return not self.terms and not self.rests


class GermArithmetic:
    """Keeps `length` terms and at most one rest. `work` counts operations on coefficients."""

    def __init__(self, scales: Scales, depth: int, length: int) -> None:
        self.scales, self.depth, self.length = scales, depth, length
        self.arithmetic: Arithmetic = scales.arithmetic
        self.work = 0

    def exact(self, op: str, *args: Any) -> Any:
        if not is_number(value := self.arithmetic(op, *args)):
            raise Unsupported("a coefficient has no value")
        return value

    def constant(self, value: Any) -> Germ:
        return self.collect([(self.scales.one, fmpq(value) if type(value) is int else value)], [])

    def within(self, enclosure: Any) -> Germ:
        return self.collect([], [(self.scales.one, enclosure)])

    def collect(self, terms: list[tuple[Scale, Any]], rests: list[tuple[Scale, Any]]) -> Germ:
        self.work += 3 + len(terms) + len(rests)
        by_scale: dict[Scale, list[Any]] = {}
        for scale, coefficient in terms:
            by_scale.setdefault(scale, []).append(coefficient)
        floor = max([scale for scale, _ in rests], key=lambda scale: scale.rank, default=None)
        kept: list[tuple[Scale, Any]] = []
        rests = list(rests)
        for scale in sorted(by_scale, key=lambda scale: scale.rank, reverse=True):
            if floor is not None and scale.rank < floor.rank:
                rests.append((scale, sum(map(ball, by_scale[scale]))))
                continue
            total, *more = by_scale[scale]
            for coefficient in more:
                total = self.exact("add", total, coefficient)
            if (sign := self.arithmetic.sign(total)) is None or (sign and len(kept) == self.length):
                floor = scale
                rests.append((scale, ball(total)))
            elif sign:
                kept.append((scale, total))
        return Germ(kept, [] if floor is None else [(floor, self.relative_to(floor, rests))])

    def relative_to(self, large: Scale, parts: list[tuple[Scale, Any]]) -> Any:
        total = sum([ball_ * self.scales.ratio(scale, large, self.depth) for scale, ball_ in parts], start=arb(0))
        if not total.is_finite():
            raise TooWide
        return total

    def enclosure(self, a: Germ, large: Scale) -> Any:
        """A ball that holds a/large, for a scale that is at least the leading one."""
        return self.relative_to(large, _balls(a) + a.rests)

    def sign(self, a: Germ) -> int:
        """The sign for all t in the range."""
        if a.is_zero:
            return 0
        size = self.enclosure(a, a.lead)
        if size > 0 or size < 0:
            return 1 if size > 0 else -1
        raise TooWide if a.terms else TooShort

    def add(self, a: Germ, b: Germ) -> Germ:
        return self.collect(a.terms + b.terms, a.rests + b.rests)

    def neg(self, a: Germ) -> Germ:
        return Germ([(scale, self.exact("neg", c)) for scale, c in a.terms], [(scale, -b) for scale, b in a.rests])

    def sub(self, a: Germ, b: Germ) -> Germ:
        return self.add(a, self.neg(b))

    def mul(self, a: Germ, b: Germ) -> Germ:
        if a.is_zero or b.is_zero:
            return Germ([], [])
        times, field = self.scales.times, self.arithmetic.field
        terms = [(times(s, u), field("mul", c, d)) for s, c in a.terms for u, d in b.terms]
        rests = [(times(s, b.lead), size * self.enclosure(b, b.lead)) for s, size in a.rests]
        if a.terms:
            rests += [(times(a.lead, s), size * self.relative_to(a.lead, _balls(a))) for s, size in b.rests]
        return self.collect(terms, rests)

    def scaled(self, a: Germ, coefficient: Any, scale: Scale | None = None) -> Germ:
        return self.mul(a, Germ([(scale or self.scales.one, coefficient)], []))

    def is_large(self, a: Germ) -> bool:
        return not a.is_zero and a.lead.rank > self.scales.one.rank

    def split(self, a: Germ) -> tuple[Any, Germ]:
        """The exact constant term of a bounded germ, and what is left."""
        if a.terms and a.terms[0][0] is self.scales.one:
            return a.terms[0][1], Germ(a.terms[1:], a.rests)
        return fmpq(0), a

    def power_series(self, small: Germ, coefficients: list[Any], last: Any) -> Germ:
        """The sum of coefficients[k] small^k, with one more term whose coefficient lies in the ball `last`."""
        if not last.is_finite():
            raise TooWide
        total = self.within(last)
        for coefficient in reversed(coefficients):
            total = self.add(self.mul(total, small), self.constant(coefficient))
        return total


def _balls(a: Germ) -> list[tuple[Scale, Any]]:
    return [(scale, ball(coefficient)) for scale, coefficient in a.terms]
