"""Measuring code for classifiers and for training dynamics, used by claims and by users alike.

The PyTorch adapter, `lemmacheck.instruments.pytorch`, is imported on its own.
"""

from lemmacheck.instruments import dynamical
from lemmacheck.instruments.dynamical import *  # noqa: F403
from lemmacheck.instruments.estimate import sample_mean
from lemmacheck.instruments.lipschitz import lipschitz_constant, mcshane_extension
from lemmacheck.instruments.model_margins import MarginSearch, decision_search, gradient_walk, margin_lower_bounds
from lemmacheck.instruments.network_bounds import convolution_norm, semidefinite_lipschitz_bound, spectral_norm_product
from lemmacheck.instruments.rademacher import rademacher_complexity, rademacher_fraction, sampled_rademacher_complexity
from lemmacheck.instruments.stability import class_stability, co_margins, co_stability, margins, signed_distance

__all__ = [
    "MarginSearch",
    "class_stability",
    "co_margins",
    "co_stability",
    "convolution_norm",
    "decision_search",
    "gradient_walk",
    "lipschitz_constant",
    "margin_lower_bounds",
    "margins",
    "mcshane_extension",
    "rademacher_complexity",
    "rademacher_fraction",
    "sample_mean",
    "sampled_rademacher_complexity",
    "semidefinite_lipschitz_bound",
    "signed_distance",
    "spectral_norm_product",
]
__all__ += dynamical.__all__
