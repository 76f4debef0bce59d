"""Quotients of polynomials over the rationals, in generators whose meaning is kept elsewhere."""

import math
from dataclasses import dataclass
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from lemmacheck.errors import Unsupported

RING = fmpq_mpoly_ctx.get(("g", 20), "lex")
GENERATORS, UNIT = RING.gens(), RING.constant(1)
_MOST_TERMS, _MOST_DEGREE = 600, 4000


@dataclass(frozen=True, slots=True)
class Form:
    """In lowest terms, with a monic denominator."""

    top: Any
    bottom: Any

    def __add__(self, other: "Form") -> "Form":
        if self.bottom == other.bottom:
            return quotient(self.top + other.top, self.bottom)
        common = self.bottom.gcd(other.bottom)
        mine, theirs = self.bottom / common, other.bottom / common
        return quotient(self.top * theirs + other.top * mine, self.bottom * theirs)

    def __neg__(self) -> "Form":
        return Form(-self.top, self.bottom)

    def __sub__(self, other: "Form") -> "Form":
        return self + -other

    def __mul__(self, other: "Form") -> "Form":
        return quotient(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: "Form") -> "Form":
        return quotient(self.top * other.bottom, self.bottom * other.top)

    def __pow__(self, exponent: int) -> "Form":
        size = abs(exponent)
        for part in (self.top, self.bottom):
            bits = max([coefficient.height_bits() for coefficient in part.coeffs()], default=0)
            if size * max(part.total_degree(), bits // 8, 1) > _MOST_DEGREE:
                raise Unsupported("the power is too high to expand")
            if min(math.comb(len(part) + size, size), math.prod([size * d + 1 for d in part.degrees()])) > 20_000:
                raise Unsupported("the power is too long to expand")
        top, bottom = self.top**size, self.bottom**size
        return quotient(top, bottom) if exponent >= 0 else quotient(bottom, top)

    @property
    def rational(self) -> Any:
        """Its value as an fmpq, if it is a number."""
        if not (self.top.is_constant() and self.bottom.is_one()):
            return None
        return fmpq(0) if self.top.is_zero() else self.top.leading_coefficient()


def number(value: Any) -> Form:
    return Form(RING.constant(value), UNIT)


def polynomial(top: Any) -> Form:
    return Form(top, UNIT)


def quotient(top: Any, bottom: Any) -> Form:
    if bottom.is_zero() or len(top) + len(bottom) > _MOST_TERMS:
        raise Unsupported("the expression is undefined or too long")
    if bottom.is_one():
        return Form(top, bottom)
    if top.total_degree() + bottom.total_degree() > _MOST_DEGREE:
        raise Unsupported("the degree is too high")
    common = top.gcd(bottom) * bottom.leading_coefficient()
    return Form(top / common, bottom / common)


def used(poly: Any) -> list[int]:
    return [index for index, degree in enumerate(poly.degrees()) if degree > 0]


def grouped(poly: Any, indices: list[int]) -> dict[tuple[int, ...], Any]:
    """The coefficient of each product of powers of these generators."""
    groups: dict[tuple[int, ...], dict[tuple[Any, ...], Any]] = {}
    for exponents, coefficient in poly.terms():
        rest = list(exponents)
        for index in indices:
            rest[index] = 0
        groups.setdefault(tuple([int(exponents[index]) for index in indices]), {})[tuple(rest)] = coefficient
    return {powers: RING.from_dict(terms) for powers, terms in groups.items()}


def coefficients(poly: Any, index: int) -> dict[int, Any]:
    return {power: coefficient for (power,), coefficient in grouped(poly, [index]).items()}


def monomial(indices: list[int], powers: tuple[int, ...]) -> Any:
    return math.prod([GENERATORS[index] ** power for index, power in zip(indices, powers, strict=True)], start=UNIT)
