"""`lemmacheck explain`: what a true claim needs and where it is tight; how a false one fails and what would mend it."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from lemmacheck.budget import OutOfBudget
from lemmacheck.claims.claim import Claim, TextClaim
from lemmacheck.claims.verdict import EXPECTATIONS, Insight, Verdict
from lemmacheck.engine.checking import Check, Result
from lemmacheck.engine.explain import failures, repairs, strengths
from lemmacheck.engine.explain.probes import Prober
from lemmacheck.engine.settings import Settings

# How many times a claim's own effort an explanation may take.
EFFORT = 12


def explain(
    claim: Claim, settings: Settings, report: Callable[[Result], None], *, only_repairs: bool = False
) -> Result:
    prober = Prober(claim, settings, EFFORT) if isinstance(claim, TextClaim) else None
    result = Check(claim, replace(settings, seconds=settings.seconds and settings.seconds / 3)).run(report)
    if not (verdict := result.verdict):
        return result
    if prober:
        prober.remember(verdict)
    with contextlib.suppress(OutOfBudget):
        for insight in _repairs(prober, verdict) if prober and only_repairs else _insights(prober, verdict):
            verdict = replace(verdict, insights=(*verdict.insights, insight))
            report(replace(result, verdict=verdict))
        return replace(result, verdict=verdict)
    return replace(result, verdict=replace(verdict, notes=(*verdict.notes, "The time ran out before the end.")))


def _insights(prober: Prober | None, verdict: Verdict) -> Iterator[Insight]:
    if not prober:
        yield Insight("limit", "Only a claim in the claim language can be taken apart; a Python claim is code.")
        return
    if verdict.kind in EXPECTATIONS["holds"]:
        yield from strengths.assumptions(prober)
        yield from strengths.sharp_constant(prober)
        yield from strengths.tightness(prober)
    elif verdict.kind in ("refuted", "undefined") and not verdict.family:
        yield from failures.least_size(prober, verdict)
        yield from failures.worst_violation(prober, verdict)
        yield from failures.at_typical_values(prober)
        yield from strengths.sharp_constant(prober)
        yield from _repairs(prober, verdict)
    elif verdict.kind in ("vacuous", "untested"):
        yield from failures.conflicts(prober)
    else:
        yield from failures.at_typical_values(prober)
        yield from _repairs(prober, verdict)


def _repairs(prober: Prober, verdict: Verdict) -> Iterator[Insight]:
    is_a_point = verdict.certificate and not verdict.family
    return (repairs.proposals if is_a_point else repairs.bounded_variables)(prober, verdict)
