"""Checks one claim: replay what is stored, try the proposed witness, then search and prove. It prints nothing."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from lemmacheck.budget import seconds_until
from lemmacheck.claims import store
from lemmacheck.claims.asymptotic import AsymptoticClaim
from lemmacheck.claims.certify import Certificate, certify
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.files import shown
from lemmacheck.claims.verdict import Verdict
from lemmacheck.claims.witness_tables import tables_of
from lemmacheck.engine.schedule import Schedule, unsettled, with_certificate
from lemmacheck.engine.settings import Settings
from lemmacheck.errors import ClaimError
from lemmacheck.terms.instance import Witness

GIVEN = "given witness"
_WHY_NOT = {
    "satisfied": "the claim is true there",
    "outside": "it breaks a type or an assumption",
    "undefined": "the claim has no value there",
    "undecided": "it could not be certified",
}
MORE_TIME = "Run it on a less busy machine, or give it a time with --seconds."
_STALE_REMEDY = "Run `check --save` to replace it, or delete it if the claim now holds."


@dataclass(frozen=True)
class Result:
    """A verdict, or the bad input or the fault of the tool that stood in its way. A verdict can come with an error."""

    verdict: Verdict | None = None
    error: ClaimError | None = None
    fault: str = ""
    # Set if `--save` should write the verdict's witness: what to say once it has.
    once_saved: str = ""
    # Set on what a worker sends before the claim has had its effort.
    is_provisional: bool = False

    @property
    def status(self) -> int:
        return 3 if self.fault else 2 if self.error else 1 if self.verdict and not self.verdict.as_expected else 0

    def cut_short(self, cause: str, *, fails: bool) -> "Result":
        if not (verdict := self.verdict):
            return self
        if fails:
            return replace(self, verdict=replace(verdict, complaints=(*verdict.complaints, cause)))
        return replace(self, verdict=replace(verdict, notes=(*verdict.notes, cause)))


class Check:
    def __init__(self, claim: Claim, settings: Settings) -> None:
        self.claim, self.settings = claim, settings
        self.stored: store.Stored | None = None
        self.store_error: ClaimError | None = None
        self.notes: list[str] = []
        self.proposal: Certificate | None = None
        self.broken_witness = self.bad_proposal = ""

    def run(self, report: Callable[[Result], None]) -> Result:
        def report_so_far(verdict: Verdict) -> None:
            report(replace(self.result(verdict), is_provisional=True))

        deadline = time.monotonic() + self.settings.time_limit(self.claim.effort)
        report_so_far(unsettled(self.claim))
        self.claim.validate()
        if known := self.known_counterexample():
            return known
        mishaps: list[str] = []
        if isinstance(self.claim, AsymptoticClaim):
            from lemmacheck.engine.unnamed.settling import Settling

            verdict = Settling(self.claim, self.settings, report_so_far).run()
        else:
            schedule = Schedule(self.claim, self.settings, report_so_far)
            if self.proposal:
                schedule.findings.record(self.proposal, GIVEN)
            verdict, mishaps = schedule.run(), schedule.budget.mishaps
        if not self.settings.timed and seconds_until(deadline, timed=False) < 0:
            mishaps = [*mishaps, f"The work met the wall-clock backstop before it had taken its steps. {MORE_TIME}"]
        result = self.result(verdict)
        for mishap in dict.fromkeys(mishaps):
            result = result.cut_short(mishap, fails=not verdict.is_settled)
        # For `explain`, which goes on from here.
        report(result)
        return result

    def replay(self, report: Callable[[Result], None]) -> Result:
        """Only what is stored or given. There is no verdict if there is nothing of either."""
        if known := self.known_counterexample():
            return known
        if self.stored and self.stored.stale:
            self.broken_witness = self.notes.pop()
        complained = self.broken_witness or self.bad_proposal
        return self.result(unsettled(self.claim)) if complained else Result(error=self.store_error)

    def known_counterexample(self) -> Result | None:
        replayed, proposed = self.replayed(), self.proposed()
        known = proposed or replayed
        return self.result(known) if known else None

    def refutation(self, values: Witness, method: str) -> tuple[Verdict | None, str]:
        """The verdict from a witness or a family, or else why there is none."""
        if isinstance(self.claim, AsymptoticClaim):
            from lemmacheck.engine.unnamed.settling import refuted_by

            verdict = refuted_by(self.claim, values)
            return verdict and replace(verdict, method=method), "it is not shown to defeat every constant"
        certificate = certify(self.claim, values)
        if certificate.outcome == "violated":
            return with_certificate(unsettled(self.claim), certificate, method), ""
        self.proposal = certificate if method == GIVEN else None
        return None, _WHY_NOT[certificate.outcome]

    def replayed(self) -> Verdict | None:
        try:
            self.stored = store.read(self.claim)
        except ClaimError as error:
            self.store_error = error if self.settings.save or not self.settings.fresh else None
        if not self.stored or (self.settings.fresh and not self.settings.save):
            return None
        where = shown(self.stored.path)
        if self.stored.stale:
            self.notes.append(f"The stored witness {where} is stale: the statement has changed. {_STALE_REMEDY}")
            return None
        try:
            verdict, why_not = self.refutation(self.stored.witness, f"{self.stored.method}, replayed")
        except ClaimError as error:
            self.store_error = store.unreadable(self.stored.path, f"is corrupt ({error.problem})")
            return None
        if not verdict:
            self.broken_witness = f"The stored witness {where} no longer holds: {why_not}."
        return None if self.settings.fresh else verdict

    def proposed(self) -> Verdict | None:
        values = self.claim.family if isinstance(self.claim, AsymptoticClaim) else self.claim.witness
        if values is None:
            return None
        if isinstance(self.claim, TextClaim):
            values = self.claim.completed(values)
        verdict, why_not = self.refutation(values, GIVEN)
        if not verdict and not (self.proposal and self.proposal.outcome == "undefined"):
            self.bad_proposal = f"The proposed witness is no counterexample: {why_not}."
        return verdict

    def result(self, verdict: Verdict) -> Result:
        outdated = self.stored is not None and (self.stored.stale or bool(self.broken_witness))
        can_save = verdict.kind == "refuted" and not self.store_error and store.path_of(self.claim) is not None
        once_saved = ""
        if self.settings.save and can_save and (outdated or not self.stored):
            once_saved = "Replaced the stale witness in" if outdated else "Saved the witness to"
        notes, complaints = ([], []) if once_saved else (self.notes, [self.broken_witness])
        complaints = [complaint for complaint in (*complaints, self.bad_proposal) if complaint]
        tables = tables_of(self.claim, verdict.certificate) if verdict.certificate else ()
        verdict = replace(verdict, notes=(*verdict.notes, *notes), complaints=tuple(complaints), tables=tables)
        return Result(verdict, self.store_error, once_saved=once_saved)
