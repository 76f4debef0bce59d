"""Difference substitution: splits the domain into cones until, on each, a constraint has no positive coefficient.

On a cone, the unknowns are sums of its rays with weights that are not negative. The first split is by the order of the
weights. Later ones halve an edge at the sum of its rays, so that every rational point soon becomes a ray: an
inequality can only be tight at a ray or along a face.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.algebraic.cones import Cone, Vector, cones_of, primitive
from lemmacheck.prove.algebraic.forms import Form, Term, forms_of, upper_bound
from lemmacheck.prove.algebraic.means import is_outweighed
from lemmacheck.prove.algebraic.systems import (
    MOST_TERMS,
    Constraint,
    Polynomial,
    System,
    coefficient_sign,
    degree_of,
    ring_of,
)
from lemmacheck.prove.attempts import afford
from lemmacheck.prove.smt.proofs import Satisfiable
from lemmacheck.terms.quotients import unknowns_in

# Shows that a polynomial is at most 0 wherever the unknowns are not negative and the constraints hold.
Combiner: TypeAlias = Callable[[Polynomial, Sequence[Constraint], Budget], bool]
DEEPEST = 60
_MOST_ORDERED, _LOPSIDED = 8, 6


class Cell(NamedTuple):
    """A cone, with the constraints in terms of its weights. A ray of zeros marks a weight that is 0."""

    rays: Cone
    forms: tuple[Form, ...]
    # How many leading weights are still to be put in order, and how many edges have been halved.
    unordered: int
    depth: int = 0

    @property
    def sizes(self) -> list[int]:
        return [sum(map(abs, ray)) for ray in self.rays]


class Tally(NamedTuple):
    cones: int
    # Which of "bounds", "means" and "multipliers" played a part.
    used: set[str]


def subdivide(
    system: System, budget: Budget, *, deepest: int = DEEPEST, combine: Combiner | None = None
) -> Tally | None:
    """Shows that the system has no solution, or raises Satisfiable. The last unknown of its ring must be unused."""
    return _Subdivision(budget, deepest, combine).run(system)


class _Subdivision:
    def __init__(self, budget: Budget, deepest: int, combine: Combiner | None) -> None:
        self.budget, self.deepest, self.combine = budget, deepest, combine
        self.used: set[str] = set()
        self.closed, self.is_complete = 0, True
        self.seen: set[frozenset[str]] = set()

    def run(self, system: System) -> Tally | None:
        for start in self.first_cells(system):
            pending = [iter([start])]
            while pending:
                if (cell := next(pending[-1], None)) is None:
                    pending.pop()
                elif (parts := self.parts_of(cell)) is None:
                    return None
                else:
                    pending.append(parts)
        return Tally(self.closed, self.used)

    def first_cells(self, system: System) -> Iterator[Cell]:
        unit = system.ring.gens()[-1]
        forms = forms_of(system.target, system)
        for constraint in system.others:
            try:
                forms += forms_of(constraint, system)
            except Unsupported:
                self.is_complete = False
        used = unknowns_in(*_polynomials(forms))
        if system.ring.nvars() - 1 in used or not used:
            used = sorted({*used, system.ring.nvars() - 1})
            forms.append(Form((Term(unit, system.ring.constant(1), 1),), True))
        rows = [_row(p, used) for form in forms if (p := form.polynomial) is not None and degree_of(p) == 1]
        equalities = [row for row in rows if tuple(-x for x in row) in rows]
        for cone in cones_of(equalities, rows, len(used), self.budget):
            rays = cone or ((0,) * len(used),)
            ring = ring_of(len(rays))
            images = [ring.constant(0)] * system.ring.nvars()
            for k, position in enumerate(used):
                images[position] = sum(ray[k] * t for ray, t in zip(rays, ring.gens(), strict=True))
            yield Cell(rays, self.changed(forms, images), len(rays) if len(rays) <= _MOST_ORDERED else 0)

    def changed(self, forms: Sequence[Form], images: Sequence[Polynomial]) -> tuple[Form, ...]:
        spread = [i for i, image in enumerate(images) if len(image) > 1]
        cost, count = 0.03, images[0].context().nvars()
        for p in _polynomials(forms):
            degrees = p.degrees()
            growth = math.prod(
                math.comb(max(0, int(degrees[i])) + len(images[i]) - 1, len(images[i]) - 1) for i in spread
            )
            terms = min(len(p) * growth, math.comb(degree_of(p) + count - 1, count - 1))
            if terms > MOST_TERMS:
                raise Unsupported("the polynomials are too long")
            cost += 0.012 + terms * (0.001 + 0.00003 * degree_of(p) * len(spread))
        afford(self.budget, cost * max(1, len(images) / 12))
        return tuple(form.at(images) for form in forms)

    def parts_of(self, cell: Cell) -> Iterator[Cell] | None:
        """Cells that hold all the solutions in this one, or None to give up."""
        kept, undecided, open_bounds = [], [], []
        for form in cell.forms:
            p, faithful = self.bound(form, cell)
            sign = None if p is None else coefficient_sign(p)
            if sign in (0, -1) and form.strict:
                return self.close()
            if sign is None and p is not None and form.strict and is_outweighed(p, self.budget):
                self.used.add("means")
                return self.close()
            if sign == -1:
                return self.faces(cell, p)
            is_plain = form.polynomial is not None or not form.terms
            if form.strict or sign is None or not is_plain:
                kept.append(form)
            if p is not None and (sign is None or form is cell.forms[0]):
                open_bounds.append(Constraint(p, ">" if form.strict and faithful else ">="))
            undecided += [p] if sign is None else []
        cell = cell._replace(forms=tuple(kept))
        centre = [int(size > 0) for size in cell.sizes]
        is_solution = all(form.holds_at(centre) for form in kept)
        if is_solution and self.is_complete:
            raise Satisfiable
        if is_solution or sum(centre) < 2:
            return None
        if cell.unordered > 1:
            return self.orderings(cell)
        can_combine = len(open_bounds) > 1 and open_bounds[0].relation == ">"
        if self.combine and can_combine and self.combine(open_bounds[0].polynomial, open_bounds[1:], self.budget):
            self.used.add("multipliers")
            return self.close()
        return self.halves(cell, undecided) if cell.depth < self.deepest else None

    def close(self) -> Iterator[Cell]:
        self.closed += 1
        return iter(())

    def bound(self, form: Form, cell: Cell) -> tuple[Polynomial | None, bool]:
        if not form.terms:
            return ring_of(len(cell.rays)).constant(0), True
        if (p := form.polynomial) is not None:
            return p, True
        live = sum(map(bool, cell.sizes))
        degree = sum(max(t.order, degree_of(t.base)) for t in form.terms) + max(degree_of(t.factor) for t in form.terms)
        if (terms := math.comb(degree + live, degree) * live // (degree + live)) > MOST_TERMS:
            raise Unsupported("the bounds on the roots are too long")
        afford(self.budget, len(form.terms) * (0.1 + terms * 0.0005 * max(1, degree / 40)))
        self.used.add("bounds")
        return upper_bound(form, cell.sizes, 10 + cell.depth // 2) or (None, False)

    def faces(self, cell: Cell, p: Polynomial) -> Iterator[Cell]:
        """Each term of p must vanish, so one of the weights in any one term is 0."""
        shortest = min(p.monoms(), key=lambda monomial: sum(map(bool, monomial)))
        weights = p.context().gens()
        self.closed += not any(shortest)
        for i in (i for i, power in enumerate(shortest) if power):
            rays = tuple((0,) * len(ray) if j == i else ray for j, ray in enumerate(cell.rays))
            images = [0 * t if j == i else t for j, t in enumerate(weights)]
            yield Cell(rays, self.changed(cell.forms, images), cell.unordered, cell.depth)

    def orderings(self, cell: Cell) -> Iterator[Cell]:
        """One cell for each choice of the least among the unordered weights. Symmetric cells come out equal."""
        count, weights = cell.unordered, ring_of(len(cell.rays)).gens()
        live = [i for i in range(count) if any(cell.rays[i])]
        if len(live) < 2:
            yield cell._replace(unordered=0)
            return
        middle = tuple(map(sum, zip(*cell.rays[:count], strict=True)))
        for least in live:
            rest = [(least + step) % count for step in range(1, count)]
            images = list(weights)
            images[least] = weights[count - 1]
            for new, old in enumerate(rest):
                images[old] = weights[new] + weights[count - 1] if old in live else 0 * weights[new]
            rays = (*(cell.rays[old] for old in rest), middle, *cell.rays[count:])
            forms = self.changed(cell.forms, images)
            # Any cell that was seen has been closed, since its ancestors have more unordered weights.
            key = frozenset(f"{count} {sorted(map(str, form.terms))} {form.strict}" for form in forms)
            if key not in self.seen:
                self.seen.add(key)
                yield Cell(rays, forms, count - 1, cell.depth)

    def halves(self, cell: Cell, undecided: Sequence[Polynomial | None]) -> Iterator[Cell]:
        sizes, weights = cell.sizes, ring_of(len(cell.rays)).gens()
        edges = [(i, j) for i, j in itertools.combinations(range(len(sizes)), 2) if sizes[i] and sizes[j]]
        edges.sort(key=lambda edge: -_distance(cell.rays[edge[0]], cell.rays[edge[1]]))
        if len(undecided) == 1 and (p := undecided[0]) is not None:
            afford(self.budget, 0.15 + 0.002 * len(p))
            edges = [*itertools.islice(_promising(p, edges), 1), *edges]
        i, j = sorted(edges[0], key=sizes.__getitem__)
        # Plain sums would approach a short ray too slowly.
        times = max(1, 2 * sizes[j] // (_LOPSIDED * sizes[i]))
        middle = tuple(times * a + b for a, b in zip(cell.rays[i], cell.rays[j], strict=True))
        for replaced, changes in (
            (i, {i: times * weights[i], j: weights[j] + weights[i]}),
            (j, {i: weights[i] + times * weights[j]}),
        ):
            rays = tuple(middle if k == replaced else ray for k, ray in enumerate(cell.rays))
            yield Cell(
                rays, self.changed(cell.forms, [changes.get(k, t) for k, t in enumerate(weights)]), 0, cell.depth + 1
            )


def _polynomials(forms: Sequence[Form]) -> list[Polynomial]:
    terms = [term for form in forms for term in form.terms]
    return [term.factor for term in terms] + [term.base for term in terms if term.order > 1]


def _row(p: Polynomial, used: Sequence[int]) -> Vector:
    scale = math.lcm(*(int(c.q) for c in p.coeffs()))
    entries = {monomial.index(1): int((c * scale).p) for monomial, c in p.terms()}
    return primitive([entries.get(position, 0) for position in used])


def _distance(a: Vector, b: Vector) -> float:
    m, n = sum(map(abs, a)), sum(map(abs, b))
    return sum((x * n - y * m) ** 2 for x, y in zip(a, b, strict=True)) / (m * n) ** 2


def _promising(p: Polynomial, edges: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The edges along which a positive coefficient lies between negative ones, so that halving can absorb it."""
    powers = np.array(p.monoms(), dtype=np.int64)
    positive = np.array([c > 0 for c in p.coeffs()])
    codes = (degree_of(p) + 1.0) ** np.arange(powers.shape[1])
    for i, j in edges:
        lines = np.unique(powers @ codes + powers[:, i] * (codes[j] - codes[i]), return_inverse=True)[1]
        first, last = np.full(len(powers), 1 << 30), np.full(len(powers), -1)
        np.minimum.at(first, lines[~positive], powers[~positive, i])
        np.maximum.at(last, lines[~positive], powers[~positive, i])
        if np.any(positive & (first[lines] < powers[:, i]) & (powers[:, i] < last[lines])):
            yield i, j
