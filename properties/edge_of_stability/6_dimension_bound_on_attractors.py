"""Appendix B of Tuci et al. 2026, as transcribed, on random dynamical systems whose attractor is a few points."""

import numpy as np

from lemmacheck import claim
from lemmacheck.generators import finite_attractors, integers, known_maps
from lemmacheck.instruments import box_dimension, pullback_attractor, rds_sharpness
from lemmacheck.instruments import sharpness_dimension as SD


def Omega(system, m):
    """For each j, the mean over the noise of the greatest log growth of a j-volume in m steps."""
    log_volumes = np.cumsum(np.log(np.linalg.svdvals(system.jacobians(m))), axis=2)
    return np.mean(np.max(log_volumes, axis=1), axis=0)


@claim(
    source="Tuci et al. 2026, Eqs 50 and 51, as transcribed",
    about="Theorem B.3",
    relation="step",
    note="Subadditivity is why the growth rates Λ_j exist, and it needs the attractor to be invariant.",
    effort=0.5,
    system=finite_attractors(),
    m=integers(1, 2),
)
def volume_growth_is_subadditive(system, m):
    return Omega(system, m + 1) <= Omega(system, m) + Omega(system, 1)


@claim(
    source="Tuci et al. 2026, Eq 53, as transcribed",
    about="Theorem B.3",
    relation="step",
    note="This is where the one-step sharpnesses come to bound the long-run growth of volumes.",
    effort=0.5,
    system=finite_attractors(),
    m=integers(1, 3),
)
def volume_growth_is_below_the_partial_sums(system, m):
    return Omega(system, m) / m <= np.cumsum(rds_sharpness(system.jacobians()))


@claim(
    source="Tuci et al. 2026, Eqs 70 and 71, as transcribed",
    about="Theorem B.3",
    relation="step",
    note="The dimension D_s from the growth rates of volumes is at most SD, whether or not the two share the index j.",
    effort=0.5,
    system=finite_attractors(d=(2, 3)),
    m=integers(1, 2),
)
def volume_dimension_is_at_most_sd(system, m):
    Lambda = Omega(system, m) / m
    here, after = Lambda[:-1], Lambda[1:]
    crossings = (here >= 0) & (after < 0)
    D_s = np.arange(1, len(Lambda)) + here / np.where(crossings, here - after, 1)
    return ~crossings | (D_s <= SD(rds_sharpness(system.jacobians())))


@claim(
    source="Tuci et al. 2026, Theorem B.3, as transcribed",
    about="Theorem B.3",
    relation="number",
    note="On the baker's map SD is the attractor's dimension 1 + log 2/log 3, so the bound has no room in general.",
    effort=0.002,
    baker=known_maps("baker"),
)
def baker_attractor_attains_sd(baker):
    # A measurement in floats: boxes whose sides are powers of 1/3 follow the Cantor set's gaps.
    points = pullback_attractor(baker.step, baker.particles(100_000), range(12)).points
    sd, boxes = SD(rds_sharpness(baker.jacobian(points[:10]))), box_dimension(points, sides=[1 / 9, 1 / 27, 1 / 81])
    return np.abs(10**6 * sd - 1_630_930) <= 0.5, np.abs(boxes.value - sd) <= 0.02
