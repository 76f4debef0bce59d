"""Searches and lower bounds on models whose boundaries are known."""

import doctest
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from lemmacheck.instruments import (
    class_stability,
    decision_search,
    gradient_walk,
    margin_lower_bounds,
    spectral_norm_product,
)

RNG = np.random.default_rng(0)
POINTS, WEIGHTS = RNG.normal(size=(300, 8)), RNG.normal(size=(4, 8))


def first_coordinate(x):
    return x[:, 0]


def first_axis(x):
    return np.broadcast_to(np.eye(x.shape[1])[0], x.shape)


def linear_scores(x):
    return x @ WEIGHTS.T


def linear_margins(x):
    own = linear_scores(x).argmax(axis=1)
    normals = WEIGHTS[own, None] - WEIGHTS
    with np.errstate(invalid="ignore"):
        return np.nanmin(np.einsum("icd,id->ic", normals, x) / np.linalg.norm(normals, axis=2), axis=1)


def onto_sphere(x):
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def test_the_walk_is_exact_on_a_linear_model_and_its_witnesses_are_real():
    walk = gradient_walk(linear_scores, lambda x: np.broadcast_to(WEIGHTS, (len(x), 4, 8)), POINTS)
    np.testing.assert_allclose(walk.upper, linear_margins(POINTS), rtol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(walk.witnesses - POINTS, axis=1), walk.upper)
    assert (linear_scores(walk.witnesses).argmax(axis=1) != linear_scores(POINTS).argmax(axis=1)).all()


def test_the_half_space_has_its_known_stability():
    points = np.random.default_rng(1).normal(size=(3000, 200)) / np.sqrt(200)
    stability = gradient_walk(first_coordinate, first_axis, points, halvings=20).stability
    assert abs(stability.value - 0.056419) < 3 * stability.error < 0.003


def test_a_point_on_the_boundary_has_margin_zero():
    assert gradient_walk(first_coordinate, first_axis, [[0, 0], [0, 5]]).upper.max() < 1e-12


def test_on_a_step_function_the_walk_fails_and_says_so_while_decisions_suffice():
    def step(x):
        return np.sign(x[:, 0])

    walk = gradient_walk(step, np.zeros_like, POINTS[:30])
    assert (walk.failure_rate, walk.stability, str(walk)) == (1, None, "no bound: all 30 searches failed")
    slack = decision_search(step, POINTS[:30]).upper / np.abs(POINTS[:30, 0])
    assert 1 <= slack.min() <= slack.max() < 1.01


def test_failures_are_counted_and_left_out_of_the_mean():
    walk = gradient_walk(first_coordinate, lambda x: first_axis(x) * (x[:, :1] < 5), [[1, 0], [3, 0], [9, 0]])
    assert walk.failed.tolist() == [False, False, True]
    assert walk.stability.value == pytest.approx(2)
    assert "1 of 3 searches failed" in str(walk)


def test_the_decision_search_bounds_a_multi_class_margin_from_above():
    search = decision_search(linear_scores, POINTS[:40], starts=POINTS)
    slack = search.upper / linear_margins(POINTS[:40])
    assert slack.min() >= 1 - 1e-12
    assert np.median(slack) < 1.01


@pytest.mark.parametrize(
    "names", [[0, 1, 2, 3], ["ant", "bee", "cat", "dog"], [0.0, 1.0, 2.0, 3.0], [7.0, 3.0, 9.0, 1.0]]
)
def test_the_decision_search_takes_a_model_that_returns_labels(names):
    search = decision_search(lambda x: np.array(names)[linear_scores(x).argmax(axis=1)], POINTS[:9], steps=3)
    assert (search.upper == decision_search(linear_scores, POINTS[:9], steps=3).upper).all()


def test_scores_that_are_whole_at_the_given_points_are_still_scores():
    search = decision_search(lambda x: x @ [3.0, 4.0], [[1, 1], [2, 1]])
    np.testing.assert_allclose(search.upper, [1.4, 2], rtol=1e-2)


