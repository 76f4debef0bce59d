"""Groups a formula's atoms into segments: runs of mathematics or words, between the places where a chain might end."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from lemmacheck.scan.documents import vocabulary as words
from lemmacheck.scan.documents.atoms import LAYOUT, Atom, Kind
from lemmacheck.syntax.macros.tokens import joined

CONDITION = re.compile(
    r"\W*(if|for|when|whenever|where|provided|assuming|with|w\.? ?h?\.?p|s\.? ?t|subject to|such that|given|unless"
    r"|otherwise|else|as|a\.s|a\.e|almost|on|in|under|uniformly|over|at|up to|only|except|eventually|mod|modulo)\b",
    re.IGNORECASE,
)
_SHORT_TERM = 4


@dataclass
class Segment:
    """`before` holds what parts it from the segment before: `row`, `gap`, `space`, `&` and punctuation."""

    atoms: list[Atom]
    before: set[str] = field(default_factory=set)
    # The relations outside all brackets, by their index in `atoms`.
    cuts: list[int] = field(default_factory=list)
    is_words: bool = False

    @property
    def first(self) -> Atom:
        return self.atoms[0]

    @property
    def is_dots(self) -> bool:
        return is_dots(self.atoms)

    @property
    def is_parenthesised(self) -> bool:
        inside = _inside_brackets(self.atoms)
        return self.first.tokens[-1].text in "([" and len(inside) > 2 and all(inside[1:-1]) and not self.cuts

    @property
    def is_parenthetical(self) -> bool:
        """Whether it says something in parentheses, or is a tag such as (*), and so is no factor."""
        inner = [atom for atom in self.atoms[1:-1] if atom.kind not in LAYOUT]
        speaks = any(
            atom.kind in (Kind.RELATION, Kind.QUANTIFIER)
            or (atom.kind == Kind.TEXT and atom.value not in words.UPRIGHT)
            for atom in inner
        )
        return self.is_parenthesised and (speaks or len(inner) <= 2)

    @property
    def is_bound(self) -> bool:
        r"""Whether it looks like a side condition: `t \in [T]`, `0 < \eta \le 1`."""
        edges = [-1, *self.cuts, len(self.atoms)]
        sizes = [_size(self.atoms[start + 1 : stop]) for start, stop in pairwise(edges)]
        relations = {self.atoms[cut].value for cut in self.cuts}
        if relations <= {r"\in", r"\notin", r"\subseteq", r"\subset", r"\to"}:
            return bool(relations) and sizes[0] <= _SHORT_TERM
        return not relations & {"=", ":=", r"\gets"} and max(sizes) <= _SHORT_TERM


def is_dots(atoms: list[Atom]) -> bool:
    return [token.text in words.DOTS for atom in atoms if atom.kind not in LAYOUT for token in atom.tokens] == [True]


def _size(atoms: list[Atom]) -> int:
    return sum(1 + len(atom.tokens) // 6 for atom in atoms if atom.kind not in LAYOUT)


def phrase(atom: Atom) -> str:
    return " ".join(re.sub(r"\\[,;! ]|~|\\q?quad|\\(?:text..|rm|it|bf)\b|[{}]", " ", joined(atom.inner)).split())


def number_rows(atoms: list[Atom]) -> None:
    row = column = 0
    for atom in atoms:
        column += atom.kind == Kind.COLUMN
        atom.row, atom.column = row, column
        if atom.kind == Kind.ROW:
            row, column = row + 1, 0


def _rejoin_brackets(atoms: list[Atom]) -> None:
    r"""Drops the `\right.` and `\left.` that carry a bracket over a row break, and finds the brackets in <x, y>."""
    carried: list[Atom] = []
    for index, atom in enumerate(atoms):
        if atom.value == r"\right.":
            if index and atoms[index - 1].kind == Kind.ENVIRONMENT:
                atom.kind, atom.value = Kind.CLOSE, "{"
            else:
                carried.append(atom)
        elif atom.value == r"\left." and (earlier := [other for other in carried if other.row < atom.row]):
            carried = [other for other in carried if other is not earlier[-1]]
            atom.kind = earlier[-1].kind = Kind.SPACE
        elif atom.kind == Kind.RELATION and atom.value == "<":
            _pair_angles(atoms, index)
        elif atom.kind == Kind.TEXT and index and atoms[index - 1].tokens[0].text == "(":
            said = phrase(atom)
            if said.count(")") > said.count("("):
                # The parenthesis of a remark was opened outside its words, and is closed inside them.
                atom.inner = [*atoms[index - 1].tokens, *atom.inner]
                atoms[index - 1].kind = Kind.SPACE


def _pair_angles(atoms: list[Atom], index: int) -> None:
    following = range(index + 1, min(len(atoms), index + 60))
    end = next((at for at in following if atoms[at].kind == Kind.RELATION), index)
    if atoms[end].value != ">" or atoms[end].row != atoms[index].row:
        return
    if any(atom.value == "," for atom in atoms[index:end]):
        opens = not index or atoms[index - 1].kind in (Kind.RELATION, Kind.OPERATOR, Kind.OPEN)
        if opens or end + 1 == len(atoms) or atoms[end + 1].kind not in (Kind.MATH, Kind.OPEN):
            for atom, kind, text in ((atoms[index], Kind.OPEN, r"\langle"), (atoms[end], Kind.CLOSE, r"\rangle")):
                atom.kind, atom.value, atom.tokens = kind, "<", [atom.tokens[0]._replace(text=text)]


def _inside_brackets(atoms: list[Atom]) -> list[bool]:
    """A bracket with no partner encloses nothing, so that it spoils only its own term."""
    changes, opened = [0] * (len(atoms) + 1), list[int]()
    for index, atom in enumerate(atoms):
        if atom.kind == Kind.OPEN:
            opened.append(index)
        elif atom.kind == Kind.CLOSE:
            partner = next((at for at in reversed(opened[-4:]) if atoms[at].value == atom.value), None)
            if partner is not None:
                del opened[opened.index(partner) :]
                changes[partner + 1] += 1
                changes[index] -= 1
    inside, depth = [], 0
    for change in changes[:-1]:
        depth += change
        inside.append(depth > 0)
    return inside


def _is_words(atom: Atom, last: Atom | None, following: Atom | None, parted: bool) -> bool:
    r"""Whether a text speaks about the formula, as `\text{ for }` does, or is a name in it, as `\text{Var}` is."""
    said = phrase(atom)
    if last and last.kind in (Kind.RELATION, Kind.OPERATOR) and not parted:
        return False
    if following and following.row == atom.row and following.value in ("^", "_"):
        return False
    if said.lower().strip(".,:") in words.CONNECTING_WORDS or (CONDITION.match(said) and said[1:].islower()):
        return True
    if not said.strip(".,;") or (said.endswith(":") and parted):
        return True
    ends_row = following is None or following.row != atom.row or following.kind == Kind.PUNCTUATION
    if not ends_row and following and following.kind in (Kind.RELATION, Kind.OPERATOR):
        return said[0] in "([" and following.column > atom.column and last is not None and parted
    is_phrase = atom.value not in words.UPRIGHT and (" " in said or said[0] in "([\\" or said.lower() in _REASONS)
    return (is_phrase and (parted or ends_row or " " in joined(atom.tokens))) or (parted and ends_row)


def _is_tag(atom: Atom) -> bool:
    return atom.kind == Kind.TEXT and bool(re.fullmatch(r"\(\w{1,3}\)", phrase(atom)))


_REASONS = ("by", "since", "because", "using", "from")


def _is_in_number(atom: Atom, last: Atom | None, following: list[Atom]) -> bool:
    digits = "".join(other.tokens[0].text[0] for other in following if other.tokens[0].start - atom.tokens[0].start < 4)
    if atom.value == ".":
        return digits[:1].isdigit() or digits[:1] == "." or (last is not None and last.value == ".")
    return (
        atom.value == ","
        and last is not None
        and last.tokens[0].text.isdigit()
        and len(digits) == 3
        and digits.isdigit()
    )


def segments_of(atoms: list[Atom], columns_part: bool) -> list[Segment]:
    """With `columns_part`, every second `&` stands between two formulas, as in align."""
    solid = [atom for atom in atoms if atom.kind not in LAYOUT]
    _rejoin_brackets(solid)
    solid = [atom for atom in solid if atom.kind not in LAYOUT]
    segments: list[Segment] = []
    before: set[str] = set()
    spaces: list[Atom] = []
    seen = 0
    for atom, inside in zip(atoms, _inside_brackets(atoms), strict=True):
        kind = atom.kind
        if kind in LAYOUT:
            spaces.append(atom)
            if not inside:
                before |= _parting(atom, spaces, columns_part)
            continue
        last, following, seen = solid[seen - 1] if seen else None, solid[seen + 1 : seen + 4], seen + 1
        is_words = False
        if not inside and kind == Kind.PUNCTUATION:
            if not _is_in_number(atom, last, following) and not (following and following[0].value in ("^", "_")):
                before.add(atom.value if atom.value in ",;." else ":")
                continue
        elif not inside and kind == Kind.TEXT:
            parted = last is None or bool(before - {"&"})
            # Where the first row names a term, as (i) does, so do the later ones.
            is_name = parted and all(map(_is_tag, (atom, solid[0]))) and "row" in before
            is_words = not is_name and _is_words(atom, last, following[0] if following else None, parted)
        elif not inside:
            is_words = kind in (Kind.CONNECTIVE, Kind.QUANTIFIER)
        if is_words or not segments or segments[-1].is_words or before - {"&"}:
            segments.append(Segment([], before, is_words=is_words))
        elif spaces:
            segments[-1].atoms.append(space_at(atom))
        if kind == Kind.RELATION and not inside:
            segments[-1].cuts.append(len(segments[-1].atoms))
        segments[-1].atoms.append(atom)
        before, spaces = set(), []
    return segments


def space_at(atom: Atom, text: str = " ") -> Atom:
    return Atom(Kind.SPACE, [atom.tokens[0]._replace(text=text)], row=atom.row)


def _parting(atom: Atom, spaces: list[Atom], columns_part: bool) -> set[str]:
    if atom.kind == Kind.COLUMN:
        return {"gap", "&"} if columns_part and atom.column % 2 == 0 else {"&"}
    if atom.kind == Kind.THIN_SPACE:
        return {"space"} if any(other.kind == Kind.THIN_SPACE for other in spaces[-4:-1]) else set()
    return {"row"} if atom.kind == Kind.ROW else {"gap"} if atom.kind == Kind.GAP else set()
