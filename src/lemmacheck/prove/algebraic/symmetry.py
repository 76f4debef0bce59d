"""Lowers the dimension of a system that is homogeneous or symmetric, before it goes to Z3."""

import functools
import itertools
import operator
from collections.abc import Sequence

from flint import fmpz_mat

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.algebraic.systems import Constraint, Polynomial, System, is_homogeneous
from lemmacheck.prove.attempts import afford
from lemmacheck.terms.quotients import unknowns_in

_MOST_COMPARED, _MOST_UNKNOWNS = 200, 7


def in_natural_units(system: System) -> System:
    """Sets positive unknowns to 1 while the system is unchanged by scaling its unknowns at different rates.

    Plain homogeneity is left for the methods, since it may come with a symmetry.
    """
    polynomials = [constraint.polynomial for constraint in system.without_roots().constraints]
    unknowns, roots = unknowns_in(*polynomials), {root.position for root in system.roots}
    monomials = [p.monoms()[:_MOST_COMPARED] for p in polynomials]
    rows = [[m[i] - own[0][i] for i in unknowns] for own in monomials for m in own[1:]]
    if not rows:
        return system
    basis, count = fmpz_mat(rows).nullspace()
    plain = [k for k, i in enumerate(unknowns) if i not in roots]
    for column in basis.transpose().tolist()[:count]:
        rates = dict(zip(unknowns, column, strict=True))
        is_symmetry = all(len({sum(rates[i] * m[i] for i in unknowns) for m in p.monoms()}) <= 1 for p in polynomials)
        if not is_symmetry or len(plain) < 2 or len({column[k] for k in plain}) == 1:
            continue
        for i in unknowns:
            if rates[i] and Constraint(system.ring.gen(i), ">") in system.others:
                return in_natural_units(_with_ones(system, {i: 1}))
    return system


def _with_ones(system: System, ones: dict[int, int]) -> System:
    roots = []
    for root in system.roots:
        if (base := root.base.subs(ones)).is_one():
            ones[root.position] = 1
        else:
            roots.append(root._replace(base=base))
    target, *others = (Constraint(p.subs(ones), relation) for p, relation in system.constraints)
    return System(target, tuple(c for c in others if not c.polynomial.is_one() or c.relation == "=="), tuple(roots))


def rescaled(system: System) -> list[System]:
    """If scaling all unknowns changes nothing, one of them may be taken to be 1, -1 or 0."""
    polynomials = [constraint.polynomial for constraint in system.constraints]
    if len(unknowns := unknowns_in(*polynomials)) < 2 or not all(map(is_homogeneous, polynomials)):
        return [system]
    positive = [i for i in unknowns if Constraint(system.ring.gen(i), ">") in system.others]
    position = (positive or unknowns)[-1]
    cases = []
    for value in (1,) if positive else (1, -1, 0):
        target, *others = (Constraint(p.subs({position: value}), relation) for p, relation in system.constraints)
        cases += [System(target, tuple(others))] if value else rescaled(System(target, tuple(others)))
    return cases


def in_symmetric_functions(system: System, budget: Budget) -> System:
    """For a target that is symmetric in three unknowns: the same system in their sum, pair sum and product."""
    target, gens = system.target.polynomial, system.ring.gens()
    if len(unknowns_in(target)) > _MOST_UNKNOWNS:
        raise Unsupported("too many unknowns for the solver")
    afford(budget, 0.5 + 0.02 * len(target))
    degrees = target.degrees()
    for triple in itertools.combinations(unknowns_in(target), 3):
        if len({degrees[i] for i in triple}) == 1 and len(_orbit(target, triple)) == 1:
            break
    else:
        raise Unsupported("the goal is not symmetric in three unknowns")
    stated = {str(c.polynomial): c.relation for c in system.others}
    constraints = [system.target]
    for p, relation in system.others:
        orbit = _orbit(p, triple)
        if len(orbit) <= 3 and all(stated.get(str(q)) == relation for q in orbit) and str(p) == min(map(str, orbit)):
            constraints += [Constraint(q, relation) for q in _elementary(orbit)]
    a, b, c = (gens[i] for i in triple)
    constraints.append(Constraint(((a - b) * (b - c) * (c - a)) ** 2, ">="))
    first, *others = (Constraint(_rewritten(p, triple), relation) for p, relation in constraints)
    return System(first, tuple(others))


def _orbit(p: Polynomial, triple: Sequence[int]) -> list[Polynomial]:
    gens, found = p.context().gens(), {}
    for order in itertools.permutations(triple):
        moved = dict(zip(triple, order, strict=True))
        image = p.compose(*(gens[moved.get(i, i)] for i in range(len(gens))))
        found[str(image)] = image
    return list(found.values())


def _elementary(values: Sequence[Polynomial]) -> list[Polynomial]:
    return [
        sum(functools.reduce(operator.mul, chosen) for chosen in itertools.combinations(values, count + 1))
        for count in range(len(values))
    ]


def _rewritten(p: Polynomial, triple: Sequence[int]) -> Polynomial:
    """The symmetric polynomial in terms of the elementary ones, which take the places of the three unknowns."""
    ring = p.context()
    images = list(ring.gens())
    for i, function in zip(triple, _elementary([images[i] for i in triple]), strict=True):
        images[i] = function
    result, (i, j, k) = ring.constant(0), triple
    while p:
        powers = list(p.monomial(0))
        powers[i], powers[j] = powers[i] - powers[j], powers[j] - powers[k]
        term = ring.term(p.leading_coefficient(), powers)
        result, p = result + term, p - term.compose(*images)
    return result
