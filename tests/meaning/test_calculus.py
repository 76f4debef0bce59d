"""The judge's calculus, on values that tables of integrals give."""

import re

import pytest

from lemmacheck.judge.ruling import rule
from lemmacheck.meaning.inference import Typing
from lemmacheck.reading.statements import read_statement

TYPES = {"Z": "normal(0, 1)", "W": "normal(1, 4)", "S": "iid(Z, 3)"}
TYPES |= {"U": "uniform(0, 1)", "V": "uniform(0, 2)", "X": "exponential(2)", "Y": "exponential(3)"}
TYPES |= {"L": "laplace(1, 2)", "K": "poisson(3)", "Q": "chi2(3)", "n": "int"}
EULER = "(-digamma(1))"


def outcome(fact):
    types = {
        name: kind for name, kind in TYPES.items() if re.search(rf"\b{name}\b", fact) or (name == "Z" and "S" in fact)
    }
    statement = read_statement(fact, types=types)
    witness = {name: "0" for name in "xn" if name in statement.variables}
    return rule(Typing(statement).check(), witness, most_bits=512).outcome


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("integral(1/(1 + u^2), u, -inf, inf)", "pi"),
        ("integral(log(u)^2, u, 0, 1)", "2"),
        ("integral(sqrt(log(1/u)), u, 0, 1)", "sqrt(pi)/2"),
        ("integral(1/sqrt(1 - u^2), u, 1, -1)", "-pi"),
        ("integral(1/(u*log(u)^2), u, 2, inf)", "1/log(2)"),
        ("integral(u^(-1/3)/(1 + u), u, 0, inf)", "pi/sin(pi/3)"),
        ("integral(log(sin(u)), u, 0, pi)", "-pi*log(2)"),
        ("integral(u/(exp(u) - 1), u, 0, inf)", "pi^2/6"),
        ("integral(exp(-u^4), u, 0, inf)", "gamma(5/4)"),
        ("integral(exp(-sqrt(u)), u, 0, inf)", "2"),
        ("integral(exp(-u - exp(-u)), u, -inf, inf)", "1"),
        ("integral(erfc(u), u, 0, inf)", "1/sqrt(pi)"),
        ("integral(log(log(1/u)), u, 0, 1)", f"-{EULER}"),
        ("integral(u^u, u, 0, 1)", "0.7834305107121344"),
        ("integral(asin(u)/u, u, 0, 1)", "pi*log(2)/2"),
        ("integral(max(sin(u), cos(u)), u, 0, pi/2)", "sqrt(2)"),
        ("integral(log(gamma(u + 1)), u, 0, 1)", "log(2*pi)/2 - 1"),
        ("integral(exp(-u^2/2)/u, u, 30, inf)/exp(-450)", "0.001108652889"),
        ("E(log(abs(Z)))", f"-({EULER} + log(2))/2"),
        ("E(sqrt(abs(Z)))", "2^(1/4)*gamma(3/4)/sqrt(pi)"),
        ("E(cos(Z + W))", "cos(1)*exp(-5/2)"),
        ("E(sigmoid(Z))", "1/2"),
    ],
)
def test_quadrature_encloses_the_value_closely(term, value):
    assert outcome(f"abs({term} - ({value})) < 1/10^7") == "satisfied"


@pytest.mark.parametrize(
    "fact",
    [
        "integral(sin(u), u, 0, pi) == 2 and integral(1/u, u, 1, 3) == log(3)",
        "integral(floor(u)*abs(u - 1/2), u, -1, 2) == 0",
        "integral(u^3*exp(-2*u), u, 0, inf) == 3/8",
        "integral(integral(u*v, v, 0, u), u, 0, 2) == 2",
        "integral(log(1 + u^2), u, 0, 1) == integral(log(1 + v^2), v, 0, 1)",
        "integral(1/(u*log(u)), u, 2, inf) == inf and integral(log(u)/u, u, 0, 1) == -inf",
        "E(W^3) == 13 and Var(norm(S)^2) == 6 and E(exp(W)*Z^2) == exp(3)",
        "P(W <= 2) == Phi(1/2) and P(Z < W) == Phi(1/sqrt(5)) and P(Z > 0 or W > 1) == 3/4",
        "E(1/Z^2) == inf and E(exp(Z^2/2)) == inf and E(0*exp(Z^2)) == 0 and E(exp(Z^2 + W)) == inf",
        "diff(abs(x)*x, x) == 0 and diff(relu(x)^2, x) == 0 and diff(abs(x) - abs(x), x) == 0",
        "diff(0 if x == 0 else x^2*sin(1/x), x) == 0 and diff(1 if x == 0 else (exp(x) - 1)/x, x) == 1/2",
    ],
)
def test_exact_values(fact):
    assert outcome(fact) == "satisfied"


