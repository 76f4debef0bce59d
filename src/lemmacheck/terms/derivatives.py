"""Derivatives of scalar graphs. One may be undefined at a kink, but wherever it has a value, that value is right."""

from lemmacheck.errors import Unsupported
from lemmacheck.functions import PRIMITIVE
from lemmacheck.terms import graph
from lemmacheck.terms.formulas import at
from lemmacheck.terms.graph import ONE, ZERO, Node, apply, relation
from lemmacheck.terms.scalars import is_whole_number


def derivative(node: Node, variable: Node) -> Node:
    """Undefined where the node is, and at kinks and jumps. At an end of the node's domain it is one-sided."""
    return graph.whole(derivative_formula(node, variable), node)


def derivative_formula(node: Node, variable: Node) -> Node:
    """The derivative wherever both it and the node are defined: 1/x for log(x), also where x < 0."""
    slopes: dict[Node, Node] = {variable: ONE}
    for part in graph.order([node], slopes):
        if any([arg in slopes for arg in part.args]):
            if part.shape:
                raise Unsupported("only scalar expressions can be differentiated")
            inner = [slopes.get(arg, ZERO) for arg in part.args]
            rule = _steady if part.condition else _slope
            slopes[part] = _smoothed_power(part, slopes) or rule(part, inner)
    return slopes.get(node, ZERO)


def _steady(condition: Node, slopes: list[Node]) -> Node:
    """Stands for the slope of a condition: 0 where it is constant nearby, and undefined where it may flip."""
    if condition.op in ("lt", "le", "eq"):
        return _except_where(relation(condition.args[0], "==", condition.args[1]), graph.whole(ZERO, *slopes))
    return graph.whole(ZERO, *slopes)


def _except_where(kink: Node, slope: Node) -> Node:
    return apply("where", kink, graph.undefined(), slope)


def _slope(node: Node, slopes: list[Node]) -> Node:
    a, b, da, db = node.args[0], node.args[-1], slopes[0], slopes[-1]
    match node.op:
        case "add":
            return _plus(da, db)
        case "sub":
            return _minus(da, db)
        case "neg":
            return -da
        case "mul":
            return _plus(_times(da, b), _times(a, db))
        case "div":
            return _minus(_over(da, b), _over(_times(a, db), b**2))
        case "pow":
            return _plus(_times(_power_rule(a, b), da), _times(node * apply("log", a), db))
        case "min" | "max":
            first = relation(a, "<" if node.op == "min" else ">", b)
            return _except_where(relation(a, "==", b), graph.whole(apply("where", first, da, db), da, db))
        case "sign" | "floor":
            jump = relation(a, "==", 0) if node.op == "sign" else is_whole_number(a)
            return _except_where(jump, graph.whole(ZERO, da))
        case "where":
            return graph.whole(apply("where", a, slopes[1], db), da)
        case "whole":
            return da
    return _times(_outer_slope(node, a), da)


def _smoothed_power(node: Node, slopes: dict[Node, Node]) -> Node | None:
    """norm(x)^2 and abs(x)^2 have a slope at 0, where their bases have none."""
    if node.op != "pow" or (p := node.args[1].value) is None or (base := node.args[0]).op not in ("sqrt", "abs"):
        return None
    inner = base.args[0]
    if base.op == "sqrt":
        return _times(_power_rule(inner, graph.const(p / 2)), slopes[inner]) if p >= 2 else None
    if p > 1:
        outer = _power_rule(inner, node.args[1]) if p % 2 == 0 else apply("sign", inner) * p * base ** (p - 1)
        return _times(outer, slopes[inner])
    return None


def _power_rule(base: Node, exponent: Node) -> Node:
    if exponent.value in (0, 1, 2):
        return _times(exponent, base if exponent.value == 2 else ONE)
    return exponent * base ** (exponent - 1)


def _outer_slope(node: Node, x: Node) -> Node:
    if node.op == "abs":
        return x / node
    if node.op in PRIMITIVE and (text := PRIMITIVE[node.op].derivative):
        return at(text, x, node)
    raise Unsupported(f"`{node.op}` has no derivative in the claim language")


def _plus(a: Node, b: Node) -> Node:
    return b if a is ZERO else a if b is ZERO else a + b


def _minus(a: Node, b: Node) -> Node:
    return a if b is ZERO else -b if a is ZERO else a - b


def _times(a: Node, b: Node) -> Node:
    return ZERO if a is ZERO or b is ZERO else b if a is ONE else a if b is ONE else a * b


def _over(a: Node, b: Node) -> Node:
    return ZERO if a is ZERO else a / b
