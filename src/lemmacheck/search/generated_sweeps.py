"""Plain sampling of one traced structure. It has no set-up to pay for, so it can afford to visit many."""

from collections.abc import Iterator, Mapping

import numpy as np

from lemmacheck.claims.claim import Claim
from lemmacheck.claims.python.choices import Reals
from lemmacheck.claims.python.claims import Trace
from lemmacheck.search.findings import Findings
from lemmacheck.search.landscape import Gauge, Log
from lemmacheck.search.snapping import nominate
from lemmacheck.terms import graph
from lemmacheck.terms.floats import Program

# Entries in the largest array of a batch: enough to hide Python's overhead, and few enough to stay in the cache.
_BATCH_ENTRIES, _LARGEST_BATCH, _CLOSER_LOOKS = 40_000, 2048, 16


def tracing_cost(trace: Trace) -> float:
    nodes = graph.order([trace.instance.goal, *trace.instance.assumptions])
    return 0.3 + sum([0.03 + node.size / 4000 for node in nodes])


def sweep(
    claim: Claim,
    trace: Trace,
    reals: Mapping[str, Reals],
    findings: Findings,
    rng: np.random.Generator,
    figures: dict[str, float],
) -> Iterator[float]:
    """Endless batches. Raises each of `figures` to the largest value that it takes at an admissible point."""
    gauge = Gauge(trace.instance, trace.instance.goal)
    program = Program([gauge.assumed, gauge.goal, *(node for _, node in trace.figures)])
    size = int(np.clip(_BATCH_ENTRIES // max(1, *(node.size for node in program.nodes)), 8, _LARGEST_BATCH))
    drawing = sum(0.03 + 1e-5 * size * (3 + np.prod(choice.shape)) for choice in reals.values())
    while True:
        log = Log(spent=0.05 + drawing + program.overhead + program.per_point * size)
        points = {name: choice.sample(rng, size) for name, choice in reals.items()}
        values = program.run(points)
        admissible = np.broadcast_to(values[gauge.assumed] == 1, size)
        flat = np.concatenate([np.zeros((0, size)), *(x.reshape(-1, size) for x in points.values())])
        findings.coverage.add(trace.instance.fixed, [flat[:, admissible & (values[gauge.goal] == 1)]])
        for name, node in trace.figures:
            note_figure(figures, name, np.where(admissible, values[node], np.nan))
        if (failing := np.flatnonzero(admissible & (values[gauge.goal] == 0))[:_CLOSER_LOOKS]).size:
            # Most failures of a tight claim are rounding, which the gauge tells apart.
            points = {name: x[..., failing] for name, x in points.items()}
            with np.errstate(all="ignore"):
                scores = gauge.scores(points, failing.size, "sides", log, careful=True)
            if scores.min() < 0:
                worst = {name: x[..., scores.argmin()] for name, x in points.items()}
                nominate(trace.instance, worst, findings, "sampling")
                log.spent += 10 * tracing_cost(trace)
        yield float(log.spent)


def note_figure(figures: dict[str, float], name: str, values: np.ndarray) -> None:
    if (finite := values[np.isfinite(values)]).size:
        figures[name] = max(figures.get(name, -np.inf), float(finite.max()))
