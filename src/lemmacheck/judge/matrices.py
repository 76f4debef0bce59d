"""The rank, the pseudoinverse, powers and the spectral radius of a matrix."""

import functools

import numpy as np
from flint import arb, fmpq, fmpq_mat

from lemmacheck.judge.scalars import Scalars
from lemmacheck.judge.values import ZERO, Array, CannotTell, Scalar, flat
from lemmacheck.terms.entries import boxed
from lemmacheck.terms.exact.numbers import real


def independent_rows(scalars: Scalars, a: Array) -> Array:
    """A basis of the row space, by Gaussian elimination."""
    rows, basis = [flat(row) for row in a.members()], []
    for column in range(a.shape[1]):
        if (at := next((i for i, row in enumerate(rows) if scalars.sign(row[column])), None)) is not None:
            basis.append(pivot := rows.pop(at))
            for row in rows:
                factor = scalars("div", row[column], pivot[column])
                row[:] = [scalars("sub", x, scalars("mul", factor, y)) for x, y in zip(row, pivot, strict=True)]
                row[column] = ZERO
    return Array(boxed([x for row in basis for x in row], (len(basis), a.shape[1])), (0, a.firsts[1]))


def cholesky(scalars: Scalars, a: Array) -> Array:
    """Of a positive definite matrix."""
    factor = np.full(a.shape, ZERO, object)
    for i, j in zip(*np.tril_indices(len(factor)), strict=True):
        products = [scalars("mul", factor[i, k], factor[j, k]) for k in range(j)]
        rest = functools.reduce(functools.partial(scalars, "sub"), products, a.entries[i, j])
        factor[i, j] = scalars("sqrt", rest) if i == j else scalars("div", rest, factor[j, j])
    return Array(factor, a.firsts)


def kron(scalars: Scalars, a: Array, b: Array) -> Array:
    shape = tuple(np.multiply(a.shape, b.shape).tolist())
    left, right = np.indices(shape).reshape(len(shape), -1), np.array(b.shape)[:, None]
    pairs = zip(a.entries[tuple(left // right)], b.entries[tuple(left % right)], strict=True)
    return Array(boxed([scalars("mul", x, y) for x, y in pairs], shape), (0,) * len(shape))


def block(rows: list[list[Scalar]], heights: list[int], widths: list[int]) -> Array:
    def filling(part: Scalar, shape: tuple[int, int]) -> np.ndarray:
        return part.entries.reshape(shape) if isinstance(part, Array) else np.full(shape, part, object)

    bands = [
        np.hstack([filling(part, (height, width)) for part, width in zip(row, widths, strict=True)])
        for row, height in zip(rows, heights, strict=True)
    ]
    return Array(np.vstack(bands), (0, 0))


def spectral_radius(scalars: Scalars, a: Array) -> Scalar:
    """Exact where the largest root has a factor of degree 1 or 2 to itself, so that a tie can be seen."""
    if not all(type(x) is fmpq for x in flat(a)):
        raise CannotTell
    radii = []
    for factor, _ in fmpq_mat(a.entries.tolist()).charpoly().factor()[1]:
        c = [x / factor.coeffs()[-1] for x in factor.coeffs()]
        if len(c) == 2:
            radii.append(abs(c[0]))
        elif len(c) == 3 and (spread := c[1] ** 2 / 4 - c[0]) > 0:
            radii.append(scalars("add", abs(c[1]) / 2, scalars("sqrt", spread)))
        elif len(c) == 3:
            radii.append(scalars("sqrt", c[0]))
        else:
            largest = functools.reduce(arb.max, [abs(root) for root, _ in factor.complex_roots()])
            radii.append(scalars.checked(real(largest), "spectral_radius"))
    return functools.reduce(functools.partial(scalars, "max"), radii)
