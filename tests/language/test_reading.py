import random

import pytest

from lemmacheck import ClaimError, lemma
from lemmacheck.claims.certify import certify
from lemmacheck.claims.claim import TextClaim, texts_of
from lemmacheck.errors import TooLarge


def goal(text, **keys):
    return lemma(text, **keys).reading.rpartition(": ")[2]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("x ≤ y", "x <= y"),
        ("x ≥ y ≠ 2", "x >= y != 2"),
        ("x − y = 0", "x - y == 0"),
        ("2×x·y > 0", "2*x*y > 0"),
        ("x² + y⁻¹ > x**3", "x^2 + y^(-1) > x^3"),
        ("√x + 2√(x + 1) > 0", "sqrt(x) + 2*sqrt(x + 1) > 0"),
        ("ln(x) < 2x^2", "log(x) < 2*x^2"),
        ("-2x < (1/2)x", "-2*x < 1/2*x"),
        ("(x + 1)(x - 1) < 3(x + 2)", "(x + 1)*(x - 1) < 3*(x + 2)"),
        ("|x - |y|| <= 2|x|", "abs(x - abs(y)) <= 2*abs(x)"),
        ("x₁ < x_1 + π", "x_1 < x_1 + pi"),
        ("x\u00a0<\t1e−3", "x < 0.001"),
        ("2e3 < 2e", "2000 < 2*e"),
        ("lambda*gamma < E + I + N + S", "lambda*gamma < E + I + N + S"),
    ],
)
def test_mathematics_as_people_type_it(typed, clean):
    assert goal(typed) == goal(clean) == clean


def test_vectors_as_people_type_them():
    typed = goal("2⟨x, y⟩ ≤ ‖x‖₁·||y||_inf + ⌊t⌋", types={"x": "vector(n)", "y": "vector(n)"})
    assert typed == "2*dot(x, y) <= norm(x, 1)*norm(y, inf) + floor(t)"


def test_a_name_between_backticks_may_be_any_text():
    claim = lemma("norm(`∇f(x_{t+1})`) >= -`|S|`^2", types={"`∇f(x_{t+1})`": "vector(d)"})
    assert claim.written.variables.keys() == {"d", "`∇f(x_{t+1})`", "`|S|`"}
    assert certify(claim, {"d": "1", "`∇f(x_{t+1})`": ["1"], "`|S|`": "2"}).outcome == "satisfied"


def test_a_greek_letter_and_its_name_are_one_variable():
    assert lemma("ε² < λ", assume=["epsilon > 0", "$\\lambda > 1$"]).written.variables.keys() == {"epsilon", "lambda"}
    assert lemma("ε > 0").reading == "for all ε in R: ε > 0"


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("1/2x > 0", ["(1/2)*x", "1/(2*x)"]),
        ("x^2y > 0", ["(x^2)*y", "x^(2*y)"]),
        ("e^-2x > 0", ["(e^(-2))*x", "e^(-2*x)"]),
        ("√2x > 0", ["(sqrt(2))*x", "sqrt(2*x)"]),
    ],
)
def test_two_readings_are_both_shown(text, readings):
    with pytest.raises(ClaimError) as error:
        lemma(text)
    assert all(reading in error.value.remedy for reading in readings)


MATRICES = {"A": "matrix(n, n)", "B": "matrix(n, n)", "x": "vector(n)", "y": "vector(m)"}


@pytest.mark.parametrize(
    ("text", "column", "remedy"),
    [
        ("x + > 1", 5, "Complete"),
        ("(1 + 2 > 1", 11, "missing `)`"),
        ("lgo(2) > 0", 1, "`log`"),
        ("a(b + c) > 0", 1, "a*(...)"),
        ("a b > 0", 3, "`*`"),
        ("2! > 0", 2, "factorial"),
        ("np.log(2) > 0", 3, "bare names"),
        ("log(1, 2) > 0", 1, "language.md"),
        ("1 + 2", 3, "Compare"),
        ("dot(x, y) > 0", 1, "one length"),
        ("sum(x + y) > 0", 7, "same size"),
        ("trace(A*B) > 0", 8, "hadamard"),
        ("trace(A^2) > 0", 8, "A @ A"),
        ("trace(exp(A)) > 0", 7, "expm"),
        ("norm(A) > 0", 1, "opnorm"),
        ("trace(A + 1) > 0", 9, "eye"),
        ("A <= B", 3, "loewner"),
        ("x[t] > 0", 3, '"int"'),
        ("t[0] > 0", 2, "vector(n)"),
        ("not (t <~ 1)", 8, "whole claim"),
        ("__import__('os') > 0", 12, "quotation"),
    ],
)
def test_bad_input_names_its_place_and_a_remedy(text, column, remedy):
    with pytest.raises(ClaimError) as error:
        lemma(text, types=MATRICES).validate()
    assert error.value.place.offset + 1 == column
    assert remedy in error.value.remedy


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"assume": "e > 0"}, "Euler"),
        ({"assume": "0 < e < x"}, "Euler"),
        ({"let": ["a = b", "b = 1"]}, "before it is defined"),
        ({"let": ["a = 1", "a = 2"]}, "already"),
        ({"let": "f(t, t) = t"}, "cannot define"),
        ({"types": {"x": "vectr(n)"}}, "unknown type"),
        ({"types": {"x": "vector(n)", "n": "real"}}, "must be an integer"),
        ({"asume": "x > 0"}, "unknown key"),
        ({"expect": "hold"}, "cannot be"),
        ({"assume": "$x < \frac{1}{2}$"}, "\\f has turned into a control character"),
        ({"assume": "$x < \beta$"}, "\\b has"),
        ({"assume": "$x < \tau$"}, "\\t has"),
        ({"assume": "$x < \nu$"}, "\\n has"),
        ({"assume": "$x < \rho$"}, "\\r has"),
    ],
)
def test_bad_keys(keys, problem):
    with pytest.raises(ClaimError) as error:
        lemma("x > 0", **keys)
    assert problem in error.value.problem
    assert error.value.remedy


