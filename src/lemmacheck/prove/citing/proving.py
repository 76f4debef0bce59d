"""Chooses the citations that a proof needs, and has their demands and then the claim proved."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lemmacheck.budget import Budget
from lemmacheck.claims.claim import TextClaim
from lemmacheck.claims.trials import Trial
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import ClaimError, Unsupported
from lemmacheck.judge.ruling import rule
from lemmacheck.meaning.inference import Typing
from lemmacheck.prove import Conclusion, Lemma, library
from lemmacheck.prove.attempts import Attempt, first_proof, joined
from lemmacheck.prove.citing.matching import Pattern, Proposal, Target, proposals
from lemmacheck.prove.citing.rule import Instance, cite
from lemmacheck.prove.citing.terms import summands
from lemmacheck.prove.problems import Opened, Problem, problem_of
from lemmacheck.prove.reducing.events import by_solving_events
from lemmacheck.prove.reducing.proving import prove_reduced, reductions_of
from lemmacheck.prove.statements import concluded, prove_problem
from lemmacheck.prove.weakening import has_value, likelier, never_infinite, spelling
from lemmacheck.search.findings import Findings
from lemmacheck.syntax.building import total
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, call, compare, conjuncts
from lemmacheck.syntax.types import NAMED_LAWS
from lemmacheck.terms.exact import PRECISIONS

_MOST_OF_A_USED_CLAIM, _MOST_OF_A_THEOREM, _MOST_CITED = 6, 3, 12
_STEPS_PER_CITATION, _STEPS_PER_DEMAND, _FEWEST_STEPS_TO_SPARE = 1.5, 150, 40
# A lemma with a free term in its bound can be made to be any goal, so that counts for less than a telling part.
_WORTH_OF_THE_GOAL = 2


@dataclass(frozen=True, eq=False)
class Citation:
    lemma: Lemma
    proposal: Proposal
    instance: Instance

    def __str__(self) -> str:
        terms = [f"{name} = {show(term)}" for name, term in self.proposal.terms.items() if term != Name(name)]
        return f"By {self.lemma.claim.id}{' at ' * bool(terms)}{', '.join(terms)}: {show(self.instance.conclusion)}."


@dataclass(frozen=True, eq=False)
class Step:
    """A citation whose demands are proved, from the claim's assumptions and the `earlier` steps."""

    citation: Citation
    proofs: tuple[Proof, ...]
    earlier: tuple["Step", ...]


def prove_from(lemmas: Sequence[Lemma], claim: TextClaim, findings: Findings, budget: Budget) -> Conclusion | None:
    problem = budget.kept(problem_of, claim)

    def citing(other: Problem, part: Budget) -> Proof | None:
        return part.kept(Citing, other).prove(lemmas, findings.example, part)

    def in_either_form(whole: Budget) -> Proof | None:
        for solved in whole.kept(reductions_of, problem, (by_solving_events,)):
            with whole.share(whole.left * (0.5 if lemmas else 0.9)) as part:
                if proof := prove_reduced(problem, solved, prove_problem, citing, part):
                    return proof
        return citing(problem, whole)

    return concluded(problem, in_either_form, findings, budget)


