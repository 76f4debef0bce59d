"""Limits, from the leading terms of expansions."""

import contextlib
import math
from collections.abc import Sequence

from lemmacheck.errors import Unsupported
from lemmacheck.terms.exact.constants import Constants, End, Undefined, substituted
from lemmacheck.terms.exact.eventually import GROWING, from_leading_terms
from lemmacheck.terms.exact.series import Frame
from lemmacheck.terms.exact.sums import is_only_whole, without_negative_bases
from lemmacheck.terms.graph import Node


def limit(term: Node, constants: Constants, is_discrete: bool = False) -> End:
    """As GROWING tends to infinity. Raises Undefined if the term has no value for all large t."""
    frame = Frame(constants, is_discrete=is_discrete)
    return from_leading_terms(term, frame, lambda y: y.sign * math.inf if y.growth > 0 else y.split()[1])


def approaches(term: Node, x: Node, point: End) -> tuple[Node, ...]:
    """The term in GROWING, from each side of the point."""
    paths = (
        [point + side / GROWING for side in (1, -1)]
        if isinstance(point, Node)
        else [GROWING * (1 if point > 0 else -1)]
    )
    return tuple(substituted(term, x, path) for path in paths)


def limit_within_domain(sides: Sequence[Node], constants: Constants) -> End:
    """A side where the term has no value does not count."""
    if len(sides) == 1 and is_only_whole(sides[0], constants):
        return limit_of_sequence(sides, constants)
    limits = []
    for side in sides:
        with contextlib.suppress(Undefined):
            limits.append(limit(side, constants))
    return _common(limits, constants)


def limit_from_all_sides(sides: Sequence[Node], constants: Constants) -> End:
    return _common([limit(side, constants) for side in sides], constants)


def limit_if_sides_agree(sides: Sequence[Node], constants: Constants) -> End:
    """For a variable with bounds of its own, of which only one side may be meant."""
    try:
        return limit_within_domain(sides, constants)
    except Undefined as reason:
        raise Unsupported(*reason.args) from None


def limit_of_sequence(block: Sequence[Node], constants: Constants) -> End:
    """Its terms are those of the block at each whole GROWING."""
    return _common([limit(term, constants, True) for term in without_negative_bases(block, constants)], constants)


def _common(limits: list[End], constants: Constants) -> End:
    if not limits:
        raise Undefined("a limit of what has no value")
    if any(constants.compare(limits[0], other) for other in limits[1:]):
        raise Undefined("a limit or a derivative that is not the same from all sides")
    return limits[0]
