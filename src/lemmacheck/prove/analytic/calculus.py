"""Steps that follow one variable: monotonicity from an anchor, and concavity between two ends.

Each shows afresh that the function is differentiable on the whole segment and continuous at its ends.
"""

import contextlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import Any, NamedTuple

from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.goals import Goal, Step, Steps, by_sign, in_two, is_function, regularity_goals
from lemmacheck.prove.analytic.limits import limit
from lemmacheck.prove.analytic.regions import Region
from lemmacheck.prove.analytic.solving import likely_zeros
from lemmacheck.prove.analytic.terms import POSITIVE, Inequality, difference, signed, variables
from lemmacheck.terms import graph
from lemmacheck.terms.derivatives import derivative_formula
from lemmacheck.terms.graph import Node
from lemmacheck.terms.quotients import Quotient, by_power, unknowns_in

_ANCHORS_PER_VARIABLE, _LONGEST_SPLIT = 2, 12


class _Start(NamedTuple):
    """The value at an anchor or an end, with what makes it the limit of the function there."""

    value: Node
    conditions: tuple[Goal, ...]
    is_limit: bool


def monotonicity(goal: Goal) -> Steps:
    """A goal with several factors leaves to its main factor each variable that the others do not contain."""
    algebra = goal.algebra
    factors = [algebra.expanded(factor) for factor, _ in algebra.factored(algebra.form)[1]]
    shared = [x for x in goal.variables if sum(x in variables(factor) for factor in factors) >= min(2, len(factors))]
    yield from _monotone(goal, shared)


def isolation(goal: Goal) -> Steps:
    """Divides by the coefficient of a function, so that one derivative removes the function or makes it a factor."""
    algebra, region, top = goal.algebra, goal.region, goal.algebra.form.top
    divisors: dict[Node, dict[Node, None]] = {}
    for index in unknowns_in(top) if algebra.form.bottom.is_one() else ():
        if is_function(atom := algebra.atoms[index]):
            parts = by_power(top, index)
            options: list[Any] = [parts[max(parts)]]
            if atom.kind == "exp":
                options = [parts[k] * Quotient.ring.gen(index) ** k for k in (max(parts), min(parts))]
                options.append(Quotient.ring.gen(index) ** max(parts))
            for divisor in [option / option.leading_coefficient() for option in options]:
                node = algebra.expanded(divisor)
                divisors.setdefault(node, {}).update((x, None) for x in atom.variables if x in variables(node))
    for divisor, xs in divisors.items():
        known = region.sign(divisor) if xs else 0
        if xs and (abs(known) == terms.NONNEGATIVE or not (sign := region.samples.sign(divisor))):
            is_simple = len(terms.parts(divisor)) <= _LONGEST_SPLIT
            yield by_sign(goal, divisor, cost=1) if is_simple else None
        elif xs:
            positive = signed(known or sign, divisor)
            for step in _monotone(goal.of(goal.normal / positive), xs):
                yield step and replace(
                    step,
                    text="divide by {}; then " + step.text,
                    nodes=(positive, *step.nodes),
                    conditions=(Goal(positive, True, region), *step.conditions),
                    cost=step.cost - 0.2,
                )


def _monotone(goal: Goal, xs: Collection[Node]) -> Steps:
    function, options = goal.normal, []
    for x in [x for x in terms.movable(function) if x in xs]:
        slope = derivative_formula(function, x)
        options += [(*rank, x, slope, anchor) for rank, anchor in _anchors(goal, x, slope)]
        yield None
    for *_, x, slope, anchor in sorted(options, key=lambda option: option[:2]):
        with contextlib.suppress(Unsupported):
            yield from _from_anchor(goal, x, slope, anchor)
        yield None


def _anchors(goal: Goal, x: Node, slope: Node) -> list[tuple[tuple[int, int], Node | None]]:
    """The best few points from which the function seems to rise. None stands for infinity."""
    region, samples, function = goal.region, goal.region.samples, goal.normal
    trend, slopes = samples.sign(slope), samples.signs(slope)
    ends = [bound.node for bound in region.ends(x, trend > 0)] if trend else []
    found: list[tuple[tuple[int, int], Node | None]] = []

    def consider(anchors: Iterable[Node]) -> None:
        for anchor in anchors:
            if any(anchor is known for _, known in found) or x in variables(anchor) or not terms.is_smooth(anchor):
                continue
            if (samples.signs(difference(x, anchor)) * slopes < 0).any() or samples.is_often_undefined(anchor):
                continue
            if trend and anchor not in ends and not region.sign(difference(x, anchor)):
                continue
            value = terms.substitute(function, x, anchor)
            if samples.is_often_undefined(value):
                found.extend([((2, 0), anchor)] * (anchor in ends))
            elif samples.sign(value) == 1:
                found.append(
                    ((int(samples.signs(value).any()), len(terms.parts(slope)) + len(terms.parts(anchor))), anchor)
                )

    consider([*ends, graph.ZERO, graph.ONE, *variables(function)])
    if not any(rank[0] == 0 for rank, _ in found):
        if not trend or not found:
            consider(likely_zeros(slope, x, region))
        for part in terms.parts(function):
            if not found and terms.is_transcendental(part) and x in variables(part) and len(variables(part)) > 1:
                consider(likely_zeros(part.args[0] - 1 if part.op == "log" else part.args[0], x, region))
    if trend and not ends:
        found.append(((2, 1), None))
    return sorted(found, key=lambda option: option[0])[:_ANCHORS_PER_VARIABLE]


