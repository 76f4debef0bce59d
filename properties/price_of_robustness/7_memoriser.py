"""The premises of the bump memoriser, which 7_memoriser.toml describes, on samples."""

import numpy as np
from _sampling import sphere

from lemmacheck import claim, expectation, probability
from lemmacheck.generators import Model, integers, random_sources

SOURCE = "A counterexample to von Berg et al. 2026, Corollary 15, as its review restates it"


@claim(
    source=SOURCE,
    about="Corollary 15",
    relation="step",
    note="Simulated, the sample's points lie apart and the score is large, as the two union bounds say.",
    rng=random_sources(),
    n=integers(2, 12),
    d=integers(30, 64),
)
def memoriser_simulated(rng, n, d):
    samples = sphere(rng, 500 * n, d).reshape(500, n, d)
    too_close = np.triu(samples @ samples.transpose(0, 2, 1), 1).max(axis=(1, 2)) > 1 / 2
    w = samples[0].ravel()
    sizes = np.abs(Model("bumps", sphere(rng, 1000, d), w, w).scores(w))
    return (
        probability(too_close) <= n**2 * np.exp(-d / 8) / 2,
        expectation(sizes, between=(0, 1 / 2)) >= (1 - n * np.exp(-d / 8)) / 2,
    )
