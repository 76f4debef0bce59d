"""The Sharpness Dimension of (S)GD from Hessian spectra, by rank and by the paper's three pooled estimators.

One step stretches an eigendirection of curvature α by |1 - ηα|. Definition 4.2 averages the logarithms of these
stretches over minibatches rank by rank. SD-SLQ, SD-KDE and SD-PS pool all minibatches into one density instead, which
measures a number that is never smaller, however many runs are made.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from lemmacheck.instruments.checks import Array, Floats, positive_number, whole_number
from lemmacheck.instruments.dynamical.sharpness import sharpness_dimension
from lemmacheck.instruments.dynamical.spectra import Spectra, exact_spectra
from lemmacheck.instruments.dynamical.uncertainty import Measurement, jackknife

# The ε in the paper's log(|1 - ηα| + ε).
STRETCH_FLOOR = 1e-12
# A Gaussian kernel is integrated as this many slices of equal mass.
KERNEL_SLICES = 64
# In dimensions.
NEGLIGIBLE_DRIFT = 0.01


@dataclass(frozen=True)
class SpectralDimension(Measurement):
    """`error` covers the draw of minibatches and probes. `drift` is what the second half of the Lanczos steps changed.

    Too few steps bias the value. A drift well above the error shows that, though a small one does not rule it out.
    """

    drift: float = 0.0


def sd_exact(hessians: Iterable[Array] | Array, learning_rate: float) -> SpectralDimension:
    """SD at one point, from its full Hessian or from one Hessian per minibatch."""
    return sd_rank_averaged(exact_spectra(hessians), learning_rate)


def sd_rank_averaged(spectra: Spectra, learning_rate: float) -> SpectralDimension:
    """SD with exponents averaged rank by rank, as it is defined. On exact spectra it is exact."""

    def estimate(nodes: Floats, masses: Floats) -> float:
        exponents = _exponents(nodes, learning_rate, floor=0)
        order = np.argsort(-exponents, axis=1)
        exponents, masses = np.take_along_axis(exponents, order, 1), np.take_along_axis(masses, order, 1)
        # Rounded, so that an atom which should end at a whole rank does not spill into the next.
        ends = np.round(masses.cumsum(axis=1), 9)
        starts = np.pad(ends[:, :-1], ((0, 0), (1, 0)))

        def partial_sum(rank: int) -> float:
            taken = np.clip(rank, starts, ends) - starts
            return float(exponents[taken > 0] @ taken[taken > 0])

        # Partial sums are concave in the rank and start from 0, so they turn negative at most once.
        last = bisect_left(range(1, spectra.size + 1), True, key=lambda rank: partial_sum(rank) < 0)
        if last == spectra.size:
            return last
        return last + partial_sum(last) / (partial_sum(last) - partial_sum(last + 1))

    return _measured(spectra, estimate)


def sd_slq(spectra: Spectra, learning_rate: float, *, bins: int | None = None) -> SpectralDimension:
    """The paper's SD-SLQ: the mass of the top of the pooled histogram of exponents whose total is 0.

    The paper gives no bin count. The default is the limit of fine bins, in which each node is its own.
    """

    def estimate(nodes: Floats, masses: Floats) -> float:
        exponents, masses = _exponents(nodes, learning_rate).ravel(), masses.ravel() / len(masses)
        if bins is not None:
            masses, edges = np.histogram(exponents, whole_number("bins", bins), weights=masses)
            exponents = (edges[:-1] + edges[1:]) / 2
        return _balanced_mass(exponents, masses)

    return _measured(spectra, estimate)


def sd_kde(spectra: Spectra, learning_rate: float, *, bandwidth: float | None = None) -> SpectralDimension:
    """The paper's SD-KDE: as SD-SLQ, after smoothing the exponents with a Gaussian (default width: Scott's rule)."""

    def estimate(nodes: Floats, masses: Floats) -> float:
        return _balanced_mass(*_smoothed(_exponents(nodes, learning_rate), masses, bandwidth))

    return _measured(spectra, estimate)


def sd_ps(
    spectra: Spectra, learning_rate: float, *, bandwidth: float | None = None, quantiles: int = 100_000
) -> SpectralDimension:
    """The paper's SD-PS: SD of a pseudo-spectrum, the quantiles of the pooled and smoothed density of eigenvalues.

    `bandwidth` is in units of curvature (default: Scott's rule). There are never more quantiles than parameters.
    """
    count = min(whole_number("quantiles", quantiles), spectra.size)
    share = spectra.size / count

    def estimate(nodes: Floats, masses: Floats) -> float:
        nodes, masses = _smoothed(nodes, masses, bandwidth)
        order = np.argsort(nodes)
        places = np.searchsorted(masses[order].cumsum(), (np.arange(count) + 0.5) * share)
        return share * sharpness_dimension(_exponents(nodes[order[places]], learning_rate))

    return _measured(spectra, estimate)


def _measured(spectra: Spectra, estimate: Callable[[Floats, Floats], float]) -> SpectralDimension:
    if not isinstance(spectra, Spectra):
        raise TypeError(f"spectra must come from lanczos_spectra or exact_spectra, not be a {type(spectra).__name__}")
    found = jackknife(lambda runs: estimate(spectra.nodes[runs], spectra.masses[runs]), len(spectra.nodes))
    coarse = spectra.coarse
    drift = 0.0 if coarse is None else float(found.value - estimate(coarse.nodes, coarse.masses))
    warnings = [found.warning] if found.warning else []
    if abs(drift) > np.fmax(2 * found.error, NEGLIGIBLE_DRIFT):
        warnings.append(f"the second half of the Lanczos steps moved it by {drift:+.3g}: take more steps")
    return SpectralDimension(found.value, found.error, "; ".join(warnings), drift)


def _exponents(curvatures: Floats, learning_rate: float, floor: float = STRETCH_FLOOR) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(np.abs(1 - positive_number("learning_rate", learning_rate) * curvatures) + floor)


def _balanced_mass(exponents: Floats, masses: Floats) -> float:
    """The largest mass, taken from the top down, whose exponents add up to at least 0."""
    order = np.argsort(-exponents)
    exponents, masses = exponents[order], masses[order]
    totals = np.cumsum(exponents * masses)
    if totals[-1] >= 0:
        return float(masses.sum())
    crossing = np.argmax(totals < 0)
    return max(0.0, float(masses[: crossing + 1].sum() - totals[crossing] / exponents[crossing]))


def _smoothed(values: Floats, masses: Floats, bandwidth: float | None) -> tuple[Floats, Floats]:
    """The runs pooled into one list of atoms, with each atom spread over the slices of a Gaussian."""
    values, masses = values.ravel(), masses.ravel() / len(masses)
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
