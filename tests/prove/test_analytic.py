"""Each analytic method proves a true claim, and proves none of its slightly false variants."""

import math
from fractions import Fraction

import pytest

import lemmacheck
from lemmacheck.budget import Budget
from lemmacheck.claims.certify import certify
from lemmacheck.lowering import lower
from lemmacheck.prove.analytic import prove_analytically
from lemmacheck.prove.analytic.estimates import classical_bounds
from lemmacheck.prove.analytic.sampling import Samples
from lemmacheck.terms import graph
from lemmacheck.terms.exact import sign_of
from lemmacheck.terms.sequent import sequent_of

KL = "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q))"

# The method that the argument must name, the assumptions, and the claim.
TRUE = [
    ("Interval arithmetic", "", "tanh(x) < 1"),
    ("Interval arithmetic", "0 < x < 10^-16", "tan(x) > 0"),
    ("near -1 and 0 and infinity", "x > -1", "log(1 + x) <= x"),
    ("near 0 and infinity", "x != 0", "exp(-1/x^2) < 4.689*x^8"),
    ("near 0 and 1/2*pi", "0 < x < pi/2", "tan(x)/x < pi^2/(pi^2 - 4*x^2)"),
    ("near 0 and 1/exp(1)", "x > 0", "x*log(x) >= -1/e"),
    ("near 0", "x >= 0", "sin(x) <= x - x^3/6 + x^5/120 - x^7/5040 + x^9/362880"),
    ("near 0 and 1", "0 <= x <= 1", "asin(x) <= pi*x/(2 + sqrt(1 - x^2))"),
    ("infinity", "x > 0", "1 - Phi(x) >= x/(1 + x^2)*exp(-x^2/2)/sqrt(2*pi)"),
    ("infinity", "x >= 1", "gamma(x + 1) <= sqrt(2*pi*x)*(x/e)^x*exp(1/(12*x))"),
    ("infinity", "x >= 1", "log(x) <= 368*x^0.001"),
    ("Taylor forms", "0 < x <= 0.582811643", "abs(log(1 - x)) <= 3*x/2"),
    ("period", "", "cos(sin(x)) > sin(cos(x))"),
    ("least at l = 0", "0 <= p <= 1", "log(1 - p + p*exp(l)) - l*p <= l^2/8"),
    ("derivative", "0 < p < 1; 0 < q < 1", f"{KL} >= 2*(p - q)^2"),
    ("derivative", "y > 0", "x*y <= exp(x) + y*log(y) - y"),
    ("derivative", "a > 0; x > 0; x >= 2*a*log(a)", "x >= a*log(x)"),
    ("suppose not", "a > 0; x > 0; x < a*log(x)", "x < 2*a*log(a)"),
    ("substitute", "a >= 0; b >= 0; p > 1; 1/p + 1/q == 1", "a*b <= a^p/p + b^q/q"),
    ("put u = ", "p > 0; q > 0", "p*log(p/q) - p + q >= 3*(p - q)^2/(2*p + 4*q)"),
    ("logarithms", "0 < d <= 1; m > 0", "(exp(d)/(1 + d)^(1 + d))^m <= exp(-m*d^2/3)"),
    ("whole values of n", "x >= -1; n >= 0", "(1 + x)^n >= 1 + n*x"),
    ("split by", "", "abs(sigmoid(x) - sigmoid(y)) <= abs(x - y)/4"),
    ("Jensen", "a >= b >= c >= d > 0; a + b + c + d == 1", "(a + 2*b + 3*c + 4*d)*a^a*b^b*c^c*d^d < 1"),
    ("first and second derivatives", "a > 0; b > 0; c > 0; a + b + c == pi", "sin(a) + sin(b) + sin(c) <= 3*sqrt(3)/2"),
    ("derivative", "a > 0; b > 0; c > 0", "a^a*b^b*c^c >= (a*b*c)^((a + b + c)/3)"),
    ("addition formulas", "", "sin(x + y) == sin(x)*cos(y) + cos(x)*sin(y)"),
    ("each direction", "x > 0", "atan(x) + atan(1/x) == pi/2"),
    ("Interval arithmetic", "x < 0", "exp(x) != 1"),
    ("boxes", "-1.5 <= x <= 4; -3 <= y <= 4", "sin(x + y) + (x - y)^2 - 1.5*x + 2.5*y >= -2.91323"),
    ("boxes", "x^2 + y^2 <= 1", "exp(x)*cos(y) + x*y <= 2.9"),
    ("second derivatives", "0 <= x <= 2*pi; 0 <= y <= 2*pi", "cos(x) + cos(y) + cos(x + y) >= -3/2"),
]

