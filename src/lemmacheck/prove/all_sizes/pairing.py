"""Sums whose terms are at least 0 in pairs: with two indices exchanged, or from the two ends of the range."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes.conditions import TRUE, above, at_least, equal, for_all
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import factored, inverse, shifted
from lemmacheck.prove.all_sizes.ground_terms import GroundTerms
from lemmacheck.prove.all_sizes.instances import monotone_sequences
from lemmacheck.prove.all_sizes.simplifying import simplify, tidied
from lemmacheck.prove.all_sizes.sums import summands
from lemmacheck.prove.all_sizes.terms import ONE, ZERO, Poly, body_at, factors, opened, substitute
from lemmacheck.prove.attempts import joined

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.prover import Prover

_BY_FACTORS = Proof("normal form", "The signs of its factors show it.")


def by_exchanged_pairs(prover: "Prover", context: Context, gap: Poly, strictly: bool, count: Poly) -> Proof | None:
    """The goal as a sum over all j < i. What reads one index or none is shared evenly among the pairs."""
    if not context.knows(count - 1):
        return None
    i, rows = context.assuming(above(count, 1)).within(count)
    j, entries = rows.within(count)
    body, rest = _along(gap, count, i.term, None)
    double, single = _along(body, count, j.term, i.term)
    if double == ZERO or any(term.height for term in (double, single, rest)):
        return None
    single += simplify(rows, substitute(double, {j: i.term})) + rest * inverse(count)
    half = double * (count - 1) + single
    pair = half + substitute(half, {i: j.term, j: i.term})
    goals = [(_in_order(entries.assuming(above(i.term, j.term)), j.term, i.term), pair)]
    if not context.knows(count - 2):
        if count.op != "symbol":
            return None
        goals.append((context.assuming(equal(count, 1)), substitute(gap, {count.atoms[0]: ONE})))
    return _each(prover, goals, strictly, "Each term is added to the one with its two indices exchanged.")


def _along(term: Poly, count: Poly, index: Poly, outer: Poly | None) -> tuple[Poly, Poly]:
    """(body, rest), as `summands` gives them. It also opens a square, and a sum that stops at the outer index."""
    body = rest = ZERO
    for part in term.parts():
        binder = next((atom for atom, e in factors(part) if atom.op == "sum" and e in (1, 2)), None)
        if not binder:
            rest += part
        elif binder.args[0] == count or (outer and binder.args[0] in (outer, outer + 1)):
            inside = TRUE if binder.args[0] == count else above(binder.args[0], index)
            body += shifted(part, binder, -1) * body_at(binder, index) * inside
        else:
            raise Unsupported("a sum over another range")
    return body, rest


def by_mirrored_pairs(prover: "Prover", context: Context, gap: Poly, strictly: bool, count: Poly) -> Proof | None:
    if not context.knows(count - 1):
        return None
    index, inner = context.within(count)
    body, rest = summands(gap, count, index)
    if body == ZERO or body.height or rest.height:
        return None
    mirror = count - 1 - index.term
    pair = body + substitute(body, {index: mirror}) + 2 * rest * inverse(count)
    first_half = _in_order(inner.assuming(at_least(mirror, index.term)), index.term, mirror)
    return _each(prover, [(first_half, pair)], strictly, "Each term is added to the one as far from the other end.")


def _in_order(context: Context, earlier: Poly, later: Poly) -> Context:
    """With what the monotone sequences say of two positions, where 0 <= earlier <= later."""
    facts = [
        at_least(*(substitute(term, {opened(binder)[0]: place}) for place in (later, earlier)))
        for binder, term in monotone_sequences(GroundTerms(context, [], []))
        if context.knows(binder.args[0] - later)
    ]
    return context.assuming(*facts)


def _each(prover: "Prover", goals: list[tuple[Context, Poly]], strictly: bool, opening: str) -> Proof | None:
    proofs = [Proof("pairs", "")]
    for context, gap in goals:
        number, powers = factored(context.cleared(simplify(context, gap)))
        is_plain = number and context.monomial_sign(tuple(powers.items()), number) > strictly
        if not (proof := _BY_FACTORS if is_plain else prover.inequality(context, gap, strictly, 1, inducts=False)):
            return None
        proofs.append(proof)
    return replace(joined(proofs, ""), argument=f"{opening} {proofs[1].argument}")


def between_neighbours(context: Context) -> Iterator[Poly]:
    """What the facts that compare any two entries say of those that are next to each other."""
    for binder in context.universals:
        count, body = binder.args
        if body.op == "all" and body.args[0] == count and body.args[1].op == "or" and body.height == 1:
            index, inner = context.within(count - 1)
            for a, b in ((index.term, index.term + 1), (index.term + 1, index.term)):
                row = body_at(binder, a)
                fact = tidied(inner.plain, body_at(row.atoms[0], b)) if row.op == "all" else TRUE
                if fact.op in ("ge", "gt") and len(fact.args[0].atoms) == 2 and all(x.args for x in fact.args[0].atoms):
                    yield for_all(count - 1, index, fact)
