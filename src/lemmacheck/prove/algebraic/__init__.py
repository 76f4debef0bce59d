"""Proofs of polynomial and radical inequalities."""

from lemmacheck.budget import Budget
from lemmacheck.language.sequent import Sequent
from lemmacheck.smt.proofs import prove_by_z3
from lemmacheck.verdict import Proof


def prove_algebraically(sequent: Sequent, budget: Budget) -> Proof | None:
    """By Z3 and the algebraic methods, definedness included."""
    return prove_by_z3(sequent, budget)
