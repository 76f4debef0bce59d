"""What a symbol's letter, its neighbours and the terms that it is added to tell of its rank."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

from lemmacheck.reading.latex import products
from lemmacheck.reading.latex.names import Symbol, symbol_of
from lemmacheck.reading.latex.syntax import (
    Factor,
    Node,
    bracket,
    kind,
    leaves,
    spelling,
)
from lemmacheck.scan.notation.forms import heading, names, offset
from lemmacheck.scan.notation.rows import SEVERAL, group_after, name_of, ranked_as, stem_of
from lemmacheck.scan.notation.symbols import (
    BOUND,
    Unknown,
    is_symbol,
    rank_of,
)
from lemmacheck.scan.notation.tokens import letter
from lemmacheck.syntax.building import ZERO
from lemmacheck.syntax.tree import Call, Each, Expr, Name, Number

if TYPE_CHECKING:
    from lemmacheck.scan.notation.reading import PaperReading
    from lemmacheck.scan.notation.usage import Usage

# What a vector of one row is filed as. It is read as a transposed vector.
ROW = 3
_SELDOM_ARRAYS = "αγδεηκρστϵcnmkijtTLKN"
USUAL_MATRICES, USUAL_VECTORS = "ABHMPQUVWXSΣΛ", "xyzuvwbegpqθψϕφ"


def notice_neighbours(reading: PaperReading, value: Expr, row: list[Node]) -> None:
    """What stands beside an array, as A and x do in A x, is often one too."""
    if len(row) == 2 and kind(row[0]) == "TIMES" and row[0] == "." and rank_of(value) == 1:
        first = next((leaf for leaf in leaves(row[1]) if leaf.type == "LETTER"), "")
        if (
            first
            and letter(first) in "xyzuvwθ"
            and kind(row[1]) == "factor"
            and bracket(row[1].children[0]) not in ("‖", "|", "<")
        ):
            # The dot is an inner product.
            reading.demand(products.unit(reading, row[1:]), 1)
    if not row or kind(row[0]) != "factor":
        return
    following = symbol_of(Factor.of(row[0]))
    is_row = isinstance(value, Call) and value.head == "T" and rank_of(value) == 1
    if following is None or following.token.type != "LETTER":
        if is_row and (group_after(row) is not None or (kind(row[0].children[0]) == "pair" and len(row) == 1)):
            if _may_be_an_array(following_value := products.unit(reading, list(row))):
                reading.demand(following_value, 1)
        elif not rank_of(value) and _holds_a_usual_matrix(value) and (group := group_after(row)) is not None:
            first = next((leaf for leaf in leaves(group) if leaf.type == "LETTER"), "")
            if reading.usage.rank(letter(first), 0) or reading.usage.rank(letter(first) + "_", 0):
                reading.demand(value, 2)
        return
    name, is_called = name_of(following), group_after(row[1:], "(") is not None
    stem = ranked_as(following) + "(" * (is_called and reading.usage.is_function(stem_of(following)))
    if is_row or rank_of(value) == 2:
        if is_row and len(row) == 1 and reading.usage.rank(stem, usual_rank(following)) == 1:
            return
        if is_row and len(row) == 1 and not following.rest and name[0] not in USUAL_MATRICES + "DIJKL":
            # Few formulas end in a row vector.
            reading.usage.demand(stem, 1) if reading.usage.rank(stem, usual_rank(following)) != 2 else None
        elif name[0].isupper() and not following.bold:
            reading.usage.demand(stem, 2) if is_row or name[0] in USUAL_MATRICES else None
        elif (is_row or name[0] in USUAL_VECTORS or _closes_product(value, following, row)) and not following.bold:
            reading.usage.demand(stem, 1)
    elif _holds_a_usual_matrix(value) and reading.usage.rank(stem, usual_rank(following)):
        reading.demand(value, 2)


def _closes_product(matrix: Expr, symbol: Symbol, row: list[Node]) -> bool:
    """A number is written before a matrix, but for a time or a size, and after the identity."""
    is_identity = isinstance(matrix, Call) and matrix.head == "eye"
    return len(row) == 1 and not (is_identity or symbol.rest) and name_of(symbol)[0] not in "tnkmdijτhεηγ"


def _holds_a_usual_matrix(value: Expr) -> bool:
    if isinstance(value, Call) and value.head in ("+", "-", "*"):
        return _holds_a_usual_matrix(value.args[1])
    return is_symbol(value) and heading(value)[0] in USUAL_MATRICES and "(" not in heading(value)


def usual_rank(symbol: Symbol) -> int:
    if not symbol.bold or symbol.token.type != "LETTER":
        return 0
    if not letter(symbol.token)[0].isupper():
        return 1
    is_entry = ranked_as(symbol).endswith(SEVERAL) and set(spelling(symbol.subscript)) <= set("ijkl,")
    return 0 if is_entry else 2


def starts_with_capital(value: Expr) -> bool:
    if isinstance(value, Call) and value.head in ("+", "-", "neg"):
        return starts_with_capital(value.args[0])
    if isinstance(value, Call) and value.head == "*":
        return starts_with_capital(value.args[1])
    return isinstance(value, (Name, Unknown)) and value.name[0].isupper()


def level(usage: Usage, terms: Iterable[Expr]) -> bool:
    """Whether they have one rank. If not, the others are asked to take the highest."""
    terms = [term for term in terms if term != ZERO]
    ranks = [rank_of(term) for term in terms]
    is_number = any(not rank_of(term) and not _may_be_an_array(term) for term in terms)
    for term in terms if len(set(ranks)) > 1 else ():
        demand(usage, term, 0 if is_number else 1 if 1 in ranks else 2)
    return len(set(ranks)) <= 1


def demand(usage: Usage, expr: Expr, rank: int) -> None:
    """Notes which symbol must change its rank for the whole to have this one."""
    if rank_of(expr) == rank:
        return
    match expr:
        case Unknown(stem=stem) | Name(stem):
            # A capital in bold is no number.
            if rank or not (len(stem) == 1 and stem.isupper() and "BOLD" in unicodedata.name(stem, "")):
                usage.demand(stem.partition(BOUND)[0], rank)
        case Call("+" | "-", terms):
            for term in terms:
                demand(usage, term, rank)
        case Call("neg" | "/" | "E" | "sum" | "T", (first, *_)) | Each(first, _):
            demand(usage, first, rank)
        case Call("*", (_, right)) if rank == 1 and awaits_vector(expr):
            demand(usage, right, rank)
        case Call("*", (left, right)):
            is_left = rank_of(left) or (not rank_of(right) and _is_coefficient(right) and not _is_coefficient(left))
            demand(usage, left if is_left else right, rank)
        case Call("^", (Name() | Unknown() as base, exponent)) if rank == 1 and _counts_steps(exponent):
            # It is x^{k+1}, and no power.
            demand(usage, base, rank)
        case Call("^", (base, exponent)) if rank == 2 and offset(exponent, ZERO) == -1:
            demand(usage, base, rank)
        case Call("@", (_, right)) if rank == 1 and rank_of(expr) == 2:
            demand(usage, right, rank)


def awaits_vector(expr: Expr) -> bool:
    """Whether it is a matrix times what was taken for a number, but may be a vector."""
    match expr:
        case Call("*", (left, right)) if rank_of(left) == 2:
            return _may_be_an_array(right) and not _is_coefficient(right) and not starts_with_capital(right)
    return False


def notice_end(usage: Usage, value: Expr, last: Node) -> None:
    """In y^T (1 - η) x, the x closes the row."""
    symbol = symbol_of(Factor.of(last)) if column_of(value) and kind(last) == "factor" else None
    if symbol and not symbol.rest and name_of(symbol)[:1] in tuple("xyzuvwθ"):
        usage.demand(ranked_as(symbol), 1)


def _counts_steps(exponent: Expr) -> bool:
    return len(names(exponent)) == 1 and any(name[0] in "ijklmnrstTK" for name in names(exponent))


def _may_be_an_array(expr: Expr) -> bool:
    match expr:
        case Call("^", (Name(name) | Unknown(name), exponent)):
            if offset(exponent, ZERO) == -1:
                return name[0].isupper() and name[0] not in _SELDOM_ARRAYS
            return _counts_steps(exponent) and name[0] not in _SELDOM_ARRAYS + "βλμ"
        case Call("+" | "-", parts):
            return all(map(_may_be_an_array, parts))
        case Call("*", parts):
            return any(map(_may_be_an_array, parts))
        case Call("neg" | "/" | "E" | "sum", (first, *_)) | Each(first, _):
            return _may_be_an_array(first)
    return isinstance(expr, Name) or (isinstance(expr, Unknown) and not expr.is_nonnegative)


def _is_coefficient(expr: Expr) -> bool:
    match expr:
        case Unknown(name) | Name(name):
            return name[0] in _SELDOM_ARRAYS
        case Call("+" | "-" | "*", parts):
            return all(map(_is_coefficient, parts))
        case Call("neg" | "/", (first, *_)):
            return _is_coefficient(first)
        case Call("^", _):
            return not _may_be_an_array(expr)
        case Call("sum" | "E", _):
            return False
    return isinstance(expr, (Number, Call))


def column_of(expr: Expr) -> Expr | None:
    """The vector, if this is the transpose of one."""
    return expr.args[0] if isinstance(expr, Call) and expr.head == "T" and rank_of(expr) == 1 else None
