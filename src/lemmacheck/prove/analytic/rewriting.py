"""Steps that restate a goal: factoring, logarithms, exponentials and addition formulas."""

import itertools
from typing import Any

from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.goals import Goal, Step, Steps, by_sign
from lemmacheck.prove.analytic.terms import POSITIVE, signed
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply
from lemmacheck.terms.quotients import Quotient, grouped, unknowns_in

_MOST_ANGLES = 6


def has_factors(goal: Goal) -> bool:
    try:
        return [power for _, power in goal.algebra.factored(goal.algebra.form)[1]] not in ([], [1])
    except Unsupported:
        return False


def factors(goal: Goal) -> Steps:
    algebra, region = goal.algebra, goal.region
    scale, found = algebra.factored(algebra.form)
    if not scale or not has_factors(goal):
        return
    needs, conditions, changing = list[Goal](), list[Goal](), list[Node]()
    direction = 1 if scale > 0 else -1
    for factor, power in found:
        node, strict = algebra.expanded(factor), goal.strict and power > 0
        if power % 2 == 0 and not strict:
            continue
        known = region.rough_sign(node)
        sign = (1 if known > 0 else -1) if known else region.samples.sign(node)
        direction *= sign if power % 2 else 1
        changing += [node] * (not sign)
        is_plain = abs(known) > strict
        (conditions if is_plain or power < 0 else needs).append(Goal(signed(sign, node), strict, region))
    if changing:
        yield by_sign(goal, min(changing, key=lambda node: len(terms.parts(node))), cost=0.3)
    elif direction > 0:
        yield Step("", "take the signs of its factors one by one", (), tuple(needs), tuple(conditions), cost=0)


def logarithms(goal: Goal) -> Steps:
    """Compares logarithms, where one side is a single product of exponentials and powers."""
    algebra, region, top = goal.algebra, goal.region, goal.algebra.form.top
    if not algebra.form.bottom.is_one():
        return
    if not any(algebra.atoms[i].kind == "exp" or algebra.atoms[i].fineness > 2 for i in unknowns_in(top)):
        return
    groups = algebra.by_growth(top)
    signs = [region.samples.sign(algebra.expanded(group)) for group in groups]
    lone = [(group, sign) for group, sign in zip(groups, signs, strict=True) if sign and signs.count(sign) == 1]
    if len(groups) < 2 or not lone or (len(groups) > 2 and 0 in signs):
        return
    group, sign = lone[0]
    larger, smaller = (algebra.expanded(side) for side in ((group, group - top) if sign > 0 else (top - group, -group)))
    for side in (smaller, larger):
        if (known := region.sign(side)) != POSITIVE and (known or not region.samples.sign(side)):
            yield by_sign(goal, side, cost=0.3)
            return
    ratio = goal.of(region.normal(apply("log", larger) - apply("log", smaller)))
    conditions = Goal(larger, True, region), Goal(smaller, True, region)
    yield Step("", "compare the logarithms of {} and {}", (larger, smaller), (ratio,), conditions, 0.1 * len(groups))


def exponentials(goal: Goal) -> Steps:
    """A sum of logarithms with constant weights is the logarithm of a product."""
    algebra, top = goal.algebra, goal.algebra.form.top
    logs = [i for i in unknowns_in(top) if algebra.atoms[i].kind == "log" and algebra.atoms[i].variables]
    groups = grouped(top, logs)
    if (
        logs
        and algebra.form.bottom.is_one()
        and all(sum(k) <= 1 and (c.is_constant() or not sum(k)) for k, c in groups.items())
    ):
        rest = groups.get((0,) * len(logs), 0 * top)
        is_plain = not any(algebra.atoms[i].variables for i in unknowns_in(rest))
        whole = algebra.expanded(
            top / abs(min([c.leading_coefficient() for k, c in groups.items() if sum(k)], key=abs))
        )
        need = goal.of(goal.region.normal(apply("exp", whole) - 1))
        yield Step("", "exponentiate", (), (need,), cost=0 if is_plain else 2.5)


def angles(goal: Goal) -> Steps:
    """Applies the addition formulas, until every sine and cosine is that of one basic angle."""
    algebra = goal.algebra
    waves = [(atom, atom.argument) for atom in algebra.atoms.values() if atom.kind in ("sin", "cos") and atom.argument]
    summands = [dict(angle.top.terms()) for _, angle in waves]
    units: dict[Any, Any] = {}
    for powers, coefficient in itertools.chain(*(summand.items() for summand in summands)):
        units[powers] = abs(coefficient).gcd(units.get(powers, coefficient))
    expanded = {}
    for (atom, angle), summand in zip(waves, summands, strict=True):
        counts = {powers: int((coefficient / units[powers]).p) for powers, coefficient in summand.items()}
        if angle.bottom.is_one() and 1 < sum(map(abs, counts.values())) <= _MOST_ANGLES:
            sine, cosine = graph.ZERO, graph.ONE
            for powers, count in counts.items():
                part = signed(count, algebra.expanded(Quotient.ring.from_dict({powers: units[powers]})))
                s, c = apply("sin", part), apply("cos", part)
                for _ in range(abs(count)):
                    sine, cosine = sine * c + cosine * s, cosine * c - sine * s
            expanded[atom.base] = sine if atom.kind == "sin" else cosine
    if expanded:
        need = goal.of(goal.region.normal(graph.replace([goal.normal], expanded)[0]))
        yield Step("", "apply the addition formulas for sin and cos", (), (need,))
