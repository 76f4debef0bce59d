"""Potentials: terms of at least 0 whose subtraction may make a goal inductive. Each is only a guess.

Bansal and Gupta (2019) collect such proofs for gradient methods.
"""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from lemmacheck.prove.all_sizes.arrays import Array, Value, leaf, rank
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import exponential, inverse, logarithm
from lemmacheck.prove.all_sizes.induction import position_of, sizes_a_matrix
from lemmacheck.prove.all_sizes.recursions import STEP, Recursions
from lemmacheck.prove.all_sizes.series import geometric_part
from lemmacheck.prove.all_sizes.simplifying import rewritten, simplify
from lemmacheck.prove.all_sizes.sums import sum_over
from lemmacheck.prove.all_sizes.terms import (
    POSITIVE,
    ZERO,
    Atom,
    Poly,
    body_at,
    descendants,
    factors,
    from_powers,
    linear_in,
    make,
    split,
    substitute,
    total,
)

_MOST_RATES = 2


def potentials(context: Context, gap: Poly, variable: Atom, recursions: Recursions) -> Iterator[tuple[str, Poly]]:
    """Each with the sentence that introduces it."""
    for potential in _soft_extremes(context, gap, variable):
        yield "The log-sum-exp potential bounds the extreme.", potential
    guesses = [
        ("A bound on the terms still to come is a potential.", x) for x in _tails(context, gap, variable, recursions)
    ]
    if not sizes_a_matrix(gap, variable):
        moved = _moved_slack(context, gap, variable, recursions)
        guesses += [("The slack at the start, taken at the current iterate, is a potential.", x) for x in moved]
    for reason, guess in dict.fromkeys(guesses):
        if (potential := simplify(context, guess)) != ZERO and context.knows(potential):
            yield reason, potential


def _soft_extremes(context: Context, gap: Poly, variable: Atom) -> Iterator[Poly]:
    for atom in (atom for atom in gap.atoms if atom.op in ("least", "greatest") and variable in atom.args[1].inside):
        side, line = (1 if atom.op == "greatest" else -1), linear_in(gap, atom)
        if line and context.knows(-line[0] * side) and context.knows(atom.args[0] - 1):
            index, body, _ = context.inside(atom)
            for rate in _rates(gap):
                mass = sum_over(atom.args[0], index, exponential(body * rate * side))
                yield simplify(context, line[0] * (atom.term - logarithm(mass) * inverse(rate) * side))


def _rates(gap: Poly) -> list[Poly]:
    """The positive parameters by which the goal's exponentials scale their arguments."""
    found: list[Poly] = []
    for atom in descendants([gap], into_binders=True):
        for inner, e in (factor for arg in atom.args for monomial in arg.terms for factor in monomial):
            if inner.op == "exp":
                found += split(inner.args[0] * max(e, -e), lambda x: bool(x.args)).values()
    return [rate for rate in dict.fromkeys(found) if rate.sign == POSITIVE][:_MOST_RATES]


def _tails(context: Context, gap: Poly, variable: Atom, recursions: Recursions) -> Iterator[Poly]:
    """For a sum that converges: an integral of its terms, or a geometric series that starts from its last term."""
    for binder in (atom for atom in gap.atoms if atom.op == "sum" and variable in atom.args[0].inside):
        (index, body, _), count = context.inside(binder), binder.args[0]
        if not (line := linear_in(gap, binder)) or len(body.terms) > 1:
            continue
        scale, last = -line[0], body_at(binder, count - 1)
        powers = [(atom, Fraction(e)) for atom, e in factors(body) if atom.op in ("group", "abs", "sum") and e < 0]
        for atom, e in powers:
            if e < -1:
                yield scale * substitute(from_powers({atom: e + 1}), {index: count - 1}) * (1 / (-1 - e))
        if len(powers) == len(body.atoms) > 1 and (degree := sum(e for _, e in powers)) < -1:
            yield from (scale * last * (count + k) * (1 / (-1 - Fraction(degree))) for k in (0, 1))
        for decay in _decays(context, body, index, recursions):
            if context.knows(1 - decay, strictly=True):
                yield scale * last * decay * inverse(1 - decay)


def _decays(context: Context, body: Poly, index: Atom, recursions: Recursions) -> Iterator[Poly]:
    """The factors by which a moving average in the body forgets."""
    if body.height and (found := geometric_part(context, body, index)):
        yield found[0]
    for atom in body.atoms:
        if (recurrence := recursions.of(atom)) and isinstance(recurrence.step, Poly):
            previous = leaf(recurrence.at(STEP.term + recurrence.start)).atom
            if previous and (line := linear_in(recurrence.step, previous)) and STEP not in line[0].inside:
                yield line[0]


def _moved_slack(context: Context, gap: Poly, variable: Atom, recursions: Recursions) -> Iterator[Poly]:
    start = simplify(context, substitute(gap, {variable: ZERO}))
    places = (place.value for atom in descendants([start]) if (place := position_of(atom)))
    if any(place is not None and place < 0 for place in places):
        return
    moved = {part: rewritten(context, part, partial(_current, variable, recursions)) for part in start.parts()}
    if (potential := total(new for old, new in moved.items() if new != old)) != ZERO:
        # What does not move, such as |u|^2 in |x0 - u|^2, may belong to the potential too.
        yield from (total(moved.values()), potential)
        return
    # An iterate that starts at 0 does not show in the slack: |u|^2 stands for |x0 - u|^2.
    bodies = [start, *(atom.args[1] for atom in start.atoms if atom.index)]
    points = (atom for body in bodies for monomial in body.terms for atom, e in monomial if e == 2)
    for point, recurrence in itertools.product(dict.fromkeys(points), recursions.known.values()):
        base, now = recurrence.bases[recurrence.start], recurrence.at(variable.term + recurrence.start)
        if point.op == "symbol" and not point.sign and leaf(base) == ZERO and len(point.args) == rank(base) < 2:
            yield rewritten(context, start, partial(_less_iterate, point.data, now))


def _entry(iterate: Value, atom: Atom) -> Poly:
    return leaf(iterate.at(atom.args[0]) if isinstance(iterate, Array) else iterate)


def _less_iterate(name: str, iterate: Value, _: Context, atom: Atom) -> Poly | None:
    return atom.term - _entry(iterate, atom) if atom.op == "symbol" and atom.data == name else None


def _current(variable: Atom, recursions: Recursions, _: Context, atom: Atom) -> Poly | None:
    """For the first member of a sequence, the one at the variable."""
    if atom.op != "symbol":
        return None
    for recurrence in recursions.known.values():
        base = recurrence.bases[recurrence.start]
        if (first := leaf(base).atom) and first.data == atom.data and len(atom.args) == rank(base) < 2:
            return _entry(recurrence.at(variable.term + recurrence.start), atom)
    if atom.args[:1] == (ZERO,):
        return make("symbol", variable.term, *atom.args[1:], data=atom.data, sign=atom.sign).term
    return None
