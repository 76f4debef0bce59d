"""The matrix functions that are built from the graph's primitives."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lemmacheck.terms import graph, library
from lemmacheck.terms.exact import Arithmetic, radius
from lemmacheck.terms.graph import Node, apply, on_matrix, relation


def whole_power(a: Node, exponent: int) -> Node:
    if exponent < 0:
        return whole_power(on_matrix("inv", a), -exponent)
    if exponent < 2:
        return a if exponent else graph.whole(library.eye(a.shape[0]), a)
    half = whole_power(a, exponent // 2)
    return half @ half @ a if exponent % 2 else half @ half


def real_power(a: Node, exponent: Node) -> Node:
    """It has no value at a singular matrix, where the judge knows one."""
    if exponent.value is not None and exponent.value.denominator == 2:
        return whole_power(on_matrix("sqrtm", a), exponent.value.numerator)
    return on_matrix("expm", exponent * on_matrix("logm", a))


def kron(a: Node, b: Node) -> Node:
    left, right = (
        np.kron(graph.positions(a), np.ones(b.shape, int)),
        np.kron(np.ones(a.shape, int), graph.positions(b)),
    )
    return graph.gather(a, left) * graph.gather(b, right)


def block(rows: list[list[Node]], heights: list[int], widths: list[int]) -> Node:
    """A 0 fills its block, and a vector is a column or a row, as there is room."""
    parts, places, start = [], list[list[np.ndarray]](), 0
    for row, height in zip(rows, heights, strict=True):
        places.append([])
        for part, width in zip(row, widths, strict=True):
            places[-1].append(start + np.resize(np.arange(part.size), (height, width)))
            parts.append(part)
            start += part.size
    return graph.gather(graph.join(parts, (start,)), np.block(places))


def _faddeev_leverrier(a: Node) -> list[tuple[Node, Node]]:
    """For each k, the sum of the k x k principal minors of a.T @ a, and that times pinv(a) if the rank is k."""
    gram, eye, found = a.T @ a, library.eye(a.shape[1]), []
    cofactors = eye
    for k in range(1, a.shape[1] + 1):
        product = gram if k == 1 else gram @ cofactors
        minors = graph.reduce("sum", library.diag(product)) / k
        found.append((minors, a.T if k == 1 else cofactors @ a.T))
        cofactors = minors * eye - product
    return found


def rank(a: Node) -> Node:
    tall = a if a.shape[0] >= a.shape[1] else a.T
    return functools.reduce(Node.__add__, [library.indicator(relation(m, ">", 0)) for m, _ in _faddeev_leverrier(tall)])


def pinv(a: Node) -> Node:
    """By Decell's formula (1965)."""
    if a.shape[0] < a.shape[1]:
        return pinv(a.T).T
    result = 0 * a.T
    for minors, scaled in _faddeev_leverrier(a):
        result = apply("where", relation(minors, ">", 0), scaled / minors, result)
    return result


@dataclass(frozen=True)
class SpectralRadius:
    nanoseconds: float

    @staticmethod
    def rule(a: np.ndarray) -> np.ndarray:
        usable = np.abs(a).max((0, 1)) < 1e150
        values = np.linalg.eigvals(np.where(usable, a, 0).transpose(2, 0, 1))
        return np.where(usable, np.abs(values).max(1), np.nan)

    @staticmethod
    def exactly(operands: Sequence[np.ndarray]) -> Any:
        return radius.spectral_radius(operands[0], Arithmetic())


def spectral_radius(a: Node) -> Node:
    """Past order 2 it has no formula."""
    if a.size == 1:
        return apply("abs", graph.entry(a, 0))
    if a.size == 4:
        middle, det = (a[0, 0] + a[1, 1]) / 2, on_matrix("det", a)
        spread = middle**2 - det
        return apply(
            "where", relation(spread, "<", 0), apply("sqrt", det), apply("abs", middle) + apply("sqrt", spread)
        )
    return graph.make("estimate", (a,), (), SpectralRadius(250 * a.size))
