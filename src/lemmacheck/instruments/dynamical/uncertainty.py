"""A measured number with its standard error, and the jackknife that gives one for any statistic."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

JACKKNIFE_GROUPS = 20


@dataclass(frozen=True)
class Measurement:
    """A value and its standard error. `warning` is empty unless there is a reason to distrust either."""

    value: float
    error: float
    warning: str = ""

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        decimals = int(np.clip(1 - np.floor(np.log10(self.error)), 0, 6)) if self.error > 0 else 4
        error = "" if np.isnan(self.error) else f" ± {self.error:,.{decimals}f}"
        return f"{self.value:,.{decimals}f}{error}" + (f" ({self.warning})" if self.warning else "")


def jackknife(statistic: Callable[[NDArray[np.intp]], float], count: int) -> Measurement:
    """`statistic` of `count` independent samples, which it is given by index, leaving out one group at a time."""
    samples = np.arange(count)
    value = float(statistic(samples))
    if count < 2:
        return Measurement(value, np.nan, "one sample gives no standard error")
    groups = min(count, JACKKNIFE_GROUPS)
    partial = np.array([statistic(samples[samples % groups != group]) for group in range(groups)])
    if not np.isfinite(partial).all():
        return Measurement(value, np.nan, "no standard error: the value is undefined on part of the sample")
    return Measurement(value, float(np.sqrt((groups - 1) * partial.var())))
