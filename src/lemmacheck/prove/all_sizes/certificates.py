"""The S-procedure: a goal that is linear in inner products is a sum of squares plus multiples of the assumptions.

Each vector becomes one variable. An identity among quadratic forms then holds for inner products in every dimension.
For first-order methods this is the dual of the performance estimation problem of Drori and Teboulle (2014).
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx

from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.algebraic.identities import Block, has_identity
from lemmacheck.prove.all_sizes.conditions import gaps
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.meter import Meter
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.terms import (
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Poly,
    body_at,
    factors,
    index_variable,
    memoised,
    product,
    split,
    total,
)

_FEWEST_FACTS, _MOST_ENTRIES = 1, 2500
_AXIS = index_variable("axis")
_ARGUMENT = (
    "The goal is a sum of squared norms plus non-negative multiples of the assumptions. A semidefinite program"
    " suggested the multiples, and the identity and the squares were checked in exact arithmetic."
)


@dataclass(frozen=True)
class System:
    goal: Poly
    # Both kinds are at least 0. Only the second is free of vectors and of the values that go with them.
    facts: list[Poly]
    ranges: list[Poly]
    parameters: list[Atom]


@memoised
def _vectors(atom: Atom) -> tuple[Atom, ...]:
    """The two vectors of an inner product, and nothing for any other atom."""
    body = body_at(atom, _AXIS.term) if atom.op == "sum" else ZERO
    if len(body.terms) != 1 or body.lead != 1:
        return ()
    powers = factors(body)
    is_plain = all(e in (1, 2) and entry.op in ("symbol", "value") and entry.args for entry, e in powers)
    return tuple(x for x, e in powers for _ in range(int(e))) if is_plain and sum(e for _, e in powers) == 2 else ()


def _is_linear(term: Poly) -> bool:
    """In inner products, values of functions and entries."""
    return all(
        all(e > 0 and e.denominator == 1 and (x.op in ("symbol", "value") or _vectors(x)) for x, e in monomial)
        and sum(e for atom, e in monomial if atom.height) <= 1
        for monomial in term.terms
    )


def linear_system(context: Context, gap: Poly) -> System | None:
    goal = context.cleared(gap)
    if not _is_linear(goal):
        return None
    stated = [simplify(context, bound) for fact in context.facts for bound in gaps(fact)]
    facts = [fact for fact in dict.fromkeys(map(context.cleared, stated)) if _is_linear(fact)]
    monomials = [monomial for term in (goal, *facts) for monomial in term.terms]
    inner = [atom for monomial in monomials for atom, _ in monomial if _vectors(atom)]
    if len({atom.args[0] for atom in inner}) != 1 or sum(fact.height > 0 for fact in facts) < _FEWEST_FACTS:
        return None
    scaling = (atom for monomial in monomials if any(x.height for x, _ in monomial) for atom, _ in monomial)
    parameters = [atom for atom in dict.fromkeys(scaling) if not atom.height]
    facts += [
        atom.term
        for atom in dict.fromkeys(x for monomial in monomials for x, _ in monomial)
        if atom.sign and not atom.height
    ]
    for unit in (atom for atom in parameters if atom.sign == POSITIVE and not atom.integer):
        if _can_be_scaled([goal, *facts], unit):
            goal, *facts = (total(split(term, lambda x: x is unit).values()) for term in (goal, *facts))  # noqa: B023
            parameters.remove(unit)
            break
    facts = [fact for fact in dict.fromkeys(facts) if fact.atoms]
    ranges = [fact for fact in facts if all(atom in parameters for atom in fact.atoms)]
    return System(goal, [fact for fact in facts if fact not in ranges], ranges, parameters)


def _powers(monomial: Any) -> Iterator[tuple[Atom, int]]:
    return ((x, int(e)) for atom, e in monomial for x in _vectors(atom) or [atom])


def _can_be_scaled(terms: list[Poly], unit: Atom) -> bool:
    """Whether all terms are homogeneous for weights that give the unit weight 1, so that it may be set to 1."""
    columns = list(dict.fromkeys(x for term in terms for monomial in term.terms for x, _ in _powers(monomial)))
    degrees = [
        [[sum(e for x, e in _powers(m) if x is column) for column in columns] for m in term.terms] for term in terms
    ]
    rows = [[a - b for a, b in zip(row, term[0], strict=True)] for term in degrees for row in term]
    return fmpq_mat([*rows, [int(column is unit) for column in columns]]).rank() > fmpq_mat(rows).rank()


def certify(system: System, meter: Meter) -> Proof | None:
    terms = [system.goal, *system.facts, *system.ranges]
    unknowns = list(dict.fromkeys(x for term in terms for monomial in term.terms for x, _ in _powers(monomial)))
    ring = fmpq_mpoly_ctx.get([f"x{i}" for i in range(len(unknowns))])
    variables = dict(zip(unknowns, ring.gens(), strict=True))

    def polynomial(term: Poly) -> Any:
        result = ring.constant(0)
        for monomial, c in term.terms.items():
            part = ring.constant(fmpq(c.numerator, c.denominator))
            for x, e in _powers(monomial):
                part *= variables[x] ** e
            result += part
        return result

    vectors = [variables[x] for x in unknowns if _AXIS in x.inside]
    parameters = [variables[x] for x in system.parameters if x in variables]
    goal, facts = polynomial(system.goal), [polynomial(fact) for fact in (*system.facts, ONE)]
    for degree, lifts in ((0, False), (1, False), (2, False), (2, True), (3, True)) if parameters else ((0, False),):
        choices = (itertools.combinations_with_replacement(system.ranges, k) for k in range(degree + 1))
        weights = [polynomial(product(chosen)) for chosen in itertools.chain(*choices)]
        lifted = [ring.constant(1), *(parameters if lifts else ())]
        blocks = [Block(weight * fact, (ring.constant(1),)) for weight in weights for fact in facts]
        blocks += [Block(fact, tuple(lifted)) for fact in facts if lifts]
        low = weights[: 1 + len(system.ranges) * (degree - 1 if lifts else len(weights))]
        blocks += [Block(weight, tuple(x * v for x in lifted for v in vectors)) for weight in low]
        if sum(len(block.pairs) for block in blocks) > _MOST_ENTRIES:
            break
        meter.charge(0.02 * len(blocks))
        if has_identity(-goal, blocks, [], meter.budget):
            return Proof("S-procedure", _ARGUMENT)
    return None
