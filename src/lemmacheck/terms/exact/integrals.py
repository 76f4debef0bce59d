"""Integrals of a scalar term, piece by piece: in closed form where there is one, and otherwise by quadrature.

The integrand may lack a value at isolated points. The integral may be infinite, and is then a float.
"""

import contextlib
import math
from collections.abc import Iterable, Sequence
from typing import Any

from flint import arb, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import INFINITE, Constants, End, Undefined, substituted, within
from lemmacheck.terms.exact.eventually import GROWING, expansion
from lemmacheck.terms.exact.numbers import UNDEFINED, UNKNOWN, Real, gap_in
from lemmacheck.terms.exact.pieces import Piece, pieces, saturated
from lemmacheck.terms.exact.primitives import ROOT_OF_TWO_PI, exact_area
from lemmacheck.terms.exact.quadrature import Heights, halves, tolerance
from lemmacheck.terms.exact.series import Frame, plus
from lemmacheck.terms.graph import ZERO, Integrand, Node

_NO_VALUE = "an integrand that has no value on part of its range"


def integrate(body: Node, x: Node, low: End, high: End, constants: Constants, is_gaussian: bool = False) -> End:
    """Raises Undefined if it has no value, and Unsupported if it cannot be told."""
    first, last = (end if isinstance(end, Node) else None for end in (low, high))
    if first and last and constants.is_symbolic and not (body.partial or INFINITE in graph.variables_in(body)):
        # This saves the cases in which the ends are equal or reversed.
        with contextlib.suppress(Unsupported):
            return exact_area(Piece(body, first, last), x, constants, is_gaussian)
    if (side := constants.compare(high, low)) <= 0:
        return -integrate(body, x, high, low, constants, is_gaussian) if side else ZERO
    areas: list[End] = []
    doubt = None
    for piece in pieces(body, x, first, last, constants):
        try:
            areas += _areas(piece, x, constants, is_gaussian)
        except Unsupported as reason:
            if not constants.is_symbolic and _lacks_values(piece, x, constants):
                raise Undefined(_NO_VALUE) from None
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
    if INFINITE in graph.variables_in(piece.body):
        return [saturated(piece, x, constants)]
    try:
        if constants.value(area := exact_area(piece, x, constants, is_gaussian)) is not UNDEFINED:
            return [area]
    except Unsupported:
        pass
    if is_gaussian:
        piece = piece._replace(body=piece.body * graph.apply("exp", x**2 / -2) / ROOT_OF_TWO_PI)
    if constants.is_symbolic:
        return [_divergent(piece, x, constants)]
    return [half if type(half) is float else constants.enclosed(half) for half in halves(piece, x, constants)]


def _divergent(piece: Piece, x: Node, constants: Constants) -> float:
    """The infinite integral over a smooth piece, from its leading terms at the ends."""
    if not piece.is_smooth:
        raise Unsupported("there may be a pole")
    constants.require_value(substituted(piece.body, x, piece.inner_point), _NO_VALUE)
    ends: list[End] = []
    for end, side in ((piece.low, -1), (piece.high, 1)):
        near = substituted(piece.body, x, end - side / GROWING if end else side * GROWING)
        series = expansion(near / GROWING**2 if end else near, Frame(constants))
        if not (series.is_summable or series.diverges):
            raise Unsupported("it may not converge")
        ends += [series.sign * math.inf] if series.diverges else []
    if isinstance(area := total(ends), Node):
        raise Unsupported("no closed form")
    return area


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
