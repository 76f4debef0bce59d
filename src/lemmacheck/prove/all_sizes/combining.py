"""Proves an inequality as a sum of multiples of known ones, which may be summed over an index.

Each monomial of the goal asks for the inequalities that could cancel it, and their monomials ask in turn. Linear
programming then finds the multiples. This is a search for a Handelman certificate, led by the goal.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes.closing import listed, theorems
from lemmacheck.prove.all_sizes.conditions import at_least, gaps, in_range, members
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.facts import matches
from lemmacheck.prove.all_sizes.functions import HALF, absolute, power, raised, shifted
from lemmacheck.prove.all_sizes.linear import vanishing_combination
from lemmacheck.prove.all_sizes.moments import CAUCHY_SCHWARZ
from lemmacheck.prove.all_sizes.norms import (
    TRIANGLE,
    Length,
    inner_products,
    lengths,
    radicands,
    squared_sum_bounds,
    triangle_bounds,
    unit_weights,
)
from lemmacheck.prove.all_sizes.rearranging import canonical, summands_along, views
from lemmacheck.prove.all_sizes.series import geometric_part
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import choice, sum_over
from lemmacheck.prove.all_sizes.terms import (
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Exponent,
    Poly,
    body_at,
    descendants,
    factors,
    from_powers,
    substitute,
)
from lemmacheck.terms.exact.numbers import rational

_ROUNDS, _MOST_ROWS, _STEPS_PER_ROW, _DEEPEST = 5, 400, 0.05, 4
_EXTREMES = "the bounds that a maximum or minimum gives"


class Row(NamedTuple):
    """A term that is at least 0, or above it. The name is for the proof's argument."""

    term: Poly
    is_strict: bool = False
    name: str = ""
    is_zero: bool = False


