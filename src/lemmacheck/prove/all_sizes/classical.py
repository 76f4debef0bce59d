"""Chooses among the classical methods for a sum or a product of any length, by the shape of the goal."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.all_sizes.comparison import Comparison
from lemmacheck.prove.all_sizes.conditions import at_least
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.flows import along_a_flow
from lemmacheck.prove.all_sizes.functions import HALF, floor
from lemmacheck.prove.all_sizes.induction import induction_variables
from lemmacheck.prove.all_sizes.means import Tangents
from lemmacheck.prove.all_sizes.pairing import between_neighbours, by_exchanged_pairs, by_mirrored_pairs
from lemmacheck.prove.all_sizes.rearranging import canonical
from lemmacheck.prove.all_sizes.simplifying import rewritten, simplify
from lemmacheck.prove.all_sizes.smooth import Calculus, plain
from lemmacheck.prove.all_sizes.terms import (
    BUILDERS,
    NONNEGATIVE,
    ONE,
    POSITIVE,
    Atom,
    Poly,
    body_at,
    descendants,
    has_local_index,
    make,
    product,
    substitute,
    total,
)
from lemmacheck.prove.attempts import by_cases

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.prover import Option, Prover

_BRIEF_STEPS, _PAIR_STEPS = 80, 200
_SMOOTH = ("symbol", "group", "abs", "exp", "log", "named")
_ON_NUMBERS = (*_SMOOTH, "sum", "prod", "power", "factorial", "floor", "eq", "ne", "ge")


def classical_methods(prover: "Prover", context: Context, gap: Poly, strictly: bool, depth: int) -> Iterator["Option"]:
    atoms = list(descendants([gap], into_binders=True))
    counts = list(dict.fromkeys(atom.args[0] for atom in atoms if atom.index))
    if depth < 2 or has_local_index(gap) or any(atom.op not in _ON_NUMBERS for atom in atoms):
        return
    entries = [atom for atom in atoms if atom.op == "symbol" and atom.args]
    if entries and (ordered := context.assuming(*between_neighbours(context))).facts != context.facts:
        yield "neighbours", partial(prover.inequality, ordered, gap, strictly, depth), 0.7
    if not counts:
        if len(entries) == 1 and len(entries[0].args) == 1 and not entries[0].integer:
            yield "flow", partial(along_a_flow, prover, context, gap, strictly, entries[0]), 0.4
        return
    if not entries:
        # A short induction rests on no theorem, so it is the better proof.
        for size in induction_variables(gap)[:1]:
            yield "induction 0", partial(prover.induction, context, gap, strictly, size, depth - 1), 0.3, _BRIEF_STEPS
        yield "comparison", partial(_by_comparison, prover, context, gap, strictly), 0.75
    if len(counts) == 1 and (not entries or any(counts[0].atom in entry.inside for entry in entries)):
        yield "mirrored", partial(by_mirrored_pairs, prover, context, gap, strictly, counts[0]), 0.3, _PAIR_STEPS
    if not entries or any(len(entry.args) > 1 or entry.data[0] != "$" for entry in entries):
        return
    if gap.height == 2 or any(sum(e for atom, e in m if atom.op == "sum") == 2 for m in gap.terms):
        yield "exchanged", partial(by_exchanged_pairs, prover, context, gap, strictly, counts[0]), 0.3, _PAIR_STEPS
    for count in counts if len({entry.data for entry in entries}) == 1 else ():
        read = {x for atom in atoms if atom.index and atom.args[0] == count for x in atom.inside if x in entries}
        if len(read) > 1 and all(atom.height < 2 for atom in atoms) and context.knows(count):
            yield "cycle", partial(Tangents(prover, context, count, depth - 1).around_a_cycle, gap, strictly), 0.4
            break
    if len(counts) == 1 and context.knows(counts[0] - 1):
        tangents = Tangents(prover, context, counts[0], depth - 1)
        if any(entry.integer for entry in entries):
            yield "distinct", partial(tangents.among_distinct_integers, gap, strictly), 0.6
        if any(binder.height > 1 for binder in context.universals):
            yield "partial sums", partial(tangents.along_partial_sums, gap, strictly), 0.6
        yield "means", partial(tangents.at_means, gap, strictly), 0.5
        yield "stationary", partial(tangents.at_stationary_points, gap, strictly), 0.6


def _by_comparison(prover: "Prover", context: Context, gap: Poly, strictly: bool) -> Proof | None:
    calculus, proofs = Calculus(prover), []
    gap = canonical(context, gap) if gap.height > 1 else gap
    is_paired = any(map(_has_parity, gap.inside))
    for inner, case in _parities(plain(context), gap) if is_paired else [(plain(context), gap)]:
        positive, goal = calculus.with_positive_factors(inner, simplify(inner, rewritten(inner, case, _in_pairs)))
        if not (proof := Comparison(prover, positive, calculus.in_logarithms(positive, goal), strictly).prove()):
            return None
        proofs.append(proof)
    return by_cases(proofs, "The terms are taken in pairs.") if is_paired else proofs[0]


def _has_parity(atom: Atom) -> bool:
    return (atom.op == "floor" and (2 * atom.args[0]).is_integer) or (atom.op == "power" and atom.args[0] == -ONE)


def _parities(context: Context, gap: Poly) -> Iterator[tuple[Context, Poly]]:
    """The goal for an even size and for an odd one, if it has a count of unknown parity."""
    halves = ((atom.args[0] - atom.args[0].offset) * HALF for atom in descendants([gap]) if atom.index)
    size = next((half.atoms[0] for half in halves if not half.is_integer), None)
    if not size or size.op != "symbol" or not size.integer or not context.knows(size.term):
        yield context, gap
        return
    half = make("symbol", data=f"{size.data}//2", sign=NONNEGATIVE, integer=True)
    for value in (2 * half.term, 2 * half.term + 1):
        facts = [at_least(value, size.sign == POSITIVE), *(substitute(fact, {size: value}) for fact in context.facts)]
        yield context.with_facts(facts), substitute(gap, {size: value})


def _in_pairs(context: Context, atom: Atom) -> Poly | None:
    if atom.op not in ("sum", "prod") or not any(map(_has_parity, atom.inside)):
        return _by_parity(context, atom)
    count = atom.args[0]
    half = (count - count.offset % 2) * HALF
    if not half.is_integer or not context.knows(half):
        return None
    index, inner = context.within(half)
    even, odd = (rewritten(inner, body_at(atom, 2 * index.term + k), _by_parity) for k in (0, 1))
    last = [rewritten(context, body_at(atom, count - 1), _by_parity)] * (count != 2 * half)
    combined = total if atom.op == "sum" else product
    return combined([BUILDERS[atom.op](half, index, combined([even, odd])), *last])


def _by_parity(context: Context, atom: Atom) -> Poly | None:
    if atom.op == "floor" and (whole := atom.args[0] - atom.args[0].offset).is_integer:
        return whole + floor(atom.args[0] - whole)
    if atom.op == "power" and atom.args[0] == -ONE and (atom.args[1] * HALF).is_integer and context.knows(atom.args[1]):
        return ONE
    return None
