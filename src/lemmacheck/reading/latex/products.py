"""Reads a row of factors: which of them are functions, how far an argument reaches, and what each product is."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from lemmacheck.reading.latex import factors
from lemmacheck.reading.latex.syntax import Factor, Node, bracket, kind, parts
from lemmacheck.reading.latex.vocabulary import BIG_OPERATORS
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, Number, is_call, walk

if TYPE_CHECKING:
    from lemmacheck.reading.latex.formulas import Reading


@dataclass
class _Piece:
    operator: Node | None
    node: Node
    expr: Expr


def arguments(reading: Reading, group: Node, between: tuple[str, ...] = (",",)) -> list[Expr]:
    clauses, separators = parts(group.children[1])
    if all(separator in between for separator in separators):
        return [reading.value(clause) for clause in clauses]
    return [factors.grouped(reading, group)]


def product(reading: Reading, row: list[Node], sign: Node | None = None, until: int = 0) -> Expr:
    """Uses up the row, `until` so many nodes are left. A leading minus belongs to the first factor."""
    pieces: list[_Piece] = []
    with reading.deeper(row[0]):
        while len(row) > until:
            operator = row.pop(0) if kind(row[0]) == "TIMES" else None
            sign = row.pop(0) if row and kind(row[0]) == "SIGN" else sign
            if not row or (operator and not pieces):
                raise reading.error(operator, "this operator lacks an operand", "Add brackets around the product.")
            if operator in ("/", "%"):
                refuse_open_end(reading, row)
            node = row[0]
            if pieces or sign == "-":
                refuse_hidden_sum(reading, node)
            expr = unit(reading, row)
            pieces.append(_Piece(operator, node, reading.call(sign, "neg", expr) if sign == "-" else expr))
            sign = None
    for before, piece in pairwise(pieces):
        _refuse_two_readings(reading, before, piece)
    return _multiplied(reading, pieces)


def unit(reading: Reading, row: list[Node]) -> Expr:
    """Takes one factor off the row, or a function together with its argument."""
    with reading.deeper(row[0]):
        return reading.unit(Factor.of(row.pop(0)), row)


def refuse_open_end(reading: Reading, row: list[Node]) -> None:
    """In log(sum ... / n) without its brackets, the sum would carry the division into the logarithm."""
    operators = [node for node in row if kind(node) == "TIMES"]
    if operators and row[0].children[0] in BIG_OPERATORS and len(row[0].children) > 1:
        raise reading.error(operators[0], "this may stand inside the sum before it or after it", "Add brackets.")


def refuse_hidden_sum(reading: Reading, factor: Node) -> None:
    """After a factor or a minus sign, it matters whether the braces in {a + b} are meant as brackets."""
    items = factor.children[0].children[1].children if bracket(factor.children[0]) == "brace" else []
    if len(items) == 1 and kind(items[0]) == "sum" and len(items[0].children) > 1:
        remedy = "Use round brackets if they group, or else remove them."
        raise reading.error(factor, "braces do not show in print, so this has two readings", remedy)


def _refuse_two_readings(reading: Reading, before: _Piece, piece: _Piece) -> None:
    if piece.operator is not None:
        return
    is_condition = isinstance(piece.expr, Compare) or is_call(piece.expr, "and", "or", "all", "in")
    if is_condition and bracket(piece.node.children[0]) != "[":
        remedy = r"Put \quad before a side condition or move it to `assume`. Write a factor as \mathbf{1}[x > 0]."
        raise reading.error(piece.node, "this may be a side condition or a factor", remedy)
    if before.operator in ("o", "kron") and reading.rank(before.expr) and reading.rank(piece.expr):
        raise reading.error(
            piece.node, "a product after an entrywise or a tensor one has two readings", "Add brackets."
        )
    if before.operator in ("/", "%"):
        remedy = r"Write \frac{a}{b c} or \frac{a}{b} c, or add brackets."
        raise reading.error(piece.node, "a product after a division has two readings", remedy)
    are_brackets = bracket(before.node.children[0]) == bracket(piece.node.children[0]) == "("
    if (
        are_brackets
        and isinstance(name := piece.expr, Name)
        and reading.untyped(name)
        and name not in walk(before.expr)
    ):
        remedy = r"Define the function under `let`, or write \cdot for a product."
        raise reading.error(piece.node, "this bracket may hold an argument or a factor", remedy)
    previous, atom = before.node.children[-1], piece.node.children[0]
    if kind(previous) == "NUMBER" and kind(atom) == "NUMBER":
        raise reading.error(atom, "two numbers stand side by side", r"Put \cdot between them, or braces around both.")
    match piece.expr:
        case Call("/", (Number(), Number())) if kind(before.node.children[0]) == "NUMBER" and kind(atom) == "pair":
            remedy = f"Write {show(before.expr)} + {show(piece.expr)}, or put \\cdot between them."
            raise reading.error(atom, "this may be a mixed number or a product", remedy)


def _row_vector(reading: Reading, expr: Expr) -> Expr | None:
    """The vector, if this is the transpose of one."""
    match expr:
        case Call("T", (vector,)) if reading.rank(vector) in (1, None):
            return vector
        case Call("neg", (inner,)) if found := _row_vector(reading, inner):
            return Call("neg", (found,), place=expr.place)
    return None


def _multiplied(reading: Reading, pieces: list[_Piece]) -> Expr:
    """Multiplies from the left. A transposed vector waits for the vector that makes it a number."""
    result: Expr | None = None
    row: Expr | None = None
    opener = pieces[0]
    for piece in pieces:
        node, expr = piece.operator or piece.node, piece.expr
        if row is not None and (reading.rank(expr) == 0 or piece.operator in ("/", "%")):
            row = _times(reading, row, piece)
            continue
        if row is not None:
            if piece.operator in ("o", "kron") or (_row_vector(reading, expr) and reading.rank(expr)):
                raise reading.error(node, "a transposed vector cannot multiply this", r"Write x^\top y or x y^\top.")
            row = reading.call(node, "@", row, expr)
            if reading.rank(row) == 1 or (reading.rank(row) is None and piece is not pieces[-1]):
                continue
            piece, row = _Piece(opener.operator, opener.node, row), None
        elif vector := _row_vector(reading, expr):
            opener = piece
            row = vector if reading.rank(vector) else expr
            continue
        result = piece.expr if result is None else _times(reading, result, piece)
    if row is None:
        assert result is not None
        return result
    return _with_open_row(reading, result, row, opener)


def _with_open_row(reading: Reading, before: Expr | None, row: Expr, opener: _Piece) -> Expr:
    """The product ends in a transposed vector: after a vector that is an outer product, or else it stays a row."""
    if before is not None and reading.rank(before) != 0:
        if reading.rank(before) != 1 or reading.rank(row) != 1 or opener.operator in ("/", "%", "o", "kron"):
            remedy = r"Write \operatorname{outer}(x, y) for an outer product, and check the types under `for`."
            raise reading.error(opener.node, "cannot tell the shape of this product", remedy)
        return reading.call(opener.node, "outer", before, row)
    row = row if before is None else _times(reading, before, _Piece(opener.operator, opener.node, row))
    return factors.transposed(reading, opener.node, row) if reading.rank(row) else row


def _times(reading: Reading, left: Expr, piece: _Piece) -> Expr:
    node, right, ranks = piece.operator or piece.node, piece.expr, (reading.rank(left), reading.rank(piece.expr))
    if piece.operator in ("/", "%"):
        return reading.call(node, str(piece.operator), left, right)
    if piece.operator == "o":
        if ranks[0] == 0:
            remedy = "Declare the arrays, and bracket the entrywise product. Write a composition as f(g(x))."
            raise reading.error(node, "an entrywise product needs an array on its left", remedy)
        return reading.call(node, "hadamard" if ranks == (2, 2) else "*", left, right)
    if piece.operator == "kron":
        if ranks == (1, 1) or 0 in ranks:
            remedy = r"Declare the matrices. On vectors write x y^\top or \operatorname{kron}."
            raise reading.error(node, "cannot tell what this tensor product is", remedy)
        return reading.call(node, "kron", left, right)
    if 0 in ranks or ranks == (None, None):
        return reading.call(node, "*", left, right)
    if ranks == (1, 1) and piece.operator == ".":
        return reading.call(node, "dot", left, right)
    if (ranks[0] == 2 and ranks[1] in (1, 2)) or (ranks == (1, 2) and reading.takes_as_row(left)):
        return reading.call(node, "@", left, right)
    if None in ranks:
        return reading.call(node, "@" if 2 in ranks else "*", left, right)
    remedy = r"Write x^\top y or x^\top A, x y^\top for the outer product, or x \odot y for the entrywise one."
    raise reading.error(node, "a product of these arrays has several readings", remedy)
