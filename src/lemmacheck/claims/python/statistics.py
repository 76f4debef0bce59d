"""Probabilities and means estimated by sampling, for claims that no exact law settles."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lemmacheck.claims.python.runs import Run, Untraceable, current

# The chance that any interval in all of a claim's runs misses its true value.
FALSE_ALARM_RATE = 1e-9
SAMPLED = "it is a statistical test"


@dataclass(frozen=True, eq=False)
class Estimate:
    """A confidence interval. A comparison with it is false only if it is false throughout the interval."""

    low: np.ndarray
    high: np.ndarray
    run: Run
    __array_ufunc__ = None

    def _consistent(self, holds: Any, symbol: str, bound: Any) -> Any:
        if not np.all(holds):
            low, high, limit = (x[~holds].flat[0] for x in np.broadcast_arrays(self.low, self.high, bound))
            self.run.last_interval = f"the sampled value lies in [{low:.4g}, {high:.4g}], not {symbol} {limit:.4g}"
        return holds

    def __le__(self, bound: Any) -> Any:
        return self._consistent(self.low <= np.asarray(bound, float), "<=", bound)

    def __ge__(self, bound: Any) -> Any:
        return self._consistent(self.high >= np.asarray(bound, float), ">=", bound)

    def __eq__(self, value: Any) -> Any:
        return (self <= value) & (self >= value)

    __lt__, __gt__ = __le__, __ge__


def _allowance(draws: Any) -> tuple[Run, float]:
    """The error rate for each end of each interval. The k-th estimate gets the share 1/(k(k + 1)); these sum to 1."""
    run = current() or Run(traced=False)
    if run.traced:
        raise Untraceable(SAMPLED)
    if not np.ndim(draws) or not np.size(draws):
        raise ValueError("give an array with one independent draw in each row")
    run.intervals += 1
    return run, FALSE_ALARM_RATE / (run.intervals * (run.intervals + 1) * 2 * np.size(draws[0]))


def probability(events: Any) -> Estimate:
    """The chance of an event, from independent draws of it along the first axis (Clopper and Pearson's interval)."""
    from scipy.special import betainccinv, betaincinv

    run, rate = _allowance(events)
    events = np.asarray(events)
    if events.dtype != bool:
        raise ValueError("probability takes truth values, such as x > t; for numbers use expectation")
    hits, misses = events.sum(axis=0), (~events).sum(axis=0)
    low = np.where(hits > 0, betaincinv(hits, misses + 1, rate), 0)
    return Estimate(low, np.where(misses > 0, betainccinv(hits + 1, misses, rate), 1), run)


def expectation(draws: Any, *, between: tuple[Any, Any] | None = None, variance_proxy: Any = None) -> Estimate:
    """The mean of independent draws along the first axis, known to lie `between` two numbers or to be sub-Gaussian."""
    run, rate = _allowance(draws)
    draws = np.asarray(draws, float)
    if (between is None) == (variance_proxy is None):
        raise ValueError("a confidence bound needs one of between=(low, high) and variance_proxy=")
    if between is not None:
        if not np.all((between[0] <= draws) & (draws <= between[1])):
            raise ValueError(f"the draws range from {draws.min():g} to {draws.max():g}, not between {between}")
        # Hoeffding's lemma.
        variance_proxy = (between[1] - between[0]) ** 2 / 4
    radius = np.sqrt(2 * variance_proxy * np.log(1 / rate) / len(draws))
    return Estimate(draws.mean(axis=0) - radius, draws.mean(axis=0) + radius, run)
