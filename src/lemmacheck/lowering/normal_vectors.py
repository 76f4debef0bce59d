"""Means over a Gaussian vector, which need its size to be fixed: exact for a polynomial, and otherwise an estimate."""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lemmacheck.errors import ClaimError
from lemmacheck.lowering.entrywise import Entrywise
from lemmacheck.lowering.values import Scope
from lemmacheck.meaning.laws import drawn_from
from lemmacheck.meaning.wide_ranges import is_a_length
from lemmacheck.syntax.tree import Each, Expr
from lemmacheck.terms import graph
from lemmacheck.terms.exact import UNKNOWN
from lemmacheck.terms.floats import Program
from lemmacheck.terms.graph import Node
from lemmacheck.terms.polynomials import coefficients_in

if TYPE_CHECKING:
    from lemmacheck.lowering.expressions import Lowering

_MOST_DEGREE, _MOST_PARTS, _DRAWS = 8, 4000, 512


def mean(lowering: "Lowering", each: Each, scope: Scope, expr: Expr) -> Node:
    law = drawn_from(each.loops[0])
    assert law
    centre, covariance = (lowering.number(arg, scope) for arg in law.args)
    if centre.shape not in ((), covariance.shape[:1]):
        raise ClaimError("this mean and covariance differ in size", "Check their types in `for`.", expr.place)
    normals = [graph.variable(f"#{lowering.steps}z{i}") for i in range(covariance.shape[0])]
    drawn = centre + _cholesky(covariance) @ graph.stack(normals)
    body = lowering.number(each.body, {**scope, each.loops[0].name: drawn})
    return _of_polynomial(lowering, body, normals, expr) or _estimated(body, normals)


def _cholesky(a: Node) -> Node:
    size = a.shape[0]
    factor = np.full((size, size), graph.ZERO, object)
    for i, j in zip(*np.tril_indices(size), strict=True):
        rest = functools.reduce(Node.__sub__, factor[i, :j] * factor[j, :j], a[i, j])
        factor[i, j] = graph.apply("sqrt", rest) if i == j else rest / factor[j, j]
    return graph.join(factor.ravel().tolist(), a.shape)


def _of_polynomial(lowering: "Lowering", body: Node, normals: list[Node], expr: Expr) -> Node | None:
    try:
        view = Entrywise(body, expr)
    except ClaimError:
        return None
    squares = [x for x in graph.order(view.entries.flat) if x.op == "pow" and x.args[1].value in (2, 4, 6, 8)]
    means = list(view.entries.flat)
    for square in reversed(squares):
        if is_a_length(square.args[0]):
            means = graph.replace(means, {square: square.args[0].args[0] ** (square.args[1].value / 2)})
    for z in normals:
        polynomials = [coefficients_in(term, z, _MOST_DEGREE) or [] for term in means]
        if not all(polynomials) or (parts := len(graph.order(means))) > _MOST_PARTS:
            return None
        lowering.count(parts, expr)
        means = [
            sum((c * math.prod(range(1, k, 2)) for k, c in enumerate(p) if k and not k % 2), p[0]) for p in polynomials
        ]
    return graph.join(view.restored(means), body.shape)


def _estimated(body: Node, normals: list[Node]) -> Node:
    leaves = tuple(leaf for leaf in graph.variables_in(body) if leaf not in normals)
    return graph.make("estimate", leaves or (graph.ZERO,), body.shape, _Average(body, tuple(normals), leaves))


@dataclass(frozen=True)
class _Average:
    """Over fixed points of Sobol's sequence. Only the judge can say more."""

    body: Node
    normals: tuple[Node, ...]
    parameters: tuple[Node, ...]

    @functools.cached_property
    def program(self) -> Program:
        return Program([self.body])

    @functools.cached_property
    def draws(self) -> np.ndarray:
        from scipy.special import ndtri
        from scipy.stats.qmc import Sobol

        return ndtri(Sobol(len(self.normals), scramble=False).random(_DRAWS).T + 0.5 / _DRAWS)

    @property
    def nanoseconds(self) -> float:
        return _DRAWS * (5 + 1e6 * self.program.per_point)

    def rule(self, *operands: np.ndarray) -> np.ndarray:
        batch = max(x.shape[-1] for x in operands)
        given = zip(self.parameters, operands, strict=False)
        inputs = {leaf.data: np.tile(np.broadcast_to(x, (*leaf.shape, batch)), _DRAWS) for leaf, x in given}
        inputs |= {z.data: np.repeat(row, batch) for z, row in zip(self.normals, self.draws, strict=True)}
        found = np.broadcast_to(self.program.run(inputs)[self.body], (*self.body.shape, _DRAWS * batch))
        return found.reshape(*self.body.shape, _DRAWS, batch).mean(-2)

    def exactly(self, operands: Any) -> Any:
        return UNKNOWN
