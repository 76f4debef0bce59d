"""Functions and convex sets with a few parameters, from which search fills a table that needs no conditions."""

from collections.abc import Sequence

import numpy as np

from lemmacheck.lowering.queries import Row
from lemmacheck.terms import graph
from lemmacheck.terms.graph import Node, apply, relation
from lemmacheck.terms.instance import Variable


class Model:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.name, self.shape = rows[0].name, rows[0].gradient.shape
        self.variables: list[Variable] = []
        self.conditions: list[Node] = []

    def parameter(self, low: int | None = None, high: int | None = None, shape: graph.Shape | None = None) -> Node:
        variable = Variable(f"{self.name}#{len(self.variables)}", "real", self.shape if shape is None else shape)
        self.variables.append(variable)
        ends = [(symbol, end) for symbol, end in ((">=", low), ("<=", high)) if end is not None]
        self.conditions += [graph.every(relation(variable.node, symbol, end)) for symbol, end in ends]
        return variable.node

    def filled(self, row: Row, point: Node | None) -> dict[Node, Node]:
        """Formulas for the row's variables."""
        raise NotImplementedError


class _Pieces(Model):
    """Along each axis, a parabola or three that join smoothly. Huber's function, often the worst case, is one."""

    def __init__(self, rows: Sequence[Row], rng: np.random.Generator, is_full: bool) -> None:
        super().__init__(rows)
        constants, has_minimiser = rows[0].constants, any(row.point is None for row in rows)
        top = constants.get("L")
        bottom = -top if top and rows[0].kind == "smooth" and not has_minimiser else constants.get("mu", graph.ZERO)

        def curvature() -> Node:
            return bottom + ((top - bottom) * self.parameter(0, 1) if top else self.parameter(0))

        self.centre, self.height, self.inner = self.parameter(), self.parameter(shape=()), curvature()
        self.slope = None if has_minimiser else self.parameter()
        self.width = self.parameter(0) if is_full or rng.random() < 0.6 else None
        self.outer = [curvature() if is_full or rng.random() < 0.5 else bottom for _ in range(2)] if self.width else []

    def filled(self, row: Row, point: Node | None) -> dict[Node, Node]:
        if point is None:
            return {row.value: self.height, row.gradient: self.centre}
        offset = point - self.centre
        middle = apply("min", apply("max", offset, -self.width), self.width) if self.width else offset
        gradient = self.inner * middle
        value = gradient * (offset - middle / 2)
        for curvature, side in zip(self.outer, ("min", "max"), strict=False):
            beyond = apply(side, offset - middle, 0)
            gradient, value = gradient + curvature * beyond, value + curvature * beyond**2 / 2
        if self.slope:
            gradient, value = gradient + self.slope, value + self.slope * offset
        return {row.value: self.height + graph.reduce("sum", value, None), row.gradient: gradient}


class _Box(Model):
    def __init__(self, rows: Sequence[Row]) -> None:
        super().__init__(rows)
        self.low, self.high = self.parameter(), self.parameter()
        self.conditions.append(graph.every(relation(self.low, "<=", self.high)))

    def filled(self, row: Row, point: Node | None) -> dict[Node, Node]:
        assert point
        return {row.value: apply("min", apply("max", point, self.low), self.high)}


class _HalfSpace(Model):
    def __init__(self, rows: Sequence[Row]) -> None:
        super().__init__(rows)
        self.normal, self.level = self.parameter(), self.parameter(shape=())

    def filled(self, row: Row, point: Node | None) -> dict[Node, Node]:
        assert point
        excess = apply("max", graph.reduce("sum", self.normal * point, None) - self.level, 0)
        return {row.value: point - excess / graph.reduce("sum", self.normal**2, None) * self.normal}


def model_of(rows: Sequence[Row], rng: np.random.Generator, is_full: bool) -> Model:
    """For the rows of one function or set."""
    if rows[0].kind == "convex_set":
        return _Box(rows) if rng.random() < 0.5 else _HalfSpace(rows)
    return _Pieces(rows, rng, is_full)
