"""Refuses the eigenvalues of a matrix that need not be symmetric, since they would quietly narrow its type.

The test is at random points, moved onto the equations that the claim assumes. It decides no verdict, only a refusal.
"""

from collections.abc import Callable, Sequence

import numpy as np

from lemmacheck.errors import ClaimError
from lemmacheck.syntax.printer import show
from lemmacheck.syntax.tree import Call, Name
from lemmacheck.terms import graph
from lemmacheck.terms.floats import Program
from lemmacheck.terms.graph import Node
from lemmacheck.terms.instance import Instance, Variable
from lemmacheck.terms.sequent import conjuncts

_POINTS, _NEWTON_STEPS, _NUDGE, _TOLERANCE, _MOST_ENTRIES = 8, 40, 1e-7, 1e-5, 2500
_SYMMETRIC = ("symmetric", "psd", "pd")


def require_symmetric(instance: Instance, operands: Sequence[tuple[Node, Call]]) -> None:
    symmetric = {variable.node for variable in instance.variables if variable.kind in _SYMMETRIC}
    for matrix, expr in operands:
        if matrix.size > 1 and matrix not in symmetric and _is_lopsided(matrix, instance):
            written = show(expr.args[0]) if isinstance(expr.args[0], Name) and len(expr.args) == 1 else "M"
            remedy = (
                "Declare it symmetric, psd or pd, or assume that it equals its transpose. For its symmetric part "
                f"write ({written} + {written}.T)/2, and for its largest singular value opnorm({written})."
            )
            raise ClaimError(f"`{expr.head}` takes a symmetric matrix, and this one need not be", remedy, expr.place)


def _is_lopsided(matrix: Node, instance: Instance) -> bool:
    equations = _equations(instance)
    used = set(graph.variables_in(matrix, *equations))
    variables = [variable for variable in instance.variables if variable.node in used]
    program, rng = Program([matrix, *equations]), np.random.default_rng(0)
    ends = np.cumsum([0, *(variable.node.size for variable in variables)])

    def values_at(latents: np.ndarray) -> dict[Node, np.ndarray]:
        return program.run({v.name: _of_kind(v, latents[ends[i] : ends[i + 1]]) for i, v in enumerate(variables)})

    def residuals(latents: np.ndarray) -> np.ndarray:
        values, count = values_at(latents), latents.shape[1]
        return np.vstack([np.broadcast_to(values[e], (*e.shape, count)).reshape(-1, count) for e in equations])

    for turn in range(_POINTS):
        # Positive values lie in most domains, and mixed signs take both branches of a condition.
        point: np.ndarray | None = rng.uniform(-2 if turn % 2 else 0.2, 2, (ends[-1], 1))
        if point is not None and equations and turn % 4 > 1:
            # The solutions that are not symmetric may be a family of their own, as normal matrices are.
            for variable, start in zip(variables, ends, strict=False):
                if variable.kind == "real" and len(variable.shape) == 2 and variable.shape[0] == variable.shape[1]:
                    square = point[start : start + variable.node.size].reshape(variable.shape)
                    square[...] = 3 * (square - square.T) + square / 10
        if point is not None and equations and ends[-1] <= _MOST_ENTRIES:
            point = _solved(residuals, point)
        if point is not None:
            value = values_at(point)[matrix][..., 0]
            if np.abs(value - value.T).max() > _TOLERANCE * (1 + np.abs(value).max()):
                return True
    return False


def _equations(instance: Instance) -> list[Node]:
    """The differences that the assumptions and the goal's premises make zero, but for those that need eigenvalues."""
    premises = [node.args[0] for node in graph.order([instance.goal]) if node.op == "or"]
    given = [*instance.assumptions, *(node.args[0] for node in premises if node.op == "not")]
    parts = [inner for part in conjuncts(given) for inner in (graph.order([part]) if part.op == "all" else [part])]
    differences = [part.args[0] - part.args[1] for part in parts if part.op == "eq"]
    return [d for d in differences if not {node.op for node in graph.order([d])} & {"eig", "expm", "sqrtm", "logm"}]


def _of_kind(variable: Variable, latents: np.ndarray) -> np.ndarray:
    x = latents.reshape(*variable.shape, -1)
    if variable.kind in (*_SYMMETRIC, "orthogonal", "metric"):
        square = np.moveaxis(x, -1, 0)
        made = np.linalg.qr(square).Q if variable.kind == "orthogonal" else square @ np.swapaxes(square, -1, -2)
        return np.moveaxis(made, 0, -1)
    return np.ceil(x) if variable.is_integer else x


def _solved(residuals: Callable[[np.ndarray], np.ndarray], point: np.ndarray) -> np.ndarray | None:
    """By Gauss-Newton steps of least norm, which keep the point generic."""
    for _ in range(_NEWTON_STEPS):
        found = residuals(np.hstack([point, point + _NUDGE * np.eye(len(point))]))
        if not np.isfinite(found).all():
            return None
        if np.abs(found[:, 0]).max(initial=0) < 1e-11:
            break
        point = point - np.linalg.lstsq((found[:, 1:] - found[:, :1]) / _NUDGE, found[:, :1], rcond=1e-6)[0]
    return point
