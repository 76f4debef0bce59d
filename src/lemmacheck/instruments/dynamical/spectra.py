"""Hessian spectra, one per minibatch: exact from matrices, or by stochastic Lanczos quadrature from products."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from lemmacheck.instruments.checks import Array, Floats, real_array, whole_number
from lemmacheck.instruments.dynamical.uncertainty import Measurement, jackknife

# A single-precision dot product of 10^8 terms loses most of its digits, so long ones are added up in pieces.
DOT_PIECE = 2**20
# Loose enough for reduced-precision matrix units, tight enough to notice a minibatch that changes within a run.
SYMMETRY_TOLERANCE = 1e-2


@dataclass(frozen=True)
class Spectra:
    """One weighted spectrum per minibatch: `masses[run, i]` of the `size` eigenvalues sit at `nodes[run, i]`.

    `coarse` is what half as many Lanczos steps would have given. It is None when more steps can change nothing.
    """

    nodes: Floats = field(repr=False)
    masses: Floats = field(repr=False)
    size: int
    coarse: "Spectra | None" = field(default=None, repr=False)

    def top_eigenvalue(self) -> Measurement:
        """The classical sharpness, averaged over the minibatches. Lanczos approaches it from below."""
        return jackknife(lambda runs: self.nodes[runs].max(axis=1).mean(), len(self.nodes))

    def trace(self) -> Measurement:
        """The Hessian's trace, averaged over the minibatches."""
        traces = (self.nodes * self.masses).sum(axis=1)
        return jackknife(lambda runs: traces[runs].mean(), len(traces))


@dataclass(frozen=True)
class Operator:
    """A symmetric linear map whose vectors need not be NumPy's, so that they can stay on an accelerator.

    `multiply` returns a vector that the caller may overwrite. `empty(shape)` allocates and `load(array)` converts
    from NumPy, both in a precision whose machine epsilon is `epsilon`.
    """

    size: int
    multiply: Callable[[Array], Array]
    empty: Callable[[tuple[int, int]], Array] = np.empty
    load: Callable[[Array], Array] = np.float64
    epsilon: float = float(np.finfo(np.float64).eps)


def exact_spectra(hessians: Iterable[Array] | Array) -> Spectra:
    """All eigenvalues of one symmetric matrix, or of one matrix per minibatch."""
    rows = []
    for name, hessian in _runs(hessians):
        matrix = _symmetric_matrix(name, hessian)
        rounding = np.finfo(np.result_type(np.asarray(hessian), np.float32)).eps
        rows.append(_snap_zeros(np.linalg.eigvalsh(matrix), max(rounding, len(matrix) * np.finfo(np.float64).eps)))
    size = _common_size([len(row) for row in rows])
    return Spectra(np.array(rows), np.ones((len(rows), size)), size)


