"""Exact arithmetic on numbers that are built from the rationals by square roots, as Nesterov's step sizes are."""

import itertools
import math
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq, fmpq_mpoly_ctx, fmpz, fmpz_mat

from lemmacheck.errors import Unsupported

# A polynomial in the roots, of degree at most 1 in each. Sums need no reduction.
Surd: TypeAlias = Any

BITS = 512
_MOST_ROOTS = 4
_RING = fmpq_mpoly_ctx.get(("root", _MOST_ROOTS), "lex")
ZERO, ONE = _RING.constant(0), _RING.constant(1)


def number(value: Any) -> Surd:
    return _RING.constant(value)


class Surds:
    """A tower of quadratic extensions. Later roots come first in the order of the ring, so that division reduces."""

    def __init__(self) -> None:
        self.radicands: list[Surd] = []
        self.balls: list[Any] = []

    @property
    def roots(self) -> list[Surd]:
        return list(_RING.gens()[::-1][: len(self.radicands)])

    def times(self, a: Surd, b: Surd) -> Surd:
        product = a * b
        if not (a.is_constant() or b.is_constant()):
            for root, radicand in list(zip(self.roots, self.radicands, strict=True))[::-1]:
                product %= root * root - radicand
        return product

    def inverse(self, a: Surd) -> Surd:
        top = ONE
        for root in self.roots[::-1]:
            if (rest := a % root) != a:
                top, a = self.times(top, 2 * rest - a), self.times(a, 2 * rest - a)
        if not a:
            raise Unsupported("a division by zero")
        return top / a.leading_coefficient()

    def sqrt(self, a: Surd) -> Surd:
        if self.sign(a) <= 0:
            raise Unsupported("the root of a number that is not positive")
        if a.is_constant() and (value := a.leading_coefficient()).p.is_square() and value.q.is_square():
            return number(fmpq(value.p.isqrt(), value.q.isqrt()))
        if a not in self.radicands:
            if len(self.radicands) == _MOST_ROOTS:
                raise Unsupported("too many roots")
            with ctx.workprec(2 * BITS):
                self.balls.append(self.ball(a).sqrt())
            self.radicands.append(a)
        return self.roots[self.radicands.index(a)]

    def ball(self, a: Surd) -> Any:
        """At the working precision."""
        terms = (
            math.prod((x for x, e in zip(self.balls, m[::-1], strict=False) if e), start=arb(c)) for m, c in a.terms()
        )
        return sum(terms, arb(0))

    def sign(self, a: Surd) -> int:
        with ctx.workprec(2 * BITS):
            if a and (ball := self.ball(a)).contains(0):
                raise Unsupported("a sign could not be told")
            return 0 if not a else 1 if ball > 0 else -1

    def recognised(self, ball: Any, bits: int) -> Surd:
        """A guess from so many bits, by lattice reduction (Lenstra, Lenstra and Lovász 1982)."""
        subsets = (c for k in range(len(self.roots) + 1) for c in itertools.combinations(self.roots, k))
        basis = [math.prod(subset, start=ONE) for subset in subsets]
        values = [(x * fmpz(2) ** bits).mid().floor().unique_fmpz() for x in (*map(self.ball, basis), -ball)]
        lattice = fmpz_mat([[*(int(i == j) for j in range(len(values))), x] for i, x in enumerate(values)])
        *top, bottom, _ = lattice.lll().tolist()[0]
        if not bottom:
            raise Unsupported("a number was not recognised")
        return sum((c * x for c, x in zip(top, basis, strict=True)), ZERO) / bottom
