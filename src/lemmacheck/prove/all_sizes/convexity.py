"""Lemmas for sums of logarithms and exponentials: Jensen's inequality, Pinsker's, and Hoeffding's lemma."""

import itertools
from collections.abc import Iterator
from fractions import Fraction

from lemmacheck.prove.all_sizes.conditions import above, at_least, both, equal, implies
from lemmacheck.prove.all_sizes.elementary import exponent_of, log_parts
from lemmacheck.prove.all_sizes.functions import HALF, absolute, exponential, inverse, logarithm, power
from lemmacheck.prove.all_sizes.ground_terms import GroundTerms, Lemma
from lemmacheck.prove.all_sizes.moments import Moments, over
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import summands
from lemmacheck.prove.all_sizes.terms import (
    ONE,
    ZERO,
    Poly,
    by_dependence,
    factors,
    from_powers,
    linear_in,
    product,
    split,
    total,
)

JENSEN = "Jensen's inequality"
_SCALES, _LARGEST_EXPONENT = (1, -1, HALF, -HALF), 4


def convexity(ground: GroundTerms, fresh: int) -> Iterator[Lemma]:
    for count in ground.sums:
        moments = Moments(ground, count)
        for weight, logs in dict.fromkeys(
            found for term in (*ground.terms, *ground.exponents) for found in _weighted_logs(moments, term)
        ):
            for scale in _SCALES:
                yield from _mean_of_logs(moments, weight, logs * scale, fresh)
        for weight, exponent in _weighted_exponentials(moments):
            if (moments.unknown(weight * exponent) > 0) == fresh:
                yield from _jensen(moments, weight, exponent, weight * exponential(exponent))
                yield from _hoeffding(moments, weight, exponent)
        yield from (*_symbolic_powers(moments), *_interpolated(moments)) if not fresh else ()


def _weighted_logs(moments: Moments, term: Poly) -> Iterator[tuple[Poly, Poly]]:
    """Each (w, D) such that the term sums a multiple of w D, where D holds the logarithms that have the factor w."""
    index, inner = moments.index, moments.inner
    body, _ = summands(term, moments.count, index)
    parts = split(body, lambda atom: atom.op == "log" and index in atom.inside)
    plain = parts.pop(ONE, ZERO)
    groups: dict[Poly, dict[Poly, Poly]] = {}
    for log, cofactor in ((log, cofactor) for log, cofactor in parts.items() if log.atom):
        terms = by_dependence(cofactor, index)
        for weight, scale in [*terms.items(), *([(cofactor, ONE)] if len(terms) > 1 else [])]:
            if side := inner.sign(weight):
                unit = abs(weight.lead) * (1 if side > 0 else -1)
                groups.setdefault(weight * (1 / unit), {})[log] = scale * unit
    for weight, scales in groups.items():
        for first in dict.fromkeys(scales.values()):
            logs = total(log * simplify(inner, scale * inverse(first)) for log, scale in scales.items())
            if len(weight.terms) == 1:
                rest = [(over(part, weight), scale) for part, scale in by_dependence(plain, index).items()]
                extra = total(q * s for q, s in rest if q != ONE and all(e > 0 for m in q.terms for _, e in m))
                yield from [(weight, logs + simplify(inner, extra * inverse(first)))] if extra != ZERO else []
            yield weight, logs


def _mean_of_logs(moments: Moments, weight: Poly, exponent: Poly, fresh: int) -> Iterator[Lemma]:
    inner = moments.inner
    logs = log_parts(exponent)
    if any(abs(part.lead) > _LARGEST_EXPONENT for part in logs):
        return
    # Where the weight is 0 the product below may be positive, which only raises the bound.
    positive = inner.assuming(
        above(weight), *(above(atom.term) for atom in weight.atoms if atom.sign and len(weight.terms) == 1)
    )
    if not all(positive.is_nonzero(part.atoms[0].args[0]) for part in logs):
        return
    ratio = product(absolute(part.atoms[0].args[0], part.lead) for part in logs) * exponential(exponent - total(logs))
    tilted = simplify(
        positive,
        absolute(weight) * simplify(positive, ratio) if len(weight.terms) == 1 else _cancelled(weight, ratio, moments),
    )
    if not inner.knows(tilted) or min(1, moments.unknown(tilted)) != fresh:
        return
    yield from _jensen(moments, weight, exponent, tilted)
    distance = simplify(inner, absolute(weight - tilted))
    if distance != ZERO and not moments.unknown(distance):
        mass, other, far = moments.summed(weight), moments.summed(tilted), moments.summed(distance)
        divergence = other - mass - moments.summed(weight * exponent)
        yield Lemma("Pinsker's inequality", at_least(2 * divergence * (mass + 2 * other), 3 * far * far))


def _cancelled(weight: Poly, ratio: Poly, moments: Moments) -> Poly:
    """weight * ratio, where the weight is a sum that the ratio may divide by."""
    return (
        simplify(moments.inner, inverse(inverse(weight) * inverse(ratio)))
        if moments.inner.is_nonzero(weight)
        else weight * ratio
    )


def _jensen(moments: Moments, weight: Poly, exponent: Poly, tilted: Poly) -> Iterator[Lemma]:
    """For a weight >= 0, and tilted >= weight * exp(exponent)."""
    context = moments.ground.context
    mass, mean, moment = moments.summed(weight), moments.summed(weight * exponent), moments.summed(tilted)
    yield Lemma(JENSEN, at_least(moment - mass, mean))
    yield Lemma(JENSEN, implies(above(mass), above(moment)))
    logs = simplify(context, logarithm(moment) - logarithm(mass))
    yield Lemma(JENSEN, at_least(mass * logs, mean))
    if any(
        moments.count in [x.args[0] for x in atom.args[0].atoms if x.op == "sum"] for atom in moments.ground.of("exp")
    ):
        yield Lemma(JENSEN, at_least(moment, mass * exponential(simplify(context, mean * inverse(mass)))))


