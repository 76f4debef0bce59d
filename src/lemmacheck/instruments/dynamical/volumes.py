"""From weighted spectra to SD and its error, by way of the growth of volumes: λ₁ + … + λ_k as a function of k.

SD is where that curve turns negative. It can jump, so its error is read from where a band around the curve does. The
band covers the spread between runs, and the range of the spectra that the Lanczos steps cannot tell apart.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lemmacheck.instruments.checks import Array, Floats
from lemmacheck.instruments.dynamical.quadrature import Family, Rule

# Two standard errors stand for a confidence interval that leaves this much out on each side.
TAIL = 0.035
# Runs that agree this many times better than probes should are taken at their word, as those of a diagonal Hessian.
MOST_LUCK = 3


def exponents_of(curvatures: Floats, learning_rate: float) -> Floats:
    """ln|1 - ηα|, with all its digits near both of its zeros."""
    steps = learning_rate * curvatures
    beyond = np.where(np.abs(steps - 2) <= 64 * np.finfo(np.float64).eps, 0, steps - 2)
    with np.errstate(divide="ignore"):
        return np.log1p(np.where(steps < 1, -steps, beyond))


class Volumes:
    """The sum of the k largest exponents of each of some spectra, for any k."""

    def __init__(self, rules: Sequence[Rule], learning_rate: float) -> None:
        nodes, masses = stacked(rules)
        exponents = exponents_of(nodes, learning_rate)
        order = np.argsort(-exponents, axis=1, kind="stable")
        self.exponents = np.take_along_axis(exponents, order, 1)
        # Rounded, so that an atom which should end at a whole rank does not spill into the next.
        self.ends = np.round(np.take_along_axis(masses, order, 1).cumsum(axis=1), 6)
        self.starts = np.pad(self.ends[:, :-1], ((0, 0), (1, 0)))
        self.totals = self._before_each_atom(self.exponents)
        self.squares = self._before_each_atom(self.exponents**2)

    def at(self, rank: int) -> Floats:
        atoms = self._atoms(rank)
        return self.totals[atoms] + _product(self.exponents[atoms], rank - self.starts[atoms])

    def probe_variances(self, rank: int) -> Floats:
        """The variance that one random probe gives each sum, if the eigenvectors are not aligned with the axes."""
        atoms = self._atoms(rank)
        level, count, totals = self.exponents[atoms], self.starts[atoms], self.totals[atoms]
        excess, squared = totals - count * level, self.squares[atoms] - 2 * level * totals + count * level**2
        return np.maximum(0, 2 * (squared - excess**2 / self.ends[:, -1]))

    def _atoms(self, rank: int) -> tuple[Array, Array]:
        return np.arange(len(self.ends)), np.argmax(self.ends >= np.minimum(rank, self.ends[:, -1:]), axis=1)

    def _before_each_atom(self, values: Floats) -> Floats:
        return np.pad(_product(values, self.ends - self.starts).cumsum(axis=1)[:, :-1], ((0, 0), (1, 0)))


def stacked(rules: Sequence[Rule]) -> tuple[Floats, Floats]:
    """Nodes and masses with one row for each rule. Short rules repeat their last node, with no mass."""
    nodes, masses = np.zeros((2, len(rules), max(len(rule.nodes) for rule in rules)))
    for row, rule in enumerate(rules):
        nodes[row] = rule.nodes[-1]
        nodes[row, : len(rule.nodes)], masses[row, : len(rule.nodes)] = rule
    return nodes, masses


def merged(rules: Sequence[Rule]) -> Rule:
    return Family(list(rules), np.full(len(rules), 1 / len(rules))).mixture()


def cut(rule: Rule, learning_rate: float) -> tuple[float, float]:
    """The largest mass, taken from the top down, whose exponents add up to at least 0, and the curvature there."""
    exponents = exponents_of(rule.nodes, learning_rate)
    mass, atom = balanced_mass(exponents, rule.masses)
    # Of the two curvatures with this exponent, the one below 1/η has far more eigenvalues around it.
    return mass, float(-np.expm1(exponents[atom]) / learning_rate)


def balanced_mass(exponents: Floats, masses: Floats) -> tuple[float, int]:
    """The same for atoms of exponents, with the index of the atom in which that mass ends."""
    order = np.argsort(-exponents, kind="stable")
    exponents, masses = exponents[order], masses[order]
    totals = np.cumsum(_product(exponents, masses))
    if totals[-1] >= 0:
        return float(masses.sum()), int(order[-1])
    last = int(np.argmax(totals < 0))
    return float(masses[:last].sum() - (totals[last - 1] if last else 0) / exponents[last]), int(order[last])


class Ranked(NamedTuple):
    """SD by rank, half the distance to the far end of its band, and the range that is owed to few steps alone."""

    value: float
    error: float
    unresolved: tuple[float, float]
    expands: bool


def ranked_dimension(runs: Sequence[Sequence[Family]], noise: Floats, size: int, learning_rate: float) -> Ranked:
    """Each run is one family for each of its probes. Its `noise` is 1 over their number, or 0 if it is exact."""
    volumes = Volumes([merged([family.mixture() for family in run]) for run in runs], learning_rate)
    slack = _slack([family for run in runs for family in run], learning_rate)
    expands = bool(volumes.at(1).max() > 0)

    def edge(side: int, width: float) -> Callable[[int], float]:
        def curve(rank: int) -> float:
            sums = volumes.at(rank)
            if np.isinf(sums).any():
                return -np.inf
            # One outlier's weight is so skewed that a few runs often show too little of its spread.
            expected = np.sqrt(np.mean(noise * volumes.probe_variances(rank)))
            spread = width * np.clip(expected, sums.std(), MOST_LUCK * sums.std())
            if not expands:
                # The mean is then 0 only where every run's sum is, so it cannot pass the highest of them.
                spread = min(spread, sums.max() - sums.mean())
            return sums.mean() + side * np.hypot(spread, slack(rank, side))

        return curve

    value = _crossing(lambda rank: volumes.at(rank).mean(), 0, size)
    widths = (half_width(len(runs)), 0)
    low, high, least, most = (_crossing(edge(side, width), int(value), size) for width in widths for side in (-1, 1))
    return Ranked(value, max(value - low, high - value) / 2, (least, most), expands)


def half_width(count: int) -> float:
    """Of Student's interval for the mean of `count` samples, in units of their standard deviation."""
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 1 - TAIL) / np.sqrt(count - 1)) if count > 1 else 0.0


