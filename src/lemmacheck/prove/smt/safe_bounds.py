"""Replaces exp, log and their like by rational bounds, each in the direction that makes a condition harder to meet.

A model of the result should then meet the condition itself. Nothing here is trusted: the point is certified afterwards.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.smt.lemmas import TRANSCENDENTAL, bounds_of, is_exact
from lemmacheck.terms import graph
from lemmacheck.terms.formulas import at
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.signs import Signs

_DIGITS = 6
# The direction in which each operand moves the value, or makes a condition true.
_MONOTONE = {"sub": (1, -1), "neg": (-1,), "lt": (-1, 1), "le": (-1, 1), "not": (-1,), "where": (0, 1, 1)}
_INCREASING = ("add", "min", "max", "sqrt", "floor", "sign", "whole", "and", "or", "every")


def strengthened(conditions: Sequence[Node], centres: Mapping[Node, Fraction]) -> list[Node]:
    """`centres` says, for some operands, where the bounds should be tight."""
    bounds = _Bounds(Signs(conditions), centres)
    return [*(bounds.of(condition, -1) for condition in conditions), *bounds.needs]


def cuts(terms: Sequence[Node], centres: Mapping[Node, Fraction]) -> list[Node]:
    """Conditions that keep each transcendental term between its bounds around the centres."""
    found = []
    for term in (term for term in terms if not _is_rational(term) and graph.variables_in(term)):
        for side, symbol in ((1, "<="), (-1, ">=")):
            bounds = _Bounds(Signs(()), centres)
            within = relation(term, symbol, bounds.of(term, side))
            found.append(apply("or", apply("not", graph.conjunction(bounds.needs)), within))
    return found


def _is_rational(node: Node) -> bool:
    return node.op not in TRANSCENDENTAL and (node.op != "pow" or is_exact(node))


class _Bounds:
    def __init__(self, signs: Signs, centres: Mapping[Node, Fraction]) -> None:
        self.signs, self.centres = signs, centres
        self.found: dict[tuple[Node, int], Node] = {}
        self.needs: list[Node] = []

    def of(self, node: Node, side: int) -> Node:
        """An upper bound for side 1 and a lower one for -1, with false below true. Side 0 asks for a close value."""
        if (node, side) not in self.found:
            if _is_rational(node):
                moves = zip(node.args, self.directions(node), strict=True)
                self.found[node, side] = graph.rebuild(node, [self.of(arg, side * move) for arg, move in moves])
            else:
                self.found[node, side] = self.near(node, side) if graph.variables_in(node) else _number(node, side)
        return self.found[node, side]

    def sign(self, node: Node) -> int:
        possible = self.signs(node)
        return 1 if -1 not in possible else -1 if 1 not in possible else 0

    def directions(self, node: Node) -> Sequence[int]:
        match node.op:
            case "mul":
                return [self.sign(arg) for arg in node.args[::-1]]
            case "div":
                return self.sign(node.args[1]), -self.sign(node.args[0])
            case "abs":
                return [self.sign(node.args[0])]
            case "pow":
                power = node.args[1].value
                return (1 if power > 0 else -1) * (self.sign(node.args[0]) if power % 2 == 0 else 1), 0
        return _MONOTONE.get(node.op) or [int(node.op in _INCREASING)] * len(node.args)

    def near(self, node: Node, side: int) -> Node:
        centres = [graph.const(self.centres.get(arg, arg.value or int(node.op != "exp"))) for arg in node.args]
        value, centre = _number(graph.rebuild(node, centres), side), centres[0]
        if side and node.op in ("log", "exp"):
            sides, x = "<<" if side > 0 else ">>", self.of(node.args[0], side)
            tangent = next(bound.formula for bound in PRIMITIVE[node.op].bounds if bound.sides == sides)
            if node.op == "log":
                return value + at(tangent, x / centre)
            self.needs += [relation(x - centre, "<", 1)] if side > 0 else []
            return value * (at(tangent, x - centre) if side > 0 else apply("max", at(tangent, x - centre), 0))
        if side and node.op in PRIMITIVE and (steepest := PRIMITIVE[node.op].lipschitz):
            return value + side * steepest * apply("abs", self.of(node.args[0], 0) - centre)
        self.needs += [relation(self.of(arg, 0), "==", c) for arg, c in zip(node.args, centres, strict=True)]
        return value


def _number(constant: Node, side: int) -> Node:
    if not (ends := bounds_of(constant, _DIGITS)):
        raise Unsupported("a bound has no value at its centre")
    return graph.const(ends[side > 0])
