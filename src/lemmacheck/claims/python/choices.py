"""Generators: functions that build an object from named choices.

The same recipe serves as a Hypothesis strategy, as a source of graph variables, and to replay a witness. A witness
holds the choices and each is checked against its range, so it can never lie outside what the generator yields.
"""

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from lemmacheck.claims.python.operands import as_typed, number
from lemmacheck.claims.python.recompiling import adopt, is_users
from lemmacheck.claims.python.runs import Untraceable, current, note_rounding
from lemmacheck.claims.python.statistics import SAMPLED
from lemmacheck.terms import graph

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Made = TypeVar("Made")
Options = ParamSpec("Options")


@dataclass(frozen=True)
class Discrete:
    """One of `values`, simplest first, or a list of `length` of them."""

    name: str
    values: Sequence[Any]
    length: int | None = None

    @property
    def count(self) -> int:
        return self.values.stop - self.values.start if isinstance(self.values, range) else len(self.values)

    @property
    def simplest(self) -> int:
        """The position of the integer nearest to 0, or of the first option."""
        return min(max(0, -self.values.start), self.count - 1) if isinstance(self.values, range) else 0

    def written(self, positions: list[int]) -> Any:
        texts = [str(self.values[position]) for position in positions]
        return texts[0] if self.length is None else texts


@dataclass(frozen=True)
class Reals:
    """An array of reals between two bounds, which are included. None stands for no bound."""

    name: str
    shape: graph.Shape
    low: Fraction | None
    high: Fraction | None

    def sample(self, rng: np.random.Generator, batch: int, on_a_grid: float = 0.2) -> np.ndarray:
        """Floats in range, with the batch on the last axis. Some draws lie on a coarse grid, for ties and ends."""
        unit = rng.random((*self.shape, batch))
        unit = np.where(rng.random(batch) < on_a_grid, np.round(unit * 4) / 4, unit)
        scale = 10 ** rng.normal(0, 1, batch)
        if self.low is None:
            return (2 * unit - 1) * scale if self.high is None else float(self.high) - unit * scale
        if self.high is None:
            return float(self.low) + unit * scale
        return np.minimum(float(self.low) + unit * float(self.high - self.low), float(self.high))


class Source(ABC):
    """Answers a recipe's choices."""

    @abstractmethod
    def positions(self, choice: Discrete) -> list[int]: ...

    @abstractmethod
    def reals(self, choice: Reals) -> Any: ...


class Choose:
    """What a recipe makes its choices with. Each has a name, which a witness shows after the input's own."""

    def __init__(self, source: Source, prefix: str = "") -> None:
        self._source, self._prefix = source, prefix

    def _name(self, name: str) -> str:
        return ".".join(filter(None, (self._prefix, name)))

    def _discrete(self, name: str, values: Sequence[Any], length: int | None = None) -> list[Any]:
        choice = Discrete(self._name(name), values, length)
        if choice.count < 1:
            raise ValueError(f"`{choice.name or 'the generator'}` has nothing to choose from in {values}")
        return [values[position] for position in self._source.positions(choice)]

    def integer(self, name: str, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        return self._discrete(name, range(low, high + 1))[0]

    def option(self, name: str, options: Sequence[Made]) -> Made:
        """One of some strings or numbers. List the simplest first."""
        return self._discrete(name, tuple(options))[0]

    def labels(self, name: str, length: int, values: Sequence[int] = (1, -1)) -> np.ndarray:
        """A concrete array of integers, each one of `values`."""
        return np.array(self._discrete(name, tuple(values), int(length)), dtype=int)

    def reals(self, name: str, shape: int | graph.Shape = (), low: Any = None, high: Any = None) -> Any:
        """A real number or array within constant bounds. In a claim it is traced."""
        least, most = _bound(low, 1), _bound(high, -1)
        if least is not None and most is not None and least > most:
            raise ValueError(f"the range from {low} to {high} is empty")
        return self._source.reals(Reals(self._name(name), np.broadcast_shapes(shape), least, most))

    def random(self, name: str) -> np.random.Generator:
        """A seeded source of samples. A claim that has one is a statistical test."""
        if (run := current()) and run.traced:
            raise Untraceable(SAMPLED)
        return np.random.default_rng(np.abs(self.labels(name, 4, range(256))))

    def part(self, name: str, generator: "SearchStrategy[Made]") -> Made:
        """What another generator makes, with its choices under this name."""
        if (recipe := recipe_of(generator)) is None:
            raise TypeError(f"{generator!r} was not made with @generator, so it cannot be part of one")
        if is_users(recipe.function) and not adopt(recipe.function):
            note_rounding(f"a number in `{recipe.function.__name__}`, whose source cannot be read,")
        return recipe.function(Choose(self._source, self._name(name)), *recipe.args, **recipe.options)


def _bound(value: Any, inward: int) -> Fraction | None:
    """A float that looks rounded, such as 1/3, moves inward: no witness may lie outside the range that was meant."""
    if isinstance(value, float) and np.isfinite(value):
        typed = as_typed(float(value))
        return Fraction(f"{value + inward * abs(value) * 1e-12:.14g}") if typed is None else typed
    if value is None or (isinstance(value, float) and value == -inward * np.inf):
        return None
    if (bound := number(value).value) is None:
        raise ValueError("a bound must be one rational constant; state any other with assume")
    return bound


class Recipe(NamedTuple):
    function: Callable[..., Any]
    args: Sequence[Any]
    options: Mapping[str, Any]


def recipe_of(strategy: Any) -> Recipe | None:
    return getattr(strategy, "__dict__", {}).get("lemmacheck_recipe")


class _ByHypothesis(Source):
    def __init__(self, draw: Callable[[Any], Any]) -> None:
        self.draw = draw

    def positions(self, choice: Discrete) -> list[int]:
        from hypothesis import strategies as st

        offsets = st.integers(-choice.simplest, choice.count - 1 - choice.simplest)
        return [choice.simplest + self.draw(offsets) for _ in range(1 if choice.length is None else choice.length)]

    def reals(self, choice: Reals) -> Any:
        from hypothesis import strategies as st

        # Hypothesis's own arrays repeat a few values, so NumPy fills them unless the draw is an edge value.
        seed = self.draw(st.integers(0, 2**32))
        values = choice.sample(np.random.default_rng(seed), 1)[..., 0]
        if values.size and self.draw(st.booleans()):
            low, high = (None if bound is None else float(bound) for bound in (choice.low, choice.high))
            edge = self.draw(st.floats(low, high, allow_nan=False, allow_infinity=False))
            values.flat[seed % values.size] = edge
        return values[()]


def generator(recipe: Callable[Concatenate[Choose, Options], Made]) -> Callable[Options, "SearchStrategy[Made]"]:
    """Makes `recipe(choose, ...)` a function that returns a Hypothesis strategy, as `hypothesis.composite` does."""
    signature = inspect.signature(recipe)

    @functools.wraps(recipe)
    def make(*args: Options.args, **options: Options.kwargs) -> "SearchStrategy[Made]":
        from hypothesis import strategies as st

        signature.bind(None, *args, **options)

        def drawn(draw: Any) -> Made:
            return recipe(Choose(_ByHypothesis(draw)), *args, **options)

        drawn.__name__ = drawn.__qualname__ = recipe.__name__
        strategy = st.composite(drawn)()
        strategy.__dict__["lemmacheck_recipe"] = Recipe(recipe, args, options)
        return strategy

    make.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])  # type: ignore[attr-defined]
    return make
