"""Bounds an infimum over an interval by the value at one point: where a falling term balances the rising ones."""

from collections.abc import Iterator
from fractions import Fraction

from lemmacheck.meaning.ranges import REALS
from lemmacheck.prove.citing.terms import factors, product_of, summands
from lemmacheck.prove.problems import Opened
from lemmacheck.prove.reducing.reduction import Reduction, asking
from lemmacheck.syntax.building import ONE, ZERO, literal, total
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import (
    Call,
    Compare,
    Each,
    Expr,
    Loop,
    Name,
    Number,
    call,
    compare,
    conjuncts,
    free_names,
    number,
    substitute,
)


def by_balancing(opened: Opened) -> Iterator[Reduction]:
    """For a sum of powers of x with coefficients of at least 0, over 0 < x or over 0 < x <= cap."""
    statement = opened.statement
    match statement.goal:
        case Compare((least, bound), ("<=" | "<" as sign,)) | Compare((bound, least), (">=" | ">" as sign,)):
            relation = sign.replace(">", "<")
        case _:
            return
    match least:
        case Call("inf" | "min" as head, (Each(body, (Loop(name, source, filters),)),)) if source == REALS:
            x = Name(name)
        case _:
            return
    caps, powers = _caps(filters, x), [_power(term, x) if sign > 0 else None for term, sign in summands(body)]
    if caps is None or not all(powers) or opened.sort(statement.goal).chance or any(opened.sort(x).rank for x in caps):
        return
    terms = [power for power in powers if power]
    falling, rising = ([(c, k) for c, k in terms if k * side > 0] for side in (-1, 1))
    if len(falling) != 1 or not (rising or caps):
        return
    ((a, k),) = falling
    demands = [compare(a, ">", ZERO), *(compare(c, ">=", ZERO) for c, _ in terms), *(_positive(cap) for cap in caps)]
    # It is continuous and tends to infinity at each open end, so the least value is attained.
    demands += [_positive(total(c for c, _ in rising))] * (head == "min" and not caps)
    ends = [call("/", ONE, cap) for cap in caps]
    balanced = [_root(call("/", c, a), j - k) for c, j in rising]
    stationary = [_root(call("/", call("*", number(-j / k), c), a), j - k) for c, j in rising]
    # A reciprocal has a value where a coefficient is 0. Their sum is easier to work with, and their maximum tighter.
    options = [total([*ends, *balanced]), *(_greatest([*ends, *parts]) for parts in (stationary, balanced))]
    for point in dict.fromkeys(call("/", ONE, option) for option in options):
        at = [substitute(condition, {name: point}) for condition in (*filters, compare(body, relation, bound))]
        yield Reduction(f"It holds at {name} = {show(point)}.", (asking(statement, *demands, *at),))


def _positive(expr: Expr) -> Expr:
    return compare(expr, ">", ZERO)


def _root(expr: Expr, degree: Fraction) -> Expr:
    return expr if degree == 1 else call("sqrt", expr) if degree == 2 else call("^", expr, number(1 / degree))


def _greatest(terms: list[Expr]) -> Expr:
    return call("max", *terms) if terms[1:] else terms[0]


def _caps(filters: tuple[Expr, ...], x: Name) -> list[Expr] | None:
    """The upper bounds, if the filters say that x is above 0 and at most these."""
    tests, caps = [part for test in filters for part in conjuncts(test)], []
    for test in tests:
        match test:
            case Compare((small, cap), ("<=",)) | Compare((cap, small), (">=",)) if small == x not in free_names(cap):
                caps.append(cap)
    above_zero = sum(test in (compare(ZERO, "<", x), _positive(x)) for test in tests)
    return caps if above_zero and above_zero + len(caps) == len(tests) else None


def _power(term: Expr, x: Name) -> tuple[Expr, Fraction] | None:
    """(c, k), where the term is c*x^k for every x > 0."""
    constants, degree = [], Fraction(0)
    for factor, exponent in factors(term):
        match factor:
            case _ if x not in free_names(factor):
                constants.append((factor, exponent))
            case Name():
                degree += exponent
            case Call("sqrt", (inner,)) if found := _power(inner, x):
                constants.append((call("sqrt", found[0]), exponent))
                degree += found[1] * exponent / 2
            case Call("^", (Name(), Number(k))):
                degree += k * exponent
            case Call("^", (Name(), Call("/", (Number(top), bottom)))) if below := literal(bottom):
                degree += top / below * exponent
            case _:
                return None
    return product_of(constants), degree
