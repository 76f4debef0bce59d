"""Infinite series: geometric and Poisson ones exactly, and others as their first terms and a bounded tail."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from flint import arb, ctx, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact import integrals
from lemmacheck.terms.exact.algebra import Algebra
from lemmacheck.terms.exact.constants import Constants, End, Undefined, known, moving_parts, substituted, within
from lemmacheck.terms.exact.eventually import GROWING, expansion
from lemmacheck.terms.exact.numbers import UNDEFINED, ball, gap_in
from lemmacheck.terms.exact.pieces import Piece, pieces
from lemmacheck.terms.exact.primitives import exponential_terms
from lemmacheck.terms.exact.quadrature import MOST_BITS, Heights, tail_area, tolerance
from lemmacheck.terms.exact.series import Frame, Scale, Series, TooEarly, plus, times
from lemmacheck.terms.graph import ONE, ZERO, Node, apply
from lemmacheck.terms.polynomials import coefficients_in
from lemmacheck.terms.scalars import always_read

_STARTS = (16, 64, 256, 1024, 4096)
_MOST_EXACT_TERMS, _MOST_DEGREE, _LOOKING_BACK = 300, 20, 16
_NO_TERM = "a series with a term that has no value"


def summed(block: Sequence[Node], constants: Constants) -> End:
    """Of terms in GROWING, which is 0, 1, 2, ...: all those of the block at 0, then all at 1, and so on."""
    block = without_negative_bases(block, constants)
    total = _sum(functools.reduce(plus, block), constants)
    if len(block) == 1:
        return total
    # Within a block, the partial sums may swing.
    terms = [expansion(_later(term, constants), Frame(constants, is_discrete=True)) for term in block]
    if isinstance(total, Node):
        if any(term.growth >= 0 and term.sign for term in terms):
            raise Undefined("a series whose partial sums have no limit")
    elif not all(term.growth <= 0 or term.sign * total > 0 for term in terms):
        raise Unsupported("the partial sums may have no limit")
    return total


def summed_in_any_order(term: Node, constants: Constants) -> End:
    """As a mean is: it has no value if the positive terms and the negative ones both diverge."""
    return integrals.total([_sum(part, constants) for part in without_negative_bases([term], constants)])


def without_negative_bases(block: Sequence[Node], constants: Constants) -> list[Node]:
    """A power of a negative number has one sign at even indices and one at odd ones, so it doubles the block."""
    if not any(_powers(term, constants, -1) for term in block):
        return list(block)
    doubled = [substituted(term, GROWING, 2 * GROWING + parity) for parity in (0, 1) for term in block]
    for i, term in enumerate(doubled):
        for node, (offset, slope) in _powers(term, constants, -1).items():
            if slope.value is None or slope.value % 2:
                raise Unsupported("a power of a negative number")
            doubled[i] = substituted(doubled[i], node, node.args[0] ** offset * (node.args[0] ** slope) ** GROWING)
    return doubled


def is_only_whole(term: Node, constants: Constants) -> bool:
    """Whether it has a value at whole GROWING alone, since it raises a negative number to that power."""
    read = set(always_read(term))
    lines = (line for node, line in _powers(term, constants, -1).items() if node in read)
    return any(slope.value == 1 and offset.value is not None and offset.value % 1 == 0 for offset, slope in lines)


def _powers(term: Node, constants: Constants, sign: int) -> dict[Node, list[Node]]:
    """Of fixed bases with this sign, each with the offset and the slope of its exponent."""
    moving, found = moving_parts(term, GROWING), {}
    for node in (node for node in moving if node.op == "pow" and node.args[0] not in moving):
        if len(line := coefficients_in(node.args[1], GROWING, 1) or []) == 2 and constants.sign(node.args[0]) == sign:
            found[node] = list(map(constants.folded, line))
    return found


def _later(term: Node, constants: Constants) -> Node:
    """The same from index 1 on."""
    for node, (offset, slope) in _powers(term, constants, 0).items():
        if constants.sign(slope) == 1 and constants.sign(offset + slope) == 1:
            term = substituted(term, node, ZERO)
    return term


def _sum(term: Node, constants: Constants) -> End:
    try:
        if not isinstance(total := _exactly(term, constants), Node) or constants.value(total) is not UNDEFINED:
            return total
    except Unsupported:
        if constants.is_symbolic:
            raise
    return _enclosed(term, constants)


def _exactly(term: Node, constants: Constants) -> End:
    """Beyond its last switch the term follows one formula, whose sum from 0 is known."""
    later = _later(term, constants)
    is_poisson = later.op == "div" and later.args[1].op == "gamma"
    line = coefficients_in(later.args[1].args[0], GROWING, 1) if is_poisson else None
    is_poisson = is_poisson and [constants.folded(k) for k in line or ()] == [ONE, ONE]
    *_, last = pieces(later.args[0] if is_poisson else later, GROWING, ZERO, None, constants)
    start = constants.folded(apply("floor", last.low or ZERO)).value
    if start is None or start > _MOST_EXACT_TERMS or not last.is_smooth:
        raise Unsupported("too many terms come first")
    shapes = exponential_terms(Piece(last.body, graph.const(start + 1), None), GROWING, constants)
    head = [substituted(term, GROWING, graph.const(n)) for n in range(int(start) + 1)]
    total = functools.reduce(plus, head)
    for (power, rate), k in shapes.items():
        if power.value not in range(_MOST_DEGREE):
            raise Unsupported("no closed form")
        if not is_poisson and known(constants.sign(rate)) >= 0:
            if constants.sign(k) == 0:
                continue
            constants.require_value(total, _NO_TERM)
            if not (series := expansion(last.body, Frame(constants))).diverges:
                raise Unsupported("terms that grow cancel")
            return series.sign * math.inf
        ratio = Algebra().simplified(apply("exp", rate))
        first = [
            graph.const(n) ** power * ratio**n / (math.factorial(n) if is_poisson else 1) for n in range(int(start) + 1)
        ]
        total = plus(total, k * (_moment(int(power.value), ratio, is_poisson) - functools.reduce(plus, first)))
    return total


def _moment(degree: int, ratio: Node, is_poisson: bool) -> Node:
    """The sum of n^degree*ratio^n, over n! if it is Poisson's. Shifting the index gives the recurrences."""
    sums = [apply("exp", ratio) if is_poisson else 1 / (1 - ratio)]
    for p in range(1, degree + 1):
        lower = [times(graph.const(math.comb(p - is_poisson, j)), sums[j]) for j in range(p)]
        sums.append((ratio if is_poisson else ratio / (1 - ratio)) * functools.reduce(plus, lower))
    return sums[-1]


