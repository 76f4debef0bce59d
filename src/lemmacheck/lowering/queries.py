"""Functions of a class, at however many points these sizes evaluate them. Each new point gets new variables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lemmacheck.errors import ClaimError
from lemmacheck.lowering.entrywise import Entrywise
from lemmacheck.lowering.shapes import sort_of_shape
from lemmacheck.meaning.interpolation import Sample, minimiser, pair_conditions, sample_names
from lemmacheck.syntax.tree import Expr, Name, Number
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Term, Variable
from lemmacheck.terms.scalars import defined

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering


def _shape(lowering: "Lowering", name: str) -> graph.Shape:
    """A function on R^1 takes plain numbers, unless the claim has arrays of that size to give it."""
    written = lowering.statement.variables[name].args[0]
    size, others = lowering.integer(written, {}), lowering.statement.variables.values()
    if isinstance(written, Number):
        has_arrays = any(written in kind.sizes for kind in others if not kind.is_function)
    else:
        has_arrays = any(variable.shape for variable in lowering.variables)
    return () if size == 1 and not has_arrays else (size,)


def answer(lowering: "Lowering", name: str, what: str, at: Node | None, expr: Expr) -> Node:
    """The function's `value` or `grad` at a point, or its `argmin`."""
    shape, points = _shape(lowering, name), lowering.queries.setdefault(name, [])
    if at is graph.ZERO:
        at = graph.const(np.zeros(shape, int))
    if at and at.shape != shape:
        problem = f"`{name}` takes {sort_of_shape(shape)}, and has {sort_of_shape(at.shape)}"
        raise ClaimError(problem, 'Declare its points with the same size, as in x = "vector(d)".', expr.place)
    if None in points and at is graph.variable(sample_names(name, points.index(None))[0], shape):
        at = None
    if at not in points:
        points.append(at)
    point, value, gradient = sample_names(name, points.index(at))
    if at is None and what != "value":
        return graph.variable(point, shape) * 0 if what == "grad" else graph.variable(point, shape)
    result = graph.variable(value) if what == "value" else graph.variable(gradient, shape)
    return graph.whole(result, at) if at else result


def interpolation(
    lowering: "Lowering",
) -> tuple[tuple[Variable, ...], tuple[Node, ...], tuple[Term, ...]]:
    """The new variables, the conditions on them, and the points for display."""
    variables, conditions, terms = [], [], []
    for name, points in lowering.queries.items():
        kind, shape = lowering.statement.variables[name], _shape(lowering, name)
        scope: dict[str, Node] = {}
        samples, missing = [], []
        for position, at in enumerate(points):
            point, value, gradient = sample_names(name, position)
            own = [Variable(value, "real"), Variable(gradient if at else point, "real", shape)]
            variables += own[:1] if at and kind.kind == "lipschitz" else own
            scope |= {variable.name: variable.node for variable in own} | ({point: at} if at else {})
            samples.append(Sample(Name(point), Name(value), Name(gradient), False) if at else minimiser(name, position))
            missing.append(graph.apply("not", graph.conjunction(_needs(at, kind.args[0]))))
            terms.append(Term(point, scope[point], False))
        # A point with no value must not push the others out of the domain.
        for i, j, condition in pair_conditions(kind, samples, not shape):
            conditions.append(graph.disjunction([missing[i], missing[j], lowering.node(condition, scope)]))
    return tuple(variables), tuple(conditions), tuple(terms)


def _needs(point: Node | None, expr: Expr) -> Iterator[Node]:
    if point and point.partial:
        view = Entrywise(point, expr)
        yield from view.restored(list(dict.fromkeys(defined(entry) for entry in view.entries.flat)))
