"""Labelled subsets of Euclidean space, made of segments or boxes so that a margin is an exact distance to a set.

A finite sample of a domain would not do, since it is disconnected whatever the domain is.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lemmacheck.claims.python.choices import Choose, generator
from lemmacheck.claims.python.runs import assume

from .clouds import LabelledCloud
from .numbers import Size, size

_EXTENT = 10


@dataclass(frozen=True)
class Domain:
    """A union of pieces with labels 1 and -1. Piece k runs from `starts[k]` to `ends[k]`: a segment, or a box.

    Pieces with different labels share at most boundary points, where the margin is 0. `points` are some points of
    the domain, and `pieces` tells which piece each lies in.
    """

    kind: str
    starts: Any
    ends: Any
    piece_labels: np.ndarray
    points: Any
    pieces: np.ndarray

    @cached_property
    def labels(self) -> np.ndarray:
        return self.piece_labels[self.pieces]

    @cached_property
    def distances(self) -> Any:
        return LabelledCloud(self.points, self.labels).distances

    def margins(self) -> Any:
        """h(x) at each of `points`: the distance to the set of all points with the other label."""
        rows = []
        for point, label in zip(self.points, self.labels, strict=True):
            other = self.piece_labels != label
            nearest = _nearest(self.kind, point, self.starts[other], self.ends[other])
            rows.append(np.min(np.linalg.norm(nearest - point, axis=1)))
        return np.stack(rows)

    def signed_distance(self) -> Any:
        """d_f(x) = f(x) h(x) at each of `points`."""
        return self.margins() * self.labels


def _nearest(kind: str, point: Any, starts: Any, ends: Any) -> Any:
    if kind == "boxes":
        return np.minimum(np.maximum(point, starts), ends)
    along = ends - starts
    share = np.sum((point - starts) * along, axis=1) / np.sum(along**2, axis=1)
    return starts + np.clip(share, 0, 1)[:, None] * along


def _lengths(choose: Choose, name: str, shape: int | tuple[int, ...]) -> Any:
    lengths = choose.reals(name, shape, 0, _EXTENT)
    assume(lengths > 0)
    return lengths


def _two_labels(choose: Choose, count: int) -> np.ndarray:
    labels = choose.labels("labels", count)
    assume(labels.min() < labels.max())
    return labels


def _with_points(choose: Choose, kind: str, starts: Any, ends: Any, labels: np.ndarray, n: Size) -> Domain:
    count = size(choose, "n", n)
    pieces = choose.labels("in_piece", count, range(len(labels)))
    shares = choose.reals("along", (count, starts.shape[1] if kind == "boxes" else 1), 0, 1)
    return Domain(kind, starts, ends, labels, starts[pieces] + shares * (ends - starts)[pieces], pieces)


@generator
def convex_domains(choose: Choose, *, d: Size = (1, 3), cuts: Size = (1, 2), n: Size = 2) -> Domain:
    """A box, cut into a grid of labelled cells by `cuts` planes across each of its first two axes."""
    dimension = size(choose, "d", d)
    cells = [size(choose, "cuts", cuts) + 1] * min(dimension, 2) + [1] * (dimension - 2)
    widths = [_lengths(choose, f"widths{axis}", count) for axis, count in enumerate(cells)]
    grid = np.indices(cells).reshape(dimension, -1)
    ends = np.stack([np.cumsum(width)[at] for width, at in zip(widths, grid, strict=True)], axis=1)
    starts = ends - np.stack([width[at] for width, at in zip(widths, grid, strict=True)], axis=1)
    return _with_points(choose, "boxes", starts, ends, _two_labels(choose, grid.shape[1]), n)


@generator
def path_connected_domains(choose: Choose, *, segments: Size = (2, 5), n: Size = 2) -> Domain:
    """A path of labelled segments in the plane that bends at least once. It runs left to right, so it never crosses."""
    count = size(choose, "segments", segments, least=2)
    right, up = _lengths(choose, "right", count), choose.reals("up", count, -_EXTENT, _EXTENT)
    assume(right[0] * up[1] != up[0] * right[1])
    corners = np.cumsum(np.stack([np.append(0, right), np.append(0, up)], axis=1), axis=0)
    return _with_points(choose, "segments", corners[:-1], corners[1:], _two_labels(choose, count), n)


@generator
def disconnected_domains(choose: Choose, *, d: Size = (1, 3), boxes: Size = (2, 4), n: Size = 2) -> Domain:
    """Labelled boxes with gaps between them along the first axis."""
    dimension, count = size(choose, "d", d), size(choose, "boxes", boxes, least=2)
    widths, gaps = _lengths(choose, "widths", (count, dimension)), _lengths(choose, "gaps", count - 1)
    first = np.cumsum(np.append(0, widths[:-1, 0] + gaps))
    starts = np.column_stack([first, choose.reals("shifts", (count, dimension - 1), -_EXTENT, _EXTENT)])
    return _with_points(choose, "boxes", starts, starts + widths, _two_labels(choose, count), n)
