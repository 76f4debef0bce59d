"""Solves inequalities for single variables."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from lemmacheck.errors import Unsupported
from lemmacheck.prove.analytic.algebra import Algebra, Atom
from lemmacheck.prove.analytic.terms import NONNEGATIVE, POSITIVE, Inequality, signed
from lemmacheck.terms.graph import Node, apply
from lemmacheck.terms.quotients import Quotient, by_power, unknowns_in

if TYPE_CHECKING:
    from lemmacheck.prove.analytic.regions import Region

_DEEPEST = 5


class Bound(NamedTuple):
    variable: Node
    node: Node
    is_lower: bool
    strict: bool

    @property
    def inequality(self) -> Inequality:
        return Inequality(signed(1 if self.is_lower else -1, self.variable - self.node), self.strict)


def implied_bounds(fact: Inequality, wanted: Collection[Node], region: "Region") -> list[Bound]:
    """Bounds that are defined and hold at each point of the region at which the fact does."""
    return list(_Solver(region, fact.strict, guessing=False).bounds(fact.node, wanted, _DEEPEST))


def likely_zeros(node: Node, variable: Node, region: "Region") -> list[Node]:
    """Values of the variable at which the node may vanish. Nothing is promised of them."""
    return [bound.node for bound in _Solver(region, False, guessing=True).bounds(node, [variable], _DEEPEST)]


class _Solver:
    def __init__(self, region: "Region", strict: bool, guessing: bool) -> None:
        self.region, self.strict, self.guessing = region, strict, guessing

    def bounds(self, gap: Node, wanted: Collection[Node], depth: int) -> Iterator[Bound]:
        try:
            algebra = self.region.algebra(gap)
            for poly in self.deciding_factors(algebra) if depth else ():
                yield from self.of_polynomial(algebra, poly, wanted, depth)
        except Unsupported:
            return

    def deciding_factors(self, algebra: Algebra) -> list[Any]:
        """Factors that meet the inequality of the whole: the one of unknown sign, and any that cannot vanish."""
        scale, factors = algebra.factored(algebra.form)
        untold, weak = [], []
        for factor, power in factors:
            sign = self.region.rough_sign(algebra.expanded(factor))
            is_nonzero = self.strict or power < 0
            if abs(sign) == POSITIVE or (is_nonzero and (power % 2 == 0 or sign)):
                scale *= -1 if sign < 0 and power % 2 else 1
                weak += [factor * sign] * (self.strict and abs(sign) == NONNEGATIVE)
            else:
                untold.append((factor, power))
        if self.guessing:
            return [factor for factor, power in untold if power > 0]
        return weak + ([untold[0][0] * (1 if scale > 0 else -1)] if len(untold) == 1 and untold[0][1] % 2 else [])

    def of_polynomial(self, algebra: Algebra, poly: Any, wanted: Collection[Node], depth: int) -> Iterator[Bound]:
        holders = {x: [i for i in unknowns_in(poly) if x in algebra.atoms[i].variables] for x in wanted}
        for index in unknowns_in(poly):
            own = [x for x in wanted if holders[x] == [index]]
            if not own or len(parts := by_power(poly, index)) + (0 not in parts) != 2:
                continue
            degree = max(parts)
            sign = POSITIVE if self.guessing else algebra.sign(Quotient.polynomial(parts[degree]))
            if abs(sign) == POSITIVE:
                target = algebra.node(Quotient.of(-parts.get(0, 0 * poly), parts[degree]))
                yield from self.of_atom(algebra.atoms[index], degree, target, sign > 0, own, depth)
        shared = [x for x in wanted if len(holders[x]) > 1]
        if shared and len(sides := algebra.by_growth(poly)) == 2:
            first, second = sorted(sides, key=lambda side: -algebra.sign(Quotient.polynomial(side)))
            if algebra.sign(Quotient.polynomial(first)) == algebra.sign(Quotient.polynomial(-second)) == POSITIVE:
                ratio = apply("log", algebra.expanded(first)) - apply("log", algebra.expanded(-second))
                yield from self.bounds(ratio, shared, depth - 1)

    def of_atom(
        self, atom: Atom, degree: int, target: Node, above: bool, own: list[Node], depth: int
    ) -> Iterator[Bound]:
        """From: that power of the atom's generator lies above, or below, the target."""
        exponent, inner = Fraction(degree, atom.fineness), atom.base
        mirrored = False
        if atom.kind == "exp":
            if above and not self.guessing and self.region.sign(target) != POSITIVE:
                return
            inner, target = inner.args[0], apply("log", target) / exponent
        elif exponent != 1:
            is_nonnegative = self.guessing or atom.fineness > 1 or self.region.rough_sign(inner) > 0
            mirrored = not is_nonnegative and degree % 2 == 0
            needs_sign = above or not (is_nonnegative or mirrored)
            if (mirrored and above) or (needs_sign and not self.guessing and self.region.sign(target) <= 0):
                return
            target = target ** (1 / exponent)
        if not mirrored and atom.kind == "log":
            inner, target = inner.args[0], apply("exp", target)
        elif not mirrored and atom.kind == "abs" and not above:
            inner, mirrored = inner.args[0], True
        elif inner is atom.base and not mirrored and atom.kind not in ("var", "group"):
            return
        for value, is_lower in [(target, above), (-target, True)][: 1 + mirrored]:
            if inner.op == "var":
                yield Bound(inner, self.region.normal(value), is_lower, self.strict)
            elif atom.kind != "group" or exponent != 1:
                yield from self.bounds(signed(1 if is_lower else -1, inner - value), own, depth - 1)
