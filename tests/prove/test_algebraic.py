"""Each algebraic method proves a sharp inequality, and proves nothing once its constant is moved a little."""

import functools
import itertools
import random

import pytest

from lemmacheck import lemma
from lemmacheck.budget import Budget
from lemmacheck.claims.certify import certify
from lemmacheck.errors import Unsupported
from lemmacheck.lowering import lower
from lemmacheck.prove.algebraic import methods, prove_algebraically, substitutions
from lemmacheck.prove.algebraic.cones import cones_of
from lemmacheck.prove.algebraic.identities import is_semidefinite
from lemmacheck.prove.algebraic.means import is_outweighed
from lemmacheck.prove.algebraic.symmetry import in_natural_units
from lemmacheck.prove.algebraic.systems import ring_of
from lemmacheck.prove.algebraic.translation import Translation
from lemmacheck.prove.smt.proofs import Satisfiable
from lemmacheck.terms.quotients import unknowns_in
from lemmacheck.terms.sequent import sequent_of

POSITIVE, NONNEGATIVE = ["a > 0", "b > 0", "c > 0"], ["a >= 0", "b >= 0", "c >= 0"]
METHODS = {entry.name: entry.method for entry in methods.METHODS}
# The method, the assumptions, and a claim that is true for K = 1 and false for every K above.
SHARP = [
    ("subdivision", POSITIVE, "(a*b + b*c + c*a)*(1/(a + b)^2 + 1/(b + c)^2 + 1/(c + a)^2) >= K*9/4"),
    ("subdivision", [*NONNEGATIVE, "a + b + c == 3"], "K*(a^2*b + b^2*c + c^2*a + a*b*c) <= 4"),
    ("subdivision", ["a + b > c", "b + c > a", "c + a > b"], "K*(a^2 + b^2 + c^2) < 2*(a*b + b*c + c*a)"),
    ("subdivision", [], "a^4*b^2 + a^2*b^4 + 1 >= K*3*a^2*b^2"),
    ("subdivision", ["x >= 0"], "(1 + x)^1000 >= 1 + K*1000*x"),
    ("bounds", POSITIVE, "a/sqrt(a^2 + 8*b*c) + b/sqrt(b^2 + 8*c*a) + c/sqrt(c^2 + 8*a*b) >= K"),
    ("bounds", POSITIVE, "sqrt(a^2 + b^2) + sqrt(b^2 + c^2) + sqrt(c^2 + a^2) >= K*sqrt(2)*(a + b + c)"),
    ("holder", NONNEGATIVE, "K*((a + b)^(1/3) + (b + c)^(1/3) + (c + a)^(1/3)) <= (18*(a + b + c))^(1/3)"),
    ("holder", POSITIVE, "a/sqrt(a^2 + 8*b*c) + b/sqrt(b^2 + 8*c*a) + c/sqrt(c^2 + 8*a*b) >= K"),
    ("holder on a surface", [*POSITIVE, "a^2 + b^2 + c^2 == 3"], "K*(sqrt(a + 3) + sqrt(b + 3) + sqrt(c + 3)) <= 6"),
    ("powers", ["0 <= g <= S", "S > 0"], "K*g/sqrt(S) <= 2*(sqrt(S) - sqrt(S - g))"),
    ("powers", POSITIVE, "K*3*(a*b*c)^(1/3) <= a + b + c"),
    ("extremes", ["t >= 2", "c > 0", "0 <= r <= c/t", "s <= (1 - 2/t)*r + c/t^2"], "K*s <= c/(t + 1)"),
    ("symmetric", [*NONNEGATIVE, "a^2 + b^2 + c^2 + a*b*c == 4"], "K*(a*b + b*c + c*a - a*b*c) <= 2"),
    ("squares", [], "(a^2 + b^2 + c^2)*(x^2 + y^2 + z^2) >= K*(a*x + b*y + c*z)^2"),
    ("squares", ["a^2 + b^2 + c^2 <= 1"], "K*(a + 2*b + 2*c) <= 3"),
    ("more squares", [], "a^4*b^2 + a^2*b^4 + c^6 >= K*3*a^2*b^2*c^2"),
    ("multipliers", [*NONNEGATIVE, "a^2 + b^2 + c^2 == 3"], "K*(a*b^2 + b*c^2 + c*a^2) <= 2 + a*b*c"),
    ("subtraction", ["0 <= a <= 1", "b^2 + b^3 >= a^2"], "b^2 + b^3 + 1 >= K*(a^2 + a^3)"),
    ("fewer", ["a^2 + b^2 <= 2", "a^5*b + b^7 <= 5", "a*b^3 >= -9"], "K*(a + b) <= 2"),
    ("z3", [], "(a^2 + b^2 + c^2)^2 >= K*3*(a^3*b + b^3*c + c^3*a)"),
]
CHANGES = [
    (substitutions.homogenise, [*POSITIVE, "a^2 + b^2 + c^2 == 3"], "1/a + 1/b + 1/c >= K*3"),
    (substitutions.solve_equation, [*POSITIVE, "a*b*c == 1"], "a + b + c >= K*3"),
    (substitutions.name_ratios, [*POSITIVE, "a*b*c == 1"], "a + b + c >= K*3"),
    (substitutions.homogenise_bound, ["a > 0", "b > 0", "a*b >= 1"], "a + b >= K*2"),
    (substitutions.homogenise_bound, ["a > 0", "b > 0", "a^2 + b^2 <= 2"], "K*(a + b) <= 2"),
    (substitutions.name_radicand, ["a >= 1"], "K*2*sqrt(a - 1) <= a"),
    (substitutions.name_slack, ["a > 0", "b > 0", "a*b >= 1"], "a + b >= K*2"),
]


