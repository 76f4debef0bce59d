"""Spectra, Jacobians and dynamical systems: GD and SGD on small losses, and maps with known exponents.

A system's `step(points, draw)` and `jacobian(points, draw)` are in the form that `lemmacheck.instruments` takes.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lemmacheck.claims.python.choices import Choose, generator
from lemmacheck.claims.python.runs import Untraceable, assume, current

from .numbers import Size, size

# A block of more matrices than this makes a graph that is too slow to search.
MOST_PRODUCTS = 4096


@generator
def spectra(choose: Choose, *, d: Size = (1, 8), low: Any = -4, high: Any = 4) -> Any:
    """d exponents or eigenvalues, largest first."""
    return -np.sort(-choose.reals("values", size(choose, "d", d), low, high))


@generator
def minibatch_spectra(choose: Choose, *, batches: Size = (1, 4), d: Size = (1, 5)) -> Any:
    """One row of exponents for each minibatch, largest first."""
    return -np.sort(-choose.reals("values", (size(choose, "batches", batches), size(choose, "d", d)), -4, 4))


def _invertible(matrices: Any) -> Any:
    assume(np.linalg.det(matrices) != 0)
    return matrices


@generator
def jacobians(choose: Choose, *, points: Size = (1, 3), d: Size = (1, 3)) -> Any:
    """Invertible matrices of shape (points, d, d): one step's Jacobians at some points of an attractor."""
    count, dimension = size(choose, "points", points), size(choose, "d", d)
    return _invertible(choose.reals("entries", (count, dimension, dimension), -4, 4))


@generator
def symmetric_jacobians(choose: Choose, *, d: Size = (1, 4)) -> Any:
    """An invertible I - ηH, where ηH is the symmetric part of the matrix `curvature`."""
    dimension = size(choose, "d", d)
    curvature = choose.reals("curvature", (dimension, dimension), -4, 4)
    return _invertible(np.eye(dimension) - (curvature + curvature.T) / 2)


@dataclass(frozen=True)
class FiniteAttractor:
    """Draw r of the noise moves point i to point i + moves[r], cyclically, with the Jacobian `one_step[r, i]`."""

    moves: np.ndarray
    one_step: Any

    def jacobians(self, steps: int = 1) -> Any:
        """Dφ(steps, ω, w), with one row for each equally likely history ω and one column for each point w."""
        draws, points = self.one_step.shape[:2]
        if steps < 1 or draws**steps * points > MOST_PRODUCTS:
            raise ValueError(f"steps must be at least 1 and give at most {MOST_PRODUCTS} matrices, but it is {steps}")
        histories = np.array(list(itertools.product(range(draws), repeat=steps)))
        places = np.arange(points)
        product = None
        for draw in histories.T[:, :, None]:
            product = self.one_step[draw, places] if product is None else self.one_step[draw, places] @ product
            places = (places + self.moves[draw]) % points
        return product


@generator
def finite_attractors(
    choose: Choose, *, draws: Size = (1, 2), points: Size = (1, 3), d: Size = (1, 3)
) -> FiniteAttractor:
    """A random dynamical system on an invariant set of a few points. Its expectations and suprema are exact."""
    kinds, count, dimension = size(choose, "draws", draws), size(choose, "points", points), size(choose, "d", d)
    moves = choose.labels("moves", kinds, range(count))
    return FiniteAttractor(moves, _invertible(choose.reals("jacobians", (kinds, count, dimension, dimension), -4, 4)))


@dataclass(frozen=True)
class MinibatchLoss:
    """Sample i has the loss decay |w|²/2 + log cosh(<x[i], w> - y[i]), and a minibatch is any `batch_size` samples.

    Each method takes one weight or one in each row, and the index j of a minibatch.
    """

    x: Any
    y: Any
    decay: Any
    batch_size: int

    @property
    def batches(self) -> list[list[int]]:
        return [list(batch) for batch in itertools.combinations(range(len(self.y)), self.batch_size)]

    def _residuals(self, w: Any, j: int) -> tuple[Any, Any]:
        batch = self.batches[j]
        return self.x[batch], w @ self.x[batch].T - self.y[batch]

    def value(self, w: Any, j: int) -> Any:
        return self.decay * np.sum(w**2, axis=-1) / 2 + np.mean(np.log(np.cosh(self._residuals(w, j)[1])), axis=-1)

    def gradient(self, w: Any, j: int) -> Any:
        x, residuals = self._residuals(w, j)
        return self.decay * w + np.tanh(residuals) @ x / self.batch_size

    def hessian(self, w: Any, j: int) -> Any:
        x, residuals = self._residuals(w, j)
        weights = 1 - np.tanh(residuals) ** 2
        return self.decay * np.eye(x.shape[1]) + (x.T * weights[..., None, :]) @ x / self.batch_size