@pytest.mark.parametrize(
    "term",
    [
        "integral(u/(1 + u^2), u, -inf, inf)",
        "integral(log(u), u, -1/10^9, 1)",
        "integral(sqrt(u)^2, u, -1, 1)",
        "integral(tan(u), u, 0, pi)",
        "E(1/Z)",
        "E(Z*exp(Z^2))",
        "E(sqrt(W))",
        "diff(abs(x), x)",
        "diff(sqrt(x), x)",
        "diff(x/x, x)",
    ],
)
def test_no_value(term):
    assert outcome(f"{term} < 100") == "undefined"


def test_a_limit_in_a_bounded_variable_may_be_meant_from_one_side():
    statement = read_statement("limit(exp(-1/x), x, 0) == 0", types={"x": "(0, inf)"})
    assert rule(Typing(statement).check(), {"x": "1"}, most_bits=128).outcome == "undecided"


@pytest.mark.parametrize("term", ["integral(sin(u^2), u, 0, inf)", "E(exp(Z^2)*W)", "E(exp(Z^2 + W) - exp(W^2))"])
def test_what_cannot_be_computed_is_not_called_undefined(term):
    assert outcome(f"{term} < 100") == "undecided"


@pytest.mark.parametrize(
    "fact",
    [
        "sum((1/2)^t for t in 0..inf) == 2",
        "sum(t^2*(1/3)^t for t in 1..inf) == 3/2",
        "sum((-1/2)^t for t in 0..inf) == 2/3",
        "sum(0^t for t in 0..inf) == 1",
        "abs(sum(1/t^2 for t in 1..inf) - pi^2/6) < 1/10^8",
        "abs(sum(1/(t*(t + 1)) for t in 1..inf) - 1) < 1/10^8",
        "abs(sum((-1)^(t + 1)/t for t in 1..inf) - log(2)) < 1/10^8",
        "abs(sum(log(t)/t^2 for t in 1..inf) - 0.93754825) < 1/10^4",
        "abs(sum(exp(-t^2) for t in 0..inf) - 1.3863186024) < 1/10^8",
        "abs(sum(1/factorial(t) for t in 2..inf) - e + 2) < 1/10^8",
        "sum(2^t/factorial(t) for t in 0..inf) == exp(2)",
        "sum(1/t for t in 1..inf) == inf",
        "sum(1/(t*log(t)) for t in 2..inf) == inf",
        "sum(1 - 2^t for t in 0..inf) == -inf",
        "sum((1/2)^t for t in 0..inf if t >= 3) == 1/4",
        "sum(sum((1/2)^(s + t) for s in 0..inf) for t in 0..inf) == 4",
        "sum((1/2)^t*j for j in 1..2 for t in 0..inf) == 6",
        "sum(min(1, 8*2^(-t)) for t in 0..inf) == 5",
        "limit((1 + 2/n)^n, n, inf) == exp(2)",
        "limit(sin(u)/u, u, 0) == 1",
        "limit(u*log(u), u, 0) == 0",
        "limit(u^u, u, 0) == 1",
        "limit(1/u^2, u, 0) == inf",
        "limit((-1)^n/n, n, inf) == 0",
        "limit(factorial(n)^(1/n)/n, n, inf) == 1/e",
        "limit(sqrt(u^2 + u) + u, u, -inf) == -1/2",
        "limit((1 - cos(u))/u^2, u, 0) == 1/2",
        "limit(u*erfc(u)*exp(u^2), u, inf) == 1/sqrt(pi)",
        "sup(u*(1 - u) for u in real if 0 <= u <= 1) == 1/4",
        "argmax(3*l - 2*cosh(l) for l in real) == asinh(3/2)",
        "inf(1/u + 4*u for u in real if u > 0) == 4",
        "sup(u for u in real if u < 1) == 1",
        "max(u for u in real if u <= 1) == 1",
        "sup(log(u) for u in real if u > 0) == inf",
        "inf(exp(-u^2) for u in real) == 0",
        "abs(min(exp(u) + u^2 for u in real) - 0.8271840261) < 1/10^8",
        "abs(argmin(exp(u) + u^2 for u in real) + 0.3517337112) < 1/10^6",
        "abs(min(1/u + u + u^2 for u in real if 0 < u <= 1) - 2.6107186133) < 1/10^8",
        "abs(sup(sin(u)/u for u in real if 0 < u <= 20) - 1) < 1/10^8",
        "min(abs(u - 1) + abs(u + 2) for u in real) == 3",
        "argmin((u - 3)^2/2 + abs(u) for u in real) == 2",
        "sup(inf(u*v - v^2 + u^2 for u in real) for v in real) == 0",
        "all(exp(u) >= 1 + u for u in real)",
        "any(u^2 < u for u in real if u > 0)",
        "inf(E(exp(l*(X - 3))) for l in real if l > 0) == 6*exp(-5)",
        "E(X^2) == 1/2 and Var(U) == 1/12 and Var(L) == 8 and Var(K) == 3 and Var(Q) == 6",
        "P(X < Y) == 2/5",
        "E(max(U, V)) == 13/12",
        "P(U + V <= 1) == 1/4",
        "E(exp(2*X)) == inf",
        "E(exp(K)) == exp(3*(e - 1))",
        "P(K >= 2) == 1 - 4*exp(-3)",
        "abs(E(sqrt(K)) - 1.63089) < 1/10^2",
        "abs(P(Q > 1) - 0.8012519569) < 1/10^8",
        "P(0 <= L <= 3) == 1 - exp(-1)/2 - exp(-1/2)/2",
        "E(floor(3/10 + U)) == 3/10",
        "E(X given X > 1) == 3/2",
        "E(Z^2*X) == 1/2",
        "abs(P(Z > 0 and Z + W > 1) - 1/4 - asin(1/sqrt(5))/(2*pi)) < 1/10^8",
        "diff(E(relu(x + Z)), x) == 1/2",
        "diff(diff(log(E(exp(x*X))), x), x) == 1/4",
        "E(u^2 for u ~ uniform(0, 3)) == 3",
        "abs(E(log(Q)) - digamma(3/2) - log(2)) < 1/10^8",
    ],
)
def test_series_limits_extremes_and_laws(fact):
    assert outcome(fact) == "satisfied"


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        ("sum((-1)^t for t in 0..inf) < 5", "undefined"),
        ("sum(1/(t - 5)^2 for t in 0..inf) < 5", "undefined"),
        ("E((-1)^K*factorial(K)/3^K/(K + 1)) < 5", "undefined"),
        ("P(U^(1/U) > 1/4) > 0.7", "undecided"),
        ("sup(limit(b^n/n, n, inf) for b in real if 0 < b <= 1) > 0", "violated"),
        ("limit(limit(floor(p)*n + gamma(floor(p) + 1), n, inf), p, 1/2) == 0", "undecided"),
        ("diff(sup((x + 1)*u for u in real), x) == 0", "undecided"),
        ("diff(integral(atan(x + u^4), u, 0, 1), x) == 0", "undecided"),
        ("sup(E(sup(a*u for u in real)*Z*W) for a in real) == 0", "undecided"),
        ("E(y/u for u ~ normal(0, 1) for y ~ normal(0, 1)) == 0", "undecided"),
        ("E(s/u^2 for u ~ uniform(0, 1) for s ~ rademacher) == 0", "undecided"),
        ("sup(kl([1/2, 1/2], [q, 1 - q]) for q in real if 0 <= q <= 1) < 5", "violated"),
        ("limit(kl([q, 1 - q], [0, 1]), q, 1/2) < 5", "undecided"),
        ("limit(1/u, u, 0) > 0", "undefined"),
        ("limit((-1)^n, n, inf) < 5", "undefined"),
        ("limit(floor(u), u, 1) == 1", "undefined"),
        ("limit(sin(u), u, inf) < 5", "undecided"),
        ("max(u for u in real if u < 1) == 1", "undefined"),
        ("sup(log(u) for u in real) == inf", "undefined"),
        ("min(exp(-u^2) for u in real) == 0", "undefined"),
        ("argmin(abs(u - 1) + abs(u + 2) for u in real) < 9", "undecided"),
        ("all(u^2 > 0 for u in real)", "violated"),
        ("all(log(1 + u) <= u - u^2/3 for u in real if 0 < u < 2)", "violated"),
        ("E(Z*exp(3*X)) == 0", "undecided"),
    ],
)
def test_what_is_false_has_no_value_or_is_beyond_reach(fact, expected):
    assert outcome(fact) == expected
