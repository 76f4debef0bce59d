"""Experiment 3: stability against width on real images, for Heaviside networks and for ReLU networks as a control.

A gradient attack cannot move on a Heaviside network. This sets its success rate beside a decision-based search's.
"""

from functools import partial
from itertools import product

import numpy as np
from common import command_line, mean_and_error, new_figure, print_row, progress, save_figure
from dense_network import HeavisideNetwork, ReluNetwork
from images import IMAGE_SOURCES, load_images

from lemmacheck.instruments import decision_search, gradient_walk, margin_lower_bounds

SIZES = {
    "quick": {"widths": [16, 64], "seeds": 2, "training": 600, "epochs": 40, "attacked": 10, "steps": 5},
    "full": {
        "widths": [32, 64, 128, 256, 512],
        "seeds": 3,
        "training": 4000,
        "epochs": 25,
        "attacked": 50,
        "steps": 40,
    },
}
DEFAULT_IMAGES = {"quick": "digits", "full": "mnist"}
NETWORKS = {"Heaviside": HeavisideNetwork, "ReLU": ReluNetwork}
ATTACKS = ["gradient walk", "surrogate-gradient walk", "decision-based search", "best of them, per image"]
# As the review reports it, the paper rounds each distance up to one of these radii, and gives a failure the last.
RADII = np.array([0.01, 0.05, 0.1, 0.2, 0.5, 1, 2])
MOST_TEST_IMAGES = 1000


def study(network, width, seed, images, size):
    """Train one network with two hidden layers, and attack it at test images that it has not seen."""
    rng = np.random.default_rng(seed)
    pixels, labels = images
    train, test = np.split(rng.permutation(len(labels))[: size["training"] + MOST_TEST_IMAGES], [size["training"]])
    model = network(rng, [pixels.shape[1], width, width, labels.max() + 1])
    model.train(rng, pixels[train], labels[train], epochs=size["epochs"], rate=0.004)
    targets = pixels[test[: size["attacked"]]]
    in_range = partial(np.clip, min=0, max=1)
    surrogate = partial(model.gradient, slope=model.training_slope)
    searches = [
        gradient_walk(model, model.gradient, targets, steps=100, project=in_range),
        gradient_walk(model, surrogate, targets, steps=100, project=in_range),
        decision_search(model, targets, starts=pixels[test], steps=size["steps"], project=in_range, seed=seed),
    ]
    bounds = np.array([search.upper for search in searches])
    bounds = np.vstack([bounds, bounds.min(axis=0)])
    lipschitz = model.lipschitz_bound()
    return {
        "training accuracy": model.accuracy(pixels[train], labels[train]),
        "test accuracy": model.accuracy(pixels[test], labels[test]),
        "success": np.isfinite(bounds).mean(axis=1),
        "success within the cap": np.mean(bounds <= RADII[-1], axis=1),
        "upper bound": np.ma.masked_invalid(bounds).mean(axis=1).filled(np.nan),
        "on the grid": RADII[np.searchsorted(RADII[:-1], bounds)].mean(axis=1),
        "lower bound": margin_lower_bounds(model(targets), lipschitz).mean() if np.isfinite(lipschitz) else 0,
    }


def measure(images, size):
    """For each kind of network, each quantity as an array indexed by seed, width and, where it applies, attack."""
    shape = size["seeds"], len(size["widths"])
    results = {}
    for name, network in NETWORKS.items():
        runs = list(product(range(size["seeds"]), size["widths"]))
        studies = [study(network, width, seed, images, size) for seed, width in progress(runs, name)]
        results[name] = {
            key: np.reshape([run[key] for run in studies], shape + np.shape(first)) for key, first in studies[0].items()
        }
    return results


def distinct_attacks(name):
    """A ReLU network trains on its true gradient, so its surrogate walk is the plain one."""
    return [(k, attack) for k, attack in enumerate(ATTACKS) if name == "Heaviside" or "surrogate" not in attack]


def state_findings(results, widths):
    for name, result in results.items():
        print(f"\n{name + ', width':<28}" + "".join(f"{width:>18}" for width in widths))
        for key in ("training accuracy", "test accuracy", "lower bound"):
            print_row(key, result[key])
        for k, attack in distinct_attacks(name):
            print(attack)
            for key in ("success", "success within the cap", "upper bound", "on the grid"):
                print_row(f"  {key}", result[key][..., k])
    print()
    for name, result in results.items():
        for k, attack in distinct_attacks(name):
            change, error = mean_and_error(result["upper bound"][:, -1, k] - result["upper bound"][:, 0, k])
            trend = f"from width {widths[0]} to {widths[-1]} its bound changes by {change:+.2f} ± {error:.2f}"
            finding = "it gives no bound" if np.isnan(change) else trend
            print(f"{name}, {attack}: succeeds on {result['success'][..., k].mean():.0%} of the images; {finding}.")


def draw(results, widths):
    figure, (success, *stabilities) = new_figure(columns=3)
    for panel, (name, result) in zip(stabilities, results.items(), strict=True):
        for k, attack in distinct_attacks(name):
            style = "x:C3" if attack == ATTACKS[-1] else f".-C{k}"
            panel.errorbar(widths, *mean_and_error(result["upper bound"][..., k]), fmt=style, label=attack)
        panel.errorbar(widths, *mean_and_error(result["lower bound"]), color="k", label="co-margin lower bound")
        panel.axhline(RADII[-1], color="0.6", linestyle=":", label="the paper's cap")
        panel.set(title=f"{name}: stability", ylabel="mean distance to the boundary")
    stabilities[1].sharey(stabilities[0])
    stabilities[0].autoscale()
    figure.legend(*stabilities[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    heaviside = results["Heaviside"]
    for k, marker in enumerate("ox+"):
        success.errorbar(widths, *mean_and_error(heaviside["success"][..., k]), marker=marker)
        success.errorbar(widths, *mean_and_error(heaviside["success within the cap"][..., k]), fmt=f"C{k}--")
    success.plot([], [], "k-", label="at any distance")
    success.plot([], [], "k--", label="within the cap")
    success.set(title="Heaviside: attacks that succeed", ylabel="share of test images")
    success.legend(frameon=False, loc="center")
    for panel in (success, *stabilities):
        panel.set(xscale="log", xlabel="width")
        panel.set_xticks(widths, labels=widths)
        panel.minorticks_off()
    return figure


def main():
    parser = command_line(__doc__)
    parser.add_argument("--images", help=f"{IMAGE_SOURCES} (default: mnist, or digits at the quick size)")
    options = parser.parse_args()
    size = SIZES[options.size]
    images = load_images(options.images or DEFAULT_IMAGES[options.size])
    if len(images[1]) < size["training"] + size["attacked"]:
        parser.error(f"this size needs {size['training'] + size['attacked']} images, but there are {len(images[1])}")
    results = measure(images, size)
    state_findings(results, size["widths"])
    save_figure(draw(results, size["widths"]), options.out, "heaviside_width")


if __name__ == "__main__":
    main()
