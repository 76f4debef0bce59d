"""Hölder's inequality turns a comparison of two sums of roots into one of polynomials."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.algebraic.elimination import known_from
from lemmacheck.prove.algebraic.factors import Known
from lemmacheck.prove.algebraic.forms import root_terms
from lemmacheck.prove.algebraic.systems import Constraint, Polynomial, System, degree_of, ring_of
from lemmacheck.prove.attempts import afford
from lemmacheck.terms.exact import rational
from lemmacheck.terms.quotients import unknowns_in

_HIGHEST_INDEX, _MOST_TERMS = 6, 8
# How far the weights follow the terms: not at all, as far as they can, and half as far.
_TILTS = (fmpq(0), fmpq(1), fmpq(1, 2))


class _Side(NamedTuple):
    """A sum of positive terms, given by their powers, with the gradient of each one's logarithm at the centre."""

    powers: list[Polynomial]
    slopes: list[list[Any]]
    sizes: list[Any]


def without_sums_of_roots(system: System, budget: Budget) -> Iterator[System]:
    """Systems with a polynomial target, each of which has a solution if this one does."""
    terms = root_terms(system.target.polynomial, system)
    index = math.lcm(*(term.order for term in terms))
    if not 2 < len(terms) <= _MOST_TERMS or index > _HIGHEST_INDEX:
        raise Unsupported("it is no short sum of roots")
    unknowns = unknowns_in(*(p for term in terms for p in term[:2]))
    centre = _centre(system)
    known = known_from(system := _interior(system, centre, budget))
    sides = {1: _Side([], [], []), -1: _Side([], [], [])}
    for factor, base, own in terms:
        sign = known.sign(factor, budget)
        if not (sign.strict and known.sign(base, budget) == (1, True)):
            raise Unsupported("the sign of a term is not known")
        afford(budget, 0.3 + len(factor) ** 2 * index * 1e-3)
        power = (sign.direction * factor) ** index * base ** (index // own)
        if not (size := power(*centre)) > 0:
            raise Unsupported("a term vanishes at the centre")
        sides[sign.direction].powers.append(power)
        sides[sign.direction].slopes.append([power.derivative(i)(*centre) * centre[i] / size / index for i in unknowns])
        sides[sign.direction].sizes.append(size)
    if not (sides[1].powers and sides[-1].powers):
        raise Unsupported("all terms have one sign")
    gens = [system.ring.gen(i) for i in unknowns]
    is_tiltable = all(known.sign(x, budget) == (1, True) for x in gens)
    for tilt in _TILTS if is_tiltable else _TILTS[:1]:
        above, below = sides[1], sides[-1]
        # With k the index, (sum of T)^k is at most (sum of w)^(k - 1) * (sum of T^k/w^(k - 1)).
        weights = _weights(above, gens, tilt, index)
        top, bottom = _sum([(p, w ** (index - 1)) for p, w in zip(above.powers, weights, strict=True)], known, budget)
        top *= sum(weights) ** (index - 1)
        # And it is at least (sum of w)^(k + 1) / (sum of w^(k + 1)/T^k).
        weights = _weights(below, gens, tilt, index)
        divisor, floor = _sum(
            [(w ** (index + 1), p) for p, w in zip(below.powers, weights, strict=True)], known, budget
        )
        floor *= sum(weights) ** (index + 1)
        afford(budget, 1e-4 * (len(top) * len(divisor) + len(floor) * len(bottom)))
        target = Constraint(top * divisor - floor * bottom, system.target.relation)
        yield system.aiming(known.simplified(target, budget))


def _centre(system: System) -> list[Any]:
    """A point with equal coordinates at which an equation or a curved constraint is tight, as such claims often are."""
    size, line = system.ring.nvars(), ring_of(1)
    for p, relation in system.others:
        if (relation == "==" or degree_of(p) > 1) and (diagonal := p.compose(*line.gens() * size, ctx=line)):
            zeros = [-f(0) / f.leading_coefficient() for f, _ in diagonal.factor()[1] if degree_of(f) == 1]
            if max(zeros, default=0) > 0:
                return [max(zeros)] * size
    return [fmpq(1)] * size


def _interior(system: System, centre: Sequence[Any], budget: Budget) -> System:
    """With strict linear inequalities, if a solution stays one when it moves a little towards the centre."""
    moved = []
    for p, relation in system.others:
        if relation != ">" and (degree_of(p) != 1 or system.roots_in(p)):
            return system
        if relation == "==" and p(*centre):
            return system
        moved.append(Constraint(p, ">" if relation == ">=" and p(*centre) > 0 else relation))
        if relation == ">=" and p(*centre) < 0:
            return system
    # The roots must exist along the way, and they are continuous there.
    linear = Known(c for c in system.others if degree_of(c.polynomial) == 1 and not system.roots_in(c.polynomial))
    is_open = system.target.relation == ">" and all(linear.sign(r.base, budget).direction == 1 for r in system.roots)
    return System(system.target, tuple(moved), system.roots) if is_open else system


def _weights(side: _Side, gens: Sequence[Polynomial], tilt: Any, index: int) -> list[Polynomial]:
    """Positive linear forms, or constants, nearly in proportion to the terms around the centre."""
    ratios = [Fraction(float(size / max(side.sizes)) ** (1 / index)) for size in side.sizes]
    scales = [rational(max(ratio.limit_denominator(100), Fraction(1, 100))) for ratio in ratios]
    if not tilt or len(scales) == 1:
        return [gens[0].context().constant(scale) for scale in scales]
    means = [sum(column) / len(scales) for column in zip(*side.slopes, strict=True)]
    rows = [[s - mean for s, mean in zip(row, means, strict=True)] for row in side.slopes]
    rows = [[len(gens) * s - sum(row) for s in row] for row in rows]
    reach = tilt / max(fmpq(1), *(-s for row in rows for s in row))
    forms = [sum((1 + reach * s) * x for s, x in zip(row, gens, strict=True)) for row in rows]
    return [scale * form for scale, form in zip(scales, forms, strict=True)]


def _sum(
    fractions: Sequence[tuple[Polynomial, Polynomial]], known: Known, budget: Budget
) -> tuple[Polynomial, Polynomial]:
    """Of fractions with positive denominators. The denominator of the sum is positive too."""
    top, bottom = fractions[0]
    for above, below in fractions[1:]:
        afford(budget, 0.1 + 1e-4 * (len(top) + len(bottom)) * (len(above) + len(below)))
        common = bottom.gcd(below)
        common = common if known.sign(common, budget).direction == 1 else 1
        top, bottom = top * (below / common) + above * (bottom / common), bottom * (below / common)
    return top, bottom
