"""Runs claims for a command, and prints their results in order as they come."""

import json
import os
import sys
import time
from collections.abc import Iterator, Sequence

from lemmacheck.claims import description
from lemmacheck.claims.claim import Claim
from lemmacheck.claims.verdict import Verdict
from lemmacheck.engine.checking import Result
from lemmacheck.engine.running import Mode, run_claims
from lemmacheck.engine.settings import Settings
from lemmacheck.errors import ClaimError
from lemmacheck.output import terminal
from lemmacheck.output.claim_findings import reviews_of

INTERRUPTED = 130
# Past the first count only what is not as expected is given in full, and past the second nothing else is listed.
_MOST_IN_FULL, _MOST_LISTED = 8, 40
_SECONDS_BETWEEN_LOG_LINES = 30


class Console:
    def __init__(self, settings: Settings, *, as_json: bool = False, verbose: bool = False) -> None:
        self.settings, self.as_json, self.verbose = settings, as_json, verbose
        self.colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self.annotate = os.environ.get("GITHUB_ACTIONS") == "true" and not as_json
        self.results: list[tuple[Claim | None, Result]] = []
        self.interrupted = False
        self.started = self.logged = time.monotonic()
        self.lists_all, self.failures, self.remarks = True, 0, 0

    @property
    def checked(self) -> list[tuple[Claim, Verdict]]:
        return [(claim, result.verdict) for claim, result in self.results if claim and result.verdict]

    def run(self, entries: Sequence[Claim | ClaimError], *, mode: Mode = "check") -> None:
        claims = [entry for entry in entries if isinstance(entry, Claim)]
        self.verbose |= len(claims) <= _MOST_IN_FULL or mode == "explain"
        self.lists_all = len(claims) <= _MOST_LISTED
        for error in (entry for entry in entries if isinstance(entry, ClaimError)):
            self.show(None, Result(error=error))
        waiting: dict[int, Result] = {}
        shown, results = 0, run_claims(claims, self.settings, mode=mode)
        try:
            self.progress(claims, 0, 0)
            for index, result in results:
                waiting[index] = result
                self.progress([], 0, 0)
                while shown in waiting:
                    shown += 1
                    self.show(claims[shown - 1], waiting.pop(shown - 1))
                # The oldest unfinished claim may only be waiting for a premise.
                later = (other for other in range(max(index, shown), len(claims)) if other not in waiting)
                self.progress(claims, next(later, shown), shown + len(waiting))
        except KeyboardInterrupt:
            self.interrupted = True
        finally:
            results.close()
            self.progress([], 0, 0)
        for index in sorted(waiting):
            self.show(claims[index], waiting[index])

    def progress(self, claims: Sequence[Claim], current: int, done: int, doing: str = "checking") -> None:
        self.status(f"[{done}/{len(claims)}] {doing} {claims[current].id}" if done < len(claims) else "")

    def status(self, line: str) -> None:
        """One line that a terminal overwrites, and that a log gets now and then."""
        if sys.stderr.isatty():
            print(f"\r\033[K{description.plain(line)[:78]}", end="", file=sys.stderr, flush=True)
        elif line and time.monotonic() > self.logged + _SECONDS_BETWEEN_LOG_LINES and not self.as_json:
            self.logged = time.monotonic()
            print(description.plain(line), file=sys.stderr, flush=True)

    def show(self, claim: Claim | None, result: Result) -> None:
        self.results.append((claim, result))
        if (verdict := result.verdict) and claim and not self.as_json:
            for line in self.lines(claim, verdict):
                print(line)
            sys.stdout.flush()
        if result.error:
            print(terminal.error_text(result.error), file=sys.stderr)
            if self.annotate:
                print(terminal.error_annotation(result.error))
        if result.fault:
            print(f"lemmacheck has a fault; please report it with the claim.\n{result.fault}", file=sys.stderr)

    def lines(self, claim: Claim, verdict: Verdict) -> Iterator[str]:
        text = description.describe(verdict, note=claim.note, colour=self.colour)
        headline = text.partition("\n")[0]
        if not verdict.as_expected:
            self.failures += 1
            if self.verbose or self.failures <= _MOST_IN_FULL:
                yield text
                yield from [terminal.whereabouts(verdict, self.settings)] if verdict.file else []
            else:
                yield f"{headline}  {description.plain(f'{verdict.file}:{verdict.line}')}"
            yield from [terminal.failure_annotation(verdict, self.settings)] if self.annotate and verdict.file else []
        elif self.verbose:
            yield text
        elif self.lists_all:
            yield from (headline, *(description.labelled("remark", note) for note in verdict.notes))
        elif notes := [note for note in verdict.notes if not (claim.links and note.startswith("The chain"))]:
            self.remarks += 1
            yield from [description.plain(f"note: [{claim.id}] {' '.join(notes)}")] * (self.remarks <= _MOST_IN_FULL)

    def finish(self, *, summarise: bool = True) -> int:
        """Prints the JSON document or the summary, and returns the exit status."""
        results = [result for _, result in self.results]
        verdicts = [result.verdict for result in results if result.verdict]
        errors = [str(result.error or result.fault) for result in results if result.error or result.fault]
        if self.as_json:
            document = {"schema": 1, "claims": [verdict.as_json() for verdict in verdicts]}
            print(json.dumps(document | ({"errors": errors} if errors else {}), indent=1))
        elif summarise and (verdicts or not errors):
            if self.remarks > _MOST_IN_FULL:
                print(f"note: {self.remarks - _MOST_IN_FULL} more claims have remarks.")
            if not self.verbose:
                print("\n".join(terminal.findings(reviews_of(self.checked))))
            print("\n" + terminal.summary(verdicts, len(errors), time.monotonic() - self.started))
        if self.interrupted:
            print("Interrupted: the other claims were not checked.", file=sys.stderr)
        return INTERRUPTED if self.interrupted else max((result.status for result in results), default=0)
