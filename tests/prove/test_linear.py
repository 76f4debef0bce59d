"""Identities and linear consequences, which are proved with no solver."""

import random

import pytest

from lemmacheck import lemma
from lemmacheck.budget import Budget
from lemmacheck.engine.schedule import Schedule
from lemmacheck.engine.settings import Settings
from lemmacheck.prove import prove_at_once
from lemmacheck.prove.smt import solver


def at_once(claim, *assume):
    return prove_at_once(lemma(claim, assume=assume), Budget())


@pytest.mark.parametrize(
    ("claim", "assume", "slip"),
    [
        ("(a + b)^2/eta == a^2/eta + (2*a + b)*b/eta", ["eta > 0"], ["eta >= 0"]),
        (
            "g <= (r - s)/(2*eta) + eta*n/2",
            ["s <= r - 2*eta*g + eta^2*n", "eta > 0"],
            ["s <= r - 2*eta*g + eta^2*n", "eta < 0"],
        ),
        ("a <= c + d", ["a <= b", "b < c", "d >= 0"], ["a <= b", "b < c", "d <= 0"]),
        ("a < c", ["a <= b", "b < c"], ["a <= b", "b <= c"]),
        ("(1 - k*m)*a <= (1 - k*m)*b", ["a <= b", "k*m <= 1"], ["a <= b", "k*m >= 1"]),
        ("u*w == v*w + w", ["u - 1 == v"], ["u - 1 <= v"]),
        ("a/sqrt(t) <= sqrt(t)*b", ["a <= t*b", "t > 0"], ["a <= sqrt(t)*b", "t > 0"]),
        ("a <= b/k", ["k*a <= b", "k > 0"], ["k*a <= b", "k != 0"]),
        ("a + c == b + c", ["k*a == k*b", "k != 0"], ["k*a == k*b"]),
        ("exp(x) + y <= 2*z", ["exp(x) <= z", "y <= z"], ["exp(y) <= z", "y <= z"]),
    ],
)
def test_a_consequence_is_proved_and_its_slip_is_not(claim, assume, slip):
    assert at_once(claim, *assume)
    assert not at_once(claim, *slip)


def test_no_random_combination_is_proved_that_search_refutes():
    rng, proved = random.Random(0), 0
    for _ in range(150):
        sides = [
            " + ".join(f"{rng.choice(['1', '-1', 'k', '1/k', '(k - 1)'])}*{x}" for x in rng.sample("abc", 2))
            for _ in "xy"
        ]
        facts = [f"{side} {rng.choice(['<=', '<', '==', '>='])} 0" for side in sides] + [
            rng.choice(["k > 0", "k > 1", "k < 0"])
        ]
        goal = " + ".join(f"{rng.choice(['1', 'k', '-k', '(k - 1)', 'k^2'])}*({side})" for side in sides)
        claim = lemma(f"{goal} {rng.choice(['<=', '<', '=='])} 0", assume=facts, method="search")
        if prove_at_once(claim, Budget()):
            proved += 1
            assert Schedule(claim, Settings(), steps=10).run(shrink=False).kind in ("unrefuted", "untested"), (
                claim.reading
            )
    assert proved > 15


def test_an_easy_step_starts_no_solver(monkeypatch):
    monkeypatch.setattr(solver, "_CHILD", None)
    claim = lemma("g <= (r - s)/(2*eta) + eta*n/2", assume=["s <= r - 2*eta*g + eta^2*n", "eta > 0"])
    assert Schedule(claim, Settings()).run().method == "linear combination"


def test_search_against_a_proof_grows_with_the_effort():
    claim = lemma("sum(x^2) >= 0", types={"x": "vector(n)"})
    little, much = (Schedule(claim, Settings(effort=effort)).run() for effort in (0.1, 8))
    assert little.kind == much.kind == "proved"
    assert little.sizes["n"][1] < 257 <= much.sizes["n"][1]


def test_a_proof_that_is_cut_short_says_so():
    claim = " and ".join(f"exp({k}*x) + cos(x) >= {k}*x + x^2/{k + 9} + 0.{k}" for k in range(1, 10))
    cut, whole = (Schedule(lemma(claim, assume="x >= 0"), Settings(effort=effort)).run() for effort in (0.04, 1))
    assert (cut.kind, whole.kind) == ("unrefuted", "proved")
    assert any("more `effort`" in note for note in cut.notes) and not whole.notes
