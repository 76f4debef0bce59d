"""Random dynamical systems: pullback attractors and Lyapunov spectra.

A system is a function `step(points, draw)` that moves every row of `points` under one shared draw of the noise. The
noise is a sequence of draws, oldest first: arrays, minibatches or anything else. A map without noise ignores the draw,
and takes `range(steps)` for its noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from lemmacheck.instruments.checks import Array, Floats, real_array, whole_number
from lemmacheck.instruments.dynamical.sharpness import sharpness_dimension
from lemmacheck.instruments.dynamical.uncertainty import JACKKNIFE_GROUPS, Measurement, jackknife

Step: TypeAlias = Callable[[Floats, Any], Array]
Noise: TypeAlias = Sequence[Any] | np.ndarray

# Particles that are released halfway through, to see whether the cloud has forgotten its start.
LATECOMERS = 1000
# An exponent this near to 0 is 0 up to rounding.
FLAT_RATE = 1e-12


@dataclass(frozen=True)
class Attractor:
    """The particles that stayed finite, and the number that `escaped`.

    `drift` is the greatest distance from a particle released halfway through the noise to the nearest of `points`.
    Unless it is small beside the attractor, use a longer noise or more particles.
    """

    points: Floats = field(repr=False)
    escaped: int
    drift: float


@dataclass(frozen=True)
class LyapunovSpectrum:
    """Exponents per step, largest first, with their standard errors. Orbits that `escaped` are left out."""

    exponents: Floats
    errors: Floats
    kaplan_yorke: Measurement
    escaped: int


def pullback_attractor(step: Step, particles: Array, noise: Noise) -> Attractor:
    """Where `particles`, released len(noise) steps in the past, are now: a sample of the attractor A(ω)."""
    from scipy.spatial import KDTree

    particles = real_array("particles", particles, ndim=2)
    steps = whole_number("the length of noise", len(noise), least=2)
    points = _survivors(step, particles, noise, range(steps))
    _require_survivors(points)
    late = _survivors(step, particles[:: -(-len(particles) // LATECOMERS)], noise, range(steps // 2, steps))
    # Splitting at midpoints stays fast on a cloud that has collapsed to a few places.
    distances = KDTree(points, balanced_tree=False).query(late)[0]
    return Attractor(points, len(particles) - len(points), float(distances.max()) if len(late) else np.inf)


def lyapunov_spectrum(
    step: Step, jacobian: Step, starts: Array, noise: Noise, *, burn_in: int | None = None
) -> LyapunovSpectrum:
    """All Lyapunov exponents by repeated QR, averaged over the orbits of `starts`, which is one point or one per row.

    `jacobian(points, draw)` has shape (points, d, d). The first `burn_in` steps (default: a tenth) are not counted.
    Errors come from blocks of time, since orbits that share their noise are not independent.
    """
    points = np.array(real_array("starts", starts, ndim=(1, 2)), ndmin=2)
    count, dimension = points.shape
    burn_in = len(noise) // 10 if burn_in is None else whole_number("burn_in", burn_in, least=0)
    counted = whole_number("the length of noise after the burn-in", len(noise) - burn_in, least=JACKKNIFE_GROUPS)
    blocks = np.arange(counted) * JACKKNIFE_GROUPS // counted
    frames = np.tile(np.eye(dimension), (count, 1, 1))
    growth = np.zeros((count, JACKKNIFE_GROUPS, dimension))
    for time, draw in enumerate(noise):
        jacobians = _applied("jacobian", jacobian, points, draw, (len(points), dimension, dimension))
        points = _applied("step", step, points, draw, points.shape)
        alive = np.isfinite(points).all(axis=1) & np.isfinite(jacobians).all(axis=(1, 2))
        if not alive.all():
            points, jacobians, frames, growth = points[alive], jacobians[alive], frames[alive], growth[alive]
            _require_survivors(points)
        with np.errstate(all="ignore"):
            frames, triangles = np.linalg.qr(jacobians @ frames)
            if time >= burn_in:
                growth[:, blocks[time - burn_in]] += np.log(np.abs(np.diagonal(triangles, axis1=1, axis2=2)))
    # Each orbit is ranked on its own, because a diagonal Jacobian never mixes the axes into order.
    order = np.argsort(-growth.sum(axis=1, keepdims=True), axis=2)
    lengths = np.bincount(blocks)
    rates = np.take_along_axis(growth, order, axis=2).mean(axis=0) / lengths[:, None]

    def exponents(kept: Any) -> Floats:
        return np.average(rates[kept], axis=0, weights=lengths[kept])

    with np.errstate(invalid="ignore"):
        errors = rates.std(axis=0, ddof=1) / np.sqrt(len(rates))
    found = exponents(slice(None))
    # The dimension jumps where the top exponent is 0, as it is along a flat direction or a closed orbit.
    flat = np.abs(found) <= 2 * errors + FLAT_RATE
    flat &= flat[0]
    kaplan_yorke = jackknife(lambda kept: sharpness_dimension(np.where(flat, 0, exponents(kept))), len(rates))
    if np.any(errors[flat] > FLAT_RATE):
        doubt = "the top exponent is 0 within its error, and the dimension is 0 if it is negative"
        kaplan_yorke = Measurement(kaplan_yorke.value, kaplan_yorke.value / 2, doubt)
    return LyapunovSpectrum(found, errors, kaplan_yorke, count - len(points))


def _survivors(step: Step, points: Floats, noise: Noise, times: range) -> Floats:
    points = points.copy()
    for time in times:
        points = _applied("step", step, points, noise[time], points.shape)
        if not np.isfinite(points).all():
            points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            break
    return points


def _applied(name: str, function: Step, points: Floats, draw: Any, shape: tuple[int, ...]) -> Floats:
    # An orbit that overflows is counted as escaped, which says more than NumPy's warning.
    with np.errstate(over="ignore", invalid="ignore"):
        result = np.asarray(function(points, draw), dtype=np.float64)
    if result.shape != shape:
        raise ValueError(f"{name} must return shape {shape} for points of shape {points.shape}, not {result.shape}")
    return result


def _require_survivors(points: Floats) -> None:
    if not len(points):
        raise ValueError("every orbit reached infinity or NaN; check the noise, or start nearer to the attractor")
