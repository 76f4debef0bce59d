"""Exact margins beside scikit-learn's nearest neighbours: time, agreement and peak memory.

The peer fits one index per class on all other points, and is credited with the faster of its two algorithms.
"""

import argparse
import tracemalloc
from functools import partial

import numpy as np
from scipy.linalg import cholesky, toeplitz
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits
from timing import side_by_side

from lemmacheck.instruments import margins

# Points, dimensions, classes, and the distance between class centres in standard deviations. Some have a variant.
SMALL = [
    (100, 2, 2, 0),
    (300, 20, 2, 2),
    (1_000, 3, 2, 2),
    (1_797, 64, 10, 4),
    (2_000, 784, 2, 4),
    (2_000, 784, 2, 4, "float32"),
]
LARGE = [
    (20_000, 2, 2, 0),
    (20_000, 2, 10, 4),
    (20_000, 3, 2, 4),
    (20_000, 8, 2, 2),
    (20_000, 8, 2, 0, "mixed Student t"),
    (20_000, 8, 2, 0, "autoregressive Student t"),
    (20_000, 32, 10, 4),
    (20_000, 784, 2, 4),
    (20_000, 784, 10, 4),
]
# Past this the peer's tree is far slower than its brute force.
MOST_TREE_DIMENSIONS = 20


def labelled_points(n, dimension, classes, separation, variant=""):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=n)
    centres = rng.normal(size=(classes, dimension)) * separation / np.sqrt(2 * dimension)
    noise = rng.standard_t(3, (n, dimension)) if variant.endswith("Student t") else rng.normal(size=(n, dimension))
    if variant.startswith("mixed"):
        noise = noise @ rng.normal(size=(dimension, dimension))
    if variant.startswith("autoregressive"):
        noise = noise @ cholesky(toeplitz(0.9 ** np.arange(dimension)))
    return (centres[labels] + noise).astype(np.float32 if variant == "float32" else np.float64), labels


def scikit_learn_margins(points, labels, algorithm):
    result = np.empty(len(points))
    for label in np.unique(labels):
        own = labels == label
        index = NearestNeighbors(n_neighbors=1, algorithm=algorithm).fit(points[~own])
        result[own] = index.kneighbors(points[own])[0][:, 0]
    return result


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare(case, rounds, clock):
    """Print one row of the table, and return whether it meets the targets."""
    points, labels = labelled_points(*case)
    algorithms = ["brute", "kd_tree"] if points.shape[1] <= MOST_TREE_DIMENSIONS else ["brute"]
    ours = partial(margins, points, labels)
    peers = {name: partial(scikit_learn_margins, points, labels, name) for name in algorithms}
    timings = side_by_side({"ours": ours, **peers}, rounds=rounds)
    seconds = {name: getattr(timing, clock) for name, timing in timings.items()}
    peer = min(algorithms, key=seconds.get)
    difference = np.abs(timings["ours"].result / timings[peer].result - 1).max()
    ratio, memory = seconds[peer] / seconds["ours"], peak_megabytes(ours)
    name = ", ".join([f"{case[0]:,} x {case[1]}", *case[4:]])
    print(
        f"| {name} | {case[2]} | {1e3 * seconds['ours']:,.2f} | {1e3 * seconds[peer]:,.2f} ({peer}) "
        f"| {ratio:.1f} | {difference:.0e} | {memory:.1f} |",
        flush=True,
    )
    return ratio >= 2 and difference < 1e-6 and memory <= 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=["quick", "full"], default="full", help="quick leaves out the large inputs")
    parser.add_argument("--threads", type=int, default=1, help="for both sides; above 1, wall time replaces CPU time")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    clock = "cpu" if options.threads == 1 else "wall"
    print(f"| Input | Classes | lemmacheck, {clock} ms | scikit-learn, ms | Ratio | Relative difference | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    with threadpool_limits(options.threads):
        met = [compare(case, options.rounds, clock) for case in SMALL + LARGE * (options.size == "full")]
    print(f"\n{sum(met)} of {len(met)} inputs: at least twice as fast, the same answers, within 1 GB.")
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
