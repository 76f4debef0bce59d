"""Evaluates a scalar graph as t grows: numbers as series in t, conditions as what they are for all large t."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from flint import arb

from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.terms import formulas, graph
from lemmacheck.terms.derivatives import derivative_formula
from lemmacheck.terms.exact.arithmetic import Arithmetic
from lemmacheck.terms.exact.constants import Constants, Undefined, substituted
from lemmacheck.terms.exact.evaluate import evaluate
from lemmacheck.terms.exact.numbers import UNDEFINED, Real, ball, is_number
from lemmacheck.terms.exact.series import LEVEL, Frame, Scale, Series, TooEarly
from lemmacheck.terms.formulas import X
from lemmacheck.terms.graph import ONE, PI, Node, apply

_Answer = TypeVar("_Answer")
# The variable that grows, in the terms that `expansion` takes.
GROWING = graph.variable("#t")
# Formulas that stay right at the ends of a function's domain, where it has no Taylor series.
_NEAR_ENDS = {"asin": "2*atan(x/(1 + sqrt(1 - x^2)))"}


def expansion(node: Node, frame: Frame) -> Series:
    return Eventually(frame, {GROWING.data: frame.parameter})(node)


def from_leading_terms(node: Node, frame: Frame, read: Callable[[Series], _Answer]) -> _Answer:
    """More terms cost much more, and are only needed where the first ones cancel."""
    for count in (1, 3):
        try:
            return read(expansion(node, replace(frame, most_terms=count)))
        except (Undefined, TooEarly):
            raise
        except Unsupported:
            continue
    return read(expansion(node, frame))


def eventual_sign(node: Node, frame: Frame) -> int:
    return from_leading_terms(node, frame, lambda series: series.sign)


class Eventually:
    """Raises Unsupported for what it cannot tell, and for whatever may be undefined for large t."""

    def __init__(self, frame: Frame, inputs: Mapping[str, Series]) -> None:
        self.frame, self.inputs = frame, inputs
        self.known: dict[Node, Any] = {}

    def __call__(self, node: Node) -> Any:
        if node not in self.known:
            self.known[node] = self.evaluate(node)
        return self.known[node]

    def evaluate(self, node: Node) -> Any:
        if node.shape:
            raise Unsupported("an array")
        if self.frame.constants:
            if (value := self.frame.constants.value(node)) is UNDEFINED:
                raise Undefined("a constant has no value")
            if type(value) is bool or (not node.condition and self.frame.constants.is_fixed(node)):
                return value if type(value) is bool else self.frame.constant(node)
        match node.op:
            case "var" if node.data in self.inputs:
                return self.inputs[node.data]
            case "var" | "undefined" | "integral":
                raise Unsupported("a part is not known")
            case "const" | "pi":
                return node.value if node.condition else self.frame.constant(node)
            case "where":
                return self(node.args[1 if self(node.args[0]) else 2])
            case "and" | "or":
                return (all if node.op == "and" else any)(self(arg) for arg in node.args)
        args = [self(arg) for arg in node.args]
        match node.op:
            case "every":
                return all(args)
            case "not":
                return not args[0]
            case "whole":
                return args[0]
            case "lt" | "le" | "eq":
                side = 0 if args[0] is args[1] else (args[0] - args[1]).sign
                return side < 0 if node.op == "lt" else side <= 0 if node.op == "le" else side == 0
        return _applied(node.op, *args)


def is_whole(x: Series) -> bool:
    """Whether t is whole, and x a polynomial in it with integer coefficients."""
    numbers = [node.value for scale, coefficient in x.terms for node in (coefficient, scale.a)]
    plain = all(scale == Scale(scale.a) and (scale.a.value or 0) >= 0 for scale, _ in x.terms)
    exact = plain and not x.remainder and (x.frame.is_discrete or x.value is not None)
    return exact and all(n is not None and n.denominator == 1 for n in numbers)


def _applied(op: str, *args: Series) -> Series:
    x, y, frame = args[0], args[-1], args[0].frame
    match op:
        case "add":
            return x + y
        case "sub":
            return x - y
        case "mul":
            return x * y
        case "div":
            return x * y.power(-ONE)
        case "neg" | "exp" | "log":
            return -x if op == "neg" else getattr(x, op)()
        case "sqrt":
            return x.power(ONE / 2)
        case "pow" if y.value:
            return x.power(y.value)
        case "pow" if x.sign == 1 or (x.sign == 0 and y.sign == 1):
            return (y * x.log()).exp() if x.sign else x
        case "pow" if x.sign < 0 and y.growth <= 0 and y.split()[2].sign:
            raise Undefined("a fractional power of a negative number")
        case "abs":
            return x * x.sign if x.terms else x
        case "sign":
            return frame.constant(x.sign) if x.terms or not x.remainder else frame.error(LEVEL, 1)
        case "min" | "max":
            if x is y or not (x - y).terms:
                return x if x is y else x + (x - y)
            return args[((x - y).sign > 0) == (op == "min")]
    values = [arg.value for arg in args]
    if all(values):
        result = apply(op, *filter(None, values))
        if (frame.constants or Constants({})).is_fixed(result):
            return frame.constant(result)
    if op == "floor":
        return _floor(x)
    if op == "binomial" and is_whole(x) and is_whole(y) and min(x.sign, y.sign, (x - y).sign) >= 0:
        return _by_formula("gamma(x + 1)/gamma(y + 1)/gamma(x - y + 1)", x, y)
    if op not in PRIMITIVE:
        raise Unsupported(f"`{op}` as t grows")
    if op in ("sin", "cos", "atan", "erf", "erfc", "gamma", "digamma", "lambertw"):
        return _primitive(op, x)
    return _by_formula(_NEAR_ENDS.get(op) or PRIMITIVE[op].identity, x)


def _by_formula(text: str, *args: Series) -> Series:
    names = [graph.variable(f"#{name}") for name in "xy"]
    (formula,) = graph.replace([formulas.formula(text)], dict(zip((X, formulas.Y), names, strict=True)))
    return Eventually(args[0].frame, {x.data: arg for x, arg in zip(names, args, strict=False)})(formula)


def _floor(x: Series) -> Series:
    if is_whole(x):
        return x
    if x.growth > 0 or not (x.frame.constants and (x.terms or x.growth < 0)):
        return x + x.frame.error(LEVEL, 1)
    below = x.frame.constant(apply("floor", x.split()[1]))
    if (x - below).sign < 0:
        below -= x.frame.constant(1)
    x.frame.require((x - below).sign >= 0 and (x - below - x.frame.constant(1)).sign < 0)
    return below


def _primitive(op: str, x: Series) -> Series:
    frame = x.frame
    if x.growth > 0 or (x.growth == 0 and not x.terms):
        if op in ("sin", "cos"):
            return frame.error(LEVEL, 1)
        return _at_infinity(op, x)
    _, level, rest = x.split()
    if op == "gamma":
        return _gamma_near(level, rest)
    *first, last = _taylor_coefficients(op)

    def next_coefficient(u: Any) -> Any:
        value = evaluate([last], {X.data: Real(frame.ball(level) + u)}, Arithmetic(settle_ties=False))[last]
        return ball(value) if is_number(value) else arb.nan()

    coefficients = [substituted(c, X, level) for c in first]
    if PRIMITIVE[op].is_partial and not (frame.constants and is_number(frame.constants.value(coefficients[-1]))):
        raise Unsupported(f"`{op}` near an end of its domain")
    return rest.into(coefficients, next_coefficient)


@functools.cache
def _taylor_coefficients(op: str) -> list[Node]:
    found = [apply(op, X)]
    for k in range(1, 6):
        found.append(derivative_formula(found[-1], X) / k)
    return found


def _gamma_near(level: Node, rest: Series) -> Series:
    """To first order, since its derivatives have no formula."""
    frame = rest.frame
    if frame.sign(level) == 0:
        return _gamma_near(ONE, rest) * rest.power(-ONE)
    if frame.sign(level) != 1:
        raise Unsupported("`gamma` below zero")

    def slope(u: Any) -> Any:
        near = frame.ball(level) + u
        return near.gamma() * near.digamma() if near > 0 else arb.nan()

    return rest.into([apply("gamma", level)], slope)


def _at_infinity(op: str, x: Series) -> Series:
    """In these expansions the error is less than the first term left out (DLMF 5.11(ii) and 7.12(i))."""
    frame, inverse = x.frame, x.power(-ONE)
    one, side = frame.constant(1), frame.constant(x.sign)
    if op == "atan":
        return side * (PI / 2) - _primitive("atan", inverse)
    if op in ("erf", "erfc"):
        square = inverse * inverse
        correction = one - square * (ONE / 2) + (square * square).blurred()
        tail = (-x * x).exp() * inverse * (1 / apply("sqrt", PI)) * correction
        return side - tail if op == "erf" else one - side + tail
    if op == "gamma" and x.sign > 0:
        stirling = _by_formula("(x - 1/2)*log(x) - x + log(2*pi)/2 + 1/(12*x)", x)
        return (stirling + (inverse.power(ONE * 3) * (ONE / 360)).blurred()).exp()
    if op == "digamma" and x.sign > 0:
        return _by_formula("log(x) - 1/(2*x) - 1/(12*x^2)", x) + (inverse.power(ONE * 4) * (ONE / 120)).blurred()
    raise Unsupported(f"`{op}` at infinity")
