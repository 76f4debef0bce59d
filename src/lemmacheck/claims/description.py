"""Verdicts as text. No line starts with a user's words, and control characters in them are shown as spaces."""

from collections.abc import Iterator, Mapping
from typing import Any

from lemmacheck.claims.verdict import Table, Verdict
from lemmacheck.errors import plain
from lemmacheck.limits import MOST_COUNTED

_COLOURS = {"proved": 32, "conditional": 36, "bounded": 36, "unrefuted": 34, "refuted": 35}
_LONGEST_VALUE = 400
_MEANINGS = {
    "step": "This refutes a step of the derivation as transcribed. The conclusion may still hold.",
    "sharpness": "The constant is sharp: this slightly stronger version fails.",
}


def describe(verdict: Verdict, *, note: str = "", colour: bool = False) -> str:
    """A headline, then labelled lines."""
    mark, kind = "ok  " if verdict.as_expected else "FAIL", f"{verdict.kind:9}"
    if colour:
        mark = f"\033[{'2' if verdict.as_expected else '1;31'}m{mark}\033[0m"
        kind = f"\033[1;{_COLOURS.get(verdict.kind, 33)}m{kind}\033[0m"
    lines = [f"{mark} {kind} {plain(verdict.id)}  ({plain(verdict.method)}, {verdict.seconds:.2f} s)"]
    lines += [labelled(label, text) for label, text in _facts(verdict, note)]
    return "\n".join(lines)


def labelled(label: str, text: str) -> str:
    return f"     {label:9} {plain(text)}"


def _facts(verdict: Verdict, note: str) -> Iterator[tuple[str, str]]:
    yield "read as", verdict.reading
    if verdict.certificate and (evidence := verdict.certificate.evidence):
        yield from witness_lines(verdict)
        for text, value in evidence.sides.items():
            if text not in verdict.certificate.witness:
                yield "side", f"{text} = {nested(value)[:_LONGEST_VALUE]}"
        found = evidence.cause and f"the claim has no value: {evidence.cause}"
        yield "certified", f"{found or evidence.failure or 'the claim is false'} ({evidence.arithmetic})"
        if verdict.kind == "refuted" and verdict.relation in _MEANINGS:
            yield "meaning", _MEANINGS[verdict.relation]
    elif verdict.proof:
        yield "proof", verdict.proof.argument
        if verdict.proof.scope:
            yield "scope", verdict.proof.scope
    if verdict.kind in ("unrefuted", "bounded") or verdict.sizes:
        yield "searched", searched(verdict)
    if verdict.detail:
        yield "detail", verdict.detail
    if note:
        yield "note", note
    unproved = verdict.proof.unproved if verdict.proof else ()
    premises = [f"{name} (not proved)" if name in unproved else name for name in verdict.rests_on]
    if premises := [*premises, *(f"{name} (refuted)" for name in verdict.rests_on_refuted)]:
        yield "rests on", ", ".join(premises)
    for insight in verdict.insights:
        yield insight.topic, insight.text
    for remark in verdict.notes:
        yield "remark", remark
    for reason in failures(verdict):
        yield "problem", reason


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {nested(value)}" for name, value in values.items())


def witness_lines(verdict: Verdict) -> Iterator[tuple[str, str]]:
    if verdict.family:
        yield "family", assignments(verdict.family)
    in_tables = {name for table in verdict.tables for name in table.covers}
    if loose := {name: value for name, value in (verdict.witness or {}).items() if name not in in_tables}:
        yield "witness", assignments(loose)
    for table in verdict.tables:
        yield "with", table.title
        yield from (("|", row) for row in _aligned(table))


def _aligned(table: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (table.header, *table.rows)]


def nested(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {nested(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(nested, value))}]" if isinstance(value, list) else str(value)


def searched(verdict: Verdict) -> str:
    margin = "" if verdict.tightest is None else f"; tightest relative margin {verdict.tightest:.2g}"
    count = f"{verdict.admissible:,}{' or more' * (verdict.admissible >= MOST_COUNTED)}"
    ranges = [f"{n} = {a}" if a == b else f"{n} from {a} to {b}" for n, (a, b) in verdict.sizes.items()]
    where = f", with {', '.join(ranges)}" if ranges else ""
    return f"{count} admissible point{'s' * (verdict.admissible != 1)}{where}{margin}"


def failures(verdict: Verdict) -> list[str]:
    """Why the verdict fails the gate, one message for each cause."""
    reasons = list(verdict.complaints)
    if verdict.meets_expect:
        return reasons
    if (verdict.kind, verdict.method) == ("untested", "none"):
        return reasons or ["The work ended before any point was evaluated. Allow more time, or use smaller sizes."]
    if verdict.kind == "vacuous":
        return reasons or ["The claim has no admissible point: the assumptions contradict each other. Check them."]
    if verdict.kind == "untested":
        return reasons or ["No point was found that meets the assumptions and at which the claim can be computed."]
    if verdict.expect == "proved" and verdict.proof and (unproved := ", ".join(verdict.proof.unproved)):
        return [*reasons, f"Expected proved, and the proof needs {unproved}. Prove that, or expect `conditional`."]
    if verdict.expect in ("proved", "conditional", "bounded") and verdict.kind in ("bounded", "unrefuted"):
        reason = f"The proof is lost: expected {verdict.expect}, and the claim is only {verdict.kind}."
        return [*reasons, f"{reason} Raise its `effort`, or expect `holds`."]
    if verdict.expect in ("fails", "refuted") and verdict.kind in ("proved", "conditional", "bounded", "unrefuted"):
        return [*reasons, f"Expected a counterexample, and the claim is {verdict.kind}."]
    expected = "to hold" if verdict.expect == "holds" else "to fail" if verdict.expect == "fails" else verdict.expect
    return [*reasons, f"The claim is {verdict.kind}, and was expected {expected}."] if verdict.file else reasons