def _enclosed(term: Node, constants: Constants) -> End:
    if ctx.prec > MOST_BITS:
        raise Unsupported("summing is too slow at this precision")
    heights = Heights(term, GROWING, constants)

    def added(indices: range) -> Any:
        values = [heights(fmpq(n)) for n in indices]
        if (gap := gap_in(values)) is not None:
            raise Undefined(_NO_TERM) if gap is UNDEFINED else Unsupported("a term cannot be computed")
        return sum(map(ball, values), arb(0))

    first, tail, reach = added(range(_STARTS[0])), arb.nan(), _STARTS[0]
    for start in _STARTS:
        try:
            series = expansion(_later(term, constants), Frame(constants, start, is_discrete=True))
            if series.diverges and series.sign:
                added(range(_STARTS[0], start))
                return series.sign * math.inf
            tail, reach = _tail(series), start
        except TooEarly:
            continue
        # More terms are slow, and gain little unless they fall quickly.
        if tail.rad() <= tolerance() * (abs(first) + abs(tail)) * (1 if start < ctx.prec * 2 else 1 << 20):
            break
    return constants.enclosed(first + added(range(_STARTS[0], reach)) + tail)


def _tail(series: Series) -> Any:
    frame = series.frame

    def tail(scale: Scale) -> Any:
        if scale == Scale(scale.a):
            return (-frame.ball(scale.a)).zeta(frame.start)
        return tail_area(scale, frame) + arb(0).union(frame.peak(scale))

    if not series.is_summable:
        raise Unsupported("the series may not converge absolutely")
    total = sum((frame.ball(k) * tail(scale) for scale, k in series.terms), arb(0))
    return total + within(series.slack * tail(series.remainder)) if series.remainder else total


def counter(unused: Node) -> Node:
    """A variable that is 0, 1, 2, ..., by its name."""
    return graph.variable(f"#count{unused.data}")


def blocks(first: Node, count: Node, prefix: int, period: int) -> tuple[list[Node], list[Node]]:
    """The whole numbers from `first` on: some one by one, and the rest by their place in a period."""
    lead = prefix + 1 if prefix else 0
    return [first + i for i in range(lead)], [
        first + (lead + j) + times(graph.const(period), count) for j in range(period)
    ]


def late_block(count: Node, prefix: int, period: int) -> list[Node]:
    """For a limit. It starts late enough that a term may look back."""
    return blocks(graph.const(_LOOKING_BACK if prefix else 0), count, prefix, period)[1]


def first_of_residue(position: Node, period: int) -> Node | None:
    """The position with its counters at 0, if they only add multiples of the period."""
    for count in (leaf for leaf in graph.variables_in(position) if leaf.data.startswith("#count")):
        line = coefficients_in(position, count, 1) or []
        if len(line) != 2 or (slope := line[1].value) is None or slope < 0 or slope % period:
            return None
        position = line[0]
    return position
