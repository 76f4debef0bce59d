"""Compares the lowered claim, which search and the provers work on, with the judge.

The points are ordinary ones and edges such as 0 and 1, at small sizes, inside and outside the assumptions. The judge's
rulings are findings like any other, so this also finds counterexamples at which the lowered claim has no value.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lemmacheck.claims.certify import certify, disagree, ruling_on
from lemmacheck.claims.claim import TextClaim
from lemmacheck.claims.trials import Trial, try_point
from lemmacheck.errors import ClaimError
from lemmacheck.lowering import NeedsValue, lower
from lemmacheck.search.charts import plan
from lemmacheck.search.findings import Findings
from lemmacheck.search.snapping import Snapper
from lemmacheck.terms import graph
from lemmacheck.terms.exact import PRECISIONS
from lemmacheck.terms.instance import Instance

_METHOD = "edge points"
_EDGES, _ORDINARY = (0, 0, 1, -1, 0.5, 2), (0.3, 0.7, 1.2, 1.9, -0.4, -1.3, 2.6, 0.1)
_SIZES = ((2, 3, 4), (1,), (3, 2, 1), (2,), (3,), (0, 1), (5, 4), (8,))
_LOWERING_STEPS, _MOST_INSTANCES, _MOST_STEPS = 20_000, 3, 12


def compare_with_judge(claim: TextClaim, findings: Findings, seed: int) -> float:
    """Returns the steps that it took."""
    rng, spent = np.random.default_rng(seed), 0.0
    for instance in _instances(claim):
        snapper, nodes = Snapper(instance), graph.order([*instance.assumptions, instance.goal])
        # Floats do not see where an integral or a series diverges, so these points are worth their higher cost.
        most_steps = _MOST_STEPS * (12 if any(node.op in ("integral", "estimate") for node in nodes) else 1)
        # Points that are only of the right types, and points that are built to meet the assumptions.
        charts = [plan(instance.variables, []), snapper.chart] if instance.assumptions else [snapper.chart]
        for wish, chart in zip(_wishes(snapper.layout.size, bool(instance.doubted), rng), itertools.cycle(charts)):
            if trial := snapper.near(wish, 3, chart, most_bits=PRECISIONS[0]):
                _compare(claim, instance, trial, findings)
            if findings.refutation or findings.disagreement or spent + 3 * snapper.spent > most_steps:
                return spent + 3 * snapper.spent
        spent += instance.effort + 3 * snapper.spent
    return spent


def _wishes(size: int, is_doubted: bool, rng: np.random.Generator) -> Iterator[np.ndarray]:
    yield rng.choice(_ORDINARY, size)
    if size:
        yield rng.choice(_ORDINARY, size)
        yield from (np.zeros(size), np.ones(size))
        # A doubted assumption may hold only on edges, where nothing else looks.
        yield from (rng.choice(_EDGES, size) for _ in range(24 if is_doubted else 2))


def _instances(claim: TextClaim) -> Iterator[Instance]:
    names, seen, count = list(claim.structure), [], 0
    for sizes in _SIZES:
        if (fixed := {name: sizes[i % len(sizes)] for i, name in enumerate(names)}) in seen:
            continue
        seen.append(fixed)
        try:
            instance = lower(claim.statement, fixed, most_steps=_LOWERING_STEPS)
        except (ClaimError, NeedsValue):
            continue
        if not instance.is_empty:
            yield instance
            if (count := count + 1) == _MOST_INSTANCES:
                return


def _compare(claim: TextClaim, instance: Instance, trial: Trial, findings: Findings) -> None:
    try:
        certificate = certify(claim, trial.witness, most_bits=PRECISIONS[trial.outcome in ("violated", "undefined")])
        lowered, written = trial.outcome, certificate.outcome
        if lowered == "outside" and claim.statement.auxiliary:
            # It may only be that the added variables do not fit the others.
            lowered = "undecided"
        if lowered == written == "outside" and not claim.written.has_tables:
            lowered = try_point(replace(instance, assumptions=()), trial.witness, PRECISIONS[0]).outcome
            written = ruling_on(claim, trial.witness, PRECISIONS[0], on_goal_alone=True).outcome
            written = "undecided" if "outside" in (lowered, written) else written
    except ClaimError:
        return
    if disagree(claim, lowered, written) and not (lowered == "outside" and instance.doubted):
        findings.disagreement = f"{trial.witness} is {written} as written, and {lowered} as lowered"
    findings.record(certificate, _METHOD)
