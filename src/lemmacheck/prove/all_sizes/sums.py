"""Sums, products and extremes over an index. A sum is spread over monomials, with constant factors taken out."""

import functools

from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.conditions import above, in_range
from lemmacheck.prove.all_sizes.functions import as_square, extreme, shifted
from lemmacheck.prove.all_sizes.terms import (
    BUILDERS,
    NONNEGATIVE,
    ONE,
    ZERO,
    Atom,
    Poly,
    bind,
    body_at,
    by_dependence,
    factors,
    linear_in,
    make,
    memoised,
    opened,
    poly,
    product,
    substitute,
    total,
    unused_index,
)

_MOST_UNROLLED = 6


def _unrolled(count: Poly, index: Atom, body: Poly) -> list[Poly] | None:
    if count.value is None or count.value > _MOST_UNROLLED:
        return None
    return [substitute(body, {index: poly(position)}) for position in range(int(count.value))]


def sum_over(count: Poly, index: Atom, body: Poly) -> Poly:
    if (terms := _unrolled(count, index, body)) is not None:
        return total(terms)
    return total(constant * _sum_of(count, index, part) for part, constant in by_dependence(body, index).items())


@memoised
def _sum_of(count: Poly, index: Atom, monomial: Poly) -> Poly:
    if monomial == ONE:
        return count if count.sign else extreme("max", count, ZERO)
    for atom, _ in factors(monomial):
        # A filter may only repeat the range, or ask for a weight above 0 where a weight of 0 adds nothing.
        is_weight = atom.op == "gt" and any(x.sign and e > 0 and x.term == atom.args[0] for x, e in factors(monomial))
        if is_weight or (atom.op == "ge" and atom.term == above(count, index.term)):
            return sum_over(count, index, shifted(monomial, atom, -1))
        line = linear_in(atom.args[0], index) if atom.op == "eq" else None
        if line and line[0].value in (1, -1) and (position := -line[1] * line[0]).is_integer:
            return in_range(position, count) * substitute(monomial, {index: position})
    if (contracted := words.contracted(count, index, monomial)) is not None:
        return contracted
    # Renaming the index can change the normal form by a factor.
    renamed = bind("sum", count, index, monomial).atoms[0]
    body = renamed.args[1]
    unit = body * (1 / body.lead)
    sign = min(unit.sign, max(count.sign, NONNEGATIVE))
    return make("sum", count, unit, sign=sign, integer=unit.is_integer, index=renamed.index).term * body.lead


def product_over(count: Poly, index: Atom, body: Poly) -> Poly:
    if (terms := _unrolled(count, index, body)) is not None:
        return product(terms)
    return bind("prod", count, index, body, body.sign, body.is_integer)


def extreme_over(op: str, count: Poly, index: Atom, body: Poly) -> Poly:
    """`least` or `greatest`. Over no terms it is the term at 0."""
    if terms := _unrolled(count, index, body):
        return functools.reduce(functools.partial(extreme, "min" if op == "least" else "max"), terms)
    parts = by_dependence(body, index)
    constant = parts.pop(ONE, ZERO)
    if len(parts) == 1:
        [(part, scale)] = parts.items()
        if scale.sign or (-scale).sign:
            op = op if scale.sign else "least" if op == "greatest" else "greatest"
            return constant + scale * bind(op, count, index, part, part.sign, part.is_integer)
    rest = body - constant
    return constant + (bind(op, count, index, rest, rest.sign, rest.is_integer) if parts else ZERO)


def choice(binder: Atom) -> Poly:
    """The first index at which an extreme is attained, or at which `any` holds if it does."""
    return make("choice", binder.term, sign=NONNEGATIVE, integer=True).term


def summands(term: Poly, count: Poly, index: Atom) -> tuple[Poly, Poly]:
    """(body, rest), where the term is the rest plus the sum of the body over the index."""
    body, rest = [], []
    for part in term.parts():
        found = next((a for a, e in factors(part) if a.op == "sum" and a.args[0] == count and e == 1), None)
        if found:
            body.append(shifted(part, found, -1) * body_at(found, index.term))
        else:
            rest.append(part)
    return total(body), total(rest)


@memoised
def is_sum_of_squares(term: Poly) -> bool:
    """By its form, as the square of a norm is once it has been multiplied out."""
    if len(term.terms) > 2 and (square := as_square(term)) and square[0].sign:
        return True
    count = next((atom.args[0] for atom in term.atoms if atom.op == "sum"), None)
    body, rest = summands(term, count, unused_index(term)) if count and len(term.terms) > 2 else (ZERO, ZERO)
    return body != ZERO and bool(rest.sign) and is_sum_of_squares(body)


def peeled(binder: Atom) -> Poly:
    """The binder with its last term apart, which needs a count of at least 1, or 2 for an extreme."""
    count = binder.args[0] - 1
    rest, last = BUILDERS[binder.op](count, *opened(binder)), body_at(binder, count)
    if binder.op in ("least", "greatest"):
        return extreme("min" if binder.op == "least" else "max", rest, last)
    return rest * last if binder.op == "prod" else rest + last


BUILDERS.update({"sum": sum_over, "prod": product_over})
BUILDERS.update({op: functools.partial(extreme_over, op) for op in ("least", "greatest")})
