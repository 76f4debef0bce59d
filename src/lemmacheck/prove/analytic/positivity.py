"""Tells the sign of a normal form on a region without any search, by expanding it about the bounds of its atoms.

A polynomial lies between its least and greatest Bernstein coefficients (Cargo and Shisha 1966).
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from flint import fmpq

from lemmacheck.prove.analytic.algebra import Algebra
from lemmacheck.prove.analytic.terms import NONNEGATIVE, POSITIVE, UNKNOWN_SIGN
from lemmacheck.terms.quotients import Quotient, by_power, unknowns_in

if TYPE_CHECKING:
    from lemmacheck.prove.analytic.regions import Region

_MOST_EXPANSIONS, _HIGHEST_DEGREE = 120, 24


class _End(NamedTuple):
    at: Any
    is_open: bool


def sign_of_form(algebra: Algebra, region: "Region") -> int:
    scale, factors = algebra.factored(algebra.form)
    direction, strength = (-1 if scale < 0 else 1), (POSITIVE if scale else NONNEGATIVE)
    for factor, power in factors:
        if power < 0 and power % 2 == 0:
            continue
        sign = _Expander(algebra, region).sign_with_facts(factor)
        if not sign and power % 2:
            return UNKNOWN_SIGN
        direction *= -1 if sign < 0 and power % 2 else 1
        strength = min(strength, POSITIVE if power < 0 else max(abs(sign), NONNEGATIVE))
    return direction * strength


class _Expander:
    def __init__(self, algebra: Algebra, region: "Region") -> None:
        self.algebra, self.region, self.left = algebra, region, _MOST_EXPANSIONS

    def sign_with_facts(self, poly: Any) -> int:
        best = self.region.rough_sign(self.algebra.expanded(poly))
        if abs(best) < POSITIVE:
            best = max(best, self.sign(poly, ()), key=abs)
        for fact in self.region.facts:
            if abs(best) == POSITIVE or not (form := self.algebra.of(fact.node)) or form.top.is_constant():
                continue
            below = self.sign(form.bottom, ())
            times, rest = divmod(poly, form.top if below > 0 else -form.top)
            if below and not times.is_zero() and (sign := self.sign(times, ())):
                product = sign if fact.strict else NONNEGATIVE * (1 if sign > 0 else -1)
                other = product if rest.is_zero() else self.sign(rest, ())
                best = max(best, max(product, other, key=abs) if product * other > 0 else UNKNOWN_SIGN, key=abs)
        return best

    def sign(self, poly: Any, done: tuple[int, ...]) -> int:
        if poly.is_constant():
            return NONNEGATIVE if poly.is_zero() else POSITIVE if poly.leading_coefficient() > 0 else -POSITIVE
        best = UNKNOWN_SIGN
        for index, low, high in self.choices(poly, done):
            if abs(best) == POSITIVE or self.left <= 0:
                break
            self.left -= 1
            self.region.charge(0.03 + 0.004 * len(poly))
            best = max(best, self.expanded_sign(poly, index, low, high, done), key=abs)
        return best

    def choices(self, poly: Any, done: tuple[int, ...]) -> Iterator[tuple[int, _End | None, _End | None]]:
        """An atom with ends between which it lies: first by its range, and then by bounds in other atoms."""
        indices = unknowns_in(poly)
        yield (indices[0], *self.range_of(indices[0]))
        for index in indices:
            atom = self.algebra.atoms[index]
            for bound in self.region.bounds.get(atom.base, ()) if atom.fineness == 1 and index not in done else ():
                form = self.algebra.of(bound.node)
                if form and form.bottom.is_one() and set(unknowns_in(form.top)) <= set(indices) - set(done):
                    end, (low, high) = _End(form.top, bound.strict), self.range_of(index)
                    yield (index, end, high) if bound.is_lower else (index, low, end)

    def range_of(self, index: int) -> tuple[_End | None, _End | None]:
        span = self.region.enclose(self.algebra.atoms[index].power(1))
        ends = ((span.low, span.low_open), (span.high, span.high_open))
        low, high = (_End(Quotient.ring.constant(at), is_open) if type(at) is fmpq else None for at, is_open in ends)
        return low, high

    def expanded_sign(self, poly: Any, index: int, low: _End | None, high: _End | None, done: tuple[int, ...]) -> int:
        """By the coefficients in powers of the distance to one end, or by the Bernstein coefficients between two."""
        parts = by_power(poly, index)
        degree = max(parts)
        near, far = (low, high) if low else (high, None)
        if not near or degree > _HIGHEST_DEGREE:
            is_nonnegative = low and low.at.is_constant() and self.sign(low.at, ()) > 0
            if not is_nonnegative and any(power % 2 for power in parts):
                return UNKNOWN_SIGN
            rows, attained = [parts.get(0, 0 * poly), *(c for power, c in parts.items() if power)], [0]
        else:
            rows = _shifted(parts, near.at, far.at - near.at if far else Quotient.ring.constant(1 if low else -1))
            attained = [0] * (not near.is_open) + [degree] * bool(far and not far.is_open)
            if far:
                weights = [
                    [fmpq(math.comb(j, k), math.comb(degree, k)) for k in range(j + 1)] for j in range(len(rows))
                ]
                rows = [sum([row * weight for row, weight in zip(rows, line, strict=False)]) for line in weights]
        signs: dict[int, int] = {}
        for position, row in enumerate(rows):
            if not row.is_zero():
                signs[position] = self.sign(row, (*done, index))
                if min(signs.values()) <= 0 <= max(signs.values()):
                    return UNKNOWN_SIGN
        strongest = max(signs.values(), key=abs, default=NONNEGATIVE)
        is_strict = all(abs(signs.get(position, 0)) == POSITIVE for position in attained)
        return strongest if is_strict else NONNEGATIVE * (1 if strongest > 0 else -1)


def _shifted(parts: dict[int, Any], start: Any, step: Any) -> list[Any]:
    """The coefficients in s, after putting start + s * step for the atom."""
    rows = [parts.get(power, 0 * start) for power in range(max(parts) + 1)]
    for first in range(0 if start.is_zero() else len(rows) - 1):
        for power in reversed(range(first, len(rows) - 1)):
            rows[power] = rows[power] + start * rows[power + 1]
    return [row * step**power for power, row in enumerate(rows)]
