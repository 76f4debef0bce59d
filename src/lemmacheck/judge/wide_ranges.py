"""Loops over a whole type. Each answer needs a certificate: a closed form, a point, or an extension theorem."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from flint import fmpq

from lemmacheck.judge.extensions import holds_everywhere
from lemmacheck.judge.values import INFINITY, ONE, Array, CannotTell, NoValue, Value, flat, packed, shape_of
from lemmacheck.meaning.memberships import membership
from lemmacheck.meaning.sorts import axes_of
from lemmacheck.meaning.wide_ranges import (
    HIGHEST,
    bound_on_all,
    entropic_in,
    guarded,
    hint_name,
    peeled,
    type_of_loop,
    wide_each,
)
from lemmacheck.syntax.tree import Call, Compare, Each, Loop, conjuncts, free_names, is_wide
from lemmacheck.terms.entries import boxed
from lemmacheck.terms.exact import UNDEFINED
from lemmacheck.terms.graph import ZERO, Node

if TYPE_CHECKING:
    from lemmacheck.judge.interpreter import Interpreter, Scope

_MOST_TRIED = 400


def aggregate(interpreter: "Interpreter", expr: Call, scope: "Scope") -> Value:
    expr = peeled(expr) or expr
    if not (each := wide_each(expr)):
        return interpreter.aggregate(expr.head, expr.args[0], scope)
    if expr.head == "all" and _fails_somewhere(interpreter, each, scope):
        return False
    if expr.head == "all" and holds_everywhere(interpreter, each, scope):
        return True
    try:
        return _closed_form(interpreter, expr.head, each, scope)
    finally:
        interpreter.deciding = None


def bound_fails(interpreter: "Interpreter", comparison: Compare, scope: "Scope") -> bool:
    """Whether one point shows that a bound on an extreme, whose value is not known, cannot hold."""
    for link in conjuncts(comparison):
        if isinstance(link, Compare) and (each := bound_on_all(link)) and all(is_wide(x.source) for x in each.loops):
            indices = {loop.name for loop in each.loops}
            is_captured = any(name.name in indices for name in free_names(link))
            if not is_captured and _fails_somewhere(interpreter, each, scope):
                return True
    return False


def _axes(interpreter: "Interpreter", loop: Loop, scope: "Scope") -> tuple[tuple[int, ...], tuple[int, ...]]:
    axes = axes_of(type_of_loop(loop))
    shape = tuple(interpreter.integer(axis.length, scope) for axis in axes if axis.length)
    if min(shape, default=1) < 1:
        raise CannotTell
    return shape, tuple(axis.first or 0 for axis in axes)


def _candidates(interpreter: "Interpreter", loop: Loop, scope: "Scope") -> Iterator[Value]:
    """The points of the type that the witness proposes for this loop, and those in its tables."""
    (shape, firsts), test = _axes(interpreter, loop, scope), membership(type_of_loop(loop).kind)
    hints = [key for key in interpreter.point if key.startswith(hint_name(loop.name))]
    for key in (*hints, *(key for key in interpreter.point if key.rstrip("0123456789").endswith(".point"))):
        if shape_of(x := interpreter.point[key]) == shape and (not test or interpreter.value(test, {"x": x}) is True):
            yield Array(x.entries, firsts) if shape else x


def _fails_somewhere(interpreter: "Interpreter", each: Each, scope: "Scope") -> bool:
    points = itertools.product(*(list(_candidates(interpreter, loop, scope)) for loop in each.loops))
    condition = guarded(each)
    interpreter.results["kept", id(condition)] = condition, None
    for chosen in itertools.islice(points, _MOST_TRIED):
        with contextlib.suppress(CannotTell):
            inner = {**scope, **{loop.name: x for loop, x in zip(each.loops, chosen, strict=True)}}
            if interpreter.value(condition, inner) is False:
                return True
    return False


def _closed_form(interpreter: "Interpreter", head: str, each: Each, scope: "Scope") -> Value:
    scalars, is_logical = interpreter.scalars, head in ("all", "any")
    if any(loop.filters for loop in each.loops):
        raise CannotTell
    indices = {}
    for loop in each.loops:
        shape, firsts = _axes(interpreter, loop, scope)
        indices[loop.name] = packed(boxed([scalars.variable() for _ in range(math.prod(shape))], shape), firsts)
        if type_of_loop(loop).kind == "simplex":
            interpreter.chance.open_laws.add(indices[loop.name])
    value = (interpreter.value if is_logical else interpreter.number)(each.body, {**scope, **indices})
    if type(value) is bool:
        return value
    body = scalars.node(value)
    if is_logical and body.op not in ("le", "lt"):
        raise CannotTell
    height = body.args[1] - body.args[0] if is_logical else body
    entries = [x for index in indices.values() for x in flat(index)]
    quadratic = entropic_in(-height if head in ("any", *HIGHEST) else height, entries)
    kinds = [type_of_loop(loop).kind for loop in each.loops]
    if not (quadratic and (formula := quadratic.least(kinds, head.startswith("arg")))):
        raise CannotTell

    def closed(nodes: list[Node], *shape: int) -> Value:
        values = [scalars.closed(x) for x in nodes]
        if quadratic.h is not ZERO and any(x is UNDEFINED for x in values):
            # A divergence from a law with a zero is infinite, and has a value.
            raise CannotTell
        return packed(boxed([scalars.checked(x, head) for x in values], shape), (0,) * len(shape))

    size = len(entries)
    parts = {"c": closed([quadratic.c]), "b": closed(quadratic.b, size), "A": closed(quadratic.A, size, size)}
    least = interpreter.number(formula, parts | {"h": closed([quadratic.h]), "bottom": -INFINITY, "unknown": ONE})
    if head.startswith("arg"):
        if not isinstance(least, Array):
            raise CannotTell
        return packed(least.entries.reshape(shape), firsts)
    if is_logical:
        holds = interpreter.link(least, fmpq(0), ">" if (body.op == "lt") == (head == "all") else ">=")
        return holds if head == "all" else scalars("not", holds)
    if type(least) is float and head in ("min", "max"):
        raise NoValue("an extreme that is not attained")
    return scalars("neg", least) if head in HIGHEST else least
