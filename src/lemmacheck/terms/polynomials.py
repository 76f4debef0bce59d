"""Reads a scalar graph as a polynomial in one variable."""

from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node


def coefficients_in(root: Node, x: Node, most_degree: int) -> list[Node] | None:
    """Lowest power first, or None if it is no polynomial of that degree. They are all defined where the root is."""
    found: dict[Node, list[Node] | None] = {}
    for node in graph.order([root]):
        args = [found[arg] for arg in node.args]
        if node is x:
            found[node] = [graph.ZERO, graph.ONE]
        elif all(arg is not None and len(arg) == 1 for arg in args):
            found[node] = [node]
        else:
            known = [arg for arg in args if arg is not None]
            result = _combined(node, known, most_degree) if len(known) == len(args) else None
            found[node] = result if result and len(result) <= most_degree + 1 else None
    return found[root]


def _combined(node: Node, args: list[list[Node]], most_degree: int) -> list[Node] | None:
    match node.op:
        case "neg":
            return [-c for c in args[0]]
        case "add" | "sub":
            size = max(map(len, args))
            padded = [arg + [graph.ZERO] * (size - len(arg)) for arg in args]
            return [graph.apply(node.op, a, b) for a, b in zip(*padded, strict=True)]
        case "mul":
            return _product(*args)
        case "div" if len(args[1]) == 1:
            return [c / args[1][0] for c in args[0]]
        case "pow" if node.args[1].value in range(1, most_degree // max(1, len(args[0]) - 1) + 1):
            result = args[0]
            for _ in range(int(node.args[1].value) - 1):
                result = _product(result, args[0])
            return result
    return None


def _product(a: list[Node], b: list[Node]) -> list[Node]:
    columns = [[a[i] * b[k - i] for i in range(len(a)) if 0 <= k - i < len(b)] for k in range(len(a) + len(b) - 1)]
    return [sum(column[1:], column[0]) for column in columns]
