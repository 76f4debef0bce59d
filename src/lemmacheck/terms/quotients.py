"""Quotients of FLINT's polynomials over the rationals, in generators whose meaning is kept elsewhere."""

import math
import operator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from flint import fmpq, fmpq_mpoly_ctx

from lemmacheck.errors import Unsupported

FIELD = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}


@dataclass(frozen=True, slots=True)
class Quotient:
    """In lowest terms, with a monic denominator. Past a limit it raises Unsupported; a subclass may set others."""

    top: Any
    bottom: Any

    ring: ClassVar[Any] = fmpq_mpoly_ctx.get(("g", 20), "lex")
    most_terms: ClassVar[int] = 600
    most_degree: ClassVar[int] = 4000

    @classmethod
    def number(cls, value: Any) -> Self:
        return cls(cls.ring.constant(value), cls.ring.constant(1))

    @classmethod
    def polynomial(cls, top: Any) -> Self:
        return cls(top, top.context().constant(1))

    @classmethod
    def of(cls, top: Any, bottom: Any) -> Self:
        if bottom.is_zero() or len(top) + len(bottom) > cls.most_terms:
            raise Unsupported("the expression is undefined or too long")
        if bottom.is_one():
            return cls(top, bottom)
        if top.total_degree() + bottom.total_degree() > cls.most_degree:
            raise Unsupported("the degree is too high")
        common = top.gcd(bottom) * bottom.leading_coefficient()
        return cls(top / common, bottom / common)

    def __add__(self, other: Self) -> Self:
        if self.bottom == other.bottom:
            return self.of(self.top + other.top, self.bottom)
        common = self.bottom.gcd(other.bottom)
        mine, theirs = self.bottom / common, other.bottom / common
        return self.of(self.top * theirs + other.top * mine, self.bottom * theirs)

    def __neg__(self) -> Self:
        return type(self)(-self.top, self.bottom)

    def __sub__(self, other: Self) -> Self:
        return self + -other

    def __mul__(self, other: Self) -> Self:
        return self.of(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: Self) -> Self:
        return self.of(self.top * other.bottom, self.bottom * other.top)

    def __pow__(self, exponent: int) -> Self:
        size = abs(exponent)
        for part in (self.top, self.bottom):
            bits = max([coefficient.height_bits() for coefficient in part.coeffs()], default=0)
            if size * max(part.total_degree(), bits // 8, 1) > self.most_degree:
                raise Unsupported("the power is too high to expand")
            if len(part) > 1 and power_size(part, size) > 32 * self.most_terms:
                raise Unsupported("the power is too long to expand")
        top, bottom = self.top**size, self.bottom**size
        return self.of(top, bottom) if exponent >= 0 else self.of(bottom, top)

    @property
    def rational(self) -> Any:
        """Its value as an fmpq, if it is a number."""
        if not (self.top.is_constant() and self.bottom.is_one()):
            return None
        return fmpq(0) if self.top.is_zero() else self.top.leading_coefficient()


def prime_powers(value: Any) -> list[tuple[Any, int]]:
    """The factors of the size of a rational other than 0. Those of a long one need not be prime."""
    found = []
    for part, side in ((abs(value.p), 1), (value.q, -1)):
        bits = part.bit_length()
        factors = part.factor() if bits < 64 else part.factor(trial_limit=200) if bits < 1 << 14 else [(part, 1)]
        found += [(factor, side * int(count)) for factor, count in factors]
    return found


def unknowns_in(*polynomials: Any) -> list[int]:
    return sorted({i for p in polynomials for i, degree in enumerate(p.degrees()) if degree > 0})


def power_size(p: Any, exponent: int) -> int:
    """An upper bound on the number of terms of a power."""
    count, degree = len(unknowns_in(p)), int(p.total_degree())
    return min(math.comb(len(p) + exponent - 1, exponent), math.comb(degree * exponent + count, count)) if p else 1


def grouped(poly: Any, indices: list[int]) -> dict[tuple[int, ...], Any]:
    """The coefficient of each product of powers of these generators."""
    groups: dict[tuple[int, ...], dict[tuple[Any, ...], Any]] = {}
    for exponents, coefficient in poly.terms():
        rest = list(exponents)
        for index in indices:
            rest[index] = 0
        groups.setdefault(tuple([int(exponents[index]) for index in indices]), {})[tuple(rest)] = coefficient
    return {powers: poly.context().from_dict(terms) for powers, terms in groups.items()}


def by_power(p: Any, position: int) -> dict[int, Any]:
    """The coefficient of each power of one unknown."""
    x, power, parts = p.context().gen(position), 0, {}
    while p:
        lowest = int(p.term_content().degrees()[position])
        p, part = divmod(p, x ** (lowest + 1))
        parts[power + lowest] = part / x**lowest
        power += lowest + 1
    return parts
