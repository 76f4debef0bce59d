"""Sums of a function of each entry, bounded by tangents: at a mean, at a stationary point, or along a majorant."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes.conditions import above, at_least, equal, gaps
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.convexity import JENSEN
from lemmacheck.prove.all_sizes.facts import is_closed
from lemmacheck.prove.all_sizes.functions import derivative, exponential, floor, inverse, raised
from lemmacheck.prove.all_sizes.rearranging import in_partial_fractions
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.smooth import Calculus, antiderivative, new_real, plain, singularities
from lemmacheck.prove.all_sizes.sums import sum_over, summands
from lemmacheck.prove.all_sizes.terms import (
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Poly,
    body_at,
    by_dependence,
    descendants,
    factors,
    linear_in,
    rebuilt,
    substitute,
    total,
)
from lemmacheck.prove.attempts import joined

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.prover import Prover

_MOST_ARRAYS, _MOST_CHOICES, _BOUND_STEPS = 3, 3, 30


def entries_in(term: Poly, index: Atom) -> list[Atom]:
    return [atom for atom in descendants([term]) if atom.op == "symbol" and atom.args and index in atom.inside]


@dataclass(frozen=True)
class Range:
    """An interval that holds every entry of an array. Each bound is linear in the entry, with whether it is strict."""

    entry: Atom
    bounds: tuple[tuple[Poly, bool], ...]

    def holds(self, value: Poly) -> list[Poly]:
        return [at_least(substitute(bound, {self.entry: value}), strictly=strictly) for bound, strictly in self.bounds]


@dataclass(frozen=True)
class Mean:
    """The sum of `scale`, a function of the entry, is what it would be if every entry were `value`."""

    entry: Atom
    scale: Poly
    value: Poly


class Tangents:
    """For a goal whose sums all have one count. Within `inner` the index is in their range."""

    def __init__(self, prover: "Prover", context: Context, count: Poly, depth: int) -> None:
        self.prover, self.calculus, self.count, self.depth = prover, Calculus(prover), count, depth
        self.index, inner = context.within(count)
        # New variables must not take the index's name.
        self.context = context.assuming(depth=inner.depth)

    def inner(self, context: Context) -> Context:
        return context.assuming(above(self.count, self.index.term))

    def like(self, context: Context, entry: Atom) -> tuple[Atom, Context]:
        """A new variable with the sign that every entry has."""
        return new_real(context, max(entry.sign, self.inner(self.context).atom_sign(entry)))

    def range_of(self, context: Context, entry: Atom, *terms: Poly) -> Range:
        """From the stated bounds, and from the places at which the terms are not smooth."""
        inner = self.inner(context)

        def is_bound(term: Poly) -> bool:
            return bool(line := linear_in(term, entry)) and all(self.index not in x.inside for x in line or ())

        bounds = [(gap, strictly) for gap, strictly in inner.bounds(entry) if is_bound(gap)]
        walls: list[Poly] = []
        with contextlib.suppress(Unsupported):
            walls += filter(is_bound, (wall for term in terms for wall in singularities(term, entry)))
        for wall in dict.fromkeys(walls):
            sides = [wall * side for side in (1, -1)]
            known = [side for side in sides if inner.knows(side, strictly=True)]
            shown = (side for side in sides if self.is_positive(inner, side))
            bounds += [(side, True) for side in known or itertools.islice(shown, 1)]
        return Range(entry, tuple(dict.fromkeys(bound for bound in bounds if not bound[0].height)))

    def is_positive(self, context: Context, term: Poly) -> bool:
        method = ("bound", partial(self.prover.close, context, above(term)), 0.3, _BOUND_STEPS)
        return bool(self.prover.first(context, (term, "bound"), [method]))

    def scales(self, gap: Poly) -> dict[Atom, list[Atom]]:
        """For each entry, the sums of a function of it alone. Those that a fact or a function holds come first."""
        stated = descendants([fact for fact in self.context.facts if fact.op != "all"])
        nested = descendants([arg for atom in gap.atoms for arg in atom.args], into_binders=True)
        others = sorted(gap.atoms, key=lambda atom: len(atom.inside))
        found: dict[Atom, list[Atom]] = {}
        for atom in dict.fromkeys([*stated, *sorted(nested, key=lambda atom: len(atom.inside)), *others]):
            if atom.op == "sum" and atom.height == 1 and atom.args[0] == self.count and is_closed(atom.term):
                body = body_at(atom, self.index.term)
                entries = entries_in(body, self.index)
                if len(entries) == 1 and self.index not in substitute(body, {entries[0]: ONE + ONE}).inside:
                    found.setdefault(entries[0], []).append(atom)
        return found

    def at_means(self, gap: Poly, strictly: bool) -> Proof | None:
        """Jensen's inequality for quasi-arithmetic means, or the tangent line method where convexity fails."""
        binders = [atom for atom in descendants([gap]) if atom.index]
        entries = dict.fromkeys(x for atom in binders for x in entries_in(body_at(atom, self.index.term), self.index))
        scales = self.scales(gap)
        if not 0 < len(entries) <= _MOST_ARRAYS or any(entry not in scales for entry in entries):
            return None
        for sums in itertools.islice(itertools.product(*(scales[entry] for entry in entries)), _MOST_CHOICES):
            with contextlib.suppress(Unsupported):
                context, goal, means = self.context, gap, []
                for entry, binder in zip(entries, sums, strict=True):
                    context, goal, mean = self.with_mean(context, goal, entry, binder)
                    means.append(mean)
                if proof := self.above_plane(context, goal, means, strictly):
                    return proof
        return None

    def with_mean(self, context: Context, gap: Poly, entry: Atom, binder: Atom) -> tuple[Context, Poly, Mean]:
        """By the intermediate value theorem there is such a mean between the least entry and the greatest."""
        scale = body_at(binder, self.index.term)
        bodies = (body_at(atom, self.index.term) for atom in descendants([gap]) if atom.index)
        interval = self.range_of(context, entry, scale, *bodies)
        t, outer = self.like(context, entry)
        outer, at_mean = outer.assuming(*interval.holds(t.term)), substitute(scale, {entry: t.term})
        if self.index in at_mean.inside:
            raise Unsupported("the terms differ from one index to the next")
        if not _is_continuous(at_mean, t):
            outer = self.calculus.smooth(plain(outer), t, at_mean).assuming(*outer.facts)
        stated = [fact for fact in context.facts if binder in fact.inside]
        facts = [substitute(fact, {binder: self.count * at_mean}) for fact in stated]
        outer = outer.with_facts(fact for fact in outer.facts if fact not in stated)
        value = next(filter(None, (_solved(outer, fact, t) for fact in facts)), t.term)
        kept = (substitute(fact, {t: value}) for fact in (*outer.facts, *facts))
        link = self.count * substitute(at_mean, {t: value})
        signed = [at_least(value, strictly=t.sign == POSITIVE)] * bool(t.sign)
        outer = outer.with_facts([*kept, *signed, equal(binder.term, link)])
        return outer, substitute(gap, {binder: link}), Mean(entry, scale, value)

    def above_plane(self, context: Context, gap: Poly, means: list[Mean], strictly: bool) -> Proof | None:
        calculus = self.calculus
        outer, gap = calculus.with_positive_factors(context, gap)
        body, rest = summands(calculus.in_logarithms(outer, gap), self.count, self.index)
        if body.height or body == ZERO:
            return None
        numbers, xs = self.inner(plain(outer)), {}
        for mean in means:
            xs[mean.entry], numbers = self.like(numbers, mean.entry)
            interval = self.range_of(outer, mean.entry, body, mean.scale)
            numbers = numbers.assuming(*interval.holds(xs[mean.entry].term), *interval.holds(mean.value))
            outer = outer.assuming(*interval.holds(mean.value))
        reals, centre = {entry: x.term for entry, x in xs.items()}, {xs[mean.entry]: mean.value for mean in means}
        f, scales = substitute(body, reals), [substitute(mean.scale, reals) for mean in means]
        level = substitute(f, centre)
        slopes = [
            simplify(numbers, substitute(derivative(f, x) * inverse(derivative(g, x)), centre))
            for x, g in zip(centre, scales, strict=True)
        ]
        slopes = [in_partial_fractions(numbers, slope) for slope in slopes]
        if any(self.index in slope.inside for slope in slopes):
            return None
        planes = (slope * (g - substitute(g, centre)) for slope, g in zip(slopes, scales, strict=True))
        excess = simplify(numbers, f - level - total(planes))
        if self.prover.samples and self.prover.samples.refutes(numbers, at_least(excess)):
            return None
        remainder = simplify(outer, rest + sum_over(self.count, self.index, level))
        if remainder.height or not (ending := calculus.shown(plain(outer), remainder, strictly=strictly)):
            return None
        with contextlib.suppress(Unsupported):
            if len(means) == 1 and (proof := calculus.convex(numbers, f, scales[0], *centre)):
                sentence = "By the second derivative, the sum is least where the entries equal their mean."
                return _after(Proof("Jensen", sentence, rests_on=(JENSEN,)), proof, ending)
        proof = calculus.shown(numbers, excess)
        return proof and _after(Proof("termwise", "Each term lies above a tangent at the mean."), proof, ending)

    def above_tangent(self, f: Poly, g: Poly, entry: Atom, anchor: Poly, *, strictly: bool = False) -> Proof | None:
        """That f lies above its tangent as a function of g, which touches it where the entry is at the anchor.

        With `strictly` it touches nowhere else.
        """
        interval, inner = self.range_of(self.context, entry, f, g), self.inner(self.context)
        signed = [at_least(anchor, strictly=entry.sign == POSITIVE)] * bool(entry.sign)
        if not all(self.prover.prove(inner, condition, 1) for condition in (*signed, *interval.holds(anchor))):
            return None
        x, numbers = new_real(inner, entry.sign)
        f, g = (substitute(term, {entry: x.term}) for term in (f, g))
        return self.calculus.convex(numbers.assuming(*interval.holds(x.term)), f, g, x, strictly=strictly)

    def remaining(self, gap: Poly, strictly: bool) -> Proof | None:
        return self.prover.inequality(self.context, gap, strictly, self.depth)

    def at_stationary_points(self, gap: Poly, strictly: bool) -> Proof | None:
        """Weak duality, with a multiplier of 1 for a constraint, where the terms differ from one index to the next."""
        context, calculus, index = self.context, self.calculus, self.index
        body, rest = summands(calculus.in_logarithms(context, gap), self.count, index)
        if len(entries := entries_in(body, index)) != 1 or body.height or rest.height:
            return None
        if index not in substitute(body, {entries[0]: ONE + ONE}).inside:
            return None
        stated = (x for fact in context.facts if fact.op != "all" and fact.height for x in gaps(fact))
        for constraint in (calculus.in_logarithms(context, x) for x in stated):
            g, bound = summands(constraint, self.count, index)
            inner, [entry] = self.inner(context), entries
            if entries_in(g, index) != entries or g.height or bound.height:
                continue
            line = linear_in(inner.cleared(simplify(inner, derivative(body - g, entry))), entry)
            if not line or not inner.is_nonzero(line[0]):
                continue
            anchor = simplify(inner, -line[1] * inverse(line[0]))
            least, used = (sum_over(self.count, index, substitute(x, {entry: anchor})) for x in (body - g, g))
            is_level = calculus.is_zero(inner, substitute(derivative(body - g, entry), {entry: anchor}))
            if not (is_level and (proof := self.above_tangent(body, g, entry, anchor, strictly=strictly))):
                continue
            # If the stationary points break the constraint, some entry is elsewhere, and its bound is strict.
            ending = self.remaining(rest + least - bound, False)
            if ending and (not strictly or self.remaining(-used - bound, True)):
                sentence = "With the constraint subtracted, each term is least where its derivative is 0."
                return _after(Proof("Lagrange multiplier", sentence), proof, ending)
        return None

    def around_a_cycle(self, gap: Poly, strictly: bool) -> Proof | None:
        """A term that reads its neighbours is at least its value on the diagonal, plus differences that cancel."""
        index, count, inner = self.index, self.count, self.inner(self.context)
        body, rest = summands(self.calculus.in_logarithms(self.context, gap), count, index)
        entries = entries_in(body, index)
        if body.height or len({entry.data for entry in entries}) != 1:
            return None
        own, (x, numbers) = rebuilt(entries[0], [index.term]), new_real(self.context, entries[0].sign)
        diagonal = substitute(body, dict.fromkeys(entries, own))
        excess, remainder = body - diagonal, rest + sum_over(count, index, diagonal)
        for entry in (entry for entry in entries if entry.term != own):
            slope = simplify(numbers, substitute(derivative(body, entry), dict.fromkeys(entries, x.term)))
            potential = antiderivative(numbers, slope, x)
            if index in potential.inside:
                return None
            change = substitute(potential, {x: entry.term}) - substitute(potential, {x: own})
            excess -= change
            remainder += ZERO if self.is_rotation(entry.args[0]) else sum_over(count, index, change)
        if excess == ZERO or not (proof := self.prover.inequality(inner, excess, False, 1, inducts=False)):
            return None
        ending = self.remaining(remainder, strictly)
        return ending and _after(_BY_NEIGHBOURS, proof, ending)

    def is_rotation(self, position: Poly) -> bool:
        """Whether it is (index + s) % count for a whole number s."""
        moved = self.index.term + position.offset
        return moved.is_integer and position == moved - self.count * floor(moved * inverse(self.count))

    def excesses(self) -> Iterator[tuple[Poly, bool]]:
        """Terms whose partial sums are all at least 0 by a fact, each with whether their whole sum is 0."""
        context, index, inner = self.context, self.index, self.inner(self.context)
        for binder in (x for x in context.universals if x.args[0] == self.count and x.height > 1):
            for fact in gaps(body_at(binder, index.term)):
                j, _ = inner.within(index.term + 1)
                term, bound = summands(self.calculus.in_logarithms(inner, fact), index.term + 1, j)
                before = substitute(bound, {index: index.term - 1})
                if index in term.inside or bound.height or not context.knows(-substitute(before, {index: ZERO})):
                    continue
                excess = simplify(inner, substitute(term, {j: index.term}) + bound - before)
                whole = sum_over(self.count, j, term) + substitute(bound, {index: self.count - 1})
                yield excess, context.knows(substitute(before, {index: ZERO}) - whole)

    def is_falling(self, weight: Poly, *, above_zero: bool = True) -> bool:
        """As the index runs through its range."""
        pairs = self.context.assuming(above(self.count - 1, self.index.term))
        goals = [(pairs, weight - substitute(weight, {self.index: self.index.term + 1}))]
        goals += [(self.inner(self.context), weight)] * above_zero
        return all(self.prover.inequality(*goal, False, 1, inducts=False) for goal in goals)

    def along_partial_sums(self, gap: Poly, strictly: bool) -> Proof | None:
        """Tangents at the sequence for which the facts are tight, and Abel summation. This gives Karamata's theorem."""
        index, inner = self.index, self.inner(self.context)
        body, rest = summands(self.calculus.in_logarithms(self.context, gap), self.count, index)
        for excess, is_balanced in self.excesses() if not body.height else ():
            for entry in entries_in(excess, index):
                if (anchor := _solved(inner, equal(excess), entry)) is None:
                    continue
                slope = derivative(body, entry) * inverse(derivative(excess, entry))
                weight = simplify(inner, substitute(slope, {entry: anchor}))
                with contextlib.suppress(Unsupported):
                    is_tight = self.calculus.is_zero(inner, substitute(excess, {entry: anchor}))
                    proof = self.above_tangent(body, excess, entry, anchor) if is_tight else None
                    if proof and self.is_falling(weight, above_zero=not is_balanced):
                        least = sum_over(self.count, index, substitute(body, {entry: anchor}))
                        if ending := self.remaining(rest + least, strictly):
                            return _after(_BY_ABEL, proof, ending)
        return None

    def first_of_distinct(self, entry: Atom) -> Poly | None:
        """A whole lower bound on the entries, if they are distinct integers."""
        inner, index = self.inner(self.context), self.index
        lines = (linear_in(bound, entry) for bound, _ in inner.bounds(entry))
        lows = [-x[1] for x in lines if x and x[0] == ONE and x[1].is_integer and index not in x[1].inside]
        low = next((x for x in lows if all(inner.knows(x - other) for other in lows)), ZERO if entry.sign else None)
        j, pairs = inner.within(index.term)
        step = substitute(entry.term, {index: index.term + 1}) - entry.term
        neighbours = self.context.assuming(above(self.count - 1, index.term))
        if any(neighbours.knows(step * side, strictly=True) for side in (1, -1)):
            return low
        is_same = equal(entry.term, substitute(entry.term, {index: j.term}))
        return low if self.prover.close(pairs.assuming(is_same), at_least(j.term, index.term)) else None

    def among_distinct_integers(self, gap: Poly, strictly: bool) -> Proof | None:
        """Falling weights times a rising function of distinct integers are least at the first integers, in order."""
        index, calculus = self.index, self.calculus
        body, rest = summands(calculus.in_logarithms(self.context, gap), self.count, index)
        entries = entries_in(body, index)
        if len(entries) != 1 or not (entry := entries[0]).integer or body.height:
            return None
        if (low := self.first_of_distinct(entry)) is None:
            return None
        x, numbers = new_real(plain(self.context), low.sign)
        numbers = numbers.assuming(at_least(x.term, low))
        for part, weight in by_dependence(body, entry).items():
            f = substitute(part, {entry: x.term})
            side = 0 if part == ONE else numbers.side(calculus.slope(numbers, f, x))
            if part != ONE and (index in f.inside or not side or not self.is_falling(weight * side)):
                return None
        ending = self.remaining(
            rest + sum_over(self.count, index, substitute(body, {entry: low + index.term})), strictly
        )
        return ending and _after(_BY_REARRANGEMENT, ending)


