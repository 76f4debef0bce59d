"""Compares a positive recurrence x -> x + v(x) with the differential equation x' = v(x).

The time that the solution takes to reach x, an antiderivative of 1/v, changes by about 1 in each step.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.all_sizes.conditions import above, at_least, equal
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import inverse
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.smooth import Calculus, antiderivative, new_real, plain
from lemmacheck.prove.all_sizes.terms import POSITIVE, ZERO, Atom, Poly, linear_in, poly, rebuilt, substitute
from lemmacheck.prove.attempts import joined

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.prover import Prover

_ARGUMENT = "An antiderivative of the inverse of the recurrence's increment telescopes."


def along_a_flow(prover: "Prover", context: Context, gap: Poly, strictly: bool, member: Atom) -> Proof | None:
    recurrence, calculus = prover.recursions.of(member), Calculus(prover)
    first = poly(recurrence.start) if recurrence else ZERO
    if not context.knows(count := member.args[0] - first):
        return None
    index, inner = context.within(count)
    start, now, later = (rebuilt(member, [first + place]) for place in (ZERO, index.term, index.term + 1))
    x, numbers = new_real(plain(inner), POSITIVE)
    y, numbers = new_real(numbers, POSITIVE)
    speeds = {fact: substitute(value - now, {now.atoms[0]: x.term}) for fact, value in _links(prover, inner, later)}
    links = [fact for fact, v in speeds.items() if index not in v.inside and x in v.inside and not linear_in(v, x)]
    if not links:
        return None
    link, speed = links[0], simplify(numbers, speeds[links[0]])
    clock = antiderivative(numbers, inverse(speed), x)
    context = context.assuming(*(fact for fact, _ in _links(prover, context, start)))
    signs = [(context, start), (inner.assuming(above(now), link), later)] * (member.sign != POSITIVE)
    if not all(prover.prove(known, above(term), 0) for known, term in signs):
        return None
    origin = next((value for fact, value in _links(prover, context, start) if fact.op == "eq"), start)
    after = x.term + speed if link.op == "eq" else y.term
    numbers = numbers.assuming(above(after), substitute(link, {now.atoms[0]: x.term, later.atoms[0]: after}))
    reached = plain(context).assuming(above(origin), above(member.term), depth=numbers.depth)
    elapsed = substitute(clock, {x: member.term}) - substitute(clock, {x: origin})
    for side, is_strict in itertools.product((1, -1), sorted({False, strictly and context.knows(count - 1)})):
        lemma = at_least(simplify(reached, elapsed - count) * side, strictly=is_strict)
        each = (substitute(clock, {x: after}) - clock - 1) * side
        if (step := calculus.shown(numbers, each, strictly=is_strict)) and (
            ending := calculus.shown(reached.assuming(lemma), gap, strictly=strictly)
        ):
            whole = joined([Proof("telescoping", ""), step, ending], "")
            return replace(whole, argument=f"{_ARGUMENT} {ending.argument}".strip())
    return None


def _links(prover: "Prover", context: Context, member: Poly) -> Iterator[tuple[Poly, Poly]]:
    """Each fact that compares the member with another term, and that term."""
    [atom] = member.atoms
    if recurrence := prover.recursions.of(atom):
        values = (value for condition, value in recurrence.unfolded(atom) if context.decides(condition))
        yield from ((equal(member, value), value) for value in values)
    for fact in (*context.facts, *context.instances(atom)):
        if fact.op in ("eq", "ge", "gt") and (line := linear_in(fact.args[0], atom)) and line[0].value:
            yield fact, -line[1] * inverse(line[0])
