"""The function itself judges its trace, and nothing that may be rounded is certified."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from lemmacheck import ClaimError, assume, claim
from lemmacheck.claims.certify import certify
from lemmacheck.claims.load import load
from lemmacheck.claims.python import rules
from lemmacheck.engine.schedule import Schedule
from lemmacheck.engine.settings import Settings
from lemmacheck.generators import arrays, integers, reals

# How many claims of each file may be `suspect`. The others get the right answer.
SUSPECT = {"traps": 2, "containers": 8, "outside_values": 8, "objects": 10, "libraries": 8}


def check(made):
    return Schedule(made, Settings(effort=0.1)).run(shrink=False)


@pytest.mark.parametrize("file", SUSPECT)
def test_a_claim_that_tempts_the_tracer_gets_the_right_answer_or_is_suspect(file):
    verdicts = [check(made) for made in load([Path(__file__).parent / "tempting" / f"{file}.py"])]
    missed = {verdict.id: verdict.kind for verdict in verdicts if not verdict.meets_expect}
    assert len(verdicts) >= 15
    assert set(missed.values()) <= {"suspect"} and len(missed) <= SUSPECT[file], missed


def largest_is_at_least_the_mean(x):
    return np.max(x) >= np.mean(x)


def largest_is_at_most_the_mean(x):
    return np.max(x) <= np.mean(x)


def largest_is_at_most_one(n):
    return np.max(np.arange(n) / 2) <= 1


@pytest.mark.parametrize(
    ("function", "inputs"),
    [
        (largest_is_at_least_the_mean, {"x": arrays(3)}),
        (largest_is_at_most_the_mean, {"x": arrays(3)}),
        (largest_is_at_most_one, {"n": integers(1, 5)}),
    ],
)
def test_a_fault_in_a_rule_gives_no_verdict(function, inputs, monkeypatch):
    monkeypatch.setitem(rules.FUNCTIONS, np.max, rules.FUNCTIONS[np.min])
    verdict = check(claim(**inputs)(function))
    assert verdict.kind == "suspect"


def test_a_witness_may_meet_an_equation_that_floats_miss():
    @claim(x=reals(0, 2))
    def root_is_small(x):
        assume(x * x == 2)
        return x < 1

    assert certify(root_is_small, {"x": "sqrt(2)"}).outcome == "violated"


def test_a_function_that_only_works_on_a_trace_is_bad_input():
    @claim(n=integers(2, 4))
    def float_as_an_index(n):
        return np.arange(n)[np.floor(n / 2)] > 0

    with pytest.raises(ClaimError, match="IndexError"):
        check(float_as_an_index)


def test_a_strategy_and_a_generator_together_give_a_certificate():
    @claim(n=st.integers(1, 3), x=reals(0, 2))
    def scaled(n, x):
        return n * x <= 1

    assert check(scaled).kind == "refuted"


@pytest.mark.parametrize("relation", [lambda x: [], lambda x: x * np.ones(0) > 1])
def test_a_relation_with_no_entry_tests_nothing(relation):
    assert check(claim(x=reals())(relation)).kind == "untested"
