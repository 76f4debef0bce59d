"""Shares the search among the values of the integers that shape a claim: small ones first, then ever larger."""

import itertools
import math
from collections.abc import Generator, Iterator, Mapping, Sequence

import numpy as np

from lemmacheck import limits
from lemmacheck.claims.claim import TextClaim
from lemmacheck.claims.trials import Trial, approximate
from lemmacheck.errors import ClaimError, TooLarge
from lemmacheck.lowering import NeedsValue, lower, shape_names
from lemmacheck.lowering.queries import Tabled
from lemmacheck.search.constructions import Construction
from lemmacheck.search.deflation import square_matrices
from lemmacheck.search.explore import turns_of
from lemmacheck.search.explorer import Explorer
from lemmacheck.search.findings import Findings
from lemmacheck.search.local import MOST_FOR_DESCENT, refining
from lemmacheck.search.rota import Rota
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Number, walk
from lemmacheck.terms.instance import Instance

_LADDER = (1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 100, 160, 256, 400, 640, 1024, 2000)
_FIRST_LOOK, _MOST_FOR_A_POINT, _MOST_ENTRIES, _MOST_KEPT = 2.0, 0.4, 4200, 150
_MOST_STATED = 20_000
# With more interpolation conditions than this, search does better on actual functions alone.
# The first is for sizes up to 2, where a worst case that is no such function may still be found.
_MOST_PAIRS = (140, 6)
_BY_ORDER = {2: 0.5, 3: 4, 4: 0.8}
# A margin below this is taken for an equality case, which says nothing of where to look.
_TIGHT, _NEARLY_TIGHT = 1e-7, 1e-4


def search_all_sizes(claim: TextClaim, findings: Findings, rng: np.random.Generator) -> Iterator[float]:
    if claim.structure:
        return Survey(claim, findings, rng).turns()
    return turns_of(Explorer(lower(claim.statement, {}), findings, rng))


def explorer_of(instance: Instance, findings: Findings, rng: np.random.Generator) -> Explorer:
    is_partial = isinstance(instance, Tabled) and not instance.is_complete
    return Explorer(Construction(instance, rng, is_only=True) if is_partial else instance, findings, rng)


