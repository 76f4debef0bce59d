"""Margins in the input and in the output of a classifier, and their means: class stability and co-stability.

Every function here also works on the traced arrays of a claim. Labels are always concrete.
"""

import numpy as np

from lemmacheck.instruments.checks import Array, is_traced, real_array, same_length
from lemmacheck.instruments.neighbours import nearest_other_label
from lemmacheck.instruments.space import finite_space


def margins(points: Array = None, labels: Array = None, *, distances: Array = None) -> Array:
    """h(x): the exact distance from each point to the nearest point with another label.

    Give `points` of shape (n, d), or any metric as `distances` of shape (n, n). Labels may be numbers or strings.
    """
    space = finite_space(points, distances)
    classes = _class_indices(labels)
    same_length(points=space.table, labels=classes)
    if space.euclidean and not is_traced(space.table):
        return nearest_other_label(space.table, classes)
    by_class = [
        np.min(space.between(np.flatnonzero(classes == c), np.flatnonzero(classes != c)), axis=1)
        for c in range(classes.max() + 1)
    ]
    return np.concatenate(by_class)[np.argsort(np.argsort(classes, kind="stable"))]


def signed_distance(points: Array = None, labels: Array = None, *, distances: Array = None) -> Array:
    """d_f(x) = f(x)·h(x), for labels f(x) in {-1, +1}."""
    unsigned = margins(points, labels, distances=distances)
    signs = np.asarray(labels)
    if not np.isin(signs, (-1, 1)).all():
        raise ValueError(f"a signed distance needs the labels -1 and +1, not {np.unique(signs)[:5].tolist()}")
    return unsigned * signs.astype(int)


def class_stability(
    points: Array = None, labels: Array = None, *, distances: Array = None, weights: Array = None
) -> Array:
    """S(f) = E h(x) where the points are the whole domain, under the uniform measure or one proportional to `weights`.

    If they are only a sample of a larger domain, this is an upper bound on S(f) there, and a far one in many
    dimensions: the nearest sample of another label lies well past the boundary. For a model on R^d, use
    `gradient_walk(...).stability` or `decision_search(...).stability`.
    """
    return _expectation(margins(points, labels, distances=distances), weights)


def co_margins(scores: Array, labels: Array = None) -> Array:
    """The margin in the output: |g| for scores of shape (n,), the top score less the runner-up for (n, classes).

    With `labels` (±1, or column indices) it is taken at that label, and is negative where the classifier errs.
    """
    scores = real_array("scores", scores, ndim=(1, 2))
    if scores.ndim == 2 and scores.shape[1] < 2:
        raise ValueError("scores has one column; give shape (n,) for a signed score, or one column per class")
    if labels is None:
        if scores.ndim == 1:
            return np.abs(scores)
        ranked = np.sort(scores, axis=1)
        return ranked[:, -1] - ranked[:, -2]
    labels = real_array("labels", labels, ndim=1)
    same_length(scores=scores, labels=labels)
    allowed = [-1, 1] if scores.ndim == 1 else list(range(scores.shape[1]))
    if not np.isin(labels, allowed).all():
        raise ValueError(f"labels for scores of shape {tuple(scores.shape)} must be among {allowed}")
    if scores.ndim == 1:
        return scores * labels.astype(int)
    own = labels[:, None] == np.arange(scores.shape[1])
    flat = scores.reshape((own.size,))
    rivals = flat[np.flatnonzero(~own)].reshape((len(labels), scores.shape[1] - 1))
    return flat[np.flatnonzero(own)] - np.max(rivals, axis=1)


def co_stability(scores: Array, labels: Array = None, *, weights: Array = None) -> Array:
    """S*(g): the mean of `co_margins`, which is E|g| for a signed score."""
    return _expectation(co_margins(scores, labels), weights)


def _class_indices(labels: Array) -> Array:
    if labels is None or is_traced(labels):
        raise ValueError("labels must be given as concrete values, one for each point")
    given = np.asarray(labels)
    if given.ndim != 1:
        raise ValueError(f"labels must have 1 dimension, but its shape is {given.shape}")
    missing = np.flatnonzero((given != given) | (given.dtype == object and given == np.array(None)))
    if missing.size:
        raise ValueError(f"labels[{missing[0]}] is {given[missing[0]]}; label that point or remove it")
    names, classes = np.unique(given, return_inverse=True)
    if len(names) < 2:
        raise ValueError("labels must hold at least two different values: a constant classifier has no finite margin")
    return classes


def _expectation(values: Array, weights: Array) -> Array:
    if weights is None:
        return np.mean(values)
    weights = real_array("weights", weights, ndim=1)
    same_length(points=values, weights=weights)
    if not is_traced(weights) and (weights.min() < 0 or weights.max() == 0):
        raise ValueError("weights must not be negative, and at least one must be positive")
    return np.sum(values * weights) / np.sum(weights)
