"""Sums, extremes and quantifiers over comprehensions, whose filters may depend on the point."""

from collections.abc import Container, Sequence

from lemmacheck.terms import graph, library
from lemmacheck.terms.graph import Node, apply
from lemmacheck.terms.operations import OPERATIONS

_REDUCTIONS = {"sum": "sum", "prod": "prod", "mean": "sum", "all": "all", "any": "any"}
_REDUCTIONS |= {"min": "amin", "inf": "amin", "max": "amax", "sup": "amax"}
_NEUTRAL = {"sum": graph.ZERO, "prod": graph.ONE, "all": graph.TRUE, "any": graph.FALSE}
_WORTH_FUSING = 3


def aggregate(head: str, terms: Node, kept: Node | None = None) -> Node:
    """Reduces along the first axis. `kept` has one condition for each term."""
    op = _REDUCTIONS[head]
    if kept is None:
        return library.mean(terms) if head == "mean" else graph.reduce(op, terms, 0 if op in _NEUTRAL else None)
    mask = graph.reshape(kept, kept.shape + (1,) * (len(terms.shape) - 1))
    if op in _NEUTRAL:
        total = graph.reduce(op, apply("where", mask, terms, _NEUTRAL[op]))
        return total / graph.reduce("sum", library.indicator(kept)) if head == "mean" else total
    # Standing in for a dropped term, the first kept one changes no extreme. With none kept there is no extreme.
    stand_in = graph.undefined(terms.shape[1:])
    for i in reversed(range(terms.shape[0])):
        stand_in = apply("where", kept[i], terms[i], stand_in)
    return graph.reduce(op, apply("where", mask, terms, stand_in), None)


def fused(terms: Sequence[Node], shared: Container[Node]) -> Node:
    """The stack of the terms, with an operation that they all apply done once, on stacks.

    It stops at `shared` nodes, such as the steps of a recurrence, which would otherwise be computed many times.
    """
    if len(terms) < _WORTH_FUSING or terms[0].shape:
        return graph.stack(terms)
    done: dict[tuple[Node, ...], Node] = {}

    def fuse(column: tuple[Node, ...]) -> Node:
        if column not in done:
            first = column[0]
            if all([node is first for node in column]):
                done[column] = first
            elif OPERATIONS[first.op].family == "entrywise" and all(
                [node.op == first.op and len(node.args) == len(first.args) and node not in shared for node in column]
            ):
                done[column] = apply(first.op, *[fuse(args) for args in zip(*[n.args for n in column], strict=True)])
            else:
                done[column] = graph.stack(column)
        return done[column]

    result = fuse(tuple(terms))
    return result if result.shape else graph.stack(terms)
