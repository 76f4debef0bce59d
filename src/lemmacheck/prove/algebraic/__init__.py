"""Proofs of polynomial and radical inequalities, in exact arithmetic."""

from collections.abc import Iterator
from functools import partial

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.algebraic.methods import prove_inequality
from lemmacheck.prove.attempts import Attempt
from lemmacheck.prove.splitting import Splitter
from lemmacheck.terms.sequent import Sequent


def prove_algebraically(sequent: Sequent, budget: Budget) -> Proof | None:
    """By Z3 and the algebraic methods, definedness included. Other functions count only through simple bounds."""
    return Splitter(_methods).prove(sequent, budget)


def _methods(sequent: Sequent) -> Iterator[Attempt]:
    if sequent.goal.op in ("lt", "le"):
        yield Attempt("algebra", partial(prove_inequality, sequent), 0.7)
