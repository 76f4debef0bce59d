"""Scripts that check a witness without lemmacheck: in fractions, and to many digits where a value is irrational."""

from contextlib import suppress

from lemmacheck.claims.certify import Certificate
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.verdict import Verdict
from lemmacheck.errors import TooLarge, Unsupported
from lemmacheck.limits import deep_recursion
from lemmacheck.output.report.scripts.assembling import Script
from lemmacheck.output.report.scripts.from_graph import write_graph
from lemmacheck.output.report.scripts.from_tree import write_statement

_MOST_CHARACTERS = 200_000


def script_for(claim: Claim, verdict: Verdict) -> str | None:
    """It follows the claim's own text where it can, and else its graph. None if it would be too long to be of use."""
    assert verdict.certificate
    with suppress(TooLarge), deep_recursion():
        if len(text := _written(claim, verdict.certificate).text()) <= _MOST_CHARACTERS:
            return text
    return None


def _written(claim: Claim, certificate: Certificate) -> Script:
    if isinstance(claim, TextClaim):
        with suppress(Unsupported):
            write_statement(script := Script(claim, certificate), claim.statement)
            return script
    write_graph(script := Script(claim, certificate), claim.instance_at(certificate.witness))
    return script