def _from_anchor(goal: Goal, x: Node, slope: Node, anchor: Node | None) -> Iterator[Step]:
    region, others = goal.region, goal.region.without(x)
    if anchor is None:
        sides = [region.samples.sign(slope)]
    else:
        position = region.sign(difference(x, anchor))
        sides = [side for side in (1, -1) if side * position >= 0]
    start = _start(goal, x, anchor, sides, others)
    segments = [_segment(region, others, x, anchor, side) for side in sides]
    conditions = start.conditions + tuple(
        c for s in segments for c in regularity_goals(terms.regularity(goal.normal, x), s)
    )
    for node, strict, where in conditions:
        # A condition on the other variables that fails only at an edge leaves that edge as a case of its own.
        if (
            strict
            and x not in variables(node)
            and where.samples.refute(node, strict)
            and not where.samples.refute(node)
        ):
            yield replace(by_sign(goal, node, cost=0.3), conditions=regularity_goals(terms.regularity(node), region))
            return
    is_apart = anchor is None or abs(position) == POSITIVE
    starts_above = bool(others.samples.signs(start.value).any())
    for steep in [False] if not goal.strict else [False] * starts_above + [True] * is_apart:
        rises = (Goal(signed(side, slope), steep, segment) for side, segment in zip(sides, segments, strict=True))
        needs = (Goal(start.value, goal.strict and not steep, others), *rises)
        place = "{}" if anchor else "infinity" if sides[0] < 0 else "minus infinity"
        text = f"by the sign of its derivative it is least {'as {} tends to' if start.is_limit else 'at {} ='} {place}"
        nodes: tuple[Node, ...] = (x, anchor) if anchor else (x,)
        level = others.normal(start.value)
        if not variables(level) and not start.is_limit:
            text, nodes = text + ", where it is {}", (*nodes, level)
        yield Step("derivatives", text, nodes, needs, conditions)


def _start(goal: Goal, x: Node, anchor: Node | None, sides: list[int], others: Region) -> _Start:
    function = goal.normal
    if anchor is not None:
        value = terms.substitute(function, x, anchor)
        if not goal.region.samples.is_often_undefined(value):
            return _Start(value, regularity_goals(terms.regularity(value), others), False)
    if len(sides) > 1:
        raise Unsupported("the function has no value at the anchor")
    apart = [*terms.regularity(anchor), (signed(sides[0], difference(x, anchor)), ">")] if anchor else []
    return _Start(limit(function, x, anchor, sides[0], others), regularity_goals(apart, goal.region), True)


def _segment(region: Region, others: Region, x: Node, anchor: Node | None, side: int) -> Region:
    """Holds the points strictly between the anchor and any point of the region on this side of it."""
    far = [Inequality(bound.inequality.node, True) for bound in region.ends(x, is_lower=side < 0)]
    return others.assuming(*far, *([Inequality(signed(side, difference(x, anchor)), True)] if anchor else []))


def concavity(goal: Goal) -> Steps:
    region, function = goal.region, goal.normal
    for x in terms.movable(function):
        lows, highs = ([b.node for b in region.ends(x, side) if terms.is_smooth(b.node)] for side in (True, False))
        if not lows or not highs:
            continue
        bend = -derivative_formula(derivative_formula(function, x), x)
        yield None
        if region.samples.sign(bend) != 1:
            continue
        others = region.without(x)
        for low, high in [(low, high) for low in lows[:2] for high in highs[:2]]:
            between = others.assuming(Inequality(difference(x, low), True), Inequality(difference(high, x), True))
            try:
                starts = [_start(goal, x, end, [side], others) for end, side in ((low, 1), (high, -1))]
            except Unsupported:
                continue
            conditions = (
                regularity_goals(terms.regularity(function, x), between) + starts[0].conditions + starts[1].conditions
            )
            needs = (*(Goal(start.value, goal.strict, others) for start in starts), Goal(bend, False, between))
            yield Step("concavity", "it is concave in {}, so least at {} or at {}", (x, low, high), needs, conditions)


def turning_points(goal: Goal) -> Steps:
    """Splits by whether the derivative's zero lies within a bound, and by which of two bounds is the tighter."""
    region, function = goal.region, goal.normal
    for x in terms.movable(function):
        slope = derivative_formula(function, x)
        zeros = [] if region.samples.sign(slope) else likely_zeros(slope, x, region)
        zeros = [zero for zero in zeros if terms.is_smooth(zero) and not region.samples.is_often_undefined(zero)]
        lows, highs = ([end.node for end in region.ends(x, side)] for side in (True, False))
        pairs = [
            *product(zeros, lows + highs),
            *combinations(lows, 2),
            *combinations(highs, 2),
            *combinations(zeros, 2),
        ]
        cuts = [region.normal(a - b) for a, b in pairs if terms.is_smooth(a - b) and not region.samples.sign(a - b)]
        for cut in list(dict.fromkeys(cuts))[:2]:
            yield replace(in_two(goal, cut), conditions=regularity_goals(terms.regularity(cut), region))
        yield None