_BY_NEIGHBOURS = Proof(
    "telescoping", "Up to differences that cancel, each term is least where the entries that it reads are equal."
)
_BY_ABEL = Proof(
    "Abel summation",
    "Each term lies above a tangent where the bounds on partial sums are tight, and the slopes fall.",
    rests_on=("Abel's inequality",),
)
_BY_REARRANGEMENT = Proof(
    "rearrangement",
    "The entries are distinct integers, so the sum is least where they are the first ones in order.",
    rests_on=("the rearrangement inequality",),
)


def _after(step: Proof, *proofs: Proof) -> Proof:
    return replace(joined([step, *proofs], ""), argument=f"{step.argument} {proofs[-1].argument}".strip())


def _is_continuous(term: Poly, x: Atom) -> bool:
    """Everywhere, by its form."""
    powers = (factor for monomial in term.terms for factor in monomial)
    return all(e > 0 and (atom is x or (atom.op == "abs" and atom.args[0] == x.term)) for atom, e in powers)


def _solved(context: Context, fact: Poly, x: Atom) -> Poly | None:
    """The value of x, if the fact is an equation that is linear in x, in its logarithm or in a power of it."""
    if fact.op == "eq" and any(atom.op == "exp" for atom in fact.args[0].atoms):
        fact = simplify(context, fact)
    if fact.op != "eq":
        return None
    parts = by_dependence(context.cleared(simplify(context, fact.args[0])), x)
    rest = parts.pop(ONE, ZERO)
    if len(parts) != 1 or not context.is_nonzero(scale := next(iter(parts.values()))):
        return None
    value, [part] = simplify(context, -rest * inverse(scale)), parts
    if part == x.term:
        return value
    if part.op == "log" and part.args[0] == x.term and x.sign == POSITIVE:
        return exponential(value)
    return raised(value, 1 / Fraction(factors(part)[0][1])) if part.atoms == (x,) and x.sign else None
