"""A witness in floats, with the comparison that fails there."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.trials import approximate
from lemmacheck.judge.evidence import Failure
from lemmacheck.terms.floats import Program, to_float
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance, Witness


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
    def comparison(self) -> Node | None:
        """The comparison whose sides, in floats, are those of the certified failure."""
        if self.failure is None:
            return None
        values, wanted = self.program.run(self.point), np.array([_float(self.failure.left), _float(self.failure.right)])
        for node in _comparisons_in(self.instance.goal):
            entry = self.failure.entry
            fits = len(entry) == len(node.shape) and all(i < size for i, size in zip(entry, node.shape, strict=False))
            if fits and np.allclose(sides(node, entry, values)[:, 0], wanted, rtol=1e-3, atol=1e-12):
                return node
        return None


def _float(text: str) -> float:
    return float(text[1:]) if text.startswith("~") else to_float(Fraction(text))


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
