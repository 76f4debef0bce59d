"""Attractors, Lyapunov spectra and box dimension, on maps with published or closed-form values."""

import numpy as np
import pytest

from lemmacheck.instruments.dynamical import (
    box_dimension,
    lyapunov_spectrum,
    pullback_attractor,
    rds_sharpness,
    sharpness_dimension,
)

CAT = np.array([[2.0, 1.0], [1.0, 1.0]])


def uniform(*shape):
    return np.random.default_rng(0).random(shape)


def henon(points, _):
    x, y = points.T
    return np.stack([1 - 1.4 * x**2 + y, 0.3 * x], axis=1)


def henon_jacobian(points, _=None):
    return points[:, :1, None] * np.array([[-2.8, 0], [0, 0]]) + np.array([[0, 1], [0.3, 0]])


def constant(matrix):
    return lambda points, _: np.broadcast_to(matrix, (len(points), *np.shape(matrix)))


@pytest.fixture(scope="module")
def henon_cloud():
    return pullback_attractor(henon, 0.1 * uniform(100_000, 2), range(100))


def test_henon_exponents_match_sprott():
    found = lyapunov_spectrum(henon, henon_jacobian, 0.1 * uniform(100, 2), range(2000))
    assert np.all(np.abs(found.exponents - [0.41922, -1.62319]) < 4 * found.errors)
    assert found.errors.max() < 0.002
    assert found.exponents.sum() == pytest.approx(np.log(0.3))
    assert found.kaplan_yorke.value == pytest.approx(1.25827, abs=0.002)


def test_henon_separates_box_dimension_from_sd(henon_cloud):
    assert henon_cloud.escaped == 0
    assert henon_cloud.drift < 0.01
    assert box_dimension(henon_cloud.points).value == pytest.approx(1.261, abs=0.05)
    sharpness = rds_sharpness(henon_jacobian(henon_cloud.points))
    np.testing.assert_allclose(sharpness, [1.3203, -1.2040], atol=1e-3)
    assert sharpness_dimension(sharpness) == 2


def test_logistic_and_cat_maps():
    logistic = lyapunov_spectrum(lambda x, _: 4 * x * (1 - x), lambda x, _: 4 - 8 * x[..., None], [0.3], range(2000))
    assert logistic.exponents == pytest.approx([np.log(2)], abs=0.005)
    cat = lyapunov_spectrum(lambda x, _: x @ CAT % 1, constant(CAT), [0.1, 0.2], range(200))
    np.testing.assert_allclose(cat.exponents, [0.962424, -0.962424], atol=1e-6)


def test_random_factors_give_their_mean_logarithm_in_order():
    factors = np.random.default_rng(0).choice([0.25, 2.0], 2000)
    found = lyapunov_spectrum(
        lambda x, _: x, lambda x, factor: np.diag([0, factor, 1.5])[None], np.zeros(3), factors, burn_in=0
    )
    np.testing.assert_allclose(found.exponents, [np.log(1.5), np.log(factors).mean(), -np.inf])
    assert found.errors[1] == pytest.approx(np.log(8) / 2 / np.sqrt(2000), rel=0.4)
    assert found.kaplan_yorke.value == 2


def test_pullback_settles_on_the_point_that_the_past_spells_out():
    digits = np.random.default_rng(0).integers(2, size=80)
    found = pullback_attractor(lambda x, digit: (x + digit) / 2, 100 * uniform(50, 1), digits)
    np.testing.assert_allclose(found.points, digits[::-1] @ 0.5 ** np.arange(1, 81))
    assert found.drift < 1e-9
    assert box_dimension(found.points).value == 0


def test_a_cloud_that_has_not_settled_shows_drift():
    assert pullback_attractor(lambda x, _: 0.9 * x, 1 + uniform(50, 1), range(10)).drift > 0.4


def test_escapes_are_counted_and_the_input_is_untouched():
    starts = np.array([[0.0, 0.0], [50.0, 0.0], [0.1, 0.1]])
    assert lyapunov_spectrum(henon, henon_jacobian, starts, range(100)).escaped == 1
    assert pullback_attractor(lambda x, _: np.square(x, out=x), starts, range(100)).escaped == 1
    assert starts[1, 0] == 50


def cantor(count):
    return 2 * np.random.default_rng(1).integers(2, size=(count, 20)) @ 3.0 ** -np.arange(1, 21)


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        (uniform(50_000, 2), 2),
        (uniform(5_000, 1) * np.ones(12), 1),
        (cantor(5_000)[:, None], np.log(2) / np.log(3)),
        (np.column_stack([uniform(100_000), cantor(100_000)]), 1.63093),
        (np.repeat(uniform(3, 2), 100, axis=0), 0),
    ],
    ids=["square", "line", "Cantor", "baker", "finite"],
)
def test_box_dimension_of_known_sets(points, expected):
    assert box_dimension(points).value == pytest.approx(expected, abs=0.08)


def test_box_dimension_warns_of_a_thin_sample_and_takes_given_sides():
    assert "too few points" in box_dimension(uniform(200, 2)).warning
    found = box_dimension(uniform(20_000, 2), sides=[1 / 4, 1 / 16, 1 / 8])
    np.testing.assert_array_equal(found.counts, [16, 64, 256])
    assert (found.value, found.warning) == (pytest.approx(2), "")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pullback_attractor(henon, [[np.nan, 0]], range(9)), r"particles\[0, 0\] is nan"),
        (lambda: pullback_attractor(henon, [[50, 0]], range(99)), "every orbit"),
        (lambda: pullback_attractor(lambda x, _: x[:, 0], [[0, 0]], range(9)), "step must return shape"),
        (lambda: lyapunov_spectrum(henon, henon, [0, 0], range(99)), "jacobian must return shape"),
        (lambda: lyapunov_spectrum(henon, henon_jacobian, [0, 0], range(5)), "at least 20"),
        (lambda: box_dimension([[0, np.nan]]), "nan"),
        (lambda: box_dimension(uniform(9, 2), sides=[1, 0.5, 0]), "sides must"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_flat_direction_counts_whatever_the_rounding(precision):
    bases = np.linalg.qr(np.random.default_rng(0).normal(size=(50, 4, 4)))[0]
    jacobians = (bases * [1, 0.5, 0.3, 0.1] @ bases.transpose(0, 2, 1)).astype(precision)
    assert {sharpness_dimension(rds_sharpness(jacobian)) for jacobian in jacobians} == {1}
    assert sharpness_dimension(rds_sharpness(jacobians[:, None])) == 1
    assert sharpness_dimension(rds_sharpness(np.diag([1 - 1e-12, 0.5]))) == 0


def test_a_flat_direction_counts_in_the_kaplan_yorke_dimension():
    for basis in np.linalg.qr(np.random.default_rng(0).normal(size=(8, 3, 3)))[0]:
        matrix = basis * [1, 0.5, 0.3] @ basis.T
        step, jacobian = (lambda x, _, m=matrix: x @ m.T), (lambda x, _, m=matrix: m[None])
        assert lyapunov_spectrum(step, jacobian, np.ones(3), range(100)).kaplan_yorke.value == 1
