"""The term 2B√(2 log N/n) of Corollary A.3 in Tuci et al. 2026, as transcribed, for B = 1.

Each row of `losses` belongs to one of the N centres that cover the attractor, and each column to a data point.
"""

import itertools

import numpy as np

from lemmacheck import claim
from lemmacheck.generators import arrays, integers
from lemmacheck.instruments import rademacher_complexity

SOURCE = "Tuci et al. 2026, Corollary A.3, as transcribed"


@claim(
    source=SOURCE,
    relation="step",
    note="The gap is one-sided, so Massart's lemma applies without an absolute value, and it holds for N = 1 too.",
    effort=0.15,
    losses=arrays((1, 8), (1, 6), low=0, high=1),
)
def massart_on_the_net(losses):
    N, n = losses.shape
    return rademacher_complexity(losses, absolute=False) <= np.sqrt(2 * np.log(N) / n)


@claim(
    source=SOURCE,
    relation="step",
    note="Symmetrisation gives the factor 2, here over every sample of n points from a uniform law on the columns.",
    effort=0.15,
    losses=arrays((1, 4), (1, 3), low=0, high=1),
    n=integers(1, 3),
)
def symmetrisation_on_the_net(losses, n):
    samples = [losses[:, list(columns)] for columns in itertools.product(range(losses.shape[1]), repeat=n)]
    gaps = [np.max(losses.mean(axis=1) - sample.mean(axis=1)) for sample in samples]
    return sum(gaps) <= 2 * sum(rademacher_complexity(sample, absolute=False) for sample in samples)
