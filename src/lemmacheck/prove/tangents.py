"""Goals under an assumption that couples the variables only through a sum or a product, one variable at a time.

This is the tangent line method: Lagrange's multiplier turns the goal into one inequality for each variable.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.attempts import by_cases
from lemmacheck.terms import exact, graph
from lemmacheck.terms.derivatives import derivative_formula
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.sequent import Sequent
from lemmacheck.terms.signs import NONNEGATIVE, POSITIVE, Signs


class Separated(NamedTuple):
    """A constant plus, for each variable, a function of it alone."""

    constant: Node
    parts: dict[Node, Node]

    def at(self, value: Node) -> Node:
        return sum((graph.replace([part], {x: value})[0] for x, part in self.parts.items()), self.constant)


def _summands(node: Node, weight: Node) -> Iterator[tuple[Node, Node]]:
    constant = [not graph.variables_in(arg) for arg in node.args] if node.op in ("mul", "div") else [False]
    if node.op in ("add", "sub"):
        yield from _summands(node.args[0], weight)
        yield from _summands(node.args[1], weight if node.op == "add" else -weight)
    elif node.op in ("neg", "whole"):
        yield from _summands(node.args[0], -weight if node.op == "neg" else weight)
    elif constant[-1]:
        yield from _summands(node.args[0], apply(node.op, weight, node.args[1]))
    elif constant[0] and node.op == "mul":
        yield from _summands(node.args[1], weight * node.args[0])
    else:
        yield weight, node


def _separated(comparison: Node) -> Separated | None:
    """The right side minus the left."""
    constant, parts = graph.ZERO, dict[Node, Node]()
    for weight, term in _summands(comparison.args[1] - comparison.args[0], graph.ONE):
        match graph.variables_in(term):
            case []:
                constant += weight * term
            case [x]:
                parts[x] = parts[x] + weight * term if x in parts else weight * term
            case _:
                return None
    return Separated(constant, parts) if len(parts) > 1 else None


def _factors(node: Node) -> list[Node]:
    return [factor for arg in node.args for factor in _factors(arg)] if node.op == "mul" else [node]


def _couplings(sequent: Sequent) -> Iterator[tuple[Separated, bool]]:
    """The facts that say that a separated sum is at least 0, with whether it is exactly 0."""
    signs = Signs(sequent.facts)
    for fact in (fact for fact in sequent.facts if fact.op in ("eq", "le", "lt")):
        sides = [_factors(side) for side in fact.args]
        if not (found := _separated(fact)) and all(signs(f) <= POSITIVE for side in sides for f in side):
            found = _separated(apply("le", *(sum((apply("log", f) for f in side), graph.ZERO) for side in sides)))
        if found:
            yield found, fact.op == "eq"


def decoupled(sequent: Sequent) -> Sequent | None:
    """With only the facts about single variables, and the bounds that a sum of terms of one sign puts on each."""
    signs, bounds = Signs(sequent.facts), []
    for (constant, parts), is_equation in _couplings(sequent):
        for side in (1, -1) if is_equation else (1,):
            if all(signs(-side * part) <= NONNEGATIVE for part in parts.values()):
                bounds += [b for x, part in parts.items() for b in _bounds(x, -side * part, side * constant, signs)]
    own = [fact for fact in sequent.facts if len(graph.variables_in(fact)) == 1]
    return Sequent((*own, *bounds), sequent.goal, sequent.integers) if bounds else None


def _bounds(x: Node, term: Node, total: Node, signs: Signs) -> list[Node]:
    """What term <= total says about x."""
    (weight, power), *more = _summands(term, graph.ONE)
    exponent = 1 if power is x else power.args[1].value if power.op == "pow" and power.args[0] is x else None
    if more or exponent not in (1, 2) or (weight.value or 0) <= 0 or (total.value or 0) <= 0:
        return [relation(term, "<=", total)]
    end = total / weight if exponent == 1 or (total / weight).value == 1 else apply("sqrt", total / weight)
    return [relation(x, "<=", end)] + [relation(-end, "<=", x)] * (exponent == 2 and not signs(x) <= NONNEGATIVE)


def by_tangents(sequent: Sequent, prove: Callable[[Sequent, Budget], Proof | None], budget: Budget) -> Proof | None:
    """Bounds each term of the goal by a multiple of the assumption's term, touching where the variables are equal."""
    goal, proofs = _separated(sequent.goal), []
    for coupling, is_equation in _couplings(sequent) if goal else ():
        assert goal
        if coupling.parts.keys() != goal.parts.keys() or not (point := _balance(coupling, budget)):
            continue
        x, at_point = next(iter(goal.parts)), dict.fromkeys(goal.parts, point)
        rise, run = (derivative_formula(side.parts[x], x) for side in (goal, coupling))
        (slope,) = graph.replace([rise / run], at_point)
        if (direction := exact.sign_of(slope)) is None or (direction < 0 and not is_equation):
            continue
        if exact.sign_of(goal.at(point)) not in ((0, 1) if sequent.goal.op == "le" else (1,)):
            continue
        for one in _alike(_single_sequents(sequent, goal, coupling, slope, point)):
            if not (proof := prove(one, budget)):
                return None
            proofs.append(proof)
        sentence = (
            f"Each term is compared with its tangent, in the assumption's terms, where all variables are {point}."
        )
        return by_cases(proofs, sentence)
    return None


def _single_sequents(
    sequent: Sequent, goal: Separated, coupling: Separated, slope: Node, point: Node
) -> Iterator[Sequent]:
    facts = (decoupled(sequent) or sequent).facts
    for x, part in goal.parts.items():
        gap = part - slope * coupling.parts[x]
        own = tuple(fact for fact in facts if graph.variables_in(fact) == [x])
        yield Sequent(own, relation(gap, ">=", graph.replace([gap], {x: point})[0]))


def _alike(sequents: Iterator[Sequent]) -> Sequence[Sequent]:
    """The different ones among sequents in one variable each."""
    renamed = (graph.replace([s.goal, *s.facts], {s.variables[0]: graph.variable("x")}) for s in sequents)
    return list(dict.fromkeys(Sequent(tuple(facts), goal) for goal, *facts in renamed))


def _balance(coupling: Separated, budget: Budget) -> Node | None:
    """A simple common value of the variables at which the assumption's sum is exactly 0."""
    count, total = len(coupling.parts), coupling.constant
    mean = (total * (exact.sign_of(total) or 0) if total.value != 0 else graph.ONE) / count
    solved = [apply("sqrt", mean), *map(graph.const, range(2, 6)), mean**2, mean ** Fraction(1, 3)]
    solved += [apply("log", mean), apply("exp", mean), apply("exp", -mean)]
    for candidate in (graph.ONE, mean, 1 / mean, graph.ZERO, *solved):
        budget.spend(0.1 * count)
        if exact.sign_of(coupling.at(candidate)) == 0:
            return candidate
    return None
