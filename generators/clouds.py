"""Finite sets of labelled points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lemmacheck.claims.python.choices import Choose, generator
from lemmacheck.claims.python.runs import assume
from lemmacheck.claims.python.traced import pairwise_distances

from .numbers import Size, size

PATTERNS = ("generic", "duplicates", "ties", "near-collinear", "many scales")


@dataclass(frozen=True)
class LabelledCloud:
    """`points` has shape (n, d). At least two labels occur, and points that coincide have the same one."""

    points: Any
    labels: np.ndarray

    @cached_property
    def distances(self) -> Any:
        return pairwise_distances(self.points)


@generator
def labelled_clouds(
    choose: Choose,
    *,
    n: Size = (2, 12),
    d: Size = (1, 4),
    classes: int = 2,
    patterns: Sequence[str] = PATTERNS,
    distinct: bool = False,
) -> LabelledCloud:
    """Clouds of n points in dimension d. Labels are 1 and -1, or 0, 1, 2, ... for more than two classes.

    With `distinct` no two points coincide, so a claim may divide by their distances.
    """
    if classes < 2 or not set(patterns) <= set(PATTERNS):
        raise ValueError(f"a cloud needs at least 2 classes, and patterns among {', '.join(PATTERNS)}")
    count, dimension = size(choose, "n", n, least=2), size(choose, "d", d)
    pattern = choose.option("pattern", [name for name in patterns if not (distinct and name == "duplicates")])
    repeats = (count - 1) // 2 if pattern == "duplicates" else 0
    labels = choose.labels("labels", count - repeats, (1, -1) if classes == 2 else range(classes))
    assume(len(set(labels.tolist())) > 1)
    points = _arranged(choose, pattern, choose.reals("points", (count - repeats, dimension), -1000, 1000))
    rows = np.arange(count) % (count - repeats)
    cloud = LabelledCloud(points[rows], labels[rows])
    ranks = np.arange(count) if distinct else cloud.labels
    assume(cloud.distances[ranks[:, None] < ranks] > 0)
    return cloud


def _arranged(choose: Choose, pattern: str, points: Any) -> Any:
    if pattern == "ties":
        # A small lattice has many equal distances.
        return np.floor(points) % 4 + 4 * (np.arange(len(points))[:, None] // 3)
    if pattern == "near-collinear":
        flatness = 10 ** choose.integer("flatness", 1, 12)
        return points[:, :1] + points * (np.arange(points.shape[1]) > 0) / flatness
    if pattern == "many scales":
        return points / 1000 ** choose.labels("scales", len(points), range(5))[:, None]
    return points
