"""Conditional means as plain ones, by disintegration: first a value of what is given, then an outcome that has it."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from lemmacheck.meaning.laws import INFORMATION, is_average, with_indices_over
from lemmacheck.prove.problems import Opened
from lemmacheck.prove.reducing.reduction import Reduction, affine, assumed, fresh, gaps
from lemmacheck.syntax.building import ONE, ZERO, each, minus, power
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Expr,
    Name,
    call,
    compare,
    free_names,
    is_call,
    rewrite,
    split_given,
    substitute,
    walk,
)
from lemmacheck.syntax.types import LAWS, Type

_MOST_LEVELS = 2
Known = frozenset[str]


def by_conditioning(opened: Opened) -> Iterator[Reduction]:
    statement = opened.statement
    laws = {kind.kind for kind in statement.variables.values() if kind.kind in LAWS}
    if laws != {"random"} or any(is_average(part) for let in statement.definitions for part in walk(let.body)):
        return
    if (in_goal := _fields(statement.goal, statement)) is None:
        return
    found = {part: fields for part in assumed(statement) if (fields := _fields(part, statement)) is not None}
    if not (chain := sorted(in_goal.union(*found.values()) - {Known()}, key=len)):
        return
    if (known := Known.intersection(*chain)) and (Known() not in in_goal or _is_a_mean(opened)):
        local = tuple(part for part, fields in found.items() if Known() not in fields)
        yield _given_one_value(replace(statement, assumptions=local), known)
    is_nested = len(chain) <= _MOST_LEVELS and all(a < b for a, b in itertools.pairwise(chain))
    if is_nested and not any(statement.depends_on(let.body, _random(statement)) for let in statement.definitions):
        yield _Levels(replace(statement, assumptions=tuple(found)), chain).reduction()


def _random(statement: Statement) -> set[str]:
    return {name for name, kind in statement.variables.items() if kind.kind == "random"}


def _fields(condition: Expr, statement: Statement) -> set[Known] | None:
    """What each of its averages is given. None unless that is whole variables, and it has one reading at each value."""
    found, random = set(), _random(statement)
    moving = with_indices_over(random, condition)
    for part in walk(condition):
        # How a premise, or the parameter of a drawn law, is read depends on what is random.
        if is_call(part, *INFORMATION) or (is_call(part, "implies", "~") and statement.depends_on(part, moving)):
            return None
        if isinstance(part, Call) and is_average(part):
            names = [x.name if isinstance(x, Name) else "" for x in split_given(part.args)[1]]
            if not random.issuperset(names):
                return None
            found.add(Known(names))
    return found


def _is_plain_average(expr: Expr) -> bool:
    return isinstance(expr, Call) and is_average(expr) and not split_given(expr.args)[1]


def _is_a_mean(opened: Opened) -> bool:
    """Whether the goal is the mean of the same goal given any value, as one is that is affine in its means."""
    if opened.sort(opened.statement.goal).chance:
        return False
    for gap, relation in gaps(opened.statement.goal):
        if not (relation and (line := affine(gap, _is_plain_average))):
            return False
        for _, mean in line.terms:
            if not is_call(mean, "E", "P") or any(map(_is_plain_average, walk(mean.args[0]))):
                return False
    return True


def _given_one_value(statement: Statement, known: Known) -> Reduction:
    def without_known(part: Expr, _: frozenset[str]) -> Expr:
        if not (isinstance(part, Call) and is_average(part)):
            return part
        args, given = split_given(part.args)
        others = [x for x in given if isinstance(x, Name) and x.name not in known]
        return replace(part, args=(*args, call("given", *others)) if others else args)

    (count,) = fresh(statement, "outcomes")
    variables = {count: Type("int"), **statement.variables}
    for name in _random(statement):
        kind = variables[name]
        variables[name] = kind.of_values if name in known else replace(kind, args=(Name(count),))
    local = replace(statement.mapped(lambda expr: rewrite(expr, without_known)), variables=variables)
    return Reduction(f"It holds given each value of {', '.join(sorted(known))}.", (local,))


class _Levels:
    """A tree of outcomes, in which each variable is known from some level on.

    Each level has one number of branches. That loses no law, since a branch can be split in two.
    """

    def __init__(self, statement: Statement, chain: list[Known]) -> None:
        self.statement, self.chain, levels = statement, [Known(), *chain], range(len(chain) + 1)
        self.indices, self.counts, self.weights = (
            fresh(statement, *(f"{word}{level}" for level in levels)) for word in ("branch", "branches", "chance")
        )

    def at(self, name: str, depth: int) -> Expr:
        return call("index", Name(name), *map(Name, self.indices[:depth])) if depth else Name(name)

    def table(self, kind: Type, depth: int) -> Type:
        return kind.over(*((ZERO, minus(Name(count), ONE)) for count in self.counts[:depth]), *kind.spans)

    def folded(self, head: str, body: Expr, known: int) -> Expr:
        """Over the levels after those that are known, as far down as the body reads."""
        read = {name.name for name in free_names(body)}
        depth = max((level + 1 for level, index in enumerate(self.indices) if index in read), default=0)
        for level in reversed(range(known, depth)):
            term = call("*", self.at(self.weights[level], level + 1), body) if head == "sum" else body
            body = call(head, each(term, self.indices[level], Name(self.counts[level])))
        return body

    def averaged(self, part: Expr, _: frozenset[str]) -> Expr:
        """For a part whose variables, the given ones too, are written at their branches."""
        if not (isinstance(part, Call) and is_average(part)):
            return part
        args, given = split_given(part.args)
        known = max((len(x.args) - 1 for x in given if isinstance(x, Call)), default=0)
        if part.head == "surely":
            return self.folded("all", args[0], 0)
        if part.head in ("E", "P"):
            return self.folded("sum", call("if", args[0], ONE, ZERO) if part.head == "P" else args[0], known)
        centred = [minus(arg, self.folded("sum", arg, known)) for arg in args]
        return self.folded("sum", power(centred[0], 2) if part.head == "Var" else call("*", *centred), known)

    def reduction(self) -> Reduction:
        variables = dict.fromkeys(self.counts, Type("int")) | dict(self.statement.variables)
        places = {}
        for name in sorted(_random(self.statement)):
            depth = next((i for i, known in enumerate(self.chain) if name in known), len(self.chain))
            variables[name], places[name] = self.table(variables[name].of_values, depth), self.at(name, depth)
        for level, name in enumerate(self.weights):
            variables[name] = self.table(Type("simplex", (Name(self.counts[level]),)), level)
        *assumptions, goal = (
            self.folded("all", rewrite(substitute(condition, places), self.averaged), 0)
            for condition in (*self.statement.assumptions, self.statement.goal)
        )
        assumptions += [
            self.folded("all", compare(self.at(name, level + 1), ">", ZERO), 0)
            for level, name in enumerate(self.weights)
        ]
        tree = replace(self.statement, variables=variables, assumptions=tuple(assumptions), goal=goal)
        given = ", and then ".join(", ".join(sorted(b - a)) for a, b in itertools.pairwise(self.chain))
        return Reduction(f"The outcomes are grouped by {given}, so that each conditional mean is a sum.", (tree,))
