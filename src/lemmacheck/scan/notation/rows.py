"""Questions about a row of factors that its shape alone answers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lark import Token

from lemmacheck.reading.latex.names import Symbol, symbol_of
from lemmacheck.reading.latex.syntax import (
    Factor,
    Node,
    bracket,
    kind,
    lone_factor,
    parts,
    row_of_factors,
)
from lemmacheck.scan.notation.spelling import sign
from lemmacheck.scan.notation.tokens import decorated

if TYPE_CHECKING:
    pass

BUILT_IN = (
    "log",
    "ln",
    "exp",
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
    "arctan",
    "arcsin",
    "arccos",
    "max",
    "min",
)
OF_MATRICES = ("tr", "Tr", "trace", "det")
KNOWN_FUNCTIONS = (*BUILT_IN, *OF_MATRICES)


def name_of(symbol: Symbol) -> str:
    text = sign(symbol.token)
    for decoration in ("",) * symbol.bold + tuple(symbol.suffixes):
        text = decorated(text, decoration)
    return text + "′" * symbol.primes


def group_after(row: list[Node], among: str = "([") -> Node | None:
    atom = row[0].children[0] if row and kind(row[0]) == "factor" else None
    while atom is not None and bracket(atom) == "brace" and len(inner := row_of_factors(atom) or []) == 1:
        atom = inner[0].children[0] if len(inner[0].children) == 1 else None
    return atom if atom is not None and bracket(atom) in tuple(among) else None


def script_tokens(sort: str, script: Node) -> list[Node]:
    return [script] if kind(script) == "MARK" else [Token("SCRIPT", sort), script]


def is_list(atom: Node) -> bool:
    """A set, a tuple or an interval."""
    if bracket(atom) not in ("(", "[", "{"):
        return False
    clauses, separators = parts(contents(atom))
    is_fraction = separators in (["/"], ["binomial"])
    return (bool(separators) and not is_fraction) or kind(clauses[0]) != "sum"


def starts_row(row: list[Node]) -> bool:
    """Whether a factor follows, and no operator."""
    return bool(row) and kind(row[0]) == "factor"


def holds_one_symbol(group: Node, has_power: bool) -> bool:
    """Nobody brackets a lone symbol in order to multiply by it, unless to raise one that has a superscript."""
    inner = row_of_factors(contents(group)) or []
    is_call = (
        len(inner) == 2
        and len(inner[1].children) == 1
        and (args := group_after(inner[1:], "(")) is not None
        and (is_list(args) or holds_one_symbol(args, False))
    )
    if len(inner) != 1 + (is_call and not has_power):
        return False
    held = Factor.of(inner[0])
    sorts = {sort for sort, _ in held.scripts}
    is_one = kind(held.atom) == "NUMBER" or symbol_of(held) is not None
    return is_one and not (has_power and sorts - {"_"}) and not sorts & {"top", "!"}


def contents(group: Node) -> Node:
    """What stands between the brackets, without any braces around all of it."""
    items = group.children[1]
    while (inner := _in_braces(items)) is not None:
        items = inner
    return items


def _in_braces(items: Node) -> Node | None:
    for _ in ("items", "sum", "term", "factor"):
        if isinstance(items, Token) or len(items.children) != 1:
            return None
        items = items.children[0]
    return items.children[1] if bracket(items) == "brace" else None


def clauses_of(script: Node) -> list[Node]:
    while bracket(script) in ("brace", "matrix"):
        inner = lone_factor(script.children[1])
        if inner is None or len(inner.children) > 1 or bracket(inner.children[0]) not in ("brace", "matrix"):
            return parts(script.children[1])[0]
        script = inner.children[0]
    return [script]
