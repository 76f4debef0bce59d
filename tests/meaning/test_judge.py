import pytest

import lemmacheck
from lemmacheck.claims.certify import certify
from lemmacheck.engine.schedule import Schedule
from lemmacheck.engine.settings import Settings
from lemmacheck.errors import Fault

SIMPLEX = {"types": {"p": "simplex(2)", "q": "simplex(2)"}}
APART = {"p": ["1/2", "1/2"], "q": ["1", "0"]}
LAW = {"k": "2", "P.outcomes": ["1/4", "3/4"], "X": ["0", "4"]}
RANDOM = {"types": {"X": "random(k)"}}


@pytest.mark.parametrize(
    ("claim", "keys", "witness", "outcome"),
    [
        ("kl(p, q) >= 10^9", SIMPLEX, APART, "satisfied"),
        ("kl(p, q) == inf", SIMPLEX, APART, "satisfied"),
        ("kl(q, p) < inf", SIMPLEX, APART, "satisfied"),
        ("1 - exp(-kl(p, q)) < 1", SIMPLEX, APART, "violated"),
        ("kl(p, q) - kl(p, q) == 0", SIMPLEX, APART, "undefined"),
        ("0*kl(p, q) == 0", SIMPLEX, APART, "undefined"),
        ("root(a, 3) == -3", {}, {"a": "-27"}, "satisfied"),
        ("root(a, 2) < 0", {}, {"a": "-4"}, "undefined"),
        ("one(1/a) == 1", {"let": "one(t) = 1"}, {"a": "0"}, "satisfied"),
        ("spread(X) == 3 == Var(X)", {**RANDOM, "let": "spread(Y) = E((Y - E(Y))^2)"}, LAW, "satisfied"),
        ("X > 0", RANDOM, LAW, "violated"),
        ("X >= 0", RANDOM, LAW | {"P.outcomes": ["0", "1"]}, "outside"),
        ("P(max(S) > 0) == 15/16", {"types": {"X": "random(k)", "S": "iid(X, 2)"}}, LAW, "satisfied"),
        ("E(1/B) == 1/3", {"types": {"B": "binomial(3, p)"}}, {"p": "1"}, "satisfied"),
        (
            "norm(1 + sum(v[t] for t in 2..1))^2 == 3",
            {"types": {"v": "vector(3)[1..1]"}},
            {"v": [["0"] * 3]},
            "satisfied",
        ),
        ("diff(g, x)[1] == 2*x[1]", {"types": {"x": "real[1..2]"}, "let": "g = x @ x"}, {"x": ["3", "5"]}, "satisfied"),
        ("trace(A) > 0", {"types": {"A": "psd(2)"}}, {"A": [["1", "2"], ["2", "1"]]}, "outside"),
        ("sin(9^9^9) > 0", {}, {}, "undecided"),
    ],
)
def test_rulings(claim, keys, witness, outcome):
    assert certify(lemmacheck.lemma(claim, **keys), witness).outcome == outcome


@pytest.mark.parametrize(
    ("written", "lowered"),
    [
        ({"claim": "x^2 >= 0"}, {"claim": "x^2 > 1"}),
        ({"claim": "x^2 >= 0", "assume": "x > -5"}, {"claim": "x^2 >= 0", "assume": "x > 5"}),
        ({"claim": "x > 4", "assume": "x > 5"}, {"claim": "x > -4", "assume": "x > 5"}),
    ],
)
def test_a_wrong_rewrite_yields_no_verdict(written, lowered):
    claim = lemmacheck.lemma(**written)
    claim.__dict__["statement"] = lemmacheck.lemma(**lowered).statement
    with pytest.raises(Fault, match="disagree"):
        Schedule(claim, Settings(effort=0.05)).run()


def test_a_false_claim_is_refuted_although_its_rewrite_is_true():
    claim = lemmacheck.lemma("x^2 > 0", method="search")
    claim.__dict__["statement"] = lemmacheck.lemma("x^2 >= 0").statement
    assert Schedule(claim, Settings(effort=0.05)).run().witness == {"x": "0"}


def test_an_infinite_value_counts_in_assumptions_and_goals():
    assert lemmacheck.check("kl(p, q) >= 0", **SIMPLEX, effort=0.1).kind in ("proved", "unrefuted")
    assert lemmacheck.check("q > 0", assume=["p > 0", "kl(p, q) >= 1"], **SIMPLEX).kind == "refuted"
    assert lemmacheck.check("q > 0", assume=["p > 0", "kl(p, q) <= 1"], **SIMPLEX).kind == "proved"
