"""A summand as a function of a real variable: its derivatives, its antiderivative and its convexity."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.all_sizes.conditions import TRUE, above, at_least, for_all
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import HALF, derivative, inverse, named, raised, shifted, split_logarithm
from lemmacheck.prove.all_sizes.rearranging import in_partial_fractions
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.terms import (
    ANY_SIGN,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Poly,
    by_dependence,
    by_power,
    descendants,
    factors,
    linear_in,
    make,
    split,
    substitute,
    total,
    unwrapped,
)

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.prover import Prover

PLAIN = Proof("normal form", "")
_MOST_CHANGES, _SIDE_STEPS = 3, 60


def new_real(context: Context, sign: int = ANY_SIGN) -> tuple[Atom, Context]:
    """A variable of which nothing is known but its sign."""
    return make("symbol", data=f"real {context.depth}", sign=sign), context.assuming(depth=context.depth + 1)


def plain(context: Context) -> Context:
    """Without the facts on sums and entries, which only get in the way of a proof about numbers."""
    return context.with_facts(fact for fact in context.facts if not fact.height)


def singularities(term: Poly, x: Atom) -> Iterator[Poly]:
    """Where none of these is 0, the term is smooth in x and `derivative` is exact. Raises Unsupported if in doubt."""
    for atom, e in dict.fromkeys(factor for monomial in term.terms for factor in monomial if x in factor[0].inside):
        function = PRIMITIVE[atom.data] if atom.op == "named" else None
        if function and function.derivative and (not function.is_partial or atom.data == "tan"):
            yield from [named(atom.args[0], "cos")] * function.is_partial
        elif atom.op in ("group", "abs", "log", "ne"):
            yield atom.args[0]
        elif atom is not x and atom.op != "exp":
            raise Unsupported("a term may have no derivative")
        if atom.op != "exp" and (e < 0 or e.denominator != 1):
            yield unwrapped(atom)
        for arg in atom.args:
            yield from singularities(arg, x)


class Calculus:
    def __init__(self, prover: "Prover") -> None:
        self.prover = prover

    def shown(self, context: Context, gap: Poly, *, strictly: bool = False, most: float = math.inf) -> Proof | None:
        """For an inequality between numbers."""
        gap = context.without_common_factor(simplify(context, gap), strictly)
        goal, prover = at_least(gap, strictly=strictly), self.prover
        if context.knows(gap, strictly=strictly) or goal == TRUE:
            return PLAIN
        if goal.op not in ("ge", "gt") or (prover.samples and prover.samples.refutes(context, goal)):
            return None
        return prover.first(context, (goal, "numbers"), [("numbers", partial(self.scalar, context, goal), 0.85, most)])

    def scalar(self, context: Context, goal: Poly) -> Proof | None:
        for atom in list(descendants(goal.args))[::-1]:
            is_doubtful = atom.op in ("group", "log") and not context.is_nonzero(atom.args[0])
            if is_doubtful and (side := self.side(context, atom.args[0])):
                context = context.assuming(above(atom.args[0] * side))
        return self.prover.scalar(context, goal.args[0], goal.op == "gt")

    def side(self, context: Context, term: Poly) -> int:
        """1 or -1 if the term is shown to have that sign and not to be 0."""
        if abs(sign := context.sign(term)) == POSITIVE:
            return sign // POSITIVE
        return next((s for s in (1, -1) if self.shown(context, term * s, strictly=True, most=_SIDE_STEPS)), 0)

    def smooth(self, context: Context, x: Atom, *terms: Poly) -> Context:
        """With the signs that show the terms to be smooth in x. Raises Unsupported if one is missing."""
        for part in list(dict.fromkeys(part for term in terms for part in singularities(term, x)))[::-1]:
            if not context.is_nonzero(part):
                if not (side := self.side(context, part)):
                    raise Unsupported("a term may have a singularity")
                context = context.assuming(above(part * side))
        return context

    def slope(self, context: Context, term: Poly, x: Atom) -> Poly:
        """The derivative. In the context, x must range over an interval that is more than a point."""
        return simplify(self.smooth(context, x, term), derivative(term, x))

    def is_zero(self, context: Context, term: Poly) -> bool:
        term = simplify(context, context.cleared(simplify(context, term)))
        return term == ZERO or all(self.shown(context, term * side, most=_SIDE_STEPS) for side in (1, -1))

    def convex(self, context: Context, f: Poly, g: Poly, x: Atom, *, strictly: bool = False) -> Proof | None:
        """That f is a convex function of g on the interval of x, and so lies above its tangents as one."""
        context = self.smooth(context, x, f, g)
        rise, run = (self.slope(context, term, x) for term in (f, g))
        if not (side := self.side(context, run)):
            return None
        bend = self.slope(context, rise, x) * run - rise * self.slope(context, run, x)
        return self.shown(context, bend * side, strictly=strictly)

    def with_positive_factors(self, context: Context, gap: Poly) -> tuple[Context, Poly]:
        """The same goal, in which each product or power of terms that are shown to be positive is an exponential."""
        for atom in descendants([gap]):
            if atom.op == "prod":
                index, factor, inner = context.inside(atom)
                if self.side(inner, factor) > 0:
                    context = context.assuming(for_all(atom.args[0], index, self.positive(inner, factor)))
            elif atom.op == "power" and not atom.height and self.side(context, atom.args[0]) > 0:
                context = context.assuming(self.positive(context, atom.args[0]))
        return context, simplify(context, gap)

    def positive(self, context: Context, term: Poly) -> Poly:
        return above(context.without_common_factor(context.cleared(term), True))

    def in_logarithms(self, context: Context, gap: Poly) -> Poly:
        """A goal with the same sign. Where it compares two products, it is the difference of their logarithms."""
        sides = split(gap, lambda atom: atom.op == "exp" and bool(atom.height))
        if len(sides) != 2 or any(scale.height for scale in sides.values()):
            return gap
        signs = [self.side(context, scale) for scale in sides.values()]
        if sorted(signs) != [-1, 1]:
            return gap
        logs = (split_logarithm(key) + split_logarithm(scale) for key, scale in sides.items())
        return simplify(context, total(log * sign for log, sign in zip(logs, signs, strict=True)))


def antiderivative(context: Context, term: Poly, x: Atom, changes: int = 0) -> Poly:
    """A guess, for powers and logarithms of linear terms and for inverses of quadratics. Raises Unsupported."""
    parts = by_dependence(in_partial_fractions(context, term), x).items()
    return total(scale * _of_monomial(context, part, x, changes) for part, scale in parts)


def _of_monomial(context: Context, part: Poly, x: Atom, changes: int) -> Poly:
    bases = [atom.args[0] for atom in descendants([part]) if atom.op in ("group", "abs", "log") and x in atom.inside]
    if not (bases := [base for base in bases if base != x.term]):
        return _of_power(context, part, x)
    if (line := linear_in(bases[0], x)) and changes < _MOST_CHANGES:
        y, inner = new_real(context, POSITIVE)
        base, slope, start = (term * (context.side(bases[0]) or 1) for term in (bases[0], *line))
        moved = simplify(inner, substitute(part, {x: (y.term - start) * inverse(slope)}))
        return substitute(antiderivative(inner, moved, y, changes + 1), {y: base}) * inverse(slope)
    powers = by_power(bases[0], x)
    if part != inverse(bases[0]) or not set(powers) <= {0, 1, 2} or 2 not in powers:
        raise Unsupported("no antiderivative is known")
    a, b, c = (powers.get(k, ZERO) for k in (2, 1, 0))
    root = simplify(context, raised(4 * a * c - b * b, -HALF))
    return 2 * root * named((2 * a * x.term + b) * root, "atan")


def _of_power(context: Context, part: Poly, x: Atom) -> Poly:
    """For x^p log(x)^k, by parts. The exponent may be a parameter."""
    log = make("log", x.term)
    k = dict(factors(part)).get(log, 0)
    power = shifted(part, log, -k)
    exponent = simplify(context.assuming(above(x.term)), x.term * derivative(power, x) * inverse(power)) + 1
    if x in exponent.inside or k < 0 or k.denominator != 1:
        raise Unsupported("no antiderivative is known")
    if exponent == ZERO:
        return raised(log.term, k + 1) * Fraction(1, int(k) + 1)
    rest = _of_power(context, shifted(part, log, -1), x) * k if k else ZERO
    return (shifted(part, x, 1) - rest) * (inverse(exponent) if exponent != ONE else ONE)
