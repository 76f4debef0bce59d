"""Whole claims about series, limits, extremes and laws, from the text to the verdict."""

import re
import tomllib
from pathlib import Path

import pytest
from flint import fmpq

from lemmacheck import ClaimError
from lemmacheck.claims.tables import claims_in_table
from lemmacheck.engine.running import preload, run_claim
from lemmacheck.engine.settings import Settings
from lemmacheck.lowering import lower
from lemmacheck.terms import exact

(MANUAL,) = re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/calculus.md").read_text(), re.S)
TABLES = tomllib.loads(MANUAL) | {
    "infinite-assumption": {"assume": "sup(l*t for l in real if l > 0) >= 1", "claim": "t <= 0", "expect": "fails"},
    "infinite-moment": {
        "for": {"Z": "normal(0, 1)"},
        "assume": "E(abs(Z)^p) >= 0",
        "claim": "p > -1",
        "expect": "fails",
    },
    "rate-that-vanishes": {"assume": "0 < b <= 7/3", "claim": "limit(n*(3*b/7)^n, n, inf) <= 1", "expect": "fails"},
    "zero-to-the-zero": {"assume": "p >= -7/3", "claim": "limit(0^(p + 7/3) + 1/n, n, inf) == 0", "expect": "fails"},
    "no-closed-form": {"assume": "p > 1", "claim": "sum(1/t^p for t in 1..inf) <= 1/(p - 1) + 0.9", "expect": "fails"},
    "vector-mean": {
        "for": {"U": "uniform(0, 1)", "v": "vector(2)"},
        "claim": "E(U*v) == v/2",
        "expect": "proved",
    },
    "line-search": {
        "for": {"x": "vector(d)", "g": "vector(d)"},
        "claim": "inf(norm(x - s*g)^2 for s in real) <= norm(x)^2",
    },
    "no-limit": {"for": {"r": "[0, 1][1..inf]"}, "claim": "limit(r[n], n, inf) <= 1", "expect": "undefined"},
}


@pytest.mark.parametrize("name", TABLES)
def test_the_verdict(name):
    preload()
    result = run_claim(claims_in_table(name, TABLES[name])[-1], Settings(effort=0.15))
    assert result.status == 0, result


@pytest.mark.parametrize(
    "term",
    [
        "limit(sum(1/t^p for t in 1..inf)/n, n, inf)",
        "limit(kl([abs(x), 1 - abs(x)], [relu(x), 1 - relu(x)]), x, 0)",
        "E(p*s/u^2 for u ~ uniform(0, 1) for s ~ rademacher)",
    ],
)
def test_a_part_with_no_finite_value_does_not_cancel_in_a_closed_form(term):
    side = lower(claims_in_table("cancelled", {"claim": f"{term} < p"})[-1].statement, {}).goal.args[0]
    assert not exact.is_number(exact.evaluate([side], {"p": fmpq(1)}, exact.Arithmetic())[side])


@pytest.mark.parametrize(
    "table",
    [
        {"for": {"X": "bernoulli(p)"}, "claim": "sup(Var(X) for p in real if 0 <= p <= 1) == 1/4"},
        {"for": {"X": "bernoulli(p)"}, "let": "v(p) = Var(X)", "claim": "v(1/2) == 1/4"},
        {"for": {"S": "iid(normal(0, 1), n)"}, "claim": "limit(Var(mean(S)), n, inf) == 0"},
        {"assume": "y == 2*x", "claim": "integral(y, x, 0, 1) == 1"},
        {"assume": "eta > 0", "claim": "min(1/eta + eta for eta in real) == 2"},
        {"assume": "y == 2*x", "claim": "diff(y, x) == 2"},
    ],
)
def test_what_seems_to_move_with_a_running_variable_is_refused(table):
    with pytest.raises(ClaimError, match=r"may or may not be this|would stay fixed|does not hold inside"):
        claims_in_table("refused", table)[-1].validate()


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ("sum(r) >= 0", "a sequence without end"),
        ("prod(r[t] for t in 0..inf) >= 0", "exp\\(sum\\(log"),
        ("sum(u for u in real) >= 0", "integral"),
        ("E(U^2 given U == 1/2) == 1/4", "one value of a law"),
        ("limit(sum(1/t for t in 1..n), n, inf) > 0", "counts terms"),
        ("max(u*v for u in real for v in real) > 0", "Nest them"),
        ("sup(h - x for x in real if 0 <= x <= 1) >= 0", "may or may not be this"),
    ],
)
def test_a_refusal_names_its_cause(claim, words):
    with pytest.raises(ClaimError, match=words):
        claims_in_table(
            "refused", {"claim": claim, "for": {"r": "real[0..inf]", "U": "uniform(0, 1)"}, "let": "h = x^2"}
        )[-1].validate()
