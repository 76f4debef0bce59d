"""Evaluates a scalar graph along a family: numbers as series in t, conditions as what they are for all large t."""

import math
from collections.abc import Mapping
from typing import Any

from lemmacheck.engine.unnamed.series import LEVEL, Series, T
from lemmacheck.errors import Unsupported
from lemmacheck.terms import exact, graph
from lemmacheck.terms.derivatives import derivative
from lemmacheck.terms.graph import ONE, PI, Node, apply

PARAMETER = Series(((T, ONE),))
_ONE, _MINUS_ONE = Series.constant(1), graph.const(-1)


class Eventually:
    """Raises Unsupported for what it cannot tell, and for whatever may be undefined for large t."""

    def __init__(self, inputs: Mapping[str, Series]) -> None:
        self.inputs = inputs
        self.known: dict[Node, Any] = {}

    def __call__(self, node: Node) -> Any:
        if node not in self.known:
            self.known[node] = self.evaluate(node)
        return self.known[node]

    def evaluate(self, node: Node) -> Any:
        if node.shape:
            raise Unsupported("an array")
        match node.op:
            case "var":
                return self.inputs[node.data]
            case "const" | "pi":
                return node.value if node.condition else Series.constant(node)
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
    """Whether it is a polynomial in t with integer coefficients."""
    numbers = [node.value for scale, coefficient in x.terms for node in (coefficient, scale[2])]
    plain = all(scale[:2] + scale[3:] == LEVEL[1:] and (scale[2].value or 0) >= 0 for scale, _ in x.terms)
    return plain and not x.remainder and all(n is not None and n.denominator == 1 for n in numbers)


def _applied(op: str, *args: Series) -> Series:
    x = args[0] if args else Series()
    match op:
        case "add":
            return x + args[1]
        case "sub":
            return x - args[1]
        case "mul":
            return x * args[1]
        case "div":
            return x * args[1].power(_MINUS_ONE)
        case "neg" | "exp" | "log":
            return -x if op == "neg" else getattr(x, op)()
        case "sqrt":
            return x.power(ONE / 2)
        case "pow":
            return x.power(exponent) if (exponent := args[1].value) else (args[1] * x.log()).exp()
        case "abs" | "sign":
            return Series.constant(x.sign) * (x if op == "abs" else _ONE)
        case "min" | "max":
            return x if x is args[1] else args[((x - args[1]).sign > 0) == (op == "min")]
        case "sinh" | "cosh" | "tanh":
            odd, even = x.exp() - (-x).exp(), x.exp() + (-x).exp()
            halved = Series.constant(ONE / 2) * (odd if op == "sinh" else even)
            return odd * even.power(_MINUS_ONE) if op == "tanh" else halved
    values = [arg.value for arg in args]
    if args and all(value and not graph.variables_in(value) for value in values):
        result = apply(op, *filter(None, values))
        if exact.is_number(exact.constant(result)):
            return Series.constant(result)
    elif op == "floor":
        return x if is_whole(x) else x + Series((), LEVEL)
    elif op in ("sin", "cos", "atan", "erf", "erfc"):
        return _bounded(op, x)
    raise Unsupported(f"`{op}` along a family")


def _bounded(op: str, x: Series) -> Series:
    growing, level, rest = x.split()
    if not growing:
        u = graph.variable("#u")
        slopes = [apply(op, u)]
        while len(slopes) < 5:
            slopes.append(derivative(slopes[-1], u))
        return rest.into([at / math.factorial(k) for k, at in enumerate(graph.replace(slopes, {u: level}))])
    if op in ("sin", "cos"):
        return Series((), LEVEL)
    inverse, side = x.power(_MINUS_ONE), Series.constant(x.sign)
    if op == "atan":
        return side * Series.constant(PI / 2) - _bounded("atan", inverse)
    # erfc(x) = exp(-x^2)/(x sqrt(pi)) (1 + O(1/x^2)) for large x, and erf is odd.
    tail = (
        (-x * x).exp()
        * inverse
        * Series.constant(1 / apply("sqrt", PI))
        * (_ONE + Series((), (inverse * inverse).size))
    )
    return side - tail if op == "erf" else _ONE - side + tail
