"""Steps that restate a goal: factoring, logarithms, exponentials, and changes of variable."""

import itertools
from collections.abc import Iterator

import numpy as np

from lemmacheck.backends.intervals import Interval
from lemmacheck.language import graph
from lemmacheck.language.graph import Node, apply
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.goals import Goal, Step, Steps, by_sign, is_function
from lemmacheck.prove.analytic.quotients import grouped, used
from lemmacheck.prove.analytic.solving import implied_bounds
from lemmacheck.prove.analytic.terms import POSITIVE, Inequality, negative, signed, variables

_MOST_TRIALS = 8


def factors(goal: Goal) -> Steps:
    algebra, region = goal.algebra, goal.region
    scale, found = algebra.factored(algebra.form)
    if not scale or [power for _, power in found] in ([], [1]):
        return
    needs, changing, direction = [], [], 1 if scale > 0 else -1
    for factor, power in found:
        node, strict = algebra.expanded(factor), goal.strict and power > 0
        if power % 2 == 0 and not strict:
            continue
        known = region.rough_sign(node)
        sign = (1 if known > 0 else -1) if known else region.samples.sign(node)
        direction *= sign if power % 2 else 1
        changing += [node] * (not sign)
        needs.append(Goal(signed(sign, node), strict, region))
    if changing:
        yield by_sign(goal, min(changing, key=lambda node: len(terms.parts(node))), cost=0.3)
    elif direction > 0:
        yield Step("", "take the factors one by one", (), tuple(needs), cost=0)


def logarithms(goal: Goal) -> Steps:
    algebra, region = goal.algebra, goal.region
    if not algebra.form.bottom.is_one() or not (sides := algebra.two_sides(algebra.form.top)):
        return
    if not any(algebra.atoms[i].kind == "exp" or algebra.atoms[i].fineness > 2 for i in used(algebra.form.top)):
        return
    larger, smaller = sorted(map(algebra.expanded, sides), key=lambda side: -region.samples.signs(side).sum())
    smaller = negative(smaller)
    for side in (smaller, larger):
        if (sign := region.sign(side)) != POSITIVE and (sign or not region.samples.sign(side)):
            yield by_sign(goal, side)
            return
    ratio = goal.of(apply("log", larger) - apply("log", smaller))
    conditions = Goal(larger, True, region), Goal(smaller, True, region)
    yield Step("", "compare the logarithms of {} and {}", (larger, smaller), (ratio,), conditions, cost=0.2)


def exponentials(goal: Goal) -> Steps:
    """A sum of logarithms with constant weights is the logarithm of a product."""
    algebra, top = goal.algebra, goal.algebra.form.top
    logs = [i for i in used(top) if algebra.atoms[i].kind == "log" and algebra.atoms[i].variables]
    groups = grouped(top, logs)
    if (
        logs
        and algebra.form.bottom.is_one()
        and all(sum(k) <= 1 and (c.is_constant() or not sum(k)) for k, c in groups.items())
    ):
        rest = groups.get((0,) * len(logs), 0 * top)
        is_plain = not any(algebra.atoms[i].variables for i in used(rest))
        whole = algebra.expanded(
            top / abs(min([c.leading_coefficient() for k, c in groups.items() if sum(k)], key=abs))
        )
        yield Step("", "exponentiate", (), (goal.of(apply("exp", whole) - 1),), cost=0 if is_plain else 2.5)


def substitutions(goal: Goal) -> Steps:
    weight = goal.weight
    for changed, nodes in itertools.chain(_symmetries(goal), itertools.islice(_renamings(goal), _MOST_TRIALS)):
        is_simpler = changed and changed.weight < weight - 0.4
        text = "put " + ", ".join(["{} = {}"] * (len(nodes) // 2))
        yield Step("", text, nodes, (changed,), cost=0.2) if changed and is_simpler else None


def _renamings(goal: Goal) -> Iterator[tuple[Goal | None, tuple[Node, ...]]]:
    algebra, parts = goal.algebra, terms.parts(goal.normal)
    atoms = [algebra.atoms[index] for index in used(algebra.form.top)]
    options = []
    for x in variables(goal.normal):
        holders = [atom for atom in atoms if x in atom.variables]
        if holders and is_function(holders[0]) and (len(holders) == 1 or all(atom.kind == "exp" for atom in holders)):
            options.append((x, holders[0].power(1)))
    inner = [part.args[0] for part in parts if terms.is_transcendental(part) or part.op == "sqrt"]
    logs = [part.args[0] for part in parts if part.op == "log" and variables(part)]
    inner += [a / b for a, b in itertools.combinations(logs, 2) if len(logs) <= 4]
    for node in dict.fromkeys(inner):
        if len(variables(node)) > 1:
            options += [(x, node) for x in sorted(variables(node), key=lambda x: sum(x in p.args for p in parts))[:2]]
    for x, node in options:
        yield _renamed(goal, x, node), (goal.fresh_variable(), node)


def _symmetries(goal: Goal) -> Iterator[tuple[Goal | None, tuple[Node, ...]]]:
    """Measures the variables against one of them, if scaling or shifting them all seems to keep the sign."""
    region, xs = goal.region, variables(goal.node)
    for op, group in itertools.product(("div", "sub"), [xs, *itertools.combinations(xs, 2)][: 1 + 6 * (len(xs) > 2)]):
        units = [x for x in group if op == "sub" or abs(region.rough_sign(x)) == POSITIVE]
        if (
            len(group) < 2
            or not units
            or not _is_proportional(goal, {x: 2 * x if op == "div" else x + 1 for x in group})
        ):
            continue
        changed: Goal | None = goal
        nodes: list[Node] = []
        for x in group:
            if changed and x is not units[-1]:
                nodes += [changed.fresh_variable(), apply(op, x, units[-1])]
                changed = _renamed(changed, x, nodes[-1])
        yield changed, tuple(nodes)


def _is_proportional(goal: Goal, moved: dict[Node, Node]) -> bool:
    samples = goal.region.samples
    with np.errstate(all="ignore"):
        ratios = samples.value(graph.replace([goal.node], moved)[0]) / samples.value(goal.node)
        ratios = ratios[samples.inside & (samples.margins(goal.node) > 1e-6) & np.isfinite(ratios)]
    goal.region.charge(0.01 * len(terms.parts(goal.node)))
    return len(ratios) > 3 and bool(np.ptp(ratios) < 1e-5 * abs(ratios[0]))


def _renamed(goal: Goal, x: Node, node: Node) -> Goal | None:
    """With a new variable for the node in place of x, if x can be solved for. The node has a value where the goal has."""
    new = goal.fresh_variable()
    region = goal.region.atlas.region({**goal.region.box, new: range_of(node, goal)}, goal.region.facts)
    bounds = [b for gap in (new - node, node - new) for b in implied_bounds(Inequality(gap, False), [x], region)]
    if len(bounds) == 2 and bounds[0].node is bounds[1].node and bounds[0].is_lower != bounds[1].is_lower:
        return goal._replace(region=region).replacing(x, bounds[0].node)
    return None


def range_of(node: Node, goal: Goal) -> Interval:
    """Its enclosure, sharpened by how it compares with 0 and 1."""
    span = goal.region.enclose(node)._replace(total=True)
    for level in (graph.ZERO, graph.ONE):
        at = goal.region.enclose(level).low
        if span.low <= at <= span.high and (sign := goal.region.sign(terms.difference(node, level))):
            strict = abs(sign) == POSITIVE
            span = span.meet(Interval(low=at, low_open=strict) if sign > 0 else Interval(high=at, high_open=strict))
    return span
