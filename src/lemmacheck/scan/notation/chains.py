"""Reads the terms of a chain together, and looks for ranks of their symbols under which all of them make sense."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lemmacheck.errors import ClaimError
from lemmacheck.scan.notation.ranks import level
from lemmacheck.scan.notation.reading import PaperReading
from lemmacheck.scan.notation.symbols import rank_of
from lemmacheck.syntax.tree import Expr

if TYPE_CHECKING:
    from lemmacheck.scan.notation.usage import Usage

OWN_FAULT = "lemmacheck met a fault of its own"
_ATTEMPTS, _MOST_CHANGES = 4, 6
_OF_RANKS = re.compile("array|vector|matri|shape")


@dataclass
class _Side:
    """A term as it was read, with each stem that it asked about, its usual rank, and the answer."""

    value: Expr | ClaimError
    failures: list[str]
    ranks: set[tuple[str, int, int]]


class Attempt:
    """Reads again for as long as a reading shows new ranks."""

    def __init__(self, terms: Sequence[str], usage: Usage, is_ordered: bool) -> None:
        self.terms, self.usage, self.is_ordered = terms, usage, is_ordered
        usage.values = {stem for term in terms for stem in usage.paper.evidence(term).values}
        self.sides = list(map(self.read, terms))
        for _ in range(_ATTEMPTS):
            self.level()
            if not any(map(self.is_stale, self.sides)):
                break
            self.sides = [self.read(t) if self.is_stale(s) else s for t, s in zip(terms, self.sides, strict=True)]
        self.values = [side.value for side in self.sides]
        self.failures = [failure for side in self.sides for failure in side.failures]
        self.failures += [] if self.level() else ["its sides are not both numbers, vectors or matrices"] * 3
        if is_ordered and any(isinstance(value, Expr) and rank_of(value) for value in self.values):
            self.failures.append("it compares arrays")

    def read(self, term: str) -> _Side:
        usage = self.usage
        usage.failures, usage.asked = [], set()
        try:
            reading = PaperReading(usage.paper.parse(term), usage)
            return _Side(reading.side(), usage.failures, usage.asked)
        except ClaimError as error:
            return _Side(error, [*usage.failures, *[error.problem] * 3], usage.asked)
        except Exception:
            usage.paper.faults.append(traceback.format_exc())
            return _Side(ClaimError(OWN_FAULT, ""), [], set())
        finally:
            usage.asked = set()

    def is_stale(self, side: _Side) -> bool:
        return any(self.usage.rank(stem, usual) != rank for stem, usual, rank in side.ranks)

    def level(self) -> bool:
        return level(self.usage, [side.value for side in self.sides if isinstance(side.value, Expr)])

    @property
    def has_wrong_ranks(self) -> bool:
        return any(map(_OF_RANKS.search, self.failures))

    def changes(self) -> Iterator[tuple[str, int]]:
        """Other ranks for one symbol, the likeliest first: a capital is often a vector."""
        failed = [side for side in self.sides if side.failures] or self.sides
        ranks = {stem: (usual, rank) for side in failed for stem, usual, rank in sorted(side.ranks)}
        for old, new in ((2, 1), (1, 0), (2, 0), (1, 2)):
            for stem, (usual, rank) in ranks.items():
                # What is in bold is only a number as an entry, and a plain small letter is no matrix.
                is_possible = (not usual or "_" in stem) if new == 0 else new == 1 or usual or not stem[0].islower()
                if rank == old and is_possible:
                    yield stem, new


def best_reading(terms: Sequence[str], usage: Usage, is_ordered: bool) -> list[Expr | ClaimError]:
    """If the paper's ranks do not fit, the chain's own are tried, and then another rank for one symbol."""
    first = best = Attempt(terms, usage, is_ordered)
    if best.has_wrong_ranks:
        alone = Attempt(terms, usage.afresh(trusts_paper=False), is_ordered)
        best = alone if len(alone.failures) < len(best.failures) else best
    for (stem, rank), _ in zip(first.changes() if best.has_wrong_ranks else (), range(_MOST_CHANGES), strict=False):
        other = Attempt(terms, usage.afresh(demanded={stem: rank}), is_ordered)
        if not other.has_wrong_ranks:
            return other.values
    return best.values
