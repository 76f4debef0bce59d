"""Finds the variables that an operator binds, and how many of the terms after it they reach."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from lark import Token

from lemmacheck.reading.latex import integrals
from lemmacheck.reading.latex.names import symbol_of
from lemmacheck.reading.latex.syntax import (
    Factor,
    Node,
    Tree,
    bracket,
    kind,
    leaves,
    lone_factor,
    parts,
)
from lemmacheck.reading.latex.vocabulary import BIG_OPERATORS

if TYPE_CHECKING:
    from lemmacheck.reading.latex.formulas import Reading

BINDERS = (*BIG_OPERATORS, "lim")
# An operator or a quantifier is not looked for beyond so many terms or clauses.
FARTHEST = 40


def clauses_of(below: Node) -> list[Node]:
    while bracket(below) == "brace":
        clauses = parts(below.children[1])[0]
        inner = lone_factor(below)
        if inner is None or len(inner.children) > 1 or bracket(inner.children[0]) != "brace":
            return clauses
        below = inner.children[0]
    return [below]


def letters_in(node: Node) -> list[str]:
    return [str(leaf) for leaf in leaves(node) if leaf.type == "LETTER"]


def binder_of(node: Node) -> tuple[str, set[str]] | None:
    """If the node is a big operator with a subscript: its word, and the letters that it binds."""
    symbol = symbol_of(Factor.of(node)) if kind(node) == "factor" else None
    if not symbol or symbol.subscript is None or symbol.base not in (*BINDERS, "E_bb"):
        return None
    letters: set[str] = set()
    for clause in clauses_of(symbol.subscript):
        terms = clause.children[::2] if kind(clause) == "chain" else [clause]
        letters.update(*(letters_in(term)[:1] for term in terms[1:-1] or terms[:1]))
        if kind(clause) == "chain":
            break
    return symbol.base, letters


def free_uses(node: Node, letters: set[str], in_subscript: bool = False) -> Iterator[bool]:
    """For each use of the letters that no operator binds, whether it is in a subscript."""
    if not isinstance(node, Tree):
        yield from [in_subscript] * (node.type == "LETTER" and node in letters)
        return
    for before, child in pairwise([None, *node.children]):
        if kind(node) == "term" and (binder := binder_of(child)):
            letters = letters - binder[1]
        yield from free_uses(child, letters, in_subscript or (isinstance(before, Token) and before == "_"))


def with_reach(reading: Reading, pieces: list[Node]) -> list[Node]:
    """Brackets the later terms of a sum into an operator, where they have no other reading."""
    terms = [at for at, piece in enumerate(pieces) if kind(piece) == "term"]
    for position, at in enumerate(terms[:-1], 1):
        row, later = pieces[at].children, terms[position : position + FARTHEST]
        for start, node in enumerate(row):
            last, after, rest = None, list[Node](), row[start + 1 :]
            if kind(node) == "factor" and node.children[0] == "int" and integrals.differential_in(rest) is None:
                last = next((i for i in later if integrals.differential_in(pieces[i].children) is not None), None)
                after = pieces[last].children[integrals.differential_in(pieces[last].children) :] if last else []
            elif (binder := binder_of(node)) and not (at and pieces[at - 1] == "-" and rest):
                # With nothing before the sign, the operator's first term begins with it.
                last = _last_reached(reading, binder, {i: pieces[i] for i in later}) or (None if rest else later[0])
            if last and (final := pieces[last].children[: -len(after) or None]):
                inside: list[Node] = [*[Tree("term", rest)] * bool(rest), *pieces[at + 1 : last], Tree("term", final)]
                opener, closer = (Token(end, "(", reading.place(inside[0]).offset) for end in ("OPEN", "CLOSE"))
                body: Node = Tree("factor", [Tree("group", [opener, Tree("items", [Tree("sum", inside)]), closer])])
                joined = Tree("term", [*row[: start + 1], body, *after])
                return [*pieces[:at], joined, *with_reach(reading, pieces[last + 1 :])]
    return pieces


def _last_reached(reading: Reading, binder: tuple[str, set[str]], later: dict[int, Node]) -> int | None:
    """A sum takes the next terms while its index is their subscript, and an extreme all that use its variable."""
    word, letters = binder
    letters = {letter for letter in letters if not reading.knows(letter)}
    uses = {at: list(free_uses(term, letters)) for at, term in later.items()}
    if word not in ("sum", "prod", "E_bb"):
        return max((at for at in later if uses[at]), default=None)
    gap = min((at for at in later if not any(uses[at]) or word != "sum"), default=max(later) + 1)
    return max((at for at in later if at < gap), default=None)
