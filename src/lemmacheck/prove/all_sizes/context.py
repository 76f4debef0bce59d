"""What is known at one place in a proof, with quick tests of sign that need no solver.

The tests are a bounded Fourier-Motzkin elimination over monomials, in the manner of Avigad, Lewis and Roux (2016).
"""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

from lemmacheck.prove.all_sizes import words
from lemmacheck.prove.all_sizes.conditions import (
    FALSE,
    TRUE,
    both,
    for_all,
    gaps,
    implies,
    in_range,
    innermost,
    members,
    negation,
)
from lemmacheck.prove.all_sizes.facts import facts_about, matches, outline
from lemmacheck.prove.all_sizes.functions import factored, inverse, least_exponent, shifted
from lemmacheck.prove.all_sizes.meter import Meter
from lemmacheck.prove.all_sizes.sums import choice, is_sum_of_squares, sum_over, summands
from lemmacheck.prove.all_sizes.terms import (
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Atom,
    Exponent,
    Monomial,
    Poly,
    body_at,
    by_power,
    descendants,
    from_powers,
    index_variable,
    linear_in,
)
from lemmacheck.terms.signs import BY_STRENGTH, signs_under, strength

_DEPTH, _BRANCHES, _LONGEST_SQUARE, _LONGEST_FOR_A_SIGN = 4, 2, 40, 4
_STEPS_PER_TEST, _STEPS_PER_TERM, _STEPS_PER_QUESTION = 0.02, 0.006, 4
Indices = tuple[tuple[Atom, Poly], ...]


