"""Proves inequalities between elementary functions of real variables."""

from lemmacheck.backends.intervals import enclose
from lemmacheck.budget import Budget
from lemmacheck.language.sequent import Sequent
from lemmacheck.verdict import Proof


def prove_analytically(sequent: Sequent, budget: Budget) -> Proof | None:
    """The goal is one comparison, which the caller has shown to be defined wherever the facts hold."""
    return (
        Proof("intervals", "Interval arithmetic encloses both sides.") if enclose(sequent.goal, {}).low == 1 else None
    )
