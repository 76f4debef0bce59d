"""The solver's process, the encodings and their lemmas, and Z3's models."""

import itertools
import math
import os
import signal
from fractions import Fraction

import pytest
from flint import ctx

from lemmacheck import lemma, z3_process
from lemmacheck.budget import Budget
from lemmacheck.errors import Unsupported
from lemmacheck.lowering import constant_node, lower
from lemmacheck.prove.smt import solver
from lemmacheck.prove.smt.encoding import encode
from lemmacheck.prove.smt.lemmas import TRANSCENDENTAL, bounds_of, definition, lemmas_about
from lemmacheck.prove.smt.models import look_for_model, spelled
from lemmacheck.prove.smt.proofs import prove_by_z3
from lemmacheck.prove.smt.solver import Value, solve
from lemmacheck.search.findings import Findings
from lemmacheck.terms import exact, graph
from lemmacheck.terms.graph import apply, relation
from lemmacheck.terms.sequent import sequent_of
from lemmacheck.terms.signs import Signs

X, Y = graph.variable("x"), graph.variable("y")
POINTS = [
    Fraction(text) for text in ("-7", "-2", "-3/2", "-1", "-1/3", "0", "1/100", "1/2", "1", "3/2", "2", "3", "11")
]
UNARY = [op for op in (*TRANSCENDENTAL, "floor", "sqrt", "abs", "sign") if op not in ("pi", "binomial")]


def by_z3(claim, *assume, **types):
    return prove_by_z3(sequent_of(lower(lemma(claim, assume=assume, types=types).statement, {})), Budget(300))


def models(claim, *assume, **types):
    findings = Findings()
    with Budget(1500) as budget:
        look_for_model(lemma(claim, assume=assume, types=types), findings, budget)
    return findings


def values_at(nodes, x, y):
    with ctx.workprec(128):
        return exact.evaluate(nodes, {"x": exact.rational(x), "y": exact.rational(y)}, exact.Arithmetic())


def hard_query():
    a = [graph.variable(f"a{i}") for i in range(7)]
    shapiro = sum(a[i] / (a[i - 1] + a[i - 2]) for i in range(7))
    return encode([*(relation(x, ">", 0) for x in a), relation(2 * shapiro, "<", 7)]).script


def test_running_out_of_effort_is_unknown_and_asks_for_more():
    budget = Budget(10)
    assert solve(hard_query(), budget).status == "unknown"
    assert budget.cut_short


def test_a_solver_that_meets_the_clock_is_reported_and_replaced(monkeypatch):
    monkeypatch.setattr(solver, "_COUNTED_BACKSTOP", (0.01, 0))
    budget = Budget(1e5)
    assert solve(hard_query() + "\n", budget).exhausted
    assert "stop Z3" in budget.notes[0]
    monkeypatch.undo()
    assert solve(encode([relation(X * X, "<", -17)]).script, Budget(50)).status == "unsat"


def test_a_script_that_simplifies_to_false_is_answered():
    for logic in ("QF_NRA", "ALL"):
        budget = Budget(50)
        assert solve(f"(set-logic {logic})\n(assert (< 1.0 0.0))\n(check-sat)\n", budget).status == "unsat"
        assert budget.notes == budget.mishaps == []


def test_work_that_resource_units_miss_is_ended_by_a_count():
    """Z3 would spend minutes on one resultant."""
    claim = "a/sqrt(a^2 + b + c) + b/sqrt(b^2 + c + a) + c/sqrt(c^2 + a + b) <= sqrt(3)"
    with Budget(250) as budget:
        sphere = lemma(claim, assume=["a > 0", "b > 0", "c > 0", "a^2 + b^2 + c^2 == 3"])
        look_for_model(sphere, Findings(), budget)
    assert budget.cut_short and budget.notes == budget.mishaps == []


def test_a_solver_that_is_killed_from_outside_costs_nothing():
    solve(encode([relation(X * X, "<", -15)]).script, Budget(50))
    os.kill(solver._CHILD.pid, signal.SIGKILL)
    budget = Budget(50)
    assert solve(encode([relation(X * X, "<", -16)]).script, budget).status == "unsat"
    assert budget.notes == budget.mishaps == []


