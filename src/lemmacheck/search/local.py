"""Restarts the optimisers for ever, each time on another chart, view or branch of the goal."""

import itertools
from collections.abc import Callable, Generator, Iterator
from typing import TypeAlias

import numpy as np

from lemmacheck.search import optimisers
from lemmacheck.search.branches import branch_of
from lemmacheck.search.deflation import commutator_distance, deflated, guess_distance, square_matrices
from lemmacheck.search.explorer import Explorer
from lemmacheck.search.landscape import OUTSIDE, Batch, Gauge, Landscape
from lemmacheck.search.margins import View
from lemmacheck.search.optimisers import Objective, Run

# Starts one run, given the landscape, the objective made of it, and the number of earlier runs.
Starter: TypeAlias = Callable[[Explorer, Landscape, Objective, int], Run]
MOST_FOR_DESCENT = 300
_TIGHT_BRANCH = 1e-6
_VIEWS: tuple[View, ...] = ("sides", "absolute", "sides", "terms", "right")


def descending(explorer: Explorer) -> Iterator[None]:
    return _restarts(explorer, _descent)


def adapting(explorer: Explorer) -> Iterator[None]:
    return _restarts(explorer, _adaptation)


def evolving(explorer: Explorer) -> Iterator[None]:
    return _restarts(explorer, _evolution)


def refining(explorer: Explorer) -> Iterator[None]:
    """One descent from the best of what the explorer has inherited, and a few jumps from where it ends."""
    home = explorer.home
    yield from _followed(explorer, home, _descent(explorer, home, home, 0))
    explorer.inherited = [explorer.best[1]] if explorer.best else []
    yield from _followed(explorer, home, _evolution(explorer, home, home, 0))


def descending_branches(explorer: Explorer) -> Iterator[None]:
    """Ends if the goal has no branches. Those where a descent ends in an equality case are tried less often."""
    rng, instance = explorer.rng, explorer.instance
    drawn = dict.fromkeys(branch_of(instance.goal, rng) for _ in range(12))
    waits = {Gauge(instance, branch): 0.0 for branch in list(drawn)[:6] if branch is not instance.goal}
    explorer.log.spent += 0.5 + sum(0.02 * len(gauge.program.nodes) for gauge in waits)
    for turn in itertools.count(1) if waits else ():
        gauge, placer = min(waits, key=waits.__getitem__), explorer.some_placer()
        branch = Landscape(gauge, placer, explorer.log, "right" if turn % 6 else "sides")
        # Sliding all the way into an equality case is slow in many dimensions, and plain descents do that anyway.
        enough = _TIGHT_BRANCH if explorer.layout.size > 12 and turn % 5 else 0
        run = _descent(explorer, branch, branch, 1 if turn % 5 else turn, enough)
        score = yield from _followed(explorer, Landscape(explorer.gauge, placer, explorer.log), run)
        waits[gauge] += 1 if _TIGHT_BRANCH < score < 1 else 5


def avoiding_commuting(explorer: Explorer) -> Iterator[None]:
    """For claims on several matrices, which tend to be tight where these commute. Ends for other claims."""
    if len(square_matrices(explorer.layout)) < 2:
        return
    home, rng, size = explorer.home, explorer.rng, explorer.layout.size
    distance = commutator_distance(explorer.layout, explorer.instance.goal)
    for floor in itertools.cycle((1e-10, 1e-11, 1e-7, 1e-12, 1e-4)):
        batch = explorer.sampled(home, "moderate", 0.1)
        trusted = bool(np.mean(batch.scores < OUTSIDE) > 0.95)
        objective = _charged(explorer, deflated(home, distance, floor, trusted), 4e-5 * size**2)
        start = batch.latents[:, [objective(batch.latents).argmin()]]
        start, _ = yield from optimisers.descend(objective, start, 20, coarse=True)
        # The descent stalls where eigenvalues cross.
        yield from _followed(explorer, home, optimisers.adapt(objective, start[:, 0], 0.2, 48, rng))


