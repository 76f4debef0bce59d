"""The audits' main results follow from their lemmas, and need each of them."""

from pathlib import Path

import pytest

from lemmacheck.budget import Budget
from lemmacheck.claims.load import load
from lemmacheck.engine.dependencies import prerequisites
from lemmacheck.limits import deep_recursion
from lemmacheck.prove import Lemma
from lemmacheck.prove.citing.proving import Citing
from lemmacheck.prove.problems import problem_of

pytestmark = pytest.mark.slow
PROPERTIES = Path(__file__).parents[2] / "properties"
SUB_GAUSSIAN = {"bubeck-sellke-lemma", "residuals-stay-near-their-means"}
CITED = {
    "theorem-4": SUB_GAUSSIAN,
    "theorem-13-repaired": SUB_GAUSSIAN,
    "corollary-6": {*SUB_GAUSSIAN, "uniform-bound"},
    "corollary-15-repaired": {*SUB_GAUSSIAN, "uniform-bound"},
    "theorem-4-5": {"moment-of-the-gap-on-a-net"},
}


def test_only_cited_results_may_stay_unproved_under_a_main_result():
    """The audit's own run then fails if any other lemma loses its proof."""
    with deep_recursion():
        claims = {claim.id: claim for claim in load(sorted(PROPERTIES.glob("*/*_main_result*.toml")))}
    for name, cited in CITED.items():
        assert claims[name].expect == "conditional"
        assert {x.id for x in prerequisites(claims[name]) if x.expect not in ("proved", "conditional")} == cited


@pytest.mark.parametrize("name", ["theorem-4", "theorem-4-5"])
def test_a_main_result_rests_on_every_lemma_that_it_uses(name):
    """A proof is pared of each citation that it can spare."""
    with deep_recursion():
        (claim,) = (claim for claim in load(sorted(PROPERTIES.glob("*/*_main_result*.toml"))) if claim.id == name)
        lemmas = [Lemma(used, (used.id,), (used.id,)) for used in claim.used]
        proof = Citing(problem_of(claim)).prove(lemmas, None, Budget(5000))
    assert set(proof.unproved) == {used.id for used in claim.used}
