"""Screens one step, and says which claims the engine must settle before the step has a status."""

from dataclasses import dataclass, field
from typing import Any

from lemmacheck.scan.claims.drafts import Draft, draft
from lemmacheck.scan.claims.tables import Inexpressible
from lemmacheck.scan.context.scope import Scope
from lemmacheck.scan.findings import Assumed, Finding
from lemmacheck.scan.notation.symbols import shown
from lemmacheck.scan.screen.repairs import Repair, best_repair
from lemmacheck.scan.screen.trials import Screen, Trial
from lemmacheck.syntax.tree import Compare

_EFFORT_TO_PROVE, _EFFORT_TO_REFUTE = 0.06, 0.2
_SUPPOSED = ("defined", "supposed", "case")


@dataclass
class Nomination:
    """`finding` stands unless the engine confirms more. An alarm is a `slip` only if it `is_firm`."""

    finding: Finding
    is_alarm: bool = False
    is_firm: bool = False
    needs_proved_repair: bool = False
    facts: list[Assumed] = field(default_factory=list)


def nominate(goal: Compare, scope: Scope, mood: str) -> Nomination:
    finding = Finding(scope.step, "definition" if mood in _SUPPOSED else "open", shown(goal))
    if mood in _SUPPOSED:
        return Nomination(finding)
    screen = Screen(goal, scope)
    try:
        if support := screen.support():
            return _to_prove(finding, support)
        if repair := best_repair(screen):
            return _to_refute(finding, repair)
    except Inexpressible:
        finding.reason = "it cannot be written as a claim"
    return Nomination(finding)


def _to_prove(finding: Finding, support: Trial) -> Nomination:
    if not support.outcome.holds:
        finding.reason = "it holds where its symbols are positive, and the paper was not found to say that they are"
        return Nomination(finding)
    written = draft(support.screen.goal, support)
    finding.claim = _table(written, _EFFORT_TO_PROVE)
    return Nomination(finding, facts=_assumed(written))


def _to_refute(finding: Finding, repair: Repair) -> Nomination:
    screen = repair.trial.screen
    finding.repair, finding.repaired = repair.edit.words(shown), shown(repair.statement)
    everything = screen.trial(screen.consistent([*repair.trial.premises, *screen.everything]))
    written = draft(screen.goal, everything, to_refute=True)
    finding.claim = _table(written, _EFFORT_TO_REFUTE)
    finding.repaired_claim = _table(draft(repair.statement, repair.trial), _EFFORT_TO_PROVE)
    finding.reason = repair.weakness
    return Nomination(finding, True, not repair.weakness, repair.needs_proof, _assumed(written))


def _table(written: Draft, effort: float) -> dict[str, Any]:
    return written.table | {"effort": effort}


def _assumed(written: Draft) -> list[Assumed]:
    return list(dict.fromkeys(Assumed(premise.fact.span, shown(premise.statement)) for premise in written.premises))
