"""An interactive companion to the two audited papers. Start it with `marimo run notebooks/companion.py`."""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="lemmacheck companion")

with app.setup:
    import sys
    from functools import partial
    from pathlib import Path

    import marimo as mo
    import numpy as np
    from scipy.spatial.distance import cdist
    from scipy.special import ndtr

    from lemmacheck import instruments

    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "experiments"))
    from common import new_figure
    from sphere_models import TOY_POINTS, fit_toy, sphere_points

    slider = partial(mo.ui.slider, show_value=True, debounce=True)


@app.function
def section(text, *controls):
    return mo.vstack([mo.md(text), mo.hstack(controls, justify="start", wrap=True, gap=2)])


@app.function
def display(figure, readings):
    numbers = [mo.stat(value, label=label) for label, value in readings.items()]
    return mo.vstack([mo.hstack(numbers, justify="start", wrap=True), figure])


@app.cell
def _():
    mo.md("""
    # Margins, concentration and sharpness

    Sections 1 to 6 follow *The Price of Robustness*, as its review restates it. Section 7 follows *Generalization at
    the Edge of Stability*. The measurements come from `lemmacheck.instruments`. They illustrate, and prove nothing.
    """)


@app.cell
def _():
    shape = mo.ui.dropdown(["wave", "ring", "1-NN memoriser"], value="wave", allow_select_none=False, label="Shape")
    bend = slider(0, 1, 0.05, 0.4, label="Bend")
    wiggles = slider(1, 12, 1, 3, label="Wiggles")
    score_scale = slider(steps=[0.1, 0.3, 1, 3, 10], value=1, label="Scale of g")
    section(
        r"""
        ## 1. Bend a classifier

        The margin $h(x)$ is the distance to the other label, and $S(f)$ is its mean. Scaling the score $g$ moves
        $E|g|$ and $L(g)$, but neither their ratio nor $S(f)$. On a bent wave or ring, more wiggles raise $L(g)$ and
        loosen the bound $S(f) \ge E|g|/L(g)$. For the memoriser, *Bend* adds label noise and *Wiggles* adds training
        points. Its $L(g)$ stays at 2 times the scale, and the two sides of the bound move together.
        """,
        shape,
        bend,
        wiggles,
        score_scale,
    )
    return bend, score_scale, shape, wiggles


@app.function
def planar_score(shape, bend, wiggles, points):
    """The scores at `points`, and an upper bound on their Lipschitz constant."""
    x, y = points.T
    if shape == "wave":
        return y - bend * np.sin(wiggles * x), np.hypot(1, bend * wiggles)
    if shape == "ring":
        radius = np.hypot(x, y)
        ripple = bend / 2 * np.minimum(radius, 1) * np.cos(wiggles * np.arctan2(y, x))
        return radius - 1.1 - ripple, np.hypot(1 + bend / 2, bend * wiggles / 2)
    draws = np.random.default_rng(0).uniform(-2, 2, size=(10 * wiggles, 3))
    positive = (draws[:, 1] > 0) ^ (draws[:, 2] > 2 - 2 * bend)
    apart = cdist(points, draws[:, :2])
    return apart[:, ~positive].min(axis=1) - apart[:, positive].min(axis=1), 2


@app.cell
def planar_classifier(bend, score_scale, shape, wiggles):
    _axis = np.linspace(-2, 2, 200)
    _grid = np.stack(np.meshgrid(_axis, _axis), axis=-1).reshape(-1, 2)
    _scores, _lipschitz = planar_score(shape.value, bend.value, wiggles.value, _grid)
    _scores, _lipschitz = score_scale.value * _scores, score_scale.value * _lipschitz
    _signed = instruments.signed_distance(_grid, np.where(_scores >= 0, 1, -1))
    _lower = instruments.margin_lower_bounds(_scores, _lipschitz)
    _figure, (_map, _bound) = new_figure(columns=2)
    _reach = np.abs(_signed).max()
    _image = _map.pcolormesh(_axis, _axis, _signed.reshape(200, 200), cmap="RdBu", vmin=-_reach, vmax=_reach)
    _map.contour(_axis, _axis, _scores.reshape(200, 200), levels=[0], colors="k")
    _map.set(aspect="equal", title="Signed distance to the boundary")
    _figure.colorbar(_image)
    _bound.plot(np.abs(_signed)[::23], _lower[::23], ".", markersize=2)
    _bound.plot([0, _reach], [0, _reach], "k--")
    _bound.set(xlabel="margin h(x)", ylabel="|g(x)| / L(g)", title="The co-margin bounds the margin below")
    stability, normalised_co_stability = np.abs(_signed).mean(), _lower.mean()
    display(
        _figure,
        {
            "S(f), on a 200 × 200 grid": f"{stability:.3f}",
            "E|g|": f"{instruments.co_stability(_scores):.3f}",
            "L(g) at most": f"{_lipschitz:.3f}",
            "E|g| / L(g)": f"{normalised_co_stability:.3f}",
        },
    )
    return normalised_co_stability, stability


