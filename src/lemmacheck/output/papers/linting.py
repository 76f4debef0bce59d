"""A scan in the terminal, and as annotations for GitHub Actions."""

import textwrap
from collections.abc import Iterator

from lemmacheck.claims.description import labelled
from lemmacheck.output.papers import messages
from lemmacheck.output.terminal import annotation, harmless
from lemmacheck.scan.documents.model import Document, Span
from lemmacheck.scan.findings import Finding, Scan

_COLOURS = {"slip": "1;31", "doubt": "1;33", "verified": "32", "tested": "34"}
_MOST_LINES, _MOST_PROBLEMS, _WIDTH = 8, 10, 240


def lines(scan: Scan, folder: str, *, verbose: bool = False, colour: bool = False) -> Iterator[str]:
    alarms = messages.alarms(scan)
    raised = set(map(id, alarms))
    for finding in [*alarms, *(each for each in scan.findings if verbose and id(each) not in raised)]:
        status = f"\033[{_COLOURS.get(finding.status, '2')}m{finding.status}\033[0m" if colour else finding.status
        place, words = harmless(messages.place(finding.step.span, folder)), harmless(messages.headline(finding))
        yield ": ".join(filter(None, [place, status, words]))
        if id(finding) in raised or finding.status == "unread":
            yield from _source(finding.step.span, scan.document)
        yield from (labelled(label, text) for label, text in messages.details(finding, folder))
        yield from [""] * (id(finding) in raised)
    problems = scan.document.problems
    for problem in problems[: None if verbose else _MOST_PROBLEMS]:
        yield harmless(f"{messages.place(problem.span, folder)}: note: {problem.message}")
    if len(problems) > _MOST_PROBLEMS and not verbose:
        yield f"note: {len(problems) - _MOST_PROBLEMS} more parts were passed over; -v lists them."
    yield messages.totals(scan) + " -v lists every step." * (not verbose and len(alarms) < len(scan.findings))


def _source(span: Span, document: Document) -> Iterator[str]:
    """Whole lines, unless they hold much more than the step."""
    rows = document.files[span.file].split("\n")[span.line - 1 : span.end_line]
    rows = rows if max(map(len, rows), default=0) <= _WIDTH else span.source.split("\n")
    numbered = list(enumerate(textwrap.dedent("\n".join(rows).expandtabs(2)).split("\n"), span.line))
    shown = [f"{number:>7} | {harmless(row.rstrip())}" for number, row in numbered if row.strip()]
    if len(shown) > _MOST_LINES:
        shown[_MOST_LINES // 2 : -_MOST_LINES // 2] = ["        | ..."]
    yield from shown


def message(finding: Finding, folder: str) -> str:
    details = (f"{label}: {text}" for label, text in messages.details(finding, folder))
    return "\n".join([f"{finding.status}: {messages.headline(finding)}", *details])


def annotations(scan: Scan, folder: str) -> Iterator[str]:
    for finding in messages.alarms(scan):
        file, title = messages.path_of(finding.step.span, folder), f"lemmacheck: {finding.status}"
        yield annotation(message(finding, folder), file, finding.step.span.line, title, messages.level(finding))
