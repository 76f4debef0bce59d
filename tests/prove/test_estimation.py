"""Performance estimation: tight rates are proved, and rates a little below them are refuted."""

import pytest
from flint import fmpq

from lemmacheck import lemma
from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove import look_for_worst_case
from lemmacheck.prove.estimation import proofs, surds
from lemmacheck.prove.estimation.forms import Forms
from lemmacheck.prove.estimation.program import Program
from lemmacheck.search.findings import Findings

GAP, START = "f({0}) - f(argmin(f))", "norm(x - argmin(f))"
TWO_STEPS = ["y = x - grad(f, x)/L", "z = y - grad(f, y)/L"]
# The class, the definitions, the assumptions, and the claim with a place for a factor on its tight rate.
RATES = {
    "any L": ("smooth_convex(d, L)", TWO_STEPS, [], f"{GAP.format('z')} <= {{}}*L*{START}^2/10"),
    "a radius": ("smooth_convex(d, L)", TWO_STEPS, [f"{START} <= R"], f"{GAP.format('z')} <= {{}}*L*R^2/10"),
    "a constant": ("smooth_convex(d, 1)", ["y = x - grad(f, x)"], [f"{START} <= 3"], f"{GAP.format('y')} <= {{}}*3/2"),
    "an irrational step": (
        "smooth_convex(d, 1)",
        ["y = x - sqrt(2)*grad(f, x)"],
        [],
        f"{GAP.format('y')} <= {{}}*{START}^2/(4*sqrt(2) + 2)",
    ),
    "an inexact gradient": (
        "smooth_convex(d, 1, 1/4)",
        ["y = x - 32/23*u"],
        ["norm(u - grad(f, x)) <= norm(grad(f, x))/4"],
        f"{GAP.format('y')} <= {{}}*(17/23)^2*({GAP.format('x')})",
    ),
    "a proximal step": ("convex(d)", [], ["u + 3*grad(f, u) == x"], f"{GAP.format('u')} <= {{}}*{START}^2/12"),
    "a line search": (
        "smooth_convex(d, 1, 1/3)",
        [],
        ["dot(grad(f, u), grad(f, x)) == 0", "dot(grad(f, u), u - x) == 0"],
        f"{GAP.format('u')} <= {{}}*({GAP.format('x')})/4",
    ),
    "norms": ("smooth_convex(d, 1, 1/5)", ["y = x - grad(f, x)"], [], f"norm(y - argmin(f)) <= {{}}*4/5*{START}"),
}


def rate(name, factor):
    kind, let, assume, claim = RATES[name]
    vectors = ["x", *["u"] * any("u" in text.replace("argmin", "") for text in assume)]
    return lemma(claim.format(factor), assume=assume, let=let, types={"f": kind} | dict.fromkeys(vectors, "vector(d)"))


@pytest.mark.parametrize("name", RATES)
def test_a_tight_rate_is_proved_and_no_better_one(name):
    assert proofs.prove_by_estimation(rate(name, 1).statement, Budget())
    assert proofs.prove_by_estimation(rate(name, 1.5).statement, Budget())
    assert not proofs.prove_by_estimation(rate(name, "(1 - 1/10^12)").statement, Budget())


@pytest.mark.parametrize("name", [name for name in RATES if "L" not in RATES[name][0]])
def test_the_worst_case_is_a_witness(name):
    findings = Findings(claim := rate(name, 0.99))
    look_for_worst_case(claim, findings, Budget())
    assert findings.refutation.outcome == "violated"


def test_a_unit_is_set_to_one_only_in_a_homogeneous_claim():
    claim = lemma(
        f"{GAP.format('z')} <= {START}^2/10", let=TWO_STEPS, types={"f": "smooth_convex(d, L)", "x": "vector(d)"}
    )
    with pytest.raises(Unsupported):
        Forms(claim.statement, {})


def test_the_check_refuses_other_multipliers(monkeypatch):
    seen, check = [], proofs.is_certificate
    monkeypatch.setattr(proofs, "is_certificate", lambda _, weights: seen.append(weights) or True)
    statement = rate("an irrational step", 1).statement
    proofs.prove_by_estimation(statement, Budget())
    program = Program(Forms(statement, {}))
    assert check(program, seen[0])
    for k in range(len(seen[0])):
        assert not check(program, [w - fmpq(1, 10**20) * (i == k) for i, w in enumerate(seen[0])])
    assert not check(Program(Forms(rate("an irrational step", 0.999).statement, {})), seen[0])


def test_a_tower_of_roots_is_a_field():
    field = surds.Surds()
    golden = (1 + field.sqrt(surds.number(5))) / 2
    nested = golden + field.sqrt(1 + 4 * field.times(golden, golden))
    assert field.times(golden, golden) == golden + 1
    assert field.times(nested, field.inverse(nested)) == 1
    assert (field.sign(nested - 5), field.sign(nested - 6)) == (1, -1)
