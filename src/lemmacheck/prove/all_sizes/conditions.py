"""Conditions, with negations pushed down to comparisons with 0, and strict ones between integers made weak."""

import math
from collections.abc import Iterable
from fractions import Fraction

from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes.terms import (
    BUILDERS,
    CONDITIONS,
    NONNEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Operand,
    Poly,
    bind,
    factors,
    linear_in,
    make,
    memoised,
    opened,
    poly,
)

TRUE, FALSE = ONE, ZERO


def _condition(op: str, *args: Poly) -> Poly:
    return make(op, *args, sign=NONNEGATIVE, integer=True).term


def _primitive(term: Poly) -> Poly:
    """A positive multiple whose coefficients, apart from the constant, are coprime integers."""
    coefficients = [c for monomial, c in term.terms.items() if monomial] or [Fraction(1)]
    common = math.gcd(*(c.numerator for c in coefficients))
    return term * Fraction(math.lcm(*(c.denominator for c in coefficients)), common)


def at_least(a: Operand, b: Operand = 0, *, strictly: bool = False) -> Poly:
    gap = _primitive(poly(a) - b)
    if gap.sign >= (POSITIVE if strictly else NONNEGATIVE):
        return TRUE
    if (-gap).sign >= (NONNEGATIVE if strictly else POSITIVE):
        return FALSE
    if (variable := gap - gap.offset).is_integer:
        gap = variable + (math.ceil(gap.offset) - 1 if strictly else math.floor(gap.offset))
        return _condition("ge", gap)
    return _condition("gt" if strictly else "ge", gap)


def above(a: Operand, b: Operand = 0) -> Poly:
    return at_least(a, b, strictly=True)


def equal(a: Operand, b: Operand = 0) -> Poly:
    if (gap := _primitive(poly(a) - b)) == ZERO:
        return TRUE
    if POSITIVE in (gap.sign, (-gap).sign):
        return FALSE
    return _condition("eq", gap if gap.lead > 0 else -gap)


def unequal(a: Operand, b: Operand = 0) -> Poly:
    return negation(equal(a, b))


def compared(a: Poly, symbol: str, b: Poly) -> Poly:
    if symbol in ("==", "!="):
        return equal(a, b) if symbol == "==" else unequal(a, b)
    if symbol not in ("<", "<=", ">", ">="):
        raise Unsupported(f"`{symbol}` is no plain comparison")
    return at_least(a - b if symbol[0] == ">" else b - a, strictly=len(symbol) == 1)


@memoised
def in_range(position: Poly, count: Poly) -> Poly:
    return both(at_least(position), above(count, position))


def members(op: str, conditions: Iterable[Poly]) -> list[Poly]:
    """The operands of `and` or `or`, with nested ones opened and neutral ones dropped."""
    flat = (part for condition in conditions for part in (condition.args if condition.op == op else [condition]))
    return [part for part in dict.fromkeys(flat) if part != (TRUE if op == "and" else FALSE)]


def _connected(op: str, conditions: Iterable[Poly]) -> Poly:
    neutral, decisive = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    parts = members(op, conditions)
    if decisive in parts:
        return decisive
    if any(part.op not in CONDITIONS for part in parts):
        raise Unsupported("not a condition")
    return _condition(op, *parts) if len(parts) > 1 else parts[0] if parts else neutral


def both(*conditions: Poly) -> Poly:
    return _connected("and", conditions)


def either(*conditions: Poly) -> Poly:
    return _connected("or", conditions)


def implies(premise: Poly, *conclusions: Poly) -> Poly:
    return either(negation(premise), both(*conclusions))


def for_all(count: Poly, index: Atom, body: Poly) -> Poly:
    if body.op == "and":
        return both(*(for_all(count, index, part) for part in body.args))
    if index not in body.inside or (-count).sign:
        return either(at_least(0, count), body if index not in body.inside else FALSE)
    return bind("all", count, index, both(body), NONNEGATIVE, True)


def for_some(count: Poly, index: Atom, body: Poly) -> Poly:
    if index not in body.inside or (-count).sign:
        return both(above(count), body if index not in body.inside else TRUE)
    return bind("any", count, index, both(body), NONNEGATIVE, True)


def innermost(binder: Atom) -> Poly:
    """The body of nested universal quantifiers, which may mention all their indices."""
    body = binder.args[1]
    return innermost(body.atoms[0]) if body.op == "all" else body


def negation(condition: Poly) -> Poly:
    if condition in (TRUE, FALSE):
        return 1 - condition
    args = condition.args
    match condition.op:
        case "ge" | "gt":
            return at_least(-args[0], strictly=condition.op == "ge")
        case "eq" | "ne":
            return _condition("ne" if condition.op == "eq" else "eq", *args)
        case "and" | "or":
            return _connected("or" if condition.op == "and" else "and", map(negation, args))
        case "all" | "any":
            index, body = opened(condition.atoms[0])
            return (for_some if condition.op == "all" else for_all)(args[0], index, negation(body))
    raise Unsupported("not a condition")


def chosen(test: Poly, then: Poly, otherwise: Poly) -> Poly:
    if all(branch.op in CONDITIONS or branch in (TRUE, FALSE) for branch in (then, otherwise)):
        return both(implies(test, then), either(test, otherwise))
    return test * then + negation(test) * otherwise


@memoised
def gaps(condition: Poly) -> tuple[Poly, ...]:
    """The terms that the condition says outright are at least 0."""
    found = []
    for part in members("and", [condition]):
        if part.op in ("ge", "gt", "eq"):
            found += [part.args[0], -part.args[0]] if part.op == "eq" else [part.args[0]]
    for gap in list(found):
        for root in gap.parts():
            if (-root).sign and any(e.denominator == 2 and atom.op != "exp" for atom, e in factors(root)):
                found += [(gap - root) * (gap - root) - root * root] if len(gap.terms) == 2 else []
        for atom in (atom for atom in gap.atoms if atom.op == "abs"):
            if (line := linear_in(gap, atom)) and (-line[0]).sign:
                found += [line[1] + line[0] * atom.args[0] * side for side in (1, -1)]
    return tuple(found)


BUILDERS.update({"ge": at_least, "gt": above, "eq": equal, "ne": unequal})
BUILDERS.update({"and": both, "or": either, "all": for_all, "any": for_some})
