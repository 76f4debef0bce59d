"""Removes roots and unknowns from a system. Each step gives cases, one of which any solution must solve."""

from collections import Counter
from collections.abc import Iterator
from math import gcd

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.algebraic.factors import Known
from lemmacheck.prove.algebraic.systems import (
    MOST_TERMS,
    Constraint,
    Polynomial,
    Root,
    System,
    degree_of,
    distinct,
    linked_to,
    reduced,
)
from lemmacheck.prove.attempts import afford
from lemmacheck.terms.quotients import by_power, power_size, unknowns_in

_MOST_CASES, _MOST_CONSTRAINTS = 32, 60


def known_from(system: System) -> Known:
    return Known([*(Constraint(system.ring.gen(root.position), ">=") for root in system.roots), *system.others])


def without_target_roots(system: System, budget: Budget) -> list[System]:
    """Isolates one root at a time and raises both sides to its order, by cases on their signs."""
    # Several methods start from the same powers.
    if system not in (powered := budget.table("powers")):
        try:
            powered[system] = list(_cases(system, budget))
        except Unsupported:
            powered[system] = None
    if (cases := powered[system]) is None:
        raise Unsupported("the roots cannot be isolated")
    return cases


def without_any_roots(system: System, budget: Budget) -> Iterator[System]:
    """The same for the other constraints, given a target that has no roots."""
    for k, constraint in enumerate(system.others):
        if system.roots_in(constraint.polynomial):
            rest = (system.target, *system.others[:k], *system.others[k + 1 :])
            for case in _cases(System(constraint, rest, system.roots), budget):
                others = distinct([*case.others[1:], case.target])
                yield from without_any_roots(System(system.target, others, system.roots), budget)
            return
    yield system


def _cases(system: System, budget: Budget) -> Iterator[System]:
    known, pending, count = known_from(system), [system], 0
    while pending:
        case = pending.pop()
        if not (roots := case.roots_in(case.target.polynomial)):
            yield case
            continue
        if (count := count + 1) > _MOST_CASES:
            raise Unsupported("too many cases")
        inner = {root.position for root in case.roots_in(*(root.base for root in roots))}
        outer = [root for root in roots if root.position not in inner]
        options = [(root, by_power(case.target.polynomial, root.position)) for root in outer]
        options = [(root, parts) for root, parts in options if len(parts.keys() - {0}) == 1]
        if not options:
            raise Unsupported("no root can be isolated")
        pending += _raised(case, *min(options, key=lambda option: len(option[1][max(option[1])])), known, budget)


def _raised(system: System, root: Root, parts: dict[int, Polynomial], known: Known, budget: Budget) -> Iterator[System]:
    """The target is rest + factor * root^power."""
    power, relation = max(parts), system.target.relation
    rest, factor = parts.get(0, system.ring.constant(0)), parts[power]
    index = root.order // gcd(power, root.order)
    if (terms := power_size(rest, index) + power_size(factor, index)) > MOST_TERMS * 30:
        raise Unsupported("the polynomials are too long")
    afford(budget, 0.4 + terms * 3e-4)
    raised = factor**index * root.base ** (power * index // root.order)

    def case(target: Polynomial, *signs: Polynomial) -> System:
        afford(budget, 0.002 * len(target) * len(system.roots))
        simplified = known.simplified(Constraint(reduced(target, system.roots), relation), budget)
        return system.aiming(simplified, *(Constraint(p, ">=") for p in signs if known.sign(p, budget).direction != 1))

    if index % 2:
        yield case(raised + rest**index)
        return
    direction = known.sign(factor, budget).direction
    if direction != -1:
        yield case(rest, factor)
        yield case(raised - rest**index, factor, -rest)
    if direction != 1:
        yield case(rest**index - raised, -factor, rest)


def with_assumption_added(system: System) -> Iterator[System]:
    """For each curved constraint, the target plus the multiple of it that cancels most terms."""
    target, found = system.target.polynomial, []
    for p, relation in (c for c in system.others if degree_of(c.polynomial) > 1):
        ratios = Counter(-target[monomial] / coefficient for monomial, coefficient in p.terms())
        allowed = [(count, ratio) for ratio, count in ratios.items() if ratio > 0 or (ratio and relation == "==")]
        if allowed and max(allowed)[0] > 1:
            is_strict = ">" in (relation, system.target.relation)
            found.append(Constraint(target + max(allowed)[1] * p, ">" if is_strict else ">="))
    straight = tuple(c for c in system.others if degree_of(c.polynomial) <= 1)
    return (System(total, straight, system.roots) for total in sorted(found, key=lambda total: len(total.polynomial)))


def at_extremes(system: System, budget: Budget) -> list[System]:
    """Fourier-Motzkin: moves each unknown that occurs only linearly to the bound at which the target is largest."""
    done: list[System] = []
    pending = [system]
    while pending:
        case = pending.pop()
        known = known_from(case)
        options = (_at_bounds(case, position, known, budget) for position in _linear_unknowns(case))
        cases = min(filter(None, options), key=len, default=None)
        if cases and len(done) + len(pending) + len(cases) <= _MOST_CASES:
            pending += cases
        else:
            done.append(case)
    if done[0] is system:
        raise Unsupported("no unknown occurs only linearly")
    return done


def _linear_unknowns(system: System) -> list[int]:
    taken = {i for root in system.roots for i in (root.position, *unknowns_in(root.base))}
    taken |= set(unknowns_in(*(c.polynomial for c in system.others if c.relation == "==")))
    degrees = [c.polynomial.degrees() for c in system.constraints]
    return [i for i in unknowns_in(system.target.polynomial) if i not in taken and all(d[i] <= 1 for d in degrees)]


def _at_bounds(system: System, position: int, known: Known, budget: Budget) -> list[System] | None:
    afford(budget, 0.1 + 0.002 * len(system.target.polynomial))
    bounds: dict[int, list[Constraint]] = {-1: [], 0: [], 1: []}
    for constraint in system.others:
        if (slope := constraint.polynomial.derivative(position)) and not known.sign(slope, budget).strict:
            return None
        bounds[known.sign(slope, budget).direction if slope else 0].append(constraint)
    slope = system.target.polynomial.derivative(position)
    directions = [d] if (d := known.sign(slope, budget).direction) else [1, -1]
    if not all(bounds[-d] for d in directions) or len(bounds[1]) * len(bounds[-1]) > _MOST_CONSTRAINTS:
        return None

    def combined(rising: Constraint, falling: Constraint, is_strict: bool) -> Constraint:
        p, q = rising.polynomial, falling.polynomial
        total = reduced(p.derivative(position) * q - q.derivative(position) * p, system.roots)
        return known.simplified(Constraint(total, ">" if is_strict else ">="), budget)

    others = bounds[0] + [combined(a, b, ">" in (a.relation, b.relation)) for a in bounds[1] for b in bounds[-1]]
    cases = []
    for direction in directions:
        # The target's slope may be 0, and then the bound's strictness is lost.
        pairs = [(system.target, bound)[::direction] for bound in bounds[-direction]]
        target, *more = (combined(a, b, system.target.relation == ">") for a, b in pairs)
        more += [Constraint(direction * slope, ">=")] if len(directions) > 1 else []
        kept = linked_to(target.polynomial, distinct([*others, *more]), system.roots)
        cases.append(System(target, tuple(kept), system.roots))
    return cases
