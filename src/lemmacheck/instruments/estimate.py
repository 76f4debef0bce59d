"""A sample mean that carries its standard error."""

import math
from dataclasses import dataclass

from lemmacheck.instruments.checks import Array, real_array


@dataclass(frozen=True)
class SampleMean:
    """The mean of `count` independent draws. One draw says nothing of the spread, so its error is infinite."""

    value: float
    error: float
    count: int

    def __str__(self) -> str:
        return f"{self.value:.4g} ± {self.error:.2g}"


def sample_mean(draws: Array) -> SampleMean:
    """The mean of independent draws, such as a model's margins on test points, with its standard error."""
    draws = real_array("draws", draws, ndim=1)
    error = draws.std(ddof=1) / math.sqrt(len(draws)) if len(draws) > 1 else math.inf
    return SampleMean(float(draws.mean()), float(error), len(draws))
