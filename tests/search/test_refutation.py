"""The search, from a claim's text to its shrunk witness."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from lemmacheck import lemma
from lemmacheck.budget import Budget
from lemmacheck.claims.certify import certify
from lemmacheck.claims.trials import approximate
from lemmacheck.search import search, shrink
from lemmacheck.search.extremes import largest_violation
from lemmacheck.search.findings import Findings

CORPUS = Path(__file__).parents[2] / "benchmarks" / "corpus"
# These take seconds, so the benchmark measures them.
SLOW = {"recht-re-five", "single-shuffle-vs-reshuffle"}


def tables(*names, expect):
    found = {id: t for name in names for id, t in tomllib.loads((CORPUS / f"{name}.toml").read_text()).items()}
    return [pytest.param(t, id=id) for id, t in found.items() if t["expect"] in expect and id not in SLOW]


def claim_of(table):
    return lemma(table["claim"], assume=table.get("assume", ()), types=table.get("for"), let=table.get("let", ()))


def searched(claim, steps=1250, seed=0, until="refutation"):
    findings = Findings()
    for cost in search(claim, findings, seed):
        if getattr(findings, until) or (steps := steps - cost) < 0:
            break
    return findings


def witness_of(claim, seed=0):
    return shrink(claim, searched(claim, seed=seed).refutation, Budget(400)).witness


@pytest.mark.parametrize("table", tables("papers", "outside", "traps", expect=["fails"]))
def test_false_claims_are_refuted_by_a_witness_that_stands_alone(table):
    claim = claim_of(table)
    assert certify(claim, witness_of(claim)).outcome == "violated"


@pytest.mark.parametrize("table", tables("papers", "outside", "traps", expect=["holds", "proved"]))
def test_true_claims_get_an_example_and_no_alarm(table):
    findings = searched(claim_of(table), steps=40)
    assert findings.example.outcome == "satisfied"
    assert not findings.refutation and not findings.undefined
    assert findings.tightest is None or findings.tightest >= 0


@pytest.mark.parametrize("table", tables("traps", "fresh-search", expect=["undefined"]))
def test_points_without_a_value_are_found(table):
    assert searched(claim_of(table), until="undefined").undefined.outcome == "undefined"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("x + y < 3.3", {"assume": ["x^2 == 3 or x^2 == 7", "y*x == 2"]}),
        ("x < -0.53", {"assume": ["exp(x) + y^2 == 5", "y > 2.1"]}),
        ("x < 1/2", {"assume": "x^3 + x == 1"}),
        ("3*x + 7 != 12*y or y != 0.123457", {}),
        ("a^2*b*c^4 < 1024/823543", {"assume": ["a > 0", "b > 0", "c > 0", "a + b + c == 1"]}),
        ("log(cosh(x)) <= 0.499999999*x^2", {}),
        ("log(log(T)) <= 7", {"assume": "T >= 3"}),
        ("Q[0, 1]*Q[1, 2]*Q[2, 0] < 1/2 or Q[0, 0] < 0.1", {"types": {"Q": "orthogonal(3)"}}),
        ("x[0]*x[1]*x[2] < 0.192", {"types": {"x": "sphere(3)"}}),
        ("sum(x) < 1.73", {"types": {"x": "ball(3)"}}),
        ("loewner(A @ A, B @ B)", {"types": {"A": "psd(n)", "B": "psd(n)"}, "assume": "loewner(A, B)"}),
        ("det(A) < 15.99", {"types": {"A": "pd(2)"}, "assume": ["eigmin(A) >= 1", "eigmax(A) <= 4"]}),
        (
            "dist(a, c) < 0.999*(dist(a, b) + dist(b, c)) or a == c",
            {"types": dict.fromkeys("abc", "X") | {"X": "metric"}},
        ),
        ("trace(A[1] @ A[2]) <= trace(A[1])*trace(A[2])/2", {"types": {"A": "psd(2)[1..2]"}}),
    ],
)
def test_each_kind_of_constraint_is_met_exactly(text, keys):
    claim = lemma(text, **keys)
    assert certify(claim, witness_of(claim)).outcome == "violated"


@pytest.mark.parametrize("seed", range(3))
def test_witnesses_shrink_to_the_simplest(seed):
    assert witness_of(lemma("log(1 + x) >= x/2", assume="x > 0"), seed) == {"x": "3"}
    assert witness_of(lemma("norm(x, 1) <= norm(x)", types={"x": "vector(n)"}), seed) == {"n": "2", "x": ["1", "1"]}
    assert witness_of(lemma("x < 1", assume="x^2 == 2"), seed) == {"x": "sqrt(2)"}
    assert witness_of(lemma("sum(x) <= 40*max(x)", types={"x": "vector(n)"}, assume="x >= 0"), seed)["n"] == "41"


def test_shrinking_with_no_budget_keeps_a_witness():
    claim = lemma("norm(x, 1) <= 3*norm(x)", types={"x": "vector(n)"})
    assert shrink(claim, searched(claim).refutation, Budget(0)).outcome == "violated"


def test_a_seed_fixes_the_witness():
    claim = lemma("sin(a + b)*cos((a - b)/2) <= 0.99999", assume=["0 <= a <= 5", "0 <= b <= 5"])
    first, second = (searched(claim, seed=7).refutation.witness for _ in range(2))
    assert first == second


def test_the_tightest_margin_is_found():
    findings = searched(lemma("x*(1 - x) <= 0.3", assume="0 <= x <= 1"), steps=60)
    assert findings.tightest == pytest.approx(0.05 / 0.55)
    assert float(findings.tightest_at["x"]) == pytest.approx(0.5, abs=1e-3)


def test_contradictory_assumptions_admit_nothing():
    findings = searched(lemma("x == 7", assume=["x > 1", "x < 0"]), steps=60)
    assert (findings.admissible, findings.example) == (0, None)


def test_the_largest_violation_is_at_the_peak():
    worst = largest_violation(lemma("x*exp(-x) <= 0.1", assume="x > 0"), Budget(300), 0)
    assert approximate(worst.witness["x"]) == pytest.approx(1, abs=1e-2)
    assert largest_violation(lemma("x^2 >= 0"), Budget(20), 0) is None


def test_an_easy_claim_needs_no_heavy_import():
    script = """
import sys, lemmacheck
from lemmacheck.search.findings import Findings
from lemmacheck.search import search
findings = Findings()
turns = search(lemmacheck.lemma("log(1 + x) >= x/2", assume="x > 0"), findings, 0)
while not findings.refutation:
    next(turns)
print({"scipy", "z3", "hypothesis"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("sum(k for k in range(n, 0)) > -100", {"types": {"n": "int"}, "assume": "n < 0"}),
        ("mean(x^2) <= mean(abs(x))^2 + 0.2", {"types": {"x": "vector(n)"}, "assume": ["n >= 300", "abs(x) <= 1"]}),
    ],
)
def test_sizes_far_from_the_small_ones_are_reached(text, keys):
    claim = lemma(text, **keys)
    assert certify(claim, witness_of(claim)).outcome == "violated"