def test_labels_as_floats_are_read_even_if_the_points_share_one():
    search = decision_search(lambda x: 1.0 * (x[:, 0] > 0), [[1, 0], [2, 0]])
    np.testing.assert_allclose(search.upper, [1, 2], rtol=1e-2)


def test_the_stability_of_a_sample_is_only_an_upper_bound_on_the_models():
    points = np.random.default_rng(1).normal(size=(400, 200)) / np.sqrt(200)
    walk = gradient_walk(first_coordinate, first_axis, points, halvings=20)
    assert class_stability(points, points[:, 0] >= 0) > 1 > 0.07 > walk.stability.value


def test_a_vector_at_the_end_gives_a_bound_whether_it_is_a_bias_or_a_layer():
    assert spectral_norm_product([np.diag([3, 1]), [0.03, 0.04]]) == pytest.approx(3)
    assert spectral_norm_product([np.diag([3, 1]), [[0.03, 0.04]]]) == pytest.approx(0.15)
    assert spectral_norm_product([WEIGHTS.T, np.ones((4, 1))]) == pytest.approx(2 * np.linalg.norm(WEIGHTS, 2))


def test_the_decision_search_needs_no_example_of_the_other_label():
    ball = decision_search(lambda x: 3 - np.linalg.norm(x, axis=1), [[1, 0, 0], [0, 0, 0]])
    np.testing.assert_allclose(ball.upper, [2, 3], rtol=1e-2)
    assert decision_search(lambda x: np.ones(len(x)), POINTS[:3]).failure_rate == 1


@pytest.mark.parametrize("search", [partial(gradient_walk, gradient=first_axis), decision_search])
def test_projection_keeps_a_search_on_the_sphere(search):
    points = onto_sphere(POINTS[:20])
    result = search(first_coordinate, points=points, project=onto_sphere)
    np.testing.assert_allclose(np.linalg.norm(result.witnesses, axis=1), 1)
    np.testing.assert_allclose(result.upper, 2 * np.sin(np.arcsin(np.abs(points[:, 0])) / 2), rtol=1e-2)


def test_lower_bounds_are_below_the_margin_and_sharp():
    lower = margin_lower_bounds(linear_scores(POINTS), spectral_norm_product([WEIGHTS]))
    assert (lower <= linear_margins(POINTS)).all()
    assert margin_lower_bounds([[3, 1]], 1) == pytest.approx([np.sqrt(2)])
    assert margin_lower_bounds([-0.99], 1.39) == pytest.approx([0.7122], abs=1e-4)
    assert 15 <= spectral_norm_product([np.diag([3, 1]), [3, 4]]) < 15.0001


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gradient_walk(first_coordinate, first_coordinate, POINTS), r"gradient\(points\) must have shape"),
        (lambda: gradient_walk(lambda x: x[:, 0] * np.nan, first_axis, POINTS), r"model\(points\)\[0\] is nan"),
        (lambda: gradient_walk(lambda x: x[:, :1], first_axis, POINTS), r"model\(points\) must have shape"),
        (lambda: gradient_walk(lambda x: x.argmax(axis=1), first_axis, POINTS), "labels"),
        (lambda: decision_search(first_coordinate, POINTS, starts=np.ones((2, 3))), "3 columns"),
        (lambda: decision_search(first_coordinate, POINTS, probes=1), "probes"),
        (lambda: decision_search(lambda x: linear_scores(x).argmax(axis=1) - 1.0, POINTS), "labels or scores"),
        (lambda: spectral_norm_product([WEIGHTS, np.ones(4), np.ones((2, 4)), np.ones(2)]), r"weights\[1\].*bias"),
        (lambda: spectral_norm_product([WEIGHTS, np.ones((4, 1)), np.ones((2, 4))]), "do not multiply"),
        (lambda: margin_lower_bounds([1], 0), "lipschitz"),
        (lambda: spectral_norm_product([np.ones((2, 2, 3, 3))]), r"weights\[0\]"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_examples_in_the_manual_hold():
    page = Path(__file__).parents[2] / "docs" / "instruments-classifiers.md"
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 0 == outcome.failed