def _slack(families: Sequence[Family], learning_rate: float) -> Callable[[int, int], float]:
    """How far the curve could lie to one side, if every probe's spectrum were the most extreme one that it allows."""
    if all(len(family.rules) == 1 for family in families):
        return lambda rank, side: 0.0
    mixtures = Volumes([family.mixture() for family in families], learning_rate)
    members = Volumes([rule for family in families for rule in family.rules], learning_rate)
    firsts = np.cumsum([0, *(len(family.rules) for family in families[:-1])])

    def slack(rank: int, side: int) -> float:
        extremes, middles = np.maximum.reduceat(side * members.at(rank), firsts), side * mixtures.at(rank)
        # The factor keeps rounding from pushing a curve that is flat at 0 below it.
        return float(np.maximum(extremes - middles, 0).mean()) * (1 + 1e-9)

    return slack


def _crossing(curve: Callable[[int], float], start: int, size: int) -> float:
    """Where `curve`, which is 0 at rank 0, turns negative: the first such place on the way from `start`."""
    low, high, stride = start, start, 1
    while low > 0 and curve(low) < 0:
        low, high, stride = max(0, low - stride), low, 2 * stride
    while high == 0 or curve(high) >= 0:
        if high == size:
            return size
        low, high, stride = high, min(size, high + stride), 2 * stride
    last = low + bisect_left(range(low + 1, high), True, key=lambda rank: curve(rank) < 0)
    return float(last + curve(last) / (curve(last) - curve(last + 1))) if last else 0.0


def _product(exponents: Floats, masses: Floats) -> Floats:
    """An exponent of -inf counts for nothing where it has no mass."""
    return np.multiply(exponents, masses, out=np.zeros_like(exponents), where=masses > 0)
