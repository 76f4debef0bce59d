"""Chooses the terms in which an identity is sought: squares or monomials, times products of constraints."""

import functools
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.algebraic.identities import Block, has_identity
from lemmacheck.prove.algebraic.systems import Constraint, Polynomial, System, degree_of, is_homogeneous
from lemmacheck.prove.attempts import afford
from lemmacheck.terms.quotients import unknowns_in

Monomial: TypeAlias = tuple[int, ...]
_MOST_MONOMIALS, _MOST_PRODUCTS, _LONGEST_PRODUCT = 800, 150, 3


def by_multipliers(target: Polynomial, constraints: Sequence[Constraint], budget: Budget) -> bool:
    """Whether a form is at most 0 where the unknowns and the constraints, all forms, are not negative."""
    ring, unknowns = target.context(), unknowns_in(target, *(c.polynomial for c in constraints))
    polynomials = [c.polynomial for c in constraints]
    degree = max(map(degree_of, [target, *polynomials]))
    # The sum of the unknowns is 0 only at the origin, where a form of positive degree is 0 too.
    fixed = target * sum(map(ring.gen, unknowns)) ** (degree - degree_of(target))
    blocks, free, one = [], [], ring.constant(1)
    for k, p in enumerate([one, *polynomials]):
        multiples = [p * _as_polynomial(m, ring) for m in _monomials(ring, unknowns, [degree - degree_of(p)], budget)]
        if -p not in polynomials:
            blocks += [Block(multiple, (one,)) for multiple in multiples]
        elif polynomials.index(-p) >= k:
            free += multiples
    return degree_of(target) > 0 and has_identity(fixed, blocks, free, budget)


def by_squares(system: System, budget: Budget, extra_degree: int) -> bool:
    """Looks for a Positivstellensatz identity, of the target's degree and `extra_degree` more."""
    ring, (target, relation) = system.ring, system.target
    polynomials = [c.polynomial for c in system.constraints]
    unknowns, homogeneous = unknowns_in(*polynomials), all(map(is_homogeneous, polynomials)) and relation == ">"
    degree = degree_of(target) + extra_degree
    if homogeneous and degree_of(target) > 0:
        target *= sum(ring.gen(i) ** 2 for i in unknowns) ** (extra_degree // 2)
        degree = degree_of(target)
    else:
        homogeneous, degree = False, degree + degree % 2

    def multipliers(p: Polynomial, divisor: int) -> list[Monomial]:
        room = degree - degree_of(p)
        wanted = range(room // divisor + 1) if not homogeneous else [] if room % divisor else [room // divisor]
        return _monomials(ring, unknowns, wanted, budget) if room >= 0 else []

    weights = list(_products([c.polynomial for c in system.others if c.relation != "=="], ring.constant(1), degree))
    equations = [c.polynomial for c in system.others if c.relation == "=="]
    free = [p * _as_polynomial(m, ring) for p in equations for m in multipliers(p, 1)]
    bases = [multipliers(weight, 2) for weight in weights]
    afford(budget, 0.5 + 0.002 * sum(len(basis) ** 2 for basis in bases))
    if len(weights) == 1 and not free:
        bases[0] = _needed(bases[0], {*target.monoms(), *([] if relation == ">" else [(0,) * ring.nvars()])})
    parity = _Parity([target, *polynomials])
    blocks = [
        Block(weight, tuple(_as_polynomial(m, ring) for m in group))
        for weight, basis in zip(weights, bases, strict=True)
        for _, group in itertools.groupby(sorted(basis, key=parity), key=parity)
    ]
    if relation == ">":
        return has_identity(target, blocks, free, budget)
    # A strict inequality needs something positive in the sum. The target then gets any constant multiplier.
    positive = sum((c.polynomial for c in system.others if c.relation == ">"), ring.constant(0))
    blocks.append(Block(target, (ring.constant(1),)))
    return any(has_identity(p, blocks, free, budget) for p in (ring.constant(1), positive) if p)


def _products(factors: Sequence[Polynomial], one: Polynomial, degree: int) -> Iterator[Polynomial]:
    yield one
    for length in range(1, _LONGEST_PRODUCT + 1):
        if length > 1 and math.comb(len(factors), length) > 20 * _MOST_PRODUCTS:
            return
        chosen = [c for c in itertools.combinations(factors, length) if sum(map(degree_of, c)) <= degree]
        if length > 1 and len(chosen) > _MOST_PRODUCTS:
            return
        yield from (functools.reduce(operator.mul, c) for c in chosen)


def _monomials(ring: Any, unknowns: Sequence[int], degrees: Sequence[int], budget: Budget) -> list[Monomial]:
    if (count := sum(math.comb(max(0, len(unknowns) + degree - 1), degree) for degree in degrees)) > _MOST_MONOMIALS:
        raise Unsupported("too many monomials")
    afford(budget, 0.02 * count)
    chosen = (c for degree in degrees for c in itertools.combinations_with_replacement(unknowns, degree))
    return [tuple(map(choice.count, range(ring.nvars()))) for choice in chosen]


def _as_polynomial(monomial: Monomial, ring: Any) -> Polynomial:
    return ring.term(1, monomial)


def _needed(basis: list[Monomial], support: set[Monomial]) -> list[Monomial]:
    """Without the monomials whose square is neither in the target nor a product of two others."""
    while True:
        reached = support | {tuple(map(operator.add, a, b)) for a, b in itertools.combinations(basis, 2)}
        kept = [monomial for monomial in basis if tuple(2 * power for power in monomial) in reached]
        if len(kept) == len(basis):
            return kept
        basis = kept


class _Parity:
    """Numbers the classes of monomials under the changes of sign that keep all the polynomials.

    A square need not mix two classes.
    """

    def __init__(self, polynomials: Sequence[Polynomial]) -> None:
        self.basis: list[int] = []
        for monomial in (m for p in polynomials for m in p.monoms()):
            if rest := self(monomial):
                self.basis.append(rest)

    def __call__(self, monomial: Monomial) -> int:
        bits = sum(1 << i for i, power in enumerate(monomial) if power % 2)
        for vector in self.basis:
            bits = min(bits, bits ^ vector)
        return bits