@app.cell
def _():
    measure = mo.ui.dropdown(["Gaussian", "sphere"], value="Gaussian", allow_select_none=False, label="Measure")
    dimension = slider(steps=[2, 5, 10, 20, 50, 100, 200, 500], value=20, label="Dimension d")
    section(
        r"""
        ## 2. Isoperimetry

        Draw $x$ from $N(0, I/d)$ or from the unit sphere. Any 1-Lipschitz function of $x$ stays within about
        $1/\sqrt d$ of its mean: its tail lies under $2e^{-dt^2/2c}$, drawn here with $c = 1$.
        """,
        measure,
        dimension,
    )
    return dimension, measure


@app.cell
def isoperimetry(dimension, measure):
    _d, _rng = dimension.value, np.random.default_rng(0)
    _x = sphere_points(_rng, 4005, _d) if measure.value == "sphere" else _rng.normal(size=(4005, _d)) / np.sqrt(_d)
    _functions = {
        "first coordinate": _x[5:, 0],
        "length": np.linalg.norm(_x[5:], axis=1),
        "distance to 5 points": instruments.margins(_x, np.arange(4005) < 5)[5:],
    }
    if measure.value == "sphere":
        del _functions["length"]
    _figure, (_histogram, _tail) = new_figure(columns=2)
    _t = np.linspace(0, 4 / np.sqrt(_d), 80)
    for _name, _values in _functions.items():
        _centred = _values - _values.mean()
        _histogram.hist(_centred, bins=50, density=True, histtype="step", label=_name)
        _tail.semilogy(_t, (np.abs(_centred)[:, None] >= _t).mean(axis=0))
    _tail.semilogy(_t, 2 * np.exp(-_d * _t**2 / 2), "k--", label="isoperimetric bound")
    _histogram.set(xlim=(-1.5, 1.5), xlabel="deviation from the mean", ylabel="density")
    _tail.set(xlabel="t", ylabel="share that deviates by t or more", ylim=(2e-4, 3))
    _figure.legend(loc="outside upper center", ncols=4, frameon=False)
    spreads = {_name: _values.std() for _name, _values in _functions.items()}
    display(_figure, {"1/√d": f"{_d**-0.5:.3f}"} | {f"sd of {_k}": f"{_v:.3f}" for _k, _v in spreads.items()})
    return (spreads,)


@app.cell
def _():
    ramp_width = slider(0.02, 1, 0.02, 0.24, label="Ramp width γ")
    class_margin = slider(0.1, 1, 0.05, 0.5, label="Stability S")
    ramp_dimension = slider(steps=[20, 50, 200, 784, 3072], value=784, label="Dimension d")
    class_size = slider(steps=[1, 2, 5, 10, 30, 100], value=2, label="log|F| / n")
    section(
        r"""
        ## 3. The surrogate's trade-off

        The proofs swap the sign for a ramp of width $\gamma$. The ramp's complexity is about
        $\sqrt{\log|F|/(nd)}/\gamma$, which favours a wide ramp. The swap costs the mass within $\gamma$ of the
        boundary, at most $2e^{-d(S-\gamma)^2/2}$, which favours a narrow one. Unknown constants are set to 1.
        """,
        ramp_width,
        class_margin,
        ramp_dimension,
        class_size,
    )
    return class_margin, class_size, ramp_dimension, ramp_width


@app.cell
def _(class_margin, class_size, ramp_dimension, ramp_width):
    _widths = np.append(np.linspace(0.02, 1, 197), ramp_width.value)
    _smooth = np.sqrt(class_size.value / ramp_dimension.value) / _widths
    _band = np.minimum(1, 2 * np.exp(-ramp_dimension.value * np.maximum(class_margin.value - _widths, 0) ** 2 / 2))
    _total = _smooth + _band
    _figure, (_shape, _cost) = new_figure(columns=2)
    _t = np.linspace(-1.2, 1.2, 481)
    _ramp = np.clip(_t / ramp_width.value, -1, 1)
    _shape.plot(_t, np.sign(_t), "k", label="sign")
    _shape.plot(_t, _ramp, label="ramp")
    _shape.fill_between(_t, 1 - np.abs(_ramp), color="C1", alpha=0.4, label="residual")
    _shape.set(xlabel="signed distance")
    _shape.legend(frameon=False)
    for _name, _curve in {"ramp's complexity": _smooth, "mass of the band": _band, "sum": _total}.items():
        _cost.plot(_widths[:-1], _curve[:-1], label=_name)
    _cost.axvline(ramp_width.value, color="0.6")
    _cost.set(xlabel="γ", ylim=(0, max(2, 1.5 * _total.min())))
    _cost.legend(frameon=False)
    display(
        _figure,
        {
            "Bound at this γ": f"{_total[-1]:.3f}",
            "Best γ": f"{_widths[_total.argmin()]:.2f}",
            "Best bound": f"{_total.min():.3f}" + (" (vacuous)" if _total.min() >= 1 else ""),
        },
    )


