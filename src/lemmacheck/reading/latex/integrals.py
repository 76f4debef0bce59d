"""Reads an integral, whose end is marked by its differential."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from lark import Token

from lemmacheck.reading.latex import factors, products
from lemmacheck.reading.latex.names import index_of
from lemmacheck.reading.latex.syntax import (
    Factor,
    Node,
    Tree,
    kind,
    leaves,
    row_of_factors,
)
from lemmacheck.syntax.building import ONE
from lemmacheck.syntax.tree import (
    Expr,
    Name,
)

if TYPE_CHECKING:
    from lemmacheck.reading.latex.formulas import Reading


def integral(reading: Reading, factor: Factor, row: list[Node]) -> Expr:
    if differential_in(row) is None:
        _lower_differential(row)
    below, above, end = factor.take("_"), factor.take("^"), differential_in(row)
    if below is None or above is None or end is None or factor.scripts:
        remedy = r"Write \int_a^b (...) \, dx, with both limits, brackets around a sum, and dx at the end."
        raise reading.error(factor.atom, "cannot read this integral", remedy)
    integrand, d, name, row[:] = row[:end], row[end], str(index_of(row[end + 1])), row[end + 2 :]
    if differential_in(row) is not None:
        raise reading.error(d, "this d may be a number or a differential", r"Put \cdot after a number d.")
    with reading.binding({name: 0}):
        body = products.product(reading, integrand) if integrand else ONE
    if moving := [other for other in reading.untyped(body) if re.search("_d?dot", other)]:
        remedy = f'Define it under `let` as a function of {name}, or declare it "real" if it is a constant.'
        raise reading.error(factor.atom, f"`{moving[0]}` would be a constant in this integral", remedy)
    ends = factors.argument(reading, below), factors.argument(reading, above)
    return reading.call(factor.atom, "integral", body, Name(name, place=reading.place(d)), *ends)


def _lower_differential(row: list[Node]) -> None:
    r"""Rewrites \frac{dx}{x} as \frac{1}{x} dx."""
    for position, node in enumerate(row):
        if kind(node) == "factor" and len(node.children) == 1 and kind(pair := node.children[0]) == "pair":
            top = row_of_factors(pair.children[1]) or []
            if differential_in(top) == len(top) - 2:
                one = Tree("factor", [Token("NUMBER", "1", next(leaves(top[0])).start_pos)])
                opener, _, closer = pair.children[1].children
                rest: Node = Tree("items", [Tree("sum", [Tree("term", top[:-2] or [one])])])
                fraction: Node = Tree(
                    "pair", [pair.children[0], Tree("group", [opener, rest, closer]), pair.children[2]]
                )
                row[position : position + 1] = [Tree("factor", [fraction]), *top[-2:]]
                return


def differential_in(row: list[Node]) -> int | None:
    """Where the first dx stands that no integral sign in the row takes for itself."""
    depth = 0
    for position, (node, following) in enumerate(pairwise(row)):
        if kind(node) == "factor":
            depth += (node.children[0] == "int") - (node.children == ["d"] and index_of(following) is not None)
            if depth < 0:
                return position
    return None
