"""Functions that are built from the primitives, shared by claim files and traced Python claims."""

import functools
from collections.abc import Callable

import numpy as np

from lemmacheck.functions import DERIVED
from lemmacheck.terms import graph
from lemmacheck.terms.formulas import call
from lemmacheck.terms.graph import Node, apply, on_matrix, reduce, relation


def indicator(condition: Node) -> Node:
    return apply("where", condition, 1, 0)


floor_divide, remainder, xlogy = (functools.partial(call, head) for head in ("//", "%", "xlogy"))


def mean(x: Node, axis: int | None = 0) -> Node:
    return reduce("sum", x, axis) / (x.size if axis is None else x.shape[axis])


def norm(x: Node, p: Node | None = None, axis: int | None = None) -> Node:
    """The p-norm, Euclidean by default."""
    if p is None or p.value == 2:
        return apply("sqrt", reduce("sum", x**2, axis))
    size = apply("abs", x)
    return reduce("sum", size, axis) if p.value == 1 else reduce("sum", size**p, axis) ** (1 / p)


def softmax(x: Node) -> Node:
    weights = apply("exp", x)
    return weights / reduce("sum", weights)


def kl(p: Node, q: Node) -> Node:
    """Terms with p = 0 are 0 whatever q is. Where q = 0 < p, it is undefined."""
    terms = apply("where", relation(p, "==", 0), 0, p * apply("log", p / q))
    return graph.whole(reduce("sum", terms, None), q)


def eye(n: int) -> Node:
    return graph.gather(graph.const([0, 1]), np.eye(n, dtype=int))


def diag(x: Node) -> Node:
    if len(x.shape) == 2:
        return graph.gather(x, np.diagonal(graph.positions(x)))
    return graph.gather(graph.join([graph.ZERO, x], (x.size + 1,)), np.diag(np.arange(1, x.size + 1)))


def singular_values(a: Node) -> Node:
    """Ascending. The maximum with 0 changes nothing exactly, and keeps rounding out of the root."""
    gram = a.T @ a if a.shape[0] >= a.shape[1] else a @ a.T
    return apply("sqrt", apply("max", on_matrix("eig", gram), 0))


def last(x: Node) -> Node:
    return x[-1] if x.size else graph.undefined()


def first(x: Node) -> Node:
    return x[0] if x.size else graph.undefined()


def pick(table: Node, position: Node) -> Node:
    """`table[position]`, where the position is an integer in range that need not be constant."""
    if position.value is not None:
        return table[int(position.value)]
    slots = np.arange(table.shape[0]).reshape((-1,) + (1,) * (len(table.shape) - 1))
    return reduce("sum", apply("where", relation(position, "==", graph.const(slots)), table, 0))


DERIVED_ENTRYWISE: dict[str, Callable[[Node], Node]] = {name: functools.partial(call, name) for name in DERIVED}

ON_VECTORS: dict[str, Callable[..., Node]] = {
    "cumsum": lambda x: graph.scan("cumsum", x),
    "sort": lambda x: graph.scan("sort", x),
    "softmax": softmax,
    "logsumexp": lambda x: apply("log", reduce("sum", apply("exp", x))),
    "entropy": lambda p: -reduce("sum", xlogy(p, p)),
    "dot": graph.matmul,
    "kl": kl,
    "tv": lambda p, q: reduce("sum", apply("abs", p - q)) / 2,
}

ON_SQUARE_MATRICES: dict[str, Callable[..., Node]] = {
    **{op: lambda a, op=op: on_matrix(op, a) for op in ("det", "inv", "eig", "expm", "sqrtm", "logm")},
    "trace": lambda a: reduce("sum", diag(graph.whole(a))),
    "eigmin": lambda a: first(on_matrix("eig", a)),
    "eigmax": lambda a: last(on_matrix("eig", a)),
    "loewner": lambda a, b: relation(first(on_matrix("eig", b - a)), ">=", 0),
}