class Context:
    """Signs run from -2 (negative) through 0 (unknown) to 2 (positive); 1 and -1 allow zero."""

    def __init__(self, meter: Meter, facts: tuple[Poly, ...] = (), depth: int = 0, indices: Indices = ()) -> None:
        self.meter, self.facts, self.depth = meter, facts, depth
        # Those that `within` has introduced, outermost first, each with its count.
        self.indices = indices
        self.universals = [fact.atoms[0] for fact in facts if fact.op == "all"]
        # The equations that have been substituted, which must not be solved for another of their terms.
        self.solved: frozenset[Poly] = frozenset()
        self.canonical: dict[Atom, Poly] = {}
        self.simplified: dict[Poly, Poly] = {}
        self._signs: dict[Atom, int] = {}
        self._bounds: dict[Atom, list[tuple[Poly, bool]]] = {}
        self._known: dict[tuple[Poly, bool, int], bool] = {}
        self._inner: dict[Poly, tuple[Atom, Context]] = {}
        # The index and the context that this one was made from, if it only puts that index in range.
        self._outer: tuple[Atom, Context] | None = None

    def assuming(self, *conditions: Poly, depth: int | None = None) -> "Context":
        facts = members("and", [*self.facts, *conditions])
        for fact in facts:
            if fact.op == "any":
                position = choice(fact.atoms[0])
                chosen = members("and", [in_range(position, fact.args[0]), body_at(fact.atoms[0], position)])
                facts += [part for part in chosen if part not in facts]
        context = Context(self.meter, tuple(facts), depth or self.depth, self.indices)
        context.solved = self.solved
        return context

    def with_facts(self, facts: Iterable[Poly]) -> "Context":
        """With these in place of its own."""
        return Context(self.meter, (), self.depth, self.indices).assuming(*facts)

    def generalised(self, condition: Poly, outer: "Context") -> Poly:
        """What the outer context can say of a condition that holds throughout this one."""
        ranges = members("and", [in_range(index.term, count) for index, count in self.indices])
        condition = implies(both(*(x for x in self.facts if x not in outer.facts and x not in ranges)), condition)
        for index, count in reversed(self.indices[len(outer.indices) :]):
            condition = for_all(count, index, condition)
        return condition

    def within(self, count: Poly) -> tuple[Atom, "Context"]:
        """A new index, and the context in which it is below the count."""
        if count not in self._inner:
            index = index_variable(f"i{self.depth}")
            self._inner[count] = index, self.assuming(in_range(index.term, count), depth=self.depth + 1)
            self._inner[count][1]._outer = index, self
            self._inner[count][1].indices += ((index, count),)
        return self._inner[count]

    def inside(self, binder: Atom) -> tuple[Atom, Poly, "Context"]:
        index, inner = self.within(binder.args[0])
        return index, body_at(binder, index.term), inner

    @cached_property
    def values(self) -> dict[Atom, Poly]:
        """Sums that a fact equates with something simpler."""
        return _sum_values(self.facts)

    def value_of(self, atom: Atom) -> Poly | None:
        if atom.op != "sum" or atom in self.values:
            return self.values.get(atom)
        return _sum_values(self.instances(atom, self._equations)).get(atom)

    @cached_property
    def _equations(self) -> list[Atom]:
        return [binder for binder in self.universals if innermost(binder).op == "eq"]

    def instances(self, atom: Atom, universals: Iterable[Atom] | None = None) -> Iterator[Poly]:
        """What the quantified facts say at the positions that the atom reads, where those are plainly in range."""
        pending = list(self.universals if universals is None else universals)
        for binder in pending:
            for position in matches(binder, atom) or self._any_positions(binder, atom):
                if position.is_integer and self.plain.decides(in_range(position, binder.args[0])):
                    for part in members("and", [body_at(binder, position)]):
                        yield part
                        pending += [part.atoms[0]] if part.op == "all" and part.atoms[0] not in pending else []

    def _any_positions(self, binder: Atom, atom: Atom) -> list[Poly]:
        """For a number that a quantified fact compares with each term."""
        body = innermost(binder)
        if atom.integer or atom.args or body.op not in ("ge", "gt", "eq") or atom not in body.args[0].atoms:
            return []
        return [index.term for index, count in self.indices if count == binder.args[0]]

    @cached_property
    def plain(self) -> "Context":
        """Without the quantified facts."""
        facts = tuple(fact for fact in self.facts if fact.op != "all")
        return Context(self.meter, facts, self.depth, self.indices) if self.universals else self

    def bounds(self, atom: Atom) -> list[tuple[Poly, bool]]:
        """Terms that mention the atom and are at least 0, each with whether it is above 0."""
        if atom not in self._bounds:
            self._bounds[atom] = []
            stated = (fact for fact in self.facts if atom in fact.inside)
            chosen = (fact for x in descendants(atom.args) if x.op == "choice" for fact in facts_about(x))
            parts = members("and", [*stated, *chosen, *facts_about(atom), *self.instances(atom)])
            found = [(gap, part.op == "gt") for part in parts for gap in gaps(part) if atom in gap.atoms]
            self._bounds[atom] = found
            self._bounds[atom] = list(dict.fromkeys([*found, *((self.cleared(gap), s) for gap, s in found)]))
        return self._bounds[atom]

    def sign(self, term: Poly) -> int:
        side = self.side(term)
        return side * (2 if side and self.knows(term * side, strictly=True) else 1)

    def side(self, term: Poly) -> int:
        """The sign, without the question whether it is strict."""
        sides = (-1, 1) if is_sum_of_squares(-term) else (1, -1)
        return next((side for side in sides if self.knows(term * side)), 0)

    def is_nonzero(self, term: Poly) -> bool:
        return all(abs(self.atom_sign(atom)) == POSITIVE for atom in factored(term)[1]) and term != ZERO

    def atom_sign(self, atom: Atom) -> int:
        if atom.sign == POSITIVE or atom.op == "word":
            return atom.sign
        if self._outer and self._outer[0] not in atom.inside and not atom.integer:
            return self._outer[1].atom_sign(atom)
        if atom not in self._signs:
            self._signs[atom] = atom.sign
            self._signs[atom] = sign = self._sign_by_meaning(atom) or atom.sign
            for side in (1, -1) if not sign else (sign,) if abs(sign) == 1 else ():
                for strictly in (True, False) if not sign else (True,):
                    if not self._signs[atom] or strictly:
                        found = self._by_bounds(atom.term * side, strictly, 2, _LONGEST_FOR_A_SIGN)
                        self._signs[atom] = side * (1 + strictly) if found else self._signs[atom]
        return self._signs[atom]

    def _sign_by_meaning(self, atom: Atom) -> int:
        args = atom.args
        match atom.op:
            case "symbol" if not args and not atom.integer:
                firsts = (body_at(x, ZERO) for x in self.universals if atom in x.inside and x.args[0].sign == POSITIVE)
                lines = [line for first in firsts for gap in gaps(first) if (line := linear_in(gap, atom))]
                return max(((-b).sign for a, b in lines if a.sign == POSITIVE and (-b).sign), default=0)
            case "group":
                return self.sign(args[0])
            case "abs" | "max" | "min" | "floor" | "named":
                return strength(signs_under(atom.data or atom.op, *(BY_STRENGTH[self.sign(arg)] for arg in args)))
            case "log":
                sides = (side for side in (args[0], -args[0]) if self.knows(side, strictly=True))
                return next((self.sign(size - 1) for size in sides), 0)
            case "power":
                return int(self.knows(args[0]))
            case "binomial":
                return POSITIVE if self.knows(args[1]) and self.knows(args[0] - args[1]) else NONNEGATIVE
            case "det" | "eigmin" | "eigmax" | "eig":
                return self.definiteness(args[1])
            case "sum" | "prod" | "least" | "greatest" if (
                key := (outline(atom), atom.height)
            ) not in self.meter.binders:
                self.meter.binders.append(key)
                try:
                    return self._sign_of_binder(atom)
                finally:
                    self.meter.binders.pop()
        return 0

    def _sign_of_binder(self, binder: Atom) -> int:
        index, body, inner = self.inside(binder)
        count, sign = binder.args[0], inner.sign(body)
        if binder.op == "prod":
            return max(sign, 0)
        is_inhabited = self.knows(count, strictly=True)
        if binder.op != "sum" or abs(sign) != 1:
            return sign if is_inhabited else max(-1, min(1, sign)) * (binder.op == "sum")
        for position in (x.term for x, other in self.indices if other == count and x in binder.inside):
            if self.knows(body_at(binder, position) * sign, strictly=True, depth=1):
                return sign * POSITIVE
        # A sum of weights times positive terms is positive if the sum of the weights is.
        for monomial in body.terms if len(body.terms) == 1 else ():
            weight = from_powers({atom: e for atom, e in monomial if inner.atom_sign(atom) != POSITIVE})
            if weight != body and body.lead > 0 and self.knows(sum_over(count, index, weight) * sign, strictly=True):
                return sign * POSITIVE
        return sign

    def definiteness(self, matrix: Poly) -> int:
        """1 if the matrix is positive semidefinite, and 2 if it is definite."""
        if matrix.sign == POSITIVE or not words.is_symmetric(matrix):
            return matrix.sign
        parts = words.combination(matrix)
        signs = [min(atom.sign, max(0, self.sign(scale))) for atom, scale in parts]
        found = 0 if 0 in signs else max(signs, default=NONNEGATIVE)
        if found < POSITIVE and parts:
            least = words.end_of_spectrum("eigmin", parts[0][0].args[0], matrix)
            found = max(found, *(1 + s if self._by_bounds(least, s, 2) else 0 for s in (False, True)))
        return found

    def monomial_sign(self, monomial: Monomial, coefficient: Exponent) -> int:
        side, least = (1 if coefficient > 0 else -1), POSITIVE
        for atom, e in monomial:
            sign = self.atom_sign(atom)
            if e % 2 == 0:
                sign = abs(sign) or NONNEGATIVE
            elif atom.sign:
                sign = max(sign, atom.sign)
            side, least = side * (-1 if sign < 0 else 1), min(least, abs(sign))
        return side * least

    def cleared(self, term: Poly) -> Poly:
        """A positive multiple, without the denominators whose sign is known."""
        for _ in range(8):
            below = ((atom, e) for atom in term.atoms if (e := least_exponent(term, atom)) < 0)
            atom, e = next(((a, e) for a, e in below if abs(self.atom_sign(a)) == POSITIVE), (None, 0))
            if not atom or (self.atom_sign(atom) < 0 and e.denominator != 1):
                break
            term = shifted(term, atom, -e) * (-1 if self.atom_sign(atom) < 0 and e % 2 else 1)
        return term

    def without_common_factor(self, term: Poly, strictly: bool) -> Poly:
        """The term without the factors that all its monomials have, and that are above 0, or at least 0."""
        for atom in term.atoms:
            is_weight = (
                not strictly and atom.op == "symbol" and atom.sign and sum(atom in x.inside for x in term.atoms) == 1
            )
            e = least_exponent(term, atom)
            is_common = len(term.terms) > 1 and all(atom in dict(monomial) for monomial in term.terms)
            if is_common and (self.atom_sign(atom) == POSITIVE or (is_weight and e > 0)):
                term = shifted(term, atom, -e)
        return term

    def knows(self, term: Poly, *, strictly: bool = False, depth: int = _DEPTH) -> bool:
        """Whether the term is shown to be at least 0, by the signs of its factors or as a combination of a few facts.

        False says nothing of the term. It is also the answer while the same question is open, or when effort runs out,
        so it may be False although a stronger question was just answered True.
        """
        if term.sign > strictly or not term.atoms:
            return term.sign > strictly
        if (key := (term, strictly, depth)) not in self._known:
            self._known[key] = False
            meter = self.meter
            meter.limit = meter.limit if meter.nesting else meter.owed + _STEPS_PER_QUESTION
            meter.nesting += 1
            try:
                self._known[key] = self._knows(term, strictly, depth if meter.owed < meter.limit else 0)
            finally:
                meter.nesting -= 1
            # An answer that the limit cut short is not kept, unless it was the question.
            if meter.nesting and meter.owed >= meter.limit and not self._known[key]:
                return self._known.pop(key)
        return self._known[key]

    def _knows(self, term: Poly, strictly: bool, depth: int) -> bool:
        self.meter.owed += _STEPS_PER_TEST + _STEPS_PER_TERM * len(term.terms)
        if depth == _DEPTH and not strictly and term.height and is_sum_of_squares(term):
            return True
        signs = [self.monomial_sign(*part) for part in term.terms.items()]
        if min(signs) > 0 and max(signs) > strictly:
            return True
        if not depth or (max(signs) < 0 and min(signs) < -1 + strictly):
            return False
        if depth == _DEPTH and not strictly and self._by_square(term):
            return True
        if sorted(signs) in ([-2, 2], [-1, 2], [-2, 1], [-1, 1]) and any(
            e.denominator == 2 and x.op != "exp" for m in term.terms for x, e in m
        ):
            small, large = (part for _, part in sorted(zip(signs, term.parts(), strict=True), key=lambda pair: pair[0]))
            if self.knows(large * large - small * small, strictly=strictly, depth=depth - 1):
                return True
        if (cleared := self.cleared(term)) != term and self.knows(cleared, strictly=strictly, depth=depth):
            return True
        if self._by_bounds(term, strictly, depth) or (depth == _DEPTH and not strictly and self._by_terms(term)):
            return True
        number, powers = factored(term)
        return len(powers) > 1 and len(signs) > 1 and self.monomial_sign(tuple(powers.items()), number) > strictly

    def _by_square(self, term: Poly) -> bool:
        """Completes the square in one atom."""
        for atom in term.atoms:
            if not any((atom, 2) in monomial for monomial in term.terms):
                continue
            parts = by_power(term, atom)
            a, b, c = (parts.pop(exponent, ZERO) for exponent in (2, 1, 0))
            if not parts and ZERO not in (a, b) and len(term.terms) < _LONGEST_SQUARE and self.knows(a, depth=0):
                rest = 4 * a * c - b * b
                is_small = rest == ZERO or self.knows(a, strictly=True, depth=0)
                return is_small and self.knows(rest) and (rest != ZERO or self.knows(c))
        return False

    def _by_terms(self, term: Poly) -> bool:
        for count in dict.fromkeys(x.args[0] for x in term.atoms if x.op == "sum" and len(self.indices) < _DEPTH):
            index, inner = self.within(count)
            body, rest = summands(term, count, index)
            if len(body.terms) > 1 and self.knows(rest, depth=1) and inner.knows(body):
                return True
        return False

    def _by_bounds(self, term: Poly, strictly: bool, depth: int, longest: float = math.inf) -> bool:
        """Subtracts a non-negative multiple of a fact that cancels a monomial of doubtful sign."""
        if not term.atoms:
            return term.sign > strictly
        bounds = [x for atom in term.atoms for x in self.bounds(atom) if _may_help(x[0], term, longest)]
        if not bounds:
            return False
        doubtful = [m for m, c in term.terms.items() if self.monomial_sign(m, c) <= 0]
        targets = sorted(doubtful, key=lambda monomial: not monomial)[:1] or list(term.terms)
        rests = []
        for bound, is_strict in dict.fromkeys(bounds):
            for target in targets:
                for monomial, c in bound.terms.items():
                    if (quotient := _quotient(target, monomial)) is None:
                        continue
                    scale = term.terms[target] / c
                    if (sign := self.monomial_sign(tuple(quotient.items()), scale)) > 0:
                        rest = term - bound * from_powers(quotient, scale)
                        rests.append((rest, strictly and not (is_strict and sign == POSITIVE)))
        self.meter.owed += _STEPS_PER_TEST * 2 + sum(
            _STEPS_PER_TEST * 2 + _STEPS_PER_TERM * len(r.terms) for r, _ in rests
        )
        if any(self.knows(rest, strictly=still, depth=0) for rest, still in rests):
            return True
        rests.sort(key=lambda rest: len(rest[0].terms))
        short = [rest for rest in rests if len(rest[0].terms) <= len(term.terms) + 1][: _BRANCHES + (depth == _DEPTH)]
        return depth > 1 and any(self.knows(rest, strictly=still, depth=depth - 1) for rest, still in short)

    def decides(self, condition: Poly) -> bool:
        """Whether the condition plainly holds."""
        if condition in (TRUE, FALSE) or condition in self.facts:
            return condition != FALSE
        args = condition.args
        match condition.op:
            case "ge" | "gt":
                return self.knows(args[0], strictly=condition.op == "gt") or (
                    args[0].is_integer and condition.op == "ge" and self.knows(args[0] + 1, strictly=True)
                )
            case "eq":
                depth = _DEPTH if args[0].is_integer or args[0].height else 2
                return self.knows(args[0], depth=depth) and self.knows(-args[0], depth=depth)
            case "ne":
                return self.is_nonzero(args[0])
            case "and" | "or":
                return (all if condition.op == "and" else any)(map(self.decides, args))
            case "all":
                _, body, inner = self.inside(condition.atoms[0])
                return inner.decides(body)
        return False

    def truth(self, condition: Poly) -> Poly:
        return TRUE if self.decides(condition) else FALSE if self.decides(negation(condition)) else condition


