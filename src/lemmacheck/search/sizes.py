"""Shares the search among the values of the integers that shape a claim: small ones first, then ever larger."""

import itertools
import math
from collections.abc import Iterator, Mapping

import numpy as np

from lemmacheck import limits
from lemmacheck.claims import TextClaim
from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.findings import Findings
from lemmacheck.language.tree import Number, walk
from lemmacheck.lowering import NeedsValue, lower, shape_names
from lemmacheck.search.explore import Explorer
from lemmacheck.search.rota import Rota

_LADDER = (1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 100, 160, 256, 400, 640, 1024, 2000)
_FIRST_LOOK, _MOST_ENTRIES, _MOST_KEPT = 2.0, 4200, 150
# A margin below this is taken for an equality case, which says nothing of where to look.
_TIGHT = 1e-7


def search_all_sizes(claim: TextClaim, findings: Findings, rng: np.random.Generator) -> Iterator[float]:
    if claim.structure:
        return Survey(claim, findings, rng).turns()
    return Explorer(claim, lower(claim.statement, {}), findings, rng).turns()


class Survey:
    def __init__(self, claim: TextClaim, findings: Findings, rng: np.random.Generator) -> None:
        self.claim, self.findings, self.rng = claim, findings, rng
        self.names, self.shapes = list(claim.structure), shape_names(claim.statement)
        self.rota, self.spent = Rota(), 0.0
        self.tried: set[tuple[int, ...]] = set()
        self.explorers: list[Explorer] = []
        # Values that proved too large. So is anything that is as large in every name.
        self.too_large: list[Mapping[str, int]] = []
        self.favourite: Explorer | None = None

    def turns(self) -> Iterator[float]:
        self.rota.add(
            self.opening(), lambda: 0.5 * sum(map(self.weight, self.explorers)) / (1 + self.spent / 700) + 0.3
        )
        for cost in self.rota.turns():
            self.spent += cost
            yield cost

    def weight(self, explorer: Explorer) -> float:
        sizes = [abs(size) for size in explorer.instance.fixed.values()]
        weight = math.prod(0.3 if size <= 1 else min(1, (5 / size) ** 1.5) for size in sizes)
        rank = self.explorers.index(explorer)
        return weight / (1 + rank / 12) ** 2 + (0.7 if explorer is self.favourite else 0.002)

    def opening(self) -> Iterator[float]:
        """Takes a first look at ever more instances, and adds them to the rota."""
        streams = [self.ladder(), self.shells(), self.ladder_points(), self.neighbours()]
        idle = 0.0
        for turn in itertools.count():
            values = next(streams[turn % len(streams)], None)
            key = tuple(values.get(name, 1) for name in self.names) if values else None
            if key is None or key in self.tried or any(self.exceeds(values or {}, large) for large in self.too_large):
                if (idle := idle + 0.03) > 1:
                    yield idle
                    idle = 0
                continue
            self.tried.add(key)
            yield from self.first_look(dict(zip(self.names, key, strict=True)))

    def exceeds(self, values: Mapping[str, int], other: Mapping[str, int]) -> bool:
        return all(abs(values.get(name, 1)) >= abs(size) for name, size in other.items())

    def first_look(self, fixed: dict[str, int]) -> Iterator[float]:
        most_steps = min(limits.LOWERING_STEPS, int(30_000 + 20 * self.spent))
        try:
            instance = lower(self.claim.statement, fixed, most_steps=most_steps)
        except NeedsValue as needed:
            self.names.append(needed.name)
            yield 0.1
            return
        except ClaimError as error:
            # Shapes that do not match at these sizes only rule these sizes out.
            if is_too_large := isinstance(error, TooLarge):
                self.too_large += [fixed] if max(map(abs, fixed.values())) > 6 and min(fixed.values()) > 0 else []
            yield 20 if is_too_large else 0.2
            return
        yield 0.05 + instance.effort
        if instance.is_empty:
            return
        entries = sum(v.node.size * (v.shape[-1] if v.kind == "metric" else 1) for v in instance.variables)
        if entries > _MOST_ENTRIES and self.explorers:
            self.too_large.append(fixed)
            return
        explorer = Explorer(self.claim, instance, self.findings, self.rng)
        if explorer.home.per_point > 0.6 and self.explorers:
            self.too_large.append(fixed)
            return
        explorer.inherited = self.inheritance(explorer)
        turns, spent = explorer.turns(), 0.0
        for count, cost in enumerate(turns):
            yield cost
            if (spent := spent + cost) > _FIRST_LOOK and count >= 1 + bool(explorer.inherited):
                break
        if explorer.layout.size and len(self.explorers) < _MOST_KEPT:
            self.explorers.append(explorer)
            self.rota.add(turns, lambda: self.weight(explorer))
        loose = [e for e in (*self.explorers, explorer) if e.log.tightest and e.log.tightest.score > _TIGHT]
        self.favourite = min(loose, key=lambda e: e.log.tightest.score if e.log.tightest else 1, default=None)

    def inheritance(self, heir: Explorer) -> list[np.ndarray]:
        """The best latents of the nearest sizes, stretched, repeated or padded to the heir's shapes."""

        def remoteness(other: Explorer) -> float:
            sizes = [(other.instance.fixed.get(name, 1), size) for name, size in heir.instance.fixed.items()]
            return sum(abs(math.asinh(a) - math.asinh(b)) for a, b in sizes)

        found = []
        for donor in sorted((e for e in self.explorers if e.best), key=remoteness)[:2]:
            assert donor.best
            parts = donor.layout.split(donor.best[1])
            if all(v.name in parts and parts[v.name].ndim == len(v.shape) for v in heir.layout.variables):
                for way in range(5):
                    resized = {v.name: resize(parts[v.name], v.shape, way) for v in heir.layout.variables}
                    found.append(heir.layout.joined(resized))
        return found

    def ladder(self) -> Iterator[dict[str, int]]:
        for size in _LADDER:
            yield dict.fromkeys(self.names, size)

    def shells(self) -> Iterator[dict[str, int]]:
        """Every combination, in order of the largest value. Integers that are no sizes go to zero and a little below."""
        for largest in itertools.count(1):
            lowest = [1 if name in self.shapes else -min(largest // 3, 3) for name in self.names]
            for position, name in enumerate(list(self.names)):
                ranges = [range(low, largest + 1) for low in lowest]
                for value in dict.fromkeys([largest, lowest[position]] if largest <= 9 else [largest]):
                    ranges[position] = range(value, value + 1)
                    for values in itertools.product(*ranges):
                        yield {name: value} | dict(zip(self.names, values, strict=False))

    def ladder_points(self) -> Iterator[dict[str, int]]:
        """The claim's own numbers, and sizes that are unlike each other."""
        statement = self.claim.statement
        numbers = [
            part.value for e in (*statement.assumptions, statement.goal) for part in walk(e) if type(part) is Number
        ]
        own = list(dict.fromkeys(int(x) + more for x in numbers if 6 <= x <= 2000 for more in (1, 0)))
        for turn in itertools.count(2):
            reach = min(_LADDER[-1], 2 * 1.25**turn if turn < 40 else math.inf)
            values = {name: round(reach ** self.rng.random()) for name in self.names}
            if own and (turn % 2 or not self.explorers):
                values[self.names[self.rng.integers(len(self.names))]] = own[turn // 2 % len(own)]
            yield values if len(self.names) > 1 or turn % 2 or not self.explorers else {}

    def neighbours(self) -> Iterator[dict[str, int]]:
        """Near the sizes with the least margin."""
        while True:
            values = dict(self.favourite.instance.fixed) if self.favourite else {}
            factor = self.rng.choice([0.7, 1, 1, 1.5, 2])
            for name in (name for name in list(values) if self.rng.random() < 0.7):
                values[name] = round(values[name] * factor + self.rng.integers(-1, 2))
            yield values


def resize(x: np.ndarray, shape: tuple[int, ...], way: int) -> np.ndarray:
    """Stretches x, repeats it, pads it at the end or the start with its nearest entry, or pads it with zeros."""
    if way == 4 and shape:
        x = np.pad(x, [(0, 1)] * x.ndim)
    for axis, (old, new) in enumerate(zip(x.shape, shape, strict=True)):
        place = np.arange(new)
        source = (place * old // new, place % old, place, place - new + old, place)[way]
        x = np.take(x, source, axis, mode="clip")
    return x
