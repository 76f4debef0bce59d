"""Provers. Each returns a proof with its method and scope, or nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lemmacheck.budget import Budget
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.verdict import Proof
from lemmacheck.search.findings import Findings


@dataclass(frozen=True)
class Lemma:
    """A claim that a proof may cite, with what such a proof then rests on, and what of that is not proved."""

    claim: TextClaim
    rests_on: tuple[str, ...]
    unproved: tuple[str, ...] = ()


@dataclass(frozen=True)
class Conclusion:
    """`proved`, `conditional`, `vacuous`, or `bounded` with the values of the structural integers that it covers."""

    kind: str
    proof: Proof
    covered: tuple[Mapping[str, int], ...] = ()


def prove(claim: Claim, findings: Findings, budget: Budget) -> Conclusion | None:
    """Tries for `proved` or `vacuous`."""
    from lemmacheck.prove.statements import prove_claim

    if not isinstance(claim, TextClaim):
        return None
    if (conclusion := prove_claim(claim, findings, budget)) and conclusion.proof.rests_on:
        from lemmacheck.prove.citing.proving import with_restatement

        return replace(conclusion, proof=with_restatement(conclusion.proof, claim, budget))
    return conclusion


def prove_at_once(claim: Claim, budget: Budget) -> Proof | None:
    """With no solver, and no thought of vacuity."""
    from lemmacheck.prove import statements

    return statements.prove_at_once(claim, budget) if isinstance(claim, TextClaim) else None


def prove_by_citing(lemmas: Sequence[Lemma], claim: Claim, findings: Findings, budget: Budget) -> Conclusion | None:
    """Tries for `proved` or `conditional`, from these lemmas and the library."""
    from lemmacheck.prove.citing.proving import prove_from

    return prove_from(lemmas, claim, findings, budget) if isinstance(claim, TextClaim) else None


def look_for_worst_case(claim: Claim, findings: Findings, budget: Budget) -> None:
    """Records in `findings` a counterexample on a function class, if the semidefinite program has one."""
    from lemmacheck.prove.problems import problem_of

    if isinstance(claim, TextClaim) and budget.kept(problem_of, claim).has_function_class:
        from lemmacheck.prove.estimation import witnesses

        witnesses.look_for_worst_case(claim.written, claim.statement, findings, budget)


def prove_small_sizes(claim: Claim, findings: Findings, budget: Budget) -> Conclusion | None:
    """Tries for `bounded`."""
    from lemmacheck.prove.statements import prove_size_by_size

    return prove_size_by_size(claim, budget) if isinstance(claim, TextClaim) else None
