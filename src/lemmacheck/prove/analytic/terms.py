"""Small questions about scalar nodes that all the analytic provers ask."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from lemmacheck.functions import PRIMITIVE
from lemmacheck.terms import graph
from lemmacheck.terms.exact.numbers import fraction
from lemmacheck.terms.formulas import ends
from lemmacheck.terms.graph import Node, apply
from lemmacheck.terms.intervals import enclose

# What is known of a sign. Zero counts as NONNEGATIVE, and minus a sign is the sign of the negation.
POSITIVE, NONNEGATIVE, UNKNOWN_SIGN = 2, 1, 0
KINKS = ("abs", "min", "max", "sign", "floor", "where")
_ARITHMETIC = ("const", "var", "add", "sub", "mul", "div", "neg")
# The functions that a normal form keeps, apart from those that have neither a derivative nor an expansion.
_SMOOTH = (*_ARITHMETIC, "pi", "pow", "gamma", *(op for op, f in PRIMITIVE.items() if f.derivative and not f.identity))
remembered: Callable[[Any], Any] = functools.lru_cache(maxsize=1 << 14)


class Inequality(NamedTuple):
    """node > 0 if `strict`, and otherwise node >= 0."""

    node: Node
    strict: bool

    @property
    def opposite(self) -> "Inequality":
        return Inequality(negative(self.node), not self.strict)

    @property
    def condition(self) -> Node:
        return apply("lt" if self.strict else "le", 0, self.node)


@remembered
def parts(node: Node) -> tuple[Node, ...]:
    return tuple(graph.order([node]))


@remembered
def variables(node: Node) -> tuple[Node, ...]:
    return tuple(sorted([part for part in parts(node) if part.op == "var"], key=lambda part: part.data))


def negative(node: Node) -> Node:
    return node.args[0] if node.op == "neg" else node.args[1] - node.args[0] if node.op == "sub" else -node


def signed(sign: int, node: Node) -> Node:
    return node if sign > 0 else negative(node)


def difference(a: Node, b: Node) -> Node:
    return a if b is graph.ZERO else negative(b) if a is graph.ZERO else a - b


def substitute(node: Node, old: Node, new: Node) -> Node:
    return graph.replace([node], {old: new})[0]


def approximate(constant: Node) -> float:
    """A float near a node without variables, or NaN."""
    value = enclose(constant, {})
    is_moderate = value.total and value.low > -(10**300) and value.high < 10**300
    return float(fraction(value.low)) if is_moderate else math.nan


def is_transcendental(node: Node) -> bool:
    """Whether this one operation is neither arithmetic, a root nor a kink, and is applied to something that varies."""
    if node.op in (*_ARITHMETIC, *KINKS, "sqrt") or node.condition:
        return False
    return not (node.op == "pow" and node.args[1].value is not None) and bool(variables(node))


def is_smooth(node: Node) -> bool:
    """Whether it is continuous on its domain, and differentiable wherever `regularity` holds."""
    return all(
        (part.op in _SMOOTH and (part.op != "pow" or part.args[1].value is not None)) or not variables(part)
        for part in parts(node)
    )


def movable(node: Node) -> list[Node]:
    """The variables by which the node can be differentiated."""
    fixed = {x for part in parts(node) if part.op == "gamma" for x in variables(part)}
    return [x for x in variables(node) if x not in fixed] if is_smooth(node) else []


def regularity(node: Node, moving: Node | None = None) -> list[tuple[Node, str]]:
    """Conditions `> 0`, `>= 0` or `!= 0` under which a smooth node is defined, and differentiable in `moving`."""
    found = []
    for part in parts(node):
        if not part.partial or (not variables(part) and enclose(part, {}).total):
            continue
        edge = ">" if moving in variables(part) else ">="
        exponent = part.args[1].value if part.op == "pow" else None
        if part.op == "div":
            found.append((part.args[1], "!="))
        elif part.op == "gamma":
            found.append((part.args[0], ">"))
        elif part.op in _SMOOTH and part.op in PRIMITIVE:
            for side, (end, is_open) in zip((1, -1), ends(PRIMITIVE[part.op].domain), strict=True):
                found += [(signed(side, difference(part.args[0], end)), ">" if is_open else edge)] if end else []
        elif exponent is not None and exponent.denominator != 1:
            found.append((part.args[0], edge if exponent > 0 else ">"))
        elif exponent is not None:
            found += [(part.args[0], "!=")] * (exponent < 0)
        elif part.op not in _SMOOTH or part.op == "pow":
            found.append((graph.ZERO, ">"))
    return list(dict.fromkeys(found))
