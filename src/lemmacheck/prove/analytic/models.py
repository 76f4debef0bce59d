"""Quadratic Taylor models on many boxes at once: a polynomial in s from [-1, 1]^d, and a bound of the error.

The coefficients are floats. Each operation adds to the error 2^-44 of the size of what it combined, which is far
more than the roundings of its few dozen operations can lose. NaN means that nothing is known.
Taylor models are those of Makino and Berz (2003).
"""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from lemmacheck.functions import PRIMITIVE
from lemmacheck.prove.analytic import terms
from lemmacheck.prove.analytic.batches import Span, constant_span, enclose_batch, float_span, operate, outwards
from lemmacheck.terms import graph
from lemmacheck.terms.derivatives import derivative_formula
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import interval_of

_ROUNDING, _UNDERFLOW = 2.0**-44, 1e-150
_T = graph.variable("t")


class Model:
    """value + slope . s + s . curve . s, to within `error`. The batch is the last axis."""

    def __init__(self, value: Any, slope: Any, curve: Any, error: Any, combined: Any) -> None:
        self.value, self.slope, self.curve = value, slope, curve
        self.linear, self.quadratic = abs(slope).sum(0), abs(curve).sum((0, 1))
        self.error = error + _ROUNDING * (combined + error) + _UNDERFLOW
        self.radius = self.linear + self.quadratic + self.error
        self.size = abs(value) + self.radius

    def __add__(self, other: "Model") -> "Model":
        parts = self.value + other.value, self.slope + other.slope, self.curve + other.curve
        return Model(*parts, self.error + other.error, self.size + other.size)

    def __sub__(self, other: "Model") -> "Model":
        parts = self.value - other.value, self.slope - other.slope, self.curve - other.curve
        return Model(*parts, self.error + other.error, self.size + other.size)

    def __mul__(self, other: "Model") -> "Model":
        slope = self.slope * other.value + other.slope * self.value
        curve = self.curve * other.value + other.curve * self.value + self.slope[:, None] * other.slope
        dropped = self.linear * other.quadratic + self.quadratic * (other.linear + other.quadratic)
        error = dropped + self.error * other.size + other.error * self.size
        return Model(self.value * other.value, slope, curve, error, self.size * other.size)

    def scaled(self, factor: Any) -> "Model":
        parts = self.value * factor, self.slope * factor, self.curve * factor
        return Model(*parts, self.error * abs(factor), self.size * abs(factor))

    @property
    def span(self) -> Span:
        reach = self.radius + _ROUNDING * self.size
        return outwards(self.value - reach, self.value + reach)

    def least(self) -> Any:
        """A lower bound: the better of an expansion about the middle and one about the corner downhill."""
        curve = (self.curve + self.curve.transpose(1, 0, 2)) / 2
        squares = np.einsum("iib->ib", curve)
        turn = np.where(2 * squares > abs(self.slope), abs(self.slope) / (2 * squares), 1)
        alone = squares * turn * turn - abs(self.slope) * turn
        central = self.value + alone.sum(0) - abs(curve).sum((0, 1)) + abs(squares).sum(0)
        corner = np.where(self.slope > 0, -1.0, 1.0)
        pull = (curve * corner).sum(1)
        inward = -corner * (self.slope + 2 * pull) + 2 * np.minimum(curve * corner * corner[:, None], 0).sum(1)
        cornered = self.value + ((self.slope + pull) * corner).sum(0) + 2 * np.minimum(inward, 0).sum(0)
        return np.maximum(central, cornered) - self.error - 16 * _ROUNDING * self.size


def constant_model(span: Span) -> Model:
    middle = span[0] / 2 + span[1] / 2
    return Model(middle, np.zeros((1, 1)), np.zeros((1, 1, 1)), span[1] - middle, abs(span[0]) + abs(span[1]))


