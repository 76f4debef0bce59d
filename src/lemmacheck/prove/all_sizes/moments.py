"""Lemmas among sums over one index: sums of non-negative products, Gram determinants, and Hölder's inequality."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property

from lemmacheck.prove.all_sizes.arrays import Array, leaf
from lemmacheck.prove.all_sizes.conditions import above, at_least, both, equal, gaps, implies, in_range, negation
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.facts import matches
from lemmacheck.prove.all_sizes.functions import HALF, absolute, raised
from lemmacheck.prove.all_sizes.ground_terms import GroundTerms, Lemma
from lemmacheck.prove.all_sizes.instances import moved_back
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import sum_over, summands
from lemmacheck.prove.all_sizes.terms import (
    CONDITIONS,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Poly,
    body_at,
    by_dependence,
    descendants,
    factors,
    from_powers,
    has_local_index,
    product,
    substitute,
    total,
    unwrapped,
)

TERMWISE, CAUCHY_SCHWARZ = "bounds on each term", "the Cauchy-Schwarz inequality"
_MOST_VECTORS, _MOST_FACTORS, _LARGEST_ORDER = 6, 12, 6


def over(monomial: Poly, divisor: Poly) -> Poly:
    """The quotient of two monomials, by their exponents alone."""
    powers = dict(factors(monomial))
    for atom, e in factors(divisor):
        powers[atom] = powers.get(atom, 0) - e
    return from_powers(powers)


class Moments:
    """The sums among the ground terms that have this count."""

    def __init__(self, ground: GroundTerms, count: Poly) -> None:
        self.ground, self.count = ground, count
        self.index, self.inner = ground.context.within(count)
        bodies = (body_at(atom, self.index.term) for atom in ground.sums.get(count, ()))
        self.bodies = list(dict.fromkeys([*(key for body in bodies for key in self.parts(body)), ONE]))

    def parts(self, term: Poly) -> list[Poly]:
        return list(by_dependence(term, self.index))

    def summed(self, term: Poly) -> Poly:
        self.inner.meter.owed += 0.03 * len(term.terms)
        parts = by_dependence(simplify(self.inner, term), self.index)
        return simplify(self.ground.context, total(self.telescoped(part) * scale for part, scale in parts.items()))

    def telescoped(self, body: Poly) -> Poly:
        """The sum of a monomial, moved back by one place if that makes it a known one."""
        if (
            body in self.bodies
            or (earlier := moved_back(body, self.index, ONE)) is None
            or not self.ground.context.knows(self.count)
        ):
            return sum_over(self.count, self.index, body)
        first, last = (substitute(earlier, {self.index: end}) for end in (ZERO, self.count))
        return sum_over(self.count, self.index, earlier) + last - first

    def unknown(self, term: Poly) -> int:
        new = [part for part in self.parts(term) if part not in self.bodies]
        if any(moved_back(part, self.index, ONE) is not None for part in new):
            return self.ground.new_atoms(self.summed(term))
        return len(new)

    @cached_property
    def weights(self) -> list[Poly]:
        return [body for body in self.bodies if self.inner.knows(body, depth=1)]

    @cached_property
    def atoms(self) -> list[Atom]:
        return [atom for atom in descendants(self.bodies) if self.index in atom.inside and atom is not self.index]

    @cached_property
    def bounds(self) -> list[Poly]:
        """Terms that are at least 0 at every index."""
        inner, position = self.inner, self.index.term
        found = [gap for atom in self.atoms for gap, _ in inner.bounds(atom) if atom.op not in ("exp", "log")]
        for binder in (binder for binder in self.ground.context.universals if binder.args[0] == self.count):
            found += [simplify(inner, gap) for gap in gaps(body_at(binder, position))]
        for binder in (binder for binder in self.ground.of("least", "greatest") if binder.args[0] == self.count):
            found.append((binder.term - (body := body_at(binder, position))) * (1 if binder.op == "greatest" else -1))
            found += [
                binder.term + body.args[0] * side for side in (1, -1) if (binder.op, body.op) == ("greatest", "abs")
            ]
        found += [gap for atom in self.atoms if atom.op == "abs" for gap in triangle(inner, atom)]
        for atom in (atom for atom in self.atoms if atom.op in CONDITIONS):
            found += [atom.term * gap for gap in gaps(atom.term)]
            found += [(1 - atom.term) * gap for gap in gaps(negation(atom.term))]
            for gap in gaps(atom.term):
                # Chebyshev's step: a bound on |x| is one on x^2.
                small, large = -total(p for p in gap.parts() if p.lead < 0), total(p for p in gap.parts() if p.lead > 0)
                if inner.knows(small, depth=1):
                    found.append(atom.term * (large * large - small * small))
        return [gap for gap in dict.fromkeys(found) if self.index in gap.inside and self.index not in gap.atoms]

    def multiples(self, term: Poly) -> Iterator[Poly]:
        """The term times each non-negative monomial that makes one of its parts a known body."""
        quotients = (over(body, part) for part in self.parts(term) for body in self.bodies)
        for quotient in dict.fromkeys([ONE, *quotients]):
            is_regular = all(e > 0 or self.inner.atom_sign(atom) == POSITIVE for m in quotient.terms for atom, e in m)
            if is_regular and self.inner.knows(quotient, depth=0):
                yield term * quotient

    def products(self, fresh: int) -> Iterator[Lemma]:
        below_total = [self.summed(weight) - weight for weight in self.weights if weight != ONE]
        bounds = [gap for gap in dict.fromkeys([*self.bounds, *below_total]) if not fresh or gap not in below_total]
        short = [gap for gap in bounds if len(gap.terms) < 5][:_MOST_FACTORS]
        pairs = (a * b for a, b in itertools.combinations(short, 2))
        for term in itertools.chain(bounds, pairs):
            self.inner.meter.charge(0.02 * len(self.bodies) * len(term.terms))
            for multiple in self.multiples(term):
                if self.unknown(multiple) == fresh and (len(self.parts(multiple)) > fresh or not self.bodies[1:]):
                    yield Lemma(TERMWISE, at_least(self.summed(multiple)))
        for a, b in itertools.permutations(self.bodies[:_MOST_VECTORS] if not fresh else (), 2):
            if self.inner.knows(a - b, depth=2):
                yield Lemma(TERMWISE, at_least(self.summed(a - b)))
        for body in self.bodies if not fresh else ():
            if (size := simplify(self.inner, absolute(body))) != body and size in self.bodies:
                yield Lemma(TERMWISE, at_least(self.summed(size), absolute(self.summed(body))))

    def dominates(self, weight: Poly, body: Poly) -> bool:
        """Whether the body is 0 wherever the weight is."""
        present = [atom.args[0].atom if atom.op == "abs" else atom for atom in body.atoms]
        vanishing = (atom for atom in weight.atoms if self.inner.atom_sign(atom) != POSITIVE)
        return all(atom in body.atoms or atom in present for atom in vanishing)

    def holder(self, fresh: int) -> Iterator[Lemma]:
        """With a weight w, the mean of |b/w| is at most its mean of any higher order."""
        for weight, body in itertools.product(self.weights, self.bodies):
            if weight == body or not self.dominates(weight, body):
                continue
            mass, size = self.summed(weight), self.summed(body)
            ratio = over(absolute(body), weight) if len(absolute(body).terms) == 1 else ZERO
            for order in self.orders(weight, ratio) if len(ratio.terms) == 1 else ():
                powers = dict(factors(weight))
                for atom, e in factors(ratio):
                    powers[atom] = powers.get(atom, 0) + e * order
                higher = simplify(self.inner, product(absolute(unwrapped(atom), e) for atom, e in powers.items() if e))
                if self.unknown(higher) == fresh and not (fresh and any(e < 0 for e in powers.values())):
                    top, bottom = order.numerator, order.denominator
                    bound = raised(self.summed(higher), bottom) * raised(mass, top - bottom)
                    name = CAUCHY_SCHWARZ if order == 2 else "Hölder's inequality"
                    yield Lemma(name, at_least(bound, simplify(self.ground.context, absolute(size, top))))
            if not fresh and body in self.weights:
                yield Lemma("", implies(above(size), above(mass)))

    def orders(self, weight: Poly, ratio: Poly) -> list[Fraction]:
        found = [Fraction(2)]
        for atom, e in factors(ratio)[:1]:
            base = atom.args[0].atom if atom.op == "abs" else None
            for body in self.bodies:
                powers = dict(factors(quotient)) if len((quotient := over(body, weight)).terms) == 1 else {}
                found.append(Fraction(powers.get(atom, 0) + powers.get(base, 0)) / e)  # type: ignore[arg-type]
        return [order for order in dict.fromkeys(found) if order > 1 and order.numerator <= _LARGEST_ORDER]

    def affinities(self) -> Iterator[Lemma]:
        """|a - b| = |√a - √b| (√a + √b), with the Cauchy-Schwarz inequality."""
        for body in self.bodies:
            a, b = body.args if body.op in ("min", "max") else (ZERO, ZERO)
            if body.op == "abs" and len(parts := body.args[0].parts()) == 2:
                a, b = parts[0], -parts[1]
                a, b = (a, b) if a.sign else (-a, -b)
            if a.sign and b.sign and a != b:
                mass, affinity, distance = (self.summed(x) for x in (a + b, raised(a * b, HALF), absolute(a - b)))
                if body.op != "abs":
                    yield Lemma("", equal(2 * self.summed(body), mass + distance * (1 if body.op == "max" else -1)))
                yield Lemma(CAUCHY_SCHWARZ, at_least(mass * mass, 4 * affinity * affinity + distance * distance))

    def vectors(self, weight: Poly) -> list[Poly]:
        """The monomials whose squares occur with this weight."""
        found = []
        for body in self.bodies:
            quotient = over(body, weight)
            if len(quotient.terms) == 1 and all(e > 0 or atom.sign == POSITIVE for atom, e in factors(quotient)):
                halves = {atom: e if atom.op in CONDITIONS else Fraction(e, 2) for atom, e in factors(quotient)}
                if all(e.denominator == 1 or (atom.op == "exp") for atom, e in halves.items()):
                    found.append(from_powers(halves))
        extra = [atom.term for atom in self.atoms if atom.op in CONDITIONS and atom.term * weight in self.bodies]
        return list(dict.fromkeys([*found, *extra]))[:_MOST_VECTORS]

    def grams(self) -> Iterator[list[list[Poly]]]:
        """Matrices that are positive semidefinite."""
        for weight in self.weights:
            if len(vectors := self.vectors(weight)) > 1:
                gram = [[self.summed(weight * u * v) for v in vectors] for u in vectors]
                used = [
                    i
                    for i, row in enumerate(gram)
                    if sum(not self.ground.new_atoms(x) for x in row) > 1 or vectors[i] != ONE
                ]
                yield [[gram[i][j] for j in used] for i in used]
                yield from self.without_one_term(weight, vectors, gram)

    def without_one_term(self, weight: Poly, vectors: list[Poly], gram: list[list[Poly]]) -> Iterator[list[list[Poly]]]:
        places = (
            p for binder in self.ground.sums[self.count] for atom in self.ground.atoms for p in matches(binder, atom)
        )
        for position in list(dict.fromkeys(places))[:2]:
            if position.is_integer and self.ground.context.decides(in_range(position, self.count)):
                w, *row = (substitute(term, {self.index: position}) for term in (weight, *vectors))
                yield [
                    [entry - w * u * v for entry, v in zip(line, row, strict=True)]
                    for line, u in zip(gram, row, strict=True)
                ]


def minors(gram: Sequence[Sequence[Poly]], order: int) -> Iterator[Poly]:
    """The principal minors of order 1, 2 or 3."""
    for chosen in itertools.combinations(range(len(gram)), order):
        m = [[gram[i][j] for j in chosen] for i in chosen]
        if order < 3:
            yield m[0][0] if order == 1 else m[0][0] * m[1][1] - m[0][1] * m[0][1]
        else:
            cross = total(m[i][i] * m[j][k] * m[j][k] for i, j, k in ((0, 1, 2), (1, 0, 2), (2, 0, 1)))
            yield m[0][0] * m[1][1] * m[2][2] + 2 * m[0][1] * m[1][2] * m[0][2] - cross


def among_sums(ground: GroundTerms, fresh: int) -> Iterator[Lemma]:
    for gap in (gap for atom in ground.of("abs") for gap in triangle(ground.context, atom)):
        if min(1, ground.new_atoms(gap)) == fresh:
            yield Lemma("the triangle inequality", at_least(gap))
    for count in (count for count in ground.sums if not (fresh and has_local_index(count))):
        moments = Moments(ground, count)
        yield from moments.products(fresh)
        yield from moments.holder(fresh)
        for gram in moments.grams():
            for minor in (minor for order in (1, 2, 3) for minor in minors(gram, order)):
                if min(1, ground.new_atoms(minor)) == fresh:
                    yield Lemma(CAUCHY_SCHWARZ, at_least(minor))


def affinities(ground: GroundTerms) -> Iterator[Lemma]:
    for count in ground.sums:
        yield from Moments(ground, count).affinities()


def on_events(ground: GroundTerms) -> Iterator[Lemma]:
    """The Cauchy-Schwarz inequality and the event's own bound, on an event and on its complement."""
    for count in ground.sums:
        moments = Moments(ground, count)
        for event in (atom for atom in moments.atoms if atom.op in ("ge", "gt")):
            for weight in (w for w in moments.weights if event not in w.atoms and w * event.term in moments.bodies):
                vectors = [v for v in moments.vectors(weight) if event not in v.atoms]
                for side, gap in ((event.term, event.args[0]), (1 - event.term, -event.args[0])):
                    gram = [[moments.summed(weight * side * u * v) for v in vectors] for u in vectors]
                    yield Lemma(TERMWISE, at_least(moments.summed(weight * side * gap)))
                    yield from (Lemma(CAUCHY_SCHWARZ, at_least(minor)) for k in (1, 2) for minor in minors(gram, k))


def between_norms(ground: GroundTerms, norms: Mapping[Array, Poly]) -> Iterator[Lemma]:
    context = ground.context
    lengths = [(x, simplify(context, length)) for x, length in norms.items()]
    present = [
        (x, length) for x, length in lengths if len(length.terms) == 1 and ground.present.issuperset(length.atoms)
    ]
    for (x, a), (y, b) in itertools.combinations(present, 2):
        if x.length == y.length:
            index, _ = context.within(x.length)
            cross = simplify(context, sum_over(x.length, index, leaf(x.at(index.term)) * leaf(y.at(index.term))))
            yield Lemma(CAUCHY_SCHWARZ, both(at_least(a * b, cross), at_least(a * b, -cross)))


def triangle(context: Context, size: Atom) -> Iterator[Poly]:
    """For the absolute value of a sum: terms that are at least 0 by the triangle inequality."""
    for count in dict.fromkeys(atom.args[0] for atom in size.args[0].atoms if atom.op == "sum"):
        index, inner = context.within(count)
        body, rest = summands(size.args[0], count, index)
        if body != ZERO:
            yield (
                simplify(context, sum_over(count, index, simplify(inner, absolute(body))) + absolute(rest)) - size.term
            )
