"""Writes a graph out entry by entry for the provers, and says where such a graph is defined."""

import functools
import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.terms import graph
from lemmacheck.terms.entries import boxed, expand
from lemmacheck.terms.formulas import in_domain
from lemmacheck.terms.graph import Node, apply, conjunction, relation
from lemmacheck.terms.instance import Variable

_SYMMETRIC = ("symmetric", "psd", "pd", "metric")
_MOST_ENTRIES, _LARGEST_MATRIX = 30_000, 6


def entries_of(variable: Variable) -> np.ndarray:
    """Scalar variables named x[0], A[0,1], .... A symmetric matrix has one variable for each pair of entries."""

    def named(index: tuple[int, ...]) -> Node:
        if variable.kind in _SYMMETRIC:
            index = (*index[:-2], *sorted(index[-2:]))
        return graph.variable(f"{variable.name}[{','.join(map(str, index))}]" if index else variable.name)

    return boxed([named(index) for index in np.ndindex(variable.shape)], variable.shape)


def scalarise(roots: Sequence[Node], variables: Sequence[Variable]) -> list[Any]:
    """Each root as an object array of scalar nodes: leaves, entrywise operations, `every` and `whole`."""
    nodes = graph.order(roots)
    if sum(node.size * (node.args[0].shape[1] if node.op == "matmul" else 1) for node in nodes) > _MOST_ENTRIES:
        raise Unsupported("too many entries to write out")
    entries = {variable.node: entries_of(variable) for variable in variables}
    for node in nodes:
        if node not in entries:
            entries[node] = _entries(node, [entries[arg] for arg in node.args])
    return [entries[root] for root in roots]


def _scalar(op: str, *args: Node) -> Node:
    return graph.every(*args) if op == "every" else graph.whole(*args) if op == "whole" else apply(op, *args)


def _entries(node: Node, args: list[np.ndarray]) -> np.ndarray:
    match node.op:
        case "const":
            return boxed([graph.entry(node, i) for i in range(node.size)], node.shape)
        case "undefined":
            return boxed([graph.undefined((), node.condition)] * node.size, node.shape)
        case "pi" | "var":
            return boxed([node], ())
        case "sort":
            return np.apply_along_axis(_sorted, node.data, args[0])
        case "integral" | "estimate":
            raise Unsupported(f"an {node.op} has no formula")
        case "det":
            return boxed([determinant(args[0])], ())
        case "inv":
            return _inverse(args[0])
        case "eig":
            return _eigenvalues(args[0])
        case "expm" | "sqrtm" | "logm":
            if node.size > 1:
                raise Unsupported(f"`{node.op}` has no formula in the entries")
            return boxed([apply(node.op[:-1], args[0][0, 0])], (1, 1))
    return expand(node, args, _scalar)


def _sorted(line: np.ndarray) -> np.ndarray:
    values = line.tolist()
    for end in reversed(range(len(values))):
        for i in range(end):
            values[i], values[i + 1] = apply("min", *values[i : i + 2]), apply("max", *values[i : i + 2])
    return boxed(values, line.shape)


def determinant(a: np.ndarray) -> Node:
    if len(a) > _LARGEST_MATRIX:
        raise Unsupported("the matrix is too large for a formula")

    @functools.cache
    def minor(columns: tuple[int, ...]) -> Node:
        row = len(a) - len(columns)
        total = a[row, columns[0]] * minor(columns[1:]) if len(columns) > 1 else a[row, columns[0]]
        for i in range(1, len(columns)):
            total = apply("sub" if i % 2 else "add", total, a[row, columns[i]] * minor(columns[:i] + columns[i + 1 :]))
        return total

    return minor(tuple(range(len(a)))) if len(a) else graph.ONE


def _inverse(a: np.ndarray) -> np.ndarray:
    whole = determinant(a)
    cofactors = [(-1) ** (i + j) * determinant(np.delete(np.delete(a, j, 0), i, 1)) for i, j in np.ndindex(a.shape)]
    return boxed([cofactor / whole for cofactor in cofactors], a.shape)


def _eigenvalues(a: np.ndarray) -> np.ndarray:
    if len(a) > 2:
        raise Unsupported("eigenvalues have no formula in the entries")
    if len(a) == 1:
        return a[0]
    middle, spread = (a[0, 0] + a[1, 1]) / 2, apply("sqrt", ((a[0, 0] - a[1, 1]) / 2) ** 2 + a[0, 1] ** 2)
    if a[0, 1] is not a[1, 0]:
        spread = apply("where", relation(a[0, 1], "==", a[1, 0]), spread, graph.undefined())
    return boxed([middle - spread, middle + spread], (2,))


