"""Reads `% lemmacheck: for x = vector(d)`, and the names that comments give to a paper's symbols."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lemmacheck.errors import ClaimError
from lemmacheck.reading.latex.vocabulary import ACCENTS, GREEK
from lemmacheck.reading.statements import read_name
from lemmacheck.scan.documents.model import Directive
from lemmacheck.scan.notation.tokens import decorated, letter
from lemmacheck.syntax.tokens import spelled_out
from lemmacheck.syntax.tree import Expr
from lemmacheck.syntax.types import SQUARES, VECTORS, read_type


@dataclass(frozen=True)
class Declaration:
    """`condition` is that of an interval."""

    name: str
    stems: tuple[str, ...]
    rank: int
    condition: Expr | None
    is_rectangular: bool


@contextmanager
def reading_comment(comment: Directive) -> Iterator[None]:
    try:
        yield
    except ClaimError as error:
        raise error.within(comment.span.file, comment.span.line, None) from None


def latex_of(name: str) -> str:
    r"""`eta_t` as \eta_{t}, and `x_hat` as \hat{x}."""
    base, *rest = spelled_out(name).rstrip("'").split("_")
    text = _word(base)
    while rest and (rest[0] in ACCENTS.values() or rest[0] == "star"):
        text = f"{text}^*" if (mark := rest.pop(0)) == "star" else rf"\{mark}{{{text}}}"
    return text + "'" * name.count("'") + (f"_{{{','.join(map(_word, rest))}}}" if rest else "")


def _word(word: str) -> str:
    word = {"eps": "epsilon"}.get(word, word)
    return rf"\{word} " if word in GREEK else word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"


@functools.lru_cache(maxsize=256)
def declaration(comment: Directive) -> Declaration | None:
    if comment.verb != "for":
        return None
    with reading_comment(comment):
        if not (found := re.fullmatch(r"\s*([^=]+?)\s*=\s*\"?(.+?)\"?\s*", comment.text)):
            raise ClaimError("this comment gives no type", "Write `% lemmacheck: for x = vector(d)`.")
        name = spelled_out(read_name(found[1]))
        kind, condition = read_type(name, found[2], set())
        if kind.kind not in ("real", "int", "matrix", *VECTORS, *SQUARES):
            raise ClaimError(f"`scan` cannot use the type `{kind.kind}`", "Give a number, a vector or a matrix.")
        base, *rest = name.split("_")
        stem = functools.reduce(decorated, [mark for mark in rest if mark in (*ACCENTS.values(), "star")], letter(base))
        is_indexed = kind.span is not None or any(mark not in (*ACCENTS.values(), "star") for mark in rest)
        stems = [stem + "_"] if is_indexed else [stem, stem + "("]
        rank = 1 if kind.kind in VECTORS else 0 if kind.kind in ("real", "int") else 2
        return Declaration(
            name,
            (*stems, *(decorated(stem[0], "") + stem[1:] for stem in stems)),
            rank,
            condition,
            len(set(kind.args)) > 1,
        )
