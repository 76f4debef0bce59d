"""The Sharpness Dimension of (S)GD from Hessian spectra, by rank and by the paper's three pooled estimators.

One step stretches an eigendirection of curvature α by |1 - ηα|. Definition 4.2 averages the logarithms of these
stretches over minibatches rank by rank. SD-SLQ, SD-KDE and SD-PS pool all minibatches into one density instead, which
measures a number that is never smaller, however many runs are made.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from lemmacheck.instruments.checks import Array, Floats, positive_number, whole_number
from lemmacheck.instruments.dynamical.quadrature import Rule
from lemmacheck.instruments.dynamical.sharpness import sharpness_dimension
from lemmacheck.instruments.dynamical.spectra import RESOLUTION, Spectra, exact_spectra
from lemmacheck.instruments.dynamical.uncertainty import Measurement, jackknife
from lemmacheck.instruments.dynamical.volumes import (
    balanced_mass,
    cut,
    exponents_of,
    half_width,
    merged,
    ranked_dimension,
)

# The ε in the paper's log(|1 - ηα| + ε), here a floor under the stretch so that a flat direction stays flat.
STRETCH_FLOOR = 1e-12
# A Gaussian kernel is integrated as this many slices of equal mass.
KERNEL_SLICES = 64
# In dimensions.
NEGLIGIBLE_DRIFT = 0.01


@dataclass(frozen=True)
class SpectralDimension(Measurement):
    """`error` covers the draw of minibatches and probes, what the Lanczos steps leave open, and any smoothing.

    `drift` is what the second half of the steps changed.
    """

    drift: float = 0.0


def sd_exact(hessians: Iterable[Array] | Array, learning_rate: float) -> SpectralDimension:
    """SD at one point, from its full Hessian or from one Hessian per minibatch."""
    return sd_rank_averaged(exact_spectra(hessians), learning_rate)


def sd_rank_averaged(spectra: Spectra, learning_rate: float) -> SpectralDimension:
    """SD with exponents averaged rank by rank, as it is defined. On exact spectra it is exact."""
    return _with_drift(spectra, learning_rate, _Estimate.by_rank)


def sd_slq(spectra: Spectra, learning_rate: float, *, bins: int | None = None) -> SpectralDimension:
    """The paper's SD-SLQ: the mass of the top of the pooled histogram of exponents whose total is 0.

    The paper gives no bin count. The default is the limit of fine bins.
    """
    if bins is None:
        return _with_drift(spectra, learning_rate, _Estimate.pooled)

    def binned(rule: Rule) -> float:
        counts, edges = np.histogram(
            _floored(rule.nodes, learning_rate), whole_number("bins", bins), weights=rule.masses
        )
        return balanced_mass((edges[:-1] + edges[1:]) / 2, counts)[0]

    return _with_drift(spectra, learning_rate, lambda found: found.smoothed(binned, always=True))


def sd_kde(spectra: Spectra, learning_rate: float, *, bandwidth: float | None = None) -> SpectralDimension:
    """The paper's SD-KDE: as SD-SLQ, after smoothing the exponents with a Gaussian.

    The default width is Scott's rule, or 0 if no direction expands, since smoothing would then invent some that do.
    """

    def estimate(rule: Rule) -> float:
        return balanced_mass(*_smoothed(_floored(rule.nodes, learning_rate), rule.masses, bandwidth))[0]

    return _with_drift(spectra, learning_rate, lambda found: found.smoothed(estimate, always=bandwidth is not None))


def sd_ps(
    spectra: Spectra, learning_rate: float, *, bandwidth: float | None = None, quantiles: int = 100_000
) -> SpectralDimension:
    """The paper's SD-PS: SD of a pseudo-spectrum, the quantiles of the pooled and smoothed density of eigenvalues.

    `bandwidth` is in units of curvature, with the default of `sd_kde`. There are never more quantiles than parameters.
    """
    quantiles = whole_number("quantiles", quantiles)

    def estimate(rule: Rule) -> float:
        count = min(quantiles, spectra.size)
        share = spectra.size / count
        nodes, masses = _smoothed(*rule, bandwidth)
        order = np.argsort(nodes)
        places = np.searchsorted(masses[order].cumsum(), (np.arange(count) + 0.5) * share)
        return share * sharpness_dimension(_floored(nodes[order[places]], learning_rate))

    return _with_drift(spectra, learning_rate, lambda found: found.smoothed(estimate, always=bandwidth is not None))


class _Estimate:
    """What the estimators share: the runs' spectra with their heavy nodes spread, ranked and pooled."""

    def __init__(self, spectra: Spectra, learning_rate: float) -> None:
        self.spectra, self.rate = spectra, learning_rate
        self.noise = np.array([1 / len(run) if run else 0 for run in spectra.recurrences] or [0])
        families = spectra.families(cut(_all_nodes(spectra), self.rate)[1])
        self.runs = [merged([family.mixture() for family in run]) for run in families]
        self.ranked = ranked_dimension(families, self.noise, spectra.size, self.rate)

    def by_rank(self) -> Measurement:
        """A probe miscounts the eigenvalues, and ranking takes that for a difference between minibatches.

        That lowers SD and pooling undoes it, so the value moves towards the pooled one as far as probes are to blame.
        """
        value, error = self.ranked.value, self.ranked.error
        if not self.noise.any() or len(self.runs) == 1:
            return self._measured(value, error)
        pooled, curvature = cut(merged(self.runs), self.rate)
        counts = self._counts_before(curvature)
        from_probes = max(0, 2 * self.noise.mean() * counts.mean() * (1 - counts.mean() / self.spectra.size))
        lift = max(pooled - value, 0) * from_probes / max(from_probes, counts.var(ddof=1), np.finfo(float).tiny)
        if self.ranked.expands:
            return self._measured(value + lift, np.hypot(error, lift / 2))
        # SD is a count of flat directions, and the band does not reach beyond the runs' own counts.
        miscount = min(np.sqrt(from_probes / len(counts)), half_width(len(counts)) * counts.std())
        return self._measured(value + lift, error + lift / 2 + miscount)

    def pooled(self) -> Measurement:
        found = jackknife(lambda kept: cut(merged([self.runs[run] for run in kept]), self.rate)[0], len(self.runs))
        return self._measured(found.value, max(found.error, self.ranked.error))

    def smoothed(self, estimate: Callable[[Rule], float], *, always: bool) -> Measurement:
        """Two errors cover the distance to the pooled SD, which is what the smoothed estimators aim at."""
        pooled, rule = self.pooled(), _all_nodes(self.spectra)
        if not always and exponents_of(rule.nodes, self.rate).max() <= 0:
            return pooled
        value = float(estimate(rule))
        return self._measured(value, pooled.error + abs(value - pooled.value) / 2)

    def _counts_before(self, curvature: float) -> Floats:
        """Each run's number of directions that contract less than those of this curvature."""
        level = exponents_of(np.array(curvature), self.rate) * (1 - 1e-9)
        return np.array([rule.masses[exponents_of(rule.nodes, self.rate) > level].sum() for rule in self.runs])

    def _measured(self, value: float, error: float) -> Measurement:
        warnings = []
        if len(self.runs) == 1:
            error, warnings = np.nan, ["one sample gives no standard error"]
        least, most = self.ranked.unresolved
        if most - least > 1 + 2 * RESOLUTION * min(value, self.spectra.size - value):
            warnings.append(f"the Lanczos steps only place it between {least:,.0f} and {most:,.0f}: take more steps")
        return Measurement(float(value), float(error), "; ".join(warnings))


