"""What each tensor operation means entry by entry. Exact arithmetic and the provers both read it from here."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from lemmacheck.terms.graph import Node
from lemmacheck.terms.operations import OPERATIONS

# Applies an entrywise operation, `whole` or `every` to single entries: scalar("add", a, b).
Scalar: TypeAlias = Callable[..., Any]


def boxed(entries: Sequence[Any], shape: tuple[int, ...]) -> np.ndarray:
    """An object array of the entries, whatever NumPy would make of them."""
    return np.fromiter(entries, object, len(entries)).reshape(shape)


def expand(node: Node, args: Sequence[np.ndarray], scalar: Scalar) -> np.ndarray:
    """The node's entries from its operands' entries. Leaves, `sort` and most matrix operations are the caller's."""
    return boxed(_flat(node, args, scalar), node.shape)


def _flat(node: Node, args: Sequence[np.ndarray], scalar: Scalar) -> Sequence[Any]:
    op, operation = node.op, OPERATIONS[node.op]
    if operation.family == "entrywise":
        columns = [(a if a.shape == node.shape else np.broadcast_to(a, node.shape)).ravel().tolist() for a in args]
        return [scalar(op, *operands) for operands in zip(*columns, strict=True)]
    if operation.family == "reduction":
        lines = np.moveaxis(args[0], node.data, -1).reshape(node.size, args[0].shape[node.data]).tolist()
        return [fold(operation.meaning, line, scalar) for line in lines]
    match op:
        case "gather":
            return args[0].ravel()[list(node.data)].tolist()
        case "join":
            return [x for arg in args for x in arg.flat]
        case "every":
            return [scalar(op, *[x for arg in args for x in arg.flat])]
        case "whole":
            guard = scalar(op, *[x for arg in args for x in arg.flat]) if node.size else None
            return [scalar(op, x, guard) for x in args[0].flat]
        case "cumsum":
            add = np.frompyfunc(functools.partial(scalar, "add"), 2, 1)
            return add.accumulate(args[0], axis=node.data).ravel().tolist()
        case "matmul":
            return product(args[0], args[1], scalar).ravel().tolist()
        case "distances":
            rows = args[0].tolist()
            below = [[_distance(row, other, scalar) for other in rows[: i + 1]] for i, row in enumerate(rows)]
            return [below[max(i, j)][min(i, j)] for i in range(len(rows)) for j in range(len(rows))]
    raise KeyError(f"no entrywise meaning for `{op}`")


def fold(op: str, entries: Sequence[Any], scalar: Scalar) -> Any:
    return scalar(op, *entries) if op in ("and", "or") else functools.reduce(functools.partial(scalar, op), entries)


def product(a: np.ndarray, b: np.ndarray, scalar: Scalar) -> np.ndarray:
    columns = b.T.tolist()
    entries = [
        fold("add", [scalar("mul", x, y) for x, y in zip(row, column, strict=True)], scalar)
        for row in a.tolist()
        for column in columns
    ]
    return boxed(entries, (len(a), len(columns)))


def _distance(a: Sequence[Any], b: Sequence[Any], scalar: Scalar) -> Any:
    gaps = [scalar("sub", x, y) for x, y in zip(a, b, strict=True)]
    if len(gaps) == 1:
        return scalar("abs", gaps[0])
    return scalar("sqrt", fold("add", [scalar("mul", gap, gap) for gap in gaps], scalar))
