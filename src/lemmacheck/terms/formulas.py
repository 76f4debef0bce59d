"""The formulas of the table of functions as nodes, and the language's operators on single numbers."""

import functools
import itertools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lemmacheck.errors import Unsupported
from lemmacheck.functions import DERIVED, PRIMITIVE, Bound
from lemmacheck.syntax.parser import parse
from lemmacheck.syntax.tree import Call, Compare, Expr, Name, Number
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, Operand, apply, relation
from lemmacheck.terms.operations import OPERATIONS

X, Y = graph.variable("x"), graph.variable("y")
CONSTANTS = {"pi": graph.PI, "e": apply("exp", 1)}
_OPERATIONS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow", "if": "where"}


class End(NamedTuple):
    """Of an interval. An infinite one has no node."""

    node: Node | None
    is_open: bool


def call(head: str, *args: Node) -> Node:
    """An operator or an entrywise function of the claim language."""
    x, y = args[0], args[-1]
    match head:
        case "implies":
            return apply("or", apply("not", x), y)
        case "min" | "max":
            return functools.reduce(functools.partial(apply, head), args)
        case "//":
            return apply("floor", x / y)
        case "%":
            return x - y * call("//", x, y)
        case "xlogy":
            return apply("where", relation(x, "==", 0), 0 * y if y.partial else 0, x * apply("log", y))
    if head in DERIVED:
        return at(DERIVED[head], x)
    op = _OPERATIONS.get(head, head)
    if op not in OPERATIONS or OPERATIONS[op].family != "entrywise":
        raise Unsupported(f"`{head}` is no operation on numbers")
    return apply(op, *args)


@functools.cache
def formula(text: str) -> Node:
    """In the variables X and Y."""
    return _node(parse(text))


def _node(expr: Expr) -> Node:
    match expr:
        case Number(value):
            return graph.const(value)
        case Name(name):
            return CONSTANTS.get(name) or graph.variable(name)
        case Compare(terms, relations):
            links = zip(itertools.pairwise(map(_node, terms)), relations, strict=True)
            return graph.conjunction(relation(a, symbol, b) for (a, b), symbol in links)
        case Call(head, args):
            return call(head, *map(_node, args))
    raise ValueError(f"{expr} is no formula")


def at(text: str, x: Operand, y: Node = Y) -> Node:
    return graph.replace([formula(text)], {X: graph.const(x), Y: y})[0]


def interpret(root: Node, known: Mapping[Node, Any], number: Callable[[Any], Any], operate: Callable[..., Any]) -> Any:
    """The node's value among other things than nodes: `number` takes a Fraction, and `operate` an operation's name."""
    values = dict(known)
    for node in graph.order([root], values):
        values[node] = number(node.data) if node.op == "const" else operate(node.op, *[values[a] for a in node.args])
    return values[root]


@functools.cache
def ends(interval: str) -> tuple[End, End]:
    low, high = (None if "inf" in text else formula(text) for text in interval[1:-1].split(", "))
    return End(low, interval[0] == "("), End(high, interval[-1] == ")")


def within(interval: str, x: Node) -> list[Node]:
    low, high = ends(interval)
    found = [relation(x, ">" if low.is_open else ">=", low.node)] if low.node else []
    return found + ([relation(x, "<" if high.is_open else "<=", high.node)] if high.node else [])


@functools.lru_cache(maxsize=256)
def in_domain(op: str, x: Node) -> Node:
    """Where a primitive function has a value."""
    function = PRIMITIVE[op]
    regular = [apply("not", at(function.poles, x))] if function.poles else []
    return graph.conjunction([*within(function.domain, x), *regular])


def excess(bound: Bound) -> Node:
    """In X and Y: the function less its bound, times the bound's denominator."""
    value = formula(bound.formula)
    is_quotient = value.op == "div" and value.args[1].value is None
    return Y * value.args[1] - value.args[0] if is_quotient else Y - value
