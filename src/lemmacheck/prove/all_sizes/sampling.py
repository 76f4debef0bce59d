"""Tests a subgoal at random small points, so that no effort goes into false ones. It never supports a proof."""

import functools
import zlib
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from lemmacheck.errors import Unsupported
from lemmacheck.prove.all_sizes.context import Context
from lemmacheck.prove.all_sizes.recursions import Recursions
from lemmacheck.prove.all_sizes.terms import POSITIVE, Atom, Poly, make, poly
from lemmacheck.terms import floats
from lemmacheck.terms.formulas import X
from lemmacheck.terms.graph import apply

_POINTS, _LONGEST, _TOLERANCE, _STEPS_PER_FACTOR = 400, 4, 1e-7, 0.006
_ROWS = np.arange(_POINTS)
_FACTORIALS = np.cumprod([1.0, *range(1, 60)])
_FOLDS: dict[str, tuple[Any, float]] = {
    "sum": (np.add, 0),
    "prod": (np.multiply, 1),
    "least": (np.minimum, np.inf),
    "greatest": (np.maximum, -np.inf),
}
_FOLDS |= {"all": (np.minimum, 1), "any": (np.maximum, 0)}
_AS_IN_THE_GRAPH = ("abs", "exp", "min", "max", "floor", "named")
Indices = Mapping[Atom, int]


