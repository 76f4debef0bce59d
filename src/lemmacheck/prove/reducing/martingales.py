"""The tower rule along a filtration: an assumption on a conditional mean, times any term that is known by then."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from lemmacheck.meaning.implied import type_conditions
from lemmacheck.meaning.laws import INFORMATION, is_average, is_event
from lemmacheck.prove.citing.terms import viewed
from lemmacheck.prove.problems import Opened, canonical, ends_of
from lemmacheck.prove.reducing.reduction import Fact, Reduction, assumed, fresh
from lemmacheck.prove.weakening import has_finite_laws, has_value, never_infinite
from lemmacheck.syntax.building import ONE, ZERO, literal, minus, offset_from, power, shifted_in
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
    children,
    compare,
    free_names,
    is_call,
    rewrite,
    substitute,
    walk,
)
from lemmacheck.syntax.types import LAWS, Type

_ARGUMENT = "By the tower rule, each assumption on a conditional mean holds in the mean, times any term that is given."
_MOST_FACTORS = 4
_FLIPPED = {"<=": ">=", ">=": "<=", "==": "=="}


def by_the_tower_rule(opened: Opened) -> Iterator[Reduction]:
    statement = opened.statement
    if not has_finite_laws(statement) or _is_conditional(statement.goal):
        return
    (time,), facts = fresh(statement, "t"), list[Fact]()
    for assumption in filter(_is_conditional, assumed(statement)):
        match assumption:
            case Call("all", (Each(body, (Loop(name, source, ()),)),)) if ends_of(source):
                facts += _consequences(opened, substitute(body, {name: Name(time)}), Loop(time, source))
    if facts:
        others = tuple(part for part in assumed(statement) if not _is_conditional(part))
        yield Reduction(_ARGUMENT, (replace(statement, assumptions=others),), tuple(facts))


def by_independence(opened: Opened) -> Iterator[Reduction]:
    """For second moments of a sequence of independent signs or coins: each has its mean, given those before it."""
    statement = opened.statement
    read = {name.name for name in statement.mentions()}
    others = {name: kind for name, kind in statement.variables.items() if kind.kind not in LAWS}
    match [
        (name, _as_sequence(kind, statement)) for name, kind in statement.variables.items() if name in read - {*others}
    ]:
        case [(name, Type("rademacher" | "bernoulli" as law, args, (first, last)) as kind)] if not kind.inner_spans:
            count, time = fresh(statement, "outcomes", "t")
        case _:
            return
    if any(is_call(part, "given", "P", "exp", *INFORMATION) for part in walk(statement.goal)):
        return
    draw, earlier = (call("index", Name(name), x) for x in (Name(time), call("..", first, minus(Name(time), ONE))))
    mean = compare(call("E", draw, call("given", earlier)), "==", args[0] if args else ZERO)
    square = compare(call("E", power(draw, 2)), "==", args[0] if args else ONE)
    known = [call("all", Each(x, (Loop(time, call("..", first, last)),))) for x in (mean, square)]
    variables = {count: Type("int"), **others, name: Type("random", (Name(count),), (first, last))}
    general = replace(
        statement, variables=variables, assumptions=(*statement.assumptions, *type_conditions(kind), *known)
    )
    yield Reduction(f"Only the first two moments of each {law} draw are used.", (general,))


def _as_sequence(kind: Type, statement: Statement) -> Type:
    if kind.kind != "iid" or kind.span:
        return kind
    law = kind.element or statement.variables[show(kind.args[0])]
    return kind if law.span else law.over((ZERO, minus(kind.args[1], ONE)))


def _is_conditional(expr: Expr) -> bool:
    return any(is_call(part, "given") for part in walk(expr))


def _consequences(opened: Opened, condition: Expr, loop: Loop) -> Iterator[Fact]:
    statement = opened.statement
    match condition:
        case Compare((Call("E", (body, Call("given", given))), bound), (relation,)) if relation in _FLIPPED:
            pass
        case Compare((bound, Call("E", (body, Call("given", given)))), (relation,)) if relation in _FLIPPED:
            relation = _FLIPPED[relation]
        case _:
            return
    if any(is_event(x, statement) for x in given) or opened.sort(loop.source).chance:
        return
    if any(_is_conditional(side) or not never_infinite(side, statement) for side in (body, bound)):
        return
    past, axes = _Past(opened, given, loop.name), opened.sort(body).axes
    is_alike = len(axes) < 2 and (bound == ZERO or opened.sort(bound).axes == axes)
    fitting = (x for x in _factors(opened, body, loop) if is_alike and opened.sort(x).axes == axes)
    fitting = (x for x in fitting if past.knows(x, {loop.name: 0}, {}))
    fitting = (x for x in fitting if relation == "==" or _is_never_negative(x))
    for factor in [None, *list({canonical(x): x for x in fitting}.values())[:_MOST_FACTORS]]:
        left, right = (
            side if side == ZERO else call("E", call("dot" if axes else "*", factor, side) if factor else side)
            for side in (body, bound)
        )
        demand = has_value(factor) if factor else compare(ZERO, "==", ZERO)
        yield Fact(*(call("all", Each(x, (loop,))) for x in (demand, compare(left, relation, right))))


def _is_never_negative(expr: Expr) -> bool:
    return is_call(expr, "exp", "abs") or (is_call(expr, "^") and (literal(expr.args[1]) or 1) % 2 == 0)


def _factors(opened: Opened, noise: Expr, loop: Loop) -> Iterator[Expr]:
    """Guesses: the random parts of the goal and of the recurrences, as they are just before this turn."""
    statement, time, goal = opened.statement, Name(loop.name), opened.statement.goal
    last = (ends_of(loop.source) or (ZERO, ZERO))[1]
    turns = opened.sort(call("..", *(ends_of(loop.source) or (ZERO, ZERO)))).axes

    def before(part: Expr, _: frozenset[str]) -> Expr:
        match part:
            case Call("sum" | "prod" | "mean" as head, (Name(name),)) if name in statement.variables:
                if span := statement.variables[name].span:
                    index = fresh(statement, "s")[0]
                    terms = Each(call("index", Name(name), Name(index)), (Loop(index, call("..", *span)),))
                    return before(call(head.replace("mean", "sum"), terms), _)
            case Call("dot", args) if all(isinstance(x, Name) for x in args) and opened.sort(args[0]).axes[:1] == turns:
                return before(viewed(part, opened), _)
            case Call("sum" | "prod", (Each(body, (Loop(index, source, ()),)),)) if ends := ends_of(source):
                earlier = Loop(index, call("..", ends[0], minus(time, ONE)))
                return replace(part, args=(Each(body, (earlier,)),)) if ends[1] == last else part
        return part

    roots = [rewrite(x, before) for part in walk(goal) if is_call(part, "E", "Var", "Cov") for x in part.args]
    for let in statement.definitions:
        if let.recurrence:
            roots += [shifted_in(let.recurrence.rule, let.parameters[0], time), Term(let.name, (time,))]
            roots += [part for part in walk(noise) if isinstance(part, Term)]
    known = {*statement.variables, loop.name}
    for part in (part for root in roots for part in walk(root)):
        is_closed = known.issuperset(name.name for name in free_names(part)) and not isinstance(part, Each)
        if is_closed and not is_call(part, "+", "-", "neg", "*", "/") and opened.sort(part).chance:
            yield part


class _Past:
    """What is given at one time: some terms as they stand, and some sequences up to a fixed distance from it."""

    def __init__(self, opened: Opened, given: tuple[Expr, ...], time: str) -> None:
        self.opened, self.statement = opened, opened.statement
        self.terms, self.latest = set(given), dict[str, int]()
        for part in given:
            match part:
                case Call("index", (Name(name), Call("..", (first, last)))) if name in self.statement.variables:
                    span, lag = self.statement.variables[name].span, offset_from(last, time)
                    if span and span[0] == first and lag is not None:
                        self.latest[name] = lag

    def knows(self, expr: Expr, ends: Mapping[str, int], supposed: Mapping[str, int]) -> bool:
        """Whether it is a function of what is given.

        `ends` bounds each index by its distance from the time. For an induction, the recurrences in `supposed` are
        taken to be known that far.
        """
        match expr:
            case _ if expr in self.terms:
                return True
            case Call("index", (Name(name), position, *others)) if name in self.latest:
                lag = _lag(position, ends)
                return (
                    lag is not None and lag <= self.latest[name] and all(self.knows(x, ends, supposed) for x in others)
                )
            case Term(name, (position,)):
                return (lag := _lag(position, ends)) is not None and self.knows_term(name, lag, supposed)
            case Name(name):
                return name not in self.statement.variables or not self.opened.sort(expr).chance
            case Use(name) if name in self.statement.functions:
                return False
            case Each(body, (Loop(index, source, ()),)) if bounds := ends_of(source):
                inner = {other: lag for other, lag in ends.items() if other != index}
                inner |= {} if (lag := _lag(bounds[1], ends)) is None else {index: lag}
                return self.knows(source, ends, supposed) and self.knows(body, inner, supposed)
            case Each() | Call("integral" | "limit"):
                return False
        return not is_average(expr) and all(self.knows(child, ends, supposed) for child in children(expr))

    def knows_term(self, name: str, lag: int, supposed: Mapping[str, int]) -> bool:
        let = self.statement.functions[name]
        if name in supposed or not let.recurrence:
            return name in supposed and lag <= supposed[name]
        (position, rule, starts), (index,) = let.recurrence, let.parameters
        if (ahead := offset_from(position, index)) is None:
            return False
        supposed = {**supposed, name: lag}
        return self.knows(rule, {index: lag - ahead}, supposed) and all(self.knows(x, {}, {}) for x in starts.values())


def _lag(position: Expr, ends: Mapping[str, int]) -> int | None:
    """The most by which the position is past the time."""
    return next((end + k for index, end in ends.items() if (k := offset_from(position, index)) is not None), None)
