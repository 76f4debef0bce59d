"""Steps that split a region or simplify it: kinks, equalities, unused variables, and trading the goal for a fact."""

from dataclasses import replace
from itertools import pairwise

from flint import fmpq

from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.goals import Goal, Step, Steps, by_sign, in_two
from lemmacheck.prove.analytic.regions import Region
from lemmacheck.prove.analytic.terms import POSITIVE, Inequality, difference, negative, variables
from lemmacheck.terms import graph
from lemmacheck.terms.exact.numbers import fraction
from lemmacheck.terms.graph import FALSE, ONE, PI, TRUE, ZERO, Node
from lemmacheck.terms.intervals import closed
from lemmacheck.terms.scalars import always_read, pieces

_MOST_LEVELS, _PERIODS = 4, (2, 4, 12)


def pins(goal: Goal) -> list[tuple[Node, Node]]:
    """Variables whose bounds meet, with their values, the best to substitute first."""
    region, found = goal.region, []
    for x in dict.fromkeys([*variables(goal.node), *region.variables]):
        uppers = [bound.node for bound in region.ends(x, is_lower=False)]
        found += [(x, bound.node) for bound in region.ends(x, is_lower=True) if bound.node in uppers][:1]
    found.reverse()
    found.sort(
        key=lambda pin: (
            len(variables(pin[1])) > 0,
            pin[1].partial,
            sum(pin[0] in part.args for part in terms.parts(goal.node)),
        )
    )
    return found


def pinned(goal: Goal) -> Steps:
    for rank, (x, value) in enumerate(pins(goal)[:3]):
        yield Step("", "substitute {} = {}", (x, value), (goal.replacing(x, value),), cost=2 * rank - 0.5)


def without_unused(goal: Goal) -> tuple[Region, bool]:
    """The region without the variables that only facts mention, and whether that seems to lose nothing."""
    region, is_exact = goal.region, True
    for x in goal.region.variables:
        if x not in variables(goal.node):
            holders = [bounds for fact, bounds in region.solved.items() if x in variables(fact.node)]
            is_exact &= all(any(bound.variable is x for bound in bounds) for bounds in holders)
            region = region.without(x)
    return region, is_exact


def unused_variables(goal: Goal) -> Steps:
    if (region := without_unused(goal)[0]) is not goal.region:
        yield Step("", "drop the variables that only assumptions mention", (), (goal._replace(region=region),), cost=0)


def has_kink(goal: Goal) -> bool:
    is_kink = (part.op in terms.KINKS or _vanishing(goal, part) for part in terms.parts(goal.normal) if variables(part))
    return any(is_kink)


def _vanishing(goal: Goal, node: Node) -> Node | None:
    """Of a power with a varying exponent: the base if that may be 0 but not less, and if it is 0, the exponent."""
    if node.op != "pow" or node.args[1].value is not None:
        return None
    part = node.args[node.args[0] is ZERO]
    return part if abs(goal.region.sign(part)) != POSITIVE and goal.region.samples.sign(part) == 1 else None


def kinks(goal: Goal) -> Steps:
    for root in (goal.node, goal.normal):
        for node in sorted(always_read(root), key=lambda node: len(terms.parts(node))):
            if step := _split(goal.of(root), node):
                branch = _one_branch(goal.of(root), node)
                yield from (branch, replace(step, cost=2)) if branch else (step,)
                return


def _one_branch(goal: Goal, node: Node) -> Step | None:
    """For a kink that the samples never cross."""
    if node.op not in ("abs", "min", "max"):
        return None
    a, b, high, low = pieces(node)
    gap = difference(a, b)
    if not goal.region.samples.count or not (sign := goal.region.samples.sign(gap)):
        return None
    value = high if sign > 0 else low
    needs = Goal(terms.signed(sign, gap), False, goal.region), goal.of(terms.substitute(goal.node, node, value))
    return Step("", "use {} = {}", (node, value), needs, cost=0)


def kinks_in_facts(goal: Goal) -> Steps:
    nodes = (node for fact in goal.region.facts for node in always_read(fact.node))
    yield next(filter(None, (_split(goal, node) for node in nodes)), None)


