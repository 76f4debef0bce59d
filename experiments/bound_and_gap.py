"""Experiment 10: the bound of Theorem 4.5 beside the measured gap, on a system that meets all its assumptions.

The data z are fair signs in d dimensions, with the sample mean m. A step is noisy gradient descent on
½ Σ a_j (w_j - m_j)², where a few coordinates, drawn afresh, have ηa_j = 2.5, beyond the edge, and the others 0.5.

- The gap is that of the loss min(1, |w - z|/(2√d)), so B = 1 and L = 1/(2√d).
- A step is affine and invertible, so it is smooth, not singular, and has no distortion.
- One step expands, yet volumes shrink, so 1 <= SD < d. In the long run each coordinate contracts, so the attractor is
  one random point, m + U(ω), and every δ < 1 is small enough for the theorem, with γ = 0.
- U is the last step's Laplace noise, of scale b, plus something independent of it. A shift of m by Δ thus changes the
  attractor's density by a factor of at most exp(|Δ|₁/b), and Jensen's inequality gives I_∞ <= d/b.
- The unnamed C is 1/8, which is what Hoeffding's lemma gives.
"""

from itertools import product

import numpy as np
from common import command_line, new_figure, save_figure

from lemmacheck.instruments import lyapunov_spectrum, pullback_attractor, rds_sharpness, sharpness_dimension

TRIALS = {"quick": 300, "full": 20_000}
DIMENSION = 6
SHARP_COORDINATES = [1, 2, 3]
SAMPLE_SIZES = 10 ** np.arange(2, 8)
NOISE = 0.1
STEPS = 400
ZETA = 0.05
CORNERS = np.array(list(product([-1.0, 1.0], repeat=DIMENSION)))
LIPSCHITZ = 1 / (2 * np.sqrt(DIMENSION))


def draws(rng, count, sharp):
    """The diagonal of I - ηH and the noise, for `count` steps."""
    factors = rng.permuted(np.tile(np.where(np.arange(DIMENSION) < sharp, 1 - 2.5, 1 - 0.5), (count, 1)), axis=1)
    return np.stack([factors, rng.laplace(0, NOISE, factors.shape)], axis=1)


def step(offsets, draw):
    """Of w - m, in which the data do not appear."""
    return draw[..., 0, :] * offsets + draw[..., 1, :]


def jacobian(offsets, draw):
    return np.broadcast_to(np.diag(draw[0]), (len(offsets), DIMENSION, DIMENSION))


def dynamics(rng, sharp):
    noise, particles = draws(rng, STEPS, sharp), rng.normal(size=(100, DIMENSION))
    attractor = pullback_attractor(step, particles, noise).points
    exponents = rds_sharpness([jacobian(attractor[:1], draw) for draw in noise])
    return {
        "λ₁": exponents[0],
        "SD": sharpness_dimension(exponents),
        "Lyapunov": lyapunov_spectrum(step, jacobian, particles[:2], noise).exponents[0],
        "diameter": np.ptp(attractor, axis=0).max(),
    }


def gap_quantiles(rng, sharp, trials):
    """For each sample size, the gap that a share ζ of the draws of data and noise exceed. The risk is an exact sum."""
    offsets = np.zeros((trials, DIMENSION))
    for _ in range(STEPS):
        offsets = step(offsets, draws(rng, trials, sharp))
    quantiles = []
    for n in SAMPLE_SIZES:
        shares = rng.multinomial(n, np.full(len(CORNERS), 1 / len(CORNERS)), size=trials) / n
        weights = shares @ CORNERS + offsets
        losses = np.minimum(1, LIPSCHITZ * np.linalg.norm(weights[:, None] - CORNERS, axis=2))
        quantiles.append(np.quantile(losses.mean(axis=1) - (shares * losses).sum(axis=1), 1 - ZETA))
    return np.array(quantiles)


def bound(dimension):
    """The theorem's right side for each sample size, at the best δ up to 1/2."""
    delta, n = np.geomspace(1e-8, 0.5, 400)[:, None], SAMPLE_SIZES
    covering = 2 * LIPSCHITZ * delta + 2 * np.sqrt(4 * dimension * np.log(1 / delta) / n)
    return covering.min(axis=0) + (DIMENSION / NOISE + np.log(1 / ZETA) + 1 / 8) / np.sqrt(n)


def main():
    options = command_line(__doc__).parse_args()
    rng, (figure, (panel,)) = np.random.default_rng(0), new_figure()
    print(f"d = {DIMENSION}, I_∞ <= {DIMENSION / NOISE:g}. The gap is the {1 - ZETA:.0%} quantile.")
    for colour, sharp in enumerate(SHARP_COORDINATES):
        system = dynamics(rng, sharp)
        gaps, bounds = gap_quantiles(rng, sharp, TRIALS[options.size]), bound(system["SD"])
        print(f"\n{sharp} sharp:", ", ".join(f"{name} = {value:.3g}" for name, value in system.items()))
        for name, row in {"n": SAMPLE_SIZES, "bound": bounds, "gap": gaps, "ratio": bounds / gaps}.items():
            print(f"{name:<6}" + "".join(f"{value:>11.4g}" for value in row))
        panel.loglog(SAMPLE_SIZES, bounds, f"C{colour}-", label=f"bound, SD = {system['SD']:.2f}")
        panel.loglog(SAMPLE_SIZES, gaps, f"C{colour}.--", label="measured gap")
    panel.axhline(1, color="0.6", linestyle=":", label="B, the trivial bound")
    panel.set(xlabel="sample size n", ylabel=f"gap, with probability {1 - ZETA}")
    figure.set_figwidth(7)
    figure.legend(loc="outside right center", frameon=False)
    save_figure(figure, options.out, "bound_and_gap")


if __name__ == "__main__":
    main()
