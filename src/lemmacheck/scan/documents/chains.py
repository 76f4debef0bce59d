"""Decides which segments of a formula go on with a chain, which begin one, and which stand beside the chains."""

import re
from dataclasses import dataclass, field
from typing import Literal

from lemmacheck.scan.documents import vocabulary as words
from lemmacheck.scan.documents.atoms import LAYOUT, Atom, Kind, atoms_of
from lemmacheck.scan.documents.segments import CONDITION, Segment, is_dots, number_rows, phrase, segments_of, space_at
from lemmacheck.syntax.macros.tokens import Token

NoteKind = Literal["condition", "label", "remark", "intertext"]
_BOUNDS = ("<", ">", r"\le", r"\ge", r"\in")
_PUNCTUATION = {",", ";", ".", ":"}


@dataclass
class Draft:
    """A chain, still as atoms. One that `leads` begins its row or follows a connective, so a later row may go on."""

    connective: str
    leads: bool
    terms: list[list[Atom]] = field(default_factory=lambda: [[]])
    relations: list[Atom] = field(default_factory=list)

    def add(self, segment: Segment, glue: str = " ") -> None:
        # Some authors end a row with a sign, and repeat it at the start of the next.
        earlier = self.terms[-1] or self.relations
        if earlier and "row" in segment.before and self.is_unfinished and earlier[-1].value == segment.first.value:
            (self.terms[-1] or self.terms).pop()
            self.relations = self.relations[: len(self.terms) - 1]
        if self.terms[-1]:
            self.terms[-1].append(space_at(segment.first, glue))
        for index, atom in enumerate(segment.atoms):
            if index in segment.cuts:
                self.relations.append(atom)
                self.terms.append([])
            elif self.terms[-1] or atom.kind != Kind.SPACE:
                self.terms[-1].append(atom)

    def for_each_subject(self) -> list["Draft"]:
        r"""`a, b > 0` bounds both, but `x_n, n \ge 0` gives the range of an index."""
        subjects: list[list[Atom]] = [[]]
        for atom in self.terms[0]:
            if atom.kind == Kind.SPACE and atom.tokens[0].text == ", ":
                subjects.append([])
            else:
                subjects[-1].append(atom)
        if len(subjects) == 1 or [relation.value in _BOUNDS for relation in self.relations] != [True]:
            return [self]
        *earlier, last = (
            {t.text for atom in each if atom.kind not in LAYOUT for t in atom.tokens} for each in subjects
        )
        if len(last) == 1 and any(last <= texts for texts in earlier):
            return [self]
        return [
            Draft(self.connective, self.leads, [subject, self.terms[1]], self.relations)
            for subject in subjects
            if subject and not is_dots(subject)
        ]

    def skip_dots(self) -> None:
        r"""`a \le \dots \le b` says that a is at most b."""
        for at in reversed(range(1, len(self.relations))):
            if is_dots(self.terms[at]) and self.relations[at - 1].value == self.relations[at].value:
                del self.terms[at], self.relations[at - 1]

    @property
    def is_unfinished(self) -> bool:
        return not self.terms[-1] or self.terms[-1][-1].kind == Kind.OPERATOR


@dataclass
class Aside:
    """A note, still as the tokens of prose."""

    kind: NoteKind
    row: int
    tokens: list[Token] = field(default_factory=list)
    awaits_formula: bool = False
    # After "subject to", every later row is a constraint too.
    lists_constraints: bool = False

    def add_words(self, atom: Atom) -> None:
        self.tokens += [atom.tokens[0]._replace(text=" "), *atom.inner]

    def add_formula(self, atoms: list[Atom], glue: str = " ") -> None:
        """Formulas that follow each other, as in a list, make one."""
        tokens = [token for atom in atoms for token in atom.tokens]
        opening, closing = tokens[0]._replace(text=r"\("), tokens[-1]._replace(text=r"\)")
        if self.tokens and self.tokens[-1].text == r"\)":
            self.tokens[-1:] = [opening._replace(text=glue), *tokens, closing]
        else:
            self.tokens += [opening._replace(text=" "), opening, *tokens, closing]


