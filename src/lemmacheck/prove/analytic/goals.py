"""Goals, and the steps that reduce one goal to others."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from lemmacheck.errors import Unsupported
from lemmacheck.language import graph
from lemmacheck.language.graph import Node
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.algebra import Algebra, Atom
from lemmacheck.prove.analytic.quotients import used
from lemmacheck.prove.analytic.regions import Region
from lemmacheck.prove.analytic.terms import POSITIVE, Inequality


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

    def fresh_variable(self) -> Node:
        taken = {*terms.variables(self.node), *self.region.variables, *self.region.box}
        names = (letter + "'" * primes for primes in itertools.count() for letter in "uvw")
        return next(x for x in map(graph.variable, names) if x not in taken)

    @property
    def weight(self) -> float:
        """A guess at how hard it is, from the factors whose signs are not plain."""
        try:
            algebra = self.algebra
        except Unsupported:
            return 3 + 2 * len(terms.variables(self.node)) + math.log2(len(terms.parts(self.node)))
        _, factors = algebra.factors(algebra.form.top)
        hard = [f for f, power in factors if power % 2 and abs(self.region.rough_sign(algebra.expanded(f))) < POSITIVE]
        atoms = [algebra.atoms[index] for index in dict.fromkeys(itertools.chain(*map(used, hard)))]
        functions = [part for atom in atoms for part in terms.parts(atom.base) if terms.is_transcendental(part)]
        count = len({x for atom in atoms for x in atom.variables})
        inside = len({x for function in functions for x in terms.variables(function)})
        size = math.log2(1 + sum(map(len, hard)))
        return min(count, 1) + (1.2 * count + 0.6 * len(set(functions)) + 0.5 * inside + 0.5 * size) * (
            1 if count > 1 else 0.3
        )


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
    """Three cases, for a node that has a value wherever the goal's has."""
    above, below = Inequality(node, True), Inequality(terms.negative(node), True)
    cases = goal.assuming(above), goal.assuming(below), goal.assuming(above.opposite, below.opposite)
    return Step("cases", "split by the sign of {}", (node,), cases, cost=cost)


def regularity_goals(conditions: Iterable[tuple[Node, str]], region: Region) -> tuple[Goal, ...]:
    """For a term that must not vanish, samples pick the sign to prove."""
    goals = []
    for node, symbol in conditions:
        sign = (region.rough_sign(node) or region.samples.sign(node) or 1) if symbol == "!=" else 1
        goals.append(Goal(terms.signed(sign, node), symbol != ">=", region))
    return tuple(goals)
