"""A few shapes that SVG and TikZ both have, and a chart made of them. y grows downwards."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

WIDTH, HEIGHT = 420, 260
SERIES = ("first", "second", "third", "fourth")
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, WIDTH - 18, 30, HEIGHT - 42
_LETTER_WIDTH = 6.6


class Shade(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    style: str


class Line(NamedTuple):
    points: Sequence[tuple[float, float]]
    style: str


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    style: str


class Label(NamedTuple):
    x: float
    y: float
    text: str
    anchor: str


Drawing: TypeAlias = list[Shade | Line | Dot | Label]


@dataclass(frozen=True)
class Axis:
    """`low` and `high` are logarithms where `log` is set."""

    low: float
    high: float
    log: bool = False
    whole: bool = False

    @classmethod
    def around(cls, values: np.ndarray, margin: float = 0.06, log: bool | None = None) -> "Axis":
        """Logarithmic, unless told, where the values are positive and span more than two decades or so."""
        values = values[np.isfinite(values)]
        log = bool(values.min() > 0 and values.max() > 200 * values.min()) if log is None else log
        low, high = (math.log10(end) if log else float(end) for end in (values.min(), values.max()))
        room = (high - low) * margin if high - low > 1e-13 * abs(high) + 1e-300 else abs(low) / 2 or 1
        return cls(low - room, high + room, log, whole=bool(np.all(values == np.round(values))))

    def share(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return ((np.log10(values) if self.log else values) - self.low) / (self.high - self.low)

    def ticks(self) -> Iterator[tuple[float, str]]:
        rough = (self.high - self.low) / 5
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        step = max(step, 1) if self.log or (self.whole and self.high - self.low > 1) else step
        digits = max(3, math.ceil(math.log10(max(abs(self.low), abs(self.high)) / step)) + 1)
        for k in range(math.ceil(self.low / step), math.floor(self.high / step) + 1):
            text = (
                f"1e{k * step:.0f}"
                if self.log and abs(k * step) > 3
                else f"{10 ** (k * step) if self.log else k * step:.{max(digits, 5)}g}"
            )
            text = text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")
            yield (k * step - self.low) / (self.high - self.low), text


class Chart:
    def __init__(self, x: Axis, y: Axis, x_name: str) -> None:
        self.x, self.y = x, y
        self.behind: Drawing = []
        self.shapes: Drawing = [Line([(_LEFT, _TOP), (_LEFT, _BOTTOM), (_RIGHT, _BOTTOM)], "axis")]
        self.legend_end = float(_LEFT)
        for share, text in x.ticks():
            at = _LEFT + share * (_RIGHT - _LEFT)
            self.shapes += [Line([(at, _BOTTOM), (at, _BOTTOM + 4)], "axis"), Label(at, _BOTTOM + 17, text, "middle")]
        for share, text in y.ticks():
            at = _BOTTOM - share * (_BOTTOM - _TOP)
            self.shapes += [Line([(_LEFT, at), (_RIGHT, at)], "grid"), Label(_LEFT - 6, at + 4, text, "end")]
        self.shapes.append(Label((_LEFT + _RIGHT) / 2, HEIGHT - 7, x_name[:50], "middle"))

    @classmethod
    def of_plane(cls, points: np.ndarray, name: str) -> "Chart":
        """With one scale on both axes, so that distances look as they are."""
        middle, aspect = (points.min(0) + points.max(0)) / 2, (_RIGHT - _LEFT) / (_BOTTOM - _TOP)
        reach = 0.6 * max(np.ptp(points[:, 0]) / aspect, np.ptp(points[:, 1]), 1e-9 * np.abs(middle).max()) or 1
        x, y = (Axis(at - half, at + half) for at, half in zip(middle, (reach * aspect, reach), strict=True))
        return cls(x, y, name)

    @property
    def drawing(self) -> Drawing:
        return self.behind + self.shapes

    def placed(self, points: np.ndarray) -> np.ndarray:
        """Points on the page. Those off the chart are NaN."""
        shares = np.column_stack([self.x.share(points[:, 0]), self.y.share(points[:, 1])])
        shares[~((shares > -0.01) & (shares < 1.01)).all(axis=1)] = np.nan
        return shares * (_RIGHT - _LEFT, _TOP - _BOTTOM) + (_LEFT, _BOTTOM)

    def curve(self, points: np.ndarray, style: str) -> None:
        points = self.placed(points)
        for start, stop in runs(np.isfinite(points[:, 0])):
            self.shapes.append(Line([(x, y) for x, y in points[start:stop]], style))

    def dots(self, points: np.ndarray, style: str, radius: float = 3.5) -> None:
        self.shapes += [Dot(x, y, radius, style) for x, y in self.placed(points) if np.isfinite(x)]

    def shade(self, xs: np.ndarray, where: np.ndarray, style: str) -> None:
        at = _LEFT + self.x.share(xs) * (_RIGHT - _LEFT)
        edges = np.concatenate([[_LEFT], (at[1:] + at[:-1]) / 2, [_RIGHT]])
        self.behind += [Shade(edges[start], _TOP, edges[stop], _BOTTOM, style) for start, stop in runs(where)]

    def mark(self, x: float) -> None:
        at = _LEFT + float(self.x.share(np.array(x))) * (_RIGHT - _LEFT)
        self.shapes.append(Line([(at, _TOP), (at, _BOTTOM)], "witness"))

    def legend(self, text: str, style: str, dotted: bool = False) -> None:
        at = self.legend_end
        key = Dot(at + 14, 13, 3.5, style) if dotted else Line([(at, 13), (at + 20, 13)], style)
        self.shapes += [key, Label(at + 25, 17, text, "start")]
        self.legend_end += 40 + _LETTER_WIDTH * len(text)


def runs(where: np.ndarray) -> list[tuple[int, int]]:
    """The start and stop of each stretch of true entries."""
    changes = np.flatnonzero(np.diff(np.concatenate([[0], where.astype(int), [0]])))
    return list(zip(changes[::2], changes[1::2], strict=True))
