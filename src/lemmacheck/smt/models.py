"""Z3's models as candidate witnesses."""

from lemmacheck.budget import Budget
from lemmacheck.claims import Claim
from lemmacheck.findings import Findings


def look_for_model(claim: Claim, findings: Findings, budget: Budget) -> None:
    """Records in `findings` any point that Z3 nominates and `certify` confirms."""