# The assumptions, a claim, and a point at which it is certified to fail.
FALSE = [
    ("x > -1", "log(1 + x) < x", "x=0"),
    ("x > -1", "log(1 + x) <= x - 10^-12*x^2", "x=10^13"),
    ("x > -1", "log(1 + x) <= (1 - 10^-12)*x", "x=10^-13"),
    ("x >= -10^-9", "sin(x) <= x", "x=-10^-9"),
    ("x != 0", "exp(-1/x^2) < 4.6888*x^8", "x=1/2"),
    ("0 < x < pi/2", "tan(x)/x > 8.000001/(pi^2 - 4*x^2)", "x=pi/2-10^-9"),
    ("0 < x < 1.5708; x != pi/2", "tan(x) > 0", "x=1.570799"),
    ("-1 <= x <= 1; x != 1/3", "1/(3*x - 1) > -10^6", "x=1/3-10^-9"),
    ("x > 0", "x*log(x) > -1/e", "x=1/e"),
    ("x > 0", "x*log(x) >= -1/e + 10^-12", "x=1/e"),
    ("x > 0", "exp(x) + abs(x - sqrt(2))^(1/2) > exp(x)", "x=sqrt(2)"),
    ("0 <= x <= 3", "x - floor(x) + exp(-x) > exp(-3)", "x=3"),
    ("", "(exp(x) if x != 5/7 else -1) > 0", "x=5/7"),
    ("x > 0", "Phi(-x) >= x/(0.999999 + x^2)*exp(-x^2/2)/sqrt(2*pi)", "x=1500"),
    ("x >= 1", "gamma(x + 1) <= sqrt(2*pi*x)*(x/e)^x*exp(1/(12.000001*x))", "x=10^5"),
    ("x >= 1", "log(x) <= 367*x^0.001", "x=exp(1000)"),
    ("0 < x <= 0.582811645", "abs(log(1 - x)) <= 3*x/2", "x=0.582811645"),
    ("", "cos(sin(x)) > sin(cos(x)) + 0.108", "x=0.693"),
    ("", "cos(x) + cos(x/5) > -2 + 10^-9", "x=5*pi"),
    ("0 <= p <= 1", "log(1 - p + p*exp(l)) - l*p <= l^2/8.000001", "p=1/2 l=10^-4"),
    ("0 < p < 1; 0 < q < 1", f"{KL} >= 2.000000001*(p - q)^2", "p=1/2 q=1/2+10^-6"),
    ("0 < p < 1; 0 < q < 1", f"{KL} > 2*(p - q)^2", "p=1/3 q=1/3"),
    ("y > 0", "x*y + 10^-12 <= exp(x) + y*log(y) - y", "x=0 y=1"),
    ("a > 0; x > 0; x >= 1.58*a*log(a)", "x >= a*log(x)", "a=5.6 x=15.25"),
    ("x != 0; 0 < y < 1; -1 <= x <= 1", "y/x + exp(y) >= exp(y) + y", "x=-1 y=1/2"),
    ("a >= 0; b >= 0; p > 1; 1/p + 1/q == 1", "1.000000001*a*b <= a^p/p + b^q/q", "a=1 b=1 p=2 q=2"),
    ("x >= 0; y >= 0", "x^y <= x*exp(y*x) + y", "x=0 y=0"),
    ("p > 0; q > 0", "p*log(p/q) - p + q >= 3*(p - q)^2/(2.000001*p + 3.999999*q)", "p=1-10^-7 q=1"),
    ("0 < d <= 1.82; m > 0", "(exp(d)/(1 + d)^(1 + d))^m <= exp(-m*d^2/3)", "d=1.82 m=1"),
    ("x >= -1; r >= 0.999999", "(1 + x)^r >= 1 + r*x", "x=1 r=0.999999"),
    ("n >= 3", "n^2 <= 2^n", "n=3"),
    ("", "abs(sigmoid(x) - sigmoid(y)) <= abs(x - y)/4.000001", "x=0 y=10^-5"),
    ("a > 0; b > 0; a + b == 1", "a^a*b^b <= a^2 + b^2 - 10^-12", "a=1/2 b=1/2"),
    ("a > 0; b > 0; c > 0; a + b + c == pi", "sin(a) + sin(b) + sin(c) < 3*sqrt(3)/2", "a=pi/3 b=pi/3 c=pi/3"),
    ("x != 0", "atan(x) + atan(1/x) == pi/2", "x=-1"),
    ("a > 0; b > 0; a <= b + 10^-9", "(a + b)*(exp(b) - exp(a)) >= 0", "a=1+10^-9 b=1"),
    ("x <= 0", "exp(x) != 1", "x=0"),
    ("-1.5 <= x <= 4; -3 <= y <= 4", "sin(x + y) + (x - y)^2 - 1.5*x + 2.5*y >= -2.913222", "x=1/2-pi/3 y=-1/2-pi/3"),
    ("0 <= x <= 2*pi; 0 <= y <= 2*pi", "cos(x) + cos(y) + cos(x + y) > -3/2", "x=2*pi/3 y=2*pi/3"),
    ("0 <= x <= 3; 0 <= y <= 3", "cos(x) + cos(y) + cos(x + y) >= -3/2 + 10^-12", "x=2*pi/3 y=2*pi/3"),
    ("-10^-9 <= x <= 1; 0 <= y <= 1", "exp(x) + cosh(y + x) >= 2", "x=-10^-9 y=0"),
]