class Cutter:
    def __init__(self, tokens: list[Token], environment: str) -> None:
        self.atoms = atoms_of(tokens)
        number_rows(self.atoms)
        self.is_one_formula = environment.startswith("multline")
        self.segments = segments_of(self.atoms, columns_part="eqnarray" not in environment)
        self.drafts: list[Draft] = []
        self.asides: list[Aside] = []
        self.current: Draft | None = None
        self.aside: Aside | None = None
        self.connective = ""
        for index, segment in enumerate(self.segments):
            if (
                "row" in segment.before
                and self.aside
                and not (self.aside.awaits_formula or self.aside.lists_constraints)
            ):
                self.aside = None
            if segment.is_words:
                self._words(segment, self.segments[index + 1 : index + 2])
            elif not self._omits_rows(segment, self.segments[index + 1 : index + 2]):
                self._mathematics(segment, self.segments[index + 1 : index + 4])
        for draft in self.drafts:
            draft.skip_dots()

    def _omits_rows(self, segment: Segment, following: list[Segment]) -> bool:
        """Whether it is a row of dots between two whole rows."""
        if not (segment.is_dots and "row" in segment.before and self.current and self.current.relations):
            return False
        is_whole = all("row" in other.before and other.first.kind != Kind.OPERATOR for other in following)
        return is_whole and not self.current.is_unfinished

    def _open_aside(self, kind: NoteKind, segment: Segment) -> Aside:
        if not self.aside or (kind, self.aside.kind) == ("condition", "remark"):
            self.aside = Aside(kind, segment.first.row)
            self.asides.append(self.aside)
        return self.aside

    def _words(self, segment: Segment, following: list[Segment]) -> None:
        atom = segment.first
        if atom.kind == Kind.QUANTIFIER:
            aside = self._open_aside("condition", segment)
            aside.add_formula([atom], ", ")
            aside.awaits_formula = True
            return
        said = phrase(atom)
        connective = (
            atom.value if atom.kind == Kind.CONNECTIVE else words.CONNECTING_WORDS.get(said.lower().strip(".,: "))
        )
        bounded = bool(following) and (following[0].is_bound or not following[0].cuts)
        in_aside = self.aside and connective in ("and", "or") and (bounded or "gap" not in segment.before)
        if connective and not in_aside and not (connective == "where" and bounded):
            self.connective, self.current, self.aside = connective, None, None
            if atom.kind == Kind.CONNECTIVE and atom.inner:
                self.asides.append(Aside("remark", atom.row, atom.inner))
        elif said.strip(".,; "):
            aside = self._open_aside("condition" if CONDITION.match(said) else "remark", segment)
            aside.add_words(atom)
            aside.lists_constraints |= bool(re.match(r"(?i)s\. ?t\b|subject to", said)) and "row" in segment.before
            goes_on = following and "row" not in following[0].before and said[-1] not in ")]:"
            apart = following and "gap" in following[0].before and aside.kind == "remark"
            aside.awaits_formula = bool(goes_on and not apart)

    def _mathematics(self, segment: Segment, following: list[Segment]) -> None:
        before, aside = segment.before, self.aside
        starts_with_relation = segment.cuts[:1] == [0]
        goes_on = starts_with_relation or segment.first.kind == Kind.OPERATOR
        if aside and not (goes_on and before & {"row", "&"}) and self._belongs_to(aside, segment, following):
            aside.add_formula(segment.atoms, ", " if before & {",", "row"} else " : " if ":" in before else " ")
            aside.awaits_formula = False
            return
        self.aside = None
        if goes_on and not self.connective and (draft := self._continued(segment)):
            self.current = draft
            draft.add(segment)
        elif self.current and not aside and (glue := self._glue(self.current, segment, following)):
            self.current.add(segment, glue)
        elif kind := self._aside_kind(segment, following):
            self._open_aside(kind, segment).add_formula(segment.atoms)
        else:
            leads = bool(self.connective and self.connective != "where") or "&" in before or "row" in before
            aligned = bool(segment.cuts) and segment.atoms[segment.cuts[0]].column > segment.first.column
            self.current = Draft(self.connective, leads or aligned or not self.drafts)
            self.current.add(segment)
            self.drafts.append(self.current)
            self.connective = ""

    def _belongs_to(self, aside: Aside, segment: Segment, following: list[Segment]) -> bool:
        if aside.kind == "condition" and (aside.lists_constraints or _is_range(segment, following)):
            return True
        if aside.awaits_formula or not segment.before - {"&"}:
            return aside.awaits_formula or not segment.cuts or segment.first.tokens[0].text == ")"
        if not self._follows_chain(segment) and not (following and "row" not in following[0].before):
            # After a leading quantifier, the last formula of the row is the claim.
            return not self._is_quantified(aside) and aside.kind == "condition"
        if not self._follows_chain(segment):
            return "," in segment.before and "gap" not in segment.before and (segment.is_bound or not segment.cuts)
        return not segment.cuts or segment.is_bound or "gap" not in segment.before or _is_range(segment, following)

    def _is_quantified(self, aside: Aside) -> bool:
        return not self.drafts or any(token.text in words.QUANTIFIERS for token in aside.tokens[:3])

    def _follows_chain(self, segment: Segment) -> bool:
        """Whether a relation has been stated in this row."""
        draft = self.current
        if not (draft and draft.relations):
            return False
        return (draft.terms[-1] or draft.relations)[-1].row == segment.first.row

    def _continued(self, segment: Segment) -> Draft | None:
        """The chain that a segment goes on with, if it begins with a relation or an operator."""
        draft = self.current
        if not draft:
            return None
        if segment.cuts and segment.cuts[0] and not draft.is_unfinished and self._begins_with_sign(draft, segment):
            return None
        if "row" not in segment.before and not {"gap", "&"} <= segment.before:
            return None if segment.cuts[:1] != [0] and segment.before & _PUNCTUATION and segment.cuts else draft
        leading = [other for other in self.drafts[-6:] if other.leads and other.relations]
        if not draft.relations or not leading:
            return draft
        beside = [other for other in leading if other.relations[-1].row >= leading[-1].relations[0].row]
        in_column = [other for other in beside if other.relations[-1].column // 2 == segment.first.column // 2]
        return (in_column or leading)[-1]

    def _begins_with_sign(self, draft: Draft, segment: Segment) -> bool:
        """Whether the sign in `- a = b` begins a formula of its own."""
        if segment.first.value not in ("-", "+", "−") or not draft.relations:
            return False
        if segment.before & _PUNCTUATION or "row" not in segment.before:
            return segment.before != {"space"}
        if self.is_one_formula or segment.first.value == "+":
            return False
        if segment.atoms[segment.cuts[0]].column > segment.first.column:
            return True
        is_flush = bool(draft.terms[0]) and draft.terms[0][0].column == segment.first.column
        return is_flush and "gap" not in segment.before and draft.relations[-1].column == segment.first.column

    def _glue(self, draft: Draft, segment: Segment, following: list[Segment]) -> str:
        """What joins a segment that begins with an operand to the term before it, or nothing if it stands apart."""
        before = segment.before
        if draft.is_unfinished and not before & _PUNCTUATION:
            return " "
        related = bool(segment.cuts) or any(
            other.cuts[:1] == [0] and "row" not in other.before for other in following[:1]
        )
        if not draft.relations:
            if "row" in before:
                return " " if not before & _PUNCTUATION and (self.is_one_formula or not related) else ""
            if before & _PUNCTUATION:
                return "" if "gap" in before or before & {";", "."} else ", " if "," in before else " : "
            return " "
        if before - {"&"} == {"space"}:
            return "" if segment.is_bound or _is_range(segment, following) else " "
        begins_list = _list_leads_to_relation(following) and not _has_dots(draft.terms[-1], segment)
        if related or ("row" not in before and (segment.is_parenthetical or (begins_list and "gap" in before))):
            return ""
        if "row" in before:
            return "" if before & _PUNCTUATION or (not segment.first.column and draft.relations[-1].column) else " "
        if before & _PUNCTUATION:
            return (
                "" if "gap" in before or begins_list else ", " if "," in before else " : " if ":" in before else " . "
            )
        # It may be a factor or a remark, so the gap stays for the reader of formulas to see.
        return r" \quad "

    def _aside_kind(self, segment: Segment, following: list[Segment]) -> NoteKind | None:
        if self.connective:
            return None
        if not self._follows_chain(segment):
            is_name = segment.is_parenthesised and len(segment.atoms) < 6 and bool(following)
            apart = is_name and "gap" in following[0].before and following[0].first.kind == Kind.MATH
            return "remark" if apart and "row" not in following[0].before else None
        if segment.is_parenthesised:
            inner = next(atom for atom in segment.atoms[1:] if atom.kind != Kind.SPACE)
            is_reason = inner.kind == Kind.TEXT and not CONDITION.match(phrase(inner))
            restricts = any(atom.kind in (Kind.RELATION, Kind.QUANTIFIER, Kind.TEXT) for atom in segment.atoms)
            return "condition" if restricts and not is_reason and inner.tokens[0].text != r"\because" else "remark"
        if segment.first.tokens[0].text == r"\because":
            return "remark"
        return "condition" if not segment.cuts or segment.is_bound or _is_range(segment, following) else None


def _list_leads_to_relation(following: list[Segment]) -> bool:
    r"""Whether a term and those after it are the left side of one relation, as in `u, w \in S`."""
    last = next((other for other in following if other.cuts or other.before != {","}), None)
    return last is not None and bool(last.cuts) and last.before == {","}


def _has_dots(term: list[Atom], segment: Segment) -> bool:
    return any(atom.tokens[0].text in (*words.DOTS, ".") for atom in (*term, *segment.atoms))


def _is_range(segment: Segment, following: list[Segment]) -> bool:
    r"""`t = 1, \dots, T` or `i = 1, 2`."""
    text = "".join(token.text for atom in segment.atoms for token in atom.tokens)
    listed = bool(following) and following[0].before == {","} and not following[0].cuts and not following[0].is_words
    return bool(re.match(r"\\?[a-z]+ ?= ?[0-9a-z]", text)) and len(text) < 24 and (listed or _has_dots([], segment))
