"""How Tuci et al. 2026 estimate SD from minibatches. Each row of `exponents` is one minibatch's log|1 - ηα|."""

import numpy as np

from lemmacheck import assume, claim
from lemmacheck.generators import descents, integers, minibatch_spectra, spectra
from lemmacheck.instruments import exact_spectra, sd_rank_averaged, sd_slq
from lemmacheck.instruments import sharpness_dimension as SD

SOURCE = "Tuci et al. 2026, the text on stochastic Lanczos quadrature, with Eqs 81 to 88 as transcribed"


def by_rank(exponents):
    """SD as it is defined: the mean is taken of the largest exponent, of the second largest, and so on."""
    return SD(np.mean(exponents, axis=0))


def pooled(exponents):
    """What SD-SLQ tends to as its runs and steps grow: the formula on one density of all minibatches' exponents."""
    return SD(np.ravel(exponents)) / len(exponents)


@claim(
    source=SOURCE,
    about="The estimator SD-SLQ",
    relation="statement",
    note="Pooling lets one minibatch's expansion pay for another's directions, so it estimates another number than SD.",
    expect="fails",
    exponents=minibatch_spectra(),
)
def pooled_spectra_equal_rank_average(exponents):
    return pooled(exponents) == by_rank(exponents)


@claim(
    source=SOURCE,
    about="The estimator SD-SLQ",
    repairs="pooled-spectra-equal-rank-average",
    note="Pooling exact spectra errs only upwards. An estimate from finitely many probes and steps can err either way.",
    effort=0.5,
    exponents=minibatch_spectra(),
)
def pooled_spectra_bound_rank_average(exponents):
    return pooled(exponents) >= by_rank(exponents)


@claim(
    source=SOURCE,
    about="The estimator SD-SLQ",
    relation="instance",
    note="The instruments keep that order on exact spectra of generated losses, in floats. No Lanczos is run.",
    effort=0.3,
    sgd=descents(n=(2, 4), steps=1),
)
def pooling_exact_hessians_bounds_sd(sgd):
    assume(sgd.learning_rate > 0)
    curvatures = exact_spectra([sgd.loss.hessian(sgd.w, j) for j in range(len(sgd.loss.batches))])
    return sd_slq(curvatures, sgd.learning_rate).value >= sd_rank_averaged(curvatures, sgd.learning_rate).value - 1e-9


@claim(
    source=SOURCE,
    about="The estimator SD-SLQ",
    relation="repair",
    note="The two agree when all minibatches have one spectrum, so the difference comes from minibatch noise alone.",
    effort=0.3,
    lam=spectra(d=(1, 5)),
    batches=integers(2, 4),
)
def pooling_is_exact_without_noise(lam, batches):
    exponents = np.stack([lam] * batches)
    return pooled(exponents) == by_rank(exponents)


@claim(
    source=SOURCE,
    about="The estimator SD-SLQ",
    relation="instance",
    note="Read as the mean of each minibatch's own SD, the phrase “in expectation” does not fit the estimator either.",
    expect="fails",
    exponents=minibatch_spectra(),
)
def pooled_spectra_equal_mean_dimension(exponents):
    return pooled(exponents) == sum(SD(row) for row in exponents) / len(exponents)
