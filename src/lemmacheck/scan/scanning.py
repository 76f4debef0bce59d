"""Checks a paper: reads it, screens each step in its context, and has the engine settle what the screen nominates."""

import contextlib
import json
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.claims.verdict import Verdict
from lemmacheck.engine.running import run_claims
from lemmacheck.engine.settings import Settings
from lemmacheck.errors import ClaimError
from lemmacheck.limits import deep_recursion
from lemmacheck.scan.context.comments import Comments
from lemmacheck.scan.context.gathering import Gathering
from lemmacheck.scan.context.scope import Scope, Scopes
from lemmacheck.scan.documents.model import Document, Step
from lemmacheck.scan.findings import Finding, Scan
from lemmacheck.scan.nominating import Inquiry, Table, inquire
from lemmacheck.scan.notation.symbols import shown
from lemmacheck.scan.notation.usage import OWN_FAULT, Notation

# It gets what is being counted, how many are done, and how many there are.
Progress = Callable[[str, int, int], None]
_STEPS_AT_A_TIME = 120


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
    with deep_recursion(), np.errstate(all="ignore"):
        return _Scanner(document, settings, progress).run(only)


class _Scanner:
    def __init__(self, document: Document, settings: Settings, progress: Progress) -> None:
        self.settings, self.progress = settings, progress
        notation = Notation(document)
        self.comments, self.gathered = Comments(document, notation), Gathering(document, notation)
        self.scopes = Scopes(self.gathered)
        self.result = Scan(document, [], notation.faults)
        self.known: dict[str, Verdict | None] = {}

    def run(self, only: Sequence[Lines]) -> Scan:
        steps = [step for step in self.result.document.steps if not self.comments.ignores(step)]
        steps = [step for step in steps if not only or any(step in lines for lines in only)]
        waiting: list[tuple[Finding, Inquiry, list[Table]]] = []
        for done, step in enumerate(steps, 1):
            self.progress("steps", done, len(steps))
            waiting += self.begin(step)
            while waiting and (done % _STEPS_AT_A_TIME == 0 or done == len(steps)):
                self.settle([table for *_, tables in waiting for table in tables])
                answered = [
                    (finding, inquiry, [self.known[_text(t)] for t in tables]) for finding, inquiry, tables in waiting
                ]
                waiting = [entry for answer in answered for entry in self.advance(*answer)]
        return self.result

    def begin(self, step: Step) -> list[tuple[Finding, Inquiry, list[Table]]]:
        goal = self.gathered.readings[step]
        finding = Finding(step, "unread", reason=goal) if isinstance(goal, str) else Finding(step, "open", shown(goal))
        finding.expected = self.comments.expected_of(step)
        self.result.findings.append(finding)
        if isinstance(goal, str):
            return []
        if self.gathered.moods[step] in ("defined", "supposed", "case"):
            finding.status = "definition"
            return []
        scope = Scope(self.scopes, step, self.comments.assumed_at(step))
        return self.advance(finding, inquire(finding, goal, scope, self.gathered), None)

    def advance(
        self, finding: Finding, inquiry: Inquiry, verdicts: list[Verdict | None] | None
    ) -> list[tuple[Finding, Inquiry, list[Table]]]:
        try:
            return [(finding, inquiry, next(inquiry) if verdicts is None else inquiry.send(verdicts))]
        except StopIteration:
            return []
        except Exception:
            self.result.faults.append(f"{finding.step.span.file}:{finding.step.span.line}: {traceback.format_exc()}")
            finding.status, finding.reason = "unread", OWN_FAULT
            return []

    def settle(self, tables: Sequence[Table]) -> None:
        claims: dict[str, Claim] = {}
        for table in tables:
            if _text(table) not in self.known:
                self.known[_text(table)] = None
                # What the claim language refuses stays unchecked.
                with contextlib.suppress(ClaimError):
                    claims[_text(table)] = claims_in_table("step", table)[-1]
        texts = list(claims)
        for done, (position, result) in enumerate(run_claims(list(claims.values()), self.settings), 1):
            self.progress("claims", done, len(claims))
            self.result.faults += filter(None, [result.fault])
            if result.verdict and not result.verdict.complaints:
                self.known[texts[position]] = result.verdict


def _text(table: Table) -> str:
    return json.dumps(table)
