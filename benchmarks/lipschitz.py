"""Sets `semidefinite_lipschitz_bound` beside ECLipsE's own package, on random and on trained ReLU networks.

    pip install ".[torch,experiments]" eclipse-nn==0.1.7
    OMP_NUM_THREADS=1 python benchmarks/lipschitz.py

The exit status is 1 if our bound is ever the looser one by more than 0.1%. Where ECLipsE gives up, its cell is nan.
"""

import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cvxpy
import numpy as np
import torch
from eclipse_nn.eclipsE import ECLipsE
from timing import side_by_side

from lemmacheck.instruments import semidefinite_lipschitz_bound, spectral_norm_product

sys.path.insert(0, str(Path(__file__).parents[1] / "experiments"))
from dense_network import ReluNetwork
from images import load_images

# Hidden layers, their width, and epochs of training on the 8x8 digits.
NETWORKS = [(1, 16, 0), (4, 16, 0), (8, 12, 0), (1, 24, 30), (2, 24, 30), (4, 16, 30), (8, 12, 30)]


def eclipse(weights):
    hidden = len(weights) - 1
    solve = cvxpy.Problem.solve
    # With its default solver, SCS, the package rejects most of its own solutions as too inexact.
    with patch.object(cvxpy.Problem, "solve", lambda problem, **_: solve(problem, solver=cvxpy.CLARABEL)):
        bound, _ = ECLipsE([torch.tensor(weight) for weight in weights], [0.0] * hidden, [1.0] * hidden)
    return np.nan if bound is None else float(bound)


def main():
    rng, images, ratios = np.random.default_rng(0), load_images("digits"), []
    print("| Hidden layers | Product of norms | ECLipsE-Fast | ECLipsE | lemmacheck | ECLipsE, s | lemmacheck, s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for depth, width, epochs in NETWORKS:
        model = ReluNetwork(rng, [64, *[width] * depth, 10])
        model.train(rng, *images, epochs=epochs, rate=0.004)
        weights = [weight.T.astype(float) for weight in model.weights]
        rivals = {"peer": partial(eclipse, weights), "ours": partial(semidefinite_lipschitz_bound, weights)}
        peer, ours = side_by_side(rivals, rounds=1).values()
        loose = spectral_norm_product(weights), semidefinite_lipschitz_bound(weights, steps=0)
        cells = " | ".join(f"{bound:.4g}" for bound in (*loose, peer.result, ours.result))
        kind = "trained" if epochs else "random"
        print(f"| {depth} x {width}, {kind} | {cells} | {peer.cpu:.2f} | {ours.cpu:.2f} |", flush=True)
        ratios.append(ours.result / peer.result)
    return int(not np.nanmax(ratios) <= 1.001)


if __name__ == "__main__":
    sys.exit(main())
