"""Search nominates points; `certify` decides."""

from collections.abc import Iterator

import numpy as np

from lemmacheck.budget import Budget
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.trials import Trial
from lemmacheck.search.findings import Findings


def search(claim: Claim, findings: Findings, seed: int) -> Iterator[float]:
    """Works in short turns, updating `findings` and yielding each turn's cost in steps. Ends if nothing is left."""
    if isinstance(claim, TextClaim):
        from lemmacheck.search.sizes import search_all_sizes

        yield from search_all_sizes(claim, findings, np.random.default_rng(seed))
    else:
        from lemmacheck.search.generated import search_generated

        yield from search_generated(claim, findings, seed)


def shrink(claim: Claim, trial: Trial, budget: Budget) -> Trial:
    """A trial with the same outcome, at the least size and the simplest values found."""
    if isinstance(claim, TextClaim):
        from lemmacheck.search.shrinking import shrink_text

        return shrink_text(claim, trial, budget)
    from lemmacheck.search.generated import shrink_generated

    return shrink_generated(claim, trial, budget)
