"""The Sharpness Dimension SD: Definition 4.2 of Tuci et al. 2026, as transcribed, and what the text says of it.

`lam` is a spectrum λ_1 >= ... >= λ_d of RDS sharpnesses, and `J` holds one step's Jacobians on an attractor.
"""

import functools

import numpy as np

from lemmacheck import assume, claim
from lemmacheck.generators import integers, jacobians, known_maps, reals, spectra, symmetric_jacobians
from lemmacheck.instruments import lyapunov_spectrum, pullback_attractor, rds_sharpness
from lemmacheck.instruments import sharpness_dimension as SD

DEFINITION = "Tuci et al. 2026, Definition 4.2, as transcribed"
DISCUSSION = "Tuci et al. 2026, the text after Definition 4.2"


@claim(
    source=DEFINITION,
    about="The Sharpness Dimension",
    relation="statement",
    note="The instrument's formula, which has no cases, is the paper's, and its value lies between j* and j* + 1.",
    effort=0.3,
    lam=spectra(d=(2, 6)),
    j=integers(1, 5),
)
def sd_follows_its_definition(lam, j):
    assume(j < len(lam))
    assume((np.sum(lam[:j]) >= 0) & (np.sum(lam[: j + 1]) < 0))
    return SD(lam) == j + np.sum(lam[:j]) / np.abs(lam[j]), j <= SD(lam), SD(lam) < j + 1


@claim(
    source=DISCUSSION,
    about="The Sharpness Dimension",
    relation="statement",
    note="Each supremum may come from another point, so j-volumes can shrink everywhere although j <= j*.",
    expect="fails",
    J=jacobians(d=(2, 3)),
)
def volumes_do_not_contract_up_to_j_star(J):
    assume(np.sum(rds_sharpness(J)) >= 0)
    return np.max(np.abs(np.linalg.det(J))) >= 1


@claim(
    source="Tuci et al. 2026, the introduction and the texts after Definition 4.2 and Theorem 4.5",
    about="SD below the number of parameters",
    relation="statement",
    note="One expanding direction does not make SD less than d, not even when another contracts.",
    expect="fails",
    lam=spectra(d=(2, 8)),
)
def sd_below_ambient(lam):
    assume((lam[0] > 0) & (lam[-1] < 0))
    return SD(lam) < len(lam)


@claim(
    source=f"{DEFINITION}; the paper does not assert this",
    about="The Sharpness Dimension",
    relation="instance",
    note="SD jumps at λ₁ = 0, so an estimate that is nearly right there can give a dimension that is far off.",
    expect="fails",
    lam=spectra(),
)
def sd_is_continuous(lam):
    return SD(lam) - SD(lam - 1e-30) < 1


@claim(
    source=DEFINITION,
    about="The Sharpness Dimension",
    repairs="sd-is-continuous",
    note="For λ₁ > 0 an error of ε in every exponent moves SD by at most d(d - 1)ε/λ₁.",
    effort=0.5,
    lam=spectra(),
    epsilon=reals(0, 4),
)
def sd_is_continuous_where_expanding(lam, epsilon):
    assume(lam[0] > 0)
    d = len(lam)
    return SD(lam + epsilon) - SD(lam) <= d * (d - 1) * epsilon / lam[0]


def kaplan_yorke(J):
    """The dimension from the exponents of the orbit that passes through the Jacobians in turn."""
    return SD(rds_sharpness(functools.reduce(np.matmul, J[::-1])) / len(J))


@claim(
    source=DISCUSSION,
    about="The Sharpness Dimension",
    relation="statement",
    note="One step and a supremum can only overstate the Kaplan-Yorke dimension of an orbit of any length.",
    effort=0.5,
    J=jacobians(points=(1, 4)),
)
def sd_bounds_kaplan_yorke(J):
    return kaplan_yorke(J) <= SD(rds_sharpness(J))


@claim(
    source=f"{DISCUSSION}; the paper does not assert this",
    about="The Sharpness Dimension",
    relation="instance",
    note="The paper calls the two notions similar and not equal, and they can be a whole dimension apart.",
    expect="fails",
    J=jacobians(),
)
def sd_is_near_kaplan_yorke(J):
    return SD(rds_sharpness(J)) < kaplan_yorke(J) + 1


@claim(
    source=DISCUSSION,
    about="The Sharpness Dimension",
    relation="instance",
    note="At a fixed point of GD, whose Jacobian is symmetric, the two agree.",
    effort=0.3,
    J=symmetric_jacobians(d=(1, 3)),
    steps=integers(2, 3),
)
def sd_equals_kaplan_yorke_at_a_fixed_point(J, steps):
    return kaplan_yorke([J] * steps) == SD(rds_sharpness(J))


@claim(
    source=f"{DEFINITION}; the paper does not assert this",
    about="The Sharpness Dimension",
    relation="instance",
    note="Rescaling one weight changes SD, though it changes neither the attractor's dimension nor its exponents.",
    expect="fails",
    J=symmetric_jacobians(d=2),
    scale=reals(1, 4),
)
def sd_is_free_of_coordinates(J, scale):
    units = np.stack([scale, 1])
    return SD(rds_sharpness(units[:, None] * J / units)) <= SD(rds_sharpness(J))


# The last two claims iterate maps in floats, so they are measurements, with the precision that they state.


@claim(
    source="Tuci et al. 2026, the text after Example 4.1, on maps with known exponents",
    about="The Sharpness Dimension",
    relation="number",
    note="The measured Lyapunov exponents are the known ones, and their dimension is at most SD.",
    effort=0.04,
    system=known_maps(),
)
def known_exponents_stay_below_sd(system):
    points = pullback_attractor(system.step, system.particles(200), range(20)).points
    measured = lyapunov_spectrum(system.step, system.jacobian, points, range(300)).exponents
    return np.abs(measured - system.exponents) <= 0.005, SD(measured) <= SD(
        rds_sharpness(system.jacobian(points))
    ) + 1e-9


@claim(
    source=f"{DEFINITION}, on the Hénon map",
    about="The Sharpness Dimension",
    relation="number",
    note="Hénon's attractor has the Kaplan-Yorke dimension 1.258, but SD is the ambient 2.",
    effort=0.002,
    henon=known_maps("henon"),
)
def henon_has_full_sd(henon):
    points = pullback_attractor(henon.step, henon.particles(2000), range(40)).points
    return SD(rds_sharpness(henon.jacobian(points))) == 2, np.abs(SD(henon.exponents) - 1.258) <= 0.0005
