"""Proofs for every metric space, set and map. Both raise Unsupported if the claim reads anything else."""

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.spaces.proving import SpaceProver
from lemmacheck.syntax.statement import Statement


def prove_on_spaces(statement: Statement, budget: Budget) -> Proof | None:
    """By Z3 over uninterpreted sorts, which instantiates quantifiers by E-matching (Detlefs, Nelson and Saxe 2005)."""
    return SpaceProver(statement, budget).prove()


def prove_on_numbers(statement: Statement, budget: Budget) -> Proof | None:
    """By the provers of scalar claims, for a claim that needs nothing of its maps but their values."""
    return SpaceProver(statement, budget).prove_on_numbers()
