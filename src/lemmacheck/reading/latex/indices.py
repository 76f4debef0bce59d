"""Decides whether a subscript is an index or part of a name, and catches indices that count from the wrong end."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from lemmacheck.reading.latex import factors, products
from lemmacheck.reading.latex.context import axes, may_count_from_one
from lemmacheck.reading.latex.names import Symbol
from lemmacheck.reading.latex.syntax import Factor, Node, bracket, kind, leaves, parts, row_of_factors, spelling
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tokens import KEYWORDS, spelled_out
from lemmacheck.syntax.tree import Call, Expr, Name, Number, number
from lemmacheck.syntax.types import SQUARES, VECTORS

if TYPE_CHECKING:
    from lemmacheck.reading.latex.formulas import Reading


def named(reading: Reading, symbol: Symbol) -> Expr:
    """A variable, an entry of an array, or the identity matrix."""
    token, name, base = symbol.token, symbol.name, symbol.base
    place, subscript = reading.place(token), symbol.subscript
    running = [leaf for leaf in leaves(subscript) if leaf.type == "LETTER"] if subscript is not None else []
    for leaf in [token, *running] if subscript is not None or symbol.suffixes == [] else []:
        if leaf in reading.ended and leaf not in reading.scope and (leaf is not token or name == token):
            problem = f"the index `{leaf}` is used after its sum has ended"
            raise reading.error(leaf, problem, "A sum reaches to the next + or -: put its terms in brackets.")
    running = [leaf for leaf in running if leaf in reading.scope]
    if subscript is None and reading.boldness.setdefault(base, symbol.bold) != symbol.bold:
        raise reading.error(token, f"`{base}` occurs both in bold and not", "Use one typeface, or two letters.")
    if name is not None and reading.knows(name) and (not running or name in reading.scope):
        return Name(name, place=place)
    array = Name(base, place=place)
    if subscript is not None and reading.knows(base) and reading.rank(array) != 0:
        return entry(reading, array, subscript)
    if base == "I" and (identity := _identity(reading, symbol)):
        return identity
    if running:
        problem = f"`{base}` has the running index `{running[0]}`, but is not a sequence or a vector"
        raise reading.error(token, problem, f'Declare it, as in for = {{ {base} = "real[1..n]" }}.')
    if name is None or name in KEYWORDS or name in ("partial", "nabla", "otherwise"):
        remedy = r"For an index, declare the array under `for`. For a derivative write \frac{\mathrm{d}}{\mathrm{d}x}."
        raise reading.error(token, "cannot make a name of this symbol", remedy)
    related = base != token and (token in reading.context.functions or reading.rank(Name(str(token))))
    if related or "plus" in symbol.suffixes or "bb" in symbol.suffixes:
        problem = f"`{base}` would be a new real variable, unrelated to `{token}`"
        raise reading.error(token, problem, f"Declare `{base}` under `for`, or define it under `let`.")
    return Name(name, place=place)


def _identity(reading: Reading, symbol: Symbol) -> Expr | None:
    """An undeclared I is the identity, where the claim has arrays and they tell its size."""
    types = reading.context.types.values()
    squares = {type_.args[0] for type_ in types if type_.kind in SQUARES}
    others = {size for type_ in types if type_.kind in (*VECTORS, "matrix") for size in type_.args}
    if symbol.subscript is not None:
        sizes = {size for size in squares | others if spelled_out(show(size)) == spelling(symbol.subscript)}
    elif len(sizes := squares or others) > 1:
        raise reading.error(symbol.token, "cannot tell the size of this identity matrix", "Write I_n.")
    return reading.call(symbol.token, "eye", *sizes) if sizes else None


def positions(reading: Reading, subscript: Node, most: int | None) -> list[Expr]:
    """The indices in a subscript. Where two are due, ij is i and j rather than their product."""
    if bracket(subscript) == "brace" and parts(subscript.children[1])[1]:
        return products.arguments(reading, subscript)
    row = row_of_factors(subscript) or []
    if most is not None and most > 1:
        if len(row) == 1 and kind(digits := row[0].children[0]) == "NUMBER" and len(digits) > 1:
            raise reading.error(digits, "this may be one index or two", "Separate indices with a comma.")
        if len(row) > 1 and kind(row[0].children[0]) == "NUMBER":
            raise reading.error(subscript, "this may be one index or two", r"Write 2,i or 2 \cdot i.")
        if len(row) > 1:
            return [products.product(reading, [factor]) for factor in row]
    elif most is None and len(row) > 1:
        raise reading.error(subscript, "this may be one index or two", r"Write i,j or i \cdot j.")
    return [factors.argument(reading, subscript)]


def bracketed(reading: Reading, array: Expr, row: list[Node]) -> Expr | None:
    """x[1] on an array is an index, as in the plain language. It takes the brackets off the row."""
    if not (row and reading.rank(array) and kind(row[0]) == "factor" and bracket(row[0].children[0]) == "["):
        return None
    found = products.arguments(reading, row[0].children[0])
    if any(map(reading.rank, found)):
        return None
    factor = Factor.of(row.pop(0))
    return factors.scripted(reading, reading.call(factor.atom, "index", array, *found), factor)


def entry(reading: Reading, array: Expr, subscript: Node) -> Expr:
    found = positions(reading, subscript, reading.rank(array))
    if isinstance(array, Name) and may_count_from_one(reading.context.types.get(array.name), found):
        remedy = f"Write {array.name}[{show(found[0])}] to count from 0, or declare a sequence such as real[1..n]."
        raise reading.error(subscript, f"`{array.name}` counts from 0, and papers count from 1", remedy)
    root: Expr = array
    skipped = 0
    while isinstance(root, Call) and root.head == "index":
        skipped, root = skipped + len(root.args) - 1, root.args[0]
    if isinstance(root, Name) and root.name not in reading.scope and root.name in reading.context.types:
        for position, axis in zip(found, axes(reading.context.types[root.name])[skipped:], strict=False):
            if isinstance(position, Name) and position.name in reading.unranged:
                reading.unranged[position.name].append(axis)
            if axis[0] == number(0) and _linear(reading, position) == _linear(reading, Call("+", (axis[1], number(1)))):
                problem = f"`{root.name}` counts from 0, and this index runs one past its end"
                remedy = (
                    "A sequence such as real[1..n] counts from 1. Or write the sum from 0 to n-1, or with no limits."
                )
                raise reading.error(subscript, problem, remedy)
    return reading.call(subscript, "index", array, *found)


def _linear(reading: Reading, expr: Expr, sign: int = 1) -> Counter[Expr | None]:
    """The coefficients of a sum's terms, with each added index at the top of its range."""
    total: Counter[Expr | None] = Counter()
    pending, raised = [(expr, sign)], set()
    while pending:
        match pending.pop():
            case Call("+" | "-" as head, (a, b)), sign:
                pending += [(a, sign), (b, sign if head == "+" else -sign)]
            case Number(value), sign if value.denominator == 1:
                total[None] += sign * int(value)
            case Name(name), 1 if name in reading.ranges and name not in raised:
                raised.add(name)
                pending.append((reading.ranges[name], 1))
            case Name(name), sign:
                total[Name(spelled_out(name))] += sign
            case term, sign:
                total[term] += sign
    return total
