"""A proof chain as claims: one for each link, and one for its two ends."""

import itertools
from collections.abc import Sequence
from typing import Any

from lemmacheck.errors import ClaimError

_UPWARDS, _DOWNWARDS = ("<~", "<", "<=", "=="), (">~", ">", ">=", "==")
_ONWARDS = ("implies", "iff")


def _related(left: str, relation: str, right: str) -> str:
    if relation not in _ONWARDS:
        return f"{left} {relation} {right}"
    return f"implies({left}, {right})" + (f" and implies({right}, {left})" if relation == "iff" else "")


class Chain:
    def __init__(self, rows: Sequence[tuple[str, str]]) -> None:
        if len(rows) < 2:
            raise ClaimError("a chain needs two terms or more", 'Write steps = ["a", "<= b", "== c"].')
        self.rows = rows
        self.links = [_related(left, relation, right) for (_, left), (relation, right) in itertools.pairwise(rows)]

    @property
    def ends(self) -> str:
        """What the links would give together."""
        relations = {relation for relation, _ in self.rows[1:]}
        for direction in (_UPWARDS, _DOWNWARDS, _ONWARDS):
            if relations <= set(direction):
                return _related(self.rows[0][1], min(relations, key=direction.index), self.rows[-1][1])
        problem = f"the relations {', '.join(sorted(relations))} say nothing of the chain's two ends"
        raise ClaimError(problem, "Keep to one direction, or give the conclusion as `claim`.")

    def expectations(self, broken: Any, of_ends: str) -> list[str]:
        numbers = range(1, len(self.links) + 1)
        if not isinstance(broken, (list, tuple)) or any(number not in numbers for number in broken):
            raise ClaimError(f"`broken` must list links from 1 to {len(self.links)}", "Write broken = [2].")
        unspecified = "either" if of_ends in ("fails", "refuted") and not broken else "holds"
        return ["fails" if number in broken else unspecified for number in numbers]
