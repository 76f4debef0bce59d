"""Constraints as homogeneous sums of radicals, and polynomial bounds for them on a cone."""

import math
import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.prove.algebraic.systems import (
    Constraint,
    Polynomial,
    System,
    coefficient_sign,
    degree_of,
)
from lemmacheck.terms.quotients import by_power


class Term(NamedTuple):
    """`factor` times the `order`th root of `base`. A polynomial has the base 1 and the order 1."""

    factor: Polynomial
    base: Polynomial
    order: int

    @property
    def degree(self) -> Fraction:
        return degree_of(self.factor) + Fraction(degree_of(self.base), self.order)


class Form(NamedTuple):
    """A sum of terms of one degree that is positive or, if not `strict`, at least 0."""

    terms: tuple[Term, ...]
    strict: bool

    @property
    def polynomial(self) -> Polynomial | None:
        return self.terms[0].factor if len(self.terms) == 1 and self.terms[0].order == 1 else None

    def at(self, images: Sequence[Polynomial]) -> "Form":
        """After a linear change of unknowns."""
        ring, terms = images[0].context(), []
        for factor, base, index in self.terms:
            base = base.compose(*images, ctx=ring) if index > 1 else ring.constant(1)
            if base and (factor := factor.compose(*images, ctx=ring)):
                terms.append(Term(factor, base, index))
        return Form(tuple(terms), self.strict)

    def holds_at(self, point: Sequence[int]) -> bool:
        if (p := self.polynomial) is not None:
            return bool(p(*point) > 0 if self.strict else p(*point) >= 0)
        return bool(sum(_value(term, point) for term in self.terms) > 0)

    def negated(self) -> "Form":
        return Form(tuple(term._replace(factor=-term.factor) for term in self.terms), self.strict)


def _value(term: Term, point: Sequence[Any]) -> Any:
    base = term.base(*point)
    return arb(term.factor(*point)) * (arb(base).root(term.order) if base else 0)


def root_terms(p: Polynomial, system: System) -> list[Term]:
    """The polynomial as a sum with one root in each term."""
    terms = [Term(p, system.ring.constant(1), 1)] if p else []
    for root in system.roots_in(p):
        if system.roots_in(root.base):
            raise Unsupported("a root is under another")
        terms = [
            _times_root(term._replace(factor=factor), root.base, Fraction(power, root.order))
            for term in terms
            for power, factor in by_power(term.factor, root.position).items()
        ]
    return terms


def forms_of(constraint: Constraint, system: System) -> list[Form]:
    """The constraint made homogeneous by the ring's last unknown, which stands for 1. An equation gives two forms."""
    unit = system.ring.gens()[-1]
    pieces = [
        Term(_homogenised(factor), _homogenised(base), index)
        for factor, base, index in root_terms(constraint.polynomial, system)
    ]
    top = max((term.degree for term in pieces), default=0)
    terms = [_times_root(term, unit, top - term.degree) for term in pieces]
    form = Form(tuple(terms), constraint.relation == ">")
    return [form, form.negated()] if constraint.relation == "==" else [form]


def _homogenised(p: Polynomial) -> Polynomial:
    top = degree_of(p)
    return p.context().from_dict({(*monomial[:-1], top - sum(monomial)): c for monomial, c in p.terms()})


def _times_root(term: Term, base: Polynomial, power: Fraction) -> Term:
    whole, rest = divmod(power, 1)
    index = math.lcm(term.order, rest.denominator)
    return Term(term.factor * base**whole, term.base ** (index // term.order) * base ** int(rest * index), index)


class Bound(NamedTuple):
    """A polynomial that is at least the form times something nonnegative, which is positive inside the cone.

    With `faithful`, that multiplier is positive on the cone's faces too.
    """

    polynomial: Polynomial
    faithful: bool = True


def upper_bound(form: Form, sizes: Sequence[int], bits: int) -> Bound | None:
    """On the cone of nonnegative unknowns, whose rays have these sizes. None if a radicand's sign is not evident.

    By the inequality of the means, each root r = F^(1/k) lies between k F u/(u^k + (k - 1) F) and
    (F + (k - 1) u^k)/(k u^(k - 1)) for every u > 0. Here u interpolates r between the cone's rays.
    """
    ring = form.terms[0].factor.context()
    # The form is homogeneous, so it is enough to bound it where `unit` is 1.
    unit = sum(size * t for size, t in zip(sizes, ring.gens(), strict=True))
    corners = [[fmpq(int(i == j), size) for j in range(len(sizes))] for i, size in enumerate(sizes) if size]
    if not corners or any(coefficient_sign(term.base) != 1 for term in form.terms):
        return None
    terms = [part for term in _rational_at_tightest(form.terms, corners) for part in _of_one_sign(term)]

    def plus(a: Polynomial, b: Polynomial) -> Polynomial:
        gap = degree_of(a) - degree_of(b)
        return a + b if not (a and b) else a * unit ** max(0, -gap) + b * unit ** max(0, gap)

    top, bottom = ring.constant(0), ring.constant(1)
    for factor, base, k in terms:
        above, below = ring.constant(1), ring.constant(1)
        if k > 1:
            values = [_near_root(base(*corner), k, bits) for corner in corners]
            rays = [size * t for size, t in zip(sizes, ring.gens(), strict=True) if size]
            u = sum(map(operator.mul, values, rays)) if len(set(values)) > 1 else ring.constant(values[0])
            if not u:
                return None
            if factor.leading_coefficient() > 0:
                above, below = plus(base, (k - 1) * u**k), k * u ** (k - 1)
            else:
                above, below = k * base * u, plus(u**k, (k - 1) * base)
        top, bottom = plus(top * below, factor * above * bottom), bottom * below
    return Bound(top, all(bottom(*corner) > 0 for corner in corners))


def _of_one_sign(term: Term) -> list[Term]:
    """A root's factor as its positive and its negative terms."""
    if term.order == 1 or coefficient_sign(term.factor):
        return [term]
    positive = term.factor.context().from_dict({monomial: c for monomial, c in term.factor.terms() if c > 0})
    return [term._replace(factor=positive), term._replace(factor=term.factor - positive)]


def _rational_at_tightest(terms: Sequence[Term], corners: Sequence[Sequence[Any]]) -> Sequence[Term]:
    """The terms over a positive constant that makes them rational, if any does, at a corner where they cancel."""
    for corner in corners:
        present = [term for term in terms if term.factor(*corner) and term.base(*corner)]
        if present and sum((_value(term, corner) for term in present), arb(0)).contains(0):
            scale, index = present[0].base(*corner), present[0].order
            if _exact_root(scale, index) is None:
                divisor = terms[0].base.context().constant(1 / scale)
                return [_times_root(term, divisor, Fraction(1, index)) for term in terms]
            break
    return terms


def _exact_root(value: Any, index: int) -> Any:
    root = fmpq(value.p.root(index), value.q.root(index))
    return root if root**index == value else None


def _near_root(value: Any, index: int, bits: int) -> Any:
    if (root := _exact_root(value, index)) is not None:
        return root
    mantissa, exponent = arb(value).root(index).mid().man_exp()
    dropped = max(0, mantissa.bit_length() - bits)
    return fmpq(mantissa >> dropped) * fmpq(2) ** int(exponent + dropped)
