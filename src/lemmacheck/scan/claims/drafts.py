"""The claim that a step follows from some premises, with the facts that went into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lemmacheck.scan.claims.scopes import Assumptions
from lemmacheck.scan.claims.tables import table_of
from lemmacheck.scan.notation.symbols import Unknown
from lemmacheck.scan.screen.premises import Premise
from lemmacheck.scan.screen.trials import Trial
from lemmacheck.syntax.tree import Call, Compare, Expr, call, compare, walk

_NEED_SIGNS = ("sqrt", "log", "abs", "^", "max", "min", "if", "norm")


@dataclass(frozen=True)
class Draft:
    table: dict[str, Any]
    premises: Sequence[Premise]


def draft(goal: Compare, trial: Trial, *, to_refute: bool = False) -> Draft:
    """Raises `Inexpressible`. A claim to refute gets every sign and congruence, so that its witness is a fair one."""
    screen = trial.screen
    assumptions = Assumptions(goal, screen.world.constants)
    used: list[Premise] = []
    for _ in range(2):
        used += [p for p in trial.premises if p not in used and assumptions.state_where_used(_guarded(p))]

    def agree(first: Unknown, second: Unknown) -> bool:
        return to_refute or trial.of(compare(first, "==", second)).is_tight

    assumptions.state_congruences(agree)
    statements = [goal, *assumptions.stated.values()]
    has_signs = any(isinstance(part, Call) and part.head in _NEED_SIGNS for s in statements for part in walk(s))
    if to_refute or has_signs or goal.relations != ("==",) or not all(p.is_equation for p in used):
        assumptions.seen = [seen for seen in assumptions.seen if not seen.is_argument]
        used += [sign for sign in screen.signs if assumptions.state_where_used(sign.statement)]
    return Draft(table_of(goal, assumptions.with_domains(statements), screen.world), used)


def _guarded(premise: Premise) -> Expr:
    if not premise.guards:
        return premise.statement
    return call(
        "implies", call("and", *premise.guards) if len(premise.guards) > 1 else premise.guards[0], premise.statement
    )
