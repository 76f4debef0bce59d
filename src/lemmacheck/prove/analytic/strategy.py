"""Which tactics suit a goal, and how long each should wait. Nothing here bears on what counts as a proof."""

from collections.abc import Callable
from typing import TypeAlias

from lemmacheck.prove.analytic import calculus, cases, estimates, leaves, rewriting, substitution, terms
from lemmacheck.prove.analytic.goals import Goal, Steps

Plan: TypeAlias = list[tuple[Callable[[Goal], Steps], float]]

# The delay of a tactic that is all but sure to succeed in the end, if the goal is true.
FAVOURED = -2.0
_MOST_VARIABLES, _MOST_NODES = 12, 2000

_FOR_ANY_FORM: Plan = [
    (cases.one_period, -0.5),
    (substitution.symmetries, -0.4),
    (calculus.monotonicity, 0.7),
    (rewriting.angles, 1),
    (calculus.concavity, 1.2),
    (estimates.simpler_bounds, 1.8),
    (estimates.binomial_bounds, 0),
    (calculus.turning_points, 2),
]
# These wait until the goal has been cleared of denominators and other factors.
_FOR_ONE_FACTOR: Plan = [
    (cases.ordering, 0.2),
    (substitution.renamings, 0.4),
    (rewriting.exponentials, 0.5),
    (rewriting.logarithms, 0.5),
    (calculus.isolation, 0.8),
    (estimates.multiples_of_facts, 1.2),
    (estimates.jensen, 0.6),
    (cases.contraposition, 2),
    (cases.halves, 3),
    (cases.closed_ends, 4),
]


def tactics_for(goal: Goal, is_given: bool) -> Plan:
    region, xs = goal.region, terms.variables(goal.node)
    if len(xs) > _MOST_VARIABLES or len(terms.parts(goal.node)) > _MOST_NODES:
        return []
    has_factors, has_kink = rewriting.has_factors(goal), cases.has_kink(goal)
    smaller, is_exact = cases.without_unused(goal)
    can_drop = (
        smaller is not region and smaller.samples.count > 0 and not smaller.samples.refute(goal.node, goal.strict)
    )
    plan: Plan = [(cases.unused_variables, -1.2 if can_drop else 1)]
    if len(xs) == 1:
        plan.append((leaves.along_line, FAVOURED if is_given and smaller is region else -1))
    if (len(xs) > 1 or len(region.variables) > 1) and (is_given or not has_factors):
        is_roomy = region.samples.least_margin(goal.node) > 1e-7
        is_bounded = all(region.span(x).is_bounded for x in xs)
        is_sure = is_given and is_bounded and (is_roomy or (len(xs) > 3 and not region.facts))
        delay = 2.5 * (not is_roomy) + (2 + 2 * has_kink) * (not is_bounded) + has_kink + bool(cases.pins(goal))
        plan.append((leaves.on_boxes, FAVOURED if is_sure and not can_drop and not cases.pins(goal) else delay))
    # Steps that lose nothing come alone.
    if can_drop and is_exact:
        return plan
    if cases.pins(goal):
        return [*plan, (cases.pinned, -1), (cases.ordering, 0.5)]
    if has_kink:
        return [*plan, (cases.kinks, -0.5)]
    if sum(part.op in terms.KINKS for fact in region.facts for part in terms.parts(fact.node)) in (1, 2):
        return [*plan, (cases.kinks_in_facts, -0.5)]
    plan += [(cases.kinks_in_facts, 1), (rewriting.factors, 0)]
    if not region.samples.count or not xs:
        return [*plan, (cases.contraposition, 0)]
    if has_factors and len(goal.variables) < len(xs):
        return plan
    later = 2 * _is_algebraic(goal)
    plan += [(tactic, delay + later + 0.3 * has_factors) for tactic, delay in _FOR_ANY_FORM]
    return plan + [(tactic, delay + later + 3 * has_factors) for tactic, delay in _FOR_ONE_FACTOR]


def algebraic_plan(goal: Goal) -> tuple[float, tuple[float, ...]]:
    """How long the algebraic provers should wait, and the efforts to give them in turn."""
    can_wait = rewriting.has_factors(goal) or bool(cases.pins(goal)) or cases.has_kink(goal)
    return (0.3 + 2 * can_wait, (30, 200, 1500)) if _is_algebraic(goal) else (5 + 4 * can_wait, (25,))


def _is_algebraic(goal: Goal) -> bool:
    nodes = goal.node, *(fact.node for fact in goal.region.facts)
    return not any(terms.is_transcendental(part) for node in nodes for part in terms.parts(node))
