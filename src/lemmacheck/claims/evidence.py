"""What a reader needs to see at a counterexample: the values of both sides, and the comparison that fails."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import ctx, fmpq

from lemmacheck.terms import exact, graph
from lemmacheck.terms.exact import UNDEFINED, Arithmetic
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance
from lemmacheck.terms.operations import OPERATIONS

_DIGITS, _MOST_DIGITS, _SHORT_FRACTION_BITS = 6, 30, 24
_SYMBOLS = {"lt": ("<", ">="), "le": ("<=", ">"), "eq": ("==", "!=")}
_CAUSES = {
    "div": "a division by zero",
    "pow": "a negative power of zero, or a fractional power of a negative number",
    "sqrt": "the root of a negative number",
    "log": "the logarithm of a number that is not positive",
    "undefined": "an index out of range, or an extreme of nothing",
    "inv": "the inverse of a singular matrix",
}


@dataclass(frozen=True)
class Failure:
    """A comparison that the claim needs and that is false. `entry` is its index, where it is one of many."""

    left: str
    relation: str
    right: str
    gap: str
    entry: tuple[int, ...] = ()

    def __str__(self) -> str:
        where = f" at entry {list(self.entry)}" if self.entry else ""
        margin = "" if self.gap == "0" else f", by {self.gap}"
        return f"{self.left} {self.relation} {self.right} is false{where}{margin}"


@dataclass(frozen=True)
class Evidence:
    arithmetic: str
    # Values by the text of the term: the claim's sides, then the assumptions' sides and the definitions.
    sides: Mapping[str, Any]
    others: Mapping[str, Any]
    failure: Failure | None
    # Why the claim has no value, if it has none.
    cause: str


def gather_evidence(
    instance: Instance, inputs: Mapping[str, Any], arithmetic: Arithmetic, values: dict[Node, Any]
) -> Evidence:
    in_balls = any(type(x) is exact.Real for value in values.values() for x in _entries(value).flat)
    failure, digits = None, _DIGITS
    if values[instance.goal] is False and (found := _culprit(instance.goal, (), values)):
        failure, digits = _described(*found, values, arithmetic)
    cause = _cause(instance.goal, values) if values[instance.goal] is UNDEFINED else ""
    exact.evaluate([term.node for term in instance.terms], inputs, arithmetic, values)
    sides = {term.text: written(values[term.node], digits) for term in instance.terms if term.in_goal}
    others = {term.text: written(values[term.node]) for term in instance.terms if term.text not in sides}
    return Evidence(
        f"ball arithmetic at {ctx.prec} bits" if in_balls else "exact arithmetic", sides, others, failure, cause
    )


def written(value: Any, digits: int = _DIGITS) -> Any:
    """A short fraction exactly, any other number rounded and marked with a tilde, and an array as nested lists."""
    if isinstance(value, np.ndarray):
        return [written(item, digits) for item in value]
    if not exact.is_number(value):
        return "undefined" if value is UNDEFINED else "unknown"
    if type(value) is fmpq and value.height_bits() <= (64 if value.q == 1 else _SHORT_FRACTION_BITS):
        return str(value)
    enclosure = exact.ball(value)
    return "~0" if enclosure.contains(0) else "~" + enclosure.mid().str(digits, radius=False)


def _entries(value: Any) -> np.ndarray:
    return value if isinstance(value, np.ndarray) else np.array(value, dtype=object)


def _at(node: Node, index: tuple[int, ...], values: Mapping[Node, Any]) -> tuple[tuple[int, ...], Any]:
    """The operand's own index and value under an index of what it was broadcast to."""
    own = tuple(i if size > 1 else 0 for i, size in zip(index[len(index) - len(node.shape) :], node.shape, strict=True))
    return own, _entries(values[node])[own]


def _culprit(node: Node, index: tuple[int, ...], values: Mapping[Node, Any]) -> tuple[Node, tuple[int, ...]] | None:
    """One comparison whose truth value explains this entry's."""
    if node.op in _SYMBOLS:
        return node, index
    truth = _entries(values[node])[index]
    if OPERATIONS[node.op].family == "entrywise":
        operands = [(arg, _at(arg, index, values)[0]) for arg in reversed(node.args[node.op == "where" :])]
    else:
        operands = [(arg, at) for arg in node.args if arg.condition for at in np.ndindex(arg.shape)]
    for arg, at in operands:
        explains = node.op == "not" or _entries(values[arg])[at] is truth
        if explains and (found := _culprit(arg, at, values)):
            return found
    return None


def _described(
    node: Node, index: tuple[int, ...], values: Mapping[Node, Any], arithmetic: Arithmetic
) -> tuple[Failure, int]:
    """The failure, and how many digits it takes to tell its sides apart."""
    left, right = (_at(arg, index, values)[1] for arg in node.args)
    gap = arithmetic("abs", arithmetic("sub", left, right))
    middles = [exact.ball(side).mid() for side in (left, right)]
    differ = (d for d in range(_DIGITS, _MOST_DIGITS) if len({middle.str(d, radius=False) for middle in middles}) > 1)
    digits = next(differ, _DIGITS) if arithmetic.sign(gap) else _DIGITS
    symbol = _SYMBOLS[node.op][_entries(values[node])[index] is True]
    return Failure(written(left, digits), symbol, written(right, digits), written(gap, 3), index), digits


def _cause(goal: Node, values: Mapping[Node, Any]) -> str:
    def is_undefined(node: Node) -> bool:
        return any(x is UNDEFINED for x in _entries(values[node]).flat)

    node = goal
    while deeper := [arg for arg in _read_by(node, values) if is_undefined(arg)]:
        node = deeper[0]
    return _CAUSES.get(node.op, f"`{node.op}` outside its domain") + (
        "" if node.shape or not node.args else f", in {graph.describe(node, 3)}"
    )


def _read_by(node: Node, values: Mapping[Node, Any]) -> tuple[Node, ...]:
    if node.op == "where" and isinstance(test := values[node.args[0]], bool):
        return (node.args[1 if test else 2],)
    return node.args
