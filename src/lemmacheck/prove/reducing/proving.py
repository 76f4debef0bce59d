"""Finds the rules that fit a claim, and has what they leave proved."""

from collections.abc import Callable
from dataclasses import replace

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.attempts import EVERYWHERE, joined
from lemmacheck.prove.problems import Problem
from lemmacheck.prove.reducing.choices import by_naming_choices
from lemmacheck.prove.reducing.conditioning import by_conditioning
from lemmacheck.prove.reducing.contraction import by_any_state, by_one_contraction
from lemmacheck.prove.reducing.densities import by_integrands, by_one_step
from lemmacheck.prove.reducing.extremes import by_balancing
from lemmacheck.prove.reducing.lifting import by_lifting
from lemmacheck.prove.reducing.martingales import by_independence, by_the_tower_rule
from lemmacheck.prove.reducing.reduction import Reduction
from lemmacheck.prove.reducing.series import by_finitely_many_terms

Prover = Callable[[Problem, Budget], Proof | None]
_RULES = (
    by_conditioning,
    by_the_tower_rule,
    by_lifting,
    by_one_contraction,
    by_any_state,
    by_naming_choices,
    by_independence,
    by_balancing,
    by_finitely_many_terms,
    by_one_step,
    by_integrands,
)


def reductions_of(problem: Problem) -> list[Reduction]:
    """Raises Unsupported."""
    # A subgradient is chosen for each point as it is written, and the rules write points anew.
    if any(kind.kind == "convex" for kind in problem.written.variables.values()):
        return []
    return [reduction for rule in _RULES for reduction in rule(problem.opened)]


def prove_reduced(
    problem: Problem, reduction: Reduction, prove: Prover, conclude: Prover, budget: Budget
) -> Proof | None:
    """`conclude` is for the last statement."""
    *demands, last = (problem.derived((reduction, i), x) for i, x in enumerate(reduction.statements))
    proofs = []
    for demand in demands:
        if not (proof := prove(demand, budget)):
            return None
        proofs.append(proof)
    facts = []
    for fact in reduction.facts:
        with budget.share(budget.left / 4) as part:
            if proof := prove(last.variant(fact.demand), part):
                facts.append(fact.conclusion)
                proofs.append(proof)
    if facts:
        last = last.derived(tuple(facts), replace(last.written, assumptions=(*last.written.assumptions, *facts)))
    if not (proof := conclude(last, budget)):
        return None
    return replace(
        joined([proof, *proofs], f"{reduction.argument} {proof.argument}"), method=proof.method, scope=EVERYWHERE
    )
