"""Reads a sequent as goals on a region."""

import math
from collections.abc import Iterator
from itertools import accumulate

from flint import fmpq

from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.goals import Goal, Step
from lemmacheck.prove.analytic.regions import Region, Regions
from lemmacheck.prove.analytic.terms import Inequality, difference, negative
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply
from lemmacheck.terms.intervals import ABOVE, BELOW, Interval, closed
from lemmacheck.terms.sequent import Sequent, conjuncts

_MOST_FACTS, _MOST_NODES, _MOST_PEELED = 60, 1500, 12


def inequalities(condition: Node) -> list[Inequality]:
    """They all hold exactly where the condition does."""
    if condition.op in ("lt", "le", "eq"):
        gap = difference(condition.args[1], condition.args[0])
        return [Inequality(gap, condition.op == "lt")] + [Inequality(negative(gap), False)] * (condition.op == "eq")
    if condition.op == "not" and condition.args[0].op == "eq":
        return [Inequality(apply("abs", difference(*condition.args[0].args)), True)]
    return [Inequality(apply("where", condition, 1, -1), True)]


def region_of(sequent: Sequent, regions: Regions) -> Region:
    """It holds every point that meets the facts, with the ranges of integers rounded inwards."""
    conditions = sorted(conjuncts(sequent.facts), key=lambda condition: len(terms.parts(condition)))[:_MOST_FACTS]
    sizes = accumulate(len(terms.parts(condition)) for condition in conditions)
    conditions = [condition for condition, size in zip(conditions, sizes, strict=True) if size <= _MOST_NODES]
    facts = [fact for condition in conditions for fact in inequalities(_cleared(condition, regions))]
    region = regions.region({}, facts)
    rounded = {x: _whole_numbers(span) for x, span in region.box.items() if x.data in sequent.integers}
    return regions.region(region.box | rounded, facts) if rounded and not region.is_empty else region


def _cleared(condition: Node, regions: Regions) -> Node:
    """An equation holds without its denominators, whose signs may not be known."""
    normal = regions.everywhere.normal(difference(*condition.args)) if condition.op == "eq" else condition
    return apply("eq", normal.args[0], 0) if normal.op == "div" else condition


def _whole_numbers(span: Interval) -> Interval:
    low = span.low if span.low is BELOW else fmpq(span.low.floor() + 1 if span.low_open else span.low.ceil())
    high = span.high if span.high is ABOVE else fmpq(span.high.ceil() - 1 if span.high_open else span.high.floor())
    return closed(low, high)


def openings(sequent: Sequent, region: Region) -> Iterator[Step]:
    """Ways to start, any one of which proves the sequent's goal."""
    goals = tuple(Goal(*inequality, region) for inequality in inequalities(sequent.goal))
    if sequent.goal.op == "not" and goals[0].node.op == "abs":
        inner = goals[0].node.args[0]
        if sign := region.rough_sign(inner) or region.samples.sign(inner):
            goals = (goals[0].of(terms.signed(sign, inner)),)
    yield Step("", "" if len(goals) == 1 else "show an inequality in each direction", needs=goals, cost=0)
    if len(goals) == 1 and sequent.integers:
        yield from _first_integers(goals[0], [x for x in terms.variables(goals[0].node) if x.data in sequent.integers])


def _first_integers(goal: Goal, integers: list[Node]) -> Iterator[Step]:
    """What holds for whole numbers may fail between the first few of them, so these become cases of their own."""
    region = goal.region
    if region.rough_sign(goal.node) > goal.strict or not region.samples.refute(goal.node):
        return
    for n in integers:
        for edge in region.edges(n)[:1]:
            step = 1 if edge.is_lower else -1
            # Another integer's bound can have moved this one off the whole numbers again.
            first = step * math.ceil(step * edge.node.value)
            for count in range(1, _MOST_PEELED + 1):
                rest = goal.assuming(Inequality(step * (n - first) - count, False))
                if rest.region.is_empty or not rest.region.samples.refute(goal.node):
                    firsts = (goal.assuming(*inequalities(apply("eq", n, first + step * k))) for k in range(count))
                    text = "take the whole values of {} before {} one by one, and let it be any real from there on"
                    yield Step("cases", text, (n, graph.const(first + step * count)), (*firsts, rest), cost=0)
                    break
