"""How matching sees a statement: sums and products as lists of parts, and sums of vectors entry by entry."""

import functools
from collections.abc import Iterator
from fractions import Fraction
from typing import TypeAlias

from lemmacheck.meaning.inference import Scope
from lemmacheck.meaning.signatures import ENTRYWISE_HEADS
from lemmacheck.meaning.sorts import Axis
from lemmacheck.prove.problems import Opened
from lemmacheck.syntax.building import ONE, ZERO, literal, minus, plus, power, times
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Constant,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    call,
    children,
    conjuncts,
    free_names,
    names_in,
    number,
    unused_name,
)

# Each part of a sum with its sign, or of a product with its exponent.
Parts: TypeAlias = list[tuple[Expr, int]]
_HIGHEST_POWER = 8


def summands(expr: Expr, sign: int = 1) -> Parts:
    match expr:
        case Call("+" | "-" as head, (a, b)):
            return summands(a, sign) + summands(b, sign if head == "+" else -sign)
        case Call("neg", (a,)):
            return summands(a, -sign)
    return [] if expr == ZERO else [(expr, sign)]


def factors(expr: Expr, exponent: int = 1) -> Parts:
    match expr:
        case Call("*" | "/" as head, (a, b)):
            return factors(a, exponent) + factors(b, exponent if head == "*" else -exponent)
        case Call("neg", (a,)):
            return [(number(-1), exponent), *factors(a, exponent)]
        case Call("^", (base, Number() as k)) if 0 < (literal(k) or 0) <= _HIGHEST_POWER:
            return factors(base, exponent * int(k.value))
    return [] if expr == ONE else [(expr, exponent)]


def sum_of(parts: Parts) -> Expr:
    total: Expr = ZERO
    for part, sign in sorted(parts, key=lambda part: (isinstance(part[0], Number), part[1] < 0)):
        total = (plus if sign > 0 else minus)(total, part)
    return total


def product_of(parts: Parts) -> Expr:
    numbers = [x.value**k for x, k in parts if isinstance(x, Number) and x.value]
    scale = functools.reduce(Fraction.__mul__, numbers, Fraction(1))
    others = [(x, k) for x, k in parts if not (isinstance(x, Number) and x.value)]
    top = times(number(abs(scale.numerator)), *(power(x, k) for x, k in others if k > 0))
    bottom = times(number(scale.denominator), *(power(x, -k) for x, k in others if k < 0))
    top = top if scale > 0 else minus(ZERO, top)
    return top if bottom == ONE else call("/", top, bottom)


def is_arithmetic(expr: Expr) -> bool:
    if isinstance(expr, Call) and expr.head == "^":
        return literal(expr.args[1]) is not None
    return isinstance(expr, Call) and expr.head in ("+", "-", "*", "/", "neg")


def range_over(axis: Axis) -> Expr | None:
    if axis.length is None or axis.first is None:
        return None
    last = plus(axis.length, number(axis.first - 1))
    return call("..", number(axis.first), last) if axis.first else call("range", axis.length)


def entry(vector: Expr, at: Expr, opened: Opened) -> Expr:
    """With the index moved inside whatever acts entry by entry."""
    if not opened.sort(vector).rank:
        return vector
    if (isinstance(vector, Call) and vector.head in ENTRYWISE_HEADS and vector.args[1:] != ()) or _is_unary(vector):
        assert isinstance(vector, Call)
        return Call(vector.head, tuple(entry(arg, at, opened) for arg in vector.args))
    return call("index", vector, at)


def _is_unary(expr: Expr) -> bool:
    return isinstance(expr, Call) and expr.head in ENTRYWISE_HEADS - {"min", "max"}


def whole(body: Expr, index: str) -> Expr | None:
    """The vector whose `entry` this is."""
    if Name(index) not in free_names(body):
        return body
    match body:
        case Call("index", (vector, Name(at))) if at == index and Name(index) not in free_names(vector):
            return vector
        case Call(head, args) if _is_unary(body) or (head in ("min", "max") and args[1:]):
            parts = [part for arg in args if (part := whole(arg, index))]
            return Call(head, tuple(parts)) if len(parts) == len(args) else None
    return None


def viewed(expr: Expr, opened: Opened) -> Expr:
    def spelled_out(new: Expr, old: Expr, scope: Scope) -> Expr:
        match new:
            case Call("@", (a, b)) if all(opened.typing.guess(side, scope).rank == 1 for side in children(old)):
                return spelled_out(call("dot", a, b), old, scope)
            case Call("^", (Constant("e"), x)):
                return call("exp", x)
            case Call("sum" | "prod" | "mean" | "dot" | "max" | "min" as head, args) if len(args) == 1 + (
                head == "dot"
            ):
                axes = opened.typing.guess(children(old)[0], scope).axes
                if isinstance(args[0], Each):
                    length = axes[0].length if axes and head == "mean" else None
                    return call("/", call("sum", *args), length) if length else new
                if len(axes) == 1 and (source := range_over(axes[0])) and axes[0].length:
                    at = Name(unused_name("i", names_in(new) | {*opened.statement.variables, *scope}))
                    body = functools.reduce(functools.partial(call, "*"), [entry(arg, at, opened) for arg in args])
                    found = call("sum" if head in ("mean", "dot") else head, Each(body, (Loop(at.name, source),)))
                    return call("/", found, axes[0].length) if head == "mean" else found
        return new

    return opened.typing.rewritten(expr, spelled_out, {})


def subterms(expr: Expr, loops: tuple[Loop, ...] = ()) -> Iterator[tuple[Expr, tuple[Loop, ...]]]:
    """Each with the loops around it."""
    match expr:
        case Each(body, own):
            yield from subterms(body, (*loops, *own))
            return
        case Compare(_, (_, _, *_)):
            parts = conjuncts(expr)
        case Call("integral" | "diff" | "limit", _):
            parts = []
        case _:
            parts = list(children(expr))
    yield expr, loops
    for part in parts:
        yield from subterms(part, loops)


def atoms(expr: Expr) -> Iterator[Expr]:
    """The outermost parts that are more than arithmetic and logic on names."""
    if isinstance(expr, Compare) or is_arithmetic(expr) or (isinstance(expr, Call) and expr.head in _LOGIC):
        for child in children(expr):
            yield from atoms(child)
    elif children(expr):
        yield expr


_LOGIC = ("and", "or", "not", "implies", "surely")