def sequent(claim, assume, constant=1):
    return sequent_of(lower(lemma(claim.replace("K", f"({constant})"), assume=assume).statement, {}))


def run(method, question, steps):
    with Budget(steps) as budget:
        try:
            return method(Translation(question, budget).system, budget)
        except (Unsupported, Satisfiable):
            return None
    return None


@pytest.mark.parametrize(("name", "assume", "claim"), SHARP, ids=[f"{case[0]}: {case[2]}" for case in SHARP])
def test_a_method_proves_the_sharp_constant_and_no_more(name, assume, claim):
    assert run(METHODS[name], sequent(claim, assume), 3000)
    for constant in ("1 + 10^-3", "1 + 10^-12"):
        assert not run(METHODS[name], sequent(claim, assume, constant), 150)


@pytest.mark.parametrize(("change", "assume", "claim"), CHANGES, ids=[case[0].__name__ for case in CHANGES])
def test_a_change_of_variables_keeps_truth_and_falsity(change, assume, claim):
    def changed(constant):
        question = sequent(claim, assume, constant)
        return change(question, Translation(question, Budget()), Budget()).sequent

    assert run(METHODS["powers"], changed(1), 1000)
    assert not run(METHODS["powers"], changed("1 + 10^-9"), 150)


@pytest.mark.parametrize(
    ("assume", "claim"),
    [
        (NONNEGATIVE, "a^2 + b^2 + c^2 > a*b*c/(1 + a)"),
        (POSITIVE, "a^3 + b^3 + c^3 > 3*a*b*c"),
        (["a >= 0", "b > 0"], "sqrt(a) + sqrt(b) > sqrt(a + b)"),
        (["a >= 0", "a <= 0", "b >= 0"], "sqrt(a + b) + sqrt(2*a + b) + sqrt(3*a + b) <= 2*sqrt(b)"),
        (["a*b >= 0"], "sqrt(a^2*b^2) + sqrt(a^2) <= a*b + a"),
        (["a >= 0", "a*b >= 0"], "b + sqrt(a*b) >= 0"),
        (["a != 0"], "1/a <= 1/a^2 + 1/5"),
    ],
    ids=str,
)
def test_claims_that_fail_only_on_an_edge_are_proved_by_no_method(assume, claim):
    assert not [name for name, method in METHODS.items() if run(method, sequent(claim, assume), 40)]


def test_scaling_removes_variables_but_keeps_plain_homogeneity():
    def count(claim):
        system = in_natural_units(Translation(sequent(claim, POSITIVE), Budget()).system)
        return len(unknowns_in(system.target.polynomial))

    assert count("a^2/c + c*b^2 >= 3*a*b") == 1
    assert count("a^2 + b^2 + c^2 >= 2*a*b + b*c") == 3


