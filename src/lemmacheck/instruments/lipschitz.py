"""Lipschitz constants of functions on finite sets, and the extension that keeps them.

Both also work on the traced arrays of a claim.
"""

import numpy as np

from lemmacheck.instruments.checks import Array, is_traced, real_array, same_length
from lemmacheck.instruments.space import Space, finite_space


def lipschitz_constant(points: Array = None, values: Array = None, *, distances: Array = None) -> Array:
    """The largest |v(x) - v(y)| / |xy| over all pairs, for values of shape (n,) or (n, k).

    It is exact for the finite set, and so only a lower bound for a function that was sampled there.
    A repeated point with two values makes it infinite. In a claim, a repeated point makes it undefined.
    """
    space = finite_space(points, distances)
    values = real_array("values", values, ndim=(1, 2))
    same_length(points=space.table, values=values)
    return _steepest_slope(space, np.arange(len(values)), values)


def mcshane_extension(
    points: Array = None, values: Array = None, known: Array = None, *, distances: Array = None, lipschitz: Array = None
) -> Array:
    """F(x) = min over known y of v(y) + L·|xy|, at every point: the largest L-Lipschitz extension of v.

    `known` is a concrete Boolean mask over the points, and `values` has one entry for each known point.
    L defaults to the Lipschitz constant of the values.
    """
    space = finite_space(points, distances)
    known = np.asarray(known)
    if known.dtype != bool or known.shape != (len(space.table),):
        raise ValueError(f"known must be a Boolean mask with one entry for each of the {len(space.table)} points")
    anchors = np.flatnonzero(known)
    values = real_array("values", values, ndim=1)
    if len(values) != len(anchors):
        raise ValueError(f"values has {len(values)} entries, but {len(anchors)} points are known; give values[known]")
    slope = _extension_slope(space, anchors, values, lipschitz)
    rows = [np.min(values + slope * space.between(np.array([i]), anchors), axis=1) for i in range(len(known))]
    return np.concatenate(rows)


def _extension_slope(space: Space, anchors: Array, values: Array, lipschitz: Array) -> Array:
    if lipschitz is not None:
        lipschitz = real_array("lipschitz", lipschitz, ndim=0)
        if any(map(is_traced, (space.table, values, lipschitz))):
            return lipschitz
    least = _steepest_slope(space, anchors, values)
    if is_traced(least):
        return least
    if least == np.inf:
        raise ValueError("two known points coincide but have different values, so no Lipschitz extension exists")
    if lipschitz is not None and lipschitz < least * (1 - 1e-12):
        raise ValueError(f"lipschitz={lipschitz} is below the constant of the values, {least}; raise it or omit it")
    return least if lipschitz is None else lipschitz


def _steepest_slope(space: Space, indices: Array, values: Array) -> Array:
    if len(indices) == 1:
        return 0.0
    outputs = Space(values[:, None] if values.ndim == 1 else values, euclidean=True)
    slopes = []
    for i in range(len(indices) - 1):
        here, later = np.array([i]), np.arange(i + 1, len(indices))
        rise, run = outputs.between(here, later), space.between(indices[here], indices[later])
        if is_traced(rise) or is_traced(run):
            slopes.append(np.max(rise / run, axis=1))
        else:
            with np.errstate(divide="ignore"):
                slopes.append(np.max(np.divide(rise, run, out=np.zeros_like(rise), where=rise > 0), axis=1))
    return np.max(np.concatenate(slopes))
