"""The data and the classes that this paper's statistical claims sample."""

import numpy as np
from scipy.spatial.distance import cdist


def gaussian(rng, count, d):
    """Draws of N(0, I/d)."""
    return rng.standard_normal((count, d)) / np.sqrt(d)


def sphere(rng, count, d):
    x = rng.standard_normal((count, d))
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def lipschitz_function(kind, rng, d):
    """A 1-Lipschitz function of the rows of an array."""
    points = gaussian(rng, 5, d)
    return {
        "coordinate": lambda x: x[:, 0],
        "length": lambda x: np.linalg.norm(x, axis=1),
        "distance to 5 points": lambda x: cdist(x, points).min(axis=1),
        "largest coordinate": lambda x: x.max(axis=1),
    }[kind]


def projections(rng, samples, n, d, size):
    """<u, x> for `size` fixed unit vectors u and samples of n points x on the sphere, with shape (samples, n, size)."""
    return (sphere(rng, samples * n, d) @ sphere(rng, size, d).T).reshape(samples, n, size)


def correlations(rng, values):
    """sup |sum of sigma_i f(x_i)| / n for each sample in `values[sample, i, f]`. Its mean is the complexity R."""
    signs = rng.choice([-1.0, 1.0], size=values.shape[:2])
    return np.abs(np.einsum("si,sif->sf", signs, values)).max(axis=1) / values.shape[1]
