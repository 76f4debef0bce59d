"""Takes a whole claim to the provers."""

from lemmacheck.budget import Budget
from lemmacheck.claims import TextClaim
from lemmacheck.findings import Findings
from lemmacheck.language.sequent import sequent_of
from lemmacheck.lowering import lower
from lemmacheck.prove import Conclusion
from lemmacheck.prove.portfolio import settle


def prove_claim(claim: TextClaim, findings: Findings, budget: Budget) -> Conclusion | None:
    if claim.structure:
        from lemmacheck.prove.all_sizes import prove_for_all_sizes
        from lemmacheck.prove.spaces import prove_on_spaces

        abstract = any(kind.kind in ("metric", "set", "map") for kind in claim.statement.variables.values())
        proof = (prove_on_spaces if abstract else prove_for_all_sizes)(claim.statement, budget)
    else:
        proof = settle(sequent_of(lower(claim.statement, {})), budget)
    return Conclusion("proved", proof) if proof else None
