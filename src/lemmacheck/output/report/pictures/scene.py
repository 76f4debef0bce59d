"""A witness in floats, with the comparison that fails there."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.trials import approximate
from lemmacheck.judge.evidence import Failure
from lemmacheck.terms.floats import Program, to_float
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance, Witness

# What a comparison of the graph, or its negation, can ask of its operands in their order.
_ORIENTED = {"lt": ("<", ">="), "le": ("<=", ">"), "eq": ("==", "!=")}
_MATCH, _DIGITS_SHOWN, _MOST_MATCHES = 1e-3, 1e-5, 2000


class Culprit(NamedTuple):
    node: Node
    entry: tuple[int, ...]
    # What the claim needs of the node's operands, and whether they are the failure's sides the other way round.
    relation: str
    is_turned: bool


@dataclass(frozen=True)
class Scene:
    claim: Claim
    witness: Witness
    failure: Failure | None

    @cached_property
    def instance(self) -> Instance:
        return self.claim.instance_at(self.witness)

    @cached_property
    def point(self) -> dict[str, np.ndarray]:
        """Each variable as a batch of one."""
        variables = self.instance.variables
        return {v.name: np.reshape(approximate(self.witness[v.name]), (*v.shape, 1)) for v in variables}

    @cached_property
    def program(self) -> Program:
        return Program([self.instance.goal, *self.instance.assumptions, *self.instance.memberships])

    @cached_property
    def culprit(self) -> Culprit | None:
        """Where the graph has the certified failure's two values.

        The judge keeps the sides in the claim's order, and numbers the turns of a loop, so its entry is only a hint.
        """
        if (failure := self.failure) is None:
            return None
        values, wanted = self.program.run(self.point), np.array([as_float(failure.left), as_float(failure.right)])
        found = []
        for node in _comparisons_in(self.instance.goal):
            both = np.stack([np.broadcast_to(values[arg][..., 0], node.shape) for arg in node.args], axis=-1)
            for pair, relation in ((wanted, failure.relation), (wanted[::-1], _mirrored(failure.relation))):
                if relation in _ORIENTED[node.op]:
                    errors = (np.abs(both - pair) / (np.abs(pair) + 1e-9)).max(axis=-1)
                    for entry in (tuple(map(int, at)) for at in np.argwhere(errors < _MATCH)[:_MOST_MATCHES]):
                        rank = errors[entry] > _DIGITS_SHOWN, entry != failure.entry
                        found.append((rank, Culprit(node, entry, relation, pair is not wanted)))
        return min(found, key=lambda each: each[0])[1] if found else None


def _mirrored(relation: str) -> str:
    return relation.translate(str.maketrans("<>", "><"))


def as_float(text: str) -> float:
    """A number as evidence writes it, or NaN."""
    try:
        return to_float(Fraction(text)) if "/" in text else float(text.lstrip("~"))
    except ValueError:
        return math.nan


def _comparisons_in(condition: Node) -> list[Node]:
    found: dict[Node, None] = {}
    pending = [condition]
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += [arg for arg in reversed(node.args) if arg.condition]
    return [node for node in found if node.op in ("lt", "le", "eq")]


def sides(comparison: Node, entry: tuple[int, ...], values: Mapping[Node, np.ndarray]) -> np.ndarray:
    """Both sides at one entry, with the batch along the second axis."""
    batch = max(values[arg].shape[-1] for arg in comparison.args)
    return np.array([np.broadcast_to(values[arg], (*comparison.shape, batch))[entry] for arg in comparison.args])
