"""Finds identities that show a system to have no solution: a sum of terms, one positive and none negative, that is 0.

A semidefinite program suggests the coefficients. They count only once the identity, and the sign of every square,
have been checked in exact arithmetic.
These are Positivstellensatz certificates (Parrilo 2003), made rational as by Peyrl and Parrilo (2008).
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from lemmacheck.budget import Budget
from lemmacheck.prove.algebraic.systems import Polynomial
from lemmacheck.prove.attempts import afford
from lemmacheck.terms.exact import rational

_MOST_REDUCTIONS = 4
_FAILURE, _ROOM = -1e-6, 1e-7
_LARGEST_TRACE = 1e3
_GRID = 1 << 40


class Block(NamedTuple):
    """Stands for `weight` times any sum of squares of combinations of `basis`."""

    weight: Polynomial
    basis: tuple[Polynomial, ...]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return [(i, j) for j in range(len(self.basis)) for i in range(j + 1)]

    @property
    def columns(self) -> list[Polynomial]:
        return [self.weight * (self.basis[i] * self.basis[j] * (1 if i == j else 2)) for i, j in self.pairs]

    def matrix(self, entries: Iterable[Any]) -> list[list[Any]]:
        found = dict(zip(self.pairs, entries, strict=True))
        return [[found[min(i, j), max(i, j)] for j in range(len(self.basis))] for i in range(len(self.basis))]


def has_identity(fixed: Polynomial, blocks: Sequence[Block], free: Sequence[Polynomial], budget: Budget) -> bool:
    """Whether `fixed`, plus a term for each block, plus a combination of the `free` polynomials, can be exactly 0."""
    fixed, free = _normalised(fixed), [_normalised(p) for p in free]
    blocks = [Block(_normalised(block.weight), block.basis) for block in blocks]
    for _ in range(_MOST_REDUCTIONS):
        sizes = [len(block.basis) * (len(block.basis) + 1) // 2 for block in blocks]
        afford(budget, 2 + sum(size**3 * 2e-6 + size * 0.02 for size in sizes))
        columns = [*(column for block in blocks for column in block.columns), *free]
        if not (solution := _solved(fixed, columns, blocks, budget)) or solution[0] < _FAILURE:
            return False
        room, values = solution
        if room > _ROOM:
            exact = _corrected(fixed, columns, values, budget)
            return exact is not None and _is_identity(fixed, columns, exact, blocks)
        blocks = _narrowed(blocks, values)
    return False


def _normalised(p: Polynomial) -> Polynomial:
    return p / max(map(abs, p.coeffs())) if p else p


def _spans(blocks: Sequence[Block]) -> list[slice]:
    ends = [0, *itertools.accumulate(len(block.pairs) for block in blocks)]
    return [slice(start, end) for start, end in itertools.pairwise(ends)]


def _solved(
    fixed: Polynomial, columns: Sequence[Polynomial], blocks: Sequence[Block], budget: Budget
) -> tuple[float, np.ndarray] | None:
    """The coefficients whose least eigenvalue is largest, with that eigenvalue."""
    import clarabel
    from scipy import sparse

    rows: dict[tuple[int, ...], int] = {}
    entries = [(rows.setdefault(m, len(rows)), k, float(c)) for k, p in enumerate(columns) for m, c in p.terms()]
    if any(monomial not in rows for monomial in fixed.monoms()):
        return None
    afford(budget, len(entries) * 0.004 + min(len(rows), len(entries) / 8) ** 3 * 4e-7)
    room, count = len(columns), len(rows)
    right = np.zeros(count + 2 + sum(len(block.pairs) for block in blocks))
    for monomial, coefficient in fixed.terms():
        right[rows[monomial]] = -float(coefficient)
    right[count : count + 2] = 1, _LARGEST_TRACE * sum(len(block.basis) for block in blocks)
    entries.append((count, room, 1.0))
    for k, (i, j) in enumerate(pair for block in blocks for pair in block.pairs):
        entries.append((count + 2 + k, k, -1.0 if i == j else -math.sqrt(2)))
        entries += [(count + 2 + k, room, 1.0), (count + 1, k, 1.0)] if i == j else []
    cones = [clarabel.ZeroConeT(count), clarabel.NonnegativeConeT(2)]
    cones += [
        (clarabel.PSDTriangleConeT if len(b.basis) > 1 else clarabel.NonnegativeConeT)(len(b.basis)) for b in blocks
    ]
    row, column, value = zip(*entries, strict=True)
    matrix = sparse.csc_matrix((value, (row, column)), shape=(len(right), room + 1))
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 50
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    objective = -np.eye(1, room + 1, room)[0]
    found = clarabel.DefaultSolver(
        sparse.csc_matrix((room + 1,) * 2), objective, matrix, right, cones, settings
    ).solve()
    values = np.array(found.x)
    is_usable = "Infeasible" not in str(found.status) and np.isfinite(values).all()
    return (values[-1], values[:-1]) if is_usable else None


def _narrowed(blocks: Sequence[Block], values: np.ndarray) -> list[Block]:
    """A tight inequality forces singular matrices, which rounding would spoil. This keeps only their ranges."""
    spectra = [np.linalg.eigh(block.matrix(values[span])) for block, span in zip(blocks, _spans(blocks), strict=True)]
    sizes = np.sort(np.clip([*(x for spectrum in spectra for x in spectrum[0]), 1], 1e-10, 1))
    gaps = np.where(sizes[:-1] < 1e-4, sizes[1:] / sizes[:-1], 0)
    cut = sizes[np.argmax(gaps)] * 1.01 if len(gaps) else 0
    narrowed = []
    for block, (eigenvalues, vectors) in zip(blocks, spectra, strict=True):
        if (kept := eigenvalues > cut).all():
            narrowed.append(block)
        elif kept.any():
            rows = _rational_rows(vectors[:, kept].T, 10 * math.sqrt(cut / eigenvalues[kept].min()))
            basis = [sum(c * p for c, p in zip(row, block.basis, strict=True)) for row in rows]
            narrowed.append(Block(block.weight, tuple(basis)))
    return narrowed


def _rational_rows(rows: np.ndarray, error: float) -> list[list[Any]]:
    """Simple rational vectors with nearly the same span."""
    from scipy import linalg

    pivots = linalg.qr(rows, pivoting=True, mode="r")[1][: len(rows)]
    echelon = np.linalg.solve(rows[:, pivots], rows)
    return [[rational(_simplest(x, min(error, 2e-3))) for x in row] for row in echelon.tolist()]


def _simplest(x: float, error: float) -> Fraction:
    options = (Fraction(x).limit_denominator(1 << bits) for bits in range(40))
    return next((option for option in options if abs(option - x) <= error), Fraction(x))


def _corrected(
    fixed: Polynomial, columns: Sequence[Polynomial], values: np.ndarray, budget: Budget
) -> list[Any] | None:
    """Rationals near the values for which the sum is exactly 0."""
    exact = [fmpq(round(value * _GRID), _GRID) for value in values.tolist()]
    # A column of one term can absorb any error in its row. The other rows need an exact linear solve.
    absorbing = {p.monomial(0): k for k, p in enumerate(columns) if len(p) == 1}
    shared = [{m: c for m, c in p.terms() if m not in absorbing} for p in columns]
    rows = list(dict.fromkeys(monomial for column in shared for monomial in column))
    used = [k for k, column in enumerate(shared) if column]
    afford(budget, 0.005 * len(columns) + len(rows) * len(used) * (3e-4 + len(rows) * 2e-5))
    if rows:
        error = _total(fixed, columns, exact)
        echelon, rank = fmpq_mat([[*(shared[k].get(m, 0) for k in used), -error[m]] for m in rows]).rref()
        for row in echelon.tolist()[:rank]:
            if (pivot := next(k for k, entry in enumerate(row) if entry)) == len(used):
                return None
            exact[used[pivot]] += row[-1]
    for monomial, excess in _total(fixed, columns, exact).terms():
        exact[absorbing[monomial]] -= excess / columns[absorbing[monomial]].leading_coefficient()
    return exact


def _total(fixed: Polynomial, columns: Sequence[Polynomial], coefficients: Sequence[Any]) -> Polynomial:
    return sum((c * p for c, p in zip(coefficients, columns, strict=True)), fixed)


def _is_identity(
    fixed: Polynomial, columns: Sequence[Polynomial], exact: Sequence[Any], blocks: Sequence[Block]
) -> bool:
    matrices = (block.matrix(exact[span]) for block, span in zip(blocks, _spans(blocks), strict=True))
    return not _total(fixed, columns, exact) and all(map(is_semidefinite, matrices))


def is_semidefinite(symmetric: Sequence[Sequence[Any]]) -> bool:
    """Exactly: no eigenvalue is negative if and only if det(t + A) has no negative coefficient."""
    return all(coefficient >= 0 for coefficient in (-fmpq_mat(symmetric)).charpoly().coeffs())
