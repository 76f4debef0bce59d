"""Proofs by Z3: the facts and the goal's negation have no common solution."""

from collections.abc import Iterator
from contextlib import suppress

from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.errors import Unsupported
from lemmacheck.prove.smt.encoding import Query, encode
from lemmacheck.prove.smt.solver import solve
from lemmacheck.terms import graph
from lemmacheck.terms.scalars import defined
from lemmacheck.terms.sequent import Sequent


class Satisfiable(Exception):
    """A method has met what looks like a counterexample, so that others need not try. It is never evidence."""


def prove_by_z3(sequent: Sequent, budget: Budget) -> Proof | None:
    """A proof that the goal is defined and true wherever the facts hold."""
    with suppress(Unsupported, Satisfiable):
        return prove_defined_by_z3(sequent.asking(graph.conjunction([defined(sequent.goal), sequent.goal])), budget)
    return None


def prove_defined_by_z3(sequent: Sequent, budget: Budget) -> Proof | None:
    """For a goal that has a value wherever the facts hold. Raises Unsupported or Satisfiable."""
    for query in _queries([*sequent.facts, graph.apply("not", sequent.goal)], sequent.integers):
        is_last = query.exact and not sequent.integers
        with budget.share(budget.left * (1 if is_last else 0.5)) as part:
            status = solve(query.script, part).status
            if status == "unsat":
                bounds = "" if query.exact else ", even if its functions need only obey their standard bounds"
                argument = f"Z3 finds no point that meets the assumptions and breaks the claim{bounds}."
                return Proof("z3", argument, queries=(query.script,))
            if status == "sat" and is_last:
                raise Satisfiable
    return None


def _queries(conditions: list[graph.Node], integers: frozenset[str]) -> Iterator[Query]:
    yield (query := encode(conditions, depth=0))
    if not query.exact:
        yield from (encode(conditions, depth=depth) for depth in (1, 2))
    if any(node.op == "floor" or (node.op == "var" and node.data in integers) for node in query.names):
        yield encode(conditions, integers)