def _with_drift(spectra: Spectra, rate: float, measure: Callable[[_Estimate], Measurement]) -> SpectralDimension:
    if not isinstance(spectra, Spectra):
        raise TypeError(f"spectra must come from lanczos_spectra or exact_spectra, not be a {type(spectra).__name__}")
    rate = positive_number("learning_rate", rate)
    estimate = _Estimate(spectra, rate)
    found = measure(estimate)
    drift = 0.0 if spectra.coarse is None else found.value - measure(_Estimate(spectra.coarse, rate)).value
    settled = np.ptp(estimate.ranked.unresolved) <= 0.01 * abs(drift)
    if not (found.warning or settled) and abs(drift) > max(2 * found.error, NEGLIGIBLE_DRIFT):
        warning = f"the second half of the Lanczos steps moved it by {drift:+.3g}: take more steps"
        return SpectralDimension(found.value, found.error, warning, drift)
    return SpectralDimension(found.value, found.error, found.warning, drift)


def _all_nodes(spectra: Spectra) -> Rule:
    return Rule(spectra.nodes.ravel(), spectra.masses.ravel() / len(spectra.masses))


def _floored(curvatures: Floats, learning_rate: float) -> Floats:
    return np.maximum(exponents_of(curvatures, learning_rate), np.log(STRETCH_FLOOR))


def _smoothed(values: Floats, masses: Floats, bandwidth: float | None) -> tuple[Floats, Floats]:
    """Each atom spread over the slices of a Gaussian."""
    if bandwidth is None:
        shares = masses / masses.sum()
        width = np.sqrt(shares @ (values - shares @ values) ** 2) * (shares @ shares) ** 0.2
    else:
        width = positive_number("bandwidth", bandwidth)
    return np.add.outer(values, width * _slice_means()).ravel(), np.repeat(masses / KERNEL_SLICES, KERNEL_SLICES)


@cache
def _slice_means() -> Floats:
    from scipy.special import ndtri

    density_at_cuts = np.exp(-(ndtri(np.linspace(0, 1, KERNEL_SLICES + 1)) ** 2) / 2) / np.sqrt(2 * np.pi)
    return -KERNEL_SLICES * np.diff(density_at_cuts)
