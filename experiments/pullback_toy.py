"""Experiment 4: the two-dimensional pullback attractor of "Generalization at the Edge of Stability".

Gradient descent on |x|²/2 - 2·cos(4x₁)·cos(4x₂), with one noise shared by all particles. Sets the attractor's box
dimension beside the Kaplan-Yorke dimension and SD, at the paper's learning rate and at smaller ones.
"""

from functools import partial
from itertools import product

import numpy as np
from common import command_line, mean_and_error, new_figure, progress, save_figure

from lemmacheck.instruments.dynamical import (
    box_dimension,
    lyapunov_spectrum,
    pullback_attractor,
    rds_sharpness,
    sharpness_dimension,
)

PAPER_RATE, NOISE = 0.15, 0.1
SIZES = {
    "quick": {"seeds": 2, "rates": [0.03, PAPER_RATE], "particles": 30_000, "steps": 60, "orbit": 200},
    "full": {
        "seeds": 4,
        "rates": [0.03, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.12, PAPER_RATE],
        "particles": 600_000,
        "steps": 250,
        "orbit": 3_000,
    },
}
# Smaller learning rates contract slowly, so they get more steps, paid for with fewer particles.
SWEEP_STEPS, SWEEP_THINNING = 5, 20
# The paper does not say which of these it means.
READINGS = {"noise added to the step": lambda rate: NOISE, "noise added to the gradient": lambda rate: NOISE * rate}
DIMENSIONS = ["box", "Kaplan-Yorke", "SD"]
# The loss is |x|²/2 - cos(x·a) - cos(x·b), with a and b the rows of this matrix.
WAVES = np.array([[4.0, 4.0], [4.0, -4.0]])


def step(rate, points, draw):
    return (1 - rate) * points - np.sin(points @ WAVES) @ (rate * WAVES) + draw


def jacobian(rate, points, draw=None):
    return (1 - rate) * np.eye(2) - rate * (WAVES * np.cos(points @ WAVES)[..., None, :]) @ WAVES


def measure(seed, rate, spread, size):
    random = np.random.default_rng(seed)
    move, derivative = partial(step, rate), partial(jacobian, rate)
    count, steps = size["particles"], size["steps"]
    if rate != PAPER_RATE:
        count, steps = count // SWEEP_THINNING, steps * SWEEP_STEPS
    past, future = (random.normal(0, spread, (length, 2)) for length in (steps, size["orbit"]))
    cloud = pullback_attractor(move, random.uniform(-3, 3, (count, 2)), past).points
    # By invariance, the cloud's later images are the attractors of other draws of the noise.
    images = [cloud[:2000]]
    for draw in future[:50]:
        images.append(move(images[-1], draw))
    box = box_dimension(cloud)
    orbits = lyapunov_spectrum(move, derivative, cloud[:20], future)
    sharpness = rds_sharpness(derivative(np.array(images)))
    return {
        "box": box.value,
        "Kaplan-Yorke": orbits.kaplan_yorke.value,
        "SD": sharpness_dimension(sharpness),
        "Lyapunov exponents": orbits.exponents,
        "RDS sharpness": sharpness,
        "warned": bool(box.warning),
        "cloud": cloud if rate == PAPER_RATE and seed == 0 else None,
    }


def table(runs, name, size):
    """One quantity, indexed by seed and then learning rate."""
    return np.array([[runs[seed, rate][name] for rate in size["rates"]] for seed in range(size["seeds"])])


def state_findings(reading, runs, size):
    print(f"\nWith {reading} (mean ± standard error over {size['seeds']} seeds):")
    print(f"{'η':>6}" + "".join(f"{name:>16}" for name in DIMENSIONS) + "   Lyapunov exponents   RDS sharpness")
    columns = [mean_and_error(table(runs, name, size)) for name in DIMENSIONS]
    spectra = [table(runs, name, size).mean(axis=0) for name in ("Lyapunov exponents", "RDS sharpness")]
    for k, rate in enumerate(size["rates"]):
        cells = "".join(f"{mean[k]:>z9.2f} ± {error[k]:.2f}" for mean, error in columns)
        print(f"{rate:>6}{cells}" + "".join(f"{pair[k, 0]:>+11.2f}{pair[k, 1]:>+7.2f}" for pair in spectra))
    box, sd = table(runs, "box", size), table(runs, "SD", size)
    print(f"Box dimension ≤ SD, to within 0.1, in {np.sum(box <= sd + 0.1)} of {box.size} runs.")
    print(f"SD = d = 2, which bounds nothing, in {np.sum(sd == 2)}; at the paper's η, in {np.sum(sd[:, -1] == 2)}.")
    print(f"The box count shows no single power law, or has too few points, in {table(runs, 'warned', size).sum()}.")


def draw(results, size):
    figure, panels = new_figure(columns=2, rows=len(results))
    for (reading, runs), cloud, curves in zip(results.items(), panels[::2], panels[1::2], strict=True):
        counts, across, up = np.histogram2d(*runs[0, PAPER_RATE]["cloud"].T, bins=260)
        cloud.imshow(np.log1p(counts.T), origin="lower", cmap="Greys", extent=(*across[[0, -1]], *up[[0, -1]]))
        cloud.set(title=f"η = {PAPER_RATE}, {reading}", xlabel="x₁", ylabel="x₂")
        for name, marker in zip(DIMENSIONS, "osx", strict=True):
            curves.errorbar(size["rates"], *mean_and_error(table(runs, name, size)), marker=marker, label=name)
        curves.set(xlabel="learning rate η", ylabel="dimension", ylim=(-0.1, 2.1))
    panels[1].legend(frameon=False)
    return figure


def main():
    options = command_line(__doc__).parse_args()
    size, results = SIZES[options.size], {}
    cases = list(product(range(size["seeds"]), size["rates"]))
    for reading, spread in READINGS.items():
        results[reading] = {
            (seed, rate): measure(seed, rate, spread(rate), size) for seed, rate in progress(cases, reading)
        }
        state_findings(reading, results[reading], size)
    save_figure(draw(results, size), options.out, "pullback_toy")


if __name__ == "__main__":
    main()
