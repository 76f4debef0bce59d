"""What the letters and the neighbours of a symbol tell of its rank."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lemmacheck.reading.latex import products
from lemmacheck.reading.latex.names import Symbol, symbol_of
from lemmacheck.reading.latex.syntax import (
    Factor,
    Node,
    kind,
    leaves,
)
from lemmacheck.scan.notation.forms import heading
from lemmacheck.scan.notation.rows import group_after, name_of
from lemmacheck.scan.notation.symbols import (
    Unknown,
    is_symbol,
    rank_of,
)
from lemmacheck.scan.notation.tokens import letter
from lemmacheck.syntax.tree import Call, Expr, Name

if TYPE_CHECKING:
    from lemmacheck.scan.notation.reading import PaperReading

_USUAL_MATRICES, _USUAL_VECTORS = "ABHMPQUVWXSΣΛ", "xyzuvwbegpqθψϕφ"


def notice_neighbours(reading: PaperReading, value: Expr, row: list[Node]) -> None:
    """What stands beside an array, as A and x do in A x, is often one too."""
    if not row or kind(row[0]) != "factor":
        return
    following = symbol_of(Factor.of(row[0]))
    is_row = isinstance(value, Call) and value.head == "T" and rank_of(value) == 1
    if following is None or following.token.type != "LETTER":
        if is_row and group_after(row) is not None:
            reading.demand(products.unit(reading, list(row)), 1)
        elif not rank_of(value) and _holds_a_usual_matrix(value) and (group := group_after(row)) is not None:
            first = next((leaf for leaf in leaves(group) if leaf.type == "LETTER"), "")
            if reading.usage.rank(letter(first), 0) or reading.usage.rank(letter(first) + "_", 0):
                reading.demand(value, 2)
        return
    name, is_called = name_of(following), group_after(row[1:], "(") is not None
    stem = name + "_" * (following.subscript is not None)
    stem += "(" * (is_called and reading.usage.is_function(stem))
    if is_row or rank_of(value) == 2:
        if name[0].isupper() and not following.bold:
            reading.usage.demand(stem, 2) if is_row or name[0] in _USUAL_MATRICES else None
        elif (is_row or name[0] in _USUAL_VECTORS) and not following.bold:
            reading.usage.demand(stem, 1)
    elif _holds_a_usual_matrix(value) and reading.usage.rank(stem, usual_rank(following)):
        reading.demand(value, 2)


def _holds_a_usual_matrix(value: Expr) -> bool:
    if isinstance(value, Call) and value.head in ("+", "-", "*"):
        return _holds_a_usual_matrix(value.args[1])
    return is_symbol(value) and heading(value)[0] in _USUAL_MATRICES and "(" not in heading(value)


def usual_rank(symbol: Symbol) -> int:
    return (1 + letter(symbol.token)[0].isupper()) * (symbol.bold and symbol.token.type == "LETTER")


def starts_with_capital(value: Expr) -> bool:
    if isinstance(value, Call) and value.head in ("+", "-", "neg"):
        return starts_with_capital(value.args[0])
    if isinstance(value, Call) and value.head == "*":
        return starts_with_capital(value.args[1])
    return isinstance(value, (Name, Unknown)) and value.name[0].isupper()
