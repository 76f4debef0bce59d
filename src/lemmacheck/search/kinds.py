"""Makes floats of each constrained kind (simplex, sphere, psd and the rest) from unconstrained latents."""

import numpy as np

from lemmacheck.search.charts import Shaping

# A latent this far out stands for the limit itself.
EDGE = 100.0
NEAR_ZERO = 1e-45


def weight(u: np.ndarray) -> np.ndarray:
    return np.exp(u) * (u > -EDGE)


def shortest_paths(lengths: np.ndarray) -> np.ndarray:
    """The largest metric below a symmetric table, on its first two axes. It serves exact numbers too."""
    for k in range(len(lengths)):
        lengths = np.minimum(lengths, lengths[:, k, None] + lengths[None, k])
    return lengths


def shaped(
    step: Shaping,
    latents: np.ndarray,
    wishes: np.ndarray | None,
    base: np.ndarray | None,
    low: np.ndarray | None,
    high: np.ndarray | None,
) -> np.ndarray:
    """Flat values from flat latents. Where a whole value is wished for, the latents are first set to give it."""
    variable, batch = step.variable, latents.shape[-1]
    u = latents.reshape(*variable.shape, batch)
    if wishes is not None and (wished := np.isfinite(wishes).all(0)).any():
        x = np.where(wished, wishes, 1).reshape(u.shape)
        u[..., wished] = _latents_of(step, x if base is None else x - base, low, high)[..., wished]
    match variable.kind:
        case "sign":
            x = np.where(u < 0, -1.0, 1.0)
        case "simplex":
            x = weight(u - np.maximum(u.max(-2, keepdims=True), -EDGE / 2)) + NEAR_ZERO * step.positive
            x = np.where(x.any(-2, keepdims=True), x, 1)
            x /= x.sum(-2, keepdims=True)
        case "sphere" | "ball":
            length = np.sqrt(np.square(u).sum(-2, keepdims=True))
            x = u / (length if variable.kind == "sphere" else np.maximum(length, 1))
        case "metric":
            x = np.exp(np.clip(u + u.transpose(1, 0, 2), -60, 60) / 2)
            x = shortest_paths(x * (1 - np.eye(len(u)))[..., None])
        case _:
            x = _matrices(step, _batch_first(u), low, high).transpose(*range(1, u.ndim), 0)
    return (x if base is None else x + base).reshape(-1, batch)


def _batch_first(x: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(x.transpose(-1, *range(x.ndim - 1)))


def _transposed(a: np.ndarray) -> np.ndarray:
    return np.swapaxes(a, -1, -2)


def _floor(step: Shaping, low: np.ndarray | None) -> np.ndarray | None:
    if step.variable.kind == "symmetric" or step.base:
        return low
    return np.zeros(1) if low is None else np.fmax(low, 0)


def _matrices(step: Shaping, u: np.ndarray, low: np.ndarray | None, high: np.ndarray | None) -> np.ndarray:
    """The batch comes first here. A semidefinite matrix is the square of its latent."""
    eye, low = np.eye(u.shape[-1]), _floor(step, low)
    if step.variable.kind == "orthogonal":
        q, r = np.linalg.qr(u)
        return q * np.where(np.diagonal(r, 0, -2, -1) < 0, -1, 1)[..., None, :]
    end = high if low is None else low
    if end is None:
        return (u + _transposed(u)) / 2
    if low is not None and high is not None:
        values, vectors = np.linalg.eigh((u + _transposed(u)) / 2)
        values = low[:, None] + (high - low)[:, None] * (1 + np.sin(values)) / 2
        return (vectors * values[:, None, :]) @ _transposed(vectors)
    square = u @ np.ascontiguousarray(_transposed(u))
    if step.variable.kind == "pd":
        square += (1e-13 * np.einsum("...ii", square)[..., None, None] + NEAR_ZERO) * eye
    if step.unit_diagonal:
        lengths = np.sqrt(np.diagonal(square, 0, -2, -1))
        return square / (lengths[..., None] * lengths[..., None, :])
    return (-square if low is None else square) + end[:, None, None] * eye if step.limits else square


def _latents_of(step: Shaping, x: np.ndarray, low: np.ndarray | None, high: np.ndarray | None) -> np.ndarray:
    if step.variable.kind in ("simplex", "metric"):
        return np.maximum(np.log(np.abs(x)), -2 * EDGE)
    low = _floor(step, low)
    end = high if low is None else low
    if step.variable.kind not in ("symmetric", "psd", "pd") or end is None:
        return x
    a = _batch_first(x)
    excess = (a + _transposed(a)) / 2 - end.reshape(-1, *[1] * (a.ndim - 1)) * np.eye(a.shape[-1])
    if low is not None and high is not None:
        values, vectors = np.linalg.eigh(np.nan_to_num(2 * excess / (high - low)[:, None, None], posinf=0, neginf=0))
        return np.moveaxis((vectors * np.arcsin(np.clip(values - 1, -1, 1))[:, None, :]) @ _transposed(vectors), 0, -1)
    values, vectors = np.linalg.eigh(np.nan_to_num(-excess if low is None else excess, posinf=0, neginf=0))
    return np.moveaxis(vectors * np.sqrt(np.maximum(values, 0))[..., None, :], 0, -1)
