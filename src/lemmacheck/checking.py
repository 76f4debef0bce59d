"""Checks one claim: replay what is stored, try the proposed witness, then search and prove. It prints nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lemmacheck import store
from lemmacheck.certify import Certificate, certify
from lemmacheck.claims import Claim
from lemmacheck.errors import ClaimError
from lemmacheck.schedule import Schedule, unsettled, with_certificate
from lemmacheck.settings import Settings
from lemmacheck.verdict import Verdict

GIVEN = "given witness"
_WHY_NOT = {
    "satisfied": "the claim is true there",
    "outside": "it breaks a type or an assumption",
    "undefined": "the claim has no value there",
    "undecided": "it could not be certified",
}


@dataclass(frozen=True)
class Result:
    """A verdict, or the bad input or the fault of the tool that stood in its way. A verdict can come with an error."""

    verdict: Verdict | None = None
    error: ClaimError | None = None
    fault: str = ""
    # Set if `--save` should write the verdict's witness: what to say once it has.
    once_saved: str = ""

    @property
    def status(self) -> int:
        return 3 if self.fault else 2 if self.error else 1 if self.verdict and not self.verdict.as_expected else 0


class Check:
    def __init__(self, claim: Claim, settings: Settings) -> None:
        self.claim, self.settings = claim, settings
        self.stored: store.Stored | None = None
        self.store_error: ClaimError | None = None
        self.notes: list[str] = []
        self.broken_witness = self.bad_proposal = ""

    def run(self, report: Callable[[Result], None]) -> Result:
        report(Result(unsettled(self.claim)))
        schedule = Schedule(self.claim, self.settings, lambda verdict: report(self.result(verdict)))
        self.claim.validate()
        if known := self.known_counterexample(schedule.findings.record):
            return known
        return self.result(schedule.run())

    def replay(self, report: Callable[[Result], None]) -> Result:
        """Only what is stored or given. There is no verdict if there is nothing of either."""
        if known := self.known_counterexample(lambda certificate, method: None):
            return known
        if self.stored and self.stored.stale:
            self.broken_witness = self.notes.pop()
        complained = self.broken_witness or self.bad_proposal
        return self.result(unsettled(self.claim)) if complained else Result(error=self.store_error)

    def known_counterexample(self, record: Callable[[Certificate, str], object]) -> Result | None:
        replayed, proposed = self.replayed(), self.proposed()
        if proposed and proposed.outcome == "violated":
            return self.result(with_certificate(unsettled(self.claim), proposed, GIVEN))
        if replayed and self.stored:
            verdict = with_certificate(unsettled(self.claim), replayed, f"{self.stored.method}, replayed")
            return self.result(verdict)
        if proposed:
            record(proposed, GIVEN)
        return None

    def replayed(self) -> Certificate | None:
        try:
            self.stored = store.read(self.claim)
        except ClaimError as error:
            self.store_error = error if self.settings.save or not self.settings.fresh else None
        if not self.stored or (self.settings.fresh and not self.settings.save):
            return None
        where = store.shown(self.stored.path)
        if self.stored.stale:
            self.notes.append(f"The stored witness {where} is stale: the statement has changed. {_STALE_REMEDY}")
            return None
        try:
            certificate = certify(self.claim, self.stored.witness)
        except ClaimError as error:
            self.store_error = store.unreadable(self.stored.path, f"is corrupt ({error.problem})")
            return None
        if certificate.outcome != "violated":
            self.broken_witness = f"The stored witness {where} no longer holds: {_WHY_NOT[certificate.outcome]}."
        return None if self.broken_witness or self.settings.fresh else certificate

    def proposed(self) -> Certificate | None:
        if self.claim.witness is None:
            return None
        certificate = certify(self.claim, self.claim.witness)
        if certificate.outcome not in ("violated", "undefined"):
            self.bad_proposal = f"The proposed witness is no counterexample: {_WHY_NOT[certificate.outcome]}."
        return certificate

    def result(self, verdict: Verdict) -> Result:
        outdated = self.stored is not None and (self.stored.stale or bool(self.broken_witness))
        can_save = verdict.kind == "refuted" and not self.store_error and store.path_of(self.claim) is not None
        once_saved = ""
        if self.settings.save and can_save and (outdated or not self.stored):
            once_saved = "Replaced the stale witness in" if outdated else "Saved the witness to"
        notes, complaints = ([], []) if once_saved else (self.notes, [self.broken_witness])
        complaints = [complaint for complaint in (*complaints, self.bad_proposal) if complaint]
        verdict = replace(verdict, notes=(*verdict.notes, *notes), complaints=tuple(complaints))
        return Result(verdict, self.store_error, once_saved=once_saved)


_STALE_REMEDY = "Run `check --save` to replace it, or delete it if the claim now holds."
