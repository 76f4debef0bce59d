"""Picks one branch of a goal, so that a tight branch cannot hide a failing one from a descent.

A conjunction fails if one part does. A maximum, an absolute value or an operator norm is too large if one branch is.
A maximum that is to be too small is smoothed instead.
"""

import numpy as np

from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node
from lemmacheck.terms.sequent import conjuncts

_DEPTH = 8


def branch_of(goal: Node, rng: np.random.Generator) -> Node:
    """A condition whose failure suggests the goal's. It is the goal itself if that has no branches."""
    parts = conjuncts([goal]) or [goal]
    part = parts[rng.integers(len(parts))]
    if part.shape or part.op not in ("lt", "le"):
        return graph.every(part)
    return graph.apply(part.op, _lowered(part.args[0], 1, rng, _DEPTH), _lowered(part.args[1], -1, rng, _DEPTH))


def _lowered(node: Node, sign: int, rng: np.random.Generator, depth: int) -> Node:
    """A branch that is no greater than the node or, if `sign` is -1, no less. Factors are taken to be positive."""
    if not depth or node.shape:
        return node
    if sign > 0 and (matrix := _normed(node)) and matrix.shape[0] == matrix.shape[1]:
        return graph.on_matrix("eig", (matrix + matrix.T) / int(rng.choice([2, -2])))[-1]
    if sign > 0 and node.op == "abs":
        return node.args[0] if rng.integers(2) else -node.args[0]
    if node.op == ("max" if sign > 0 else "min"):
        return _lowered(node.args[rng.integers(2)], sign, rng, depth - 1)
    if node.op == ("amax" if sign > 0 else "amin"):
        return node.args[0][rng.integers(node.args[0].size)]
    if node.op in ("amax", "amin") and len(node.args[0].shape) == 1:
        # Here no branch will do, and a soft extreme has no kinks for a descent to stall on.
        width = graph.apply("abs", node) / (int(rng.choice([10, 100, 3000])) * (1 if node.op == "amax" else -1))
        return node + width * graph.apply("log", graph.reduce("sum", graph.apply("exp", (node.args[0] - node) / width)))
    signs = {"add": (1, 1), "mul": (1, 1), "sub": (1, -1), "div": (1, -1), "neg": (-1,)}.get(node.op)
    if not signs:
        return node
    return graph.rebuild(node, [_lowered(a, sign * s, rng, depth - 1) for a, s in zip(node.args, signs, strict=True)])


def _normed(node: Node) -> Node | None:
    """The matrix whose operator norm the node is."""
    inner = node
    for op in ("gather", "sqrt", "max", "eig", "matmul"):
        if inner.op != op:
            return None
        product, inner = inner, inner.args[0]
    matrix = product.args[1]
    return matrix if node is library.last(library.singular_values(matrix)) else None
