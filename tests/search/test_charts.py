"""Charts build admissible points, in floats and exactly."""

import numpy as np
import pytest
from flint import ctx, fmpq

from lemmacheck import lemma
from lemmacheck.lowering import lower
from lemmacheck.search.charts import plan
from lemmacheck.search.explorer import Explorer
from lemmacheck.search.findings import Findings
from lemmacheck.search.landscape import OUTSIDE, TIE
from lemmacheck.search.numbers import from_text, to_text
from lemmacheck.search.sampling import Sampler
from lemmacheck.search.snapping import FULL, nominate
from lemmacheck.terms.exact import Arithmetic

VECTOR, MATRIX = {"x": "vector(6)"}, {"A": "symmetric(3)"}
CONSTRAINED = [
    (["0 < a < b < c < 1/1000"], {}),
    (["a > 0", "b > 0", "c > 0", "a*b + b*c + c*a == 1"], {}),
    (["a > 0", "b > 0", "c > 0", "a^4 + b^4 + c^4 == 3"], {}),
    (["p > 1", "1/p + 1/q == 1"], {}),
    (["s^2 == 1 - c^2", "c >= 0"], {}),
    (["abs(a - 100) <= 0.01", "exp(b) <= a", "b >= 4.6"], {}),
    (["k >= 1", "k <= a <= k + 0.001"], {"k": "int"}),
    (["x >= 0", "all(x[k] <= 1 + sum(x[i] for i in range(k)) for k in range(6))"], VECTOR),
    (["sum(x) == 0", "mean(x^2) == 1"], VECTOR),
    (["norm(x) <= 0.001"], VECTOR),
    (["eigmin(A) >= 0.9", "eigmax(A) <= 1"], MATRIX),
    (["loewner(A, B)"], MATRIX | {"B": "symmetric(3)"}),
    (["all(K[i, i] == 1 for i in range(3))"], {"K": "psd(3)"}),
    (["all(P[i] >= 0 for i in range(3))", "all(sum(P[i]) == 1 for i in range(3))"], {"P": "matrix(3, 3)"}),
    *[([], {"v": f"{kind}(4)"}) for kind in ("simplex", "sphere", "ball", "psd", "pd", "orthogonal")],
]


def explorer_of(text, assume=(), types=None):
    claim = lemma(text, assume=assume, types=types)
    return Explorer(lower(claim.statement, {}), Findings(), np.random.default_rng(0))


@pytest.mark.parametrize(("assume", "types"), CONSTRAINED)
def test_samples_are_admissible_and_can_be_made_exact(assume, types):
    explorer = explorer_of("z < z + 1", assume, types)
    batch = explorer.home.batch(Sampler(explorer.home.placer, explorer.rng).moderate(200))
    assert np.mean(batch.scores < OUTSIDE) > 0.95
    for digits in (2, FULL):
        assert explorer.snapper.near(batch.points[:, 0], digits).outcome == "satisfied"


@pytest.mark.parametrize(("assume", "types"), CONSTRAINED)
def test_a_wished_point_is_found_again_from_its_latents(assume, types):
    explorer = explorer_of("z < z + 1", assume, types)
    points = explorer.home.batch(Sampler(explorer.home.placer, explorer.rng).moderate(20)).points
    latents = explorer.home.batch(np.zeros_like(points), points.copy()).latents
    np.testing.assert_allclose(explorer.home.batch(latents).points, points, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("text", ["log(1 + x) <= x", "(x + 1)^2 >= 2*x + 1", "exp(x) - 1 - x >= 0"])
def test_rounding_raises_no_alarm(text):
    explorer = explorer_of(text, ["x > 0"])
    scores = explorer.home(np.linspace(-45, -15, 3000)[None])
    assert scores.min() >= 0
    assert (scores == TIE).any()


def test_a_nominated_point_is_moved_onto_its_equation():
    claim, findings = lemma("x + y < 1", assume="x^2 + y^2 == 1"), Findings()
    assert nominate(lower(claim.statement, {}), {"x": np.array(0.5), "y": np.array(0.866)}, findings, "z3")
    assert (findings.refutation.witness, findings.method) == ({"x": "1/2", "y": "sqrt(3/4)"}, "z3")


@pytest.mark.parametrize("text", ["-3/7", "10^-40", "25*10^300", "1 - 10^-50", "0.582811645", "-2*sqrt(3)/5", "log(2)"])
def test_numbers_are_written_as_they_were_read(text):
    with ctx.workprec(256):
        assert to_text(from_text(text, Arithmetic())) == text


def test_any_fraction_reads_back_exactly():
    rng = np.random.default_rng(0)
    with ctx.workprec(256):
        for _ in range(300):
            x = fmpq(int(rng.integers(-999, 999)), int(rng.choice([1, 3, 64]))) * fmpq(10) ** int(rng.integers(-35, 35))
            x += int(rng.integers(-1, 2))
            assert from_text(to_text(x), Arithmetic()) == x


def test_solving_a_matrix_equation_takes_few_steps():
    claim = lemma("trace(A @ B) == 5", assume="A @ B == eye(5)", types={"A": "matrix(5, 5)", "B": "matrix(5, 5)"})
    instance = lower(claim.statement, {})
    assert plan(instance.variables, instance.assumptions).effort < 500
