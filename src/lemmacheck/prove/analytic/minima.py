"""Settles a box around a point at which a goal in several variables is tight, by its second derivatives there."""

from collections.abc import Mapping
from typing import Any

from flint import arb, fmpq

from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.goals import Goal
from lemmacheck.terms import graph
from lemmacheck.terms.derivatives import derivative_formula
from lemmacheck.terms.exact import sign_of
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import Interval, closed, enclose

_RADII = [fmpq(1, 4**k) for k in range(1, 9)]


def basin(goal: Goal, point: Mapping[Node, Node]) -> dict[Node, Interval] | None:
    """A box around the point, in all the goal's variables, on which the goal holds within its region.

    By Taylor's theorem it is enough that the goal holds at the point, that the gradient vanishes or points into the
    region, and that the Hessian is positive definite on the box.
    """
    region = goal.region
    region.charge(0.05 * len(terms.parts(goal.node)))
    function = goal.node if terms.is_smooth(goal.node) else goal.normal
    level = sign_of(graph.replace([function], point)[0]) if terms.movable(function) else None
    if level is None or level < 0 or (level == 0 and goal.strict and not _is_outside(goal, point)):
        return None
    slopes = {x: derivative_formula(function, x) for x in point}
    pushes = [_push(goal, x, point[x], graph.replace([slope], point)[0]) for x, slope in slopes.items()]
    if None in pushes:
        return None
    hessian = [[derivative_formula(slope, y) for y in list(point)[: i + 1]] for i, slope in enumerate(slopes.values())]
    centre = {x: enclose(at, {}) for x, at in point.items()}
    for radius in _RADII:
        box = {x: closed(at.low - radius, at.high + radius) for x, at in centre.items()}
        known: dict[Node, Interval] = {}
        rows = [[enclose(entry, box, known) for entry in row] for row in hessian]
        region.charge(0.02 * len(known))
        is_smooth = all(enclose(node, box, known).total for node in (function, *slopes.values()))
        if is_smooth and all(entry.total and entry.is_bounded for row in rows for entry in row):
            matrix = [[arb(entry.low).union(arb(entry.high)) for entry in row] for row in rows]
            # Since |h| < 2 radius, a slope g into the region gives g |h| >= (g / radius) h^2 / 2.
            for row, push in zip(matrix, pushes, strict=True):
                row[-1] += push / radius
            if _is_positive_definite(matrix):
                return box
    return None


def _is_outside(goal: Goal, point: Mapping[Node, Node]) -> bool:
    region = goal.region
    facts = [*region.facts, *(edge.inequality for x in point for edge in region.edges(x))]
    values = [(graph.replace([fact.node], point)[0], fact.strict) for fact in facts]
    return any(not terms.variables(value) and sign_of(value) in (-1, 0)[: 1 + strict] for value, strict in values)


def _push(goal: Goal, x: Node, at: Node, slope: Node) -> Any:
    """A lower bound of the slope's size if it vanishes or points into the region, and otherwise None."""
    goal.region.charge(0.05 * len(terms.parts(slope)))
    if not (sign := sign_of(slope)):
        return None if sign is None else fmpq(0)
    ends = [end.node for end in goal.region.ends(x, is_lower=sign > 0) if not terms.variables(end.node)]
    return max(enclose(sign * slope, {}).low, fmpq(0)) if any(sign_of(at - end) == 0 for end in ends) else None


def _is_positive_definite(lower: list[list[Any]]) -> bool:
    """Gaussian elimination in balls, on the lower triangle of a symmetric matrix."""
    for k, row in enumerate(lower):
        if not row[k] > 0:
            return False
        for i in range(k + 1, len(lower)):
            for j in range(k + 1, i + 1):
                lower[i][j] -= lower[i][k] * lower[j][k] / row[k]
    return True
