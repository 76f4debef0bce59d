"""Lifetime sums against SciPy's spanning tree, PH-dimension on known sets, and Kendall's coefficients."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from lemmacheck.instruments.dynamical import granulated_kendall, kendall, lifetime_sum, ph_dimension


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


CLOUDS = {
    "noise": lambda noise: noise,
    "walk": lambda noise: noise.cumsum(axis=0),
    "far from the origin": lambda noise: noise + 1e9,
    "converging": lambda noise: noise * 0.8 ** np.arange(len(noise))[:, None],
    "duplicates": lambda noise: np.tile(noise[:30], (10, 1)),
    "ties": lambda noise: np.sign(noise),
    "clusters too tight for float32": lambda noise: noise + 1e4 * (np.arange(len(noise)) % 2)[:, None],
    "clusters too tight for float64": lambda noise: noise + 1e10 * (np.arange(len(noise)) % 2)[:, None],
    "huge": lambda noise: noise * 1e30,
    "near overflow in float32": lambda noise: noise * 1.5e18,
    "tiny": lambda noise: noise * 1e-22,
}


@pytest.mark.parametrize("dimension", [2, 60])
@pytest.mark.parametrize("name", CLOUDS)
def test_lifetime_sum_is_exact(name, dimension):
    points = CLOUDS[name](normal(300, dimension))
    # A small exponent makes the shortest edges count.
    assert lifetime_sum(points, 0.1) == pytest.approx(np.sum(linkage(points, "single")[:, 2] ** 0.1), rel=1e-12)


def test_lifetime_sum_by_hand():
    assert lifetime_sum([[0], [3], [1]]) == 3
    assert lifetime_sum([[0], [3], [1]], alpha=2) == 5
    assert lifetime_sum([[1, 2]]) == 0
    assert lifetime_sum([[0, 0], [1, -3]], metric="loss") == 2


@pytest.mark.parametrize("metric", ["euclidean", "loss"])
@pytest.mark.parametrize("dimension", [2, 3])
def test_ph_dimension_of_a_cube_in_a_larger_space(dimension, metric):
    points = np.random.default_rng(1).random((1500, dimension)) @ np.linalg.qr(normal(30, dimension))[0].T
    found = ph_dimension(points, metric=metric, repeats=3)
    assert found.value == pytest.approx(dimension, rel=0.12)
    assert 0 < found.error < 0.2


def test_ph_dimension_says_when_it_cannot_measure():
    line = np.linspace(0, 1, 2000)[:, None]
    assert "lower alpha" in ph_dimension(line).warning
    assert ph_dimension(line, 0.5, sizes=[50, 100, 200]).value == pytest.approx(1, abs=0.15)
    assert "coincide" in ph_dimension(np.ones((50, 2))).warning
    assert ph_dimension(np.eye(40)).value == np.inf


@pytest.mark.parametrize(("distinct", "copies", "jitter"), [(500, 2, 0), (500, 2, 1e-7), (300, 30, 0)])
def test_repeated_points_do_not_lower_the_ph_dimension(distinct, copies, jitter):
    square = np.repeat(np.random.default_rng(0).random((distinct, 2)), copies, axis=0)
    found = ph_dimension(square + jitter * normal(len(square), 2), repeats=3)
    assert found.value == pytest.approx(2, abs=0.2)


def test_kendall_counts_pairs():
    assert kendall([1, 2, 3, 4], [1, 3, 2, 4]).value == pytest.approx((5 - 1) / 6)
    assert kendall([1, 1, 2], [1, 2, 3]).value == pytest.approx(2 / np.sqrt(2 * 3))
    assert "constant" in kendall([1, 1, 1], [1, 2, 3]).warning


def test_kendalls_error_matches_the_null_law():
    assert kendall(*normal(2, 200)).error == pytest.approx(np.sqrt(2 * 405 / (9 * 200 * 199)), rel=0.4)


def test_granulation_exposes_a_measure_that_follows_one_hyperparameter():
    rate, batch = np.meshgrid(np.arange(5), np.arange(4), indexing="ij")
    gap, measure = 10 * rate + batch, 10 * rate - batch
    found = granulated_kendall(measure, gap)
    assert kendall(measure, gap).value > 0.6
    assert found.by_axis == pytest.approx((1, -1))
    assert (found.value, found.skipped) == (pytest.approx(0), 0)


def test_constant_lines_are_skipped_and_counted():
    found = granulated_kendall([[0, 0], [1, 2]], [[0, 1], [2, 3]])
    assert (found.value, found.skipped) == (1, 1)
    assert "skipped" in found.warning


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lifetime_sum([[0.0], [np.nan]]), r"points\[1, 0\] is nan"),
        (lambda: lifetime_sum([0, 1]), "2 dimension"),
        (lambda: lifetime_sum([[0], [1]], 0), "alpha"),
        (lambda: lifetime_sum([[0], [1]], metric="cosine"), "metric"),
        (lambda: lifetime_sum(np.zeros((20_001, 1))), "limit of 20,000"),
        (lambda: lifetime_sum(1e200 * normal(5, 2)), "overflow"),
        (lambda: lifetime_sum(1e200 * normal(5, 40)), "overflow"),
        (lambda: ph_dimension(normal(5, 2)), "at least 20"),
        (lambda: ph_dimension(normal(50, 2), sizes=[10, 60]), "sizes"),
        (lambda: kendall([1, 2], [1, 2, 3]), "shapes must match"),
        (lambda: kendall([1, np.nan], [1, 2]), r"measure\[1\] is nan"),
        (lambda: granulated_kendall([[1, 2]], [[1, 2]]), "two values"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("dimension", [2, 3, 5])
def test_the_error_of_a_ph_dimension_covers_the_bias_from_the_edge_of_a_cube(dimension):
    found = ph_dimension(np.random.default_rng(1).random((1000, dimension)))
    assert abs(found.value - dimension) <= 2 * found.error <= 0.25 * dimension