def scalar_membership(variable: Variable) -> list[Node]:
    """Scalar conditions for the variable's kind, apart from being whole numbers and symmetric."""
    if variable.kind in ("int", "symmetric"):
        return []
    if variable.kind not in ("psd", "pd"):
        conditions = variable.membership()[variable.kind in ("index", "metric") :]
        return [condition[()] for condition in scalarise(conditions, [variable])]
    size = variable.shape[-1]
    if size > _LARGEST_MATRIX:
        raise Unsupported("the matrix is too large for a formula")
    # Sylvester: the signs of the principal minors tell a definite or semidefinite matrix.
    subsets = [list(subset) for k in range(size) for subset in itertools.combinations(range(size), k + 1)]
    symbol = ">" if variable.kind == "pd" else ">="
    matrices = entries_of(variable).reshape(-1, size, size)
    return [relation(determinant(a[np.ix_(s, s)]), symbol, 0) for a in matrices for s in subsets]


def is_whole_number(x: Node) -> Node:
    return relation(apply("floor", x), "==", x)


def domain(node: Node) -> Node:
    """What this one scalar operation asks of its operands, given that they are defined."""
    x = node.args[0] if node.args else graph.ZERO
    match node.op:
        case "undefined":
            return graph.FALSE
        case "div":
            return relation(node.args[1], "!=", 0)
        case "pow":
            return _power_domain(x, node.args[1])
        case "binomial":
            return conjunction([relation(x, ">=", 0), *map(is_whole_number, node.args)])
    return in_domain(node.op, x) if node.op in PRIMITIVE else graph.TRUE


def _power_domain(base: Node, exponent: Node) -> Node:
    if isinstance(known := exponent.value, Fraction):
        if known.denominator == 1:
            return graph.TRUE if known >= 0 else relation(base, "!=", 0)
        return relation(base, ">=" if known > 0 else ">", 0)
    at_zero = conjunction([relation(base, "==", 0), relation(exponent, ">=", 0)])
    negative = conjunction([relation(base, "<", 0), is_whole_number(exponent)])
    return apply("or", relation(base, ">", 0), at_zero, negative)


def defined(root: Node, necessary: bool = False) -> Node:
    """A condition that holds exactly where the scalar node has a value, with inner operations first.

    It guards each term before it reads it. So it has a value everywhere, and it means the same if undefined
    operations are given arbitrary values, as a solver would. Of a `guarded` node it takes the sufficient
    condition, or else the `necessary` one.
    """
    needs: dict[Node, dict[Node, None]] = {}
    for node in graph.order([root]):
        if not node.partial:
            needs[node] = {}
            continue
        if node.op == "guarded":
            parts = [node.args[1 + necessary]]
        elif node.op == "where":
            test, then, otherwise = (conjunction(needs[arg]) for arg in node.args)
            parts = [test, _unless(apply("not", node.args[0]), then), _unless(node.args[0], otherwise)]
        elif node.op in ("and", "or"):
            rest = graph.TRUE
            for arg in reversed(node.args):
                rest = conjunction([*needs[arg], _unless(arg if node.op == "or" else apply("not", arg), rest)])
            parts = [rest]
        else:
            parts = [*(need for arg in node.args for need in needs[arg]), domain(node)]
        needs[node] = {need: None for part in parts for need in (part.args if part.op == "and" else [part])}
    return conjunction(needs[root])


def _unless(excuse: Node, condition: Node) -> Node:
    return condition if condition is graph.TRUE else apply("or", excuse, condition)


def always_read(*roots: Node) -> list[Node]:
    """The nodes that have a value wherever the roots do, operands first."""
    nodes, read = graph.order(roots), set(roots)
    for node in reversed(nodes):
        if node in read:
            read.update(node.args[:1] if node.op in ("where", "and", "or") else node.args)
    return [node for node in nodes if node in read]


def pieces(kink: Node) -> tuple[Node, Node, Node, Node]:
    """For abs, min and max: two terms, the value where the first is the larger, and the value where the second is."""
    a, b = kink.args[0], kink.args[-1]
    return (a, graph.ZERO, a, -a) if kink.op == "abs" else (a, b, a, b) if kink.op == "max" else (a, b, b, a)
