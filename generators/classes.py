"""Classes of classifiers: finite tables of labels, and scores g_w(x) with known Lipschitz constants."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lemmacheck.claims.python.choices import Choose, generator
from lemmacheck.claims.python.runs import assume

from .numbers import Size, size


@dataclass(frozen=True)
class FiniteClass:
    """`values[f, i]` is classifier f at point i, and `labels[i]` the point's true label, each 1 or -1."""

    values: np.ndarray
    labels: np.ndarray

    @property
    def losses(self) -> np.ndarray:
        """The 0-1 loss of each classifier at each point."""
        return (self.values != self.labels).astype(int)


@generator
def finite_classes(choose: Choose, *, n: Size = (1, 8), functions: Size = (1, 8)) -> FiniteClass:
    """Distinct classifiers on n labelled points. Each class comes up once, so small ones can be enumerated."""
    count = size(choose, "n", n)
    if count > 60:
        raise ValueError(f"a finite class has at most 60 points, not {count}")
    low, high = (functions, functions) if isinstance(functions, int) else functions
    assume(low <= 2**count)
    members = size(choose, "functions", (low, min(high, 2**count)))
    # A classifier is the number whose binary digits mark its negative points, and these numbers increase.
    codes = [-1]
    for i in range(members):
        codes.append(choose.integer(f"negatives{i}", codes[-1] + 1, 2**count - members + i))
    values = 1 - 2 * (np.array(codes[1:])[:, None] >> np.arange(count) & 1)
    return FiniteClass(values, choose.labels("labels", count))


@dataclass(frozen=True)
class Model:
    """Scores g_w(x) of one family, with two parameters `w` and `v` and some inputs `x` of shape (n, d).

    `features` are the fixed directions of a random-feature model.
    """

    family: str
    x: Any
    w: Any
    v: Any
    features: Any = None

    def scores(self, w: Any, x: Any = None) -> Any:
        """g_w at each row of x, by default the model's own inputs."""
        x = self.x if x is None else x
        match self.family:
            case "tanh":
                return w[0] * np.tanh(x[:, 0])
            case "linear":
                return x @ w
            case "random features":
                return np.maximum(x @ self.features.T, 0) @ w
        nearest = np.min(np.linalg.norm(x[:, None, :] - w.reshape(1, -1, x.shape[1]), axis=2), axis=1)
        return np.minimum(1, nearest) - 1 / 2

    def lipschitz(self, w: Any) -> Any:
        """A Lipschitz constant of g_w in x. It is the least one, except for random features."""
        if self.family == "random features":
            return np.abs(w) @ np.linalg.norm(self.features, axis=1)
        return 1 if self.family == "bumps" else np.linalg.norm(w)

    def parameter_lipschitz(self) -> Any:
        """J, with |g_w(x) - g_v(x)| <= J |w - v| at the model's inputs."""
        if self.family in ("tanh", "bumps"):
            return 1
        inputs = self.x if self.family == "linear" else self.x @ self.features.T
        return np.max(np.linalg.norm(inputs, axis=1))


def _model(choose: Choose, family: str, n: Size, d: int, p: int, features: Any = None) -> Model:
    x = choose.reals("x", (size(choose, "n", n), d), -4, 4)
    return Model(family, x, choose.reals("w", p, -4, 4), choose.reals("v", p, -4, 4), features)


@generator
def tanh_models(choose: Choose, *, n: Size = (1, 4)) -> Model:
    """g_w(x) = w tanh x on the line."""
    return _model(choose, "tanh", n, 1, 1)


@generator
def linear_models(choose: Choose, *, n: Size = (1, 4), d: Size = (1, 4)) -> Model:
    """g_w(x) = <w, x>."""
    dimension = size(choose, "d", d)
    return _model(choose, "linear", n, dimension, dimension)


@generator
def random_features(choose: Choose, *, n: Size = (1, 4), d: Size = (1, 3), p: Size = (1, 5)) -> Model:
    """g_w(x) = the sum of w_k relu(<u_k, x>), for any fixed directions u_k."""
    dimension, width = size(choose, "d", d), size(choose, "p", p)
    return _model(choose, "random features", n, dimension, width, choose.reals("features", (width, dimension), -4, 4))


@generator
def bump_memorisers(choose: Choose, *, n: Size = (1, 4), d: Size = (1, 3), bumps: Size = (1, 3)) -> Model:
    """g_w(x) = min(1, distance from x to the nearest centre) - 1/2, where w lists the centres."""
    dimension = size(choose, "d", d)
    return _model(choose, "bumps", n, dimension, dimension * size(choose, "bumps", bumps))
