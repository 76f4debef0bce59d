"""Lowers a whole statement."""

from collections.abc import Iterator, Mapping
from typing import Any

from lemmacheck import limits
from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.lowering.expressions import Lowering
from lemmacheck.lowering.queries import interpolation
from lemmacheck.lowering.values import NeedsValue, NoInteger, Point
from lemmacheck.lowering.variables import EmptyType, declare, shape_names
from lemmacheck.reading.statements import read_constant
from lemmacheck.syntax.statement import Statement
from lemmacheck.syntax.tree import Expr, number
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance, Term, Variable

_STEPS_PER_EFFORT = 150
# Unequal sizes first, since equal ones would hide a mismatch. The large ones are for claims such as n >= 50.
_TRIAL_SIZES = ((2, 3, 4, 5, 6), (5, 4, 3, 2, 1), (2,), (3,), (1,), (12,), (100,))


def lower(
    statement: Statement, fixed: Mapping[str, int], *, most_steps: int = limits.LOWERING_STEPS, with_terms: bool = False
) -> Instance:
    """The instance at the given values of `shape_names(statement)` and of any other integer variables.

    Raises NeedsValue if the graph depends on an integer that is not fixed, and TooLarge past `most_steps`.
    """
    empty = Instance(fixed, (), (graph.FALSE,), graph.TRUE)
    for name in shape_names(statement):
        if name not in fixed:
            raise NeedsValue(name)
        if fixed[name] < 1:
            return empty
    lowering = Lowering(statement, fixed, most_steps)
    with limits.deep_recursion():
        try:
            variables = _declare_all(lowering)
        except (EmptyType, NoInteger):
            return empty
        assumptions = _assumptions(lowering)
        if assumptions is None:
            return empty
        goal = lowering.condition(statement.goal, {})
        own, conditions, points = interpolation(lowering)
        variables, assumptions = variables + own, assumptions + conditions
        terms = (*_terms(lowering, variables), *points) if with_terms else ()
    return Instance(fixed, variables, assumptions, goal, terms, lowering.steps / _STEPS_PER_EFFORT)


def _declare_all(lowering: Lowering) -> tuple[Variable, ...]:
    variables = lowering.variables
    for name, kind in lowering.statement.variables.items():
        if name not in lowering.names:
            variables += (own := declare(name, kind, lowering.fixed, lambda size: lowering.integer(size, {})))
            if own and own[0].name == name:
                lowering.names[name] = Point(str(kind), own[0].node) if kind.kind == "point" else own[0].node
    return tuple(variables)


def _assumptions(lowering: Lowering) -> tuple[Node, ...] | None:
    """None if one is false outright. An error in one then does not count, whichever of the two comes first."""
    found, error = [], None
    for assumption in lowering.statement.assumptions:
        try:
            found.append(lowering.condition(assumption, {}))
        except ClaimError as raised:
            error, lowering.active, lowering.steps = error or raised, set(), 0
        if graph.FALSE in found:
            return None
    if error:
        raise error
    return tuple(node for node in found if node is not graph.TRUE)


def _terms(lowering: Lowering, variables: tuple[Variable, ...]) -> Iterator[Term]:
    """A definition that the claim does not use may ask a function about a point that the instance does not have."""
    known = {variable.node for variable in variables}
    for text, side, in_goal in lowering.statement.sides:
        try:
            value = lowering.value(side, {})
        except (ClaimError, NeedsValue):
            lowering.active.clear()
            continue
        if isinstance(value, Node) and not value.condition and known.issuperset(graph.variables_in(value)):
            yield Term(text, value, in_goal)


def validate(statement: Statement) -> list[str]:
    """Raises ClaimError for what only shows at concrete sizes, such as mismatched shapes.

    Returns the integers that had to be fixed. Other sizes may take other branches, and need more.
    """
    names, admissible, too_large = shape_names(statement), 0, None
    for sizes in _TRIAL_SIZES:
        while True:
            try:
                admissible += not lower(statement, {n: sizes[i % len(sizes)] for i, n in enumerate(names)}).is_empty
            except NeedsValue as needed:
                names.append(needed.name)
                continue
            except TooLarge as error:
                if not names or too_large:
                    raise
                too_large = error
            break
        if admissible >= min(2, len(names)):
            return names
    return names


def constant_node(text: str, field: str = "value") -> Node:
    """The graph of a constant expression, such as a witness's `sqrt(2)/2`."""
    with limits.deep_recursion():
        return _without_variables().number(read_constant(text, field), {})


def constant_value(expr: Expr) -> Any:
    """The Fraction or bool that an expression with no names folds to, otherwise None."""
    return _without_variables().node(expr, {}).value


def _without_variables() -> Lowering:
    return Lowering(Statement({}, (), (), number(0)), {}, limits.LOWERING_STEPS)
