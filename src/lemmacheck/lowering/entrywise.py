"""Lets lowering work on a node's scalar entries, and return to the instance's tensors."""

from collections.abc import Sequence
from typing import Any

from lemmacheck.errors import ClaimError, Unsupported
from lemmacheck.syntax.tree import Expr
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Variable
from lemmacheck.terms.scalars import defined, entries_of, scalarise


def needs_of(node: Node | None, expr: Expr) -> list[Node]:
    """Conditions that all hold exactly where every entry has a value."""
    if not (node and node.partial):
        return []
    view = Entrywise(node, expr)
    return view.restored(list(dict.fromkeys(defined(entry) for entry in view.entries.flat)))


class Entrywise:
    def __init__(self, node: Node, expr: Expr) -> None:
        # Kinds are left out, so that each entry of a symmetric matrix can move alone.
        variables = [Variable(leaf.data, "real", leaf.shape) for leaf in graph.variables_in(node)]
        self.origins = {x: graph.entry(v.node, i) for v in variables for i, x in enumerate(entries_of(v).flat)}
        try:
            self.entries: Any = scalarise([node], variables)[0]
        except Unsupported as reason:
            raise ClaimError(f"this needs a formula, but {reason}", "Write that part out.", expr.place) from None

    def restored(self, scalars: Sequence[Node]) -> list[Node]:
        return graph.replace(scalars, self.origins)
