"""Lemmas about every metric space or map are proved, and their mutants are not."""

import contextlib

import pytest

from lemmacheck import lemma
from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.prove.spaces import prove_on_numbers, prove_on_spaces
from lemmacheck.reading.statements import read_statement

METRIC = {"X": "metric", "x": "X", "y": "X", "f": "map(X, sign)"}
SCORED = {**METRIC, "g": "map(X, real)"}
MARGIN = ["h(a) = inf(dist(a, z) for z in X if f(z) != f(a))"]
TWO_LABELS = "any(f(z) != f(x) for z in X)"
SCORE = [
    TWO_LABELS,
    "L > 0",
    "all(abs(g(a) - g(b)) <= L*dist(a, b) for a in X for b in X)",
    "all(f(a) == (1 if g(a) >= 0 else -1) for a in X)",
]
SURROGATE = "abs(f(x)*min(1, h(x)/gamma) - f(y)*min(1, h(y)/gamma)) <= {}/gamma*dist(x, y)"
TENT = "abs(max(0, 1 - h(x)/gamma) - max(0, 1 - h(y)/gamma)) <= {}*dist(x, y)/gamma"
# Where the two margins overlap, a segment has a point inside both.
SEGMENT = "implies(h(x) + h(y) > dist(x, y), any(dist(x, z) < h(x) and dist(y, z) < h(y) for z in X))"
UPDATES = {"W": "set", "J": "set", "step": "map(J, W, W)", "j": "map(int, J)", "w": "W", "s": "int", "t": "int"}
FLOW = ["phi(t, k, x) = x if t <= 0 else step(j(k + t - 1), phi(t - 1, k, x))"]
ITERATED = {"X": "metric", "x": "X", "y": "X", "F": "map(X, X)", "n": "int"}
ORBIT = ["orbit(k, a) = a if k == 0 else F(orbit(k - 1, a))"]
NONEXPANSIVE = "all(dist(F(a), F(b)) <= dist(a, b) for a in X for b in X)"

# Each has a hole, with the filling that makes it true and one that makes it false.
LEMMAS = {
    "margin": ("abs(h(x) - h(y)) <= {}*dist(x, y)", [TWO_LABELS], METRIC, MARGIN, "1", "0.999"),
    "signed": ("abs(f(x)*h(x) - f(y)*h(y)) <= {}*dist(x, y)", [TWO_LABELS], METRIC, MARGIN, "2", "1.99"),
    "off the boundary": (
        "abs(f(x) - f(y)) <= {}/m*dist(x, y)",
        ["m > 0", "h(x) >= m", "h(y) >= m"],
        METRIC,
        MARGIN,
        "2",
        "1.99",
    ),
    "surrogate": (SURROGATE, [TWO_LABELS, "gamma > 0"], METRIC, MARGIN, "2", "1.99"),
    "tent": (TENT, [TWO_LABELS, "gamma > 0"], METRIC, MARGIN, "1", "0.99"),
    "score": ("h(x) >= {}*abs(g(x))/L", SCORE, SCORED, MARGIN, "1", "1.01"),
    "segment": ("abs(f(x)*h(x) - f(y)*h(y)) <= {}*dist(x, y)", [TWO_LABELS, SEGMENT], METRIC, MARGIN, "1", "0.99"),
    "cocycle": ("phi(t + s, 0, w) == phi(t, {}, phi(s, 0, w))", ["s >= 0", "t >= 0"], UPDATES, FLOW, "s", "0"),
    "orbits": (
        "dist(orbit(n, x), orbit(n, y)) <= {}*dist(x, y)",
        ["n >= 0", NONEXPANSIVE],
        ITERATED,
        ORBIT,
        "1",
        "0.99",
    ),
}


def prove(claim, assume=(), types=METRIC, let=MARGIN, steps=1000, prover=prove_on_spaces):
    with Budget(steps) as budget, contextlib.suppress(Unsupported):
        return prover(read_statement(claim, assume, types, let), budget)


@pytest.mark.parametrize("name", LEMMAS)
def test_lemma_is_proved_and_its_mutant_is_not(name):
    claim, assume, types, let, right, wrong = LEMMAS[name]
    proof = prove(claim.format(right), assume, types, let)
    assert "z3" in proof.method
    assert proof.queries
    assert prove(claim.format(wrong), assume, types, let, steps=300) is None


