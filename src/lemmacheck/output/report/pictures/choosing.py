"""Which pictures a refutation gets."""

import numpy as np

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.verdict import Verdict
from lemmacheck.output.report.document import Figure
from lemmacheck.output.report.pictures import objects, slices
from lemmacheck.output.report.pictures.scene import Scene
from lemmacheck.reading.latex.printer import Typesetter


def pictures(claim: Claim, verdict: Verdict, typeset: Typesetter) -> list[Figure]:
    assert verdict.certificate and verdict.certificate.evidence
    scene = Scene(claim, verdict.certificate.witness, verdict.certificate.evidence.failure)
    with np.errstate(all="ignore"):
        generated = list(objects.generated(scene))
        return generated or [*slices.figures(scene, typeset), *objects.recursions(scene, typeset)]
