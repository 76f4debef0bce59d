"""The premises of the bump memoriser, which 7_memoriser.toml describes, and what it asks of Corollary 6."""

import numpy as np
from _sampling import sphere

from lemmacheck import assume, claim, expectation, largest, probability
from lemmacheck.generators import Model, bump_memorisers, integers, labelled_clouds, random_sources

SOURCE = "A counterexample to von Berg et al. 2026, Corollary 15, as its review restates it"


@claim(
    source=SOURCE,
    about="Corollary 15",
    relation="step",
    note="The score is 1-Lipschitz in the input and in the parameters, so L <= 1 and J = 1.",
    g=bump_memorisers(n=2),
)
def memoriser_is_lipschitz(g):
    at_w, at_v = g.scores(g.w), g.scores(g.v)
    return abs(at_w[0] - at_w[1]) <= np.linalg.norm(g.x[0] - g.x[1]), abs(at_w - at_v) <= np.linalg.norm(g.w - g.v)


@claim(
    source=SOURCE,
    about="Corollary 15",
    relation="step",
    note="Centres on the negative points fit every labelling whose classes lie at least 1 apart.",
    cloud=labelled_clouds(n=(2, 8)),
)
def memoriser_interpolates(cloud):
    negative = cloud.labels == -1
    assume(cloud.distances[negative][:, ~negative] >= 1)
    w = cloud.points[negative].ravel()
    return Model("bumps", cloud.points, w, w).scores(w) == cloud.labels / 2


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


@claim(
    source="von Berg et al. 2026, Corollary 6, as its review restates it",
    about="Corollary 6",
    relation="instance",
    note="Centres on a 1/4-net make a finite memorising class with p <= nd log 9 and S <= sqrt(2), which K = 1 covers.",
    n=integers(45, 10_000),
    d=integers(128, 2000),
)
def corollary_6_constant(n, d):
    c, p, S, epsilon = d / (d - 1), n * d * np.log(9), np.sqrt(2), 1 / 2
    K_for_first_part = epsilon * S / (3 * np.sqrt(c * p / (n * d)))
    K_for_floor = (epsilon / 6) * np.exp(d * S**2 / (8 * c))
    return largest("K", min(K_for_first_part, K_for_floor)) < 1
