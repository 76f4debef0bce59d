"""Induction along an integer of the goal. The arrays and the assumptions stay as they are; only the goal is cut short."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.arrays import Array, Value, leaf, rank
from lemmacheck.prove.all_sizes.conditions import at_least
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.functions import exponential, inverse, logarithm
from lemmacheck.prove.all_sizes.moments import over
from lemmacheck.prove.all_sizes.recursions import Recursions, sequence_name
from lemmacheck.prove.all_sizes.simplifying import rewritten, simplify
from lemmacheck.prove.all_sizes.sums import peeled, sum_over
from lemmacheck.prove.all_sizes.terms import (
    BUILDERS,
    NONNEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Poly,
    by_power,
    descendants,
    factors,
    from_powers,
    linear_in,
    make,
    split,
    substitute,
    total,
)
from lemmacheck.prove.attempts import joined
from lemmacheck.verdict import Proof

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.prover import Prover

_MOST_UNFOLDED = 4
_PEELED = ("sum", "prod", "stack", "least", "greatest")


def _position(atom: Atom) -> Poly | None:
    """How far along a sequence the atom is."""
    if atom.op in _PEELED or (atom.op == "symbol" and atom.args):
        return atom.args[0]
    return atom.args[2] if atom.op == "matrix" and atom.args[2:] else None


def induction_variables(goal: Poly) -> list[Atom]:
    atoms = list(descendants([goal], into_binders=True))
    places = [place for atom in atoms if (place := _position(atom)) is not None]
    places += [arg for atom in atoms if atom.op in ("exp", "power", "factorial", "binomial") for arg in atom.args]
    found = [atom for place in places for atom in place.atoms if atom.op == "symbol" and atom.integer and not atom.args]
    return [x for x in dict.fromkeys(found) if x in goal.inside and x.data[0] != "#"]


def _sizes_a_matrix(term: Poly, variable: Atom) -> bool:
    letters = (x for x in descendants([term], into_binders=True) if x.op in ("word", "matrix", "column", "unit"))
    return any(variable in size.inside for letter in letters for size in words.shape(letter))


def is_sequential(context: Context, goal: Poly) -> bool:
    """Whether some term depends on those before it, so that induction is the likeliest method."""
    for atom in descendants([goal, *(binder.term for binder in context.universals)], into_binders=True):
        place = _position(atom)
        if atom.op == "sum" and atom.index and atom.args[1].atoms and not any(x.op == "symbol" and x.args for x in descendants([atom.args[1]])) and not atom.args[1].height:
            return not any(x.op in ("exp", "power", "component", "eig") for x in atom.args[1].atoms)
        if place is not None and place.atoms and (sequence_name(atom) or "").startswith("let"):
            return True
        if place is not None and any(x.op == "symbol" and x.data[0] == "#" for x in place.atoms) and (atom.index or not place.atom):
            return True
    return False


class Induction:
    def __init__(self, prover: "Prover", context: Context, variable: Atom, strictly: bool) -> None:
        self.prover, self.context, self.variable, self.strictly = prover, context, variable, strictly
        self.recursions: Recursions = prover.recursions
        self.start = self.lower_bound()
        sign = POSITIVE if self.start is not None and context.knows(self.start, strictly=True) else NONNEGATIVE
        self.k = make("symbol", data=f"i{context.depth}", sign=sign, integer=True)

    def lower_bound(self) -> Poly | None:
        """The largest that the facts state, which has the variable's sign."""
        context, variable = self.context, self.variable
        lines = (linear_in(gap, variable) for gap, _ in context.bounds(variable))
        found = [-line[1] for line in lines if line and line[0] == ONE and line[1].is_integer]
        found = [x for x in [*found, *([ZERO] * bool(variable.sign))] if context.knows(x - int(variable.sign == POSITIVE))]
        return next((x for x in found if all(context.knows(x - other) for other in found)), next(iter(found), None))

    def prove(self, gap: Poly, depth: int) -> Proof | None:
        if self.start is None or not self.context.knows(self.variable.term - self.start):
            return None
        k, context, prover = self.k, self.context, self.prover
        outer = context.assuming(at_least(k.term, self.start), at_least(self.variable.term, k.term + 1), depth=context.depth + 1)
        for claim in dict.fromkeys(self.generalised(gap)):
            before = simplify(outer, claim)
            after = simplify(outer, self.advanced(outer, before, substitute(claim, {k: k.term + 1})))
            if not (step := self.step(outer, before, after, depth)):
                continue
            first = rewritten(context, substitute(claim, {k: self.start}), self.unfolded)
            if base := prover.inequality(context, first, self.strictly, depth, inducts=False):
                name = self.variable.data[1:] if self.variable.data[0] == "$" else "the index"
                argument = f"By induction on {name}. First case: {base.argument} Step: {step.argument}"
                return joined([Proof("induction", ""), step, base], argument)
        return None

    def unfolded(self, context: Context, atom: Atom) -> Poly | None:
        """An early member of a recursion, written out."""
        place = _position(atom)
        if self.recursions.of(atom) and place is not None and place.value is not None and place.value <= _MOST_UNFOLDED:
            value = self.earlier(context, atom)
            return None if value is None else rewritten(context, value, self.unfolded)
        return None

    def generalised(self, gap: Poly) -> Iterator[Poly]:
        """Claims about k that are the goal where k is the variable."""
        variable, k = self.variable, self.k.term
        # A matrix of another size is another matrix.
        if not _sizes_a_matrix(gap, variable):
            yield substitute(gap, {variable: k})

        def structural(inner: Context, atom: Atom) -> Poly | None:
            if not _sizes_a_matrix(atom.term, variable):
                return substitute(atom.term, {variable: k}) if _position(atom) is not None else None
            if atom.op in ("sum", "prod"):
                index, body, _ = inner.inside(atom)
                return BUILDERS[atom.op](substitute(atom.args[0], {variable: k}), index, body)
            return None if atom.op in ("exp", "log", "group", "abs") else atom.term

        yield rewritten(self.context.assuming(depth=self.context.depth + 1), gap, structural)

    def advanced(self, context: Context, before: Poly, after: Poly) -> Poly:
        """The claim at k + 1, in terms of the sums and the members of sequences that the claim at k has."""
        reached: dict[str | None, list[Fraction]] = {}
        for atom in descendants([before], into_binders=True):
            if (ahead := self.ahead(atom)) is not None:
                reached.setdefault(sequence_name(atom), []).append(ahead)

        def rule(inner: Context, atom: Atom) -> Poly | None:
            ahead, name = self.ahead(atom), sequence_name(atom)
            if ahead is None or ahead <= (max if name else min)(reached.get(name, [0])):
                return None
            value = self.earlier(inner, atom)
            return None if value is None else rewritten(inner, value, rule)

        return rewritten(context, after, rule)

    def ahead(self, atom: Atom) -> Fraction | None:
        line = linear_in(place, self.k) if (place := _position(atom)) is not None else None
        return line[1].offset if line and line[0] == ONE else None

    def earlier(self, context: Context, atom: Atom) -> Poly | None:
        if atom.index:
            return peeled(atom) if context.knows(atom.args[0] - 1 - (atom.op in ("least", "greatest"))) else None
        if recurrence := self.recursions.of(atom):
            return next((value for condition, value in recurrence.unfolded(atom) if context.decides(condition)), None)
        for fact in (fact for fact in context.instances(atom) if fact.op == "eq"):
            line = linear_in(fact.args[0], atom)
            later = (x for x in descendants([line[1]] if line else [], into_binders=True) if x.data == atom.data)
            if line and context.is_nonzero(line[0]) and all((self.ahead(x) or 0) < self.ahead(atom) for x in later):
                return -line[1] * inverse(line[0])
        return None

    def step(self, context: Context, before: Poly, after: Poly, depth: int) -> Proof | None:
        """Tries the claim at k + 1 less a multiple of the claim at k that cancels its state, and then the claim itself."""
        differences = []
        state = [atom for atom in before.atoms if self.k in atom.inside and atom is not self.k]
        for atom in sorted(state, key=lambda atom: (-atom.height, atom.op not in _PEELED)):
            old, new = (by_power(term, atom).get(1) for term in (before, after))
            if old and new and (atom.height or not differences):
                ratio = simplify(context, total(over(part, old) * (part.lead / old.lead) for part in new.parts()) if len(old.terms) == 1 else new * inverse(old))
                ratio = ONE * (new.lead / old.lead) if new * old.lead == old * new.lead else ratio
                if context.knows(ratio, strictly=self.strictly):
                    differences.append(after - ratio * before)
        supposing = context.assuming(at_least(before, strictly=self.strictly))
        goals = [(context, difference, False) for difference in dict.fromkeys([*differences, after - before])][:2]
        return self.prover.any_of([goals[0], (supposing, after, self.strictly), *goals[1:]], depth)