@generator
def minibatch_losses(choose: Choose, *, n: Size = (1, 4), d: Size = (1, 3), full_batch: bool = False) -> MinibatchLoss:
    """A smooth robust regression with weight decay, whose curvature depends on the weight and on the minibatch."""
    count, dimension = size(choose, "n", n), size(choose, "d", d)
    batch_size = count if full_batch else choose.integer("batch_size", 1, count)
    x, y = choose.reals("x", (count, dimension), -3, 3), choose.reals("y", count, -3, 3)
    return MinibatchLoss(x, y, choose.reals("decay", (), 0, 1), batch_size)


@dataclass(frozen=True)
class Descent:
    """(S)GD as a random dynamical system. `noise` holds the minibatch indices j_0, j_1, ..., and `w` is a weight."""

    loss: MinibatchLoss
    learning_rate: Any
    noise: np.ndarray
    w: Any

    def step(self, points: Any, draw: int) -> Any:
        return points - self.learning_rate * self.loss.gradient(points, draw)

    def jacobian(self, points: Any, draw: int) -> Any:
        return np.eye(len(self.w)) - self.learning_rate * self.loss.hessian(points, draw)

    def phi(self, t: int, points: Any, shift: int = 0) -> Any:
        """φ(t, θ^shift ω, points)."""
        if not 0 <= shift <= shift + t <= len(self.noise):
            raise ValueError(f"{t} steps from time {shift} do not fit into a noise of {len(self.noise)} steps")
        for draw in self.noise[shift : shift + t]:
            points = self.step(points, draw)
        return points


@generator
def descents(
    choose: Choose, *, n: Size = (1, 4), d: Size = (1, 3), steps: Size = (1, 4), full_batch: bool = False
) -> Descent:
    """SGD, or GD with `full_batch`, at learning rates from 0 to 2, which lie on both sides of the edge of stability."""
    loss = choose.part("loss", minibatch_losses(n=n, d=d, full_batch=full_batch))
    noise = choose.labels("noise", size(choose, "steps", steps), range(len(loss.batches)))
    return Descent(loss, choose.reals("learning_rate", (), 0, 2), noise, choose.reals("w", loss.x.shape[1], -4, 4))


@dataclass(frozen=True)
class KnownMap:
    """A chaotic map without noise. Points of `basin`, a box given by two corners, tend to its attractor."""

    name: str
    exponents: tuple[float, ...]
    basin: tuple[tuple[float, ...], tuple[float, ...]]
    # From a point's coordinates to those of its image, and to the rows of its Jacobian.
    image: Callable[..., list[Any]] = field(repr=False)
    derivative: Callable[..., list[list[Any]]] = field(repr=False)

    def particles(self, count: int) -> np.ndarray:
        """Points of the basin, the same on every call."""
        return np.random.default_rng(0).uniform(*self.basin, (count, len(self.exponents)))

    def step(self, points: np.ndarray, draw: Any = None) -> np.ndarray:
        return np.stack(self.image(*points.T), axis=1)

    def jacobian(self, points: np.ndarray, draw: Any = None) -> np.ndarray:
        rows = [[np.broadcast_to(entry, len(points)) for entry in row] for row in self.derivative(*points.T)]
        return np.moveaxis(np.array(rows, dtype=float), 2, 0)


_CAT_EXPONENT = math.log((3 + math.sqrt(5)) / 2)
_KNOWN_MAPS = {
    known.name: known
    for known in (
        KnownMap("logistic", (math.log(2),), ((0,), (1,)), lambda x: [4 * x * (1 - x)], lambda x: [[4 - 8 * x]]),
        KnownMap(
            "baker",
            (math.log(2), -math.log(3)),
            ((0, 0), (1, 1)),
            lambda x, y: [2 * x % 1, (y + 2 * np.floor(2 * x)) / 3],
            lambda x, y: [[2, 0], [0, 1 / 3]],
        ),
        KnownMap(
            "cat",
            (_CAT_EXPONENT, -_CAT_EXPONENT),
            ((0, 0), (1, 1)),
            lambda x, y: [(2 * x + y) % 1, (x + y) % 1],
            lambda x, y: [[2, 1], [1, 1]],
        ),
        # No closed form is known: these are Sprott's values, from "Common Chaotic Systems".
        KnownMap(
            "henon",
            (0.41922, -1.62319),
            ((-0.5, -0.1), (0.5, 0.1)),
            lambda x, y: [1 - 1.4 * x**2 + y, 0.3 * x],
            lambda x, y: [[-2.8 * x, 1], [0.3, 0]],
        ),
    )
}


@generator
def known_maps(choose: Choose, *names: str) -> KnownMap:
    """One of the named maps, by default any of "logistic", "baker", "cat" and "henon". They work in plain floats."""
    for name in names:
        if name not in _KNOWN_MAPS:
            raise ValueError(f"there is no map {name!r}; choose from {', '.join(_KNOWN_MAPS)}")
    if (run := current()) and run.traced:
        raise Untraceable("it iterates a chaotic map, which is a measurement")
    return _KNOWN_MAPS[choose.option("name", names or tuple(_KNOWN_MAPS))]