@app.cell
def _():
    tanh_weight = slider(steps=[0.001, 0.01, 0.03, 0.1, 0.3, 1], value=0.3, label="w")
    section(
        r"""
        ## 4. Example 9

        The scores $\pm w\tanh x$ give opposite labels everywhere but at 0, however close their parameters are.
        For $x \sim N(0, 1)$, neither $S(f)$ nor $E|g|/L(g)$ notices as $w$ shrinks. Only $E|g|$ does.
        """,
        tanh_weight,
    )
    return (tanh_weight,)


@app.cell
def example_nine(tanh_weight):
    _edges = np.linspace(-5, 5, 10_001)
    _x, _mass, _w = (_edges[1:] + _edges[:-1]) / 2, np.diff(ndtr(_edges)), tanh_weight.value
    _g = _w * np.tanh(_x)
    _figure, (_score, _label) = new_figure(columns=2)
    for _sign, _name in ((1, "w"), (-1, "−w")):
        _score.plot(_x, _sign * _g, label=_name)
        _label.plot(_x, np.sign(_sign * _g))
    _score.set(xlabel="x", ylim=(-1.1, 1.1), title="Scores")
    _label.set(xlabel="x", title="Labels")
    _score.legend(frameon=False)
    tanh_ratio = instruments.co_stability(_g, weights=_mass) / _w
    display(
        _figure,
        {
            "Distance between the parameters": f"{2 * _w:g}",
            "S(f)": f"{instruments.class_stability(_x, np.sign(_g), weights=_mass):.2f}",
            "E|g| / L(g)": f"{tanh_ratio:.3f}",
            "E|g|": f"{tanh_ratio * _w:.3g}",
        },
    )
    return (tanh_ratio,)


@app.cell
def _():
    law = mo.ui.dictionary(
        {
            "n": slider(steps=[1_000, 10_000, 50_000, 60_000, 1_000_000], value=60_000, label="Points n"),
            "d": slider(steps=[20, 100, 784, 3072, 150_528], value=784, label="Dimension d"),
            "p": slider(steps=[10**3, 10**4, 60_000, 10**6, 10**7, 10**8, 10**9], value=60_000, label="Parameters p"),
            "eps": slider(0.02, 0.5, 0.02, 0.1, label="Fit below the noise, ε"),
            "K": slider(steps=[1, 2, 5, 10], value=1, label="K"),
            "c": slider(steps=[0.1, 0.3, 1, 3, 10], value=1, label="c"),
        }
    )
    section(
        r"""
        ## 5. The law as a calculator

        Corollary 6 caps the stability of a classifier that fits $\varepsilon$ below the noise at
        $\max\{(3K/\varepsilon)\sqrt{cp/(nd)},\ \sqrt{(8c/d)\log(6K/\varepsilon)}\}$, where $p = \log|F|$.
        The constant $K$ is unknown. On the unit sphere no margin exceeds 2, so a higher ceiling says nothing.
        """,
        *law.values(),
    )
    return (law,)


@app.function
def law_ceiling(n, d, p, eps, K, c):
    return np.maximum(3 * K / eps * np.sqrt(c * p / (n * d)), np.sqrt(8 * c / d * np.log(6 * K / eps)))


@app.cell
def calculator(law):
    _set = law.value
    _counts, _hyperplane = np.geomspace(10**3, 10**9), np.sqrt(2 * _set["c"] / (np.pi * _set["d"]))
    ceiling = law_ceiling(**_set)
    _figure, (_panel,) = new_figure()
    _figure.set_figwidth(8.4)
    _panel.loglog(_counts, law_ceiling(**_set | {"p": _counts}), label="ceiling")
    _panel.plot(_set["p"], ceiling, "C0o")
    _panel.axhline(2, color="k", linestyle="--", label="diameter of the unit sphere")
    _panel.axhline(_hyperplane, color="k", linestyle=":", label="a hyperplane's margin")
    _panel.set(xlabel="p", ylabel="S(f)")
    _figure.legend(loc="outside right center", frameon=False)
    display(
        _figure,
        {
            "Ceiling": f"{ceiling:.3g}",
            "Times a hyperplane's margin": f"{ceiling / _hyperplane:,.1f}",
            "p / (n d)": f"{_set['p'] / (_set['n'] * _set['d']):.3g}",
            "Is p ≥ n, as required?": "yes" if _set["p"] >= _set["n"] else "no",
            "Is K/√n < ε/3, as required?": "yes" if _set["K"] / np.sqrt(_set["n"]) < _set["eps"] / 3 else "no",
        },
    )
    return (ceiling,)


