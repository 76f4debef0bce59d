from pathlib import Path

import pytest

from lemmacheck import ClaimError, check, lemma
from lemmacheck.claims.certify import certify
from lemmacheck.claims.load import load
from lemmacheck.engine.running import run_claim
from lemmacheck.engine.settings import Settings

ROOT = Path(__file__).parents[2]
CORPUS = ROOT / "benchmarks" / "corpus"


@pytest.mark.parametrize("claim", load([ROOT / "examples", CORPUS / "traps.toml"]), ids=lambda claim: claim.id)
@pytest.mark.slow
def test_examples_and_traps(claim):
    # Search that finds nothing is the slow part, and less of it is enough to show no false alarm.
    result = run_claim(claim, Settings(effort=0.25 if claim.expect == "holds" else 1))
    assert result.status == 0, result


@pytest.mark.parametrize("claim", load([CORPUS / "asymptotic.toml"]), ids=lambda claim: claim.id)
@pytest.mark.slow
def test_asymptotic_corpus(claim):
    is_series = "series" in claim.id
    verdict = check(claim, effort=0.2 if is_series else 1)
    assert verdict.as_expected
    assert is_series or (verdict.constants if claim.expect == "holds" else verdict.family)


def outcome(claim, witness, **keys):
    return certify(lemma(claim, **keys), witness).outcome


COIN = {"k": 2, "P.outcomes": ["1/4", "3/4"], "X": ["0", "4"], "Y": ["1", "0"], "n": 2}


@pytest.mark.parametrize(
    "fact",
    [
        "E(X) == 3 and Var(X) == 3 and P(X > 0) == 3/4 and Cov(X, Y) == -3/4 and X*Y == 0",
        "E(sum(S)) == 6 and Var(mean(S)) == 3/2 and P(S[0] == S[1]) == 10/16 and E(X*S[0]) == 9",
        "E(centred^2) == 3 and spread(2*X) == 12 and E(walk(2)) == 6 and E(tilt(0)) == 1",
    ],
)
def test_finite_laws(fact):
    lets = ["centred = X - E(X)", "spread(V) = E(V^2) - E(V)^2", "walk(t) = 0 if t == 0 else walk(t - 1) + S[t - 1]"]
    types = {"X": "random(k)", "Y": "random(k)", "S": "iid(X, n)"}
    assert outcome(fact, COIN, types=types, let=[*lets, "tilt(t) = exp(t*X)"]) == "satisfied"


def test_a_binomial_is_surely_what_its_possible_values_are():
    types = {"B": "binomial(m, p)"}
    assert (
        outcome("E(B) == 1 and Var(B) == 2/3 and P(B >= 3) == 1/27", {"m": 3, "p": "1/3"}, types=types) == "satisfied"
    )
    assert [outcome("B == m", {"m": 3, "p": p}, types=types) for p in ("1", "1/2", "2")] == [
        "satisfied",
        "violated",
        "outside",
    ]


@pytest.mark.parametrize(
    "body",
    [
        "Z^3",
        "Z*exp(Z/2)",
        "exp(-Z^2)*Z^2",
        "abs(2*Z - 1)",
        "relu(1 - Z)",
        "(1 if Z >= 2 else 0)",
        "(1 if abs(Z - 2) < 1 else 0)",
        "(3 if 0 < Z <= 2 else 1)",
        "(1 if Z^2 > 2 else 0)",
        "sigmoid(Z)",
        "log(1 + exp(Z))",
        "sqrt(1 + Z^2)",
        "max(2*Z, 1 - Z)",
        "min(Z, 2)",
    ],
)
def test_gaussian_closed_forms_agree_with_quadrature(body):
    integral = f"integral({body.replace('Z', 'z')}*exp(-(z - 1)^2/6), z, -inf, inf)/sqrt(6*pi)"
    assert outcome(f"abs(E({body}) - {integral}) < 10^-9", {}, types={"Z": "normal(1, 3)"}) == "satisfied"


def test_a_gaussian_expectation_that_diverges_is_infinite():
    assert outcome("E(exp(Z^2)) == inf", {}, types={"Z": "normal(0, 1)"}) == "satisfied"


