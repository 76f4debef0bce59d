"""Steps that split a region or simplify it: kinks, equalities, unused variables, and trading the goal for a fact."""

from collections.abc import Iterator

from lemmacheck.language import graph
from lemmacheck.language.graph import FALSE, ONE, TRUE, ZERO, Node
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.goals import Goal, Step, Steps, by_sign
from lemmacheck.prove.analytic.terms import NONNEGATIVE, Inequality, difference, negative, variables

_MOST_LEVELS = 4


def pinned(goal: Goal) -> Steps:
    region, found = goal.region, []
    for x in dict.fromkeys([*variables(goal.node), *region.variables]):
        uppers = [bound.node for bound in region.ends(x, is_lower=False)]
        found += [(x, bound.node) for bound in region.ends(x, is_lower=True) if bound.node in uppers][:1]
    found.reverse()
    found.sort(key=lambda pin: (len(variables(pin[1])) > 0, terms.parts(goal.node).count(pin[0]), pin[1].partial))
    for rank, (x, value) in enumerate(found[:3]):
        yield Step("", "substitute {} = {}", (x, value), (goal.replacing(x, value),), cost=2 * rank - 0.5)


def unused_variables(goal: Goal) -> Steps:
    region = goal.region
    unused = [x for x in region.variables if x not in variables(goal.node)]
    for x in unused:
        region = region.without(x)
    if unused:
        yield Step(
            "", "drop the variables that only the assumptions mention", (), (goal._replace(region=region),), cost=0
        )


def kinks(goal: Goal) -> Steps:
    for root in (goal.node, goal.normal):
        for node in _always_evaluated(root):
            if step := _split(goal.of(root), node):
                yield step
                return


def kinks_in_facts(goal: Goal) -> Steps:
    for fact in goal.region.facts[:6]:
        if step := next(filter(None, (_split(goal, node) for node in _always_evaluated(fact.node))), None):
            yield step


def _always_evaluated(root: Node) -> Iterator[Node]:
    """The nodes that have a value wherever the root has, operands first."""
    seen = set()

    def visit(node: Node) -> Iterator[Node]:
        if node not in seen:
            seen.add(node)
            for arg in node.args[:1] if node.op in ("where", "and", "or") else node.args:
                yield from visit(arg)
            yield node

    return visit(root)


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
            high, low = (a, -a) if node.op == "abs" else (a, b) if node.op == "max" else (b, a)
            cases = [((below.opposite,), high), ((below,), low)]
        case "lt" | "le":
            test = below if node.op == "lt" else above.opposite
            cases = [((test,), TRUE), ((test.opposite,), FALSE)]
        case "eq" | "sign":
            values = (FALSE, FALSE, TRUE) if node.op == "eq" else (ONE, -ONE, ZERO)
            cases = list(zip([(above,), (below,), level], values, strict=True))
        case "floor":
            return _levels(goal, node)
        case "pow" if b.value is None and goal.region.sign(a) == NONNEGATIVE and variables(a):
            cases = [((above,), node), (level, ZERO**b)]
        case _:
            return None
    needs = tuple(goal.assuming(*facts).replacing(node, value) for facts, value in cases)
    return Step("cases", "split by the sign of {}", (gap,), needs, cost=0)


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
    goal = goal._replace(
        region=goal.region.atlas.region({**goal.region.box, level: span._replace(total=True)}, goal.region.facts)
    )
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
            cuts.append(x - terms.fraction((span.low + span.high) / 2).limit_denominator(64))
    for cut in [cut for cut in dict.fromkeys(cuts) if not region.samples.sign(cut)][:8]:
        needs = tuple(goal.assuming(Inequality(side, False)) for side in (cut, negative(cut)))
        yield Step("cases", "split by the sign of {}", (cut,), needs, cost=1.5)