@app.cell
def _():
    toy_dimension = slider(steps=[5, 10, 20, 50], value=20, label="Dimension d")
    toy_seed = slider(0, 20, 1, 0, label="Seed")
    section(
        r"""
        ## 6. The random-features toy

        A model with $p$ frozen random features fits 100 points on the sphere, with about 15% of the labels flipped.
        Stability tends to dip at $p = n$, where the fit is forced, and then to level off. Bars are standard errors
        over the test points of one seed.
        """,
        toy_dimension,
        toy_seed,
    )
    return toy_dimension, toy_seed


@app.cell
def toy(toy_dimension, toy_seed):
    _ratios = [0.2, 0.5, 0.8, 1, 1.2, 2, 4, 10, 30]
    toy_fits = {_r: fit_toy(toy_seed.value, toy_dimension.value, round(_r * TOY_POINTS)) for _r in _ratios}
    _fits = toy_fits.values()
    _means = [_fit.walk.stability for _fit in _fits]
    _figure, (_margin, _norm) = new_figure(columns=2)
    _margin.errorbar(_ratios, [_m.value for _m in _means], [_m.error for _m in _means], label="walk: upper bound")
    _margin.plot(_ratios, [_fit.lower_bound for _fit in _fits], label="co-margin: lower bound")
    _margin.set(xscale="log", xlabel="p / n", ylabel="S(f)", ylim=(0, None))
    _margin.legend(frameon=False)
    _norm.loglog(_ratios, [_fit.weight_norm for _fit in _fits], ".-")
    _norm.set(xlabel="p / n", ylabel="norm of the weights")
    display(
        _figure,
        {
            "S(f) at p = n": f"{toy_fits[1].walk.stability.value:.3f}",
            "S(f) at p = 30n": f"{toy_fits[30].walk.stability.value:.3f}",
            "Failed walks": f"{np.mean([_fit.walk.failure_rate for _fit in _fits]):.1%}",
        },
    )
    return (toy_fits,)


@app.cell
def _():
    step_size = slider(0.1, 4, 0.05, 2.6, label="η × top curvature")
    decay = slider(0.2, 3, 0.1, 1, label="Decay of the spectrum")
    flat_directions = slider(0, 20, 1, 0, label="Flat directions")
    section(
        r"""
        ## 7. Sharpness dimension against the learning rate

        A Hessian has 50 curvatures $\alpha_k = k^{-\text{decay}}$. One gradient step stretches each direction by
        $|1 - \eta\alpha_k|$, and SD counts how many directions together keep their volume. Until $\eta\alpha_1$
        reaches 2 it is just the number of flat directions, so a positive SD need not mean instability.
        """,
        step_size,
        decay,
        flat_directions,
    )
    return decay, flat_directions, step_size


@app.function
def step_exponents(rate, curvatures):
    with np.errstate(divide="ignore"):
        return np.sort(np.log(np.abs(1 - rate * curvatures)))[::-1]


@app.function
def log_volume(exponents, dimension):
    """The sum of the first `dimension` exponents, of which the last may count in part."""
    shares = np.clip(dimension - np.arange(len(exponents)), 0, 1)
    return exponents[shares > 0] @ shares[shares > 0]


@app.cell
def sharpness(decay, flat_directions, step_size):
    _ranks = np.arange(1, 51)
    _curvatures = np.where(_ranks <= 50 - flat_directions.value, _ranks ** -float(decay.value), 0)
    _rates, _exponents = np.linspace(0.1, 4, 391), step_exponents(step_size.value, _curvatures)
    sd = instruments.sharpness_dimension(_exponents)
    _figure, (_sweep, _volume) = new_figure(columns=2)
    _sweep.plot(_rates, [instruments.sharpness_dimension(step_exponents(_r, _curvatures)) for _r in _rates])
    _sweep.plot(step_size.value, sd, "C0o")
    _sweep.axvline(2, color="0.6", linestyle=":")
    _sweep.set(xlabel="η × top curvature", ylabel="SD", ylim=(-1, 51))
    _volume.plot(np.append(0, _ranks), np.append(0, np.cumsum(_exponents)), ".-")
    _volume.axhline(0, color="0.6")
    _volume.plot(sd, log_volume(_exponents, sd), "C1o")
    _volume.set(xlabel="k", ylabel="λ₁ + … + λₖ", title="SD is the last k at which the sum is at least 0")
    display(_figure, {"SD": f"{sd:.2f}", "Top exponent λ₁": f"{_exponents[0]:.3f}"})
    return (sd,)


if __name__ == "__main__":
    app.run()
