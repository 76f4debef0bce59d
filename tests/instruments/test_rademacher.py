"""Rademacher complexity against its definition and closed forms."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from lemmacheck.instruments import rademacher_complexity, rademacher_fraction, sampled_rademacher_complexity


def two_constants(n):
    """The class {+1, -1}, and its complexity E|Σσ|/n."""
    return [[1] * n, [-1] * n], Fraction(math.comb(n - 1, (n - 1) // 2), 2 ** (n - 1))


def test_the_worked_examples():
    assert rademacher_fraction(list(product([-1, 1], repeat=4))) == 1
    assert rademacher_fraction([[1] * 4, [-1] * 4]) == Fraction(3, 8)
    assert rademacher_fraction([[1]]) == 1
    assert rademacher_fraction([[1]], absolute=False) == 0


@pytest.mark.parametrize("absolute", [True, False])
@pytest.mark.parametrize(
    ("functions", "n", "size"), [(1, 1, 1), (3, 2, 64), (6, 10, 1), (3000, 9, 20), (4, 5, 2**31), (2, 3, 0)]
)
def test_enumeration_equals_the_definition(functions, n, size, absolute):
    values = np.random.default_rng(n).integers(-size, size + 1, size=(functions, n))
    values[0] = size
    sums = np.array(list(product([-1, 1], repeat=n))) @ values.T
    expected = Fraction(int((np.abs(sums) if absolute else sums).max(axis=1).sum()), n * 2**n)
    assert rademacher_fraction(values, absolute=absolute) == expected
    assert rademacher_complexity(values / 7, absolute=absolute) == pytest.approx(expected / 7)


def test_24_points_are_exact():
    values, expected = two_constants(24)
    assert rademacher_fraction(values) == expected
    assert rademacher_complexity(values, absolute=False) == pytest.approx(expected)


@pytest.mark.parametrize("absolute", [True, False])
def test_sampling_finds_the_closed_form_within_its_error(absolute):
    values, expected = two_constants(500)
    estimate = sampled_rademacher_complexity(values, absolute=absolute)
    assert abs(estimate.value - expected) < 4 * estimate.error < 0.04 * expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rademacher_complexity(np.ones((2, 25))), "sampled_rademacher_complexity"),
        (lambda: rademacher_complexity(np.ones((5000, 24))), "too many"),
        (lambda: rademacher_complexity([1, -1]), "2 dimension"),
        (lambda: rademacher_fraction([[0.5]]), "integers"),
        (lambda: sampled_rademacher_complexity([[1]], samples=1), "samples"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
