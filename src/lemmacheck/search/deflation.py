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
from lemmacheck.terms import graph
from lemmacheck.terms.floats import Program
from lemmacheck.terms.graph import Node

Distance: TypeAlias = Callable[[np.ndarray], np.ndarray]


def deflated(landscape: Landscape, distance: Distance, floor: float, trusted: bool = False) -> Objective:
    """If the chart is `trusted` to give admissible points, only those that seem to violate the claim are checked."""

    def objective(latents: np.ndarray, careful: bool = True) -> np.ndarray:
        _, points, scores = landscape.batch(latents, None, careful and not trusted)
        if careful and trusted and (scores < 0).any():
            scores[scores < 0] = landscape(latents[:, scores < 0])
        landscape.log.spent += 0.08 + 4e-5 * latents.size
        with np.errstate(all="ignore"):
            ratio = (np.maximum(scores + floor, floor / 1000) / distance(points)) ** 0.1
            squeezed = np.fmin(ratio / (100 + ratio), TIE)
        return np.where((scores >= TIE) | (careful & (scores < 0)), scores, squeezed)

    return objective


def guess_distance(layout: Layout, tight: np.ndarray, rng: np.random.Generator) -> Distance:
    """From a likely equality set: equal variables, equal entries, or a tight point that has been seen."""
    pairs = [(a.name, b.name) for a, b in itertools.combinations(layout.variables, 2) if a.shape == b.shape][:10]
    vectors = [v.name for v in layout.variables if v.node.size > 1]

    def differences(flat: np.ndarray) -> np.ndarray:
        x = layout.split(flat)
        return np.mean([_apart(x[a], x[b]) ** 2 for a, b in pairs], 0)

    def spreads(flat: np.ndarray) -> np.ndarray:
        entries = [flat[layout.rows[name]] for name in vectors]
        return np.mean([_apart(x, x.mean(0, keepdims=True)) ** 2 for x in entries], 0)

    def from_tight_point(flat: np.ndarray) -> np.ndarray:
        squared = np.square(flat - tight[:, None]).sum(0)
        return squared / (1 + squared)

    guesses = [from_tight_point] + [differences] * bool(pairs) + [spreads] * bool(vectors)
    chosen, power = guesses[rng.integers(len(guesses))], rng.choice([1, 1, 2])
    return lambda flat: chosen(flat) ** power


def square_matrices(layout: Layout) -> list[Node]:
    """The square variables and members of sequences that have the size of the first. Only the first few."""
    found = [v.node[index] for v in layout.variables if len(v.shape) > 1 for index in np.ndindex(v.shape[:-2])]
    squares = [node for node in found if node.shape[0] == node.shape[1] > 1]
    return [node for node in squares if node.shape == squares[0].shape][:5]


def commutator_distance(layout: Layout, goal: Node) -> Distance:
    """From matrices that commute, and from those that share an extreme eigenvector that the goal depends on."""
    squares = square_matrices(layout)
    spectra = [node for node in graph.order([goal]) if node.op == "eig" and node.args[0].shape == squares[0].shape]
    deciding = [node.args[0] for node in spectra[-1:]]
    lowest = any(graph.entry(node, 0) in graph.order([goal]) for node in spectra[-1:])
    program = Program([*squares, *deciding])

    def distance(flat: np.ndarray) -> np.ndarray:
        values = program.run(layout.split(flat))
        units = [values[node] / _length(values[node]) for node in squares]
        products = [np.einsum("ikb,kjb->ijb", a, b) for a, b in itertools.combinations(units, 2)]
        found = _mean_square([_length(p - p.transpose(1, 0, 2)) for p in products])
        for node in deciding:
            matrices = np.nan_to_num(values[node].transpose(2, 0, 1), posinf=0, neginf=0)
            vector = np.linalg.eigh(matrices)[1][:, :, 0 if lowest else -1].T
            images = [(a * vector).sum(1) for a in units]
            found = found * _mean_square([_length(w - (w * vector).sum(0) * vector) for w in images])
        return found

    return distance


def _mean_square(lengths: list[np.ndarray]) -> np.ndarray:
    """A geometric mean, which vanishes if any of them does."""
    return np.prod(lengths, 0) ** (2 / len(lengths))


def _length(x: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(x).reshape(-1, x.shape[-1]).sum(0))


def _apart(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _length(x - y) / (_length(x) + _length(y))
