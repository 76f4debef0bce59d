"""Cuts a range at the points where a term switches its formula or is singular, so far as they have exact values."""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.constants import Constants, known, moving_parts, substituted
from lemmacheck.terms.exact.numbers import UNDEFINED, is_number
from lemmacheck.terms.graph import ONE, PI, ZERO, Node, apply
from lemmacheck.terms.polynomials import coefficients_in

_MOST_PIECES = 130
_COMPARING = ("lt", "le", "eq", "min", "max")
_SWITCHING = (*_COMPARING, "abs", "sign", "floor")
# Inverses of strictly monotone functions. Where one has no value, the level is out of the function's range.
_INVERSES = {"exp": "log", "log": "exp", "sinh": "asinh", "asinh": "sinh", "atan": "tan", "asin": "sin", "acos": "cos"}


class Piece(NamedTuple):
    """The term equals `body` strictly between the ends. An infinite end is None."""

    body: Node
    low: Node | None
    high: Node | None

    @property
    def inner_point(self) -> Node:
        low, high = self.low, self.high
        return (low + high) / 2 if low and high else low + 1 if low else high - 1 if high else ZERO


def pieces(body: Node, x: Node, low: Node | None, high: Node | None, constants: Constants) -> Iterator[Piece]:
    """From left to right, for low < high. A switch whose place cannot be found stays in the body."""
    pending, count = [(Piece(body, low, high), frozenset[Node]())], 0
    while pending:
        piece, seen = pending.pop()
        cutter = _Cutter(piece, x, constants)
        node = next((node for node in cutter.moving if node not in seen and _critical(node)), None)
        if node is None:
            yield piece
            continue
        try:
            cuts = cutter.cuts(node)
            if count + len(cuts) > _MOST_PIECES:
                raise Unsupported("too many pieces")
            ends = itertools.pairwise([piece.low, *cuts, piece.high])
            parts = [cutter.resolved(node, Piece(piece.body, *pair)) for pair in ends]
            count += len(cuts)
        except Unsupported:
            parts = [piece]
        pending += [(part, seen | {node}) for part in reversed(parts)]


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
        constants, there = self.constants, substituted(_critical(node) or ZERO, self.x, piece.inner_point)
        if node.op == "floor":
            simple = constants.folded(apply("floor", there))
        elif (sign := constants.sign(there)) is None:
            return piece
        elif node.op in ("min", "max"):
            simple = node.args[(sign > 0) == (node.op == "min")]
        elif node.op == "abs":
            simple = node.args[0] if sign > 0 else -node.args[0]
        else:
            simple = graph.const({"lt": sign < 0, "le": sign <= 0, "eq": sign == 0, "sign": sign}[node.op])
        return piece._replace(body=substituted(piece.body, node, simple))

    def steps(self, line: Node, first: Node, period: Node) -> list[Node]:
        """Where an affine term is `first` plus a multiple of the period, on a finite range."""
        coefficients, ends = coefficients_in(line, self.x, 1), [end for end in self.piece[1:] if end]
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
        if (coefficients := coefficients_in(node, self.x, 2)) is not None:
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
        raise Unsupported("the zeros have no formula")

    def at_levels(self, node: Node, *levels: Node) -> list[Node]:
        """A level that has no value is never reached, but the node may still cease to have one."""
        levels = tuple(level if self.has_value(level) else ZERO for level in levels)
        return [point for level in dict.fromkeys(levels) for point in self.crossings(node, level)]

    def has_value(self, node: Node) -> bool:
        value = self.constants.value(node)
        if not is_number(value) and value is not UNDEFINED:
            raise Unsupported("a level is not known")
        return is_number(value)

    def roots(self, coefficients: list[Node]) -> list[Node]:
        sign = self.constants.sign
        while len(coefficients) > 1 and not known(sign(coefficients[-1])):
            coefficients = coefficients[:-1]
        if len(coefficients) < 3:
            return [-coefficients[0] / slope for slope in coefficients[1:]]
        c, b, a = coefficients
        if (side := known(sign(discriminant := b * b - 4 * a * c))) <= 0:
            return [] if side else [-b / (2 * a)]
        return [(k * apply("sqrt", discriminant) - b) / (2 * a) for k in (-1, 1)]