def models_of(nodes: Iterable[Node], variables: list[Node], low: Any, high: Any) -> dict[Node, Model]:
    known: dict[Node, Model] = {}
    count = len(variables)
    for index, x in enumerate(variables):
        middle, slope = low[index] / 2 + high[index] / 2, np.zeros(low.shape)
        slope[index] = high[index] - middle
        known[x] = Model(middle, slope, np.zeros((count, count, 1)), 0, abs(low[index]) + abs(high[index]))
    for node in nodes:
        if node not in known:
            varies = terms.variables(node)
            known[node] = _model(node, [known[a] for a in node.args]) if varies else constant_model(constant_span(node))
    return known


def _model(node: Node, args: list[Model]) -> Model:
    a, b = args[0], args[-1]
    match node.op:
        case "add" | "sub" | "mul":
            return a + b if node.op == "add" else a - b if node.op == "sub" else a * b
        case "neg":
            return a.scaled(-1.0)
        case "div":
            return a * _compose(1 / _T, b)
        case "pow" if node.args[1].value in (2, 3):
            return a * a if node.args[1].value == 2 else a * a * a
        case "pow" if node.args[1].value is not None:
            return _compose(_T ** node.args[1], a)
        case "pow":
            return _compose(graph.apply("exp", _T), b * _compose(graph.apply("log", _T), a))
        case "abs":
            return _abs(a)
        case "min" | "max":
            return (a + b + _abs(a - b).scaled(1.0 if node.op == "max" else -1.0)).scaled(0.5)
        case op if op in PRIMITIVE and PRIMITIVE[op].derivative:
            return _compose(graph.apply(op, _T), a)
        case "where":
            return _where(*args)
        case "lt" | "le" | "eq":
            return constant_model(operate(node, [(a - b).span, (np.float64(0), np.float64(0))]))
    return constant_model(operate(node, [_truth(arg) if node.condition else arg.span for arg in args]))


def _truth(condition: Model) -> Span:
    return 1.0 * (condition.span[0] > 0.5), 1 - 1.0 * (condition.span[1] < 0.5)


def _where(condition: Model, a: Model, b: Model) -> Model:
    """Where the condition may go either way, b differs from a by no more than their difference."""
    is_true, may_be_true = _truth(condition)
    low, high = (b - a).span
    either = a + constant_model((np.where(is_true, 0, np.minimum(low, 0)), np.where(is_true, 0, np.maximum(high, 0))))
    pairs = zip(*((model.value, model.slope, model.curve, model.error) for model in (either, b)), strict=True)
    value, slope, curve, error = (np.where(may_be_true, mine, theirs) for mine, theirs in pairs)
    return Model(value, slope, curve, error, 0)


def _abs(a: Model) -> Model:
    low, high = a.span
    sign = (low > 0) * 1.0 - (high < 0)
    return a.scaled(sign) + constant_model((0 * sign, np.where(sign == 0, np.maximum(-low, high), 0)))


@functools.cache
def _derivatives(function: Node) -> list[Node]:
    found = [function]
    for order in (1, 2, 3):
        found.append(derivative_formula(found[-1], _T) / order)
    return found


def _compose(function: Node, a: Model) -> Model:
    """By Taylor's theorem about the model's constant term, on a range where the function is smooth."""
    *near, third = _derivatives(function)
    low, high = a.span
    at_value = enclose_batch(graph.order(near), {_T: (a.value, a.value)})
    twist = enclose_batch(terms.parts(third), {_T: (low, high)})[third]
    is_smooth: Any = True
    if function.op in PRIMITIVE:
        first, last = float_span(interval_of(PRIMITIVE[function.op].domain, inwards=True))
        is_smooth = (low > first) & (high < last)
    if function.op == "pow" and function.args[1].value.denominator != 1:
        is_smooth = low > 0
    rest = np.where(is_smooth, np.maximum(abs(twist[0]), abs(twist[1])) * a.radius**3, np.nan)
    step = Model(0 * a.value, a.slope, a.curve, a.error, 0)
    value, slope, curve = (constant_model(at_value[node]) for node in near)
    return value + step * (slope + step * curve) + constant_model((-rest, rest))
