"""Points on the unit sphere, and the random-features model that experiments 1 and 2 and the notebook fit to them."""

from dataclasses import dataclass

import numpy as np

from lemmacheck.instruments import MarginSearch, gradient_walk, margin_lower_bounds, spectral_norm_product

TOY_POINTS, TOY_TEST_POINTS, TOY_LABEL_NOISE = 100, 150, 0.15


def onto_sphere(points):
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def sphere_points(rng, n, d):
    return onto_sphere(rng.normal(size=(n, d)))


class RandomFeatures:
    """g(x) = a·relu(Wx)/√p with a frozen Gaussian W. Of the least-squares fits, `a` is the one of least norm."""

    def __init__(self, rng, p, points, labels):
        self.W = rng.normal(size=(p, points.shape[1]))
        self.a = np.linalg.pinv(self.features(points)) @ labels

    def features(self, points):
        return np.maximum(points @ self.W.T, 0) / np.sqrt(len(self.W))

    def __call__(self, points):
        return self.features(points) @ self.a

    def gradient(self, points):
        return ((points @ self.W.T > 0) * self.a) @ self.W / np.sqrt(len(self.W))

    def lipschitz_bound(self):
        return spectral_norm_product([self.W, self.a[None, :]]) / np.sqrt(len(self.W))


@dataclass(frozen=True)
class ToyFit:
    training_error: float
    weight_norm: float
    walk: MarginSearch
    lower_bound: float


def fit_toy(seed, d, p):
    """One run of the review's toy. The order of the draws is the review's, so that its seeds give its numbers."""
    rng = np.random.default_rng(seed)
    points = sphere_points(rng, TOY_POINTS, d)
    labels = np.sign(points[:, 0]) * np.where(rng.random(TOY_POINTS) < TOY_LABEL_NOISE, -1, 1)
    model = RandomFeatures(rng, p, points, labels)
    fresh = sphere_points(rng, TOY_TEST_POINTS, d)
    return ToyFit(
        training_error=np.mean(np.sign(model(points)) != labels),
        weight_norm=np.linalg.norm(model.a),
        walk=gradient_walk(model, model.gradient, fresh),
        lower_bound=margin_lower_bounds(model(fresh), model.lipschitz_bound()).mean(),
    )
