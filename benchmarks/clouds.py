"""Samples a second on a 20-point cloud: a Python claim through the real search, against plain Hypothesis.

Run: python benchmarks/clouds.py
"""

import hypothesis
import numpy as np
from hypothesis.extra.numpy import arrays
from timing import side_by_side

from lemmacheck import claim
from lemmacheck.engine.settings import DEFAULT_STEPS
from lemmacheck.generators import labelled_clouds
from lemmacheck.search import search
from lemmacheck.search.findings import Findings
from lemmacheck.search.generated_draws import isolated

POINTS, DIMENSION, EXAMPLES, TARGET = 20, 2, 500, 50


def excess(labels, distances):
    h = np.where(labels[:, None] != labels, distances, np.inf).min(axis=1)
    return abs(h[:, None] - h) - distances


@claim(cloud=labelled_clouds(n=POINTS, d=DIMENSION))
def margin_is_one_lipschitz(cloud):
    return excess(cloud.labels, cloud.distances) <= 0


def by_lemmacheck():
    """The admissible clouds that search evaluates at the default effort, tracing and certifying included."""
    findings, spent = Findings(), 0
    turns = search(margin_is_one_lipschitz, findings, seed=0)
    while spent < DEFAULT_STEPS / 2:
        spent += next(turns)
    assert not findings.refutation
    return findings.admissible


def by_hypothesis():
    """The same NumPy code on Hypothesis's own arrays. It needs a tolerance, and tests no cloud with one label."""
    tested = []

    @hypothesis.seed(0)
    @hypothesis.settings(max_examples=EXAMPLES, database=None, deadline=None)
    @hypothesis.given(
        arrays(float, (POINTS, DIMENSION), elements=hypothesis.strategies.floats(-1000, 1000)), arrays(bool, POINTS)
    )
    def holds(points, labels):
        hypothesis.assume(labels.any() and not labels.all())
        tested.append(excess(labels, np.linalg.norm(points[:, None] - points, axis=2)).max())
        assert tested[-1] <= 1e-9

    with isolated():
        holds()
    return len(tested)


def main():
    timings = side_by_side({"lemmacheck": by_lemmacheck, "Hypothesis": by_hypothesis})
    rates = {name: timing.result / timing.cpu for name, timing in timings.items()}
    for name, rate in rates.items():
        print(f"{name:10} {rate:10,.0f} samples a second of CPU ({timings[name].result:,} samples)")
    ratio = rates["lemmacheck"] / rates["Hypothesis"]
    print(f"ratio      {ratio:10.0f} (target {TARGET})")
    return int(ratio < TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
