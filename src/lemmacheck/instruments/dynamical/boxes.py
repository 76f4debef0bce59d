"""The box-counting dimension of a point cloud, fitted over the scales that the cloud resolves."""

from dataclasses import dataclass, field

import numpy as np

from lemmacheck.instruments.checks import Array, Floats, real_array
from lemmacheck.instruments.dynamical.uncertainty import Measurement

GRIDS = 4
# With fewer points per box than this, the count reflects the sample and no longer the set.
POINTS_PER_BOX = 10
# Boxes are never smaller than this share of the largest coordinate: below it lies rounding.
RESOLUTION = 1e-12


@dataclass(frozen=True)
class BoxDimension(Measurement):
    """`counts[i]` boxes of side `sides[i]` meet the cloud. `error` is the standard error of the local slopes."""

    sides: Floats = field(kw_only=True, repr=False)
    counts: Floats = field(kw_only=True, repr=False)


def box_dimension(points: Array, *, sides: Array | None = None, seed: int = 0) -> BoxDimension:
    """The slope of log N(δ) against log(1/δ), where N is the least count over a few randomly shifted grids.

    By default δ halves from an eighth of the cloud's extent for as long as a box holds ten points on average. A finite
    sample misses the thinnest parts of a set, so the value tends to be low, by more than its error shows.
    """
    points = real_array("points", points, ndim=2)
    extent, finest = np.ptp(points, axis=0).max(), RESOLUTION * np.abs(points).max()
    if extent <= 64 * finest:
        return BoxDimension(0.0, 0.0, sides=np.empty(0), counts=np.empty(0))
    points = points - points.min(axis=0)
    shifts = np.random.default_rng(seed).random((GRIDS, points.shape[1]))
    # One grid is flush with the cloud, so that a solid block is not charged for a rim of half-empty boxes.
    shifts[0] = 0
    if sides is None:
        sides, counts = _resolved_scales(points, extent * (1 + 1e-9) / 8, finest, shifts)
    else:
        sides = np.unique(real_array("sides", sides, ndim=1))[::-1]
        if len(sides) < 3 or sides[-1] < finest:
            raise ValueError(f"sides must hold three different lengths or more, each above {finest:.1e}, not {sides}")
        counts = np.array([_count(points, side, shifts) for side in sides], dtype=np.float64)
    slopes = -np.diff(np.log(counts)) / np.diff(np.log(sides))
    if counts[-1] * POINTS_PER_BOX > len(points):
        warning = "too few points for the smallest boxes, so the value is too low"
    elif np.ptp(slopes) > 0.5:
        warning = f"no single power law: the local slope runs from {slopes.min():.2f} to {slopes.max():.2f}"
    else:
        warning = ""
    value, error = -np.polyfit(np.log(sides), np.log(counts), 1)[0], slopes.std(ddof=1) / np.sqrt(len(slopes))
    return BoxDimension(float(value), float(error), warning, sides=sides, counts=counts)


def _resolved_scales(points: Floats, side: float, finest: float, shifts: Floats) -> tuple[Floats, Floats]:
    sides: list[float] = []
    counts: list[int] = []
    while side > finest:
        count = _count(points, side, shifts)
        if len(sides) >= 3 and count * POINTS_PER_BOX > len(points):
            break
        sides.append(side)
        counts.append(count)
        side /= 2
    return np.array(sides), np.array(counts, dtype=np.float64)


def _count(points: Floats, side: float, shifts: Floats) -> int:
    return min(_distinct_rows((points / side + shift).astype(np.int64)) for shift in shifts)


def _distinct_rows(cells: np.ndarray) -> int:
    spans = cells.max(axis=0) + 1
    if np.log2(spans).sum() > 62:
        return len(np.unique(cells, axis=0))
    # One integer per cell sorts many times faster than rows do.
    keys = np.sort(cells @ np.cumprod([1, *spans[:-1]]))
    return 1 + int(np.count_nonzero(np.diff(keys)))
