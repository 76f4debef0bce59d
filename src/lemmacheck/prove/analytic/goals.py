"""Goals, and the steps that reduce one goal to others."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.algebra import Algebra, Atom
from lemmacheck.prove.analytic.regions import Region
from lemmacheck.prove.analytic.terms import POSITIVE, Inequality
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node


class IsFalse(Exception):
    """The goal fails at some point of its region."""


class Goal(NamedTuple):
    """At each point of the region at which the node has a value, that value is > 0 if `strict`, and otherwise >= 0."""

    node: Node
    strict: bool
    region: Region

    @property
    def inequality(self) -> Inequality:
        return Inequality(self.node, self.strict)

    @property
    def algebra(self) -> Algebra:
        return self.region.algebra(self.node)

    @property
    def normal(self) -> Node:
        return self.region.normal(self.node)

    def of(self, node: Node) -> "Goal":
        return self._replace(node=node)

    def assuming(self, *facts: Inequality) -> "Goal":
        return self._replace(region=self.region.assuming(*facts))

    def replacing(self, old: Node, new: Node) -> "Goal":
        """Given that the two are equal at every point of the region."""
        return Goal(terms.substitute(self.node, old, new), self.strict, self.region.replacing(old, new))

    def fresh_variable(self, avoiding: "Goal | None" = None) -> Node:
        goals = (self, avoiding or self)
        taken = {x for goal in goals for x in (*terms.variables(goal.node), *goal.region.variables, *goal.region.box)}
        names = (letter + "'" * primes for primes in itertools.count() for letter in "uvw")
        return next(x for x in map(graph.variable, names) if x not in taken)

    @property
    def hard_factors(self) -> list[Node]:
        """Those whose signs are not plain."""
        try:
            algebra = self.algebra
        except Unsupported:
            return [self.node]
        odd = [algebra.expanded(factor) for factor, power in algebra.factors(algebra.form.top)[1] if power % 2]
        return [node for node in odd if abs(self.region.rough_sign(node)) < POSITIVE]

    @property
    def variables(self) -> list[Node]:
        """Those that its sign depends on."""
        return list(dict.fromkeys(x for node in self.hard_factors for x in terms.variables(node)))

    @property
    def shape(self) -> tuple[int, int, int, float]:
        """Of the hard factors: the number of variables, of those inside functions, of functions, and a size."""
        hard = self.hard_factors
        functions = _functions(hard)
        inside = {x for function in functions for x in terms.variables(function)}
        size = math.log2(1 + sum(len(terms.parts(node)) for node in hard) / 3)
        return len(self.variables), len(inside), len(functions), size

    @property
    def weight(self) -> float:
        """A guess at how hard it is."""
        count, inside, functions, size = self.shape
        facts = [fact.node for fact in self.region.facts]
        count = max(count, len(self.region.variables) - (not _functions(facts)))
        burden = (
            1.2 * count + 0.5 * inside + 0.6 * functions + 0.5 * size + 0.7 * len(_functions(facts)) + 0.1 * len(facts)
        )
        return 1 + burden * (1 if count > 1 else 0.3)


def _functions(nodes: list[Node]) -> set[Node]:
    return {part for node in nodes for part in terms.parts(node) if terms.is_transcendental(part)}


@dataclass(frozen=True)
class Step:
    """The goal follows from `needs` and from `conditions`, which are routine. `text` has a {} for each of `nodes`."""

    method: str
    text: str
    nodes: tuple[Node, ...] = ()
    needs: tuple[Goal, ...] = ()
    conditions: tuple[Goal, ...] = ()
    cost: float = 0.5
    queries: tuple[str, ...] = ()


# A tactic yields None now and then, so that its work can be counted and interrupted.
Steps: TypeAlias = Iterator[Step | None]


def is_function(atom: Atom) -> bool:
    return terms.is_transcendental(atom.base) and atom.kind != "group"


def by_sign(goal: Goal, node: Node, cost: float = 0.5) -> Step:
    """Three cases, by the simplest hard factor of a node that has a value wherever the goal's has."""
    with contextlib.suppress(Unsupported):
        algebra = goal.region.algebra(node)
        factors = [algebra.expanded(factor) for factor, _ in algebra.factors(algebra.form.top)[1]]
        untold = [factor for factor in factors if abs(goal.region.sign(factor)) < POSITIVE]
        node = min(untold, key=lambda factor: len(terms.parts(factor)), default=node)
    above, below = Inequality(node, True), Inequality(terms.negative(node), True)
    cases = goal.assuming(above), goal.assuming(below), goal.assuming(above.opposite, below.opposite)
    return Step("cases", "split by the sign of {}", (node,), cases, cost=cost)


def in_two(goal: Goal, node: Node, cost: float = 0.5) -> Step:
    """Two closed cases, for a node that has a value wherever the goal's has."""
    cases = tuple(goal.assuming(Inequality(side, False)) for side in (node, terms.negative(node)))
    return Step("cases", "split by the sign of {}", (node,), cases, cost=cost)


def regularity_goals(conditions: Iterable[tuple[Node, str]], region: Region) -> tuple[Goal, ...]:
    """For a term that must not vanish, samples pick the sign to prove."""
    goals = []
    for node, symbol in conditions:
        sign = (region.rough_sign(node) or region.samples.sign(node) or 1) if symbol == "!=" else 1
        goals.append(Goal(terms.signed(sign, node), symbol != ">=", region))
    return tuple(goals)