def _descent(explorer: Explorer, landscape: Landscape, objective: Objective, turn: int, enough: float = 0) -> Run:
    size = explorer.layout.size
    # Where fixed costs dominate, as in a long product of small matrices, further starts are almost free.
    crowd = landscape.affordable(max(0.4, 5 * landscape.gauge.bare.overhead), 1, 4096) // (2 * size + 9)
    count = max(1, min(16 * (1 + turn // 2), crowd, 20_000 // size**2))
    starts, charged = explorer.starts(landscape, count, turn), _charged(explorer, objective, 3e-6 * count * size**2)
    return optimisers.descend(charged, starts, 30 + 5 * size, objective is not landscape and size > 16, enough)


def _adaptation(explorer: Explorer, landscape: Landscape, objective: Objective, turn: int) -> Run:
    start, brood = explorer.starts(landscape, 1, turn + 2)[:, 0], landscape.affordable(0.1, 30, 72)
    charged = _charged(explorer, objective, 4e-5 * len(start) ** 2)
    return optimisers.adapt(charged, start, explorer.rng.choice([0.1, 0.5, 1]), brood, explorer.rng)


def _evolution(explorer: Explorer, landscape: Landscape, objective: Objective, turn: int) -> Run:
    brood = min(landscape.affordable(0.3, 24, 384 * (1 + turn // 2)), max(24, 8000 // explorer.layout.size))
    starts = explorer.starts(landscape, max(2, brood // 24), turn + 2 * (not explorer.inherited))
    charged = _charged(explorer, objective, 0.1 + 7e-5 * brood * len(starts))
    return optimisers.evolve(charged, starts, landscape.placer.ends[:, None], brood, explorer.rng)


def _charged(explorer: Explorer, objective: Objective, steps: float) -> Objective:
    """The objective, with the optimiser's own work counted at each call."""

    def counted(latents: np.ndarray, careful: bool = True) -> np.ndarray:
        explorer.log.spent += 0.06 + steps
        return objective(latents, careful)

    return counted


def _restarts(explorer: Explorer, starter: Starter) -> Iterator[None]:
    rng, log = explorer.rng, explorer.log
    for turn in itertools.count():
        placer = explorer.some_placer() if turn else explorer.home.placer
        landscape = Landscape(explorer.gauge, placer, log, _VIEWS[turn % len(_VIEWS)])
        objective: Objective = landscape
        tight = log.tightest
        if tight and tight.score < 1e-6 and turn > 1 and landscape.view != "absolute" and rng.random() < 0.6:
            objective = deflated(
                landscape, guess_distance(explorer.layout, tight.point, rng), 10 ** rng.uniform(-13, -8)
            )
        yield from _followed(explorer, landscape, starter(explorer, landscape, objective, turn))


def _followed(explorer: Explorer, landscape: Landscape, run: Run) -> Generator[None, None, float]:
    """Judges where the run ends in the landscape, and returns the run's own best score."""
    latents, scores = yield from run
    batch = landscape.batch(latents[:, np.argsort(scores, kind="stable")])
    explorer.keep_best(landscape, batch)
    snap(explorer, landscape, batch)
    yield
    return float(scores.min())


def snap(explorer: Explorer, landscape: Landscape, batch: Batch) -> None:
    """A strict claim may fail, and an unsolved equation hold, only at the simple point that a descent nears."""
    explorer.find_example(landscape, batch)
    inside = np.flatnonzero(batch.scores < OUTSIDE + 1e-4)
    explorer.ends_of_descents = [*explorer.ends_of_descents[-12:], *batch.points.T[inside[:4]]]
    for column, digits in itertools.product(inside[:2], (2, 4)):
        is_close = not 1e-6 < batch.scores[column] <= 1
        if is_close and not explorer.log.alarms and explorer.can_certify(0.12):
            explorer.look_at(batch.points[:, column], digits, landscape.placer.chart, "descent")