def test_a_solver_that_keeps_dying_is_named_as_the_cause(monkeypatch):
    solve(encode([relation(X * X, "<", -13)]).script, Budget(50))
    solver._CHILD.kill()
    monkeypatch.setattr(z3_process, "serve", lambda pipe: os.kill(os.getpid(), signal.SIGKILL))
    budget = Budget(50)
    assert solve(encode([relation(X * X, "<", -14)]).script, budget).status == "unknown"
    assert budget.notes == [] and "Z3 was killed from outside" in budget.mishaps[0]


def test_a_forked_process_starts_a_solver_of_its_own():
    solve(encode([relation(X * X, "<", -18)]).script, Budget(50))
    inherited = solver._CHILD.pid
    if (pid := os.fork()) == 0:
        status = solve(encode([relation(X * X, "<", -19)]).script, Budget(50)).status
        os._exit(status != "unsat" or solver._CHILD.pid == inherited)
    assert os.waitpid(pid, 0)[1] == 0
    assert solve(encode([relation(X * X, "==", 20)]).script, Budget(50)).status == "sat"


def test_no_name_of_the_users_reaches_the_solver():
    script = encode([relation(apply("exp", graph.variable("pi) (exit")), "<", graph.variable("log"))]).script
    assert not any(word in script for word in ("pi", "exit", "log ", "exp"))


def test_too_high_a_degree_is_refused():
    with pytest.raises(Unsupported):
        encode([relation((X**40 + 1) ** 40, "<", 0)])


@pytest.mark.parametrize(
    "case",
    [
        ("sqrt(x) + x^2 >= 0",),
        ("x/x == 1",),
        ("x*(1/x) <= 1",),
        ("x^(-1) != 0", "x == 0"),
        ("x^(1/3) <= 0", "x <= 0"),
        ("log(x) <= x - 1", "x >= 0"),
        ("x^y >= 0 or x < 0",),
        ("tan(x)^2 >= 0",),
        ("exp(1) == 2.718281828459045",),
        ("exp(x) > 1 + x",),
        ("pi < 3.14159265358979",),
        ("k^2 >= k",),
    ],
    ids=str,
)
def test_false_or_undefined_claims_are_not_proved(case):
    assert by_z3(*case) is None


def test_integers_do_not_truncate():
    assert by_z3("1/n <= 0", "n >= 2", n="int") is None
    assert by_z3("k^2 >= k", k="int")
    assert by_z3("floor(x/2) <= x/2 and 2*(k // 2) + k % 2 == k", k="int")


@pytest.mark.parametrize(
    "case",
    [
        ("(1/x if x != 0 else 0)*x <= 1",),
        ("x <= a^2 + 2*b", "a >= 0", "b >= 0", "x <= a*sqrt(x) + b"),
        ("log(1 + x) <= x", "x > -1"),
        ("exp(a + b) == exp(a)*exp(b)",),
        ("log(a*b) == log(a) + log(b)", "a > 0", "b > 0"),
        ("exp(log(x)) == x", "x > 0"),
        ("(1 + x)^p >= 1 + p*x", "x >= -1", "p >= 1"),
        ("abs(tanh(a) - tanh(b)) <= abs(a - b)",),
        ("sin(x)^2 + cos(x)^2 == 1",),
        ("x*log(3) <= x*pi", "x >= 0"),
    ],
    ids=str,
)
def test_true_claims_are_proved_with_their_query(case):
    proof = by_z3(*case)
    assert proof.method == "z3"
    assert solve(proof.queries[0], Budget(300)).status == "unsat"


@pytest.mark.parametrize("op", UNARY)
def test_lemmas_about_one_function_hold(op):
    terms = [apply(op, X), apply(op, Y)] + [apply(op, X + Y), apply(op, X * Y)] * (op in ("exp", "log"))
    lemmas = [*lemmas_about(terms, 2), *definition(terms[0])]
    for x, y in [*zip(POINTS, POINTS[1:] + POINTS[:1], strict=True), *((x, -x) for x in POINTS), (POINTS[-1],) * 2]:
        values = values_at(lemmas, x, y)
        assert not [fact for fact in lemmas if values[fact] is False], (x, y)