class Survey:
    def __init__(self, claim: TextClaim, findings: Findings, rng: np.random.Generator) -> None:
        self.claim, self.findings, self.rng = claim, findings, rng
        self.names, self.shapes = list(claim.structure), shape_names(claim.statement)
        self.rota, self.spent = Rota(), 0.0
        self.tried: dict[tuple[int, ...], Explorer | None] = {}
        self.weights: dict[Explorer, float] = {}
        self.is_rising = True
        # Values that proved too large. So is anything that is as large in every name.
        self.too_large: list[Mapping[str, int]] = []

    def turns(self) -> Iterator[float]:
        self.rota.add(self.opening(), lambda: 0.1 + 0.6 * self.total_weight() / (1 + self.spent / 250))
        self.rota.add(self.climbing(), lambda: self.total_weight() * self.promise(), 12)
        for cost in self.rota.turns():
            self.spent += cost
            yield cost

    def total_weight(self) -> float:
        return 0.1 + 0.6 * sum(self.weights.values())

    def favourite(self) -> Explorer | None:
        """The instance with the least margin, unless the claim has equality cases, which say nothing of where to go."""
        margins = {explorer: explorer.best[0] for explorer in self.weights if explorer.best}
        loose = [explorer for explorer, margin in margins.items() if _TIGHT < margin <= 1]
        tight = sum(margin <= _TIGHT for margin in margins.values())
        # A larger instance has to be clearly better.
        return min(loose, key=lambda e: margins[e] * e.layout.size**0.05) if loose and tight <= 2 else None

    def promise(self) -> float:
        """The weight of the climb. It is greatest while each larger size has done better than the last.

        Integers that are no sizes also go wrong at 0 and below, which only the opening visits.
        """
        return 0.01 if not self.favourite() else 2.5 if self.is_rising and self.shapes else 0.6

    def opening(self) -> Iterator[float]:
        """Takes a first look at ever more instances."""
        streams = [(self.ladder(), 1), (self.shells(), 20), (self.spokes(), 1), (self.scattered(), 1)]
        for stream, tries in itertools.cycle(streams):
            for values in itertools.islice(stream, tries):
                known = len(self.tried)
                if (yield from self.first_look(values)) and len(self.tried) > known:
                    break

    def climbing(self) -> Iterator[float]:
        """Carries the best point over to sizes near the favourite's, mostly larger, and descends from there."""
        climbed: set[tuple[Explorer, Explorer]] = set()
        while True:
            values = dict(favourite.instance.fixed) if (favourite := self.favourite()) else {}
            factor = self.rng.choice([2, 2.5] if self.is_rising else [0.7, 1, 1.3, 1.5, 1.7, 2, 2])
            if favourite and favourite.best and favourite.best[0] < _NEARLY_TIGHT and self.rng.random() < 0.6:
                # So near a supremum it is precision that is missing, which comes cheaper at a small size.
                factor = 0.5
            for name in (name for name in list(values) if self.rng.random() < 0.8):
                values[name] = round(values[name] * factor + self.rng.integers(-1, 2))
            explorer = yield from self.first_look(values)
            if not favourite or not explorer or explorer is favourite or (favourite, explorer) in climbed:
                self.is_rising = self.is_rising and (not favourite or explorer is favourite)
                continue
            if 0 < explorer.layout.size <= MOST_FOR_DESCENT:
                climbed.add((favourite, explorer))
                explorer.inherited = self.inheritance(explorer, [favourite])
                yield from explorer.costed(refining(explorer), "descent")
            self.is_rising = self.favourite() is not favourite

    def first_look(self, values: Mapping[str, int]) -> Generator[float, None, Explorer | None]:
        fixed = {name: values.get(name, 1) for name in self.names}
        is_too_large = any(all(fixed[name] >= size for name, size in large.items()) for large in self.too_large)
        if (key := tuple(fixed.values())) in self.tried or is_too_large:
            yield 0.05
            return self.tried.get(key)
        self.tried[key] = None
        explorer, effort = self.opened(fixed)
        if not explorer:
            yield effort
            return None
        donors = sorted((donor for donor in self.weights if donor.best), key=lambda donor: _remoteness(donor, fixed))
        explorer.inherited = self.inheritance(explorer, donors[:2])
        turns = turns_of(explorer)
        if explorer.layout.size and len(self.weights) < _MOST_KEPT:
            weight = math.prod(0.15 if size <= 1 else min(1, (5 / size) ** 1.5) for size in fixed.values())
            has_laws = any(variable.kind == "simplex" for variable in explorer.layout.variables)
            if not has_laws and (squares := square_matrices(explorer.layout)):
                # Order 3 is the cheapest with room for most of what goes wrong between matrices.
                weight *= _BY_ORDER.get(squares[0].shape[0], 0.3)
            self.weights[explorer], self.tried[key] = weight / (1 + len(self.weights) / 20) ** 2 + 0.002, explorer
            self.rota.add(turns, lambda: self.weight(explorer), _FIRST_LOOK / self.weights[explorer])
        for cost in itertools.islice(turns, 2 + bool(explorer.inherited)):
            yield cost + effort
            effort = 0
        return explorer

    def weight(self, explorer: Explorer) -> float:
        """An instance with few entries soon has little left to show."""
        weight = self.weights[explorer] + 0.5 * (explorer is self.favourite())
        tightest = explorer.log.tightest
        if tightest and tightest.score < 10 * _TIGHT and explorer.layout.size <= 8 and explorer in self.earliest():
            # Floats have given out, and ball arithmetic is affordable only here.
            return max(weight, 0.6) / min(2, 1 + explorer.reported / 100)
        return weight / min(5, 1 + explorer.reported / (2 * explorer.layout.size * (4 + explorer.layout.size) ** 0.7))

    def earliest(self) -> list[Explorer]:
        return list(itertools.islice(self.weights, 8))

    def opened(self, fixed: dict[str, int]) -> tuple[Explorer | None, float]:
        """The explorer of these values, unless they are inadmissible or too large, and the steps taken."""
        is_needed = not self.weights and max(fixed.values()) <= 100
        most_steps = math.inf if is_needed else (30_000 if self.weights else 150_000) + 20 * self.spent
        try:
            instance = lower(
                self.claim.statement,
                fixed,
                most_steps=int(min(most_steps, limits.LOWERING_STEPS)),
                most_pairs=_MOST_PAIRS[max(fixed.values()) > 2],
            )
        except NeedsValue as needed:
            self.names.append(needed.name)
            return None, 0.1
        except (TooLarge, RecursionError):
            self.too_large += [fixed] if max(fixed.values()) > 6 and min(fixed.values()) > 0 else []
            return None, 30
        except ClaimError:
            # Shapes that do not match at these sizes only rule these sizes out.
            return None, 0.2
        effort = 0.05 + instance.effort
        if instance.is_empty:
            # Declaring the variables is not counted in the effort.
            return None, effort + 0.02 * max((fixed[name] for name in self.shapes), default=0)
        entries = sum(v.node.size * (v.shape[-1] if v.kind == "metric" else 1) for v in instance.variables)
        if entries <= _MOST_ENTRIES or not self.weights:
            explorer = explorer_of(instance, self.findings, self.rng)
            if explorer.home.per_point < _MOST_FOR_A_POINT or not self.weights:
                return explorer, effort
        self.too_large.append(fixed)
        return None, effort

    def inheritance(self, heir: Explorer, donors: list[Explorer]) -> list[np.ndarray]:
        """The donors' best latents, stretched, repeated or padded to the heir's shapes."""
        found = []
        for donor in donors:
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
        """Every combination, by its largest value. Integers that are no sizes go to zero and a little below."""
        for largest in itertools.count(1):
            lowest = [1 if name in self.shapes else -min(1 + largest // 4, 3) for name in self.names]
            for position, name in enumerate(list(self.names)):
                # Where several integers vary, a 2 shows more than a 1 or a 0.
                ranges: list[Sequence[int]] = [[*range(2, largest + 1), *range(low, 2)] for low in lowest]
                for value in dict.fromkeys(
                    [largest, max(lowest[position], 0), lowest[position]][: 3 if largest <= 9 else 1]
                ):
                    ranges[position] = range(value, value + 1)
                    for values in itertools.product(*ranges):
                        yield {name: value} | dict(zip(self.names, values, strict=False))

    def spokes(self) -> Iterator[dict[str, int]]:
        """Many steps or many functions, on the line. Worst cases of methods tend to lie there."""
        statement = self.claim.statement
        tabled = [kind for kind in statement.variables.values() if kind.is_tabled]
        dimensions = {show(size) for kind in tabled for size in kind.own_sizes}
        for size in (6, 12, 24, 48) if dimensions & set(self.names) else ():
            yield from ({name: size} for name in self.names if name not in dimensions)

    def scattered(self) -> Iterator[dict[str, int]]:
        """The claim's own numbers, and sizes that are unlike each other."""
        statement = self.claim.statement
        numbers = [
            part.value for e in (*statement.assumptions, statement.goal) for part in walk(e) if type(part) is Number
        ]
        own = list(dict.fromkeys(int(x) + more for x in numbers if 6 <= x <= _MOST_STATED for more in (1, 0)))
        for turn in itertools.count(2):
            reach = min(_LADDER[-1], 2 * 1.25**turn if turn < 40 else math.inf)
            values = {name: round(reach ** self.rng.random()) for name in self.names}
            if own and (turn % 2 or not self.weights):
                values[self.names[self.rng.integers(len(self.names))]] = own[turn // 2 % len(own)]
            values |= {name: -values[name] for name in values if name not in self.shapes and self.rng.random() < 0.15}
            yield values if len(self.names) > 1 or turn % 2 or not self.weights else {}


def structural_integers(claim: TextClaim, trial: Trial) -> dict[str, int]:
    witness = claim.with_auxiliaries(trial.witness)
    fixed = {name: int(approximate(witness[name])) for name in claim.structure}
    while len(fixed) < len(witness) and any(k.kind == "int" for k in claim.statement.variables.values()):
        try:
            lower(claim.statement, fixed)
            break
        except NeedsValue as needed:
            fixed[needed.name] = int(approximate(witness[needed.name]))
    return fixed


def _remoteness(explorer: Explorer, fixed: Mapping[str, int]) -> float:
    return sum(abs(math.asinh(explorer.instance.fixed.get(name, 1)) - math.asinh(n)) for name, n in fixed.items())


def resize(x: np.ndarray, shape: tuple[int, ...], way: int) -> np.ndarray:
    """Stretches x, repeats it, pads it at the end or the start with its nearest entry, or pads it with zeros."""
    if way == 4 and shape:
        x = np.pad(x, [(0, 1)] * x.ndim)
    for axis, (old, new) in enumerate(zip(x.shape, shape, strict=True)):
        place = np.arange(new)
        source = (place * old // new, place % old, place, place - new + old, place)[way]
        x = np.take(x, source, axis, mode="clip")
    return x
