"""The rank, the pseudoinverse, powers and the spectral radius of a matrix."""

import functools

import numpy as np

from lemmacheck.judge.scalars import Scalars
from lemmacheck.judge.values import ZERO, Array, Scalar, flat
from lemmacheck.terms.entries import boxed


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
