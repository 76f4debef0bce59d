"""Rigorous linear algebra on object arrays of exact numbers.

Eigenvalues come from the characteristic polynomial, since Arb's own routine fails on repeated ones.
"""

import functools
import itertools
from typing import Any

import numpy as np
from flint import arb, arb_mat, arb_poly, ctx, fmpq, fmpq_mat, fmpq_poly

from lemmacheck.terms.entries import boxed, product
from lemmacheck.terms.exact.arithmetic import HALF, ONE, ZERO, Arithmetic
from lemmacheck.terms.exact.numbers import UNDEFINED, UNKNOWN, Gap, ball, dyadic, gap_in, real

# Up to this size, irrational entries go through Arithmetic one by one, which keeps ties decidable.
_SMALL = 4
# Arb takes minutes to separate roots that agree to many more bits than this.
_CLOSEST_BITS, _MOST_HALVINGS = 350, 1024


def is_rational(a: np.ndarray) -> bool:
    return all([type(x) is fmpq for x in a.flat])


def _balls(a: np.ndarray) -> Any:
    return arb_mat([[ball(x) for x in row] for row in a.tolist()])


def _unpacked(matrix: Any) -> np.ndarray:
    entries = [x if type(x) is fmpq else real(x) for x in matrix.entries()]
    return boxed(entries, (matrix.nrows(), matrix.ncols()))


def matmul(a: np.ndarray, b: np.ndarray, arithmetic: Arithmetic) -> np.ndarray:
    entries = [*a.flat, *b.flat]
    if all([type(x) is fmpq and x.height_bits() <= arithmetic.rational_bits for x in entries]):
        return _unpacked(fmpq_mat(a.tolist()) * fmpq_mat(b.tolist()))
    by_entries = (arithmetic.settle_ties and max(a.shape + b.shape) <= _SMALL) or gap_in(entries) is not None
    result = product(a, b, arithmetic) if by_entries else _unpacked(_balls(a) * _balls(b))
    # A Gram matrix shares its entries across the diagonal, since balls could not show that it is symmetric.
    is_gram = a.shape == b.T.shape and all([x is y for x, y in zip(a.flat, b.T.flat, strict=True)])
    return np.where(np.tri(len(a), dtype=bool), result, result.T) if is_gram else result


def det(a: np.ndarray, arithmetic: Arithmetic) -> Any:
    if is_rational(a):
        return fmpq_mat(a.tolist()).det()
    if len(a) > _SMALL:
        return real(_balls(a).det())
    total = a[0, 0] if len(a) == 1 else ZERO
    for column in range(len(a) if len(a) > 1 else 0):
        term = arithmetic("mul", a[0, column], det(np.delete(a[1:], column, 1), arithmetic))
        total = arithmetic("sub" if column % 2 else "add", total, term)
    return total


def inv(a: np.ndarray, arithmetic: Arithmetic) -> Any:
    if not (sign := arithmetic.sign(det(a, arithmetic))):
        return UNDEFINED if sign == 0 else UNKNOWN
    return _unpacked(fmpq_mat(a.tolist()).inv() if is_rational(a) else _balls(a).inv(nonstop=True))


def _asymmetry(a: np.ndarray, arithmetic: Arithmetic) -> Gap | None:
    orders = [arithmetic.order(a[i, j], a[j, i]) for i in range(len(a)) for j in range(i)]
    return UNDEFINED if any(orders) else UNKNOWN if None in orders else None


def _distinct_eigenvalues(a: np.ndarray, arithmetic: Arithmetic) -> list[tuple[Any, int]]:
    """Of a symmetric rational matrix, with multiplicities. Rational and quadratic ones are exact."""
    found = []
    for factor, times in fmpq_mat(a.tolist()).charpoly().factor()[1]:
        monic = [c / factor.coeffs()[-1] for c in factor.coeffs()]
        if factor.degree() == 1:
            roots = [-monic[0]]
        elif factor.degree() == 2:
            spread = arithmetic("sqrt", monic[1] ** 2 / 4 - monic[0])
            roots = [arithmetic(op, -monic[1] / 2, spread) for op in ("sub", "add")]
        elif _is_clustered(monic):
            roots = [_bisected_root(monic, rank) for rank in range(factor.degree())]
        else:
            roots = [real(root.real) for root, _ in factor.complex_roots()]
        found += [(root, times) for root in roots]
    return found


def _sum_of_squared_roots(monic: list[Any]) -> Any:
    return monic[-2] ** 2 - 2 * monic[-3]


