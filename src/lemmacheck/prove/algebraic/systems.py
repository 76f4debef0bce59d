"""Systems of polynomial conditions. Every algebraic method shows that such a system has no real solution."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeAlias

from flint import fmpq_mpoly_ctx

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node
from lemmacheck.terms.quotients import power_size, unknowns_in

MOST_TERMS = 40_000
# An fmpq_mpoly.
Polynomial: TypeAlias = Any
Relation: TypeAlias = Literal[">", ">=", "=="]


class Constraint(NamedTuple):
    """`polynomial` stands in the relation to 0."""

    polynomial: Polynomial
    relation: Relation


class Root(NamedTuple):
    """The unknown at `position` is not negative, and its `order`th power is `base`, which has only earlier roots."""

    position: int
    order: int
    base: Polynomial


@dataclass(frozen=True, eq=False)
class System:
    """`target` is the goal's negation. It is a constraint like the others, but the one that methods work on."""

    target: Constraint
    others: tuple[Constraint, ...]
    roots: tuple[Root, ...] = ()

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        return self.target, *self.others

    @property
    def ring(self) -> Any:
        return self.target.polynomial.context()

    def roots_in(self, *polynomials: Polynomial) -> list[Root]:
        """Those that occur, directly or under another root, the inner ones first."""
        used, found = set(unknowns_in(*polynomials)), []
        for root in reversed(self.roots):
            if root.position in used:
                found.append(root)
                used.update(unknowns_in(root.base))
        return found[::-1]

    def aiming(self, target: Constraint, *more: Constraint) -> "System":
        return replace(self, target=target, others=(*self.others, *more))

    def without_roots(self) -> "System":
        """An equivalent system in which each root is an ordinary unknown."""
        ties = []
        for root in self.roots_in(*(c.polynomial for c in self.constraints)):
            r = self.ring.gen(root.position)
            ties += [Constraint(r, ">="), Constraint(r**root.order - root.base, "==")]
        return System(self.target, (*self.others, *ties))


def ring_of(size: int) -> Any:
    return fmpq_mpoly_ctx.get(("x", size), "lex")


def degree_of(p: Polynomial) -> int:
    return max(0, int(p.total_degree()))


def is_homogeneous(p: Polynomial) -> bool:
    return len(set(map(sum, p.monoms()))) <= 1


def coefficient_sign(p: Polynomial) -> int | None:
    """1 or -1 if all the coefficients have that sign, and 0 if there are none."""
    coefficients = p.coeffs()
    return 0 if not coefficients else 1 if min(coefficients) > 0 else -1 if max(coefficients) < 0 else None


def by_degree(p: Polynomial) -> dict[int, Polynomial]:
    groups: dict[int, dict[tuple[int, ...], Any]] = {}
    for monomial, coefficient in p.terms():
        groups.setdefault(int(sum(monomial)), {})[monomial] = coefficient
    return {degree: p.context().from_dict(terms) for degree, terms in sorted(groups.items())}


def reduced(p: Polynomial, roots: Sequence[Root]) -> Polynomial:
    """The same value, with each root's power below its index."""
    for root in reversed(roots):
        if power_size(root.base, max(0, int(p.degrees()[root.position]) // root.order)) > MOST_TERMS:
            raise Unsupported("the polynomials are too long")
        while p.degrees()[root.position] >= root.order:
            high, low = divmod(p, p.context().gen(root.position) ** root.order)
            if len(high) > MOST_TERMS:
                raise Unsupported("the polynomials are too long")
            p = high * root.base + low
    return p


def as_node(p: Polynomial, unknowns: Sequence[Node]) -> Node:
    terms = []
    for monomial, coefficient in p.terms():
        factors = [x if power == 1 else x ** int(power) for x, power in zip(unknowns, monomial, strict=False) if power]
        if coefficient != 1 or not factors:
            factors.insert(0, graph.const(Fraction(int(coefficient.p), int(coefficient.q))))
        terms.append(graph.folded("mul", factors))
    return graph.folded("add", terms) if terms else graph.ZERO


def distinct(constraints: Iterable[Constraint]) -> tuple[Constraint, ...]:
    """Without repeats, and without a weak inequality whose strict form is there too."""
    found: dict[tuple[str, bool], Constraint] = {}
    for constraint in constraints:
        p = constraint.polynomial
        key = str(p / abs(p.leading_coefficient()) if p else p), constraint.relation == "=="
        if key not in found or constraint.relation == ">":
            found[key] = constraint
    return tuple(found.values())


def linked_to(target: Polynomial, constraints: Sequence[Constraint], roots: Sequence[Root] = ()) -> list[Constraint]:
    """The constraints that share unknowns with the target, directly or through each other."""
    reached = set(unknowns_in(target))
    groups = [set(unknowns_in(c.polynomial)) for c in constraints]
    links = groups + [{root.position, *unknowns_in(root.base)} for root in roots]
    while more := [group for group in links if group & reached and not group <= reached]:
        reached.update(*more)
    return [c for c, group in zip(constraints, groups, strict=True) if group <= reached]