@pytest.mark.parametrize(
    ("claim", "assume", "types", "let"),
    [
        ("h(x) >= 0", [], METRIC, MARGIN),
        ("h(x) > 0", [TWO_LABELS], METRIC, MARGIN),
        ("any(dist(x, z) == h(x) for z in X)", [TWO_LABELS], METRIC, MARGIN),
        ("min(dist(x, z) for z in X if f(z) != f(x)) >= 0", [TWO_LABELS], METRIC, []),
        ("inf(g(z) for z in X) <= g(x)", [], SCORED, []),
        ("sup(dist(x, z) for z in X) >= 0", [], METRIC, []),
        ("dist(x, y)/dist(x, y) <= 1", [], METRIC, []),
        ("orbit(n, x) == orbit(n, x)", [], ITERATED, ORBIT),
        ("orbit(n/2, x) == orbit(n/2, x)", ["n >= 0"], ITERATED, ORBIT),
        ("r(n) == r(n) + 1", ["n >= 0"], ITERATED, ["r(k) = r(k) + 1"]),
        ("dist(x, y) == Space0(x, y)", [], {**METRIC, "Space0": "map(X, X, real)"}, []),
        ("j(t/2) == j(t/2)", [], UPDATES, []),
        ("dist(orbit(n, x), x) <= 40*dist(F(x), x)", ["n >= 0", NONEXPANSIVE], ITERATED, ORBIT),
    ],
)
def test_what_fails_only_in_infinite_spaces_or_is_undefined_is_not_proved(claim, assume, types, let):
    assert prove(claim, assume, types, let, steps=200) is None


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        ("cosh(g(x)) <= exp(g(x)^2/{})", "2", "2.01"),
        ("log(1 + dist(x, y)) <= {}*sqrt(dist(x, y))", "1", "0.8"),
        ("(a + 1/a)^2 >= {}", "4", "4.01"),
        ("g(x) - g({}) == 0", "x", "y"),
        ("exp(g(x)) > {}", "0", "0*inf(g(z) for z in X)"),
    ],
)
def test_values_of_maps_are_numbers_to_the_scalar_provers(claim, right, wrong):
    assume, types = ["a > abs(g(y))", "all(g(z) < a for z in X)", "norm(v) > a"], {**SCORED, "v": "vector(n)"}
    assert prove(claim.format(right), assume, types, [], prover=prove_on_numbers)
    assert prove(claim.format(wrong), assume, types, [], steps=100, prover=prove_on_numbers) is None


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        ("all(atan(g(z)) < {} for z in X)", "2", "1.5"),
        ("all(implies(g(a) < g(b), exp(g(a)) {} exp(g(b))) for a in X for b in X)", "<", ">"),
        ("all(sqrt({}) >= 0 for z in X)", "dist(x, z)", "g(z)"),
        ("all(floor(g(z)) {} g(z) for z in X)", "<=", "<"),
    ],
)
def test_functions_have_their_lemmas_under_a_quantifier(claim, right, wrong):
    assert prove(claim.format(right), [], SCORED, [])
    assert prove(claim.format(wrong), [], SCORED, [], steps=50) is None


def test_a_bounded_function_has_an_infimum():
    assert prove("inf(g(z) for z in X) <= g(x)", ["all(g(z) >= c for z in X)"], SCORED, [])


@pytest.mark.parametrize(("relation", "is_defined"), [(">", True), (">=", False)])
def test_a_rounded_end_of_a_range_must_have_a_value(relation, is_defined):
    claim = lemma("all(dist(x, y) + t >= 0 for t in range(ceil(1/eps)))", assume=f"eps {relation} 0", types=METRIC)
    with Budget(400) as budget:
        proof = prove_on_spaces(claim.statement, budget)
    assert bool(proof) == is_defined


@pytest.mark.parametrize(("assumption", "is_finite"), [("S <= c", True), ("S >= c", False), ("not S <= c", False)])
def test_only_an_upper_bound_makes_a_supremum_finite(assumption, is_finite):
    proof = prove("S < S + 1", [assumption], SCORED, ["S = sup(g(z) for z in X)"], steps=200)
    assert bool(proof) == is_finite
