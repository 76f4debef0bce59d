"""A sample mean that carries its standard error."""

import math

from lemmacheck.instruments.checks import Array, real_array
from lemmacheck.instruments.dynamical.uncertainty import Measurement


def sample_mean(draws: Array) -> Measurement:
    """The mean of independent draws, such as a model's margins on test points, with its standard error."""
    draws = real_array("draws", draws, ndim=1)
    if len(draws) == 1:
        return Measurement(float(draws[0]), math.nan, "one draw gives no standard error")
    return Measurement(float(draws.mean()), float(draws.std(ddof=1)) / math.sqrt(len(draws)))
