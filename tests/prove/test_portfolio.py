"""Whole claims through the provers: splitting, vacuity, cases, small sizes and the sharing of effort."""

import pytest

from lemmacheck import check, lemma
from lemmacheck.budget import Budget
from lemmacheck.claims.verdict import Proof
from lemmacheck.lowering import lower
from lemmacheck.prove import prove, prove_small_sizes
from lemmacheck.prove.attempts import Attempt, first_proof
from lemmacheck.prove.portfolio import settle
from lemmacheck.prove.tangents import by_tangents, decoupled
from lemmacheck.search.findings import Findings
from lemmacheck.terms.sequent import sequent_of


def conclude(prover, claim, *assume, steps=1500, **types):
    with Budget(steps) as budget:
        return prover(lemma(claim, assume=assume, types=types), Findings(), budget)
    return None


def sequent(claim, *assume, **types):
    return sequent_of(lower(lemma(claim, assume=assume, types=types).statement, {}))


@pytest.mark.parametrize(
    "case",
    [
        ("0.1 + 0.2 == 0.3 and exp(pi) > pi^e",),
        ("(1 + x)^1000 >= 1 + 1000*x", "x >= 0"),
        ("implies(x >= 0, (1 + x)^200 >= 1 + 200*x)",),
        ("(1 + abs(x))^200 >= max(1 + 200*x, 1 - 200*x)",),
        ("((1 + x)^200 if x > 0 else 1/(1 - x)) >= 1 + x",),
        ("(1 + x)^200 != 200*x", "x >= 0"),
        ("(1 + x)^100*(1 - x)^100 == (1 - x^2)^100",),
        ("(abs(a) + abs(b) + abs(c) + abs(d) + abs(f))^2 <= 5*(a^2 + b^2 + c^2 + d^2 + f^2)",),
        ("(1 + x^2)^200 >= 2", "x >= 1 or x <= -1"),
    ],
    ids=str,
)
def test_compound_claims_are_proved(case):
    conclusion = conclude(prove, *case)
    assert conclusion.kind == "proved"
    assert conclusion.proof.argument and conclusion.proof.scope


@pytest.mark.parametrize(
    "case",
    [
        ("exp(pi) < pi^e",),
        ("log(0) <= log(0)",),
        ("sqrt(x)^2 >= 0",),
        ("1/x > 0 or x <= 0",),
        ("x >= 0 and x <= 1", "0 <= x <= 1 + 10^-12"),
        ("(1 if x > 0 else 1/x) != 0",),
        ("sign(x)^2 == 1",),
        ("max(x, y) > min(x, y)",),
        ("x > 0", "x >= 1 or x == 0"),
        ("y > 0", "y == sqrt(x)"),
        ("1/y > 0", "y == x^2"),
        ("abs(x) <= x",),
        ("abs(x) <= x^3 + 1",),
    ],
    ids=str,
)
def test_claims_that_fail_or_have_no_value_somewhere_are_not_proved(case):
    assert conclude(prove, *case, steps=250) is None


def test_contradictory_assumptions_are_vacuous_at_every_size():
    assert conclude(prove, "x == 7", "x > 1", "x < 0").kind == "vacuous"
    assert conclude(prove, "x == 7", "exp(x) < x").kind == "vacuous"
    assert conclude(prove, "sum(x) > 0", "0 < 2*n < 2", x="vector(n)").kind == "vacuous"
    assert conclude(prove, "sum(x) > 0", "x > 0", "n > 3", x="vector(n)").kind != "vacuous"


def test_finitely_many_sizes_are_proved_by_cases():
    conclusion = conclude(prove, "sum(x) <= 3*max(x)", "x >= 0", "n^2 < 11", x="vector(n)")
    assert conclusion.kind == "proved"
    assert conclude(prove, "sum(x) <= 3*max(x)", "x >= 0", "n <= 4", x="vector(n)", steps=300) is None


