"""SD from Lanczos quadrature where it is hard: singular Hessians, and a huge bulk near 0."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from lemmacheck.instruments import lanczos_spectra, sd_kde, sd_ps, sd_rank_averaged, sd_slq

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "sd_coverage.py"))
ESTIMATORS = [sd_rank_averaged, sd_slq, sd_kde, sd_ps]
POWER_LAW = 10 / np.arange(1, 201) ** 2


def diagonal(curvatures, runs=3, **options):
    return lanczos_spectra([curvatures.__mul__] * runs, size=len(curvatures), **options)


@pytest.mark.parametrize("flat", [0, 300, 5000, 50_000])
def test_every_estimator_counts_the_flat_directions_by_default(flat):
    spectra = diagonal(np.pad(POWER_LAW, (0, flat)), runs=2)
    for estimator in ESTIMATORS:
        found = estimator(spectra, 0.1)
        assert (found.value, found.warning) == (pytest.approx(flat, abs=1), "")
        assert found.error <= 1


def test_softmax_regression_is_flat_beyond_the_rank_of_a_batch():
    rng = np.random.default_rng(0)

    def hessian():
        inputs, chances = rng.normal(size=(32, 64)) / np.arange(1, 65), softmax(2 * rng.normal(size=(32, 10)), axis=1)
        curvatures = chances[:, :, None] * (np.eye(10) - chances[:, None, :])
        return np.einsum("bi,bj,bkl->ikjl", inputs, inputs, curvatures / 32, optimize=True).reshape(640, 640)

    found = sd_rank_averaged(lanczos_spectra([hessian(), hessian()]), 0.1)
    assert (found.value, found.error) == (640 - 32 * 9, 0)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(("least", "truth"), [(0, 800), (1e-9, 0)])
def test_steps_that_cannot_tell_flat_from_nearly_flat_cover_both(estimator, least, truth):
    found = estimator(diagonal(np.append(POWER_LAW, np.full(800, least)), steps=30), 0.1)
    assert abs(found.value - truth) <= 2 * found.error < 1000
    assert "take more steps" in found.warning


@pytest.mark.parametrize("estimator", [sd_kde, sd_ps])
@pytest.mark.parametrize(("rate", "bandwidth"), [(0.1, 0.05), (0.21, None)])
def test_the_error_covers_what_smoothing_adds(estimator, rate, bandwidth):
    spectra = diagonal(10 / np.arange(1, 301))
    found, truth = estimator(spectra, rate, bandwidth=bandwidth), sd_rank_averaged(spectra, rate).value
    assert 10 < found.value - truth <= 2 * found.error + 1e-6


def test_a_huge_bulk_gets_the_steps_for_a_small_error():
    size, truth, miss, error = BENCHMARK["trial"]("huge bulk, like a transformer's", seed=0, runs=4, steps=None)
    assert miss <= 2 * error <= 0.5 * (size - truth)


def test_two_errors_cover_the_truth_on_a_slice_of_the_benchmark():
    kinds = [kind for kind in BENCHMARK["TUNED"] | BENCHMARK["UNTUNED"] if "huge" not in kind]
    assert np.mean([BENCHMARK["coverage"](kind, trials=3, runs=6, steps=40).share for kind in kinds]) >= 0.9
