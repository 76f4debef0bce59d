"""A geometric rate from one step: A(T) <= r^T*C + D follows if each step takes A to at most r*A + (1 - r)*D."""

import contextlib
from collections.abc import Iterator

from lemmacheck.errors import Unsupported
from lemmacheck.prove.problems import Opened, ends_of
from lemmacheck.prove.reducing.reduction import Reduction, affine, asking, assumed, fresh
from lemmacheck.prove.weakening import has_value
from lemmacheck.syntax.building import ONE, ZERO, minus, offset_from, plus, shifted_in, times, total
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Loop,
    Name,
    Term,
    Use,
    call,
    compare,
    conjuncts,
    free_names,
    is_call,
    number,
    rewrite,
    walk,
)
from lemmacheck.syntax.types import Type

_DEEPEST = 6


def by_one_contraction(opened: Opened) -> Iterator[Reduction]:
    statement = opened.statement
    match statement.goal:
        case Compare((error, bound), ("<=",)) | Compare((bound, error), (">=",)):
            if (sort := opened.sort(call("-", error, bound))).rank or sort.chance:
                return
        case _:
            return
    places = [x for part in walk(error) if isinstance(part, Term) or is_call(part, "index") for x in part.args]
    counters = {name.name for place in places for name in free_names(place)}
    for name in (name for name, kind in statement.variables.items() if kind == Type("int") and name in counters):
        line = affine(bound, lambda part: is_call(part, "^", "exp") and Name(name) in free_names(part))  # noqa: B023
        if not line or len(line.terms) != 1 or not (ratio := _ratio(line.terms[0][1], name)):
            continue
        if all(Name(name) not in free_names(part) for part in (ratio, line.terms[0][0], line.rest)):
            with contextlib.suppress(Unsupported):
                yield _Step(opened, error, name).reduction(ratio, line.rest)


def _ratio(power: Expr, counter: str) -> Expr | None:
    match power:
        case Call("^", (base, exponent)) if (lag := offset_from(exponent, counter)) is not None and lag >= 0:
            return base
        case Call("exp", (exponent,)) if line := affine(exponent, lambda part: part == Name(counter)):
            return call("exp", total(scale for scale, _ in line.terms))
    return None


class _Step:
    """From any turn below the counter to the next, with a variable for the term of each recurrence at that turn."""

    def __init__(self, opened: Opened, error: Expr, counter: str) -> None:
        self.opened, self.statement, self.error, self.counter = opened, opened.statement, error, counter
        (self.turn,) = fresh(self.statement, "turn")
        lags = {offset_from(part.args[0], counter) for part in walk(error) if isinstance(part, Term)}
        if len(lags) > 1 or None in lags or not all(let.recurrence for let in self.statement.definitions):
            raise Unsupported("the error is no function of one state")
        self.lag = next(filter(None, lags), 0)
        self.states = {name: Name(fresh(self.statement, f"{name}_now")[0]) for name in self.statement.functions}
        self.read: dict[str, None] = {}

    def at(self, ahead: int) -> Expr:
        return plus(Name(self.turn), number(ahead))

    def in_state(self, expr: Expr, depth: int = 0) -> Expr:
        """Raises Unsupported if it reads a term at any other place than this turn and the next."""

        def term(part: Expr, _: frozenset[str]) -> Expr:
            if not isinstance(part, Use) or not (let := self.statement.functions.get(part.name)):
                return part
            assert let.recurrence
            (position, rule, starts), (index,) = let.recurrence, let.parameters
            ahead, lead = offset_from(part.args[0], self.turn), offset_from(position, index)
            if ahead is None or lead is None or depth > _DEEPEST or max(starts, default=self.lag + 1) > self.lag:
                raise Unsupported("a term at another place")
            if ahead == self.lag:
                self.read[part.name] = None
                return self.states[part.name]
            if ahead != self.lag + 1:
                raise Unsupported("a term at another place")
            return self.in_state(shifted_in(rule, index, self.at(ahead - lead)), depth + 1)

        return rewrite(expr, term)

    def known(self) -> Iterator[Expr]:
        """The assumptions, and those about every turn at this one, where their range has it."""
        for condition in assumed(self.statement):
            instances = [condition]
            match condition:
                case Call("all", (Each(body, (Loop(index, source, ()),)),)) if ends := ends_of(source):
                    first, last = offset_from(ends[0], None), offset_from(ends[1], self.counter)
                    if first is not None and last is not None and first <= last + 1:
                        instances += conjuncts(shifted_in(body, index, self.at(first)))
            for instance in instances:
                with contextlib.suppress(Unsupported):
                    yield self.in_state(instance)

    def kind(self, name: str) -> Type:
        sort = self.opened.sort(Term(name, (number(self.lag),)))
        spans = [
            (number(x.first), plus(x.length, number(x.first - 1)))
            for x in sort.axes
            if x.length and x.first is not None
        ]
        if sort.kind != "number" or sort.chance or len(spans) < sort.rank:
            raise Unsupported("the state has no plain type")
        sizes = tuple(x.length for x in sort.axes if x.length and not x.first)
        return (
            Type(("real", "vector", "matrix")[sort.rank], sizes)
            if len(sizes) == sort.rank < 3
            else Type("real").over(*spans)
        )

    def reduction(self, ratio: Expr, floor: Expr) -> Reduction:
        now, then = (self.in_state(shifted_in(self.error, self.counter, self.at(k))) for k in (0, 1))
        ratio, floor, assumptions = self.in_state(ratio), self.in_state(floor), list(self.known())
        # Each term that stands as a variable must have a value, at the start and after each step.
        following: dict[str, Expr] = {}
        while unread := [name for name in self.read if name not in following]:
            following[unread[0]] = self.in_state(Term(unread[0], (self.at(self.lag + 1),)))
        first = [has_value(Term(name, (number(self.lag),))) for name in following]
        start = shifted_in(self.statement.goal, self.counter, ZERO)
        base = asking(
            self.statement, compare(Name(self.counter), ">=", ZERO), compare(ratio, ">=", ZERO), *first, start
        )
        contracted = plus(times(ratio, now), times(minus(ONE, ratio), floor) if floor != ZERO else ZERO)
        variables = {self.turn: Type("int"), **self.statement.variables}
        variables |= {self.states[name].name: self.kind(name) for name in self.read}
        inside = Compare((ZERO, Name(self.turn), Name(self.counter)), ("<=", "<"))
        step = Statement(variables, (), (*assumptions, inside), compare(then, "<=", contracted))
        values = [asking(step, *map(has_value, following.values()))] if following else []
        return Reduction(f"Each step contracts by {show(ratio)}.", (base, *values, step), part=0.7)
