"""Proofs for every size: sums, recurrences, vectors and matrices."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.syntax.statement import Statement

if TYPE_CHECKING:
    from lemmacheck.prove.all_sizes.prover import Prover

# The scheduler asks again with more effort, and the provers of the latest statement go on from what they know.
_latest: list["Prover"] = []


def prove_for_all_sizes(statement: Statement, budget: Budget) -> Proof | None:
    from lemmacheck.prove.all_sizes.prover import Prover
    from lemmacheck.prove.all_sizes.setting import matrix_readings

    if not _latest or _latest[0].statement is not statement:
        _latest[:] = [Prover(statement, as_words) for as_words in matrix_readings(statement)]
    for prover in _latest:
        with budget.share(budget.left * (1 if prover is _latest[-1] else 0.7)) as part:
            try:
                if proof := prover.run(part):
                    integers = [name for name, kind in statement.variables.items() if kind.kind == "int"]
                    return replace(
                        proof, scope=f"Every point that meets the assumptions, for every {', '.join(integers)}."
                    )
            except Unsupported:
                continue
    return None
