"""Checks many claims, some at a time, and saves the witnesses that they find."""

import contextlib
import functools
import importlib
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from lemmacheck.claims import store
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.files import shown
from lemmacheck.engine.checking import MORE_TIME, Check, Result
from lemmacheck.engine.dependencies import in_context, lemmas_for, prerequisites, stages
from lemmacheck.engine.schedule import unsettled
from lemmacheck.engine.settings import Settings
from lemmacheck.engine.workers import OUT_OF_TIME, Outcome, Task, is_safe_to_fork, run_isolated
from lemmacheck.errors import ClaimError

Mode: TypeAlias = Literal["check", "replay", "explain", "repair"]
# Time to finish the turn in hand and to shrink, after which a worker is killed.
GRACE_SECONDS = 0.7
_PRELOADING = "lemmacheck.engine.preloading"
_IMPORTS = (_PRELOADING, "lemmacheck.engine.workers.sending")


def preload() -> None:
    """Imports once what each forked worker would otherwise import for itself."""
    if _PRELOADING not in sys.modules and is_safe_to_fork():
        importlib.import_module(_PRELOADING)


def run_claims(
    claims: Sequence[Claim], settings: Settings, *, mode: Mode = "check", known: dict[Claim, Result] | None = None
) -> Generator[tuple[int, Result], None, None]:
    """Yields each claim's position and result, as soon as it and the claims that it rests on have finished.

    Those are checked too, if they are not among the claims. `known` holds results between calls.
    """
    known = {} if known is None else known
    needs = [list(dict.fromkeys([claim, *prerequisites(claim)])) for claim in claims]
    todo = [claim for claim in dict.fromkeys(other for group in needs for other in group[::-1]) if claim not in known]
    if len(todo) > 3 and mode != "replay":
        preload()
    waiting: dict[Claim, list[int]] = {}

    def finished(positions: Iterable[int]) -> Iterator[tuple[int, Result]]:
        for position in positions:
            if missing := next((other for other in needs[position] if other not in known), None):
                waiting.setdefault(missing, []).append(position)
            else:
                claim = claims[position]
                yield position, _saved(claim, in_context(claim, known))

    yield from finished(range(len(claims)))
    asked = set(claims)

    def task(claim: Claim) -> tuple[Task, float]:
        own = replace(settings, lemmas=lemmas_for(claim, known))
        return _task(claim, own, mode if mode == "replay" or claim in asked else "check")

    imports = list(_IMPORTS)
    if not all(isinstance(claim, TextClaim) for claim in todo):
        imports += [name for name in ("hypothesis.strategies", "torch") if name in sys.modules]
    for stage in stages(todo, known):
        outcomes = run_isolated(map(task, stage), settings.jobs, imports, timed=settings.timed)
        with contextlib.closing(outcomes):
            for outcome in outcomes:
                known[stage[outcome.index]] = _result(stage[outcome.index], outcome, settings)
                yield from finished(waiting.pop(stage[outcome.index], []))


def run_stream(claims: Iterable[TextClaim], settings: Settings) -> Iterator[tuple[Claim, Result]]:
    """Checks claims that rest on no others. Each is asked for when a worker is free, so that making it overlaps."""
    taken: list[Claim] = []

    def tasks() -> Iterator[tuple[Task, float]]:
        for claim in claims:
            taken.append(claim)
            yield _task(claim, settings, "check")

    # After each fork, a process that goes on working would have to copy its memory again.
    outcomes = run_isolated(tasks(), settings.jobs, _IMPORTS, timed=settings.timed, may_fork=False)
    with contextlib.closing(outcomes):
        for outcome in outcomes:
            yield taken[outcome.index], _result(taken[outcome.index], outcome, settings)


def _task(claim: Claim, settings: Settings, mode: Mode) -> tuple[Task, float]:
    if mode in ("explain", "repair"):
        from lemmacheck.engine.explain import EFFORT, explain

        task = functools.partial(explain, claim, settings, only_repairs=mode == "repair")
        return task, settings.time_limit(claim.effort * EFFORT) + GRACE_SECONDS
    check = Check(claim, settings)
    return check.replay if mode == "replay" else check.run, settings.time_limit(claim.effort) + GRACE_SECONDS


def run_claim(claim: Claim, settings: Settings) -> Result:
    ((_, result),) = run_claims([claim], settings)
    return result


def _result(claim: Claim, outcome: Outcome, settings: Settings) -> Result:
    if outcome.error:
        return Result(error=outcome.error.within(claim.file, claim.line, claim.id if claim.file else None))
    if outcome.fault:
        return Result(fault=f"[{claim.id}] {outcome.fault}")
    result: Result = outcome.value or Result(unsettled(claim), is_provisional=True)
    if not (verdict := result.verdict):
        return result
    result = replace(result, verdict=replace(verdict, seconds=outcome.seconds))
    if not outcome.stopped:
        return result
    cause = f"The work {outcome.stopped}. This is only what was known by then."
    if outcome.stopped != OUT_OF_TIME:
        return result.cut_short(cause, fails=True)
    # A long shrinking, or the last look for a point against a proof, may be ended by the clock without harm.
    remedy = MORE_TIME if settings.seconds is None else "Raise --seconds, or leave it out."
    return result.cut_short(f"{cause} {remedy}", fails=result.is_provisional and not verdict.is_settled)


def _saved(claim: Claim, result: Result) -> Result:
    if not (result.once_saved and result.verdict):
        return result
    try:
        note = f"{result.once_saved} {shown(store.write(claim, result.verdict))}."
    except ClaimError as error:
        return replace(result, error=error)
    return replace(result, verdict=replace(result.verdict, notes=(*result.verdict.notes, note)))
