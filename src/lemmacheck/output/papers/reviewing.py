"""The findings in a scanned paper, for a report."""

from lemmacheck.claims.suites import Suite
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.output.findings import Entry, Repair, Review, Standing
from lemmacheck.output.papers import messages
from lemmacheck.scan.documents.model import Block, Step
from lemmacheck.scan.findings import Finding, Scan, Status

_STANDINGS: dict[Status, Standing] = {
    "slip": "fails",
    "doubt": "doubt",
    "verified": "proved",
    "tested": "searched",
    "open": "unchecked",
    "unread": "unchecked",
    "definition": "aside",
}
_CAVEAT = "A program read each step and gathered its facts. Compare both with the paper before you report a slip."
_MOST_PROBLEMS = 5


def review_of(scan: Scan, name: str, is_partial: bool = False) -> Review:
    caveats = ("Only the lines that were asked for are checked.",) * is_partial + (_CAVEAT,)
    problems = scan.document.problems
    unchecked = {f"Part of {messages.place(p.span)}": f"{p.message}." for p in problems[:_MOST_PROBLEMS]}
    if len(problems) > _MOST_PROBLEMS:
        unchecked[f"{len(problems) - _MOST_PROBLEMS} more parts"] = "`scan -v` lists them."
    unchecked["Prose and inline formulas"] = "They give facts, and only the relations of displays are checked."
    suite = Suite(f"A scan of {name}", messages.totals(scan), caveats, unchecked=unchecked)
    return Review(suite, list(map(_entry, scan.findings)), is_a_paper=True)


def _entry(finding: Finding) -> Entry:
    step, verdict = finding.step, finding.verdict
    about, place = _part_of(step), messages.place(step.span)
    details = list(messages.details(finding))
    is_certified = finding.status == "slip" and finding.claim is not None and verdict is not None
    facts = (
        [] if is_certified else [(label.capitalize(), text) for label, text in details if label in ("witness", "there")]
    )
    facts += [("Add", text) for label, text in details if label == "add"]
    if verdict and verdict.proof and finding.status == "verified":
        facts.append(("Proof", verdict.proof.argument))
    words = "" if is_certified and finding.is_as_expected else messages.headline(finding)
    return Entry(
        name=place,
        about=about,
        label=finding.status,
        standing=_STANDINGS[finding.status],
        role="step",
        source=f"{step.span.file}, line {step.span.line}",
        note=words and f"{words[0].upper()}{words[1:]}.",
        printed=step.latex,
        typed=step.span.source,
        reading=[(label, text) for label, text in details if label in ("read as", "assumed")],
        checked=(claims_in_table(place, finding.claim)[-1], verdict) if is_certified and verdict else None,
        facts=facts,
        repairs=[Repair(f"Write {finding.repair}.")] if finding.repair else [],
    )


def _part_of(step: Step) -> str:
    """The statement, proof or section around it. Their numbers are known only to TeX."""
    blocks = step.chain.display.block.outwards() if step.chain.display else ()
    block = next((block for block in blocks if block.kind not in ("environment", "document")), None)
    if block and block.kind == "proof" and block.proves:
        return f"Proof of {_named(block.proves[0])}"
    return _named(block) if block else "The text"


def _named(block: Block) -> str:
    word = block.name.capitalize() if block.kind == "statement" else block.kind.capitalize()
    if block.title and (title := block.title.text.replace("$", "").strip(" .")):
        return title if block.kind == "section" else f"{word} ({title})"
    return f"{word} {block.labels[0]}" if block.labels else f"{word} at {messages.place(block.span)}"
