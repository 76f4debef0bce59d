"""Lipschitz constants and the McShane extension."""

import math

import numpy as np
import pytest

from lemmacheck.instruments import lipschitz_constant, margins, mcshane_extension, signed_distance


@pytest.fixture
def cloud():
    rng = np.random.default_rng(0)
    return rng.normal(size=(300, 2)), rng.choice([-1, 1], size=300)


def test_on_a_cloud_the_margin_is_1_lipschitz_and_the_signed_distance_only_2(cloud):
    points, labels = cloud
    assert 0.999 < lipschitz_constant(points, margins(points, labels)) <= 1 + 1e-12
    assert lipschitz_constant(points, signed_distance(points, labels)) == pytest.approx(2)


def test_vector_values_and_degenerate_sets():
    assert lipschitz_constant([0, 2], [[0, 0], [3, 4]]) == 2.5
    assert lipschitz_constant([0], [7]) == 0
    assert lipschitz_constant([0, 0, 1], [1, 1, 4]) == 3
    assert lipschitz_constant([0, 0], [1, 2]) == math.inf


def test_the_extension_keeps_the_values_and_the_constant(cloud):
    points, labels = cloud
    good = margins(points, labels) > 0.15
    extended = mcshane_extension(points, labels[good], good)
    np.testing.assert_allclose(extended[good], labels[good])
    assert lipschitz_constant(points, extended) == pytest.approx(lipschitz_constant(points[good], labels[good]))


def test_the_extension_with_a_given_constant():
    assert mcshane_extension([0, 1, 2, 5], [0, 1], [True, False, True, False], lipschitz=1).tolist() == [0, 1, 1, 4]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lipschitz_constant([0, 1], [0, math.nan]), r"values\[1\] is nan"),
        (lambda: lipschitz_constant([0, 1], [0]), "lengths must match"),
        (lambda: mcshane_extension([0, 1], [0], [1, 0]), "Boolean mask"),
        (lambda: mcshane_extension([0, 1], [0, 1], [True, False]), r"values\[known\]"),
        (lambda: mcshane_extension([0, 1], [0, 2], [True, True], lipschitz=1), "below the constant"),
        (lambda: mcshane_extension([0, 0], [0, 2], [True, True]), "coincide"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
