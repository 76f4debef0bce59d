"""Proofs for every size: sums, recurrences, vectors and matrices."""

from dataclasses import replace

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.syntax.statement import Statement


def prove_for_all_sizes(statement: Statement, budget: Budget) -> Proof | None:
    from lemmacheck.prove.all_sizes.prover import Prover
    from lemmacheck.prove.all_sizes.setting import matrix_readings

    # A statement has no hash, but the provers that are kept hold on to it, so its id stays its own.
    provers = budget.table("all sizes", id(statement))
    for as_words in (readings := matrix_readings(statement)):
        prover = provers.setdefault(as_words, Prover(statement, as_words))
        with budget.share(budget.left * (1 if as_words == readings[-1] else 0.7)) as part:
            try:
                if proof := prover.run(part):
                    integers = [name for name, kind in statement.variables.items() if kind.kind == "int"]
                    sizes = f", for every {', '.join(integers)}" if integers else ""
                    return replace(proof, scope=f"Every point that meets the assumptions{sizes}.")
            except Unsupported:
                continue
    return None