def test_lemmas_about_powers_and_mixed_pairs_hold():
    groups = [[X**Y, X ** (Y + 1), (X + 1) ** Y, X**101], [apply("binomial", X, Y)], [apply("exp", X), apply("log", Y)]]
    groups += [[apply(f, X), apply(g, Y)] for f, g in (("sin", "cos"), ("sinh", "cosh"))]
    lemmas = [fact for group in groups for fact in lemmas_about(group, 2)]
    lemmas += [fact for term in (X / Y, X**-2, X ** Fraction(-2, 3), X ** Fraction(3, 2)) for fact in definition(term)]
    for x, y in itertools.product(POINTS[1:-1], repeat=2):
        values = values_at(lemmas, x, y)
        assert not [fact for fact in lemmas if values[fact] is False], (x, y)


def test_signs_contain_the_true_sign():
    inner = [X, X - Y, 1 + X, X * X, X / Y, X**Y, X**3, X**-2, apply("min", X, Y), apply("max", X, -Y)]
    terms = inner + [apply(op, term) for op in UNARY for term in inner[:4]]
    for facts in (
        [],
        [relation(X, ">", 0)],
        [relation(X, ">=", Y), relation(Y, ">=", 1)],
        [relation(X, "<", Y * Y - 4)],
    ):
        signs = Signs(facts)
        for x, y in itertools.product(POINTS[1::2], POINTS[::2]):
            values = values_at([*facts, *terms], x, y)
            if all(values[fact] is True for fact in facts):
                found = {term: exact.Arithmetic().sign(values[term]) for term in terms}
                assert not [term for term, sign in found.items() if sign is not None and sign not in signs(term)]


def test_constants_are_enclosed():
    low, high = bounds_of(constant_node("-exp(30)"))
    assert low < -math.exp(30) < high < low * (1 - 1e-10)
    assert bounds_of(constant_node("log(-1)")) is None


@pytest.mark.parametrize(
    ("near", "polynomial", "text"),
    [
        (-1.41, (-2, 0, 1), "-sqrt(2)"),
        (1.26, (-2, 0, 0, 1), "(2)^(1/3)"),
        (-0.62, (-1, -1, 1), "1/2 - sqrt(5/4)"),
        (3.15, (1, 0, -10, 0, 1), "abs(5 + sqrt(24))^(1/2)"),
    ],
)
def test_algebraic_values_are_spelled_exactly(near, polynomial, text):
    assert spelled(Value(Fraction(near), tuple(map(Fraction, polynomial)))) == text


def test_models_give_examples_counterexamples_and_undefined_points():
    assert models("x < 1", "x^2 == 2").refutation.witness == {"x": "sqrt(2)"}
    assert models("x/(x - 7) != 1").undefined.witness == {"x": "7"}
    assert models("sum(x) <= 2*max(x)", "x >= 0", x="vector(n)").refutation.witness["n"] == "3"
    true = models("x > 0", "log(x) >= 5", "exp(y) <= 1/1000")
    assert true.example and not true.refutation


def test_a_model_under_logarithms_and_roots_is_a_true_counterexample():
    findings = models(
        "max(1/sqrt(n), 2*exp(-d*r^2/8), J*s/r) <= eps/(3*K)",
        *("K >= 1", "W >= 1", "J >= 1", "d >= 1", "n >= 1", "p >= n*d", "0 < eps < 1", "0 < r <= 1", "s > 0"),
        "K/sqrt(n) < eps/3",
        "r >= 3*K/eps*sqrt(p*log(1 + 60*W*J/s)/(n*d))",
        "r >= sqrt(8/d*log(6*K/eps))",
    )
    assert findings.refutation.outcome == "violated"
    assert "z3" in findings.method


def test_another_solver_confirms_the_queries():
    cvc5 = pytest.importorskip("cvc5")
    for case in [("1/(1 + sqrt(x)) <= exp(x)", "x >= 0"), ("floor(floor(x) + 1/2) == floor(x)",)]:
        terms = cvc5.TermManager()
        other, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
        parser = cvc5.InputParser(other, symbols)
        parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, by_z3(*case).queries[0], "query")
        answers = ""
        while not (command := parser.nextCommand()).isNull():
            answers += command.invoke(other, symbols)
        assert answers.strip() == "unsat"
