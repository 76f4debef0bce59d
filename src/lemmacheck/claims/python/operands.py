"""Turns what meets a traced value into nodes, and notes each float that was probably rounded on the way."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.claims.python.runs import Untraceable, current, note_rounding
from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node

MOST_ENTRIES = 200_000
# Stands for np.inf until a minimum or a maximum passes over it. It must never reach an instance.
INFINITY = graph.variable("inf ")
# A rounded result is this short about once in ten million times.
_SHORT_DIGITS, _SHORT_BITS = 9, 28
_NAMED = {math.pi: graph.PI, math.e: graph.apply("exp", 1)}


def as_typed(x: float) -> Fraction | None:
    """The short decimal or binary fraction that a finite float was typed as. None if it looks computed."""
    numerator = x.as_integer_ratio()[0]
    decimal = Decimal(repr(x))
    if len(decimal.normalize().as_tuple().digits) <= _SHORT_DIGITS:
        return Fraction(decimal)
    return Fraction(x) if (numerator // (numerator & -numerator)).bit_length() <= _SHORT_BITS else None


def _scalar(x: Any) -> Node:
    if not isinstance(x, (float, np.floating)):
        if not isinstance(x, (int, Fraction, Decimal, np.integer, np.bool_)):
            raise Untraceable(f"a {type(x).__name__} is no real number")
        return graph.const(Fraction(x) if isinstance(x, Decimal) else x)
    x = float(x)
    if math.isnan(x):
        return graph.undefined()
    if math.isinf(x):
        if run := current():
            run.has_infinity = True
        return INFINITY if x > 0 else -INFINITY
    if x in _NAMED:
        return _NAMED[x]
    if (typed := as_typed(x)) is None:
        note_rounding(f"the float {x!r}")
    return graph.const(Fraction(x) if typed is None else typed)


def node_of(value: Any) -> Node:
    """A traced value, a number, an array, or nested lists of these."""
    if isinstance(node := getattr(value, "node", value), Node):
        return node
    if isinstance(value, (list, tuple, range)):
        parts = alike([node_of(item) for item in value])
        if len({part.shape for part in parts}) > 1:
            raise ValueError("the rows of an array must have the same length")
        return graph.stack(parts)
    if not isinstance(value, np.ndarray):
        return _scalar(value)
    if value.size > MOST_ENTRIES:
        raise Untraceable(f"an array has more than {MOST_ENTRIES:,} entries")
    if value.dtype.kind == "b":
        return graph.const(value)
    if value.dtype.kind not in "iuf":
        return graph.reshape(node_of(value.ravel().tolist()), value.shape)
    distinct, where = np.unique(value, return_inverse=True)
    return graph.gather(graph.stack([_scalar(x) for x in distinct.tolist()]), where.reshape(value.shape))


def number(value: Any) -> Node:
    node = node_of(value)
    if node.condition and node.op == "const":
        return graph.const(np.array(node.data, dtype=int).reshape(node.shape))
    return library.indicator(node) if node.condition else node


def truth(value: Any) -> Node:
    node = node_of(value)
    return node if node.condition else graph.relation(node, "!=", 0)


def alike(nodes: list[Node]) -> list[Node]:
    """All conditions, or else all numbers."""
    return nodes if all([node.condition for node in nodes]) else [number(node) for node in nodes]


def broadcast(node: Node, shape: graph.Shape) -> Node:
    return node if node.shape == shape else graph.gather(node, np.broadcast_to(graph.positions(node), shape))


def without_infinities(node: Node, axis: int, harmless: int) -> Node:
    """The node, with each infinity of the sign `harmless` replaced by a finite entry from its line along the axis."""
    run = current()
    if not (run and run.has_infinity and INFINITY in graph.variables_in(node)):
        return node
    signs = _infinite_signs(node)
    if (signs == -harmless).any() or (signs != 0).all(axis).any():
        raise Untraceable("a minimum or a maximum is infinite")
    where = graph.positions(node)
    finite = np.take_along_axis(where, np.argmin(np.abs(signs), axis, keepdims=True), axis)
    return graph.gather(graph.replace([node], {INFINITY: graph.ZERO})[0], np.where(signs == 0, where, finite))


def _infinite_signs(root: Node) -> np.ndarray:
    signs: dict[Node, Any] = {}
    for node in graph.order([root]):
        args = [signs[arg] for arg in node.args]
        if not any([arg.any() for arg in args]):
            found = np.array(int(node is INFINITY))
        elif node.op == "gather":
            found = args[0].ravel()[list(node.data)].reshape(node.shape)
        elif node.op == "join":
            found = np.concatenate([arg.ravel() for arg in args]).reshape(node.shape)
        elif node.op == "neg":
            found = -args[0]
        elif node.op == "add" and not (args[0] * args[1]).any():
            found = args[0] + args[1]
        elif node.op == "where" and (test := node.args[0]).op == "const":
            found = np.where(np.reshape(test.data, test.shape), args[1], args[2])
        else:
            raise Untraceable("it computes with infinity; use np.inf only to mask entries from a minimum or maximum")
        signs[node] = np.broadcast_to(found, node.shape)
    return signs[root]
