"""Functions and convex sets, at however many points these sizes evaluate them. Each new point gets new variables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lemmacheck.errors import ClaimError
from lemmacheck.lowering.entrywise import needs_of
from lemmacheck.lowering.shapes import sort_of_shape
from lemmacheck.lowering.values import NoInteger, Scope
from lemmacheck.meaning.interpolation import (
    Sample,
    asked_of,
    constants_of,
    has_gradient,
    member_name,
    minimiser,
    pair_conditions,
    sample_names,
)
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Expr, Name, Number
from lemmacheck.syntax.types import Type
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance, Term, Variable

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering


# At least. It tells early that the conditions on a table will not fit.
_STEPS_FOR_A_PAIR = 10


class Row(NamedTuple):
    """A point at which a function or a set was asked, or None for its minimiser, and the variables of the answer."""

    name: str
    kind: str
    # The L and mu of its class.
    constants: dict[str, Node]
    point: Node | None
    value: Node
    # For the minimiser, its point.
    gradient: Node


@dataclass(frozen=True)
class Tabled(Instance):
    """An instance that tells search which of its variables and assumptions describe functions."""

    # Each row's point depends only on rows before it.
    rows: tuple[Row, ...] = ()
    interpolation: tuple[Node, ...] = ()
    # Unless it is, the conditions are left out, and the rows must be filled from actual functions.
    is_complete: bool = True


def has_models(rows: Sequence[Row]) -> bool:
    """Whether search has formulas with which to fill all these rows."""
    return bool(rows) and all(row.kind in ("smooth_convex", "smooth", "convex", "convex_set") for row in rows)


def rows_of(lowering: "Lowering") -> Iterator[Row]:
    for subject, position in lowering.asked:
        kind, at = lowering.statement.variables[subject[0]], lowering.queries[subject][position]
        point, value, gradient = sample_names(subject[1], position)
        constants = {name: lowering.number(arg, {}) for name, arg in constants_of(kind).items()}
        value_node = graph.variable(value, _value_shape(lowering, subject[0]))
        other = graph.variable(gradient if at else point, _shape(lowering, subject[0]))
        yield Row(subject[1], kind.kind, constants, at, value_node, other)


def _signature(lowering: "Lowering", kind: Type) -> list[graph.Shape]:
    return [tuple(lowering.integer(size, {}) for size in part.args) for part in kind.signature]


def _value_shape(lowering: "Lowering", name: str) -> graph.Shape:
    kind = lowering.statement.variables[name]
    if kind.kind == "function":
        return _signature(lowering, kind)[-1]
    return _shape(lowering, name) if kind.kind == "convex_set" else ()


def _shape(lowering: "Lowering", name: str) -> graph.Shape:
    """A function on R^1 takes plain numbers, unless the claim has arrays of that size to give it."""
    kind = lowering.statement.variables[name]
    if kind.kind == "function":
        shapes = _signature(lowering, kind)[:-1]
        return shapes[0] if len(shapes) == 1 else (sum(map(math.prod, shapes)),)
    written = kind.args[0]
    size, others = lowering.integer(written, {}), lowering.statement.variables.values()
    if isinstance(written, Number):
        has_arrays = any(written in kind.sizes for kind in others if not kind.is_tabled)
    else:
        has_arrays = any(variable.shape for variable in lowering.variables)
    return () if size == 1 and not has_arrays else (size,)


def asked(lowering: "Lowering", query: Call, scope: Scope) -> Node:
    subject, points = asked_of(query)
    family, at = show(subject.family), [lowering.number(point, scope) for point in points]
    spans = [
        range(lowering.integer(a, {}), lowering.integer(b, {}) + 1)
        for a, b in lowering.statement.variables[family].spans
    ]

    def of(indices: tuple[int, ...]) -> Node:
        if len(indices) == len(spans):
            return answer(lowering, (family, member_name(family, *indices)), query.head, at, query)
        index, span = subject.indices[len(indices)], spans[len(indices)]
        shape = (
            ()
            if query.head == "in"
            else _value_shape(lowering, family)
            if query.head == "apply"
            else _shape(lowering, family)
        )
        result = graph.undefined(shape, query.head == "in")
        try:
            place = lowering.position(index, scope)
        except NoInteger:
            return result
        if not isinstance(place, Node):
            return of((*indices, place)) if place in span else result
        for i in span:
            result = graph.apply("where", graph.relation(place, "==", i), of((*indices, i)), result)
        return result

    return of(())


def answer(lowering: "Lowering", subject: tuple[str, str], what: str, args: Sequence[Node], expr: Expr) -> Node:
    """`what` is the head of the question. The subject is a family, and the name of its member."""
    (family, name), points = subject, lowering.queries.setdefault(subject, [])
    kind, shape = lowering.statement.variables[family], _shape(lowering, family)
    wanted = _signature(lowering, kind) if kind.kind == "function" else [shape]
    args = [graph.const(np.zeros(own, int)) if x is graph.ZERO else x for x, own in zip(args, wanted, strict=False)]
    for arg, own in zip(args, wanted, strict=False):
        if arg.shape != own:
            problem = f"`{family}` takes {sort_of_shape(own)}, and has {sort_of_shape(arg.shape)}"
            raise ClaimError(problem, 'Declare its points with the same size, as in x = "vector(d)".', expr.place)
    at = graph.join(args, shape) if args else None
    if None in points and at is graph.variable(sample_names(name, points.index(None))[0], shape):
        at = None
    if at not in points:
        lowering.asked.append((subject, len(points)))
        points.append(at)
    point, value, gradient = sample_names(name, points.index(at))
    if at is None and what != "apply":
        return graph.variable(point, shape) * 0 if what == "grad" else graph.variable(point, shape)
    result = (
        graph.variable(gradient, shape) if what == "grad" else graph.variable(value, _value_shape(lowering, family))
    )
    if at and what == "in":
        return graph.every(graph.relation(result, "==", at))
    return graph.whole(result, at) if at else result


def interpolation(
    lowering: "Lowering", with_conditions: bool
) -> tuple[tuple[Variable, ...], tuple[Node, ...], tuple[Term, ...]]:
    """The new variables, the conditions on them, and the points for display."""
    variables, conditions, terms = [], [], []
    asked = [*lowering.choices, *(at for points in lowering.queries.values() for at in points if at)]
    if any(leaf.data.startswith("#") for leaf in graph.variables_in(*asked)):
        problem = "an unknown function, a set or an argmin is asked about infinitely many points"
        raise ClaimError(problem, "Use a finite law, such as random(k, vector(d)), in place of one with a density.")
    for (family, name), points in lowering.queries.items():
        kind, shape = lowering.statement.variables[family], _shape(lowering, family)
        scope: dict[str, Node] = {}
        samples, missing = [], []
        for position, at in enumerate(points):
            point, value, gradient = sample_names(name, position)
            own = [
                Variable(value, "real", _value_shape(lowering, family)),
                Variable(gradient if at else point, "real", shape),
            ]
            variables += own[:1] if at and not has_gradient(kind) else own
            scope |= {variable.name: variable.node for variable in own} | ({point: at} if at else {})
            samples.append(Sample(Name(point), Name(value), Name(gradient), False) if at else minimiser(name, position))
            missing.append(
                graph.apply("not", graph.conjunction(needs_of(at if with_conditions else None, kind.args[0])))
            )
            terms.append(Term(point, scope[point], False))
        if with_conditions and _STEPS_FOR_A_PAIR * len(points) ** 2 > lowering.most_steps:
            lowering.count(lowering.most_steps, kind.args[0])
        # A point with no value must not push the others out of the domain.
        for i, j, condition in pair_conditions(kind, samples, not shape) if with_conditions else ():
            conditions.append(graph.disjunction([missing[i], missing[j], lowering.node(condition, scope)]))
    for position, costs in enumerate(lowering.choices):
        point, wish, _ = sample_names("argmin", position)
        variables.append(Variable(wish, "index", (), costs.size))
        terms.append(Term(point, costs, False))
    return tuple(variables), tuple(conditions), tuple(terms)
