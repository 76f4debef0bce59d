"""RDS sharpness and the Sharpness Dimension (Tuci et al. 2026, Definitions 4.1 and 4.2).

Each is one formula with no branch on a value, so that claims can call it on traced arrays.
"""

import numpy as np

from lemmacheck.instruments.checks import Array, Floats, epsilon_of, is_traced, real_array


def rds_sharpness(jacobians: Array) -> Array:
    """λ_k = mean over the noise of the maximum over the points of ln σ_k, for k = 1..d, largest first.

    `jacobians` are those of one step, with shape (noise draws, points, d, d). Shape (points, d, d) is a map without
    noise, and (d, d) a single point. A singular Jacobian can give -inf. A stretch that is 1 up to rounding
    gives exactly 0, since SD jumps there.
    """
    given, jacobians = jacobians, real_array("jacobians", jacobians, ndim=(2, 3, 4))
    if jacobians.shape[-1] != jacobians.shape[-2]:
        raise ValueError(f"jacobians must be square in the last two axes, but the shape is {tuple(jacobians.shape)}")
    stretches = np.linalg.svd(jacobians, compute_uv=False)
    if not is_traced(stretches):
        stretches = snap_to_one(stretches, epsilon_of(given))
    if jacobians.ndim > 2:
        stretches = np.max(stretches, axis=jacobians.ndim - 3)
    with np.errstate(divide="ignore"):
        exponents = np.log(stretches)
    return np.mean(exponents, axis=0) if jacobians.ndim == 4 else exponents


def snap_to_one(stretches: Floats, epsilon: float) -> Floats:
    """The stretches of each matrix, along the last axis, with those that rounding has moved off 1 put back."""
    rounding = max(2 * epsilon, 4 * stretches.shape[-1] * float(np.finfo(np.float64).eps))
    noise = np.minimum(rounding * stretches.max(axis=-1, keepdims=True), 1e-3)
    return np.where(np.abs(stretches - 1) <= noise, 1.0, stretches)


def sharpness_dimension(exponents: Array) -> Array:
    """j + (λ_1 + … + λ_j)/|λ_{j+1}|, where j is the last rank whose partial sum is at least 0.

    It is 0 when every exponent is negative, and d when their sum is not. The exponents may come in any order and may
    be -inf. On Lyapunov exponents this is the Kaplan-Yorke dimension.
    """
    if is_traced(exponents):
        real_array("exponents", exponents, ndim=1)
    else:
        real_array("exponents", np.nan_to_num(exponents, nan=np.nan, posinf=np.inf, neginf=0), ndim=1)
        exponents = np.asarray(exponents, dtype=np.float64)
    ranked = -np.sort(-exponents)
    through = np.cumsum(ranked)
    before = np.concatenate([np.zeros(1), through])[:-1]
    # Each rank counts fully, in part or not at all. Only quotients that `where` discards can misbehave.
    with np.errstate(all="ignore"):
        return np.sum(np.where(through >= 0, 1, np.where(before > 0, before / -ranked, 0)))
