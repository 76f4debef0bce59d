"""What search has seen of one claim so far."""

from dataclasses import dataclass

from lemmacheck.claims.certify import Certificate
from lemmacheck.claims.verdict import Proof
from lemmacheck.terms.instance import Witness


@dataclass
class Findings:
    admissible: int = 0
    # The least relative margin among admissible points, and where: rounded, and so only a guide.
    tightest: float | None = None
    tightest_at: Witness | None = None
    # A certified admissible point shows that the assumptions can be met.
    example: Certificate | None = None
    undefined: Certificate | None = None
    refutation: Certificate | None = None
    # What found the refutation or, failing that, the undefined point.
    method: str = "search"
    # Evidence against the claim that cannot be certified.
    suspicion: str = ""
    # What qualifies this search, such as the false-alarm rate of a statistical test.
    detail: str = ""
    # Set once every case of a finite claim has been certified.
    enumeration: Proof | None = None

    def record(self, certificate: Certificate, method: str) -> bool:
        """Keeps what the certificate shows, and tells whether the claim is now refuted."""
        if certificate.outcome in ("violated", "satisfied", "undefined"):
            self.example = self.example or certificate
            self.admissible = max(self.admissible, 1)
        if certificate.outcome == "violated" and not self.refutation:
            self.refutation, self.method = certificate, method
        elif certificate.outcome == "undefined" and not (self.refutation or self.undefined):
            self.undefined, self.method = certificate, method
        return self.refutation is not None
