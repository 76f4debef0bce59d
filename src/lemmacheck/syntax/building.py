"""Builds trees, leaving out what a person would not write: + 0, * 1, ^ 1."""

import functools
from collections.abc import Iterable
from fractions import Fraction

from lemmacheck.syntax.tree import Call, Each, Expr, Loop, Name, Number, call, is_call, number, rewrite, substitute

ZERO, ONE, TWO = number(0), number(1), number(2)


def literal(expr: Expr) -> int | None:
    return int(expr.value) if isinstance(expr, Number) and expr.value.denominator == 1 else None


def plus(a: Expr, b: Expr) -> Expr:
    if isinstance(a, Number) and isinstance(b, Number):
        return number(a.value + b.value)
    if isinstance(b, Number) and isinstance(a, Call) and a.head in "+-" and isinstance(a.args[1], Number):
        return plus(a.args[0], number(b.value + (a.args[1].value if a.head == "+" else -a.args[1].value)))
    if isinstance(b, Number) and b.value < 0:
        return call("-", a, number(-b.value))
    return b if a == ZERO else a if b == ZERO else call("+", a, b)


def minus(a: Expr, b: Expr) -> Expr:
    return plus(a, number(-b.value)) if isinstance(b, Number) else call("neg", b) if a == ZERO else call("-", a, b)


def times(*factors: Expr) -> Expr:
    scale = functools.reduce(Fraction.__mul__, [f.value for f in factors if isinstance(f, Number)], Fraction(1))
    rest = [factor for factor in factors if not isinstance(factor, Number)]
    return functools.reduce(functools.partial(call, "*"), rest if scale == 1 and rest else [number(scale), *rest])


def over(a: Expr, b: Expr) -> Expr:
    return times(a, number(1 / b.value)) if isinstance(b, Number) and b.value else call("/", a, b)


def power(base: Expr, exponent: int) -> Expr:
    if isinstance(base, Number):
        return number(base.value**exponent)
    return ONE if exponent == 0 else base if exponent == 1 else call("^", base, number(exponent))


def total(terms: Iterable[Expr]) -> Expr:
    return functools.reduce(plus, [ZERO, *terms])


def offset_from(position: Expr, index: str | None) -> int | None:
    """The whole number that the position adds to the index. With no index, the position itself."""
    match position:
        case Call("+" | "-" as head, (start, step)) if (count := literal(step)) is not None:
            return None if (base := offset_from(start, index)) is None else base + (count if head == "+" else -count)
        case Call("neg", (step,)) if index is None and (count := literal(step)) is not None:
            return -count
    return literal(position) if index is None else 0 if position == Name(index) else None


def shifted_in(body: Expr, name: str, value: Expr) -> Expr:
    """The body at a value such as t - 1, with what that makes of t + 1 written as t."""

    def folded(part: Expr, bound: frozenset[str]) -> Expr:
        if is_call(part, "+", "-") and part.args[0] == value and isinstance(part.args[1], Number):
            return (plus if part.head == "+" else minus)(*part.args)
        return part

    return rewrite(substitute(body, {name: value}), folded)


def each(body: Expr, index: str, count: Expr) -> Each:
    return Each(body, (Loop(index, call("range", count)),))