def _is_clustered(monic: list[Any]) -> bool:
    """Whether the discriminant, the product of the roots' squared gaps, is tiny for their size."""
    polynomial, degree = fmpq_poly(monic), len(monic) - 1
    if max(c.height_bits() for c in monic) <= _CLOSEST_BITS * degree:
        return False
    size = arb(_sum_of_squared_roots(monic)) ** (degree * (degree - 1) // 2)
    return not abs(arb(polynomial.resultant(polynomial.derivative()))) > size * arb(4) ** -_CLOSEST_BITS


def _bisected_root(monic: list[Any], rank: int) -> Any:
    """The root with so many below it. All roots are real, so Descartes' rule counts those above a point exactly."""
    polynomial = fmpq_poly(monic)
    if (high := dyadic(arb(_sum_of_squared_roots(monic)).sqrt().upper())) is None:
        return UNKNOWN
    low, halvings = -high, min(ctx.prec, _MOST_HALVINGS)
    with ctx.workprec(len(monic) * halvings):
        # Balls mostly show the signs, and rationals this long are a hundred times slower.
        rounded = arb_poly([arb(c) for c in monic])
        for _ in range(halvings):
            middle = (low + high) / 2
            moved = rounded(arb_poly([arb(middle), 1])).coeffs()
            if not all(c > 0 or c < 0 for c in moved):
                moved = polynomial(fmpq_poly([middle, 1])).coeffs()
            above = sum(a != b for a, b in itertools.pairwise(c > 0 for c in moved if c != 0))
            low, high = (middle, high) if above >= polynomial.degree() - rank else (low, middle)
    return real(arb(low).union(arb(high)))


def _nearby_rational(a: np.ndarray) -> tuple[np.ndarray, Any] | None:
    """For a symmetric matrix: a symmetric rational one, and a bound on the operator norm of their difference."""
    middles = [dyadic(ball(a[max(i, j), min(i, j)]).mid()) for i, j in np.ndindex(a.shape)]
    if any(middle is None for middle in middles):
        return None
    return boxed(middles, a.shape), sum((ball(x).rad() for x in a.flat), arb(0)) * 2


def eig(a: np.ndarray, arithmetic: Arithmetic) -> Any:
    if (gap := _asymmetry(a, arithmetic)) is not None:
        return gap
    if is_rational(a):
        return sort([root for root, times in _distinct_eigenvalues(a, arithmetic) for _ in range(times)], arithmetic)
    if all(type(a[i, j]) is fmpq and not a[i, j] for i in range(len(a)) for j in range(i)):
        return sort(a.diagonal().tolist(), arithmetic)
    if len(a) == 2:
        half_gap = arithmetic("mul", HALF, arithmetic("sub", a[0, 0], a[1, 1]))
        squares = arithmetic("add", arithmetic("mul", half_gap, half_gap), arithmetic("mul", a[1, 0], a[1, 0]))
        middle, spread = arithmetic("add", a[1, 1], half_gap), arithmetic("sqrt", squares)
        return boxed([arithmetic(op, middle, spread) for op in ("sub", "add")], (2,))
    if (nearby := _nearby_rational(a)) is None:
        return UNKNOWN
    # Weyl: each eigenvalue moves by at most the norm of the perturbation.
    values, slack = eig(nearby[0], arithmetic), arb(0, nearby[1].upper())
    return boxed([UNKNOWN if type(x) is Gap else real(ball(x) + slack) for x in values], (len(a),))


def sort(line: list[Any], arithmetic: Arithmetic) -> np.ndarray:
    if (gap := gap_in(line)) is not None:
        return boxed([gap] * len(line), (len(line),))
    ordered = sorted(line, key=functools.cmp_to_key(lambda a, b: arithmetic.order(a, b) or 0))
    if any(arithmetic.order(a, b) in (None, 1) for a, b in itertools.pairwise(ordered)):
        # The k-th smallest value lies between the k-th smallest lower end and the k-th smallest upper end.
        lows, highs = sorted(ball(x).lower() for x in line), sorted(ball(x).upper() for x in line)
        ordered = [real(low.union(high)) for low, high in zip(lows, highs, strict=True)]
    return boxed(ordered, (len(line),))


def spectral(function: str, a: np.ndarray, arithmetic: Arithmetic) -> Any:
    """exp, sqrt or log of a symmetric matrix."""
    if (gap := _asymmetry(a, arithmetic)) is not None:
        return gap
    if len(a) == 1:
        return boxed([arithmetic(function, a[0, 0])], a.shape)
    if function == "exp" and not (is_rational(a) and arithmetic.settle_ties and len(a) <= _SMALL):
        result = _unpacked(_balls(a).exp())
    else:
        result = _interpolated(function, a, arithmetic) if is_rational(a) else _perturbed(function, a, arithmetic)
    # Sharing the entries across the diagonal lets later steps see that the result is symmetric.
    return result if type(result) is Gap else np.where(np.tri(len(a), dtype=bool), result, result.T)


def _interpolated(function: str, a: np.ndarray, arithmetic: Arithmetic) -> Any:
    """f(A) = p(A), where p is Newton's polynomial through f at the distinct eigenvalues."""
    nodes = [root for root, _ in _distinct_eigenvalues(a, arithmetic)]
    differences = [arithmetic(function, node) for node in nodes]
    if (gap := gap_in(differences)) is not None:
        return gap
    for step in range(1, len(nodes)):
        for i in reversed(range(step, len(nodes))):
            rise = arithmetic("sub", differences[i], differences[i - 1])
            differences[i] = arithmetic("div", rise, arithmetic("sub", nodes[i], nodes[i - step]))
    result = boxed([ZERO] * a.size, a.shape)
    for node, difference in zip(reversed(nodes), reversed(differences), strict=True):
        shifted = _plus_identity(a, arithmetic("neg", node), arithmetic)
        result = _plus_identity(matmul(result, shifted, arithmetic), difference, arithmetic)
    return result


def _plus_identity(a: np.ndarray, multiple: Any, arithmetic: Arithmetic) -> np.ndarray:
    result = a.copy()
    for i in range(len(a)):
        result[i, i] = arithmetic("add", a[i, i], multiple)
    return result


def _perturbed(function: str, a: np.ndarray, arithmetic: Arithmetic) -> Any:
    """An operator monotone f moves by at most f'(m) times the perturbation, where both matrices are at least m."""
    values, nearby = eig(a, arithmetic), _nearby_rational(a)
    if type(values) is Gap or type(values[0]) is Gap or nearby is None:
        return UNKNOWN
    if arithmetic(function, values[0]) is UNDEFINED:
        return UNDEFINED
    middle, distance = nearby
    least = (ball(values[0]) - distance).lower()
    if not least > 0 or type(result := _interpolated(function, middle, arithmetic)) is Gap:
        return UNKNOWN
    slack = arb(0, (distance * (arb(ONE) / least if function == "log" else least.rsqrt())).upper())
    return boxed([x if type(x) is Gap else real(ball(x) + slack) for x in result.flat], a.shape)
