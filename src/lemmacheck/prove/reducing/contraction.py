"""Steps from any state. A(T) <= r^T*C + D follows if each step takes A to at most r*A + (1 - r)*D."""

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

_DEEPEST, _MOST_AHEAD = 6, 2
_TRUE = compare(ZERO, "==", ZERO)


def by_one_contraction(opened: Opened) -> Iterator[Reduction]:
    statement = opened.statement
    match statement.goal:
        case Compare((error, bound), ("<=",)) | Compare((bound, error), (">=",)):
            if any(sort.rank or sort.chance for sort in map(opened.sort, (error, bound))):
                return
        case _:
            return
    places = [x for part in walk(error) if isinstance(part, Term) or is_call(part, "index") for x in part.args]
    counters = {name.name for place in places for name in free_names(place)}
    for name in (name for name, kind in statement.variables.items() if kind == Type("int") and name in counters):
        line = affine(bound, lambda part: is_call(part, "^", "exp") and Name(name) in free_names(part))  # noqa: B023
        lags = _lags(error, name)
        if not line or len(line.terms) > 1 or len(lags) > 1 or None in lags or not (line.terms or lags):
            continue
        scale, ratio, floor = (
            (line.terms[0][0], _ratio(line.terms[0][1], name), line.rest) if line.terms else (bound, ONE, ZERO)
        )
        if ratio and all(Name(name) not in free_names(part) for part in (scale, ratio, floor)):
            with contextlib.suppress(Unsupported):
                yield _Step(opened, name, next(filter(None, lags), 0)).contraction(error, ratio, floor)


def by_any_state(opened: Opened) -> Iterator[Reduction]:
    """For a goal about a few terms in a row."""
    statement = opened.statement
    starts = [at for let in statement.definitions if let.recurrence for at in let.recurrence.starts]
    for name in (name for name, kind in statement.variables.items() if kind == Type("int") and starts):
        lags = _lags(statement.goal, name)
        if len(lags) > 1 and None not in lags:
            earliest = min(lag or 0 for lag in lags)
            with contextlib.suppress(Unsupported):
                yield _Step(opened, name, max(earliest, *starts)).from_any_state(max(earliest, *starts) - earliest)


def _lags(expr: Expr, counter: str) -> set[int | None]:
    """How far past the counter it reads each term."""
    return {offset_from(part.args[0], counter) for part in walk(expr) if isinstance(part, Term)}


def _ratio(power: Expr, counter: str) -> Expr | None:
    match power:
        case Call("^", (base, exponent)) if (lag := offset_from(exponent, counter)) is not None and lag >= 0:
            return base
        case Call("exp", (exponent,)) if line := affine(exponent, lambda part: part == Name(counter)):
            return call("exp", total(scale for scale, _ in line.terms))
    return None


class _Step:
    """From any turn below the counter to the next, with a variable for each recurrence's term `lag` places on."""

    def __init__(self, opened: Opened, counter: str, lag: int) -> None:
        self.opened, self.statement, self.counter, self.lag = opened, opened.statement, counter, lag
        (self.turn,) = fresh(self.statement, "turn")
        if not all(let.recurrence for let in self.statement.definitions):
            raise Unsupported("a recursion that is no recurrence")
        self.states = {name: Name(fresh(self.statement, f"{name}_now")[0]) for name in self.statement.functions}
        self.read: dict[str, None] = {}

    def at(self, ahead: int) -> Expr:
        return plus(Name(self.turn), number(ahead))

    def in_state(self, expr: Expr, depth: int = 0) -> Expr:
        """Raises Unsupported if it reads a term before this turn, or far after it."""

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
            if not 0 < ahead - self.lag <= _MOST_AHEAD:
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

    def in_general(self, goal: Expr, *assumptions: Expr) -> Statement:
        states = {self.states[name].name: self.kind(name) for name in self.read}
        return Statement({self.turn: Type("int"), **self.statement.variables, **states}, (), assumptions, goal)

    def values(self) -> tuple[Statement, Statement]:
        """That each term which stands as a variable has a value, at the start and after a step."""
        assumptions, following = list(self.known()), dict[str, Expr]()
        while unread := [name for name in self.read if name not in following]:
            following[unread[0]] = self.in_state(Term(unread[0], (self.at(self.lag + 1),)))
        first = [has_value(Term(name, (number(self.lag),))) for name in following]
        inside = Compare((ZERO, Name(self.turn), Name(self.counter)), ("<=", "<"))
        step = self.in_general(_TRUE, *assumptions, inside)
        start = asking(self.statement, compare(Name(self.counter), ">=", ZERO), *first)
        return start, asking(step, *map(has_value, following.values()), _TRUE)

    def contraction(self, error: Expr, ratio: Expr, floor: Expr) -> Reduction:
        now, then = (self.in_state(shifted_in(error, self.counter, self.at(k))) for k in (0, 1))
        ratio, floor = self.in_state(ratio), self.in_state(floor)
        contracted = plus(times(ratio, now), times(minus(ONE, ratio), floor) if floor != ZERO else ZERO)
        start, step = self.values()
        base = asking(
            start, start.goal, compare(ratio, ">=", ZERO), shifted_in(self.statement.goal, self.counter, ZERO)
        )
        statements = base, step, asking(step, compare(then, "<=", contracted))
        if ratio == ONE:
            return Reduction("No step makes it larger.", statements, part=0.3)
        return Reduction(f"Each step contracts by {show(ratio)}.", statements, part=0.7)

    def from_any_state(self, shift: int) -> Reduction:
        """With the counter this far ahead of the turn."""
        goal = self.in_state(shifted_in(self.statement.goal, self.counter, self.at(shift)))
        assumptions: list[Expr] = [Compare((number(shift), self.at(shift), Name(self.counter)), ("<=", "=="))]
        # Without its own bound, a size is at least 1.
        assumptions += [bound for _, bound in self.statement.own_bounds.values()]
        for condition in assumed(self.statement):
            with contextlib.suppress(Unsupported):
                assumptions.append(self.in_state(shifted_in(condition, self.counter, self.at(shift))))
        start, step = self.values()
        base = asking(start, start.goal, compare(Name(self.counter), ">=", number(shift)))
        return Reduction("It holds from any state.", (base, step, self.in_general(goal, *assumptions)), part=0.6)
