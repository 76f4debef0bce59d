"""The words about a scanned step that every kind of output shares."""

import posixpath
from collections.abc import Iterator

from lemmacheck.claims.description import assignments
from lemmacheck.output.findings import counted
from lemmacheck.scan.documents.model import Span
from lemmacheck.scan.findings import Finding, Scan

_LONGEST_WITNESS = 400


def path_of(span: Span, folder: str) -> str:
    """`folder` leads to the main file, from wherever the reader of the message stands."""
    return posixpath.normpath(posixpath.join(folder, span.file))


def place(span: Span, folder: str = "") -> str:
    return f"{path_of(span, folder)}:{span.line}"


def alarms(scan: Scan) -> list[Finding]:
    """Slips, then steps that are not as a comment expects, then doubts."""
    found = [each for each in scan.findings if each.status in ("slip", "doubt") or not each.is_as_expected]
    return sorted(found, key=lambda each: (each.status != "slip", each.is_as_expected))


def level(finding: Finding) -> str:
    return "error" if finding.status == "slip" or not finding.is_as_expected else "warning"


def headline(finding: Finding) -> str:
    words = {
        "slip": "false as printed, and a small edit makes it hold",
        "open": "it needs a fact that was not found",
        "tested": "it holds wherever search looked, and is not proved",
    }
    unmet = "" if finding.is_as_expected else f"expected {finding.expected}"
    return "; ".join(filter(None, [unmet, finding.reason or words.get(finding.status, "")]))


def details(finding: Finding, folder: str = "") -> Iterator[tuple[str, str]]:
    if finding.reading:
        yield "read as", finding.reading
    for fact in finding.facts:
        where = f"line {fact.span.line}" if fact.span.file == finding.step.span.file else place(fact.span, folder)
        yield "assumed", f"{fact.reading}  ({where})"
    if finding.witness:
        text = assignments(finding.witness)
        yield "witness", text if len(text) <= _LONGEST_WITNESS else f"{text[:_LONGEST_WITNESS]} ... (--json has it all)"
    certificate = finding.verdict.certificate if finding.verdict and finding.status in ("slip", "doubt") else None
    if certificate and certificate.evidence and certificate.evidence.failure:
        yield "there", str(certificate.evidence.failure)
    if finding.repair:
        yield "repair", f"write {finding.repair}"
    if finding.comment and finding.status == "open":
        yield "add", finding.comment


def totals(scan: Scan) -> str:
    count, total = scan.totals, len(scan.findings)
    if not total:
        return "No step was found, so nothing was checked."
    found = f"{counted(count['slip'], 'slip')}, {counted(count['doubt'], 'doubt')}, {count['verified']} verified"
    found += f", {count['tested']} tested" * bool(count["tested"])
    found += f", {counted(count['definition'], 'definition')}" * bool(count["definition"])
    missed = count["open"] + count["unread"]
    unchecked = f" {missed} ({missed / total:.0%}) not checked: {count['open']} open, {count['unread']} unread."
    unmet = sum(not finding.is_as_expected for finding in scan.findings)
    return f"{counted(total, 'step')}: {found}." + unchecked * bool(missed) + f" {unmet} not as expected." * bool(unmet)
