"""Verdicts as text. No line starts with a user's words, and control characters in them are shown as spaces."""

from collections.abc import Iterator, Mapping
from typing import Any

from lemmacheck.claims.verdict import Table, Verdict
from lemmacheck.errors import plain

_COLOURS = {"proved": 32, "conditional": 36, "bounded": 36, "unrefuted": 34, "refuted": 35}
_BRIEF_WIDTH, _LONGEST_VALUE = 106, 400
STEP_ONLY = "This refutes a step of the derivation as transcribed. The conclusion may still hold."


def describe(verdict: Verdict, *, note: str = "", brief: bool = False, colour: bool = False) -> str:
    """A headline, then labelled lines. `brief` keeps only what a reader of a long list needs."""
    mark, kind = "ok  " if verdict.as_expected else "FAIL", f"{verdict.kind:9}"
    if colour:
        mark = f"\033[{'2' if verdict.as_expected else '1;31'}m{mark}\033[0m"
        kind = f"\033[1;{_COLOURS.get(verdict.kind, 33)}m{kind}\033[0m"
    lines = [f"{mark} {kind} {plain(verdict.id)}  ({plain(verdict.method)}, {verdict.seconds:.2f} s)"]
    for label, text, essential in _facts(verdict, note):
        if not brief or essential:
            cut = brief and label in ("read as", "witness") and len(text) > _BRIEF_WIDTH
            lines.append(labelled(label, text[: _BRIEF_WIDTH - 3] + "..." if cut else text))
    return "\n".join(lines)


def labelled(label: str, text: str) -> str:
    return f"     {label:9} {plain(text)}"


def _facts(verdict: Verdict, note: str) -> Iterator[tuple[str, str, bool]]:
    yield "read as", verdict.reading, True
    if verdict.certificate and (evidence := verdict.certificate.evidence):
        yield from witness_lines(verdict)
        for text, value in evidence.sides.items():
            if text not in verdict.certificate.witness:
                yield "side", f"{text} = {nested(value)[:_LONGEST_VALUE]}", False
        found = evidence.cause and f"the claim has no value: {evidence.cause}"
        yield "certified", f"{found or evidence.failure or 'the claim is false'} ({evidence.arithmetic})", False
        if verdict.kind == "refuted" and verdict.relation == "step":
            yield "meaning", STEP_ONLY, True
    elif verdict.proof:
        yield "proof", verdict.proof.argument, False
        if verdict.proof.scope:
            yield "scope", verdict.proof.scope, verdict.kind == "bounded" or bool(verdict.constants)
    if verdict.kind in ("unrefuted", "bounded"):
        yield "searched", searched(verdict), verdict.kind == "unrefuted"
    if verdict.detail:
        yield "detail", verdict.detail, True
    if note:
        yield "note", note, verdict.kind == "refuted"
    unproved = verdict.proof.unproved if verdict.proof else ()
    premises = [f"{name} (not proved)" if name in unproved else name for name in verdict.rests_on]
    if premises := [*premises, *(f"{name} (refuted)" for name in verdict.rests_on_refuted)]:
        yield "rests on", ", ".join(premises), bool(unproved or verdict.rests_on_refuted)
    for insight in verdict.insights:
        yield insight.topic, insight.text, True
    for remark in verdict.notes:
        yield "remark", remark, True
    for reason in failures(verdict):
        yield "problem", reason, True


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {nested(value)}" for name, value in values.items())


def witness_lines(verdict: Verdict) -> Iterator[tuple[str, str, bool]]:
    if verdict.family:
        yield "family", assignments(verdict.family), True
    in_tables = {name for table in verdict.tables for name in table.covers}
    if loose := {name: value for name, value in (verdict.witness or {}).items() if name not in in_tables}:
        yield "witness", assignments(loose), True
    for table in verdict.tables:
        yield "with", table.title, False
        yield from (("|", row, True) for row in _aligned(table))


def _aligned(table: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (table.header, *table.rows)]


def nested(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {nested(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(nested, value))}]" if isinstance(value, list) else str(value)


def searched(verdict: Verdict) -> str:
    margin = "" if verdict.tightest is None else f"; tightest relative margin {verdict.tightest:.2g}"
    return f"{verdict.admissible:,} admissible point{'s' * (verdict.admissible != 1)}{margin}"


def failures(verdict: Verdict) -> list[str]:
    """Why the verdict fails the gate, one message for each cause."""
    reasons = list(verdict.complaints)
    if verdict.meets_expect:
        return reasons
    if (verdict.kind, verdict.method) == ("untested", "none"):
        return reasons or ["The work ended before any point was evaluated. Allow more time, or use smaller sizes."]
    if verdict.kind in ("vacuous", "untested"):
        cause = "the assumptions contradict each other" if verdict.kind == "vacuous" else "none was found"
        return reasons or [f"The claim has no admissible point: {cause}. Check the assumptions."]
    if verdict.expect == "proved" and verdict.proof and (unproved := ", ".join(verdict.proof.unproved)):
        return [*reasons, f"Expected proved, and the proof needs {unproved}. Prove that, or expect `conditional`."]
    if verdict.expect in ("proved", "conditional", "bounded") and verdict.kind in ("bounded", "unrefuted"):
        reason = f"The proof is lost: expected {verdict.expect}, and the claim is only {verdict.kind}."
        return [*reasons, f"{reason} Raise its `effort`, or expect `holds`."]
    if verdict.expect in ("fails", "refuted") and verdict.kind in ("proved", "conditional", "bounded", "unrefuted"):
        return [*reasons, f"Expected a counterexample, and the claim is {verdict.kind}."]
    expected = "to hold" if verdict.expect == "holds" else "to fail" if verdict.expect == "fails" else verdict.expect
    return [*reasons, f"The claim is {verdict.kind}, and was expected {expected}."] if verdict.file else reasons