@pytest.mark.parametrize(
    "keys",
    [
        {"claim": "(" * 40_000 + "x" + ")" * 40_000 + " > 0"},
        {"claim": "(" * 100_000 + "x" + ")" * 100_000 + " > 0"},
        {"claim": "-" * 5000 + "x > 0"},
        {"claim": "x" + " + x" * 5000 + " > 0"},
        {"claim": "1e999999999 > 0"},
        {"claim": "9^9^9^9 > 0"},
        {"claim": "f(x) > 0", "let": "f(t) = 0 if t <= 0 else f(t - 1)"},
        {"claim": "sum(x) > 0", "types": {"x": "vector(10^9)"}},
        {"claim": "sum(i for i in range(10^30)) > 0"},
        {"claim": "trace(eye(10^6)) > 0"},
        {"claim": "f(1) > 0", "let": "f(t) = f(t + 1)"},
        {"claim": "f(x) > 0", "let": "f(t) = f(t)"},
    ],
    ids=lambda keys: keys["claim"][:20],
)
def test_input_past_a_limit_is_refused(keys):
    with pytest.raises(TooLarge):
        lemma(**keys).validate()


@pytest.mark.parametrize(
    "fact",
    [
        "-2^2 == -4 and 2^3^2 == 512 and 2^-1 == 1/2 and 0^0 == 1",
        "7 % 3 == 1 and -7 % 3 == 2 and -7 // 2 == -4",
        "sum(i for i in range(0)) == 0 and prod(i for i in 1..0) == 1",
        "sum(i*j for i in range(3) for j in range(i) if j > 0) == 2",
        "sum(i > 1 for i in range(4)) == 2",
        "(1/0 if 1 < 0 else 2) == 2 and implies(1 < 0, 1/0 > 0) and (1 > 0 or 1/0 > 0)",
        "[1, 2, 3][1:] == [2, 3] and [[1, 2], [3, 4]][:, 0] == [1, 3] and [[1, 2], [3, 4]].T[0, 1] == 3",
        "norm([3, -4]) == 5 and norm([3, -4], 1) == 7 and norm([3, -4], inf) == 4 and ||[3, 4]|| == 5",
        "entropy([1, 0]) == 0 and kl([1, 0], [1/2, 1/2]) == log(2) and xlogy(0, 0) == 0 and tv([1, 0], [0, 1]) == 1",
        "cumsum(sort([3, 1, 2])) == [1, 3, 6] and softmax([0, 0]) == 1/2 and logsumexp([0, 0]) == log(2)",
        "max([1, 5], 2) == [2, 5] and min([4, 2]) == 2 and len([1, 2]) == 2 and mean([1, 2]) == 3/2",
        "eye(2) + sum(outer([1, 2], [1, 2]) for i in range(0)) == diag([1, 1])",
        "loewner(eye(2), 2*eye(2)) and not loewner(2*eye(2), eye(2)) and opnorm([[0, 2], [0, 0]]) == 2",
        "factorial(4) == 24 and binomial(5, 2) == 10 and binomial(2, 5) == 0 and ceil(1/2) == 1",
        "sigmoid(0) == 1/2 and relu(-1) == 0 and Phi(0) == 1/2 and sum(1 for i in range(ceil(log2(9)))) == 4",
    ],
)
def test_meanings(fact):
    assert certify(lemma(fact), {}).outcome == "satisfied"


@pytest.mark.parametrize(
    "claim",
    [
        "[1, 2][2] > 0",
        "[1, 2][-1] > 0",
        "[1, 2][1/2] > 0",
        "log([1, -1])[0] == 0",
        "2 < 1 < 1/0",
    ],
)
def test_what_has_no_value(claim):
    assert certify(lemma(claim), {}).outcome == "undefined"


def test_a_let_replaces_a_built_in_and_may_be_named_like_an_operator():
    assert certify(lemma("exp(2) + T(1) == 5", let=["exp(t) = t + 1", "T(t) = 2t"]), {}).outcome == "satisfied"


def test_a_name_used_once_is_pointed_out():
    assert lemma("eta*x <= etaa*x + x^2", assume="eta > 0").remarks == [
        "`etaa` is used once and constrained nowhere: is it a typo?"
    ]


PIECES = "x y n 1 2.5 ( ) ( ) [ ] , + - * / ^ % < <= = <~ .. : | √ ² $ \\ .T".split()
PIECES += "and or not if else for i in range sum log E e".split()


def test_any_text_is_read_and_prints_back_or_is_refused_with_its_place():
    rng, read = random.Random(0), 0
    seeds = ["sum ( x ^ 2 for i in range ( n ) if i < 2 ) <= | y | + 1", "- x / 2.5 < y if x = 1 else not y <= e"]
    for _ in range(6000):
        words = rng.choice(seeds).split()
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(words))
            words[at : at + rng.randint(0, 2)] = rng.choices(PIECES, k=rng.randint(0, 2))
        text = rng.choice(["", " ", " "]).join(words)
        try:
            statement = TextClaim(claim=text).written
        except ClaimError as error:
            assert error.place and error.remedy, text
        else:
            read += 1
            assert TextClaim(**texts_of(statement)).written == statement, text
    assert read > 200