def test_a_gaussian_sample_has_its_mean():
    assert outcome("Var(mean(S)) == 1/2", {"n": 4}, types={"Z": "normal(5, 2)", "S": "iid(Z, n)"}) == "satisfied"


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        ("integral(x^2, x, 0, 3) == 9", "satisfied"),
        ("abs(integral(sqrt(x), x, 0, 1) - 2/3) < 10^-9", "satisfied"),
        ("abs(integral(abs(sin(x)), x, 4, 0) + 3 + cos(4)) < 10^-9", "satisfied"),
        ("abs(integral(x^2*exp(-x), x, 0, inf) - 2) < 10^-9", "satisfied"),
        ("integral(1/x^2, x, 1, inf) == 1 and integral(1/sqrt(x), x, 0, 1) == 2", "satisfied"),
        ("integral(1/x, x, -1, 2) < 100", "undefined"),
        ("integral(1/x^2, x, -1, 2) == inf", "satisfied"),
        ("integral(1/x^2, x, -1, inf) < 0", "violated"),
        ("integral(sqrt(x), x, -1, 1) < 0", "undefined"),
        ("integral(exp(x)/x, x, -1, 2) < 100", "undefined"),
        ("integral(sqrt(x^3), x, -1, 1) < 0", "undefined"),
        ("integral(exp(x), x, 0, inf) < 0", "violated"),
        ("slope(3) == 27 and diff(dot(v, v), v) == 2*v", "satisfied"),
        ("kink(0) == 0", "undefined"),
    ],
)
def test_calculus(fact, expected):
    keys = {"types": {"v": "vector(2)"}, "let": ["slope(t) = diff(t^3, t)", "kink(t) = diff(abs(t), t)"]}
    assert outcome(fact, {"v": [1, 2]}, **keys) == expected


@pytest.mark.parametrize(
    "body", ["3/(1 - 2*x)^3 - x", "exp(1 - x)/2 + 2", "sin(2*x) - cos(x/3)", "(x + 1)^(-2/3)", "2/(x - 5)", "5/(3*x)"]
)
def test_antiderivatives_agree_with_quadrature(body):
    gap = f"integral({body}, x, 3, 1) - integral(({body})*cosh(0*x), x, 3, 1)"
    assert outcome(f"abs({gap}) < 10^-9", {}) == "satisfied"


def test_a_small_gaussian_sample_has_entries():
    fact = "E(norm(S)^2) == 9 and E(S[0]*S[1]) == 1 and Cov(S[2], sum(S[i] for i in range(3))) == 2"
    assert outcome(fact, {}, types={"Z": "normal(1, 2)", "S": "iid(Z, 3)"}) == "satisfied"


def test_sequences_count_from_where_they_say():
    keys = {"types": {"g": "real[1..T]", "A": "psd(1)[0..T]"}, "let": ["h = 2*g", "at(v, t) = v[t]"]}
    point = {"T": 2, "g": [5, 7], "A": [[[1]], [[2]], [[3]]]}
    fact = "g[1] == 5 and h[T] == 14 and at(g, 2) == 7 and sum(g[2..2]) == 7 and A[T][0, 0] == 3"
    assert outcome(fact, point, **keys) == "satisfied"
    assert outcome("g[0] == 5", point, **keys) == "undefined"


@pytest.mark.parametrize(
    ("claim", "types"),
    [
        ("(g + x)[1] > 0", {"g": "real[1..n]", "x": "vector(n)"}),
        ("sum(g[1:2]) > 0", {"g": "real[1..n]"}),
        ("E(X + Y) > 0", {"X": "random(k)", "Y": "random(m)"}),
        ("E(x) > 0", {}),
        ("Z > 0", {"Z": "normal(0, 1)"}),
        ("E(tanh(Z*W)) > 0", {"Z": "normal(0, 1)", "W": "normal(0, 1)"}),
        ("f(x) > 0", {"f": "convex(d)"}),
        ("grad(f, x) > 0", {"f": "lipschitz(d, L)", "x": "vector(d)"}),
        ("diff(f(x), x) > 0", {"f": "map(real, real)"}),
    ],
)
def test_what_could_be_misread_is_refused(claim, types):
    with pytest.raises(ClaimError) as error:
        lemma(claim, types=types).validate()
    assert error.value.remedy


