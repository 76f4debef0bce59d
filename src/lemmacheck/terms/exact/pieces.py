"""Cuts a range at the points where a term switches its formula or is singular, so far as they have exact values."""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from flint import fmpq_poly

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import INFINITE, Constants, known, literal, moving_parts, substituted
from lemmacheck.terms.exact.eventually import GROWING, eventual_sign
from lemmacheck.terms.exact.numbers import rational
from lemmacheck.terms.exact.series import Frame, times
from lemmacheck.terms.graph import ONE, PI, ZERO, Node, apply
from lemmacheck.terms.polynomials import coefficients_in
from lemmacheck.terms.scalars import defined

_MOST_PIECES, _MOST_DEGREE = 130, 16
_ORDERS = {"lt": (-1,), "le": (-1, 0), "eq": (0,)}
_COMPARING = (*_ORDERS, "min", "max")
_SWITCHING = (*_COMPARING, "abs", "sign", "floor")
_ROUGH = (*_SWITCHING, "gamma", "digamma", "lambertw", "binomial")
# Inverses of strictly monotone functions. Where one has no value, the level is out of the function's range.
_INVERSES = {"exp": "log", "log": "exp", "sinh": "asinh", "asinh": "sinh", "atan": "tan", "asin": "sin", "acos": "cos"}


class Piece(NamedTuple):
    """The term equals `body` strictly between the ends. An infinite end is None."""

    body: Node
    low: Node | None
    high: Node | None
    # Whether it is known to be smooth there throughout, or to have no value throughout.
    is_smooth: bool = False

    @property
    def inner_point(self) -> Node:
        low, high = self.low, self.high
        return (low + high) / 2 if low and high else low + 1 if low else high - 1 if high else ZERO


def pieces(body: Node, x: Node, low: Node | None, high: Node | None, constants: Constants) -> Iterator[Piece]:
    """From left to right, for low < high. A switch whose place cannot be found stays in the body."""
    pending, count = [(Piece(decided(body, constants, x), low, high, True), frozenset[Node]())], 0
    while pending:
        piece, seen = pending.pop()
        cutter = _Cutter(piece, x, constants)
        node = next((node for node in cutter.moving if node not in seen and _critical(node)), None)
        if node is None:
            is_rough = any(part.op in _ROUGH for part in cutter.moving)
            yield piece._replace(is_smooth=piece.is_smooth and not is_rough)
            continue
        try:
            cuts = cutter.cuts(node)
            if count + len(cuts) > _MOST_PIECES:
                raise Unsupported("too many pieces")
            ends = itertools.pairwise([piece.low, *cuts, piece.high])
            parts = [cutter.resolved(node, piece._replace(low=pair[0], high=pair[1])) for pair in ends]
            count += len(cuts)
        except Unsupported:
            parts = [piece._replace(is_smooth=False)]
        pending += [(part, seen | {node}) for part in reversed(parts)]


def decided(root: Node, constants: Constants, *variables: Node) -> Node:
    """With each comparison that does not move replaced by its truth value, where that can be told."""
    moving, stuck = moving_parts(root, *variables), set[Node]()
    while node := next(
        (n for n in graph.order([root]) if n.op in _ORDERS and n not in moving and n not in stuck), None
    ):
        if (sign := constants.sign(node.args[0] - node.args[1])) is None:
            stuck.add(node)
        else:
            root = substituted(root, node, graph.const(sign in _ORDERS[node.op]))
            moving = moving_parts(root, *variables)
    return root


def sign_on(node: Node, piece: Piece, x: Node, constants: Constants) -> int | None:
    """Of a term that has no crossing inside the piece."""
    if constants.is_symbolic:
        if len(line := coefficients_in(node, x, 1) or []) == 2 and (slope := constants.sign(line[1])):
            return (constants.sign(substituted(node, x, piece.low)) or slope) if piece.low else -slope
        # Leading terms at an end raise simpler questions than a point in the middle.
        near = -GROWING if not piece.low else GROWING if not piece.high else piece.low + 1 / GROWING
        with contextlib.suppress(Unsupported):
            return eventual_sign(substituted(node, x, near), Frame(constants))
    return constants.sign(substituted(node, x, piece.inner_point))


