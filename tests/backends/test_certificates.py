import pytest

from lemmacheck import ClaimError, lemma
from lemmacheck.claims.certify import Certificate, certify
from lemmacheck.claims.verdict import Verdict
from lemmacheck.errors import Fault

EXACT_TIES = [
    "sqrt(2)*sqrt(3) == sqrt(6)",
    "sqrt(1 + sqrt(2))^2 == 1 + sqrt(2)",
    "(2^(1/3))^3 == 2",
    "4^(1/4) == sqrt(2)",
    "exp(log(5)) == 5",
    "log(8) == 3*log(2)",
    "log2(8) == 3",
    "e^2 == exp(2)",
    "cosh(1)^2 - sinh(1)^2 == 1",
    "sin(1)^2 + cos(1)^2 == 1",
    "cos(pi/3) == 1/2",
    "sin(-7*pi/6) == 1/2",
    "atan(1) == pi/4",
    "acos(-1/2) == 2*pi/3",
    "gamma(1/2)^2 == pi",
    "Phi(1) + Phi(-1) == 1",
    "floor(sqrt(2)^2) == 2",
    "eigmin([[1, 1, 1], [1, 1, 1], [1, 1, 1]]) == 0",
    "sqrtm([[2, 1], [1, 2]]) @ sqrtm([[2, 1], [1, 2]]) == [[2, 1], [1, 2]]",
]


@pytest.mark.parametrize("tie", EXACT_TIES)
def test_an_exact_tie_is_decided_and_a_near_one_is_not_mistaken_for_it(tie):
    assert certify(lemma(tie), {}).outcome == "satisfied"
    assert (
        certify(lemma(f"{tie}*(1 + 10^-200) + 10^-200" if "[" not in tie else f"not ({tie})"), {}).outcome == "violated"
    )


@pytest.mark.parametrize(
    "claim",
    ["tan(pi/2) > 0", "1/(sqrt(2)^2 - 2) > 0", "log(-1)^0 == 1", "0*(1/0) == 0", "(-8)^(1/3) < 0", "max(1/0, 2) > 0"],
)
def test_no_value_is_never_lost(claim):
    assert certify(lemma(claim), {}).outcome == "undefined"


@pytest.mark.parametrize("claim", ["sin(9^9^9) < 0", "not exp(-exp(exp(100))) > 0", "sin(3) != 3*sin(1) - 4*sin(1)^3"])
def test_what_balls_cannot_tell_refutes_nothing(claim):
    assert certify(lemma(claim), {}).outcome == "undecided"


@pytest.mark.parametrize(
    ("kind", "inside", "outside"),
    [
        ("int", "2", "1/2"),
        ("(0, 1]", "1", "0"),
        ("simplex(2)", ["1/3", "2/3"], ["1/3", "0.6666666666666667"]),
        ("sphere(2)", ["sqrt(2)/2", "-sqrt(2)/2"], ["1", "10^-300"]),
        ("ball(2)", ["3/5", "4/5"], ["1", "1"]),
        ("symmetric(2)", [[1, 2], [2, 1]], [[1, 2], [3, 1]]),
        ("psd(2)", [[1, 1], [1, 1]], [[1, 1], [1, "1 - 10^-40"]]),
        ("pd(2)", [[2, 1], [1, 1]], [[1, 1], [1, 1]]),
        ("orthogonal(2)", [["3/5", "4/5"], ["-4/5", "3/5"]], [[1, 1], [0, 1]]),
    ],
)
def test_a_witness_must_be_of_its_type(kind, inside, outside):
    claim = lemma("0 > 1", types={"x": kind})
    assert certify(claim, {"x": inside}).outcome == "violated"
    assert certify(claim, {"x": outside}).outcome == "outside"


def test_a_metric_must_meet_the_triangle_inequality():
    claim = lemma("dist(x, y) <= 1", types={"X": "metric", "x": "X", "y": "X"})
    points = {"X": 3, "x": 0, "y": 2}
    assert certify(claim, points | {"X.dist": [[0, 1, 2], [1, 0, 1], [2, 1, 0]]}).outcome == "violated"
    assert certify(claim, points | {"X.dist": [[0, 1, 3], [1, 0, 1], [3, 1, 0]]}).outcome == "outside"


@pytest.mark.parametrize(
    "witness", [{}, {"n": "2"}, {"n": "2", "x": ["1"]}, {"n": "1/2", "x": []}, {"n": 1, "x": ["y"]}]
)
def test_a_malformed_witness_is_bad_input(witness):
    with pytest.raises(ClaimError):
        certify(lemma("sum(x) > 0", types={"x": "vector(n)"}), witness)


def test_a_refutation_cannot_be_built_without_a_certificate():
    with pytest.raises(TypeError):
        Certificate(object(), "violated", {})
    for certificate in (None, certify(lemma("1 > 0"), {})):
        with pytest.raises(Fault):
            Verdict(id="x", kind="refuted", method="", reading="", certificate=certificate)


def test_enough_digits_are_shown_to_tell_the_sides_apart():
    failure = certify(lemma("exp(1) <= 2.718281828459045"), {}).evidence.failure
    assert failure.left != failure.right
    assert failure.gap == "~2.35e-16"


def test_the_floor_of_a_number_next_to_an_integer_does_not_abort():
    assert certify(lemma("floor(exp(-10^30)) == 0 and floor(1 - exp(-10^30)) < 2"), {}).outcome == "satisfied"


def test_eigenvalues_that_nearly_coincide_are_enclosed():
    lets = ["M = [[1, 1, 0], [1, 2, 1], [0, 1, 4]]", "close = eig(eye(3) + M/10^150)"]
    assert certify(lemma("abs((close - 1)*10^150 - eig(M)) < 10^-20", let=lets), {}).outcome == "satisfied"
    assert certify(lemma("eigmin(eye(3) + M/10^1000) < 1", let=lets), {}, most_bits=512).outcome == "undecided"
