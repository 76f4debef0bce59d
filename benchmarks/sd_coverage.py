"""How often two standard errors of `sd_rank_averaged` cover the true SD, on spectra whose SD is known.

    OMP_NUM_THREADS=1 python benchmarks/sd_coverage.py [-k TEXT] [--trials N] [--runs N] [--steps N]

The kinds in TUNED were run while the estimator was developed. Those in UNTUNED were written once it was finished, and
it has not changed since. The exit status is 1 if any kind is covered in fewer than 90% of the trials.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
from scipy.fft import dct
from scipy.special import softmax

from lemmacheck.instruments import Operator, lanczos_spectra, sd_rank_averaged

LEAST_COVERAGE = 0.9


def padded(size, *parts):
    eigenvalues = np.concatenate(parts)
    return np.pad(eigenvalues, (0, size - len(eigenvalues)))


def power_law(top, exponent, count):
    return top / np.arange(1.0, count + 1) ** exponent


def semicircle(rng, radius, count):
    return radius * (2 * rng.beta(1.5, 1.5, count) - 1)


def softmax_regression(rng):
    """A batch of 32 leaves rank 32 · 4 to five classes. The nonzero eigenvalues are those of the Gram matrix."""
    inputs = rng.normal(size=(32, 400)) * power_law(1, 0.7, 400)
    chances = softmax(rng.normal(size=(32, 5)), axis=1)
    roots = np.sqrt(chances)[:, :, None] * (np.eye(5) - chances[:, None, :])
    factor = np.einsum("bkc,bd->bkcd", roots, inputs).reshape(160, -1)
    return padded(2000, np.linalg.eigvalsh(factor @ factor.T / 32)[32:])


def least_squares(rng):
    inputs = rng.normal(size=(100, 1500))
    return padded(1500, np.linalg.eigvalsh(inputs @ inputs.T / 100))


# Each kind is a learning rate, and a function that draws the eigenvalues of one minibatch.
TUNED = {
    "singular power law": (0.1, lambda rng: padded(2000, power_law(10, 2, 200))),
    "softmax regression": (0.1, softmax_regression),
    "positive definite power law": (0.1, lambda rng: power_law(10, 1, 2000)),
    "power law past the edge": (0.3, lambda rng: power_law(10, 1, 2000)),
    "power laws of both signs": (0.1, lambda rng: padded(5000, power_law(10, 1, 2000), power_law(-1, 1, 2000))),
    "huge bulk, like a transformer's": (
        1e-4,
        lambda rng: padded(100_000, power_law(rng.normal(640, 60), 0.75, 50_000), power_law(-170, 0.7, 50_000)),
    ),
    "outliers on a huge shifted bulk": (
        0.05,
        lambda rng: np.append(power_law(20, 1, 30), 0.002 + semicircle(rng, 0.01, 50_000)),
    ),
    "least squares past the edge": (0.1, least_squares),
    "log-normal of both signs": (0.01, lambda rng: np.append(rng.lognormal(-4, 2, 6000), -rng.lognormal(-5, 2, 4000))),
    "three clusters": (0.5, lambda rng: np.repeat([-0.3, 0.01, 1.0], [40, 2900, 60]) * rng.normal(1, 0.05, 3000)),
    "geometric decay with a ridge": (0.5, lambda rng: 1e-4 + 0.9 ** np.arange(3000)),
    "ten outliers on a centred bulk": (
        0.1,
        lambda rng: np.append(rng.uniform(4, 8, 10), semicircle(rng, 0.01, 20_000)),
    ),
    "Student's t, shifted": (0.02, lambda rng: 0.002 + 0.01 * rng.standard_t(2, 10_000)),
    "rank that varies with the batch": (0.2, lambda rng: padded(1500, rng.uniform(0.01, 5, rng.integers(100, 200)))),
}
UNTUNED = {
    "Laplace bulk under a spike past the edge": (0.1, lambda rng: np.append(25, rng.laplace(0.02, 0.05, 4000))),
    "squares of normals, a few negative": (
        0.05,
        lambda rng: np.append(rng.normal(size=3000) ** 2, -rng.random(15)),
    ),
    "log-uniform over six decades, with a null space": (0.1, lambda rng: padded(3000, 10 ** rng.uniform(-5, 1, 300))),
    "weight decay on a singular saddle": (
        0.1,
        lambda rng: 5e-4 + padded(8000, power_law(8, 1.3, 500), power_law(rng.normal(-0.5, 0.1), 1.5, 100)),
    ),
    "five layers of different scales": (
        0.02,
        lambda rng: np.concatenate([scale * (0.3 + semicircle(rng, 1, 1200)) for scale in np.geomspace(1e-3, 10, 5)]),
    ),
    "uniform, straddling the edge": (1.0, lambda rng: rng.uniform(0.1, 2.3, 2500)),
}


@dataclass(frozen=True)
class Coverage:
    """The share of trials that were covered, and medians over the trials."""

    share: float
    size: int
    truth: float
    miss: float
    error: float


def in_a_generic_basis(eigenvalues, rng):
    """Rotating each probe into the eigenbasis is as good as rotating the Hessian out of it, and far cheaper."""
    order = rng.permutation(len(eigenvalues))
    return Operator(len(eigenvalues), eigenvalues.__mul__, load=lambda probe: dct(1.0 * probe, norm="ortho")[order])


def trial(kind, seed, runs, steps):
    """The truth is the SD of the minibatches that were drawn, from their eigenvalues."""
    rate, draw = (TUNED | UNTUNED)[kind]
    rng = np.random.default_rng([seed, *kind.encode()])
    eigenvalues = np.array([draw(rng) for _ in range(runs)])
    size = eigenvalues.shape[1]
    with np.errstate(divide="ignore"):
        totals = np.cumsum(np.sort(np.log(np.abs(1 - rate * eigenvalues)))[:, ::-1].mean(axis=0))
    whole = np.count_nonzero(totals >= 0)
    truth = whole + totals[whole - 1] / (totals[whole - 1] - totals[whole]) if 0 < whole < size else whole
    spectra = lanczos_spectra((in_a_generic_basis(row, rng) for row in eigenvalues), steps=steps, seed=seed)
    found = sd_rank_averaged(spectra, rate)
    return size, truth, abs(found.value - truth), found.error


def coverage(kind, trials, runs=10, steps=None):
    results = np.array([trial(kind, seed, runs, steps) for seed in range(trials)])
    size, truth, miss, error = np.median(results, axis=0)
    return Coverage(np.mean(results[:, 2] <= 2 * results[:, 3]), int(size), truth, miss, error)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-k", default="", metavar="TEXT", help="only kinds whose name contains this")
    parser.add_argument("--only", choices=["tuned", "untuned"], help="only one of the two groups")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--runs", type=int, default=10, help="minibatches in a trial, with one probe each")
    parser.add_argument("--steps", type=int, help="Lanczos steps (default: as many as lanczos_spectra chooses)")
    options = parser.parse_args()
    kinds = {"tuned": TUNED, "untuned": UNTUNED}.get(options.only, TUNED | UNTUNED)
    print("| Spectrum | N | True SD | Miss | Standard error | Covered |\n|---|--:|--:|--:|--:|--:|")
    shares = []
    for kind in (name for name in kinds if options.k in name):
        found = coverage(kind, options.trials, options.runs, options.steps)
        shares.append(found.share)
        figures = f"{found.size:,} | {found.truth:,.0f} | {found.miss:,.1f} | {found.error:,.1f}"
        print(f"| {kind} | {figures} | {found.share:.0%} |", flush=True)
    return int(min(shares, default=0) < LEAST_COVERAGE)


if __name__ == "__main__":
    sys.exit(main())
