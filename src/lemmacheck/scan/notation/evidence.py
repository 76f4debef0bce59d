"""What the shape of one formula shows of its symbols, before any is read."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from lemmacheck.reading.latex.names import Symbol, symbol_of
from lemmacheck.reading.latex.syntax import Factor, Node, Tree, bracket, kind, leaves, lone_factor, parts, spelling
from lemmacheck.scan.notation.rows import group_after, holds_one_symbol, is_list, is_positive_part, ranked_as, stem_of

USUAL_FUNCTIONS = ("f", "g", "h", "F", "ℓ", "ψ", "ϕ", "φ", "Φ", "Ψ", "f_", "F_", "ℓ_")
_ORDERS = {"<", "<=", ">", ">="}


@dataclass
class Evidence:
    """Stems that have arguments, are computed with, are only compared, must be numbers, or have an index above."""

    functions: set[str] = field(default_factory=set)
    values: set[str] = field(default_factory=set)
    compared: set[str] = field(default_factory=set)
    numbers: set[str] = field(default_factory=set)
    labelled: set[str] = field(default_factory=set)


def evidence_in(items: Node | None) -> Evidence:
    found, pending = Evidence(), [(items, False)] if items is not None else []
    while pending:
        node, is_compared = pending.pop()
        sort = kind(node)
        if sort == "sum":
            terms = [term for term in node.children if kind(term) == "term"]
            for term in terms:
                _note_term(found, term.children, len(node.children) > 1, is_compared)
            if len(terms) > 1 and any(map(_is_positive_number, terms)):
                found.numbers.update(_plain_factors(terms))
        elif sort == "pair" and node.children[0] == "/" and bracket(below := node.children[2]) == "brace":
            clauses = parts(below.children[1])[0]
            found.numbers.update(_plain_factors([t for c in clauses for t in c.children if kind(t) == "term"]))
        elif sort == "group" and bracket(node) == "|" and (inner := lone_factor(node.children[1])):
            symbol = _symbol_in(inner)
            if symbol and symbol.subscript is not None and not symbol.bold:
                found.numbers.add(ranked_as(symbol))
        if sort not in ("group", "items"):
            is_compared = sort in ("pair", "root") or (sort == "chain" and not _ORDERS.isdisjoint(parts(node)[1]))
        pending += [(child, is_compared) for child in node.children if isinstance(child, Tree)]
    return found


def _symbol_in(node: Node) -> Symbol | None:
    return symbol_of(Factor.of(node)) if kind(node) == "factor" else None


def _note_term(found: Evidence, row: list[Node], is_added: bool, is_compared: bool) -> None:
    for at, node in enumerate(row):
        if (symbol := _symbol_in(node)) is None or not (stem := stem_of(symbol)):
            continue
        if symbol.rest and _numbers_iterates(stem, symbol.rest[0]):
            found.labelled.add(stem)
        if (group := group_after(row[at + 1 : at + 2])) is not None and not is_positive_part(row[at + 1]):
            if is_list(group) or holds_one_symbol(group, has_power=len(row[at + 1].children) > 1):
                found.functions.add(stem)
        elif stem not in USUAL_FUNCTIONS and unicodedata.category(stem[0]) != "Sm":
            if is_added or len(row) > 1:
                found.values.add(stem)
            elif is_compared:
                found.compared.add(stem)


def _numbers_iterates(stem: str, script: tuple[str, Node]) -> bool:
    """Nobody raises to the power 0, and few raise a decorated letter or a Greek capital to the power k + 1."""
    text = spelling(script[1]) if script[0] == "^" else ""
    is_unusual = stem[0] in "ΨΦΔ" or any(map(unicodedata.combining, stem))
    return (text == "0" and stem[0] not in "eγρλβqr") or (is_unusual and text in ("k+1", "t+1"))


def _is_positive_number(term: Node) -> bool:
    return (
        len(term.children) == 1
        and kind(term.children[0].children[0]) == "NUMBER"
        and (spelling(term).isdigit() and spelling(term) != "0")
    )


def _plain_factors(terms: list[Node]) -> Iterator[str]:
    """The symbols of those terms that hold nothing else."""
    for term in terms:
        factors = [node for node in term.children if kind(node) != "factor" or kind(node.children[0]) != "NUMBER"]
        symbols = [*filter(None, map(_symbol_in, factors))]
        if len(symbols) == len(factors) and {"top", "T", "d", "partial", "nabla"}.isdisjoint(leaves(term)):
            yield from map(ranked_as, symbols)
