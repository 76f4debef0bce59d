"""The generators of spectra and dynamical systems yield what their names say."""

import math

import numpy as np
import pytest
from hypothesis import find, given, settings
from scipy.optimize import approx_fprime

from lemmacheck import check, claim
from lemmacheck.generators import (
    FiniteAttractor,
    descents,
    finite_attractors,
    jacobians,
    known_maps,
    minibatch_losses,
    minibatch_spectra,
    spectra,
    symmetric_jacobians,
)

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)


@quick
@given(spectra(d=(2, 5), low=-1, high=2), minibatch_spectra(batches=3, d=4))
def test_spectra_are_in_range_and_descend(one, rows):
    assert 2 <= len(one) <= 5 and rows.shape == (3, 4)
    assert one[-1] >= -1 and one[0] <= 2
    assert (np.diff(one) <= 0).all() and (np.diff(rows) <= 0).all()


@quick
@given(jacobians(points=2, d=3), symmetric_jacobians())
def test_jacobians_are_invertible(general, symmetric):
    assert general.shape == (2, 3, 3) and np.linalg.det(general).all()
    assert (symmetric == symmetric.T).all() and np.linalg.det(symmetric) != 0


def test_many_step_jacobians_follow_the_orbit():
    one_step = np.random.default_rng(0).normal(size=(2, 3, 2, 2))
    found = FiniteAttractor(np.array([1, 2]), one_step).jacobians(2)
    assert found.shape == (4, 3, 2, 2)
    # The second history is draw 0 and then draw 1, and draw 0 takes point 2 to point 0.
    np.testing.assert_allclose(found[1, 2], one_step[1, 0] @ one_step[0, 2])


@quick
@given(finite_attractors(draws=2))
def test_too_long_a_history_is_refused(system):
    np.testing.assert_array_equal(system.jacobians(), system.one_step)
    with pytest.raises(ValueError, match="at most 4096 matrices"):
        system.jacobians(40)


@quick
@given(descents())
def test_gradients_and_jacobians_match_finite_differences(sgd):
    w, j = sgd.w, sgd.noise[0]
    np.testing.assert_allclose(sgd.loss.gradient(w, j), approx_fprime(w, sgd.loss.value, 1e-7, j), atol=1e-4)
    numerical = approx_fprime(w, sgd.step, 1e-7, j).reshape(len(w), -1)
    np.testing.assert_allclose(sgd.jacobian(w, j), numerical, atol=1e-4)


@quick
@given(descents(steps=3))
def test_descents_move_clouds_as_they_move_points(sgd):
    cloud = np.stack([sgd.w, -sgd.w, sgd.w + 1])
    np.testing.assert_allclose(sgd.phi(3, cloud)[2], sgd.phi(3, sgd.w + 1), atol=1e-9)
    np.testing.assert_allclose(sgd.jacobian(cloud, 0)[2], sgd.jacobian(sgd.w + 1, 0), atol=1e-9)
    with pytest.raises(ValueError, match="do not fit"):
        sgd.phi(3, sgd.w, shift=1)


@quick
@given(minibatch_losses(), descents(full_batch=True))
def test_minibatches_are_all_subsets(loss, gd):
    assert len(loss.batches) == math.comb(len(loss.y), loss.batch_size)
    assert len(gd.loss.batches) == 1 and not gd.noise.any()


def test_descents_reach_beyond_the_edge_of_stability():
    @claim(gd=descents(full_batch=True))
    def every_step_is_stable(gd):
        return np.linalg.eigvalsh(gd.jacobian(gd.w, 0)) >= -1

    assert check(every_step_is_stable).kind == "refuted"


@pytest.mark.parametrize("name", ["logistic", "baker", "cat", "henon"])
def test_known_maps_have_their_jacobians(name):
    system = find(known_maps(name), lambda _: True, settings=quick)
    points = system.particles(5)
    for point, jacobian in zip(points, system.jacobian(points), strict=True):
        numerical = approx_fprime(point, lambda x: system.step(x[None])[0], 1e-7)
        np.testing.assert_allclose(jacobian, numerical.reshape(jacobian.shape), atol=1e-5)


def test_an_unknown_map_is_named():
    with pytest.raises(ValueError, match="no map 'lorenz'"):
        find(known_maps("lorenz"), lambda _: True, settings=quick)