class Level:
    """Finds rows in one context. `terms` are the goal and its summands here, which suggest instances."""

    def __init__(self, context: Context, terms: list[Poly], depth: int = 0) -> None:
        self.context, self.terms, self.depth = context, terms, depth
        self.levels: dict[Poly, Level] = {}
        self.found: dict[tuple[Poly, int], list[Row]] = {}

    def within(self, count: Poly) -> "Level":
        if count not in self.levels:
            inner = self.context.within(count)[1]
            bodies = (summands_along(self.context, term, count)[0] for term in self.terms)
            terms = [*self.terms, *(body for body in bodies if body != ZERO)]
            self.levels[count] = Level(inner, terms, self.depth + 1)
        return self.levels[count]

    @cached_property
    def stated(self) -> list[Poly]:
        """The facts, with the quantified ones at this context's own indices."""
        found = list(self.context.facts)
        for fact in found:
            for index, count in self.context.indices if fact.op == "all" else ():
                if count == fact.args[0] and index not in fact.inside:
                    found += members("and", [body_at(fact.atoms[0], index.term)])
        return [gap for fact in found for gap in gaps(fact)]

    @cached_property
    def extremes(self) -> list[Atom]:
        found = [x for x in descendants(self.terms) if x.op in ("least", "greatest")]
        return [atom for atom in found if self.context.knows(atom.args[0] - 1)]

    @cached_property
    def lengths(self) -> list[Length]:
        terms = [*self.terms, *self.stated]
        sizes = (from_powers({atom: e}) for term in terms for m in term.terms for atom, e in m if atom.args)
        return [length for size in dict.fromkeys(sizes) for length in lengths(self.context, size)]

    def rows(self, monomial: Poly, side: int) -> list[Row]:
        """Those in which the monomial has a coefficient of this sign."""
        if (key := (monomial, side)) not in self.found:
            self.context.meter.charge(_STEPS_PER_ROW)
            found = [*self.summed(monomial, side)]
            for atom, e in factors(monomial):
                for row in self.about(atom, e, monomial, side):
                    found += self.multiples(row, atom, monomial, side)
            self.found[key] = list(dict.fromkeys(found))
        return self.found[key]

    def multiples(self, row: Row, atom: Atom, monomial: Poly, side: int) -> Iterator[Row]:
        context, ours = self.context, dict(factors(monomial))
        for part, c in row.term.terms.items():
            theirs = dict(part)
            if atom not in theirs or theirs[atom] / ours[atom] > 1 or theirs[atom] * ours[atom] < 0:
                continue
            powers = {x: e for x in (*ours, *theirs) if (e := ours.get(x, 0) - theirs.get(x, 0))}
            # It may divide by positive parameters, unless it is only such a parameter that the two share.
            divided = [x for x, e in powers.items() if e * ours.get(x, 0) <= 0]
            if divided and (_is_parameter(atom) or not all(context.atom_sign(x) == POSITIVE for x in divided)):
                continue
            if any(e.denominator != 1 and not x.sign for x, e in powers.items()):
                continue
            scale = side * (1 if c > 0 else -1)
            sign = context.monomial_sign(tuple(powers.items()), scale)
            if sign > 0 or (row.is_zero and not sign):
                term = simplify(context, row.term * from_powers(powers, scale))
                yield Row(term, row.is_strict and sign == POSITIVE, row.name)

    def about(self, atom: Atom, exponent: Exponent, monomial: Poly, side: int) -> Iterator[Row]:
        """Rows that have the atom as a factor of some monomial."""
        context = self.context
        bounds = dict(context.bounds(atom))
        yield from (Row(gap, is_strict, is_zero=-gap in bounds) for gap, is_strict in bounds.items())
        for binder in dict.fromkeys([*self.extremes, *([atom] if atom.op in ("least", "greatest") else [])]):
            yield from self.around_extreme(binder, atom)
        if atom.op == "sum":
            yield from self.about_sum(atom, exponent, side)
        size = from_powers({atom: exponent})
        if side < 0:
            for length in lengths(context, size):
                yield from (Row(bound - length.value, name=TRIANGLE) for bound in triangle_bounds(length, self.lengths))
        elif own := radicands(size):
            for other in [*radicands(monomial), ZERO]:
                yield from self.cauchy_schwarz(own[0], other) if other != own[0] else ()

    def cauchy_schwarz(self, a: Poly, b: Poly) -> Iterator[Row]:
        """With no second factor, that is a sum of weights."""
        context, pairs = self.context, [b]
        if b == ZERO:
            counts = dict.fromkeys(atom.args[0] for atom in a.atoms if atom.op == "sum")
            pairs = [count for count in counts if count.sign]
            pairs += [atom.term for atom in context.values if atom.args[0] in counts]
        for other in pairs:
            bound = simplify(context, raised(a, HALF) * raised(other, HALF))
            for cross in inner_products(context, a, other):
                cross = simplify(context, cross)
                sizes = dict.fromkeys([cross, -cross, simplify(context, absolute(cross))])
                yield from (Row(bound - size, name=CAUCHY_SCHWARZ) for size in sizes)

    def about_sum(self, binder: Atom, exponent: Exponent, side: int) -> Iterator[Row]:
        context, count = self.context, binder.args[0]
        if exponent == 2 and side < 0:
            for bound in squared_sum_bounds(context, binder):
                yield Row(simplify(context, bound) - binder.term * binder.term, name=CAUCHY_SCHWARZ)
        index, body, _ = context.inside(binder)
        found = geometric_part(context, body, index) if len(body.terms) == 1 else None
        if found and found[1] == ONE and context.knows(count):
            zero = simplify(context, binder.term * (1 - found[0]) + (power(found[0], count) - 1) * body.lead)
            yield from (Row(zero * sign, name="the geometric series", is_zero=True) for sign in (1, -1))

    def around_extreme(self, binder: Atom, atom: Atom) -> Iterator[Row]:
        context, count, side = self.context, binder.args[0], 1 if binder.op == "greatest" else -1
        if not context.knows(count - 1):
            return
        places = list(matches(binder, atom))
        if atom is binder:
            yield Row((simplify(context, body_at(binder, choice(binder))) - binder.term) * side, name=_EXTREMES)
            places = [index.term for index, other in context.indices if other == count]
            places += [choice(other) for other in self.extremes if other.args[0] == count and other is not binder]
            places += [place for other in descendants(self.terms) for place in matches(binder, other)]
        for place in dict.fromkeys(places):
            if place.is_integer and context.decides(in_range(place, count)):
                bound = at_least(simplify(context, binder.term - body_at(binder, place)) * side)
                yield from (Row(gap, name=_EXTREMES) for gap in gaps(bound))

    def summed(self, monomial: Poly, side: int) -> Iterator[Row]:
        """The sums of rows for a term of one of the monomial's sums."""
        context = self.context
        for count, body in self.spread(monomial) if self.depth < _DEEPEST else ():
            level, index = self.within(count), context.within(count)[0]
            for part in body.parts():
                unit, wanted = part * (1 / part.lead), side * (1 if part.lead > 0 else -1)
                for row in level.rows(unit, wanted):
                    if index in row.term.inside:
                        term = simplify(context, sum_over(count, index, row.term))
                        yield Row(term, row.is_strict and context.knows(count - 1), row.name)

    def spread(self, monomial: Poly) -> Iterator[tuple[Poly, Poly]]:
        """Each (count, body) whose sum is the monomial, or the monomial but for its first or last term."""
        context = self.context
        for atom, e in factors(monomial):
            if atom.op == "sum" and e == 1:
                for count, body in views(context, atom):
                    body *= shifted(monomial, atom, -1)
                    yield count, body
                    if any(binder.args[0] == count - 1 for binder in context.universals):
                        index = context.within(count)[0]
                        yield from ((count - 1, substitute(body, {index: index.term + k})) for k in (0, 1))
        if not monomial.height or all(atom.op != "sum" for atom in monomial.atoms):
            for count in self.counts:
                for weight in unit_weights(context, count):
                    if weight.atoms != count.atoms or not self.depth or count.atom in monomial.atoms:
                        yield count, simplify(context.within(count)[1], weight * monomial)

    @cached_property
    def counts(self) -> list[Poly]:
        """Those over which a term without a sum is worth spreading."""
        own = [count for _, count in self.context.indices]
        found = [atom.args[0] for atom in descendants(self.terms[-1:]) if atom.op == "sum"]
        found += [binder.args[0] for binder in self.context.universals if not self.depth]
        return [count for count in dict.fromkeys(found) if count not in own]