class Citing:
    """It lasts from one round to the next. `example` is an admissible point, at which false instances are dropped."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.target = problem, Target(problem.opened)
        self.citations: dict[Lemma, list[Citation]] = {}
        self.steps: dict[Citation, Step] = {}

    def prove(self, lemmas: Sequence[Lemma], example: Trial | None, budget: Budget) -> Proof | None:
        laws = [kind.kind for kind in self.problem.written.variables.values() if "P" in self.target.parts]
        theorems = map(library.lemma, library.relevant([*self.target.parts, *laws]))
        own = [self.citations_of(lemma, example, budget, is_used=True) for lemma in lemmas]
        general: list[Citation] = []
        for lemma in theorems:
            general += (found := self.citations_of(lemma, example, budget, is_used=False))
            # A theorem that is the goal itself ends the matching.
            if self.established([x for x in found if x.proposal.is_the_goal and x.proposal.fit > 0], budget):
                break
        general.sort(key=lambda found: -found.proposal.fit - _WORTH_OF_THE_GOAL * found.proposal.is_the_goal)
        ranked = [found for row in itertools.zip_longest(*own) for found in row if found]
        # The tails of a named law have several bounds, and each theorem is tried by itself, on both tails.
        tails = [
            x for x in general if any(kind.kind in NAMED_LAWS for kind in x.lemma.claim.written.variables.values())
        ]
        rivals = [
            [x for x in tails if x.lemma.rests_on == name] for name in dict.fromkeys(x.lemma.rests_on for x in tails)
        ]
        groups = [ranked[: len(lemmas)], ranked, *(rivals or [general[:1]]), [*ranked, *general[:_MOST_CITED]]]
        groups = [group for i, group in enumerate(groups) if group and group not in groups[:i]]
        for position, group in enumerate(groups):
            is_telling = not lemmas and not rivals[1:] and group[0].proposal.fit > _WORTH_OF_THE_GOAL
            with budget.share(budget.left * ((0.8 if is_telling else 0.6) if groups[position + 1 :] else 1)) as part:
                steps = self.established(group, part)
                if steps and (proof := self.from_steps(steps, part)):
                    break
        else:
            return None
        return self.written_up(*self.pared(steps, proof, part.spent, budget))

    def citations_of(self, lemma: Lemma, example: Trial | None, budget: Budget, *, is_used: bool) -> list[Citation]:
        if lemma not in self.citations:
            found: list[Citation] = []
            with contextlib.suppress(Unsupported):
                pattern = Pattern(Opened(lemma.claim.written))
                for proposal in proposals(pattern, self.target, budget, guessing=is_used):
                    is_telling = proposal.fit > (-math.inf if proposal.is_the_goal else 1)
                    if any(other.proposal.is_the_goal for other in found) and not is_used:
                        break
                    if (is_used or is_telling) and len(found) < (
                        _MOST_OF_A_USED_CLAIM if is_used else _MOST_OF_A_THEOREM
                    ):
                        budget.spend(_STEPS_PER_CITATION)
                        with contextlib.suppress(Unsupported):
                            instance = cite(pattern.lemma, proposal.terms, proposal.loops, self.problem)
                            if all(instance != other.instance for other in found) and self.may_hold(instance, example):
                                found.append(Citation(lemma, proposal, instance))
            self.citations[lemma] = found
        return self.citations[lemma]

    def may_hold(self, instance: Instance, example: Trial | None) -> bool:
        written = self.problem.written
        if not example or self.problem.has_function_class:
            return True
        try:
            typing = Typing(replace(written, goal=call("and", *instance.demands, instance.conclusion))).check()
            ruling = rule(typing, example.witness, None, PRECISIONS[0], on_goal_alone=True)
        except ClaimError:
            return False
        return ruling.outcome not in ("violated", "undefined")

    def established(self, citations: Sequence[Citation], budget: Budget) -> list[Step]:
        """A demand that the assumptions do not give may follow from the other citations."""
        for is_second_pass in (False, True):
            for citation in citations:
                earlier = _closure([self.steps[x] for x in citations if x in self.steps]) if is_second_pass else []
                if citation not in self.steps and (earlier or not is_second_pass):
                    proofs = [*itertools.takewhile(bool, self.demanded(citation, earlier, budget))]
                    if len(proofs) == len(citation.instance.demands):
                        self.steps[citation] = Step(citation, tuple(filter(None, proofs)), tuple(earlier))
        steps = [self.steps[citation] for citation in citations if citation in self.steps]
        return [step for step in steps if all(other.citation in citations for other in _closure([step]))]

    def demanded(self, citation: Citation, earlier: Sequence[Step], budget: Budget) -> Iterator[Proof | None]:
        for demand in citation.instance.demands:
            problem = self.problem.variant(demand, _conclusions(earlier))
            attempt = Attempt("demand", partial(prove_problem, problem), 0.3, _STEPS_PER_DEMAND + budget.steps / 10)
            yield first_proof((problem, "demand"), [attempt], budget)

    def from_steps(self, steps: Sequence[Step], budget: Budget) -> Proof | None:
        whole = self.problem.variant(self.problem.written.goal, _conclusions(steps))
        attempts = [Attempt("with the citations", partial(prove_problem, whole))]
        if steps and (rest := self.rest_of_the_chain(_conclusions(steps))):
            attempts.insert(0, Attempt("chain", partial(prove_problem, self.problem.variant(rest)), 0.7))
        return first_proof((whole, "cited"), attempts, budget)

    def rest_of_the_chain(self, conclusions: Sequence[Expr]) -> Expr | None:
        """C + D <= E, where the goal is A + B <= E and the conclusions are A <= C and B <= D."""
        opened, bounds = self.problem.opened, {}
        for conclusion in (part for whole in conclusions for part in conjuncts(opened.opened(whole))):
            if isinstance(conclusion, Compare) and conclusion.relations == ("<=",):
                bounds[spelling(conclusion.terms[0])] = conclusion.terms[1]
        match opened.statement.goal:
            case Compare((side, bound), ("<=" | "<" as relation,)) if never_infinite(side, opened.statement):
                keys = [(spelling(part), sign) for part, sign in summands(side)]
                parts = [bounds.get(key, bounds.get(likelier(key))) if sign > 0 else None for key, sign in keys]
                middle = total(filter(None, parts))
                if all(parts) and len(parts) == len(conclusions) and spelling(middle) != spelling(bound):
                    return None if self.problem.has_function_class else compare(middle, relation, bound)
        return None

    def pared(self, steps: list[Step], proof: Proof, cost: float, budget: Budget) -> tuple[list[Step], Proof]:
        """Without the steps that the proof can spare, and first of all those that are not proved."""
        allowance = budget.apart(3 * (cost + _FEWEST_STEPS_TO_SPARE))
        for step in sorted(steps, key=lambda step: bool(step.citation.lemma.unproved))[::-1]:
            fewer = [other for other in steps if other is not step]
            with allowance, allowance.share(min(allowance.left / 2, cost + _FEWEST_STEPS_TO_SPARE)) as part:
                if shorter := self.from_steps(fewer, part):
                    steps, proof = fewer, shorter
        return steps, proof

    def written_up(self, steps: Sequence[Step], proof: Proof) -> Proof:
        if not (steps := _closure(steps)):
            return proof
        lemmas = [step.citation.lemma for step in steps]
        cited = [Proof("citation", "", rests_on=lemma.rests_on, unproved=lemma.unproved) for lemma in lemmas]
        sentences = [str(step.citation) for step in steps]
        demands = [pair for step in steps for pair in zip(step.citation.instance.demands, step.proofs, strict=True)]
        if needs := dict.fromkeys(_worded(demand) for demand, reason in demands if reason.method != "assumption"):
            sentences.append(f"What that needs beyond the assumptions is proved: {'; '.join(needs)}.")
        if is_restated := len(steps) == 1 and steps[0].citation.proposal.is_the_goal:
            sentences.insert(0, restating(lemmas[0]))
        whole = joined([*cited, proof, *(x for step in steps for x in step.proofs)], "")
        argument = " ".join([*sentences, *([] if is_restated else [proof.argument])])
        method = "citation" if is_restated else joined([cited[0], proof], "").method
        return replace(whole, method=method, argument=argument, scope=proof.scope)


def with_restatement(proof: Proof, claim: TextClaim, budget: Budget) -> Proof:
    """For a proof whose prover applied theorems itself. It says so if the claim is just one of them."""
    with contextlib.suppress(Unsupported), budget.apart(_STEPS_PER_DEMAND) as allowance:
        target = Target(budget.kept(problem_of, claim).opened)
        for lemma in (library.lemma(name) for name in library.tables() if library.theorem_of(name) in proof.rests_on):
            found = proposals(Pattern(Opened(lemma.claim.written)), target, allowance, guessing=False)
            if any(proposal.is_the_goal and proposal.fit > -math.inf for proposal in found):
                return replace(proof, argument=f"{restating(lemma)} {proof.argument}")
    return proof


def restating(lemma: Lemma) -> str:
    source = f" ({lemma.claim.source})" if lemma.claim.source else ""
    return f"It only restates {lemma.claim.id}{source}."


def _worded(demand: Expr) -> str:
    match demand:
        case Compare((Call("-", (term, _)), _), _) if demand == has_value(term):
            return f"{show(term)} has a value"
    return show(demand)


def _closure(steps: Sequence[Step]) -> list[Step]:
    return list(dict.fromkeys(found for step in steps for found in (*_closure(step.earlier), step)))


def _conclusions(steps: Sequence[Step]) -> list[Expr]:
    return [step.citation.instance.conclusion for step in steps]
