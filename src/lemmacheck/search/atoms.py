"""Reads conditions as single comparisons, and tells which entries of which variables each one depends on."""

import functools
import operator
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.terms import graph
from lemmacheck.terms.entries import boxed
from lemmacheck.terms.graph import Node, apply
from lemmacheck.terms.instance import Variable
from lemmacheck.terms.operations import OPERATIONS

COMPARISONS = ("lt", "le", "eq")
_KEEP_DEGREE = ("neg", "abs", "gather", "sum", "amin", "amax", "sort", "cumsum", "eig", "distances")
_MOST_ATOMS = 6000


def at(node: Node, position: int = 0, done: dict[tuple[Node, int], Node] | None = None) -> Node:
    """One entry of the node, with the indexing pushed through entrywise operations."""
    if node.op in ("gather", "whole"):
        return at(node.args[0], node.data[position] if node.op == "gather" else position, done)
    if node.op == "join":
        for part in node.args:
            if position < part.size:
                return at(part, position, done)
            position -= part.size
    if not node.shape:
        return node
    if OPERATIONS[node.op].family != "entrywise":
        return graph.entry(node, position)
    # The steps of a recurrence share their parts, which would otherwise be visited exponentially often.
    done = {} if done is None else done
    if (node, position) not in done:
        entries = [at(arg, _before_broadcast(arg, node, position), done) for arg in node.args]
        done[node, position] = apply(node.op, *entries)
    return done[node, position]


def _before_broadcast(arg: Node, node: Node, position: int) -> int:
    if arg.shape == node.shape or not arg.shape:
        return position if arg.shape else 0
    return int(np.broadcast_to(graph.positions(arg), node.shape).flat[position])


def folded(node: Node) -> tuple[str, Node, list[int]] | None:
    """If this entry folds a line of some tensor: the entrywise operation, the tensor and the line's positions."""
    position = 0
    if node.op == "gather":
        node, position = node.args[0], node.data[0]
    if OPERATIONS[node.op].family == "reduction":
        lines = np.moveaxis(graph.positions(node.args[0]), node.data, -1).reshape(node.size, -1)
        return OPERATIONS[node.op].meaning, node.args[0], lines[position].tolist()
    if node.op == "cumsum" and len(node.shape) == 1:
        return "add", node.args[0], list(range(position + 1))
    if node.op == "matmul":
        row, column = divmod(position, node.shape[1])
        products = node.args[0][row] * node.args[1][:, column]
        return "add", products, list(range(products.size))
    return None


def atoms_of(conditions: Iterable[Node], rng: np.random.Generator | None = None) -> list[Node]:
    """Scalar comparisons that the conditions require. With `rng`, also one case of each disjunction."""
    found: dict[Node, None] = {}
    pending = [(condition, True) for condition in conditions][::-1]
    while pending and len(found) < _MOST_ATOMS:
        node, wanted = pending.pop()
        node = at(node)
        if node.op == "not":
            pending.append((node.args[0], not wanted))
        elif node.op in COMPARISONS and wanted:
            found[node] = None
        elif node.op in ("lt", "le"):
            found[apply("le" if node.op == "lt" else "lt", *node.args[::-1])] = None
        elif node.op == "where":
            if rng is not None:
                taken = bool(rng.integers(2))
                pending += [(node.args[0], taken), (node.args[1 if taken else 2], wanted)]
        elif lines := _operands(node):
            connective, entries = lines
            if (connective == "and") != wanted and len(entries) > 1:
                entries = [] if rng is None else [entries[rng.integers(len(entries))]]
            pending += [(at(*entry), wanted) for entry in entries[:_MOST_ATOMS][::-1]]
    return list(found)


def _operands(node: Node) -> tuple[str, list[tuple[Node, int]]] | None:
    if node.op in ("and", "or", "every"):
        return "or" if node.op == "or" else "and", [(arg, i) for arg in node.args for i in range(arg.size)]
    if line := folded(node):
        return line[0], [(line[1], i) for i in line[2]]
    return None


class Dependence:
    """Sets of the variables' entries, as the bits of an integer."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.masks: dict[Node, Any] = {}
        self.first: dict[str, int] = {}
        start = 0
        for variable in variables:
            self.first[variable.name], size = start, variable.node.size
            self.masks[variable.node] = boxed([1 << start + i for i in range(size)], variable.shape)[()]
            start += size

    def of(self, node: Node) -> Any:
        """The set for a scalar node, and an array of sets for a tensor."""
        if node not in self.masks:
            for part in graph.order([node], self.masks):
                self.masks[part] = self._from_operands(part)
        return self.masks[node]

    def anywhere(self, node: Node) -> int:
        return functools.reduce(operator.or_, self.of(node).flat, 0) if node.shape else self.of(node)

    def whole(self, variable: Variable) -> int:
        return ((1 << variable.node.size) - 1) << self.first[variable.name]

    def positions(self, node: Node, variable: Variable) -> list[int]:
        mask = (self.of(node) & self.whole(variable)) >> self.first[variable.name]
        if mask.bit_count() == 1:
            return [mask.bit_length() - 1]
        return [i for i, bit in enumerate(f"{mask:b}"[::-1]) if bit == "1"]

    def _from_operands(self, node: Node) -> Any:
        args, family = [self.masks[arg] for arg in node.args], OPERATIONS[node.op].family
        if family == "entrywise":
            return functools.reduce(operator.or_, args)
        if family == "reduction":
            return np.bitwise_or.reduce(args[0], node.data)
        if node.op == "cumsum":
            return np.bitwise_or.accumulate(args[0], node.data)
        if node.op == "whole":
            return args[0]
        if node.op in ("gather", "join"):
            entries = np.concatenate([np.asarray(arg, object).ravel() for arg in args])
            return (entries[list(node.data)] if node.op == "gather" else entries).reshape(node.shape)[()]
        everything = functools.reduce(operator.or_, map(self.anywhere, node.args), 0)
        return boxed([everything] * node.size, node.shape)[()]


def degree_in(root: Node, variable: Node) -> Fraction | None:
    """The d for which scaling the variable by t > 0 scales the node by t^d, if its form shows one."""
    degrees: dict[Node, Any] = {}
    for node in graph.order([root]):
        args = [degrees[arg] for arg in node.args]
        if None in args:
            return None
        degrees[node] = _degree(node, args) if any(args) else Fraction(node is variable)
    return degrees[root]


def _degree(node: Node, args: list[Fraction]) -> Fraction | None:
    match node.op:
        case "add" | "sub" | "min" | "max" | "join":
            found = {degree for degree, arg in zip(args, node.args, strict=True) if arg is not graph.ZERO}
            return found.pop() if len(found) == 1 else None
        case "mul" | "matmul":
            return args[0] + args[1]
        case "div":
            return args[0] - args[1]
        case "pow" if node.args[1].value is not None:
            return args[0] * node.args[1].value
        case "sqrt" | "sqrtm":
            return args[0] / 2
        case "inv":
            return -args[0]
        case "prod" | "det":
            return args[0] * node.args[0].shape[node.data or 0]
    return args[0] if node.op in (*_KEEP_DEGREE, "whole") else None
