"""The semidefinite program of a set of forms, and its solution in floats."""

import math
from typing import Any, NamedTuple

import numpy as np

from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.attempts import afford
from lemmacheck.prove.estimation import surds
from lemmacheck.prove.estimation.forms import Form, Forms

# A constant term is the squared length of this vector, which makes the program homogeneous.
UNIT = "`1"
_MOST_VECTORS, _MOST_FORMS = 20, 400


class Solution(NamedTuple):
    """`least` is that of the goal where the Gram matrix has trace 1. `weights` has 1 for the goal, and then minus each
    multiplier."""

    least: float
    gram: np.ndarray
    numbers: np.ndarray
    weights: np.ndarray


class Program:
    """Form k is the inner product of `squares[k]` with the Gram matrix, plus `lines[k]` times the numbers.

    The goal comes first, then the facts, then the equations. Each is scaled to have no entry far above 1.
    """

    def __init__(self, forms: Forms) -> None:
        self.field = forms.field
        every = [forms.goal, *forms.facts, *forms.equations]
        monomials = [monomial for form in every for monomial in form]
        self.vectors = list(dict.fromkeys(x for m in monomials for x in m.vectors or [UNIT] * (not m.numbers)))
        self.numbers = list(dict.fromkeys(m.numbers for m in monomials if m.numbers))
        if any(m.vectors and m.numbers for m in forms.goal) or not 1 < len(self.vectors) <= _MOST_VECTORS:
            raise Unsupported("the goal is not linear, or there are too many vectors")
        is_linear = [not any(m.vectors and m.numbers for m in form) for form in every]
        self.fact_count = sum(is_linear[1 : 1 + len(forms.facts)])
        if len(every := [form for form, kept in zip(every, is_linear, strict=True) if kept]) > _MOST_FORMS:
            raise Unsupported("there are too many assumptions")
        self.exact_squares, self.exact_lines = map(np.array, zip(*map(self.tabled, every), strict=True))
        squares, lines = (self.in_floats(x) for x in (self.exact_squares, self.exact_lines))
        # Moving all points, or all values, changes nothing. So some vectors and numbers can be 0.
        self.kept_vectors = _independent(squares.reshape(-1, len(self.vectors)))
        self.kept_numbers = _independent(lines)
        self.squares, self.lines = self.kept(squares, lines)

    def kept(self, squares: np.ndarray, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return squares[:, self.kept_vectors][:, :, self.kept_vectors], lines[:, self.kept_numbers]

    def tabled(self, form: Form) -> tuple[np.ndarray, np.ndarray]:
        square, line = filled((len(self.vectors),) * 2, surds.ZERO), filled((len(self.numbers),), surds.ZERO)
        scale = 2 ** max(
            0, round(math.log2(max((abs(float(self.field.ball(c))) for c in form.values()), default=1) + 1e-9))
        )
        for monomial, coefficient in form.items():
            if monomial.numbers:
                line[self.numbers.index(monomial.numbers)] = coefficient / scale
            else:
                i, j = map(self.vectors.index, monomial.vectors or (UNIT, UNIT))
                square[i, j] = square[j, i] = coefficient / (scale if i == j else 2 * scale)
        return square, line

    def in_floats(self, exact: np.ndarray) -> np.ndarray:
        return np.array([float(self.field.ball(x)) if x else 0.0 for x in exact.flat]).reshape(exact.shape)

    def solved(self, budget: Budget, *, with_room: bool = False) -> Solution:
        """`with_room` makes the facts hold by as much as the goal fails, so that the point survives rounding."""
        import clarabel
        from scipy import sparse

        count, size = self.squares.shape[:2]
        afford(budget, 3 + count * size**2 * 0.002)
        pairs = [(i, j) for j in range(size) for i in range(j + 1)]
        rows, columns = map(np.array, zip(*pairs, strict=True))
        stretch = np.where(rows == columns, 1, math.sqrt(2))
        # The unknowns are the Gram matrix as Clarabel packs it, the numbers, and the room.
        forms = np.hstack([self.squares[:, rows, columns] * stretch, self.lines, np.zeros((count, 1))])
        width, facts = forms.shape[1], slice(1, 1 + self.fact_count)
        room = np.eye(1, width, width - 1)
        zero = np.vstack([np.r_[rows == columns, np.zeros(width - len(pairs))], -forms[facts.stop :]])
        signed = np.vstack([with_room * room - forms[facts], forms[:1] + room])
        cones = [clarabel.ZeroConeT(len(zero)), clarabel.NonnegativeConeT(len(signed)), clarabel.PSDTriangleConeT(size)]
        matrix = sparse.csc_matrix(np.vstack([zero, signed, -np.eye(len(pairs), width)]))
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_threads, settings.max_iter = False, 1, 60
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
        right = np.eye(1, matrix.shape[0])[0]
        found = clarabel.DefaultSolver(
            sparse.csc_matrix((width, width)), -room[0], matrix, right, cones, settings
        ).solve()
        x, z = np.array(found.x), np.array(found.z)
        if "Infeasible" in str(found.status) or not np.isfinite([*x, *z]).all():
            raise Unsupported("the program has no solution")
        gram = np.zeros((size, size))
        gram[rows, columns] = gram[columns, rows] = x[: len(pairs)] / stretch
        weights = np.r_[1, -z[len(zero) : len(zero) + self.fact_count], -z[1 : len(zero)]]
        return Solution(-x[-1], gram, x[len(pairs) : -1], weights)


def filled(shape: tuple[int, ...], value: Any) -> np.ndarray:
    array = np.empty(shape, object)
    array.fill(value)
    return array


def _independent(matrix: np.ndarray) -> list[int]:
    """Columns that span the rest."""
    kept: list[int] = []
    for column in range(matrix.shape[1]):
        kept += [column] * int(np.linalg.matrix_rank(matrix[:, [*kept, column]], tol=1e-9) > len(kept))
    return kept
