"""Finds where a false claim fails by the most."""

import contextlib

import numpy as np

from lemmacheck.budget import Budget, OutOfBudget
from lemmacheck.certify import Certificate, approximate
from lemmacheck.claims import TextClaim
from lemmacheck.findings import Findings
from lemmacheck.lowering import lower
from lemmacheck.search import optimisers, search
from lemmacheck.search.explorer import Explorer
from lemmacheck.search.shrinking import structural_integers
from lemmacheck.search.snapping import FULL

_ROUNDS = 6
# The optimisers stop at a negative score, so margins are moved up from [-1, 1].
_SHIFT = 1 + 1e-9


def largest_violation(claim: TextClaim, budget: Budget, seed: int = 0) -> Certificate | None:
    """The certified point with the largest relative violation found, at the sizes where the claim first fails.

    None if no counterexample is found. It never raises OutOfBudget.
    """
    findings, best = Findings(), None
    with contextlib.suppress(OutOfBudget):
        for cost in search(claim, findings, seed):
            if best := findings.refutation:
                break
            budget.spend(cost)
        if best:
            for best in _worse(claim, best, budget, np.random.default_rng(seed)):  # noqa: B007, B020
                pass
    return best


def _worse(claim: TextClaim, known: Certificate, budget: Budget, rng: np.random.Generator):
    instance = lower(claim.statement, structural_integers(claim, known))
    explorer = Explorer(claim, instance, Findings(), rng)
    if not explorer.layout.size:
        return
    home, log = explorer.home, explorer.log
    point = explorer.layout.joined({v.name: approximate(known.witness[v.name]) for v in instance.variables})
    first = home.batch(np.zeros((len(point), 1)), point[:, None])
    best, least = first.latents, min(first.scores[0], 0)

    def objective(latents: np.ndarray, careful: bool = True) -> np.ndarray:
        before, scores = log.spent, home(latents, careful)
        budget.spend(log.spent - before + 0.1)
        return scores + _SHIFT * (scores < 0) + _SHIFT * (scores >= 0)

    for turn in range(_ROUNDS):
        starts = np.column_stack([best, explorer.starts(home, 6, turn)])
        run = optimisers.evolve(objective, starts, home.placer.ends[:, None], 96, rng)
        if turn % 3:
            run = (
                optimisers.adapt(objective, best[:, 0], 0.3, 24, rng)
                if turn % 3 == 2
                else optimisers.descend(objective, starts, 60)
            )
        batch = home.batch(_finished(run))
        column = int(batch.scores.argmin())
        if batch.scores[column] < least * (1 + 1e-6):
            for digits in (8, FULL):
                found = explorer.judge.near(batch.points[:, column], digits)
                if found and found.outcome == "violated":
                    best, least = batch.latents[:, [column]], batch.scores[column]
                    yield found
                    break


def _finished(run: optimisers.Run) -> np.ndarray:
    while True:
        try:
            next(run)
        except StopIteration as end:
            return end.value[0]
