"""Integrals of a scalar term, piece by piece: in closed form where there is one, and otherwise by quadrature.

The integrand may lack a value at isolated points. The integral may be infinite, and is then a float.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from flint import arb, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import Constants, Undefined, within
from lemmacheck.terms.exact.numbers import UNDEFINED, UNKNOWN, Real, gap_in
from lemmacheck.terms.exact.pieces import Piece, pieces
from lemmacheck.terms.exact.primitives import ROOT_OF_TWO_PI, exact_area
from lemmacheck.terms.exact.quadrature import Heights, halves, tolerance
from lemmacheck.terms.exact.series import plus
from lemmacheck.terms.graph import ZERO, Integrand, Node

End = Node | float


def integrate(body: Node, x: Node, low: End, high: End, constants: Constants, is_gaussian: bool = False) -> End:
    """Raises Undefined if it has no value, and Unsupported if it cannot be told."""
    first, last = (end if isinstance(end, Node) else None for end in (low, high))
    if first and last:
        if (side := constants.sign(last - first)) is None:
            return exact_area(Piece(body, first, last), x, constants, is_gaussian)
    else:
        below, above = (0.0 if isinstance(end, Node) else end for end in (low, high))
        side = (above > below) - (above < below)
    if side <= 0:
        return -integrate(body, x, high, low, constants, is_gaussian) if side else ZERO
    areas: list[End] = []
    doubt = None
    for piece in pieces(body, x, first, last, constants):
        try:
            areas += _areas(piece, x, constants, is_gaussian)
        except Unsupported as reason:
            if _lacks_values(piece, x, constants):
                raise Undefined("an integrand that has no value on part of its range") from None
            doubt = Unsupported(*reason.args)
    if doubt:
        raise doubt
    return total(areas)


def total(parts: Iterable[End]) -> End:
    finite, infinities = ZERO, set[float]()
    for part in parts:
        if isinstance(part, Node):
            finite = plus(finite, part)
        else:
            infinities.add(part)
    if len(infinities) > 1:
        raise Undefined("inf - inf, in an integral or a series")
    return infinities.pop() if infinities else finite


def _areas(piece: Piece, x: Node, constants: Constants, is_gaussian: bool) -> list[End]:
    try:
        if constants.value(area := exact_area(piece, x, constants, is_gaussian)) is not UNDEFINED:
            return [area]
    except Unsupported:
        pass
    if is_gaussian:
        piece = piece._replace(body=piece.body * graph.apply("exp", x**2 / -2) / ROOT_OF_TWO_PI)
    return [half if type(half) is float else constants.enclosed(half) for half in halves(piece, x, constants)]


def _lacks_values(piece: Piece, x: Node, constants: Constants) -> bool:
    """Whether it certainly has no value on some ball inside the piece."""
    heights, middle = Heights(piece.body, x, constants), constants.ball(piece.inner_point)
    for end, side in ((piece.low, -1), (piece.high, 1)):
        for step in (1 + fmpq(1, 97), fmpq(3, 2), 3, 11, 1000, 10**6):
            point = constants.ball(end) + (middle - constants.ball(end)) / step if end else middle + side * arb(step)
            near = point + within(abs(point - middle) * tolerance())
            if heights(Real(near)) is UNDEFINED:
                return True
    return False


def of_integrand(integrand: Integrand, args: Sequence[Any]) -> Any:
    """The graph's `integral`. The graph has no infinity, so what diverges is left to the judge."""
    if (gap := gap_in(args[:2])) is not None:
        return gap
    low, high = graph.variable("#low"), graph.variable("#high")
    constants = Constants(dict(zip((low.data, high.data, *integrand.parameters), args, strict=True)))
    try:
        x, body = graph.variable(integrand.over), constants.with_literals(integrand.body)
        area = integrate(body, x, low, math.inf if integrand.infinite else high, constants)
    except Unsupported as reason:
        return UNDEFINED if isinstance(reason, Undefined) else UNKNOWN
    return constants.value(area) if isinstance(area, Node) else UNKNOWN
