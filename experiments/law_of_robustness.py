"""Experiment 2: the law itself. Does the best memoriser's margin scale like sqrt(p / (n d))?

Three families memorise coin-flip labels of n points on the sphere, each with a budget of p real parameters.
Margins are taken at fresh points and within the sphere, where the isoperimetry constant c is about 1.
"""

from itertools import product

import numpy as np
from common import command_line, mean_and_error, new_figure, progress, save_figure
from dense_network import ReluNetwork
from sphere_models import RandomFeatures, onto_sphere, sphere_points

from lemmacheck.instruments import gradient_walk, margins

SIZES = {
    "quick": {"n": 32, "dimensions": [32, 64], "seeds": 2, "fresh": 20},
    "full": {"n": 50, "dimensions": [32, 128, 512], "seeds": 5, "fresh": 50},
}
RATIOS = 2.0 ** np.arange(-6, 3)
# With few coordinates, the nearest of n spikes is far nearer than a typical one, whatever the law says.
LEAST_FITTED_COORDINATES = 16
NO_MEMORISER = (np.nan, np.nan, np.nan)


def spikes(rng, p, points, labels, fresh):
    """Store the first k coordinates of each point of the rarer label; answer that label on a match, else the other."""
    stored = points[labels == (labels.mean() < 0.5)]
    k = min(points.shape[1], p // max(1, len(stored)))
    if k == 0 or not len(stored):
        return NO_MEMORISER
    # Within the sphere, the distance to a match depends only on those k coordinates and the length of the rest.
    both = np.concatenate([fresh, stored])
    reduced = np.column_stack([both[:, :k], np.linalg.norm(both[:, k:], axis=1)])
    return margins(reduced, np.arange(len(both)) < len(fresh))[: len(fresh)].mean(), 0, 0


def random_features(rng, p, points, labels, fresh):
    """Only the p output weights count as parameters."""
    model = RandomFeatures(rng, p, points, 2 * labels - 1)
    return walk_if_memorised(model, lambda x: model(x) >= 0, points, labels, fresh)


def trained_network(rng, p, points, labels, fresh):
    """One hidden layer of ReLU units, as wide as p allows, with all weights trained."""
    d = points.shape[1]
    width = (p - 2) // (d + 3)
    if width < 1:
        return NO_MEMORISER
    model = ReluNetwork(rng, [d, width, 2])
    model.train(rng, points, labels, epochs=400, rate=0.05)
    return walk_if_memorised(model, lambda x: model(x).argmax(axis=1), points, labels, fresh)


def walk_if_memorised(model, decide, points, labels, fresh):
    if (decide(points) != labels).any():
        return NO_MEMORISER
    walk = gradient_walk(model, model.gradient, fresh, halvings=12, project=onto_sphere)
    share = decide(fresh).mean()
    return (walk.stability.value, min(share, 1 - share), walk.failure_rate) if walk.stability else NO_MEMORISER


FAMILIES = {"Spikes": spikes, "Trained ReLU network": trained_network, "Random features": random_features}


def measure(n, dimensions, seeds, fresh):
    """Stability, the rarer answer's share of fresh points, and failed walks; by seed, d, p/(nd) and family."""
    rows = []
    for seed, d, ratio in progress(list(product(range(seeds), dimensions, RATIOS)), "budgets"):
        rng = np.random.default_rng(seed)
        sample = sphere_points(rng, n, d), rng.integers(2, size=n), sphere_points(rng, fresh, d)
        rows.append([family(rng, round(ratio * n * d), *sample) for family in FAMILIES.values()])
    return np.moveaxis(np.reshape(rows, (seeds, len(dimensions), len(RATIOS), len(FAMILIES), 3)), -1, 0)


def fit_exponents(stability, dimensions, usable):
    """Per seed, the exponents of S = C · p^a · d^b at fixed n, fitted over the `usable` pairs of d and p/(nd)."""
    d, ratio = np.meshgrid(dimensions, RATIOS, indexing="ij")
    usable = usable & np.isfinite(stability).all(axis=0)
    design = np.column_stack([np.log(ratio * d)[usable], np.log(d)[usable], np.ones(usable.sum())])
    solution, _, rank, _ = np.linalg.lstsq(design, np.log(stability[:, usable]).T)
    if rank < 3:
        return "too few budgets to fit"
    (a, b), (a_error, b_error) = mean_and_error(solution[:2].T)
    return f"a = {a:.3f} ± {a_error:.3f}, b = {b:.3f} ± {b_error:.3f}"


def hyperplane_margin(d):
    return np.sqrt(2 / (np.pi * np.asarray(d)))


def state_findings(stability, minority, failures, dimensions):
    best = np.fmax.reduce(stability, axis=-1)
    # Spikes store about n/2 points, so they keep about 2p/n coordinates and have all d of them by p = nd/2.
    growing = np.broadcast_to(RATIOS <= 0.5, best.shape[1:])
    wide = growing & (2 * np.outer(dimensions, RATIOS) >= LEAST_FITTED_COORDINATES)
    print("Fits of S = C · p^a · d^b, ± standard error over seeds. The law's ceiling has a = 0.5 and b = -0.5.")
    print(f"  best memoriser, p <= nd/2: {fit_exponents(best, dimensions, growing)}")
    print(f"  best memoriser, {LEAST_FITTED_COORDINATES // 2}n <= p <= nd/2: {fit_exponents(best, dimensions, wide)}")
    print(f"  best memoriser, p > nd/2: {fit_exponents(best, dimensions, ~growing)}")
    scaled = best / np.sqrt(RATIOS)
    print(f"The best margin is at most {np.nanmax(scaled.mean(axis=0)):.2f} times sqrt(p/(nd)).")
    for k, name in enumerate(FAMILIES):
        gain = stability[..., k].mean(axis=0) / hyperplane_margin(dimensions)[:, None]
        print(
            f"{name}: best in {np.mean(stability[..., k] == best):.0%} of the runs. For p <= nd/2, "
            f"{fit_exponents(stability[..., k], dimensions, growing)}.\n"
            f"  Its margin is {np.nanmin(gain):.2f} to {np.nanmax(gain):.2f} times a hyperplane's. "
            f"Its rarer answer covers {np.nanmean(minority[..., k]):.0%} of fresh points. "
            f"{np.nanmean(failures[..., k]):.1%} of the searches failed."
        )


def draw(stability, dimensions):
    figure, panels = new_figure(columns=len(FAMILIES))
    for k, (panel, name) in enumerate(zip(panels, FAMILIES, strict=True)):
        for j, d in enumerate(dimensions):
            panel.errorbar(RATIOS, *mean_and_error(stability[:, j, :, k]), marker=".", color=f"C{j}", label=f"d = {d}")
            panel.axhline(hyperplane_margin(d), color=f"C{j}", linestyle=":")
        panel.plot(RATIOS, np.sqrt(RATIOS), "k--", label="√(p/nd)")
        panel.plot([], [], "k:", label="hyperplane")
        panel.set(xscale="log", yscale="log", xlabel="p / (n d)", ylim=(0.01, 2.5), title=name)
    panels[0].set_ylabel("class stability S(f) of memorisers")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def main():
    options = command_line(__doc__).parse_args()
    size = SIZES[options.size]
    stability, minority, failures = measure(**size)
    state_findings(stability, minority, failures, size["dimensions"])
    save_figure(draw(stability, size["dimensions"]), options.out, "law_of_robustness")


if __name__ == "__main__":
    main()
