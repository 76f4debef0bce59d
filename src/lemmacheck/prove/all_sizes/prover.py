"""The search for a proof: takes a goal apart, and tries each method on the inequalities that remain."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.all_sizes import certificates, reductions, words
from lemmacheck.prove.all_sizes.closing import Closing
from lemmacheck.prove.all_sizes.combining import Combination
from lemmacheck.prove.all_sizes.conditions import TRUE, at_least, negation
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.diagonal import by_two_bases, diagonalised
from lemmacheck.prove.all_sizes.equations import substitutions
from lemmacheck.prove.all_sizes.functions import least_exponent
from lemmacheck.prove.all_sizes.induction import Induction, induction_variables, is_sequential
from lemmacheck.prove.all_sizes.matrix_equations import is_zero_matrix, reduced_words
from lemmacheck.prove.all_sizes.meter import Meter
from lemmacheck.prove.all_sizes.potentials import potentials
from lemmacheck.prove.all_sizes.rearranging import merged
from lemmacheck.prove.all_sizes.recursions import Recursions
from lemmacheck.prove.all_sizes.sampling import Samples
from lemmacheck.prove.all_sizes.scalar import Scalars
from lemmacheck.prove.all_sizes.setting import set_up
from lemmacheck.prove.all_sizes.simplifying import simplify
from lemmacheck.prove.all_sizes.sums import sum_over, summands
from lemmacheck.prove.all_sizes.terms import ZERO, Atom, Poly, descendants, has_local_index
from lemmacheck.prove.all_sizes.termwise import counts, minorants
from lemmacheck.prove.all_sizes.translating import Translator
from lemmacheck.prove.attempts import Attempt, first_proof, joined
from lemmacheck.syntax.statement import Statement

_BY_SIGNS = Proof("normal form", "Expanding the terms and checking signs shows it.")
_REARRANGED = Proof("normal form", "Sums and matrix products are rearranged into a canonical form.")
_DEPTH, _BRIEF_STEPS = 4, 45
Method = Callable[[], Proof | None]


class Prover:
    """It lasts from one round of the scheduler to the next, so that no finished work is done again."""

    def __init__(self, statement: Statement, as_words: frozenset[str]) -> None:
        self.statement, self.as_words = statement, as_words
        self.meter = Meter(Budget())
        self.translator: Translator
        self.goal: Poly | None = None
        self.closings: dict[tuple[tuple[Poly, ...], Poly], Closing] = {}
        self.combinations: dict[tuple[tuple[Poly, ...], Poly, bool], Combination] = {}
        # The goals on the way to the present one, to which a reduction must not return.
        self.open: set[tuple[tuple[Poly, ...], Poly]] = set()
        self.samples: Samples | None = None

    @property
    def recursions(self) -> Recursions:
        return self.translator.recursions

    def run(self, budget: Budget) -> Proof | None:
        self.meter.budget, self.meter.products = budget, Poly.products
        goal = self.goal or self.translated()
        # An assumption may have been dropped for want of effort.
        self.goal = None if budget.cut_short else goal
        proof = self.prove(self.translator.root, goal, _DEPTH)
        cited = "".join(f" The terms are rewritten by {name}." for name in self.meter.cited)
        rests_on = tuple(dict.fromkeys([*(proof.rests_on if proof else ()), *self.meter.cited]))
        return proof and replace(proof, argument=proof.argument + cited, rests_on=rests_on)

    def translated(self) -> Poly:
        """The goal. Raises Unsupported if it cannot be shown to be defined."""
        self.translator = Translator(self.statement, Context(self.meter), self.holds)
        self.closings, self.combinations, self.samples = {}, {}, None
        set_up(self.translator, self.as_words)
        goal = self.translator.condition(self.statement.goal, {}, self.translator.root)
        self.samples = Samples(self.translator.root, self.recursions)
        return goal

    def holds(self, context: Context, condition: Poly, is_guess: bool) -> bool:
        """For the conditions under which the claim is defined."""
        if context.decides(condition):
            return True
        if is_guess:
            return bool(Closing(context, condition, self.translator, plainly=True).run())
        return bool(self.first(context, condition, [("defined", partial(self.prove, context, condition, 1), 0.5)]))

    def first(self, context: Context, goal: object, methods: Sequence[tuple[str, Method, float]]) -> Proof | None:
        """The first proof that a method finds within its part of the budget."""
        self.meter.charge()
        attempts = [Attempt(name, partial(self.metered, method), part) for name, method, part in methods]
        return first_proof((self.recursions, context.facts, goal), attempts, self.meter.budget)

    def metered(self, method: Method, part: Budget) -> Proof | None:
        outer, self.meter.budget = self.meter.budget, part
        try:
            return method()
        finally:
            self.meter.budget = outer

    def prove(self, context: Context, goal: Poly, depth: int) -> Proof | None:
        if goal == TRUE or context.decides(goal):
            return _BY_SIGNS
        args = goal.args
        match goal.op:
            case "ge" | "gt":
                return self.inequality(context, args[0], goal.op == "gt", depth)
            case "eq" if args[0].op == "magnitude":
                return self.vanishes(context, args[0].args[0], depth)
            case "and" | "eq":
                parts = args if goal.op == "and" else (at_least(args[0]), at_least(-args[0]))
                proofs = []
                for part in parts:
                    if not (proof := self.prove(context, part, depth)):
                        return None
                    proofs.append(proof)
                    context = context.assuming(part) if goal.op == "and" else context
                return _together(proofs)
            case "all":
                _, body, inner = context.inside(goal.atoms[0])
                return self.prove(inner, simplify(inner, body), depth)
            case "or":
                last = max(reversed(args), key=lambda case: (case.op != "any", case.op != "eq", case.height))
                inner = context.assuming(*(negation(case) for case in args if case != last))
                return self.prove(inner, simplify(inner, last), depth)
            case "ne" if depth:
                sides = [(context, args[0], True), (context, -args[0], True)]
                return self.first(
                    context,
                    goal,
                    [("z3", partial(self.close, context, goal), 0.5), ("sides", partial(self.any_of, sides, depth), 1)],
                )
        return self.close(context, goal)

    def vanishes(self, context: Context, matrix: Poly, depth: int) -> Proof | None:
        if is_zero_matrix(context, matrix):
            return _REARRANGED
        for reason, inner, new in substitutions(context, matrix):
            if is_zero_matrix(inner, new):
                return replace(_REARRANGED, argument=f"{reason} {_REARRANGED.argument}")
        return self.inequality(context, -words.inner(matrix, matrix), False, depth)

    def close(self, context: Context, goal: Poly) -> Proof | None:
        if (key := (context.facts, goal)) not in self.closings:
            self.closings[key] = Closing(context, goal, self.translator)
        return self.closings[key].run()

    def any_of(self, goals: Sequence[tuple[Context, Poly, bool]], depth: int) -> Proof | None:
        methods = [
            (str(i), partial(self.inequality, *goal, depth, inducts=False), 1 if i == len(goals) - 1 else 0.7)
            for i, goal in enumerate(goals)
        ]
        return self.first(goals[0][0], (tuple((context.facts, *rest) for context, *rest in goals), depth), methods)

    def inequality(
        self, context: Context, gap: Poly, strictly: bool, depth: int, *, inducts: bool = True
    ) -> Proof | None:
        """That the gap is at least 0, or above it."""
        gap = context.without_common_factor(simplify(context, gap), strictly)
        if context.knows(gap, strictly=strictly):
            return _BY_SIGNS
        plainer = merged(context, reduced_words(context, gap)) if gap.atoms else gap
        if plainer != gap and context.knows(plainer, strictly=strictly):
            return _REARRANGED
        if self.samples and self.samples.refutes(context, at_least(gap, strictly=strictly)):
            return None
        methods = [
            *self.routine(context, gap, plainer, strictly, depth),
            *self.methods(context, gap, strictly, depth, inducts),
        ]
        methods[-1] = (*methods[-1][:2], 1)
        if (key := (context.facts, gap)) in self.open:
            return None
        self.open.add(key)
        try:
            return self.first(context, (gap, strictly, depth, inducts), methods)
        finally:
            self.open.remove(key)

    def routine(
        self, context: Context, gap: Poly, plainer: Poly, strictly: bool, depth: int
    ) -> Iterator[tuple[str, Method, float]]:
        """The methods for the steps that most proofs are made of."""
        if any(fact.op in ("eq", "all") for fact in context.facts):
            yield "substitution", partial(self.reduced, substitutions(context, gap), strictly, depth, False), 0.5
        most = _BRIEF_STEPS / (1 if depth == _DEPTH and gap.height else 3)
        yield "combination briefly", partial(self.combine, context, gap, strictly, most), 0.5
        if depth and _sums_in(plainer) < _sums_in(gap):
            rearranged = iter([(_REARRANGED.argument, context, plainer)])
            yield "rearranged", partial(self.reduced, rearranged, strictly, depth - 1, False), 0.4

    def combine(self, context: Context, gap: Poly, strictly: bool, most: float = math.inf) -> Proof | None:
        if (key := (context.facts, gap, strictly)) not in self.combinations:
            self.combinations[key] = Combination(context, gap, strictly)
        attempt = Attempt("combination", partial(self.metered, self.combinations[key].run), 1, most)
        return first_proof((self.recursions, *key), [attempt], self.meter.budget)

    def methods(
        self, context: Context, gap: Poly, strictly: bool, depth: int, inducts: bool
    ) -> Iterator[tuple[str, Method, float]]:
        goal, ops = at_least(gap, strictly=strictly), {atom.op for atom in descendants([gap])}
        variables = induction_variables(gap)[:2] if depth and inducts else []
        inductions = [
            (f"induction {i}", partial(self.induction, context, gap, strictly, x, depth - 1), 0.7)
            for i, x in enumerate(variables)
        ]
        is_first = bool(variables) and is_sequential(context, gap)
        has_arrays = any(
            x.args and x.op in ("symbol", "component", "word") for x in descendants([gap], into_binders=True)
        )
        if is_first and context.universals and gap.height == 1:
            yield "z3 first", partial(self.close_briefly, context, goal), 0.2
        yield from inductions if is_first else ()
        system = certificates.linear_system(context, gap) if depth and not strictly else None
        if system and len(system.facts) > 2:
            yield "certificate", partial(certificates.certify, system, self.meter), 0.7
        if depth >= _DEPTH - 1 and ops & {"det", "eig", "inv", "form", "trace", "eigmin", "eigmax", "opnorm"}:
            yield "diagonal", partial(self.reduced, diagonalised(context, gap), strictly, depth - 1, True), 0.7
        yield "z3 briefly", partial(self.close_briefly, context, goal), 0.4
        yield from () if is_first or has_arrays else inductions
        if depth and "trace" in ops:
            yield "two bases", partial(self.reduced, by_two_bases(context, gap), strictly, depth - 1, False), 0.5
        if ops & {"exp", "log", "named"} and not counts(gap) and not _hides_sums(gap):
            yield "scalar", partial(self.scalar, context, gap, strictly), 0.7
        if depth and counts(gap):
            yield "termwise", partial(self.termwise, context, gap, strictly, depth - 1), 0.65
        if depth and (cases := reductions.cases(context, gap, strictly)):
            yield "cases", partial(self.prove, context, cases, depth), 0.8
        if depth:
            simpler = reductions.reductions(context, gap)
            yield "reductions", partial(self.reduced, simpler, strictly, depth - 1, inducts), 0.65
        if depth >= _DEPTH - 1:
            yield "combination", partial(self.combine, context, gap, strictly), 0.4
        yield "z3", partial(self.close, context, goal), 0.6
        if system and len(system.facts) <= 2:
            yield "certificate", partial(certificates.certify, system, self.meter), 0.7
        yield from inductions if has_arrays and not is_first else ()

    def close_briefly(self, context: Context, goal: Poly) -> Proof | None:
        attempt = Attempt("z3 briefly", partial(self.metered, partial(self.close, context, goal)), 1, _BRIEF_STEPS)
        return first_proof((self.recursions, context.facts, goal), [attempt], self.meter.budget)

    def scalar(self, context: Context, gap: Poly, strictly: bool) -> Proof | None:
        from lemmacheck.prove.portfolio import settle

        context, gap = reductions.in_fewer_variables(context, gap)
        proof = settle(Scalars(context).sequent(at_least(gap, strictly=strictly)), self.meter.budget)
        return proof and replace(proof, argument=f"What remains is an inequality between numbers. {proof.argument}")

    def reduced(
        self, goals: Iterator[tuple[str, Context, Poly]], strictly: bool, depth: int, inducts: bool
    ) -> Proof | None:
        """Tries goals that each imply the one at hand."""
        for reason, context, gap in goals:
            method = partial(self.inequality, context, gap, strictly, depth, inducts=inducts)
            if proof := self.first(context, (gap, strictly, depth, inducts, "reduced"), [("reduced", method, 0.85)]):
                return replace(proof, argument=f"{reason} {proof.argument}")
        return None

    def termwise(self, context: Context, gap: Poly, strictly: bool, depth: int) -> Proof | None:
        if any(atom.op == "sum" and least_exponent(gap, atom) < 0 for atom in gap.atoms):
            gap = context.cleared(gap)
        for count in counts(gap):
            index, inner = context.within(count)
            body, rest = summands(gap, count, index)
            for reason, bound in minorants(context, count, body, rest) if body != ZERO else ():
                remainder = simplify(context, rest + sum_over(count, index, bound))
                is_slack = strictly and context.knows(remainder, strictly=True)
                if strictly and not is_slack and not context.knows(count, strictly=True):
                    continue
                both = partial(
                    self.each_and_rest, (inner, body - bound, strictly and not is_slack), context, remainder, depth
                )
                if proofs := self.first(inner, (body - bound, remainder, strictly, depth), [("terms", both, 0.8)]):
                    return joined([Proof("termwise", ""), proofs], f"{reason} {proofs.argument}")
        return None

    def each_and_rest(self, each: tuple[Context, Poly, bool], context: Context, rest: Poly, depth: int) -> Proof | None:
        if self.samples and self.samples.refutes(each[0], at_least(each[1])):
            return None
        others = self.inequality(context, rest, False, 0)
        terms = others and self.inequality(*each, depth, inducts=False)
        return terms and others and (terms if others is _BY_SIGNS else _together([terms, others]))

    def induction(self, context: Context, gap: Poly, strictly: bool, variable: Atom, depth: int) -> Proof | None:
        whole = context.cleared(gap) if least_exponent(gap, variable) < 0 else gap
        claims = [
            (reason, whole - potential, strictly and not context.knows(potential, strictly=True))
            for reason, potential in potentials(context, whole, variable, self.recursions)
        ]
        if not any(atom.index for atom in gap.atoms):
            claims += [(reductions.SQUARED, square, strictly) for square in reductions.squared(context, gap)]
        for reason, claim, is_strict in [*claims, ("", gap, strictly)]:
            method = partial(Induction(self, context, variable, claim, is_strict).prove, depth)
            if proof := self.first(context, (claim, is_strict, variable, depth), [("induction", method, 0.8)]):
                return replace(proof, argument=f"{reason} {proof.argument}".strip())
        return None


def _sums_in(term: Poly) -> int:
    return sum(atom.op in ("sum", "prod", "form", "trace") for atom in descendants([term], into_binders=True))


def _hides_sums(gap: Poly) -> bool:
    """Whether it holds sums that only a lemma could relate, so that as plain unknowns they leave it false."""
    return not has_local_index(gap) and any(atom.index for atom in descendants([gap]))


def _together(proofs: Sequence[Proof]) -> Proof:
    return joined(proofs, " ".join(dict.fromkeys(proof.argument for proof in proofs)))
