"""`diff` and `integral`."""

from typing import TYPE_CHECKING

from lemmacheck.errors import ClaimError, Unsupported
from lemmacheck.lowering.antiderivatives import closed_form
from lemmacheck.lowering.entrywise import Entrywise
from lemmacheck.lowering.values import Scope
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Constant, call
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Integrand, Node
from lemmacheck.terms.instance import Variable
from lemmacheck.terms.scalars import entries_of

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering

_INFINITY = Constant("inf")


def _unused_variable(lowering: "Lowering", shape: graph.Shape = ()) -> Node:
    return graph.variable(f"#{lowering.steps}", shape)


def derivative(lowering: "Lowering", expr: Call, scope: Scope) -> Node:
    """With respect to a real variable or a parameter; a gradient if that is a vector."""
    from lemmacheck.terms import derivatives

    name = show(expr.args[1])
    at = lowering.number(expr.args[1], scope)
    moving = _unused_variable(lowering, at.shape) if name in scope else at
    body = lowering.number(expr.args[0], {**scope, name: moving} if name in scope else scope)
    view, directions = Entrywise(body, expr), entries_of(Variable(moving.data, "real", at.shape)).ravel()
    try:
        slopes = [graph.whole(derivatives.derivative(y, x), y) for y in view.entries.flat for x in directions]
    except Unsupported as reason:
        raise ClaimError(f"cannot differentiate this: {reason}", "Write the derivative out.", expr.place) from None
    (result,) = graph.replace([graph.join(view.restored(slopes), body.shape + at.shape)], {moving: at})
    return graph.whole(result, at)


def integral(lowering: "Lowering", expr: Call, scope: Scope) -> Node:
    name, x = show(expr.args[1]), _unused_variable(lowering)
    body = lowering.number(expr.args[0], {**scope, name: x})
    low = None if expr.args[2] == call("neg", _INFINITY) else lowering.number(expr.args[2], scope)
    high = None if expr.args[3] == _INFINITY else lowering.number(expr.args[3], scope)
    view = Entrywise(body, expr)
    scalar = view.entries[()]
    if low and high:
        return _area(view, scalar, x, low, high)
    (mirrored,) = graph.replace([scalar], {x: -x})
    upwards = None if high else _area(view, scalar, x, low or graph.ZERO, None)
    downwards = None if low else _area(view, mirrored, x, -(high or graph.ZERO), None)
    return upwards + downwards if upwards and downwards else upwards or downwards or graph.ZERO


def _area(view: Entrywise, body: Node, x: Node, low: Node, high: Node | None) -> Node:
    if formula := closed_form(body, x, low, high):
        return view.restored([formula])[0]
    parameters = [leaf for leaf in graph.variables_in(body) if leaf is not x]
    integrand = Integrand(body, x.data, tuple(leaf.data for leaf in parameters), high is None)
    return graph.make("integral", (low, high or low, *view.restored(parameters)), (), integrand)
