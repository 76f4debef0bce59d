"""Proves a <= C*b among positive quantities by their orders of magnitude.

In logarithms to base 2 a product is a sum, and a sum is the larger term plus at most 1. What remains is linear.
"""

import math
from fractions import Fraction

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.portfolio import settle
from lemmacheck.prove.smt.solver import solve
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node
from lemmacheck.terms.sequent import Sequent, conjuncts

_ARGUMENT = (
    "All quantities are positive. In logarithms a product is a sum, and a sum exceeds its larger term by at most "
    "log 2; Z3 shows that the resulting linear inequalities imply the claim."
)


def prove_by_orders(sequent: Sequent, budget: Budget) -> Proof | None:
    positive = [x for x in sequent.variables if settle(sequent.asking(graph.relation(x, ">", 0)), budget)]
    logarithms = _Logarithms(positive)
    try:
        goal = " ".join(logarithms.condition(part) for part in conjuncts([sequent.goal]))
    except Unsupported:
        return None
    if not goal or any(node.op == "whole" for node in graph.order([sequent.goal])):
        return None
    for fact in sequent.facts:
        try:
            logarithms.lines.append(f"(assert {logarithms.condition(fact)})")
        except Unsupported:
            continue
    script = "\n".join(["(set-logic QF_LRA)", *logarithms.lines, f"(assert (not (and true {goal})))", "(check-sat)"])
    return (
        Proof("orders of magnitude, z3", _ARGUMENT, queries=(script,))
        if solve(script, budget).status == "unsat"
        else None
    )


def _number(value: Fraction | int) -> str:
    size = f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
    return size if value >= 0 else f"(- {size})"


class _Logarithms:
    """Whatever gets a logarithm here is defined and positive."""

    def __init__(self, positive: list[Node]) -> None:
        self.positive = positive
        self.lines: list[str] = []
        self.names: dict[Node, str] = {}

    def condition(self, node: Node) -> str:
        if node.op not in ("lt", "le", "eq"):
            raise Unsupported(node.op)
        symbol = {"lt": "<", "le": "<=", "eq": "="}[node.op]
        return f"({symbol} {self.of(node.args[0])} {self.of(node.args[1])})"

    def of(self, node: Node) -> str:
        if node not in self.names:
            low, high = self.bounds(node)
            name = self.names[node] = f"m{len(self.names)}"
            self.lines.append(f"(declare-const {name} Real)")
            if low:
                self.lines.append(f"(assert (and (<= {low} {name}) (<= {name} {high})))")
        return self.names[node]

    def bounds(self, node: Node) -> tuple[str, str]:
        if node in self.positive:
            return "", ""
        if isinstance(value := node.value, Fraction) and value > 0:
            low = math.floor(math.log2(value.numerator) - math.log2(value.denominator)) - 1
            while Fraction(2) ** (low + 1) <= value:
                low += 1
            return _number(low), _number(low + (Fraction(2) ** low < value))
        if node.op == "abs" or (node.op == "max" and node.args[1] is graph.ZERO):
            exact = self.of(node.args[0])
        elif node.op == "sqrt" or (node.op == "pow" and node.args[1].value is not None):
            exact = f"(* {_number(node.args[1].value if node.op == 'pow' else Fraction(1, 2))} {self.of(node.args[0])})"
        elif node.op in ("mul", "div"):
            exact = f"({'+' if node.op == 'mul' else '-'} {self.of(node.args[0])} {self.of(node.args[1])})"
        elif node.op in ("add", "min", "max"):
            a, b = map(self.of, node.args)
            exact = f"(ite ({'<' if node.op == 'min' else '>'} {a} {b}) {a} {b})"
        else:
            raise Unsupported(node.op)
        return exact, f"(+ {exact} 1.0)" if node.op == "add" else exact
