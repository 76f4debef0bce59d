"""Looks at the sizes that search has not reached, since a faulty proof for all sizes is often right at small ones."""

import itertools
from collections.abc import Iterator

import numpy as np

from lemmacheck.claims.claim import TextClaim
from lemmacheck.search.findings import Findings
from lemmacheck.search.sizes import Survey

_SIZES = (5, 9, 17, 33, 65, 129, 257)
_TURNS_EACH = 3


def search_larger_sizes(claim: TextClaim, findings: Findings, seed: int) -> Iterator[float]:
    """Yields the cost of each turn. Each size grows alone, and then all together."""
    survey = Survey(claim, findings, np.random.default_rng(seed))
    for size in _SIZES:
        for grown in (*([name] for name in claim.structure), claim.structure):
            yield from survey.first_look({name: size if name in grown else 3 for name in claim.structure})
            yield from itertools.islice(survey.rota.turns(), _TURNS_EACH if survey.weights else 0)
