"""Runs the graph through exact arithmetic."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from flint import ctx

from lemmacheck.terms import graph
from lemmacheck.terms.entries import boxed, expand
from lemmacheck.terms.exact import matrices
from lemmacheck.terms.exact.arithmetic import Arithmetic, pi
from lemmacheck.terms.exact.numbers import UNDEFINED, UNKNOWN, Gap, gap_in, rational
from lemmacheck.terms.graph import Node
from lemmacheck.terms.operations import OPERATIONS

# Bits of working precision, tried in turn until a question is settled.
PRECISIONS = (128, 512, 2048, 16384)
_SPECTRAL = {"expm": "exp", "sqrtm": "sqrt", "logm": "log"}


def evaluate(
    roots: Iterable[Node], inputs: Mapping[str, Any], arithmetic: Arithmetic, values: dict[Node, Any] | None = None
) -> dict[Node, Any]:
    """Adds every node under the roots to `values`: a scalar as itself, a tensor as an object array.

    Call it inside `flint.ctx.workprec`. Inputs are given in the same way as values.
    """
    values = {} if values is None else values
    for node in graph.order(roots, values):
        if node.op == "var":
            values[node] = inputs[node.data]
        elif not node.shape and OPERATIONS[node.op].family == "entrywise":
            values[node] = arithmetic(node.op, *[values[arg] for arg in node.args])
        else:
            args = [values[arg] if arg.shape else boxed([values[arg]], ()) for arg in node.args]
            result = _tensor(node, args, arithmetic)
            if not isinstance(result, np.ndarray):
                result = boxed([result] * node.size, node.shape) if node.shape else result
            values[node] = result[()] if isinstance(result, np.ndarray) else result
    return values


def _tensor(node: Node, args: list[np.ndarray], arithmetic: Arithmetic) -> Any:
    """An array of entries, or one value for all of them."""
    match node.op:
        case "const":
            entries = [x if node.condition else rational(x) for x in (node.data if node.shape else [node.data])]
            return boxed(entries, node.shape) if node.shape else entries[0]
        case "pi":
            return pi()
        case "undefined":
            return UNDEFINED
        case "estimate":
            return node.data.exactly([arg[()] for arg in args]) if hasattr(node.data, "exactly") else UNKNOWN
        case "integral":
            # Integration evaluates its integrand, and so is built on this module.
            from lemmacheck.terms.exact.integrals import of_integrand

            return of_integrand(node.data, [arg[()] for arg in args])
        case "matmul":
            return matrices.matmul(args[0], args[1], arithmetic)
        case "sort":
            return np.apply_along_axis(lambda line: matrices.sort(line.tolist(), arithmetic), node.data, args[0])
        case "det" | "inv" | "eig" | "expm" | "sqrtm" | "logm":
            if (gap := gap_in(args[0].flat)) is not None:
                return gap
            if node.op in _SPECTRAL:
                return matrices.spectral(_SPECTRAL[node.op], args[0], arithmetic)
            return getattr(matrices, node.op)(args[0], arithmetic)
    return expand(node, args, arithmetic)


def constant(node: Node, most_bits: int = PRECISIONS[-2]) -> Any:
    """The value of a scalar node with no variables, at the first precision that leaves it no open gap."""
    value = UNKNOWN
    for bits in (bits for bits in PRECISIONS if bits <= most_bits):
        with ctx.workprec(bits):
            value = evaluate([node], {}, Arithmetic())[node]
        if type(value) is not Gap or value is UNDEFINED:
            break
    return value


def sign_of(node: Node) -> int | None:
    """The exact sign of a scalar node with no variables. None if it is undefined or cannot be told."""
    for bits in PRECISIONS[:-1]:
        with ctx.workprec(bits):
            arithmetic = Arithmetic()
            value = evaluate([node], {}, arithmetic)[node]
            if value is UNDEFINED or (sign := arithmetic.sign(value)) is not None:
                return None if value is UNDEFINED else sign
    return None
