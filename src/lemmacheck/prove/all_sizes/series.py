"""Lemmas for the partial sums of known series, which are told apart by the ratio of one term to the one before."""

from collections.abc import Iterator

from lemmacheck.prove.all_sizes.conditions import above, at_least, both, equal, implies, in_range
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import HALF, PI, exponential, factorial, inverse, logarithm, power
from lemmacheck.prove.all_sizes.ground_terms import GroundTerms, Lemma
from lemmacheck.prove.all_sizes.instances import EACH_TERM, positions
from lemmacheck.prove.all_sizes.moments import over
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import sum_over
from lemmacheck.prove.all_sizes.terms import (
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Poly,
    body_at,
    factors,
    linear_in,
    opened,
    product,
    substitute,
)

_TAYLOR = "Taylor's theorem"


def known_series(ground: GroundTerms) -> Iterator[Lemma]:
    context = ground.context
    for binder in ground.of("sum"):
        index, body, _ = context.inside(binder)
        if len(body.terms) != 1 or (found := geometric_part(context, body, index)) is None:
            continue
        (ratio, rest), count, i = found, binder.args[0], index.term
        if not context.knows(count):
            continue
        total, last = binder.term * (1 / body.lead), simplify(context, power(ratio, count))
        if rest == ONE:
            yield Lemma("the geometric series", equal(total * (1 - ratio), 1 - last))
            yield Lemma("the geometric series", implies(equal(ratio, 1), equal(total, count)))
        elif rest == i:
            closed = ratio - count * last + (count - 1) * last * ratio
            yield Lemma("the geometric series", equal(total * (1 - ratio) * (1 - ratio), closed))
        elif rest == inverse(factorial(i)):
            yield from _exponential_series(total, ratio, last * inverse(factorial(count)))
            for k in (count - 1, count):
                if context.knows(k, strictly=True) and context.knows(ratio - k):
                    bound = exponential(simplify(context, k * (1 + logarithm(ratio) - logarithm(k))))
                    yield Lemma("Chernoff's tilting of the exponential series", at_least(bound, total))
        elif rest == inverse(i + 1):
            yield from _logarithmic_series(context, total * ratio, ratio, last * ratio * inverse(count + 1))
        elif rest.op == "binomial" and index not in (start := rest.args[1] - i).inside | rest.args[0].inside:
            if start == ZERO:
                yield from _binomial_series(context, total, ratio, rest.args[0], count - 1)
            else:
                tail = total * simplify(context, power(ratio, start))
                yield from _tilted(context, tail, ratio, rest.args[0], start, -1)
    for atom in ground.of("binomial", "factorial"):
        yield from _counting(context, atom)


def above_each_term(ground: GroundTerms) -> Iterator[Lemma]:
    """A sum of two or more positive terms exceeds each of them."""
    for binder in (atom for atom in ground.of("sum") if atom.sign == POSITIVE):
        count = binder.args[0]
        for position in positions(ground, binder) if ground.context.knows(count - 2) else ():
            yield Lemma(EACH_TERM, implies(in_range(position, count), above(binder.term, body_at(binder, position))))


def monotone_sums(ground: GroundTerms) -> Iterator[Lemma]:
    """A sequence that rises by at least c in each step lies between two lines, and its sums between theirs."""
    for binder in ground.context.universals if ground.sums else ():
        (index, body), last = opened(binder), binder.args[0]
        rise = body.args[0] - (offset := body.args[0].offset) if body.op in ("ge", "gt") else ZERO
        for term in (
            -x for x in rise.parts() if len(rise.terms) == 2 and substitute(-x, {index: index.term + 1}) + x == rise
        ):
            level = term + index.term * offset
            for count in (x.args[0] for x in ground.of("sum") if body_at(x, index.term) == term * (1 / term.lead)):
                whole = sum_over(count, index, term) + count * (count - 1) * HALF * offset
                for place in dict.fromkeys([ZERO, *positions(ground, binder)]):
                    if ground.context.knows(place) and ground.context.knows(count):
                        excess = count * substitute(level, {index: place}) - whole
                        inside = both(at_least(last, place), at_least(last + 1, count))
                        is_after = both(inside, at_least(place + 1, count))
                        yield Lemma("monotonicity", implies(is_after, at_least(excess)))
                        yield Lemma("monotonicity", implies(both(inside, equal(place)), at_least(-excess)))