class Samples:
    def __init__(self, root: Context, recursions: Recursions) -> None:
        self.root, self.recursions = root, recursions
        self.values: dict[tuple[Atom, tuple[int, ...]], np.ndarray] = {}
        self.tables: dict[object, np.ndarray] = {}

    def refutes(self, context: Context, goal: Poly) -> bool:
        with np.errstate(all="ignore"):
            try:
                failing = self.term(goal, {}, _TOLERANCE) == 0
                for fact in context.facts:
                    failing &= failing.any() and self.term(fact, {}, 0) == 1
            except (Unsupported, OverflowError):
                return False
        return bool(failing.any())

    def term(self, term: Poly, indices: Indices, slack: float = 0) -> np.ndarray:
        """A condition is 1, 0, or NaN where floats fail. With a slack, one that almost holds counts as true."""
        if slack and (atom := term.atom) and atom.op in ("ge", "gt", "eq"):
            return self.comparison(atom, indices, slack)
        return sum(self.parts(term, indices), np.zeros(_POINTS))

    def parts(self, term: Poly, indices: Indices) -> list[np.ndarray]:
        parts = []
        for monomial, c in term.terms.items():
            self.root.meter.owed += _STEPS_PER_FACTOR * (1 + len(monomial))
            value = np.full(_POINTS, float(c))
            for atom, e in monomial:
                x = self.atom(atom, indices)
                value = value * (x if e == 1 else np.where(x == 0, 0, x ** float(e)))
            parts.append(value)
        return parts

    def comparison(self, atom: Atom, indices: Indices, slack: float) -> np.ndarray:
        parts = self.parts(atom.args[0], indices)
        gap, size = sum(parts, np.zeros(_POINTS)), sum(map(np.abs, parts), np.zeros(_POINTS))
        is_zero = np.abs(gap) <= 1e-13 * size
        holds = {"ge": is_zero | (gap > 0), "gt": ~is_zero & (gap > 0), "eq": is_zero, "ne": ~is_zero}[atom.op]
        if slack:
            holds = (-np.abs(gap) if atom.op == "eq" else gap) >= -slack * (size + 1e-3)
        return np.where(np.isfinite(size), holds, np.nan)

    def atom(self, atom: Atom, indices: Indices) -> np.ndarray:
        if atom in indices:
            return np.full(_POINTS, float(indices[atom]))
        key = atom, tuple(position if index in atom.inside else -1 for index, position in indices.items())
        key = (atom, ()) if max(key[1], default=-1) < 0 else (atom, (*key[1], *(index.rank for index in indices)))
        if key not in self.values:
            self.values[key] = self.computed(atom, indices)
        return self.values[key]

    def computed(self, atom: Atom, indices: Indices) -> np.ndarray:
        if atom.op in ("ge", "gt", "eq", "ne"):
            return self.comparison(atom, indices, 0)
        if atom.op in _FOLDS and atom.index:
            (fold, start), count = _FOLDS[atom.op], self.term(atom.args[0], indices)
            value = np.where(count > _LONGEST + 1, np.nan, start)
            for i in range(int(min(np.nanmax(count, initial=0), _LONGEST + 1))):
                value = np.where(i < count, fold(value, self.term(atom.args[1], {**indices, atom.index: i})), value)
            return value
        if atom.op == "component" and atom.data not in ("left", "right"):
            return self.entry(
                self.table(atom, (atom.data, atom.args[0], *atom.args[2:]), 1), [self.term(atom.args[1], indices)]
            )
        if atom.op == "eig":
            return self.entry(np.sort(self.table(atom, atom.args[1], 1)), [self.term(atom.args[2], indices)])
        if atom.op not in (*_AS_IN_THE_GRAPH, "group", "symbol", "and", "or", "log", "power", "factorial", "binomial"):
            raise Unsupported("no numbers stand for this")
        args = [self.term(arg, indices) for arg in atom.args]
        match atom.op:
            case "symbol":
                return self.symbol(atom, args)
            case "and" | "or":
                return functools.reduce(np.minimum if atom.op == "and" else np.maximum, args)
            case "log":
                return np.where(args[0] == 0, 0, np.log(np.abs(args[0])))
            case "power":
                return np.where(args[1] < 0, 0, args[0] ** args[1])
            case "factorial":
                return _factorial(args[0])
            case "binomial":
                n, k = args
                return np.where((k >= 0) & (k <= n), _factorial(n) / _factorial(k) / _factorial(n - k), 0)
        return args[0] if atom.op == "group" else floats.rule(apply(atom.data or atom.op, *[X] * len(args)))(*args)

    def symbol(self, atom: Atom, positions: list[np.ndarray]) -> np.ndarray:
        if atom.data == "pi":
            return np.full(_POINTS, np.pi)
        if atom.data.startswith("let") and not self.recursions.of(atom):
            raise Unsupported("the recursion is still being defined")
        if atom.data not in self.tables:
            table = self.table(atom, atom.data, len(positions))
            if self.recursions.of(atom):
                self.follow_recurrence(atom, table)
            elif len(positions) == 1:
                self.normalise(atom, table)
        return self.entry(self.tables[atom.data], positions)

    def table(self, atom: Atom, key: object, rank: int) -> np.ndarray:
        if key not in self.tables:
            rng = np.random.default_rng(zlib.crc32(repr(key).encode()))
            shape = (_POINTS, *[_LONGEST + 2] * rank)
            if atom.integer:
                values = rng.integers(atom.sign == POSITIVE, _LONGEST + 1 - atom.data.startswith("i"), shape) * 1.0
            else:
                # Whole arrays share a scale and often a sign, so that bounds on every entry are met now and then.
                common = (_POINTS, *[1] * rank)
                values = rng.uniform(0.02, 1, shape) * rng.choice([0.3, 1, 1, 1, 4], common)
                values *= 1 if atom.sign else np.where(rng.random(shape) < rng.choice([0, 0.5], common), -1, 1)
            self.tables[key] = values
        return self.tables[key]

    def entry(self, table: np.ndarray, positions: list[np.ndarray]) -> np.ndarray:
        inside = np.all([(p >= 0) & (p < table.shape[1]) for p in positions], axis=0) if positions else True
        return np.where(inside, table[(_ROWS, *(np.where(inside, p, 0).astype(int) for p in positions))], np.nan)

    def normalise(self, atom: Atom, table: np.ndarray) -> None:
        """Scales or shifts an array whose sum, or sum of squares, is given."""
        for binder, value in self.root.values.items():
            *others, (entry, e) = sorted(next(iter(binder.args[1].terms)), key=lambda factor: not factor[0].sign)
            if binder.index and entry.data == atom.data and value.value is not None and e in (1, 2):
                weight, count = Poly({tuple(others): Fraction(1)}), self.term(binder.args[0], {})
                used = np.stack([self.term(weight, {binder.index: i}) * (i < count) for i in range(table.shape[1])], 1)
                now = (used * table**e).sum(axis=1, keepdims=True)
                table[:] = (
                    table * (float(value.offset) / now) ** (1 / e)
                    if value.offset
                    else table - now / used.sum(1, keepdims=True)
                )

    def follow_recurrence(self, atom: Atom, table: np.ndarray) -> None:
        recurrence = self.recursions.of(atom)
        assert recurrence
        table[:] = np.nan
        for place in np.ndindex(table.shape[1:]):
            member = make("symbol", *map(poly, place), data=atom.data, sign=atom.sign)
            for condition, value in recurrence.unfolded(member):
                if condition.value != 0:
                    table[:, *place] = np.where(self.term(condition, {}) == 1, self.term(value, {}), table[:, *place])


def _factorial(x: np.ndarray) -> np.ndarray:
    return np.where(
        x < len(_FACTORIALS), _FACTORIALS[np.clip(np.nan_to_num(x), 0, len(_FACTORIALS) - 1).astype(int)], np.nan
    )
