"""Upper bounds on a network's Lipschitz constant, against its steepest possible Jacobian."""

from functools import reduce
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.signal import correlate

from lemmacheck.instruments import convolution_norm, semidefinite_lipschitz_bound, spectral_norm_product


def layers(seed, sizes):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(outputs, inputs)) for inputs, outputs in pairwise(sizes)]


def steepest(weights):
    """Over every pattern of active units, each of which some biases bring about."""
    patterns = product(*(product([0, 1], repeat=len(weight)) for weight in weights[:-1]))
    masked = ([weights[0], *(w * on for w, on in zip(weights[1:], pattern, strict=True))] for pattern in patterns)
    return max(np.linalg.norm(reduce(np.matmul, chain[::-1]), 2) for chain in masked)


@pytest.mark.parametrize("sizes", [(3, 6, 1), (1, 4, 4, 2), (5, 3, 2, 3, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_the_bound_lies_between_the_truth_and_the_cheaper_bounds(seed, sizes):
    weights = layers(seed, sizes)
    tuned, truth = semidefinite_lipschitz_bound(weights), steepest(weights)
    assert truth <= tuned <= semidefinite_lipschitz_bound(weights, steps=0) <= spectral_norm_product(weights)
    assert tuned <= 1.3 * truth


def test_scale_layout_and_dead_units_do_not_matter():
    first, second = layers(0, (3, 5, 2))
    bound = semidefinite_lipschitz_bound([first, second])
    assert semidefinite_lipschitz_bound([1e80 * first.T, 1e-80 * second.T]) == pytest.approx(bound, rel=1e-3)
    padded = [np.pad(first, ((0, 1), (0, 0))), np.pad(second, ((0, 0), (0, 1)))]
    assert semidefinite_lipschitz_bound(padded) == pytest.approx(bound, rel=1e-2)
    assert semidefinite_lipschitz_bound([first, 0 * second]) == 0


def test_square_layers_are_bounded_in_both_layouts():
    weights = layers(1, (3, 3, 3))
    assert semidefinite_lipschitz_bound(weights) >= max(steepest(weights), steepest([w.T for w in weights]))


def test_a_bias_is_refused():
    with pytest.raises(ValueError, match=r"weights\[1\] is a vector, as a bias is"):
        semidefinite_lipschitz_bound([np.ones((2, 3)), np.ones(2)])


@pytest.mark.parametrize("padding", ["valid", "same", "full"])
def test_a_convolutions_norm_bounds_that_of_its_matrix(padding):
    kernel = np.random.default_rng(0).normal(size=(3, 2, 3, 2))

    def apply(image):
        return np.ravel([sum(correlate(x, k, padding) for x, k in zip(image, each, strict=True)) for each in kernel])

    norm = np.linalg.norm([apply(unit.reshape(2, 7, 6)) for unit in np.eye(84)], 2)
    assert norm <= convolution_norm(kernel, (7, 6)) <= 1.2 * norm