def descent(steps, factor):
    return lemma(
        f"f(x({steps})) - f(argmin(f)) <= {factor}*L*norm(x0 - argmin(f))^2/(4*{steps} + 2)",
        types={"f": "smooth_convex(d, L)", "x0": "vector(d)"},
        let="x(t) = x0 if t == 0 else x(t - 1) - grad(f, x(t - 1))/L",
    )


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_the_rate_of_gradient_descent_is_that_of_drori_and_teboulle(steps):
    assert check(descent(steps, 1)).as_expected
    refuted = check(descent(steps, 0.99))
    assert refuted.kind == "refuted"
    assert len(refuted.tables[0].rows) == steps + 2


def test_a_point_with_no_value_does_not_leave_the_domain_of_a_function_class():
    keys = {"types": {"f": "convex(d)", "x": "vector(d)"}}
    assert check("f(x/c) >= f(argmin(f))", **keys).kind == "undefined"


@pytest.mark.parametrize(
    ("claim", "keys"),
    [
        ("2^n <~ n^100", {"types": {"n": "int"}, "assume": "n >= 1"}),
        ("log(x) <~ log(log(x))", {"assume": "x >= 3"}),
        ("sqrt(x + 1) - sqrt(x) <~ 1/x", {"assume": "x >= 1"}),
        ("1 - cos(x) <~ x^3", {"assume": "0 < x < 1"}),
        ("1/(1 - g)^3 <~ 1/(1 - g)^2", {"assume": "0 < g < 1"}),
        ("sum(1/sqrt(t) for t in 1..T) <~ log(T + 1)", {"types": {"T": "int"}, "assume": "T >= 1"}),
        ("fro(A) <~ opnorm(A)", {"types": {"A": "symmetric(n)"}}),
        ("log(n) >= c*n", {"exists": {"c": []}, "assume": ["c > 0", "n >= 2"]}),
    ],
)
@pytest.mark.slow
def test_a_family_is_found_and_holds_up_when_it_is_given(claim, keys):
    found = check(claim, **keys)
    assert found.kind == "refuted"
    assert check(claim, **keys, family=found.family).method == "given witness"


@pytest.mark.parametrize(
    ("claim", "keys"),
    [
        ("log(x) <~ x^0.001", {"assume": "x >= 1"}),
        ("10^30*x <~ x", {"assume": "x > 0"}),
        ("sum(1/t^2 for t in 1..T) <~ 1", {"types": {"T": "int"}, "assume": "T >= 1"}),
        ("x^2 - 2*x >= b", {"exists": {"b": []}}),
        ("d*x <= C*x", {"exists": {"C": ["d"]}, "assume": ["x > 0", "d > 0"]}),
        ("x^2 <= 1", {"exists": {"c": []}, "assume": "0 < x < c"}),
    ],
)
def test_a_constant_that_is_merely_large_or_negative_is_not_refuted(claim, keys):
    assert check(claim, effort=0.2, **keys).kind != "refuted"


def test_a_family_that_does_not_defeat_the_constant_fails_the_gate():
    verdict = check("x + 1 <~ x", assume="x >= 1", family={"x": "t"})
    assert (verdict.kind, verdict.as_expected) == ("proved", False)


def test_a_chain_says_which_link_breaks_and_what_rests_on_it(project):
    project.write('[chain]\nsteps = ["2*a*b", "<= a*b", "<= a^2 + b^2"]\n[theorem]\nclaim = "a^2 >= 0"\nuses = "chain"')
    project.write('[corollary]\nclaim = "b^2 >= 0"\nuses = ["theorem"]', "properties/later.toml")
    verdicts = project.verdicts("check")
    assert [verdicts[name]["verdict"] for name in ("chain/1", "chain/2", "chain")] == ["refuted", "proved", "proved"]
    assert "breaks at chain/1. The conclusion survives" in verdicts["chain"]["notes"][0]
    assert project.verdicts("check", "properties/later.toml")["corollary"]["rests_on_refuted"] == ["chain/1"]
