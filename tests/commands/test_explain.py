from fractions import Fraction

import pytest

from lemmacheck.claims.trials import approximate


@pytest.fixture
def explain(project):
    def by_topic(table):
        project.write(f"[it]\n{table}")
        found = {}
        for insight in project.verdicts("explain", "--effort", "0.4")["it"]["explanation"]:
            found.setdefault(insight["topic"], []).append(insight)
        return found

    return by_topic


def test_a_true_claim(explain):
    found = explain('let = "C = 3"\nbest = "C"\nassume = ["0 <= x <= 1", "y > 0"]\nclaim = "x^3 + x^2/2 <= C*x^2"')
    assert [insight["assumption"] for insight in found["needed"]] == ["x <= 1"]
    assert Fraction(found["needed"][0]["witness"]["x"]) > 1
    assert [insight["assumption"] for insight in found["unneeded"]] == ["0 <= x", "y > 0"]
    assert 1.499 < Fraction(found["best"][0]["refuted"]) < 1.5 <= Fraction(found["best"][0]["holds"]) < 1.501
    assert found["tight"][0]["witness"]["x"] == "0"


def test_a_claim_that_fails_in_a_corner(explain):
    found = explain('assume = "x > 0"\nclaim = "log(1 + x) >= x/2"\ntypical = { x = "1e-2" }')
    assert found["typical"][0]["verdict"] == "proved"
    assert "assume x <= 2.5" in [repair["change"] for repair in found["repair"]]
    assert approximate(found["worst"][0]["witness"]["x"]) > 3


def test_the_least_size_and_a_typical_one(explain):
    found = explain('for = { x = "vector(n)" }\nassume = "x >= 0"\nclaim = "sum(x) <= 3*max(x)"\ntypical = { n = 6 }')
    assert found["smallest"][0]["size"] == 4
    assert found["typical"][0]["verdict"] == "refuted"


def test_a_missing_sign_and_a_wrong_constant(explain):
    changes = [repair["change"] for repair in explain('claim = "abs(x + 1) <= x + 1"')["repair"]]
    assert "assume x >= 0" in changes
    changes = [repair["change"] for repair in explain('claim = "3*a*b <= a^2 + b^2"')["repair"]]
    assert any(change.startswith("3 becomes 2,") for change in changes)


def test_the_assumptions_that_conflict(explain):
    found = explain('assume = ["x > 1", "y > 0", "x < 0"]\nclaim = "x + y > 0"')
    assert [insight["assumption"] for insight in found["conflict"]] == ["x > 1", "x < 0"]