def _split(goal: Goal, node: Node) -> Step | None:
    if not node.args:
        return None
    a, b = node.args[0], node.args[-1]
    gap = difference(a, b) if node.op in ("min", "max", "lt", "le", "eq") else a
    above, below = Inequality(gap, True), Inequality(negative(gap), True)
    level = (above.opposite, below.opposite)
    cases: list[tuple[tuple[Inequality, ...], Node]]
    match node.op:
        case "abs" | "min" | "max":
            high, low = pieces(node)[2:]
            cases = [((below.opposite,), high), ((below,), low)]
        case "lt" | "le":
            test = below if node.op == "lt" else above.opposite
            cases = [((test,), TRUE), ((test.opposite,), FALSE)]
        case "eq" | "sign":
            values = (FALSE, FALSE, TRUE) if node.op == "eq" else (ONE, -ONE, ZERO)
            cases = list(zip([(above,), (below,), level], values, strict=True))
        case "floor":
            return _levels(goal, node)
        case "pow" if part := _vanishing(goal, node):
            is_zero = goal.assuming(Inequality(negative(part), False))
            needs = goal.assuming(Inequality(part, True)), is_zero.replacing(node, ONE if a is ZERO else ZERO**b)
            return Step("cases", "split by whether {} is 0", (part,), needs, (Goal(part, False, goal.region),), cost=0)
        case _:
            return None
    parts = tuple(goal.assuming(*facts).replacing(node, value) for facts, value in cases)
    return Step("cases", "split by the sign of {}", (gap,), parts, cost=0)


def _levels(goal: Goal, floor: Node) -> Step:
    inner, span = floor.args[0], goal.region.enclose(floor)

    def at(level: Node) -> Goal:
        return goal.assuming(Inequality(inner - level, False), Inequality(level + 1 - inner, True)).replacing(
            floor, level
        )

    if span.is_bounded and span.high - span.low < _MOST_LEVELS:
        needs = tuple(at(graph.const(level)) for level in range(int(span.low), int(span.high) + 1))
        return Step("cases", "split by the value of {}", (floor,), needs, cost=0)
    level = goal.fresh_variable()
    goal = goal._replace(region=goal.region.with_variable(level, span))
    return Step("", "write {} for {}", (level, floor), (at(level),), cost=0)


def contraposition(goal: Goal) -> Steps:
    is_thin = goal.region.samples.count == 0
    for fact in sorted(goal.region.facts, key=lambda fact: -len(terms.parts(fact.node)))[:4]:
        rest = goal.region.forgetting(fact)
        if is_thin:
            yield Step("", "the assumptions contradict each other", (), (Goal(*fact.opposite, rest),), cost=0)
        if len(terms.parts(fact.node)) > 4:
            need = Goal(*fact.opposite, rest.assuming(goal.inequality.opposite))
            yield Step("", "suppose not, and contradict an assumption", (), (need,))


def closed_ends(goal: Goal) -> Steps:
    for x in variables(goal.node):
        for bound in goal.region.ends(x, True) + goal.region.ends(x, False):
            if not bound.strict:
                yield by_sign(goal, bound.inequality.node, cost=1)


def halves(goal: Goal) -> Steps:
    """Splits where a function is likely to turn: at 0, at 1, where two variables meet, or in the middle."""
    region, xs = goal.region, variables(goal.node)
    cuts = [difference(x, at) for i, x in enumerate(xs) for at in (ZERO, ONE, *xs[:i])]
    for x in xs:
        if (span := region.span(x)).is_bounded:
            cuts.append(x - fraction((span.low + span.high) / 2).limit_denominator(64))
    for cut in [cut for cut in dict.fromkeys(cuts) if not region.samples.sign(cut)][:8]:
        yield in_two(goal, cut, cost=1)


def one_period(goal: Goal) -> Steps:
    region, everywhere = goal.region, goal.region.regions.everywhere
    function = everywhere.normal(goal.normal)
    if not any(part.op in ("sin", "cos") for part in terms.parts(function)):
        return
    for x in variables(function):
        for turns in _PERIODS if x not in region.variables and not region.span(x).is_bounded else ():
            for period in (turns * PI, graph.const(turns)):
                if all(
                    everywhere.normal(terms.substitute(function, x, x + shift)) is function
                    for shift in (period, -period)
                ):
                    reach = region.enclose(period).high.ceil() * fmpq(1, 2)
                    need = Goal(function, goal.strict, region.with_variable(x, closed(-reach, reach)))
                    yield Step("", "it has the period {} in {}", (period, x), (need,), cost=0)
                    return
            yield None


def ordering(goal: Goal) -> Steps:
    """Sorts variables that the goal and its region treat alike."""
    region, regions = goal.region, goal.region.regions
    function = regions.everywhere.normal(goal.normal)

    def are_alike(x: Node, y: Node) -> bool:
        swapped, *nodes = graph.replace([function, *(fact.node for fact in region.facts)], {x: y, y: x})
        facts = (regions.normal(fact._replace(node=node)) for fact, node in zip(region.facts, nodes, strict=True))
        is_same_range = region.span(x) == region.span(y)
        return is_same_range and regions.everywhere.normal(swapped) is function and set(facts) == set(region.facts)

    xs = variables(function)
    for index, first in enumerate(xs):
        if len(alike := [first, *(x for x in xs[index + 1 :] if are_alike(first, x))]) > 1:
            need = goal.of(function).assuming(*(Inequality(b - a, False) for a, b in pairwise(alike)))
            yield Step("", "by symmetry assume " + " <= ".join(["{}"] * len(alike)), tuple(alike), (need,), cost=0.1)
            return
