"""Checks many claims, some at a time, and saves the witnesses that they find."""

import functools
import importlib
import pkgutil
from collections.abc import Generator, Sequence
from dataclasses import replace

from lemmacheck import store
from lemmacheck.checking import Check, Result
from lemmacheck.claims import Claim
from lemmacheck.errors import ClaimError
from lemmacheck.settings import Settings
from lemmacheck.workers import Outcome, run_isolated

# Time to finish the turn in hand and to shrink, after which a worker is killed.
GRACE_SECONDS = 0.7


@functools.cache
def preload() -> None:
    """Imports once what each worker would otherwise import for itself."""
    for name in ("scipy.special", "scipy.optimize", "z3"):
        importlib.import_module(name)
    for name in ("search", "smt", "prove"):
        package = importlib.import_module(f"lemmacheck.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def run_claims(
    claims: Sequence[Claim], settings: Settings, *, replay: bool = False
) -> Generator[tuple[int, Result], None, None]:
    """Yields each claim's position and result, in the order in which they finish."""
    if len(claims) > 3 and not replay:
        preload()
    checks = (Check(claim, settings) for claim in claims)
    tasks = ((c.replay if replay else c.run, settings.time_limit(c.claim.effort) + GRACE_SECONDS) for c in checks)
    for outcome in run_isolated(tasks, settings.jobs):
        yield outcome.index, _saved(claims[outcome.index], _result(claims[outcome.index], outcome))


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
