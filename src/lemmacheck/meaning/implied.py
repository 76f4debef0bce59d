"""The conditions that a claim gains without stating them: from its types, and from what its assumptions need."""

from collections.abc import Iterator, Sequence
from itertools import islice

from lemmacheck.meaning import interpolation
from lemmacheck.syntax.building import ONE, ZERO, literal, minus, plus
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Each,
    Expr,
    Name,
    Number,
    Use,
    call,
    children,
    compare,
    conjuncts,
    free_names,
    number,
    substitute,
)
from lemmacheck.syntax.types import FUNCTION_CLASSES, Type

# A reading stays readable, and definitions that nest cannot blow it up.
_MOST_SHOWN, _MOST_PARTS = 12, 2000


def type_conditions(kind: Type) -> list[Expr]:
    """What a law or a function class asks of its parameters."""
    if kind.kind in FUNCTION_CLASSES:
        return interpolation.parameter_conditions(kind)
    if kind.kind == "binomial":
        return [Compare((ZERO, kind.args[1], ONE), ("<=", "<="))]
    return [compare(kind.args[1], ">", ZERO)] if kind.kind == "normal" else []


def implied_conditions(statement: Statement) -> tuple[Expr, ...]:
    """For the reading. Those that plainly follow from what is stated are left out."""
    found: list[Expr] = []
    for kind in statement.variables.values():
        lengths = [plus(minus(kind.span[1], kind.span[0]), ONE)] if kind.span else []
        lengths += kind.sizes[: -1 if kind.span else None]
        found += [compare(length, ">=", ZERO if kind.kind == "binomial" else ONE) for length in lengths]
        found += type_conditions(kind)
    for assumption in statement.assumptions:
        found += [need for need in islice(_needs(assumption, statement), _MOST_PARTS) if need]
    known, shown = list(statement.hypotheses), []
    for condition in found:
        if free_names(condition) and not all(_is_plain(part, statement, known) for part in conjuncts(condition)):
            known.append(condition)
            shown.append(condition)
    return tuple(shown[:_MOST_SHOWN])


def _needs(expr: Expr, statement: Statement) -> Iterator[Expr | None]:
    """What the expression needs in order to have a value, inner parts first. It yields at each part, if only None."""
    match expr:
        case Name(name) if name in statement.values:
            yield from _needs(statement.values[name].body, statement)
        case Use(name, args) if name in statement.functions and name not in statement.recursive:
            let = statement.functions[name]
            yield from _needs(substitute(let.body, dict(zip(let.parameters, args, strict=True))), statement)
        case Call("if", (test, then, otherwise)):
            yield from _needs(test, statement)
            yield from _given(test, then, statement)
            yield from _given(call("not", test), otherwise, statement)
        case Call("implies" | "or" as head, (first, *others)):
            yield from _needs(first, statement)
            rest = others[0] if len(others) == 1 else call(head, *others)
            yield from _given(first if head == "implies" else call("not", first), rest, statement)
        case Each(body, loops):
            inner = statement.hiding({loop.name for loop in loops})
            for need in _needs(body, inner):
                is_plain = not need or _is_plain(need, statement, statement.hypotheses)
                yield None if is_plain or not need else call("all", Each(need, loops))
        case Call("integral" | "E" | "P" | "Var" | "Cov" | "surely" as head, args):
            # Inside an integral, single points do not count.
            for arg in args[2:] if head == "integral" else args:
                yield from _needs(arg, statement)
        case _:
            for child in children(expr):
                yield from _needs(child, statement)
            yield _domain(expr)


def _given(premise: Expr, expr: Expr, statement: Statement) -> Iterator[Expr | None]:
    for need in _needs(expr, statement):
        is_plain = not need or _is_plain(need, statement, (*statement.hypotheses, premise))
        yield None if is_plain or not need else call("implies", premise, need)


def _domain(expr: Expr) -> Expr | None:
    match expr:
        case Call("/" | "//" | "%", (_, divisor)):
            return compare(divisor, "!=", ZERO)
        case Call("log" | "log2" | "log10", (x,)):
            return compare(x, ">", ZERO)
        case Call("sqrt" | "entropy", (x,)):
            return compare(x, ">=", ZERO)
        case Call("root", (x, Number(degree))) if degree % 2 != 1:
            return compare(x, ">=", ZERO)
        case Call("asin" | "acos", (x,)):
            return Compare((number(-1), x, ONE), ("<=", "<="))
        case Call("inv", (matrix,)):
            return compare(call("det", matrix), "!=", ZERO)
        case Call("sqrtm" | "logm" as head, (matrix,)):
            return compare(call("eigmin", matrix), ">=" if head == "sqrtm" else ">", ZERO)
        case Call("^", (base, Call("neg", (Number(value),)))):
            return compare(base, "!=" if value.denominator == 1 else ">", ZERO)
        case Call("^", (base, Call("/", (Number(top), Number(bottom))))) if bottom and top % bottom:
            return compare(base, ">=", ZERO)
        case Call("^", (base, Number(value))) if value.denominator != 1:
            return compare(base, ">=", ZERO)
    return None


def _is_plain(condition: Expr, statement: Statement, known: Sequence[Expr]) -> bool:
    if not isinstance(condition, Compare) or len(condition.terms) > 2:
        return False
    stated = [part for fact in known for part in conjuncts(fact)]
    (left, right), relation = condition.terms, condition.relations[0]
    if condition in stated or compare(right, relation.translate(str.maketrans("<>", "><")), left) in stated:
        return True
    if relation == "<=":
        left, right, relation = right, left, ">="
    if right == ZERO:
        return is_positive(left, statement, stated, strictly=relation != ">=")
    if literal(right) == 1 and isinstance(left, Call) and left.head == "+" and left.args[1] == ONE:
        return is_positive(left.args[0], statement, stated, strictly=False)
    return relation == ">=" and any(compare(right, "<", left) == fact for fact in stated)


def is_positive(expr: Expr, statement: Statement, facts: Sequence[Expr], strictly: bool = True, depth: int = 6) -> bool:
    """Whether a number plainly has a value above 0, or at least 0, where these single comparisons hold."""

    def holds(part: Expr, strict: bool = strictly) -> bool:
        return is_positive(part, statement, facts, strict, depth - 1)

    if not depth:
        return False
    match expr:
        case Number(value):
            return value > 0 or (value == 0 and not strictly)
        case Constant("pi" | "e") | Call("exp", (Name() | Number(),)):
            return True
        case Name(name) if name in statement.values and holds(statement.values[name].body):
            return True
        case Call("*" | "sqrt", args) if all(map(holds, args)):
            return True
        case Call("/", (top, bottom)) if holds(top) and holds(bottom, True):
            return True
        case Call("^", (base, Number())) if holds(base, True):
            return True
        case Call("+", args) if all(holds(arg, False) for arg in args) and any(map(holds, args)):
            return True
    for fact in facts:
        if isinstance(fact, Compare) and fact.relations[0] in ("<", "<=", ">", ">="):
            small, big = fact.terms if fact.relations[0][0] == "<" else fact.terms[::-1]
            if big == expr and holds(small, strictly and "=" in fact.relations[0]):
                return True
    return False
