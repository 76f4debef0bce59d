"""Shares a budget between all the provers of one sequent, the cheapest and likeliest first."""

from collections.abc import Iterator
from functools import partial

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.prove.algebraic.methods import prove_inequality
from lemmacheck.prove.algebraic.translation import is_algebraic
from lemmacheck.prove.attempts import Attempt, by_cases
from lemmacheck.prove.smt.proofs import prove_defined_by_z3
from lemmacheck.prove.splitting import Splitter
from lemmacheck.prove.tangents import by_tangents, decoupled
from lemmacheck.terms import graph
from lemmacheck.terms.sequent import Sequent

# With other functions in the goal, algebra only helps where their signs are all that matters.
_BRIEF_STEPS, _SHORT_STEPS = 25, 150


def settle(sequent: Sequent, budget: Budget) -> Proof | None:
    """A proof that the goal is defined and true wherever the facts hold, by any method."""
    return Splitter(_methods).prove(sequent, budget)


def _methods(sequent: Sequent) -> Iterator[Attempt]:
    goal = sequent.goal
    comparison = goal.args[0] if goal.op == "not" else goal
    if comparison.op not in ("lt", "le", "eq"):
        return
    terms = [node for node in graph.order(comparison.args) if node.args and not is_algebraic(node)]
    is_transcendental = any(map(graph.variables_in, terms))
    algebra, analysis = partial(prove_inequality, sequent), partial(_analytically, sequent)
    if goal.op not in ("lt", "le"):
        yield Attempt("analysis", analysis, 0.5)
        return
    if is_transcendental:
        yield Attempt("algebra", algebra, 0.2, _BRIEF_STEPS)
    else:
        yield Attempt("algebra", algebra, 0.6, _SHORT_STEPS)
        yield Attempt("z3", partial(prove_defined_by_z3, sequent), 0.15, _SHORT_STEPS / 2)
    yield Attempt("tangents", partial(by_tangents, sequent, settle), 0.25)
    if box := decoupled(sequent):
        yield Attempt("box", partial(_on_box, box), 0.3, _SHORT_STEPS)
    yield Attempt("analysis", analysis, 0.85 if is_transcendental else 0.2)
    yield Attempt("algebra", algebra, 0.5 if is_transcendental else 0.85)


def _on_box(box: Sequent, budget: Budget) -> Proof | None:
    proof = settle(box, budget)
    return proof and by_cases([proof], "The assumptions bound each variable, and those bounds are enough.")


def _analytically(sequent: Sequent, budget: Budget) -> Proof | None:
    # The analytic provers call the algebraic ones, and most claims never need their imports.
    from lemmacheck.prove.analytic import prove_analytically

    return prove_analytically(sequent, budget)