def test_a_fixed_size_is_a_case_of_every_size():
    assert conclude(prove, "dot(x, y) <= norm(x)*norm(y)", x="vector(40)", y="vector(40)").kind == "proved"
    assert conclude(prove, "sum(x)^2 <= 3*dot(x, x)", x="vector(4)", steps=200) is None
    assert conclude(prove, "dot(x, [1, 2]) <= 2*norm(x)", x="vector(2)", steps=200) is None


def test_every_value_of_a_bounded_integer_is_a_case():
    assert conclude(prove, "binomial(k + 2, 2) <= 2^(k + 2)", "-2 <= k < 30", k="int").kind == "proved"
    assert conclude(prove, "binomial(k + 2, 2) <= 2^(k + 2)", "-3 <= k < 30", k="int", steps=300) is None


def test_small_sizes_stop_before_the_first_false_one():
    conclusion = conclude(prove_small_sizes, "sum(x) <= 3*max(x)", "x >= 0", x="vector(n)", steps=400)
    assert (conclusion.kind, conclusion.proof.scope) == ("bounded", "Only for 1 <= n <= 3.")
    assert conclusion.covered == ({"n": 1}, {"n": 2}, {"n": 3})


def test_empty_instances_are_no_evidence():
    assert conclude(prove_small_sizes, "x[0] > 2", "0 <= x <= 1", "sum(x) > 20", x="vector(n)", steps=400) is None


def test_maps_on_numbers_are_never_bounded():
    assert conclude(prove_small_sizes, "f(x) == f(y)", f="map(real, real)") is None


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("K*sum(x/(1 + x^2)) <= 81/82", ["x >= 0", "sum(x) == 1"]),
        ("sum(x^2) >= K*9", ["x > 0", "prod(x) >= 1"]),
    ],
)
def test_tangents_prove_the_sharp_constant_and_no_more(claim, assume):
    def proof(constant):
        return by_tangents(sequent(claim.replace("K", constant), *assume, x="vector(9)"), settle, Budget(1000))

    assert proof("1")
    assert not proof("1.000000001")


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("sin(a) + sin(b) + sin(c) <= {}*sqrt(3)/2", ["a > 0", "b > 0", "c > 0", "a + b + c == pi"]),
        ("a + b + c <= {}*log(2)", ["exp(a) + exp(b) + exp(c) == 6"]),
    ],
)
def test_tangents_touch_at_irrational_points(claim, assume):
    assert by_tangents(sequent(claim.format(3), *assume), settle, Budget(1000))
    assert by_tangents(sequent(claim.format(2.999), *assume), settle, Budget(1000)) is None


def test_tangents_respect_the_direction_of_an_inequality():
    assert by_tangents(sequent("sum(x^2) >= 9", "sum(x) >= 9", x="vector(9)"), settle, Budget(1000))
    assert not by_tangents(sequent("sum(x^2) >= 9", "sum(x) <= 9", x="vector(9)"), settle, Budget(1000))


def test_a_sum_bounds_its_terms_only_if_they_have_one_sign():
    assert settle(decoupled(sequent("prod(x) <= 1", "sum(x^2) < 1", x="vector(8)")), Budget(1500))
    assert decoupled(sequent("x <= 1", "x + y <= 1")) is None


def test_an_attempt_is_repeated_only_with_much_more_effort():
    calls = []

    def costly(budget):
        calls.append(budget.steps)
        budget.spend(min(50, budget.left + 1))
        return Proof("test", "")

    whole, attempts = Budget(), [Attempt("costly", costly, 0.5), Attempt("hopeless", lambda _: calls.append(0))]
    for steps in (40, 44, 400, 400):
        first_proof(costly, attempts, whole.share(steps))
    assert calls == [20, 0, 200]


def test_method_z3_uses_nothing_else():
    assert check("x^2 + y^2 >= 2*x*y", method="z3").method == "z3"
    assert "z3" in check("x^2 + y^2 > 2*x*y", method="z3").method
    assert check("(1 + x)^1000 >= 1 + 1000*x + x^2", assume="x >= 0", method="z3", effort=0.1).kind != "proved"
