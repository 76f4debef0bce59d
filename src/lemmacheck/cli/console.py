"""Runs claims for a command, and prints their results in order as they come."""

import json
import os
import sys
import time
from collections.abc import Sequence

from lemmacheck.claims import description
from lemmacheck.claims.claim import Claim
from lemmacheck.engine.checking import Result
from lemmacheck.engine.running import Mode, run_claims
from lemmacheck.engine.settings import Settings
from lemmacheck.errors import ClaimError
from lemmacheck.output import terminal

INTERRUPTED = 130
_MOST_IN_FULL = 8


class Console:
    def __init__(self, settings: Settings, *, as_json: bool = False, verbose: bool = False) -> None:
        self.settings, self.as_json, self.verbose = settings, as_json, verbose
        self.colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self.annotate = os.environ.get("GITHUB_ACTIONS") == "true" and not as_json
        self.results: list[tuple[Claim | None, Result]] = []
        self.interrupted = False
        self.started = time.monotonic()

    def run(self, entries: Sequence[Claim | ClaimError], *, mode: Mode = "check") -> None:
        claims = [entry for entry in entries if isinstance(entry, Claim)]
        self.verbose |= len(claims) <= _MOST_IN_FULL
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
                self.progress(claims, shown, shown + len(waiting))
        except KeyboardInterrupt:
            self.interrupted = True
        finally:
            results.close()
            self.progress([], 0, 0)
        for index in sorted(waiting):
            self.show(claims[index], waiting[index])

    def progress(self, claims: Sequence[Claim], oldest: int, done: int) -> None:
        if sys.stderr.isatty():
            line = (
                f"[{done}/{len(claims)}] checking {description.plain(claims[oldest].id)}" if done < len(claims) else ""
            )
            print(f"\r\033[K{line[:78]}", end="", file=sys.stderr, flush=True)

    def show(self, claim: Claim | None, result: Result) -> None:
        self.results.append((claim, result))
        if (verdict := result.verdict) and claim and not self.as_json:
            brief = verdict.as_expected and not self.verbose
            print(description.describe(verdict, note=claim.note, brief=brief, colour=self.colour))
            if verdict.file and not verdict.as_expected:
                print(terminal.whereabouts(verdict, self.settings))
                if self.annotate:
                    print(terminal.failure_annotation(verdict, self.settings))
            sys.stdout.flush()
        if result.error:
            print(terminal.error_text(result.error), file=sys.stderr)
            if self.annotate:
                print(terminal.error_annotation(result.error))
        if result.fault:
            print(f"lemmacheck has a fault; please report it with the claim.\n{result.fault}", file=sys.stderr)

    def finish(self, *, summarise: bool = True) -> int:
        """Prints the JSON document or the summary, and returns the exit status."""
        results = [result for _, result in self.results]
        verdicts = [result.verdict for result in results if result.verdict]
        errors = [str(result.error or result.fault) for result in results if result.error or result.fault]
        if self.as_json:
            document = {"schema": 1, "claims": [verdict.as_json() for verdict in verdicts]}
            print(json.dumps(document | ({"errors": errors} if errors else {}), indent=1))
        elif summarise and (verdicts or not errors):
            print("\n" + terminal.summary(verdicts, len(errors), time.monotonic() - self.started))
        if self.interrupted:
            print("Interrupted: the other claims were not checked.", file=sys.stderr)
        return INTERRUPTED if self.interrupted else max((result.status for result in results), default=0)
