"""Experiment 1: the random-features toy from the review of "The Price of Robustness".

Recomputes the review's two tables with its three seeds, then repeats them over more seeds to see what lasts.
"""

from itertools import product

import numpy as np
from common import command_line, mean_and_error, new_figure, progress, save_figure
from sphere_models import TOY_POINTS, fit_toy

RATIOS = [0.2, 0.5, 0.8, 1, 1.2, 2, 4, 10, 30]
DIMENSIONS = [5, 20, 50]
SMALL, THRESHOLD, LARGE = RATIOS.index(0.2), RATIOS.index(1), RATIOS.index(30)
MAIN = DIMENSIONS.index(20)
REVIEW_SEEDS = 3
SEEDS = {"quick": REVIEW_SEEDS, "full": 30}

# As printed in the review. They are compared with our results, and never enter them.
REVIEW_SWEEP = {
    "training error": "0.237 0.073 0.000 0.000 0.000 0.000 0.000 0.000 0.000",
    "S(f)": "0.157 0.140 0.126 0.122 0.139 0.143 0.153 0.167 0.155",
    "|a|": "6.1 17.1 59.6 374.5 67.1 40.0 31.4 28.6 28.0",
}
REVIEW_BY_DIMENSION = {5: "0.361 0.135 0.229 1.69", 20: "0.157 0.122 0.155 1.27", 50: "0.103 0.086 0.113 1.32"}


def measure(seeds):
    """Each quantity as an array indexed by seed, dimension and p/n."""
    runs = list(product(range(seeds), DIMENSIONS, RATIOS))
    fits = [fit_toy(seed, d, round(ratio * TOY_POINTS)) for seed, d, ratio in progress(runs, "fits")]
    columns = {
        "training error": [fit.training_error for fit in fits],
        "S(f)": [fit.walk.stability.value for fit in fits],
        "|a|": [fit.weight_norm for fit in fits],
        "lower bound": [fit.lower_bound for fit in fits],
        "failure rate": [fit.walk.failure_rate for fit in fits],
    }
    return {name: np.reshape(values, (seeds, len(DIMENSIONS), -1)) for name, values in columns.items()}


def print_row(name, values, printed):
    """Print our values at the review's precision, and return which of them agree with it."""
    theirs = printed.split()
    ours = [f"{value:.{len(text.split('.')[1])}f}" for value, text in zip(values, theirs, strict=True)]
    agree = [a == b for a, b in zip(ours, theirs, strict=True)]
    print(f"{name:<15}" + "".join(f"{text:>9}" for text in ours) + ("" if all(agree) else f"   review: {printed}"))
    return agree


def compare_with_review(results):
    means = {name: values[:REVIEW_SEEDS].mean(axis=0) for name, values in results.items()}
    print(f"{'d = 20, p/n':<15}" + "".join(f"{ratio:>9}" for ratio in RATIOS))
    agree = [print_row(name, means[name][MAIN], printed) for name, printed in REVIEW_SWEEP.items()]
    print(f"\n{'S(f) at p =':<15}" + "".join(f"{title:>9}" for title in ("n/5", "n", "30n", "30n : n")))
    for d, row in zip(DIMENSIONS, means["S(f)"], strict=True):
        values = [*row[[SMALL, THRESHOLD, LARGE]], row[LARGE] / row[THRESHOLD]]
        agree.append(print_row(f"d = {d}", values, REVIEW_BY_DIMENSION[d]))
    print(f"\n{sum(map(sum, agree))} of {sum(map(len, agree))} entries match the review to the printed digits.")


def state_findings(results):
    stability = results["S(f)"]
    print(f"\nOver {len(stability)} seeds (mean ± standard error):")
    for k, d in enumerate(DIMENSIONS):
        rows = stability[:, k]
        slack = rows.mean(axis=0) / results["lower bound"][:, k].mean(axis=0)
        print(f"d = {d}: S(f) is least at p/n = {RATIOS[rows.mean(axis=0).argmin()]}.")
        for later, earlier in ((LARGE, THRESHOLD), (LARGE, RATIOS.index(10)), (SMALL, LARGE)):
            change, error = mean_and_error(rows[:, later] - rows[:, earlier])
            print(f"  S at p/n = {RATIOS[later]} less S at {RATIOS[earlier]}: {change:+.3f} ± {error:.3f}")
        print(f"  The walk's upper bound is {slack.min():.1f} to {slack.max():.1f} times the co-margin's lower bound.")
    print(f"{results['failure rate'].mean():.2%} of the walks failed and are left out.")


def draw(results):
    figure, (margin, norm) = new_figure(columns=2)
    for k, d in enumerate(DIMENSIONS):
        margin.errorbar(RATIOS, *mean_and_error(results["S(f)"][:, k]), marker=".", label=f"d = {d}")
        norm.errorbar(RATIOS, *mean_and_error(np.log10(results["|a|"][:, k])), marker=".")
    margin.plot(RATIOS, np.array(REVIEW_SWEEP["S(f)"].split(), float), "kx", label="review, d = 20, 3 seeds")
    margin.set(ylabel="class stability S(f), upper bound", title="Stability of random features", ylim=(0, None))
    norm.set(ylabel="log₁₀ ‖a‖", title="Norm of the fitted weights")
    for panel in (margin, norm):
        panel.set(xscale="log", xlabel="parameters per point, p/n")
        panel.axvline(1, color="0.8", zorder=0)
    margin.legend(frameon=False)
    return figure


def main():
    options = command_line(__doc__).parse_args()
    results = measure(SEEDS[options.size])
    compare_with_review(results)
    state_findings(results)
    save_figure(draw(results), options.out, "random_features")


if __name__ == "__main__":
    main()
