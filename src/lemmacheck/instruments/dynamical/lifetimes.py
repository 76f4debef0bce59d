"""Degree-0 persistent homology of a set of iterates: lifetime sums and the PH-dimension.

The finite bars are the edges of a minimum spanning tree. In high dimension a matrix product gives cheap lower bounds on
all distances, and only the pairs that the bounds cannot rule out are measured directly.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lemmacheck.instruments.checks import Array, Floats, positive_number, real_array, whole_number
from lemmacheck.instruments.dynamical.uncertainty import Measurement, jackknife

Metric: TypeAlias = Literal["euclidean", "loss"]

# All pairs are held at once: 3.2 GB at this count.
MOST_POINTS = 20_000
# Up to this dimension, measuring every pair directly is cheaper than bounding it.
DIRECT_DIMENSIONS = 24
# Bounds that leave more pairs per point than this to be measured are replaced by tighter ones.
CHECKS_PER_POINT = 32
# Subsets for the PH-dimension are drawn from at most this many of the points, or from as many as the largest needs.
POOL = 5_000
LEAST_POINTS = 20
# For the PH-dimension, points are one and the same if they are nearer than this share of a typical edge.
COINCIDENT = 0.01


def lifetime_sum(points: Array, alpha: float = 1.0, *, metric: Metric = "euclidean") -> float:
    """E_α: the sum of lifetime^α over the finite degree-0 bars of `points`, one per row. It is exact up to rounding.

    With metric="loss", each row holds one iterate's per-sample losses, and distance is their mean absolute difference.
    """
    points, alpha = real_array("points", points, ndim=2), positive_number("alpha", alpha)
    return float(np.sum(_Trees(points, metric).edge_lengths(np.arange(len(points))) ** alpha))


def ph_dimension(
    points: Array,
    alpha: float = 1.0,
    *,
    metric: Metric = "euclidean",
    sizes: Sequence[int] | None = None,
    repeats: int = 5,
    seed: int = 0,
) -> Measurement:
    """α/(1 - m), where m is the slope of log E_α against log n over random subsets of n points.

    The error covers the spread of the fit over fresh subsets, and the bias from a set's edge. `sizes` defaults to eight
    sizes from 200 to 1,000, scaled down for fewer points.
    Only a dimension above α can be measured. A repeated point counts once.
    """
    points, alpha = real_array("points", points, ndim=2), positive_number("alpha", alpha)
    sizes = None if sizes is None else _subset_sizes(sizes, len(points))
    if sizes is None and len(points) < LEAST_POINTS:
        raise ValueError(f"a PH-dimension needs at least {LEAST_POINTS} points, but there are {len(points)}")
    random = np.random.default_rng(seed)
    distinct = _distinct_rows(points, max([POOL, *(sizes or [])]), random)
    if len(distinct) < (LEAST_POINTS if sizes is None else sizes[-1]):
        return Measurement(
            np.nan, np.nan, f"only {len(distinct):,} points are left once those that coincide are merged"
        )
    sizes = sizes or sorted({round(size) for size in min(len(distinct), 1000) * np.geomspace(0.2, 1, 8)})
    trees = _Trees(points if len(distinct) == len(points) else points[distinct], metric)
    slopes = np.array([_slope(trees, sizes, alpha, random) for _ in range(whole_number("repeats", repeats))])
    if slopes.mean() >= 1:
        return Measurement(np.inf, np.nan, "E_α grows at least as fast as n: too few points for this dimension")
    found = jackknife(lambda kept: alpha / (1 - slopes[kept].mean()) if slopes[kept].mean() < 1 else np.inf, repeats)
    if found.value < 1.05 * alpha:
        return Measurement(found.value, found.error, "the dimension may be anywhere below α: lower alpha")
    # A share of about n^(-1/D) of the points lie at the set's edge, where they bend the slope in every repeat alike.
    edge = found.value * float(np.median(sizes)) ** (-1 / found.value) / 3
    return Measurement(found.value, float(np.hypot(found.error, edge)), found.warning)


def _distinct_rows(points: Floats, most: int, random: np.random.Generator) -> list[int]:
    """The indices of up to `most` rows that all differ, drawn at random if there are more."""
    seen: dict[int, int] = {}
    for index in range(len(points)) if len(points) <= most else random.permutation(len(points)):
        seen.setdefault(hash(points[index].tobytes()), int(index))
        if len(seen) == most:
            break
    return list(seen.values())


def _slope(trees: "_Trees", sizes: list[int], alpha: float, random: np.random.Generator) -> float:
    """Of log E_α against the log of the number of points, of which those that all but coincide count as one."""
    counts, sums = [], []
    for size in sizes:
        terms = trees.edge_lengths(random.permutation(len(trees.points))[:size]) ** alpha
        counts.append(1 + np.count_nonzero(terms >= COINCIDENT**alpha * terms.mean()))
        sums.append(terms.sum())
    return float(np.polyfit(np.log(counts), np.log(sums), 1)[0]) if min(sums) > 0 and np.ptp(counts) > 0 else 0.0


def _subset_sizes(sizes: Sequence[int], count: int) -> list[int]:
    chosen = sorted({whole_number("each of sizes", size, least=2) for size in sizes})
    if len(chosen) < 2 or chosen[-1] > count:
        raise ValueError(f"sizes must hold two different sizes or more, none above the {count} points, not {chosen}")
    return chosen


class _Trees:
    """Minimum spanning trees of subsets of one cloud, which share its matrix of distances."""

    def __init__(self, points: Floats, metric: Metric) -> None:
        if metric not in ("euclidean", "loss"):
            raise ValueError(f"metric must be 'euclidean' or 'loss', not {metric!r}")
        if len(points) > MOST_POINTS:
            raise ValueError(f"{len(points):,} points are more than the limit of {MOST_POINTS:,}; take a subsample")
        self.points, self.metric = points, metric
        self._tighter = self._matrices()
        self._matrix, self._exact = next(self._tighter)

    def edge_lengths(self, subset: NDArray[np.intp]) -> Floats:
        while (edges := self._prim(subset)) is None:
            del self._matrix
            self._matrix, self._exact = next(self._tighter)
        if not np.isfinite(edges).all():
            raise ValueError("the distances between the points overflow; has training diverged?")
        return np.sqrt(edges) if self.metric == "euclidean" else edges / self.points.shape[1]

    def _matrices(self) -> Iterator[tuple[NDArray, bool]]:
        """Ever tighter lower bounds on the squared (or L1) distances, each with whether it is exact."""
        from scipy.spatial.distance import cdist, pdist, squareform

        points = self.points
        if self.metric == "loss":
            yield squareform(pdist(points, "cityblock")), True
            return
        if points.shape[1] > DIRECT_DIMENSIONS:
            for precision in (np.float32, np.float64):
                yield _squared_distance_bounds(points, precision), False
        yield cdist(points, points, "sqeuclidean"), True

    def _prim(self, subset: NDArray[np.intp]) -> Floats | None:
        """Prim's algorithm, which measures an edge only when its bound comes first. None if the bounds are too weak."""
        count = len(subset)
        # A whole cloud has one tree in any order, and its rows need no copying.
        whole = count == len(self.points)
        subset = np.arange(count) if whole else subset
        barred = np.zeros(count)  # inf for the points already in the tree
        reach = np.full(count, np.inf)  # at most the distance from each other point to the tree
        measured = np.full(count, np.nan)  # the last reach that was confirmed
        edges: list[float] = []
        checks, point = 0, 0
        while len(edges) < count - 1:
            row = self._matrix[point] if whole else self._matrix[subset[point], subset]
            if self._exact or not barred[0] or reach[point] == measured[point]:
                barred[point] = reach[point] = np.inf
                np.minimum(reach, row + barred, out=reach)
            else:
                bounds = np.where(barred, row, np.inf)
                first = bounds.argmin()
                best = self._squared_distances(subset[point], subset[[first]])[0]
                bounds[first] = np.inf
                rivals = subset[np.flatnonzero(bounds < best)]
                checks += 1 + len(rivals)
                if checks > CHECKS_PER_POINT * (len(edges) + 100):
                    return None
                reach[point] = measured[point] = self._squared_distances(subset[point], rivals).min(initial=best)
            point = int(reach.argmin())
            if self._exact or reach[point] == measured[point] or reach[point] == np.inf:
                edges.append(reach[point])
        return np.array(edges)

    def _squared_distances(self, point: np.intp, others: NDArray[np.intp]) -> Floats:
        differences = self.points[others]
        differences -= self.points[point]
        with np.errstate(over="ignore"):
            return np.vecdot(differences, differences)


def _squared_distance_bounds(points: Floats, precision: type[np.floating]) -> NDArray:
    """|x|² + |y|² - 2x·y, lowered by what rounding can have added."""
    shifted = np.empty(points.shape, precision)
    # Overflow leaves the bound 0, which is true and soon replaced.
    with np.errstate(over="ignore", invalid="ignore"):
        # Rounding grows with the distance from the origin, and iterates crowd around the last one.
        np.subtract(points, points[-1], out=shifted, casting="same_kind")
        bounds = shifted @ shifted.T
        limits = np.finfo(precision)
        norms = bounds.diagonal() * precision(1 - (2 * np.sqrt(points.shape[1]) + 8) * limits.eps) - limits.tiny
        norms[norms > limits.max / 8] = np.nan
        for row, norm in zip(bounds, norms, strict=True):
            np.fmax(norm + norms - 2 * row, 0, out=row)
    return bounds
