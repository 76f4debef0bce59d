"""Proves a <= C*b among positive quantities by their orders of magnitude.

In logarithms to base 2 a product is a sum, and a sum is the larger term plus at most 1. What remains is linear.
This is the tropical, or max-plus, limit of the inequality, with its error kept.
"""

import contextlib
from fractions import Fraction

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.portfolio import settle
from lemmacheck.prove.smt.encoding import encode
from lemmacheck.prove.smt.solver import solve
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.sequent import Sequent, conjuncts

_IN_LOGARITHMS = {"mul": "add", "div": "sub", "add": "max", "max": "max", "min": "min"}
_ARGUMENT = (
    "All quantities are positive. In logarithms a product is a sum, and a sum exceeds its larger term by at most "
    "log 2; Z3 shows that the resulting linear inequalities imply the claim."
)


def prove_by_orders(sequent: Sequent, budget: Budget) -> Proof | None:
    positive = [x for x in sequent.variables if settle(sequent.asking(graph.relation(x, ">", 0)), budget)]
    logarithms = _Logarithms(positive)
    try:
        goal = graph.conjunction(map(logarithms.condition, conjuncts([sequent.goal])))
    except Unsupported:
        return None
    if goal is graph.TRUE or any(node.op == "whole" for node in graph.order([sequent.goal])):
        return None
    for fact in sequent.facts:
        with contextlib.suppress(Unsupported):
            logarithms.facts.append(logarithms.condition(fact))
    script = encode([*logarithms.facts, apply("not", goal)]).in_logic("QF_LRA")
    is_proved = solve(script, budget).status == "unsat"
    return Proof("orders of magnitude, z3", _ARGUMENT, queries=(script,)) if is_proved else None


class _Logarithms:
    """Whatever gets a logarithm here is defined and positive."""

    def __init__(self, positive: list[Node]) -> None:
        # Each variable stands for its own logarithm.
        self.known: dict[Node, Node] = {x: x for x in positive}
        self.facts: list[Node] = []

    def condition(self, node: Node) -> Node:
        if node.op not in ("lt", "le", "eq"):
            raise Unsupported(node.op)
        return apply(node.op, *map(self.of, node.args))

    def of(self, node: Node) -> Node:
        if node not in self.known:
            low, room = self.bounds(node)
            excess = graph.variable(f"excess {len(self.known)}")
            self.facts += [relation(excess, ">=", 0), relation(excess, "<=", 1)] * room
            self.known[node] = low + excess if room else low
        return self.known[node]

    def bounds(self, node: Node) -> tuple[Node, bool]:
        """A lower bound, and whether the logarithm may exceed it by up to 1."""
        if isinstance(value := node.value, Fraction) and value > 0:
            low = value.numerator.bit_length() - value.denominator.bit_length()
            low -= Fraction(2) ** low > value
            return graph.const(low), Fraction(2) ** low < value
        if node.op == "abs" or (node.op == "max" and node.args[1] is graph.ZERO):
            return self.of(node.args[0]), False
        if node.op == "sqrt" or (node.op == "pow" and node.args[1].value is not None):
            return self.of(node.args[0]) * (node.args[1] if node.op == "pow" else Fraction(1, 2)), False
        if node.op not in _IN_LOGARITHMS:
            raise Unsupported(node.op)
        return apply(_IN_LOGARITHMS[node.op], *map(self.of, node.args)), node.op == "add"
