"""What a report says: a summary, and then each claim with its verdict and what that rests on."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from lemmacheck.claims import description
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.verdict import KINDS, Verdict
from lemmacheck.errors import ClaimError
from lemmacheck.output.report import refutations
from lemmacheck.output.report.document import (
    Block,
    Facts,
    Grid,
    Inline,
    Kind,
    Link,
    Listing,
    Math,
    Mono,
    Paragraph,
    Report,
    Section,
    Text,
)
from lemmacheck.reading.latex.printer import Typesetter

_PROMISES = {
    "proved": "defined and true at every admissible point, for every size",
    "bounded": "proved for the sizes named, and only searched beyond them",
    "unrefuted": "a search found no counterexample, which is not a proof",
    "refuted": "false at a point that was certified in exact or ball arithmetic",
    "suspect": "there is evidence against it, but no certificate",
    "undefined": "it has no value at a certified point that meets its assumptions",
    "vacuous": "its assumptions contradict each other, so it says nothing",
    "untested": "no point that meets its assumptions was evaluated",
}
_RELATIONS = {
    "statement": "a statement of the source",
    "step": "a step in a derivation of the source",
    "instance": "an instance or a variant of what the source states",
    "repair": "a proposed repair, which the source does not state",
    "number": "a number that the source reports",
}
_CAVEAT = "Each verdict is about the claim as it is typeset below. Compare that with the source before relying on it."


def report_of(checked: Sequence[tuple[Claim, Verdict]], unchecked: Sequence[ClaimError] = ()) -> Report:
    numbers = {id(claim): number for number, (claim, _) in enumerate(checked, 1)}
    sections = [Section(claim.id, verdict.kind, tuple(_blocks(claim, verdict, numbers))) for claim, verdict in checked]
    return Report("Checked claims", (*_omissions(unchecked), *_summary(checked)), tuple(sections))


def _omissions(unchecked: Sequence[ClaimError]) -> Iterator[Block]:
    if unchecked:
        yield Paragraph(("This report is incomplete. The following could not be checked, and has no verdict below.",))
        places = [":".join(str(part) for part in (error.file, error.line) if part) for error in unchecked]
        rows = [((e.claim or "the file",), (place,), (e.problem,)) for e, place in zip(unchecked, places, strict=True)]
        yield Grid("", ("Claim", "Place", "Reason"), tuple(rows))


def _summary(checked: Sequence[tuple[Claim, Verdict]]) -> Iterator[Block]:
    counts = Counter(verdict.kind for _, verdict in checked)
    kinds = [kind for kind in KINDS if counts[kind]]
    tally = ", ".join(f"{counts[kind]} {kind}" for kind in kinds)
    checker = f"lemmacheck {version('lemmacheck')}"
    yield Paragraph((f"{len(checked)} claim{'s' * (len(checked) != 1)}, checked by {checker}: {tally}. {_CAVEAT}",))
    rows = [
        ((Link(claim.id, number),), (Kind(verdict.kind),), (verdict.method,), (_shortened(claim.source),))
        for number, (claim, verdict) in enumerate(checked, 1)
    ]
    width = 4 if any(claim.source for claim, _ in checked) else 3
    yield Grid("", ("Claim", "Verdict", "Method", "Source")[:width], tuple(row[:width] for row in rows))
    yield Facts(tuple((kind, (f"{_PROMISES[kind]}.",)) for kind in kinds))


def _shortened(source: str) -> str:
    return source if len(source) <= 110 else source[:105].rpartition(" ")[0] + " ..."


def _blocks(claim: Claim, verdict: Verdict, numbers: dict[int, int]) -> Iterator[Block]:
    stem = f"{numbers[id(claim)]}_{re.sub('[^A-Za-z0-9]+', '_', claim.id).strip('_')[:50]}".rstrip("_")
    typeset = Typesetter(claim.written if isinstance(claim, TextClaim) else None)
    if isinstance(claim, TextClaim):
        rows = [(words, _joined([Math(formula) for formula in formulas], "; ")) for words, formulas in typeset.lines()]
        yield Facts(tuple(rows), is_statement=True)
    else:
        yield Facts((("claim", (Mono(claim.reading),)),), is_statement=True)
        yield Listing("The claim as it was written", "python", getattr(claim, "source_text", claim.reading))
    yield Facts(tuple((label, text) for label, text in _facts(claim, verdict, numbers) if any(text)))
    if verdict.certificate:
        yield from refutations.blocks(claim, verdict, typeset, f"check_{stem}.py")
    if verdict.proof and (queries := verdict.proof.queries):
        title = "SMT-LIB query; the answer must be unsat"
        if len(queries) > 1:
            title = f"{len(queries)} SMT-LIB queries; each answer must be unsat"
        yield Listing(title, "smt2", "\n(reset)\n".join(query.strip() for query in queries), f"query_{stem}.smt2")


def _joined(items: Sequence[Inline], between: str = ", ") -> Text:
    return tuple(part for item in items for part in (item, between))[:-1]


def _facts(claim: Claim, verdict: Verdict, numbers: dict[int, int]) -> Iterator[tuple[str, Text]]:
    def linked(others: Sequence[Claim]) -> Text:
        return _joined([Link(c.id, numbers[id(c)]) if id(c) in numbers else c.id for c in others])

    proof, evidence = verdict.proof, verdict.certificate and verdict.certificate.evidence
    yield "Source", (claim.source,)
    yield "Relation", (_RELATIONS.get(claim.relation, ""),)
    yield "Note", (claim.note,)
    yield "Verdict", (Kind(verdict.kind), f": {_PROMISES[verdict.kind]}.")
    yield "Scope", (proof.scope if proof else "",)
    yield "Method", (verdict.method + (f"; certified in {evidence.arithmetic}" if evidence else ""),)
    yield "Proof", (proof.argument if proof else "",)
    yield "Searched", (description.searched(verdict) if verdict.kind in ("unrefuted", "bounded") else "",)
    yield "Detail", (verdict.detail,)
    yield "Links", linked(claim.links)
    yield "Uses", linked(claim.used)
    yield "Rests on", (", ".join(f"{name} (refuted)" for name in verdict.rests_on_refuted),)
    yield from (("Remark", (remark,)) for remark in (*verdict.notes, *verdict.complaints))
