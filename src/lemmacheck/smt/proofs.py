"""Proofs by Z3: the facts and the goal's negation have no common solution."""

from collections.abc import Iterator

from lemmacheck.backends.solver import solve
from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.language import graph
from lemmacheck.language.scalars import defined
from lemmacheck.language.sequent import Sequent
from lemmacheck.smt.encoding import Query, encode
from lemmacheck.verdict import Proof


def prove_by_z3(sequent: Sequent, budget: Budget, *, is_defined: bool = False) -> Proof | None:
    """Pass `is_defined` if the goal is already known to have a value wherever the facts hold."""
    goal = sequent.goal if is_defined else graph.conjunction([defined(sequent.goal), sequent.goal])
    try:
        for query in _queries([*sequent.facts, graph.apply("not", goal)], sequent.integers):
            with budget.share(budget.left * (1 if query.exact and not sequent.integers else 0.5)) as part:
                status = solve(query.script, part).status
            if status == "unsat":
                argument = "Z3 finds no point that meets the assumptions and breaks the claim."
                return Proof("z3", argument, queries=(query.script,))
    except Unsupported:
        pass
    return None


def _queries(conditions: list[graph.Node], integers: frozenset[str]) -> Iterator[Query]:
    yield (query := encode(conditions, depth=0))
    if not query.exact:
        yield from (encode(conditions, depth=depth) for depth in (1, 2))
    if any(node.op == "floor" or (node.op == "var" and node.data in integers) for node in query.names):
        yield encode(conditions, integers)
