"""Changes of variables. Each maps a counterexample of a sequent to one of a simpler sequent, or returns None."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from lemmacheck.budget import Budget
from lemmacheck.prove.algebraic.systems import (
    Constraint,
    Polynomial,
    as_node,
    by_degree,
    degree_of,
)
from lemmacheck.prove.algebraic.translation import Translation
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, relation
from lemmacheck.terms.quotients import by_power, unknowns_in
from lemmacheck.terms.sequent import Sequent


class Change(NamedTuple):
    sequent: Sequent
    sentence: str


def _changed(sequent: Sequent, images: Mapping[Node, Node], facts: Sequence[Node], sentence: str) -> Change:
    goal, *kept = graph.replace([sequent.goal, *sequent.facts], images)
    return Change(Sequent((*facts, *kept), goal), sentence)


def _fresh(sequent: Sequent) -> Node:
    """A variable that no claim can name."""
    taken = {x.data for x in sequent.variables}
    return graph.variable(next(name for k in range(len(taken) + 1) if (name := f"#{k}") not in taken))


def _plain(translation: Translation, *relations: str) -> Iterator[Constraint]:
    """The constraints that are not linear and have no roots."""
    system = translation.system
    return (c for c in system.others if c.relation in relations and degree_of(c[0]) > 1 and not system.roots_in(c[0]))


def _variables(translation: Translation, p: Polynomial) -> list[int]:
    return [i for i in unknowns_in(p) if translation.unknowns[i].op == "var"]


def _scalings(
    translation: Translation, budget: Budget, *relations: str
) -> Iterator[tuple[Constraint, Node, list[Node], int]]:
    """For a constraint between two positive forms of different degrees: the factor on its variables that makes the
    forms equal, the facts that they are positive, and the sign with which the higher one occurs."""
    for constraint in _plain(translation, *relations):
        p, parts = constraint.polynomial, by_degree(constraint.polynomial)
        if len(parts) != 2 or _variables(translation, p) != unknowns_in(p):
            continue
        (low_degree, low), (high_degree, high) = parts.items()
        signs = [translation.known.sign(part, budget) for part in (-low, high)]
        directions = [sign.direction for sign in signs if sign.strict]
        if directions and (constraint.relation == "==" or directions[1:] == directions[:1]):
            top, bottom = (as_node(directions[0] * part, translation.unknowns) for part in (-low, high))
            facts = [relation(top, ">", 0), relation(bottom, ">", 0)]
            yield constraint, (top / bottom) ** Fraction(1, high_degree - low_degree), facts, directions[0]


def homogenise(sequent: Sequent, translation: Translation, budget: Budget) -> Change | None:
    """An equation between forms of two degrees says that a root of their ratio is 1. Scale its variables by that."""
    for (p, _), scale, facts, _ in _scalings(translation, budget, "=="):
        images = {(x := translation.unknowns[i]): x * scale for i in unknowns_in(p)}
        return _changed(sequent, images, facts, "The claim is made homogeneous by means of its equation.")
    return None


def homogenise_bound(sequent: Sequent, translation: Translation, budget: Budget) -> Change | None:
    """The same for an inequality, with a new variable for how far it is from an equation."""
    for (p, symbol), scale, facts, direction in _scalings(translation, budget, ">", ">="):
        new = _fresh(sequent)
        if new.data == "#0":
            images = {(x := translation.unknowns[i]): x * scale * new for i in unknowns_in(p)}
            facts += [relation(new, ">", 0), relation((new - 1) * direction, symbol, 0)]
            return _changed(sequent, images, facts, "The point is a multiple of one at which an assumption is tight.")
    return None


def name_ratios(sequent: Sequent, translation: Translation, budget: Budget) -> Change | None:
    """Positive variables whose product is 1 are the ratios of others to their neighbours."""
    for p, _ in _plain(translation, "=="):
        gens = [translation.ring.gen(i) for i in _variables(translation, p)]
        is_product = len(gens) > 2 and p / p.leading_coefficient() == math.prod(gens) - 1
        if is_product and all(translation.known.sign(x, budget) == (1, True) for x in gens):
            old = sorted((translation.unknowns[i] for i in unknowns_in(p)), key=lambda x: x.data)
            new = [graph.variable(f"#{x.data}/") for x in old]
            images = {x: new[k] / new[k - 1] for k, x in enumerate(old)}
            sentence = "Variables whose product is 1 are written as x/y, y/z and so on."
            return _changed(sequent, images, [relation(y, ">", 0) for y in new], sentence)
    return None


def solve_equation(sequent: Sequent, translation: Translation, budget: Budget) -> Change | None:
    for p, _ in _plain(translation, "=="):
        for i in reversed(_variables(translation, p)):
            parts = by_power(p, i)
            if parts.keys() == {0, 1} and any(translation.known.sign(part, budget).strict for part in parts.values()):
                value = as_node(-parts[0], translation.unknowns) / as_node(parts[1], translation.unknowns)
                return _changed(sequent, {translation.unknowns[i]: value}, [], "An equation is solved for a variable.")
    return None


def name_radicand(sequent: Sequent, translation: Translation, budget: Budget) -> Change | None:
    """Takes a root of something linear as a variable, in place of one that is under it."""
    system = translation.system
    roots = system.roots_in(*(c.polynomial for c in system.constraints))
    named = {i for i, x in enumerate(translation.unknowns) if x.op == "var" and x.data.startswith("#")}
    for root in sorted(roots, key=lambda root: len(root.base)):
        for i in () if system.roots_in(root.base) else _variables(translation, root.base):
            if i not in named and (slope := root.base.derivative(i)).is_constant():
                new, rest = _fresh(sequent), as_node(root.base - slope * system.ring.gen(i), translation.unknowns)
                value = (new**root.order - rest) / as_node(slope, ())
                symbol = ">" if translation.known.sign(root.base, budget) == (1, True) else ">="
                sentence = "Roots are taken as new variables."
                return _changed(sequent, {translation.unknowns[i]: value}, [relation(new, symbol, 0)], sentence)
    return None


def name_slack(sequent: Sequent, translation: Translation, budget: Budget) -> Change | None:
    """Makes a curved bound straight. From A*x + B >= 0, x is a multiple of -B/A, or -B/A plus something."""
    for p, symbol in _plain(translation, ">", ">="):
        for i in reversed(_variables(translation, p)):
            parts, x = by_power(p, i), translation.unknowns[i]
            if parts.keys() != {0, 1} or x.data.startswith("#"):
                continue
            slope, rest = (translation.known.sign(parts[power], budget) for power in (1, 0))
            if not slope.strict:
                continue
            new = _fresh(sequent)
            bound = as_node(-parts[0], translation.unknowns) / as_node(parts[1], translation.unknowns)
            if rest.strict:
                value, slack = bound * new, (1 - new) * rest.direction
            else:
                value, slack = bound + new, new * slope.direction
            sentence = "A variable is measured from its bound."
            return _changed(sequent, {x: value}, [relation(slack, symbol, 0)], sentence)
    return None
