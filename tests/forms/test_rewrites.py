"""The rewrites keep a claim's meaning, whatever its names are, and end quickly, however it nests."""

import pytest

from lemmacheck import ClaimError, check, lemma
from lemmacheck.claims.certify import certify
from lemmacheck.errors import TooLarge

COIN = {"k": 2, "P.outcomes": ["1/4", "3/4"], "X": ["0", "4"], "a": "5", "x": "7", "n": 2}
RANDOM = {"X": "random(k)", "S": "iid(X, n)", "a": "real", "x": "real"}


def outcome(claim, witness, **keys):
    return certify(lemma(claim, **keys), witness).outcome


@pytest.mark.parametrize(
    ("fact", "lets"),
    [
        ("twice(X) == 6", ["spread(V) = E(V^2) - E(V)^2", "twice(V) = 2*spread(V)"]),
        ("g(1) == 16", ["m(t) = E(X*a)*t", "g(a) = m(a) + 1"]),
        ("E(w(1)) == 15", ["Y = a*X", "w(a) = 0 if a == 0 else w(a - 1) + Y"]),
        ("h(1) == 4", ["m(t) = E(X)*t", "h(X) = X + m(1)"]),
        ("sum(m(a) for a in range(2)) == 15", ["m(t) = E(X*a)*t"]),
        ("E(Y) == 6", ["w(t) = 0 if t == 0 else w(t - 1) + X", "Y = w(2)"]),
        ("m(x) == 21/2", ["m(t) = integral(t*x*E(X), x, 0, 1)"]),
        ("m(x) == 21 and m(0) == 21", ["m(t) = diff(E(t*x*X), t)"]),
        ("integral(X, X, 0, 2) == 2", []),
        ("implies(X > 0, E(X) > 3)", []),
        ("implies(X > 0, X == 4)", []),
    ],
)
def test_definitions_keep_their_meaning_under_an_expectation(fact, lets):
    assert outcome(fact, COIN, types=RANDOM, let=lets) == "satisfied"


@pytest.mark.parametrize(
    ("claim", "keys"),
    [
        ("sum(Var(s) for s in S) == 0", {"types": RANDOM}),
        ("h(X) == X", {"types": RANDOM, "let": ["w(t, V) = E(V) if t == 0 else w(t - 1, V)", "h(V) = w(1, V)"]}),
        ("E[X] > 0", {"types": RANDOM}),
        ("slope(1) == 0", {"let": ["h = x^2", "slope(x) = diff(h, x)"]}),
        ("integral(g(1), x, 0, 1) == 0", {"let": ["h = x^2", "g(t) = t*h"]}),
        ("x·y <= norm(x)*norm(y)", {"types": {"x": "vector(n)", "y": "vector(n)"}}),
        (None, {"steps": ["x·x", "<= dot(x, x)"], "types": {"x": "vector(n)"}}),
        (None, {"steps": ["2ab", "<= a^2 + b^2"]}),
        ("2ab <= a^2 + b^2", {}),
        ("εx <= x", {"assume": "0 < ε < 1"}),
        ("ln(x) == log(x)", {"let": "log(t) = 0"}),
        ("sum(c) >= 0", {"types": {"c": "real[1..T]"}, "exists": {"c": []}}),
        (None, {"steps": ["x", "<= C*x"], "exists": {"c": []}}),
    ],
)
def test_what_has_two_readings_is_refused(claim, keys):
    with pytest.raises(ClaimError) as error:
        lemma(claim, **keys).validate()
    assert error.value.remedy


def test_an_integral_ignores_definitions_that_it_does_not_use():
    assert outcome("integral(2*x, x, 0, 3) == h", {"x": 3}, let="h = x^2") == "satisfied"


def test_an_impossible_outcome_does_not_make_a_mean_undefined():
    types = {"B": "binomial(m, p)"}
    assert [outcome("E(1/B) == 1/m", {"m": 2, "p": p}, types=types) for p in ("1", "1/2")] == ["satisfied", "undefined"]


def test_a_negative_count_of_trials_is_outside_the_domain():
    assert outcome("E(B) == (m - 5)/2", {"m": 1}, types={"B": "binomial(m - 5, 1/2)"}) == "outside"


def test_an_event_on_a_vector_is_about_all_its_entries():
    assert outcome("abs(P(Z < [0, 1]) - 1/2) < 10^-6", {}, types={"Z": "normal(0, 1)"}) == "satisfied"