def geometric_part(context: Context, body: Poly, index: Atom) -> tuple[Poly, Poly] | None:
    """(r, rest), where the body is a multiple of r^index * rest."""
    ratios, rest = [], body * (1 / body.lead)
    for atom, e in factors(body):
        if atom.op == "power" and atom.args[1] == index.term and e == 1:
            ratios.append(atom.args[0])
        elif atom.op == "exp" and (line := linear_in(atom.args[0], index)):
            ratios.append(exponential(line[0] * e))
        else:
            continue
        rest = over(rest, atom.term if e == 1 else exponential(atom.args[0] * e))
    ratio = simplify(context, product(ratios))
    return (ratio, rest) if index not in ratio.inside else None


def _between(value: Poly, a: Poly, b: Poly) -> Poly:
    return at_least((value - a) * (b - value))


def _exponential_series(total: Poly, x: Poly, next_term: Poly) -> Iterator[Lemma]:
    whole = exponential(x)
    yield Lemma(_TAYLOR, implies(at_least(x), at_least(whole, total + next_term)))
    yield Lemma(_TAYLOR, _between(whole - total, next_term, next_term * whole))


def _logarithmic_series(context: Context, total: Poly, x: Poly, next_term: Poly) -> Iterator[Lemma]:
    remainder = -simplify(context, logarithm(1 - x)) - total
    yield Lemma(_TAYLOR, implies(above(1, x), _between(remainder, next_term, next_term * inverse(1 - x))))


def _binomial_series(context: Context, total: Poly, r: Poly, m: Poly, k: Poly) -> Iterator[Lemma]:
    """The terms C(m, i) r^i for i <= k."""
    whole = simplify(context, power(1 + r, m))
    yield Lemma("the binomial theorem", implies(both(at_least(k, m), at_least(m)), equal(total, whole)))
    yield Lemma("the binomial theorem", implies(both(at_least(r), at_least(m)), at_least(whole, total)))
    yield from _tilted(context, total, r, m, k, 1)


def _tilted(context: Context, tail: Poly, r: Poly, m: Poly, k: Poly, side: int) -> Iterator[Lemma]:
    """For terms C(m, i) r^i with i <= k (side 1) or i >= k (side -1). Each is at most z^(i - k) times itself."""
    if all(context.knows(term, strictly=True) for term in (r, m, k)):
        name, log_m, log_k = "Chernoff's tilting of the binomial theorem", logarithm(m), logarithm(k)
        is_tail, mean = at_least(((m - k) * r - k) * side), inverse(1 + inverse(r))
        bounds = [(at_least((m * r - k) * side), k * (1 + log_m + logarithm(r) - log_k))]
        bounds.append((is_tail, m * logarithm(1 + r) - 2 * (k - m * mean) * (k - m * mean) * inverse(m)))
        if context.knows(m - k, strictly=True):
            bounds.append((is_tail, k * (logarithm(r) - log_k) + m * log_m - (m - k) * logarithm(m - k)))
        for condition, exponent in bounds:
            yield Lemma(name, implies(condition, at_least(exponential(simplify(context, exponent)), tail)))


def _counting(context: Context, atom: Atom) -> Iterator[Lemma]:
    if atom.op == "binomial":
        n, k = atom.args
        ways = factorial(n) * inverse(factorial(k) * factorial(n - k))
        inside = both(at_least(k), at_least(n, k))
        yield Lemma(
            "the formula for binomials",
            both(implies(inside, equal(atom.term, ways)), implies(above(k, n), equal(atom.term))),
        )
        yield Lemma("the formula for binomials", implies(above(ZERO, k), equal(atom.term)))
    else:
        [n] = atom.args
        yield Lemma("", implies(at_least(1, n), equal(atom.term, 1)))
        yield Lemma("", implies(at_least(n, 1), equal(atom.term, n * factorial(n - 1))))
    if all(context.knows(arg, strictly=True) for arg in atom.args):
        yield from _stirling(context, atom)


def _stirling(context: Context, atom: Atom) -> Iterator[Lemma]:
    n, k = atom.args[0], atom.args[-1]

    def between(low: Poly, high: Poly) -> Poly:
        low, high = simplify(context, low), simplify(context, high)
        logs = simplify(context, logarithm(atom.term))
        return both(
            at_least(atom.term, exponential(low)),
            at_least(exponential(high), atom.term),
            at_least(logs, low),
            at_least(high, logs),
        )

    if atom.op == "binomial":
        low = k * (logarithm(n) - logarithm(k))
        yield Lemma("the bounds (n/k)^k <= C(n, k) <= (e n/k)^k", implies(at_least(n, k), between(low, low + k)))
    elif any(PI in fact.inside for fact in context.facts):
        main = (n + HALF) * logarithm(n) - n + logarithm(2 * PI.term) * HALF
        yield Lemma("Robbins's form of Stirling's formula", between(main + inverse(12 * n + 1), main + inverse(12 * n)))
