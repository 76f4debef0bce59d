"""Sums of explicit terms: the first few are kept, and the rest are compared with an integral or a telescoping sum.

What remains is an inequality between numbers from some size on. The sizes below that are checked one by one.
"""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from flint import fmpq_mat

from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes.conditions import above, at_least, equal
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import (
    HALF,
    derivative,
    exponential,
    least_exponent,
    logarithm,
    raised,
    shifted,
)
from lemmacheck.prove.all_sizes.sampling import Samples
from lemmacheck.prove.all_sizes.simplifying import rewritten, simplify
from lemmacheck.prove.all_sizes.smooth import PLAIN, Calculus, antiderivative, new_real, plain
from lemmacheck.prove.all_sizes.sums import summands
from lemmacheck.prove.all_sizes.terms import (
    NONNEGATIVE,
    ONE,
    ZERO,
    Atom,
    Poly,
    body_at,
    by_dependence,
    factors,
    from_powers,
    linear_in,
    make,
    poly,
    substitute,
    total,
)
from lemmacheck.prove.attempts import joined
from lemmacheck.terms.exact.numbers import fraction, rational

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.prover import Prover

_HEADS, _MOST_CASES, _MOST_PLANS, _MOST_PARTS, _HIGHEST_DEGREE = (0, 1, 2, 4, 8, 14), 20, 4, 6, 6
_TOLERANCE, _RELIABLE, _SLACK, _STEPS_PER_TERM = 1e-10, 1e-9, 2e-3, 0.1
# Whole numbers from 0: all the small ones, and some far out.
_GRID = np.concatenate([np.arange(300.0), np.geomspace(300, 1e6, 100).round()])
_HERMITE_HADAMARD, _MACLAURIN = "the Hermite-Hadamard inequality", "comparison with an integral"


class Estimate(NamedTuple):
    """A lower bound on a sum. `justified` proves it in a context, as a strict one if it is asked to."""

    bound: Poly
    justified: Callable[[Context, bool], Proof | None]