def _is_parameter(atom: Atom) -> bool:
    return atom.sign == POSITIVE and not atom.args


class Combination:
    """It can be run again after it was interrupted, and goes on from there."""

    def __init__(self, context: Context, gap: Poly, strictly: bool) -> None:
        self.context, gap = context, context.cleared(gap)
        self.level = Level(context, [gap])
        self.rows: dict[Poly, Row] = {}
        self.asked: set[tuple[Poly, int]] = set()
        self.rounds: list[list[tuple[Poly, int]]] = [[]]
        self.add(Row(-gap, not strictly), self.rounds[0])

    def add(self, row: Row, pending: list[tuple[Poly, int]]) -> None:
        term = canonical(self.context, row.term)
        if term != ZERO:
            term *= 1 / abs(term.lead)
            if term not in self.rows or (row.is_strict and not self.rows[term].is_strict):
                self.rows[term] = row
        for monomial, c in row.term.terms.items():
            if (key := (Poly({monomial: Fraction(1)}), -1 if c > 0 else 1)) not in self.asked:
                self.asked.add(key)
                pending.append(key)

    def run(self) -> Proof | None:
        for number in range(_ROUNDS):
            if len(self.rounds) == number + 1:
                self.rounds.append([])
            pending, count = self.rounds[number], len(self.rows)
            if not pending:
                continue
            while pending and len(self.rows) < _MOST_ROWS:
                try:
                    for row in self.level.rows(*pending[0]):
                        self.add(row, self.rounds[number + 1])
                except Unsupported:
                    pass
                del pending[0]
                if len(self.rows) > 1.3 * count + 8 or not pending:
                    count = len(self.rows)
                    if proof := self.solved():
                        return proof
        return self.solved()

    def solved(self) -> Proof | None:
        rows, context = list(self.rows.values()), self.context
        columns = [{monomial: rational(c) for monomial, c in term.terms.items()} for term in self.rows]
        strict = [row.is_strict for row in rows]
        for monomial in dict.fromkeys(monomial for column in columns for monomial in column):
            if sign := context.monomial_sign(monomial, 1):
                columns.append({monomial: rational(1 if sign > 0 else -1)})
                strict.append(abs(sign) == POSITIVE)
        if (weights := vanishing_combination(columns, strict, context.meter)) is None:
            return None
        names = [name for name in dict.fromkeys(rows[k].name for k in sorted(weights) if k < len(rows)) if name]
        sources = listed(["the assumptions", *names])
        argument = f"It is a sum of non-negative multiples of instances of {sources}."
        return Proof("linear combination", argument, rests_on=theorems(names))
