"""Stochastic Lanczos quadrature beside curvlinops and hessian-eigenthings, on the paper's two MLPs trained on MNIST.

    pip install -e ".[torch,experiments]" curvlinops-for-pytorch hessian-eigenthings
    OMP_NUM_THREADS=1 python benchmarks/lanczos.py

Every rival gets the same minibatches, one probe for each and the same number of steps. Accuracy is read from N - SD,
which one estimator computes from each rival's nodes and weights.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from curvlinops import HessianLinearOperator
from curvlinops.papyan2020traces.spectrum import fast_lanczos
from hessian_eigenthings.algorithms.lanczos import lanczos_tridiagonal
from hessian_eigenthings.algorithms.spectral_density import spectral_density
from hessian_eigenthings.operators.hessian import HessianOperator
from scipy.linalg import eigh_tridiagonal
from timing import side_by_side

from lemmacheck.instruments.dynamical import Spectra, lanczos_spectra, sd_rank_averaged
from lemmacheck.instruments.pytorch import hessians

sys.path.append(str(Path(__file__).parents[1] / "experiments"))
from images import load_images
from torch_mlp import as_tensors, cross_entropy, minibatch, mlp, sgd_step

# Layer sizes, and the number of runs.
NETWORKS = [([784, 16, 16, 10], 48), ([784, 200, 200, 200, 200, 10], 12)]
LEARNING_RATE, BATCH, TRAINING_STEPS = 0.1, 128, 1500
LANCZOS_STEPS = [30, 100]


def ours(model, batches, steps, **options):
    return lanczos_spectra(hessians(model, cross_entropy, batches), steps=steps, **options)


def curvlinops_rule(model, batch, steps, seed):
    torch.manual_seed(seed)
    loss, parameters = torch.nn.CrossEntropyLoss(), list(model.parameters())
    nodes, vectors = fast_lanczos(
        HessianLinearOperator(model, loss, parameters, [batch], check_deterministic=False), steps
    )
    return nodes, vectors[0] ** 2


def eigenthings_rule(model, batch, steps, seed):
    # Two grid points, so that it is not charged for a smoothed density that the others do not make.
    operator = HessianOperator(model, [batch], cross_entropy)
    found = spectral_density(operator, num_runs=1, lanczos_steps=steps, num_grid_points=2, seed=seed)
    return found.raw_eigenvalues[0], found.raw_weights[0]


def eigenthings_bare_rule(model, batch, steps, seed):
    """Not an SLQ that the package offers, but the fastest one that can be put together from its parts."""
    torch.manual_seed(seed)
    operator = HessianOperator(model, [batch], cross_entropy)
    found = lanczos_tridiagonal(operator, torch.randn(operator.size).sign(), steps, reorthogonalize=False)
    nodes, vectors = eigh_tridiagonal(found.alphas.double().numpy(), found.betas.double().numpy())
    return nodes, vectors[0] ** 2


def peer(rule, model, batches, steps):
    size = sum(parameter.numel() for parameter in model.parameters())
    rules = [rule(model, batch, steps, seed) for seed, batch in enumerate(batches)]
    nodes, weights = (np.array([part.tolist() for part in parts]) for parts in zip(*rules, strict=True))
    return Spectra(nodes, size * weights / weights.sum(axis=1, keepdims=True), size)


def deficit(spectra):
    found = sd_rank_averaged(spectra, LEARNING_RATE)
    return f"{spectra.size - found.value:5.1f} ± {found.error:.1f}"


def compare(model, batches, steps):
    peers = {
        "curvlinops": partial(peer, curvlinops_rule),
        "hessian-eigenthings": partial(peer, eigenthings_rule),
    }
    rivals = {
        "lemmacheck": ours,
        "lemmacheck, keep_basis": partial(ours, keep_basis=True),
        **peers,
        "hessian-eigenthings, bare": partial(peer, eigenthings_bare_rule),
    }
    timings = side_by_side({name: partial(rival, model, batches, steps) for name, rival in rivals.items()})
    print(f"  {steps} steps{'CPU s':>28}   N - SD")
    for name, timing in timings.items():
        print(f"    {name:<27}{timing.cpu:7.3f}   {deficit(timing.result)}")
    ratios = {name: timing.cpu / timings["lemmacheck"].cpu for name, timing in timings.items()}
    best, bare = min(ratios[name] for name in peers), ratios["hessian-eigenthings, bare"]
    print(f"    {best:.1f} times the faster peer's SLQ; {bare:.1f} times the bare recurrence", flush=True)


def main():
    data = as_tensors(load_images("mnist"))
    for sizes, runs in NETWORKS:
        torch.manual_seed(0)
        model = mlp(sizes)
        for _ in range(TRAINING_STEPS):
            sgd_step(model, minibatch(data, BATCH), LEARNING_RATE)
        batches = [minibatch(data, BATCH) for _ in range(runs)]
        reference = ours(model, batches, 60, probes=8, keep_basis=True, seed=1)
        print(f"{reference.size:,} parameters, {runs} minibatches. With 8 probes each, N - SD = {deficit(reference)}")
        for steps in LANCZOS_STEPS:
            compare(model, batches, steps)


if __name__ == "__main__":
    main()
