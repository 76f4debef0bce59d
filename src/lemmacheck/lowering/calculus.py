"""`diff` and `integral`."""

import functools
import math
import operator
from typing import TYPE_CHECKING

from lemmacheck.errors import ClaimError, Unsupported
from lemmacheck.lowering import continuum
from lemmacheck.lowering.antiderivatives import closed_form
from lemmacheck.lowering.entrywise import Entrywise
from lemmacheck.lowering.values import Scope
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import End, substituted
from lemmacheck.terms.exact.integrals import integrate
from lemmacheck.terms.exact.problems import Problem, bound
from lemmacheck.terms.graph import Integrand, Node
from lemmacheck.terms.instance import Variable
from lemmacheck.terms.scalars import entries_of

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering


def derivative(lowering: "Lowering", expr: Call, scope: Scope) -> Node:
    """With respect to a real variable or a parameter; a gradient if that is a vector."""
    from lemmacheck.terms import derivatives

    name = show(expr.args[1])
    at = lowering.number(expr.args[1], scope)
    moving = continuum.unused_variable(lowering, at.shape) if name in scope else at
    body = lowering.number(expr.args[0], {**scope, name: moving} if name in scope else scope)
    view, directions = Entrywise(body, expr), entries_of(Variable(moving.data, "real", at.shape)).ravel()
    try:
        slopes = [graph.whole(derivatives.derivative(y, x), y) for y in view.entries.flat for x in directions]
    except Unsupported as reason:
        raise ClaimError(f"cannot differentiate this: {reason}", "Write the derivative out.", expr.place) from None
    (result,) = graph.replace([graph.join(view.restored(slopes), body.shape + at.shape)], {moving: at})
    return graph.whole(result, at)


def integral(lowering: "Lowering", expr: Call, scope: Scope) -> Node:
    low, high = (continuum.end_of(lowering, end, scope) for end in expr.args[2:])
    x = continuum.unused_variable(lowering)
    body = lowering.number(expr.args[0], {**scope, show(expr.args[1]): x})
    if low == math.inf or high == -math.inf:
        return graph.undefined(body.shape)
    areas = [_entry(lowering, expr, entry, x, low, high) for entry in continuum.entries(body)]
    return graph.join(areas, body.shape)


def _entry(lowering: "Lowering", expr: Call, body: Node, x: Node, low: End, high: End) -> Node:
    view = continuum.InScalars([body], x, expr)
    stretches = _stretches(view(body), x, *(end if isinstance(end, Node) else None for end in (low, high)))
    if all(formulas := [closed_form(term, x, first, last) for term, first, last in stretches]):
        return functools.reduce(operator.add, view.restored(list(filter(None, formulas))))
    problem = Problem(integrate, (substituted(body, x, bound()), bound(), low, high))
    if formula := continuum.closed_form(lowering, expr, problem, bound()):
        return formula
    return functools.reduce(operator.add, [_area(view, x, *stretch) for stretch in stretches])


def _stretches(body: Node, x: Node, low: Node | None, high: Node | None) -> list[tuple[Node, Node, Node | None]]:
    """Integrals with a finite lower end, which add up to this one."""
    if low:
        return [(body, low, high)]
    return [*([] if high else [(body, graph.ZERO, None)]), (substituted(body, x, -x), -(high or graph.ZERO), None)]


def _area(view: continuum.InScalars, x: Node, body: Node, low: Node, high: Node | None) -> Node:
    parameters = [leaf for leaf in graph.variables_in(body) if leaf is not x]
    integrand = Integrand(body, x.data, tuple(leaf.data for leaf in parameters), high is None)
    return graph.make("integral", (low, high or low, *view.restored(parameters)), (), integrand)
