"""Derivatives, integrals and Gaussian means of open terms."""

from collections.abc import Sequence

from lemmacheck.errors import Unsupported
from lemmacheck.judge.scalars import Scalars
from lemmacheck.judge.values import CannotTell, Scalar
from lemmacheck.terms import derivatives, graph
from lemmacheck.terms.exact import UNDEFINED, UNKNOWN
from lemmacheck.terms.graph import Node


def gradient(scalars: Scalars, body: Scalar, variables: Sequence[Node], point: Sequence[Scalar]) -> list[Scalar]:
    """The partial derivatives at the point."""
    try:
        slopes = [derivatives.derivative(scalars.node(body), x) for x in variables]
    except Unsupported:
        raise CannotTell from None
    there = graph.replace(slopes, dict(zip(variables, map(scalars.node, point), strict=True)))
    values = [scalars.closed(slope) for slope in there]
    if any(value is UNDEFINED or value is UNKNOWN for value in values):
        raise CannotTell
    return values


def integral(scalars: Scalars, body: Scalar, x: Node, low: Scalar, high: Scalar) -> Scalar:
    """The ends, and the result, may be infinite."""
    raise CannotTell


def gaussian_mean(scalars: Scalars, body: Scalar, normals: Sequence[Node]) -> Scalar:
    """Over independent standard normals. The result may be infinite."""
    raise CannotTell
