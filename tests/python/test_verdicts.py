"""What Python claims conclude. Above all, rounding never refutes a true claim."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays as hypothesis_arrays
from scipy import stats

import lemmacheck
from lemmacheck import ClaimError, assume, claim, exact, expectation, largest, probability
from lemmacheck.claims.certify import certify
from lemmacheck.generators import arrays, finite_classes, integers, labelled_clouds, options, random_sources, reals
from lemmacheck.instruments import margins

ROOT_TWO, TENTH, EXACT_ROOT = np.sqrt(2), 0.1, exact("sqrt(2)")


def check(made):
    return lemmacheck.check(made, effort=0.1)


def third_of(n):
    return n / 3


def rounded_sum(x):
    return (0.1 + 0.2) * x == 0.3 * x


def root_of_a_size(x, n):
    return np.sqrt(n) ** 2 * x == n * x, math.sqrt(n) * math.sqrt(n) == n


def quotient_in_a_helper(x, n):
    return third_of(n) * 3 * x == n * x


def tiny_term(x):
    return x + (1 + 1e-20) > x + 1, np.tanh(30) < 1, np.exp(-1000) > 0, 1e-400 > 0


def long_literal(x):
    return x + 1.00000000000000000001 > x + 1


def named_constants(x):
    return np.sin(np.pi) * x == 0, np.log(np.e) * x == x, 10 * TENTH * x == x, EXACT_ROOT**2 * x == 2 * x


def integer_overflow(n):
    return np.int64(10) ** (19 + n) > 0, np.array([3, 4]) * 2**62 > 0


def means_of_integers(x, n):
    return np.arange(n + 1).mean() * 2 * x == n * x, np.mean([0, 0, 1]) * 3 == 1, sum([0.1] * 10) == 1


def augmented(x):
    total = np.zeros(2)
    total[0] += x / 10
    total[1] = Fraction(1, 3)
    total /= 7
    return np.array([70 * total[0], 21 * total[1]]) == [x, 1]


def rounded_constant(x):
    return ROOT_TWO * ROOT_TWO * x == 2 * x


def saturated_library_result(x):
    return x + stats.norm.cdf(10) < x + 1


def branching(x):
    return np.exp(np.log(1 + x * x)) <= 1 + x * x if x > 0 else True


TRUE_AND_EXACT = [rounded_sum, root_of_a_size, quotient_in_a_helper, tiny_term, long_literal, named_constants]
TRUE_AND_EXACT += [integer_overflow, means_of_integers, augmented]


def made_of(function, x=None):
    inputs = {"x": reals(-5, 5) if x is None else x, "n": integers(1, 30)}
    return claim(**{name: inputs[name] for name in function.__code__.co_varnames[: function.__code__.co_argcount]})(
        function
    )


@pytest.mark.parametrize("function", TRUE_AND_EXACT)
def test_a_claims_own_arithmetic_is_exact(function):
    made = made_of(function)
    assert certify(made, {"x": "3/7", "n": "7"}).outcome == "satisfied"
    assert check(made).kind in ("unrefuted", "bounded")


@pytest.mark.parametrize("function", [rounded_constant, saturated_library_result, branching])
@pytest.mark.parametrize("x", [reals(-5, 5), st.floats(-5, 5)], ids=["generator", "strategy"])
def test_rounding_neither_refutes_nor_raises_suspicion(function, x):
    verdict = check(made_of(function, x))
    assert verdict.kind == "unrefuted"
    assert verdict.detail or (function is branching and "floats" in repr(x))


def test_a_rounded_constant_makes_a_false_claim_suspect_and_exact_mends_that():
    @claim(x=reals(1, 2), witness={"x": 1})
    def rounded(x):
        return ROOT_TWO * x <= x

    @claim(x=reals(1, 2))
    def vouched(x):
        return exact(ROOT_TWO) * exact(stats.norm.cdf(1)) * x <= x

    verdict = check(rounded)
    assert (verdict.kind, verdict.witness) == ("suspect", None)
    assert "1.4142135623730951" in verdict.detail
    assert check(vouched).kind == "refuted"


def test_a_bound_that_was_rounded_gives_no_witness_outside_the_range_that_was_meant():
    def within(x):
        return (x >= 1 / 3) & (x <= 0.4)

    assert check(made_of(within, reals(1 / 3, 0.4))).kind == "unrefuted"
    assert check(made_of(within, st.floats(1 / 3, 0.4))).kind == "unrefuted"


def test_untraced_code_is_suspect_at_most_and_says_why():
    @claim(x=reals(0, 5))
    def squares_shrink(x):
        return x * x <= x if x > 1 else True

    verdict = check(squares_shrink)
    assert verdict.kind == "suspect"
    assert "no truth value" in verdict.detail
    assert certify(squares_shrink, {"x": "2"}).outcome == "undecided"


def test_a_cloud_shrinks_to_its_least_size_and_comes_back_as_floats():
    @claim(cloud=labelled_clouds())
    def too_strong(cloud):
        h = margins(labels=cloud.labels, distances=cloud.distances)
        return abs(h[:, None] - h) <= 0.9 * cloud.distances

    witness = lemmacheck.check(too_strong).witness
    assert (witness["cloud.n"], witness["cloud.d"], witness["cloud.pattern"]) == ("3", "1", "generic")
    cloud = too_strong.objects_at(witness)["cloud"]
    assert cloud.points.dtype == float
    assert not too_strong(cloud).all()
    assert too_strong.source_text.strip().startswith("@claim(cloud=")


def test_a_witness_cannot_leave_what_the_generator_yields():
    @claim(x=arrays((1, 2), low=0, high=1))
    def small(x):
        return x.sum() <= 2

    assert certify(small, {"x.n": "2", "x": ["2", "2"]}).outcome == "outside"
    with pytest.raises(ClaimError, match="cannot yield"):
        certify(small, {"x.n": "3", "x": ["1", "1", "1"]})
    with pytest.raises(ClaimError, match="cannot be checked"):
        made = claim(x=st.floats(0, 1), witness={"x": 5})
        made(lambda x: x <= 1)


def test_assumptions_restrict_and_domains_are_checked():
    @claim(x=reals())
    def restricted(x):
        assume(x >= 1)
        return np.log(x) >= 0

    @claim(n=integers(0, 3))
    def reciprocal(n):
        return 1 / n > 0

    @claim(n=integers(0, 3))
    def empty(n):
        assume(n > 3)
        return n < 0

    assert [check(made).kind for made in (restricted, reciprocal, empty)] == ["unrefuted", "undefined", "untested"]


def test_a_finite_claim_is_enumerated_and_its_one_bad_case_is_found():
    @claim(F=finite_classes(n=(1, 2)))
    def losses_are_bits(F):
        largest("class size", len(F.values))
        return F.losses <= 1

    @claim(a=integers(0, 14), b=integers(0, 14))
    def needle(a, b):
        return (a, b) != (11, 7)

    verdict = lemmacheck.check(losses_are_bits)
    assert (verdict.kind, verdict.admissible, verdict.detail) == ("bounded", 66, "Largest class size seen: 4.")
    assert lemmacheck.check(needle).witness == {"a": "11", "b": "7"}


def test_a_decimal_option_is_exact():
    @claim(x=options(0.5, 0.1))
    def above_a_tenth(x):
        return 10 * x > 1

    assert check(above_a_tenth).witness == {"x": "0.1"}


@dataclass
class Pair:
    weight: float
    name: str


@pytest.mark.parametrize(
    ("strategy", "number"),
    [
        (st.integers(), lambda x: x),
        (st.floats(), lambda x: x),
        (st.fractions(), lambda x: x),
        (st.lists(st.floats(0, 9), min_size=1), lambda x: np.mean(x)),
        (hypothesis_arrays(float, (2, 2), elements=st.floats(0, 9)), lambda x: x.sum()),
        (st.tuples(st.booleans(), st.fixed_dictionaries({"a": st.integers()})), lambda x: x[0] * x[1]["a"]),
        (st.builds(Pair, st.floats(0, 9), st.text()), lambda x: x.weight),
        (reals(0, 9).map(abs), lambda x: x),
    ],
)
def test_any_strategy_gives_a_witness_that_replays(strategy, number):
    @claim(x=strategy)
    def at_most_three(x):
        return number(x) <= 3

    verdict = lemmacheck.check(at_most_three)
    assert verdict.kind == "refuted"
    assert certify(at_most_three, verdict.witness).outcome == "violated"
    assert number(at_most_three.objects_at(verdict.witness)["x"]) > 3
    with pytest.raises(ClaimError, match="not the ones"):
        certify(at_most_three, verdict.witness | {"x": "100"})


def test_a_value_with_no_written_form_is_run_as_it_is():
    @claim(f=st.sampled_from([np.sin, np.exp]), x=reals(0, 3))
    def bounded_by_one(f, x):
        return f(x) <= 1

    assert check(bounded_by_one).kind == "suspect"


@pytest.mark.parametrize(("bound", "kind"), [(0.5, "unrefuted"), (0.45, "suspect")])
def test_statistical_claims_state_their_false_alarm_rate(bound, kind):
    @claim(rng=random_sources())
    def chance(rng):
        return probability(rng.normal(size=20_000) > 0) <= bound

    @claim(rng=random_sources())
    def mean(rng):
        return expectation(rng.random(20_000), between=(0, 1)) == bound

    for verdict in map(check, (chance, mean)):
        assert verdict.kind == kind
        assert "at most 1e-09" in verdict.detail


def test_the_interval_for_a_probability_has_its_stated_tails():
    estimate = probability(np.arange(1000) < 300)
    assert stats.binom.sf(299, 1000, estimate.low) == pytest.approx(1e-9 / 4)
    assert stats.binom.cdf(300, 1000, estimate.high) == pytest.approx(1e-9 / 4)
