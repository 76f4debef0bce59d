"""Checks a paper: reads it, screens each step in its context, and has the engine settle what the screen nominates."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.claims.verdict import Verdict
from lemmacheck.engine.running import run_claims
from lemmacheck.engine.settings import Settings
from lemmacheck.errors import ClaimError
from lemmacheck.limits import deep_recursion
from lemmacheck.scan.context.comments import Comments
from lemmacheck.scan.context.facts import Facts
from lemmacheck.scan.context.scope import Scope, Scopes
from lemmacheck.scan.documents.model import Document, Step
from lemmacheck.scan.findings import Finding, Scan
from lemmacheck.scan.nominating import Nomination, nominate
from lemmacheck.scan.notation.usage import OWN_FAULT, Notation

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Lines:
    file: str
    first: int = 1
    last: float = float("inf")

    def __contains__(self, step: Step) -> bool:
        return step.span.file == self.file and step.span.end_line >= self.first and step.span.line <= self.last


def scan(
    document: Document, settings: Settings, only: Sequence[Lines] = (), progress: Progress = lambda *_: None
) -> Scan:
    """`progress` gets what is being counted, how many are done, and how many there are."""
    with deep_recursion(), np.errstate(all="ignore"):
        facts = Facts(document, notation := Notation(document))
        scopes, nominations = Scopes(facts), []
        steps = [step for step in document.steps if not only or any(step in lines for lines in only)]
        comments = Comments(document, notation)
        steps = [step for step in steps if not comments.ignores(step)]
        for done, step in enumerate(steps):
            progress("steps", done, len(steps))
            if isinstance(reading := facts.readings[step], str):
                nominations.append(Nomination(Finding(step, "unread", reason=reading)))
                continue
            scope = Scope(scopes, step, comments.assumed_at(step))
            try:
                nominations.append(nominate(reading, scope, facts.moods[step]))
            except Exception:
                notation.faults.append(f"{step.span.file}:{step.span.line}: {traceback.format_exc()}")
                nominations.append(Nomination(Finding(step, "unread", reason=OWN_FAULT)))
            if nominations[-1].is_alarm:
                scopes.suspects.add(step)
    result = Scan(document, [nomination.finding for nomination in nominations], notation.faults)
    for finding in result.findings:
        finding.expected = comments.expected_of(finding.step)
    tables = [table for finding in result.findings for table in (finding.claim, finding.repaired_claim) if table]
    verdicts = _verdicts(tables, settings, progress, result.faults)
    for nomination in nominations:
        finding = nomination.finding
        _settle(nomination, verdicts.get(id(finding.claim)), verdicts.get(id(finding.repaired_claim)))
    return result


def _verdicts(
    tables: list[dict[str, Any]], settings: Settings, progress: Progress, faults: list[str]
) -> dict[int, Verdict]:
    """By the identity of each table that could be checked."""
    claims: dict[int, Claim] = {}
    for table in tables:
        try:
            claims[id(table)] = claims_in_table("step", table)[-1]
        except ClaimError as error:
            table["error"] = str(error)
    owners, verdicts = list(claims), {}
    for done, (position, result) in enumerate(run_claims(list(claims.values()), settings)):
        progress("claims", done, len(claims))
        faults += filter(None, [result.fault])
        if result.verdict and not result.verdict.complaints:
            verdicts[owners[position]] = result.verdict
        elif result.error:
            next(t for t in tables if id(t) == owners[position])["error"] = str(result.error)
    return verdicts


def _settle(nomination: Nomination, verdict: Verdict | None, repaired: Verdict | None) -> None:
    finding, kind = nomination.finding, verdict.kind if verdict else ""
    finding.verdict = verdict
    if not nomination.is_alarm:
        if kind in ("proved", "bounded", "unrefuted"):
            finding.status, finding.facts = "verified" if kind == "proved" else "tested", nomination.facts
        return
    repair_kind = repaired.kind if repaired else ""
    holds = repair_kind == "proved" or (
        repair_kind not in ("refuted", "vacuous") and not nomination.needs_proved_repair
    )
    if not holds or kind == "proved":
        finding.repair = finding.repaired = finding.reason = ""
        return
    finding.facts = nomination.facts
    finding.status = "slip" if kind == "refuted" and nomination.is_firm and repair_kind else "doubt"
    if finding.status == "doubt" and not finding.reason:
        finding.reason = "it fails in floating point, but no counterexample was certified"