def _weighted_exponentials(moments: Moments) -> Iterator[tuple[Poly, Poly]]:
    for body, weight in itertools.product(moments.bodies, moments.weights):
        quotient = over(body, weight)
        if body != weight and len(quotient.terms) == 1 and all(atom.op == "exp" for atom in quotient.atoms):
            yield weight, exponent_of(quotient)


def _hoeffding(moments: Moments, weight: Poly, exponent: Poly) -> Iterator[Lemma]:
    """For an exponent that is a multiple of a term between two bounds."""
    parts, context = by_dependence(exponent, moments.index), moments.ground.context
    scale = next(iter(parts.values()))
    x = simplify(context, exponent * inverse(scale)) if len(parts) > 1 else next(iter(parts))
    if x * scale != exponent:
        return
    lows, highs = [ZERO] if moments.inner.knows(x) else [], []
    for gap in moments.bounds:
        rest = by_dependence(gap, moments.index).get(ONE, ZERO)
        for term in [x, absolute(x)]:
            if gap - rest == term * (slope := (gap - rest).lead / term.lead):
                bound = rest * (-1 / slope)
                lows += [bound] if slope > 0 and term == x else [-bound] if slope < 0 and term != x else []
                highs += [bound] if slope < 0 else []
    mass, mean = moments.summed(weight), moments.summed(weight * x)
    moment = moments.summed(weight * exponential(exponent))
    logs = simplify(context, logarithm(moment) - logarithm(mass))
    for low, high in itertools.islice(itertools.product(dict.fromkeys(lows), dict.fromkeys(highs)), 4):
        spread = scale * scale * (high - low) * (high - low) * Fraction(1, 8)
        yield Lemma("Hoeffding's lemma", at_least(scale * mean + mass * spread, mass * logs))
        bound = exponential(simplify(context, scale * mean * inverse(mass) + spread))
        if any(atom in moments.ground.present for atom in bound.atoms):
            yield Lemma("Hoeffding's lemma", at_least(mass * bound, moment))
        chord = (high * mass - mean) * exponential(scale * low) + (mean - low * mass) * exponential(scale * high)
        yield Lemma("the chord of exp", at_least(chord, (high - low) * moment))


def _interpolated(moments: Moments) -> Iterator[Lemma]:
    """Hölder's inequality for three sums whose exponents lie on a line."""
    context, found = moments.ground.context, list(_weighted_exponentials(moments))
    for (weight, whole), (other, part) in itertools.permutations(found, 2):
        key, scale = next(iter(by_dependence(whole, moments.index).items()))
        share = simplify(context, by_dependence(part, moments.index).get(key, ZERO) * inverse(scale))
        if weight == other and whole * share == part:
            low, high, middle = (logarithm(moments.summed(weight * exponential(x))) for x in (ZERO, whole, part))
            bound = at_least(simplify(context, (1 - share) * low + share * high - middle))
            yield Lemma("Hölder's inequality", implies(both(at_least(share), at_least(1, share)), bound))


def _symbolic_powers(moments: Moments) -> Iterator[Lemma]:
    """Jensen's and Hölder's inequalities, where the exponent is a variable."""
    context, found = moments.ground.context, []
    for body in moments.bodies:
        for weight, base, exponent in _as_power(moments, body):
            found.append((weight, base, exponent, moments.summed(body)))
            mass, mean = moments.summed(weight), moments.summed(weight * base)
            gap = moments.summed(body) - mass * simplify(context, power(mean * inverse(mass), exponent))
            yield Lemma(JENSEN, implies(at_least(exponent, 1), at_least(gap)))
            yield Lemma(JENSEN, implies(both(above(exponent), at_least(1, exponent)), at_least(-gap)))
    for (weight, a, p, first), (other, b, q, second) in itertools.combinations(found, 2):
        if weight == other:
            bound = simplify(context, power(first, inverse(p)) * power(second, inverse(q)))
            conjugate = both(above(p, 1), equal(p + q, p * q))
            middle = moments.summed(weight * a * b)
            yield Lemma("Hölder's inequality", implies(conjugate, at_least(bound, middle)))
            for signed in (x for x in moments.bodies if absolute(x) == weight * a * b):
                yield Lemma(
                    "Hölder's inequality", implies(conjugate, at_least(bound, absolute(moments.summed(signed))))
                )


def _as_power(moments: Moments, body: Poly) -> Iterator[tuple[Poly, Poly, Poly]]:
    """(weight, base, exponent), with the first two at least 0."""
    inner = moments.inner
    for atom, e in factors(body):
        weight, base, exponent = over(body, from_powers({atom: e})), None, ZERO
        if atom.op == "power" and e == 1:
            base, exponent = atom.args
        elif atom.op == "exp":
            for log in (x for x in atom.args[0].atoms if x.op == "log" and inner.knows(x.args[0], strictly=True)):
                base, exponent = (log.args[0], line[0] * e) if (line := linear_in(atom.args[0], log)) else (None, ZERO)
        if base is not None and moments.index not in exponent.inside and inner.knows(base) and inner.knows(weight):
            yield weight, base, exponent
