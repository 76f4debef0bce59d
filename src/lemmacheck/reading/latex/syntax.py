"""Runs the grammar, and gives its trees a few questions that every later stage asks."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import lark
from lark import Lark, Token, UnexpectedToken
from lark.lexer import Lexer

from lemmacheck.errors import ClaimError, Place
from lemmacheck.reading.latex.tokens import Tokeniser

Node: TypeAlias = Any  # A lark tree or token: the grammar fixes which, where a type checker cannot see it.


class Tree(lark.Tree[Token]):
    """It is never changed, so it keeps its tokens. Like a token, it has its kind in `type`."""

    children: list[Node]

    def __init__(self, data: str, children: list[Node], meta: Any = None) -> None:
        self.type = self.data = str(data)
        self.children, self._meta = children, meta
        self.tokens: list[Token] | None = None


class _Tokenised(Lexer):
    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, tokens: list[Token]) -> Iterator[Token]:  # type: ignore[override]
        return iter(tokens)


@cache
def grammar() -> Lark:
    rules = Path(__file__).with_name("grammar.lark").read_text("utf-8")
    return Lark(rules, parser="lalr", lexer=_Tokenised, tree_class=Tree)


def structure(text: str, field: str, names: Container[str]) -> Node:
    """The formula's `items`. `names` are the words of several letters that stand for one thing."""
    tokens = Tokeniser(text, field, names).run()
    try:
        return grammar().parse(tokens).children[0]
    except UnexpectedToken as error:
        if error.token.type == "$END":
            place = Place(field, text, len(text.rstrip().rstrip("$")))
            raise ClaimError("the formula ends too early", "Complete it here.", place) from None
        remedy = "Something is missing before it. Put braces around a script or an argument of several symbols."
        raise ClaimError(
            "this symbol cannot stand here", remedy, Place(field, text, error.token.start_pos or 0)
        ) from None


def kind(node: Node) -> str:
    """The rule of a tree, or the type of a token."""
    return node.type


def leaves(node: Node) -> Iterator[Token]:
    if not isinstance(node, Tree):
        return iter((node,))
    if node.tokens is None:
        node.tokens, pending = [], [node]
        while pending:
            if not isinstance(current := pending.pop(), Tree):
                node.tokens.append(current)
            elif current.tokens and current is not node:
                node.tokens += current.tokens
            else:
                pending += current.children[::-1]
    return iter(node.tokens)


def bracket(node: Node) -> str:
    """The kind of bracket around a group, or "" for any other atom."""
    return node.children[0].value if node.type == "group" else ""


def parts(items: Node) -> tuple[list[Node], list[Node]]:
    """The clauses of `items`, and what separates them."""
    return [c for c in items.children if isinstance(c, Tree)], [c for c in items.children if isinstance(c, Token)]


def row_of_factors(node: Node) -> list[Node] | None:
    """The factors, if the node is a single product with no sign or operator in it. Braces are looked through."""
    while kind(node) != "term":
        if bracket(node) == "brace":
            node = node.children[1]
        elif kind(node) in ("items", "sum") and len(node.children) == 1:
            node = node.children[0]
        else:
            return None
    return list(node.children) if all(kind(child) == "factor" for child in node.children) else None


def lone_factor(node: Node) -> Node | None:
    factors = row_of_factors(node)
    return factors[0] if factors and len(factors) == 1 else None


def is_dots(node: Node) -> bool:
    return [leaf.type for leaf in leaves(node)] == ["DOTS"]


def spelling(node: Node) -> str:
    """The node's tokens run together, without braces: `op` for _{\\mathrm{op}}."""
    return "".join([leaf for leaf in leaves(node) if leaf != "brace" or leaf.type == "WORD"])


@dataclass
class Factor:
    """An atom with what hangs on it, in the order written: (`^`, atom), (`_`, atom), or a mark and its token."""

    atom: Node
    scripts: list[tuple[str, Node]] = field(default_factory=list)

    @classmethod
    def of(cls, node: Node) -> "Factor":
        atom, *rest = node.children
        if not rest:
            return cls(atom, [])
        pieces = iter(rest)
        return cls(atom, [(str(piece), next(pieces) if piece.type == "SCRIPT" else piece) for piece in pieces])

    def take(self, script: str) -> Node | None:
        """Removes the first script of this sort, and returns it."""
        for position, (sort, _) in enumerate(self.scripts):
            if sort == script:
                return self.scripts.pop(position)[1]
        return None