def test_a_parameter_that_gets_arrays_of_two_kinds_is_not_guessed_at():
    with pytest.raises(ClaimError, match="from 0 or from 1"):
        lemma("at(g) > sum(at(A))", types={"g": "real[1..T]", "A": "matrix(2, 2)"}, let="at(v) = v[1]")


@pytest.mark.parametrize(
    ("claim", "keys"),
    [
        ("norm(grad(f, x), inf) <= norm(grad(f, x)[0:d])", {}),
        ("f(0) >= f(x) - dot(grad(f, x), x)", {}),
        ("sum(x) > 0", {"let": "unused = sum(f(i*x) for i in range(d))", "assume": "sum(f(x) for i in range(d)) > 0"}),
    ],
)
def test_function_classes_take_any_point(claim, keys):
    verdict = check(claim, types={"f": "convex(d)", "x": "vector(d)"}, effort=0.05, method="search", **keys)
    assert verdict.kind == ("refuted" if keys else "unrefuted")


def test_a_function_of_one_number_goes_with_a_sequence():
    lemma("sum(f(g[t]) for t in 1..T) >= T*f(mean(g))", types={"f": "convex(1)", "g": "real[1..T]"}).validate()


@pytest.mark.parametrize(
    ("claim", "keys", "wrong"),
    [
        ("d <= 1", {"exists": {"c": ["d"]}, "assume": ["d > 0", "0 < c < 1/d"]}, "proved"),
        ("C*x == x*(1 + abs(x))", {"exists": {"C": ["x"]}, "types": {"x": "vector(2)"}}, "proved"),
        ("C == 1 + abs(X)", {"exists": {"C": ["X"]}, "types": {"X": "random(2)"}}, "proved"),
        ("norm(x, 1) <= C*norm(x)", {"exists": {"C": ["x"]}, "types": {"x": "vector(n)"}}, "refuted"),
        ("n + 0*sum(x) <~ 1", {"types": {"x": "vector(10 - n)"}}, "refuted"),
        ("x <= C + D*x", {"exists": {"C": [], "D": ["C"]}}, "refuted"),
    ],
)
def test_constants_depend_on_just_what_they_may(claim, keys, wrong):
    assert check(claim, effort=0.1, **keys).kind != wrong


def test_a_link_need_not_use_all_that_a_constant_depends_on():
    chain = lemma(steps=["x", "<= C*x", "<= C*d*x"], exists={"C": ["d"]}, assume="x > 0")
    assert [link.written.exists for link in chain.links] == [{"C": ()}, {"C": ("d",)}]


def doubling(first, rule):
    return [first, *(rule.format(new=i + 1, old=i) for i in range(40))]


@pytest.mark.parametrize(
    ("claim", "lets"),
    [
        ("Var(" * 40 + "X" + " + X)" * 40 + " >= 0", []),
        ("E(y40) > 0", doubling("y0 = X", "y{new} = y{old}*y{old}")),
        ("f40(X) > 0", doubling("f0(t) = E(t)", "f{new}(t) = f{old}(t + t)")),
        ("sum(y40) > 0", doubling("y0 = a", "y{new} = [y{old}, y{old}]")),
        ("trace(diag([a for i in range(50000)])) > 0", []),
        ("[" * 100 + "a" + "]" * 100 + " == 0", []),
    ],
    ids=range(6),
)
def test_what_doubles_at_each_step_is_refused(claim, lets):
    with pytest.raises(TooLarge):
        lemma(claim, types=RANDOM, let=lets).validate()


def test_a_point_that_doubles_at_each_step_is_shared():
    lets = doubling("y0 = x", "y{new} = y{old} + y{old}")
    lemma("f(y40) >= f(x)", types={"f": "convex(d)", "x": "vector(d)"}, let=lets).validate()


def test_a_huge_gaussian_moment_is_left_to_quadrature():
    assert "integral" in str(lemma("E((((Z^16)^16)^16)^16) > 0", types={"Z": "normal(0, 1)"}).statement)


def test_a_given_witness_may_leave_out_sizes_and_spell_out_greek():
    verdict = check("sum(x) > ε", types={"x": "vector(n)"}, witness={"x": [0, 1], "epsilon": 2})
    assert (verdict.method, verdict.witness) == ("given witness", {"n": "2", "x": ["0", "1"], "ε": "2"})


def test_an_argument_that_may_or_may_not_be_held_fixed_is_refused():
    with pytest.raises(ClaimError, match="held fixed"):
        lemma("f(x) == x", let="f(y) = diff(x*y, x)").validate()
