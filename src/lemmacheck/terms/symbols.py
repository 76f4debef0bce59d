"""Function symbols and quantifiers: what the graph needs to speak of every map and every space.

Only provers read these nodes. Search and certificates work on finite tables, where there are none.
"""

from collections.abc import Sequence
from typing import NamedTuple

from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply

# Any other sort is a space, whose points can only be compared for equality.
INT, REAL, BOOL = "Int", "Real", "Bool"
_KEEPING_SORT = ("add", "sub", "mul", "neg", "abs", "min", "max")


class Symbol(NamedTuple):
    """A function that has a value at all arguments of these sorts. With no inputs it is a variable of its sort."""

    name: str
    inputs: tuple[str, ...]
    output: str
    is_bound: bool = False

    def __call__(self, *args: Node) -> Node:
        return graph.make("call", args, (), self, self.output == BOOL)


def for_all(variables: Sequence[Node], body: Node, *pattern: Node) -> Node:
    """The variables are bound symbols. A solver instantiates them where it meets all the terms of the pattern."""
    if not variables or body.op == "const":
        return body
    return graph.make("forall", (body, *variables, *pattern), (), len(variables), True)


def for_some(variables: Sequence[Node], body: Node) -> Node:
    return apply("not", for_all(variables, apply("not", body)))


def guarded(value: Node, sufficient: Node, necessary: Node) -> Node:
    """It has this value if the first condition holds, and has one only if the second does.

    The two differ where evaluation stops early, in an order that an abstract space does not have.
    """
    return graph.make("guarded", (value, sufficient, necessary), (), None, value.condition)


def sort_of(root: Node) -> str:
    sorts: dict[Node, str] = {}
    for node in graph.order([root]):
        if node.condition or node.op == "call":
            sorts[node] = BOOL if node.condition else node.data.output
        elif node.op in ("guarded", "whole", "where", *_KEEPING_SORT):
            operands = node.args[1:] if node.op == "where" else node.args if node.op in _KEEPING_SORT else node.args[:1]
            found = {sorts[operand] for operand in operands}
            sorts[node] = found.pop() if len(found) == 1 else REAL
        else:
            sorts[node] = INT if node.op in ("floor", "sign") or (node.op == "const" and node.data % 1 == 0) else REAL
    return sorts[root]


def free_in(*roots: Node) -> list[Node]:
    """The bound symbols that no quantifier within the roots binds."""
    free: dict[Node, list[Node]] = {}
    for node in graph.order(roots):
        own = node.args[1 : 1 + node.data] if node.op == "forall" else ()
        inner = dict.fromkeys(x for arg in node.args for x in free[arg] if x not in own)
        free[node] = [node] if node.op == "call" and node.data.is_bound else list(inner)
    return list(dict.fromkeys(x for root in roots for x in free[root]))


def varies(node: Node) -> bool:
    return any(part.op in ("var", "call") for part in graph.order([node]))
