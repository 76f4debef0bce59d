"""Empirical Rademacher complexity of a finite class: E max_f |Σ σ_i f(x_i)| / n, with or without the absolute value.

A class is a table `values[f, i]` = f(x_i), with one row per function and one column per point.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from lemmacheck.instruments.checks import Array, is_traced, real_array, whole_number
from lemmacheck.instruments.dynamical.uncertainty import Measurement
from lemmacheck.instruments.estimate import sample_mean

MOST_POINTS = 24
MOST_TRACED_POINTS = 14
MOST_SUMS = 2**36
SUMS_IN_CACHE = 2**17


def rademacher_complexity(values: Array, *, absolute: bool = True) -> Array:
    """The complexity over all 2^n sign patterns, for n up to 24. It works on the traced arrays of a claim up to 14."""
    values = _enumerable(values)
    n = values.shape[1]
    if is_traced(values):
        sums = values @ _sign_patterns(n)
        return np.mean(np.max(np.abs(sums) if absolute else sums, axis=0)) / n
    return float(sum(_block_totals(values, absolute)) / (n * 2**n))


def rademacher_fraction(values: Array, *, absolute: bool = True) -> Fraction:
    """The same for an integer-valued class, such as labels or 0-1 losses, with no rounding at all."""
    values = _enumerable(values)
    if is_traced(values) or (values != np.round(values)).any() or np.abs(values).max() > 2**31:
        raise ValueError("values must be concrete integers of size at most 2^31; else use rademacher_complexity")
    n = values.shape[1]
    narrowest = np.min_scalar_type(-n * int(np.abs(values).max()) - 1)
    return Fraction(sum(_block_totals(values.astype(narrowest), absolute)), n * 2**n)


def sampled_rademacher_complexity(
    values: Array, *, absolute: bool = True, samples: int = 10_000, seed: int = 0
) -> Measurement:
    """The complexity over `samples` random sign patterns, with its standard error, for any n."""
    values = real_array("values", values, ndim=2)
    samples = whole_number("samples", samples, least=2)
    n = values.shape[1]
    rng = np.random.default_rng(seed)
    batch = max(1, 2**22 // max(values.shape))
    draws = []
    for start in range(0, samples, batch):
        signs = rng.choice([-1.0, 1.0], size=(n, min(batch, samples - start)))
        draws.append(np.add(*_best_matches(values @ signs, absolute)) / (2 * n))
    return sample_mean(np.concatenate(draws))


def _enumerable(values: Array) -> Array:
    values = real_array("values", values, ndim=2)
    functions, n = values.shape
    limit = MOST_TRACED_POINTS if is_traced(values) else MOST_POINTS
    if n > limit or functions * 2**n > MOST_SUMS:
        raise ValueError(
            f"{functions} functions on {n} points are too many to enumerate (at most {limit} points, and "
            "functions * 2^points at most 2^36); use sampled_rademacher_complexity"
        )
    return values


def _sign_patterns(n: int) -> Array:
    """All patterns of n signs, one per column."""
    return 1 - 2 * (np.arange(2**n) >> np.arange(n)[:, None] & 1)


def _best_matches(sums: Array, absolute: bool) -> tuple[Array, Array]:
    """The supremum over the class for each sign pattern, and for its negative."""
    highest, lowest = sums.max(axis=0), -sums.min(axis=0)
    return (np.maximum(highest, lowest),) * 2 if absolute else (highest, lowest)


def _block_totals(values: Array, absolute: bool) -> Iterator[Array]:
    """Totals of the supremum over blocks of patterns. The first sign stays +1: a pattern serves its negative too."""
    functions, n = values.shape
    inner = min(n - 1, max(6, (SUMS_IN_CACHE // functions).bit_length()))
    tails = (values[:, n - inner :] @ _sign_patterns(inner)).astype(values.dtype)
    for signs in _sign_patterns(n - 1 - inner).T:
        head = (values[:, 0] + values[:, 1 : n - inner] @ signs).astype(values.dtype)
        yield sum(best.sum().item() for best in _best_matches(tails + head[:, None], absolute))
