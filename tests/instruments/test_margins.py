"""Margins, stability and co-margins against brute force and worked examples."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lemmacheck.instruments import class_stability, co_margins, co_stability, margins, sample_mean, signed_distance
from lemmacheck.instruments.neighbours import _trees_pay


def brute_force(points, labels):
    return np.where(labels[:, None] != labels, cdist(points, points), np.inf).min(axis=1)


def two_distant_clusters(rng, n, d, gap):
    return rng.normal(size=(n, d)) + gap * rng.integers(2, size=(n, 1))


CLOUDS = {
    "gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "far from the origin": lambda rng, n, d: 1e12 + rng.normal(size=(n, d)),
    "near duplicates": lambda rng, n, d: rng.normal(size=(9, d))[np.arange(n) % 9] + 1e-13 * rng.normal(size=(n, d)),
    "duplicates": lambda rng, n, d: rng.normal(size=(n // 3 + 1, d))[rng.integers(n // 3 + 1, size=n)],
    "lattice with ties": lambda rng, n, d: rng.integers(3, size=(n, d)).astype(float),
    "near ties": lambda rng, n, d: rng.integers(3, size=(n, d)) + 1e-8 * rng.normal(size=(n, d)),
    "clusters beyond float32": lambda rng, n, d: two_distant_clusters(rng, n, d, 1e4),
    "clusters beyond float64": lambda rng, n, d: two_distant_clusters(rng, n, d, 1e10),
    "mixed scales": lambda rng, n, d: rng.normal(size=(n, d)) * 10 ** rng.uniform(-40, 40, size=(n, 1)),
    "one place": lambda rng, n, d: np.full((n, d), 0.1),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(
    ("n", "d", "classes"),
    [(2, 1, 2), (7, 3, 7), (300, 200, 3), (600, 5, 600), (1300, 12, 40), (2200, 9, 2), (1500, 2, 2), (1500, 1, 5)],
)
def test_margins_equal_brute_force(cloud, n, d, classes):
    rng = np.random.default_rng(n)
    points, labels = CLOUDS[cloud](rng, n, d), rng.permutation(n) % classes
    np.testing.assert_allclose(margins(points, labels), brute_force(points, labels), rtol=1e-13, atol=0)


@pytest.mark.parametrize(("rank", "trees"), [(2, True), (12, False)])
def test_a_cloud_of_few_intrinsic_dimensions_is_searched_by_trees(rank, trees):
    rng = np.random.default_rng(0)
    points, labels = rng.standard_t(3, (5000, rank)) @ rng.normal(size=(rank, 12)), rng.integers(2, size=5000)
    assert _trees_pay(points, 2) == trees
    nearest = np.where(labels[:200, None] != labels, cdist(points[:200], points), np.inf).min(axis=1)
    np.testing.assert_allclose(margins(points, labels)[:200], nearest, rtol=1e-13)


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1000])
def test_margins_survive_scales_whose_squares_do_not(scale):
    points, labels = np.random.default_rng(0).normal(size=(50, 4)), np.arange(50) % 2
    np.testing.assert_allclose(margins(points * scale, labels), brute_force(points, labels) * scale, rtol=1e-13)


def test_a_tiny_gap_beside_huge_coordinates_is_not_zero():
    points = [[0, 0], [3e-200, 4e-200], [0, 1e200]]
    np.testing.assert_allclose(margins(points, ["a", "b", "b"]), [5e-200, 5e-200, 1e200], rtol=1e-15)


def test_a_lone_point_of_another_class_and_an_untouched_input():
    points = np.random.default_rng(1).normal(size=(1500, 6))
    before, labels = points.copy(), np.arange(1500) == 700
    for marked in (labels, ~labels):
        np.testing.assert_allclose(margins(points, marked), brute_force(points, marked), rtol=1e-13)
    assert (points == before).all()


def test_two_intervals():
    line, labels = [0, 1, 2, 3], [1, 1, -1, -1]
    assert signed_distance(line, labels).tolist() == [2, 1, -1, -2]
    assert class_stability(line, labels) == 1.5
    assert class_stability(line, labels, weights=[3, 1, 0, 0]) == 1.75


def test_any_metric_can_be_given_as_distances():
    points, labels = np.array([[0, 0], [1, 1], [4, 0]]), ["b", "a", "b"]
    assert margins(labels=labels, distances=cdist(points, points, "cityblock")).tolist() == [2, 2, 4]


def test_the_halved_circle_has_its_known_stability():
    angles = (np.arange(4000) + 0.5) * 2 * np.pi / 4000
    circle = np.c_[np.cos(angles), np.sin(angles)]
    assert class_stability(circle, np.sign(circle[:, 1])) == pytest.approx(0.7458, abs=1e-3)


def test_co_margins():
    assert co_margins([-2, 0.5]).tolist() == [2, 0.5]
    assert co_margins([-2, 0.5], [1, 1]).tolist() == [-2, 0.5]
    scores = [[1, 5, 3], [4, 4, 0]]
    assert co_margins(scores).tolist() == [2, 0]
    assert co_margins(scores, [1, 2]).tolist() == [2, -4]
    assert co_stability(scores) == 1


def test_the_co_stability_of_tanh_under_a_gaussian():
    x = np.linspace(-9, 9, 20_001)
    assert co_stability(np.tanh(x), weights=np.exp(-(x**2) / 2)) == pytest.approx(0.555979, abs=1e-6)


def test_a_sample_mean_carries_its_error():
    mean = sample_mean([1, 3])
    assert (mean.value, mean.error) == (2, 1)
    assert "no standard error" in sample_mean([1]).warning


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: margins([[0, 1], [2, math.nan]], [0, 1]), r"points\[1, 1\] is nan"),
        (lambda: margins([0, 1, 2], [0, 1]), "points has 3, labels has 2"),
        (lambda: margins([0, 1], [0, math.nan]), r"labels\[1\] is nan"),
        (lambda: margins([0, 1], ["a", None]), r"labels\[1\] is None"),
        (lambda: margins([0, 1], [1, 1]), "two different values"),
        (lambda: margins([0, 1], [[0], [1]]), "labels must have 1 dimension"),
        (lambda: margins([0, 1]), "labels must be given"),
        (lambda: margins([[0], [1, 2]], [0, 1]), "rectangular"),
        (lambda: margins([1j, 2], [0, 1]), "real numbers"),
        (lambda: margins([], []), "empty"),
        (lambda: margins(np.zeros((2, 3, 3)), [0, 1]), "1 or 2 dimension"),
        (lambda: margins([0, 1], [0, 1], distances=np.eye(2)), "not both"),
        (lambda: margins(labels=[0, 1], distances=np.ones((2, 3))), "square"),
        (lambda: margins(labels=[0, 1], distances=-np.ones((2, 2))), "negative"),
        (lambda: signed_distance([0, 1], [0, 1]), "-1 and \\+1"),
        (lambda: class_stability([0, 1], [0, 1], weights=[0, 0]), "weights"),
        (lambda: co_margins([[1], [2]]), "one column"),
        (lambda: co_margins([[1, 2]], [2]), "among"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
