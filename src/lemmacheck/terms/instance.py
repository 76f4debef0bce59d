"""A claim at concrete sizes: what search, certification and most provers work on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node, relation

# Every variable, sizes too, as a constant expression of the claim language or nested lists of them.
Witness: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Variable:
    """A tensor of reals. The kind constrains its last axis or two; any axes before them count a sequence.

    Kinds: real, int, sign (-1 or 1), index (an integer from 0 to `choices` - 1), simplex, sphere, ball, symmetric,
    psd, pd, orthogonal, and metric (the table of distances of a finite metric space).
    """

    name: str
    kind: str
    shape: graph.Shape = ()
    choices: int = 0

    @property
    def node(self) -> Node:
        return graph.variable(self.name, self.shape)

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "sign", "index")

    def membership(self) -> list[Node]:
        """Conditions that hold exactly when the values are of this kind."""
        x = self.node
        whole_numbers = [relation(graph.apply("floor", x), "==", x)]
        match self.kind:
            case "real":
                return []
            case "int":
                found = whole_numbers
            case "sign":
                found = [graph.apply("or", relation(x, "==", 1), relation(x, "==", -1))]
            case "index":
                found = [*whole_numbers, relation(x, ">=", 0), relation(x, "<=", self.choices - 1)]
            case "simplex":
                found = [relation(x, ">=", 0), relation(graph.reduce("sum", x, -1), "==", 1)]
            case "sphere" | "ball":
                found = [relation(graph.reduce("sum", x**2, -1), "==" if self.kind == "sphere" else "<=", 1)]
            case _:
                found = [c for at in np.ndindex(self.shape[:-2]) for c in _square_conditions(self.kind, x[at])]
        return [graph.every(condition) for condition in found]


def _square_conditions(kind: str, a: Node) -> list[Node]:
    size = a.shape[0]
    if kind == "orthogonal":
        return [relation(a.T @ a, "==", library.eye(size))]
    found = [relation(a, "==", a.T)]
    if kind == "metric":
        triangles = relation(a[:, None, :], "<=", a[:, :, None] + a[None, :, :])
        found += [relation(library.diag(a), "==", 0), relation(a[~np.eye(size, dtype=bool)], ">", 0), triangles]
    if kind in ("psd", "pd"):
        found.append(relation(graph.on_matrix("eig", a)[0], ">=" if kind == "psd" else ">", 0))
    return found


class Term(NamedTuple):
    """A side of a comparison, or a `let`, whose value is worth showing with a witness."""

    text: str
    node: Node
    in_goal: bool


@dataclass(frozen=True)
class Instance:
    """A point is admissible if each variable is of its kind and each assumption is defined and true."""

    # The sizes and other discrete choices that shaped the graph. They are part of every witness.
    fixed: Mapping[str, Any]
    variables: tuple[Variable, ...]
    assumptions: tuple[Node, ...]
    goal: Node
    terms: tuple[Term, ...] = ()
    # What it cost to build, in steps of a Budget.
    effort: float = 0
    # The assumptions that may be true, as the user wrote them, even where these nodes have no value.
    doubted: frozenset[Node] = frozenset()

    @cached_property
    def memberships(self) -> tuple[Node, ...]:
        return tuple(condition for variable in self.variables for condition in variable.membership())

    @property
    def is_empty(self) -> bool:
        """Whether the fixed choices alone break an assumption."""
        return graph.FALSE in self.assumptions
