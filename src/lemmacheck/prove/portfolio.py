"""Shares a budget between all the provers of one sequent."""

from lemmacheck.budget import Budget
from lemmacheck.language import graph
from lemmacheck.language.scalars import defined
from lemmacheck.language.sequent import Sequent, conjuncts
from lemmacheck.prove.algebraic import prove_algebraically
from lemmacheck.verdict import Proof


def settle(sequent: Sequent, budget: Budget) -> Proof | None:
    from lemmacheck.prove.analytic import prove_analytically

    proof = None
    for goal in conjuncts([defined(sequent.goal), sequent.goal]) or [graph.TRUE]:
        proof = None
        with budget.share(min(budget.left / 4, 100)) as part:
            proof = prove_algebraically(sequent.asking(goal), part)
        if not proof and (goal.op in ("lt", "le", "eq") or (goal.op == "not" and goal.args[0].op == "eq")):
            proof = prove_analytically(sequent.asking(goal), budget)
        if not proof:
            return None
    return proof
