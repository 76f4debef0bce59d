"""A search is credited only with what it decided."""

import numpy as np
import pytest

from lemmacheck import check, claim
from lemmacheck.generators import reals


@pytest.mark.parametrize("false", ["integral(1/(1 + x^2), x, 0, inf) >= 100", "sin(9^9^9) > 1"])
def test_a_point_that_is_not_decided_does_not_count(false):
    assert not check(false, effort=0.05).as_expected


def test_a_point_counts_once():
    integers = {"n": "int", "m": "int"}
    verdict = check("m == 0", assume="n^2 - 61*m^2 == 1", types=integers, method="search", effort=0.05)
    assert (verdict.kind, verdict.admissible) == ("unrefuted", 2)


def test_sizes_with_no_point_do_not_make_a_claim_bounded():
    assume = ["abs(a) < 1", "sum(abs(a)) == 9 + abs(sum(a))"]
    assert check("n >= 10", assume=assume, types={"a": "vector(n)"}, effort=0.3).kind != "bounded"


def test_a_search_names_its_sizes():
    verdict = check(
        "norm(x) <= norm(x, 1)", assume="2 <= n <= 4", types={"x": "vector(n)"}, method="search", effort=0.1
    )
    assert verdict.sizes == {"n": (2, 4)} and "with n from 2 to 4" in repr(verdict)


@pytest.mark.parametrize("relation", [lambda x: [], lambda x: x * np.ones(0) > 1])
def test_an_empty_relation_decides_nothing(relation):
    @claim(x=reals(0, 1))
    def empty(x):
        return relation(x)

    assert check(empty, effort=0.02).kind == "untested"
