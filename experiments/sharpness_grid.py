"""Experiment 5: does SD rank the generalisation gap of a small MLP over learning rates and batch sizes?

Trains the paper's bias-free ReLU network by plain SGD, on 8x8 digits so that exact Hessians are cheap. Compares exact
SD with its Lanczos estimators, and ranks all of them, and the usual rivals, against the gap.
"""

from itertools import product

import numpy as np
import torch
from common import command_line, mean_and_error, new_figure, progress, save_figure
from images import load_images
from torch_mlp import accuracy, as_tensors, cross_entropy, minibatch, mlp, sgd_step

from lemmacheck.instruments import dynamical
from lemmacheck.instruments.pytorch import hessian_matrix, hessians

TRAINING_POINTS = 500
SIZES = {
    "quick": {"seeds": 2, "grid": 2, "width": 4, "epochs": 15, "minibatches": 2, "probes": 1, "iterates": 30},
    "full": {"seeds": 5, "grid": 5, "width": 16, "epochs": 250, "minibatches": 6, "probes": 4, "iterates": 500},
}
LANCZOS_STEPS = 40
ESTIMATORS = {
    "SD by rank": dynamical.sd_rank_averaged,
    "SD-SLQ": dynamical.sd_slq,
    "SD-KDE": dynamical.sd_kde,
    "SD-PS": dynamical.sd_ps,
}
POOLED = "exact spectra, pooled"
GAPS = ["loss gap", "accuracy gap"]
MEASURES = ["exact SD", *ESTIMATORS, "λ₁", "sharpness", "trace", "lifetime sum", "PH-dim", "PH-dim, loss"]


def spectral_measures(model, batches, rate, probes, seed):
    exact = dynamical.exact_spectra(hessian_matrix(model, cross_entropy, batch) for batch in batches)
    operators = hessians(model, cross_entropy, batches)
    lanczos = dynamical.lanczos_spectra(operators, steps=LANCZOS_STEPS, probes=probes, keep_basis=True, seed=seed)
    return {name: estimator(lanczos, rate).value for name, estimator in ESTIMATORS.items()} | {
        "parameters": exact.size,
        "exact SD": dynamical.sd_rank_averaged(exact, rate).value,
        POOLED: dynamical.sd_slq(exact, rate).value,
        "λ₁": np.log(np.abs(1 - rate * exact.nodes).max(axis=1)).mean(),
        "sharpness": exact.top_eigenvalue().value,
        "trace": exact.trace().value,
        "η·sharpness": rate * exact.top_eigenvalue().value,
    }


def trajectory_measures(model, train, rate, batch_size, count):
    """From further steps of SGD, as in the paper's forward variants."""
    weights, losses = [], []
    for _ in range(count):
        sgd_step(model, minibatch(train, batch_size), rate)
        with torch.no_grad():
            weights.append(torch.nn.utils.parameters_to_vector(model.parameters()).numpy())
            losses.append(cross_entropy(model, train, reduction="none").numpy())
    return {
        "lifetime sum": dynamical.lifetime_sum(weights),
        "PH-dim": dynamical.ph_dimension(weights, repeats=3).value,
        "PH-dim, loss": dynamical.ph_dimension(losses, metric="loss", repeats=3).value,
    }


