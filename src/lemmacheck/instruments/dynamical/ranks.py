"""Kendall's coefficient between a complexity measure and the generalisation gap, plain and granulated."""

from dataclasses import dataclass, field

import numpy as np

from lemmacheck.instruments.checks import Array, Floats, real_array
from lemmacheck.instruments.dynamical.uncertainty import Measurement, jackknife


@dataclass(frozen=True)
class GranulatedKendall(Measurement):
    """The mean of `by_axis`, which holds one coefficient per hyperparameter. `skipped` lines had no coefficient."""

    by_axis: tuple[float, ...] = field(kw_only=True)
    skipped: int = field(kw_only=True)


def kendall(measure: Array, gap: Array) -> Measurement:
    """Kendall's τ-b over all entries of two arrays of one shape. It is NaN, with a warning, if either is constant."""
    measure, gap = (array.ravel() for array in _paired(measure, gap))
    if np.isnan(_tau(measure, gap)):
        return Measurement(np.nan, np.nan, "a constant has no ranking")
    return jackknife(lambda kept: _tau(measure[kept], gap[kept]), len(gap))


def granulated_kendall(measure: Array, gap: Array) -> GranulatedKendall:
    """Jiang et al.'s Ψ on a grid with one axis per hyperparameter: τ along each line, averaged by axis, then overall.

    A line on which either array is constant has no τ and is skipped. The error treats the lines as independent.
    """
    measure, gap = _paired(measure, gap)
    if min(gap.shape, default=0) < 2:
        raise ValueError(f"each axis of the grid needs two values or more, but its shape is {gap.shape}")
    means, variances, skipped = [], [], 0
    for axis, length in enumerate(gap.shape):
        lines = (np.moveaxis(array, axis, -1).reshape(-1, length) for array in (measure, gap))
        taus = np.array(list(map(_tau, *lines)))
        skipped += int(np.isnan(taus).sum())
        taus = taus[~np.isnan(taus)]
        means.append(float(taus.mean()) if len(taus) else np.nan)
        variances.append(taus.var(ddof=1) / len(taus) if len(taus) > 1 else np.nan)
    warning = f"{skipped} line(s) skipped, on which the measure or the gap is constant" if skipped else ""
    error = float(np.sqrt(sum(variances))) / gap.ndim
    return GranulatedKendall(float(np.mean(means)), error, warning, by_axis=tuple(means), skipped=skipped)


def _paired(measure: Array, gap: Array) -> tuple[Floats, Floats]:
    measure, gap = real_array("measure", measure), real_array("gap", gap)
    if measure.shape != gap.shape:
        raise ValueError(f"shapes must match, but measure has {measure.shape} and gap has {gap.shape}")
    return measure, gap


def _tau(left: Floats, right: Floats) -> float:
    from scipy.stats import kendalltau

    return float(kendalltau(left, right).statistic) if np.ptp(left) and np.ptp(right) else np.nan
