"""Upper bounds on the Lipschitz constant of a network, in the Euclidean norms, from its weights."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from lemmacheck.instruments.checks import Array, Floats, real_array, whole_number

# Each bound is lifted by this share, which is far above the rounding error of its factorisations.
ROUNDING = 1e-10
# The search runs once with each weight on its barrier and each softness of its largest eigenvalue.
SMOOTHINGS = (0.03, 0.003)


def spectral_norm_product(weights: Iterable[Array]) -> float:
    """An upper bound on L(g) for a chain of dense layers with these weight matrices and 1-Lipschitz activations.

    Biases do not change L(g), and are refused. A vector at the end may be an output layer or a bias, so the bound is
    made to hold for both; give an output layer as `w[None, :]` for the tighter one. The bound does not hold for
    Heaviside units, skip connections, normalisation layers or the kernels of convolutions.
    """
    matrices = _layers(weights, ndim=(1, 2))
    norms = [float(np.linalg.norm(matrix, 2)) * (1 + ROUNDING) for matrix in matrices]
    if len(matrices) > 1 and matrices[-1].ndim == 1:
        norms[-1] = max(norms[-1], 1.0)
    return math.prod(norms)


def semidefinite_lipschitz_bound(weights: Iterable[Array], *, steps: int = 200) -> float:
    """A tighter bound, for activations whose slopes lie in [0, 1]: ReLU, tanh and sigmoid, but not GELU or SiLU.

    Any multipliers that are feasible for LipSDP (Fazlyab et al. 2019) give a bound, which is computed layer by layer
    as in ECLipsE (Xu and Sivaranjani 2024). `steps=0` gives ECLipsE-Fast. From there, steps of L-BFGS tune all layers'
    multipliers together. If the shapes multiply both as (outputs, inputs) and as (inputs, outputs), it holds for both.
    """
    matrices, steps = _layers(weights, ndim=(2,)), whole_number("steps", steps, least=0)
    norms = [float(np.linalg.norm(matrix, 2)) for matrix in matrices]
    if len(matrices) == 1 or min(norms) == 0:
        return spectral_norm_product(matrices)
    scaled = [matrix / norm for matrix, norm in zip(matrices, norms, strict=True)]
    share = max(_Multipliers(chain).tuned_bound(steps) for chain in _layouts(scaled))
    return min(share, 1) * spectral_norm_product(matrices)


def convolution_norm(kernel: Array, image_shape: Sequence[int]) -> float:
    """An upper bound on the norm of a convolution with zero padding or none, at any stride, and with no dilation.

    `kernel` has the shape (outputs, inputs, height, width), and `image_shape` is the input's (height, width). The map
    is part of a circular convolution on a larger image, which the Fourier transform splits (Sedghi et al. 2019).
    """
    kernel = real_array("kernel", kernel, ndim=4)
    if len(image_shape) != 2:
        raise ValueError(f"image_shape must be the input's (height, width), not {tuple(image_shape)}")
    sides = np.add([whole_number("each of image_shape", side) for side in image_shape], kernel.shape[2:]) - 1
    frequencies = np.fft.rfft2(kernel, s=sides.tolist()).transpose(2, 3, 0, 1)
    return float(np.linalg.svdvals(frequencies).max()) * (1 + ROUNDING)


def _layers(weights: Iterable[Array], ndim: tuple[int, ...]) -> list[Floats]:
    matrices = [real_array(f"weights[{i}]", matrix, ndim=(1, 2)) for i, matrix in enumerate(weights)]
    if not matrices:
        raise ValueError("weights is empty; give one matrix for each layer")
    for i, matrix in enumerate(matrices):
        if matrix.ndim == 1 and (i < len(matrices) - 1 or 1 not in ndim):
            raise ValueError(
                f"weights[{i}] is a vector, as a bias is; leave the biases out, since L(g) ignores them, "
                "and give a layer with one output as a matrix"
            )
    if not _layouts(matrices):
        shapes = [matrix.shape for matrix in matrices]
        raise ValueError(f"weights has the shapes {shapes}, which do not multiply; give the layers in order, no biases")
    return matrices


def _layouts(matrices: list[Floats]) -> list[list[Floats]]:
    """The layers as (outputs, inputs), in each way of storing them under which one feeds the next."""
    chains = (matrices, [matrix.T for matrix in matrices])
    return [chain for chain in chains if all(a.shape[0] == b.shape[-1] for a, b in pairwise(chain))]


class _Multipliers:
    """A change of norm 1 in the input moves a layer's sums within the ellipsoid of a matrix F.

    With a diagonal D above F/4, the inverse of its multipliers, the layer's outputs move within that of D(D - F/4)⁻¹D.
    """

    def __init__(self, chain: list[Floats]) -> None:
        self.first, self.later = chain[0] @ chain[0].T, chain[1:]
        self.cuts = np.cumsum([weight.shape[1] for weight in self.later])[:-1]
        self.least, self.highest_cost = np.inf, 0.0

    def tuned_bound(self, steps: int) -> float:
        from scipy.optimize import minimize

        logs = self._closed_form()
        self._cost(logs, SMOOTHINGS[0])
        options = {"maxiter": math.ceil(steps / len(SMOOTHINGS)), "gtol": 0}
        for smoothing in SMOOTHINGS if steps else ():
            logs = minimize(self._cost, logs, (smoothing,), "L-BFGS-B", jac=True, options=options).x
        return math.sqrt(self.least)

    def _closed_form(self) -> Floats:
        logs, ellipsoid = [], self.first
        for weight in self.later:
            diagonal = np.full(len(ellipsoid), max(np.linalg.eigvalsh(ellipsoid)[-1] / 2, 1e-100))
            logs.append(np.log(diagonal))
            ellipsoid = _through_layer(ellipsoid, diagonal, weight)[0]
        return np.concatenate(logs)

    def _cost(self, logs: Floats, smoothing: float) -> tuple[float, Floats]:
        """A smoothed log L² with a barrier, and its gradient in log D. Each feasible call may lower `least`."""
        diagonals, barrier = np.split(np.exp(np.clip(logs, -300, 300)), self.cuts), smoothing / len(logs)
        ellipsoid, inverses, cost = self.first, [], 0.0
        try:
            for diagonal, weight in zip(diagonals, self.later, strict=True):
                ellipsoid, inverse, log_room = _through_layer(ellipsoid, diagonal, weight)
                inverses.append(inverse)
                cost -= barrier * log_room
        except np.linalg.LinAlgError:
            return self.highest_cost + 1, np.zeros_like(logs)
        values, vectors = np.linalg.eigh(ellipsoid)
        values = np.maximum(values, 1e-300)
        self.least = min(self.least, values[-1])
        shares = (values / values[-1]) ** (1 / smoothing)
        cost += np.log(values[-1]) + smoothing * np.log(shares.sum())
        self.highest_cost = max(self.highest_cost, cost)
        adjoint, slopes = (vectors * (shares / shares.sum() / values)) @ vectors.T, []
        for diagonal, weight, inverse in zip(diagonals[::-1], self.later[::-1], inverses[::-1], strict=True):
            solved = (weight * diagonal) @ inverse
            pulled = adjoint @ solved
            adjoint = (solved.T @ pulled + barrier * inverse) / 4
            slopes.append(diagonal * (2 * (weight * pulled).sum(axis=0) - 4 * adjoint.diagonal()) + barrier)
        return cost, np.concatenate(slopes[::-1])


def _through_layer(ellipsoid: Floats, diagonal: Floats, weight: Floats) -> tuple[Floats, Floats, float]:
    """The next F, with (D - F/4)⁻¹ and log det(I - D⁻¹F/4). It raises LinAlgError unless D is above F/4."""
    from scipy.linalg import cholesky, lapack

    factor = cholesky(np.diag(diagonal * (1 - ROUNDING)) - ellipsoid / 4, lower=True, check_finite=False)
    root = lapack.dtrtri(factor, lower=True)[0]
    half = (weight * diagonal) @ root.T
    if not np.abs(half).max() < 1e100:
        raise np.linalg.LinAlgError
    return half @ half.T, root.T @ root, float(np.log(factor.diagonal() ** 2 / diagonal).sum())
