"""Experiment 9: stability against width on two Gaussian classes, as their variance grows.

The review says only that this breaks the rise of stability with width in the paper's Figure 4, so the set-up is ours.
The classes are N(±e₁, σ²I), each of which is isoperimetric with c = σ²d.
"""

from itertools import product

import numpy as np
from common import command_line, mean_and_error, new_figure, print_row, progress, save_figure
from dense_network import ReluNetwork

from lemmacheck.instruments import gradient_walk

SIZES = {
    "quick": {"deviations": [0.2, 2], "widths": [16, 32], "seeds": 2, "training": 60, "epochs": 100},
    "full": {
        "deviations": [0.1, 0.3, 1, 3],
        "widths": [16, 32, 64, 128, 256],
        "seeds": 8,
        "training": 256,
        "epochs": 150,
    },
}
DIMENSION = 20
TEST_POINTS = 200
STABILITY = "S(f)/hyperplane's"


def sample(rng, count, deviation):
    labels = rng.integers(2, size=count)
    points = deviation * rng.normal(size=(count, DIMENSION))
    points[:, 0] += 2 * labels - 1
    return points, labels


def study(seed, deviation, width, size):
    """The networks of one seed share their data. The Bayes classifier is the hyperplane x₁ = 0."""
    rng = np.random.default_rng(seed)
    train, test = (sample(rng, count, deviation) for count in (size["training"], TEST_POINTS))
    model = ReluNetwork(rng, [DIMENSION, width, width, 2])
    model.train(rng, *train, epochs=size["epochs"], rate=0.01)
    walk = gradient_walk(model, model.gradient, test[0], halvings=12)
    return {
        STABILITY: walk.upper[~walk.failed].mean() / np.abs(test[0][:, 0]).mean(),
        "training accuracy": model.accuracy(*train),
        "test accuracy": model.accuracy(*test),
        "walks that fail": walk.failure_rate,
    }


def state_findings(results, size):
    widths = size["widths"]
    for name in (STABILITY, "test accuracy"):
        print(f"\n{name + ', width':<28}" + "".join(f"{width:>18}" for width in widths))
        for row, deviation in enumerate(size["deviations"]):
            print_row(f"σ = {deviation}", results[name][:, row])
    fitted, failed = results["training accuracy"].min(), results["walks that fail"].mean()
    print(f"\nThe least training accuracy is {fitted:.1%}, and {failed:.1%} of the walks fail.")
    changes = mean_and_error(results[STABILITY][..., -1] - results[STABILITY][..., 0])
    for deviation, change, error in zip(size["deviations"], *changes, strict=True):
        print(f"σ = {deviation}: from width {widths[0]} to {widths[-1]} it moves by {change:+.3f} ± {error:.3f}.")


def draw(results, size):
    figure, panels = new_figure(columns=2)
    for panel, name in zip(panels, (STABILITY, "test accuracy"), strict=True):
        for row, deviation in enumerate(size["deviations"]):
            panel.errorbar(size["widths"], *mean_and_error(results[name][:, row]), marker=".", label=f"σ = {deviation}")
        panel.set(xscale="log", xlabel="width", ylabel=name)
        panel.set_xticks(size["widths"], labels=size["widths"])
        panel.minorticks_off()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def main():
    options = command_line(__doc__).parse_args()
    size = SIZES[options.size]
    axes = range(size["seeds"]), size["deviations"], size["widths"]
    runs = [study(*case, size) for case in progress(list(product(*axes)), "networks")]
    results = {name: np.reshape([run[name] for run in runs], [len(axis) for axis in axes]) for name in runs[0]}
    state_findings(results, size)
    save_figure(draw(results, size), options.out, "growing_variance")


if __name__ == "__main__":
    main()
