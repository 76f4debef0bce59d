"""The question that provers answer: do these scalar facts imply this scalar goal?"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply
from lemmacheck.terms.instance import Instance
from lemmacheck.terms.scalars import defined, entries_of, scalar_membership, scalarise


@dataclass(frozen=True)
class Sequent:
    """At every point where all the facts are defined and true, the goal is defined and true.

    A prover may ignore any fact. Variables are real, except those named in `integers`.
    """

    facts: tuple[Node, ...]
    goal: Node
    integers: frozenset[str] = frozenset()

    def assuming(self, *conditions: Node) -> "Sequent":
        """With more facts, and with what their being defined implies."""
        more = [part for condition in conditions for part in conjuncts([defined(condition), condition])]
        return replace(self, facts=tuple(dict.fromkeys([*self.facts, *more])))

    def asking(self, goal: Node) -> "Sequent":
        return replace(self, goal=goal)

    @property
    def variables(self) -> list[Node]:
        return graph.variables_in(self.goal, *self.facts)


def sequent_of(instance: Instance) -> Sequent:
    """Raises Unsupported if the instance cannot be written out entry by entry."""
    *assumptions, goal = (root[()] for root in scalarise([*instance.assumptions, instance.goal], instance.variables))
    for i, node in enumerate(instance.assumptions):
        if node in instance.doubted:
            assumptions[i] = apply("or", apply("not", defined(assumptions[i])), assumptions[i])
    kinds = [condition for variable in instance.variables for condition in scalar_membership(variable)]
    integers = frozenset(x.data for v in instance.variables if v.is_integer for x in entries_of(v).flat)
    return Sequent((), goal, integers).assuming(*kinds, *assumptions)


def conjuncts(conditions: Iterable[Node]) -> list[Node]:
    """The parts that must all hold, in order, with negations pushed inwards. Valid where the conditions are defined."""
    found: dict[Node, None] = {}
    pending = list(conditions)[::-1]
    while pending:
        node = pending.pop()
        if node.op in ("and", "every"):
            pending += node.args[::-1]
        elif node.op == "whole":
            pending.append(node.args[0])
        elif node.op == "not" and (inner := negated(node.args[0])) is not node:
            pending.append(inner)
        elif node is not graph.TRUE:
            found[node] = None
    return list(found)


def negated(condition: Node) -> Node:
    """The opposite, with `not` moved past one connective or inequality. Valid where the condition is defined."""
    match condition.op:
        case "lt" | "le":
            return apply("le" if condition.op == "lt" else "lt", *condition.args[::-1])
        case "not":
            return condition.args[0]
        case "and" | "every" | "or":
            return apply("and" if condition.op == "or" else "or", *[negated(arg) for arg in condition.args])
    return apply("not", condition)
