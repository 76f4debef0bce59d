"""Follows a chart in exact arithmetic: the point nearest to a wish that is exactly of its kinds and in its limits."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat

from lemmacheck.search.charts import Chart, Range, Scaling, Shaping
from lemmacheck.search.isolation import ABOVE, BELOW, EQUAL
from lemmacheck.search.kinds import shortest_paths
from lemmacheck.search.numbers import Unwritable, decade, from_float, power_of_ten, rounded, tidied, to_float, to_text
from lemmacheck.search.placing import Layout, nodes_read_by
from lemmacheck.terms import exact
from lemmacheck.terms.entries import boxed
from lemmacheck.terms.exact import Arithmetic, is_number
from lemmacheck.terms.instance import Witness

# A limit's side, its exact value, and whether it is strict.
End: TypeAlias = tuple[int, Any, bool]
_SHORT_TEXT = 30
_ZERO, _ONE = fmpq(0), fmpq(1)


class Inside(NamedTuple):
    """A wish for an entry to lie this far inside its limit on the given side, or from zero if it has none."""

    side: int
    distance: Any


class Settler:
    """Use it at the working precision of `arithmetic`. Entries that wish to be within `reach` of a limit go onto it."""

    def __init__(self, chart: Chart, arithmetic: Arithmetic, reach: float = 0, digits: int = 17) -> None:
        self.chart, self.layout, self.arithmetic = chart, Layout(chart.variables), arithmetic
        self.reach, self.digits = reach, digits

    def settle(self, wishes: np.ndarray) -> np.ndarray:
        """Flat exact values from flat wishes. Raises Unwritable if some entry has no exact value."""
        flat = boxed([x.distance if type(x) is Inside else x for x in wishes], wishes.shape)
        for step in self.chart.steps:
            rows = self.layout.rows[step.variable.name]
            read = nodes_read_by(step)
            values = exact.evaluate(read, self.inputs(flat), self.arithmetic) if read else {}
            ends = [(limit.side, values[limit.node], limit.strict) for limit in step.limits]
            if isinstance(step, Range):
                for i, position in enumerate(step.positions):
                    own = [(side, x[i] if type(x) is np.ndarray else x, strict) for side, x, strict in ends]
                    own = [end for end in own if is_number(end[1])]
                    flat[rows.start + position] = self.entry(wishes[rows.start + position], own, step)
            elif isinstance(step, Scaling):
                factor = self.factor(step, values[step.measure], ends[0])
                for row in (rows.start + position for position in step.positions if factor is not _ONE):
                    flat[row] = self.arithmetic("mul", flat[row], factor)
            else:
                base = values[step.base] if step.base else None
                flat[rows] = self.shaped(step, flat[rows].reshape(step.variable.shape), base, ends).ravel()
        return flat

    def inputs(self, flat: np.ndarray) -> dict[str, Any]:
        return {name: x[()] for name, x in self.layout.split(flat).items()}

    def witness(self, flat: np.ndarray) -> Witness:
        texts = boxed([to_text(tidied(x, self.arithmetic)) for x in flat], flat.shape)
        return {name: x.tolist() for name, x in self.layout.split(texts).items()}

    def meets(self, x: Any, ends: list[End]) -> bool:
        orders = [(self.arithmetic.order(x, end), side, strict) for side, end, strict in ends if side]
        return all(order == side or (not order and not strict) for order, side, strict in orders)

    def entry(self, wish: Any, ends: list[End], step: Range) -> Any:
        if type(wish) is Inside:
            own = [end for side, end, _ in ends if side == wish.side]
            start = max(own, key=lambda end: wish.side * to_float(end), default=_ZERO)
            wish = self.arithmetic("add" if wish.side == ABOVE else "sub", start, wish.distance)
        if not is_number(wish):
            raise Unwritable
        if roots := [end for side, end, _ in ends if side == EQUAL]:
            return min(roots, key=lambda x: (not self.meets(x, ends), abs(to_float(x) - to_float(wish))))
        if step.variable.is_integer:
            wish = self.arithmetic("floor", self.arithmetic("add", wish, fmpq(1, 2)))
        for side, end, strict in ends:
            near = self.reach and abs(to_float(wish) - to_float(end)) <= self.reach * abs(to_float(end))
            if (near and not strict) or not self.meets(wish, [(side, end, strict)]):
                wish = self.whole_inside(side, end, strict) if step.variable.is_integer else self.at(side, end, ends)
        return wish

    def whole_inside(self, side: int, end: Any, strict: bool) -> Any:
        floor = self.arithmetic("floor", end)
        return floor if self.meets(floor, [(side, end, strict)]) else self.arithmetic("add", floor, fmpq(side))

    def at(self, side: int, end: Any, ends: list[End]) -> Any:
        """The limit itself if that is allowed and short, or else a decimal just inside it."""
        if self.meets(end, ends) and (type(end) is fmpq or _is_short(end)):
            return end
        for digits in (self.digits, 17, 40):
            near = rounded(end, digits, self.arithmetic, side)
            near = power_of_ten(-digits, self.arithmetic, side) if decade(end) is None else near
            if self.meets(near, ends):
                return near
        opposite = [other for own, other, _ in ends if own == -side]
        other = min(opposite, key=lambda x: side * to_float(x), default=end)
        return self.arithmetic("div", self.arithmetic("add", end, other), fmpq(2))

    def factor(self, step: Scaling, size: Any, limit: End) -> Any:
        side, end, strict = limit
        if not (is_number(size) and is_number(end)) or (side and self.meets(size, [limit])):
            return _ONE
        factor = self.arithmetic("pow", self.arithmetic("div", end, size), exact.rational(1 / step.degree))
        if not is_number(factor) or (type(factor) is fmpq and factor == 1 and not strict):
            return _ONE
        if not side or (type(factor) is fmpq and not strict):
            return factor
        grows = side * to_float(end) * step.degree > 0
        return rounded(factor, self.digits, self.arithmetic, 1 if grows else -1)

    def shaped(self, step: Shaping, x: np.ndarray, base: Any, ends: list[End]) -> np.ndarray:
        kind = step.variable.kind
        x = self.rational(x)
        if kind == "sign":
            return boxed([fmpq(-1 if v < 0 else 1) for v in x.flat], x.shape)
        rank = 1 if kind in ("simplex", "sphere", "ball") else 2
        for index in np.ndindex(x.shape[:-rank]):
            one = x[index]
            match kind:
                case "simplex":
                    x[index] = _on_simplex(one, step.positive)
                case "sphere" | "ball":
                    size = one @ one
                    x[index] = one if size == 1 or (kind == "ball" and size < 1) else self.on_sphere(one)
                case "metric":
                    lengths = np.maximum(abs(one), abs(one.T))
                    x[index] = shortest_paths(np.where(np.eye(len(one), dtype=bool), _ZERO, lengths))
                case "orthogonal":
                    x[index] = self.orthogonal(one)
                case _:
                    x[index] = self.symmetric(step, (one + one.T) / 2, base, ends)
        return x

    def rational(self, x: np.ndarray) -> np.ndarray:
        entries = [v if type(v) is not exact.Real else rounded(v, 30, self.arithmetic) for v in x.flat]
        if not all(type(v) is fmpq for v in entries):
            raise Unwritable
        return boxed(entries, x.shape)

    def fractions(self, x: np.ndarray) -> np.ndarray:
        if not np.isfinite(x).all():
            raise Unwritable
        return boxed([from_float(v, self.digits) for v in np.round(x, self.digits + 1).ravel().tolist()], x.shape)

    def on_sphere(self, x: np.ndarray) -> np.ndarray:
        """A rational point, by stereographic projection from the pole that is furthest away."""
        unit = _floats(x) / np.linalg.norm(_floats(x))
        pole = int(np.argmax(abs(unit)))
        chord = self.fractions(unit / (1 + abs(unit[pole])))
        chord[pole] = _ZERO
        size = chord @ chord
        chord[pole] = (1 - size) / (2 if unit[pole] > 0 else -2)
        return 2 * chord / (1 + size)

    def orthogonal(self, x: np.ndarray) -> np.ndarray:
        """A rational matrix: the reflections of a QR factorisation, each about a rational direction."""
        size = len(x)
        eye = boxed([fmpq(int(i == j)) for i, j in np.ndindex(x.shape)], x.shape)
        if (x.T @ x == eye).all():
            return x
        rest, result = np.linalg.qr(_floats(x))[0], eye
        rest = rest * np.where(np.diagonal(rest.T @ _floats(x)) < 0, -1, 1)
        for k in range(size):
            sign = 1 if rest[k, k] >= 0 else -1
            direction = rest[:, k] + sign * np.eye(size)[k]
            rest = rest - 2 * np.outer(direction, direction @ rest) / (direction @ direction)
            mirror = self.fractions(direction / direction[k])
            result = result - np.outer(result @ mirror, 2 * mirror / (mirror @ mirror))
            result[:, k] *= -sign
        return result

    def symmetric(self, step: Shaping, a: np.ndarray, base: Any, ends: list[End]) -> np.ndarray:
        eye = np.eye(len(a), dtype=int).astype(object)
        if step.unit_diagonal:
            a, ends = np.where(eye == 1, _ONE, a), [(ABOVE, _ZERO, False)]
        elif step.variable.kind != "symmetric" and base is None:
            ends = [*ends, (ABOVE, _ZERO, step.variable.kind == "pd")]
        base = 0 if base is None else self.rational(base)
        ends = [
            (s, x if type(x) is fmpq else rounded(x, 20, self.arithmetic, s), t) for s, x, t in ends if is_number(x)
        ]
        a = a - base
        broken = [(side, x, strict) for side, x, strict in ends if not _is_definite(side * (a - x * eye), strict)]
        if len(ends) == 1 and broken and not broken[0][2] and not step.unit_diagonal:
            side, end, _ = broken[0]
            return base + end * eye + side * _semidefinite_part(side * (a - end * eye))
        if not broken:
            return base + a
        # Moving towards a multiple of the identity that is well inside draws in the whole spectrum.
        spectrum = np.linalg.eigvalsh(np.nan_to_num(_floats(a), posinf=0, neginf=0))
        lows, highs = ([x for own, x, _ in ends if own == side] for side in (ABOVE, BELOW))
        room = _ONE if step.unit_diagonal else from_float(float(abs(spectrum).max()) or 1.0, 1)
        centre = (max(lows) + min(highs)) / 2 if lows and highs else max(lows) + room if lows else min(highs) - room
        spread = abs(spectrum - to_float(centre)).max()
        excess = max(1 - min(abs(to_float(x - centre)) for _, x, _ in broken) / spread, 0) if spread else 0
        pull = min(from_float(2 * float(excess) + 10.0 ** -min(self.digits + 2, 14), 1), _ONE)
        return base + a + pull * (centre * eye - a)


def _floats(x: np.ndarray) -> np.ndarray:
    return np.array([to_float(v) for v in x.flat]).reshape(x.shape)


def _is_short(x: Any) -> bool:
    try:
        return len(to_text(x)) <= _SHORT_TEXT
    except Unwritable:
        return False


def _on_simplex(x: np.ndarray, positive: bool) -> np.ndarray:
    x = abs(x)
    if not x.any() or (positive and not x.all()):
        x = np.where(x == _ZERO, min((v for v in x if v), default=_ONE) / 1000, x)
    largest, shortfall = int(np.argmax(x)), 1 - x.sum()
    if abs(shortfall) * 1000 > x[largest]:
        return x / x.sum()
    x[largest] += shortfall
    return x


def _is_definite(a: np.ndarray, strict: bool) -> bool:
    """Whether no eigenvalue is negative, by the signs in the characteristic polynomial of -a."""
    coefficients = fmpq_mat((-a).tolist()).charpoly().coeffs()
    return all(c >= 0 for c in coefficients) and not (strict and not coefficients[0])


def _semidefinite_part(a: np.ndarray) -> np.ndarray:
    """Cholesky's elimination with pivoting, stopped where what is left is no longer positive."""
    rest = a
    for _ in a:
        pivot = int(np.argmax(rest.diagonal()))
        if rest[pivot, pivot] <= 0 or abs(rest[pivot]).max() > 2 * rest[pivot, pivot]:
            break
        rest = rest - np.outer(rest[pivot], rest[pivot] / rest[pivot, pivot])
    return a - rest
