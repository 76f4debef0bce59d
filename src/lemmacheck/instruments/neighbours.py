"""The exact distance from each point to the nearest point of another class, computed quickly.

Few dimensions use k-d trees. Otherwise a float32 matrix product gives a rigorous lower bound on every squared
distance, each pair once, and only the pairs that could still win are measured, in float64 and from differences.
"""

from collections.abc import Iterator

import numpy as np

from lemmacheck.instruments.checks import Array, Floats
from lemmacheck.instruments.space import lengths

# Below this distance, relative to the largest coordinate, squares may have underflowed.
UNDERFLOW = 1e-140


def nearest_other_label(points: Floats, classes: Array) -> Floats:
    """For finite points of shape (n, d) and class indices 0, 1, ..., of which there are at least two."""
    order = np.argsort(classes, kind="stable")
    # A power of two rounds nothing, and keeps every square in range.
    exponent = np.frexp(max(points.max(), -points.min()))[1]
    scaled = points[order]
    np.ldexp(scaled, -exponent, out=scaled)
    search = _by_trees if _trees_pay(*points.shape, classes.max() + 1) else _by_screening
    result = np.empty(len(points))
    result[order] = search(scaled, classes[order])
    doubtful = np.flatnonzero(result < UNDERFLOW)
    result = np.ldexp(result, exponent)
    if doubtful.size and _has_tiny_entries(points, exponent):
        for i in doubtful:
            result[i] = lengths(points[classes != classes[i]] - points[i]).min()
    return result


def _has_tiny_entries(points: Floats, exponent: int) -> bool:
    """Without them, two coordinates cannot differ by less than UNDERFLOW, so such a distance is a true zero."""
    return bool(((points != 0) & (np.abs(points) < np.ldexp(UNDERFLOW * 2.0**54, exponent))).any())


def _trees_pay(n: int, dimension: int, class_count: int) -> bool:
    """A fit to timings: trees cost about n·log(classes)·2^dimension, and screening about n²."""
    return dimension < 16 and n > 250 * 2**dimension * np.log2(class_count)