class Comparison:
    def __init__(self, prover: "Prover", context: Context, gap: Poly, strictly: bool) -> None:
        self.prover, self.calculus, self.gap, self.strictly = prover, Calculus(prover), gap, strictly
        self.index = make("symbol", data=f"i{context.depth}", sign=NONNEGATIVE, integer=True)
        self.context, self.rest = plain(context).assuming(depth=context.depth + 1), gap
        self.bodies: dict[Poly, Poly] = {}
        for count in dict.fromkeys(atom.args[0] for atom in gap.atoms if atom.op == "sum"):
            self.bodies[count], self.rest = summands(self.rest, count, self.index)
        sizes = list(dict.fromkeys(atom for count in self.bodies for atom in count.atoms))
        self.size = sizes[0] if len(sizes) == 1 and sizes[0].op == "symbol" and sizes[0].integer else None
        lines = [linear_in(bound, self.size) for bound, _ in context.bounds(self.size)] if self.size else []
        starts = [math.ceil(-line[1].offset) for line in lines if line and line[0] == ONE and not line[1].atoms]
        self.start = max([0, *starts])
        if self.size and not context.knows(self.size.term - self.start):
            self.size = None

    def prove(self) -> Proof | None:
        if not self.bodies or any(term.height for term in (self.rest, *self.bodies, *self.bodies.values())):
            return None
        for first, estimates, remainder in itertools.islice(self.plans(), _MOST_PLANS):
            with contextlib.suppress(Unsupported):
                if proof := self.followed(first, estimates, remainder):
                    return proof
        return None

    def plans(self) -> Iterator[tuple[int, tuple[Estimate, ...], Poly]]:
        """Those that floats bear out: the size from which each works, its estimates, and what they leave."""
        for head in _HEADS:
            if (first := self.first_size(head)) is None:
                return
            context = self.from_size(first)
            options = [list(self.estimates(context, first, *item, head)) for item in self.bodies.items()]
            for estimates in itertools.product(*(found[: 1 + 4 // len(options)] for found in options)):
                self.context.meter.charge(_STEPS_PER_TERM)
                remainder = simplify(context, self.rest + total(estimate.bound for estimate in estimates))
                failing = self.failing(context, at_least(remainder), first)
                if self.strictly and remainder != ZERO:
                    failing |= self.failing(context, above(remainder), first, exactly=True) & (_GRID < _MOST_CASES / 2)
                needed = first + int(_GRID[failing].max(initial=-1)) + 1
                if not failing.any() or (self.size and needed - self.start <= _MOST_CASES):
                    yield needed, estimates, remainder

    def first_size(self, head: int) -> int | None:
        """From which every sum has a term after its head."""
        for first in range(self.start, self.start + (_MOST_CASES if self.size else 1)):
            if all(self.from_size(first).knows(count - head - 1) for count in self.bodies):
                return first
        return None

    def from_size(self, first: int) -> Context:
        is_later = self.size and first > self.start
        return self.context.assuming(at_least(self.size.term, first)) if self.size and is_later else self.context

    def samples(self, first: int) -> Samples:
        samples = Samples(self.prover.translator.root, self.prover.recursions)
        if self.size:
            samples.values[self.size, ()] = first + _GRID
        return samples

    def failing(
        self, context: Context, goal: Poly, first: int, along: tuple[Atom, Poly] | None = None, *, exactly: bool = False
    ) -> np.ndarray:
        """The points of the grid at which floats refute the goal. `along` is a variable, with the end of its range."""
        samples = self.samples(first)
        with np.errstate(all="ignore"):
            if along:
                shares = np.arange(len(_GRID)) * math.sqrt(2) % 1
                samples.values[along[0], ()] = (1 + samples.term(along[1], {})) ** shares - 1
            failing = samples.term(goal, {}, 0 if exactly else _TOLERANCE) == 0
            for fact in context.facts:
                failing &= samples.term(fact, {}) == 1
        return failing

    def followed(self, first: int, estimates: tuple[Estimate, ...], remainder: Poly) -> Proof | None:
        context, is_tight = self.from_size(first), self.strictly and remainder == ZERO
        steps = [partial(self.calculus.shown, context, remainder, strictly=self.strictly and not is_tight)]
        steps += [partial(estimate.justified, context, is_tight) for estimate in estimates]
        steps += [partial(self.at_size, size) for size in range(self.start, first)]
        proofs = list(itertools.takewhile(bool, (step() for step in steps)))
        if len(proofs) < len(steps):
            return None
        ending, *reasons = filter(None, proofs[: 1 + len(estimates)])
        sentences = [*dict.fromkeys(reason.argument for reason in reasons), ending.argument]
        if self.size and first > self.start:
            sentences.insert(0, f"Each {self.size.data.lstrip('$')} below {first} is checked on its own.")
        return joined([*reasons, ending], " ".join(filter(None, sentences)))

    def at_size(self, size: int) -> Proof | None:
        assert self.size
        context = self.context.assuming(equal(self.size.term, size))
        gap = rewritten(context, substitute(self.gap, {self.size: poly(size)}), _written_out)
        return self.calculus.shown(context, gap, strictly=self.strictly)

    def at(self, body: Poly, position: Poly | Fraction | int) -> Poly:
        return substitute(body, {self.index: poly(position)})

    def estimates(self, context: Context, first: int, count: Poly, body: Poly, head: int) -> Iterator[Estimate]:
        kept = total(self.at(body, k) for k in range(head))
        opening = f"The first {head} terms are kept. " if head > 1 else "The first term is kept. " * head
        for tails in (self.integrals, self.telescoping):
            with contextlib.suppress(Unsupported):
                for bound, justified in tails(context, first, count, body, head):
                    yield Estimate(kept + bound, partial(_opened, opening, justified))

    def integrals(self, context: Context, first: int, count: Poly, body: Poly, head: int) -> Iterator[Estimate]:
        """Each rule has the sign and order of a derivative, the ends of an integral, and the terms that it adds."""
        start, end = self.at(body, head), self.at(body, count - 1)
        rules = [
            (1, 2, Fraction(head), count - 1, (start + end) * HALF),
            (-1, 2, head - HALF, count - HALF, ZERO),
            (-1, 1, Fraction(head), count, ZERO),
            (1, 1, Fraction(head - 1), count - 1, ZERO),
            (1, 1, Fraction(head), count - 1, start),
        ]
        x, free = new_real(context, NONNEGATIVE)
        for side, order, low, high, added in rules:
            inner = free.assuming(at_least(high - low, x.term))
            f = shape = simplify(inner, self.at(body, x.term + low))
            for _ in range(order):
                shape = derivative(shape, x)
            if not self.failing(context, at_least(shape * side), first, (x, high - low)).any():
                primitive = antiderivative(inner, f, x)
                area = substitute(primitive, {x: high - low}) - substitute(primitive, {x: ZERO})
                yield Estimate(area + added, partial(self.by_shape, x, high - low, f, primitive, side, order))

    def by_shape(
        self, x: Atom, width: Poly, f: Poly, primitive: Poly, side: int, order: int, context: Context, strictly: bool
    ) -> Proof | None:
        calculus = self.calculus
        if not context.knows(width, strictly=strictly):
            return None
        inner = calculus.smooth(context.assuming(at_least(width, x.term), depth=context.depth + 1), x, f, primitive)
        if not calculus.is_zero(inner, derivative(primitive, x) - f):
            return None
        for _ in range(order):
            f = calculus.slope(inner, f, x)
        inside = inner.assuming(above(x.term), above(width, x.term)) if strictly else inner
        if not (proof := calculus.shown(inside, f * side, strictly=strictly)):
            return None
        shape = "monotone" if order == 1 else "convex" if side > 0 else "concave"
        sentence = f"The terms are {shape} in the index, so an integral bounds their sum."
        rule = Proof("integral", "", rests_on=(_MACLAURIN if order == 1 else _HERMITE_HADAMARD,))
        return joined([rule, proof], sentence)

    def telescoping(self, context: Context, first: int, count: Poly, body: Poly, head: int) -> Iterator[Estimate]:
        later = simplify(context, self.at(body, self.index.term + head))
        for guess in itertools.chain(() if head else self.antidifferences(later), self.envelopes(later, head)):
            excess = later - (self.at(guess, self.index.term + 1) - guess)
            yield Estimate(self.at(guess, count - head) - self.at(guess, 0), partial(self.by_terms, excess))

    def by_terms(self, excess: Poly, context: Context, strictly: bool) -> Proof | None:
        proof = self.calculus.shown(context, excess, strictly=strictly)
        return proof and joined([Proof("telescoping", ""), proof], "The terms are bounded by differences that cancel.")

    def antidifferences(self, body: Poly) -> Iterator[Poly]:
        """Exact ones, by undetermined coefficients as in Gosper's algorithm: polynomials times parts of the body."""
        i, parts = self.index, by_dependence(body, self.index)
        if len(parts) > _MOST_PARTS:
            return
        shapes = []
        for part in parts:
            below = [from_powers({atom: e}) for atom, e in factors(part) if atom.op == "group" and e < 0]
            core = from_powers({atom: e for atom, e in factors(part) if atom is not i and atom.op != "group"})
            for shape in (core, *(core * factor for factor in below)):
                degree = int(dict(factors(part)).get(i, 0)) + (core == part)
                shapes += [shape * raised(i.term, k) for k in range(max(degree, 1) + 1)]
            shapes += [simplify(self.context, self.at(part, i.term + 1))] if core.op == "log" else []
        shapes = list(dict.fromkeys(shapes))
        columns = [*(simplify(self.context, self.at(shape, i.term + 1) - shape) for shape in shapes), body]
        for atom in dict.fromkeys(atom for column in columns for atom in column.atoms):
            if (e := min(least_exponent(column, atom) for column in columns)) < 0:
                columns = [shifted(column, atom, -e) for column in columns]
        monomials = list(dict.fromkeys(monomial for column in columns for monomial in column.terms))
        self.context.meter.charge(_STEPS_PER_TERM * len(columns))
        entries = [rational(column.terms.get(monomial, Fraction(0))) for monomial in monomials for column in columns]
        reduced, rank = fmpq_mat(len(monomials), len(columns), entries).rref()
        rows = {next(k for k, c in enumerate(row) if c): fraction(row[-1]) for row in reduced.tolist()[:rank]}
        if len(shapes) not in rows:
            yield total(shapes[k] * c for k, c in rows.items())

    def envelopes(self, body: Poly, head: int) -> Iterator[Poly]:
        """The least multiples of powers, or of the term itself as in Kummer's test, whose differences bound it."""
        if any(atom.op == "symbol" and atom is not self.index for atom in body.inside):
            return
        samples, i = self.samples(0), self.index.term
        samples.values[self.index, ()] = _GRID
        values = _reliable(samples, body)
        shapes, [places] = [body, body * (i + head + 1)], np.nonzero(np.isfinite(values))
        if len(places) < _MOST_CASES / 2 or not (ratio := values[places[-1]] / values[places[-2]]) > 0:
            return
        far, near = (_GRID[place] + head + 1 for place in places[[-1, -2]])
        degree = Fraction(math.log(ratio) / math.log(far / near) + 1).limit_denominator(3)
        if far - near == 1 or abs(degree) > _HIGHEST_DEGREE:
            decay = Fraction(ratio ** (1 / (far - near))).limit_denominator(12)
            shapes[:0] = [exponential(i * logarithm(poly(decay)))] if decay not in (0, 1) else []
        else:
            bases = [i + head + shift for shift in (HALF, 1, 0) if head + shift]
            shapes[:0] = [raised(base, degree) if degree else logarithm(base) for base in bases]
        found: list[tuple[float, int, Poly]] = []
        for shape in shapes:
            steps = _reliable(samples, self.at(shape, i + 1) - shape)
            side = 1 if np.nanmin(steps, initial=1) > 0 else -1
            if np.isfinite(ratios := values / steps * side).any() and np.nanmin(steps * side) > 0:
                scale = _rounded_down(float(np.nanmin(ratios))) * side
                found.append((-float(scale) * np.nansum(steps * np.gradient(_GRID)), len(found), shape * scale))
        yield from (guess for *_, guess in sorted(found))


def _reliable(samples: Samples, term: Poly) -> np.ndarray:
    """Its values, with NaN where its monomials cancel."""
    with np.errstate(all="ignore"):
        parts = np.array([np.zeros(len(_GRID)), *samples.parts(term, {})])
        values = parts.sum(axis=0)
        return np.where((abs(values) > _RELIABLE * abs(parts).sum(axis=0)) & (abs(values) > 1e-30), values, np.nan)


def _rounded_down(value: float) -> Fraction:
    """A simple fraction if the value is just above one, and otherwise one that leaves some room."""
    if (simple := Fraction(value).limit_denominator(12)) and -_RELIABLE <= (value - simple) / abs(value) < _SLACK:
        return simple
    unit = Fraction(10) ** (math.floor(math.log10(abs(value))) - 3)
    return math.floor(Fraction(value - _SLACK * abs(value)) / unit) * unit


def _opened(
    opening: str, justified: Callable[[Context, bool], Proof | None], context: Context, strictly: bool
) -> Proof | None:
    proof = justified(context, strictly)
    return proof and joined([proof, PLAIN], opening + proof.argument)


def _written_out(context: Context, atom: Atom) -> Poly | None:
    if atom.op != "sum" or (count := atom.args[0].value) is None:
        return None
    context.meter.charge(_STEPS_PER_TERM * float(count))
    return total(body_at(atom, poly(k)) for k in range(int(count)))
