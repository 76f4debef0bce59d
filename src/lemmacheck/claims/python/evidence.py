"""What a trace gives at a point, in exact or ball arithmetic, with the evidence read off the values of its nodes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from flint import ctx

from lemmacheck.claims.trials import completed, inputs_of, outcome_at
from lemmacheck.judge.evidence import DIGITS, Evidence, Failure, arithmetic_used, failure_of, written
from lemmacheck.judge.ruling import Ruling
from lemmacheck.judge.scalars import CAUSES
from lemmacheck.terms import exact, graph
from lemmacheck.terms.exact import PRECISIONS, UNDEFINED, Arithmetic
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance, Witness
from lemmacheck.terms.operations import OPERATIONS

_SYMBOLS = {"lt": ("<", ">="), "le": ("<=", ">"), "eq": ("==", "!=")}


def ruling_on_trace(instance: Instance, witness: Witness, most_bits: int) -> Ruling:
    if instance.is_empty:
        return Ruling("outside", witness)
    for bits in (bits for bits in PRECISIONS if bits <= most_bits):
        with ctx.workprec(bits):
            arithmetic, values = Arithmetic(settle_ties=bits > PRECISIONS[0]), dict[Node, Any]()
            inputs = inputs_of(instance, witness, arithmetic)
            outcome = outcome_at(instance, inputs, arithmetic, values)
            if outcome != "undecided":
                is_against = outcome in ("violated", "undefined")
                evidence = gather_evidence(instance, inputs, arithmetic, values) if is_against else None
                return Ruling(outcome, completed(instance, witness), evidence)
    return Ruling("undecided", completed(instance, witness))


def gather_evidence(
    instance: Instance, inputs: Mapping[str, Any], arithmetic: Arithmetic, values: dict[Node, Any]
) -> Evidence:
    in_balls = any(type(x) is exact.Real for value in values.values() for x in _entries(value).flat)
    failure, digits = None, DIGITS
    if values[instance.goal] is False and (found := _culprit(instance.goal, (), values)):
        failure, digits = _described(*found, values, arithmetic)
    cause = _cause(instance.goal, values) if values[instance.goal] is UNDEFINED else ""
    exact.evaluate([term.node for term in instance.terms], inputs, arithmetic, values)
    sides = {term.text: written(values[term.node], digits) for term in instance.terms if term.in_goal}
    others = {term.text: written(values[term.node]) for term in instance.terms if term.text not in sides}
    return Evidence(arithmetic_used(in_balls), sides, others, failure, cause)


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
    return failure_of(left, _SYMBOLS[node.op][_entries(values[node])[index] is True], right, index, arithmetic)


def _cause(goal: Node, values: Mapping[Node, Any]) -> str:
    def is_undefined(node: Node) -> bool:
        return any(x is UNDEFINED for x in _entries(values[node]).flat)

    node = goal
    while deeper := [arg for arg in _read_by(node, values) if is_undefined(arg)]:
        node = deeper[0]
    return CAUSES.get(node.op, f"`{node.op}` outside its domain") + (
        "" if node.shape or not node.args else f", in {graph.describe(node, 3)}"
    )


def _read_by(node: Node, values: Mapping[Node, Any]) -> tuple[Node, ...]:
    if node.op == "where" and isinstance(test := values[node.args[0]], bool):
        return (node.args[1 if test else 2],)
    return node.args
