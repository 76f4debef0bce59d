"""Loops over a whole type: in closed form for a quadratic, and for an assumption at the points that the claim has."""

import itertools
from typing import TYPE_CHECKING

from lemmacheck.errors import ClaimError
from lemmacheck.lowering import loops
from lemmacheck.lowering.entrywise import Entrywise, needs_of
from lemmacheck.lowering.values import Scope
from lemmacheck.meaning.sorts import axes_of
from lemmacheck.meaning.wide_ranges import (
    HIGHEST,
    asks_functions,
    entropic_in,
    guarded,
    peeled,
    type_of_loop,
    wide_each,
)
from lemmacheck.syntax.tree import Call, Doubted, Each, Expr, Loop, is_wide
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.instance import Variable
from lemmacheck.terms.scalars import entries_of

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering

_MOST_INSTANCES = 400


class NoClosedForm(ClaimError):
    pass


def _variable(lowering: "Lowering", loop: Loop, scope: Scope) -> Variable:
    kind = type_of_loop(loop)
    shape = tuple(max(1, lowering.integer(axis.length, scope)) for axis in axes_of(kind) if axis.length)
    return Variable(f"#{lowering.steps}{loop.name}", "real" if kind.kind in ("vector", "matrix") else kind.kind, shape)


def aggregate(lowering: "Lowering", expr: Call, scope: Scope) -> Node:
    expr = peeled(expr) or expr
    each, head = wide_each(expr), expr.head
    if not each:
        return loops.aggregated(lowering, expr, scope)
    return _closed_form(lowering, expr, head, each, scope)


def _closed_form(lowering: "Lowering", expr: Call, head: str, each: Each, scope: Scope) -> Node:
    remedy = (
        "Only a quadratic, or an entropy, can be used freely. Make it a claim or an assumption of its own about "
        "every point, as in all(e >= c for x in ball(d)), or declare the point as a variable."
    )
    refusal = NoClosedForm(f"cannot work out this `{head}` over a whole type", remedy, expr.place)
    if any(loop.filters for loop in each.loops) or asks_functions(each, lowering.statement):
        raise refusal
    variables = [_variable(lowering, loop, scope) for loop in each.loops]
    inner = {**scope, **{loop.name: variable.node for loop, variable in zip(each.loops, variables, strict=True)}}
    if is_logical := head in ("all", "any"):
        test = lowering.node(each.body, inner)
        if {variable.node for variable in variables}.isdisjoint(graph.variables_in(test)):
            return test
        if test.op not in ("le", "lt"):
            raise refusal
        # `any` is the denial of an `all`.
        height = test.args[1] - test.args[0] if head == "all" else test.args[0] - test.args[1]
    else:
        height = -lowering.number(each.body, inner) if head in HIGHEST else lowering.number(each.body, inner)
    try:
        view = Entrywise(height, expr)
    except ClaimError:
        raise refusal from None
    entries = [x for variable in variables for x in entries_of(Variable(variable.name, "real", variable.shape)).flat]
    quadratic = entropic_in(view.entries[()], entries)
    kinds = [type_of_loop(loop).kind for loop in each.loops]
    if not (quadratic and (formula := quadratic.least(kinds, head.startswith("arg")))):
        raise refusal
    size, (c, h, *rest) = len(entries), view.restored([quadratic.c, quadratic.h, *quadratic.b, *quadratic.A])
    parts = {"c": c, "h": h, "b": graph.join(rest[:size], (size,)), "A": graph.join(rest[size:], (size, size))}
    parts |= {"bottom": -graph.ONE if is_logical else graph.undefined(), "unknown": graph.undefined((size,))}
    least = graph.whole(lowering.number(formula, parts), c)
    if head.startswith("arg"):
        return graph.reshape(least, variables[0].shape)
    if is_logical:
        holds = relation(least, ">" if (test.op == "lt") == (head == "all") else ">=", 0)
        return holds if head == "all" else apply("not", holds)
    return -least if head in HIGHEST else least


def is_general(assumption: Expr) -> bool:
    """Whether it is about every point of a type, perhaps at every outcome or index."""
    match assumption:
        case Doubted(_, (inner,)):
            return is_general(inner)
        case Call("all", (Each(body, _),)):
            return bool(wide_each(assumption)) or is_general(body)
    return False


def instances(lowering: "Lowering", assumption: Expr, scope: Scope, points: list[Node]) -> Node:
    """What an assumption about every point says at these. It is weaker, so only the judge can admit a witness."""
    if not (isinstance(assumption, Call) and is_general(assumption)):
        return lowering.node(assumption, scope)
    if isinstance(assumption, Doubted):
        return instances(lowering, assumption.args[0], scope, points)
    each = ((wide_each(assumption) and peeled(assumption)) or assumption).args[0]
    assert isinstance(each, Each)
    if not is_wide(each.loops[0].source):
        turns = loops.turns_of(lowering, each.loops, scope, graph.TRUE)
        parts = [
            apply("or", apply("not", kept), instances(lowering, each.body, inner, points)) for inner, kept in turns
        ]
        return graph.conjunction(parts)
    variables, parts = [_variable(lowering, loop, scope) for loop in each.loops], []
    condition = guarded(each)
    choices = itertools.product(*([x for x in points if x.shape == variable.shape] for variable in variables))
    for chosen in itertools.islice(choices, _MOST_INSTANCES):
        at = dict(zip((variable.node for variable in variables), chosen, strict=True))
        inside = graph.replace([test for variable in variables for test in variable.membership()], at)
        has_value = [need for x in chosen for need in needs_of(x, assumption)]
        inner = {**scope, **{loop.name: x for loop, x in zip(each.loops, chosen, strict=True)}}
        holds = instances(lowering, condition, inner, points)
        parts.append(apply("or", apply("not", graph.conjunction([*has_value, *inside])), holds))
    return graph.conjunction(parts)
