"""The term 2B√(2 log N/n) of Corollary A.3 in Tuci et al. 2026, as transcribed, for B = 1.

Each row of `losses` belongs to one of the N centres that cover the attractor, and each column to a data point.
"""

import itertools

import numpy as np

from lemmacheck import claim
from lemmacheck.generators import arrays, generator
from lemmacheck.instruments import rademacher_complexity

SOURCE = "Tuci et al. 2026, Corollary A.3, as transcribed"


@claim(
    source=SOURCE,
    about="Theorem 4.5",
    relation="step",
    note="The gap is one-sided, so Massart's lemma applies without an absolute value, and it holds for N = 1 too.",
    effort=0.3,
    losses=arrays((1, 8), (1, 6), low=0, high=1),
)
def massart_on_the_net(losses):
    N, n = losses.shape
    return rademacher_complexity(losses, absolute=False) <= np.sqrt(2 * np.log(N) / n)


@generator
def learning_problems(choose):
    """A table of losses and a sample size. In the hardest tables each centre has memorised one data point."""
    if choose.option("kind", ["any", "memorising"]) == "memorising":
        return 1 - np.eye(choose.option("points", [2, 16])), 1
    shape = choose.integer("centres", 1, 4), choose.integer("points", 1, 3)
    return choose.reals("losses", shape, 0, 1), choose.integer("n", 1, 3)


def gap_and_complexity(losses, n):
    """Their means over every sample of n points from the uniform law on the columns."""
    samples = [losses[:, list(columns)] for columns in itertools.product(range(losses.shape[1]), repeat=n)]
    gaps = [np.max(losses.mean(axis=1) - sample.mean(axis=1)) for sample in samples]
    complexities = [rademacher_complexity(sample, absolute=False) for sample in samples]
    return sum(gaps) / len(samples), sum(complexities) / len(samples)


@claim(
    source=SOURCE,
    about="Theorem 4.5",
    relation="step",
    note="Symmetrisation takes the expected gap on the net to its Rademacher complexity, and gives the factor 2.",
    effort=0.3,
    problem=learning_problems(),
)
def symmetrisation_on_the_net(problem):
    gap, complexity = gap_and_complexity(*problem)
    return gap <= 2 * complexity


@claim(
    source="Tuci et al. 2026, Corollary A.3, with 2 lowered on purpose",
    about="Theorem 4.5",
    relation="sharpness",
    note="Centres that memorise need nearly all of the factor 2.",
    expect="fails",
    problem=learning_problems(),
)
def symmetrisation_is_sharp(problem):
    gap, complexity = gap_and_complexity(*problem)
    return gap <= 1.8 * complexity
