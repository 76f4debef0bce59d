"""Ways to bound a sum term by term: each gives a lower bound on the summand whose own sum is easy."""

from collections.abc import Iterator
from fractions import Fraction

from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import derivative, inverse
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import sum_over, summands
from lemmacheck.prove.all_sizes.terms import (
    ONE,
    ZERO,
    Atom,
    Poly,
    by_dependence,
    descendants,
    has_local_index,
    substitute,
    total,
)


def counts(gap: Poly) -> list[Poly]:
    """Those of the goal's sums, apart from the state of an induction and the constants of a single term."""
    sums = [atom for atom in gap.atoms if atom.op == "sum" and not has_local_index(atom.args[0])]
    # The coordinates of a point say nothing of a function's value there.
    sizes = {word.args[0] for x in gap.inside if x.op == "value" for word in x.args[1].atoms if word.op == "word"}
    sums = [atom for atom in sums if atom.args[0] not in sizes]
    return list(dict.fromkeys(x.args[0] for x in sums if has_local_index(x.term) or not has_local_index(gap)))


def minorants(context: Context, count: Poly, body: Poly, rest: Poly) -> Iterator[tuple[str, Poly]]:
    """Guesses, for a goal that is the rest plus the sum of the body."""
    index, inner = context.within(count)
    constraints = [summands(fact.args[0], count, index) for fact in context.facts if fact.op in ("eq", "ge")]
    masses = [(part, -other) for part, other in constraints if part != ZERO and context.is_nonzero(other)]
    shares = [part * inverse(mass) for part, mass in masses]
    if context.knows(rest) and not (shares and rest != ZERO):
        yield "Each term is bounded by itself.", ZERO
    if rest != ZERO:
        even = [total(shares) * Fraction(1, len(shares))] if shares else []
        for share in dict.fromkeys([*even, *shares, inverse(count)]):
            yield "Each term is bounded by its share of the total.", simplify(inner, -rest * share)
        if shares and context.knows(rest):
            yield "Each term is bounded by itself.", ZERO
    for tangent in _tangents(context, count, body):
        yield "Each term lies above a tangent at the mean.", tangent


def _tangents(context: Context, count: Poly, body: Poly) -> Iterator[Poly]:
    index, inner = context.within(count)
    entries = [atom for atom in descendants([body]) if atom.op in ("symbol", "eig") and index in atom.inside - {atom}]
    weights = [x.term for x in entries if inner.knows(x.term)]
    for weight in [ONE, *weights] if len(entries) < 4 else ():
        if (mass := simplify(context, sum_over(count, index, weight))) == ZERO or not context.is_nonzero(mass):
            continue
        moving = [x for x in entries if x.term != weight]
        # Either the weight multiplies a function of the other entries, or it is what they are compared with.
        for inside, outside in dict.fromkeys([(weight, ONE), (ONE, weight)]):
            means = {x: simplify(context, sum_over(count, index, inside * x.term)) * inverse(mass) for x in moving}
            anchor = {x: outside * mean for x, mean in means.items()}
            plane = substitute(body, anchor) + total(_slope(body, x, anchor) * (x.term - anchor[x]) for x in moving)
            plane = simplify(inner, plane)
            allowed = [ONE, weight, *(x.term * inside for x in moving)]
            if moving and plane != body and all(part in allowed for part in by_dependence(plane, index)):
                yield plane


def _slope(body: Poly, x: Atom, anchor: dict[Atom, Poly]) -> Poly:
    return substitute(derivative(body, x), anchor)
