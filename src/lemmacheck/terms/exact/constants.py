"""What calculus knows of the parts of a term that do not move: their values and their signs."""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from flint import arb, fmpq

from lemmacheck.errors import Unsupported
from lemmacheck.terms import graph
from lemmacheck.terms.exact.arithmetic import Arithmetic
from lemmacheck.terms.exact.evaluate import evaluate
from lemmacheck.terms.exact.numbers import UNDEFINED, UNKNOWN, Real, ball, is_number
from lemmacheck.terms.graph import Node

_MOST_STEPS = 5000
# A number, or an infinity.
End: TypeAlias = Node | float
# Infinity inside a term, as where an inner integral diverges for some values of an outer variable.
INFINITE = graph.variable("#inf")


class Undefined(Unsupported):
    """The term certainly has no value. A caller that does not care may take it for any other failure."""


class Constants:
    """Use it at one working precision. A variable that is not among the inputs is open: nothing is known of it."""

    # Whether only a formula will do.
    is_symbolic = False

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        self.inputs: dict[str, Any] = defaultdict(lambda: UNKNOWN, inputs)
        self.arithmetic, self.values = Arithmetic(), dict[Node, Any]()
        self.steps = itertools.count()

    def spend(self) -> None:
        """For one operation on series. A limit on their count, unlike one on time, is the same on every run."""
        if next(self.steps) > _MOST_STEPS:
            raise Unsupported("too much work")

    def value(self, node: Node) -> Any:
        if node not in self.values:
            evaluate([node], self.inputs, self.arithmetic, self.values)
        return self.values[node]

    def sign(self, node: Node) -> int | None:
        return self.arithmetic.sign(self.value(node))

    def order(self, a: Node, b: Node) -> int:
        return 0 if a is b else known(self.sign(a - b))

    def compare(self, a: End, b: End) -> int:
        if isinstance(a, Node) and isinstance(b, Node):
            return self.order(a, b)
        left, right = (0.0 if isinstance(x, Node) else x for x in (a, b))
        return (left > right) - (left < right)

    def is_zero(self, node: Node) -> bool:
        """Whether that is already certain."""
        return self.arithmetic.sign(self.value(node)) == 0

    def is_fixed(self, node: Node) -> bool:
        return is_number(self.value(node))

    def require_value(self, node: Node, cause: str) -> Node:
        if not is_number(value := self.value(node)):
            raise Undefined(cause) if value is UNDEFINED else Unsupported("a constant cannot be computed")
        return node

    def ball(self, node: Node) -> Any:
        if not is_number(value := self.value(node)):
            raise Unsupported("a constant cannot be computed")
        return ball(value)

    def folded(self, node: Node) -> Node:
        """As a literal, if its value is rational."""
        return literal(value) if node.op != "const" and type(value := self.value(node)) is fmpq else node

    def with_literals(self, root: Node) -> Node:
        return graph.replace([root], {leaf: self.folded(leaf) for leaf in graph.variables_in(root)})[0]

    def enclosed(self, enclosure: Any) -> Node:
        """A node for a number of which only a ball is known."""
        if not enclosure.is_finite():
            raise Unsupported("an enclosure is too wide")
        self.inputs[name := f"#ball{len(self.inputs)}"] = Real(enclosure)
        return graph.variable(name)


def literal(value: Any) -> Node:
    return graph.const(Fraction(int(value.p), int(value.q)))


def known(sign: int | None) -> int:
    if sign is None:
        raise Unsupported("a sign cannot be told")
    return sign


def within(radius: Any) -> Any:
    """The ball around 0."""
    return arb(0, radius.abs_upper())


def moving_parts(root: Node, *variables: Node) -> dict[Node, None]:
    """The nodes that depend on the variables, each after its operands."""
    moving: dict[Node, None] = {}
    for node in graph.order([root]):
        if node in variables or any([arg in moving for arg in node.args]):
            moving[node] = None
    return moving


def substituted(root: Node, x: Node, value: Node) -> Node:
    return graph.replace([root], {x: value})[0]
