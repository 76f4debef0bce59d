"""Experiment 6: SD along a run that groks addition modulo 97.

The paper's two-layer GELU network is trained on the full batch with weight decay, with momentum and without. Only
without momentum is I - ηH the Jacobian of a step; with it, SD is the paper's formula and no more.
"""

from itertools import product

import numpy as np
import torch
from common import command_line, mean_and_error, new_figure, progress, save_figure
from torch_mlp import accuracy, cross_entropy, mlp

from lemmacheck.instruments.dynamical import kendall, lanczos_spectra, sd_rank_averaged
from lemmacheck.instruments.pytorch import hessian

TRAINING_SHARE, WIDTH, WEIGHT_DECAY = 0.4, 32, 1e-4
OPTIMISERS = {"momentum 0.9": {"lr": 4.0, "momentum": 0.9}, "no momentum": {"lr": 20.0}}
SIZES = {
    "quick": {"seeds": 2, "modulus": 11, "steps": 100, "checkpoints": 4, "lanczos": 10, "probes": 1},
    "full": {"seeds": 4, "modulus": 97, "steps": 5000, "checkpoints": 16, "lanczos": 100, "probes": 2},
}
MEASURES = ["SD", "sharpness", "trace"]


def addition_table(modulus):
    """All pairs as two one-hot vectors, split at random into training and test data."""
    pairs = torch.cartesian_prod(torch.arange(modulus), torch.arange(modulus))[torch.randperm(modulus**2)]
    inputs, labels = torch.nn.functional.one_hot(pairs, modulus).flatten(1).float(), pairs.sum(dim=1) % modulus
    cut = round(TRAINING_SHARE * len(pairs))
    return (inputs[:cut], labels[:cut]), (inputs[cut:], labels[cut:])


def objective(model, batch):
    """Weight decay is written into the loss, so that the Hessian includes it."""
    return cross_entropy(model, batch) + WEIGHT_DECAY / 2 * sum(weight.square().sum() for weight in model.parameters())


def run(seed, settings, checkpoints, size):
    """One dict of measurements for each checkpoint."""
    torch.manual_seed(seed)
    train, test = addition_table(size["modulus"])
    model = mlp([2 * size["modulus"], WIDTH, size["modulus"]], torch.nn.GELU)
    optimiser = torch.optim.SGD(model.parameters(), **settings)
    for steps in np.diff(checkpoints, prepend=0):
        for _ in range(steps):
            optimiser.zero_grad()
            objective(model, train).backward()
            optimiser.step()
        spectra = lanczos_spectra(
            hessian(model, objective, train), steps=size["lanczos"], probes=size["probes"], keep_basis=True, seed=seed
        )
        dimension = sd_rank_averaged(spectra, settings["lr"])
        yield {
            "training": accuracy(model, train),
            "test": accuracy(model, test),
            "SD": dimension.value,
            "drift": dimension.drift,
            "sharpness": spectra.top_eigenvalue().value,
            "trace": spectra.trace().value,
            "parameters": spectra.size,
        }


def measure(name, checkpoints, size):
    """Each quantity as an array indexed by seed and checkpoint."""
    rows = (row for seed in range(size["seeds"]) for row in run(seed, OPTIMISERS[name], checkpoints, size))
    rows = list(progress(rows, name, total=size["seeds"] * len(checkpoints)))
    return {key: np.reshape([row[key] for row in rows], (size["seeds"], -1)) for key in rows[0]}


def state_findings(name, results, checkpoints):
    rate, gap = OPTIMISERS[name]["lr"], results["training"] - results["test"]
    widest = gap.mean(axis=0).argmax()
    print(f"\nWith {name}, η = {rate}, N = {results['parameters'].max():,} (mean ± standard error, {len(gap)} seeds):")
    for title, k in (("first checkpoint", 0), ("widest gap", widest), ("end", -1)):
        dimension, error = mean_and_error(results["SD"][:, k])
        train, test, top = (results[key][:, k].mean() for key in ("training", "test", "sharpness"))
        print(
            f"  {title}, step {checkpoints[k]}: accuracy {train:.2f} in training and {test:.2f} in test, "
            f"SD {dimension:,.0f} ± {error:,.0f}, η·sharpness {rate * top:.2f}"
        )
    change, error = mean_and_error(results["SD"][:, -1] - results["SD"][:, widest])
    print(f"  From the widest gap to the end, SD changes by {change:+,.0f} ± {error:,.0f}. The paper reports a drop.")
    for key, (span, start) in product(MEASURES, (("the whole run", 0), ("the widest gap onwards", widest))):
        taus = [kendall(values[start:], gaps[start:]).value for values, gaps in zip(results[key], gap, strict=True)]
        print("  τ of {} against the accuracy gap over {}: {:+.2f} ± {:.2f}".format(key, span, *mean_and_error(taus)))
    print(f"  The second half of the Lanczos steps moved SD by {np.abs(results['drift']).mean():,.0f} on average.")


def draw(results, checkpoints):
    figure, panels = new_figure(columns=3, rows=len(results))
    for row, (name, found) in enumerate(results.items()):
        accuracies, dimension, sharpness = panels[3 * row : 3 * row + 3]
        for key in ("training", "test"):
            accuracies.errorbar(checkpoints, *mean_and_error(found[key]), marker=".", label=key)
        accuracies.set(ylabel="accuracy", title=name)
        dimension.errorbar(checkpoints, *mean_and_error(found["SD"]), marker=".", color="k")
        dimension.set(ylabel=f"SD, of N = {found['parameters'].max():,}")
        rate = OPTIMISERS[name]["lr"]
        sharpness.errorbar(checkpoints, *mean_and_error(rate * found["sharpness"]), marker=".", color="k")
        sharpness.axhline(2 * (1 + OPTIMISERS[name].get("momentum", 0)), color="0.7", label="edge of stability")
        sharpness.set(ylabel="η · sharpness", ylim=(0, None))
    for panel in panels:
        panel.set(xscale="log", xlabel="step")
    for panel in (panels[0], panels[2]):
        panel.legend(frameon=False)
    return figure


def main():
    options = command_line(__doc__).parse_args()
    size, results = SIZES[options.size], {}
    checkpoints = np.geomspace(size["steps"] / 50, size["steps"], size["checkpoints"]).round().astype(int)
    for name in OPTIMISERS:
        results[name] = measure(name, checkpoints, size)
        state_findings(name, results[name], checkpoints)
    save_figure(draw(results, checkpoints), options.out, "grokking")


if __name__ == "__main__":
    main()
