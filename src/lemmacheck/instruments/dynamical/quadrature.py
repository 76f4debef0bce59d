"""What the steps of one Lanczos probe say about a spectrum, and what they leave open.

m steps fix 2m moments. The Gauss rule is one spectrum with those moments, and a misleading one where a single node
stands for a whole bulk. Each Gauss-Radau rule, which puts a node where it is told to, is another. These rules are the
extreme cases among all spectra with the moments (Golub and Meurant, Matrices, Moments and Quadrature, 2010), so
their range shows what more steps could still change, and their mixture spreads a heavy node as far as is plausible.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lemmacheck.instruments.checks import Floats

# A Radau node that would lie further out than this many spectral radii is held there. It has no weight to speak of.
FARTHEST_NODE = 100


class Rule(NamedTuple):
    """A spectrum with `masses[i]` of its eigenvalues at `nodes[i]`, in rising order."""

    nodes: Floats
    masses: Floats


class Family(NamedTuple):
    """Rules that the same evidence allows, and the share of each in their mixture."""

    rules: list[Rule]
    shares: Floats

    def mixture(self) -> Rule:
        nodes = np.concatenate([rule.nodes for rule in self.rules])
        masses = np.concatenate([share * rule.masses for share, rule in zip(self.shares, self.rules, strict=True)])
        order = np.argsort(nodes)
        return Rule(nodes[order], masses[order])


def certain(rule: Rule) -> Family:
    return Family([rule], np.ones(1))


@dataclass(frozen=True)
class Recurrence:
    """The tridiagonal matrix of one probe. The last of `couplings` leads out of it, and is 0 if nothing is left."""

    diagonal: Floats
    couplings: Floats
    size: int
    epsilon: float

    @property
    def exhausted(self) -> bool:
        return self.couplings[-1] == 0

    def first_half(self) -> "Recurrence":
        steps = max(1, len(self.diagonal) // 2)
        return Recurrence(self.diagonal[:steps], self.couplings[:steps], self.size, self.epsilon)

    @cached_property
    def gauss_rule(self) -> Rule:
        nodes, first, _ = self._ritz
        return self._rule(nodes, first)

    def family(self, curvature: float) -> Family:
        """Rules with a node at each of several places, which sweep the two gaps that lie nearest to `curvature`.

        Where no negative curvature was found, rules that have some give way to the two extreme ones that have none.
        """
        gauss = self.gauss_rule
        places, widths = ([], []) if self.exhausted else _sweep(gauss, curvature, self._noise)
        if not places:
            return certain(gauss)
        rules = [self._radau_rule(place) for place in places]
        shares = np.array(widths) / sum(widths)
        if gauss.nodes[0] < 0:
            return Family([gauss, *rules], np.append(0, shares))
        kept = np.array([rule.nodes[0] >= 0 for rule in rules])
        flattest = self._radau_rule(0) if gauss.nodes[0] > 0 else gauss
        rules = [gauss, flattest, *(rule for rule in rules if rule.nodes[0] >= 0)]
        return Family(rules, np.append(np.full(2, shares[~kept].sum() / 2), shares[kept]))

    @cached_property
    def _ritz(self) -> tuple[Floats, Floats, Floats]:
        return _diagonalised(self.diagonal, self.couplings[:-1])

    @property
    def _noise(self) -> float:
        return self._rounding * np.abs(self._ritz[0]).max()

    @property
    def _rounding(self) -> float:
        return max(4 * self.epsilon, len(self.diagonal) * float(np.finfo(np.float64).eps))

    def _radau_rule(self, place: float) -> Rule:
        nodes, _, last = self._ritz
        reach = FARTHEST_NODE * np.abs(nodes).max()
        with np.errstate(divide="ignore", invalid="ignore"):
            corner = place + np.nansum((self.couplings[-1] * last) ** 2 / (nodes - place))
        nodes, first, _ = _diagonalised(np.append(self.diagonal, np.clip(corner, -reach, reach)), self.couplings)
        return self._rule(nodes, first)

    def _rule(self, nodes: Floats, first: Floats) -> Rule:
        return Rule(snap_zeros(nodes, self._noise), self.size * first**2 / (first @ first))


def snap_zeros(eigenvalues: Floats, noise: float) -> Floats:
    """SD jumps where the top exponent crosses 0, so rounding must not give a flat direction a sign."""
    # Negative curvature keeps SD off the jump. Tiny nodes then stay, since millions of eigenvalues may share one.
    return eigenvalues if eigenvalues.min() < -noise else np.where(eigenvalues <= noise, 0.0, eigenvalues)


def _diagonalised(diagonal: Floats, couplings: Floats) -> tuple[Floats, Floats, Floats]:
    """The eigenvalues, and the first and last entry of each eigenvector."""
    from scipy.linalg import eigh_tridiagonal

    nodes, vectors = eigh_tridiagonal(diagonal, couplings)
    return nodes, vectors[0].copy(), vectors[-1].copy()


def _sweep(gauss: Rule, curvature: float, noise: float) -> tuple[list[float], list[float]]:
    """Places on both sides of the heavier node beside `curvature`, each with the width that it stands for."""
    # Without a kept basis, Lanczos finds copies of a node that has converged.
    starts = np.flatnonzero(np.diff(gauss.nodes, prepend=-np.inf) > 16 * noise)
    nodes, masses = gauss.nodes[starts], np.add.reduceat(gauss.masses, starts)
    if len(nodes) < 2:
        return [], []
    above = int(np.clip(np.searchsorted(nodes, curvature), 1, len(nodes) - 1))
    centre = above if masses[above] > masses[above - 1] else above - 1
    places, widths = [], []
    for side in (-1, 1):
        neighbour = centre + side if 0 <= centre + side < len(nodes) else centre - side
        gap = abs(nodes[neighbour] - nodes[centre])
        # The heavy node splits in two when the prescribed one comes as near as the bulk can be wide.
        nearest = np.clip(0.5 * math.sqrt(masses[neighbour] / masses[centre]), 1e-6, 0.2)
        edges = gap * np.geomspace(nearest, 1, math.ceil(-math.log2(nearest)) + 1)
        places += list(nodes[centre] + side * np.sqrt(edges[:-1] * edges[1:]))
        widths += list(np.diff(edges[1:], prepend=0))
    return places, widths