def lemma(assume, text):
    types = {"n": "int"} if "n >=" in assume else {}
    return lemmacheck.lemma(text, assume=[part for part in assume.split(";") if part], types=types)


def attempt(claim, steps, whole=None):
    with Budget(steps, parent=whole) as budget:
        return prove_analytically(sequent_of(lower(claim.statement, {})), budget), budget
    return None, budget


@pytest.mark.parametrize(("words", "assume", "text"), TRUE, ids=[row[2] for row in TRUE])
def test_true_claims_are_proved_with_an_argument(words, assume, text):
    proof, _ = attempt(lemma(assume, text), 1500)
    assert proof
    assert words in proof.argument


@pytest.mark.parametrize("blind", [False, True], ids=["steered", "blind"])
@pytest.mark.parametrize(("assume", "text", "point"), FALSE, ids=[row[1] for row in FALSE])
def test_slightly_false_claims_are_not_proved(assume, text, point, blind, monkeypatch):
    if blind:
        # Samples discard most false goals before a method sees them, which would hide a fault in that method.
        monkeypatch.setattr(Samples, "refute", lambda *_: False)
    claim = lemma(assume + "; blind == 1" * blind, text)
    witness = dict(pair.split("=") for pair in point.split()) | ({"blind": "1"} if blind else {})
    assert certify(claim, witness).outcome == "violated"
    assert attempt(claim, 300 if blind else 100)[0] is None


def test_a_later_turn_goes_on_where_the_last_one_stopped():
    claim = lemma("0 < a < 1; 0 < b < 1", "a^b + b^a > 1")
    proof, budget = attempt(claim, 15, whole := Budget())
    assert proof is None
    assert budget.cut_short
    assert not any(attempt(claim, 15)[0] for _ in range(10))
    assert any(attempt(claim, 15, whole)[0] for _ in range(100))


def test_a_plainly_false_goal_asks_for_no_more_effort():
    proof, budget = attempt(lemma("x > 0; y > 0", "log(x + y) >= x*y"), 100)
    assert proof is None
    assert not budget.cut_short


def test_operations_without_a_rule_give_no_proof():
    assert attempt(lemma("0 <= x <= 1", "gamma(x - 1/2)*binomial(x, 1/2) > 0"), 100)[0] is None


def test_the_trusted_bounds_of_binomial_coefficients_hold():
    for n in range(25):
        for k in range(n + 1):
            for side in (1, -1):
                for bound in classical_bounds(graph.const(n), graph.const(k), side):
                    assert sign_of(side * (Fraction(math.comb(n, k)) - bound)) in (0, 1)