def lanczos_spectra(
    hessians: Iterable[Any] | Any,
    *,
    size: int | None = None,
    steps: int = 100,
    probes: int = 1,
    keep_basis: bool = False,
    seed: int = 0,
) -> Spectra:
    """Stochastic Lanczos quadrature, with `probes` Rademacher probes of `steps` steps for each Hessian.

    `hessians` holds one Hessian per run, usually each of its own minibatch, and is read one at a time. A Hessian is a
    matrix, an `Operator`, or a function v ↦ Hv together with `size`. Memory is a few vectors. With `keep_basis` it is
    `steps` vectors, and each new one is orthogonalised against all the others, as in the paper. That resolves more
    single eigenvalues, but changes sums over the spectrum far less than a new probe does.
    """
    steps, probes = whole_number("steps", steps, least=2), whole_number("probes", probes)
    random = np.random.default_rng(seed)
    runs, sizes = [], []
    for name, hessian in _runs(hessians):
        operator = _operator(name, hessian, size)
        runs.append([_lanczos(name, operator, random, steps, keep_basis) for _ in range(probes)])
        sizes.append(operator.size)
        # An operator may hold a large graph, which must go before the next one is built.
        del hessian, operator
    size = _common_size(sizes)
    finished = all(tridiagonal.exhausted for run in runs for tridiagonal in run)
    return _quadrature(runs, size, steps, coarse=None if finished else _quadrature(runs, size, steps // 2))


@dataclass(frozen=True)
class _Tridiagonal:
    diagonal: list[float]
    couplings: list[float]
    epsilon: float
    exhausted: bool

    def gauss_rule(self, steps: int) -> Floats:
        """Nodes and weights from the first `steps` steps, as two rows, padded to that length with weight 0."""
        from scipy.linalg import eigh_tridiagonal

        diagonal = self.diagonal[:steps]
        nodes, vectors = eigh_tridiagonal(diagonal, self.couplings[: len(diagonal) - 1])
        padding = (0, steps - len(nodes))
        nodes = _snap_zeros(nodes, 4 * self.epsilon)
        return np.array([np.pad(nodes, padding, mode="edge"), np.pad(vectors[0] ** 2, padding)])


def _lanczos(name: str, operator: Operator, random: np.random.Generator, steps: int, keep: bool) -> _Tridiagonal:
    size = operator.size
    steps = min(steps, size) if keep else steps
    basis = operator.empty((steps, size)) if keep else None
    vector = operator.load(2 * random.integers(2, size=size, dtype=np.int8) - 1)
    vector *= size**-0.5
    previous, scale = vector, 0.0
    diagonal: list[float] = []
    couplings: list[float] = []
    for step in range(steps):
        product = operator.multiply(vector)
        if step == 1 and abs(_dot(previous, product) - couplings[0]) > SYMMETRY_TOLERANCE * scale:
            raise ValueError(f"{name} is not one fixed symmetric map: hold its minibatch and dropout fixed in a run")
        if step:
            # In place, since this is the last use of `previous`.
            previous *= couplings[-1]
            product -= previous
        diagonal.append(_dot(vector, product))
        product -= diagonal[-1] * vector
        if basis is not None:
            basis[step] = vector
            product -= (basis[: step + 1] @ product) @ basis[: step + 1]
        couplings.append(_dot(product, product) ** 0.5)
        if not np.isfinite(couplings[-1]):
            raise ValueError(f"{name} gave a product that is not finite at step {step + 1}; has training diverged?")
        scale = max(scale, abs(diagonal[-1]), couplings[-1])
        if couplings[-1] <= 16 * operator.epsilon * scale:
            return _Tridiagonal(diagonal, couplings, operator.epsilon, exhausted=True)
        product *= 1 / couplings[-1]
        previous, vector = vector, product
    return _Tridiagonal(diagonal, couplings, operator.epsilon, exhausted=keep and steps == size)


def _dot(left: Array, right: Array) -> float:
    if left.shape[0] <= DOT_PIECE:
        return float(left @ right)
    return float(sum(left[at : at + DOT_PIECE] @ right[at : at + DOT_PIECE] for at in range(0, len(left), DOT_PIECE)))


def _quadrature(runs: list[list[_Tridiagonal]], size: int, steps: int, coarse: Spectra | None = None) -> Spectra:
    rules = np.array([np.hstack([tridiagonal.gauss_rule(steps) for tridiagonal in run]) for run in runs])
    nodes, weights = rules[:, 0], rules[:, 1]
    return Spectra(nodes, size * weights / weights.sum(axis=1, keepdims=True), size, coarse)


def _snap_zeros(eigenvalues: Array, rounding: float) -> Floats:
    """SD jumps where the top exponent crosses 0, so rounding must not give a flat direction a sign."""
    noise = rounding * np.abs(eigenvalues).max()
    # Negative curvature keeps SD off the jump. Tiny nodes then stay, since millions of eigenvalues may share one.
    return eigenvalues if eigenvalues.min() < -noise else np.where(eigenvalues <= noise, 0.0, eigenvalues)


def _runs(hessians: Any) -> Iterator[tuple[str, Any]]:
    """Each Hessian with its name for errors, whether one was given or many. No reference to it is kept."""
    if callable(hessians) or isinstance(hessians, Operator) or _is_one_matrix(hessians):
        return iter([("hessians", hessians)])
    return map(lambda index, hessian: (f"hessians[{index}]", hessian), count(), hessians)


def _is_one_matrix(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return len(value) > 0 and np.ndim(value[0]) == 1
    return getattr(value, "ndim", 3) < 3


def _operator(name: str, hessian: Any, size: int | None) -> Operator:
    if isinstance(hessian, Operator):
        return hessian
    if not callable(hessian):
        matrix = _symmetric_matrix(name, hessian)
        return Operator(len(matrix), matrix.__matmul__)
    if size is None:
        raise ValueError(f"{name} is a function, so give size=, the length of its vectors")

    def multiply(vector: Floats) -> Floats:
        # Copies both ways: the function may write to its argument, or return a buffer that it uses again.
        product = np.array(hessian(vector.copy()), dtype=np.float64)
        if product.shape != vector.shape:
            raise ValueError(f"{name} returned shape {product.shape} for a vector of shape {vector.shape}")
        return product

    return Operator(whole_number("size", size), multiply)


def _symmetric_matrix(name: str, value: Array) -> Floats:
    matrix = real_array(name, value, ndim=2)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{name} must be square, but its shape is {matrix.shape}")
    if np.abs(matrix - matrix.T).max() > SYMMETRY_TOLERANCE * np.abs(matrix).max():
        raise ValueError(f"{name} is not symmetric; for the Jacobian of a general map, use rds_sharpness")
    return (matrix + matrix.T) / 2


def _common_size(sizes: list[int]) -> int:
    if not sizes:
        raise ValueError("hessians is empty; give one Hessian per minibatch")
    if len(set(sizes)) > 1:
        raise ValueError(f"hessians must all have one size, but they have the sizes {sorted(set(sizes))}")
    return sizes[0]
