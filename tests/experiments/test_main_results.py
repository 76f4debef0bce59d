"""The audits' main results follow from their lemmas, and need each of them."""

from pathlib import Path

import pytest

from lemmacheck.budget import Budget
from lemmacheck.claims.load import load
from lemmacheck.limits import deep_recursion
from lemmacheck.prove import Lemma
from lemmacheck.prove.citing.proving import Citing
from lemmacheck.prove.problems import problem_of

pytestmark = pytest.mark.slow
PROPERTIES = Path(__file__).parents[2] / "properties"


@pytest.mark.parametrize("name", ["theorem-4", "theorem-4-5"])
def test_a_main_result_rests_on_every_lemma_that_it_uses(name):
    """A proof is pared of each citation that it can spare."""
    with deep_recursion():
        (claim,) = (claim for claim in load(sorted(PROPERTIES.glob("*/*_main_result*.toml"))) if claim.id == name)
        lemmas = [Lemma(used, (used.id,), (used.id,)) for used in claim.used]
        proof = Citing(problem_of(claim)).prove(lemmas, None, Budget(5000))
    assert set(proof.unproved) == {used.id for used in claim.used}
