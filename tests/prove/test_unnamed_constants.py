"""A proof's constants meet every demand on them, and do not choose the domain."""

import pytest

from lemmacheck import check
from lemmacheck.errors import ClaimError

STEPS = {"eta": "(0, 1][1..T]"}
BELOW_STEPS = "all(c <= eta[t] for t in 1..T)"


def verdict(claim, exists, assume=(), types=None, effort=0.1):
    return check(claim, exists=exists, assume=assume, types=types or {}, effort=effort).kind


@pytest.mark.parametrize(
    ("claim", "exists", "assume", "types"),
    [
        ("sum(1/eta[t] for t in 1..T) <= T", {"c": ["eta"]}, BELOW_STEPS, STEPS),
        ("n + 0*sum(x) <= 1", {"c": ["x"]}, "c <= 1/n", {"x": "vector(n)"}),
        ("d <~ 1", {"c": ["d"]}, ["d >= 1", "c <~ 1/d"], {}),
        ("d <= 1 + 0*c", {"c": ["d"], "C": ["c"]}, ["d >= 1", "C <= 1/d"], {}),
    ],
)
def test_a_demand_does_not_narrow_what_its_constant_depends_on(claim, exists, assume, types):
    assert verdict(claim, exists, assume, types, effort=0.3) == "refuted"


@pytest.mark.parametrize(
    ("claim", "exists", "types"),
    [
        ("L + 0*f(x) >= 1", {"c": ["L"]}, {"f": "smooth_convex(1, L, c)"}),
        ("s + 0*E(Z) >= 1", {"c": ["s"]}, {"Z": "normal(0, s - c)"}),
        ("p + 0*E(B) >= 1", {"c": ["p"]}, {"B": "binomial(2, c/p)", "p": "(0, inf)"}),
    ],
)
def test_a_type_makes_demands_too(claim, exists, types):
    assert verdict(claim, exists, types=types) != "proved"


@pytest.mark.parametrize(
    ("claim", "assume"),
    [("d <= 1", ["d >= 1", "0 < c <= 1/d"]), ("x <= 1", ["1/2 <= x <= c"]), ("x >= 1", ["c <= x <= 5"])],
)
def test_a_constant_that_would_choose_the_domain_is_refused(claim, assume):
    with pytest.raises(ClaimError, match="the choice of that constant"):
        verdict(claim, {"c": []}, assume)


def test_nor_may_a_constant_choose_the_entries_of_an_array():
    assert verdict("sum(1/eta[t] for t in 1..T) <= T", {"c": []}, BELOW_STEPS, STEPS, effort=0.02) != "proved"


@pytest.mark.parametrize(
    ("claim", "exists", "assume", "types"),
    [
        ("x^2 <= 1", {"c": []}, "0 < x < c", {}),
        ("L*eta <= 1", {"c": []}, ["0 < c < 1", "L > 0", "0 < eta <= c/L"], {}),
        ("d*log(d) <= n", {"C": []}, ["d >= 2", "n >= C*d*log(d)"], {}),
        ("sum(x) <= n*max(x) + T - 2", {"T0": []}, "T >= T0", {"x": "vector(n)", "T": "int"}),
        ("n*sum(x^2) >= 2*sum(x^2)", {"N": []}, "n >= N", {"x": "vector(n)"}),
        ("norm(x)^2 <= 1", {"c": []}, "norm(x) <= c", {"x": "vector(n)"}),
        ("c*d <= 1", {"c": ["d"]}, ["d >= 1", "c <= 1/d"], {}),
    ],
)
def test_thresholds_and_demands_that_can_be_met_are_proved(claim, exists, assume, types):
    assert verdict(claim, exists, assume, types, effort=0.5) == "proved"
