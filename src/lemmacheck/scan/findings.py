"""What `scan` says of each step."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from lemmacheck.claims.verdict import Verdict
from lemmacheck.scan.documents.model import Document, Span, Step

Status: TypeAlias = Literal["slip", "doubt", "verified", "tested", "open", "definition", "unread"]
STATUSES: tuple[Status, ...] = ("slip", "doubt", "verified", "tested", "open", "definition", "unread")


@dataclass(frozen=True)
class Assumed:
    """A fact as it was used, and where the paper gives it."""

    span: Span
    reading: str


@dataclass
class Finding:
    step: Step
    status: Status
    reading: str = ""
    facts: list[Assumed] = field(default_factory=list)
    # Why it is unread, what a doubt rests on, or what an open step lacks.
    reason: str = ""
    # For an open step, a comment with which it may hold.
    comment: str = ""
    repair: str = ""
    repaired: str = ""
    # The table of the claim that decided it, that of its repair, and the verdict on the first.
    claim: dict[str, Any] | None = None
    repaired_claim: dict[str, Any] | None = None
    verdict: Verdict | None = None
    # What a `% lemmacheck: expect` comment asks for.
    expected: str = ""

    @property
    def witness(self) -> dict[str, Any] | None:
        values = self.verdict.witness if self.verdict and self.status in ("slip", "doubt") else None
        return values and {name.strip("`"): value for name, value in values.items()}

    @property
    def is_as_expected(self) -> bool:
        return not self.expected or self.status in (self.expected, "verified")

    def as_json(self) -> dict[str, Any]:
        span = self.step.span
        found: dict[str, Any] = {"file": span.file, "line": span.line, "end_line": span.end_line, "source": span.source}
        found |= {"status": self.status, "reading": self.reading}
        found["facts"] = [{"file": f.span.file, "line": f.span.line, "reading": f.reading} for f in self.facts]
        optional = {"witness": self.witness, "repair": self.repair, "reason": self.reason, "comment": self.comment}
        return found | {name: value for name, value in (optional | {"expected": self.expected}).items() if value}


@dataclass
class Scan:
    """`findings` are in the order of the paper. `faults` are those of this tool, each of which cost one step."""

    document: Document
    findings: list[Finding]
    faults: list[str] = field(default_factory=list)

    @property
    def totals(self) -> Counter[Status]:
        return Counter(finding.status for finding in self.findings)

    @property
    def exit_status(self) -> int:
        fails = any(finding.status == "slip" or not finding.is_as_expected for finding in self.findings)
        return 1 if fails else 3 if self.faults else 0

    def as_json(self) -> dict[str, Any]:
        problems = [{"file": p.span.file, "line": p.span.line, "message": p.message} for p in self.document.problems]
        steps = [finding.as_json() for finding in self.findings]
        return {"schema": 1, "steps": steps, "problems": problems, "faults": self.faults}
