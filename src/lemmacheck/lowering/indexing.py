"""Entries and slices of arrays. A position that is out of range leaves no value."""

from typing import TYPE_CHECKING

from lemmacheck.lowering import shapes
from lemmacheck.lowering.values import NoInteger, Scope
from lemmacheck.meaning.signatures import mismatch
from lemmacheck.syntax.tree import Call, Constant
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering


def indexed(lowering: "Lowering", expr: Call, scope: Scope) -> Node:
    array, positions = graph.whole(lowering.node(expr.args[0], scope)), expr.args[1:]
    if len(positions) > len(array.shape):
        raise mismatch("this index", shapes.sorts_of([array]), "Give it an array with more axes.", expr)
    index: list[int | slice] = []
    shape, inside = [], True
    for position, length in zip(positions, array.shape, strict=False):
        try:
            if isinstance(position, Call) and position.head == "slice":
                start, stop = (length if e == Constant("inf") else lowering.integer(e, scope) for e in position.args)
                index.append(slice(start, stop))
                inside &= 0 <= start <= length and 0 <= stop <= length
                shape.append(min(length, max(0, stop - start)))
            else:
                index.append(at := lowering.integer(position, scope))
                inside &= 0 <= at < length
        except NoInteger:
            inside = False
    if not inside:
        return graph.undefined((*shape, *array.shape[len(positions) :]) if all(shape) else (1,), array.condition)
    return graph.entry(array, index[0]) if len(array.shape) == 1 and isinstance(index[0], int) else array[tuple(index)]
