"""Lifetime sums of SGD-like iterates beside ripser and giotto-ph. giotto-ph is AGPL, so it is no declared extra.

    pip install ripser giotto-ph
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/lifetimes.py

Each peer starts from the points, as we do. Errors are relative to SciPy's spanning tree.
"""

import warnings
from functools import partial

import numpy as np
from gph import ripser_parallel
from ripser import ripser
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import pairwise_distances
from timing import side_by_side

from lemmacheck.instruments.dynamical import lifetime_sum

# Iterates and their dimension. The paper's small MLP has 12,960 parameters.
SHAPES = [(500, 2), (500, 1000), (5000, 2), (5000, 100), (5000, 1000), (5000, 12_960)]


def iterates(count, dimension):
    """Noisy gradient descent on a quadratic whose curvatures span four decades, from a distant start."""
    random = np.random.default_rng(0)
    contraction = 1 - np.geomspace(1, 1e-4, dimension)
    points = 0.01 * random.standard_normal((count, dimension))
    points[0] = random.standard_normal(dimension)
    for time in range(1, count):
        points[time] += contraction * points[time - 1]
    return points


def total_lifetime(persistence, points):
    births, deaths = persistence(points, maxdim=0)["dgms"][0].astype(np.float64).T
    return (deaths - births)[np.isfinite(deaths)].sum()


def main():
    warnings.filterwarnings("ignore", "The input point cloud has more columns than rows")
    rivals = {
        "lemmacheck": lifetime_sum,
        "ripser": partial(total_lifetime, ripser),
        "giotto-ph": partial(total_lifetime, ripser_parallel),
    }
    print(f"{'iterates':<16}" + "".join(f"{name + ' CPU s (error)':>28}" for name in rivals) + "   ratio")
    for count, dimension in SHAPES:
        points = iterates(count, dimension)
        reference = minimum_spanning_tree(pairwise_distances(points)).sum()
        timings = side_by_side({name: partial(rival, points) for name, rival in rivals.items()})
        cells = [f"{timing.cpu:.3f} ({abs(timing.result / reference - 1):.0e})" for timing in timings.values()]
        ratio = min(timings["ripser"].cpu, timings["giotto-ph"].cpu) / timings["lemmacheck"].cpu
        shape = f"{count:,} x {dimension:,}"
        print(f"{shape:<16}" + "".join(f"{cell:>28}" for cell in cells) + f"{ratio:8.1f}", flush=True)


if __name__ == "__main__":
    main()
