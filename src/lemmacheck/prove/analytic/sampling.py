"""Float samples of a region. They steer the search for a proof, and never take part in one."""

import zlib
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import fmpq

from lemmacheck.prove.analytic import terms
from lemmacheck.terms import floats, graph
from lemmacheck.terms.exact import rational
from lemmacheck.terms.exact.numbers import fraction
from lemmacheck.terms.graph import Node
from lemmacheck.terms.intervals import closed, enclose

if TYPE_CHECKING:
    from lemmacheck.prove.analytic.regions import Region

_COUNT, _MOST, _NOISE = 320, 4000, 1e-11


def as_float(end: Any) -> float:
    return floats.to_float(fraction(end)) if type(end) is fmpq else end.sign * np.inf


@terms.remembered
def _draws(name: str) -> tuple[np.ndarray, ...]:
    """Shares of a bounded range, which crowd its ends; distances from one bound; signs; and special values."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    near = 10 ** rng.uniform(-4, 0, _MOST)
    shares = np.choose(rng.integers(0, 4, _MOST), [near, 1 - near, *rng.random((2, _MOST))])
    distances = 10 ** (rng.uniform(-1, 1, _MOST) * rng.choice([0.7, 1.5, 4], _MOST))
    picks = np.where(np.arange(_MOST) % 4 == 0, rng.integers(0, 5, _MOST), -1)
    return shares, distances, rng.choice([-1.0, 1.0], _MOST), picks


class Samples:
    def __init__(self, region: "Region") -> None:
        self.region = region
        self.values: dict[Node, Any] = {}
        # The size of the terms that went into each value, which tells rounding errors from small values.
        self.sizes: dict[Node, Any] = {}
        # A variable that the facts bound in terms of others is drawn after them.
        order = sorted(region.variables, key=lambda x: (len(region.bounds.get(x, ())), not region.span(x).is_bounded))
        inside = self.populate(order, _COUNT)
        if inside.sum() < _COUNT / 4 and not any(
            low.node is high.node for b in region.bounds.values() for low, high in combinations(b, 2)
        ):
            inside = self.populate(order[::-1] if inside.sum() == 0 else order, _MOST)
            chosen = np.argsort(~inside, kind="stable")[:_COUNT]
            self.values = {x: self.values[x][chosen] for x in order}
            self.sizes, inside = {x: abs(drawn) for x, drawn in self.values.items()}, inside[chosen]
        self.drawn, self.inside, self.count = _COUNT, inside, int(inside.sum())

    def populate(self, order: list[Node], count: int) -> np.ndarray:
        self.values, self.sizes, self.drawn = {}, {}, count
        for x in order:
            self.draw(x)
        inside = np.ones(count, bool)
        for fact in self.region.facts:
            inside &= self.value(fact.node) > 0 if fact.strict else self.margins(fact.node) >= -_NOISE
        return inside

    def draw(self, x: Node) -> None:
        span = self.region.span(x)
        low, high = np.full(self.drawn, as_float(span.low)), np.full(self.drawn, as_float(span.high))
        ends = [end for end in self.region.ends(x, True) + self.region.ends(x, False) if self.has_drawn(end.node)]
        for end in ends:
            at = self.value(end.node)
            low, high = (np.fmax(low, at), high) if end.is_lower else (low, np.fmin(high, at))
        shares, distances, signs, picks = (row[: self.drawn] for row in _draws(x.data))
        with np.errstate(all="ignore"):
            one_sided = np.where(
                low > -np.inf, low + distances * (1 + abs(low) / 8), high - distances * (1 + abs(high) / 8)
            )
            drawn = np.where((low > -np.inf) | (high < np.inf), one_sided, signs * distances)
            # On a long range, half of the samples stay near its start.
            is_spread = np.isfinite(high - low) & ((high - low < 50) | (signs > 0) | (drawn >= high))
            drawn = np.where(is_spread, low + shares * (high - low), drawn)
        # Some samples sit exactly on a closed end, on 0 or on 1, where goals tend to be tight.
        special: list[Any] = [*(self.value(end.node) for end in ends if not end.strict), 0.0, 1.0]
        for index, at in enumerate(special):
            is_within = (low <= at) & (at <= high) if np.ndim(at) else (low < at) & (at < high)
            drawn = np.where((picks == index) & is_within, at, drawn)
        self.values[x], self.sizes[x] = drawn, abs(drawn)
        self.region.charge(0.1 + self.drawn * 4e-5)

    def has_drawn(self, node: Node) -> bool:
        return all(x in self.values for x in terms.variables(node))

    def value(self, root: Node) -> np.ndarray:
        if root not in self.values:
            nodes = graph.order([root], self.values)
            self.region.charge(0.02 + (0.008 + self.drawn * 4e-6) * len(nodes))
            with np.errstate(all="ignore"):
                for node in nodes:
                    if node.op == "var":
                        self.draw(node)
                    else:
                        self.values[node] = floats.rule(node)(*[self.values[arg] for arg in node.args])
                        self.sizes[node] = self.size(node)
        return np.broadcast_to(self.values[root], self.drawn)

    def size(self, node: Node) -> Any:
        sizes = [self.sizes[arg] for arg in node.args]
        if node.op in ("add", "sub"):
            return sizes[0] + sizes[1]
        if node.op == "mul":
            return sizes[0] * sizes[1]
        own = abs(self.values[node])
        if node.op in ("neg", "abs", "sin", "cos", "min", "max") or not sizes:
            return sum(sizes, start=own if node.op != "neg" else 0)
        if node.op == "exp":
            return own * (1 + sizes[0])
        inner = node.args[1 if node.op == "div" else 0]
        loss = np.fmax(self.sizes[inner] / abs(self.values[inner]), 1)
        if node.op == "div":
            return sizes[0] / abs(self.values[inner]) * loss
        return own + loss if node.op == "log" else own * loss

    def margins(self, node: Node) -> np.ndarray:
        """The values relative to the sizes of their terms, at all the points drawn."""
        with np.errstate(all="ignore"):
            return self.value(node) / (self.sizes[node] + 1e-290)

    def signs(self, node: Node) -> np.ndarray:
        """At each sample 1 or -1, or 0 where floats cannot tell."""
        margins = self.margins(node)[self.inside]
        return (margins > _NOISE).astype(int) - (margins < -_NOISE)

    def sign(self, node: Node) -> int:
        """1 or -1 if no sample has the other sign, and otherwise 0."""
        signs = self.signs(node)
        return 1 if signs.min(initial=0) == 0 else -1 if signs.max(initial=0) == 0 else 0

    def is_often_undefined(self, node: Node) -> bool:
        return bool(np.isfinite(self.value(node)[self.inside]).sum() < 0.6 * self.count)

    def least_margin(self, node: Node) -> float:
        return float(np.fmin.reduce(self.margins(node)[self.inside], initial=1.0))

    def refute(self, node: Node, strict: bool = False) -> bool:
        """Whether the node fails at a sample, by intervals as well, so that noise discards no true goal."""
        margins = np.where(self.inside, np.nan_to_num(self.margins(node), nan=1), 1)
        worst = int(margins.argmin())
        if margins[worst] >= -_NOISE:
            # Rounding can also give 0, so a few such samples are tried.
            zeros = np.flatnonzero((margins == 0) & strict)
            return any(self.fails_at(node, strict, int(index)) for index in zeros[:3])
        return self.fails_at(node, strict, worst)

    def fails_at(self, node: Node, strict: bool, index: int) -> bool:
        point = {x: self.values[x][index] for x in (*terms.variables(node), *self.region.variables)}
        if not np.isfinite(list(point.values())).all():
            return False
        self.region.charge(0.015 * len(terms.parts(node)))
        box = {x: closed(*[rational(Fraction(at))] * 2) for x, at in point.items()}
        if any(self.region.span(x).meet(at).is_empty for x, at in box.items()):
            return False
        is_marginal = self.margins(node)[index] == 0
        if is_marginal and not all(enclose(f.node, box).is_positive(f.strict) for f in self.region.facts):
            return False
        return (value := enclose(node, box)).total and value.is_negative(not strict)
