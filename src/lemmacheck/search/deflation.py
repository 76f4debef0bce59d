"""Keeps a descent away from the set where both sides are equal, to which plain optimisers slide.

The margin, plus a little, is divided by a distance from that set, so it grows without bound on the way there.
"""

import itertools
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from lemmacheck.search.landscape import TIE, Landscape
from lemmacheck.search.optimisers import Objective
from lemmacheck.search.placing import Layout

Distance: TypeAlias = Callable[[np.ndarray], np.ndarray]


def deflated(landscape: Landscape, distance: Distance, floor: float) -> Objective:
    def objective(latents: np.ndarray, careful: bool = True) -> np.ndarray:
        batch = landscape.batch(latents, None, careful)
        landscape.log.spent += 0.05 + 2e-5 * latents.size
        with np.errstate(all="ignore"):
            ratio = (np.maximum(batch.scores + floor, floor / 1000) / distance(batch.points)) ** 0.1
            squeezed = ratio / (100 + ratio)
        usable = (batch.scores >= 0 if careful else True) & (batch.scores < TIE)
        return np.where(usable, np.fmin(squeezed, TIE), batch.scores)

    return objective


def guess_distance(layout: Layout, tight: np.ndarray | None, rng: np.random.Generator) -> Distance | None:
    """From a likely equality set: matrices that commute, equal variables or entries, or a tight point seen before."""
    squares = [v.name for v in layout.variables if len(v.shape) == 2 and v.shape[0] == v.shape[1] > 1]
    pairs = [(a.name, b.name) for a, b in itertools.combinations(layout.variables, 2) if a.shape == b.shape][:10]
    vectors = [v.name for v in layout.variables if v.node.size > 1]

    def commutators(flat: np.ndarray) -> np.ndarray:
        matrices = [_unit(layout.split(flat)[name]) for name in squares[:5]]
        products = [np.einsum("ikb,kjb->ijb", a, b) for a, b in itertools.combinations(matrices, 2)]
        return np.prod([_length(p - p.transpose(1, 0, 2)) for p in products], 0) ** (2 / len(products))

    def differences(flat: np.ndarray) -> np.ndarray:
        x = layout.split(flat)
        return np.mean([_apart(x[a], x[b]) ** 2 for a, b in pairs], 0)

    def spreads(flat: np.ndarray) -> np.ndarray:
        entries = [flat[layout.rows[name]] for name in vectors]
        return np.mean([_apart(x, x.mean(0, keepdims=True)) ** 2 for x in entries], 0)

    def from_tight_point(flat: np.ndarray) -> np.ndarray:
        assert tight is not None
        squared = np.square(flat - tight[:, None]).sum(0)
        return squared / (1 + squared)

    guesses = [commutators] * 4 * (len(squares) > 1) + [differences] * bool(pairs) + [spreads] * bool(vectors)
    guesses += [from_tight_point] * (tight is not None and not squares)
    if not guesses:
        return None
    chosen, power = guesses[rng.integers(len(guesses))], rng.choice([1, 1, 2])
    return lambda flat: chosen(flat) ** power


def _length(x: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(x).reshape(-1, x.shape[-1]).sum(0))


def _unit(x: np.ndarray) -> np.ndarray:
    return x / _length(x)


def _apart(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _length(x - y) / (_length(x) + _length(y))