def measure(data, seed, rate, batch_size, size):
    torch.manual_seed(seed)
    shuffled = minibatch(data, len(data[1]))
    train, test = zip(*((part[:TRAINING_POINTS], part[TRAINING_POINTS:]) for part in shuffled), strict=True)
    model = mlp([64, size["width"], size["width"], 10])
    for _ in range(size["epochs"] * TRAINING_POINTS // batch_size):
        sgd_step(model, minibatch(train, batch_size), rate)
    outcome = {
        "training accuracy": accuracy(model, train),
        "accuracy gap": abs(accuracy(model, train) - accuracy(model, test)),
        "loss gap": abs(cross_entropy(model, train) - cross_entropy(model, test)).item(),
    }
    batches = [minibatch(train, batch_size) for _ in range(size["minibatches"])]
    outcome |= spectral_measures(model, batches, rate, size["probes"], seed)
    return outcome | trajectory_measures(model, train, rate, batch_size, size["iterates"])


def run_grid(size):
    """Each quantity as an array indexed by seed, learning rate and batch size."""
    data = as_tensors(load_images("digits"))
    rates = np.geomspace(0.03, 0.3, size["grid"]).tolist()
    batch_sizes = np.geomspace(16, 128, size["grid"]).round().astype(int).tolist()
    cases = list(product(range(size["seeds"]), rates, batch_sizes))
    runs = [measure(data, *case, size) for case in progress(cases, "networks")]
    return {name: np.reshape([run[name] for run in runs], (-1, len(rates), len(batch_sizes))) for name in runs[0]}


def coefficients(measure, gap):
    """Kendall's τ, the two ψ and Ψ of one seed's grid, or NaN if the measure failed somewhere on it."""
    if not np.isfinite(measure).all():
        return [np.nan] * 4
    granulated = dynamical.granulated_kendall(measure, gap)
    return [dynamical.kendall(measure, gap).value, *granulated.by_axis, granulated.value]


def kendall_table(results, gap):
    return {name: mean_and_error(list(map(coefficients, results[name], results[gap]))) for name in MEASURES}


def state_findings(results, tables):
    parameters, exact = results["parameters"].max(), results["exact SD"]
    print(f"{exact.size} networks of N = {parameters:,} parameters; mean ± standard error over {len(exact)} seeds.")
    for name in ("training accuracy", "η·sharpness", "λ₁", "exact SD"):
        print(f"{name} runs from {results[name].min():.4g} to {results[name].max():.4g}")
    print(f"λ₁ > 0 in {np.sum(results['λ₁'] > 0)} networks; η·sharpness > 2 in {np.sum(results['η·sharpness'] > 2)}.")
    print(f"\n{'Less exact SD':<24}{'mean':>14}{'root mean square':>19}")
    for name in (POOLED, *ESTIMATORS):
        excess = results[name] - exact
        mean, error = mean_and_error(excess.mean(axis=(1, 2)))
        print(f"{name:<24}{mean:>+8.1f} ± {error:.1f}{np.sqrt(np.mean(excess**2)):>19.1f}")
    for gap, table in tables.items():
        print(f"\n{'Against the ' + gap:<26}" + "".join(f"{title:>15}" for title in ("τ", "ψ, rate", "ψ, batch", "Ψ")))
        for name, (means, errors) in table.items():
            print(f"{name:<26}" + "".join(f"{m:>+8.2f} ± {e:.2f}" for m, e in zip(means, errors, strict=True)))
        taus = {name: means[0] for name, (means, _) in table.items() if np.isfinite(means[0])}
        best, strongest = max(taus, key=taus.get), max(taus, key=lambda name: abs(taus[name]))
        print(f"The highest τ is that of {best} (in the paper, exact SD); the largest in size, that of {strongest}.")


def draw(results, tables):
    figure, (estimates, scatter, ranks) = new_figure(columns=3)
    parameters = results["parameters"].max()
    exact, exact_error = (part.ravel() for part in mean_and_error(parameters - results["exact SD"]))
    for name in ESTIMATORS:
        mean, error = (part.ravel() for part in mean_and_error(parameters - results[name]))
        estimates.errorbar(exact, mean, error, fmt=".", elinewidth=0.6, label=name)
    estimates.axline((0, 0), slope=1, color="0.7", zorder=0)
    estimates.set(xlabel="N − exact SD", ylabel="N − estimate", title=f"Estimators, N = {parameters:,}")
    estimates.legend(frameon=False)
    gap, gap_error = (part.ravel() for part in mean_and_error(results["loss gap"]))
    scatter.errorbar(parameters - exact, gap, gap_error, exact_error, fmt="k.", elinewidth=0.6)
    scatter.set(xlabel="exact SD", ylabel="loss gap", title="One point per (η, batch size)")
    for offset, (gap, table) in zip((-0.2, 0.2), tables.items(), strict=True):
        means, errors = np.array(list(table.values()))[:, :, 0].T
        ranks.barh(np.arange(len(table)) + offset, means, 0.4, xerr=errors, label=gap)
    ranks.set(yticks=range(len(MEASURES)), yticklabels=MEASURES, xlabel="Kendall's τ", xticks=np.linspace(-1, 1, 5))
    ranks.invert_yaxis()
    ranks.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return figure


def main():
    options = command_line(__doc__).parse_args()
    results = run_grid(SIZES[options.size])
    tables = {gap: kendall_table(results, gap) for gap in GAPS}
    state_findings(results, tables)
    save_figure(draw(results, tables), options.out, "sharpness_grid")


if __name__ == "__main__":
    main()
