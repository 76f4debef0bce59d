"""The ways in which the engine answers a recipe's choices: at random, in order, or from a witness."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from lemmacheck.claims.python.choices import Discrete, Reals, Source
from lemmacheck.claims.python.runs import current
from lemmacheck.claims.python.traced import Traced, exact
from lemmacheck.claims.trials import approximate
from lemmacheck.errors import ClaimError
from lemmacheck.terms import graph
from lemmacheck.terms.instance import Witness


class Recorded(Source):
    """Keeps the choices of one run. In a traced run the reals are variables, or with `pinned` exact constants."""

    def __init__(self) -> None:
        self.discrete: dict[str, tuple[Discrete, list[int]]] = {}
        self.continuous: dict[str, Reals] = {}
        self.floats: dict[str, np.ndarray] = {}
        self.pinned = False

    @abstractmethod
    def pick(self, choice: Discrete) -> list[int]: ...

    def values(self, choice: Reals) -> np.ndarray:
        return choice.sample(np.random.default_rng(0), 1)[..., 0]

    @property
    def fixed(self) -> Witness:
        return {name: choice.written(positions) for name, (choice, positions) in self.discrete.items()}

    def _require_new(self, name: str) -> None:
        if name in self.discrete or name in self.continuous:
            raise ValueError(f"two choices are named `{name}`; give each a name of its own")

    def positions(self, choice: Discrete) -> list[int]:
        self._require_new(choice.name)
        self.discrete[choice.name] = choice, self.pick(choice)
        return self.discrete[choice.name][1]

    def reals(self, choice: Reals) -> Any:
        self._require_new(choice.name)
        run = current()
        if 0 in choice.shape:
            return np.zeros(choice.shape)
        self.continuous[choice.name] = choice
        if run and run.traced and not self.pinned:
            return Traced(graph.variable(choice.name, choice.shape))
        self.floats[choice.name] = values = self.values(choice)
        return exact(values) if self.pinned else values.copy()[()]


def _length(choice: Discrete) -> int:
    return 1 if choice.length is None else choice.length


class AtRandom(Recorded):
    """`reach`, from 0 to 1, is how much of each range of integers is in play, on a logarithmic scale."""

    def __init__(self, rng: np.random.Generator, reach: float) -> None:
        super().__init__()
        self.rng, self.reach = rng, reach

    def pick(self, choice: Discrete) -> list[int]:
        if not self.reach:
            return [(choice.simplest + i) % choice.count for i in range(_length(choice))]
        if not isinstance(choice.values, range):
            uneven = choice.length and choice.count < 10 and self.rng.random() < 0.3
            weights = self.rng.dirichlet(np.ones(choice.count)) if uneven else None
            return self.rng.choice(choice.count, _length(choice), p=weights).tolist()
        if self.reach == 1 and self.rng.random() < 0.15:
            return [int(self.rng.integers(2)) * (choice.count - 1)]
        span = (choice.count + 1.0) ** self.reach + 1
        offset = int(span ** self.rng.random()) - 1 if self.rng.random() < 0.6 else int(span * self.rng.random())
        offset *= -1 if choice.simplest and self.rng.random() < 0.5 else 1
        return [(choice.simplest + offset) % choice.count]

    def values(self, choice: Reals) -> np.ndarray:
        return choice.sample(self.rng, 1)[..., 0]


class InOrder(Recorded):
    """One step of an enumeration: the choices in `path`, and after those the first of everything."""

    def __init__(self, path: list[int]) -> None:
        super().__init__()
        self.path, self.counts = list(path), list[int]()

    def pick(self, choice: Discrete) -> list[int]:
        start = len(self.counts)
        self.counts += [choice.count] * _length(choice)
        self.path += [0] * (len(self.counts) - len(self.path))
        return self.path[start : len(self.counts)]

    def following(self) -> "InOrder | None":
        for i in reversed(range(len(self.counts))):
            if self.path[i] + 1 < self.counts[i]:
                return InOrder([*self.path[:i], self.path[i] + 1])
        return None


class BadWitness(ClaimError):
    """A witness lacks a choice, or gives one that the generator cannot make."""


def _position(choice: Discrete, text: Any) -> int | None:
    if not isinstance(choice.values, range):
        return next((i for i, value in enumerate(choice.values) if str(value) == str(text)), None)
    is_integer = str(text).removeprefix("-").isdecimal()
    return int(text) - choice.values.start if is_integer and int(text) in choice.values else None


class FromWitness(Recorded):
    def __init__(self, witness: Mapping[str, Any]) -> None:
        super().__init__()
        self.witness = witness

    def given(self, name: str) -> Any:
        if name not in self.witness:
            raise BadWitness(f"the witness has no value for `{name}`", "Give every choice that the generator makes.")
        return self.witness[name]

    def pick(self, choice: Discrete) -> list[int]:
        given = self.given(choice.name)
        texts = [given] if choice.length is None else given
        found = [_position(choice, text) for text in texts] if isinstance(texts, list) else [None]
        if None in found or len(found) != _length(choice):
            values = choice.values
            among = f"{values.start} to {values.stop - 1}" if isinstance(values, range) else ", ".join(map(str, values))
            wanted = "one" if choice.length is None else f"a list of {choice.length}"
            raise BadWitness(f"the generator cannot yield `{choice.name}` = {given}", f"Give {wanted} of {among}.")
        return [position for position in found if position is not None]

    def values(self, choice: Reals) -> np.ndarray:
        given = self.given(choice.name)
        return np.array(given if isinstance(given, np.ndarray) else approximate(given), dtype=float)


class Near(Recorded):
    """Follows a witness where it still fits. A list or an array that has to get shorter loses row `dropped` first."""

    def __init__(self, witness: Mapping[str, Any], dropped: int) -> None:
        super().__init__()
        self.witness, self.dropped = witness, dropped

    def _cut(self, rows: list[Any], length: int) -> list[Any]:
        if len(rows) > length:
            rows = rows[: self.dropped] + rows[self.dropped + 1 :]
        return rows[:length]

    def pick(self, choice: Discrete) -> list[int]:
        given = self.witness.get(choice.name)
        texts = self._cut(given, _length(choice)) if isinstance(given, list) else [given]
        found = [_position(choice, text) for text in texts] + [None] * (_length(choice) - len(texts))
        return [choice.simplest if position is None else position for position in found[: _length(choice)]]

    def texts(self, choice: Reals) -> Any:
        """The witness's entries for this choice, or None if it has too few."""
        given = self.witness.get(choice.name)
        if choice.shape and isinstance(given, list):
            given = self._cut(given, choice.shape[0])
        entries: Any = np.array(given, dtype=object)
        if given is None or entries.ndim != len(choice.shape) or np.any(np.less(entries.shape, choice.shape)):
            return None
        return entries[(*map(slice, choice.shape), ...)].tolist()
