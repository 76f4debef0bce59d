"""Derivatives, integrals and Gaussian means of open terms."""

import contextlib
from collections.abc import Callable, Sequence

from lemmacheck.errors import Unsupported
from lemmacheck.judge.scalars import Scalars
from lemmacheck.judge.values import CannotTell, NoValue, Scalar
from lemmacheck.terms import derivatives, graph
from lemmacheck.terms.exact import UNDEFINED, UNKNOWN, is_number
from lemmacheck.terms.exact.constants import Constants, Undefined, substituted
from lemmacheck.terms.exact.eventually import GROWING, limit
from lemmacheck.terms.exact.gaussians import GaussianMeans
from lemmacheck.terms.exact.integrals import End, integrate
from lemmacheck.terms.graph import Node
from lemmacheck.terms.scalars import defined

# A parameter that stands for a value which may exist, and cannot be computed.
_UNKNOWN = graph.variable("#unknown")


def gradient(scalars: Scalars, body: Scalar, variables: Sequence[Node], point: Sequence[Scalar]) -> list[Scalar]:
    """The partial derivatives at the point: by formula or, where that has no value, as limits."""
    height, there = scalars.node(body), dict(zip(variables, map(scalars.node, point), strict=True))
    try:
        formulas = [derivatives.derivative(height, x) for x in variables]
    except Unsupported:
        raise CannotTell from None
    level, *slopes = graph.replace([height, *formulas], there)

    def slope_at(x: Node, slope: Node) -> Scalar:
        if is_number(value := scalars.closed(slope)):
            return value
        if isinstance(value, Node):
            return graph.whole(_or_unknown(scalars, slope), level)
        if not is_number(value := scalars.closed(level)):
            raise NoValue("a derivative of what has no value") if value is UNDEFINED else CannotTell
        sides = [
            (graph.replace([height], there | {x: there[x] + s / GROWING})[0] - level) * GROWING * s for s in (1, -1)
        ]
        found = computed(scalars, ("limit", *sides), lambda constants: common_limit(sides, constants))
        if type(found) is float:
            raise NoValue("an infinite derivative")
        return found

    return list(map(slope_at, variables, slopes))


def common_limit(sides: Sequence[Node], constants: Constants, is_discrete: bool = False) -> End:
    """Of terms in GROWING. One that has no value for all large t is outside the domain, and does not count."""
    limits = []
    for side in sides:
        with contextlib.suppress(Undefined):
            limits.append(limit(side, constants, is_discrete))
    if not limits:
        raise Undefined("a limit of what has no value")
    for other in limits[1:]:
        first = limits[0]
        if constants.order(first, other) if isinstance(first, Node) and isinstance(other, Node) else first != other:
            raise Undefined("a limit or a derivative that is not the same from all sides")
    return limits[0]


def integral(scalars: Scalars, body: Scalar, x: Node, low: Scalar, high: Scalar) -> Scalar:
    """The ends, and the result, may be infinite."""
    height, (x,) = anonymous(scalars, body, [x])
    key = "integral", height, (a := end_of(scalars, low)), (b := end_of(scalars, high))
    return computed(scalars, key, lambda constants: integrate(height, x, a, b, constants))


def gaussian_mean(scalars: Scalars, body: Scalar, normals: Sequence[Node]) -> Scalar:
    """Over independent standard normals. The result may be infinite."""
    if type(body) is not Node:
        return body
    height, bound = anonymous(scalars, body, normals)
    return computed(scalars, ("mean", height), lambda constants: GaussianMeans(bound, constants)(height))


def end_of(scalars: Scalars, end: Scalar) -> End:
    return end if type(end) is float else scalars.node(end)


def anonymous(scalars: Scalars, body: Scalar, variables: Sequence[Node]) -> tuple[Node, list[Node]]:
    """With its bound variables named by position, so that the same integral twice is seen to be one number."""
    bound, height = [graph.variable(f"#bound{i}") for i in range(len(variables))], scalars.node(body)
    return graph.replace([height], dict(zip(variables, bound, strict=True)))[0], bound


def computed(scalars: Scalars, key: tuple[object, ...], compute: Callable[[Constants], End]) -> Scalar:
    """Runs a method of `terms.exact` on the judge's parameters, and gives its result as the judge's scalar."""
    if key in scalars.results:
        return scalars.results[key]
    constants = Constants(scalars.parameters)
    try:
        result = compute(constants)
    except Undefined as cause:
        raise NoValue(str(cause)) from None
    except Unsupported:
        raise CannotTell from None
    if isinstance(result, Node):
        for leaf in graph.variables_in(result):
            if leaf.data not in scalars.parameters and is_number(value := constants.value(leaf)):
                result = substituted(result, leaf, scalars.node(value))
        if not is_number(value := scalars.closed(result)) and not isinstance(value, Node):
            raise NoValue("a part that has no value") if value is UNDEFINED else CannotTell
        result = _or_unknown(scalars, value) if isinstance(value, Node) else value
    scalars.results[key] = result
    return result


def _or_unknown(scalars: Scalars, formula: Node) -> Node:
    """For an open formula that is right wherever it has a value, but may lack one needlessly."""
    scalars.parameters[_UNKNOWN.data] = UNKNOWN
    return graph.apply("where", defined(formula), formula, _UNKNOWN) if formula.partial else formula
