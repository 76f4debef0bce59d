"""Scripts that check a witness without lemmacheck: in fractions, and to many digits where a value is irrational."""

from contextlib import suppress

from lemmacheck.claims.certify import Certificate
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.trials import try_point
from lemmacheck.claims.verdict import Verdict
from lemmacheck.errors import TooLarge, Unsupported
from lemmacheck.limits import deep_recursion
from lemmacheck.meaning.ranges import endless_loop
from lemmacheck.output.report.scripts.assembling import Script
from lemmacheck.output.report.scripts.from_graph import write_graph
from lemmacheck.output.report.scripts.from_tree import write_statement
from lemmacheck.syntax.tree import is_call, walk

_MOST_CHARACTERS = 200_000


def script_for(claim: Claim, verdict: Verdict) -> str | None:
    """It follows the claim's own text where it can, and else its graph.

    None if it would be too long to be of use, or needs what only the judge can compute, such as an infinite integral.
    """
    assert verdict.certificate
    with suppress(TooLarge, Unsupported), deep_recursion():
        if len(text := _written(claim, verdict.certificate).text()) <= _MOST_CHARACTERS:
            return text
    return None


def _written(claim: Claim, certificate: Certificate) -> Script:
    if isinstance(claim, TextClaim):
        parts = (part for expr in claim.statement.expressions for part in walk(expr))
        if any(is_call(part, "integral", "diff", "limit") or endless_loop(part) for part in parts):
            lowered = try_point(claim.instance_at(certificate.witness), certificate.witness)
            if lowered.outcome not in ("violated", "satisfied", certificate.outcome):
                raise Unsupported("an infinite value or a singular point")
        with suppress(Unsupported):
            write_statement(script := Script(claim, certificate), claim.statement)
            return script
    write_graph(script := Script(claim, certificate), claim.instance_at(certificate.witness))
    return script
