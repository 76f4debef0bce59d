"""Changes of variable that leave fewer variables, or fewer inside functions."""

import itertools
from fractions import Fraction

import numpy as np

from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.goals import Goal, Step, Steps, by_sign, is_function
from lemmacheck.prove.analytic.solving import implied_bounds
from lemmacheck.prove.analytic.terms import POSITIVE, Inequality, variables
from lemmacheck.terms import graph
from lemmacheck.terms.derivatives import derivative_formula
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import Interval
from lemmacheck.terms.quotients import unknowns_in

_MOST_TRIALS = 8


def renamings(goal: Goal) -> Steps:
    found = 0
    for x, node in _candidates(goal)[:_MOST_TRIALS]:
        yield (step := _put(goal, [(x, node)]))
        if (found := found + bool(step)) == 2:
            return


def _candidates(goal: Goal) -> list[tuple[Node, Node]]:
    """Terms that might take the place of a variable: functions, their arguments, and ratios under logarithms."""
    algebra, parts = goal.algebra, terms.parts(goal.normal)
    atoms = [algebra.atoms[index] for index in unknowns_in(algebra.form.top)]
    inner = [part.args[0] for part in parts if terms.is_transcendental(part) or part.op == "sqrt"]
    logs = [part.args[0] for part in parts if part.op == "log" and variables(part)]
    inner += [a / b for a, b in itertools.combinations(logs, 2) if len(logs) <= 3]
    options = []
    for node in dict.fromkeys(inner):
        if len(variables(node)) > 1:
            options += [(x, node) for x in sorted(variables(node), key=lambda x: sum(x in p.args for p in parts))[:2]]
    for x in variables(goal.normal):
        holders = [atom for atom in atoms if x in atom.variables]
        is_alone = holders and (len(holders) == 1 or all(atom.kind == "exp" for atom in holders))
        if is_alone and is_function(holders[0]) and all(x not in variables(fact.node) for fact in goal.region.facts):
            options.insert(0, (x, holders[0].power(1)))
    return options


def symmetries(goal: Goal) -> Steps:
    """Measures the variables against one of them, if scaling or shifting them together only scales the goal."""
    region, function = goal.region, goal.normal
    xs = variables(function)
    if len(xs) < 2 or len(terms.movable(function)) < len(xs):
        return
    slopes = [derivative_formula(function, x) for x in xs]
    for is_scaling in (True, False):
        rates = [x * slope if is_scaling else slope for x, slope in zip(xs, slopes, strict=True)]
        weights = dict(zip(xs, _relation(goal, [*rates, function]), strict=False))
        units = [x for x, w in weights.items() if w and all((other / w).denominator == 1 for other in weights.values())]
        if sum(map(bool, weights.values())) < 2 or not units:
            continue
        unit = max(units[::-1], key=lambda x: (abs(region.rough_sign(x)), region.span(x).is_bounded is False))
        if is_scaling and abs(region.rough_sign(unit)) != POSITIVE:
            yield by_sign(goal, unit, cost=0.3)
            continue
        others = [(x, w / weights[unit]) for x, w in weights.items() if w and x is not unit]
        yield _put(goal, [(x, region.normal(x / unit**k if is_scaling else x - k * unit)) for x, k in others])


def _relation(goal: Goal, nodes: list[Node]) -> list[Fraction]:
    """Small weights under which the nodes seem to sum to zero, or none."""
    samples = goal.region.samples
    with np.errstate(all="ignore"):
        rows = np.array([samples.value(node) for node in nodes]).T
        rows = rows / abs(rows).max(1, keepdims=True)
        rows = rows[samples.inside & np.isfinite(rows).all(1) & (abs(samples.margins(nodes[-1])) > 1e-5)][:40]
    goal.region.charge(0.3)
    for count in range(2, len(nodes) + 1 if len(rows) > 2 * len(nodes) else 0):
        _, sizes, directions = np.linalg.svd(rows[:, -count:], full_matrices=False)
        if (
            sizes[-1] < 1e-7 * sizes[0]
            and abs(directions[-1, 0]) > 1e-3
            and (abs(directions[-1, :-1]) > 1e-3).sum() > 1
        ):
            found = [Fraction(weight).limit_denominator(6) for weight in directions[-1] / directions[-1, 0]]
            return [Fraction(0)] * (len(nodes) - count) + found
    return []


def _put(goal: Goal, changes: list[tuple[Node, Node]]) -> Step | None:
    """New variables for terms that have a value wherever the goal has, each in place of an old variable."""
    changed, nodes = goal, list[Node]()
    for x, node in changes:
        new = changed.fresh_variable(avoiding=goal)
        region = changed.region.with_variable(new, range_of(node, changed))
        bounds = [b for gap in (new - node, node - new) for b in implied_bounds(Inequality(gap, False), [x], region)]
        if len(bounds) != 2 or bounds[0].node is not bounds[1].node or bounds[0].is_lower == bounds[1].is_lower:
            return None
        changed = changed._replace(region=region).replacing(x, bounds[0].node)
        nodes += [new, node]
    if changed.shape[:2] >= goal.shape[:2]:
        return None
    return Step("", "put " + ", ".join(["{} = {}"] * len(changes)), tuple(nodes), (changed,), cost=0.2)


def range_of(node: Node, goal: Goal) -> Interval:
    """Its enclosure, sharpened by how it compares with 0 and 1."""
    span = goal.region.enclose(node)._replace(total=True)
    for level in (graph.ZERO, graph.ONE):
        at = goal.region.enclose(level).low
        if span.low <= at <= span.high and (sign := goal.region.sign(terms.difference(node, level))):
            strict = abs(sign) == POSITIVE
            span = span.meet(Interval(low=at, low_open=strict) if sign > 0 else Interval(high=at, high_open=strict))
    return span
