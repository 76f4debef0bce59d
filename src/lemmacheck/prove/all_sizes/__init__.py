"""Proofs for every size: sums, recurrences, vectors and matrices."""

from lemmacheck.budget import Budget
from lemmacheck.language.statement import Statement
from lemmacheck.verdict import Proof


def prove_for_all_sizes(statement: Statement, budget: Budget) -> Proof | None:
    return None