def strengthenings(context: Context, gap: Poly, variable: Atom, recursions: Recursions) -> Iterator[tuple[str, Poly]]:
    """Potentials that are at least 0, and whose subtraction may make the goal inductive."""
    for atom in (atom for atom in gap.atoms if atom.op in ("least", "greatest") and variable in atom.args[1].inside):
        side, line = (1 if atom.op == "greatest" else -1), linear_in(gap, atom)
        for rate in _rates(gap) if line and context.knows(-line[0] * side) and context.knows(atom.args[0] - 1) else ():
            index, body, _ = context.inside(atom)
            smooth = logarithm(sum_over(atom.args[0], index, exponential(body * rate * side))) * inverse(rate) * side
            yield "The log-sum-exp potential bounds the extreme.", simplify(context, line[0] * (atom.term - smooth))
    yield from (("The integral of the terms that remain is a potential.", tail) for tail in _tails(context, gap, variable))
    if _sizes_a_matrix(gap, variable):
        return
    start = simplify(context, substitute(gap, {variable: ZERO}))
    if any(place.value is not None and place.value < 0 for x in descendants([start]) if (place := _position(x))):
        return
    moved = {part: _moved(context, part, variable, recursions) for part in start.parts()}
    potential = total(new for old, new in moved.items() if new != old)
    if potential == ZERO and context.knows(start):
        yield from (("The squared distance from the iterate is a potential.", x) for x in _centred(context, start, variable, recursions))
    if potential != ZERO:
        # What does not move, such as |u|^2 in |x0 - u|^2, may belong to the potential too.
        for whole in dict.fromkeys([potential + total(old for old, new in moved.items() if new == old), potential]):
            if context.knows(whole):
                yield "The slack at the start, taken at the current iterate, is a potential.", whole