def _may_help(bound: Poly, term: Poly, longest: float) -> bool:
    """Most questions have no answer, and it is the long facts about other things that make this slow to find out."""
    if len(bound.terms) > (longest if term.op != "value" else 2) or bound.height > term.height + 1:
        return False
    is_position = all(atom.integer and not atom.args for atom in term.atoms)
    return not is_position or len(bound.terms) < 4 or not any(atom.args for atom in bound.atoms)


def _quotient(monomial: Monomial, divisor: Monomial) -> dict[Atom, Exponent] | None:
    powers = dict(monomial)
    for atom, e in divisor:
        if atom not in powers or not powers[atom] or e * powers[atom] < 0 or e / powers[atom] > 1:
            return None
        powers[atom] -= e
    return {atom: e for atom, e in powers.items() if e}


def _sum_values(facts: Iterable[Poly]) -> dict[Atom, Poly]:
    found = {}
    for fact in (fact.args[0] for fact in facts if fact.op == "eq"):
        sums = [atom for atom in fact.atoms if atom.height]
        line = linear_in(fact, sums[0]) if len(sums) == 1 and sums[0].op == "sum" else None
        if line and POSITIVE in (line[0].sign, (-line[0]).sign):
            found[sums[0]] = -line[1] * inverse(line[0])
    return found
