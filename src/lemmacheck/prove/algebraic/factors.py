"""Finds the signs of polynomials under constraints, and cancels factors whose sign is known."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.algebraic.subdivision import subdivide
from lemmacheck.prove.algebraic.systems import (
    Constraint,
    Polynomial,
    System,
    coefficient_sign,
    degree_of,
    linked_to,
)
from lemmacheck.prove.attempts import afford
from lemmacheck.prove.smt.proofs import Satisfiable
from lemmacheck.terms.quotients import unknowns_in

_MOST_FACTORED, _HIGHEST_FACTORED = 3000, 80
_SIGN_DEPTH, _SIGN_STEPS = 2, 12


class Sign(NamedTuple):
    """`direction` times the polynomial is at least 0, and with `strict` more than 0. Direction 0 says nothing."""

    direction: int = 0
    strict: bool = False


def factors_of(p: Polynomial, budget: Budget) -> tuple[Any, list[tuple[Polynomial, int]]]:
    """A constant and factors with their multiplicities. Long polynomials only lose their common monomial."""
    if len(p) <= _MOST_FACTORED and degree_of(p) <= _HIGHEST_FACTORED:
        afford(budget, 0.03 + len(p) * degree_of(p) * 0.001)
        constant, factors = p.factor()
    else:
        constant, factors = (monomial := p.term_content()).factor()
        factors.append((p / monomial, 1))
    return constant, [(factor, int(count)) for factor, count in factors]


class Known:
    """What is known of the unknowns. It treats a root as an unknown like any other, so state each root's sign."""

    def __init__(self, constraints: Iterable[Constraint] = ()) -> None:
        self.constraints: list[Constraint] = []
        self.linear: list[Constraint] = []
        self.signs: dict[str, Sign] = {}
        self.positive: dict[int, bool] = {}
        for constraint in constraints:
            self.add(constraint)

    def add(self, constraint: Constraint) -> None:
        p, relation = constraint
        self.constraints.append(constraint)
        if degree_of(p) == 1:
            self.linear.append(constraint)
            self.signs = {key: sign for key, sign in self.signs.items() if sign.strict or key[0] == "!"}
        if p and relation != "==":
            leading = p.leading_coefficient()
            if not self.signs.get(key := f"!{p / leading}", Sign()).strict:
                self.signs[key] = Sign(1 if leading > 0 else -1, relation == ">")
            if len(p) == degree_of(p) == 1 and leading > 0:
                self.positive[unknowns_in(p)[0]] = self.signs[key].strict

    def sign(self, p: Polynomial, budget: Budget) -> Sign:
        if not p:
            return Sign(1)
        leading = p.leading_coefficient()
        key = str(monic := p / leading)
        stated = self.signs.get(f"!{key}", Sign())
        if not stated.strict and key not in self.signs:
            self.signs[key] = self.derived(monic, budget)
        sign = stated if stated.strict or not self.signs[key].direction else self.signs[key]
        return Sign(sign.direction * (1 if leading > 0 else -1), sign.strict)

    def derived(self, p: Polynomial, budget: Budget) -> Sign:
        if coefficient_sign(p) == 1:
            powers = [[(i, power) for i, power in enumerate(monomial) if power] for monomial in p.monoms()]
            if all(i in self.positive or power % 2 == 0 for term in powers for i, power in term):
                if any(all(self.positive.get(i) for i, _ in term) for term in powers):
                    return Sign(1, True)
                return Sign(1, self.excludes(Constraint(-p, ">="), budget))
        for direction in (1, -1):
            if self.excludes(Constraint(-direction * p, ">"), budget):
                return Sign(direction, self.excludes(Constraint(-direction * p, ">="), budget))
        return Sign()

    def excludes(self, constraint: Constraint, budget: Budget) -> bool:
        system = System(constraint, tuple(linked_to(constraint.polynomial, self.linear)))
        # An allowance of its own keeps the answer the same whatever the budget.
        found = None
        with budget.apart(_SIGN_STEPS) as allowance:
            try:
                found = subdivide(system, allowance, deepest=_SIGN_DEPTH)
            except (Unsupported, Satisfiable):
                found = None
        budget.spend(allowance.spent + 0.15)
        return found is not None

    def simplified(self, constraint: Constraint, budget: Budget) -> Constraint:
        """A consequence of the constraint, without the factors that cannot matter."""
        p, relation = constraint
        if degree_of(p) <= 1:
            return constraint
        constant, factors = factors_of(p, budget)
        result = p.context().constant(1 if constant > 0 else -1)
        is_nonzero = relation == ">"
        for factor, count in factors:
            if count % 2 == 0 and is_nonzero:
                continue
            sign = self.sign(factor, budget)
            if sign.direction and (is_nonzero or sign.strict):
                result *= sign.direction**count
            else:
                result *= factor ** (1 if relation == "==" else 2 - count % 2)
        return Constraint(result, relation)