def saturated(piece: Piece, x: Node, constants: Constants) -> float:
    """The infinite value of a body that has INFINITE in it."""
    infinite, values = moving_parts(piece.body, INFINITE), dict[Node, float]()
    for node in infinite:
        for arg in (arg for arg in node.args if arg not in infinite):
            if not piece.is_smooth and x in graph.variables_in(arg):
                raise Unsupported("there may be a pole")
            constants.require_value(substituted(arg, x, piece.inner_point), "a part that has no value")
        a, b = (values.get(arg, 0.0) for arg in (node.args[:1] + node.args[-1:] or (node, node)))
        value = {"var": math.inf, "add": a + b, "sub": a - b, "neg": -a, "whole": a}.get(node.op, 0.0)
        if node.op in ("exp", "log", "sqrt") or (node.op == "pow" and (node.args[1].value or 0) > 0):
            value = max(a, 0.0)
        elif (node.op == "mul" and not (a and b)) or (node.op == "div" and not b):
            other = node.args[bool(a)]
            sign = None if crossings(other, piece, x, constants) else sign_on(other, piece, x, constants)
            value = (a or b) * known(sign)
        if not math.isinf(value):
            raise Unsupported("an operation on infinity")
        values[node] = value
    return values[piece.body]


def _critical(node: Node) -> Node | None:
    """The node is smooth wherever this is smooth and not zero, or for `floor` not whole."""
    if node.op in _COMPARING:
        return node.args[0] - node.args[1]
    if node.op in (*_SWITCHING, "sqrt", "log") or (node.op == "pow" and not _is_natural(node.args[1])):
        return node.args[0]
    if node.op in ("asin", "acos", "tan"):
        return apply("cos", node.args[0]) if node.op == "tan" else (1 - node.args[0]) * (1 + node.args[0])
    return node.args[1] if node.op == "div" else None


def _is_natural(node: Node) -> bool:
    return node.value is not None and node.value.denominator == 1 and node.value >= 0


def crossings(node: Node, piece: Piece, x: Node, constants: Constants) -> list[Node]:
    """Ascending points inside the piece, between which the node keeps its sign or has no value throughout."""
    cutter = _Cutter(piece._replace(body=node), x, constants)
    return cutter.inside(cutter.crossings(node, ZERO))


