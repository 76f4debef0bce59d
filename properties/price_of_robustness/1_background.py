"""The background of "The Price of Robustness": Rademacher complexity and isoperimetry, as a review restates them."""

import numpy as np
from _sampling import gaussian, lipschitz_function, sphere

from lemmacheck import claim, expectation, largest, probability
from lemmacheck.generators import finite_classes, integers, options, random_sources, reals
from lemmacheck.instruments import rademacher_fraction


@claim(
    source="The review of von Berg et al. 2026, on Massart's lemma",
    about="The review's remarks",
    relation="statement",
    note="With the absolute value in R, one function has R > 0 = log|F|, so no constant C serves every finite class.",
    expect="fails",
    F=finite_classes(),
    C=reals(1000, None),
)
def massart_for_every_class(F, C):
    size, n = F.values.shape
    return rademacher_fraction(F.values) <= C * np.sqrt(np.log(size) / n)


@claim(
    source="The review of von Berg et al. 2026, on Massart's lemma",
    about="The review's remarks",
    repairs="massart-for-every-class",
    note="Counting each function with its negative repairs the bound, and so does dropping the absolute value.",
    F=finite_classes(n=(1, 10), functions=(1, 16)),
)
def massart_repaired(F):
    size, n = F.values.shape
    ratio = largest("ratio", rademacher_fraction(F.values) / np.sqrt(2 * np.log(2 * size) / n))
    return ratio <= 1, rademacher_fraction(F.values, absolute=False) <= np.sqrt(2 * np.log(size) / n)


@claim(
    source="von Berg et al. 2026, Eq 1, as its review restates it",
    about="Eqs 1 and 3",
    relation="statement",
    note="Sampled with a = 1 and the smaller complexity that has no absolute value, on classes up to all 0-1 losses.",
    rng=random_sources(),
    n=integers(1, 200),
    outcomes=integers(2, 100),
    functions=options("all", 1, 3, 12),
    delta=reals(0.01, 0.99),
)
def eq1_uniform_bound(rng, n, outcomes, functions, delta):
    mu = rng.dirichlet(np.ones(outcomes))
    losses = None if functions == "all" else rng.integers(2, size=(outcomes, functions))

    def supremum(weights):
        return np.maximum(weights, 0).sum(axis=1) if losses is None else np.max(weights @ losses, axis=1)

    counts = rng.multinomial(n, mu, size=2000)
    # One of the n terms moves the supremum by at most 2/n, so McDiarmid's inequality gives the proxy.
    R = expectation(supremum(2 * rng.binomial(counts, 0.5) - counts) / n, variance_proxy=1 / n).high
    gaps = supremum(mu - rng.multinomial(n, mu, size=2000) / n)
    return probability(gaps > 2 * R + np.sqrt(2 * np.log(2 / delta) / n)) <= delta


@claim(
    source="von Berg et al. 2026, Definition 3 (Eq 3), as its review restates it",
    about="Eqs 1 and 3",
    relation="instance",
    note="Both examples concentrate as Eq 3 says: the Gaussian with c = 1 and the sphere with c = d/(d - 1).",
    rng=random_sources(),
    d=integers(2, 100),
    measure=options("gaussian", "sphere"),
    kind=options("coordinate", "length", "distance to 5 points", "largest coordinate"),
)
def eq3_on_lipschitz_functions(rng, d, measure, kind):
    draw, c = (gaussian, 1) if measure == "gaussian" else (sphere, d / (d - 1))
    f = lipschitz_function(kind, rng, d)
    mean = expectation(f(draw(rng, 10_000, d)), variance_proxy=c / d)
    values, t = f(draw(rng, 10_000, d))[:, None], np.linspace(1, 4, 7) * np.sqrt(c / d)
    return probability((values >= mean.high + t) | (values <= mean.low - t)) <= 2 * np.exp(-d * t**2 / (2 * c))


@claim(
    source="The review of von Berg et al. 2026, on isoperimetry",
    about="The review's remarks",
    relation="number",
    note="The quoted spreads 0.149 and 0.051 are of one draw of 5 points; others are tried against 1/sqrt(d).",
    rng=random_sources(),
    d=options(20, 200),
)
def distance_to_a_set_spread(rng, d):
    f = lipschitz_function("distance to 5 points", rng, d)
    # Half a squared difference has the variance as its mean. Capping it can only lower that mean.
    halved_squares = (f(gaussian(rng, 2000, d)) - f(gaussian(rng, 2000, d))) ** 2 / 2
    largest("sd times sqrt(d)", np.sqrt(d * halved_squares.mean()))
    return expectation(np.minimum(d * halved_squares, 4), between=(0, 4)) <= 1