def _by_trees(points: Floats, classes: Array) -> Floats:
    """Split the sorted classes in two, look for each half's neighbours in the other, and go on within the halves."""
    from scipy.spatial import KDTree

    best = np.full(len(points), np.inf)
    if classes[0] == classes[-1]:
        return best
    cut = np.searchsorted(classes, (classes[0] + classes[-1]) // 2, side="right")
    halves = slice(0, cut), slice(cut, None)
    trees = [KDTree(points[half], leafsize=16, balanced_tree=False) for half in halves]
    for half, own, other in zip(halves, trees, reversed(trees), strict=True):
        # Queries in tree order follow each other down the same branches.
        best[half][own.indices] = other.query(own.data[own.indices])[0]
        best[half] = np.minimum(best[half], _by_trees(points[half], classes[half]))
    return best


def _by_screening(points: Floats, classes: Array) -> Floats:
    left, right, unit = _bounding_factors(points, np.float32)
    best = np.full(len(points), np.inf)
    indices = np.arange(len(points))
    for rows, columns in _tiles(classes, size=1024):
        bounds = left[rows] @ right[columns].T
        if classes[rows.stop - 1] >= classes[columns.start]:
            bounds[classes[rows, None] >= classes[columns]] = np.inf
        _improve(best, points, indices[rows], indices[columns], bounds, unit)
        _improve(best, points, indices[columns], indices[rows], bounds.T, unit)
    return np.sqrt(best)


def _tiles(classes: Array, size: int) -> Iterator[tuple[slice, slice]]:
    """Blocks that cover every pair whose row is in an earlier class than its column."""
    n = len(classes)
    start = 0
    while (class_end := int(np.searchsorted(classes, classes[start], side="right"))) < n:
        # Small classes share a block, at the price of masking the pairs within a class.
        stop = min(start + size, class_end) if class_end - start >= size // 8 else min(start + size // 4, n - 1)
        for column in range(class_end, n, size):
            yield slice(start, stop), slice(column, min(column + size, n))
        start = stop


def _bounding_factors(points: Floats, precision: type[np.floating]) -> tuple[Array, Array, float]:
    """`left`, `right` and `unit` with (left @ right.T)[i, j] <= |points[i] - points[j]|² / unit, however it rounds.

    For centred points a and b the product is (1 - slack)(|a|² + |b|²) - 2a·b. With u the unit roundoff, summing its
    d + 2 terms in any order errs by at most 2(d + 2)u(|a|² + |b|²) to first order. The norms add d·u, and centring and
    casting 10u. The slack is 4(d + 8)u, which leaves room for the higher orders, and `floor` covers underflow.
    """
    n, d = points.shape
    centred = points - points.mean(axis=0)
    exponent = max(int(np.frexp(max(centred.max(), -centred.min()))[1]), -500)
    left, right = np.empty((2, n, d + 2), precision)
    np.multiply(centred, 2.0**-exponent, out=left[:, :d], casting="same_kind")
    np.multiply(left[:, :d], -2, out=right[:, :d])
    slack = 2 * (d + 8) * float(np.finfo(precision).eps)
    floor = 16 * (d + 8) * np.finfo(precision).tiny
    norms = np.einsum("ij,ij->i", left[:, :d], left[:, :d])
    # Past a million dimensions the higher orders win, and the bound falls back to one that is always below zero.
    left[:, d] = right[:, d + 1] = (1 - slack) * norms - floor if slack < 0.25 else -8.0 * d
    left[:, d + 1] = right[:, d] = 1
    return left, right, 4.0**exponent


def _improve(best: Floats, points: Floats, rows: Array, columns: Array, bounds: Array, unit: float) -> None:
    """Lower best[rows] to the least squared distance to `columns`. Infinite bounds mark pairs to leave out."""
    hopeful = np.flatnonzero((bounds.min(axis=1) < best[rows] / unit) & (best[rows] > 0))
    if not hopeful.size:
        return
    rows, bounds = rows[hopeful], bounds[hopeful]
    favourites = bounds.argmin(axis=1)
    best[rows] = np.minimum(best[rows], _squared_distances(points, rows, columns[favourites]))
    bounds[np.arange(len(rows)), favourites] = np.inf
    unsettled = np.flatnonzero((bounds.min(axis=1) < best[rows] / unit) & (best[rows] > 0))
    if unsettled.size:
        rows = rows[unsettled]
        _settle(best, points, rows, columns, bounds[unsettled] < best[rows, None] / unit)


def _settle(best: Floats, points: Floats, rows: Array, columns: Array, open_pairs: Array) -> None:
    """Measure the pairs that float32 could not rule out. Where they are many, screen them again in float64 first."""
    if np.count_nonzero(open_pairs) > 4 * (len(rows) + len(columns)):
        left, right, unit = _bounding_factors(points[np.concatenate([rows, columns])], np.float64)
        bounds = np.where(open_pairs, left[: len(rows)] @ right[len(rows) :].T, np.inf)
        best[rows] = np.minimum(best[rows], _squared_distances(points, rows, columns[bounds.argmin(axis=1)]))
        open_pairs = bounds < best[rows, None] / unit
    i, j = np.nonzero(open_pairs)
    np.minimum.at(best, rows[i], _squared_distances(points, rows[i], columns[j]))


def _squared_distances(points: Floats, first: Array, second: Array) -> Floats:
    squares = np.empty(len(first))
    step = max(1, 2**15 // points.shape[1])
    for start in range(0, len(first), step):
        chunk = slice(start, start + step)
        differences = points[first[chunk]]
        differences -= points[second[chunk]]
        squares[chunk] = np.vecdot(differences, differences)
    return squares
