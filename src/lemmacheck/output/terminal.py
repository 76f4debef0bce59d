"""What a run prints beside its verdicts: totals, errors, annotations, and how to check a claim again."""

import os
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from lemmacheck.claims.description import failures, labelled, plain, witness_lines
from lemmacheck.claims.verdict import Verdict
from lemmacheck.engine.settings import Settings
from lemmacheck.errors import ClaimError
from lemmacheck.output.findings import Review

_WIDTH, _MOST_FINDINGS = 110, 15


def reproduction(verdict: Verdict, settings: Settings) -> str:
    """The command that checks this claim again, safe to paste into a shell."""
    file = str(verdict.file)
    words = ["lemmacheck", "check", f"./{file}" if file.startswith("-") else file]
    words += [f"-k{verdict.id}"] if verdict.id.startswith("-") else ["-k", verdict.id]
    for option in ("seconds", "effort", "seed"):
        if (value := getattr(settings, option)) != getattr(Settings, option):
            words += [f"--{option}", f"{value:g}" if isinstance(value, float) else str(value)]
    return plain(shlex.join(words + ["--fresh"] * settings.fresh))


def summary(verdicts: Sequence[Verdict], errors: int, seconds: float) -> str:
    if not verdicts and not errors:
        return "No claim was checked."
    counts = ", ".join(f"{count} {kind}" for kind, count in Counter(v.kind for v in verdicts).most_common())
    unexpected = sum(not verdict.as_expected for verdict in verdicts)
    outcome = [f"{unexpected} not as expected"] if unexpected else []
    outcome += [f"{errors} error{'s' * (errors > 1)}"] if errors else []
    checked = f"{len(verdicts)} claim{'s' * (len(verdicts) != 1)} in {seconds:.1f} s"
    return f"{checked}{f' ({counts})' if counts else ''}: {', '.join(outcome) or 'all as expected'}."


def findings(reviews: Sequence[Review]) -> Iterator[str]:
    """A line for each result that fails, since a failure that was expected is printed nowhere else."""
    for review in (review for review in reviews if review.failing):
        yield from ("", plain(f"# {review.suite.title}"))
        for caveat in review.suite.caveats:
            yield from textwrap.wrap(plain(caveat), _WIDTH, initial_indent="  | ", subsequent_indent="  | ")
        for group in review.failing[:_MOST_FINDINGS]:
            names = [entry.name for entry in group.findings if entry.name != group.name]
            claims = ", ".join(names[:2]) + f" and {len(names) - 2} more" * (len(names) > 2)
            yield plain(f"  - {group.name}: {group.outcome}" + f" ({claims})" * bool(names))
        if (rest := len(review.failing) - _MOST_FINDINGS) > 0:
            yield f"  - and {rest} more"
    yield from (
        "",
        "For readings and witnesses add -v, or -k ID for one claim. `lemmacheck report` writes them all up.",
    )


def annotation(message: str, file: str | None, line: int | None, title: str, level: str = "error") -> str:
    """A GitHub Actions command that shows the message at the claim's line."""

    def escaped(text: str, also: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else plain(c) for c in text)

    # GitHub finds the line only by a path from the top of the checkout, wherever the step runs.
    top = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    if file and (whole := Path(file).resolve()).is_relative_to(top):
        file = whole.relative_to(top).as_posix()
    where = {"file": file, "line": line, "title": title}
    properties = ",".join(f"{key}={escaped(str(value), ':,')}" for key, value in where.items() if value)
    return f"::{level} {properties}::{escaped(message)}"


def failure_annotation(verdict: Verdict, settings: Settings) -> str:
    witness = [line[1] for line in witness_lines(verdict)]
    message = "\n".join([*failures(verdict), *witness, reproduction(verdict, settings)])
    return annotation(message, verdict.file, verdict.line, f"{verdict.id}: {verdict.kind}")


def error_annotation(error: ClaimError) -> str:
    return annotation(str(error), error.file, error.line, "bad input")


def whereabouts(verdict: Verdict, settings: Settings) -> str:
    return "\n".join(
        [labelled("at", f"{verdict.file}:{verdict.line}"), labelled("reproduce", reproduction(verdict, settings))]
    )


def error_text(error: ClaimError) -> str:
    return "\n".join(map(harmless, str(error).split("\n")))


def harmless(line: str) -> str:
    """A user's words may open this line, where a CI runner looks for commands."""
    return plain(line).replace("::", ": :")
