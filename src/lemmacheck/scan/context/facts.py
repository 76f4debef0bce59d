"""Gathers what a paper says, as comparisons: from its displays, its prose, and words such as "positive"."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from lemmacheck.errors import ClaimError
from lemmacheck.scan.context.moods import Mood, container, mood_after, mood_in, sentence_before
from lemmacheck.scan.documents.model import Block, Chain, Display, Document, Formula, Piece, Sentence, Span, Step, Text
from lemmacheck.scan.notation import binders
from lemmacheck.scan.notation.forms import atoms, bound_in, heading, headings, key, names, unknowns
from lemmacheck.scan.notation.reading import PaperReading
from lemmacheck.scan.notation.symbols import HOLE, Unknown, is_symbol, rank_of
from lemmacheck.scan.notation.tokens import letter
from lemmacheck.scan.notation.usage import Notation, Usage
from lemmacheck.syntax.building import ONE, ZERO
from lemmacheck.syntax.tree import Call, Compare, Each, Expr, Name, Number, call, compare, walk

RELATIONS = {"=": "==", "<": "<", ">": ">", r"\le": "<=", r"\ge": ">=", r"\ne": "!="}
DEFINING = dict.fromkeys((":=", "=:", r"\gets", r"\doteq", r"\equiv"), "==")
INDEX_LETTERS = frozenset("ijklmnrstℓτ")
_NOT_ASSERTED = ("implies", "implied by", "iff", "or")
_FOR_ALL = re.compile(r"(?i)(?:\\forall|\bfor (?:all|any|every|each)|\bany\b|\bevery\b)[^$]{0,30}?\$?([^$]*)")
_POSITIVE = (
    r"positive(?! (?:semi|def))|step[- ]?sizes?|learning rates?|temperature|radius|condition number"
    r"|smoothness (?:constant|parameter)"
)
_SIGN_BEFORE = re.compile(
    rf"(?i)\b(?:(?P<above>{_POSITIVE}|dimension|horizon|sample size)|(?P<from>non-?negative|diameter|variance|"
    r"Lipschitz constant|number of \w+))"
    r"(?: (?:of|is|constants?|numbers?|integers?|reals?|parameters?|scalars?|weights?))* ?$"
)
_SIGN_AFTER = re.compile(
    r"(?i)^(?:(?P<above>-(?:smooth|strongly|Lipschitz|gradient)| (?:is|are|be) (?:an? |the |some )?(?:strictly )?"
    rf"(?:{_POSITIVE}))|(?P<from> (?:is|are|be|denotes?) (?:an? |the |some )?(?:non-?negative|number of)))"
)
_SYMMETRIC = re.compile(r"(?i)symmetric|Hermitian|(?:semi-?)?definite|\bPSD\b|Laplacian|diagonal")


@dataclass(eq=False)
class Fact:
    """One comparison. It holds for all values of the `generic` names that meet the `guards`."""

    statement: Compare
    span: Span
    piece: Piece
    mood: Mood
    generic: frozenset[str] = frozenset()
    guards: tuple[Compare, ...] = ()
    # The steps that it would be wrong without.
    steps: Sequence[Step] = field(default=(), repr=False)
    is_definition: bool = False

    @cached_property
    def block(self) -> Block | None:
        return container(self.piece)

    @cached_property
    def bound(self) -> tuple[Expr, str, float] | None:
        return bound_in(self.statement)


class Facts:
    """`all` is in the order of the paper. `readings` has each step of a display, or why it cannot be read."""

    def __init__(self, document: Document, notation: Notation) -> None:
        self.document, self.notation = document, notation
        self.all: list[Fact] = []
        self.readings: dict[Step, Compare | str] = {}
        self.moods: dict[Step, Mood] = {}
        self.seen: set[str] = set()
        for piece in document.pieces:
            lead = sentence_before(document, piece)
            if isinstance(piece, Display):
                self.take_display(piece, lead)
            else:
                self.take_text(piece, piece, lead)

    def take_display(self, display: Display, lead: str) -> None:
        after = self.document.pieces[display.position + 1 : display.position + 2]
        trail = after[0].text if after and isinstance(after[0], Sentence) and after[0].continues else ""
        conditions = [note for note in display.notes if note.kind == "condition"]
        quantified = _quantified(" ".join([lead, trail, *(note.text for note in conditions)]))
        first = len(self.all)
        for note in display.notes:
            self.take_text(note, display, "for " if note.kind == "condition" else "since ", is_note=True)
        guards = [fact.statement for fact in self.all[first:] if fact.mood == "supposed"]
        guards += [
            f.statement
            for f in self.all[max(0, first - 6) : first]
            if f.piece.position == display.position - 1 and f.mood in ("supposed", "case")
        ]
        mood = mood_in(display, lead)
        for chain in display.chains:
            is_alternative = chain.followed_by in _NOT_ASSERTED[1:] or chain.connective in _NOT_ASSERTED[1:]
            own: Mood = "withheld" if is_alternative else "defined" if chain.connective == "where" else mood
            self.take_chain(chain, display, own, quantified, guards, display.problem)
            if chain.followed_by == "implies":
                self.moods |= dict.fromkeys(chain.steps, "case")

    def take_text(self, text: Text, piece: Piece, lead: str, is_note: bool = False) -> None:
        quantified, at = _quantified(text.text), 0
        for formula in text.formulas:
            start = max(at, text.text.find(f"${formula.latex}$", at))
            before, at = lead + text.text[:start], start + len(formula.latex) + 2
            if formula.problem:
                continue
            mood = mood_after(before) if is_note else mood_in(piece, before)
            self.take_words(formula, piece, before, text.text[at:])
            waiting: list[str] = []
            for chain in formula.chains:
                if not chain.steps:
                    waiting += chain.terms
                    continue
                is_alternative = chain.followed_by in _NOT_ASSERTED or chain.connective in _NOT_ASSERTED
                self.take_chain(chain, piece, "withheld" if is_alternative else mood, quantified, [], "", waiting)
                waiting = []

    def take_words(self, formula: Formula, piece: Piece, before: str, after: str) -> None:
        sign = _SIGN_BEFORE.search(before[-70:]) or _SIGN_AFTER.match(after)
        is_symmetric = _SYMMETRIC.search(before[-40:].rpartition("$")[2]) or (
            after.startswith((" is", " be", " are")) and _SYMMETRIC.search(after[:45].partition("$")[0])
        )
        if not sign and not is_symmetric:
            return
        subjects = [chain.terms[0] for chain in formula.chains if chain.terms] or formula.latex.split(",")
        for subject in self.notation.read(subjects[:1], piece.position) + self.notation.read(
            subjects[1:], piece.position
        ):
            if isinstance(subject, Expr) and is_symbol(subject):
                if sign and not rank_of(subject):
                    self.add(compare(subject, ">" if sign["above"] else ">=", ZERO), formula.span, piece, "supposed")
                elif is_symmetric and rank_of(subject) == 2:
                    self.add(compare(call("T", subject), "==", subject), formula.span, piece, "supposed")

    def take_chain(
        self,
        chain: Chain,
        piece: Piece,
        mood: Mood,
        quantified: set[str],
        guards: list[Compare],
        problem: str,
        subjects: Sequence[str] = (),
    ) -> None:
        if not chain.steps:
            return
        is_displayed = chain.display is not None and isinstance(piece, Display) and chain in piece.chains
        count = next((at + 1 for at, step in enumerate(chain.steps) if step.relation == r"\in"), len(chain.terms))
        sides = self.notation.read(chain.terms[:count], piece.position)
        sides += [ClaimError("a side is a set", "")] * (len(chain.terms) - count)
        links = [
            _link(step, left, right, problem) for step, (left, right) in zip(chain.steps, pairwise(sides), strict=False)
        ]
        first = links[0]
        defines = isinstance(first, Compare) and self.is_definition(chain.steps[0], first, mood)
        if is_displayed:
            self.readings |= dict(zip(chain.steps, links, strict=True))
            # What follows a definition in its chain is derived.
            derived: Mood = "asserted" if mood == "defined" or (mood != "withheld" and len(links) > 1) else mood
            self.moods |= {step: "defined" if step.relation in DEFINING else derived for step in chain.steps}
            self.moods[chain.steps[0]] = (
                "defined"
                if defines or chain.steps[0].relation in DEFINING
                else derived
                if mood != "defined" or len(links) > 1
                else "supposed"
            )
        self.seen.update(name for side in sides if isinstance(side, Expr) for name in headings(side))
        if mood == "withheld" and chain.steps[0].relation not in DEFINING:
            return
        found: list[tuple[Compare, Sequence[Step]]] = []
        reached: str | None = "=="
        for at, (step, link) in enumerate(zip(chain.steps, links, strict=True)):
            if step.relation == r"\in" and isinstance(sides[at], Expr):
                members = [sides[at], *(self.notation.read(subjects, piece.position) if at == 0 else ())]
                found += [
                    (bound, [step])
                    for member in members
                    if isinstance(member, Expr)
                    for bound in self.membership(member, step.right, piece)
                ]
            reached = _composed(reached, (RELATIONS | DEFINING).get(step.relation))
            if isinstance(link, Compare):
                found.append((link, [step]))
            start, end = sides[0], sides[at + 1]
            if at and reached and isinstance(start, Expr) and isinstance(end, Expr) and rank_of(start) == rank_of(end):
                found.append((compare(start, reached, end), chain.steps[: at + 1]))
        if isinstance(first, Compare) and len(links) == 1 and first.relations != ("==",):
            others = [side for side in self.notation.read(subjects, piece.position) if isinstance(side, Expr)]
            found += [
                (Compare((side, first.terms[1]), first.relations), chain.steps) for side in others if is_symbol(side)
            ]
        for statement, steps in found:
            is_definition = statement.relations == ("==",) and (
                (defines and statement.terms[0] is sides[0]) or (len(steps) == 1 and steps[0].relation in DEFINING)
            )
            generic = generic_names(statement, quantified, is_definition)
            own = tuple(guard for guard in guards if names(guard) & generic and guard.relations != ("==",))
            span = steps[-1].span if is_displayed else steps[0].span
            self.all.append(
                Fact(statement, span, piece, "defined" if is_definition else mood, generic, own, steps, is_definition)
            )

    def add(self, statement: Compare, span: Span, piece: Piece, mood: Mood) -> None:
        self.all.append(Fact(statement, span, piece, mood, generic_names(statement, set(), True)))

    def is_definition(self, step: Step, link: Compare, mood: Mood) -> bool:
        left, right = link.terms
        if link.relations != ("==",) or not is_symbol(left) or key(left) in atoms(right):
            return False
        is_recurrence = isinstance(left, Unknown) and heading(left) in headings(right) and "(" not in left.name
        is_new = heading(left) not in self.seen and mood == "asserted" and "⟦" not in heading(left)
        return (
            step.relation in DEFINING
            or mood in ("defined", "supposed")
            or is_new
            or (
                is_recurrence
                and len(step.chain.steps) == 1
                and mood == "asserted"
                and container(step.chain.display) is None
                if step.chain.display
                else False
            )
        )

    def membership(self, member: Expr, latex: str, piece: Piece) -> Iterator[Compare]:
        with contextlib.suppress(ClaimError):
            reading = PaperReading(self.notation.parse(latex), Usage(self.notation, piece.position))
            yield from binders.membership(reading, member, reading.items)

    def counts(self) -> Iterator[Fact]:
        """That the upper limit of a sum from 1 is at least 1, and that the index of a recurrence is at least 0."""
        for fact in self.all:
            for part in walk(fact.statement):
                match part:
                    case Each(_, (loop,)) if isinstance(loop.source, Call):
                        first, last = loop.source.args
                        if isinstance(last, Name) and first in (ZERO, ONE) and last.name in names(fact.statement):
                            yield Fact(compare(last, ">=", first), fact.span, fact.piece, "supposed")
                    case Unknown(template, (Call("+" | "-" as head, (Name(index), Number())), *_)) if (
                        f"_{{{HOLE}" in template
                    ):
                        if index in INDEX_LETTERS:
                            yield Fact(
                                compare(Name(index), ">=", ZERO if head == "+" else ONE),
                                fact.span,
                                fact.piece,
                                "supposed",
                            )


def _link(step: Step, left: Expr | ClaimError, right: Expr | ClaimError, problem: str) -> Compare | str:
    relation = (RELATIONS | DEFINING).get(step.relation)
    if step.problem or problem or relation is None:
        return step.problem or problem or f"the relation {step.relation} is not checked"
    if isinstance(left, ClaimError) or isinstance(right, ClaimError):
        return (left if isinstance(left, ClaimError) else right).problem  # type: ignore[union-attr]
    if rank_of(left) != rank_of(right) and ZERO not in (left, right):
        return "its sides are not both numbers, both vectors or both matrices"
    if relation[0] in "<>" and 2 in (rank_of(left), rank_of(right)):
        return "an inequality of matrices has several readings"
    return compare(right, relation, left) if step.relation == "=:" else compare(left, relation, right)


def _composed(first: str | None, second: str | None) -> str | None:
    if first is None or second is None or "!=" in (first, second):
        return None
    if "==" in (first, second):
        return first if second == "==" else second
    return min(first, second, key=len) if first[0] == second[0] else None


def _quantified(text: str) -> set[str]:
    listed = (re.split(r"\\in\b|[<>=:]|\\[lg]e", found[1])[0] for found in _FOR_ALL.finditer(text))
    return {letter(name.lstrip("\\")) for part in listed for name in re.findall(r"\\[A-Za-z]+|[A-Za-z]", part)}


def generic_names(statement: Compare, quantified: set[str], is_definition: bool) -> frozenset[str]:
    """The names that a use of it may replace: indices, the parameters of a definition, and those after "for all"."""
    symbols = list(unknowns(statement))
    arguments = {name for symbol in symbols for arg in symbol.args for name in names(arg)} & names(statement)
    shifted = {name for symbol in symbols for arg in symbol.args if isinstance(arg, Call) for name in names(arg)}
    found = {name for name in arguments if name in INDEX_LETTERS and (name != "n" or name in shifted)}
    found |= {name for name in arguments if name in quantified or _unbolded(name) in quantified}
    left = statement.terms[0]
    if is_definition and isinstance(left, Unknown):
        in_scripts = re.split(r"(?<![{^])[(\[]", left.name)[0].count(HOLE)
        found |= {
            arg.name
            for at, arg in enumerate(left.args)
            if isinstance(arg, Name) and (at >= in_scripts or arg.name in INDEX_LETTERS)
        }
    # A name that is also the stem of a symbol, as x is of x_i, cannot be replaced.
    return frozenset(
        name
        for name in found
        if not any(re.search(rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])", symbol.name) for symbol in symbols)
    )


def _unbolded(name: str) -> str:
    return unicodedata.normalize("NFKC", name)
