"""Induction along an integer. The arrays and the assumptions stay as they are; only the goal is cut short."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.conditions import at_least, equal, for_all, in_range, members
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.facts import is_closed
from lemmacheck.prove.all_sizes.functions import factorial, inverse, least_exponent
from lemmacheck.prove.all_sizes.moments import over
from lemmacheck.prove.all_sizes.recursions import Recursions, sequence_name
from lemmacheck.prove.all_sizes.simplifying import rewritten, simplify
from lemmacheck.prove.all_sizes.sums import peeled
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
    linear_in,
    make,
    substitute,
    total,
)
from lemmacheck.prove.attempts import joined

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.prover import Prover

_MOST_UNFOLDED = 4
_PEELED = ("sum", "prod", "stack", "least", "greatest")


def position_of(atom: Atom) -> Poly | None:
    """How far along a sequence the atom is."""
    if atom.op in _PEELED or (atom.op == "symbol" and atom.args):
        return atom.args[0]
    return atom.args[2] if atom.op == "matrix" and atom.args[2:] else None


def induction_variables(goal: Poly) -> list[Atom]:
    atoms = list(descendants([goal], into_binders=True))
    places = [place for atom in atoms if (place := position_of(atom)) is not None]
    places += [arg for atom in atoms if atom.op in ("exp", "power", "factorial", "binomial") for arg in atom.args]
    steps = [position_of(atom) for atom in atoms if (sequence_name(atom) or "").startswith("let")]
    # A stride, as in s*A + a, is no length of time.
    strides = {
        atom for x in atoms if x.op == "symbol" for place in x.args for m in place.terms if m[1:] for atom, _ in m
    }
    found = [atom for place in (*steps, *places) if place for atom in place.atoms if atom not in strides]
    found = [atom for atom in found if atom.op == "symbol" and atom.integer and not atom.args]
    found = [x for x in dict.fromkeys(found) if x in goal.inside and x.data[0] != "#"]
    # A function on vectors of another size is another function.
    return [x for x in found if not any(y.op == "value" and sizes_a_matrix(y.term, x) for y in atoms)]


def sizes_a_matrix(term: Poly, variable: Atom) -> bool:
    letters = (x for x in descendants([term], into_binders=True) if x.op in ("word", "matrix", "column", "unit"))
    return any(variable in size.inside for letter in letters for size in words.shape(letter))


def is_sequential(context: Context, goal: Poly) -> bool:
    """Whether some term depends on those before it, so that induction is the likeliest method."""
    for atom in descendants([goal, *(binder.term for binder in context.universals)], into_binders=True):
        if (place := position_of(atom)) is not None and place.atoms:
            is_shifted = not is_closed(place) and (atom.index or not place.atom)
            is_shifted = is_shifted and all(len(monomial) < 2 for monomial in place.terms)
            if is_shifted or (sequence_name(atom) or "").startswith("let"):
                return True
    return False


def _with_factorials(context: Context, atom: Atom) -> Poly | None:
    if atom.op == "binomial" and context.knows(k := atom.args[1]) and context.knows(atom.args[0] - k):
        return factorial(atom.args[0]) * inverse(factorial(k) * factorial(atom.args[0] - k))
    return None


class Induction:
    def __init__(self, prover: "Prover", context: Context, variable: Atom, gap: Poly, strictly: bool) -> None:
        self.prover, self.context, self.variable, self.strictly = prover, context, variable, strictly
        self.gap = gap if any(atom.index for atom in descendants([gap])) else rewritten(context, gap, _with_factorials)
        self.recursions: Recursions = prover.recursions
        self.start = ZERO if self.is_plain_at_zero() else self.lower_bound()
        sign = POSITIVE if self.start is not None and context.knows(self.start, strictly=True) else NONNEGATIVE
        self.k = make("symbol", data=f"i{context.depth}", sign=sign, integer=True)

    def is_plain_at_zero(self) -> bool:
        """With nested sums, a first case of 1 would be as hard as the step."""
        gap, variable = self.gap, self.variable
        atoms = descendants([gap], into_binders=True)
        holders = [atom for atom in atoms if any(variable in x.atoms for x in atom.args)]
        is_hard = gap.height > 1 or any(atom.op == "value" for atom in gap.inside)
        if not is_hard or least_exponent(gap, variable) < 0 or sizes_a_matrix(gap, variable):
            return False
        # A sum of positive terms may be divided by, which an empty one cannot.
        is_only_a_count = all(
            x.op in ("sum", "stack", "symbol") and x.args[0] == variable.term and x.sign < POSITIVE for x in holders
        )
        first = simplify(self.context, substitute(gap, {variable: ZERO})) if is_only_a_count else -ONE
        return self.context.knows(first, strictly=self.strictly)

    def lower_bound(self) -> Poly | None:
        """The largest that the facts state, which has the variable's sign."""
        context, variable = self.context, self.variable
        lines = (linear_in(gap, variable) for gap, _ in context.bounds(variable))
        found = [-line[1] for line in lines if line and line[0] == ONE and line[1].is_integer]
        found = [
            x for x in [*found, *([ZERO] * bool(variable.sign))] if context.knows(x - int(variable.sign == POSITIVE))
        ]
        return next((x for x in found if all(context.knows(x - other) for other in found)), next(iter(found), None))

    def prove(self, depth: int, *, is_equation: bool = False) -> Proof | None:
        if self.start is None or not self.context.knows(self.variable.term - self.start):
            return None
        k, context, prover = self.k, self.context, self.prover
        two_cases = [("two cases", partial(self.from_two_cases, depth), 0.4)]
        question = (self.gap, self.strictly, self.variable, "two cases")
        if not is_equation and self.looks_two_back() and (proof := prover.first(context, question, two_cases)):
            return proof
        outer = context.assuming(
            at_least(k.term, self.start), at_least(self.variable.term, k.term + 1), depth=context.depth + 1
        )
        for claim in dict.fromkeys(self.generalised(self.gap)):
            if k.sign < self.variable.sign and substitute(claim, {k: self.variable.term}) != self.gap:
                continue
            before = simplify(outer, claim)
            after = simplify(outer, self.advanced(outer, before, substitute(claim, {k: k.term + 1})))
            if not (step := (self.exact_step if is_equation else self.step)(outer, before, after, depth)):
                continue
            first = rewritten(context, substitute(claim, {k: self.start}), self.unfolded)
            bases = [prover.inequality(context, first, self.strictly, depth, inducts=False)]
            bases += [bases[0] and prover.inequality(context, -first, False, depth, inducts=False)] * is_equation
            if base := bases[-1]:
                name = self.variable.data[1:] if self.variable.data[0] == "$" else "the index"
                argument = f"By induction on {name}. First case: {base.argument} Step: {step.argument}"
                return joined([Proof("induction", ""), step, *filter(None, bases)], argument)
        return None

    def looks_two_back(self) -> bool:
        """Whether a member of a sequence in the goal is given by the two before it."""
        for atom in descendants([self.gap], into_binders=True):
            if (recurrence := self.recursions.of(atom)) and isinstance(recurrence.step, Poly):
                sources = [recurrence.step]
            else:
                sources = [x.term for x in self.context.universals if atom.op == "symbol" and atom.args]
            for source in sources:
                places = [x.args[0] for x in descendants([source], into_binders=True) if x.args and x.data == atom.data]
                lags = {(a - b).value for a in places for b in places}
                if (1 if recurrence else 2) in lags:
                    return True
        return False

    def from_two_cases(self, depth: int) -> Proof | None:
        """From the claims at k and k + 1 to that at k + 2."""
        k, context, prover, variable = self.k, self.context, self.prover, self.variable
        assert self.start is not None
        if sizes_a_matrix(self.gap, variable) or k.sign < variable.sign:
            return None
        outer = context.assuming(
            at_least(k.term, self.start), at_least(variable.term, k.term + 2), depth=context.depth + 1
        )
        claims = [simplify(outer, substitute(self.gap, {variable: k.term + ahead})) for ahead in range(3)]
        supposing = outer.assuming(*(at_least(claim, strictly=self.strictly) for claim in claims[:2]))
        goals = [(supposing, self.advanced(outer, claims[1], claims[2]))]
        for first in (self.start, self.start + 1):
            reached = context.assuming(at_least(variable.term, first))
            goals.append((reached, rewritten(reached, substitute(self.gap, {variable: first}), self.unfolded)))
        proofs = []
        for inner, goal in goals:
            if not (proof := prover.inequality(inner, goal, self.strictly, depth, inducts=False)):
                return None
            proofs.append(proof)
        argument = f"By induction from two first cases. Step: {proofs[0].argument}"
        return joined([Proof("induction", ""), *proofs], argument)

    def unfolded(self, context: Context, atom: Atom) -> Poly | None:
        """An early member of a recursion, written out."""
        place = position_of(atom)
        if self.recursions.of(atom) and place is not None and place.value is not None and place.value <= _MOST_UNFOLDED:
            value = self.earlier(context, atom)
            return None if value is None else rewritten(context, value, self.unfolded)
        return None

    def generalised(self, gap: Poly) -> Iterator[Poly]:
        """Claims about k that are the goal where k is the variable."""
        variable, k = self.variable, self.k.term
        # A matrix of another size is another matrix.
        if not sizes_a_matrix(gap, variable):
            yield substitute(gap, {variable: k})

        def structural(inner: Context, atom: Atom) -> Poly | None:
            if not sizes_a_matrix(atom.term, variable):
                return substitute(atom.term, {variable: k}) if position_of(atom) is not None else None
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

        def rule(open_: tuple[Atom, ...], inner: Context, atom: Atom) -> Poly | None:
            ahead, name = self.ahead(atom), sequence_name(atom)
            # One equation can give each of two sequences in terms of the other.
            if ahead is None or atom in open_ or len(open_) > 4 * _MOST_UNFOLDED:
                return None
            if ahead <= (max if name else min)(reached.get(name, [Fraction(0)])):
                return None
            value = self.earlier(inner, atom)
            return None if value is None else rewritten(inner, value, partial(rule, (*open_, atom)))

        return rewritten(context, after, partial(rule, ()))

    def ahead(self, atom: Atom) -> Fraction | None:
        line = linear_in(place, self.k) if (place := position_of(atom)) is not None else None
        return line[1].offset if line and line[0] == ONE else None

    def earlier(self, context: Context, atom: Atom) -> Poly | None:
        if atom.index:
            return peeled(atom) if context.knows(atom.args[0] - 1 - (atom.op in ("least", "greatest"))) else None
        if recurrence := self.recursions.of(atom):
            return next((value for condition, value in recurrence.unfolded(atom) if context.decides(condition)), None)
        for fact in (fact for fact in context.instances(atom) if fact.op == "eq"):
            if (line := linear_in(fact.args[0], atom)) and context.is_nonzero(line[0]):
                others = (x for x in descendants(line, into_binders=True) if x.data == atom.data)
                if all((self.ahead(other) or 0) < (self.ahead(atom) or 0) for other in others):
                    return -line[1] * inverse(line[0])
        return None

    def ratios(self, context: Context, before: Poly, after: Poly) -> Iterator[Poly]:
        """The multiples of the claim at k that cancel a part of its state in the claim at k + 1."""
        is_first = True
        state = [atom for atom in before.atoms if self.k in atom.inside and atom is not self.k]
        for atom in sorted(state, key=lambda atom: (-atom.height, atom.op not in _PEELED)):
            old, new = (by_power(term, atom).get(1) for term in (before, after))
            if old and new and (atom.height or is_first):
                is_first = False
                yield simplify(context, _ratio(new, old))

    def supposing(self, context: Context, hypothesis: Poly) -> Context:
        """The hypothesis holds at every position of an index of which nothing is known but its range."""
        everywhere = hypothesis
        for index, count in reversed(context.indices):
            ranges = members("and", [in_range(index.term, count)])
            if self.variable in count.inside or any(index in x.inside and x not in ranges for x in context.facts):
                break
            everywhere = for_all(count, index, everywhere) if index in everywhere.inside else everywhere
        return context.assuming(hypothesis, everywhere)

    def step(self, context: Context, before: Poly, after: Poly, depth: int) -> Proof | None:
        """Tries the claim at k + 1 less a multiple of that at k which cancels its state, and the claim itself."""
        ratios = [x for x in self.ratios(context, before, after) if context.knows(x, strictly=self.strictly)]
        supposing = self.supposing(context, at_least(before, strictly=self.strictly))
        goals = [(context, after - ratio * before, False) for ratio in dict.fromkeys([*ratios, ONE])][:2]
        return self.prover.any_of([goals[0], (supposing, after, self.strictly), *goals[1:]], depth)

    def exact_step(self, context: Context, before: Poly, after: Poly, depth: int) -> Proof | None:
        ratio = next(self.ratios(context, before, after), ONE)
        inner, rest = self.supposing(context, equal(before)), after - ratio * before
        above = self.prover.inequality(inner, rest, False, depth, inducts=False)
        below = above and self.prover.inequality(inner, -rest, False, depth, inducts=False)
        return above and below and joined([above, below], below.argument)


def _ratio(new: Poly, old: Poly) -> Poly:
    """A guess, so it may cancel factors that can be 0."""
    if new * old.lead == old * new.lead:
        return ONE * (new.lead / old.lead)
    if len(old.terms) == 1:
        return total(over(part, old) * (part.lead / old.lead) for part in new.parts())
    return new * inverse(old)
