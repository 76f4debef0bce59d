"""Unrolls lists and comprehensions, alone or inside an aggregate such as `sum`."""

import math
from typing import TYPE_CHECKING

import numpy as np

from lemmacheck import limits
from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.lowering import shapes
from lemmacheck.lowering.aggregates import aggregate, fused
from lemmacheck.lowering.values import NoInteger, Point, Scope, Value, alike, as_node, as_number
from lemmacheck.meaning.signatures import mismatch, result_of
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Each, Expr, Loop, Name
from lemmacheck.syntax.types import SPACES
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering


def _members(lowering: "Lowering", source: Expr, scope: Scope) -> tuple[list[Value], Node]:
    """What a loop ranges over, and a condition that is true where that has a value and has none elsewhere."""
    match source:
        case Call("range" | ".." as head, args):
            bounds = [lowering.integer(arg, scope) for arg in args]
            if bounds[2:] == [0]:
                raise NoInteger
            span = range(bounds[0], bounds[1] + 1) if head == ".." else range(*bounds)
            lowering.count(len(span[: lowering.most_steps + 1]), source)
            return [graph.const(i) for i in span], graph.TRUE
        case Name(name) if name not in scope and lowering.kind(name) in SPACES:
            lowering.count(lowering.fixed[name], source)
            return [Point(name, graph.const(i)) for i in range(lowering.fixed[name])], graph.TRUE
    array = graph.whole(lowering.node(source, scope))
    if not array.shape:
        raise ClaimError(f"cannot range over the number `{show(source)}`", "Write range(n) or 1..n.", source.place)
    lowering.count(array.shape[0], source)
    return [graph.gather(array, row) for row in graph.positions(array)], graph.whole(graph.TRUE, array)


def turns_of(lowering: "Lowering", loops: tuple[Loop, ...], scope: Scope, kept: Node) -> list[tuple[Scope, Node]]:
    """Each turn of the loops that may pass the filters, with the condition under which it does."""
    if not loops:
        return [(scope, kept)]
    turns = []
    try:
        members, exists = _members(lowering, loops[0].source, scope)
    except NoInteger:
        if kept is graph.TRUE:
            raise
        # Only where the filters before it pass does this range matter.
        members, exists = [graph.ZERO], graph.undefined((), True)
    for member in members:
        inner, passes = {**scope, loops[0].name: member}, graph.apply("and", kept, exists)
        for test in loops[0].filters:
            if passes is not graph.FALSE:
                passes = graph.apply("and", passes, lowering.node(test, inner))
        if passes is not graph.FALSE:
            turns += turns_of(lowering, loops[1:], inner, passes)
    return turns


def terms_of(lowering: "Lowering", expr: Expr, scope: Scope) -> tuple[Node, Node | None]:
    """The stacked terms of a collection, and their filters unless all are kept."""
    kept = None
    match expr:
        case Each(body, loops):
            turns = turns_of(lowering, loops, scope, graph.TRUE)
            terms = [lowering.node(body, inner) for inner, _ in turns]
            if turns and all([_is_certain(passes) for _, passes in turns]):
                terms = [graph.whole(term, passes) for term, (_, passes) in zip(terms, turns, strict=True)]
            elif turns:
                kept = fused([passes for _, passes in turns], lowering.shared)
            if not turns:
                return _no_terms(lowering, expr, scope), None
        case Call("list", args):
            terms = [lowering.node(arg, scope) for arg in args]
        case Call("range" | "..", _):
            terms = [as_node(member) for member in _members(lowering, expr, scope)[0]]
        case _:
            return lowering.node(expr, scope), None
    shape = max((term.shape for term in terms), key=len, default=())
    if odd := [term for term in terms if term.shape != shape and term is not graph.ZERO]:
        widest = next(term for term in terms if term.shape == shape)
        raise mismatch("one list", shapes.sorts_of([widest, odd[0]]), "Give all its entries the same shape.", expr)
    if len(shape) >= limits.AXES or len(terms) * math.prod(shape) > limits.ENTRIES:
        problem = f"this array is past the limit of {limits.AXES} axes or {limits.ENTRIES:,} entries"
        raise TooLarge(problem, "Use fewer or smaller lists.", expr.place)
    terms = [term if term.shape == shape else graph.const(np.zeros(shape, int)) for term in terms]
    return fused(alike(terms), lowering.shared), kept


def _is_certain(passes: Node) -> bool:
    """Whether a turn is taken wherever what it ranges over has a value."""
    if passes.op == "and":
        return all(map(_is_certain, passes.args))
    return passes is graph.TRUE or (passes.op == "whole" and passes.args[0] is graph.TRUE)


def _no_terms(lowering: "Lowering", expr: Each, scope: Scope) -> Node:
    """An empty stack. One trial turn gives its shape, so that an empty sum of vectors is a vector."""
    shape: graph.Shape = ()
    ranges = all(isinstance(loop.source, Call) and loop.source.head in ("range", "..") for loop in expr.loops)
    if ranges and not lowering.recurses(expr.body):
        active = set(lowering.active)
        try:
            shape = lowering.node(expr.body, {**scope, **{loop.name: graph.ZERO for loop in expr.loops}}).shape
        except ClaimError:
            lowering.active = active
    return graph.const(np.zeros((0, *shape), int))


def listed(lowering: "Lowering", expr: Expr, scope: Scope) -> Node:
    try:
        terms, kept = terms_of(lowering, expr, scope)
    except NoInteger:
        return graph.undefined((1,))
    if kept:
        remedy = "Filter inside sum, min, max, all or any, or write `a if condition else 0`."
        raise ClaimError("the length of this list would depend on real values", remedy, expr.place)
    return terms


def aggregated(lowering: "Lowering", expr: Call, scope: Scope) -> Node:
    logical = expr.head in ("all", "any")
    try:
        terms, kept = terms_of(lowering, expr.args[0], scope)
    except NoInteger:
        return graph.undefined((), logical)
    if logical and not terms.size:
        return graph.const(expr.head == "all")
    if logical and not terms.shape:
        return terms
    if not terms.shape:
        result_of(expr, shapes.sorts_of([terms]))
    return aggregate(expr.head, terms if logical else as_number(terms), kept)