def test_the_means_outweigh_exactly_as_far_as_they_should():
    x, y = ring_of(2).gens()
    assert is_outweighed(3 * x**2 * y - 2 * x**3 - y**3, Budget())
    assert not is_outweighed((3 * 10**20 + 1) * x**2 * y - 10**20 * (2 * x**3 + y**3), Budget())
    assert not is_outweighed(2 * x**3 * y + 2 * x * y**3 - x**4 - y**4 - x**2 * y**2, Budget())


def test_semidefiniteness_is_exact():
    assert is_semidefinite([[1, 2], [2, 4]])
    assert not is_semidefinite([[10**30, 10**30], [10**30, 10**30 - 1]])
    assert not is_semidefinite([[0, 0, 0], [0, -1, 0], [0, 0, -1]])


def test_cones_cover_the_solutions_of_linear_constraints():
    from scipy.optimize import nnls

    rng = random.Random(0)
    for _ in range(40):
        rows = [tuple(rng.randint(-2, 2) for _ in range(3)) for _ in range(rng.randint(0, 5))]
        cones = cones_of([], rows, 3, Budget())
        for point in itertools.product((-2, 0, 1), repeat=3):
            if any(point) and all(sum(a * b for a, b in zip(row, point, strict=True)) >= 0 for row in rows):
                assert any(nnls([*zip(*cone, strict=True)], point)[1] < 1e-9 for cone in cones if cone), (rows, point)


def random_term(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(["a", "b", "c", "a", "b", "1", "2", "1/2"])
    forms = ["({} + {})"] * 4 + ["({}*{})"] * 3 + ["({} - {})", "({}/{})", "{}^2", "sqrt({})", "sqrt({})", "{}^(1/3)"]
    form = rng.choice([*forms, "abs({})", "min({}, {})"])
    return "(" + form.format(random_term(rng, depth - 1), random_term(rng, depth - 1)) + ")"


DOMAINS = [
    *([], POSITIVE, NONNEGATIVE, ["a >= b >= c >= 0"], ["0 <= a <= 1", "-1 <= b <= 2", "c >= 1"]),
    *([*NONNEGATIVE, "a + b + c == 3"], [*POSITIVE, "a*b*c == 1"], [*NONNEGATIVE, "a*b + b*c + c*a == 1"]),
    *([*POSITIVE, "a*b >= c"], [*NONNEGATIVE, "a^2 + b^2 <= 2*c"], ["a*b >= 0", "a + c > 0"]),
]
GRID = ["-1", "0", "1/2", "1", "2"]


def falsified_claim(rng):
    """A claim that is false at a point of the grid, though barely: its bound is the least value seen there."""
    assume, term = rng.choice(DOMAINS), f"{random_term(rng, 2)} - {random_term(rng, 2)} + 0*(a + b + c)"
    points = [dict(zip("abc", values, strict=True)) for values in itertools.product(GRID, repeat=3)]
    probe, best = lemma(f"{term} >= 0", assume=assume), None
    instance = lower(probe.statement, {})
    admissible = [p for p in rng.sample(points, 60) if certify(probe, p, instance=instance).outcome != "outside"]
    for point in admissible[:12]:
        value = functools.reduce(lambda text, name: _put(text, name, point[name]), "abc", term)
        if best is None or certify(lemma(f"{value} < {best[0]}"), {}).outcome == "satisfied":
            best = value, point
    if best is None:
        return None
    claim = lemma(f"{term} > {best[0]}" if rng.random() < 0.5 else f"{term} >= {best[0]} + 10^-9", assume=assume)
    return claim if certify(claim, best[1]).outcome in ("violated", "undefined") else None


def _put(text, name, value):
    return text.replace("abs", "#").replace(name, f"({value})").replace("#", "abs")


@pytest.mark.parametrize("seed", range(3))
def test_no_random_claim_with_a_certified_counterexample_is_proved(seed):
    rng = random.Random(seed)
    claims = [claim for _ in range(12) if (claim := falsified_claim(rng))]
    assert claims
    for claim in claims:
        with Budget(120) as budget:
            assert not prove_algebraically(sequent_of(lower(claim.statement, {})), budget), claim.reading
