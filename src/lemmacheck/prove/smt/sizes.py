"""The values that a claim's integers can take, and its instances at them, smallest first."""

import bisect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from lemmacheck.budget import Budget
from lemmacheck.errors import ClaimError, TooLarge, Unsupported
from lemmacheck.lowering import NeedsValue, lower, shape_names
from lemmacheck.prove.smt.encoding import encode
from lemmacheck.prove.smt.solver import solve
from lemmacheck.syntax import tree
from lemmacheck.syntax.statement import Statement
from lemmacheck.terms import graph
from lemmacheck.terms.instance import Instance
from lemmacheck.terms.sequent import Sequent, sequent_of

_FARTHEST, _STEPS_PER_BOUND, _LOWERING_STEPS = 512, 12, 40_000
_FALSE = tree.compare(tree.number(0), "<", tree.number(0))


class Span(NamedTuple):
    """No admissible value is outside it. None stands for no known end."""

    low: int | None
    high: int | None

    def first(self, count: int) -> range:
        """That many values, or all that there are. Without a lower end they start near 0."""
        start = self.low if self.low is not None else 0 if self.high is None else min(0, self.high - count + 1)
        return range(start, start + count if self.high is None else min(start + count, self.high + 1))


class Sizes:
    """Remembers its answers, since provers are restarted every round."""

    def __init__(self, statement: Statement, names: Sequence[str]) -> None:
        self.statement, self.names = statement, list(names)
        self.spans: dict[str, Span] = {}
        self.instances: dict[tuple[tuple[str, int], ...], tuple[Instance, Sequent]] = {}

    @cached_property
    def scalars(self) -> Sequent:
        """The assumptions that mean the same at every size, with the goal false."""
        statement = self.statement
        numbers = {n: kind for n, kind in statement.variables.items() if kind.kind in ("real", "int") and not kind.span}
        others, found = set(statement.variables) - set(numbers), Sequent((), graph.FALSE)
        definitions = tuple(let for let in statement.definitions if not reads(statement, let.body, others))
        for condition in (part for hypothesis in statement.hypotheses for part in tree.conjuncts(hypothesis)):
            if not reads(statement, condition, others):
                alone = replace(
                    statement, variables=numbers, definitions=definitions, assumptions=(condition,), goal=_FALSE
                )
                try:
                    part = sequent_of(lower(alone, {}, most_steps=_LOWERING_STEPS))
                except (NeedsValue, ClaimError, Unsupported):
                    continue
                found = Sequent((*found.facts, *part.facts), graph.FALSE, found.integers | part.integers)
        return found

    def span(self, name: str, budget: Budget) -> Span:
        if name not in self.spans:
            is_shape = name in shape_names(self.statement)
            high = self.end(name, 1, budget)
            low = self.end(name, -1, budget)
            self.spans[name] = Span(-low if low is not None else 1 if is_shape else None, high)
        return self.spans[name]

    def end(self, name: str, side: int, budget: Budget) -> int | None:
        """A bound on the integer times `side` that Z3 shows from the scalar assumptions."""
        x = graph.variable(name)
        facts = [fact for fact in self.scalars.facts if x in graph.variables_in(fact)]
        if not facts:
            return None
        if all(len(graph.variables_in(fact)) == 1 for fact in facts):
            for fact in facts if len(facts) == 1 else ():
                if fact.op == "le" and fact.args[1] is x and (bound := fact.args[0].value) is not None:
                    return None if side == 1 else -bound // 1
        else:
            facts = list(self.scalars.facts)

        def is_bound(value: int) -> bool:
            # An allowance of its own keeps the answer the same whatever the budget.
            allowance = budget.apart(_STEPS_PER_BOUND)
            beyond = graph.relation(side * x, ">=", value + 1)
            tight = [graph.relation(f.args[0] + 1, "<=", x) for f in facts if _is_above_integer(f, x)]
            tight += [graph.relation(x + 1, "<=", f.args[1]) for f in facts if _is_above_integer(f, x, -1)]
            try:
                return solve(encode([*facts, *tight, beyond]).script, allowance).status == "unsat"
            except Unsupported:
                return False
            finally:
                budget.spend(allowance.spent)

        if not is_bound(_FARTHEST):
            return None
        values = range(-_FARTHEST, _FARTHEST + 1)
        return values[bisect.bisect_left(values, True, key=is_bound)]

    def level(self, names: Sequence[str], count: int, budget: Budget) -> dict[str, range]:
        return {name: self.span(name, budget).first(count) for name in names}

    def instance(self, fixed: Mapping[str, int], budget: Budget) -> tuple[Instance, Sequent]:
        """If these values are not enough to fix the graph, it adds to `names` and raises NeedsValue."""
        if (key := tuple(fixed.items())) not in self.instances:
            try:
                instance = lower(self.statement, fixed, most_steps=_LOWERING_STEPS if fixed else 15 * _LOWERING_STEPS)
            except NeedsValue as needed:
                self.names += [needed.name] * (needed.name not in self.names)
                raise
            except TooLarge as error:
                raise Unsupported("the instance is too large") from error
            self.instances[key] = instance, (sequent := sequent_of(instance))
            budget.spend(0.1 + instance.effort + 0.015 * len(graph.order([sequent.goal, *sequent.facts])))
        return self.instances[key]


def reads(statement: Statement, expr: tree.Expr, names: set[str]) -> bool:
    """Whether any of these names occurs in it, or in a definition that it uses."""
    names = set(names)
    for let in (*statement.definitions, None):
        parts = tree.walk(let.body if let else expr)
        if any(isinstance(part, (tree.Name, tree.Use)) and part.name in names for part in parts):
            if not let:
                return True
            names.add(let.name)
    return False


def _is_above_integer(fact: graph.Node, x: graph.Node, order: int = 1) -> bool:
    """Whether the fact is k < x for an integer k, or with `order` -1, x < k."""
    return (
        fact.op == "lt" and fact.args[::order][1] is x and (k := fact.args[::order][0].value) is not None and k % 1 == 0
    )


def choices(ranges: Mapping[str, range]) -> Iterator[dict[str, int]]:
    return (dict(zip(ranges, values, strict=True)) for values in itertools.product(*ranges.values()))