def _tails(context: Context, gap: Poly, variable: Atom) -> Iterator[Poly]:
    """For a sum of (u(i) - u(i - 1)) u(i)^e with e < -1, the integral of u^e from the last u on."""
    for binder in (atom for atom in gap.atoms if atom.op == "sum" and variable in atom.args[0].inside):
        index, body, inner = context.inside(binder)
        line = linear_in(gap, binder)
        for atom, e in factors(body) if line and len(body.terms) == 1 else ():
            if e < -1 and atom.op in ("group", "abs", "sum"):
                last = substitute(from_powers({atom: e + 1}), {index: binder.args[0] - 1})
                if inner.knows(atom.term, strictly=True) and context.knows(tail := line[0] * last * (1 / (1 + Fraction(e)))):
                    yield tail


def _rates(gap: Poly) -> list[Poly]:
    """The positive parameters by which the goal's exponentials scale their arguments."""
    found = []
    for atom in descendants([gap], into_binders=True):
        for monomial in (m for arg in atom.args for m in arg.terms):
            for inner, e in (factor for factor in monomial if factor[0].op == "exp"):
                found += split(inner.args[0] * abs(e), lambda x: bool(x.args)).values()
    return [rate for rate in dict.fromkeys(found) if rate.sign == POSITIVE][:2]


def _centred(context: Context, start: Poly, variable: Atom, recursions: Recursions) -> Iterator[Poly]:
    """For a recursion that starts at 0, the slack with a squared point u replaced by u less the iterate."""
    squares = (x for y in descendants([start]) for m in (*start.terms, *(y.args[1].terms if y.index else ())) for x, e in m if e == 2)
    for point, recurrence in itertools.product(dict.fromkeys(squares), recursions.known.values()):
        base, now = recurrence.bases[recurrence.start], recurrence.at(variable.term + recurrence.start)
        if point.op == "symbol" and leaf(base) == ZERO and len(point.args) == rank(base) < 2:

            def rule(_: Context, atom: Atom, now: Value = now, name: str = point.data) -> Poly | None:
                if atom.op != "symbol" or atom.data != name or atom.sign:
                    return None
                return atom.term - leaf(now.at(atom.args[0]) if isinstance(now, Array) else now)

            if context.knows(potential := simplify(context, rewritten(context, start, rule))):
                yield potential


def _moved(context: Context, term: Poly, variable: Atom, recursions: Recursions) -> Poly:
    """The term with each sequence's first member replaced by the one at the variable."""

    def rule(_: Context, atom: Atom) -> Poly | None:
        for recurrence in recursions.known.values() if atom.op == "symbol" else ():
            base, now = recurrence.bases[recurrence.start], recurrence.at(variable.term + recurrence.start)
            if (first := leaf(base).atom) and first.data == atom.data and len(atom.args) == isinstance(base, Array):
                return leaf(now.at(atom.args[0]) if isinstance(now, Array) else now)
        if atom.op == "symbol" and atom.args[:1] == (ZERO,):
            return make("symbol", variable.term, *atom.args[1:], data=atom.data, sign=atom.sign).term
        return None

    return simplify(context, rewritten(context, term, rule))
