"""Scripts that check a witness without lemmacheck: exact in fractions, and with mpmath where values are irrational."""

from lemmacheck.claims import Claim, TextClaim
from lemmacheck.errors import Unsupported
from lemmacheck.report.scripts.assembling import Script
from lemmacheck.report.scripts.from_graph import write_graph
from lemmacheck.report.scripts.from_tree import write_statement
from lemmacheck.verdict import Verdict

_MOST_CHARACTERS = 200_000


def script_for(claim: Claim, verdict: Verdict) -> str | None:
    """It follows the claim's own text where it can, and else its graph. None if it would be too long to be of use."""
    assert verdict.certificate
    try:
        if not isinstance(claim, TextClaim):
            raise Unsupported("a Python claim has no tree")
        write_statement(script := Script(claim, verdict.certificate), claim.statement)
    except Unsupported:
        write_graph(script := Script(claim, verdict.certificate), claim.instance_at(verdict.certificate.witness))
    return text if len(text := script.text()) <= _MOST_CHARACTERS else None
