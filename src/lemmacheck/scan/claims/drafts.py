"""The claim that a step follows from some premises, with the facts that went into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lemmacheck.scan.claims.scopes import Assumptions
from lemmacheck.scan.claims.tables import table_of
from lemmacheck.scan.notation.symbols import Unknown
from lemmacheck.scan.screen.premises import Premise
from lemmacheck.scan.screen.trials import Trial
from lemmacheck.syntax.building import literal
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, call, compare, walk

_NEED_SIGNS = ("sqrt", "log", "abs", "max", "min", "if")


@dataclass(frozen=True)
class Draft:
    table: dict[str, Any]
    premises: Sequence[Premise]
    # A supremum or a limit is written as a maximum, which keeps a strict inequality where they may not.
    is_faithful: bool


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
    has_signs = any(_depends_on_signs(part) for statement in statements for part in walk(statement))
    if to_refute or has_signs or goal.relations != ("==",) or not all(p.is_equation for p in used):
        assumptions.seen = [seen for seen in assumptions.seen if not seen.is_argument]
        used += [sign for sign in screen.signs if assumptions.state_where_used(sign.statement)]
    extremes = [part.args[0] for part in walk(goal) if isinstance(part, Call) and part.head in ("max", "min")]
    has_limit = any(isinstance(each, Each) and isinstance(each.loops[0].source, Unknown) for each in extremes)
    is_faithful = not has_limit or goal.relations[0] in ("==", "<=", ">=")
    return Draft(table_of(goal, assumptions.with_domains(statements), screen.world), used, is_faithful)


def _depends_on_signs(part: Expr) -> bool:
    match part:
        case Call("^", (_, exponent)):
            return literal(exponent) is None
        case Call("norm", (inner, *_)):
            return isinstance(inner, Call) and inner.head in ("*", "/")
    return isinstance(part, Call) and part.head in (*_NEED_SIGNS, "..")


def _guarded(premise: Premise) -> Expr:
    if not premise.guards:
        return premise.statement
    return call(
        "implies", call("and", *premise.guards) if len(premise.guards) > 1 else premise.guards[0], premise.statement
    )
