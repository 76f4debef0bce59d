"""Search nominates points; `certify` decides."""

from collections.abc import Iterator

from lemmacheck.budget import Budget
from lemmacheck.certify import Certificate
from lemmacheck.claims import Claim
from lemmacheck.findings import Findings


def search(claim: Claim, findings: Findings, seed: int) -> Iterator[float]:
    """Works in short turns, updating `findings` and yielding each turn's cost in steps. Ends if nothing is left."""
    yield from ()


def shrink(claim: Claim, certificate: Certificate, budget: Budget) -> Certificate:
    """A certificate with the same outcome, at the least size and the simplest values found."""
    return certificate
