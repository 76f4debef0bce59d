"""Entries and slices of arrays. A position that is out of range leaves no value."""

from typing import TYPE_CHECKING

import numpy as np

from lemmacheck.lowering import shapes
from lemmacheck.lowering.values import NoInteger, Scope
from lemmacheck.meaning.signatures import mismatch
from lemmacheck.syntax.tree import Call, Constant
from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering


def _picked(array: Node, axis: int, position: Node) -> Node:
    """The array with only one place along the axis, at a position that depends on the point."""
    rows = graph.gather(array, np.moveaxis(graph.positions(array), axis, 0))
    if rows.condition:
        rows = library.indicator(rows)
    inside = graph.every(graph.relation(position, ">=", 0), graph.relation(position, "<", rows.shape[0]))
    row = graph.apply("where", inside, library.pick(rows, position), graph.undefined())
    row = graph.relation(row, "==", 1) if array.condition else row
    return graph.reshape(row, (*array.shape[:axis], 1, *array.shape[axis + 1 :]))


def indexed(lowering: "Lowering", expr: Call, scope: Scope) -> Node:
    array, positions = graph.whole(lowering.node(expr.args[0], scope)), expr.args[1:]
    if len(positions) > len(array.shape):
        raise mismatch("this index", shapes.sorts_of([array]), "Give it an array with more axes.", expr)
    index: list[int | slice] = []
    shape, inside = [], True
    for axis, (position, length) in enumerate(zip(positions, array.shape, strict=False)):
        try:
            if isinstance(position, Call) and position.head == "slice":
                start, stop = (length if e == Constant("inf") else lowering.integer(e, scope) for e in position.args)
                index.append(slice(start, stop))
                inside &= 0 <= start <= length and 0 <= stop <= length
                shape.append(min(length, max(0, stop - start)))
            elif isinstance(place := lowering.position(position, scope), Node):
                array = _picked(array, axis, place)
                index.append(0)
            else:
                index.append(place)
                inside &= 0 <= place < length
        except NoInteger:
            inside = False
    if not inside:
        return graph.undefined((*shape, *array.shape[len(positions) :]) if all(shape) else (1,), array.condition)
    return graph.entry(array, index[0]) if len(array.shape) == 1 and isinstance(index[0], int) else array[tuple(index)]
