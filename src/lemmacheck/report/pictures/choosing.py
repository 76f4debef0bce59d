"""Which pictures a refutation gets."""

import numpy as np

from lemmacheck.backends.latex import Typesetter
from lemmacheck.claims import Claim
from lemmacheck.report.document import Figure
from lemmacheck.report.pictures import objects, slices
from lemmacheck.report.pictures.scene import Scene
from lemmacheck.verdict import Verdict


def pictures(claim: Claim, verdict: Verdict, typeset: Typesetter) -> list[Figure]:
    assert verdict.certificate and verdict.certificate.evidence
    scene = Scene(claim, verdict.certificate.witness, verdict.certificate.evidence.failure)
    with np.errstate(all="ignore"):
        generated = list(objects.generated(scene))
        return generated or [*slices.figures(scene, typeset), *objects.recursions(scene, typeset)]
