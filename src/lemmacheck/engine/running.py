"""Checks many claims, some at a time, and saves the witnesses that they find."""

import contextlib
import functools
import importlib
import pkgutil
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from lemmacheck.claims import store
from lemmacheck.claims.claim import Claim
from lemmacheck.engine.checking import Check, Result
from lemmacheck.engine.dependencies import in_context, prerequisites
from lemmacheck.engine.settings import Settings
from lemmacheck.engine.workers import Outcome, Task, run_isolated
from lemmacheck.errors import ClaimError

Mode: TypeAlias = Literal["check", "replay", "explain"]
# Time to finish the turn in hand and to shrink, after which a worker is killed.
GRACE_SECONDS = 0.7


@functools.cache
def preload() -> None:
    """Imports once what each worker would otherwise import for itself."""
    for name in ("scipy.special", "scipy.optimize", "z3"):
        importlib.import_module(name)
    for name in ("search", "prove", "engine.unnamed"):
        package = importlib.import_module(f"lemmacheck.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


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
    tasks = (_task(claim, settings, "check" if mode == "explain" and claim not in asked else mode) for claim in todo)
    with contextlib.closing(run_isolated(tasks, settings.jobs)) as outcomes:
        for outcome in outcomes:
            known[todo[outcome.index]] = _result(todo[outcome.index], outcome)
            yield from finished(waiting.pop(todo[outcome.index], []))


def _task(claim: Claim, settings: Settings, mode: Mode) -> tuple[Task, float]:
    if mode == "explain":
        from lemmacheck.engine.explain import EFFORT, explain

        return functools.partial(explain, claim, settings), settings.time_limit(claim.effort * EFFORT) + GRACE_SECONDS
    check = Check(claim, settings)
    return check.replay if mode == "replay" else check.run, settings.time_limit(claim.effort) + GRACE_SECONDS


def run_claim(claim: Claim, settings: Settings) -> Result:
    ((_, result),) = run_claims([claim], settings)
    return result


def _result(claim: Claim, outcome: Outcome) -> Result:
    if outcome.error:
        return Result(error=outcome.error.within(claim.file, claim.line, claim.id if claim.file else None))
    if outcome.fault or outcome.value is None:
        return Result(fault=f"[{claim.id}] {outcome.fault or f'The work {outcome.stopped}.'}")
    result: Result = outcome.value
    if not result.verdict:
        return result
    notes = (f"The work {outcome.stopped}; this is what was known by then.",) if outcome.stopped else ()
    return replace(result, verdict=replace(result.verdict, seconds=outcome.seconds, notes=result.verdict.notes + notes))


def _saved(claim: Claim, result: Result) -> Result:
    if not (result.once_saved and result.verdict):
        return result
    try:
        note = f"{result.once_saved} {store.shown(store.write(claim, result.verdict))}."
    except ClaimError as error:
        return replace(result, error=error)
    return replace(result, verdict=replace(result.verdict, notes=(*result.verdict.notes, note)))
