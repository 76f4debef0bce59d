"""Proofs for every metric space, set and map, by Z3 over uninterpreted sorts."""

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.syntax.statement import Statement


def prove_on_spaces(statement: Statement, budget: Budget) -> Proof | None:
    from lemmacheck.prove.spaces.proving import SpaceProver

    try:
        return SpaceProver(statement, budget).prove()
    except Unsupported:
        return None
