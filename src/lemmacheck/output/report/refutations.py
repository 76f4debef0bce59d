"""The part of a report that shows a witness: a paragraph for the authors, the values, pictures and a script."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.description import nested
from lemmacheck.claims.verdict import Verdict
from lemmacheck.errors import ClaimError
from lemmacheck.judge.evidence import Evidence, Failure
from lemmacheck.output.report.document import Block, Grid, Inline, Listing, Math, Mono, Paragraph, Text
from lemmacheck.output.report.pictures.choosing import pictures
from lemmacheck.output.report.scripts import script_for
from lemmacheck.reading.latex.printer import RELATIONS, Typesetter, scientific
from lemmacheck.reading.statements import read_statement
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Compare, Expr, Number, conjuncts

_SUBJECTS = {"step": "step", "statement": "statement", "repair": "proposed repair", "number": "reported number"}
_MOST_ROWS, _MOST_TYPESET, _MOST_TEXT, _MOST_IN_A_SENTENCE = 10, 110, 600, 150
_LONGEST_HEADING = 30
_DECIMAL = re.compile(r"~?(-?[0-9]+(?:\.[0-9]*)?(?:e[-+]?[0-9]+)?)")


def blocks(claim: Claim, verdict: Verdict, typeset: Typesetter, script_name: str) -> Iterator[Block]:
    assert verdict.certificate and verdict.certificate.evidence
    witness, evidence = verdict.certificate.witness, verdict.certificate.evidence
    yield Paragraph(tuple(_paragraph(claim, verdict, evidence, typeset)), quoted=True)
    in_tables = {name for table in verdict.tables for name in table.covers}
    loose = {name: value for name, value in witness.items() if name not in in_tables}
    if loose and (verdict.family or not _is_short(loose) or verdict.tables):
        rows = tuple(((_name(claim, name, typeset),), (_value(value),)) for name, value in loose.items())
        yield Grid("One member of the family" if verdict.family else "The witness", ("Variable", "Value"), rows)
    for table in verdict.tables:
        cells = tuple(tuple((_value(cell),) for cell in row) for row in table.rows)
        is_heading = len(table.title) <= _LONGEST_HEADING
        yield from [] if is_heading else [Paragraph((Mono(table.title),))]
        yield Grid(table.title if is_heading else "Its points", table.header, cells)
    if evaluated := tuple(_evaluated(claim, evidence, typeset)):
        yield Grid("At this point", ("", "Expression", "Value"), evaluated)
    if verdict.kind == "refuted":
        yield from pictures(claim, verdict, typeset)
        if script := script_for(claim, verdict):
            yield Listing("A script that checks this without lemmacheck", "python", script, script_name)
        else:
            yield Paragraph(
                ("Written out, this point is too long for a script. ", Mono("--save"), " stores it in full.")
            )


def _is_short(values: Mapping[str, Any]) -> bool:
    return sum(len(f"{name} = {nested(value)}, ") for name, value in values.items()) <= _MOST_IN_A_SENTENCE and not any(
        isinstance(value, Mapping) or "[[" in nested(value) for value in values.values()
    )


def _assignments(claim: Claim, values: Mapping[str, Any], typeset: Typesetter) -> Iterator[Inline]:
    for position, (name, value) in enumerate(values.items()):
        yield from [", "] * bool(position)
        match _name(claim, name, typeset), _value(value):
            case Math(left), Math(right):
                yield Math(f"{left} = {right}")
            case _:
                yield Mono(f"{name} = {nested(value)}")


def _paragraph(claim: Claim, verdict: Verdict, evidence: Evidence, typeset: Typesetter) -> Iterator[Inline]:
    witness = verdict.witness or {}
    how = "stated here" if claim.relation in ("repair", "instance") else "transcribed"
    subject = f"The {_SUBJECTS.get(claim.relation, 'claim')} as {how}"
    yield f"{subject} {'fails' if verdict.kind == 'refuted' else 'has no value'}"
    if verdict.family:
        yield " for every choice of its constants: take "
        yield from _assignments(claim, verdict.family, typeset)
        yield from (", and let ", Math("t"), " grow. One member of this family is given below")
        if unnamed := [name for name in witness if name not in typeset.statement.variables]:
            yield f", with {' and '.join(unnamed)} for what the statement leaves unnamed"
    elif witness and _is_short(witness) and not verdict.tables:
        yield " at "
        yield from _assignments(claim, witness, typeset)
    elif witness:
        yield " at the point given below"
    yield ". "
    assumed = not isinstance(claim, TextClaim) or claim.written.assumptions
    opening = "Every assumption holds there, but" if assumed and witness else "There" if witness else "As it stands,"
    if evidence.cause:
        yield f"{opening} evaluating it meets {evidence.cause}. "
    elif failure := evidence.failure:
        yield from (f"{opening} it needs ", *_failure(failure))
    elif isinstance(claim, TextClaim) and (numbers := _in_numbers(claim.written.goal, evidence.sides)):
        yield from (f"{opening} it needs ", numbers, ". ")
    if claim.relation == "step" or (getattr(claim, "is_part_of_chain", False) and not claim.links):
        yield "This concerns one step of the derivation; the conclusion may still hold. "


def _failure(failure: Failure) -> Iterator[Inline]:
    left, right = (_number(side.lstrip("~")) for side in (failure.left, failure.right))
    yield Math(f"{left} {RELATIONS[failure.relation]} {right}")
    yield f" at entry {', '.join(map(str, failure.entry))} (counting from 0)" if failure.entry else ""
    if failure.gap == "0":
        yield ", and the two sides are equal. "
    else:
        yield from (
            ", which is off by " + "about " * failure.gap.startswith("~"),
            Math(f"{_number(failure.gap)}"),
            ". ",
        )


def _name(claim: Claim, name: str, typeset: Typesetter) -> Math | Mono:
    is_own = isinstance(claim, TextClaim) and name in claim.statement.variables and "." not in name
    return Math(typeset.name(name)) if is_own else Mono(name)


def _number(text: str) -> str | None:
    """A number from a witness or from evidence. None for any other text."""
    if decimal := _DECIMAL.fullmatch(text):
        return scientific(re.sub(r"(\.[0-9]*[1-9])0+(?=e|$)|\.0*(?=e|$)", lambda found: found[1] or "", decimal[1]))
    if fraction := re.fullmatch("(-?)([0-9]+)/([0-9]+)", text):
        return rf"{fraction[1]}\tfrac{{{fraction[2]}}}{{{fraction[3]}}}"
    try:
        statement = read_statement(text)
    except ClaimError:
        return None
    # A family's values depend on t.
    return Typesetter(statement)(statement.goal) if set(statement.variables) <= {"t"} else None


def _typeset(value: Any) -> str | None:
    if isinstance(value, str):
        return _number(value) if len(value) <= _MOST_TYPESET // 2 else None
    if not isinstance(value, list) or not value:
        return None
    rows = value if all(isinstance(row, list) for row in value) else [value]
    cells = [[_typeset(cell) if isinstance(cell, str) else None for cell in row] for row in rows]
    widest = max(sum(len(str(cell).partition("/")[0]) + 2 for cell in row) for row in rows)
    if any(None in row for row in cells) or max(len(rows), len(rows[0])) > _MOST_ROWS or widest > _MOST_TYPESET // 2:
        return None
    if rows is not value:
        return "(" + ", ".join(map(str, cells[0])) + ")"
    return r"\begin{pmatrix} " + r" \\ ".join(" & ".join(map(str, row)) for row in cells) + r" \end{pmatrix}"


def _value(value: Any) -> Math | Mono:
    if latex := _typeset(value):
        return Math(r"\approx " * ("~" in nested(value)) + latex)
    text = nested(value)
    return Mono(text if len(text) <= _MOST_TEXT else text[:_MOST_TEXT].rpartition(" ")[0] + " ...")


def _evaluated(claim: Claim, evidence: Evidence, typeset: Typesetter) -> Iterator[tuple[Text, ...]]:
    known = {**evidence.others, **evidence.sides}
    if not isinstance(claim, TextClaim):
        yield from ((("",), (Mono(text),), (_value(value),)) for text, value in known.items())
        return
    written = claim.written
    for name in written.values:
        if name in known:
            yield ("defined",), (Math(typeset.name(name)),), (_value(known[name]),)
    for assumption in written.assumptions:
        for part in [assumption] if isinstance(assumption, Compare) else conjuncts(assumption):
            numbers = _in_numbers(part, known)
            yield ("assumed",), (Math(typeset(part)),), ("holds: ", numbers) if numbers else ("holds",)
    sides = [("claimed", side.expr) for side in written.sides if side.in_goal]
    if isinstance(written.goal, Compare) and len(written.goal.terms) == 2:
        sides = list(zip(("left side", "right side"), written.goal.terms, strict=True))
    for label, expr in sides:
        if value := _value_of(expr, known):
            yield (label,), (Math(typeset(expr)),), (_value(value),)


def _value_of(term: Expr, known: Mapping[str, Any]) -> Any:
    return show(term) if isinstance(term, Number) else known.get(show(term))


def _in_numbers(condition: Expr, known: Mapping[str, Any]) -> Math | None:
    """The comparison with values for its terms."""
    if not isinstance(condition, Compare) or not set(condition.relations) <= RELATIONS.keys() - {"<~", ">~"}:
        return None
    values = [_typeset(_value_of(term, known)) for term in condition.terms]
    rounded_alike = any(
        a == b and "=" not in rel for (a, b), rel in zip(pairwise(values), condition.relations, strict=True)
    )
    if None in values or rounded_alike:
        return None
    links = [f" {RELATIONS[rel]} {value}" for rel, value in zip(condition.relations, values[1:], strict=True)]
    return Math(str(values[0]) + "".join(links))