class _Cutter:
    def __init__(self, piece: Piece, x: Node, constants: Constants) -> None:
        self.piece, self.x, self.constants = piece, x, constants
        self.moving = moving_parts(piece.body, x)

    def cuts(self, node: Node) -> list[Node]:
        if node.op == "floor":
            return self.inside(self.steps(node.args[0], ZERO, ONE))
        return crossings(_critical(node) or ZERO, self.piece, self.x, self.constants)

    def inside(self, points: list[Node]) -> list[Node]:
        order, low, high = self.constants.order, self.piece.low, self.piece.high
        kept = [p for p in points if (not low or order(low, p) < 0) and (not high or order(p, high) < 0)]
        kept = sorted(map(self.constants.folded, kept), key=functools.cmp_to_key(order))
        return [p for i, p in enumerate(kept) if not i or order(kept[i - 1], p)]

    def resolved(self, node: Node, piece: Piece) -> Piece:
        if node.op not in _SWITCHING:
            return piece
        constants, critical = self.constants, _critical(node) or ZERO
        if node.op == "floor":
            simple = constants.folded(apply("floor", substituted(critical, self.x, piece.inner_point)))
        elif (sign := sign_on(critical, piece, self.x, constants)) is None:
            return piece
        elif node.op in ("min", "max"):
            simple = node.args[(sign > 0) == (node.op == "min")]
        elif node.op == "abs":
            simple = node.args[0] if sign > 0 else -node.args[0]
        else:
            simple = graph.const(sign if node.op == "sign" else sign in _ORDERS[node.op])
        return piece._replace(body=substituted(piece.body, node, simple))

    def steps(self, line: Node, first: Node, period: Node) -> list[Node]:
        """Where an affine term is `first` plus a multiple of the period, on a finite range."""
        coefficients, ends = coefficients_in(line, self.x, 1), [end for end in self.piece[1:3] if end]
        if not coefficients or len(ends) < 2:
            raise Unsupported("the steps cannot be listed")
        if len(coefficients) < 2 or not known(self.constants.sign(coefficients[1])):
            return []
        turns = [self.constants.ball((substituted(line, self.x, end) - first) / period) for end in ends]
        if not (abs(turns[0] - turns[1]) < _MOST_PIECES and abs(turns[0]) < 1 << 40):
            raise Unsupported("too many steps")
        least, most = sorted(round(float(turn)) for turn in turns)
        return [(first + k * period - coefficients[0]) / coefficients[1] for k in range(least - 1, most + 2)]

    def crossings(self, node: Node, level: Node) -> list[Node]:
        """They include the points where node - level is zero, changes its sign, or ceases to have a value."""
        constants = self.constants
        if node not in self.moving:
            return []
        is_product = node.op == "mul" and level is ZERO
        if not is_product and (coefficients := coefficients_in(node, self.x, 2)) is not None:
            return self.roots([coefficients[0] - level, *coefficients[1:]])
        a, b, is_zero = node.args[0], node.args[-1], constants.sign(level) == 0
        fixed = a if a not in self.moving else b if b not in self.moving else None
        other = b if fixed is a else a
        match node.op:
            case "neg":
                return self.crossings(a, -level)
            case "add" if fixed:
                return self.crossings(other, level - fixed)
            case "sub" if fixed:
                return self.crossings(other, a - level if fixed is a else level + b)
            case "mul" | "div" if is_zero or (fixed and not known(constants.sign(fixed))):
                return self.crossings(a, ZERO) + self.crossings(b, ZERO)
            case "mul" if fixed:
                return self.crossings(other, level / fixed)
            case "div" if fixed is b:
                return self.crossings(a, level * b)
            case "div" if fixed is a:
                return self.crossings(b, a / level) + self.crossings(b, ZERO)
            case "abs":
                return self.at_levels(a, level, -level)
            case "sqrt":
                return self.at_levels(a, ZERO, level * level)
            case "pow" if fixed is b and known(constants.sign(b)):
                return self.at_levels(a, ZERO, *([] if is_zero else [root := apply("abs", level) ** (1 / b), -root]))
            case "pow" if fixed is a and constants.sign(a) == 1:
                return self.at_levels(b, apply("log", level) / apply("log", a))
            case "sin" | "cos" if is_zero:
                return self.steps(a, ZERO if node.op == "sin" else PI / 2, PI)
            case op if op in _INVERSES:
                edges = {"log": [ZERO], "asin": [-ONE, ONE], "acos": [-ONE, ONE]}.get(op, [])
                return self.at_levels(a, apply(_INVERSES[op], level), *edges)
        top, bottom = _fraction(node - level, self.moving | {node - level: None})
        if (coefficients := coefficients_in(top, self.x, _MOST_DEGREE)) is None:
            raise Unsupported("the zeros have no formula")
        return self.roots(coefficients) + [point for part in bottom for point in self.crossings(part, ZERO)]

    def at_levels(self, node: Node, *levels: Node) -> list[Node]:
        """A level that has no value is never reached, but the node may still cease to have one."""
        levels = tuple(level if self.has_value(level) else ZERO for level in levels)
        return [point for level in dict.fromkeys(levels) for point in self.crossings(node, level)]

    def has_value(self, node: Node) -> bool:
        if (truth := decided(defined(node), self.constants).value) is None:
            raise Unsupported("a level is not known")
        return bool(truth)

    def roots(self, coefficients: list[Node]) -> list[Node]:
        sign = self.constants.sign
        while len(coefficients) > 1 and not known(sign(coefficients[-1])):
            coefficients = coefficients[:-1]
        if len(coefficients) > 3:
            return self.roots_of_factors(coefficients)
        if len(coefficients) < 3:
            return [-coefficients[0] / slope for slope in coefficients[1:]]
        c, b, a = coefficients
        if self.constants.is_zero(c):
            return [ZERO, -b / a]
        if (side := known(sign(discriminant := b * b - 4 * a * c))) <= 0:
            return [] if side else [-b / (2 * a)]
        return [(k * apply("sqrt", discriminant) - b) / (2 * a) for k in (-1, 1)]

    def roots_of_factors(self, coefficients: list[Node]) -> list[Node]:
        if self.constants.is_zero(coefficients[0]):
            return [ZERO, *self.roots(coefficients[1:])]
        values = [self.constants.folded(k).value for k in coefficients]
        factors = [] if None in values else fmpq_poly(list(map(rational, values))).factor()[1]
        if not factors or any(factor.degree() > 2 for factor, _ in factors):
            raise Unsupported("the zeros have no formula")
        return [root for factor, _ in factors for root in self.roots(list(map(literal, factor.coeffs())))]


def _fraction(root: Node, moving: Mapping[Node, None]) -> tuple[Node, list[Node]]:
    """A term without quotients that vanishes where the root does, and the divisors that it was cleared of."""
    found: dict[Node, tuple[Node, Node]] = {}
    divisors = []
    for node in (node for node in graph.order([root]) if node in moving and node.args):
        (a, b), (c, d) = (found.get(arg, (arg, ONE)) for arg in (node.args[0], node.args[-1]))
        if node.op in ("add", "sub"):
            found[node] = (
                (apply(node.op, a, c), b) if b is d else (apply(node.op, times(a, d), times(c, b)), times(b, d))
            )
        elif node.op in ("mul", "neg"):
            found[node] = (times(a, c), times(b, d)) if node.op == "mul" else (-a, b)
        elif node.op == "div":
            found[node] = times(a, d), times(b, c)
            divisors.append(node.args[1])
        elif node.op == "pow" and node.args[1].value in range(-8, 9):
            found[node] = (a**c, b**c) if c.value >= 0 else (b**-c, a**-c)
            divisors += [node.args[0]] * (c.value < 0)
        else:
            raise Unsupported("the zeros have no formula")
    return found[root][0], divisors
