"""A finite metric space, given by coordinates or by a matrix of distances, concrete or traced."""

from dataclasses import dataclass

import numpy as np

from lemmacheck.instruments.checks import Array, is_traced, real_array


@dataclass(frozen=True)
class Space:
    """`table` has one row per point: its coordinates if `euclidean`, else its distances to all points."""

    table: Array
    euclidean: bool

    def between(self, rows: Array, columns: Array) -> Array:
        """The matrix of distances from the points with indices `rows` to those with indices `columns`."""
        if not self.euclidean:
            return self.table[rows][:, columns]
        return lengths(self.table[rows][:, None, :] - self.table[columns][None, :, :])


def finite_space(points: Array, distances: Array) -> Space:
    """The space of whichever argument was given. Points of shape (n,) lie on the line."""
    if (points is None) == (distances is None):
        raise ValueError("give either points or distances=, and not both")
    if points is not None:
        points = real_array("points", points, ndim=(1, 2))
        return Space(points[:, None] if points.ndim == 1 else points, euclidean=True)
    distances = real_array("distances", distances, ndim=2)
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(f"distances must be a square matrix, but its shape is {tuple(distances.shape)}")
    if not is_traced(distances) and distances.min() < 0:
        raise ValueError(f"distances must not be negative, but one is {distances.min()}")
    return Space(distances, euclidean=False)


def lengths(vectors: Array) -> Array:
    """Euclidean lengths along the last axis."""
    if vectors.shape[-1] == 1:
        return np.abs(vectors.reshape(vectors.shape[:-1]))
    if is_traced(vectors):
        return np.sqrt(np.sum(vectors**2, axis=vectors.ndim - 1))
    result = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    # Squares leave the range of floats long before lengths do; hypot is safe there, but slow.
    unsafe = (result < 1e-140) | (result > 1e140)
    result[unsafe] = np.hypot.reduce(vectors[unsafe], axis=-1)
    return result
