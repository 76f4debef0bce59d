"""The judge's calculus, on values that tables of integrals give."""

import pytest

from lemmacheck.judge.ruling import rule
from lemmacheck.meaning.inference import Typing
from lemmacheck.reading.statements import read_statement

TYPES = {"Z": "normal(0, 1)", "W": "normal(1, 4)", "S": "iid(Z, 3)"}
EULER = "(-digamma(1))"


def outcome(fact):
    types = {name: kind for name, kind in TYPES.items() if name in fact or (name == "Z" and "S" in fact)}
    statement = read_statement(fact, types=types)
    return rule(Typing(statement).check(), {"x": "0"} if "x" in statement.variables else {}, most_bits=512).outcome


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


@pytest.mark.parametrize("term", ["integral(sin(u^2), u, 0, inf)", "E(exp(Z^2)*W)", "E(exp(Z^2 + W) - exp(W^2))"])
def test_what_cannot_be_computed_is_not_called_undefined(term):
    assert outcome(f"{term} < 100") == "undecided"
